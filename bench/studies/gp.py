"""Held-out accuracy of `occam gp`'s search, against scikit-learn's usual process. Prints the tables of docs/gp.md.

Usage: python bench/studies/gp.py [OCCAM]
"""

import io
import json
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable
from pathlib import Path

import numpy as np
import polars as pl
from scipy import stats
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, WhiteKernel

DATA = Path(__file__).parents[2] / "examples" / "data"
OCCAM = sys.argv[1] if len(sys.argv) > 1 else "occam"
Normal = tuple[np.ndarray, np.ndarray]  # means and sds

# name: target, and whether the last fifth is held out in place of five folds
SETS = {"mcycle": ("accel", False), "topo": ("z", False), "ozone": ("Ozone", False), "mtcars": ("mpg", False),
        "uscrime": ("y", False), "faithful": ("waiting", False), "whiteside": ("gas", False), "penguins": ("body_mass_g", False),
        "co2": ("ppm", True), "air-passengers": ("passengers", True)}

# what is planted in 200 rows with noise of sd 1: the function, and the description that counts as right
PLANTED: dict[str, tuple[Callable[[np.ndarray], np.ndarray], str]] = {
    "nothing": (lambda x: 0 * x, "noise alone"),
    "a line that rises by 2": (lambda x: x / 100, "a linear trend"),
    "a wave of amplitude 1": (lambda x: np.sin(2 * np.pi * x / 12), "a cycle of 12"),
    "both": (lambda x: x / 100 + np.sin(2 * np.pi * x / 12), "a linear trend plus a cycle of 12"),
}


def occam(*args: str | Path, table: pl.DataFrame) -> bytes:
    return subprocess.run([OCCAM, *args], input=table.write_csv().encode(), check=True, capture_output=True).stdout


def ours(train: pl.DataFrame, test: pl.DataFrame, target: str) -> Normal:
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder) / "fit"
        occam("gp", "-", "--target", target, "--save", model, table=train)
        out = pl.read_csv(io.BytesIO(occam("predict", model, "-", table=test)))
    return out["mean"].to_numpy(), out["sd"].to_numpy()


def peer(train: pl.DataFrame, test: pl.DataFrame, target: str) -> Normal:
    both = pl.concat([train, test]).drop(target).with_columns(pl.col(pl.Date).cast(pl.Float64))
    x = both.to_dummies([name for name, kind in both.schema.items() if kind == pl.String], drop_first=True).to_numpy().astype(float)
    x = (x - x[:len(train)].mean(0)) / x[:len(train)].std(0)
    kernel = ConstantKernel() * RBF(np.ones(x.shape[1])) + WhiteKernel(0.1)
    model = GaussianProcessRegressor(kernel, normalize_y=True, n_restarts_optimizer=2, random_state=1)
    mean, sd = model.fit(x[:len(train)], train[target].to_numpy()).predict(x[len(train):], return_std=True)
    return mean, sd


def scores(predict: Callable[[pl.DataFrame, pl.DataFrame, str], Normal], table: pl.DataFrame, target: str, ahead: bool) -> list[str]:
    n = len(table)
    folds = [np.arange(n) >= 0.8 * n] if ahead else [np.random.default_rng(1).permutation(n) % 5 == k for k in range(5)]
    mean, sd = np.concatenate([predict(table.filter(~held), table.filter(held), target) for held in folds], axis=1)
    error = np.concatenate([table.filter(held)[target].to_numpy() for held in folds]) - mean
    return [f"{np.sqrt(np.mean(error ** 2)):.3g}", f"{stats.norm.logpdf(error, 0, sd).mean():.2f}", f"{np.mean(np.abs(error) < 1.96 * sd):.0%}"]


def main() -> None:
    warnings.simplefilter("ignore")
    print("| data | RMSE | peer's | log density | peer's | 95% covers | peer's |\n" + "| --- " * 7 + "|")
    for name, (target, ahead) in SETS.items():
        table = pl.read_csv(DATA / f"{name}.csv", null_values="NA", try_parse_dates=True, infer_schema_length=None).drop_nulls()
        pairs = zip(scores(ours, table, target, ahead), scores(peer, table, target, ahead))
        print(f"| {name}{', ahead' * ahead} | {' | '.join(cell for pair in pairs for cell in pair)} |", flush=True)
    print("\n| planted | described as such, of 100 |\n| --- | --- |")
    x = np.arange(200.0)
    for name, (function, words) in PLANTED.items():
        right = 0
        for seed in range(100):
            table = pl.DataFrame({"x": x, "y": function(x) + np.random.default_rng(seed).normal(size=len(x))})
            found = json.loads(occam("gp", "-", "--target", "y", "--format", "json", table=table))["summary"]["description"]
            right += found.replace("11.9", "12").replace("12.1", "12") == words
        print(f"| {name} | {right} |", flush=True)


if __name__ == "__main__":
    main()
