import re

import pytest
from numpy.testing import assert_allclose

import workbench as wb
from workbench.data import read_arff_table
from workbench.evaluation.significance import t_test
from workbench.interop import read_experimenter

JRIP = "JRip -F 3 -N 2.0 -O 2 -S 1"


@pytest.mark.parametrize("name", ["experiment.arff", "experiment.csv"])
def test_wekas_files_are_read(samples, name):
    results = read_experimenter(samples / name)
    assert results.learners == ["ZeroR", JRIP, "JRip -F 3 -N 2.0 -O 0 -S 1"]
    table = read_arff_table(samples / "experiment.arff")
    errors = table["Number_incorrect"][table["Key_Scheme"] == "weka.classifiers.rules.ZeroR"]
    assert_allclose(results.values("subset_01_loss", "water", "ZeroR"), errors / 30, atol=1e-7)
    fold = results.folds("water", JRIP)[-1]
    assert (fold.run, fold.fold, fold.n_train, fold.n_test, fold.n_rules) == (2, 3, 60, 30, 2)
    assert t_test(results, "subset_01_loss", JRIP, "ZeroR").is_significant()


def test_learners_of_two_files_are_not_paired(samples):
    first = read_experimenter(samples / "experiment.arff").select(learners="ZeroR")
    both = first + read_experimenter(samples / "experiment.csv").select(learners=JRIP)
    assert both.table("subset_01_loss").shape == (1, 2)
    with pytest.raises(ValueError, match="not known to be the same"):
        t_test(both, "subset_01_loss", JRIP, "ZeroR")


def test_our_own_file_comes_back(garden, tmp_path):
    learners = {"it's 0.5": wb.baselines.LabelPowerset(), "BR": wb.baselines.BinaryRelevance()}
    ours = wb.compare(learners, [garden[0]], folds=3, n_jobs=1, progress=False)
    ours.to_arff(tmp_path / "results.arff")
    read = read_experimenter(tmp_path / "results.arff")
    for measure in ("hamming_loss", "subset_01_loss", "macro_f1", "fit_time"):
        assert read.table(measure).equals(ours.table(measure))
    assert t_test(read, "hamming_loss", *learners).p_value == t_test(ours, "hamming_loss", *learners).p_value


@pytest.mark.parametrize("name", ["learning-curve.arff", "learning-curve.csv"])
def test_each_point_of_a_learning_curve_is_a_dataset(samples, name):
    """The first file holds every fold, and the second their means and deviations."""
    results, table = read_experimenter(samples / name), read_arff_table(samples / "learning-curve.arff")
    expected = table.groupby("Key_Total_instances")["Percent_incorrect"].mean() / 100
    assert results.datasets == ["water (Total_instances=45)", "water (Total_instances=90)"]
    assert_allclose(results.table("subset_01_loss")["JRip"], expected, atol=1e-7)
    assert results.folds(results.datasets[0], "JRip")[0].n_train == 30
    with pytest.raises(ValueError, match="repeat data"):
        results.mean_ranks("subset_01_loss")


def test_keys_in_any_case_and_no_fold_column(tmp_path):
    (tmp_path / "r.csv").write_text(
        "KEY_DATASET,key_run,key_scheme,percent_correct\na,1,J48,75\na,2,J48,85\n"
    )
    assert read_experimenter(tmp_path / "r.csv").table("subset_01_loss").loc["a", "J48"] == pytest.approx(0.2)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text.replace(",", ";"), "as Weka wrote it"),
        (lambda text: text.replace("Key_Run", "Run"), "lacks Key_Run"),
        (lambda text: text[:-200], "line 19: the row has"),
        (lambda text: text.partition("\n")[0], "no results"),
        (lambda text: text + text.splitlines()[1], "result 19 repeats"),
        (lambda text: text.replace("water,2,1", "water,?,1"), "Key_Run must be a whole number"),
        (lambda text: text.replace(",60.0,", ",sixty,", 1), "'sixty' in result 1"),
        (lambda text: text.replace(",60.0,", ",Infinity,", 1), "'Infinity' in result 1"),
        (lambda text: re.sub(r"water,2,3,\S*ZeroR.*\n", "", text), "only 5 of 6 folds"),
    ],
)
def test_a_damaged_file_is_refused(samples, tmp_path, damage, message):
    (tmp_path / "r.csv").write_text(damage((samples / "experiment.csv").read_text()))
    with pytest.raises(ValueError, match=message):
        read_experimenter(tmp_path / "r.csv").table("subset_01_loss")
