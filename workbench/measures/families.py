"""Measures that have a parameter."""

from functools import partial

from workbench.measures import bipartition, owa
from workbench.measures.measure import Measure
from workbench.measures.outcome import Average
from workbench.measures.owa import On

_AVERAGES = {"micro": "Micro", "macro": "Macro", "example": "Example-wise"}
# Under each default a perfect prediction scores 1, and no absent label earns anything.
_USUAL_EMPTY = {"micro": "1", "macro": "nan", "example": "1"}
_UNITS = {"micro": "a test set", "macro": "a label", "example": "an example"}


def precision(average: Average, *, empty: float | None = None) -> Measure:
    """Return precision (3.17). The parameters are those of `f_beta`."""
    return _averaged(bipartition.precision, "precision", average, empty)


def recall(average: Average, *, empty: float | None = None) -> Measure:
    """Return recall (3.18). The parameters are those of `f_beta`."""
    return _averaged(bipartition.recall, "recall", average, empty)


def jaccard(average: Average, *, empty: float | None = None) -> Measure:
    """Return the Jaccard index, TP / (TP + FP + FN). The parameters are those of `f_beta`."""
    return _averaged(bipartition.jaccard, "Jaccard", average, empty)


def f_beta(beta: float, average: Average, *, empty: float | None = None) -> Measure:
    """Return the F-measure with any `beta` and averaging, as a measure.

    Parameters
    ----------
    beta : float
        Below 1 precision counts more, above 1 recall does.
    average : {"micro", "macro", "example"}
        Pool all cells, average over labels (so that rare ones count fully), or average over examples.
    empty : {1, 0, nan}, optional
        The value where nothing is relevant and nothing is predicted; NaN leaves such labels or examples out.
        By default such a label is left out, and an example counts 1. Scikit-learn and MEKA count 0, and the
        thesis 1. Every other 0/0 is 0.
    """
    if not beta >= 0:
        raise ValueError(f"beta must be at least 0, not {beta!r}.")
    return _averaged(partial(bipartition.f_beta, beta=beta), f"F{beta:.15g}", average, empty)


def polynomial(alpha: float, *, on: On = "predictions") -> Measure:
    """Return `polynomial_loss` at one `alpha` as a measure, to rank or tune learners by."""
    formula = partial(owa.loss, owa.polynomial_capacity(alpha), on)
    return _dependence_aware("polynomial", "α", alpha, on, formula)


def binomial(k: int, *, on: On = "predictions") -> Measure:
    """Return `binomial_loss` at one `k` as a measure, to rank or tune learners by."""
    owa.binomial_capacity(k)  # refuses a bad k before anything is fitted
    return _dependence_aware("binomial", "k", k, on, partial(owa.binomial, k, on))


def _dependence_aware(family: str, symbol: str, value: float, on: On, formula: partial[float]) -> Measure:
    owa.check_on(on)
    suffix = "" if on == "predictions" else " of probabilities"
    name = f"{family} loss {value:.15g}{suffix}".replace(" ", "_")
    return Measure(name, f"{family.capitalize()} loss{suffix} ({symbol} = {value:g})", True, formula, on)


def _averaged(metric: bipartition.Metric, title: str, average: Average, empty: float | None) -> Measure:
    if average not in _AVERAGES:
        raise ValueError(f"average must be one of {list(_AVERAGES)}, not {average!r}.")
    empty = float(_USUAL_EMPTY[average]) if empty is None else empty
    if empty < 0 or empty > 1:
        raise ValueError(f"empty must be 1, 0 or NaN, not {empty!r}.")
    name, title, value = f"{average}_{title.lower()}", f"{_AVERAGES[average]} {title}", f"{empty:g}"
    is_usual = value == _USUAL_EMPTY[average]
    if not is_usual:
        name, title = f"{name}_empty_{value}", f"{title} (empty = {value})"
    treatment = "leaves out" if value == "nan" else f"counts {value} for"
    whose = {"0": ", as scikit-learn and MEKA do", "1": ", as the thesis does"}.get(value, "")
    convention = f"{title} {treatment} {_UNITS[average]} with nothing relevant and nothing predicted{whose}."
    formula = partial(bipartition.averaged, metric, average, empty)
    return Measure(name, title, False, formula, convention=convention * (average == "macro" or not is_usual))
