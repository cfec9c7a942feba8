package parquet

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"

	"github.com/occam/occam/table"
)

// checkAnyBytes requires valid batches, or an error that names the file.
func checkAnyBytes(t *testing.T, data []byte) {
	enough := errors.New("a.parquet: enough rows")
	f, err := open(data)
	if err == nil {
		var readable []table.Field
		for i, field := range f.Schema() {
			if f.columns[i].refusal == "" {
				readable = append(readable, field)
			}
		}
		err = f.Scan(t.Context(), table.Request{Fields: readable}, func(b *table.Batch) (func() error, error) {
			if _, err := table.New(b.Columns...); err != nil || int64(b.Rows) == f.rows {
				return nil, err
			}
			return nil, enough
		})
	}
	if err != nil {
		wantError(t, err)
	}
}

func TestTruncatedFiles(t *testing.T) {
	data := sample(t, "awkward")
	for size := range data {
		_, err := open(data[:size])
		wantError(t, err, "truncated")
	}
}

func TestChangedBytes(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for _, name := range samples {
		whole := sample(t, name)
		for range 300 {
			data := bytes.Clone(whole)
			for range 1 + rng.IntN(3) {
				data[rng.IntN(len(data))] = byte(rng.Uint32())
			}
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			checkAnyBytes(t, data)
			if runtime.ReadMemStats(&after); after.TotalAlloc-before.TotalAlloc > 100<<20 {
				t.Fatalf("%s: allocated %d bytes", name, after.TotalAlloc-before.TotalAlloc)
			}
		}
	}
}

func TestChecksumIsVerified(t *testing.T) {
	data := sample(t, "version2")
	first := mustOpen(t, data).groups[0].Chunks[0].Meta
	data[first.start()+first.CompressedSize-1]++
	_, err := texts(mustOpen(t, data), "int8", table.Numbers)
	wantError(t, err, `column "int8"`, "checksum")
}

func TestThriftCountsAreNotTrusted(t *testing.T) {
	for name, data := range map[string]string{
		"2³¹−1 schema elements": "\x29\xfc\xff\xff\xff\xff\x07",
		"nested structs":        "\xfc" + strings.Repeat("\x1c", 20<<20),
		"nested lists":          "\xf9" + strings.Repeat("\x19", 20<<20),
	} {
		if _, err := unmarshal([]byte(data), new(footer)); !errors.Is(err, errThrift) {
			t.Errorf("%s: got %.100v", name, err)
		}
	}
}

func FuzzFile(f *testing.F) {
	for _, name := range append(samples, "awkward") {
		f.Add(sample(f, name))
	}
	f.Fuzz(checkAnyBytes)
}
