package xlsx

import (
	"archive/zip"
	"context"
	"fmt"
	"io"
	"net/url"
	"path"
	"strings"

	"github.com/klauspost/compress/flate"

	"github.com/occam/occam"
)

// An archive holds the parts of a package, by their [partKey].
type archive map[string]*zip.File

// partKey removes the ways in which names of the same part may differ.
func partKey(name string) string {
	if unescaped, err := url.PathUnescape(name); err == nil {
		name = unescaped
	}
	return path.Join("/", strings.ToLower(strings.ReplaceAll(name, `\`, "/")))
}

func openArchive(r io.ReaderAt, size int64) (archive, error) {
	files, err := zip.NewReader(r, size)
	if err != nil {
		return nil, damaged("it is truncated, or no zip archive")
	}
	files.RegisterDecompressor(zip.Deflate, flate.NewReader)
	a := archive{}
	for _, file := range files.File {
		a[partKey(file.Name)] = file
	}
	return a, nil
}

// read calls visit at each child of a part's root element, and checks the part to its end.
func (a archive) read(ctx context.Context, part string, limit int64, visit func(*scanner) error) error {
	file := a[part]
	if file == nil {
		return damaged("its part %.80q is missing", part)
	}
	if file.UncompressedSize64 > uint64(limit) { // archive/zip holds a part to the size it declares
		return tooLarge(fmt.Sprintf("the decompressed part %.80q", part), limit)
	}
	r, err := file.Open()
	if err != nil {
		return damaged("its part %.80q cannot be opened: %w", part, err)
	}
	defer r.Close()
	x := newScanner(&watchedReader{ctx: ctx, r: r, size: float64(file.UncompressedSize64)})
	for x.child(0) {
		for err == nil && x.child(1) {
			err = visit(x)
		}
		if err != nil {
			break
		}
	}
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case x.err == errLongToken:
		return tooLarge(fmt.Sprintf("a cell or tag in the part %.80q", part), maxCellBytes)
	case x.err != nil:
		return damaged("in its part %.80q, %w", part, x.err)
	}
	return err
}

// A watchedReader reports progress, and stops when its context ends.
type watchedReader struct {
	ctx        context.Context
	r          io.Reader
	done, size float64
}

func (w *watchedReader) Read(p []byte) (int, error) {
	if err := w.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := w.r.Read(p)
	w.done += float64(n)
	occam.ReportProgress(w.ctx, "unpacking", w.done/max(w.size, w.done, 1))
	return n, err
}

// A link is a relationship between parts.
type link struct {
	// kind ends its type, whose start differs between the strict and transitional formats.
	kind string
	part string
}

// links returns a part's relationships by their ids, and the first part of each kind.
func (a archive) links(ctx context.Context, from string) (byID map[string]link, byKind map[string]string, err error) {
	byID, byKind = map[string]link{}, map[string]string{}
	folder, name := path.Split(from)
	err = a.read(ctx, folder+"_rels/"+name+".rels", maxPartBytes, func(x *scanner) error {
		target := x.attribute("Target")
		if !strings.HasPrefix(target, "/") {
			target = folder + target
		}
		l := link{path.Base(x.attribute("Type")), partKey(target)}
		if byID[x.attribute("Id")] = l; byKind[l.kind] == "" {
			byKind[l.kind] = l.part
		}
		return nil
	})
	return byID, byKind, err
}
