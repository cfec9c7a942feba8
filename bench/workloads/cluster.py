"""cluster, against scikit-learn's mixtures ranked by BIC."""

from pathlib import Path

import numpy as np
import polars as pl
from sklearn.mixture import GaussianMixture

from .job import JSON, Job, workload, write


def best_evidence(path: Path) -> float:
    x = pl.read_csv(path).to_numpy()
    return max(-float(GaussianMixture(k, random_state=0).fit(x).bic(x)) / 2 for k in range(1, 10))


@workload
def cluster(folder: Path, rng: np.random.Generator, scale: float, wider: int) -> Job:
    rows, columns, k = int(100_000 * scale), 10 + wider, 6
    member = rng.integers(k, size=rows)
    centres = rng.normal(0, 1.5, size=(k, columns))
    shapes = rng.normal(0, 0.35, size=(k, columns, columns)) + 0.5 * np.eye(columns)
    path = write(folder / "in.csv", centres[member] + np.einsum("nij,nj->ni", shapes[member], rng.normal(size=(rows, columns))))
    args = ["cluster", path.name, "--k", "1:9", "--covariance", "full", "--method", "em", *JSON]
    return Job(f"{rows} x {columns}, k = 1..9", 5, args, "GaussianMixture, one start", lambda: best_evidence(path),
               lambda out, best: out["tables"]["models"][0]["log_evidence"] >= best - 1)
