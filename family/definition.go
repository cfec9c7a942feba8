package family

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"
)

// A definition is all that a family's file tells the catalogue. Its functions
// take all the parameters, known ones too.
type definition struct {
	parameters []Parameter
	support    Support
	// A family has one of at and joint.
	at    func(theta []float64) Distribution
	joint func(theta []float64) Joint
	// check tests what the parameters' separate domains do not.
	check func(theta []float64) error
	// fault is what is wrong with the known values.
	fault error

	// A family of one or two parameters has information, and a larger one has fisher.
	information func(v []float64) information
	fisher      func(theta []float64) (matrix *mat.SymDense, logDet float64)
	jeffreys    Jeffreys
	natural     *naturalForm

	// needs are the parts of a Summary that the functions below read.
	needs parts
	// closed is the posterior in closed form, of the likelihood to some power. A nil
	// prior is Jeffreys's; any other is of the family that conjugate names.
	closed    func(s *Summary, prior Distribution, power float64) (*Posterior, error)
	conjugate string
	// guess returns parameters that fit the data. The likelihood is a function of
	// u, the distance from an origin in the coordinates of [Parameter.Free].
	guess      func(s *Summary) []float64
	likelihood func(s *Summary, origin []float64) func(u []float64) float64
	// endless names the parameter, if any, whose posterior mean is infinite.
	endless string
}

// information is Fisher's matrix in the coordinates v of [Parameter.Free],
// where it does not overflow, with a determinant that has not cancelled.
type information struct {
	diagonal      [2]float64
	cross, logDet float64
}

func single(value float64) information {
	return information{diagonal: [2]float64{value}, logDet: math.Log(value)}
}

func numbered(format string, count int) (names []string) {
	for i := range count {
		names = append(names, fmt.Sprintf(format, i+1))
	}
	return names
}
