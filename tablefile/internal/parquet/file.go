// Package parquet reads a Parquet file as a [table.Source].
//
// A scan deals out ranges of rows. The first worker to need a page
// decompresses it, and each then decodes just its own rows from it, so the
// work spreads evenly whatever the row groups, and memory holds about one page
// and one dictionary per column.
//
// The metadata is parsed by parquet-go, but the pages here: its page reader
// stops at 65,535 columns, expands whole pages, and allocates whatever a
// damaged count or LZ4 block asks for, which no recover can contain.
package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/occam/occam/table"
)

// The limits.
const (
	maxColumns     = 200_000
	maxNameBytes   = 4096
	maxFooterBytes = 256 << 20
	maxPageBytes   = 512 << 20
	maxHeldBytes   = 4 << 30 // one page and one dictionary of each column that is read
)

const (
	magic          = "PAR1"
	encryptedMagic = "PARE"
)

var errEncrypted = errors.New("it is encrypted; export it again without encryption")

// damaged formats the error for bytes that break the format's rules.
func damaged(format string, args ...any) error {
	return fmt.Errorf("the Parquet file is damaged ("+format+"); copy or export it again", args...)
}

// A File is an open Parquet file. Many goroutines may scan it at once.
type File struct {
	r       io.ReaderAt
	size    int64
	name    string
	rows    int64
	groups  []rowGroup
	columns []column

	bytes  pool[byte]
	floats pool[float64]
}

// Open reads the metadata of the size bytes in r. Errors call the file name.
func Open(r io.ReaderAt, size int64, name string) (*File, error) {
	f := &File{r: r, size: size, name: name}
	if err := f.open(); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return f, nil
}

// Schema implements [table.Source]. It lists the columns that cannot be read too, as levels.
func (f *File) Schema() table.Schema {
	schema := make(table.Schema, len(f.columns))
	for i, c := range f.columns {
		schema[i] = table.Field{Name: c.name, Kind: c.kind}
	}
	return schema
}

func (f *File) open() error {
	raw, err := f.readFooter()
	if err != nil {
		return err
	}
	var meta footer
	if _, err := unmarshal(raw, &meta); err != nil {
		return damaged("its footer cannot be read")
	}
	if meta.Encryption.Valid {
		return errEncrypted
	}
	var leaves int
	if f.columns, leaves, err = flatten(meta.Schema); err != nil {
		return err
	}
	f.groups = meta.RowGroups
	for i, group := range f.groups {
		if f.rows += group.Rows; group.Rows < 0 || f.rows < 0 || len(group.Chunks) != leaves {
			return damaged("row group %d does not fit the schema", i+1)
		}
	}
	switch {
	case f.rows != meta.Rows && meta.Rows != 0: // some writers leave the total at 0
		return damaged("it claims %d rows, but its row groups %d", meta.Rows, f.rows)
	case len(f.columns) == 0:
		return errors.New("it has no columns")
	case f.rows == 0:
		return fmt.Errorf("it has column names but %w", table.ErrNoRows)
	}
	return nil
}

// readFooter finds the metadata: a file ends with it, its length and the magic.
func (f *File) readFooter() ([]byte, error) {
	var tail [4 + len(magic)]byte
	room := f.size - int64(len(magic)+len(tail))
	if room >= 0 {
		if err := f.readAt(tail[:], f.size-int64(len(tail))); err != nil {
			return nil, err
		}
	}
	length := int64(binary.LittleEndian.Uint32(tail[:]))
	switch {
	case string(tail[4:]) == encryptedMagic:
		return nil, errEncrypted
	case string(tail[4:]) != magic || length > room:
		return nil, errors.New("the Parquet file is truncated (its footer is missing); copy or export it again")
	case length > maxFooterBytes:
		return nil, fmt.Errorf("its footer exceeds the limit of %d MiB; export it with fewer row groups", maxFooterBytes>>20)
	}
	raw := make([]byte, length)
	return raw, f.readAt(raw, int64(len(magic))+room-length)
}

func (f *File) readAt(dst []byte, offset int64) error {
	n, err := f.r.ReadAt(dst, offset)
	switch {
	case n == len(dst):
		return nil
	case err == io.EOF:
		return damaged("it ends early")
	}
	return err
}

// where names a row, counted from 0, for a message.
func (f *File) where(row int64) string { return fmt.Sprintf("%s, row %d", f.name, row+1) }
