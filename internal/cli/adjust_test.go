package cli

import (
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/occam/occam/internal/spell"
)

func BenchmarkAdjust(b *testing.B) {
	r, text := rand.New(rand.NewPCG(1, 1)), append(make([]byte, 0, 100<<20), "p\n"...)
	for i := range 5_000_000 {
		p := r.Float64()
		if i%10 == 0 {
			p = math.Pow(p, 8)
		}
		text = append(spell.AppendNumber(text, p, ""), '\n')
	}
	path := filepath.Join(b.TempDir(), "p.csv")
	if err := os.WriteFile(path, text, 0o600); err != nil {
		b.Fatal(err)
	}
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		if status := Run(b.Context(), nil, []string{"adjust", path, "--column", "p"}, nil, io.Discard, os.Stderr); status != done {
			b.Fatal(status)
		}
	}
}
