"""dist, against fitting the same families by maximum likelihood."""

from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from scipy import stats

from .job import JSON, Job, workload

# occam's name: scipy's family, and where its parameters hold occam's first
FAMILIES = {
    "normal": (stats.norm, lambda p: p[0]),
    "lognormal": (stats.lognorm, lambda p: np.log(p[2])),
    "exponential": (stats.expon, lambda p: 1 / p[1]),
    "gamma": (stats.gamma, lambda p: p[0]),
    "inverse-gaussian": (stats.invgauss, lambda p: p[0] * p[2]),
    "weibull": (stats.weibull_min, lambda p: p[0]),
}
Fits = dict[str, tuple[float, float]]  # each family's log likelihood and first parameter


def fit_all(path: Path) -> Fits:
    x, fits = pl.read_csv(path)["x"].to_numpy(), {}
    for name, (family, first) in FAMILIES.items():
        best = family.fit(x) if name == "normal" else family.fit(x, floc=0)
        fits[name] = (float(family.logpdf(x, *best).sum()), float(first(best)))
    return fits


def agrees(out: Any, fits: Fits) -> bool:
    ranking = [row["name"] for row in out["tables"]["models"]]
    first = {row["model"]: row["median"] for row in reversed(out["tables"]["parameters"])}
    return ranking == sorted(fits, key=lambda name: -fits[name][0]) and all(
        np.isclose(first[name], value, rtol=1e-3) for name, (_, value) in fits.items())


@workload
def dist(folder: Path, rng: np.random.Generator, scale: float, wider: int) -> Job:
    rows, path = int(1_000_000 * scale), folder / "in.csv"
    pl.DataFrame({"x": rng.gamma(3 + wider, 2, size=rows)}).write_csv(path, float_precision=6)
    return Job(f"{rows} rows, {len(FAMILIES)} families", 5, ["dist", path.name, "--column", "x", *JSON],
               "polars + scipy.stats", lambda: fit_all(path), agrees)
