package spell

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
	"strconv"
)

// AppendNumber appends the shortest decimal that reads back as v, or missing if v is not finite.
func AppendNumber(dst []byte, v float64, missing string) []byte {
	switch size := math.Abs(v); {
	case 1e-6 <= size && size < 1<<52 && math.Float64bits(v)<<12 != 0 && (size < 1 || v != float64(int64(v))):
		// This is nearly all of a prediction's text, and is simple enough to spell in half of strconv's time.
		if v < 0 {
			dst = append(dst, '-')
		}
		return appendFraction(dst, v)
	case !(size <= math.MaxFloat64):
		return append(dst, missing...)
	case size < 1<<52 && v == float64(int64(v)):
		return strconv.AppendInt(dst, int64(v), 10)
	case size < 1e-6 || size >= 1e21:
		return strconv.AppendFloat(dst, v, 'e', -1, 64)
	}
	return strconv.AppendFloat(dst, v, 'f', -1, 64)
}

// powersOfFive reach the last decimal place of a number as small as 1e-6.
var powersOfFive = func() (powers [23]uint64) {
	powers[0] = 1
	for i := 1; i < len(powers); i++ {
		powers[i] = 5 * powers[i-1]
	}
	return powers
}()

// shortest returns the shortest digits/10^places that reads back as |v|, and of
// those the nearest, perhaps with trailing zeros. |v| is from 1e-6 to 2^52, and no power of two.
//
// As in Giulietti's Schubfach, the places make the gap between floats 1 to 10
// units wide. So at most one multiple of ten reads back as v, and if none does
// the nearest unit is the answer. In this range the arithmetic is exact.
func shortest(v float64) (digits uint64, places int) {
	word := math.Float64bits(v)
	mantissa, down := word&(1<<52-1)|1<<52, 1075-int(word>>52&0x7ff) // |v| = mantissa/2^down
	places = down*315653>>20 + 1                                     // ⌈down·log₁₀2⌉
	// |v|·10^places = whole + part/unit, and half of the gap is reach/unit.
	reach, shift := powersOfFive[places], uint(down-places+1)&63
	high, low := bits.Mul64(2*mantissa, reach)
	unit := uint64(1) << shift
	whole, part := high<<(-shift&63)|low>>shift, low&(unit-1)

	tens := whole / 10 * 10
	past := (whole-tens)<<shift + part
	digits = whole + (part+unit/2-1+whole&1)>>shift // ties go to the even
	if past < reach {
		digits = tens
	}
	if 10*unit-past < reach {
		digits = tens + 10
	}
	return digits, places
}

// appendFraction spells |v|, which is not whole and has 16 or 17 digits. It
// writes whole words, so it may use dst's room beyond what it appends.
func appendFraction(dst []byte, v float64) []byte {
	const zeros, room = ones * '0', 32
	digits, places := shortest(v)
	upper := digits / 1e8
	first := uint32(upper) / 1e8
	middle, last := eightDigits(uint32(upper)-first*1e8), eightDigits(uint32(digits-upper*1e8))
	trailing := bits.LeadingZeros64(last) / 8
	if last == 0 {
		trailing += bits.LeadingZeros64(middle) / 8
	}
	// The digits go where those after the point belong, and those before it then move up to make room for it.
	point := max(1, 16+int(min(first, 1))-places)
	end := point + 1 + places
	dst = slices.Grow(dst, room)
	out := (*[room]byte)(dst[len(dst) : len(dst)+room])
	binary.LittleEndian.PutUint64(out[:], zeros)
	at := (end - 17) & 15 // as it is, but the compiler then checks no bounds
	out[at] = '0' + byte(first)
	binary.LittleEndian.PutUint64(out[at+1:], zeros|middle)
	binary.LittleEndian.PutUint64(out[at+9:], zeros|last)
	out[0] = out[1]
	for i := 1; i < point; i++ {
		out[i] = out[i+1]
	}
	out[point] = '.'
	return dst[:len(dst)+end-trailing]
}

// fourDigits has the digits of each number under 10^4, one to a byte and the first lowest.
var fourDigits = func() (table [1e4]uint32) {
	for n := range uint32(len(table)) {
		table[n] = n/1000 | n/100%10<<8 | n/10%10<<16 | n%10<<24
	}
	return table
}()

func eightDigits(n uint32) uint64 { return uint64(fourDigits[n/1e4]) | uint64(fourDigits[n%1e4])<<32 }
