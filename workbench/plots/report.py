"""One self-contained HTML page about a comparison."""

from base64 import b64encode
from collections.abc import Iterable, Iterator
from importlib.resources import files
from io import BytesIO

import numpy as np
import pandas as pd
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure

from workbench.common.files import StrPath, write_text
from workbench.common.html import Html, tag
from workbench.common.listing import listing
from workbench.evaluation.dependence import learners_with_curves
from workbench.evaluation.fold import Fold
from workbench.evaluation.fold_table import FoldTable, chosen_measures
from workbench.evaluation.origin import repeated_data
from workbench.evaluation.quantities import Wanted, quantity
from workbench.evaluation.scope import Scope, rankable
from workbench.evaluation.significance import friedman, wilcoxon
from workbench.evaluation.significance.statements import check_alpha
from workbench.evaluation.tables import score_table, summary_table
from workbench.plots import style
from workbench.plots.curve_sheet import CurveSheet
from workbench.plots.scores import plot_overview, plot_tradeoff
from workbench.rules.judging.quality import RuleQuality

TITLE = "Comparison of multi-label learners"
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"


def write_report(
    results: FoldTable,
    path: StrPath,
    measures: Wanted | Iterable[Wanted] | None = None,
    *,
    title: str = TITLE,
    alpha: float = 0.05,
) -> None:
    """Write scores, tests, dependence curves and the set-up as one page that needs no other file.

    Parameters
    ----------
    results : Results
        Failed and missing folds are listed first, and their learners are left out of tests by name.
    path : str or Path
    measures : str, Measure or a list of them, optional
        What to tabulate and test. By default the main measures.
    title : str, optional
    alpha : float, default=0.05
        The significance level.
    """
    write_text(path, report_html(results, measures, title=title, alpha=alpha))


def report_html(
    results: FoldTable,
    measures: Wanted | Iterable[Wanted] | None = None,
    *,
    title: str = TITLE,
    alpha: float = 0.05,
) -> str:
    """Return the page that `write_report` writes."""
    check_alpha(alpha)
    if not results.datasets:
        raise ValueError("There are no results to report.")
    wanted = None if measures is None else chosen_measures(results, measures)
    results.evaluate_ahead(chosen_measures(results, wanted))
    sections: dict[str, Iterable[str]] = {
        "Scores": _scores(results, wanted),
        "Data": ["<dl>", *facts, "</dl>"] if (facts := list(_data_quality(results))) else [],
        "Significance": _significance(results, chosen_measures(results, wanted), alpha),
        "Dependence": _dependence(results),
        "Rules": list(_rules(results)),
        "Set-up": _set_up(results),
    }
    sections = {name: content for name, content in sections.items() if content}
    learners = Scope(results.reported).labels(results.learners)
    parts = [
        '<!doctype html>\n<html lang="en">\n<head>\n<meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">',
        tag("title", title),
        f"<style>\n{files('workbench.plots').joinpath('report.css').read_text('utf-8')}</style>\n</head>\n<body>",
        tag("h1", title),
        _note(f"{listing(learners, 12, ' and ')}, on {listing(results.datasets, 12, ' and ')}."),
        "<nav>" + "".join(f'<a href="#{name.lower()}">{name}</a>' for name in sections) + "</nav>",
    ]
    if problems := results.problems():
        items = tag("ul", *(tag("li", problem) for problem in problems))
        parts.append(
            tag("div", tag("p", tag("b", "These results are incomplete.")), items, class_="problems")
        )
    for name, content in sections.items():
        parts += [f'<h2 id="{name.lower()}">{name}</h2>', *content]
    return "\n".join([*parts, "</body>\n</html>\n"])


