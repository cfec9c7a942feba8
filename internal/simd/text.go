package simd

import (
	"encoding/binary"
	"math"
	"math/bits"
	"strconv"
)

// Span locates a cell in a text: text[Start:End].
type Span = struct{ Start, End uint32 }

// PositionsSlack is how much longer than the text the dst of Positions must be.
const PositionsSlack = 8

// Positions writes where text holds any byte of set, in order, and returns that part of dst.
func Positions(dst []uint32, text []byte, set [4]byte) []uint32 {
	return active.allPositions(dst, text, set)
}

func (k *kernels) allPositions(dst []uint32, text []byte, set [4]byte) []uint32 {
	whole := len(text) &^ 63
	dst = dst[:k.positions(dst[:len(text)+PositionsSlack], text[:whole], binary.LittleEndian.Uint32(set[:]))]
	for i := whole; i < len(text); i++ {
		if c := text[i]; c == set[0] || c == set[1] || c == set[2] || c == set[3] {
			dst = append(dst, uint32(i))
		}
	}
	return dst
}

// Decimals sets dst[i] to Decimal of cells[i·stride], which must lie within
// text, and returns how many of them are NaN.
func Decimals(dst []float64, text []byte, cells []Span, stride int, mark byte) int {
	return active.allDecimals(dst, text, cells, stride, mark)
}

func (k *kernels) allDecimals(dst []float64, text []byte, cells []Span, stride int, mark byte) int {
	if len(dst) == 0 || k.decimals(dst, text, cells[:(len(dst)-1)*stride+1], stride, uint32(mark)) == 0 {
		return 0
	}
	return redoDeclined(dst, text, cells, stride, mark)
}

// redoDeclined converts the cells whose dst is NaN, and counts those that stay so.
func redoDeclined(dst []float64, text []byte, cells []Span, stride int, mark byte) (declined int) {
	for i, v := range dst {
		if math.IsNaN(v) {
			cell := cells[i*stride]
			if dst[i] = Decimal(text[cell.Start:cell.End], mark); math.IsNaN(dst[i]) {
				declined++
			}
		}
	}
	return declined
}

// Decimal returns the float64 nearest to a plain decimal number: a sign,
// digits with at most one mark, and an exponent. For any other text, and for
// a number beyond the range of float64, it returns NaN.
func Decimal(text []byte, mark byte) float64 {
	if len(text) == 0 {
		return math.NaN()
	}
	var negative, i int
	if text[0] == '-' {
		negative = 1
	}
	if i = negative; text[0] == '+' {
		i = 1
	}
	first := i
	var whole uint64
	for ; i < len(text) && text[i]-'0' <= 9; i++ {
		whole = whole*10 + uint64(text[i]-'0')
	}
	digits, places, markAt := i-first, 0, -1
	if i < len(text) && text[i] == mark {
		markAt = i
		whole, i = appendDigits(whole, text, i+1)
		places = i - markAt - 1
		digits += places
	}
	if digits == 0 {
		return math.NaN()
	}
	for j := first; digits > 19 && j < i && (text[j] == '0' || j == markAt); j++ {
		if j != markAt {
			digits-- // leading zeros take no room
		}
	}
	if i < len(text) {
		exponent, ok := exponentOf(text[i:])
		if !ok {
			return math.NaN()
		}
		places -= exponent
	}
	if digits <= 19 && 0 <= places && places < len(powersOfFive) {
		return math.Float64frombits(math.Float64bits(quotient(whole, places)) | uint64(negative)<<63)
	}
	plain := append(make([]byte, 0, 32), text...)
	if markAt >= 0 {
		plain[markAt] = '.'
	}
	value, err := strconv.ParseFloat(string(plain), 64)
	if err != nil {
		return math.NaN()
	}
	return value
}

// appendDigits extends whole by the digits from text[i] on, eight at a time
// where it can, and returns where they end.
func appendDigits(whole uint64, text []byte, i int) (uint64, int) {
	for ; i+8 <= len(text); i += 8 {
		word := binary.LittleEndian.Uint64(text[i:]) ^ 0x3030303030303030
		if (word|(word+0x7676767676767676))&0x8080808080808080 != 0 {
			break
		}
		word = (word*10 + word>>8) & 0x00ff00ff00ff00ff
		word = (word*100 + word>>16) & 0x0000ffff0000ffff
		whole = whole*1e8 + (word*10000+word>>32)&0xffffffff
	}
	for ; i < len(text) && text[i]-'0' <= 9; i++ {
		whole = whole*10 + uint64(text[i]-'0')
	}
	return whole, i
}

// exponentOf reads a suffix like e-7, saturating far beyond the range of float64.
func exponentOf(text []byte) (exponent int, ok bool) {
	if len(text) < 2 || text[0]|0x20 != 'e' {
		return 0, false
	}
	sign, digits := 1, text[1:]
	if digits[0] == '-' || digits[0] == '+' {
		sign, digits = ','-int(digits[0]), digits[1:] // the comma lies between + and −
	}
	for _, c := range digits {
		if c-'0' > 9 {
			return 0, false
		}
		exponent = min(exponent*10+int(c-'0'), 1e8)
	}
	return sign * exponent, len(digits) > 0
}

// powersOfFive holds all that fit in 63 bits.
var powersOfFive = func() (powers [28]uint64) {
	powers[0] = 1
	for i := 1; i < len(powers); i++ {
		powers[i] = 5 * powers[i-1]
	}
	return powers
}()

// quotient returns whole/10^places, correctly rounded: it divides by 5^places
// to 62 bits or more, and keeps a remainder as the lowest bit.
func quotient(whole uint64, places int) float64 {
	divisor := powersOfFive[places]
	up, down := bits.LeadingZeros64(whole), bits.LeadingZeros64(divisor)
	whole <<= up
	q, remainder := bits.Div64(whole>>2, whole<<62, divisor<<down)
	scale := math.Float64frombits(uint64(1023+down-up-62-places) << 52)
	return float64(int64(q|min(remainder, 1))) * scale
}
