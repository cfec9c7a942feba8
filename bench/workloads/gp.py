"""gp, against scikit-learn's dense process and celerite2's linear-time one."""

from pathlib import Path
from typing import Any

import celerite2
import numpy as np
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, WhiteKernel

from .job import JSON, Job, read, workload, write


def log_likelihood(out: Any) -> float:
    return float(out["tables"]["models"][0]["log_likelihood"])


def surface(folder: Path, rng: np.random.Generator, rows: int, fixed: bool, target: float) -> Job:
    x = rng.uniform(-2, 2, size=(rows, 3))
    path = write(folder / "in.csv", x, y=np.sin(2 * x[:, 0]) + x[:, 1] * x[:, 2] + 0.3 * rng.normal(size=rows))

    def peer() -> float:
        x, y = read(path)
        model = GaussianProcessRegressor(ConstantKernel(1) * RBF(1) + WhiteKernel(0.1), alpha=0,
                                         optimizer=None if fixed else "fmin_l_bfgs_b")
        return float(model.fit(x, y - y.mean()).log_marginal_likelihood_value_)

    def agrees(out: Any, best: float) -> bool:
        gain = log_likelihood(out) - best
        return abs(gain) < 1e-3 if fixed else gain > -0.05

    args = ["gp", path.name, "--target", "y", "--kernel", "rbf(variance=1, length=1) + noise(variance=0.1)", *JSON]
    return Job(f"{rows} x 3", target, args + ["--fixed"] * fixed, "GaussianProcessRegressor", peer, agrees)


@workload
def gp_fixed(folder: Path, rng: np.random.Generator, scale: float, wider: int) -> Job:
    return surface(folder, rng, int(6000 * scale ** 0.5) + 17 * wider, True, 3)


@workload
def gp_fit(folder: Path, rng: np.random.Generator, scale: float, wider: int) -> Job:
    return surface(folder, rng, int(2000 * scale ** 0.5) + 17 * wider, False, 4)


@workload
def gp_series(folder: Path, rng: np.random.Generator, scale: float, wider: int) -> Job:
    rows = int(2_000_000 * scale)
    times = np.cumsum(rng.uniform(0.05, 0.15, size=rows))
    path = write(folder / "in.csv", times[:, None], y=np.sin(times / 3) + 0.3 * rng.normal(size=rows))

    def peer() -> float:
        t, y = read(path)
        term = celerite2.terms.Matern32Term(sigma=1, rho=4, eps=1e-3)  # an approximation, hence the tolerance below
        return float(celerite2.GaussianProcess(term, t=t[:, 0], diag=np.full(rows, 0.1)).log_likelihood(y - y.mean()))

    kernel = "matern32(variance=1, length=4) + noise(variance=0.1)"
    return Job(f"{rows} points", 2, ["gp", path.name, "--target", "y", "--kernel", kernel, "--fixed", *JSON], "polars + celerite2", peer,
               lambda out, best: abs(log_likelihood(out) - best) < 1e-6 * rows + 0.01)
