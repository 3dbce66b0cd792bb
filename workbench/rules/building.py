"""The one place where a `RuleSet` is made, and checked: the core trusts its arrays."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import sparse

from workbench._core.features.category_sets import SETS
from workbench._core.features.coded import CONDITION, Operator
from workbench.data.dataset import Dataset
from workbench.data.schema import Schema
from workbench.rules.application import count_decisions
from workbench.rules.rule_set import RuleSet

LARGEST_SCORE = 1e30  # sums of such scores stay finite


def build_rules(
    schema: Schema,
    conditions: np.ndarray,
    body_starts: np.ndarray,
    heads: np.ndarray | sparse.csr_array,
    coverage: np.ndarray,
    *,
    additive: bool,
    true_positives: np.ndarray | None = None,
    false_positives: np.ndarray | None = None,
    precisions: np.ndarray | None = None,
    stops: np.ndarray | None = None,
) -> RuleSet:
    """Return these rules, or raise a ValueError if no model could have them.

    The arguments are the attributes of `RuleArrays`, in the order of `Inducer.export`. `heads` has a row per
    rule and a column per label; a rule abstains where it has NaN or, if it is sparse, stores nothing.
    """
    if heads.shape != (len(coverage), len(schema.label_names)):
        raise ValueError("each rule needs a head over the model's labels")
    ends = body_starts[[0, -1]].tolist()
    if (
        len(body_starts) != len(coverage) + 1
        or ends != [0, len(conditions)]
        or (np.diff(body_starts) < 0).any()
    ):
        raise ValueError("each rule needs a body, and each condition a rule")
    if stops is not None and (len(stops) != len(coverage) or (additive and stops.any())):
        raise ValueError("only a decision list has stopping rules, and each of its rules is one or not")
    rules = RuleSet(
        schema,
        additive,
        body_starts,
        conditions,
        *_entries(heads),
        coverage,
        true_positives,
        false_positives,
        precisions,
        stops.astype(bool) if stops is not None and stops.any() else None,
    )
    _check_conditions(rules)
    _check_heads(rules)
    return rules


def decision_list(
    schema: Schema,
    bodies: Sequence[np.ndarray],
    heads: np.ndarray,
    data: Dataset,
    stops: np.ndarray | None = None,
) -> RuleSet:
    """Return a list whose last rule is the default rule, with what each rule decides in `data`."""
    conditions, starts = np.concatenate(bodies, dtype=CONDITION), np.cumsum([0, *map(len, bodies)])
    rules = build_rules(
        schema, conditions, starts, heads, np.zeros(len(bodies), np.int64), additive=False, stops=stops
    )
    return counted_on(rules, data)


def counted_on(rules: RuleSet, data: Dataset) -> RuleSet:
    """Return a decision list with the figures and probabilities that it has in `data`."""
    check_default_rule(rules)
    coverage, right, wrong = count_decisions(rules, data)
    true_positives, false_positives = np.add.reduceat([right, wrong], rules.head_starts[:-1], axis=1)
    return replace(
        rules,
        coverage=coverage,
        true_positives=true_positives,
        false_positives=false_positives,
        precisions=(right + 1) / (right + wrong + 2),
    )


def check_default_rule(rules: RuleSet) -> None:
    """Refuse a list that may leave a label undecided."""
    if rules.additive or not len(rules):
        raise ValueError("the rules must be a decision list")
    if not rules.has_default_rule:
        raise ValueError("the last rule must be a default rule for all labels")


def _entries(heads: np.ndarray | sparse.csr_array) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return where each head starts, and the label and the value of each of its entries."""
    if isinstance(heads, np.ndarray):
        speaks = ~np.isnan(heads)
        labels = np.broadcast_to(np.arange(heads.shape[1], dtype=np.int32), heads.shape)[speaks]
        return np.append(0, speaks.sum(axis=1).cumsum()), labels, heads[speaks].astype(np.float64)
    heads.check_format(full_check=True)
    if not heads.has_canonical_format:
        raise ValueError("a head names a label twice, or out of order")
    return heads.indptr.astype(np.int64), heads.indices.astype(np.int32), heads.data.astype(np.float64)


def _check_conditions(rules: RuleSet) -> None:
    schema, conditions = rules.schema, rules.conditions
    n_features, n_testable_labels = (
        len(schema.feature_names),
        0 if rules.additive else len(schema.label_names),
    )
    used, which = np.unique(conditions["feature"], return_inverse=True)
    if ((used < 0) | (used >= n_features + n_testable_labels)).any():
        raise ValueError("a condition tests a feature that the model does not have")
    categories = [schema.categories[feature] if feature < n_features else ("0", "1") for feature in used]
    n_values = np.array([np.inf if values is None else len(values) for values in categories])[which]
    value, comparison = conditions["value"], conditions["comparison"]
    is_threshold = _among(comparison, Operator.AT_MOST, Operator.ABOVE)
    is_threshold &= (conditions["below"] <= value) & (value <= conditions["above"])
    on_feature = conditions["feature"] < n_features
    is_ordered = np.append(schema.is_ordered, False)[np.minimum(conditions["feature"], n_features)]
    is_threshold &= np.isinf(n_values) | (is_ordered & (value > -1) & (value < n_values))
    is_category = _among(comparison, Operator.UNEQUAL, *SETS) | _continues_set(rules)
    is_category = _among(comparison, Operator.EQUAL) | (is_category & on_feature)
    is_category &= (np.floor(value) == value) & (value >= 0) & (value < n_values) & np.isfinite(n_values)
    is_presence = _among(comparison, Operator.KNOWN, Operator.MISSING) & on_feature
    if not (is_valid := is_threshold | is_category | is_presence).all():
        raise ValueError(f"condition {np.argmin(is_valid)} does not suit its feature")


def _among(comparison: np.ndarray, *operators: int) -> np.ndarray:
    """`np.isin`, whose preparations would take a tenth of a small fit."""
    return np.logical_or.reduce([comparison == int(operator) for operator in operators])


def _continues_set(rules: RuleSet) -> np.ndarray:
    """Flag the rows that add a later category to the set in the row before."""
    feature, comparison, value = (rules.conditions[name] for name in ("feature", "comparison", "value"))
    if not (continues := _among(comparison, Operator.ALSO)).any():
        return continues
    continues &= _among(np.roll(comparison, 1), *SETS, Operator.ALSO)
    continues &= (feature == np.roll(feature, 1)) & (value > np.roll(value, 1))
    continues[rules.body_starts[rules.body_starts < len(continues)]] = False
    return continues


def _check_heads(rules: RuleSet) -> None:
    is_possible = np.abs(rules.scores) <= LARGEST_SCORE if rules.additive else np.isin(rules.scores, (0, 1))
    if not is_possible.all():
        raise ValueError("a head holds a value that no rule can predict")
    if rules.precisions is not None and not ((rules.precisions >= 0) & (rules.precisions <= 1)).all():
        raise ValueError("a precision lies outside 0 to 1")
