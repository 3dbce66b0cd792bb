"""Joining a paper's scores to other results: matching its names, and checking its scale against theirs."""

import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from workbench.common.listing import listing
from workbench.evaluation.fold import Fold, Reported
from workbench.evaluation.scope import REPORTED

# What `read_published` may have taken for granted.
ROWS, SHARES, PERCENT, DIRECTION, CONVENTION = "rows", "shares", "percent", "direction", "convention"
_FAR = 25  # a factor that lies nearer to a slip of the scale than to a difference between learners


def name_key(name: str) -> str:
    """Return what the spellings of a name have in common: "TMC2007-500" is "tmc2007_500"."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold()) or name


def joined(parts: Sequence[list[Fold]], sources: Mapping[str, str], learners: Sequence[str]) -> list[Fold]:
    """Return the scores of each part under the names of the results that it joins.

    `sources` maps their datasets to the data behind each. A paper's figure joins all protocols of its data.
    """
    targets: dict[str, list[str]] = {}
    for dataset, source in sources.items():
        for key in {name_key(dataset), name_key(source)}:
            targets.setdefault(key, []).append(dataset)
    cells: dict[tuple[str, str], Fold] = {}
    for part in parts:
        own: dict[str, dict[str, Fold]] = {}
        for fold in _upright(part, targets):
            alike = targets.setdefault(name_key(fold.dataset), [fold.dataset])
            exact = [name for name in alike if fold.dataset in (name, sources.get(name))]
            if not exact and len({sources.get(name) for name in alike}) > 1:
                raise ValueError(
                    f"{fold.dataset!r} may be {listing(map(repr, alike), last=' or ')}: rename it."
                )
            own.setdefault(fold.learner, {}).update(dict.fromkeys(exact or alike, fold))
        for learner, folds in own.items():
            name = learner + REPORTED if learner in learners else learner
            if any(_clash(cells[d, name], fold) for d, fold in folds.items() if (d, name) in cells):
                name = f"{learner} ({_origin(next(iter(folds.values()))).source})"
            for dataset, fold in folds.items():
                fold = replace(fold, dataset=dataset, learner=name)
                cells[dataset, name] = _merged(cells.get((dataset, name), fold), fold)
    return list(cells.values())


def check(folds: Sequence[Fold], ours: Callable[[str], Mapping[str, np.ndarray]]) -> None:
    """Refuse what was read on an assumption that our own means, given by measure and dataset, belie."""
    tables: dict[tuple[str, str], dict[str, list[float]]] = {}
    assumed: dict[tuple[str, str], set[str]] = {}
    for fold in folds:
        for measure, value in fold.recorded.items():
            if assumptions := _origin(fold).assumptions.get(measure):
                key = _origin(fold).source, measure
                tables.setdefault(key, {}).setdefault(fold.dataset, []).append(value)
                assumed.setdefault(key, set()).update(assumptions)
    for (source, measure), table in tables.items():
        means = ours(measure)
        shared = {dataset: np.array(values) for dataset, values in table.items() if dataset in means}
        other = ours(f"{measure}_empty_0") if CONVENTION in assumed[source, measure] else {}
        for doubt in _doubts(measure, shared, means, other, assumed[source, measure]):
            raise ValueError(
                f"{source}: {doubt} If all is as it should be, pass check=False to `read_published`."
            )


def _doubts(
    measure: str,
    theirs: Mapping[str, np.ndarray],
    ours: Mapping[str, np.ndarray],
    counting_0: Mapping[str, np.ndarray],
    assumed: set[str],
) -> Iterator[str]:
    gaps = []
    for dataset, values in theirs.items():
        middle, own = np.median(values), ours[dataset]
        facts = (
            f"its {measure} on {dataset!r} reads as about {middle:.3g}, against {np.median(own):.3g} here."
        )
        if SHARES in assumed and 0 < _FAR * own.max() < middle:
            yield f"{facts} If it is in percent, pass percent=True."
        if PERCENT in assumed and 0 < _FAR * middle < own.min():
            yield f"{facts} The table was taken to be in percent: give all its rows one scale."
        gaps.append([np.abs(own - value).min() for value in (middle, 1 - middle)])
        other = counting_0.get(dataset, own)
        if len(other) == len(own) and (np.less.outer(own, values) != np.less.outer(other, values)).any():
            yield (
                f"the ranks on {dataset!r} depend on what {measure} counts where nothing is relevant or "
                f"predicted. Name the paper's convention: measure='{measure}_empty_0' (MEKA and "
                f"scikit-learn) or '{measure}_empty_1' (the thesis)."
            )
    if DIRECTION in assumed and gaps:
        as_read, complement = np.mean(gaps, axis=0)
        if as_read > max(0.2, 3 * complement):
            yield (
                f"its values lie {as_read:.2f} from the {measure} measured here, but their complements only "
                f"{complement:.2f}. If it prints an accuracy, name that, as in measure='subset_accuracy'."
            )


def _upright(folds: list[Fold], targets: Mapping[str, list[str]]) -> list[Fold]:
    """Turn a table whose rows were taken for datasets, if it is its columns that name those at hand."""
    is_open = any(ROWS in own for fold in folds for own in _origin(fold).assumptions.values())
    rows, columns = (
        any(name_key(getattr(f, side)) in targets for f in folds) for side in ("dataset", "learner")
    )
    if is_open and columns and not rows:
        return [replace(fold, dataset=fold.learner, learner=fold.dataset) for fold in folds]
    return folds


def _clash(first: Fold, second: Fold) -> bool:
    return any(second.recorded.get(name, value) != value for name, value in first.recorded.items())


def _merged(first: Fold, second: Fold) -> Fold:
    """A paper has a table per measure."""
    if _clash(first, second):
        raise ValueError(f"Two scores are reported for {first.learner!r} on {first.dataset!r}: rename one.")
    a, b = _origin(first), _origin(second)
    source = a.source if b.source in a.source.split(" and ") else f"{a.source} and {b.source}"
    both = Reported(source, {**a.deviations, **b.deviations}, {**a.assumptions, **b.assumptions})
    return replace(first, recorded={**first.recorded, **second.recorded}, reported=both)


def _origin(fold: Fold) -> Reported:
    assert fold.reported is not None
    return fold.reported
