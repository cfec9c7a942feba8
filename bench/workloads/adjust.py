"""adjust, from CSV to CSV."""

from pathlib import Path

import numpy as np
import polars as pl
from scipy import stats

from .job import Job, workload


@workload
def adjust(folder: Path, rng: np.random.Generator, scale: float, wider: int) -> Job:
    n, path = int(5_000_000 * scale), folder / "in.csv"
    pl.DataFrame({"p": rng.random(n) ** np.where(rng.random(n) < 0.1, 8, 1)}).write_csv(path)

    def peer() -> np.ndarray:
        table = pl.read_csv(path)
        q = stats.false_discovery_control(table["p"].to_numpy())
        table.with_columns(p_adjusted=pl.Series(q), reject=pl.Series(q <= 0.05)).write_csv(folder / "peer.csv")
        return q

    def agrees(out: pl.DataFrame, q: np.ndarray) -> bool:
        return ("p" in out.columns and out["reject"].sum() == (q <= 0.05).sum()
                and np.allclose(out["p_adjusted"].to_numpy(), q, rtol=1e-9, atol=0))

    return Job(f"{n} p-values", 2, ["adjust", "in.csv", "--column", "p"], "polars + SciPy", peer, agrees)
