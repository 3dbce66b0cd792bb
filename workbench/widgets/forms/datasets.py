"""Adding a dataset from the catalogue, or from a generator."""

from collections.abc import Callable

import ipywidgets as w

from workbench.data import catalogue, list_datasets
from workbench.data.named.synthetic import NAMES
from workbench.widgets import parts
from workbench.widgets.panel import Panel
from workbench.widgets.state.job import Job
from workbench.widgets.state.sources import Source, offline_suite, with_standard_split
from workbench.widgets.state.wording import in_panel_words

_SUITE = "The suite is yeast and nine small generated datasets: enough to try the tests of significance."


class AddingPanel(Panel):
    """What the forms need of the panel that shows them: a job on which to read data."""

    job: Job
    _doing: str
    _just_added: str | None

    def add_in_background(self, add: Callable[[], str], doing: str = "Loading…") -> None:
        """Call `add`, which returns the name of a new dataset, and then show that dataset."""
        self._doing = self._doing if self.job.busy else doing
        self.job.start(lambda: setattr(self, "_just_added", add()))


class CatalogueForm(w.VBox):
    def __init__(self, panel: AddingPanel) -> None:
        self._panel = panel
        self._table = list_datasets().sort_values("at_hand", ascending=False, kind="stable")
        self._table.loc["weather", "split"] = False  # its test rows have no labels
        self.name = parts.field(w.Select, "✓ at hand, ↓ to download", rows=7, layout={"width": "220px"})
        self.about = w.HTML()
        self.split = w.Checkbox(description="Use its standard split", indent=False)
        self.split.tooltip = "Train and test once on the published sets, instead of cross-validating"
        self.add = panel.button("Add", self._add, button_style="primary")
        self._list("yeast")
        panel.on_change(self.name, self._describe)
        panel.on_change(self.split, lambda _: self._describe(self.name.value))
        details = parts.column(self.about, self.split, parts.row(self.add))
        super().__init__([parts.split(self.name, parts.styled(details, "grow"))])

    def _list(self, chosen: str) -> None:
        marks = self._table["at_hand"].map({True: "✓", False: "↓"})
        options = {f"{mark}  {name}": name for name, mark in marks.items()}
        self._describe(parts.offer(self.name, options, chosen))

    def _describe(self, name: str | None) -> None:
        if name is None:
            return
        entry = self._table.loc[name]
        sizes = parts.sizes(entry.examples, entry.features, entry.labels)
        title = parts.text(f"{name} ({entry.domain})", "heading")
        self.about.value = title + parts.text(sizes, "name") + parts.text(entry.credit, "help")
        parts.show(entry.split, self.split)
        download = self._download(name)
        self.add.description = f"Download {download} and add" if download else "Add dataset"

    def _is_split(self, name: str) -> bool:
        return bool(self.split.value and self._table.at[name, "split"])

    def _download(self, name: str) -> str:
        """Say how much has to be fetched, if anything. The sides of a split are files of their own."""
        if not self._table.at[name, "megabytes"]:
            return ""
        sides = ["train", "test"] if self._is_split(name) else [None]
        lacking = [side for side in sides if not catalogue.is_at_hand(name, side)]
        size = sum(file["size"] for side in lacking for file in catalogue.parts(name, side))
        return f"{max(size / 1e6, 0.1):.1f} MB" if lacking else ""

    def _add(self) -> None:
        name = self.name.value
        table = with_standard_split({"source": name}) if self._is_split(name) else {"source": name}

        def add() -> str:
            try:
                added = self._panel.study.put_dataset(Source.of(table))
            except ValueError as error:
                raise ValueError(in_panel_words(error)) from error
            if self._table.at[name, "megabytes"]:
                self._table.loc[name, "at_hand"] = catalogue.is_at_hand(name)
            self._list(self.name.value)
            return added

        self._panel.add_in_background(add, f"{'Downloading' if self._download(name) else 'Loading'} {name}…")


class GeneratorForm(w.VBox):
    def __init__(self, panel: AddingPanel) -> None:
        self._panel = panel
        kinds = list(NAMES.values())
        self.kind = parts.field(w.Dropdown, "Label dependence", "medium", options=kinds, value="conditional")
        self.sizes = {
            "n_examples": parts.field(w.BoundedIntText, "Examples", "tiny", value=1000, min=10, max=10**6),
            "n_labels": parts.field(w.BoundedIntText, "Labels", "tiny", value=6, min=2, max=1000),
            "noise": parts.field(w.BoundedFloatText, "Noise", "tiny", value=0.1, max=0.5, step=0.05),
            "random_state": parts.field(w.BoundedIntText, "Seed", "tiny", max=2**31 - 1),
        }
        self.add = panel.button("Generate and add", self._add, button_style="primary")
        self.suite = panel.button("Add the offline suite", lambda: panel.add_in_background(self._add_suite))
        buttons = parts.row(self.add, self.suite)
        super().__init__([parts.row(self.kind, *self.sizes.values()), buttons, parts.hint(_SUITE)])
        parts.styled(self, "column")

    def _add(self) -> None:
        kind, options = self.kind.value, {name: control.value for name, control in self.sizes.items()}
        self._panel.add_in_background(lambda: self._panel.study.add_dataset(Source.generate(kind, **options)))

    def _add_suite(self) -> str:
        added = [self._panel.study.add_dataset(source, name) for name, source in offline_suite().items()]
        return added[-1]
