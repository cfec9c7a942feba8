// Package family holds probability distributions, their sufficient statistics
// and their priors. There are three ways in.
//
// By type: a distribution such as [Poisson], its statistics [PoissonStats],
// which Add, Merge and Decay, and a conjugate prior such as [JeffreysPoisson],
// whose Update gives the posterior and whose Evidence ranks models. [Moments]
// are the statistics of the multivariate normal.
//
// By name: [Lookup] gives any [Family] of the catalogue, with its Fisher
// information, and its posterior for a [Summary] of a column.
//
// One's own: a [Canonical] family needs h(x), t(x) and a(η), and gets the rest.
package family
