"""Time every interface that users call, at a usual size and at ten times that, beside its peer.

    python benchmarks/interfaces.py [NAME ...] [--scale 1]

A name selects the cases that contain it: `load`, `predict`, `report`. Everything runs on one thread, on
generated data. A quick call is repeated for half a second, and its best time counts. Growth is the
ratio of the two sizes' times, so above 10 a case is worse than linear.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from iterstrat.ml_stratifiers import MultilabelStratifiedKFold
from matplotlib.figure import Figure
from scipy import io, sparse, stats
from scipy.io.arff import loadarff
from sklearn import metrics
from sklearn.datasets import dump_svmlight_file, load_svmlight_file
from sklearn.dummy import DummyClassifier
from sklearn.model_selection import cross_validate
from sklearn.multioutput import MultiOutputClassifier
from sklearn.tree import DecisionTreeClassifier
from threadpoolctl import threadpool_limits
from xgboost import DMatrix, XGBClassifier

import workbench as wb
from workbench.data.splits.folds import split
from workbench.evaluation.fold import Fold

N_FEATURES, N_LABELS, N_LEARNERS, N_FOLDS = 20, 6, 10, 5
LEAST_SECONDS = 0.5

Call = Callable[[], Any]


class Case(NamedTuple):
    """`prepare` is not timed. It returns our call, and the peer's if there is one."""

    name: str
    size: str
    prepare: Callable[[], Call | tuple[Call, Call]]
    peer: str = ""


class Inputs:
    """The data of one size. Each part is made when a case first needs it."""

    def __init__(self, scale: float, folder: Path) -> None:
        self.scale, self.folder = scale, folder
        self.n_rows, self.n_datasets = self.scaled(3000, 60), self.scaled(3, 2)
        self._models: dict[str, Any] = {}

    def scaled(self, usual: int, least: int) -> int:
        return max(round(usual * self.scale), least)

    @cached_property
    def frame(self) -> pd.DataFrame:
        rng = np.random.default_rng(0)
        X = rng.normal(size=(self.n_rows, N_FEATURES)).round(4)
        Y = X[:, :N_LABELS] + X[:, 1 : N_LABELS + 1] + rng.normal(0, 0.5, (self.n_rows, N_LABELS)) > 1
        return pd.DataFrame(X).add_prefix("x").join(pd.DataFrame(Y.astype(int)).add_prefix("y"))

    @cached_property
    def data(self) -> wb.Dataset:
        return wb.load(self.frame, labels=-N_LABELS)

    @cached_property
    def arrays(self) -> tuple[np.ndarray, np.ndarray]:
        return self.data.X, self.data.Y.astype(int)

    def fitted(self, name: str) -> Any:
        if name not in self._models:
            self.fit(name)
        return self._models[name]

    def fit(self, name: str) -> None:
        self._models[name] = LEARNERS[name]().fit(*self.arrays)

    @cached_property
    def folds(self) -> list[Fold]:
        folds = []
        for number in range(self.n_datasets * N_FOLDS):
            Y, _, _ = outcome(100, N_LABELS, 0.3, number)
            rng, (dataset, fold) = np.random.default_rng(number), divmod(number, N_FOLDS)
            rows = {"test_rows": np.arange(100) + 100 * fold, "truth": Y, "n_train": 400, "fold": fold + 1}
            for learner in range(N_LEARNERS):
                S = (Y + rng.random(Y.shape) * (2 + learner / 10)) / (3 + learner / 10)
                said = {"predictions": (S > 0.5).astype(np.int8), "scores": S, "fit_time": rng.random()}
                folds.append(Fold(f"data {dataset}", f"learner {learner}", **rows, **said))
        return folds

    def anew(self, use: Callable[[wb.Results], Any]) -> Callable[[], Call]:
        """Prepare a call on results that have not been measured yet, as they come from a store."""
        return lambda: partial(lambda folds: use(wb.Results(map(replace, folds))), self.folds)

    @cached_property
    def results(self) -> wb.Results:
        results = wb.Results(self.folds)
        results.score_table()
        return results


