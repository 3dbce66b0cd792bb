"""Each rule's figures on the training data and on held-out data, side by side."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from workbench.common import html
from workbench.common.listing import counted, shortened
from workbench.data.dataset import Dataset
from workbench.rules.arrays import SHOWN_RULES, RuleArrays
from workbench.rules.display import remainder
from workbench.rules.judging.tally import CONFIDENCE, tally
from workbench.rules.rule import STOP_MARK

_SIDES = ("train", "test")
_TEXT_WIDTH = 90


def quality_table(rules: RuleArrays, sides: Mapping[str, Dataset]) -> pd.DataFrame:
    """Return the rules' text and their figures in each encoded dataset, whose name starts its columns."""
    listed = list(rules)
    texts = pd.DataFrame(
        {"head": [r.head_text for r in listed], "body": [r.body_text + STOP_MARK * r.stops for r in listed]}
    )
    figures = (tally(rules, data).add_prefix(f"{side}_") for side, data in sides.items())
    return pd.concat([texts, *figures], axis="columns").rename_axis("rule")


@dataclass(frozen=True, eq=False, repr=False)
class RuleQuality:
    """What `model.rule_quality` returns. It displays in brief, and `to_frame()` has the numbers."""

    table: pd.DataFrame
    measure: str = ""  # the title of the measure behind `worth`, if the table has that

    def to_frame(self) -> pd.DataFrame:
        """Return a row per rule: `head`, `body`, and these columns for `train_` and for `test_`.

        `coverage` and `precision` are as in `RuleSet.to_frame`. `low` and `high` bound the precision's 95%
        interval. `lift` is the precision over the rate at which the predicted values occur in all examples.
        `worth` is how much worse the measure is without the rule; below 0, the rule does harm.
        """
        return self.table.copy()

    def to_html(self, most: int | None = SHOWN_RULES) -> html.Html:
        """Return the first rules as a table."""
        cells = self._cells(most)
        return html.table(list(cells), cells.to_numpy().tolist(), range(2, cells.shape[1]))

    def legend(self) -> str:
        """Say what the columns mean."""
        worth = f" Worth: what {self.measure} loses without the rule." if self.measure else ""
        return (
            f"Each pair is training / held-out. The held-out precision has its {CONFIDENCE:.0%} interval. "
            f"Lift: precision over the label's rate.{worth}"
        )

    def _cells(self, most: int | None) -> pd.DataFrame:
        shown = self.table.iloc[:most]

        def pairs(figure: str, pattern: str) -> list[str]:
            rows = shown[[f"{side}_{figure}" for side in _SIDES]].to_numpy(float)
            return [" / ".join("–" if np.isnan(x) else pattern.format(x) for x in row) for row in rows]

        bounds = shown[["test_low", "test_high"]].to_numpy(float)
        cells = {
            "#": shown.index,
            "Rule": [f"{head} ← {body}" for head, body in zip(shown["head"], shown["body"], strict=True)],
            "Covers": pairs("coverage", "{:,.0f}"),
            "Precision": pairs("precision", "{:.0%}"),
            "Interval": ["–" if np.isnan(low) else f"{100 * low:.0f}–{high:.0%}" for low, high in bounds],
            "Lift": pairs("lift", "{:.1f}"),
        }
        return pd.DataFrame(cells | ({"Worth": pairs("worth", "{:+.4f}")} if self.measure else {}))

    def _notes(self) -> list[str]:
        return [self.legend(), remainder(max(len(self.table) - SHOWN_RULES, 0), "rules", "to_frame()")]

    def __repr__(self) -> str:
        cells = self._cells(SHOWN_RULES)
        texts = ["Rule", *(shortened(text, _TEXT_WIDTH) for text in cells.pop("Rule"))]
        lines = cells.to_string(index=False).split("\n") if len(cells) else [""]
        return "\n".join([*map("  ".join, zip(lines, texts, strict=True)), *self._notes()]).rstrip()

    def _repr_html_(self) -> str:
        return html.display(self.to_html(), title=counted(len(self.table), "rule"), notes=self._notes())
