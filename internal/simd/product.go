package simd

import "unsafe"

// ProductRows is how many rows of a product are formed together.
const ProductRows = 6

// A Strided matrix has its element (i, j) at Data[i·Down + j·Across].
type Strided struct {
	Data         []float64
	Down, Across int
}

// AddProduct adds scale·a·b to c, which has so many rows and columns. The rows
// of b and c start their strides apart. It suits matrices that fit in the
// second-level cache, and a depth of about a hundred.
func AddProduct(c []float64, cStride int, a Strided, b []float64, bStride, rows, columns, depth int, scale float64) {
	active.addProduct(c, cStride, a, b, bStride, rows, columns, depth, scale)
}

func (k *kernels) addProduct(c []float64, cStride int, a Strided, b []float64, bStride, rows, columns, depth int, scale float64) {
	if rows == 0 || columns == 0 || depth == 0 {
		return
	}
	_, _, _ = c[(rows-1)*cStride+columns-1], a.Data[(rows-1)*a.Down+(depth-1)*a.Across], b[(depth-1)*bStride+columns-1]
	if k.productTile == nil {
		addProductPortable(c, cStride, a, b, bStride, rows, columns, depth, scale)
		return
	}
	// A factorisation walks down a column of tiles that are far from the cache, and reads each
	// across its rows, which no processor foresees. So each kernel fetches a share of the next.
	var next []float64
	lines := 0
	if size := depth * rows; a.Down == 1 && a.Across == rows && len(a.Data) >= 2*size && min(rows, columns) >= 64 {
		next, lines = a.Data[size:2*size], ProductRows*k.productColumns*depth/columns/lineFloats
	}
	for j := 0; j < columns; j += k.productColumns { // a strip of b stays in the first-level cache
		for i := 0; i < rows; i += ProductRows {
			lines = min(lines, len(next)/lineFloats)
			k.productTile(&c[i*cStride+j], &a.Data[i*a.Down], &b[j], cStride, a.Down, a.Across, bStride,
				min(ProductRows, rows-i), min(k.productColumns, columns-j), depth, scale, unsafe.SliceData(next), lines)
			next = next[lines*lineFloats:]
		}
	}
}

func addProductPortable(c []float64, cStride int, a Strided, b []float64, bStride, rows, columns, depth int, scale float64) {
	for i := range rows {
		row, k := c[i*cStride:][:columns], 0
		term := func(k int) (float64, []float64) {
			return scale * a.Data[i*a.Down+k*a.Across], b[k*bStride:][:len(row)]
		}
		for ; k+4 <= depth; k += 4 {
			a0, b0 := term(k)
			a1, b1 := term(k + 1)
			a2, b2 := term(k + 2)
			a3, b3 := term(k + 3)
			for j := range row {
				row[j] += a0*b0[j] + a1*b1[j] + a2*b2[j] + a3*b3[j]
			}
		}
		for ; k < depth; k++ {
			a0, b0 := term(k)
			for j := range row {
				row[j] += a0 * b0[j]
			}
		}
	}
}

// Eliminate sets dst = scale·(dst − Σ weights[k·step]·(row k)) for k below
// count, where the rows start stride apart. It is a step of substitution.
func Eliminate(dst, rows []float64, stride int, weights []float64, step, count int, scale float64) {
	if count == 0 || len(dst) == 0 {
		Scale(dst, dst, scale)
		return
	}
	active.eliminate(dst, rows[:(count-1)*stride+len(dst)], weights[:(count-1)*step+1], stride, step, count, scale)
}

func eliminatePortable(dst, rows, weights []float64, stride, step, count int, scale float64) {
	for j, sum := range dst {
		for k := range count {
			sum -= weights[k*step] * rows[k*stride+j]
		}
		dst[j] = scale * sum
	}
}
