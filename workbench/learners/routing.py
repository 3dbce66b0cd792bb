"""Fitting any scikit-learn estimator with weights and groups, however deep their takers are nested."""

import inspect
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import sklearn  # it loads `ensemble` and `multioutput` when they are used, which few workers need
from sklearn.metrics import get_scorer
from sklearn.model_selection import KFold, StratifiedKFold
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import MetadataRequest, MetadataRouter, get_routing_for_object
from sklearn.utils.validation import has_fit_parameter

from workbench.data.dataset import Dataset
from workbench.data.splits.folds import is_count, split

DEFAULT_FOLDS = 5  # what scikit-learn means by cv=None
_STOPS_EARLY_ABOVE = 10_000  # rows; what it means by early_stopping="auto"


def fit_estimator(
    model: Any, X: Any, y: Any, weights: np.ndarray | None = None, groups: np.ndarray | None = None
) -> Any:
    """Fit and return `model`, which must be a clone: its `cv`, `scoring` and requests may be changed.

    Weights reach whatever predicts or scores, and an estimator that cannot take them is refused. Groups
    reach every `cv`, and every `fit` that takes them.
    """
    given = {} if weights is None or (weights == 1).all() else {"sample_weight": weights}
    if not given and groups is None:
        return model.fit(X, y)
    steps = dict(_steps(model))
    if given:
        _require_weights(model)
    if groups is not None:
        given["groups"] = groups
        # A step sees all rows, so its folds can be drawn now. Not every `cv` could be handed groups.
        for step in filter(_splits_rows, steps.values()):
            step.cv = WholeGroups(step.cv).split(X, y, groups)
    is_enabled = sklearn.get_config()["enable_metadata_routing"]
    routes = _routes(model) and (is_enabled or _needs_routing(list(steps.values()), given))
    with sklearn.config_context(enable_metadata_routing=routes or (is_enabled and len(steps) == 1)):
        return model.fit(X, y, **(_requested(model, given) if routes else _prefixed(steps, given)))


@dataclass(frozen=True)
class WholeGroups:
    """Stands in for a `cv`. Plain folds become grouped ones; any other split must divide no group."""

    cv: Any

    def split(self, X: Any, y: Any, groups: Any = None) -> list[tuple[np.ndarray, np.ndarray]]:
        if groups is None:
            raise ValueError(
                "An estimator cross-validates where groups cannot reach it. Nest it less deeply."
            )
        y = np.asarray(y)
        Y = (y if y.ndim == 2 else y[:, None] == np.unique(y)).astype(float)
        rows = Dataset(
            np.zeros((len(Y), 1)), Y, ["x"], list(map(str, range(Y.shape[1]))), [None], np.ones(len(Y))
        )
        return [(part.train, part.test) for part in split(rows, self._folds(), groups=groups)]

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        folds = self._folds()
        return folds if is_count(folds, 1) else len(self.split(X, y, groups))

    def get_metadata_routing(self) -> MetadataRequest:
        request = MetadataRequest(owner=type(self).__name__)
        request.split.add_request(param="groups", alias=True)
        return request

    def _folds(self) -> Any:
        if isinstance(self.cv, KFold | StratifiedKFold):
            return self.cv.n_splits
        return DEFAULT_FOLDS if self.cv is None else self.cv


def beyond_groups(model: Any, n_rows: int, is_reached: bool = True) -> Iterator[str]:
    """Name the estimators within a model that split their rows where no groups can be handed to them."""
    parameters, takes_groups = model.get_params(deep=False), has_fit_parameter(model, "groups")
    if (not is_reached and (takes_groups or _splits_rows(model))) or (
        not takes_groups and _splits_without_cv(parameters, n_rows)
    ):
        yield type(model).__name__
    passes_on = is_reached and (takes_groups or isinstance(model, Pipeline) or _routes(model))
    for inner in _estimators_in(parameters):
        yield from beyond_groups(inner, n_rows, passes_on)


def _splits_without_cv(parameters: dict[str, Any], n_rows: int) -> bool:
    """Whether these are the parameters of scikit-learn's early stopping, or of an SVM's Platt scaling."""
    stops = parameters.get("early_stopping", parameters.get("n_iter_no_change"))
    stops = n_rows > _STOPS_EARLY_ABOVE if stops == "auto" else stops
    return bool(stops and parameters.get("validation_fraction")) or parameters.get("probability") is True


def final_step(model: Any) -> tuple[str, Any]:
    """Return what predicts at the end of nested pipelines, with the prefix of its parameters."""
    return list(_steps(model))[-1]


