package main

import "github.com/occam/occam"

// A record holds what one trial stated, and whether it was so.
type record struct {
	claims []claim
	err    error
}

func refused(r record) bool { return r.err != nil }

// A claim is one statement. Those of one measure make a row of the table.
type claim struct {
	measure string
	kind    kind
	// stated is how often such claims should hold.
	stated float64
	held   bool
}

// A kind says what counts as a failure.
type kind int

const (
	tally   kind = iota // nothing: no rate is promised
	atLeast             // holding less often than stated
	atMost              // holding more often than stated
	belief              // as atLeast, with each claim stating its own rate
)

// covers records a 95% interval, as in "of a slope".
func (r *record) covers(of string, interval occam.Interval, truth float64) {
	r.promises("95% interval "+of, occam.DefaultLevel, interval.Lower <= truth && truth <= interval.Upper)
}

// promises records something that should hold at least so often.
func (r *record) promises(measure string, rate float64, held bool) {
	r.claims = append(r.claims, claim{measure, atLeast, rate, held})
}

// risks records an error that should happen at most so often, as in "false alarm at 5%".
func (r *record) risks(measure string, rate float64, happened bool) {
	r.claims = append(r.claims, claim{measure, atMost, rate, happened})
}

// wins records whether the truth came first, as in "true k".
func (r *record) wins(what string, won bool) {
	r.claims = append(r.claims, claim{what + " wins", tally, 0, won})
}

// states records a probability, as in "of a term". One below ½ is a claim that the event will not happen.
// Claims of 80% to 97% count in one row, and surer ones in another.
func (r *record) states(of string, p float64, happened bool) {
	if p < 0.5 {
		p, happened = 1-p, !happened
	}
	if p > 0.97 {
		r.claims = append(r.claims, claim{"over 97% " + of, belief, p, happened})
	} else if p >= 0.8 {
		r.claims = append(r.claims, claim{"about 90% " + of, belief, p, happened})
	}
}
