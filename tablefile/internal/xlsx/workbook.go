package xlsx

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/phrase"
)

var errNoWorkbook = errors.New("it is a zip archive, but no xlsx workbook; save it as xlsx or CSV")

// A workbook is all that its sheets' cells refer to.
type workbook struct {
	archive
	sheets   []worksheet
	strings  sharedStrings
	styles   []display
	from1904 bool
	// stale says that the writer left the formulas for the next program to calculate.
	stale bool
}

type worksheet struct {
	name, part string
	visible    bool
}

func openWorkbook(ctx context.Context, r io.ReaderAt, size int64) (*workbook, error) {
	parts, err := openArchive(r, size)
	if err != nil {
		return nil, err
	}
	b := &workbook{archive: parts}
	main, err := b.mainPart(ctx)
	if err != nil {
		return nil, err
	}
	byID, byKind, err := b.links(ctx, main)
	if err == nil {
		err = b.read(ctx, main, maxPartBytes, func(x *scanner) error { b.readSetting(x, byID); return nil })
	}
	if err == nil && len(b.sheets) == 0 {
		err = errors.New("the workbook has no worksheet")
	}
	if part := byKind["styles"]; err == nil && part != "" {
		b.styles, err = b.readStyles(ctx, part)
	}
	// Some writers link to shared strings that they had no need to write.
	if part := byKind["sharedStrings"]; err == nil && parts[part] != nil {
		err = b.read(ctx, part, maxStringsBytes, b.strings.add)
	}
	return b, err
}

// mainPart finds the workbook part, which a document, a presentation or a binary workbook lacks.
func (b *workbook) mainPart(ctx context.Context) (string, error) {
	if b.archive["/_rels/.rels"] == nil {
		return "", errNoWorkbook
	}
	_, byKind, err := b.links(ctx, "/")
	main := byKind["officeDocument"]
	if err == nil && (!strings.HasSuffix(main, ".xml") || strings.HasPrefix(main, "/word/") || strings.HasPrefix(main, "/ppt/")) {
		err = errNoWorkbook
	}
	return main, err
}

// readSetting takes in a child of the workbook element.
func (b *workbook) readSetting(x *scanner, links map[string]link) {
	switch {
	case x.is("workbookPr"):
		b.from1904 = isTrue(x.attribute("date1904"))
	case x.is("calcPr"):
		b.stale = isTrue(x.attribute("fullCalcOnLoad"))
	case x.is("sheets"):
		for depth := x.depth(); x.child(depth); {
			if l := links[x.attribute("id")]; l.kind == "worksheet" {
				name := string(decodeEscapes([]byte(x.attribute("name"))))
				b.sheets = append(b.sheets, worksheet{name, l.part, cmp.Or(x.attribute("state"), "visible") == "visible"})
			}
		}
	}
}

func isTrue(value string) bool { return value == "1" || value == "true" }

func (b *workbook) choose(name string) (worksheet, error) {
	if name == "" {
		return b.sheets[max(0, slices.IndexFunc(b.sheets, func(s worksheet) bool { return s.visible }))], nil
	}
	names := make([]string, len(b.sheets))
	for i, s := range b.sheets {
		names[i] = s.name
	}
	i := slices.Index(names, name)
	if i < 0 {
		i = slices.IndexFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
	}
	if i < 0 {
		return worksheet{}, occam.BadSetting("--sheet: there is no worksheet %.80q; %s", name, phrase.Suggest(name, names))
	}
	return b.sheets[i], nil
}