def _steps(model: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Yield the steps of nested pipelines, or the model itself, with the prefix of their keywords."""
    if isinstance(model, Pipeline):
        for name, step in model.steps:
            if hasattr(step, "fit"):
                yield from _steps(step, f"{prefix}{name}__")
    else:
        yield prefix, model


def _needs_routing(steps: list[Any], given: dict[str, Any]) -> bool:
    """Keywords reach the steps themselves. They are preferred, since not every estimator bears routing."""
    within = [list(_parts(step))[1:] for step in steps]
    takes_groups = (_splits_rows(p) or has_fit_parameter(p, "groups") for parts in within for p in parts)
    return bool("sample_weight" in given and within[-1]) or ("groups" in given and any(takes_groups))


def _prefixed(steps: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
    keywords = {}
    if "groups" in given:
        takers = (prefix for prefix, step in steps.items() if has_fit_parameter(step, "groups"))
        keywords = {f"{prefix}groups": given["groups"] for prefix in takers}
    if "sample_weight" in given:
        keywords[f"{list(steps)[-1]}sample_weight"] = given["sample_weight"]
    return keywords


def _requested(model: Any, given: dict[str, Any]) -> dict[str, Any]:
    """Make the requests that the user has left open, and return what is then asked for."""
    steps, wanted = [step for _, step in _steps(model)], set(given) - {"groups"}
    for part in _parts(model):
        if "groups" in given and _splits_rows(part) and not any(part is step for step in steps):
            part.cv = WholeGroups(part.cv)
            wanted.add("groups")
        if "sample_weight" in given and _routes(part) and getattr(part, "scoring", None) is not None:
            part.scoring = _weighted(part.scoring)
        for method in ("fit", "score"):
            if hasattr(part, f"set_{method}_request"):
                requests = getattr(part._get_metadata_request(), method).requests
                unset = [name for name in given if requests.get(name, False) is None]
                answers = {name: name == "groups" or hasattr(part, "predict") for name in unset}
                getattr(part, f"set_{method}_request")(**answers)
                wanted |= {name for name in given if (requests | answers).get(name)}
    return {name: given[name] for name in wanted}


def _weighted(scoring: Any) -> Any:
    if isinstance(scoring, list | tuple | set):
        scoring = {name: name for name in scoring}
    if isinstance(scoring, Mapping):
        return {name: _weighted(scorer) for name, scorer in scoring.items()}
    scorer = get_scorer(scoring)
    is_open = get_routing_for_object(scorer).score.requests.get("sample_weight", False) is None
    return scorer.set_score_request(sample_weight=True) if is_open else scorer


def _require_weights(model: Any) -> None:
    """A search would hand the weights to its scorer alone, and fit without them in silence."""
    last = final_step(model)[1]
    # Bagging draws its samples by the weights.
    if _routes(last) and not isinstance(last, sklearn.ensemble.BaggingClassifier):
        for inner in _estimators_in(last.get_params(deep=False)):
            if hasattr(inner, "predict"):
                _require_weights(inner)
        return
    parameters = inspect.signature(last.fit).parameters.values()
    if not any(p.name == "sample_weight" or p.kind is p.VAR_KEYWORD for p in parameters):
        raise ValueError(
            f"The examples are weighted, but {type(last).__name__} takes no sample_weight. "
            "Choose another learner, or set all weights to 1."
        )


def _parts(model: Any) -> Iterator[Any]:
    """Yield the model and all that it routes to, the estimators in a grid included."""
    yield model
    if _routes(model):
        for inner in _estimators_in(model.get_params(deep=False)):
            yield from _parts(inner)


def _estimators_in(value: Any) -> Iterator[Any]:
    if isinstance(value, Mapping | list | tuple):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _estimators_in(item)
    elif hasattr(value, "fit") and hasattr(value, "get_params") and not isinstance(value, type):
        yield value


def _routes(model: Any) -> bool:
    try:
        return isinstance(get_routing_for_object(model), MetadataRouter)
    except NotImplementedError:  # it is or holds an estimator such as AdaBoost
        return False


def _splits_rows(model: Any) -> bool:
    """Whether it has a `cv` that is ours to replace: "prefit" and a chain's None mean no split."""
    cv = model.get_params(deep=False).get("cv", "") if hasattr(model, "get_params") else ""
    is_plain_chain = cv is None and isinstance(model, sklearn.multioutput.ClassifierChain)
    return not (isinstance(cv, str | WholeGroups) or is_plain_chain)
