package simd

// panelGroup is the most rows that a kernel takes at once.
const panelGroup = 4 * lineFloats

// A Panel holds a block of rows by column, padded so that kernels meet no edge.
// About 256 rows of a few columns stay in the first-level cache.
type Panel struct {
	columns, rows, stride int
	data, buffer          []float64
	tile                  [24]float64
}

// Resize gives the panel a shape, in the memory that it has if that is enough.
// The cells are left as they happen to be.
func (p *Panel) Resize(columns, rows int) {
	p.columns, p.rows = columns, rows
	p.stride = p.Span() + lineFloats // an odd number of cache lines spreads the columns over its sets
	p.data = aligned(&p.buffer, roundUp(columns, tileColumns)*p.stride)
	for j := range columns {
		clear(p.data[j*p.stride+rows : (j+1)*p.stride])
	}
}

// Set makes the panel a copy of another.
func (p *Panel) Set(other *Panel) {
	p.Resize(other.columns, other.rows)
	copy(p.data, other.data)
}

// Column returns column j itself.
func (p *Panel) Column(j int) []float64 { return p.data[j*p.stride:][:p.rows] }

// Span returns the number of rows with their padding.
func (p *Panel) Span() int { return roundUp(p.rows, panelGroup) }

// SquaredDistances sets dst[i] = |root·xᵢ − shift|², which is the squared
// Mahalanobis distance from μ if rootᵀroot is the precision and shift is root·μ.
// The root is a square by rows, zero above its diagonal, or just a diagonal.
// The capacity of dst must be at least the span, all of which is written.
func (p *Panel) SquaredDistances(dst, root, shift []float64) {
	active.squaredDistances(p, dst, root, shift)
}

func (k *kernels) squaredDistances(p *Panel, dst, root, shift []float64) {
	dst, shift = dst[:p.Span()], shift[:p.columns]
	switch {
	case p.rows == 0 || p.columns == 0:
		clear(dst)
	case len(root) == p.columns:
		k.diagonalDistances(dst, p.data, p.stride, root, shift)
	default:
		k.triangleDistances(dst, p.data, p.stride, root[:p.columns*p.columns], shift)
	}
}

// AddMoments adds Σ wᵢ(xᵢ − origin) to sums and Σ wᵢ(xᵢ − origin)(xᵢ − origin)ᵀ
// to squares: the lower triangle of a square by rows, or just a diagonal.
// Scratch is overwritten.
func (p *Panel) AddMoments(sums, squares, weights, origin []float64, scratch *Panel) {
	active.addMoments(p, sums, squares, weights, origin, scratch)
}

func (k *kernels) addMoments(p *Panel, sums, squares, weights, origin []float64, scratch *Panel) {
	d, weights := p.columns, weights[:p.rows]
	if p.rows == 0 {
		return
	}
	diagonal := len(squares) == d
	if scratch.columns != k.tileRows || scratch.rows != p.rows {
		scratch.Resize(k.tileRows, p.rows)
	}
	// Tiles are laid from the last row up, so that the one left partly empty is in the shortest rows.
	for end := d; end > 0; end -= k.tileRows {
		first := max(0, end-k.tileRows)
		var added [tileSpan]float64
		for i := first; i < end; i++ {
			sum, square := k.deviations(scratch.Column(i-first), p.Column(i), weights, origin[i])
			if added[i-first], sums[i] = sum, sums[i]+sum; diagonal {
				squares[i] += square
			} else {
				squares[i*d+i] += square
			}
		}
		// Only one factor is centred, which loses no more digits than x itself has lost.
		for j := 0; j < end-1 && !diagonal; j += tileColumns {
			k.dotTile(&scratch.tile, scratch.data, p.data[j*p.stride:], p.stride, roundUp(p.rows, lineFloats))
			for i := max(first, j+1); i < end; i++ {
				for c := range min(tileColumns, i-j) {
					squares[i*d+j+c] += scratch.tile[(i-first)*tileColumns+c] - added[i-first]*origin[j+c]
				}
			}
		}
	}
}

func triangleDistancesPortable(dst, x []float64, stride int, root, shift []float64) {
	d := len(shift)
	for at := 0; at < len(dst); at += 4 {
		var s0, s1, s2, s3 float64
		for i, b := range shift {
			t0, t1, t2, t3 := b, b, b, b
			for j, r := range root[i*d:][:i+1] {
				v := x[j*stride+at:][:4]
				t0, t1, t2, t3 = t0-r*v[0], t1-r*v[1], t2-r*v[2], t3-r*v[3]
			}
			s0, s1, s2, s3 = s0+t0*t0, s1+t1*t1, s2+t2*t2, s3+t3*t3
		}
		dst[at], dst[at+1], dst[at+2], dst[at+3] = s0, s1, s2, s3
	}
}

func diagonalDistancesPortable(dst, x []float64, stride int, root, shift []float64) {
	clear(dst)
	for j, b := range shift {
		for i, v := range x[j*stride:][:len(dst)] {
			term := b - root[j]*v
			dst[i] += term * term
		}
	}
}

func deviationsPortable(dst, x, weights []float64, origin float64) (sum, squares float64) {
	for i := range dst {
		deviation := x[i] - origin
		dst[i] = weights[i] * deviation
		sum, squares = sum+dst[i], squares+dst[i]*deviation
	}
	return sum, squares
}
