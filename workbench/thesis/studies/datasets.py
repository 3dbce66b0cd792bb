"""Section 3.2: the benchmark datasets in figures."""

from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar

import pandas as pd

import workbench as wb
from workbench.thesis.claims import Claim, SideBySide, mostly, printed
from workbench.thesis.drawing import panels
from workbench.thesis.study import ON_REQUEST, Reproduction

if TYPE_CHECKING:
    from matplotlib.figure import Figure

ALL = tuple(printed("table-3.1").index)


class Datasets(Reproduction):
    """Tables 3.1 and 3.2, and Figure 3.1."""

    name = "datasets"
    title = "Section 3.2: datasets"
    full_core_hours = 0.03
    setups: ClassVar = {
        "full": {"datasets": ALL, "shown": "enron"},
        "laptop": {"datasets": tuple(name for name in ALL if name not in ON_REQUEST)},
        "smoke": {"datasets": ("yeast",), "shown": "yeast"},
    }

    @cached_property
    def characteristics(self) -> pd.DataFrame:
        """A row per dataset. They are loaded one at a time, as together they would fill the memory."""
        rows = {name: self.load(name).characteristics() for name in self.dataset_names()}
        return pd.DataFrame(rows).T.astype(float).rename_axis("dataset")

    def table_3_1(self) -> SideBySide:
        return self._beside("3.1")

    def table_3_2(self) -> SideBySide:
        return self._beside("3.2")

    def figure_3_1(self) -> "Figure":
        figure, (ax,) = panels(1, 1, 9, 4.4)
        wb.plots.plot_label_frequencies(self.load(self.setup["shown"]), ax=ax)
        return figure

    def against_published(self) -> list[SideBySide]:
        return [self.table_3_1(), self.table_3_2()]

    def _beside(self, number: str) -> SideBySide:
        published = printed(f"table-{number}")
        measured = self.characteristics[published.columns]
        return SideBySide(f"Table {number}", published, measured, 0 * measured, "rounding", digits=0)

    def _claims(self) -> Iterator[Claim]:
        found = self.characteristics
        yield mostly("Label sparsity is typically high (above 80%).", found.label_sparsity > 80)
        texts = found[wb.data.list_datasets().domain[found.index] == "text"]
        yield mostly("Text data is mostly zeros (above 80%).", texts.feature_sparsity > 80, "text datasets")
        yield mostly(
            "Only a small share of the possible labelsets occurs (under 10%).",
            found.distinct_labelsets < 0.1 * 2**found.labels,
        )
        yield mostly("Label cardinality is often small (under 5).", found.cardinality < 5)
        ratios = self.load(self.setup["shown"]).label_statistics().imbalance_ratio
        statement = f"Most labels of {self.setup['shown']} are over ten times rarer than the commonest."
        yield mostly(statement, ratios > 10, "labels")
