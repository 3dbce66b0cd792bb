"""Finding, fetching and running the programs, against stand-ins for Java and Maven."""

import argparse
import os
import pickle
import tempfile
import zipfile

import numpy as np
import pytest

from workbench.baselines import ClassifierChain
from workbench.cli import jars as jars_command
from workbench.interop import JavaError, Meka, Weka, fetch_jars
from workbench.interop.jars import cache_folder, find_jars
from workbench.interop.java import join_options, split_options

pytestmark = pytest.mark.skipif(os.name != "posix", reason="the stand-ins are shell scripts")
MEKA = "meka.classifiers.multilabel"


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Start from a machine with no program and no jar; the function puts a script on the PATH."""
    for folder in ("bin", "temp"):
        (tmp_path / folder).mkdir()
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setenv("WORKBENCH_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv("WORKBENCH_JARS", raising=False)
    monkeypatch.delenv("JAVA_HOME", raising=False)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temp"))

    def install(name, script):
        (tmp_path / "bin" / name).write_text(f"#!/bin/sh\nPATH=/usr/bin:/bin\n{script}\n")
        (tmp_path / "bin" / name).chmod(0o755)

    return install


@pytest.fixture
def installation(install, tmp_path, monkeypatch):
    (tmp_path / "meka/lib").mkdir(parents=True)
    for name, member in (("meka", "multilabel/BR"), ("weka", "trees/J48")):
        with zipfile.ZipFile(tmp_path / f"meka/lib/{name}-1.jar", "w") as jar:
            jar.writestr(f"{name}/classifiers/{member}.class", "")
    monkeypatch.setenv("WORKBENCH_JARS", str(tmp_path / "meka"))


@pytest.mark.parametrize("model", [Meka(), Weka()])
def test_what_is_lacking_is_named(install, garden, model, monkeypatch, tmp_path):
    with pytest.raises(FileNotFoundError, match="apt install default-jre"):
        model.fit(garden[0])
    install("java", "")
    with pytest.raises(FileNotFoundError, match="`workbench jars`"):
        model.fit(garden[0])
    monkeypatch.setenv("WORKBENCH_JARS", str(tmp_path))
    with pytest.raises(FileNotFoundError, match="WORKBENCH_JARS is"):
        model.fit(garden[0])


@pytest.mark.parametrize("kind", [Meka, Weka])
def test_failure_with_status_0_and_a_hang_are_noticed(install, installation, garden, tmp_path, kind):
    install("java", "echo 'java.io.IOException: bad line' >&2; echo 'Evaluation Options: ...'")
    with pytest.raises(JavaError, match=r"failed: java.io.IOException: bad line$"):
        kind().fit(garden[0])
    install("java", "exec sleep 60")
    with pytest.raises(TimeoutError, match="Raise `timeout`"):
        kind(timeout=0.1).fit(garden[0])
    assert not list((tmp_path / "temp").iterdir())


def test_options_reach_java_as_they_are(install, installation, garden, tmp_path):
    install("java", f"printf '%s\\n' \"$@\" > '{tmp_path}/arguments'")
    with pytest.raises(JavaError):
        Meka("br", "J48", base_options=["-K", "a b; $(c)", 2]).fit(garden[0])
    arguments = (tmp_path / "arguments").read_text().splitlines()
    assert arguments[-8:] == [
        "-threshold",
        "0.5",
        "-W",
        "weka.classifiers.trees.J48",
        "--",
        "-K",
        "a b; $(c)",
        "2",
    ]


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (Weka("J84"), "Did you mean 'J48'"),
        (Weka("J48 -U"), "options separately"),
        (Weka("J48", "-x 10"), "-x steers the evaluation"),
        (Meka(options="-threshold PCut1"), "-threshold steers the evaluation"),
        (Meka(threshold="PCut1"), "a number from 0 to 1"),
        (Meka(base="J48", options="-W weka.classifiers.rules.JRip"), "not both"),
        (Meka(base_options="-U"), "needs a `base`"),
        (Meka(base="meka.classifiers.multilabel.RAkEL"), "vote counts"),
        (Weka("J48", '-K "a b'), "do not close"),
        (Meka(f"{MEKA}.meta.SubsetMapper", f"{MEKA}.RT"), "take for probabilities"),
        (Meka(f"{MEKA}.MULAN"), "never ends with fewer than five labels"),
        (Meka(timeout=0), "positive number"),
    ],
)
def test_bad_settings_are_refused(install, installation, garden, model, message):
    install("java", "")
    with pytest.raises(ValueError, match=message):
        model.fit(garden[0])


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (r"-C C:\temp\new.cost  -M", ["-C", r"C:\temp\new.cost", "-M"]),
        (r'-C "D:\My Data\\new.cost" ""', ["-C", r"D:\My Data\new.cost", ""]),
        (r'-K "Poly -A \"x y\"\t" it' + "'s", ["-K", 'Poly -A "x y"\t', "it's"]),
    ],
)
def test_options_are_split_as_weka_splits_them(text, words):
    assert split_options(text) == words == split_options(join_options(words))


def test_java_leaves_nothing_in_the_users_folder(install, installation, garden, tmp_path, monkeypatch):
    install("java", "touch temp_data.arff")
    monkeypatch.chdir(tmp_path / "temp")
    with pytest.raises(JavaError):
        Meka().fit(garden[0])
    assert not list((tmp_path / "temp").iterdir())


def answering(shares):
    """A stand-in for Weka, which saves a model and gives each of three rows the same shares."""
    save = 'while [ $# -gt 0 ]; do [ "$1" = -d ] && touch "$2"; shift; done'
    return f'{save}; echo run >> "$0.log"; echo "inst#"; for i in 1 2 3; do echo "$i,?,1:0,,{shares}"; done'


def test_predictions_and_probabilities_of_the_same_rows_take_one_run(install, installation, tmp_path):
    install("java", answering("*0.75,0.25"))
    X, log = np.arange(3.0)[:, None], tmp_path / "bin/java.log"
    model = ClassifierChain(Weka()).fit(X, [[0, 1], [1, 1], [1, 0]])
    size = len(pickle.dumps(model))
    assert not model.predict(X).any() and (model.predict_proba(X.copy()) == 0.25).all()
    assert log.read_text().count("run") == 2 + 2 and len(pickle.dumps(model)) == size
    model.predict(X + 1)
    assert log.read_text().count("run") == 2 + 2 + 2


def test_wekas_scores_are_checked(install, installation):
    X, y = np.arange(3.0)[:, None], [[0], [1], [1]]
    install("java", answering("0,0"))
    with pytest.warns(UserWarning, match="unclassified"):
        assert Weka().fit(X, y).predict_proba(X) == pytest.approx(2 / 3)
    install("java", answering("1,*3"))
    with pytest.raises(JavaError, match="no probabilities"):
        Weka().fit(X, y).predict(X)


def test_jars_are_fetched_once_and_whole(install, capsys):
    with pytest.raises(FileNotFoundError, match="needs Maven"):
        fetch_jars("meka")
    install("mvn", "mkdir lib; touch lib/half.jar; echo '[ERROR] no network'; exit 1")
    with pytest.raises(OSError, match="no network"):
        fetch_jars("meka")
    assert not list(cache_folder("meka").parent.iterdir())
    install("mvn", "grep -q net.sf.meka pom.xml && mkdir lib && touch lib/meka.jar")
    assert jars_command.run(argparse.Namespace(program="meka")) == 0
    assert str(cache_folder("meka")) in capsys.readouterr().out
    install("mvn", "exit 1")
    assert find_jars("meka") == find_jars("weka") == [fetch_jars("meka") / "meka.jar"]
