"""Writes distributions.json: log densities and both log tails of each family, by scipy."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from scipy import stats

MEMBERS: list[tuple[str, dict[str, float], list[float], Any]] = [
    ("bernoulli", {}, [0.3], stats.bernoulli(0.3)),
    ("binomial", {"n": 400}, [0.3], stats.binom(400, 0.3)),
    ("poisson", {}, [3.5], stats.poisson(3.5)),
    ("geometric", {}, [0.02], stats.geom(0.02, loc=-1)),
    ("negative-binomial", {}, [2.5, 0.2], stats.nbinom(2.5, 0.2)),
    ("hypergeometric", {"N": 500, "n": 120}, [200], stats.hypergeom(500, 200, 120)),
    ("normal", {}, [-3, 2], stats.norm(-3, 2)),
    ("lognormal", {}, [1, 0.7], stats.lognorm(0.7, scale=np.e)),
    ("exponential", {}, [4], stats.expon(scale=0.25)),
    ("gamma", {}, [0.4, 3], stats.gamma(0.4, scale=1 / 3)),
    ("gamma", {}, [900, 0.5], stats.gamma(900, scale=2)),
    ("beta", {}, [2, 50], stats.beta(2, 50)),
    ("inverse-gaussian", {}, [2, 3], stats.invgauss(2 / 3, scale=3)),
    ("inverse-gaussian", {}, [50, 0.1], stats.invgauss(500, scale=0.1)),
    ("weibull", {}, [1.5, 2], stats.weibull_min(1.5, scale=2)),
]

rows = []
for name, known, theta, d in MEMBERS:
    for x in sorted({float(v) for p in (1e-14, 0.01, 0.45) for v in (d.ppf(p), d.isf(p))}):
        density = d.logpmf(x) if hasattr(d, "pmf") else d.logpdf(x)
        rows.append({"name": name, "known": known, "theta": theta, "x": x, "density": float(density),
                     "lower": float(d.cdf(x)), "upper": float(d.sf(x))})
Path(__file__).with_suffix(".json").write_text("[\n" + ",\n".join(map(json.dumps, rows)) + "\n]\n")
