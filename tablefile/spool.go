package tablefile

import (
	"context"
	"fmt"
	"io"
	"os"
)

// A spool keeps inputs one after another in a temporary file. The zero value is empty.
type spool struct {
	file     *os.File
	size     int64
	unlinked bool
}

// add makes an input of what write writes.
func (s *spool) add(name string, write func(io.Writer) error) (input, error) {
	if s.file == nil {
		file, err := os.CreateTemp("", "occam-")
		if err != nil {
			return input{}, fmt.Errorf("%s needs a temporary file: %w", name, err)
		}
		// Without a name it cannot be left behind. Windows refuses while the file is open.
		s.file, s.unlinked = file, os.Remove(file.Name()) == nil
	}
	w := io.NewOffsetWriter(s.file, s.size)
	if err := write(w); err != nil {
		return input{}, named(name, err)
	}
	size, err := w.Seek(0, io.SeekCurrent)
	s.size += size
	return input{name, size, io.NewSectionReader(s.file, s.size-size, size)}, err
}

// drain adds a pipe. Opening or reading one may block for ever, so when ctx
// ends that is abandoned; it stops at its next write to the closed spool.
func (s *spool) drain(ctx context.Context, name string, open func() (io.ReadCloser, error)) (input, error) {
	return s.add(name, func(w io.Writer) error {
		done := make(chan error, 1)
		go func() {
			pipe, err := open()
			if err == nil {
				defer pipe.Close()
				_, err = io.Copy(w, pipe)
			}
			done <- err
		}()
		select {
		case err := <-done:
			return err
		case <-ctx.Done():
			return ctx.Err()
		}
	})
}

func (s *spool) close() error {
	file := s.file
	if s.file = nil; file == nil {
		return nil
	}
	if !s.unlinked {
		defer os.Remove(file.Name())
	}
	return file.Close()
}
