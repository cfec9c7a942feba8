// Package marginal integrates a log density over its parameters, which gives
// an evidence and the posterior of each parameter.
//
// A [Model] has parameters with their bounds, a likelihood and perhaps a prior.
// [SMC] assumes nothing about its shape and reports a standard error, [Laplace]
// puts a normal curve on each peak, and [Quadrature] is deterministic, for one
// smooth peak in a few dimensions. Each is an [Estimator].
package marginal
