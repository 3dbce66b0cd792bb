"""No edit to a learner's code may bring back the old code's results."""

import importlib
import shutil
import sys
import textwrap
from pathlib import Path

import numpy as np
import pytest
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.tree import DecisionTreeClassifier

import workbench as wb
from workbench.experiments import identity

LEARNER = """
import functools, pathlib
from sklearn.base import BaseEstimator
{top}

class Mine(BaseEstimator):
{member}

    def fit(self, X, Y):
        {statement}
        return self

    def predict(self, X):
        return (X[:, :3] > self.cut_).astype(int)
"""


def module(statement, top="", member=""):
    return LEARNER.format(top=top, member=textwrap.indent(member, "    "), statement=statement)


# The files of each kind of edit, in which CUT stands for the number that changes.
EDITS = {
    "method": {"mine.py": module("self.cut_ = CUT")},
    "class-level dict": {"mine.py": module("self.cut_ = self.cuts['a']", member="cuts = {'a': CUT}")},
    "nested class": {"mine.py": module("self.cut_ = self.Inner.cut", member="class Inner:\n    cut = CUT")},
    "cache": {"mine.py": module("self.cut_ = cut()", "@functools.cache\ndef cut(): return CUT")},
    "cached property": {
        "mine.py": module(
            "self.cut_ = self.cut", member="@functools.cached_property\ndef cut(self): return CUT"
        )
    },
    "import in fit": {"mine.py": module("import aid; self.cut_ = aid.cut"), "aid.py": "cut = CUT"},
    "helper's import": {
        "mine.py": module("self.cut_ = aid.cut()", "import aid"),
        "aid.py": "import deep\ndef cut(): return deep.cut",
        "deep.py": "cut = CUT",
    },
    "global dict": {"mine.py": module("self.cut_ = cuts['a']", "cuts = {'a': CUT}")},
    "file": {
        "mine.py": module("self.cut_ = float(pathlib.Path(__file__).with_name('cut.txt').read_text())"),
        "cut.txt": "CUT",
    },
}


@pytest.fixture
def project(tmp_path, monkeypatch):
    """Writes a user's files, and imports the learner as a new kernel would. They may count as installed."""

    class Project:
        def write(self, kind, cut, folder="project"):
            (tmp_path / folder).mkdir(exist_ok=True)
            monkeypatch.syspath_prepend(tmp_path / folder)
            for name, text in EDITS[kind].items():
                (tmp_path / folder / name).write_text(text.replace("CUT", str(cut)))

        def forget(self):
            for name in ("mine", "aid", "deep"):
                sys.modules.pop(name, None)

        def learner(self, *edit):
            self.write(*edit) if edit else None
            self.forget()
            return importlib.import_module("mine").Mine()

    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(identity, "_release", lambda package: "1.0")
    yield Project()
    Project().forget()


@pytest.fixture
def compare(data, tmp_path):
    return lambda learner, datasets=data, **options: wb.compare(
        learner, datasets, 3, **{"store": tmp_path / "store"} | options
    )


def counts(results):
    return results.reuse[["reused", "computed"]].sum().tolist()


def losses(results):
    return results.scores["hamming_loss"].tolist()


@pytest.mark.parametrize(
    ("kind", "folder"), [*((kind, "project") for kind in EDITS), ("method", "site-packages")]
)
def test_an_edit_is_noticed(project, compare, tmp_path, kind, folder):
    old = compare(project.learner(kind, 0.3, folder))
    assert counts(compare(project.learner())) == [3, 0]
    new = compare(learner := project.learner(kind, -1.25, folder))
    assert losses(new) == losses(compare(learner, store=None)) != losses(old)
    assert losses(wb.load_results(tmp_path / "store")) == losses(new)
    assert counts(new) == [0, 3] and counts(compare(learner)) == [3, 0]


def test_a_module_that_was_edited_but_not_reloaded(project, compare):
    loaded = project.learner("method", 0.3)
    project.write("method", -1.25)
    old = compare(loaded)  # filed under the new source text
    new = compare(learner := project.learner())
    assert losses(new) == losses(compare(learner, store=None)) != losses(old)


def test_an_interrupted_recomputation_leaves_no_old_fold_to_be_trusted(project, compare, tmp_path):
    def interrupt(*_):
        raise KeyboardInterrupt

    compare(project.learner("file", 0.3), repeats=2)
    with pytest.raises(KeyboardInterrupt):
        compare(learner := project.learner("file", -1.25), on_fold=interrupt)
    assert wb.load_results(tmp_path / "store").progress == (1, 3)
    resumed = compare(learner, repeats=2)
    assert losses(resumed) == losses(compare(learner, repeats=2, store=None))
    assert counts(resumed) == [1, 5]


