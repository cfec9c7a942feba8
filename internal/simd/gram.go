package simd

import (
	"sync"
	"unsafe"
)

const (
	tileColumns = 4
	tileSpan    = 12 // a multiple of every tile's rows and columns
	lineFloats  = 8  // in a cache line, and in the widest vector
)

var panels = sync.Pool{New: func() any { return new([]float64) }}

// AddGram adds the dot products of d vectors of length n to the packed lower
// triangle dst, whose entry (i, j) is at i(i+1)/2 + j. The vectors are asked
// for piece by piece, so that they can be centred or built on their way into
// the cache: fill must write vector i's elements from start on into all of piece.
func AddGram(dst []float64, d, n int, fill func(piece []float64, i, start int)) {
	active.addGram(dst, d, n, fill)
}

func (k *kernels) addGram(dst []float64, d, n int, fill func(piece []float64, i, start int)) {
	// A piece is short enough that a tile's vectors stay in the first-level
	// cache. An odd number of cache lines spreads them over its sets.
	longest := 31 * lineFloats
	if d > 24 {
		longest = 63 * lineFloats
	}
	stride := min(longest, roundUp(n, lineFloats)|lineFloats)
	buffer := panels.Get().(*[]float64)
	defer panels.Put(buffer)
	panel := aligned(buffer, roundUp(d, tileSpan)*stride)
	clear(panel[d*stride:])

	for start := 0; start < n; start += stride {
		length := min(stride, n-start)
		padded := roundUp(length, lineFloats)
		for i := range d {
			piece := panel[i*stride:][:padded]
			fill(piece[:length], i, start)
			clear(piece[length:])
		}
		k.addTiles(dst, panel, d, stride, padded)
	}
}

func (k *kernels) addTiles(dst, panel []float64, d, stride, n int) {
	const band = 10 * tileSpan // vectors that stay in the second-level cache together
	tile := new([24]float64)
	for first := 0; first < d; first += band {
		for i := first; i < d; i += k.tileRows {
			rows := min(k.tileRows, d-i)
			for j := first; j < min(i+rows, first+band); j += tileColumns {
				k.dotTile(tile, panel[i*stride:], panel[j*stride:], stride, n)
				for r := max(i, j); r < i+rows; r++ {
					row := dst[r*(r+1)/2+j:][:min(tileColumns, r+1-j)]
					sums := tile[(r-i)*tileColumns:][:len(row)]
					for c := range row {
						row[c] += sums[c]
					}
				}
			}
		}
	}
}

func roundUp(n, multiple int) int { return (n + multiple - 1) / multiple * multiple }

// aligned returns n floats of buffer that start on a cache line, growing it if need be.
func aligned(buffer *[]float64, n int) []float64 {
	if len(*buffer) < n+lineFloats {
		*buffer = make([]float64, n+lineFloats)
	}
	skip := int(-uintptr(unsafe.Pointer(&(*buffer)[0])) / 8 % lineFloats)
	return (*buffer)[skip : skip+n]
}
