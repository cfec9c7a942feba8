package parquet

import (
	"math/bits"
	"sync"

	"github.com/occam/occam/internal/bulk"
)

// slack is the spare capacity of every pooled buffer. It lets [bitsAt] load a
// whole word at the end of a page, and zstd copy in whole vectors.
const slack = 32

// A pool recycles buffers without clearing them, in eight sizes to each doubling.
type pool[T byte | float64] struct {
	free [8 * 32]sync.Pool
	slab bulk.Slab[T]
}

func (p *pool[T]) class(n int) (free *sync.Pool, capacity int) {
	n += slack
	shift := bits.Len(uint(n)) - 4
	return &p.free[8*shift+n>>shift&7], (n>>shift + 1) << shift
}

func (p *pool[T]) get(n int) []T {
	free, capacity := p.class(n)
	if buffer, ok := free.Get().(*[]T); ok {
		return (*buffer)[:n]
	}
	return p.slab.Make(capacity)[:n]
}

// put takes back nil, or what get returned.
func (p *pool[T]) put(buffer []T) {
	if buffer != nil {
		free, _ := p.class(len(buffer))
		free.Put(&buffer)
	}
}
