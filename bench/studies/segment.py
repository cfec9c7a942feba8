"""How often `occam segment` and flexmix find the true number of laws, and how high their likelihoods climb on real data.

Usage: segment.py OCCAM. The peer's answers are cached beside it, by the hash of the script and table.
"""

import hashlib
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

PEERS = Path(os.environ.get("PEERS", Path.home() / ".cache/occam-peers"))
TABLES = 10
# rows, features, laws, gate, family
SHAPES = [(100, 2, 1, "none", "gaussian"), (300, 3, 1, "softmax", "gaussian"), (100, 2, 2, "none", "gaussian"),
          (300, 3, 3, "none", "gaussian"), (300, 2, 3, "softmax", "gaussian"), (600, 2, 2, "softmax", "logistic")]
# The target comes first.
REAL = {"ethanol": "lattice::ethanol[c('E', 'NOx')]", "mcycle": "MASS::mcycle[2:1]", "faithful": "faithful[2:1]",
        "crabs": "MASS::crabs[c('RW', 'CL')]", "quakes": "quakes[c('stations', 'mag', 'depth')]",
        "Boston": "MASS::Boston[c('medv', 'rm', 'lstat', 'crim', 'nox')]"}


def in_r(script: str, table: Path | None = None) -> str:
    cached = PEERS / "studies" / hashlib.sha256(script.encode() + (table.read_bytes() if table else b"")).hexdigest()
    if not cached.exists():
        cached.parent.mkdir(exist_ok=True)
        cached.write_bytes(subprocess.run([PEERS / "r/bin/Rscript", "-e", script], cwd=table and table.parent,
                                          capture_output=True, check=True).stdout)
    return cached.read_text()


def flexmix(table: Path, k: str, gate: str, family: str, starts: int) -> tuple[int, float]:
    """Returns the number of components and the log likelihood of the best by BIC."""
    terms = " + ".join(table.read_text().split("\n")[0].replace('"', "").split(",")[1:])
    response, model = ("cbind(y, 1 - y)", "binomial") if family == "logistic" else ("y", family)
    concomitant = f", concomitant=FLXPmultinom(~ {terms})" if gate == "softmax" else ""
    count, log_likelihood = in_r(
        f"library(flexmix); set.seed(1); m <- stepFlexmix({response} ~ {terms}, data=read.csv('{table.name}'), k={k}, "
        f"nrep={starts}, verbose=FALSE, drop=FALSE, model=FLXMRglm(family='{model}'){concomitant}); "
        "m <- getModel(m, 'BIC'); cat(m@k, format(m@logLik, digits=10))", table).split()
    return int(count), float(log_likelihood)


def occam(table: Path, k: str, gate: str, method: str) -> Any:
    return json.loads(subprocess.run([sys.argv[1], "segment", table, "--target", "y", "--k", k, "--gate", gate,
                                      "--method", method, "--format", "json"], capture_output=True, check=True).stdout)


def simulate(table: Path, rng: np.random.Generator, n: int, p: int, laws: int, gate: str, family: str) -> None:
    x = rng.normal(size=(n, p))
    odds = x @ rng.normal(0, 2 / np.sqrt(p), (p, laws)) * (gate == "softmax")
    law = np.argmax(odds + rng.gumbel(size=odds.shape), axis=1)
    mean = np.sum(x * rng.normal(0, 2 / np.sqrt(p), (laws, p))[law], axis=1) + rng.normal(size=laws)[law]
    y = rng.logistic(size=n) < 2 * mean if family == "logistic" else mean + rng.uniform(0.5, 1, laws)[law] * rng.normal(size=n)
    np.savetxt(table, np.c_[y, x], fmt="%.6g", delimiter=",", comments="", header=",".join(["y", *(f"x{j}" for j in range(p))]))


def main(table: Path) -> None:
    print("| rows | features | laws | gate | family | variational | em | flexmix |\n" + "| --- " * 8 + "|")
    for shape in SHAPES:
        _, _, laws, gate, family = shape
        right, k = np.zeros(3, dtype=int), f"1:{laws + 1}"
        for seed in range(TABLES):
            simulate(table, np.random.default_rng(seed), *shape)
            found = [occam(table, k, gate, method)["summary"]["k"] for method in ("variational", "em")]
            right += np.array([*found, flexmix(table, k, gate, family, 3)[0]]) == laws
        print("| " + " | ".join(map(str, [*shape, *right])) + " |", flush=True)
    print("\n| data | em | flexmix |\n| --- | --- | --- |")
    for name, frame in REAL.items():
        table.write_text(in_r(f"d <- {frame}; names(d)[1] <- 'y'; write.csv(d, row.names=FALSE)"))
        ours = occam(table, "3", "softmax", "em")["tables"]["models"][0]["log_likelihood"]
        print(f"| {name} | {ours:.1f} | {flexmix(table, '3', 'softmax', 'gaussian', 5)[1]:.1f} |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder, "table.csv"))