def test_old_code_on_another_dataset_does_not_load_beside_the_new(project, compare, make_data, tmp_path):
    compare(project.learner("file", 0.3), {"a": make_data(seed=0), "b": make_data(seed=1)})
    compare(project.learner("file", -1.25), {"a": make_data(seed=0)})
    with pytest.warns(UserWarning, match="changed since: 'Mine' on 'b'"):
        assert not wb.load_results(tmp_path / "store").folds("b")


def test_bootstrap_iterations_follow_an_edit(project, compare):
    def tuned(cut):
        return wb.Tuned(project.learner("file", cut), {}, method="bbc", n_bootstraps=4)

    old, new = compare(tuned(0.3)), compare(tuned(-1.25))
    assert losses(new) == losses(compare(tuned(-1.25), store=None)) != losses(old)


def test_learners_that_read_the_same_are_kept_apart(compare, tmp_path):
    steps = [lambda X: X, lambda X: 0 * X]
    learners = {
        str(n): make_pipeline(FunctionTransformer(f), DecisionTreeClassifier()) for n, f in enumerate(steps)
    }
    compare(learners)
    assert losses(compare(learners)) == losses(compare(learners, store=None))
    assert losses(wb.load_results(tmp_path / "store")) == losses(compare(learners, store=None))


def test_a_stated_version_takes_the_place_of_the_check(compare, Probe, log):
    class Unseedable(Probe):
        def predict(self, X):
            return np.random.default_rng().integers(2, size=(len(X), 3))

    compare(Unseedable())
    assert "cannot be seeded" in compare(Unseedable()).reuse["reason"][0]
    runs = [compare(Unseedable(log.path), versions={"Unseedable": version}) for version in "112"]
    assert list(map(counts, runs)) == [[0, 3], [3, 0], [0, 3]] and len(log) == 6
    with pytest.raises(ValueError, match="versions names"):
        compare(Unseedable(), versions={"typo": "1"})


def test_our_own_learners_are_not_fitted_again(compare, monkeypatch):
    learners = [wb.Boomer(n_rules=3), wb.Tuned(wb.SeCo(), {"n_rules": [2, 3]})]
    compare(learners)
    monkeypatch.setattr("workbench.experiments.comparison.run_task", lambda *_, **__: pytest.fail("fitted"))
    assert counts(compare(learners)) == [6, 0]


def test_it_says_what_was_reused_and_why_the_rest_was_not(compare, data, capsys):
    compare({"same": DecisionTreeClassifier(), "deeper": DecisionTreeClassifier(max_depth=1)})
    assert not capsys.readouterr().err
    learners = {
        "same": DecisionTreeClassifier(),
        "deeper": DecisionTreeClassifier(max_depth=2),
        "new": wb.SeCo(),
    }
    compare(learners)
    first, *reasons = capsys.readouterr().err.splitlines()
    assert first.startswith("Reused 3 folds from") and first.endswith("computed 6.")
    assert reasons == [
        "  Reused 'same' on 'data': a refitted fold agreed with the stored one.",
        "  Computed 'deeper' on 'data': the learner's parameters or source have changed.",
        "  Computed 'new' on 'data': not stored before.",
    ]
    assert set(compare(learners, random_state=1).reuse["reason"]) == {
        "the folds, groups or seed have changed"
    }
    assert set(compare(learners, data.subset(range(50))).reuse["reason"]) == {"the data has changed"}


def test_our_digest_covers_all_code_that_makes_a_result(tmp_path, monkeypatch):
    shutil.copytree(
        Path(wb.__file__).parent,
        tmp_path / "copy",
        ignore=shutil.ignore_patterns("*.so", "_bundled", "__pycache__"),
    )
    monkeypatch.setattr(wb, "__file__", str(tmp_path / "copy" / "__init__.py"))
    monkeypatch.setattr(wb, "_IMPORTED_AT", np.inf)

    def after_editing(file):
        with (tmp_path / "copy" / file).open("a") as opened:
            opened.write("# edited\n")
        return identity._source_digest.__wrapped__()

    files = ["data/one_hot.py", "experiments/tuning.py", "common/seeding.py", "_core/apply/matching.pyx"]
    digests = list(map(after_editing, files))
    assert len(set(digests)) == len(files) and after_editing("plots/style.py") == digests[-1]
    monkeypatch.setattr(wb, "_IMPORTED_AT", 0)  # what runs is then not what the files say
    assert after_editing("plots/style.py") != after_editing("plots/style.py")


def test_an_error_during_the_check_loses_no_stored_fold(project, compare, tmp_path):
    old = compare(learner := project.learner("file", 0.3))
    (tmp_path / "project" / "cut.txt").unlink()
    with pytest.warns(UserWarning, match="failed on 3 of 3"):
        compare(learner)
    assert losses(wb.load_results(tmp_path / "store")) == losses(old)
    assert counts(compare(project.learner("file", 0.3))) == [3, 0]


def test_learners_that_differ_in_their_threads_have_times_of_their_own(compare):
    results = compare({f"{n} threads": wb.Boomer(n_rules=1, n_jobs=n) for n in (1, 2)})
    assert counts(results) == [0, 6]
