package tablefile

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"sync/atomic"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// An input is bytes that can be read any number of times. It holds no file open.
type input struct {
	name    string // for messages; also the path, unless the bytes are spooled
	size    int64
	spooled *io.SectionReader
}

// newInput spools what cannot be read twice: standard input and pipes.
func newInput(ctx context.Context, path string, stdin io.Reader, spool *spool) (input, error) {
	if path == "-" {
		return spool.drain(ctx, "standard input", func() (io.ReadCloser, error) { return io.NopCloser(stdin), nil })
	}
	switch info, err := os.Stat(path); {
	case err != nil:
		return input{}, named(path, err)
	case info.IsDir():
		return input{}, fmt.Errorf("%s is a folder; name the files in it", path)
	case info.Mode().IsRegular():
		return input{name: path, size: info.Size()}, nil
	}
	return spool.drain(ctx, path, func() (io.ReadCloser, error) { return os.Open(path) })
}

// named puts a file's name before an error of reading it.
func named(name string, err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return fmt.Errorf("%s is truncated; copy or export it again", name)
	}
	if pathErr, ok := err.(*fs.PathError); ok && pathErr.Path == name {
		err = pathErr.Err
	}
	return fmt.Errorf("%s: %w", name, err)
}

// read lends the bytes to use.
func (in input) read(use func(*io.SectionReader) error) error {
	if in.spooled != nil {
		return use(io.NewSectionReader(in.spooled, 0, in.size))
	}
	file, err := os.Open(in.name)
	if err != nil {
		return named(in.name, err)
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.Size() < in.size {
		return fmt.Errorf("%s shrank while it was being read", in.name)
	}
	return use(io.NewSectionReader(file, 0, in.size))
}

// A format is named by the bytes that its files start with.
type format string

const (
	plainFormat   format = ""
	gzipFormat    format = "\x1f\x8b"
	zstdFormat    format = "\x28\xb5\x2f\xfd"
	parquetFormat format = "PAR1\x15" // with the start of a page, as PAR1 may name a column
	zipFormat     format = "PK\x03\x04"
	xlsFormat     format = "\xd0\xcf\x11\xe0"
	bzip2Format   format = "BZh91AY"
	xzFormat      format = "\xfd7zXZ"
)

func formatOf(r *io.SectionReader) format {
	var start, end [8]byte
	// A short file matches nothing, and a failure to read shows in the next read.
	_, _ = r.ReadAt(start[:], 0)
	_, _ = r.ReadAt(end[:], r.Size()-int64(len(end)))
	if string(start[:4]) == "PAR1" && string(end[4:]) == "PAR1" {
		return parquetFormat
	}
	for _, f := range []format{gzipFormat, zstdFormat, parquetFormat, zipFormat, xlsFormat, bzip2Format, xzFormat} {
		if strings.HasPrefix(string(start[:]), string(f)) {
			return f
		}
	}
	return plainFormat
}

// A stream is an input decompressed and decoded to UTF-8.
type stream struct {
	io.Reader
	in       input
	consumed atomic.Int64 // of the input; a decompressor may read ahead on its own goroutine
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

// stream lends the text to use. A byte-order mark overrides the encoding, which is nil for UTF-8.
func (in input) stream(enc encoding.Encoding, use func(*stream) error) error {
	return in.read(func(raw *io.SectionReader) error {
		s := &stream{in: in}
		var r io.Reader = bufio.NewReaderSize(readerFunc(func(p []byte) (int, error) {
			n, err := raw.Read(p)
			s.consumed.Add(int64(n))
			return n, err
		}), int(min(in.size, 64<<10)))
		switch formatOf(raw) {
		case gzipFormat:
			unzipped, err := gzip.NewReader(r)
			if err != nil {
				return named(in.name, err)
			}
			r = unzipped
		case zstdFormat:
			unzipped, err := zstd.NewReader(r)
			if err != nil {
				return named(in.name, err)
			}
			defer unzipped.Close()
			r = unzipped
		}
		var decoder transform.Transformer = transform.Nop
		if enc != nil {
			decoder = enc.NewDecoder()
		}
		s.Reader = transform.NewReader(r, unicode.BOMOverride(decoder))
		return use(s)
	})
}

// fill extends text to size bytes, or to the end of the stream.
func (s *stream) fill(text []byte, size int) (_ []byte, ended bool, err error) {
	for len(text) < size {
		if len(text) == cap(text) {
			// A small file needs no whole block.
			room := min(int64(size), max(s.in.size+1, 4*int64(len(text))))
			text = append(make([]byte, 0, room), text...)
		}
		n, err := s.Read(text[len(text):min(size, cap(text))])
		if text = text[:len(text)+n]; err == io.EOF {
			return text, true, nil
		} else if err != nil {
			return nil, false, named(s.in.name, err)
		}
	}
	return text, false, nil
}

// share says how much of the input has been read.
func (s *stream) share() float64 { return float64(s.consumed.Load()) / float64(max(s.in.size, 1)) }