def _scores(results: FoldTable, wanted: list[Wanted] | None) -> Iterator[str]:
    if len(results.datasets) == 1:
        yield _note("Mean ± standard deviation over folds, the best in bold.")
        yield summary_table(results, measures=wanted).to_html()
    else:
        yield _note("Means over folds, each with its rank, the best in bold.")
        yield score_table(results, wanted).to_html()
        for dataset in results.datasets:
            table = summary_table(results, dataset, wanted).to_html()
            yield _folded(f"Deviations and costs on {dataset}", table)
    yield _image(plot_overview(results, wanted, Figure())[0], "The scores of each learner")
    measure = chosen_measures(results, wanted)[0]
    ran = _without_reported(results)
    is_timed = ~np.isnan(ran.means(measure) + ran.means("fit_time")).any(axis=0) if ran.learners else []
    if sum(is_timed) > 1 and not repeated_data(ran.table(measure, strict=False)):
        drawn = plot_tradeoff(ran, measure, ax=style.blank_axes())
        yield "<h3>Accuracy against fit time</h3>"
        yield _note("The dotted line joins the learners that no other beats in both.")
        yield _image(drawn, "Accuracy against fit time")


def _significance(results: FoldTable, wanted: list[Wanted], alpha: float) -> Iterator[str]:
    if len(results.datasets) == 1:
        yield _note(
            "One dataset is too few for the Friedman and Wilcoxon tests, which rank learners over datasets. "
            "To compare two learners on it, use the corrected resampled t-test, results.t_test."
        )
        return
    if problem := repeated_data(results.table(wanted[0], strict=False)):
        yield _note(problem)
        return
    for measure in wanted:
        shown, covered = quantity(measure), rankable(results.table(measure, strict=False))
        table = covered.dropna(axis="columns")
        yield tag("h3", shown.title)
        yield from _left_out(covered.columns.difference(table.columns), "folds or values are missing")
        if min(table.shape) < 2:
            yield _note(
                "Fewer than two learners or datasets have complete results, which is too few for any test."
            )
            yield from map(_note, Scope.of(table).left_out)
            continue
        test = friedman(table, shown.lower_is_better, title=shown.title)
        pairwise = wilcoxon(table, shown.lower_is_better, title=shown.title)
        yield test.to_html(alpha, max_rows=None)
        yield _image(test.plot(alpha, style.blank_axes()), f"Critical-difference diagram of {shown.title}")
        yield _folded(
            "Pair by pair: wins, ties, losses and Wilcoxon's test", pairwise.to_html(alpha, max_rows=None)
        )


def _dependence(results: FoldTable) -> Iterator[str]:
    yield _note(
        "Both losses run from the Hamming loss on the left to the subset 0/1 loss on the right. "
        "A flatter curve means more awareness of label dependence. Where curves cross, the ranking changes."
    )
    ran = _without_reported(results)
    yield from _left_out(Scope(results.reported).labels(results.reported), "a paper gives no predictions")
    sheet = None
    yield '<div class="beside"><div>'
    for dataset in ran.datasets:
        learners = learners_with_curves(ran, dataset)
        yield tag("h3", dataset)
        yield from _left_out(
            [n for n in ran.learners if n not in learners], "folds or predictions are missing"
        )
        if learners:
            sheet = sheet or CurveSheet(ran.learners)
            yield _image(
                sheet.show(ran.select(dataset, learners)), f"Polynomial and binomial loss on {dataset}"
            )
    yield "</div>"
    if sheet:
        yield _image(sheet.key(), "Key to the curves")
    yield "</div>"


def _rules(results: FoldTable) -> Iterator[str]:
    firsts = [fold for fold in results.folds() if fold.first_rules]
    for position, fold in enumerate(firsts):
        quality = RuleQuality(pd.DataFrame(fold.first_rules))
        if position == 0:
            yield _note(f"The models of the first fold, tried on its test rows. {quality.legend()}")
        n_shown = len(quality.table)
        size = (
            f"all {n_shown}" if n_shown == fold.n_rules else f"the first {n_shown} of {fold.n_rules or 0:,}"
        )
        yield _folded(f"{fold.learner} on {fold.dataset}: {size} rules", quality.to_html(None))


