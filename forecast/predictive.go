package forecast

import (
	"math"
	"sync"

	"github.com/occam/occam"
	"github.com/occam/occam/family"
	"github.com/occam/occam/internal/special"
)

// A law is the kind of distribution that a model predicts.
type law string

const (
	plainLaw law = "t"     // Student's t
	logLaw   law = "log-t" // whose logarithm is Student's t
	countLaw law = "count" // the negative binomial with this mean and standard deviation
)

// A part is one model's share of a forecast. It has a location and a scale for each step, and then for their sum.
type part struct {
	Weight    float64   `json:"weight"`
	Law       law       `json:"law"`
	Degrees   float64   `json:"degrees,omitempty"`
	Locations []float64 `json:"locations"`
	Scales    []float64 `json:"scales"`
}

// A mixture is the average of the models' forecasts.
type mixture struct {
	Parts []part `json:"parts"`
	// Floored moves all probability below 0 to 0, and Whole rounds.
	Floored bool `json:"floored,omitempty"`
	Whole   bool `json:"whole,omitempty"`
}

// A Prediction is the distribution of a value to come.
type Prediction struct {
	mixture *mixture
	step    int
}

// Mean returns the expected value. Student's t has none once exponentiated, so a model of the
// logarithm gives that of the lognormal with its location and scale. If that is over 1, the far
// tail would swamp all else, so values count for no more than the forecast's 99.9% quantile.
func (p Prediction) Mean() (mean float64) {
	logCap := sync.OnceValue(func() float64 { return math.Log(min(max(p.Quantile(0.999), 1e-300), math.MaxFloat64)) })
	for _, part := range p.mixture.Parts {
		own, scale := part.Locations[p.step], part.Scales[p.step]
		switch {
		case part.Law == logLaw && scale > 1:
			z, normal := (logCap()-own)/scale, math.Inf(1)
			own = math.Exp(own+scale*scale/2+special.TLogSurvival(scale-z, normal)) + math.Exp(logCap()+special.TLogSurvival(z, normal))
		case part.Law == logLaw:
			own = math.Exp(own + scale*scale/2)
		case part.Law == plainLaw && p.mixture.Floored:
			own, _ = aboveZero(own, scale)
		}
		mean += part.Weight * own
	}
	return mean
}

// CDF returns the probability of a value of at most x.
func (p Prediction) CDF(x float64) (cdf float64) {
	if p.mixture.Floored && x < 0 {
		return 0
	}
	if p.mixture.Whole {
		x = math.Floor(x) + 0.5
	}
	for _, part := range p.mixture.Parts {
		cdf += part.Weight * part.cdf(p.step, x)
	}
	return min(cdf, 1)
}

func (p *part) cdf(step int, x float64) float64 {
	location, scale := p.Locations[step], p.Scales[step]
	switch {
	case p.Law != plainLaw && x <= 0:
		return 0
	case p.Law == countLaw:
		lower, _ := p.count(step).LogTails(math.Floor(x))
		return math.Exp(lower)
	case p.Law == logLaw:
		x = math.Log(x)
	}
	if scale == 0 && x >= location {
		return 1
	}
	return math.Exp(special.TLogSurvival((location-x)/scale, p.Degrees))
}

func (p *part) count(step int) family.NegativeBinomial {
	mean, scale := p.Locations[step], p.Scales[step]
	success := min(mean/(scale*scale), 1-1e-7)
	return family.NegativeBinomial{R: mean * success / (1 - success), P: success}
}

// Quantile returns the least value at which the CDF reaches a probability. It is NaN unless that lies between 0 and 1.
func (p Prediction) Quantile(probability float64) float64 {
	if !(0 < probability && probability < 1) {
		return math.NaN()
	}
	reaches := func(x float64) bool { return p.CDF(x) >= probability }
	if p.mixture.Floored && reaches(0) {
		return 0
	}
	if p.mixture.Whole {
		low, high := 0.0, 1.0
		for ; !reaches(high) && high < 1<<52; high *= 2 {
			low = high
		}
		for high-low > 1 {
			if middle := math.Floor((low + high) / 2); reaches(middle) {
				high = middle
			} else {
				low = middle
			}
		}
		return high
	}
	first := &p.mixture.Parts[0] // the heaviest
	location, scale := first.Locations[p.step], first.Scales[p.step]
	if scale == 0 {
		return location
	}
	// The search is in the first part's standard deviations, and on its scale if that reaches the answer.
	at := func(z float64) (x, slope float64) { return location + scale*z, scale }
	if first.Law == logLaw && reaches(0) {
		location, scale = 0, math.Exp(min(location, 700))*scale
	} else if first.Law == logLaw {
		at = func(z float64) (x, slope float64) {
			x = math.Exp(location + scale*z)
			return x, x * scale
		}
	}
	guess := -math.Sqrt2 * math.Erfcinv(2*probability)
	guess += guess * (guess*guess + 1) / (4 * first.Degrees) // Fisher's expansion of t's quantile
	// Newton's method nearly always ends in two or three steps. Bracketing is for when it does not.
	for z, try := guess, 0; try < 5; try++ {
		x, slope := at(z)
		step := (probability - p.CDF(x)) / (p.density(x) * slope)
		if z += step; math.Abs(step) < 1e-5 {
			return x + slope*step
		} else if !(math.Abs(step) < 3) {
			break
		}
	}
	x, _ := at(special.SolveRising(func(z float64) float64 {
		x, _ := at(z)
		return p.CDF(x) - probability
	}, guess, 0.25))
	return x
}

// Interval returns the equal-tailed interval of this mass.
func (p Prediction) Interval(level float64) occam.Interval {
	return occam.Interval{Lower: p.Quantile((1 - level) / 2), Upper: p.Quantile((1 + level) / 2)}
}

// density is that of a mixture that is not of whole numbers.
func (p Prediction) density(x float64) (density float64) {
	for _, part := range p.mixture.Parts {
		at, scale, slope := x, part.Scales[p.step], 1.0
		if part.Law == logLaw {
			if x <= 0 {
				continue
			}
			at, slope = math.Log(x), x
		}
		density += part.Weight * math.Exp(special.TLogDensity((at-part.Locations[p.step])/scale, part.Degrees)) / scale / slope
	}
	return density
}
