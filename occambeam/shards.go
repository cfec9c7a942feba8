package occambeam

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/io/filesystem"
	_ "github.com/apache/beam/sdks/v2/go/pkg/beam/io/filesystem/local"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"github.com/occam/occam/table"
	"github.com/occam/occam/tablefile"
)

func init() {
	register.DoFn4x1[context.Context, beam.X, string, func(beam.X, part), error](&readFn{})
	register.Emitter2[beam.X, part]()
}

// Glob returns the files that match, each once and in order, on any of Beam's file systems
// that the program imports. A pattern without a match is an error.
func Glob(ctx context.Context, patterns ...string) (paths []string, _ error) {
	for _, pattern := range patterns {
		if _, err := os.Stat(pattern); err == nil { // the shell has matched it, brackets and all
			paths = append(paths, pattern)
			continue
		}
		found, err := onFileSystem(ctx, pattern, filesystem.Interface.List)
		if err != nil {
			return nil, err
		}
		if len(found) == 0 {
			return nil, fmt.Errorf("no file matches %s", pattern)
		}
		paths = append(paths, found...)
	}
	for i, path := range paths {
		if !isRemote(path) { // a worker has another working directory
			paths[i], _ = filepath.Abs(path)
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths), nil
}

func onFileSystem[T any](ctx context.Context, path string, do func(filesystem.Interface, context.Context, string) (T, error)) (none T, _ error) {
	fs, err := filesystem.New(ctx, path)
	if err != nil {
		return none, err
	}
	defer fs.Close()
	return do(fs, ctx, path)
}

func isRemote(path string) bool { return strings.Contains(path, "://") }

// copies hold remote files on the local disk, as the reader goes back and forth in them.
type copies struct {
	folder string
	// names has each copy's path and then its original's.
	names []string
}

func (c *copies) local(ctx context.Context, path string) (_ string, err error) {
	if !isRemote(path) {
		return path, nil
	}
	if c.folder == "" {
		if c.folder, err = os.MkdirTemp("", "occam-"); err != nil {
			return "", err
		}
	}
	return onFileSystem(ctx, path, func(fs filesystem.Interface, ctx context.Context, path string) (string, error) {
		remote, err := fs.OpenRead(ctx, path)
		if err != nil {
			return "", fmt.Errorf("%s: %w", path, err)
		}
		defer remote.Close()
		file, err := os.CreateTemp(c.folder, "*.shard")
		if err != nil {
			return "", err
		}
		c.names = append(c.names, file.Name(), path)
		_, err = io.Copy(file, remote)
		return file.Name(), errors.Join(err, file.Close())
	})
}

// rename has an error speak of the originals.
func (c *copies) rename(err error) error {
	if err == nil || c.names == nil {
		return err
	}
	return errors.New(strings.NewReplacer(c.names...).Replace(err.Error()))
}

func (c *copies) remove() error { return os.RemoveAll(c.folder) }

// A Sample is some files of a table, as one source.
type Sample struct {
	*tablefile.Files
	copies copies
}

// OpenSample opens enough of the files to know the columns' kinds: the first 100
// that have rows, or 4 if they must be downloaded. The caller must close it.
func OpenSample(ctx context.Context, reading tablefile.Options, paths []string) (_ *Sample, err error) {
	const mostLocal, mostRemote = 100, 4
	s, chosen := new(Sample), []string{}
	defer func() {
		if err = s.copies.rename(err); err != nil {
			s.copies.remove()
		}
	}()
	for _, path := range paths {
		if len(chosen) == mostLocal || len(chosen) >= mostRemote && isRemote(path) {
			break
		}
		if path, err = s.copies.local(ctx, path); err != nil {
			return nil, err
		}
		if file, err := reading.Open(ctx, path); err == nil {
			chosen = append(chosen, path)
			file.Close()
		} else if !errors.Is(err, table.ErrNoRows) {
			return nil, err
		}
	}
	if len(chosen) == 0 {
		return nil, fmt.Errorf("the files have %w", table.ErrNoRows)
	}
	s.Files, err = reading.Open(ctx, chosen...)
	return s, err
}

// Close frees the files and their copies.
func (s *Sample) Close() error { return errors.Join(s.Files.Close(), s.copies.remove()) }

type readFn struct {
	Plan plan
	// Reading is tablefile.Options as JSON, since Beam has no schema for its Stdin.
	Reading []byte
}

func (f *readFn) ProcessElement(ctx context.Context, key beam.X, path string, emit func(beam.X, part)) error {
	var c copies
	defer c.remove()
	stats, err := f.read(ctx, &c, path)
	if errors.Is(err, table.ErrNoRows) {
		return nil
	}
	if err = c.rename(err); err == nil {
		emit(key, part{Kind: f.Plan.Kind, stats: stats})
		return nil
	}
	if !strings.Contains(err.Error(), path) {
		err = fmt.Errorf("%s: %w", path, err)
	}
	return fault(err)
}

func (f *readFn) read(ctx context.Context, c *copies, path string) (statistics, error) {
	path, err := c.local(ctx, path)
	if err != nil {
		return nil, err
	}
	var reading tablefile.Options
	if err := json.Unmarshal(f.Reading, &reading); err != nil {
		return nil, err
	}
	file, err := reading.Open(ctx, path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	stats, err := f.Plan.restore()
	if err != nil {
		return nil, err
	}
	return stats, stats.add(ctx, file)
}