LEARNERS: dict[str, Callable[[], Any]] = {
    "Boomer": partial(wb.Boomer, n_jobs=1, progress=False),
    "SeCo": partial(wb.SeCo, n_jobs=1, progress=False),
    "BR": lambda: wb.baselines.BinaryRelevance(),
    "LP": lambda: wb.baselines.LabelPowerset(),
    "XGBoost": partial(XGBClassifier, n_jobs=1),
    "scikit-learn": lambda: MultiOutputClassifier(DecisionTreeClassifier()),
}
PEERS = {"Boomer": "XGBoost", "SeCo": "", "BR": "scikit-learn", "LP": ""}


def outcome(n_rows: int, n_labels: int, density: float, seed: int = 0) -> tuple[np.ndarray, ...]:
    rng = np.random.default_rng(seed)
    Y = (rng.random((n_rows, n_labels)) < density).astype(np.int8)
    S = 0.3 * Y + 0.7 * rng.random(Y.shape) ** 8
    return Y, (S > 0.5).astype(np.int8), S


def loading(own: Inputs) -> Iterator[Case]:
    def prepare(suffix: str, write: Callable[[Path], Any], peer: Any, **options: Any) -> Any:
        write(path := own.folder / f"data.{suffix}")
        ours = partial(wb.load, path, progress=False, **options)
        return (ours, partial(peer, path)) if peer else ours

    def table(suffix: str, writer: str, peer: Any, n_rows: int) -> Case:
        def write(path: Path) -> None:
            getattr(own.frame[:n_rows], writer)(path, index=False)

        return Case(
            f"load {suffix}",
            f"{n_rows:,} rows",
            partial(prepare, suffix, write, peer, labels=-N_LABELS),
            "pandas",
        )

    def write_libsvm(path: Path) -> None:
        dump_svmlight_file(own.arrays[0], sparse.csr_matrix(own.arrays[1]), str(path), multilabel=True)

    rows = f"{own.n_rows:,} rows"
    yield table("csv", "to_csv", pd.read_csv, own.n_rows)
    yield table("xlsx", "to_excel", pd.read_excel, max(own.n_rows // 10, 60))
    yield table("parquet", "to_parquet", pd.read_parquet, own.n_rows)
    yield Case("load DataFrame", rows, lambda: partial(wb.load, own.frame, labels=-N_LABELS))
    yield Case("load arff", rows, lambda: prepare("arff", own.data.to_arff, loadarff), "SciPy")
    yield Case(
        "load sparse arff", rows, lambda: prepare("arff", partial(own.data.to_arff, sparse=True), None)
    )
    yield Case(
        "load mat",
        rows,
        lambda: prepare(
            "mat", lambda path: io.savemat(path, dict(zip("XY", own.arrays, strict=True))), io.loadmat
        ),
        "SciPy",
    )
    read_libsvm = partial(load_svmlight_file, multilabel=True)
    yield Case("load libsvm", rows, lambda: prepare("svm", write_libsvm, read_libsvm), "scikit-learn")
    yield Case("write arff", rows, lambda: partial(own.data.to_arff, own.folder / "written.arff"))


def learning(own: Inputs) -> Iterator[Case]:
    def both(name: str, call: Callable[[str], Call]) -> Callable[[], Any]:
        return lambda: (call(name), call(PEERS[name])) if PEERS[name] else call(name)

    def predicting(n_rows: int, name: str) -> Call:
        return partial(own.fitted(name).predict, own.arrays[0][:n_rows])

    def explaining() -> tuple[Call, Call]:
        row, trees = own.arrays[0][:1], own.fitted("XGBoost").get_booster()
        return partial(own.fitted("Boomer").explain, row), lambda: trees.predict(
            DMatrix(row), pred_contribs=True
        )

    def saving() -> tuple[Call, Call]:
        return partial(own.fitted("Boomer").save, ours), partial(own.fitted("XGBoost").save_model, theirs)

    def opening() -> tuple[Call, Call]:
        for save in saving():
            save()
        return partial(wb.load_model, ours), lambda: XGBClassifier().load_model(theirs)

    rows, ours, theirs = f"{own.n_rows:,} rows", own.folder / "model.json", own.folder / "trees.json"
    for name, peer in PEERS.items():
        yield Case(f"fit {name}", rows, both(name, lambda which: partial(own.fit, which)), peer)
        yield Case(f"predict many {name}", rows, both(name, partial(predicting, own.n_rows)), peer)
        yield Case(f"predict one {name}", f"fitted on {rows}", both(name, partial(predicting, 1)), peer)
    yield Case("explain", f"fitted on {rows}", explaining, "XGBoost")
    yield Case("show rules", f"fitted on {rows}", lambda: own.fitted("Boomer").rules_._repr_html_)
    yield Case("save model", f"fitted on {rows}", saving, "XGBoost")
    yield Case("load model", f"fitted on {rows}", opening, "XGBoost")


def splitting(own: Inputs) -> Iterator[Case]:
    def prepare(n_rows: int, n_labels: int, density: float) -> tuple[Call, Call]:
        Y = outcome(n_rows, n_labels, density)[0]
        data = replace(own.data.subset(range(n_rows)), Y=Y * 1.0, label_names=list(map(str, range(n_labels))))
        peer = MultilabelStratifiedKFold(10, shuffle=True, random_state=0)
        return lambda: list(split(data)), lambda: list(peer.split(data.X, Y))

    def comparing() -> tuple[Call, Call]:
        ours = partial(wb.compare, {"prior": DummyClassifier()}, own.data, n_jobs=1, progress=False)
        return ours, partial(cross_validate, DummyClassifier(), *own.arrays, cv=10)

    for name, shape in (
        ("rows", (own.n_rows, N_LABELS, 0.3)),
        ("labels", (min(own.n_rows, 2000), own.scaled(200, 20), 0.01)),
    ):
        yield Case(
            f"split many {name}", f"{shape[0]:,} × {shape[1]:,}", partial(prepare, *shape), "iterstrat"
        )
    yield Case("compare overhead", f"{own.n_rows:,} rows", comparing, "scikit-learn")


def measuring(own: Inputs) -> Iterator[Case]:
    def some(n_rows: int) -> tuple[Call, Call]:
        Y, P, S = outcome(n_rows, N_LABELS, 0.3)

        def peer() -> None:
            metrics.hamming_loss(Y, P), metrics.f1_score(Y, P, average="macro")
            metrics.label_ranking_loss(Y, S), metrics.roc_auc_score(Y, S)

        names = "hamming_loss", "macro_f1", "ranking_loss", "macro_auroc"
        return partial(wb.measures.evaluate, Y, P, S, measures=names), peer

    def every(*shape: Any) -> Call:
        return partial(wb.measures.evaluate, *outcome(*shape))

    yield Case("measures, four", f"{own.n_rows:,} × {N_LABELS}", partial(some, own.n_rows), "scikit-learn")
    for name, shape in (
        ("rows", (own.scaled(100_000, 60), N_LABELS, 0.3)),
        ("labels", (2000, own.scaled(500, 5), 0.01)),
    ):
        yield Case(f"measures, all, many {name}", f"{shape[0]:,} × {shape[1]:,}", partial(every, *shape))


def analysing(own: Inputs) -> Iterator[Case]:
    def friedman() -> tuple[Call, Call]:
        table = own.results.table()
        return partial(wb.friedman, table), partial(stats.friedmanchisquare, *table.to_numpy().T)

    def published() -> Call:
        own.results.table().to_csv(path := own.folder / "published.csv")
        return lambda: own.results + wb.read_published(path, "hamming_loss")

    def figure(draw: Callable[..., Any]) -> Callable[[wb.Results], None]:
        return lambda results: wb.plots.save_figure(draw(results), own.folder / "figure.pdf")

    blank = wb.plots.blank_axes
    on_measured: dict[str, Callable[[wb.Results], Any]] = {
        "test Wilcoxon": lambda r: r.wilcoxon(),
        "test Bayesian": lambda r: r.bayesian_signed_rank("hamming_loss", *r.learners[:2], rope=0.01),
        "table as LaTeX": lambda r: r.score_table().to_latex(),
        "table with marks": lambda r: r.score_table("hamming_loss", control=r.learners[0]).to_markdown(),
        "table of pairs": lambda r: r.pairwise_table().to_html(),
        "figure of ranks": figure(lambda r: r.plot_ranks(ax=blank())),
        "figure of pairs": figure(lambda r: r.plot_pairwise(ax=blank())),
        "figure of dependence": figure(lambda r: r.plot_dependence(r.datasets[0], ax=blank())),
        "figure overview": figure(lambda r: r.plot_overview(figure=Figure())),
    }
    size = f"{own.n_datasets} × {N_LEARNERS} × {N_FOLDS} folds"
    yield Case("test Friedman", size, friedman, "SciPy")
    for name, use in on_measured.items():
        yield Case(name, size, partial(lambda use: partial(use, own.results), use))
    yield Case("read_published", size, published)
    yield Case("to_arff", size, own.anew(lambda r: r.to_arff(own.folder / "results.arff")))
    yield Case("report", size, own.anew(lambda r: r.report(own.folder / "report.html")))


def shell(own: Inputs) -> Iterator[Case]:
    def python(code: str, *arguments: object) -> Call:
        command = [sys.executable, "-P", "-c", code, *map(str, arguments)]
        return partial(subprocess.run, command, check=True, stdout=subprocess.DEVNULL)

    workbench = partial(python, "import sys, workbench.cli; sys.exit(workbench.cli.main())")

    def converting() -> Call:
        own.data.to_arff(path := own.folder / "shell.arff")
        return workbench("convert", path, own.folder / "converted.arff", "--force")

    yield Case("shell --help", "", lambda: (workbench("--help"), python("pass")), "Python")
    yield Case(
        "shell import",
        "",
        lambda: (python("from workbench import Boomer"), python("import xgboost")),
        "XGBoost",
    )
    yield Case("shell convert", f"{own.n_rows:,} rows", converting)


def seconds(call: Call) -> float:
    times: list[float] = []
    while sum(times) < LEAST_SECONDS:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return min(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", metavar="NAME")
    parser.add_argument("--scale", type=float, default=1, help="a factor on both sizes")
    args = parser.parse_args()
    os.environ["OMP_NUM_THREADS"] = "1"  # for the shell's cases
    with tempfile.TemporaryDirectory() as folder, threadpool_limits(1):
        sizes = [Inputs(args.scale * factor, Path(folder)) for factor in (1, 10)]
        groups = loading, learning, splitting, measuring, analysing, shell
        pairs = [pair for group in groups for pair in zip(*map(group, sizes), strict=True)]
        chosen = [p for p in pairs if any(name.lower() in p[0].name.lower() for name in args.names or [""])]
        if not chosen:
            parser.error(f"no case has such a name; there are: {'; '.join(p[0].name for p in pairs)}")
        print(f"{'Case':28}{'Size':24}{'ms':>10}{'Growth':>8}  {'Peer':14}{'ms':>10}{'Ours / peer':>13}")
        for pair in chosen:
            before = None
            for case in pair if pair[0].size else pair[:1]:
                calls = case.prepare()
                ours, *theirs = map(seconds, calls if isinstance(calls, tuple) else [calls])
                growth = f"{ours / before:.1f}" if before else ""
                peer = "".join(f"  {case.peer:14}{1000 * t:10.2f}{ours / t:13.2f}" for t in theirs)
                print(f"{case.name:28}{case.size:24}{1000 * ours:10.2f}{growth:>8}{peer}", flush=True)
                before = ours


if __name__ == "__main__":
    main()
