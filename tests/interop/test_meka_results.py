"""Reading what MEKA printed and wrote, on recorded runs."""

import re
import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.model_selection import KFold

import workbench as wb
from workbench.data import read_arff_table
from workbench.data.schema import as_dataset
from workbench.evaluation.significance import t_test
from workbench.interop import (
    MEKA_MEASURES,
    meka_scores,
    read_meka,
    write_folds,
    write_predictions,
    write_scores,
)
from workbench.interop.meka_measures import _weka_order


def printed(path):
    """MEKA's measures, found without the reader under test."""
    text = path.read_text()
    return {name: float(re.search(rf"^{re.escape(name)} +([\d.]+)", text, re.M)[1]) for name in MEKA_MEASURES}


@pytest.mark.parametrize("run", ["br", "lc", "cc", "rakel"])
def test_measures_equal_those_printed(samples, run):
    path = samples / "meka" / f"{run}.out"
    results = read_meka(path, threshold="meka" if run == "rakel" else None)
    [fold] = results.folds()
    ours = meka_scores(fold.truth, fold.predictions, fold.scores)
    for name, value in printed(path).items():
        # The file's scores are rounded, which moves a log loss. Real MEKA is checked with exact ones.
        assert ours[name] == pytest.approx(value, abs=0.001 if name.startswith("Log") else 0.000501)
        assert results.table(name).iloc[0, 0] == value


def test_a_folder_pools_to_the_printed_measures(samples):
    folds = read_meka(samples / "meka/br-cv").folds("garden", "BR(JRip)")
    pooled = (
        np.vstack([getattr(fold, part) for fold in folds]) for part in ("truth", "predictions", "scores")
    )
    assert meka_scores(*pooled).to_dict() == pytest.approx(printed(samples / "meka/br-cv.out"), abs=0.000501)
    assert {(fold.n_train, fold.n_test) for fold in folds} == {(60, 30)}  # results-0.txt claims 90 and 90
    assert np.mean([fold.fit_time for fold in folds]) == pytest.approx(0.149)
    assert folds[0].label_names == ("water", "shade", "prune", "feed")


def test_results_join_ours_and_are_paired_only_on_the_same_folds(samples):
    theirs, data = read_meka(samples / "meka/br-cv"), wb.load(samples / "meka/garden.arff")
    learners = {"LP": wb.baselines.LabelPowerset()}
    same = wb.compare(learners, [data], folds=KFold(3), n_jobs=1, progress=False) + theirs
    assert same.table(MEKA_MEASURES["Hamming score"]).loc["garden", "BR(JRip)"] == pytest.approx(0.9)
    assert t_test(same, "hamming_loss", "LP", "BR(JRip)").degrees_of_freedom == 2
    other = wb.compare(learners, [data], folds=3, n_jobs=1, progress=False) + theirs
    with pytest.raises(ValueError, match="differ"):
        t_test(other, "hamming_loss", "LP", "BR(JRip)")


def test_rakels_votes_are_taken_as_shares_unless_mekas_results_are_asked_for(samples):
    with pytest.warns(UserWarning, match="decided anew"):
        [fair] = read_meka(samples / "meka/rakel.out").folds()
    [kept] = read_meka(samples / "meka/rakel.out", threshold="meka").folds()
    assert fair.scores_are_probabilities and not kept.scores_are_probabilities and not fair.recorded
    assert fair.scores[2].tolist() == [0.25, 0, 1, 1]  # 1 of 4, 0 of 4, 1 of 1 and 3 of 3 votes
    assert (kept.predictions[2].tolist(), fair.predictions[2].tolist()) == ([1, 0, 1, 1], [0, 0, 1, 1])


def report(folder, command, scores, threshold=0.5):
    """Write what MEKA prints for these scores, after training data with two labels per example."""
    name, *options = command.split()
    rows = [f"| {n} [ {'0 ' * len(row)}] [ {' '.join(map(str, row))} ]" for n, row in enumerate(scores, 1)]
    info = {"Classifier": name, "Options": f"[{', '.join(options)}]", "Threshold": threshold, "Verbosity": 11}
    lines = [
        *("== Individual Errors", f"|==== PREDICTIONS (N={len(rows)}.0) =====>", *rows, "|======<"),
        *("== Evaluation Info", *(f"{key:31}{value}" for key, value in info.items())),
        *("== Additional Measurements", "Label cardinality (train set)  1.9"),
    ]
    (folder / "out").write_text("\n".join(lines))
    return folder / "out"


