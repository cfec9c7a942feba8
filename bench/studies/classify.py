"""Held-out log loss of `occam classify` against scikit-learn, on real tables.

    $PEERS/py/bin/python bench/studies/classify.py [--occam PATH] [--cache FOLDER] [--model auto] [TABLE...]

Each table, cut to 5,000 rows, is split into five stratified folds. The peers get the preparation that they need:
gaps filled with the mean, levels as indicators, and columns standardised. Probabilities are floored at 1e-15.
"""

import argparse
import io
import json
import os
import subprocess
import tempfile
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn import datasets
from sklearn.base import BaseEstimator
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegressionCV
from sklearn.model_selection import StratifiedKFold
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

RSCRIPT = Path(os.environ.get("PEERS", Path.home() / ".cache/occam-peers")) / "r/bin/Rscript"
MOST_ROWS, FOLDS = 5000, 5

# name: R's package and data set, the target, and an expression for the rows and columns to keep of d
FROM_R = {
    "banknote": ("mclust", "banknote", "Status", "d"),
    "biopsy": ("MASS", "biopsy", "class", "d[-1]"),
    "birthwt": ("MASS", "birthwt", "low", "transform(d[-10], race=factor(race))"),
    "boston-rare": ("mlbench", "BostonHousing", "chas", "d"),
    "cars93": ("MASS", "Cars93", "Type", "d[-c(1, 2, 27)]"),
    "crabs": ("MASS", "crabs", "form", "data.frame(form=paste(d$sp, d$sex), d[4:8])"),
    "dna": ("mlbench", "DNA", "Class", "d"),
    "dna-wide": ("mlbench", "DNA", "Class", "d[1:120, ]"),
    "fish": ("rrcov", "fish", "Species", "d"),
    "fruit-wide": ("rrcov", "fruit", "cultivar", "d[seq(1, nrow(d), 10), ]"),
    "glass": ("mlbench", "Glass", "Type", "d"),
    "house-votes": ("mlbench", "HouseVotes84", "Class", "d"),
    "ionosphere": ("mlbench", "Ionosphere", "Class", "d"),
    "letters": ("mlbench", "LetterRecognition", "lettr", "d"),
    "letters-rare": ("mlbench", "LetterRecognition", "q", "data.frame(q=d$lettr == 'Q', d[-1])"),
    "melanoma": ("MASS", "Melanoma", "status", "d[-1]"),
    "octane-wide": ("rrcov", "octane", "high", "data.frame(high=d$y > median(d$y), d[-1])"),
    "olitos": ("rrcov", "olitos", "grp", "d"),
    "pima": ("mlbench", "PimaIndiansDiabetes2", "diabetes", "d"),
    "satellite": ("mlbench", "Satellite", "classes", "d"),
    "shuttle": ("mlbench", "Shuttle", "Class", "d"),
    "sonar": ("mlbench", "Sonar", "Class", "d"),
    "soybean": ("mlbench", "Soybean", "Class", "d"),
    "survey": ("MASS", "survey", "Sex", "d[!is.na(d$Sex), ]"),
    "thyroid": ("mclust", "thyroid", "Diagnosis", "d"),
    "vehicle": ("mlbench", "Vehicle", "Class", "d"),
    "vowel": ("mlbench", "Vowel", "Class", "d"),
    "zoo": ("mlbench", "Zoo", "type", "d"),
}
BUNDLED = ["breast_cancer", "digits", "iris", "wine"]


def load(name: str) -> pd.DataFrame:
    """Return a table whose target is y. Classes too rare to be in every fold are dropped."""
    if name in BUNDLED:
        table = getattr(datasets, f"load_{name}")(as_frame=True).frame.rename(columns={"target": "y"})
    else:
        package, data, target, keep = FROM_R[name]
        script = (f"data({data}, package='{package}'); d <- {data}; d <- {keep}; names(d)[names(d) == '{target}'] <- 'y';"
                  "d[] <- lapply(d, function(x) if (is.numeric(x)) x else ifelse(is.na(x), NA, paste0('_', x)));"
                  "write.csv(d, row.names=FALSE)")
        table = pd.read_csv(io.BytesIO(subprocess.run([RSCRIPT, "-e", script], check=True, capture_output=True).stdout))
    table["y"] = "c" + table["y"].factorize(sort=True)[0].astype(str).astype(object)
    table = table.sample(min(len(table), MOST_ROWS), random_state=0)
    return table[table.groupby("y")["y"].transform("size") >= FOLDS]


