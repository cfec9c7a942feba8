"""Held-out error and coverage of `occam forecast` on real series, against R's ets and auto.arima.

    python3 bench/studies/forecast.py OCCAM FOLDER [--half first] [--each]

FOLDER keeps the series and the peers' forecasts, which forecast.R takes some minutes to make the first time.
The peers are told each series' frequency; occam gets only its times. Run bench/install first.
"""

import argparse
import json
import os
import subprocess
from datetime import datetime, timedelta
from pathlib import Path
from statistics import fmean
from typing import Any

METHODS = ["occam", "ets", "auto.arima"]
Scores = dict[str, tuple[float, float]]  # each method's MASE and coverage


def time_of(step: int, period: int) -> str:
    if period in (4, 12):
        return f"{1900 + step // period}-{step % period * 12 // period + 1:02}"
    return str(datetime(2000, 6, 5) + timedelta(hours=step)) if period == 24 else str(step)


def add_occam(occam: str, series: dict[str, Any]) -> None:
    rows = [f"{origin['cut']},{time_of(step, series['period'])},{value}"
            for origin in series["origins"] for step, value in enumerate(series["values"][:origin["cut"]])]
    command = [occam, "forecast", "-", "--by", "cut", "--time", "t", "--horizon", str(series["horizon"]), "--format", "json"]
    out = subprocess.run(command, input="\n".join(["cut,t,y", *rows]), text=True, capture_output=True, check=True)
    forecasts = json.loads(out.stdout)["tables"]["forecast"]
    for origin in series["origins"]:
        origin["occam"] = {key: [row[key] for row in forecasts if row["cut"] == str(origin["cut"])] for key in ("median", "lower", "upper")}


def score(series: dict[str, Any], method: str) -> tuple[float, float]:
    errors, covered = [], []
    for origin in series["origins"]:
        past, forecast = series["values"][:origin["cut"]], origin[method]
        scale = fmean(abs(b - a) for a, b in zip(past, past[series["period"]:]))
        for step, y in enumerate(series["values"][origin["cut"]:][:series["horizon"]]):
            errors.append(abs(y - forecast["median"][step]) / scale)
            covered.append(forecast["lower"][step] <= y <= forecast["upper"][step])
    return fmean(errors), fmean(covered)


def print_row(name: str, group: list[Scores]) -> None:
    errors = [f"{fmean(scores[method][0] for scores in group):.3f}" for method in METHODS]
    coverages = [f"{fmean(scores[method][1] for scores in group):.1%}" for method in METHODS]
    print("|", " | ".join([name, str(len(group)), *errors, *coverages]), "|")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("occam")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--half", choices=["first", "second"], help="score only this half")
    parser.add_argument("--each", action="store_true", help="add a row for each series")
    args = parser.parse_args()
    args.folder.mkdir(parents=True, exist_ok=True)
    peers = Path(os.environ.get("PEERS", Path.home() / ".cache/occam-peers"))
    subprocess.run([peers / "r/bin/Rscript", Path(__file__).with_suffix(".R"), args.folder], check=True,
                   env=os.environ | {"R_LIBS": str(peers / "series/lib/R/library")})
    groups: dict[str, list[Scores]] = {name: [] for name in ("all", "first", "second", "yearly", "quarterly", "monthly", "finer", "stock")}
    for path in sorted(args.folder.glob("*.json")):
        series = json.loads(path.read_text())
        if args.half in (None, series["half"]):
            add_occam(args.occam, series)
            scores = {method: score(series, method) for method in METHODS}
            for name in ["all", series["half"], series["kind"]] + [path.stem] * args.each:
                groups.setdefault(name, []).append(scores)
    print("| series | number |", *(f"{what}: {method} |" for what in ("MASE", "coverage") for method in METHODS))
    print("| --- " * 8 + "|")
    for name, group in groups.items():
        if group:
            print_row(name, group)


if __name__ == "__main__":
    main()