@pytest.mark.parametrize(
    ("command", "scores", "expected"),
    [
        ("BR", [0.4, 0.5, 0.9, 0], [0, 1, 1, 0]),
        ("FW", [1, 2, 3, 0], [0, 1, 1, 0]),
        ("RandomSubspaceML -I 4 -W CC -- -I 99", [1, 2, 4, 0], [0, 1, 1, 0]),
        ("BaggingML -I 9 -W RandomSubspaceML -- -I 2 -W FW", [2.9, 3, 6, 0], [0, 1, 1, 0]),
        ("WvARAM -V 3", [1, 2, 6, 0], [0, 1, 1, 0]),
        ("RT", [0.2, 0.3, 0.4, 0.1], [0, 1, 1, 0]),
        ("RT", [0.1, 0.1, 0.7, 0.1], [0, 0, 1, 0]),
        ("HARAMNetwork", [1, 1, 1, 1], [1, 1, 1, 1]),
        ("EnsembleML -W RAkEL", [0.6, 2, 7, 1], [0, 1, 1, 0]),
        ("MULAN -S CLR", [0.5, 0.75, 1, 0.25], [1, 1, 1, 1]),  # no vote of 10 is left for the neutral label
        ("MULAN -S CLR", [0.25, 0.5, 0.75, 0], [0, 0, 0, 0]),  # it has 4
        ("MULAN -S CLR", [0.25, 0.5, 1, 0], [0, 0, 1, 0]),  # it has 3
    ],
)
def test_a_threshold_tuned_on_the_test_set_gives_way_to_a_fair_decision(tmp_path, command, scores, expected):
    path = report(tmp_path, command, [scores], threshold=0.123)
    with pytest.warns(UserWarning, match="tuned it on the test scores"):
        [fold] = read_meka(path).folds()
    assert fold.predictions.tolist() == [expected]
    assert fold.scores_are_probabilities == command.startswith(("BR", "FW", "Random", "Bagging"))
    assert_array_equal(read_meka(path, threshold="meka").folds()[0].predictions, [np.array(scores) >= 0.123])


def test_a_given_threshold_meets_shares_of_votes_and_is_doubted_for_ranks(tmp_path):
    [fold] = read_meka(report(tmp_path, "FW", [[1, 2, 3, 0]]), threshold=0.5).folds()
    assert_allclose(fold.scores, [[1 / 3, 2 / 3, 1, 0]])
    with pytest.warns(UserWarning, match="only rank"):
        read_meka(report(tmp_path, "RT", [[0.4, 0.6]]), threshold=0.5)
    with pytest.warns(UserWarning, match="inverts its scores"):
        read_meka(report(tmp_path, "MULAN -S LP", [[0.4, 0.6]]))
    with pytest.raises(ValueError, match="from -1 to 3, so they are no probabilities"):
        read_meka(report(tmp_path, "Unknown", [[-1, 3]]))


def test_a_report_without_predictions_gives_its_measures(samples):
    results = read_meka(samples / "meka/br-cv.out", learner="theirs", dataset="plants")
    assert results.table("subset_01_loss").loc["plants", "theirs"] == 0.378
    assert results.table(MEKA_MEASURES["Rank loss"]).loc["plants", "theirs"] == 0.093


SAVED_AS = {
    "windows": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "decimal commas": lambda text: re.sub(r"(?m)^\| .*", lambda row: row[0].replace(".", ","), text).encode(),
    "log lines": lambda text: f"WARNING: Failed to load implementation\n\n{text}".encode(),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_reports_as_users_save_them(samples, tmp_path, form):
    (tmp_path / "out").write_bytes(SAVED_AS[form]((samples / "meka/br.out").read_text()))
    assert read_meka(tmp_path / "out").scores.equals(read_meka(samples / "meka/br.out").scores)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:900], "cut short"),
        (lambda text: text * 2, "several MEKA runs"),
        (lambda text: "java.lang.Exception: no such file", "MEKA failed with .* no such file"),
        (lambda text: re.sub(r"\|    7 .*\n", "", text), "lists 29 predictions"),
        (lambda text: text.replace("|    7 [", "|    7 "), "line 10"),
        (lambda text: text.replace("[ 0 1 0 0 ]", "[ 0 2 0 0 ]"), "neither 0 nor 1"),
        (lambda text: text.replace("0.857 1.000", "0.857 0.100"), "do not give the Hamming score"),
        (lambda text: text.replace("  ML\n", "  MT\n"), "multi-target"),
    ],
)
def test_a_damaged_report_is_refused(samples, tmp_path, damage, message):
    (tmp_path / "bad.out").write_text(damage((samples / "meka/br.out").read_text()))
    with pytest.raises(ValueError, match=f"bad.out.*{message}"):
        read_meka(tmp_path / "bad.out")


