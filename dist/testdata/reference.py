"""Writes reference.json: fractional evidence and a posterior mean, by brute force on a grid of scipy's distributions."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from scipy import special, stats

WHOLE = np.array([3, 5, 4, 6, 2, 5, 7, 4, 5, 3, 6, 4, 1, 9, 4, 3, 12, 5.0])
SHARES = np.array([0.12, 0.31, 0.27, 0.05, 0.44, 0.19, 0.22, 0.61, 0.09, 0.35, 0.16, 0.28])
TRAINING = 8
u, v = np.meshgrid(np.linspace(-6, 6, 601), np.linspace(-9, 30, 1951), indexing="ij")
a, b = np.exp(u), np.exp(v)


def trigamma(x: np.ndarray) -> np.ndarray:
    return special.polygamma(1, x)


def rounded(d: Any) -> Callable[[float], np.ndarray]:
    return lambda x: np.log(np.maximum(np.maximum(d.cdf(x + 0.5) - d.cdf(x - 0.5), d.sf(x - 0.5) - d.sf(x + 0.5)), 0))


def case(name: str, x: np.ndarray, log_density: Callable[[float], np.ndarray], log_prior: np.ndarray,
         index: int, parameter: np.ndarray, known: dict[str, float] | None = None) -> dict[str, Any]:
    """The prior is a density in the grid's coordinates."""
    log_likelihood = sum(count * log_density(value) for value, count in zip(*np.unique(x, return_counts=True)))
    full, part = (np.nan_to_num(power * log_likelihood + log_prior, nan=-np.inf, neginf=-np.inf) for power in (1, TRAINING / len(x)))
    return {"family": name, "known": known, "values": x.tolist(), "training": TRAINING, "index": index,
            "evidence": special.logsumexp(full) - special.logsumexp(part), "mean": float((special.softmax(full) * parameter).sum())}


marked = np.arange(41.0)
with np.errstate(all="ignore"):
    cases = [
        case("normal", WHOLE, rounded(stats.norm(3 * u + 5, b)), -v, 1, b),
        case("lognormal", WHOLE, rounded(stats.lognorm(b, scale=a)), -v, 0, u),
        case("gamma", WHOLE, rounded(stats.gamma(a, scale=b)), u + np.log(a * trigamma(a) - 1) / 2, 1, 1 / b),
        case("weibull", WHOLE, rounded(stats.weibull_min(a, scale=b)), u, 0, a),
        case("inverse-gaussian", WHOLE, rounded(stats.invgauss(b / a, scale=a)), (u - v) / 2, 1, a),
        case("exponential", WHOLE - 1, rounded(stats.expon(scale=b[0])), 0 * v[0], 0, 1 / b[0]),
        case("beta", SHARES, stats.beta(a, b).logpdf,
             np.where(v < 12, u + v + np.log(trigamma(a) * trigamma(b) - trigamma(a + b) * (trigamma(a) + trigamma(b))) / 2, -np.inf), 1, b),
        case("hypergeometric", WHOLE, stats.hypergeom(40, marked, 15).logpmf, stats.betabinom(40, 0.5, 0.5).logpmf(marked), 0, marked,
             {"N": 40, "n": 15}),
    ]
Path(__file__).with_suffix(".json").write_text("[\n" + ",\n".join(map(json.dumps, cases)) + "\n]\n")
