package parquet

import (
	"encoding/binary"
	"math"
	"math/big"
	"strconv"
	"unsafe"

	"golang.org/x/sys/cpu"

	"github.com/occam/occam/table"
)

// The commonest types have loops of their own, which spare a call for each value.

func float64s(dst []float64, raw []byte) {
	if !cpu.IsBigEndian {
		copy(unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(dst))), 8*len(dst)), raw[:8*len(dst)])
		return
	}
	for i := range dst {
		dst[i] = double(raw[8*i:])
	}
}

func float32s(dst []float64, raw []byte) {
	for i := range dst {
		dst[i] = float64(math.Float32frombits(binary.LittleEndian.Uint32(raw[4*i : 4*i+4])))
	}
}

func int32s(dst []float64, raw []byte) {
	for i := range dst {
		dst[i] = float64(signed(raw[4*i : 4*i+4]))
	}
}

func int64s(dst []float64, raw []byte) {
	for i := range dst {
		dst[i] = float64(signed(raw[8*i : 8*i+8]))
	}
}

// each applies convert to values of this width, or to a single one if that is 0.
func each(width int, convert func(raw []byte) float64) func(dst []float64, raw []byte) {
	if width == 0 {
		return func(dst []float64, raw []byte) { dst[0] = convert(raw) }
	}
	return func(dst []float64, raw []byte) {
		for i := range dst {
			dst[i] = convert(raw[i*width:][:width])
		}
	}
}

func double(raw []byte) float64 { return math.Float64frombits(binary.LittleEndian.Uint64(raw)) }

// signed reads an integer of 4 or 8 bytes.
func signed(raw []byte) int64 {
	if len(raw) == 4 {
		return int64(int32(binary.LittleEndian.Uint32(raw)))
	}
	return int64(binary.LittleEndian.Uint64(raw))
}

func unsigned(raw []byte) uint64 { return uint64(signed(raw)) & (1<<(8*len(raw)) - 1) }

// float16 reads IEEE binary16: a sign, 5 bits of exponent biased by 15, and 10 of fraction.
func float16(raw []byte) float64 {
	half := binary.LittleEndian.Uint16(raw)
	sign, exponent, fraction := 1-2*float64(half>>15), int(half>>10&31), float64(half&1023)
	switch {
	case exponent == 0:
		return sign * fraction * 0x1p-24
	case exponent < 31:
		return sign * math.Ldexp(1024+fraction, exponent-25)
	case fraction == 0:
		return sign * math.Inf(1)
	}
	return math.NaN()
}

// isExact reports whether a float64 holds n without rounding.
func isExact(n int64) bool { return -1<<53 <= n && n <= 1<<53 }

// decimal returns the float64 nearest to n/10^scale.
func decimal(n int64, scale int) float64 {
	if isExact(n) && scale <= 22 { // both are exact, so the division is the only rounding
		return float64(n) / math.Pow10(scale)
	}
	return scaled(strconv.FormatInt(n, 10), scale)
}

// wideDecimal is decimal for a big-endian two's complement integer of any length.
func wideDecimal(raw []byte, scale int) float64 {
	if len(raw) == 0 {
		return 0
	}
	n, rest := int64(int8(raw[0])), raw[1:]
	for ; len(rest) > 0 && isExact(n); rest = rest[1:] {
		n = n<<8 | int64(rest[0])
	}
	switch {
	case len(rest) == 0:
		return decimal(n, scale)
	case len(rest) > 1024: // thousands of digits, which would take long to spell
		return math.Inf(1)
	}
	whole := big.NewInt(n)
	whole.Lsh(whole, 8*uint(len(rest))).Add(whole, new(big.Int).SetBytes(rest))
	return scaled(whole.String(), scale)
}

func scaled(digits string, scale int) float64 {
	v, _ := strconv.ParseFloat(digits+"e-"+strconv.Itoa(scale), 64) // infinite on overflow
	return v
}

func date(raw []byte) float64 { return float64(signed(raw) * table.SecondsPerDay) }

func seconds(ticks, perSecond int64) float64 {
	if isExact(ticks) {
		return float64(ticks) / float64(perSecond)
	}
	return float64(ticks/perSecond) + float64(ticks%perSecond)/float64(perSecond)
}

// julian reads an INT96 timestamp: nanoseconds since midnight, then a Julian day.
func julian(raw []byte) float64 {
	const epoch = 2_440_588 // 1970-01-01
	nanos := signed(raw[:8])
	return float64((signed(raw[8:])-epoch)*table.SecondsPerDay+nanos/1e9) + float64(nanos%1e9)/1e9
}
