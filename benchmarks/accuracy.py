"""Ranks AutoBoomer, for each of its targets, against the peer, boosted trees, forests and SVMs.

    WORKBENCH_DATA=... uv run --with catboost python benchmarks/accuracy.py [--cache FOLDER]

Everything learns on one thread. For F1, the forests and SVMs get a threshold that is tuned for micro F1
out of fold. AutoBoomer was designed on the "development" half alone. With --time, the script instead times
it beside one example-wise fit of the peer; run that on an idle machine.
"""

import argparse
import sys
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import peer
from scipy import sparse
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, LinearSVC
from threadpoolctl import threadpool_limits

import workbench as wb
from workbench.common.files import atomic_path
from workbench.data.one_hot import one_hot
from workbench.evaluation.significance import mean_ranks

HALVES = {
    "development": ["emotions", "yeast", "scene", "medical-mulan", "enron", "slashdot"],
    "held-out": ["birds", "image", "flags", "genbase-mulan", "langlog", "eukaryote-go"],
}
DENSE = ["emotions", "yeast", "scene", "birds", "image"]
SPLIT_HERE = {"langlog"}  # two thirds for training, drawn with the seed
TARGETS = ["hamming_loss", "subset_01_loss", "micro_f1", "example_f1"]
SEED = 1
EXAMPLE_WISE = {"loss": "logistic-non-decomposable"}
# XGBoost's default min_child_weight of 1 would keep it from learning rare labels and labelsets.
TREES = {"max_depth": 6, "min_child_weight": 0.1, "colsample_bytree": 0.5, "max_bin": 64, "nthread": 1}


