package simd

import "unsafe"

// An Octet holds one number from each of eight problems of the same shape, so
// that work too small or too sparse for vectors is done for all eight at once.
type Octet = [8]float64

const octetBytes = 64

// Octets returns n zeros, each on a cache line of its own.
func Octets(n int) []Octet {
	memory := make([]float64, 8*n+8)
	skip := -uintptr(unsafe.Pointer(&memory[0])) % octetBytes / 8
	return unsafe.Slice((*Octet)(memory[skip:]), n)
}

// A Program is a fixed list of multiply-adds on numbered octets.
type Program struct {
	steps [][4]uint32 // offsets in bytes
	cells int
}

// MulAdd appends the step cells[dst] = cells[a] + cells[b]·cells[c].
func (p *Program) MulAdd(dst, a, b, c int) {
	step := [4]uint32{uint32(dst) * octetBytes, uint32(a) * octetBytes, uint32(b) * octetBytes, uint32(c) * octetBytes}
	p.steps, p.cells = append(p.steps, step), max(p.cells, int(max(step[0], step[1], step[2], step[3])/octetBytes)+1)
}

// Run takes the steps in order.
func (p *Program) Run(cells []Octet) {
	if len(p.steps) > 0 {
		active.runSteps(cells[:p.cells], p.steps)
	}
}

// Downdate subtracts scale·k·kᵀ from the symmetric m, a packed lower triangle
// of len(z) rows, and then sets dst to m·z followed by zᵀ·m·z. That is the
// heart of a Kalman filter, in one pass. Dst must not be k.
func Downdate(dst, m, k []Octet, z []float64, scale *Octet) {
	n := len(z)
	_, _ = k[n-1], scale[0]
	active.downdate(dst[:n+1], m[:n*(n+1)/2], k, z, scale)
}

func runStepsPortable(cells []Octet, steps [][4]uint32) {
	for _, step := range steps {
		dst, a, b, c := &cells[step[0]/octetBytes], &cells[step[1]/octetBytes], &cells[step[2]/octetBytes], &cells[step[3]/octetBytes]
		for lane := range dst {
			dst[lane] = a[lane] + b[lane]*c[lane]
		}
	}
}

func downdatePortable(dst, m, k []Octet, z []float64, scale *Octet) {
	for lane, scale := range scale {
		at, total := 0, 0.0
		for i, zi := range z {
			scaled, sum := k[i][lane]*scale, 0.0
			for j, zj := range z[:i] {
				v := m[at+j][lane] - scaled*k[j][lane]
				m[at+j][lane], sum = v, sum+zj*v
				dst[j][lane] += zi * v
			}
			at += i + 1
			m[at-1][lane] -= scaled * k[i][lane]
			dst[i][lane] = sum + zi*m[at-1][lane]
			total += zi * (dst[i][lane] + sum)
		}
		dst[len(z)][lane] = total
	}
}
