"""How rules, fitted models and explanations show in a notebook. Each display is short at any size."""

from collections.abc import Iterable, Sequence
from html import escape
from typing import Any

import numpy as np
import pandas as pd

from workbench.rules.rule_set import SHOWN_RULES, RuleSet
from workbench.rules.summaries import rule_table

_RULES_OF_A_MODEL = 8
_NAMES = 8
_CELL_LENGTH = 240


def rules_html(rules: RuleSet, most: int = SHOWN_RULES, title: str = "") -> str:
    """Return the first rules as a table."""
    shown = rule_table(rules[:most])
    columns = {"Rule": shown.index, "Head": shown["head"], "": ["←"] * len(shown), "Body": shown["body"]}
    columns["Covers"] = [f"{count:,}" for count in shown["coverage"]]
    if not rules.additive:
        columns["Precision"] = ["–" if np.isnan(share) else f"{share:.0%}" for share in shown["precision"]]
    meaning = (
        "The scores of all covering rules add up."
        if rules.additive
        else ("The first covering rule that speaks of a label decides it.")
    )
    heading = f"{title}{len(rules):,} rules with {rules.n_conditions:,} conditions"
    note = f"{meaning} {remainder(len(rules) - len(shown), 'rules', 'to_frame()')}"
    return _block(heading, _table(columns, numbers={"Rule", "Covers", "Precision"}), note)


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
    return _block(heading, _table(columns, numbers={"Predicted", "Truth", "Score", "Rule"}), note)


def some(names: Sequence[str]) -> str:
    return ", ".join(names[:_NAMES]) + (f" and {len(names) - _NAMES:,} more" if len(names) > _NAMES else "")


def remainder(count: int, what: str, call: str) -> str:
    return f"{call} also has the other {count:,} {what}." if count else ""


def _table(columns: dict[str, Any], numbers: set[str]) -> str:
    styles = [f'style="text-align:{"right" if name in numbers else "left"}"' for name in columns]

    def row(tag: str, cells: Iterable[object]) -> str:
        pairs = zip(styles, cells, strict=True)
        return "<tr>" + "".join(f"<{tag} {style}>{_text(cell)}</{tag}>" for style, cell in pairs) + "</tr>"

    body = "".join(row("td", cells) for cells in zip(*columns.values(), strict=True))
    head = row("th", columns)
    return (
        f'<table style="table-layout:auto;margin:.4em 0"><thead>{head}</thead><tbody>{body}</tbody></table>'
    )


def _block(heading: str, table: str, note: str) -> str:
    # The classes keep MathJax from typesetting names that hold dollar signs.
    return (
        f'<div class="tex2jax_ignore mathjax_ignore"><b>{_text(heading, 4 * _CELL_LENGTH)}</b>{table}'
        f'<small style="opacity:.7">{escape(note)}</small></div>'
    )


def _text(value: object, limit: int = _CELL_LENGTH) -> str:
    text = str(value)
    return escape(text if len(text) <= limit else text[: limit - 1] + "…")
