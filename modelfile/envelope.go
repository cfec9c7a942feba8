package modelfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
)

// longestHeader bounds what comes before the model, however it is indented.
const longestHeader = 4096

// A header is the part of the envelope before the model.
type header struct {
	kind, checksum string
	end            int64 // the offset just past the key "model"
}

// parseHeader reads the first longestHeader bytes of a file, or all of a shorter one.
func parseHeader(start []byte) (header, error) {
	whole := len(start) < longestHeader
	switch dense := string(bytes.Join(bytes.Fields(start), nil)); {
	case whole && dense == "":
		return header{}, ErrEmpty
	case whole && strings.HasPrefix(signature, dense):
		return header{}, ErrTruncated
	case !strings.HasPrefix(dense, signature):
		return header{}, ErrNotModel
	}
	head, err := decodeHeader(json.NewDecoder(bytes.NewReader(start)))
	switch {
	case err == nil || errors.Is(err, ErrNewer):
		return head, err
	case whole && endsEarly(start):
		return header{}, ErrTruncated
	}
	return header{}, fmt.Errorf("%w: %v", ErrDamaged, err)
}

// decodeHeader stops at a newer version, whose other keys may differ.
func decodeHeader(in *json.Decoder) (header, error) {
	if _, err := in.Token(); err != nil {
		return header{}, err
	}
	var (
		head    header
		format  string
		version int
	)
	for _, field := range []struct {
		key   string
		value any
	}{{"format", &format}, {"version", &version}, {"kind", &head.kind}, {"checksum", &head.checksum}} {
		if key, _ := in.Token(); key != field.key || in.Decode(field.value) != nil {
			return header{}, fmt.Errorf("its %s is missing or unreadable", field.key)
		}
		if version > Version {
			return header{}, fmt.Errorf("%w (the file has version %d, and this program reads up to %d)", ErrNewer, version, Version)
		}
	}
	if format != formatName || version < 1 {
		return header{}, fmt.Errorf("there is no version %d of %q", version, format)
	}
	if key, _ := in.Token(); key != "model" {
		return header{}, errors.New("its model is missing")
	}
	head.end = in.InputOffset()
	return head, nil
}

// verifiedModel returns the compacted model of a whole file. That of a file
// still as it was written costs one pass, the checksum's.
func (h header) verifiedModel(file []byte) ([]byte, error) {
	model, opened := bytes.CutPrefix(bytes.TrimSpace(file[h.end:]), []byte(":"))
	model, closed := bytes.CutSuffix(model, []byte("}"))
	if opened && closed {
		if checksum(model) == h.checksum {
			return model, nil
		}
		if model, err := compact(model); err == nil && checksum(model) == h.checksum {
			return model, nil
		}
	}
	if endsEarly(file) {
		return nil, ErrTruncated
	}
	return nil, fmt.Errorf("%w: it does not match its checksum; copy or save it again", ErrDamaged)
}

// endsEarly reports whether text is JSON as far as it goes, but unfinished.
func endsEarly(text []byte) bool {
	return json.NewDecoder(bytes.NewReader(bytes.TrimSpace(text))).Decode(&struct{}{}) == io.ErrUnexpectedEOF
}
