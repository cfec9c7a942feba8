"""reduce, against scikit-learn's PCA with Minka's choice of dimensions."""

from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from sklearn.decomposition import PCA

from .job import JSON, Job, workload, write


def agrees(out: Any, variances: np.ndarray) -> bool:
    return out["summary"]["k"] == len(variances) and np.allclose([row["variance"] for row in out["tables"]["components"]], variances)


@workload
def reduce(folder: Path, rng: np.random.Generator, scale: float, wider: int) -> Job:
    rows, columns, k = int(100_000 * scale), 200 + wider, 12 + wider
    path = write(folder / "in.csv", rng.normal(size=(rows, k)) @ rng.normal(size=(k, columns)) + rng.normal(size=(rows, columns)))
    return Job(f"{rows} x {columns}", 3, ["reduce", path.name, "--model", "pca", *JSON], "polars + PCA(mle)",
               lambda: PCA("mle", svd_solver="covariance_eigh").fit(pl.read_csv(path).to_numpy()).explained_variance_, agrees)
