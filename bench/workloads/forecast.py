"""forecast, against R's ets on each of many monthly series."""

from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from .job import JSON, Job, in_r, workload


@workload
def forecast(folder: Path, rng: np.random.Generator, scale: float, wider: int) -> Job:
    count, months = max(2, int(40 * scale)), 96 + 12 * wider
    t = np.arange(months)
    y = np.concatenate([200 + rng.uniform(0, 1) * t + rng.uniform(5, 30) * np.sin(np.pi * t / 6 + rng.uniform(0, 6))
                        + np.cumsum(rng.normal(0, 1.5, months)) + rng.normal(0, 4, months) for _ in range(count)])
    dates = [f"{2010 + m // 12}-{m % 12 + 1:02}-01" for m in t]
    items = [f"s{i}" for i in range(count)]
    pl.DataFrame({"item": np.repeat(items, months), "month": dates * count, "y": y}).write_csv(folder / "in.csv", float_precision=3)

    def peer() -> dict[str, Any]:
        return in_r(folder, "library(forecast)",
                    "d <- fread('in.csv'); f <- d[, .(m = as.numeric(forecast(ets(ts(y, frequency=12)), 12)$mean)), item]", "mean=f$m")

    def agrees(out: Any, answer: dict[str, Any]) -> bool:
        medians = [row["median"] for item in items for row in out["tables"]["forecast"] if row["item"] == item]
        return bool(np.abs(np.array(medians) - answer["mean"]).mean() < 6)

    return Job(f"{count} series of {months} months", 20,
               ["forecast", "in.csv", "--value", "y", "--time", "month", "--by", "item", *JSON], "forecast::ets", peer, agrees)
