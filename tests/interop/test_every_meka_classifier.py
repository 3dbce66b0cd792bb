"""Each multi-label classifier in MEKA's jar against a run by hand. They skip without Java or the jars."""

import pickle
import re
import subprocess
import zipfile

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from workbench.data.schema import as_dataset
from workbench.interop import JavaError, Meka, read_meka

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore:MEKA cut the scores")]
PACKAGE = "meka.classifiers.multilabel"
REGRESSION = "-W meka.classifiers.multitarget.CR -- -W weka.classifiers.functions.LinearRegression"

_rng = np.random.default_rng(0)
_X = _rng.random((90, 6)).round(2)
_DATA = as_dataset(_X, _X[:, :5] + 0.4 * _X[:, [5]] + _rng.normal(scale=0.05, size=(90, 5)) > 0.8)
TRAIN, TEST = _DATA.subset(range(70)), _DATA.subset(range(70, 90))

PLAIN = """
    BCC BPNN BR BRq CC CCq CDN CDT CT HASEL LC MCC MULAN PCC PS PSt RAkELd meta.BaggingML meta.BaggingMLdup
    meta.EnsembleML meta.MBR meta.SubsetMapper
"""
# Each command, and what divides its scores; None where they only rank.
DIRECT = {
    **dict.fromkeys(PLAIN.split(), 1),
    "FW": 4,
    "meta.RandomSubspaceML": 10,
    "DBPNN -E 10": 1,
    "meta.DeepML -E 10": 1,
    "meta.ERFH -I 2 -T 0.6": 1,
    "meta.HOMER -t 0.9": 1,
    "meta.MLRF -I 2 -K 2 -k 3": 1,
    "meta.FilteredClassifier -F weka.filters.AllFilter -do-not-check-capabilities": 1,
    "RAkEL -k 5 -M 2": 2,
    "PMCC -Is 3 -M 2": 1,
    f"PLST -size 3 {REGRESSION}": 1,
    "meta.EM -I 0": 1,  # by hand, these two would learn from the test rows
    "meta.CM -I 0": 1,
    "MULAN -S MLkNN": 1,
    "MULAN -S CLR": None,
    "RT": None,
    "neurofuzzy.WvARAM -V 3": None,
    "neurofuzzy.HARAMNetwork": None,
    "meta.MultiSearch": None,
}
# By hand these work only as the base of another.
INDIRECT = {
    **{f"incremental.{name}Updateable": 1 for name in ("BR", "CC", "PS", "MajorityLabelset")},
    **{f"neurofuzzy.ARAMNetworkSparse{end}": None for end in ("", "H", "HT", "HT_Strange", "V")},
    "neurofuzzy.ARAMNetworkfast": None,
    "incremental.meta.BaggingMLUpdateable": 1,
    "incremental.RTUpdateable": None,
    "MajorityLabelset": 1,
}
# Two runs of the first two differ, and the last prints no report. So these only have to learn.
UNREPEATABLE = [
    f"Maniac -numberAutoencoders 1 {REGRESSION}",
    f"MLCBMaD -size 4 -W {PACKAGE}.BR",
    "neurofuzzy.ARAMNetwork",
]
BROKEN = ["neurofuzzy.WARAM", "MULAN -S IBLR_ML"]
ONE_OF_EACH_KIND = [
    *("CC", "FW", "meta.RandomSubspaceML", "RAkEL -k 5 -M 2", "meta.EM -I 0", "RT"),
    *("incremental.BRUpdateable", "neurofuzzy.ARAMNetwork", "neurofuzzy.WARAM"),
]


def sampled(commands):
    return [pytest.param(c, marks=() if c in ONE_OF_EACH_KIND else pytest.mark.exhaustive) for c in commands]


def estimator(command):
    name, *options = command.split()
    return Meka(f"{PACKAGE}.{name}", options=options)


def by_hand(meka, command):
    """Return the scores of one run that trains and tests, found without our reader, and its report."""
    name, *options = command.split()
    files = ["-t", meka.write(TRAIN, "train"), "-T", meka.write(TEST, "test")]
    text = meka.run(f"{PACKAGE}.{name}", *files, "-threshold", "0.5", "-verbosity", "17", *options)
    (meka.folder / "report").write_text(text)
    rows = re.findall(r"^\| +\d+ \[.*\] \[(.*)\]", text, re.MULTILINE)
    return np.array([row.split() for row in rows], dtype=float), meka.folder / "report"


def test_no_classifier_is_left_out(meka):
    [jar] = [jar for jar in meka.jars if jar.name.startswith("meka")]
    with zipfile.ZipFile(jar) as archive:
        found = [re.fullmatch(r"meka/classifiers/multilabel/([\w/]+)\.class", n) for n in archive.namelist()]
    names = [f"{PACKAGE}.{match[1].replace('/', '.')}" for match in filter(None, found)]
    listed = subprocess.run(["javap", "-cp", jar, *names], capture_output=True, text=True).stdout
    classifiers = re.findall(rf"^public class {PACKAGE}\.(\S+) extends [wm]eka\.classifiers", listed, re.M)
    assert set(classifiers) == {
        command.split()[0] for command in [*DIRECT, *INDIRECT, *UNREPEATABLE, *BROKEN]
    }


@pytest.mark.parametrize("command", sampled([*DIRECT, *INDIRECT]))
def test_scores_are_those_of_a_run_by_hand(meka, command):
    scores, report = by_hand(meka, command if command in DIRECT else f"meta.EM -I 0 -W {PACKAGE}.{command}")
    model = pickle.loads(pickle.dumps(estimator(command).fit(TRAIN)))
    predictions, divisor = model.predict(TEST), (DIRECT | INDIRECT)[command]
    [read] = read_meka(report).folds()
    assert hasattr(model, "predict_proba") == read.scores_are_probabilities == (divisor is not None)
    if divisor:
        assert_allclose(model.predict_proba(TEST), scores / divisor, atol=1e-11)
        assert_allclose(read.scores, scores / divisor, atol=1e-11)
        assert_array_equal(predictions, model.predict_proba(TEST) >= 0.5)
        return
    shifts = model.decision_function(TEST) - scores
    assert_allclose(shifts - shifts[:, [0]], 0, atol=1e-11)
    assert_array_equal(predictions, model.decision_function(TEST) > 0)
    for decided in (predictions, read.predictions):
        assert decided.mean() == pytest.approx(TEST.Y.mean(), abs=0.15)


@pytest.mark.parametrize("command", sampled(UNREPEATABLE))
def test_the_others_learn(meka, command):
    assert (estimator(command).fit(TRAIN).predict(TRAIN) == TRAIN.Y).mean() > 0.75


@pytest.mark.parametrize("command", sampled(BROKEN))
def test_those_that_fail_here_fail_by_hand(meka, command):
    for run in (lambda: by_hand(meka, command), lambda: estimator(command).fit(TRAIN)):
        with pytest.raises(JavaError, match="Exception"):
            run()
