"""What workloads share. A workload writes its input into a folder and returns a Job.

`scale` multiplies the rows and `wider` adds columns, so that no shape is special.
"""

import json
import os
import subprocess
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

JSON = ["--format", "json"]
Check = Callable[[Any, Any], bool]  # of occam's output against the peer's answer


@dataclass
class Job:
    size: str
    target: float
    args: list[str]
    peer_name: str
    peer: Callable[[], Any]
    agrees: Check
    prepare: list[list[str]] = field(default_factory=list)  # untimed occam commands
    then: tuple[list[str], Check] | None = None  # an untimed command run afterwards, and the check of its output
    work_ratio: float = 1  # occam's work over the peer's, where the peer cannot finish the same job


Workload = Callable[[Path, np.random.Generator, float, int], Job]
WORKLOADS: dict[str, Workload] = {}


def workload(function: Workload) -> Workload:
    WORKLOADS[function.__name__.replace("_", "-")] = function
    return function


def frame(x: np.ndarray, **columns: np.ndarray) -> pl.DataFrame:
    return pl.DataFrame(x, schema=[f"x{j}" for j in range(x.shape[1])], orient="row").with_columns(
        pl.Series(name, values) for name, values in columns.items())


def write(path: Path, x: np.ndarray, **columns: np.ndarray) -> Path:
    table = frame(x, **columns)
    table.write_parquet(path) if path.suffix == ".parquet" else table.write_csv(path, float_precision=6)
    return path


def read(path: Path) -> tuple[np.ndarray, np.ndarray]:
    table = pl.read_parquet(path) if path.suffix == ".parquet" else pl.read_csv(path)
    return table.drop("y").to_numpy(), table["y"].to_numpy()


def in_r(folder: Path, setup: str, timed: str, answer: str) -> dict[str, Any]:
    """Run R; `timed` is what counts, and `answer` is a list's contents."""
    script = (f"suppressMessages({{library(data.table); {setup}}}); t0 <- Sys.time(); {timed}; "
              f"s <- as.numeric(Sys.time() - t0, units='secs'); "
              f"jsonlite::write_json(list(seconds=s, {answer}), 'peer.json', auto_unbox=TRUE, digits=NA)")
    subprocess.run([f"{os.environ['PEERS']}/r/bin/Rscript", "-e", script], cwd=folder, check=True, capture_output=True)
    return json.loads((folder / "peer.json").read_text())
