package modelfile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/phrase"
)

// A Decoder restores a model from what its MarshalJSON returned.
type Decoder func(data []byte) (occam.Model, error)

// Decoders are the kinds of model that a program can open, by [occam.Model.Kind].
type Decoders map[string]Decoder

// Load opens the model saved at path. Its errors name the file.
func (d Decoders) Load(path string) (occam.Model, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, naming(path, err)
	}
	defer file.Close()
	model, err := d.Read(file)
	if err != nil {
		return nil, naming(path, err)
	}
	return model, nil
}

func naming(path string, err error) error {
	if system, ok := err.(*fs.PathError); ok {
		err = system.Err
	}
	return fmt.Errorf("%s: %w", path, err)
}

// Read reads a model to the end of r. Input of another format, version or kind
// is refused after its first few kilobytes.
func (d Decoders) Read(r io.Reader) (occam.Model, error) { return d.read(r, MaxSize) }

func (d Decoders) read(r io.Reader, limit int64) (occam.Model, error) {
	text := io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), limit+1)
	var file bytes.Buffer
	if _, err := io.CopyN(&file, text, longestHeader); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	head, err := parseHeader(file.Bytes())
	if err != nil {
		return nil, err
	}
	decode := d[head.kind]
	if decode == nil {
		return nil, d.unknown(head.kind)
	}
	size := sizeIfKnown(r)
	if size > limit {
		return nil, ErrTooLarge
	}
	file.Grow(int(size))
	if _, err := file.ReadFrom(text); err != nil {
		return nil, err
	}
	if int64(file.Len()) > limit {
		return nil, ErrTooLarge
	}
	return restore(file.Bytes(), head, decode)
}

func restore(file []byte, head header, decode Decoder) (occam.Model, error) {
	data, err := head.verifiedModel(file)
	if err != nil {
		return nil, err
	}
	model, err := decode(data)
	if err != nil {
		return nil, fmt.Errorf("%w: %v", ErrDamaged, err) // the file is at fault, even if a setting in it is
	}
	return model, nil
}

func (d Decoders) unknown(kind string) error {
	known := phrase.And(phrase.Quoted(slices.Sorted(maps.Keys(d))))
	return fmt.Errorf("%w %.80q: this program opens %s; a newer one may open more", ErrUnknownKind, kind, cmp.Or(known, "none"))
}

// sizeIfKnown returns the size of a regular file, and 0 for any other reader.
func sizeIfKnown(r io.Reader) int64 {
	if file, ok := r.(fs.File); ok {
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			return info.Size()
		}
	}
	return 0
}