def splits(table: pd.DataFrame) -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
    for train, test in StratifiedKFold(FOLDS, shuffle=True, random_state=0).split(table, table["y"]):
        yield table.iloc[train], table.iloc[test]


def log_loss(probabilities: pd.DataFrame, truth: pd.Series) -> float:
    of_truth = probabilities.to_numpy()[np.arange(len(truth)), probabilities.columns.get_indexer(truth)]
    return float(-np.log(np.maximum(of_truth, 1e-15)).mean())


def peer_loss(model: BaseEstimator, train: pd.DataFrame, test: pd.DataFrame) -> float:
    columns = make_column_transformer(
        (SimpleImputer(), make_column_selector(dtype_include="number")),
        (OneHotEncoder(drop="if_binary", handle_unknown="ignore", sparse_output=False), make_column_selector(dtype_exclude="number")))
    fit = make_pipeline(columns, StandardScaler(), model).fit(train.drop(columns="y"), train["y"])
    return log_loss(pd.DataFrame(fit.predict_proba(test.drop(columns="y")), columns=fit.classes_), test["y"])


def peer_losses(table: pd.DataFrame) -> list[float]:
    peers = [GaussianNB(), LinearDiscriminantAnalysis(), LogisticRegressionCV(scoring="neg_log_loss", max_iter=500)]
    with warnings.catch_warnings(action="ignore"):
        return [float(np.mean([peer_loss(model, *split) for split in splits(table)])) for model in peers]


def occam_loss(occam: str, model: str, train: pd.DataFrame, test: pd.DataFrame) -> tuple[float, str]:
    """Return the loss, and the model that was kept."""
    def run(*args: str, rows: pd.DataFrame) -> bytes:
        return subprocess.run([occam, *args], input=rows.to_csv(index=False).encode(), check=True, capture_output=True).stdout

    with tempfile.TemporaryDirectory() as folder:
        fit = run("classify", "-", "--target", "y", "--model", model, "--save", f"{folder}/fit", "--format", "json", rows=train)
        answers = pd.read_csv(io.BytesIO(run("predict", f"{folder}/fit", "-", rows=test)))
    probabilities = answers.filter(regex=r"^p_c\d+$").rename(columns=lambda name: name[2:])
    return log_loss(probabilities, test["y"]), json.loads(fit)["summary"]["model"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("tables", nargs="*", default=sorted([*FROM_R, *BUNDLED]))
    parser.add_argument("--occam", default="occam")
    parser.add_argument("--model", default="auto")
    parser.add_argument("--cache", type=Path, help="keep the tables and the peers' losses here")
    args = parser.parse_args()
    cache = args.cache or Path(tempfile.mkdtemp())
    print("| table | rows | columns | classes | GaussianNB | LDA | LogisticRegressionCV | best of those | occam | its usual choice |")
    print("| --- |" + " ---: |" * 8 + " --- |")
    cache.mkdir(parents=True, exist_ok=True)
    rows = []
    for name in args.tables:
        data, peers = cache / f"{name}.csv", cache / f"{name}.json"
        if not peers.exists():
            load(name).to_csv(data, index=False)
            peers.write_text(json.dumps(peer_losses(pd.read_csv(data))))
        table, theirs = pd.read_csv(data), json.loads(peers.read_text())
        losses, kept = zip(*(occam_loss(args.occam, args.model, *split) for split in splits(table)), strict=True)
        rows.append([*theirs, min(theirs), np.mean(losses)])
        cells = [name, len(table), table.shape[1] - 1, table["y"].nunique(), *(f"{v:.3f}" for v in rows[-1]), max(kept, key=kept.count)]
        print("|", " | ".join(map(str, cells)), "|", flush=True)
    print("| **mean** | | | |", " | ".join(f"{v:.3f}" for v in np.mean(rows, axis=0)), "| |")


if __name__ == "__main__":
    main()
