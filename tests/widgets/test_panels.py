import re
from html import unescape

import ipywidgets as w
import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

import workbench as wb
from workbench.widgets import LearnersPanel, RulesPanel, Study, parts
from workbench.widgets.forms.parameters import ParameterForm
from workbench.widgets.state.forms.fields import fields_of
from workbench.widgets.state.learners import presets

pytestmark = pytest.mark.usefixtures("unpainted")


def cells(table):
    rows = re.findall("<tr>(.*?)</tr>", html_of(table, hidden=False))
    return [[unescape(re.sub("<.*?>", "", cell)) for cell in re.findall("<td.*?</td>", row)] for row in rows]


def html_of(widget, hidden=True):
    own = widget.value if isinstance(widget, w.HTML) else ""
    children = [
        child for child in getattr(widget, "children", ()) if hidden or child.layout.display != "none"
    ]
    return own + "".join(html_of(child, hidden) for child in children)


def test_an_empty_workbench_says_what_to_do():
    bench = wb.Workbench([], {})
    for title, panel in bench.panels.items():
        bench.go_to(title)
        assert panel.message.value == ""
    assert "Press Run in the Run panel" in bench.panels["Significance"].status.value
    bench.panels["Run"].start.click()
    bench.go_to("Run")
    assert "Add one in the Data panel" in bench.panels["Run"].message.value


def test_every_view_of_every_panel_draws_and_keeps_names_as_text(store):
    bench = wb.Workbench(store=store)
    assert bench.tabs.titles[bench.tabs.selected_index] == "Results"
    rules = bench.panels["Rules"]
    rules.browser.learn(bench.study, "<b>boost & $co$</b>", "<i>$weather$</i>")
    rules.browser.job.wait()
    bench.panels["Export"].show_code.click()
    escaped = set()
    for title, panel in bench.panels.items():
        bench.go_to(title)
        views = getattr(panel, "view", getattr(panel, "test", None))
        for view in views.options if views else [None]:
            if views:
                views.label = view
            assert panel.message.value == "", (title, view)
            assert not re.search("<b>boost|<i>.weather", html_of(panel)), (title, view)
            escaped |= {title} if "&lt;" in html_of(panel) else set()
    assert escaped == set(bench.panels)


def test_the_ranking_shows_the_results_and_sorts_by_a_click(finished):
    results, dataset = finished.results, "synthetic-marginal"
    panel = wb.widgets.ResultsPanel(results)
    panel.measure.value = "micro_f1"
    ranks = results.mean_ranks("micro_f1").sort_values(kind="stable")
    assert [row[:2] for row in cells(panel.table)] == [[name, f"{r:.2f}"] for name, r in ranks.items()]
    panel.dataset.value = dataset
    means = (100 * results.table("micro_f1").loc[dataset]).sort_values(ascending=False, kind="stable")
    assert [row[:3:2] for row in cells(panel.table)] == [[name, f"{v:.2f}"] for name, v in means.items()]
    for reverse in (False, True):
        panel.table.headings.children[0].click()
        assert [row[0] for row in cells(panel.table)] == sorted(results.learners, reverse=reverse)
    panel.view.value = "Folds"
    folds = 100 * results.values("micro_f1", dataset, "BR")
    assert cells(panel.table)[2][1:] == [f"{value:.2f}" for value in folds]


def test_the_verdict_follows_the_measure_of_other_panels_and_alpha(finished):
    study = Study.of(finished.results)
    ranking, panel = wb.widgets.ResultsPanel(study), wb.widgets.SignificancePanel(study)
    ranking.measure.value, panel.alpha.value = "subset_01_loss", 0.2
    assert finished.results.friedman("subset_01_loss").verdict(0.2) in unescape(panel.verdict.value)
    alone = wb.widgets.SignificancePanel(finished.results.select("synthetic-marginal", ["BR", "=list"]))
    test = finished.results.t_test("hamming_loss", "BR", "=list", "synthetic-marginal")
    assert test.verdict() in unescape(alone.verdict.value)


def test_the_slider_leads_from_hamming_to_subset_loss(finished):
    panel = wb.widgets.DependencePanel(finished.results)
    panel.family.value = "binomial"
    for k, measure in ((1, "hamming_loss"), (3, "subset_01_loss")):
        panel.at.value = k
        expected = {name: f"{100 * v:.2f}" for name, v in finished.results.table(measure).iloc[0].items()}
        assert {row[0]: row[2] for row in cells(panel.table)} == expected
    assert "'binomial', at=3)" in panel.study.script()


