package linalg

import (
	"context"
	"math"
	"sync/atomic"

	"github.com/occam/occam/internal/bulk"
	"github.com/occam/occam/internal/parallel"
	"github.com/occam/occam/internal/simd"
)

// A Cholesky is the lower triangular L with LLᵀ = A. The zero value is ready
// to factor, which reuses its memory; the other methods only read it.
type Cholesky struct {
	n int
	// Panel p is the columns of Lᵀ from p·Tile on, down to the end of their
	// square on the diagonal. So only one triangle is stored, and every update
	// is a product of squares that lie whole in memory.
	panels []Matrix
}

// CholeskyBytes returns the memory that the factor of n rows takes.
func CholeskyBytes(n int) float64 { return 4 * float64(n) * float64(n+Tile) }

// Cholesky factors m, and reports whether it is positive definite.
func (m Matrix) Cholesky() (*Cholesky, bool) {
	c := new(Cholesky)
	return c, c.Factor(m)
}

// Factor reads the lower triangle of a, and reports whether a is positive definite.
func (c *Cholesky) Factor(a Matrix) bool {
	c.resize(a.Rows)
	for p, panel := range c.panels {
		transpose(panel.Data, panel.Columns, a.Data[p*Tile*a.Columns:], a.Columns, panel.Columns, panel.Rows)
		for q := range p {
			c.forward(panel, 0, q)
		}
		if !factorLast(panel) {
			return false
		}
	}
	return true
}

// FactorTiles is Factor for a matrix of n rows that is never stored, on the
// threads of ctx. Fill must set a tile to the elements from (row, column) on;
// it is asked for those on and above the diagonal, as they are needed.
func (c *Cholesky) FactorTiles(ctx context.Context, n int, fill func(worker int, tile Matrix, row, column int)) (bool, error) {
	c.resize(n)
	done := make([]chan struct{}, len(c.panels))
	for p := range done {
		done[p] = make(chan struct{})
	}
	// Panels are taken in order, and each needs only those before it.
	var failed atomic.Bool
	err := parallel.For(ctx, len(c.panels), func(worker, p int) {
		defer close(done[p])
		panel := c.panels[p]
		for q := 0; q <= p && !failed.Load(); q++ {
			fill(worker, panel.Slice(q*Tile, c.panels[q].Rows), q*Tile, p*Tile)
			if q == p {
				failed.CompareAndSwap(false, !factorLast(panel))
				return
			}
			select {
			case <-done[q]:
				if !failed.Load() {
					c.forward(panel, 0, q)
				}
			case <-ctx.Done():
				failed.Store(true)
			}
		}
	})
	return !failed.Load() && err == nil, err
}

func (c *Cholesky) resize(n int) {
	if n == c.n {
		return
	}
	c.n, c.panels = n, nil
	size := 0
	for start := 0; start < n; start += Tile {
		end := min(start+Tile, n)
		c.panels, size = append(c.panels, Matrix{Rows: end, Columns: end - start}), size+end*(end-start)
	}
	memory := new(bulk.Slab[float64]).Make(size)
	for p := range c.panels {
		panel := &c.panels[p]
		panel.Data, memory = memory[:panel.Rows*panel.Columns], memory[panel.Rows*panel.Columns:]
	}
}

// corner returns a panel's square on the diagonal.
func (m Matrix) corner() Matrix { return m.Slice(m.Rows-m.Columns, m.Rows) }

// factorLast finishes a panel whose rows above the corner are final.
func factorLast(panel Matrix) bool {
	u, w := panel.corner(), panel.Columns
	for k := 0; k < panel.Rows-w; k += Tile {
		above := panel.Slice(k, k+Tile)
		for j := 0; j < w; j += 32 { // strip by strip, down to the diagonal
			simd.AddProduct(u.Data[j:], w, above.turned(), above.Data[j:], w, min(j+32, w), min(32, w-j), Tile, -1)
		}
	}
	for top := 0; top < w; top += simd.ProductRows {
		rows := min(simd.ProductRows, w-top)
		simd.AddProduct(u.Data[top*w+top:], w, from(u.turned(), top, 0), u.Data[top:], w, rows, w-top, top, -1)
		for i := top; i < top+rows; i++ {
			row, column := u.Data[i*w+i:(i+1)*w], u.Data[top*w+i:]
			pivot := row[0]
			for k := range i - top {
				pivot -= column[k*w] * column[k*w]
			}
			if !(pivot > 0 && pivot <= math.MaxFloat64) {
				return false
			}
			root := math.Sqrt(pivot)
			simd.Eliminate(row, column, w, column, w, i-top, 1/root)
			row[0] = root
		}
	}
	return true
}

// Diagonal returns Lᵢᵢ, the standard deviation of variable i given those before it.
func (c *Cholesky) Diagonal(i int) float64 { return c.panels[i/Tile].At(i, i%Tile) }

// LogDet returns ln det A.
func (c *Cholesky) LogDet() float64 {
	sum, product := 0.0, 1.0
	for i := range c.n {
		if product *= c.Diagonal(i); product < 1e-100 || product > 1e100 {
			sum, product = sum+math.Log(product), 1
		}
	}
	return 2 * (sum + math.Log(product))
}

// Lower returns a copy of L.
func (c *Cholesky) Lower() Matrix {
	lower := New(c.n, c.n)
	for p, panel := range c.panels {
		transpose(lower.Data[p*Tile*c.n:], c.n, panel.Data, panel.Columns, panel.Rows, panel.Columns)
	}
	for i := range c.n {
		clear(lower.Row(i)[i+1:])
	}
	return lower
}
