"""Section 5.3: its jobs, its tuning, and its verdicts."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import workbench as wb
from workbench import thesis
from workbench.measures import evaluate
from workbench.thesis.procedures import selection_grid
from workbench.thesis.procedures.selection_grid import MICRO, TARGETS, grid_scores, heuristic_with
from workbench.thesis.procedures.selection_tuning import mean_of_best, read_settings


@pytest.mark.parametrize("setting", [("m", 0), ("beta", np.inf)])
def test_the_grid_measures_the_learners_models_on_plain_and_on_inverted_data(setting, monkeypatch):
    monkeypatch.setattr(wb.RuleSelection, "_draw_seed", lambda self: selection_grid.SEED)
    data = wb.load("yeast").subset(range(130))
    data = replace(data, Y=data.Y[:, [0, 11]], label_names=["rare", "common"])
    (row,) = grid_scores(
        data.subset(range(60)), data.subset(range(60, 130)), [(*setting, [0.3])], 1, 1
    ).itertuples()
    learner = wb.RuleSelection(heuristic_with(*setting), n_candidates=1, n_trees=1, pool="published")
    for own, prefix, measures in (
        (data, "", TARGETS),
        (replace(data, Y=data.Y ^ [0, 1]), "inverted_", MICRO),
    ):
        model, test = learner.fit(own.subset(range(60))), own.subset(range(60, 130))
        expected = evaluate(test.Y, model.predict(test), measures=measures)
        assert {name: getattr(row, prefix + name) / 100 for name in measures} == pytest.approx(expected)
        assert (row.rules, row.conditions) == (len(model.rules_) - 1, model.rules_.n_conditions / row.rules)
    assert row.micro_f1 != pytest.approx(row.inverted_micro_f1)


def test_tuning_takes_the_mean_of_the_tied_best_settings():
    setup = thesis.RuleSelection("full").setup
    grid = pd.MultiIndex.from_product([setup["tuned_m"], setup["phi"]], names=["value", "phi"]).to_frame(
        index=False
    )
    inner = grid.assign(
        dataset="cal500", fold=1, subset_01_loss=100, micro_f1=grid.value, hamming_loss=grid.value + grid.phi
    )
    chosen = mean_of_best(inner)["cal500", 1]
    assert chosen["subset_01_loss"] == pytest.approx((585.07, 0.525), abs=0.002)  # as the author lists it
    assert (chosen["hamming_loss"], chosen["micro_f1"][0]) == ((0, 0.05), 4096)


def test_settings_are_read_by_fold_and_none_may_be_missing(tmp_path):
    path = tmp_path / "settings.csv"
    path.write_text(
        "dataset,fold,target,phi,m\ngenbase,1,hamming,0.2,4\ngenbase,1,subset,0.3,8\ngenbase,1,micro_f1,1,2\n"
    )
    assert read_settings(path, ["genbase-mulan"], 1) == {
        ("genbase-mulan", 1): {"micro_f1": (2, 1), "hamming_loss": (4, 0.2), "subset_01_loss": (8, 0.3)}
    }
    with pytest.raises(ValueError, match="'genbase', 2"):
        read_settings(path, ["genbase"], 2)
    with pytest.raises(ValueError, match="'nested' or the path"):
        read_settings("nestde", ["genbase"], 1)


def test_the_printed_jrip_stands_in_only_on_all_of_the_authors_folds():
    study = thesis.RuleSelection("saved")
    assert all(claim.holds is not None and "printed" in claim.evidence for claim in study.claims()[-3:])
    study.setup["folds_run"] = 2
    assert [claim.holds for claim in study.claims()[-3:]] == [None] * 3


def test_each_claim_can_fail():
    study = thesis.RuleSelection("saved")
    study.by_m = study.by_m.sort_index()
    for name in ("by_m", "by_beta"):  # the first value of the parameter is the best one, whatever phi is
        table = getattr(study, name)
        signs = np.where(table.index.get_level_values("measure").str.endswith("loss"), 1, -1)
        table[:] = signs[:, None] * np.arange(table.shape[1])
    study.by_m.loc["micro_precision", "128"] = study.by_beta["1"] = 1
    study.by_m.loc["rules"] = -study.by_m.loc["rules"].to_numpy()
    phis = study.by_m.loc["conditions"].index.get_level_values("φ")
    study.by_m.loc["conditions"] = np.outer(phis, np.ones(study.by_m.shape[1]))
    study.example_rules["micro_recall"] = 50
    study.fold_scores["M"] = np.where(study.fold_scores.index.isin(["micro_f1"], level="measure"), 0, 101)
    assert [claim.statement for claim in study.claims() if claim.holds] == [
        "It is not highest at m = 0, the precision heuristic."
    ]
