"""The outcome of an experiment, and what a paper makes of it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd

import workbench
from workbench import measures
from workbench.common import html
from workbench.common.files import StrPath
from workbench.common.listing import counted, first_lines, listing
from workbench.data import Dataset, write_arff_table
from workbench.evaluation import dependence, significance, tables
from workbench.evaluation.fold import Fold
from workbench.evaluation.fold_table import FoldTable, chosen_measures, one_dataset
from workbench.evaluation.fold_values import rows_by_model
from workbench.evaluation.quantities import Wanted, is_known, quantity
from workbench.evaluation.weka_table import experimenter_table
from workbench.learners.model_file import model_from_json
from workbench.rules.judging.recurrence import recurrence

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_SHOWN = 12  # rows and columns of the display in a notebook


class Results(FoldTable):
    """Every fold of a comparison, from which tables, tests and figures are derived on demand.

    `compare`, `load_results` and the readers in `workbench.interop` return one; `a + b` combines two.
    Wherever a `measure` is asked for, give a column of `scores` or any `Measure`. The tests take
    `lower_is_better` for a column that another program named, whose direction is unknown.

    Parameters
    ----------
    folds : iterable of Fold
    planned : dict of {(dataset, learner): int}, optional
        How many folds there should be, so that missing ones are noticed.

    Attributes
    ----------
    datasets, learners : list of str
    reported : dict of {learner: source}
        The learners whose scores come from `read_published`.
    reuse : DataFrame or None
        From a call of `compare` with a store: the folds `reused` and `computed` for each dataset and learner,
        and the `reason`.
    """

    reuse: pd.DataFrame | None = None

    def per_label(self, learner: str, dataset: str | None = None) -> pd.DataFrame:
        """Return a row per label, from the pooled predictions of all folds and runs.

        AUROC and average precision are means over the folds.
        """
        dataset = one_dataset(self, dataset)
        self.select(dataset, learner).require_complete()
        folds = self.folds(dataset, learner)
        truth, predictions = _pooled(folds, "truth"), _pooled(folds, "predictions")
        if truth is None or predictions is None:
            raise ValueError(f"{learner!r} came without predictions, so it has no measures per label.")
        table = measures.per_label(truth, predictions, label_names=folds[0].label_names)
        if all(fold.scores is not None for fold in folds):
            parts = [
                measures.per_label(*(getattr(f, part)[rows] for part in ("truth", "predictions", "scores")))
                for f in folds
                for rows in rows_by_model(f.tested_in)
            ]
            for name in ("auroc", "average_precision"):
                table[name] = pd.DataFrame([part[name] for part in parts]).mean().to_numpy()
        return table

    def models(self, learner: str | None = None, dataset: str | None = None) -> list[Any]:
        """Return a rule learner's model for each of its `folds`. It needs `compare(keep_models=True)`."""
        dataset = one_dataset(self, dataset)
        kept = list(dict.fromkeys(fold.learner for fold in self.folds(dataset) if fold.model_json))
        if not kept:
            raise ValueError(
                "No models were kept. That takes keep_models=True, and a rule learner outside a pipeline."
            )
        if (learner := learner or (kept[0] if len(kept) == 1 else None)) not in kept:
            raise ValueError(f"Choose a learner whose models were kept: {listing(map(repr, kept), None)}.")
        self.select(dataset, learner).require_complete()
        return [
            model_from_json(f.model_json or "", f"The model of {f}") for f in self.folds(dataset, learner)
        ]

    def recurring_rules(
        self,
        data: Dataset,
        learner: str | None = None,
        dataset: str | None = None,
        *,
        of: Any = None,
        overlap: float = 0.8,
    ) -> pd.DataFrame:
        """Say in how many folds a rule recurs, or one that says the same of much the same examples.

        It needs `keep_models=True`. Of a boosted model, the first 300 rules count, each for the label of its
        largest score.

        Parameters
        ----------
        data : Dataset
            The examples on which rules are compared; usually those that were cross-validated.
        learner, dataset : str, optional
            Needed if there are several.
        of : fitted rule learner, optional
            Ask about this model's rules. By default, one rule stands for each family of the folds' rules.
        overlap : float, default=0.8
            The least Jaccard index of two rules' covered examples, and also of their uncovered ones.

        Returns
        -------
        DataFrame
            A row per rule and label: `head`, `body`, the `folds` that have a like rule and their `share`,
            how many have one that covers `identical` examples, and the mean `overlap` of each fold's nearest.
        """
        if not isinstance(data, Dataset):
            raise ValueError(
                f"recurring_rules first takes the Dataset to compare rules on, not {data!r:.40}."
            )
        models = [model.rules_ for model in self.models(learner, dataset)]
        return recurrence(models, data, overlap, getattr(of, "rules_", of))

    def mean_ranks(
        self, measure: Wanted = "hamming_loss", *, lower_is_better: bool | None = None
    ) -> pd.Series:
        """Return each learner's mean rank over the datasets; 1 is best."""
        return significance.mean_ranks(self.table(measure), lower_is_better)

    def friedman(
        self, measure: Wanted = "hamming_loss", *, lower_is_better: bool | None = None, **options: Any
    ) -> significance.FriedmanTest:
        """Test whether the learners differ over the datasets. The options are those of `wb.friedman`."""
        table, shown = self.table(measure), quantity(measure, lower_is_better)
        return significance.friedman(table, shown.lower_is_better, **{"title": shown.title, **options})

    def wilcoxon(
        self,
        measure: Wanted = "hamming_loss",
        control: str | None = None,
        *,
        lower_is_better: bool | None = None,
    ) -> significance.WilcoxonTest:
        """Test each pair of learners over the datasets, or `control` against each, with Holm's correction."""
        table, shown = self.table(measure), quantity(measure, lower_is_better)
        return significance.wilcoxon(table, shown.lower_is_better, control=control, title=shown.title)

    def bayesian_signed_rank(
        self, measure: Wanted, first: str, second: str, *, rope: float, lower_is_better: bool | None = None
    ) -> significance.BayesianTest:
        """Estimate over the datasets whether one learner is better, or both are alike within `rope`."""
        table, shown = (
            self.select(learners=[first, second]).table(measure),
            quantity(measure, lower_is_better),
        )
        return significance.bayesian_signed_rank(
            table, first, second, shown.lower_is_better, rope=rope, title=shown.title
        )

    def wins_ties_losses(
        self,
        measure: Wanted = "hamming_loss",
        control: str | None = None,
        *,
        lower_is_better: bool | None = None,
    ) -> pd.DataFrame:
        """Count the datasets on which each learner, or only `control`, beats, ties and loses to another."""
        return significance.wins_ties_losses(self.table(measure), lower_is_better, control=control)

    def t_test(
        self,
        measure: Wanted,
        first: str,
        second: str,
        dataset: str | None = None,
        *,
        lower_is_better: bool | None = None,
    ) -> significance.ResampledTTest:
        """Compare two learners on the folds of one dataset by the corrected resampled t-test."""
        return significance.t_test(self, measure, first, second, dataset, lower_is_better=lower_is_better)

    def summary(
        self, dataset: str | None = None, measures: Sequence[Wanted] | None = None, **options: Any
    ) -> tables.FormattedTable:
        """Return one dataset's means and deviations, fit times and rule counts, with a row per learner."""
        return tables.summary_table(self, dataset, measures, **options)

    def score_table(
        self, measures: Wanted | Sequence[Wanted] | None = None, *, deviations: bool = False, **options: Any
    ) -> tables.FormattedTable:
        """Return scores with their ranks, as in Table 6.1, to save as HTML, Markdown, LaTeX or CSV.

        With `control=`, here and in `summary`, significant differences from that learner are marked.
        """
        return tables.score_table(self, measures, deviations=deviations, **options)

    def pairwise_table(self, measure: Wanted = "hamming_loss", **options: Any) -> tables.FormattedTable:
        """Return the matrix of mean differences, wins, ties and losses, and Wilcoxon's p-values."""
        return tables.pairwise_table(self, measure, **options)

    def dependence_curves(
        self, dataset: str | None = None, family: dependence.Family = "polynomial", **options: Any
    ) -> pd.DataFrame:
        """Return the "polynomial" or "binomial" loss, with a row per alpha or k and a column per learner."""
        return dependence.dependence_curves(self, dataset, family, **options)

    def loss_ratios(
        self, first: str, second: str, family: dependence.Family = "polynomial", **options: Any
    ) -> pd.DataFrame:
        """Return loss(second) / loss(first) along alpha or k, with a column per dataset."""
        return dependence.loss_ratios(self, first, second, family, **options)

    def plot_overview(self, measures: Sequence[Wanted] | None = None, **options: Any) -> np.ndarray:
        """Draw the main measures side by side, and return the grid of axes."""
        return workbench.plots.plot_overview(self, measures, **options)

    def plot_scores(
        self, measure: Wanted = "hamming_loss", dataset: str | None = None, **options: Any
    ) -> "Axes":
        """Draw each learner's folds and their mean. Like the other plots, it takes `ax`."""
        return workbench.plots.plot_scores(self, measure, dataset, **options)

    def plot_tradeoff(
        self, measure: Wanted = "hamming_loss", dataset: str | None = None, **options: Any
    ) -> "Axes":
        """Draw a measure against a `cost`, by default the fit time."""
        return workbench.plots.plot_tradeoff(self, measure, dataset, **options)

    def plot_ranks(
        self,
        measure: Wanted = "hamming_loss",
        alpha: float = 0.05,
        ax: "Axes | None" = None,
        *,
        test: Literal["nemenyi", "wilcoxon"] = "nemenyi",
        **options: Any,
    ) -> "Axes":
        """Draw the critical-difference diagram. The options are those of `friedman`, or of `wilcoxon`."""
        if test not in ("nemenyi", "wilcoxon"):
            raise ValueError(f"test must be 'nemenyi' or 'wilcoxon', not {test!r}.")
        return (self.friedman if test == "nemenyi" else self.wilcoxon)(measure, **options).plot(alpha, ax)

    def plot_pairwise(self, measure: Wanted = "hamming_loss", **options: Any) -> "Axes":
        """Draw `pairwise_table` as a coloured matrix."""
        return workbench.plots.plot_pairwise(self, measure, **options)

    def plot_posterior(
        self, measure: Wanted, first: str, second: str, *, ax: "Axes | None" = None, **options: Any
    ) -> "Axes":
        """Draw the outcome of `bayesian_signed_rank`, which needs `rope`."""
        return self.bayesian_signed_rank(measure, first, second, **options).plot(ax)

    def plot_dependence(
        self, dataset: str | None = None, family: dependence.Family = "polynomial", **options: Any
    ) -> "Axes":
        """Draw `dependence_curves` (Figure 6.3)."""
        return workbench.plots.plot_dependence(self, dataset, family, **options)

    def plot_ratios(
        self, first: str, second: str, family: dependence.Family = "polynomial", **options: Any
    ) -> "Axes":
        """Draw `loss_ratios` (Figures 6.4 to 6.6); above 1, `first` is better."""
        return workbench.plots.plot_ratios(self, first, second, family, **options)

    def report(self, path: StrPath, **options: Any) -> None:
        """Write tables, tests and figures as one self-contained HTML page. It takes `title` and `alpha`."""
        workbench.plots.write_report(self, path, **options)

    def to_arff(self, path: StrPath) -> None:
        """Write a row per split for Weka's Experimenter, refusing results that Weka would test wrongly."""
        write_arff_table(experimenter_table(self), path, relation="results")

    def __repr__(self) -> str:
        heading, table, notes = self._display()
        return "\n".join([heading, *([] if table is None else [str(table)]), *notes])

    def _repr_html_(self) -> str:
        heading, table, notes = self._display()
        paragraphs = [html.tag("p", note) for note in notes]
        return html.display(*paragraphs, "" if table is None else html.Html(table.to_html()), title=heading)

    def _display(self) -> tuple[str, tables.FormattedTable | None, list[str]]:
        counts = {
            "learner": len(self.learners),
            "dataset": len(self.datasets),
            "finished fold": sum(not fold.reported for fold in self.folds()),
        }
        heading = "Results: " + ", ".join(counted(n, noun) for noun, n in counts.items())
        notes = first_lines(self.problems(), 3)
        shown = self.select(self.datasets[:_SHOWN], self.learners[:_SHOWN])
        if (shown.datasets, shown.learners) != (self.datasets, self.learners):
            notes.append(f"At most {_SHOWN} datasets and learners are shown; table() has them all.")
        if not shown.folds():
            return heading, None, notes
        if (names := shown.measure_names) and not any(map(is_known, names)):
            return heading, None, [*notes, f"table(measure) gives {listing(map(repr, names), _SHOWN)}."]
        table = (
            shown.summary()
            if len(self.datasets) == 1
            else shown.score_table(chosen_measures(shown, None)[:1])
        )
        problems = set(shown.problems())  # the first of them are among the notes already
        return heading, replace(table, notes=[note for note in table.notes if note not in problems]), notes


def _pooled(folds: list[Fold], part: str) -> np.ndarray | None:
    arrays = [getattr(fold, part) for fold in folds]
    return None if any(array is None for array in arrays) else np.concatenate(arrays)
