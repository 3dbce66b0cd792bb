import pytest
from scipy import stats

import workbench as wb
from workbench.experiments.study_file.describing import describe
from workbench.widgets import LearnersPanel, Study
from workbench.widgets.state.forms.tuning import is_editable, parse_values, tunable, values_text
from workbench.widgets.state.learners import BASE_LEARNERS


def tune(panel, **grid):
    panel.tuning.tunes.value = True
    for name, text in grid.items():
        parameter, values = panel.tuning.grid.children[-1].children
        parameter.value = name
        values.value = text


def test_a_learner_is_tuned_cut_saved_and_edited_again():
    panel = LearnersPanel(Study(["weather"], {}, None))
    tune(panel, n_rules="5, 10", l2="0.1 to 10 log")
    panel.add.click()
    assert "how many to draw with n_candidates" in panel.message.value
    panel.tuning.tuned.inputs["n_candidates"].control.value = "3"
    panel.tuning.cuts.value, panel.tuning.tuned.inputs["method"].control.value = True, "bbc"
    panel.add.click()
    assert "set its method to nested" in panel.message.value
    panel.tuning.tuned.inputs["method"].control.value = "nested"
    panel.tuning.thresholded.inputs["folds"].control.value = "2"
    panel.add.click()
    tuned = wb.Tuned(wb.Boomer(), {"n_rules": [5, 10], "l2": stats.loguniform(0.1, 10.0)}, n_candidates=3)
    ((name, learner),) = Study(panel.study.save("s.toml")).learners.items()
    assert name == "BOOMER label-wise, tuned for Hamming loss, cut for micro F1"
    assert describe(learner) == describe(wb.Thresholded(tuned, folds=2))
    panel.chosen.children[0].children[1].click()
    panel.tuning.cuts.value = False
    with pytest.raises(ValueError, match="not saved"):
        panel.study.run()
    panel.add.click()
    assert describe(panel.study.learners) == describe({"BOOMER label-wise, tuned for Hamming loss": tuned})


@pytest.mark.parametrize(
    ("grid", "complaint"),
    [
        ({}, "Choose a parameter"),
        ({"shrinkage": ""}, "Give the values of shrinkage"),
        ({"shrinkage": "0.1, 3"}, "at most 1"),
        ({"l2": "0 to 1 log"}, "from a positive number"),
    ],
)
def test_a_grid_that_cannot_work_is_refused(grid, complaint):
    panel = LearnersPanel(Study([], {}, None))
    tune(panel, **grid)
    panel.add.click()
    assert complaint in panel.message.value and not panel.study.learners


def test_values_are_typed_as_lists_or_ranges():
    fields = tunable(wb.baselines.RAkEL)
    assert parse_values(fields["base"], "Pruned tree, naive bayes") == [None, BASE_LEARNERS["Naive Bayes"]]
    assert parse_values(fields["k"], "2 to 4").support() == (2, 4)
    assert values_text(fields["k"], stats.randint(2, 5)) == "2 to 4"


def test_only_what_the_forms_can_hold_is_offered_for_editing():
    grids = [{"l2": [1.0, 2.0]}, [{"l2": [1.0]}], {"early_stopping__patience": [1]}, {"l2": stats.norm()}]
    assert [is_editable(wb.Tuned(wb.Boomer(), grid)) for grid in grids] == [True, False, False, False]
    assert not is_editable(wb.Tuned(wb.Thresholded(wb.Boomer()), {"folds": [2]}))
