"""regress and its predict."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from scipy import special, stats
from sklearn.linear_model import BayesianRidge, LogisticRegression

from .job import JSON, Job, frame, in_r, read, workload, write


def ridge(path: Path, size: str, target: float, load: Callable[[Path], tuple[np.ndarray, np.ndarray]] = read) -> Job:
    def agrees(out: Any, coef: np.ndarray) -> bool:
        return np.allclose([row["mean"] for row in out["tables"]["coefficients"][1:]], coef, atol=1e-3)

    return Job(size, target, ["regress", path.name, "--target", "y", "--prior", "ridge", *JSON],
               "polars + BayesianRidge", lambda: BayesianRidge().fit(*load(path)).coef_, agrees)


def linear(rng: np.random.Generator, n: int, p: int) -> tuple[np.ndarray, np.ndarray, str]:
    x = rng.normal(size=(n, p))
    return x, x @ rng.normal(size=p) + rng.normal(size=n), f"{n} x {p}"


@workload
def regress_csv(folder: Path, rng: np.random.Generator, scale: float, wider: int) -> Job:
    x, y, size = linear(rng, int(1_000_000 * scale), 20 + wider)
    return ridge(write(folder / "in.csv", x, y=y), size, 4)


@workload
def regress_quoted(folder: Path, rng: np.random.Generator, scale: float, wider: int) -> Job:
    x, y, size = linear(rng, int(1_000_000 * scale), 20 + wider)
    labels = np.array(["east, new", "north", 'old "town"', "west"])[rng.integers(4, size=len(y))]
    frame(x, z=labels, y=y).write_csv(folder / "in.csv", float_precision=6, quote_style="non_numeric")

    def load(path: Path) -> tuple[np.ndarray, np.ndarray]:
        table = pl.read_csv(path).to_dummies("z").drop("z_east, new")
        return table.drop("y").to_numpy(), table["y"].to_numpy()

    return ridge(folder / "in.csv", size + " and quoted labels", 2, load)


@workload
def regress_crlf(folder: Path, rng: np.random.Generator, scale: float, wider: int) -> Job:
    x, y, size = linear(rng, int(1_000_000 * scale), 20 + wider)
    frame(x, y=y).write_csv(folder / "in.csv", float_precision=6, line_terminator="\r\n")
    return ridge(folder / "in.csv", size + " with CRLF", 2)


@workload
def regress_missing(folder: Path, rng: np.random.Generator, scale: float, wider: int) -> Job:
    x, y, size = linear(rng, int(1_000_000 * scale), 20 + wider)
    x[rng.random(x.shape) < 0.01] = np.nan
    frame(x, y=y).fill_nan(None).write_csv(folder / "in.csv", float_precision=6, null_value="NA")

    def load(path: Path) -> tuple[np.ndarray, np.ndarray]:
        table = pl.read_csv(path, null_values="NA").drop_nulls()
        return table.drop("y").to_numpy(), table["y"].to_numpy()

    return ridge(folder / "in.csv", size + " with 1% NA", 2, load)


@workload
def regress_digits(folder: Path, rng: np.random.Generator, scale: float, wider: int) -> Job:
    x, y, size = linear(rng, int(1_000_000 * scale), 20 + wider)
    frame(x, y=y).write_csv(folder / "in.csv")
    return ridge(folder / "in.csv", size + " with 17 digits", 2)


@workload
def regress_parquet(folder: Path, rng: np.random.Generator, scale: float, wider: int) -> Job:
    x, y, size = linear(rng, int(200_000 * scale), 200 + wider)
    return ridge(write(folder / "in.parquet", x, y=y), size, 10)


@workload
def regress_predict(folder: Path, rng: np.random.Generator, scale: float, wider: int) -> Job:
    x, y, size = linear(rng, int(1_000_000 * scale), 20 + wider)
    path, model = write(folder / "in.csv", x, y=y), BayesianRidge().fit(x, y)

    def peer() -> np.ndarray:
        table = pl.read_csv(path)
        mean, sd = model.predict(table.drop("y").to_numpy(), return_std=True)
        table.with_columns(mean=mean, sd=sd, lower=mean - 1.96 * sd, upper=mean + 1.96 * sd).write_csv(folder / "peer.csv")
        return np.column_stack([mean, sd])

    return Job(size, 2, ["predict", "fit.occam", "in.csv"], "polars + BayesianRidge", peer,
               lambda out, answer: np.allclose(out["mean", "sd"].to_numpy(), answer, atol=1e-2),
               [["regress", "in.csv", "--target", "y", "--save", "fit.occam"]])


@workload
def subsets(folder: Path, rng: np.random.Generator, scale: float, wider: int) -> Job:
    """Subsets scored per second under the default prior; the peer gets fewer columns and the simplest prior."""
    n, ours, theirs = int(500 * scale) + 60, 28, 15
    x = rng.normal(size=(n, ours)) + 0.5 * rng.normal(size=(n, 1))
    y = x[:, :8] @ np.linspace(0.05, 0.5, 8) + rng.normal(size=n)
    write(folder / "in.csv", x, y=y)
    write(folder / "few.csv", x[:, :theirs], y=y)

    def peer() -> dict[str, Any]:
        return in_r(folder, "library(BMS); d <- as.data.frame(fread('few.csv'))",
                    "m <- bms(d[c(ncol(d), 1:(ncol(d)-1))], g='UIP', mcmc='enumerate', user.int=FALSE)",
                    "pip=unname(coef(m, order.by.pip=FALSE)[, 'PIP'])")

    def log_bf(name: str) -> float:
        x, y = read(folder / "in.csv")
        x = x[:, [int(term[1:]) for term in name.split(" + ")]]
        left = np.linalg.lstsq(x - x.mean(0), y - y.mean())[1][0] / (n * y.var())
        g = np.exp(np.arange(-5, 40, 0.01))
        return special.logsumexp((n - 1 - x.shape[1]) / 2 * np.log1p(g) - (n - 1) / 2 * np.log1p(g * left)
                                 + stats.invgamma.logpdf(g, 0.5, scale=n / 2) + np.log(0.01 * g))

    def agrees(out: Any, _: Any) -> bool:
        models = out["tables"]["models"]
        return (out["summary"]["search"] == "exact" and len(models) == 10
                and all(abs(row["log_evidence"] - log_bf(row["name"])) < 1e-4 for row in models))

    def same_inclusions(out: Any, answer: Any) -> bool:
        got = {row["name"]: row["inclusion"] for row in out["tables"]["terms"]}
        return np.allclose([got[f"x{j}"] for j in range(theirs)], answer["pip"], atol=1e-6)

    return Job(f"2^{ours} subsets against 2^{theirs}", 5000,
               ["regress", "in.csv", "--target", "y", "--search", "exact", *JSON], "BMS", peer, agrees,
               then=(["regress", "few.csv", "--target", "y", "--prior", "g", *JSON], same_inclusions),
               work_ratio=2 ** (ours - theirs))


@workload
def logistic(folder: Path, rng: np.random.Generator, scale: float, wider: int) -> Job:
    """The peer has the easier job: maximum likelihood, with no Jeffreys term."""
    n, p = int(500_000 * scale), 30 + wider
    x = rng.normal(size=(n, p))
    path = write(folder / "in.csv", x, y=(rng.logistic(size=n) < x @ rng.normal(0, 0.3, p)).astype(int))

    def agrees(out: Any, start: np.ndarray) -> bool:
        x, y = read(path)
        x, beta = np.c_[np.ones(n), x], np.r_[0, start]
        for _ in range(8):  # Firth's scoring
            mu = special.expit(x @ beta)
            inverse = np.linalg.inv(x.T @ (x * (mu * (1 - mu))[:, None]))
            leverage = mu * (1 - mu) * np.einsum("ij,ij->i", x @ inverse, x)
            beta += inverse @ x.T @ (y - mu + leverage * (0.5 - mu))
        return np.allclose([row["mode"] for row in out["tables"]["coefficients"]], beta, rtol=0, atol=2e-6)

    return Job(f"{n} x {p}", 2, ["regress", "in.csv", "--target", "y", "--prior", "jeffreys", *JSON], "polars + LogisticRegression",
               lambda: LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-8).fit(*read(path)).coef_[0], agrees)
