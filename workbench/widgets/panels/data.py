"""The Data panel."""

from functools import lru_cache, partial
from typing import Any

import ipywidgets as w

from workbench import plots
from workbench.common.html import join, tag
from workbench.data import Dataset
from workbench.data.summary import column_lines
from workbench.widgets import parts
from workbench.widgets.forms.datasets import AddingPanel, CatalogueForm, GeneratorForm
from workbench.widgets.forms.file import FileForm
from workbench.widgets.state.sources import Source
from workbench.widgets.state.wording import in_panel_words

_FILE = "Your file"
_COOCCURRENCES = {"Co-occurrence": "conditional", "Correlation": "correlation"}


class DataPanel(AddingPanel):
    """Choose datasets from the catalogue, from files or from generators, and look at their labels."""

    title = "Data"
    purpose = "Choose the datasets on which the learners will be compared."
    places_message = True

    def _build(self) -> list[w.Widget]:
        self.job, self._doing, self._just_added = self.new_job(), "", None
        self.catalogue, self.file, self.generator = CatalogueForm(self), FileForm(self), GeneratorForm(self)
        self._forms = {"Catalogue": self.catalogue, _FILE: self.file, "Generate": self.generator}
        self.origin = w.ToggleButtons(options=list(self._forms))
        self.dataset = parts.field(w.Dropdown, "Look at")
        self.view = w.ToggleButtons(options=["Label frequencies", *_COOCCURRENCES])
        self.chosen, self.facts, self.figure, self._loading = w.VBox(), w.HTML(), w.HTML(), w.HTML()
        self._details = parts.column(parts.row(self.dataset, self.view), self.facts, self.figure)
        self.cancel = self.button("Cancel", self._abandon)
        self._waiting = parts.row(parts.styled(self._loading, "grow"), self.cancel)
        self._listed: object = None
        self._redraw_on(self.origin, self.dataset, self.view)
        self._watch(self.study, "datasets")
        adding = parts.card(self.origin, *self._forms.values(), self._waiting, self.message)
        self._listing = parts.styled(parts.column(parts.heading("In this study"), self.chosen), "side")
        return [parts.split(parts.styled(adding, "main"), self._listing), self.file.editor, self._details]

    def _refresh(self) -> None:
        datasets = self.study.datasets
        for title, form in self._forms.items():
            parts.show(title == self.origin.value, form)
        self._loading.value = parts.note(self._doing)
        parts.show(self.job.busy, self._waiting)
        if datasets is not self._listed:
            self._listed = datasets
            items = [self._item(name, source) for name, source in datasets.items()]
            parts.replace_children(self.chosen, items or [w.HTML(parts.text("No dataset yet. Add one."))])
        name, self._just_added = parts.offer(self.dataset, list(datasets), self._just_added), None
        is_editing = self.origin.value == _FILE and self.file.draft is not None
        self.file.refresh()
        parts.show(is_editing, self.file.editor)
        parts.show(not is_editing, self._listing)
        parts.show(datasets and not is_editing, self._details)
        if datasets and not is_editing:
            source = datasets[name]
            side = "These are its training rows." if source.test else ""
            self.facts.value = _facts(source.data) + parts.text(side, "help")
            self.figure.value = _figure(source.data, self.view.value)

    def _abandon(self) -> None:
        self.job = self.new_job(self.job)
        self.update()

    def _item(self, name: str, source: Source) -> w.HBox:
        data, test, groups = source.data, source.test, source.groups
        facts = [parts.sizes(data.n_examples, data.n_features, data.n_labels)]
        if test:
            facts.append(f"tested on {test.n_examples:,} others")
        if groups:
            facts.append(f"grouped by {groups}" if isinstance(groups, str) else "grouped")
        is_file = source.path and source.path.is_file()
        edit = [self.button("Edit", partial(self._edit, name), "quiet")] if is_file else []
        remove = self.button("Remove", partial(self.study.remove_dataset, name), "quiet")
        return parts.item(name, "; ".join(facts), *edit, remove)

    def _edit(self, name: str) -> None:
        self.origin.value = _FILE
        self.file.edit(self.study.datasets[name].table, name)


def _facts(data: Dataset) -> str:
    figures = data.characteristics()
    facts = {
        "examples": f"{figures.examples:,}",
        f"features, {figures.nominal_attributes:,} nominal": f"{data.n_features:,}",
        "labels": f"{figures.labels:,}",
        "labels per example": parts.formatted(figures.cardinality, "{:.2f}"),
        "distinct labelsets": f"{figures.distinct_labelsets:,}",
        "mean imbalance": parts.formatted(figures.mean_imbalance_ratio, "{:.1f}"),
        "of feature values are 0": parts.formatted(figures.feature_sparsity, "{:.0f}%"),
        "missing values": f"{figures.missing_feature_values + figures.missing_label_values:,}",
    }
    tiles = (tag("div", tag("b", value), parts.text(name, "help")) for name, value in facts.items())
    columns = data.columns.assign(reason=lambda own: own["reason"].map(in_panel_words))
    decided = column_lines(columns).items() if data.decisions else ()
    lines = (parts.text(f"{title}: {line}", "help") for title, line in decided)
    return join(tag("div", *tiles, class_="wb-facts wb-quarters"), *lines)


@lru_cache(maxsize=3)
def _figure(data: Dataset, view: str) -> str:
    if view not in _COOCCURRENCES:
        return parts.picture(partial(plots.plot_label_frequencies, data), 8, 3, view)
    kind: Any = _COOCCURRENCES[view]
    side = 3.6 + 0.08 * min(data.n_labels, 30)
    return parts.picture(partial(plots.plot_label_cooccurrence, data, kind, 30), side + 1.6, side, view)
