"""classify and its predict, against scikit-learn's naive Bayes."""

from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from scipy import special, stats
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.pipeline import Pipeline, make_pipeline

from .job import JSON, Job, read, workload, write

CLASSES, CHECKED = "abcd", 2000
FIT = ["classify", "in.csv", "--target", "y", "--model", "naive", "--save", "model.json", *JSON]


def labelled(folder: Path, rng: np.random.Generator, scale: float, wider: int) -> tuple[str, Path]:
    """Write normal classes, and the first rows again to predict."""
    rows, columns = int(1_000_000 * scale), 20 + wider
    y = rng.integers(len(CLASSES), size=rows)
    x = rng.normal(0, 0.4, size=(len(CLASSES), columns))[y] + rng.normal(size=(rows, columns))
    write(folder / "some.csv", x[:CHECKED])
    return f"{rows} x {columns}", write(folder / "in.csv", x, y=np.array(list(CLASSES))[y])


def errors(out: pl.DataFrame, path: Path) -> np.ndarray:
    """Return how far the first rows' probabilities are from those of the predictive t."""
    x, y = read(path)
    logs = [np.log(len(part) + 0.5) + stats.t.logpdf(x[:CHECKED], len(part), part.mean(0), part.std(0) * np.sqrt(1 + 1 / len(part))).sum(1)
            for part in (x[y == c] for c in CLASSES)]
    return np.abs(out[:CHECKED].select(f"p_{c}" for c in CLASSES).to_numpy() - special.softmax(logs, axis=0).T)


@workload
def naive(folder: Path, rng: np.random.Generator, scale: float, wider: int) -> Job:
    size, path = labelled(folder, rng, scale, wider)

    def peer() -> GaussianNB:
        table = pl.read_csv(path, schema_overrides={"y": pl.Categorical})
        return GaussianNB().fit(table.drop("y").to_numpy(), table["y"].to_physical().to_numpy())

    return Job(size, 2.5, FIT, "polars + GaussianNB", peer, lambda out, model: out["summary"]["rows"] == model.class_count_.sum(),
               then=(["predict", "model.json", "some.csv"], lambda out, _: errors(out, path).mean() < 0.01))


@workload
def predict(folder: Path, rng: np.random.Generator, scale: float, wider: int) -> Job:
    size, path = labelled(folder, rng, scale, wider)
    model = GaussianNB().fit(*read(path))

    def peer() -> pl.DataFrame:
        table = pl.read_csv(path)
        p = model.predict_proba(table.drop("y").to_numpy())
        decision = pl.Series("decision", model.classes_.astype(str)).gather(p.argmax(1))
        table.with_columns(decision, *(pl.Series(f"p_{c}", p[:, k]) for k, c in enumerate(model.classes_))).write_csv(folder / "peer.csv")
        return table

    def agrees(out: pl.DataFrame, table: pl.DataFrame) -> bool:
        return out.height == table.height and {*table.columns, "decision"} <= set(out.columns) and errors(out, path).max() < 1e-6

    return Job(size, 3, ["predict", "model.json", "in.csv"], "polars + GaussianNB", peer, agrees, [[*FIT, "--no-select"]])


@workload
def text(folder: Path, rng: np.random.Generator, scale: float, wider: int) -> Job:
    rows, length, words, path = int(200_000 * scale), 60 + 5 * wider, 50_000, folder / "in.csv"
    vocabulary = np.array(["".join(rng.choice(list("etaoinshrdlucmfw"), rng.integers(2, 10))) for _ in range(words)])
    y, shape = rng.integers(5, size=CHECKED + rows), (CHECKED + rows, length)
    ranks = rng.zipf(1.2, size=shape) + np.where(rng.random(shape) < 0.1, 100 * y[:, None], 0)
    texts = pl.DataFrame({"body": [" ".join(row) for row in vocabulary[ranks % words]], "y": np.array(list("abcde"))[y]})
    some = texts[:CHECKED]
    some.drop("y").write_csv(folder / "some.csv")
    texts[CHECKED:].write_csv(path)

    def peer() -> Pipeline:
        table = pl.read_csv(path)
        return make_pipeline(CountVectorizer(), MultinomialNB()).fit(table["body"].to_list(), table["y"].to_numpy())

    def as_accurate(out: Any, model: Pipeline) -> bool:
        truth = some["y"].to_numpy()
        return (out["decision"].to_numpy() == truth).mean() >= model.score(some["body"].to_list(), truth) - 0.02 / min(1, scale) ** 0.5

    return Job(f"{rows} texts of {length} words", 15, [*FIT, "--text", "body"], "CountVectorizer + MultinomialNB", peer,
               lambda out, _: out["summary"]["rows"] == rows, then=(["predict", "model.json", "some.csv"], as_accurate))
