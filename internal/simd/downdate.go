package simd

// Padded rounds a length up to the width that [Downdate] needs.
func Padded(n int) int { return (n + 7) &^ 7 }

// Downdate subtracts scale·k·kᵀ from m and then sets dst = zᵀ·m, in one pass:
// the heart of a Kalman filter. The matrix has len(z) rows, at least one, of
// len(dst) elements; that is a [Padded] length, and k is as long. Dst must not be k.
func Downdate(dst, m, k, z []float64, scale float64) {
	_, _ = z[0], k[len(z)-1]
	active.downdate(dst[:Padded(len(dst))], m[:len(z)*len(dst)], k[:len(dst)], z, scale)
}

func downdatePortable(dst, m, k, z []float64, scale float64) {
	clear(dst)
	for i, zi := range z {
		row, ki := m[i*len(dst):][:len(dst)], k[i]
		for j := range dst {
			row[j] -= ki * (scale * k[j])
			dst[j] += zi * row[j]
		}
	}
}