@pytest.mark.parametrize("lost", ["predictions-1.arff", "*-2.*"])
def test_a_lost_fold_is_noticed(samples, tmp_path, lost):
    folder = shutil.copytree(samples / "meka/br-cv", tmp_path / "cv")
    for path in folder.glob(lost):
        path.unlink()
    with pytest.raises(ValueError, match="only 2 of 3 folds"):
        read_meka(folder).table()


def test_other_sources_are_refused(samples, tmp_path):
    with pytest.raises(ValueError, match="no predictions-0"):
        read_meka(tmp_path)
    with pytest.raises(ValueError, match="each learner on its own"):
        read_meka([samples / "meka/br.out", samples / "meka/lc.out"])
    with pytest.raises(ValueError, match="Y0, Y1"):
        read_meka(samples / "meka/garden.arff")


def test_written_folds_are_those_of_compare(garden, tmp_path):
    data, options = garden[0], {"folds": 3, "repeats": 2, "random_state": 5}
    paths = write_folds(data, tmp_path, **options)
    results = wb.compare({"LP": wb.baselines.LabelPowerset()}, [data], **options, n_jobs=1, progress=False)
    for fold, (train, test) in zip(results.folds(), paths, strict=True):
        assert_array_equal(wb.load(test).X, data.X[fold.test_rows])
        assert_array_equal(wb.load(train).Y, np.delete(data.Y, fold.test_rows, axis=0))
        write_scores(fold.truth, fold.scores, test.with_name(f"predictions-{fold.fold - 1}.arff"))
    both = results + read_meka(tmp_path, dataset=data.name)
    for ours, read in both.paired(data.name, "LP", "MEKA"):
        assert_array_equal(read.scores, ours.scores)


def test_written_folds_have_no_word_of_their_test_rows(tmp_path):
    texts = [f"the bill number{row // 3} is late again today" for row in range(30)]
    data = as_dataset(texts, np.arange(30)[:, None] % [2, 3] == 0)
    [(train, test)] = write_folds(data, tmp_path, [(range(15), range(15, 30))])
    names = wb.load(train).feature_names
    assert names == wb.load(test).feature_names
    assert "number4" in str(names) and "number5" not in str(names)


def test_earlier_folds_are_replaced_only_on_request(garden, tmp_path):
    write_folds(garden[0], tmp_path, 3)
    with pytest.raises(FileExistsError, match="overwrite=True"):
        write_folds(garden[0], tmp_path, 2)
    assert set(sum(write_folds(garden[0], tmp_path, 2, overwrite=True), ())) == set(tmp_path.iterdir())


def test_scores_and_predictions_have_mekas_form(samples, garden, tmp_path):
    fold = read_meka(samples / "meka/br-cv").folds()[0]
    write_scores(fold.truth, fold.scores, tmp_path / "scores.arff")
    theirs = read_arff_table(samples / "meka/br-cv/predictions-0.arff")
    assert read_arff_table(tmp_path / "scores.arff").equals(theirs)
    write_predictions(garden[1], fold.predictions, tmp_path / "predicted.arff")
    written = wb.load(tmp_path / "predicted.arff")
    assert_array_equal(written.Y, fold.predictions)
    assert_array_equal(written.X, garden[1].X)
    with pytest.raises(ValueError, match="0 or 1"):
        write_predictions(garden[1], fold.scores, tmp_path / "predicted.arff")


@given(st.lists(st.integers(0, 3), max_size=30))
def test_wekas_order_sorts(values):
    order = _weka_order(values)
    assert sorted(order) == list(range(len(values))) and [values[i] for i in order] == sorted(values)


def test_examples_without_known_labels_count_for_nothing():
    truth, scores = np.array([[1, 0, 1], [0, 1, 0], [np.nan] * 3]), np.array([[0.9, 0.6, 0.2]] * 3)
    found, expected = (meka_scores(truth[:n], scores[:n] > 0.5, scores[:n]) for n in (3, 2))
    rows = [name for name in found.index if not name.startswith("Log Loss")]  # MEKA divides by all cells
    assert_allclose(found[rows], expected[rows])
