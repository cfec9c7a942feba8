"""changes, against the single best partition that PELT finds under one model."""

from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from .job import JSON, Job, in_r, workload


def agrees(out: Any, peer: Any) -> bool:
    ours, theirs = [row["start"] for row in out["tables"]["segments"][1:]], peer["starts"]
    return len(ours) == len(theirs) and bool(np.allclose(ours, theirs, rtol=0, atol=20))


@workload
def changes(folder: Path, rng: np.random.Generator, scale: float, wider: int) -> Job:
    rows, segments = int(100_000 * scale), 3 + wider
    pl.DataFrame({"y": rng.normal(size=rows) + np.arange(rows) * segments // rows % 2}).write_csv(folder / "in.csv", float_precision=6)
    return Job(f"{rows} rows, {segments - 1} changes", 2, ["changes", "in.csv", *JSON], "changepoint's PELT",
               lambda: in_r(folder, "library(changepoint)", "fit <- cpt.meanvar(fread('in.csv')$y, method='PELT')", "starts=cpts(fit) + 1"), agrees)
