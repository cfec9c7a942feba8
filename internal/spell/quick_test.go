package spell

import (
	"math"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

func checkNumber(t *testing.T, v float64) {
	if size := math.Abs(v); !(1e-6 <= size && size < 1e21) {
		return
	}
	if got, want := string(AppendNumber([]byte("x"), v, "")), "x"+strconv.FormatFloat(v, 'f', -1, 64); got != want {
		t.Fatalf("%b is spelled %s, want %s", v, got, want)
	}
}

func TestNumbersAreSpelledAsByStrconv(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 300_000 {
		short := float64(r.Int64N(1<<r.IntN(56))) / math.Pow10(r.IntN(23))
		fewBits := math.Ldexp(float64(r.Int64N(1<<r.IntN(54))), -r.IntN(75)) // where ties are
		for _, v := range []float64{math.Ldexp(1+r.Float64(), r.IntN(76)-21), short, fewBits} {
			checkNumber(t, v)
			checkNumber(t, -math.Nextafter(v, 0))
			checkNumber(t, math.Nextafter(v, math.Inf(1)))
		}
	}
}

func FuzzNumber(f *testing.F) {
	f.Add(1e-6)
	f.Add(1<<52 - 0.5)
	f.Fuzz(checkNumber)
}

func FuzzQuickChecks(f *testing.F) {
	for _, seed := range []string{"", "-1e5", "-e5", "+1e", " -1 234,5\u00a0€", "-1\xff", "12345678;", "\x7f2345678", `a\`, "@", "-1e+", "-1E-07", "a\tb", "12345678\x1b", "\"", "~ \n"} {
		f.Add(seed)
	}
	plain, start := regexp.MustCompile(`^[ !#-:<-\[\]-~]*$`), regexp.MustCompile("^[-+=@\t\n\r]")
	number := regexp.MustCompile(`^[-+][\d.,'\p{Zs}\p{Sc}%]*(\d[eE][-+]?\d+)?$`)
	f.Fuzz(func(t *testing.T, text string) {
		if got := Plain([]byte(text)); got != plain.MatchString(text) {
			t.Errorf("Plain(%q) is %v", text, got)
		}
		for _, lines := range []string{text, text + "\r\n0123456789abcdef\n" + text} {
			if got := PlainLines([]byte(lines)); got != plain.MatchString(strings.NewReplacer("\n", "", "\r", "").Replace(lines)) {
				t.Errorf("PlainLines(%q) is %v", lines, got)
			}
		}
		trimmed := strings.TrimLeft(text, " ")
		if got := MayRun([]byte(text)); got != (start.MatchString(trimmed) && !number.MatchString(trimmed)) {
			t.Errorf("MayRun(%q) is %v", text, got)
		}
	})
}

func BenchmarkNumber(b *testing.B) {
	values, text := make([]float64, 1<<14), make([]byte, 0, 64)
	for i := range values {
		values[i] = rand.Float64()
	}
	b.Run("spell", func(b *testing.B) {
		for i := 0; b.Loop(); i++ {
			AppendNumber(text, values[i&(1<<14-1)], "")
		}
	})
	b.Run("strconv", func(b *testing.B) {
		for i := 0; b.Loop(); i++ {
			strconv.AppendFloat(text, values[i&(1<<14-1)], 'f', -1, 64)
		}
	})
}
