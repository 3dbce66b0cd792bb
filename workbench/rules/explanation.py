"""Why a model gave one example its labels."""

from contextlib import suppress
from dataclasses import dataclass
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy import sparse

from workbench.common.listing import listing
from workbench.data.dataset import Dataset, dense, in_label_order
from workbench.data.labels import hint
from workbench.rules import display
from workbench.rules.application import covered_examples, deciding_entries
from workbench.rules.conditions import moment_text
from workbench.rules.rule import STOP_MARK, Condition
from workbench.rules.rule_set import RuleSet
from workbench.rules.summaries import body_shares, signed_heads, true_labels

if TYPE_CHECKING:
    from matplotlib.axes import Axes

DEFAULT_RULE = "(default rule)"
_SHOWN_LABELS = 15
_SHOWN_NAMES = 8
_SHOWN_REASONS = 3


@dataclass(frozen=True, eq=False, repr=False)
class Explanation:
    """What `model.explain` returns.

    Attributes
    ----------
    row : int
    values : Series
        The example's features, with categories by name.
    predicted : Series
        The model's 0 or 1 for each label.
    truth : Series or None
        The true labels, if the data has them.
    """

    rules: RuleSet
    row: int
    values: pd.Series
    predicted: pd.Series
    truth: pd.Series | None

    def to_frame(self) -> pd.DataFrame:
        """Return a row per label: the prediction, the truth if it is known, and the reason."""
        known = {} if self.truth is None else {"truth": self.truth}
        return pd.DataFrame({"predicted": self.predicted, **known, **self._reasons()})

    def value_text(self, feature: str) -> str:
        """Return "feature = value" for this example."""
        value = self.values[feature]
        schema = self.rules.schema
        if word := schema.word(position := schema.feature_names.index(feature)):
            return str(Condition(feature, "=", value, value, word=word))
        if schema.feature_type(position) == "date" and not np.isnan(value):
            with suppress(OverflowError):  # outside the years 1 to 9999
                return f"{feature} = {moment_text(value)}"
        shown = value if isinstance(value, str) else "?" if np.isnan(value) else f"{value:.6g}"
        return f"{feature} = {shown}"

    def _reasons(self) -> dict[str, Any]:
        raise NotImplementedError

    def _summary(self) -> tuple[str, pd.DataFrame, str]:
        """Return a heading, the labels that are predicted or true and then others, and a note on the rest."""
        table, relevant = self.to_frame(), self.predicted.index[self.predicted == 1].tolist()
        matters = 2 * self.predicted + (0 if self.truth is None else self.truth == 1)
        shown = table.iloc[np.argsort(-matters.to_numpy(), kind="stable")[:_SHOWN_LABELS]]
        heading = f"Row {self.row} gets {listing(relevant, _SHOWN_NAMES) or 'no label'}"
        return heading, shown, display.remainder(len(table) - len(shown), "labels", "to_frame()")

    def __repr__(self) -> str:
        heading, table, note = self._summary()
        return "\n".join([heading, table.to_string(float_format="{:.3g}".format), note]).strip()

    def _repr_html_(self) -> str:
        return display.explanation_html(*self._summary())


@dataclass(frozen=True, eq=False, repr=False)
class ListExplanation(Explanation):
    """The rule of a decision list that decided each label.

    Attributes
    ----------
    deciding_rules : Series
        For each label, the rule's position in `model.rules_`; missing if no rule spoke of the label.
    """

    deciding_rules: pd.Series

    def _reasons(self) -> dict[str, Any]:
        deciding = {at: self.rules[int(at)] for at in self.deciding_rules.dropna().unique()}
        texts = {at: rule.body_text + STOP_MARK * rule.stops for at, rule in deciding.items()}
        if self.rules.has_default_rule:
            last = len(self.rules) - 1
            ends = (
                f", as rule {at} ends the list" for at, rule in deciding.items() if rule.stops and at != last
            )
            texts[last] = "the default rule" + next(ends, "")
        reasons = ["no rule applies" if pd.isna(at) else texts[at] for at in self.deciding_rules]
        return {"rule": self.deciding_rules, "because": pd.Series(reasons, self.predicted.index)}


