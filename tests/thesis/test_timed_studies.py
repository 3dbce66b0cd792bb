from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import KFold

import workbench as wb
from workbench import thesis
from workbench.thesis import printed
from workbench.thesis.procedures.ripper import Wittgenstein
from workbench.thesis.procedures.timing import timed_run
from workbench.thesis.speedups import above, below_on_average, in_every, in_most, times
from workbench.thesis.studies import efficiency
from workbench.thesis.studies.efficiency import ALL, ONE
from workbench.thesis.studies.label_binning import PLAIN

YEAST = wb.load("yeast").subset(range(60))


def as_runs(seconds, noise=(1, 1, 1), **columns):
    """A table by dataset and variant as runs that are long enough. `noise` scales its first variant's."""
    folds = {}
    for fold, factor in enumerate(noise, 1):
        own = seconds.mul([factor, *[1] * (seconds.shape[1] - 1)])
        folds[fold] = pd.DataFrame({k: v.stack() for k, v in {"seconds": own, **columns}.items()})
    runs = pd.concat(folds, names=["fold", "dataset", "variant"]).dropna(subset="seconds")
    return runs.reorder_levels(["dataset", "variant", "fold"]).assign(fits=100, threads=8)


def printed_chapter_7(power=1):
    """With a `power` of -1, every speed-up is a slow-down."""
    study, threads = thesis.Efficiency("full"), printed("table-7.4") ** power
    rippers = printed("table-7.1") ** power
    rippers = rippers.assign(JRip=rippers.JRip + 1, ZeroR=1, **{"our SeCo": rippers.JRip / 2**power})
    study.rippers = as_runs(rippers, labels=rippers.mul(0).add(printed("table-3.1").labels, axis="index"))
    storage = pd.DataFrame({"dense": printed("table-7.2").speedup ** power, "sparse": 1.0})
    usual = storage["sparse"].where(efficiency.SPARSITY > 50, storage["dense"])
    study.by_storage = as_runs(storage.assign(**{ALL: usual / threads[efficiency.SAMPLED]}))
    tables = {}
    for measure, table in printed("table-7.3", "measure", "dataset", "binning").groupby("measure"):
        wide = table.droplevel("measure").unstack("binning")
        names = [bins if bins == "pre-sorted" else f"{way} {bins}" for bins, way in wide.columns]
        tables[measure] = wide.set_axis(names, axis="columns").iloc[:, 1:] ** power
    study.by_bins = as_runs(tables.pop("fit_time"), **tables)
    study.unsampled = as_runs(pd.DataFrame({ONE: threads[efficiency.UNSAMPLED], ALL: 1.0}))
    study.coupled = as_runs(pd.DataFrame({ONE: printed("table-7.5")[efficiency.COUPLED] ** power, ALL: 1.0}))
    return study


def printed_chapter_8(noise=(1, 1, 1)):
    study, losses = thesis.LabelBinning("full"), printed("table-8.2", "measure", "dataset")
    seconds = printed("table-8.1").reindex(columns=losses.columns[1:]).assign(**{"Label-wise": 1.0})
    evaluation = (seconds * 0.1).assign(**{PLAIN: seconds[PLAIN] * 0.6})
    evaluation.loc["bibtex", PLAIN] /= 3
    measures = {name: losses.loc[name] for name in losses.index.unique("measure")}
    study.runs = as_runs(
        seconds, noise, evaluation=evaluation, summing=0.9 * (seconds - evaluation), **measures
    )
    return study


def test_the_printed_chapter_7_bears_out_its_claims_and_its_opposite_does_not():
    study = printed_chapter_7()
    assert [claim.holds for claim in study.claims()] == [True] * 15 + [None]
    assert all(table.to_frame().gap.abs().max() < 1e-9 for table in study.against_published())
    standing = [claim.statement for claim in printed_chapter_7(-1).claims() if claim.holds]
    assert len(standing) == 2 and "changes little" in standing[0] and "minor" in standing[1]


def test_stand_ins_decide_nothing_about_the_thesis():
    study = printed_chapter_7()
    study.by_bins = study.by_bins.rename({"mediamill": "yeast"}, level="dataset")
    assert [claim.beyond for claim in study.claims() if "on yeast" in claim.evidence] == [True] * 6


def test_the_printed_chapter_8_bears_out_its_claims():
    study = printed_chapter_8()
    assert [claim.statement for claim in study.claims() if not claim.holds] == []
    assert all(table.to_frame().gap.abs().max() < 1e-9 for table in study.against_published())
    assert study.time_by_phase().loc["medical", PLAIN].tolist() == pytest.approx([60, 36, 4])


