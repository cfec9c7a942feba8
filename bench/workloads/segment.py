"""segment against flexmix."""

from pathlib import Path
from typing import Any

import numpy as np

from .job import JSON, Job, in_r, workload, write

EXPERTS = 3


def against_flexmix(folder: Path, rng: np.random.Generator, n: int, p: int, gate: str) -> Job:
    """Both fit three experts by EM. The peer keeps the best of three starts, and occam's likelihood must be as high."""
    x = rng.normal(size=(n, p))
    odds = x @ rng.normal(0, 1.5 / np.sqrt(p), (p, EXPERTS)) * (gate == "softmax")
    expert = np.argmax(odds + rng.gumbel(size=odds.shape), axis=1)
    slopes, levels = rng.normal(0, 2 / np.sqrt(p), (EXPERTS, p)), rng.normal(size=EXPERTS)
    y = np.sum(x * slopes[expert], axis=1) + levels[expert] + np.linspace(0.5, 1, EXPERTS)[expert] * rng.normal(size=n)
    write(folder / "in.csv", x, y=y)
    terms = " + ".join(f"x{j}" for j in range(p))
    concomitant = f", concomitant=FLXPmultinom(~ {terms})" if gate == "softmax" else ""

    def peer() -> dict[str, Any]:
        return in_r(folder, "library(flexmix); set.seed(1)",
                    f"m <- stepFlexmix(y ~ {terms}, data=fread('in.csv'), k={EXPERTS}, nrep=3, verbose=FALSE{concomitant})",
                    "log_likelihood=m@logLik")

    def agrees(out: Any, answer: Any) -> bool:
        (model,) = out["tables"]["models"]
        return model["converged"] and model["log_likelihood"] >= answer["log_likelihood"] - 0.01

    return Job(f"{n} x {p}, {EXPERTS} experts, gate {gate}", 10,
               ["segment", "in.csv", "--target", "y", "--method", "em", "--k", str(EXPERTS), "--gate", gate, *JSON],
               "flexmix", peer, agrees)


@workload
def segment(folder: Path, rng: np.random.Generator, scale: float, wider: int) -> Job:
    return against_flexmix(folder, rng, int(50_000 * scale), 5 + wider, "softmax")


@workload
def segment_ungated(folder: Path, rng: np.random.Generator, scale: float, wider: int) -> Job:
    return against_flexmix(folder, rng, int(100_000 * scale), 5 + wider, "none")
