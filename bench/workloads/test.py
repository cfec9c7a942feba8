"""test."""

from pathlib import Path
from typing import Any

import numpy as np

from .job import JSON, Job, in_r, workload, write


@workload
def tests(folder: Path, rng: np.random.Generator, scale: float, wider: int) -> Job:
    n, p = 100 + 10 * wider, int(5000 * scale)
    y = np.arange(n) % 2
    write(folder / "in.csv", rng.normal(size=(n, p)) + np.outer(y, rng.random(p) < 0.1), y=np.array(["a", "b"])[y])

    def peer() -> dict[str, Any]:
        return in_r(folder, "library(BayesFactor)",
                    "d <- fread('in.csv'); g <- d$y == 'b'; d$y <- NULL; "
                    "b <- sapply(d, function(v) ttest.tstat(t.test(v[g], v[!g], var.equal=TRUE)$statistic, sum(g), sum(!g))$bf)",
                    "bf=unname(b)")

    def agrees(out: Any, answer: dict[str, Any]) -> bool:
        got = {row["name"]: row["log_bf"] for row in out["tables"]["tests"]}
        return np.allclose([got[f"x{j}"] for j in range(p)], answer["bf"], atol=0.02)

    return Job(f"{p} Bayes factors", 100, ["test", "in.csv", "--by", "y", "--equal-variances", *JSON], "BayesFactor", peer, agrees)
