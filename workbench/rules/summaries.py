"""A whole model at a glance: its rules as a table, the features that they use and the labels they tie."""

from dataclasses import replace
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy import sparse

from workbench.data.schema import named_labels
from workbench.rules.application import covered_examples
from workbench.rules.arrays import UNCOUNTED, RuleArrays
from workbench.rules.judging.tally import ratio, tally


def rule_table(rules: RuleArrays, data: Any = None) -> pd.DataFrame:
    """See `RuleSet.to_frame`."""
    coverage, precision = rules.coverage, _recorded(rules)
    if data is not None:
        Y = true_labels(rules, data)
        figures = tally(rules, replace(data, X=rules.encode(data), Y=Y))
        coverage, precision = figures["coverage"].to_numpy(), figures["precision"].to_numpy()
    listed = list(rules)
    columns = {
        "head": [rule.head_text for rule in listed],
        "body": [rule.body_text for rule in listed],
        "conditions": rules.body_lengths(),
        "coverage": np.where(coverage == UNCOUNTED, np.nan, coverage) if UNCOUNTED in coverage else coverage,
        "precision": precision,
        "labels": [tuple(rule.head) for rule in listed],
        "features": [tuple(dict.fromkeys(c.feature for c in rule.body if not c.on_label)) for rule in listed],
    }
    return pd.DataFrame(columns).rename_axis("rule")


def covered_rows(rules: RuleArrays, data: Any, position: int) -> np.ndarray:
    """See `RuleSet.covered`."""
    if not -len(rules) <= position < len(rules):
        raise ValueError(f"There is no rule {position}: the rules are numbered 0 to {len(rules) - 1}.")
    position %= len(rules)
    # A condition on a label depends on what the earlier rules have predicted.
    needed = rules[position if rules.additive else 0 : position + 1]
    return np.flatnonzero(covered_examples(needed, rules.encode(data))[-1])


def feature_importance(rules: RuleArrays) -> pd.DataFrame:
    """See `RuleSet.feature_importance`."""
    schema = rules.schema
    effects = sparse.diags_array(_reach(rules)) @ abs(signed_heads(rules))
    totals = (body_shares(rules).T @ effects)[: len(schema.feature_names)].toarray()
    table = pd.DataFrame(
        ratio(totals, totals.sum(axis=0), 0),
        pd.Index(schema.feature_names, name="feature"),
        pd.Index(schema.label_names, name="label"),
    )
    return table.iloc[np.argsort(-table.sum(axis=1).to_numpy(), kind="stable")]


def label_dependencies(rules: RuleArrays, source: Literal["heads", "conditions"] = "heads") -> pd.DataFrame:
    """See `RuleSet.label_dependencies`."""
    heads, names = signed_heads(rules), rules.schema.label_names
    weighted = sparse.diags_array(_reach(rules) * (np.diff(rules.body_starts) > 0)) @ heads
    if source == "heads":
        products = (heads.T @ weighted).toarray()
        lengths = np.sqrt(products.diagonal())
        values = ratio(products, np.outer(lengths, lengths), 0)
        np.fill_diagonal(values, 0)
    elif source == "conditions":
        values = ratio((_label_tests(rules).T @ weighted).toarray(), abs(weighted).sum(axis=0), 0)
    else:
        raise ValueError(f"source must be 'heads' or 'conditions', not {source!r}.")
    rows, columns = ("label", "with") if source == "heads" else ("tested", "predicted")
    return pd.DataFrame(values.clip(-1, 1), pd.Index(names, name=rows), pd.Index(names, name=columns))


def signed_heads(rules: RuleArrays) -> sparse.csr_array:
    """Return a row per rule and a column per label: the score, or +1 and -1 in a decision list."""
    values = rules.scores.copy() if rules.additive else 2.0 * rules.scores - 1
    shape = len(rules), len(rules.schema.label_names)
    return sparse.csr_array((values, rules.labels.copy(), rules.head_starts.copy()), shape=shape)


def body_shares(rules: RuleArrays) -> sparse.csr_array:
    """Return a row per rule that is divided equally among the features, then labels, which its body tests."""
    shape = len(rules), len(rules.schema.feature_names) + len(rules.schema.label_names)
    cells = _owners(rules.body_starts), rules.conditions["feature"]
    shares = sparse.csr_array((np.ones(len(rules.conditions)), cells), shape=shape)
    counts = np.diff(shares.indptr)  # two bounds on one feature have become one cell
    shares.data = 1 / np.repeat(counts, counts)
    return shares


def true_labels(rules: RuleArrays, data: Any) -> np.ndarray:
    """Return a Dataset's labels in the model's order."""
    truth, names = named_labels(data, None)
    by_position = not rules.schema.named and truth.shape[1] == len(rules.schema.label_names)
    if names is None or (by_position and set(names) != set(rules.schema.label_names)):
        return truth
    return rules.schema.align_labels(truth, names)


def _label_tests(rules: RuleArrays) -> sparse.csr_array:
    labels = rules.conditions["feature"] - len(rules.schema.feature_names)
    on_label = labels >= 0
    cells = _owners(rules.body_starts)[on_label], labels[on_label]
    signs = 2 * rules.conditions["value"][on_label] - 1
    return sparse.csr_array((signs, cells), shape=(len(rules), len(rules.schema.label_names))).sign()


def _reach(rules: RuleArrays) -> np.ndarray:
    """Return how many training examples each rule sets apart, per label of its head."""
    if UNCOUNTED in rules.coverage or (
        rules.true_positives is not None and np.isnan(rules.true_positives).any()
    ):
        raise ValueError("The rules were edited, and not counted since. Call model.renewed(data) first.")
    if rules.true_positives is None or rules.false_positives is None:
        # A score that nearly all examples get is a second default rule, and says little about any feature.
        everything = rules.coverage[np.diff(rules.body_starts) == 0].max(initial=0)
        return rules.coverage * (1 - rules.coverage / everything if everything else 1.0)
    return ratio(rules.true_positives + rules.false_positives, np.diff(rules.head_starts), 0)


def _recorded(rules: RuleArrays) -> np.ndarray:
    if rules.true_positives is None or rules.false_positives is None:
        return np.full(len(rules), np.nan)
    return ratio(rules.true_positives, rules.true_positives + rules.false_positives, np.nan)


def _owners(starts: np.ndarray) -> np.ndarray:
    """Return the rule that each condition or head entry belongs to."""
    return np.repeat(np.arange(len(starts) - 1), np.diff(starts))
