"""MEKA's reports and `-x-out-dir` folders as `Results`."""

import re
import warnings
from collections.abc import Sequence
from dataclasses import replace
from numbers import Real
from os import PathLike
from pathlib import Path
from typing import Literal

import numpy as np

from workbench.common.files import StrPath
from workbench.data import read_arff_table
from workbench.data.arff.rows import open_arff
from workbench.data.opening import DataError, open_lines
from workbench.evaluation.fold import Fold
from workbench.experiments.results import Results
from workbench.interop.meka_measures import MEKA_MEASURES
from workbench.interop.meka_methods import Scores, pair_margins
from workbench.interop.meka_output import MekaOutput, known_labels, parse_output
from workbench.learners.thresholds import top_labels

Threshold = float | Literal["meka"] | None

_FOLD_FILE = re.compile(r"(?:train|test|predictions)-(\d+)\.arff|results-(\d+)\.txt")
_ARFF_DECIMALS = 6
_PRINTED_PRECISION = 0.00051


def read_meka(
    source: StrPath | Sequence[StrPath],
    *,
    learner: str | None = None,
    dataset: str | None = None,
    threshold: Threshold = None,
) -> Results:
    """Read MEKA's results, to be added to others with `+`.

    Parameters
    ----------
    source : path or list of paths
        A folder that `-x-out-dir` filled; a folder from `write_folds`, with MEKA's output for each fold
        saved as `results-0.txt`, `results-1.txt`, ...; or such files themselves, one per fold, in order.
        From `-verbosity 5` on, the output holds the predictions; below, only the printed measures are read.
    learner, dataset : str, optional
        By default the names in the report, such as "BR(J48)".
    threshold : float or "meka", optional
        By default labels are decided fairly from the scores: probabilities and shares of votes are cut at
        0.5, and scores that only rank give each example as many labels as a training example has.
        A number is the cut for all of these. "meka" keeps MEKA's own results, although by default it tunes
        its threshold on the test scores, and compares it with raw vote counts.
    """
    if threshold not in (None, "meka") and not (isinstance(threshold, Real) and 0 <= float(threshold) <= 1):
        raise ValueError(f"threshold must be a number from 0 to 1, or 'meka', not {threshold!r}.")
    paths = [Path(path).expanduser() for path in ([source] if isinstance(source, str | PathLike) else source)]
    if len(paths) == 1 and paths[0].is_dir():
        runs = [path for path in paths[0].iterdir() if re.fullmatch(r"run-\d+", path.name) and path.is_dir()]
        folders = {int(path.name[4:]): path for path in runs} or {1: paths[0]}
        found = [_read_folder(folder, run, threshold) for run, folder in folders.items()]
        folds, planned = [fold for own, _ in found for fold in own], sum(count for _, count in found)
    else:
        folds = [_fold(_read(path), path, 1, n, threshold) for n, path in enumerate(paths, start=1)]
        planned = len(folds)
    if not folds:
        raise DataError("there is no predictions-0.arff or results-0.txt of MEKA's.", source)
    if len(learners := {fold.learner for fold in folds}) > 1:
        raise DataError(f"the folds come from {sorted(learners)}. Read each learner on its own.", source)
    if dataset is None and len(datasets := {fold.dataset for fold in folds}) > 1:
        raise DataError(f"the folds come from {sorted(datasets)}. If that is one dataset, name it.", source)
    cell = dataset or folds[0].dataset, learner or folds[0].learner
    return Results([replace(fold, dataset=cell[0], learner=cell[1]) for fold in folds], {cell: planned})


def _read(path: Path) -> MekaOutput:
    if path.suffix.lower() == ".arff":
        return _with_scores(MekaOutput({}, {}, ""), path)
    with open_lines(path) as lines:
        return parse_output("".join(lines), path)


def _with_scores(output: MekaOutput, path: Path) -> MekaOutput:
    table = read_arff_table(path)
    n_labels = table.shape[1] // 2
    if list(table) != [f"{side}{label}" for side in "YP" for label in range(n_labels)] or table.empty:
        raise DataError("expected true labels Y0, Y1, ... and then scores P0, P1, ...", path)
    try:
        truth, scores = np.hsplit(table.to_numpy(dtype=np.float64), 2)
        truth = known_labels(truth)
    except ValueError as error:
        raise DataError(f"its predictions cannot be read ({error}).", path) from None
    return replace(output, truth=truth, scores=scores, decimals=_ARFF_DECIMALS, predictions=None)


