package tablefile

import (
	"bufio"
	"fmt"
	"io"
)

// A fault is an error at a place in a text file. Lines are counted only when one is reported.
type fault struct {
	offset  int64  // in the stream
	column  string // as the message names it, or empty
	problem string
	// revisable says that the rest of the file may show how to read the cell.
	revisable bool
}

func faultAt(offset int64, format string, args ...any) *fault {
	return &fault{offset: offset, problem: fmt.Sprintf(format, args...)}
}

func (f *fault) Error() string { return f.problem }

// locate gives a fault its file, line and column. It passes other errors on.
func (t *textFile) locate(err error) error {
	f, ok := err.(*fault)
	if !ok {
		return err
	}
	return fmt.Errorf("%s%s: %w", t.where(f.offset), f.column, f)
}

// where names a place in the stream, which it reads again up to there.
func (t *textFile) where(offset int64) string {
	var line int
	err := t.stream(t.encoding, func(s *stream) (err error) {
		line, err = countLines(io.LimitReader(s, offset))
		return err
	})
	switch {
	case err != nil:
		return t.name
	case t.sheet:
		return fmt.Sprintf("%s, row %d", t.name, line)
	}
	return fmt.Sprintf("%s, line %d", t.name, line)
}

// countLines counts as an editor does: LF, CRLF and CR each start a new line.
func countLines(text io.Reader) (int, error) {
	r, lines := bufio.NewReader(text), 1
	for previous := byte(0); ; {
		c, err := r.ReadByte()
		if err == io.EOF {
			return lines, nil
		} else if err != nil {
			return 0, err
		}
		if c == '\r' || c == '\n' && previous != '\r' {
			lines++
		}
		previous = c
	}
}
