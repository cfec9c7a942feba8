package parquet

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync/atomic"
	"testing"

	pq "github.com/parquet-go/parquet-go"

	"github.com/occam/occam"
	"github.com/occam/occam/table"
)

type longRow struct {
	Plain  float64  `parquet:"plain,zstd"`
	Sparse *int64   `parquet:"sparse,optional,dict,snappy"`
	Delta  int64    `parquet:"delta,delta"`
	Word   *string  `parquet:"word,optional,dict"`
	Prefix string   `parquet:"prefix,delta"`
	Flag   *bool    `parquet:"flag,optional"`
	Inner  *nesting `parquet:"inner,optional"`
}

type nesting struct {
	X *float64 `parquet:"x,optional"`
}

// longFile has pages, row groups and runs of nulls that line up neither with each other nor with batches.
func longFile(t *testing.T) (data []byte, cells [][]string) {
	rng := rand.New(rand.NewPCG(1, 2))
	rows := make([]longRow, 40_000)
	for i := range rows {
		n := rng.IntN(30_000)
		text := strconv.Itoa(n)
		rows[i] = longRow{Plain: float64(i), Delta: int64(-n), Prefix: "p" + text}
		want := []string{strconv.Itoa(i), "", strconv.Itoa(-n), "", "p" + text, "", ""}
		if i/3000%3 == 0 || i/3000%3 == 1 && n%3 > 0 {
			rows[i].Sparse, rows[i].Word, rows[i].Flag, rows[i].Inner = new(int64(n)), &text, new(n%2 == 0), &nesting{new(float64(n))}
			want[1], want[3], want[5], want[6] = text, text, strconv.FormatBool(n%2 == 0), text
		} else if n%2 == 0 {
			rows[i].Inner = new(nesting)
		}
		cells = append(cells, want)
	}
	var out bytes.Buffer
	if err := pq.Write(&out, rows, pq.MaxRowsPerRowGroup(23_456), pq.PageBufferSize(30_000)); err != nil {
		t.Fatal(err)
	}
	return out.Bytes(), cells
}

func TestBatchesDoNotDependOnThreads(t *testing.T) {
	data, cells := longFile(t)
	f := mustOpen(t, data)
	for _, minRows := range []int{0, 15_001} {
		var first []string
		for _, threads := range []int{1, 2, 8} {
			var batches []string
			var finished atomic.Bool
			ctx := occam.WithProgress(occam.WithThreads(t.Context(), threads), func(p occam.Progress) { finished.Store(p.Done == 1) })
			start := 0
			err := f.Scan(ctx, table.Request{Fields: f.Schema(), MinRows: minRows}, func(b *table.Batch) (func() error, error) {
				return func() error {
					if b.Rows < min(minRows, len(cells)-start) || b.Where(0) != fmt.Sprint("a.parquet, row ", start+1) {
						return fmt.Errorf("a batch of %d rows starts at %s", b.Rows, b.Where(0))
					}
					batches, start = append(batches, fmt.Sprint(b.Columns)), start+b.Rows
					return compare(b, cells[start-b.Rows:start])
				}, nil
			})
			if first == nil {
				first = batches
			}
			if err != nil || start != len(cells) || !finished.Load() || !slices.Equal(batches, first) {
				t.Errorf("%d threads: %d rows in %d batches, %v", threads, start, len(batches), err)
			}
		}
	}
}

func compare(b *table.Batch, cells [][]string) error {
	for i, c := range b.Columns {
		if len(c.Labels) > b.Rows {
			return fmt.Errorf("%s has more labels than rows", c.Name)
		}
		for row := range b.Rows {
			if c.Text(row) != cells[row][i] {
				return fmt.Errorf("%s, %s is %q, want %q", b.Where(row), c.Name, c.Text(row), cells[row][i])
			}
		}
	}
	return nil
}

type countingReader struct {
	*bytes.Reader
	read atomic.Int64
}

func (r *countingReader) ReadAt(p []byte, offset int64) (int, error) {
	r.read.Add(int64(len(p)))
	return r.Reader.ReadAt(p, offset)
}

func TestOnlyRequestedPagesAreReadAndOnce(t *testing.T) {
	const columns = 10
	r := &countingReader{Reader: bytes.NewReader(wideFile(t, 100_000, columns, pq.Leaf(pq.DoubleType)))}
	f, err := Open(r, r.Size(), "a.parquet")
	if err == nil {
		err = f.Scan(occam.WithThreads(t.Context(), 8), table.Request{Fields: f.Schema()[:3]}, discard)
	}
	if share := float64(r.read.Load()) / float64(r.Size()); err != nil || share > 3.1/columns {
		t.Errorf("read %.2f of the file, %v", share, err)
	}
}

func discard(*table.Batch) (func() error, error) { return nil, nil }

// wideFile holds optional columns of normal numbers.
func wideFile(t testing.TB, rows, columns int, node pq.Node) []byte {
	group := pq.Group{}
	for i := range columns {
		group[strconv.Itoa(i)] = pq.Optional(node)
	}
	var out bytes.Buffer
	w := pq.NewWriter(&out, pq.NewSchema("wide", group), pq.PageBufferSize(1<<20))
	rng, row := rand.New(rand.NewPCG(1, 2)), make(pq.Row, columns)
	for range rows {
		for i := range row {
			row[i] = pq.DoubleValue(rng.NormFloat64()).Level(0, 1, i)
		}
		if _, err := w.WriteRows([]pq.Row{row}); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func BenchmarkScan(b *testing.B) {
	const rows, columns = 100_000, 50
	double := pq.Leaf(pq.DoubleType)
	for name, node := range map[string]pq.Node{
		"plain-zstd":        pq.Compressed(double, &pq.Zstd),
		"dictionary-snappy": pq.Compressed(pq.Encoded(double, &pq.RLEDictionary), &pq.Snappy),
	} {
		b.Run(name, func(b *testing.B) {
			f := mustOpen(b, wideFile(b, rows, columns, node))
			b.SetBytes(8 * rows * columns)
			b.ReportAllocs()
			for b.Loop() {
				if err := f.Scan(b.Context(), table.Request{Fields: f.Schema()}, discard); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
