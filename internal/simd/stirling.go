package simd

// AddStirling sets dst = a + scale·Stirling(x, logs).
func AddStirling(dst, a, x, logs []float64, scale float64) {
	active.addStirling(dst, a[:len(dst)], x[:len(dst)], logs[:len(dst)], scale)
}

// Stirling returns three terms of Stirling's series for ln Γ(x), given ln x. From x = 8 its error is below 3e-10.
func Stirling(x, log float64) float64 {
	const halfLog2Pi = 0.918938533204672741780329736406
	r := 1 / x
	return (x-0.5)*log - x + halfLog2Pi + r*(1.0/12-r*r*(1.0/360-r*r*(1.0/1260)))
}

func addStirlingPortable(dst, a, x, logs []float64, scale float64) {
	for i := range dst {
		dst[i] = a[i] + scale*Stirling(x[i], logs[i])
	}
}
