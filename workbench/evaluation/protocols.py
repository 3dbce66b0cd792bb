"""Which folds are the same split, and which results were measured in the same way."""

from collections.abc import Hashable, Iterable, Sequence

import numpy as np

from workbench.common.listing import counted
from workbench.evaluation.fold import Fold

MIXED = "mixed protocols"  # the protocol of results that the user has asked to rank together


def distinct_splits(folds: Sequence[Fold]) -> list[list[int]]:
    """Group the positions of one learner's folds by their test set. A repeated one is no new evidence."""
    splits: dict[Hashable, list[int]] = {}
    for position, fold in enumerate(folds):
        is_its_own = fold.bootstrap or fold.test_set is None
        splits.setdefault(position if is_its_own else fold.test_set, []).append(position)
    return list(splits.values())


def split_means(values: np.ndarray, splits: list[list[int]]) -> np.ndarray:
    """Average the rows of each split. Equal values keep their bits, so that repeating changes no tie."""
    if len(splits) == len(values):
        return values
    runs = (np.sort(values[positions], axis=0) for positions in splits)
    return np.array([np.where((own == own[0]).all(axis=0), own[0], own.mean(axis=0)) for own in runs])


def same_folds(ours: Sequence[Fold], theirs: Sequence[Fold]) -> bool:
    """Tell whether two learners are known to have been tested on the same examples, fold by fold."""
    return len(ours) == len(theirs) and all(map(_same_rows, ours, theirs))


def stated_protocol(folds: Iterable[Fold]) -> str | None:
    return next((fold.protocol for fold in folds if fold.protocol), None)


def protocol_in_words(folds: Sequence[Fold]) -> str:
    """Return one learner's protocol, or what its folds show of it if another program ran them."""
    if stated := stated_protocol(folds):
        return stated
    if _say_nothing(folds):
        return "protocol unknown"
    n_splits, n_test = _shape(folds)
    return counted(n_splits, "test set") + ("" if n_test is None else f" of {counted(n_test, 'example')}")


def clarity(folds: Sequence[Fold]) -> tuple[bool, bool, int]:
    """Rate how well one learner's folds show their protocol."""
    return bool(stated_protocol(folds)), not _say_nothing(folds), len(folds)


def source_of(dataset: str, folds: Iterable[Fold]) -> str:
    """Return a dataset's name without the protocol that was added to keep it apart."""
    return dataset.removesuffix(f" ({stated_protocol(folds)})")


def comparable(ours: Sequence[Fold], theirs: Sequence[Fold]) -> bool:
    """Tell whether two learners' folds of one dataset may be ranked together."""
    stated = stated_protocol(ours), stated_protocol(theirs)
    if all(stated):
        return stated[0] == stated[1]
    if _say_nothing(ours) or _say_nothing(theirs) or same_folds(ours, theirs):
        return True
    # Another program's folds can be taken for plain ones of the same number, but never for grouped ones.
    return _shape(ours) == _shape(theirs) and not any("group" in (words or "") for words in stated)


def _say_nothing(folds: Sequence[Fold]) -> bool:
    """A figure from a paper, MEKA's pooled folds and bootstrap iterations do not show their protocol."""
    return not folds or folds[0].bootstrap or (len(folds) == 1 and folds[0].n_train is None)


def _shape(folds: Sequence[Fold]) -> tuple[int, int | None]:
    """Return the number of test sets in a run, and for a single one its size."""
    n_splits = len({fold.fold for fold in folds})
    return n_splits, folds[0].n_test if n_splits == 1 else None


def _same_rows(a: Fold, b: Fold) -> bool:
    for sizes in ((a.n_train, b.n_train), (a.n_test, b.n_test)):
        if None not in sizes and sizes[0] != sizes[1]:
            return False
    if a.test_rows is not None and b.test_rows is not None:
        if a.test_set != b.test_set or a.truth is None or b.truth is None:
            return a.test_set == b.test_set
        ours, theirs = (fold.truth.take(fold.test_rows.argsort(), axis=0) for fold in (a, b))  # type: ignore[union-attr]
        return np.array_equal(ours, theirs, equal_nan=ours.dtype.kind == "f")
    if a.truth is not None and b.truth is not None:
        return np.array_equal(a.truth, b.truth, equal_nan=True)
    return a.split_id is not None and a.split_id == b.split_id
