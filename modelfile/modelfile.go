// Package modelfile saves fitted models and opens them again.
//
// A file is one JSON object, with its keys in this order:
//
//	{"format":"occam-model","version":1,"kind":"…","checksum":"sha256:…","model":{…}}
//
// The checksum is of the model without white space between its tokens, so new
// indentation, other line ends and a byte order mark do no harm.
package modelfile

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/spell"
	"github.com/occam/occam/internal/wholefile"
)

// Version is the version of the format that is written, and the newest that is read.
const Version = 1

// MaxSize is the most bytes that a file may have.
const MaxSize = 1 << 30

const (
	formatName = "occam-model"
	// signature opens a file of any version.
	signature = `{"format":"` + formatName + `",`
)

// A Fault is a reason to refuse a file. Test for one with [errors.Is].
type Fault string

func (f Fault) Error() string { return string(f) }

// The faults.
const (
	ErrEmpty       Fault = "the model file is empty"
	ErrNotModel    Fault = "this is not a model file; make one with --save"
	ErrTruncated   Fault = "the model file is truncated; copy or save it again"
	ErrDamaged     Fault = "the model file is damaged"
	ErrNewer       Fault = "the model was saved by a newer occam; upgrade to open it"
	ErrUnknownKind Fault = "unknown kind of model"
	ErrTooLarge    Fault = "the model is over the limit of 1 GiB"
)

// Write writes m to w. If m cannot be encoded, or is too large to be read back, nothing is written.
func Write(w io.Writer, m occam.Model) error { return write(w, m, MaxSize) }

// Save writes m to a file, whole or not at all.
func Save(ctx context.Context, path string, m occam.Model) error {
	return wholefile.Write(ctx, path, func(w io.Writer) error { return Write(w, m) })
}

func write(w io.Writer, m occam.Model, limit int) error {
	model, err := m.MarshalJSON()
	if err == nil {
		model, err = compact(model)
	}
	if err != nil {
		return fmt.Errorf("encoding the %s model: %w", m.Kind(), err)
	}
	head := fmt.Appendf(nil, `%s"version":%d,"kind":%s,"checksum":"%s","model":`,
		signature, Version, spell.AppendJSON(nil, m.Kind()), checksum(model))
	tail := []byte("}\n")
	if len(head)+len(model)+len(tail) > limit {
		return ErrTooLarge
	}
	for _, part := range [][]byte{head, model, tail} {
		if _, err := w.Write(part); err != nil {
			return err
		}
	}
	return nil
}

func compact(text []byte) ([]byte, error) {
	var compacted bytes.Buffer
	err := json.Compact(&compacted, text)
	return compacted.Bytes(), err
}

func checksum(model []byte) string { return fmt.Sprintf("sha256:%x", sha256.Sum256(model)) }