def _set_up(results: FoldTable) -> Iterator[str]:
    yield "<dl>"
    for dataset in results.datasets:
        lines = [_protocol(own) for own in results.finished(dataset).values() if not own[0].reported]
        yield _entry(dataset, lines or ["only reported"])
    for learner in results.learners:
        if source := results.reported.get(learner):
            yield _entry(learner, [f"reported in {source}"])
            continue
        settings = (fold.parameters.items() for fold in results.folds(learner=learner))
        lines = [", ".join(f"{key}={value}" for key, value in items) for items in settings]
        yield _entry(learner, [line or "parameters not recorded" for line in lines])
    versions = {f"{name} {version}" for fold in results.folds() for name, version in fold.versions.items()}
    yield _entry("Versions", [", ".join(sorted(versions)) or "not recorded"])
    yield "</dl>"
    for study in results.studies:
        yield _folded("The study file, for workbench run", tag("pre", study.text))


def _protocol(folds: list[Fold]) -> str:
    first, n_runs = folds[0], len({fold.run for fold in folds})
    unit = "bootstrap iterations" if first.bootstrap else "test sets"
    facts = {
        "protocol": first.protocol,
        "stratification": first.stratification,
        "seed": first.random_state,
        "labels": None if first.truth is None else first.truth.shape[1],
        "runs": n_runs,
        f"{unit} per run": f"{len(folds) / n_runs:g}",
    }
    return ", ".join(f"{name}: {value}" for name, value in facts.items() if value is not None)


def _data_quality(results: FoldTable) -> Iterator[str]:
    """State what makes scores look better or worse than they would on new, fully labelled examples."""
    for dataset in results.datasets:
        known = [f for f in results.folds(dataset) if f.duplicate_share is not None and not f.bootstrap]
        facts = []
        if known:
            share = np.average([f.duplicate_share for f in known], weights=[f.n_test or 1 for f in known])
            amount = "None" if share == 0 else "Under 0.1%" if share < 0.001 else f"{share:.1%}"
            facts.append(f"{amount} of the test rows also occur in training.")
        if any(f.truth is not None and np.isnan(f.truth).any() for f in results.folds(dataset)):
            facts.append("Missing test labels are left out of every measure.")
        ways: dict[str, list[str]] = {}
        for learner in results.learners:
            handled = dict.fromkeys(fold.missing_labels for fold in results.folds(dataset, learner))
            if way := listing(filter(None, handled), 2):
                ways.setdefault(way, []).append(learner)
        for way, learners in ways.items():
            facts.append(f"Where training labels were missing, {listing(learners, None, ' and ')} {way}.")
        if facts:
            yield tag("dt", dataset) + "".join(tag("dd", fact, class_="prose") for fact in facts)


def _without_reported(results: FoldTable) -> FoldTable:
    return results.select(learners=[name for name in results.learners if name not in results.reported])


def _left_out(learners: Iterable[str], reason: str) -> Iterator[str]:
    if names := listing(learners, None, " and "):
        yield tag("p", f"Left out, because {reason}: {names}.", class_="problems")


def _entry(name: str, lines: list[str]) -> str:
    return tag("dt", name) + "".join(tag("dd", line) for line in dict.fromkeys(lines))


def _note(text: str) -> str:
    return tag("p", text, class_="note")


def _folded(summary: str, markup: str) -> str:
    return tag("details", tag("summary", summary), Html(markup))


def _image(drawn: Axes, description: str) -> str:
    figure = drawn.figure.figure
    canvas = FigureCanvasSVG(figure)
    if engine := figure.get_layout_engine():  # `savefig` would draw it twice
        engine.execute(figure)
        figure.set_layout_engine("none")
    with rc_context({"svg.fonttype": "none"}):  # the browser sets the text, in any script
        canvas.print_svg(svg := BytesIO(), metadata={"Date": None})
    source = f"data:image/svg+xml;base64,{b64encode(svg.getvalue()).decode()}"
    return tag("img", alt=description, src=source)
