"""Section 3.2: the benchmark datasets in figures."""

from collections.abc import Iterator
from functools import cached_property, partial
from typing import TYPE_CHECKING, ClassVar

import numpy as np
import pandas as pd

import workbench as wb
from workbench.data import catalogue
from workbench.data.schema import as_dataset
from workbench.thesis.claims import Claim, SideBySide, mostly, printed
from workbench.thesis.drawing import panels
from workbench.thesis.estimating import Part
from workbench.thesis.study import ON_REQUEST, Reproduction

if TYPE_CHECKING:
    from matplotlib.figure import Figure

ALL = tuple(printed("table-3.1").index)


class Datasets(Reproduction):
    """Tables 3.1 and 3.2, and Figure 3.1."""

    name = "datasets"
    title = "Section 3.2: datasets"
    saved_tables = ("characteristics", "label_counts")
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

    @cached_property
    def label_counts(self) -> pd.DataFrame:
        """The number of `examples` with each label of the dataset that is shown."""
        data = self.load(self.setup["shown"])
        return pd.DataFrame({"examples": data.Y.sum(axis=0)}, pd.Index(data.label_names, name="label"))

    def parts(self) -> Iterator[Part]:
        def size(name: str) -> int:
            return sum(file["size"] for file in catalogue.parts(name, None))

        yield Part(
            "Reading", partial(self.load, "yeast"), sum(map(size, self.dataset_names())) / size("yeast")
        )

    def table_3_1(self) -> SideBySide:
        return self._beside("3.1")

    def table_3_2(self) -> SideBySide:
        return self._beside("3.2")

    def figure_3_1(self) -> "Figure":
        figure, (ax,) = panels(1, 1, 9, 4.4)
        counts = self.label_counts.examples
        Y = pd.DataFrame(np.arange(counts.max())[:, None] < counts.to_numpy(), columns=counts.index)
        wb.plots.plot_label_frequencies(as_dataset(np.zeros((len(Y), 1)), Y), ax=ax).set_title(
            self.setup["shown"]
        )
        return figure

    def against_published(self) -> list[SideBySide]:
        return [self.table_3_1(), self.table_3_2()]

    def _beside(self, number: str) -> SideBySide:
        published = printed(f"table-{number}")
        measured = self.characteristics[published.columns]
        return SideBySide(f"Table {number}", published, measured, 0 * measured, "rounding", digits=0)

    def _claims(self) -> Iterator[Claim]:
        found = self.characteristics
        is_text = wb.data.list_datasets().domain[found.index] == "text"
        tendencies = {
            "Label sparsity is typically high (above 80%).": found.label_sparsity > 80,
            "Text data is mostly zeros (above 80%).": found.feature_sparsity[is_text] > 80,
            "Typically a small share of the possible labelsets occurs (under 10%).": (
                found.distinct_labelsets < 0.1 * 2**found.labels
            ),
            "Label cardinality is often small (under 5).": found.cardinality < 5,
        }
        for statement, cases in tendencies.items():
            yield self._if_broad(mostly(statement, cases))
        counts = self.label_counts.examples
        statement = f"Most labels of {self.setup['shown']} are over ten times rarer than the commonest."
        yield mostly(statement, 10 * counts < counts.max(), "labels")
