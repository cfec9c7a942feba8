package special

import "math"

const logRootTwoPi = 0.918938533204672741780329736406

// TLogDensity returns the log density of Student's t; df = +Inf is the normal.
func TLogDensity(t, df float64) float64 {
	if math.IsInf(df, 1) {
		return -t*t/2 - logRootTwoPi
	}
	return -(df+1)/2*log1pSquare(t/math.Sqrt(df)) - math.Log(df)/2 - LogBeta(df/2, 0.5)
}

// log1pSquare returns ln(1+x²) without overflow.
func log1pSquare(x float64) float64 {
	if x = math.Abs(x); x > 1e100 {
		return 2 * math.Log(x)
	}
	return math.Log1p(x * x)
}

// TLogSurvival returns ln P(T > t); df = +Inf is the normal.
func TLogSurvival(t, df float64) float64 {
	switch {
	case t < 0:
		return math.Log1p(-math.Exp(TLogSurvival(-t, df)))
	case !math.IsInf(df, 1):
		ratio := t / math.Sqrt(df)
		return LogIncompleteBeta(df/2, 0.5, -log1pSquare(ratio), -log1pSquare(1/ratio)) - math.Ln2
	case t < 30:
		return math.Log(math.Erfc(t/math.Sqrt2) / 2)
	}
	mills := t // Laplace's continued fraction
	for k := 12.0; k > 0; k-- {
		mills = t + k/mills
	}
	return TLogDensity(t, df) - math.Log(mills)
}

// TQuantile returns the t with P(T ≤ t) = p.
func TQuantile(p, df float64) float64 {
	switch {
	case p > 0.5:
		return -TQuantile(1-p, df)
	case p == 0.5:
		return 0
	case p == 0:
		return math.Inf(-1)
	}
	// Newton's method on ln P(T > t) against ln t, which is concave: after the
	// first step it closes in from above.
	logP := math.Log(p)
	t := math.Sqrt(-math.Pi / 2 * math.Log(4*p*(1-p)))
	if p > 0.49 {
		t = (0.5 - p) / math.Exp(TLogDensity(0, df))
	}
	for range 100 {
		logTail := TLogSurvival(t, df)
		step := (logTail - logP) * math.Exp(logTail-TLogDensity(t, df)) / t
		if t *= math.Exp(step); !(math.Abs(step) > 1e-9) || math.IsInf(t, 0) {
			break
		}
	}
	return -t
}

// A TTable holds the t distribution of one df as cubic pieces, for the many
// evaluations that a mixture's quantile takes. Its absolute error is below 1e-9.
type TTable struct {
	pieces [tPieces + 1][4]float64
}

// The pieces are even in v = tPieces·|t|/(|t|+tMiddle).
const (
	tPieces = 512
	tMiddle = 3
)

// NewTTable tabulates the distribution, for a df of 2 or more.
func NewTTable(df float64) *TTable {
	var tail, slope [tPieces + 1]float64
	for i := range tPieces {
		rest := float64(tPieces - i)
		t := tMiddle * float64(i) / rest
		tail[i] = math.Exp(TLogSurvival(t, df))
		slope[i] = -math.Exp(TLogDensity(t, df)) * tMiddle * tPieces / (rest * rest)
	}
	table := new(TTable)
	for i := range tPieces {
		rise := tail[i+1] - tail[i]
		table.pieces[i] = [4]float64{tail[i], slope[i], 3*rise - 2*slope[i] - slope[i+1], slope[i] + slope[i+1] - 2*rise}
	}
	return table
}

// At returns P(T ≤ t) and the density there.
func (table *TTable) At(t float64) (cdf, density float64) {
	r := tMiddle / (math.Abs(t) + tMiddle)
	v := tPieces * (1 - r)
	i := min(uint(v), tPieces)
	c, f := &table.pieces[i], v-float64(i)
	tail := c[0] + f*(c[1]+f*(c[2]+f*c[3]))
	density = -(c[1] + f*(2*c[2]+3*f*c[3])) * r * r * (float64(tPieces) / tMiddle)
	return 0.5 + math.Copysign(0.5-tail, t), density
}

// FLogSurvival returns ln P(F > f) for Fisher's F; df2 = +Inf is χ² over df.
func FLogSurvival(f, df, df2 float64) float64 {
	if math.IsInf(df2, 1) {
		_, upper := LogIncompleteGamma(df/2, f*df/2)
		return upper
	}
	odds := f * df / df2
	return LogIncompleteBeta(df2/2, df/2, -math.Log1p(odds), -math.Log1p(1/odds))
}