def test_noise_that_covers_a_threshold_withholds_the_verdict():
    verdicts = {claim.statement[:10]: claim.holds for claim in printed_chapter_8((0.7, 1, 1.3)).claims()}
    assert (verdicts["Some numbe"], verdicts["At 4%, tra"], verdicts["Fewer bins"]) == (None, None, True)


def test_predictions_are_judged_only_on_most_of_their_datasets_and_with_many_rules():
    few_datasets, few_rules = printed_chapter_8(), printed_chapter_8()
    left_out = ["bibtex", "eurlex-sm", "medical", "yahoo-social"]
    few_datasets.runs = few_datasets.runs.drop(left_out, level="dataset")
    few_rules.setup["rules"] = 100
    assert [claim.holds for claim in few_datasets.claims()[-4:]] == [None, True, None, True]
    assert [claim.holds for claim in few_rules.claims()[-4:]] == [None] * 4


def test_a_finding_needs_three_long_runs_on_one_side():
    ratios = pd.DataFrame([[2, 3, 4], [0.5, 1, 1.05], [1, 2, 3], [2, 3, np.nan]])
    assert above(ratios).tolist() == [True, False, pd.NA, pd.NA]
    runs = as_runs(pd.DataFrame({"a": [0.5, 0.005]}, ["long", "short"]))
    assert times(runs, "a").count(axis="columns").to_dict() == {"long": 3, "short": 0}


def test_a_gap_in_a_measure_counts_against_a_claim_only_beyond_the_noise():
    gaps = pd.DataFrame([[0, 1, 4], [0, 3, 6], [4, 5, 6], [0, 0, np.nan]])
    assert below_on_average(gaps, 2).tolist() == [True, pd.NA, False, pd.NA]


@pytest.mark.parametrize(
    ("finding", "every", "most"),
    [
        ([True, True, None], None, True),
        ([True, False, None], False, None),
        ([True, False, False, None], False, False),
        ([True], True, True),
        ([], None, None),
    ],
)
def test_undecided_cases_withhold_only_the_verdicts_that_they_could_tip(finding, every, most):
    finding, values = pd.Series(finding, dtype="boolean"), pd.Series(1.0, range(len(finding)))
    assert (in_every("", finding, values).holds, in_most("", finding, values).holds) == (every, most)


def test_the_full_scale_is_the_published_protocol():
    chapter_7, chapter_8 = thesis.Efficiency("full"), thesis.LabelBinning("full")
    folds = KFold(10, shuffle=True, random_state=1).split(YEAST.X)
    assert [fold.test.tolist() for fold in chapter_8.folds(YEAST)] == [test.tolist() for _, test in folds]
    variants = chapter_8.variants(YEAST)
    assert "8%" in variants and "4%" not in variants  # as in Table 8.1
    model = variants[PLAIN][0]
    assert (model.search, model.damping, model.instance_sampling) == ("exact", False, "with-replacement")
    assert {model.label_bins for model, _ in chapter_7.coupled_variants(YEAST).values()} == {0.04}


def test_a_short_fit_is_repeated():
    fold = thesis.LabelBinning("smoke").folds(YEAST)[0]
    learner = wb.Boomer("example-wise", search="exact", n_rules=2, random_state=0)
    (run,) = timed_run(learner, YEAST, fold, least_seconds=0.1, phases=True).itertuples()
    assert run.fits * run.seconds >= 0.1 and 0 < run.evaluation + run.summing < run.seconds


@pytest.mark.parametrize("kind", [thesis.Efficiency, thesis.LabelBinning])
@pytest.mark.slow
def test_the_smoke_scale_gives_every_table_and_an_estimate(kind):
    study = kind("smoke", store=None, progress=False)
    assert all(table.to_frame().measured.notna().any() for table in study.against_published())
    assert {claim.holds for claim in study.claims()} == {None}
    assert "the run takes roughly" in str(study.estimate())


def test_wittgenstein_is_optional(monkeypatch):
    monkeypatch.setattr(efficiency, "has_wittgenstein", lambda: False)
    assert "pip install wittgenstein" in str(thesis.Efficiency("laptop").plan())
    assert "pip install" not in str(thesis.Efficiency("saved").plan())


def test_wittgenstein_learns_each_label_that_varies():
    pytest.importorskip("wittgenstein")
    data = YEAST.with_features([0])
    data = replace(data, Y=np.c_[data.X[:, 0] > 0, np.zeros(60)].astype(int), label_names=["high", "never"])
    rule_sets = Wittgenstein().fit(data).rule_sets_
    assert list(rule_sets) == ["high"] and "Att1" in str(rule_sets["high"])
