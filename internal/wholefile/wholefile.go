// Package wholefile writes a file whole or not at all.
package wholefile

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
)

// Write puts what write produces at path. Until it has all reached the disk,
// and for good if write fails or ctx ends, path keeps what it had. A symbolic
// link is followed; a device or a pipe, which cannot be replaced, is written directly.
func Write(ctx context.Context, path string, write func(io.Writer) error) error {
	return naming(path, put(ctx, path, write))
}

// Check returns the error that [Write] would meet before its first byte, so
// that long work need not be done in vain. It leaves path as it is.
func Check(path string) error {
	to, err := locate(path)
	if err != nil || to.direct() {
		return naming(path, err)
	}
	draft, err := to.draft()
	if err == nil {
		discard(draft)
	}
	return naming(path, err)
}

func put(ctx context.Context, path string, write func(io.Writer) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	to, err := locate(path)
	switch {
	case err != nil:
		return err
	case to.stream != nil:
		return fill(ctx, to.stream, write)
	case to.direct():
		file, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			return cause(err)
		}
		return cmp.Or(fill(ctx, file, write), cause(file.Close()))
	}
	return to.replace(ctx, write)
}

// A destination is where a path leads.
type destination struct {
	path   string
	old    fs.FileInfo // nil for a new file
	stream *os.File    // the standard stream that is redirected to it, if any
}

func (d destination) direct() bool {
	return d.stream != nil || d.old != nil && !d.old.Mode().IsRegular()
}

func locate(path string) (destination, error) {
	old, err := os.Stat(path)
	switch {
	case path == "":
		return destination{}, errors.New("the file needs a name")
	case errors.Is(err, fs.ErrNotExist):
		return destination{path: followLinks(path)}, nil
	case err != nil:
		return destination{}, cause(err)
	case old.IsDir():
		return destination{}, errors.New("it is a folder; name a file in it")
	case !old.Mode().IsRegular():
		return destination{path: path, old: old}, nil
	}
	// Under a shell's ">", /dev/stdout is a regular file, and replacing it would lose all other output.
	for _, stream := range []*os.File{os.Stdout, os.Stderr} {
		if info, err := stream.Stat(); err == nil && os.SameFile(old, info) {
			return destination{path, old, stream}, nil
		}
	}
	return destination{path: followLinks(path), old: old}, checkWritable(path, old)
}

// followLinks is filepath.EvalSymlinks for a target that need not exist yet.
func followLinks(path string) string {
	const longestChain = 255
	for range longestChain {
		target, err := os.Readlink(path)
		if err != nil {
			break
		}
		if !filepath.IsAbs(target) {
			folder, _ := filepath.Split(path)
			target = folder + target // Join would resolve ".." as if the folder were no link
		}
		path = target
	}
	return path
}

// checkWritable honours a file's protection, which a rename would ignore.
func checkWritable(path string, info fs.FileInfo) error {
	if info.Mode().Perm()&0o222 == 0 {
		return errors.New("it is read-only")
	}
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return cause(err)
	}
	return cause(file.Close())
}

// draft creates a file beside the destination, with the permissions that it should end with.
func (d destination) draft() (*os.File, error) {
	permissions := fs.FileMode(0o666)
	if d.old != nil {
		permissions = d.old.Mode().Perm()
	}
	folder, _ := filepath.Split(d.path)
	name := fmt.Sprintf("%s.occam-%016x.tmp", folder, rand.Uint64())
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, permissions)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("the folder %s does not exist", filepath.Clean(folder))
	case err != nil:
		return nil, cause(err)
	case d.old != nil:
		_ = file.Chmod(permissions) // undoes the umask, where the file system has permissions at all
	}
	return file, nil
}

func (d destination) replace(ctx context.Context, write func(io.Writer) error) error {
	draft, err := d.draft()
	if err != nil {
		return err
	}
	defer discard(draft)
	if err := fill(ctx, draft, write); err != nil {
		return err
	}
	if err := cmp.Or(draft.Sync(), draft.Close(), ctx.Err()); err != nil {
		return cause(err)
	}
	return cause(os.Rename(draft.Name(), d.path))
}

// discard removes a draft, unless it has been renamed.
func discard(draft *os.File) {
	_ = draft.Close()
	_ = os.Remove(draft.Name())
}

func fill(ctx context.Context, file *os.File, write func(io.Writer) error) error {
	buffered := bufio.NewWriterSize(interruptible{ctx, file}, 64<<10)
	if err := write(buffered); err != nil {
		return err
	}
	return buffered.Flush()
}

// An interruptible file takes no more once its context has ended.
type interruptible struct {
	ctx  context.Context
	file *os.File
}

func (w interruptible) Write(data []byte) (int, error) {
	if err := w.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := w.file.Write(data)
	return n, cause(err)
}

// cause strips the system's error of its paths, which may be the draft's.
func cause(err error) error { return cmp.Or(errors.Unwrap(err), err) }

func naming(path string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot write %s: %w", cmp.Or(path, `""`), err)
}
