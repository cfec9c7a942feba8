"""How often `occam changes` finds the true number of changes in simulated series, against R's changepoint.

    python bench/studies/changes.py OCCAM [--rows 200] [--seeds 50] [NAME…]

The peer is PELT with its default penalty, MBIC: cpt.meanvar for a normal series, or for a Poisson one if it holds counts.
"""

import argparse
import json
import os
import subprocess
from collections import Counter
from collections.abc import Callable

import numpy as np
from numpy.random import Generator
from scipy.signal import lfilter

PEER = """suppressMessages(library(changepoint)); d <- read.csv(file('stdin'))
law <- if (all(d$y >= 0 & d$y == round(d$y))) 'Poisson' else 'Normal'
cat(sapply(split(d$y, d$seed), function(y) ncpts(cpt.meanvar(y, method='PELT', test.stat=law))))"""
WARM_UP = 500


def ar(r: Generator, n: int, coefficient: float, df: float = 1e9) -> np.ndarray:
    """An AR(1) whose variance is that of its shocks, which are Student's t."""
    return lfilter([np.sqrt(1 - coefficient**2)], [1, -coefficient], r.standard_t(df, n + WARM_UP))[WARM_UP:]


def step(n: int) -> np.ndarray:
    return 1.0 * (np.arange(n) >= 0.4 * n)


def spikes(r: Generator, n: int) -> np.ndarray:
    return (r.random(n) < 0.02) * r.normal(0, 15, n)


# each kind's true number of changes, and its values
KINDS: dict[str, tuple[int, Callable[[Generator, int], np.ndarray]]] = {
    "normal": (0, lambda r, n: r.normal(size=n)),
    "AR(1), 0.5": (0, lambda r, n: ar(r, n, 0.5)),
    "AR(1), 0.9": (0, lambda r, n: ar(r, n, 0.9)),
    "AR(1), 0.9, plus as much noise": (0, lambda r, n: ar(r, n, 0.9) + r.normal(size=n)),
    "AR(1), 0.8, with t(3) innovations": (0, lambda r, n: ar(r, n, 0.8, 3)),
    "t(3)": (0, lambda r, n: r.standard_t(3, n)),
    "Cauchy": (0, lambda r, n: r.standard_t(1, n)),
    "normal, 2% outliers": (0, lambda r, n: r.normal(size=n) + spikes(r, n)),
    "lognormal": (0, lambda r, n: r.lognormal(size=n)),
    "rainfall, 70% zeros": (0, lambda r, n: np.round((r.random(n) < 0.3) * r.exponential(5, n), 1)),
    "Poisson, mean 0.4": (0, lambda r, n: r.poisson(0.4, n)),
    "negative binomial, mean 20, size 2": (0, lambda r, n: r.negative_binomial(2, 2 / 22, n)),
    "Poisson, log rate AR(1), 0.8": (0, lambda r, n: r.poisson(np.exp(ar(r, n, 0.8) * 2 / 3))),
    "normal, step of 1 sd": (1, lambda r, n: r.normal(size=n) + step(n)),
    "normal, sd doubles": (1, lambda r, n: r.normal(size=n) * (1 + step(n))),
    "normal, five steps of 2 sd": (5, lambda r, n: r.normal(size=n) + 2 * (np.arange(n) * 6 // n % 2)),
    "AR(1), 0.5, step of 3 sd": (1, lambda r, n: ar(r, n, 0.5) + 3 * step(n)),
    "t(3), step of 2": (1, lambda r, n: r.standard_t(3, n) + 2 * step(n)),
    "2% outliers, step of 2 sd": (1, lambda r, n: r.normal(size=n) + spikes(r, n) + 2 * step(n)),
    "Poisson, 3 to 6": (1, lambda r, n: r.poisson(3 + 3 * step(n))),
    "negative binomial, 20 to 60": (1, lambda r, n: r.negative_binomial(2, 2 / (22 + 40 * step(n)))),
}


def run(command: list[str], text: str) -> str:
    return subprocess.run(command, input=text, text=True, capture_output=True, check=True).stdout


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("occam")
    parser.add_argument("names", nargs="*", default=list(KINDS))
    parser.add_argument("--rows", type=int, default=200)
    parser.add_argument("--seeds", type=int, default=50)
    args = parser.parse_intermixed_args()
    peers = os.environ.get("PEERS", os.path.expanduser("~/.cache/occam-peers"))
    print("| series | changes | occam | PELT |\n| --- | --- | --- | --- |")
    for name in args.names:
        truth, draw = KINDS[name]
        text = "seed,y\n" + "".join(f"{seed},{y}\n" for seed in range(args.seeds) for y in draw(np.random.default_rng([2027, seed]), args.rows))
        out = json.loads(run([args.occam, "changes", "-", "--by", "seed", "--format", "json"], text))
        ours = [segments - 1 for segments in Counter(row["seed"] for row in out["tables"]["segments"]).values()]
        theirs = [int(count) for count in run([f"{peers}/r/bin/Rscript", "-e", PEER], text).split()]
        print(f"| {name} | {truth} | {ours.count(truth) / args.seeds:.0%} | {theirs.count(truth) / args.seeds:.0%} |", flush=True)


if __name__ == "__main__":
    main()