@dataclass(frozen=True, eq=False, repr=False)
class ScoreExplanation(Explanation):
    """What each covering rule adds to each label's score.

    Attributes
    ----------
    contributions : DataFrame
        A row per covering rule, by its position in `model.rules_`, and a column per label.
    """

    contributions: pd.DataFrame

    @property
    def scores(self) -> pd.Series:
        """The sums of `contributions`, which are the model's `decision_function`."""
        return self.contributions.sum().rename("score")

    def by_feature(self) -> pd.DataFrame:
        """Return the contributions with each rule's divided equally among the features in its body.

        The first row is the default rule's, and the others are in falling order of size. The columns still
        sum to the scores.
        """
        covering = self.rules.take(self.contributions.index)
        shares, contributions = body_shares(covering), self.contributions.to_numpy()
        used = np.unique(shares.indices)
        parts = shares[:, used].T @ contributions
        order = np.argsort(-np.abs(parts).sum(axis=1), kind="stable")
        default = contributions[np.diff(covering.body_starts) == 0].sum(axis=0)
        names = pd.Index([DEFAULT_RULE, *self.values.index[used[order]]], name="feature")
        return pd.DataFrame(np.vstack([default, parts[order]]), names, self.contributions.columns)

    def plot(self, label: str | None = None, max_features: int = 10, ax: "Axes | None" = None) -> "Axes":
        """Draw one label's score as a waterfall; by default that of the highest score."""
        from workbench.plots import bars, style

        label = str(self.scores.idxmax()) if label is None else known_label(label, self.scores.index)
        parts = self.by_feature()[label]
        ax = bars.draw_waterfall(parts.iloc[0], parts.iloc[1:].rename(self.value_text), max_features, ax)
        outcome = "predicted" if self.predicted[label] else "not predicted"
        ax.set_title(f"{style.plain(label, 30)} is {outcome} for row {self.row}")
        return ax

    def _reasons(self) -> dict[str, Any]:
        parts, reasons = self.by_feature().iloc[1:], []
        for column in parts.to_numpy().T:
            largest = [at for at in np.argsort(-np.abs(column), kind="stable")[:_SHOWN_REASONS] if column[at]]
            reasons.append(
                ", ".join(f"{self.value_text(parts.index[at])} ({column[at]:+.2f})" for at in largest)
            )
        return {"score": self.scores, "largest parts": pd.Series(reasons, self.predicted.index)}


def explain(model: Any, data: Any, row: int) -> ListExplanation | ScoreExplanation:
    """See `RuleLearner.explain`."""
    rules, example = model.rules_, _one_row(data, row)
    X, labels = rules.encode(example), pd.Index(rules.schema.label_names, name="label")
    predicted = pd.Series(
        model.predict(in_label_order(example, list(labels))).ravel(), labels, name="predicted"
    )
    shared = rules, int(row), _values(rules, dense(X)[0]), predicted, _truth(rules, example, labels)
    if rules.additive:
        covering = np.flatnonzero(covered_examples(rules, X)[:, 0])
        heads = signed_heads(rules)[covering].toarray()
        return ScoreExplanation(*shared, pd.DataFrame(heads, pd.Index(covering, name="rule"), labels))
    entries = deciding_entries(rules, X)[0]
    positions = pd.Series(np.searchsorted(rules.head_starts, entries, "right") - 1, labels, "Int64", "rule")
    return ListExplanation(*shared, positions.mask(entries < 0))


def known_label(label: str, names: pd.Index) -> str:
    if label not in names:
        raise ValueError(f"There is no label {label!r}.{hint(label, list(names))}")
    return label


def _one_row(data: Any, row: int) -> Any:
    if sparse.issparse(data):
        data = sparse.csr_array(data)
    n_rows = (
        data.n_examples
        if isinstance(data, Dataset)
        else len(data)
        if isinstance(data, list | tuple)
        else np.shape(data)[0]
    )
    if not isinstance(row, Integral) or not -n_rows <= row < n_rows:
        raise ValueError(f"row must be a position from 0 to {n_rows - 1}, but it is {row!r}.")
    if isinstance(data, Dataset):
        return data.subset([row])
    return [data[row]] if isinstance(data, list | tuple) else getattr(data, "iloc", data)[[row]]


def _values(rules: RuleSet, coded: np.ndarray) -> pd.Series:
    values = [
        float(x) if names is None or np.isnan(x) else names[int(x)] if x >= 0 else "(unseen)"
        for x, names in zip(coded, rules.schema.categories, strict=True)
    ]
    return pd.Series(values, pd.Index(rules.schema.feature_names, name="feature"), object, "value")


def _truth(rules: RuleSet, example: Any, labels: pd.Index) -> pd.Series | None:
    if not isinstance(example, Dataset) or np.isnan(example.Y).all():
        return None
    return pd.Series(true_labels(rules, example)[0], labels, name="truth")
