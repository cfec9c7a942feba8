package tablefile

import (
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/occam/occam/table"
)

// A shape describes a file of normal numbers.
type shape struct {
	name          string
	rows, columns int
	format, end   string
	// other spells a cell in place of a number, unless it returns "".
	other func(r *rand.Rand, column int) string
}

var shapes = []shape{
	{"plain", 200_000, 21, "%.6f", "\n", nil},
	{"CRLF", 200_000, 21, "%.6f", "\r\n", nil},
	{"quoted", 200_000, 21, `"%.6f"`, "\n", nil},
	{"padded", 200_000, 21, " %.6f", "\n", nil},
	{"17 digits", 200_000, 21, "%.17g", "\n", nil},
	{"percent", 200_000, 21, "%.2f%%", "\n", nil},
	{"missing", 200_000, 21, "%.6f", "\n", func(r *rand.Rand, _ int) string { return only(r.IntN(20) == 0, "NA") }},
	{"labels", 200_000, 21, "%.6f", "\n", func(r *rand.Rand, column int) string {
		return only(column%7 == 1, []string{`"north"`, `"old town, east"`, `"west"`}[r.IntN(3)])
	}},
	{"times", 200_000, 21, "%.6f", "\n", func(r *rand.Rand, column int) string {
		return only(column == 1, time.Unix(r.Int64N(2e9), 0).UTC().Format(time.RFC3339))
	}},
	{"wide", 100, 20_000, "%.6f", "\n", nil},
	{"small", 50, 21, "%.6f", "\n", nil},
}

func only(wanted bool, cell string) string {
	if !wanted {
		return ""
	}
	return cell
}

func (s shape) save(b *testing.B) string {
	var text strings.Builder
	r := rand.New(rand.NewPCG(1, 2))
	for row := range s.rows + 1 {
		for column := range s.columns {
			cell := only(row == 0, fmt.Sprint("x", column))
			if cell == "" && s.other != nil {
				cell = s.other(r, column)
			}
			if cell == "" {
				cell = fmt.Sprintf(s.format, r.NormFloat64())
			}
			text.WriteString(only(column > 0, ",") + cell)
		}
		text.WriteString(s.end)
	}
	b.SetBytes(int64(text.Len()))
	b.ReportAllocs()
	return save(b, text.String())[0]
}

func (s shape) run(b *testing.B, use func(*Files) error) {
	b.Run(s.name, func(b *testing.B) {
		path := s.save(b)
		for b.Loop() {
			f, err := Open(b.Context(), path)
			if err == nil {
				err = use(f)
				f.Close()
			}
			if err != nil {
				b.Fatal(err)
			}
		}
	})
}

func BenchmarkScan(b *testing.B) {
	for _, s := range shapes {
		s.run(b, func(f *Files) error { return f.Scan(b.Context(), table.Request{Fields: f.Schema()}, ignore) })
	}
}

func BenchmarkPredictCSV(b *testing.B) {
	shapes[0].run(b, func(f *Files) error {
		_, err := f.PredictCSV(b.Context(), io.Discard, doubler{"x0"}, 0)
		return err
	})
}
