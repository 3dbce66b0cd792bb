"""How rules, fitted models and explanations show in a notebook. Each display is short at any size."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from workbench.common import html
from workbench.rules.arrays import SHOWN_RULES, RuleArrays
from workbench.rules.rule import STOP_MARK
from workbench.rules.summaries import rule_table

_RULES_OF_A_MODEL = 8
_NUMBERS = {"Rule", "Covers", "Precision", "Predicted", "Truth", "Score"}


def rules_html(rules: RuleArrays, most: int = SHOWN_RULES, title: str = "") -> str:
    """Return the first rules as a table."""
    shown = rule_table(rules[:most])
    columns = {"Rule": shown.index, "Head": shown["head"], "": ["←"] * len(shown), "Body": shown["body"]}
    if rules.stops is not None:
        columns["Body"] = [rule.body_text + STOP_MARK * rule.stops for rule in rules[:most]]
    columns["Covers"] = ["–" if np.isnan(count) else f"{count:,.0f}" for count in shown["coverage"]]
    if not rules.additive:
        columns["Precision"] = ["–" if np.isnan(share) else f"{share:.0%}" for share in shown["precision"]]
    meaning = (
        "The scores of all covering rules add up."
        if rules.additive
        else ("The first covering rule that speaks of a label decides it.")
    )
    if rules.stops is not None:
        meaning += f" Once a rule with{STOP_MARK} decides a label, the default rule decides the rest."
    heading = f"{title}{len(rules):,} rules with {rules.n_conditions:,} conditions"
    note = f"{meaning} {remainder(len(rules) - len(shown), 'rules', 'to_frame()')}"
    return _display(heading, columns, note)


def model_html(model: Any) -> str:
    """Return a fitted rule learner's parameters and first rules."""
    schema = model.rules_.schema
    sizes = f"{len(schema.feature_names):,} features, {len(schema.label_names):,} labels"
    return rules_html(model.rules_, _RULES_OF_A_MODEL, f"{' '.join(repr(model).split())}: {sizes}, ")


def explanation_html(heading: str, table: pd.DataFrame, note: str) -> str:
    columns: dict[str, Iterable[object]] = {"Label": table.index}
    for name, values in table.items():
        pattern = {"score": "{:+.2f}", "predicted": "{:.0f}", "truth": "{:.0f}"}.get(str(name), "{}")
        columns[str(name).capitalize()] = ["–" if pd.isna(v) else pattern.format(v) for v in values]
    return _display(heading, columns, note)


def remainder(count: int, what: str, call: str) -> str:
    return f"{call} also has the other {count:,} {what}." if count else ""


def _display(title: str, columns: dict[str, Any], note: str) -> str:
    numbers = [position for position, name in enumerate(columns) if name in _NUMBERS]
    table = html.table(list(columns), zip(*columns.values(), strict=True), numbers)
    return html.display(table, title=title, notes=[note])
