"""Held-out accuracy and log loss of `occam classify --text` against scikit-learn's MultinomialNB.

Usage: text.py OCCAM. It fetches Debian's packages fortunes, fortunes-ru and r-cran-modeldata with `apt-get download`.
"""

import csv
import io
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.metrics import accuracy_score, balanced_accuracy_score, log_loss
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.naive_bayes import MultinomialNB

PEERS = Path(os.environ.get("PEERS", Path.home() / ".cache/occam-peers"))
Rows = list[tuple[str, str]]  # class and text


def debian(package: str) -> Path:
    """Unpacks a package beside the peers, once."""
    folder = PEERS / "debian" / package
    if not (folder / "usr").exists():
        folder.mkdir(parents=True, exist_ok=True)
        subprocess.run(["apt-get", "download", "-qq", package], cwd=folder, check=True)
        subprocess.run(["dpkg", "-x", next(folder.glob("*.deb")), folder], check=True)
    return folder / "usr"


def fortunes(folder: Path, topics: str) -> Rows:
    return [(topic, " ".join(text.split())) for topic in topics.split()
            for text in (folder / topic).read_text(errors="ignore").split("\n%\n") if text.strip()]


def modeldata(table: str, label: str, text: str) -> Rows:
    data = debian("r-cran-modeldata") / "lib/R/site-library/modeldata/data/Rdata"
    script = f"invisible(lazyLoad('{data}')); write.csv(as.data.frame({table}), row.names=FALSE)"
    out = subprocess.run([PEERS / "r/bin/Rscript", "-e", script], capture_output=True, text=True, check=True).stdout
    return [(row[label], row[text]) for row in csv.DictReader(io.StringIO(out))]


def commonest(rows: Rows, classes: int) -> Rows:
    labels, counts = np.unique([label for label, _ in rows], return_counts=True)
    kept = set(labels[np.argsort(-counts, kind="stable")[:classes]])
    return [row for row in rows if row[0] in kept]


def simulated(sizes: list[int], words: int, informative: int, sd: float, length: int) -> Rows:
    """Zipf's frequencies, of which so many are multiplied by a lognormal factor in each class."""
    rng = np.random.default_rng(1)
    chosen = rng.choice(min(words, 20 * informative), informative, replace=False)
    rows: Rows = []
    for label, size in enumerate(sizes):
        p = 1 / np.arange(3, words + 3)
        p[chosen] *= np.exp(sd * rng.normal(size=informative))
        rows += [(f"c{label}", " ".join(f"w{w}" for w in text)) for text in rng.choice(words, (size, length), p=p / p.sum())]
    return rows


def data_sets() -> Iterator[tuple[str, Rows]]:
    english = debian("fortunes") / "share/games/fortunes"
    yield "fortunes, 16 topics", fortunes(english, "computers songs-poems definitions people science politics work men-women art wisdom "
                                                   "linux law drugs education sports food")
    yield "fortunes, 3 topics", fortunes(english, "computers politics science")
    yield "fortunes, a rare topic", fortunes(english, "people medicine")
    yield "Russian fortunes, 6 topics", fortunes(debian("fortunes-ru") / "share/games/fortunes/ru", "love polit knowledge education book art")
    yield "food reviews, 2 scores", modeldata("rbind(training_data, testing_data)", "score", "review")
    yield "titles in the Tate, 30 artists", commonest(modeldata("tate_text", "artist", "title"), 30)
    yield "simulated, all words differ", simulated([1000] * 5, 5000, 5000, 0.4, 40)
    yield "simulated, 30 words differ", simulated([1000] * 3, 20000, 30, 1.2, 50)
    yield "simulated, 20 to 1", simulated([3000, 150], 5000, 60, 1.5, 40)


def by_occam(occam: str, train: Rows, test: Rows, classes: list[str]) -> np.ndarray:
    with tempfile.TemporaryDirectory() as folder:
        for name, rows in (("train.csv", train), ("test.csv", test)):
            with open(Path(folder, name), "w", newline="") as file:
                csv.writer(file).writerows([("y", "body"), *rows])
        for command in ("classify train.csv --target y --text body --model naive --save fit", "predict fit test.csv"):
            out = subprocess.run([occam, *command.split()], cwd=folder, capture_output=True, text=True, check=True).stdout
    return np.array([[float(row["p_" + c]) for c in classes] for row in csv.DictReader(io.StringIO(out))])


def main(occam: str) -> None:
    print("| data | rows | occam | MultinomialNB | with α by cross-validation |\n| --- | --- | --- | --- | --- |")
    for name, rows in data_sets():
        classes, scores = sorted({label for label, _ in rows}), []
        for seed in range(3):
            train, test = train_test_split(rows, test_size=0.3, random_state=seed, stratify=[label for label, _ in rows])
            (y, texts), (truth, new) = zip(*train), zip(*test)
            counter = CountVectorizer()
            x, x_new = counter.fit_transform(texts), counter.transform(new)
            tuned = GridSearchCV(MultinomialNB(), {"alpha": np.logspace(-2, 1, 10)})
            answers = [by_occam(occam, train, test, classes), *(m.fit(x, y).predict_proba(x_new) for m in (MultinomialNB(), tuned))]
            scores.append([[accuracy_score(truth, np.array(classes)[p.argmax(1)]), balanced_accuracy_score(truth, np.array(classes)[p.argmax(1)]),
                            log_loss(truth, p)] for p in answers])
        print(f"| {name} | {len(rows)} |", *(f"{a:.3f}, {b:.3f}, {loss:.2f} |" for a, b, loss in np.mean(scores, axis=0)), flush=True)


if __name__ == "__main__":
    main(str(Path(sys.argv[1]).resolve()))
