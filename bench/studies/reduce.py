"""`occam reduce` against R's factanal and scikit-learn: the likelihood reached, and the dimensions found.

Usage: reduce.py OCCAM
"""

import json
import os
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from scipy.stats import multivariate_normal
from sklearn.decomposition import FactorAnalysis

RSCRIPT = Path(os.environ.get("PEERS", Path.home() / ".cache/occam-peers")) / "r/bin/Rscript"
REAL = {"mtcars": "mtcars", "swiss": "swiss", "attitude": "attitude", "USJudgeRatings": "USJudgeRatings",
        "state.x77": "state.x77", "Boston": "MASS::Boston", "UScrime": "MASS::UScrime", "fgl": "MASS::fgl[1:9]"}
# rows, columns, factors, the sd of loadings, and the share of missing cells
SIMULATED = [(500, 12, 0, 1, 0), (500, 12, 3, 1, 0), (100, 20, 4, 1, 0), (300, 30, 5, 0.5, 0), (50, 500, 3, 1, 0),
             (500, 12, 3, 1, 0.3), (40, 12, 0, 1, 0.4)]
TRIALS = 20


def occam(path: Path) -> Any:
    return json.loads(subprocess.run([sys.argv[1], "reduce", path, "--format", "json"], capture_output=True, check=True).stdout)


def r(script: str) -> str:
    return subprocess.run([RSCRIPT, "-e", script], capture_output=True, text=True, check=True).stdout


def factanal(path: Path, x: np.ndarray, most: int) -> list[float]:
    """The log likelihood for each k from 1, or -inf where it fails."""
    misfits = r(f"x <- read.csv('{path}'); for (k in 1:{most}) cat(tryCatch(factanal(x, k)$criteria[1], error=function(e) Inf), '')")
    free = multivariate_normal(np.zeros(x.shape[1]), np.corrcoef(x.T)).logpdf((x - x.mean(0)) / x.std(0)).sum() - len(x) * np.log(x.std(0)).sum()
    return [free - len(x) / 2 * float(misfit) for misfit in misfits.split()]


def tested(paths: list[Path], rows: float) -> list[int]:
    """For each table, the first k that a likelihood ratio test of its pairwise correlations accepts at 5%, or -1 if that fails."""
    return [int(k) for k in r(f"""n <- {rows}
        p <- function(k) if (k) factanal(covmat=s, factors=k, n.obs=n)$PVAL else 1 - pchisq(((2*d + 11)/6 - n) * log(det(s)), d*(d - 1)/2)
        for (path in c({", ".join(repr(str(path)) for path in paths)})) {{
            s <- cor(read.csv(path), use='pairwise'); d <- ncol(s)
            cat(tryCatch({{k <- 0; while (p(k) < 0.05) k <- k + 1; k}}, error=function(e) -1), '')
        }}""").split()]


def sklearn(x: np.ndarray, k: int) -> float:
    z = (x - x.mean(0)) / x.std(0)
    return float(len(x) * (FactorAnalysis(k, svd_method="lapack").fit(z).score(z) - np.log(x.std(0)).sum()))


def likelihoods(path: Path) -> None:
    print("| data | k | candidates | gain over factanal | over FactorAnalysis |\n| --- | --- | --- | --- | --- |")
    for name, expression in REAL.items():
        r(f"write.csv({expression}, '{path}', row.names=FALSE)")
        x, out = pl.read_csv(path, infer_schema_length=None).to_numpy().astype(float), occam(path)
        ours = {int(row["name"][2:]): row["log_likelihood"] for row in out["tables"]["models"] if row["name"] != "k=0"}
        theirs = factanal(path, x, max(ours))
        gains = [[ours[k] - theirs[k - 1] for k in ours if theirs[k - 1] > -np.inf], [ours[k] - sklearn(x, k) for k in ours]]
        print(f"| {name} | {out['summary']['k']} | {len(ours)} |", *(f"{round(min(g), 2) + 0:.2f} to {max(g):.2f} |" for g in gains))


def dimensions(paths: list[Path]) -> None:
    print('\n| rows × columns | factors | missing | occam | factanal tests |\n| --- | --- | --- | --- | --- |')
    rng = np.random.default_rng(1)
    for n, d, k, strength, missing in SIMULATED:
        for path in paths:
            x = rng.normal(size=(n, k)) @ rng.normal(0, strength, size=(k, d)) + rng.normal(size=(n, d)) * rng.uniform(0.5, 2, d)
            x[rng.random(x.shape) < missing] = np.nan
            pl.DataFrame(x, orient="row").fill_nan(None).write_csv(path)
        ours = sum(occam(path)["summary"]["k"] == k for path in paths)
        theirs = tested(paths, n * (1 - missing) ** 2).count(k) if n > d else "refuses"
        print(f"| {n} × {d} | {k}{', weak' * (strength < 1)} | {missing:.0%} | {ours} | {theirs} |")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as folder:
        likelihoods(Path(folder) / "in.csv")
        dimensions([Path(folder) / f"{trial}.csv" for trial in range(TRIALS)])
