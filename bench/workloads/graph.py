"""graph, on a sample of the ALARM network."""

from pathlib import Path
from typing import Any

import numpy as np

from .job import JSON, Job, in_r, workload


@workload
def graph(folder: Path, rng: np.random.Generator, scale: float, wider: int) -> Job:
    rows = int(200_000 * scale)
    in_r(folder, "library(bnlearn)",
         f"set.seed({rng.integers(1000)}); fwrite(rbn(bn.fit(hc(alarm), alarm, method='bayes'), {rows}), 'in.csv')", "ok=TRUE")

    def peer() -> dict[str, Any]:
        return in_r(folder, "library(bnlearn)",
                    "d <- fread('in.csv', colClasses='factor', data.table=FALSE); g <- tabu(d, score='bde', iss=1)",
                    "score=score(g, d, type='bde', iss=1)")

    return Job(f"{rows} x 37", 5, ["graph", "in.csv", *JSON], "bnlearn tabu", peer,
               lambda out, answer: out["summary"]["log_evidence"] >= answer["score"] - 1e-3)