def split(name: str) -> tuple[wb.Dataset, wb.Dataset]:
    if name not in SPLIT_HERE:
        return wb.load(name, split="train"), wb.load(name, split="test")
    data = wb.load(name)
    train, test = np.split(
        np.random.default_rng(SEED).permutation(data.n_examples), [2 * data.n_examples // 3]
    )
    return data.subset(train), data.subset(test)


def boosted_trees(X, y, X_test, rounds: int, **parameters) -> np.ndarray:
    import xgboost

    booster = xgboost.train({**TREES, **parameters, "seed": SEED}, xgboost.DMatrix(X, y), rounds)
    return booster.predict(xgboost.DMatrix(X_test))


def one_label(X, y, X_test) -> np.ndarray:
    if y.min() == y.max():
        return np.full(X_test.shape[0], y[0])
    return (boosted_trees(X, y, X_test, 200, objective="binary:logistic", eta=0.1) > 0.5).astype(int)


def binary_relevance(X, Y, X_test) -> np.ndarray:
    return np.column_stack([one_label(X, y, X_test) for y in Y.T])


def classifier_chain(X, Y, X_test) -> np.ndarray:
    """The commonest label comes first."""
    predictions = np.zeros((X_test.shape[0], Y.shape[1]), dtype=int)
    for label in np.argsort(-Y.sum(axis=0), kind="stable"):
        predictions[:, label] = one_label(X, Y[:, label], X_test)
        X, X_test = with_column(X, Y[:, [label]]), with_column(X_test, predictions[:, [label]])
    return predictions


def with_column(X, column: np.ndarray):
    return (
        sparse.hstack([X, sparse.csr_array(column)], format="csr") if sparse.issparse(X) else np.c_[X, column]
    )


def label_powerset(X, Y, X_test) -> np.ndarray:
    labelsets, classes = np.unique(Y, axis=0, return_inverse=True)
    best = boosted_trees(
        X, classes, X_test, 100, objective="multi:softmax", num_class=len(labelsets), eta=0.15
    )
    return labelsets[best.astype(int)]


def cat_boost(X, Y, X_test) -> np.ndarray:
    from catboost import CatBoostClassifier

    varies = Y.min(axis=0) < Y.max(axis=0)
    options = {"rsm": min(1, 30 / X.shape[1] + 0.05), "border_count": 32, "learning_rate": 0.1}
    quiet = {"thread_count": 1, "verbose": False, "allow_writing_files": False}
    model = CatBoostClassifier(400, loss_function="MultiLogloss", random_seed=SEED, **options, **quiet)
    predictions = np.tile(Y[0], (X_test.shape[0], 1))
    X, X_test = (sparse.csr_matrix(part) if sparse.issparse(part) else part for part in (X, X_test))
    predictions[:, varies] = model.fit(X, Y[:, varies]).predict(X_test)
    return predictions


def scaled(svm, X):
    return make_pipeline(
        TfidfTransformer() if sparse.issparse(X) else StandardScaler(), OneVsRestClassifier(svm)
    )


WITH_THRESHOLDS = {
    "random forest": lambda X: RandomForestClassifier(300, random_state=SEED),
    "extra trees": lambda X: ExtraTreesClassifier(300, random_state=SEED),
    "RBF SVM": partial(scaled, SVC()),
    "linear SVM": partial(scaled, LinearSVC(random_state=SEED)),
}


def plain(make, X, Y, X_test) -> np.ndarray:
    return make(X).fit(X, Y).predict(X_test)


def thresholded(make, X, Y, X_test) -> np.ndarray:
    return wb.Thresholded(make(X), folds=3, random_state=SEED).fit(X, Y).predict(X_test)


def peer_boomer(parameters: dict, X, Y, X_test) -> np.ndarray:
    """Without the constant features, among which the peer learns nothing on genbase."""
    spread = X.max(axis=0) - X.min(axis=0)
    kept = np.flatnonzero(spread.toarray() if sparse.issparse(spread) else spread)
    return peer.run("Boomer", {**parameters, "random_state": SEED}, X[:, kept], Y, X_test[:, kept])[2]


RIVALS = {
    "peer label-wise": partial(peer_boomer, {}),
    "peer example-wise": partial(peer_boomer, EXAMPLE_WISE),
    "XGBoost BR": binary_relevance,
    "XGBoost CC": classifier_chain,
    "XGBoost LP": label_powerset,
    "CatBoost": cat_boost,
    **{title: partial(plain, make) for title, make in WITH_THRESHOLDS.items()},
}
FOR_F1 = {title: partial(thresholded, make) for title, make in WITH_THRESHOLDS.items()}


def cached(folder: Path | None, stem: str, compute: Callable[[], np.ndarray]) -> np.ndarray:
    if folder is None:
        return compute()
    path = folder / f"{stem}.npy"
    if not path.exists():
        predictions = compute().astype(np.int8)
        with atomic_path(path) as temporary, open(temporary, "wb") as file:
            np.save(file, predictions)
    return np.load(path)


def rival_predictions(name: str, train: wb.Dataset, test: wb.Dataset, folder: Path | None) -> list[dict]:
    """Return the predictions for the losses, and those that replace them for F1."""
    X, X_test = (one_hot(part.X, train.categories) for part in (train, test))
    return [
        {
            title: cached(folder, f"{name} {title}{suffix}", partial(rival, X, train.Y, X_test))
            for title, rival in rivals.items()
        }
        for rivals, suffix in ((RIVALS, ""), (FOR_F1, " for F1"))
    ]


def score(name: str, folder: Path | None) -> pd.DataFrame:
    """Return a row per target and a column per learner."""
    train, test = split(name)
    rivals, for_f1 = rival_predictions(name, train, test, folder)
    model = wb.AutoBoomer(random_state=SEED, progress=False).fit(train)
    rows = {}
    for target in TARGETS:
        predictions = {"AutoBoomer": model.set_params(target=target).predict(test), **rivals}
        predictions |= for_f1 if target.endswith("f1") else {}
        rows[target] = {title: wb.measures.get(target)(test.Y, p) for title, p in predictions.items()}
    print(f"{name}: {len(model.rules_):,} rules", file=sys.stderr)
    return pd.DataFrame.from_dict(rows, orient="index")


def report(title: str, scores: dict[str, pd.DataFrame], details: bool) -> None:
    ranks = {}
    for target in TARGETS:
        table = pd.DataFrame({name: rows.loc[target] for name, rows in scores.items()}).T
        ranks[target] = mean_ranks(table, wb.measures.get(target).lower_is_better)
        if details:
            print(f"\n{title}: {target} in percent\n{(100 * table).round(2).to_string()}")
    print(f"\n{title}: mean ranks over {len(scores)} datasets")
    print(pd.DataFrame(ranks).loc[["AutoBoomer", *RIVALS]].round(2).to_string(), flush=True)


def time_beside_peer(names: list[str]) -> None:
    print(f"{'':12}{'AutoBoomer s':>14}{'peer s':>9}{'ratio':>8}")
    wb.AutoBoomer(max_rules=2).fit(wb.load("weather", split="train"))  # imports are not part of a fit
    for name in names:
        train, test = split(name)
        start = time.perf_counter()
        wb.AutoBoomer(random_state=SEED, progress=False).fit(train)
        ours = time.perf_counter() - start
        theirs = peer.run("Boomer", {**EXAMPLE_WISE, "random_state": SEED}, train.X, train.Y, test.X)[0]
        print(f"{name:12}{ours:14.1f}{theirs:9.1f}{ours / theirs:8.2f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--half", choices=HALVES, help="(default: both)")
    parser.add_argument("--only", nargs="+", metavar="DATASET", help="leave out the other datasets")
    parser.add_argument("--cache", type=Path, metavar="FOLDER", help="keeps the competitors' predictions")
    parser.add_argument("--time", action="store_true", help="time the dense sets instead")
    args = parser.parse_args()
    warnings.filterwarnings("ignore", "Label .* is present in all training examples")
    known = [name for names in HALVES.values() for name in names]
    if unknown := set(args.only or ()) - set(known):
        parser.error(f"no such dataset here: {', '.join(unknown)}")
    wanted = [name for name in HALVES.get(args.half, known) if not args.only or name in args.only]
    with threadpool_limits(1):
        if args.time:
            return time_beside_peer([name for name in wanted if name in DENSE])
        scores = {name: score(name, args.cache) for name in wanted}
    halves = {
        half: {name: scores[name] for name in names if name in scores} for half, names in HALVES.items()
    }
    for half, own in halves.items():
        if own:
            report(half, own, details=True)
    if all(halves.values()):
        report("both halves", scores, details=False)


if __name__ == "__main__":
    main()
