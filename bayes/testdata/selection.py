"""Writes selection.json: the log probability that the best of M on K trials is of each kind, by a plain sum in mpmath."""

import json
from pathlib import Path

import mpmath as mp

mp.mp.dps = 60


def log_winners(rates: list[float], priors: list[float], best_of: int, screen: int) -> list[float]:
    weights = [mp.mpf(p) / mp.fsum(priors) for p in priors]
    sums, below = [mp.mpf(0)] * len(rates), mp.mpf(0)
    for s in range(screen + 1):
        joint = [w * mp.binomial(screen, s) * mp.mpf(r) ** s * (1 - mp.mpf(r)) ** (screen - s) for w, r in zip(weights, rates)]
        mass = mp.fsum(joint)
        if mass:
            highest = below**best_of * mp.expm1(best_of * mp.log1p(mass / below)) if below else mass**best_of
            sums = [total + highest * j / mass for total, j in zip(sums, joint)]
        below += mass
    return [float(mp.log(total)) for total in sums]


CASES = [([0.9, 0.5], [1e-4, 0.9999], 100, 100), ([0.51, 0.5], [1e-6, 0.999999], 10**6, 20000),
         ([0.9, 0.5], [0.5, 0.5], 10**6, 5000), ([0.6, 0.5, 0.4], [1e-12, 0.5, 0.5 - 1e-12], 10**15, 3000),
         ([1, 0.5, 0], [0.001, 0.499, 0.5], 1024, 10), ([1, 0.999, 0], [0.25, 0.25, 0.5], 3, 2000),
         ([0.002, 0.001], [0.125, 0.875], 10**18, 10000)]
rows = [json.dumps({"Rates": r, "Priors": p, "BestOf": m, "Screen": k, "LogPriors": log_winners(r, p, m, k)}) for r, p, m, k in CASES]
Path(__file__).with_suffix(".json").write_text("[\n" + ",\n".join(rows) + "\n]\n")
