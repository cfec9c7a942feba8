package simd

// Rotate sets a, b = cos·a + sin·b, cos·b − sin·a.
func Rotate(a, b []float64, cos, sin float64) { active.rotate(a, b[:len(a)], cos, sin) }

// ReflectRow takes a, the start of row i of a symmetric matrix, through the end
// of one reflection and the start of the next. It subtracts vᵢw + wᵢv from a,
// then adds uᵢa to p, and returns a·u.
func ReflectRow(a, v, w, u, p []float64, i int) float64 {
	n := len(a)
	return active.reflectRow(a, v[:n], w[:n], u[:n], p[:n], v[i], w[i], u[i])
}

func rotatePortable(a, b []float64, cos, sin float64) {
	for i, x := range a {
		a[i], b[i] = cos*x+sin*b[i], cos*b[i]-sin*x
	}
}

func reflectRowPortable(a, v, w, u, p []float64, vi, wi, ui float64) (sum float64) {
	for j, x := range a {
		x -= vi*w[j] + wi*v[j]
		a[j], p[j], sum = x, p[j]+ui*x, sum+x*u[j]
	}
	return sum
}