def _read_folder(folder: Path, run: int, threshold: Threshold) -> tuple[list[Fold], int]:
    """Return the folds that have results, and how many there should be."""
    matches = filter(None, (_FOLD_FILE.fullmatch(path.name) for path in folder.iterdir()))
    numbers = sorted({int(match[1] or match[2]) for match in matches})
    pooled = _read(folder / "results-cv.txt") if (folder / "results-cv.txt").is_file() else None
    folds = []
    for number in numbers:
        report, scores = folder / f"results-{number}.txt", folder / f"predictions-{number}.arff"
        if not scores.is_file() and (pooled or not report.is_file()):
            continue
        output = _read(report) if report.is_file() else MekaOutput({}, {}, "")
        if pooled:  # only the pooled report is sure to have the threshold
            output = replace(output, info=pooled.info | output.info)
        if scores.is_file():
            output = _with_scores(output, scores)
        fold = _fold(output, scores if scores.is_file() else report, run, number + 1, threshold)
        folds.append(replace(fold, label_names=_label_names(folder / f"test-{number}.arff", fold)))
    planned = max(numbers, default=-1) + 1
    return _unpooled(folds, planned, pooled) if pooled and folds else (folds, planned)


def _unpooled(folds: list[Fold], planned: int, pooled: MekaOutput) -> tuple[list[Fold], int]:
    """MEKA overwrites the first fold's sizes and times with those of the whole cross-validation."""
    total = int(pooled.numbers.get("Number of test instances", 0))
    complete = sum(fold.n_test or 0 for fold in folds) == total
    folds = [replace(fold, n_train=total - (fold.n_test or 0) if total else None) for fold in folds]

    def first_time(key: str, others: list[float | None]) -> float | None:
        if not complete or None in others or key not in pooled.numbers:
            return None
        return max(0.0, len(folds) * pooled.numbers[key] - sum(filter(None, others)))

    if folds[0].fold == 1:
        fit_time = first_time("Build Time", [fold.fit_time for fold in folds[1:]])
        predict_time = first_time("Test Time", [fold.predict_time for fold in folds[1:]])
        folds[0] = replace(folds[0], fit_time=fit_time, predict_time=predict_time)
    return folds, planned if complete else max(planned, len(folds) + 1)


def _label_names(test_file: Path, fold: Fold) -> tuple[str, ...] | None:
    if fold.truth is None or not test_file.is_file():
        return None
    with open_arff(test_file) as reader:
        names = [attribute.name for attribute in reader.header.attributes[: fold.truth.shape[1]]]
        # MEKA moves trailing labels to the front and marks them, but leaves the negative count.
        moved = re.search(r"-[Cc]\s+-\d", reader.header.relation)
    return tuple(name.removesuffix("-") if moved else name for name in names)


def _fold(output: MekaOutput, path: Path, run: int, number: int, threshold: Threshold) -> Fold:
    scores, kind, sizes = output.scores, output.method.scores, output.numbers
    if scores is not None and (output.truth is None or scores.shape != output.truth.shape):
        raise DataError("its true labels and its scores differ in number.", path)
    was_fair = kind is Scores.PROBABILITIES and (output.thresholds == 0.5).all()
    if scores is None and threshold not in (None, "meka"):
        raise DataError("it holds no scores to apply a threshold to. Run MEKA with -verbosity 11.", path)
    if (threshold is None and not was_fair) or kind is Scores.TOP_LABELSET:
        _warn_of_mekas_decision(output)
    are_probabilities = kind is Scores.PROBABILITIES and (scores is None or (abs(scores - 0.5) <= 0.5).all())
    if scores is None or threshold == "meka" or (threshold is None and was_fair and are_probabilities):
        predictions, recorded = _as_meka_predicted(output, path), _recorded(sizes)
    else:
        scores, relevant = _decided_anew(output, scores, threshold, path)
        predictions, recorded = relevant.astype(np.int32), {}
        are_probabilities = kind in (Scores.PROBABILITIES, Scores.VOTES, Scores.SUBSET_VOTES)
    n_train, n_test = (sizes.get(f"Number of {side} instances") for side in ("training", "test"))
    is_pooled = output.info.get("Type") == "ML-CV"
    return Fold(
        dataset=output.info.get("Dataset", "data"),
        learner=output.learner or "MEKA",
        run=run,
        fold=number,
        truth=output.truth,
        predictions=predictions,
        scores=scores,
        scores_are_probabilities=bool(are_probabilities),
        n_train=None if n_train is None or is_pooled else int(n_train),
        n_test=None if n_test is None or output.truth is not None else int(n_test),
        fit_time=sizes.get("Build Time"),
        predict_time=sizes.get("Test Time"),
        recorded=recorded,
        parameters={key: output.info[key] for key in ("Classifier", "Options") if key in output.info},
    )


