package tablefile

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/occam/occam/table"
	"github.com/occam/occam/tablefile/internal/parquet"
	"github.com/occam/occam/tablefile/internal/xlsx"
)

// A part is one of the files of a table, and what is known about it.
type part struct {
	input
	// fields are the file's own columns; only Parquet states their kinds.
	fields table.Schema
	// columns has the file's column for each of the table's.
	columns []int

	text      *textFile // nil for Parquet
	evidence  []evidence
	notations []notation
}

func openPart(ctx context.Context, path string, s *settings, spool *spool) (p part, err error) {
	if p.input, err = newInput(ctx, path, s.Stdin, spool); err != nil {
		return p, err
	}
	err = p.read(func(r *io.SectionReader) error {
		switch formatOf(r) {
		case parquetFormat:
			file, err := parquet.Open(r, r.Size(), p.name)
			if err == nil {
				p.fields = file.Schema()
			}
			return err
		case zipFormat:
			p.text, err = spoolSheet(ctx, r, p.name, *s, spool)
			return err
		case xlsFormat:
			return fmt.Errorf("%s is an old .xls workbook, or has a password; save it as .xlsx without one, or as CSV", p.name)
		case bzip2Format, xzFormat:
			return fmt.Errorf("%s is compressed with bzip2 or xz; decompress it, or use gzip or zstd", p.name)
		}
		p.text = &textFile{input: p.input, settings: *s}
		return nil
	})
	if err != nil || p.text == nil {
		return p, err
	}
	evidence, err := p.text.open()
	if err != nil {
		return p, err
	}
	p.learn(evidence)
	for i := range evidence {
		p.notations[i].oneWord = p.partlySeen() && evidence[i].shallow()
	}
	for _, name := range p.text.names {
		p.fields = append(p.fields, table.Field{Name: name})
	}
	return p, nil
}

func (p *part) learn(columns []evidence) {
	p.evidence, p.notations = columns, p.text.notations(columns)
}

// spoolSheet writes a workbook's sheet as text, in which line N is row N.
func spoolSheet(ctx context.Context, r *io.SectionReader, name string, s settings, spool *spool) (*textFile, error) {
	var sheet string
	in, err := spool.add(name, func(w io.Writer) (err error) {
		sheet, err = xlsx.ToCSV(ctx, w, r, r.Size(), s.Sheet)
		return err
	})
	in.name = fmt.Sprintf("%s, sheet %.80q", name, sheet)
	s.separator, s.encoding = ',', nil
	return &textFile{input: in, settings: s, sheet: true}, err
}

// own translates indexes of the table's columns into the file's.
func (p *part) own(columns []int) []int {
	own := make([]int, len(columns))
	for i, column := range columns {
		own[i] = p.columns[column]
	}
	return own
}

// scanParquet reads the wanted columns as the request's fields. Parquet marks
// its own missing cells, so only words listed in --missing count besides.
func (p *part) scanParquet(ctx context.Context, wanted []int, request table.Request, s *settings, visit table.Visit) error {
	own := table.Request{Fields: slices.Clone(request.Fields), MinRows: request.MinRows}
	for i, column := range wanted {
		own.Fields[i].Name = p.fields[column].Name
	}
	return p.read(func(r *io.SectionReader) error {
		file, err := parquet.Open(r, r.Size(), p.name)
		if err != nil {
			return err
		}
		return file.Scan(ctx, own, func(stored *table.Batch) (func() error, error) {
			batch := *stored
			batch.Columns = slices.Clone(stored.Columns)
			for i := range batch.Columns {
				if batch.Columns[i].Field = request.Fields[i]; s.Missing != nil {
					s.missing.eraseFromCopy(&batch.Columns[i])
				}
			}
			return visit(&batch)
		})
	})
}

// eraseFromCopy marks a column's missing cells without writing to the memory that it shares.
func (m *missing) eraseFromCopy(column *table.Column) {
	if column.Kind == table.Numbers && len(m.numbers) > 0 {
		column.Values = slices.Clone(column.Values)
		m.erase(column.Values)
	}
	column.Codes = slices.Clone(column.Codes)
	for row, code := range column.Codes {
		if code >= 0 && slices.Contains(m.words, column.Labels[code]) {
			column.Codes[row] = -1
		}
	}
}
