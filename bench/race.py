"""Time occam beside a peer on the same files, and check that the answers agree.

The peer is timed warm, from reading the file to having the answer, without interpreter start-up or
imports. occam is timed as a whole process. Both may use every core. Runs alternate and the best of
each counts. A ratio counts only when the answers agree. Exits 1 if a workload misses its target.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from workloads import WORKLOADS, Job

SLOW_S = 8  # a side slower than this runs once
TIME_LIMIT_S = 300


class Failed(Exception):
    pass


def run_occam(binary: Path, args: list[str], folder: Path) -> tuple[float, Path]:
    """Return the wall seconds and the path of what it printed."""
    output = folder / "occam.out"
    with output.open("wb") as sink:
        start = time.perf_counter()
        done = subprocess.run([binary, *args], cwd=folder, stdout=sink, stderr=subprocess.PIPE, text=True,
                              timeout=TIME_LIMIT_S)
        seconds = time.perf_counter() - start
    if done.returncode != 0:
        raise Failed(f"exit {done.returncode}: {done.stderr.strip()[:150]}")
    return seconds, output


def parsed(output: Path, args: list[str]) -> Any:
    return json.loads(output.read_text()) if "json" in args else pl.read_csv(output, infer_schema_length=1000)


def run_peer(job: Job) -> tuple[float, Any]:
    """Return the seconds and the answer. A peer in another process reports its own seconds."""
    start = time.perf_counter()
    answer = job.peer()
    seconds = time.perf_counter() - start
    return (answer["seconds"] if isinstance(answer, dict) and "seconds" in answer else seconds), answer


def race(job: Job, binary: Path | None, folder: Path, runs: int) -> tuple[float | None, float]:
    ours, theirs = [], []
    for args in job.prepare if binary else []:
        run_occam(binary, args, folder)
    for _ in range(runs):
        if binary and not (ours and ours[0] > SLOW_S):
            seconds, output = run_occam(binary, job.args, folder)
            ours.append(seconds)
        if not (theirs and theirs[0] > SLOW_S):
            seconds, answer = run_peer(job)
            theirs.append(seconds)
    if not binary:
        return None, min(theirs)
    agrees = job.agrees(parsed(output, job.args), answer)
    if agrees and job.then:
        args, also_agrees = job.then
        agrees = also_agrees(parsed(run_occam(binary, args, folder)[1], args), answer)
    if not agrees:
        raise Failed("the answers differ")
    return min(ours), min(theirs)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="WORKLOAD", help=", ".join(WORKLOADS))
    parser.add_argument("--occam", type=Path, help="default: build ./cmd/occam")
    parser.add_argument("--peers-only", action="store_true")
    parser.add_argument("--seed", type=int, default=1, help="other seeds also vary the tables' shapes")
    parser.add_argument("--scale", type=float, default=1, help="multiplies the rows")
    parser.add_argument("--runs", type=int, default=3)
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    results, missed = [], False
    with tempfile.TemporaryDirectory() as build:
        binary = None if args.peers_only else (args.occam or Path(build, "occam")).resolve()
        if binary and not args.occam and subprocess.run(["go", "build", "-o", binary, "./cmd/occam"]).returncode:
            print("./cmd/occam does not build")
            return 1
        for name in args.names or WORKLOADS:
            with tempfile.TemporaryDirectory() as scratch:
                job = WORKLOADS[name](Path(scratch), np.random.default_rng(args.seed), args.scale, (args.seed - 1) % 7)
                try:
                    ours, theirs = race(job, binary, Path(scratch), args.runs)
                except Exception as failure:  # one workload's failure must not end the others
                    print(f"{name}: {failure!r}"[:300], flush=True)
                    results.append(f"{name} failed")
                    missed = True
                    continue
            line = f"{name}: {job.size}; {job.peer_name} {theirs:.3f} s"
            if binary:
                ratio = theirs / ours * job.work_ratio
                missed |= ratio < job.target
                line += f"; occam {ours:.3f} s; {ratio:.1f}x (target {job.target}x)"
                results.append(f"{name} {ratio:.1f}x/{job.target}x")
            print(line, flush=True)
    print(", ".join(results))
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