def test_an_untouched_form_returns_its_preset_and_explains_every_field():
    for preset in presets().values():
        estimator = preset.make()
        assert repr(ParameterForm(estimator).estimator()) == repr(estimator)
        fields = {field.name: field for field in fields_of(type(estimator))}
        assert fields.keys() == estimator.get_params(False).keys() - {"progress", "n_jobs", "warm_start"}
        assert [name for name, field in fields.items() if not field.help] == []


@pytest.mark.parametrize(
    ("name", "typed", "value"),
    [
        ("max_features", "1", 1),
        ("max_features", "1.0", 1.0),
        ("max_features", " SQRT", "sqrt"),
        ("max_features", "", None),
        ("l2", "2", 2.0),
        ("retained_features", "Att1, 3", ["Att1", 3]),
    ],
)
def test_what_is_typed_gets_the_type_of_its_parameter(name, typed, value):
    field = next(field for field in fields_of(wb.Boomer) if field.name == name)
    assert repr(field.parse(typed)) == repr(value)


def test_learners_are_added_edited_and_refused():
    own = wb.baselines.BinaryRelevance(LogisticRegression(C=3))
    panel = LearnersPanel(Study([], {"own": own}))
    inputs, learners = panel.form.inputs, lambda: panel.study.learners
    for typed, complaint in (("0,5", "a number such as 0.5"), ("2", "at most 1"), ("0.5", "")):
        inputs["shrinkage"].control.value = typed
        inputs["early_stopping"].control.value = "EarlyStopping…"
        inputs["early_stopping"].group.inputs["patience"].control.value = "7"
        panel.add.click()
        assert complaint in panel.message.value and len(learners()) == 2 - bool(complaint)
    expected = wb.Boomer(shrinkage=0.5, early_stopping=wb.EarlyStopping(7))
    name = "BOOMER label-wise (early_stopping=EarlyStopping(patience=7), shrinkage=0.5)"
    assert repr(learners()[name]) == repr(expected)
    panel.chosen.children[0].children[1].click()
    panel.name.value = "renamed"
    panel.add.click()
    assert list(learners()) == ["renamed", name]
    assert repr(learners()["renamed"]) == repr(own)


def test_rules_are_filtered_and_show_their_examples():
    data = wb.load("weather")
    model = wb.Boomer(head="single", n_rules=30, random_state=0).fit(data)
    panel = RulesPanel(model, data)
    panel.label.value, panel.feature.value, panel.min_coverage.value = "play", "outlook", 3
    panel.min_precision.value = 0.6
    precision = model.rules_.to_frame(data)["precision"]
    expected = [
        at
        for at, rule in enumerate(model.rules_)
        if "play" in rule.head and "outlook" in rule.body_text and rule.coverage >= 3 and precision[at] >= 0.6
    ]
    assert [int(row[0]) for row in cells(panel.table)] == expected != []
    rows = [int(row[0]) for row in cells(panel.card.examples)]
    np.testing.assert_array_equal(rows, model.rules_.covered(data, expected[0])[:5])
    panel.min_coverage.value = 99
    assert "No rule passes" in panel.text.value
    with pytest.raises(ValueError, match="has no rules"):
        RulesPanel(wb.baselines.BinaryRelevance(), data)


def test_each_test_is_asked_as_the_controls_say_and_goes_into_the_script(finished, monkeypatch, capsys):
    monkeypatch.setattr(parts, "picture", lambda *_: "")
    results, panel = finished.results, wb.widgets.SignificancePanel(finished.results)
    panel.test.value = "t_test"
    panel.first.value, panel.dataset.value, panel.rope.value = "BR", results.datasets[1], 2.5
    panel.second.value = "=list"
    for kind, test in {
        "t_test": results.t_test("hamming_loss", "BR", "=list", results.datasets[1]),
        "posterior": results.bayesian_signed_rank("hamming_loss", "BR", "=list", rope=0.025),
        "wilcoxon": results.wilcoxon("hamming_loss", control="BR"),
    }.items():
        panel.test.value = kind
        if kind == "wilcoxon":
            panel.control.value = "BR"
        exec(panel.study.calls["test"].partition("test.plot")[0], {"results": results})
        assert capsys.readouterr().out.strip() == test.verdict() in unescape(panel.verdict.value)