def _decided_anew(
    output: MekaOutput, scores: np.ndarray, threshold: float | None, path: Path
) -> tuple[np.ndarray, np.ndarray]:
    """Return the scores, with votes as shares, and which labels they make relevant."""
    method, cardinality = output.method, output.numbers.get("Label cardinality (train set)")
    if method.scores not in (Scores.RANKS, Scores.PAIR_VOTES):
        try:
            shares = method.shares(scores, output.voters)
        except ValueError as error:
            raise DataError(f"{error}. threshold='meka' keeps MEKA's own decisions.", path) from None
        return shares, shares >= (0.5 if threshold is None else threshold)
    if threshold is not None:
        _warn(f"The scores of {output.learner} only rank the labels, so a fixed threshold may be far off.")
        return scores, scores >= threshold
    if method.scores is Scores.PAIR_VOTES:
        margins = pair_margins(scores)
        return margins, margins > 0
    if cardinality is None:
        raise DataError("its scores only rank the labels, and its report is lost. Pass a threshold.", path)
    return scores, top_labels(scores, cardinality)


def _warn_of_mekas_decision(output: MekaOutput) -> None:
    """Each text is the same for every fold, so that Python shows it once."""
    if output.method.scores is Scores.TOP_LABELSET:
        _warn(
            "MULAN's label powerset inverts its scores wherever no labelset has half the probability, and "
            "MEKA's results with them. Run LC instead, or the same method through `Meka`."
        )
        return
    cause = (
        "MEKA's threshold is not 0.5; unless it was given one, it tuned it on the test scores."
        if (output.thresholds != 0.5).any()
        else f"MEKA cut the scores of {output.learner} at 0.5, but they are no probabilities."
    )
    if output.scores is None:
        _warn(f"{cause} The report has no scores to decide anew from: run MEKA with -verbosity 11.")
    else:
        _warn(f"{cause} The labels are decided anew; threshold='meka' keeps the results that it printed.")


def _as_meka_predicted(output: MekaOutput, path: Path) -> np.ndarray | None:
    if output.scores is None or output.truth is None:
        return output.predictions
    # A tuned threshold is often one of the scores, which are printed rounded. Java rounds halves up.
    scale = 10.0 ** min(output.decimals, 15)
    predictions = (np.rint(output.scores * scale) >= np.floor(output.thresholds * scale + 0.5)).astype(
        np.int32
    )
    if output.info.get("Type") == "ML":
        for name in ("Hamming score", "Exact match"):
            if (
                abs(MEKA_MEASURES[name](output.truth, predictions) - output.numbers.get(name, np.nan))
                > _PRINTED_PRECISION
            ):
                raise DataError(
                    f"its scores do not give the {name} that it states: they are rounded too much, or were "
                    "edited. Run MEKA with -verbosity 11 or more, or pass a threshold of your own.",
                    path,
                )
    return predictions


def _warn(message: str) -> None:
    warnings.warn(message, stacklevel=1)


def _recorded(numbers: dict[str, float]) -> dict[str, float]:
    """The printed measures, and under our names those that we define in the same way."""
    recorded = {name: value for name, value in numbers.items() if name in MEKA_MEASURES}
    for ours, theirs in (("hamming_loss", "Hamming score"), ("subset_01_loss", "Exact match")):
        if theirs in numbers:
            recorded[ours] = round(1 - numbers[theirs], 3)
    alike = {
        "example_jaccard": "Accuracy",
        "micro_f1": "F1 (micro averaged)",
        "macro_f1_empty_0": "F1 (macro averaged by label)",
    }
    return recorded | {ours: numbers[theirs] for ours, theirs in alike.items() if theirs in numbers}
