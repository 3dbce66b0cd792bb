import html
import shutil
import sys
from pathlib import Path

import pytest
from sklearn.model_selection import GroupKFold
from sklearn.neighbors import KNeighborsClassifier

import workbench as wb
from workbench.cli import main

ROOT = Path(__file__).parents[2]
SMALL = """# my comment
folds = 2
versions = { mine = "1" }
[datasets.ward]
source = "ward.csv"
labels = ["a", "b"]
groups = "patient"
[output]
measures = ["hamming_loss"]
figures = []
tables = ["scores"]
[learners.mine]
learner = "mine:Cut"
"""
MORE = '[learners.other]\nlearner = "mine:Cut"\nat = 1\n'


@pytest.fixture(autouse=True)
def no_figures_in_the_report(request, monkeypatch):
    if not request.node.get_closest_marker("slow"):
        monkeypatch.setattr("workbench.plots.report._scores", lambda *_: [])
        monkeypatch.setattr("workbench.plots.report._dependence", lambda *_: [])


def run(path, *options):
    return main(["run", str(path), "-q", "-o", "out", *options])


def test_a_study_gives_the_numbers_of_compare(paper, numbers):
    done = wb.run_study(
        paper.write("""
            datasets = ["weather", { path = "ward.csv", labels = ["a", "b"], groups = "patient" }]
            folds = 2
            repeats = 2
            stratify = "none"
            random_state = 4
            [learners.small]
            learner = "boomer"
            n_rules = 5
            [learners.knn]
            learner = "sklearn.neighbors:KNeighborsClassifier"
            n_neighbors = 3
        """)
    )
    learners = {"small": wb.Boomer(n_rules=5), "knn": KNeighborsClassifier(3)}
    ward = wb.load(paper.folder / "ward.csv", labels=["a", "b"], ids=["patient"])
    options = {"repeats": 2, "stratify": None, "random_state": 4, "groups": {"ward": "patient"}}
    assert numbers(done.results) == numbers(wb.compare(learners, ["weather", ward], 2, **options))


@pytest.mark.parametrize(
    ("text", "sizes"),
    [
        ('datasets = "yeast"\nfolds = "predefined"', [(1500, 917)]),
        ('datasets = [{ source = "yeast", split = "test", test = { split = "train" } }]', [(917, 1500)]),
        ('datasets = "weather"\nfolds = [[[0, 1, 2], [5, 6]]]', [(3, 2)]),
        ('datasets.made = { call = "mine:arrays", n = 8 }\nfolds = 2\nstratify = "none"', [(4, 4)] * 2),
        ('datasets = "weather"\nfolds = 2\ngroups = [0, 0, 0, 0, 0, 0, 0, 1, 1, 1]', [(3, 7), (7, 3)]),
        (
            'datasets = "weather"\nfolds.call = "sklearn.model_selection:TimeSeriesSplit"',
            [(5, 1), (6, 1), (7, 1), (8, 1), (9, 1)],
        ),
    ],
)
def test_every_kind_of_split(paper, text, sizes):
    folds = wb.run_study(paper.write(f'learners = ["mine:Cut"]\n{text}')).results.folds()
    assert sorted((fold.n_train, fold.n_test) for fold in folds) == sizes


def test_groups_find_a_dataset_by_the_name_that_loading_gives_it(paper):
    (paper.folder / "ward.csv").rename(paper.folder / "ward.v2.csv")
    datasets = 'datasets = [{ source = "ward.v2.csv", labels = -2 }]\ngroups."ward.v2" = "patient"\n'
    results = wb.run_study(paper.write(datasets + 'folds = 2\nlearners = ["mine:Cut"]')).results
    assert results.folds()[0].protocol == "2 folds of 12 groups"


def test_it_resumes_and_its_folder_runs_again_from_anywhere(paper, monkeypatch, numbers):
    assert run(path := paper.write(SMALL)) == 0
    next(Path("out/folds").iterdir()).unlink()
    assert run(path) == 0
    assert (paper.count("fit"), paper.count("import")) == (3, 2)
    first = wb.load_results("out")
    assert [study.text for study in first.studies] == [SMALL] and paper.count("import") == 2
    assert SMALL in html.unescape(Path("out/report.html").read_text("utf-8"))
    copy = Path("out/study.toml").resolve()
    assert copy.read_text() == f'folder = "../paper"\n{SMALL}'
    monkeypatch.chdir(paper.folder)
    assert run(copy) == 0
    assert numbers(wb.load_results("out")) == numbers(first)
    assert Path("out/study.toml").read_text() == f'folder = ".."\n{SMALL}'


def test_only_its_own_untouched_files_are_replaced_without_force(paper, capsys):
    assert run(paper.write(SMALL)) == 0
    assert run(path := paper.write(SMALL + MORE)) == 0
    Path("out/scores.tex").write_text("edited")
    fits = paper.count("fit")
    assert run(path) == 1 and "scores.tex exists" in capsys.readouterr().err
    assert run(paper.write(SMALL.replace('["scores"]', '["folds"]'))) == 1
    assert "--force" in capsys.readouterr().err and paper.count("fit") == fits
    assert run(path, "--force") == 0
    assert not Path("out/scores.csv").exists() and Path("out/scores.tex").read_text() == "edited"


def test_the_study_itself_is_never_replaced(paper):
    path = paper.write(SMALL)
    assert main(["run", str(path), "-q", "-o", str(paper.folder), "--force"]) == 0
    assert path.read_text() == SMALL and (paper.folder / "scores.tex").exists()


def test_an_edited_module_is_seen_by_the_next_run_of_a_session(paper):
    path, module = paper.write(SMALL), paper.folder / "mine.py"
    before = wb.run_study(path).results.table().iloc[0, 0]
    module.write_text(module.read_text().replace("> self.at", "<= self.at"))
    assert wb.run_study(path).results.table().iloc[0, 0] == pytest.approx(1 - before)


def test_a_failure_sets_the_exit_status_and_the_rest_is_written(paper, capsys):
    assert run(paper.write(SMALL.replace('["scores"]', '["scores", "arff"]') + MORE + 'mode = "fail"')) == 1
    errors = capsys.readouterr().err
    assert "'other' failed on 2 of 2" in errors and "results.arff is not written" in errors
    assert Path("out/scores.tex").exists()


def test_published_scores_and_those_of_meka_join(paper):
    (paper.folder / "theirs.csv").write_text("dataset,Rival\nward,0.31 ± 0.02\n", encoding="utf-8")
    shutil.copytree(ROOT / "tests/interop/samples/meka/br-cv", paper.folder / "meka")
    joining = """
        [[published]]
        path = "theirs.csv"
        measure = "hamming_loss"
        source = "Rival et al."
        [[meka]]
        path = "meka"
        learner = "MEKA BR"
        dataset = "ward"
    """
    study = SMALL.replace("folds = 2", "folds = 3").replace('groups = "patient"', 'ids = ["patient"]')
    results = wb.run_study(paper.write(study + joining)).results
    assert results.reported == {"Rival": "Rival et al."} and len(results.folds("ward", "MEKA BR")) == 3
    assert results.table().loc["ward", "Rival"] == 0.31


def test_results_of_the_experimenter_join_on_the_studys_datasets(paper):
    rows = [f"{name},1,{fold},J48,18,18,{70 + 10 * fold}\n" for name in ("ward", "iris") for fold in (1, 2)]
    sizes = "Number_of_training_instances,Number_of_testing_instances"
    header = f"Key_Dataset,Key_Run,Key_Fold,Key_Scheme,{sizes},Percent_correct\n"
    (paper.folder / "weka.csv").write_text(header + "".join(rows))
    study = SMALL.replace("groups =", "ids =").replace('["scores"]', '["arff"]')
    done = wb.run_study(paper.write(study + '[[experimenter]]\npath = "weka.csv"'), "out")
    assert not done.problems() and done.results.datasets == ["ward"]
    assert done.results.table("subset_01_loss").loc["ward", "J48"] == pytest.approx(0.15)
    assert wb.interop.read_experimenter("out/results.arff").learners == ["mine"]


def test_curves_are_written_under_their_datasets_names(paper):
    curves = '[[curves]]\nparameter = "at"\nvalues = [0.0, 1.0]\n[[curves]]\nsizes = [0.5, 1.0]'
    done = wb.run_study(
        paper.write(SMALL.replace("figures =", 'figure_formats = "svg"\nfigures =') + curves), "out"
    )
    names = {"curve-at.csv", "curve-at-ward.svg", "curve-train_size.csv", "curve-train_size-ward.svg"}
    assert names <= {path.name for path in done.files} and paper.count("fit") == 6
    assert done.curves[0].table()["mean"][0] == done.results.table().iloc[0, 0]


WEATHER = 'datasets = ["weather"]\nfolds = 2\n'
WEKA = f"[[experimenter]]\npath = '{ROOT}/tests/interop/samples/experiment.csv'"
FINE = WEATHER + 'learners = ["mine:Cut"]\n'
A = WEATHER + "[learners.first]\nlearner = 'mine:Cut'\n[learners.a]\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (FINE + "repeat = 2", "repeat: A study has no such key. Did you mean 'repeats'?"),
        (FINE + "seed = 2", "seed: This is called random_state"),
        (FINE + "repeats = two", "not valid TOML"),
        (FINE + "repeats = true", "repeats: This must be a whole number"),
        (FINE + "format_version = 3", "format_version: This workbench reads version 2"),
        (FINE + "versions = { Cat = '1' }", "versions.Cat: "),
        (FINE + "groups = { wether = 'day' }", "groups.wether: "),
        (FINE.replace("= 2", "= 50"), "datasets[1]: 'weather' has 10 examples"),
        (
            FINE.replace('"weather"', '"weather", "wether"'),
            "datasets[2]: No dataset or file is named 'wether'",
        ),
        (FINE.replace('"weather"', '"weather", "weather"'), "datasets[2]: Another dataset is named"),
        (FINE.replace('"weather"', '{ source = "ward.csv", label = 2 }'), "datasets[1].label: "),
        (FINE.replace('"weather"', '{ source = "ward.csv", labels = ["c"] }'), "datasets[1].labels: "),
        (FINE.replace('"weather"', '{ source = "ward.csv", header = "no" }'), "header: This must be true or"),
        (WEATHER, "learners: Give at least one"),
        (A + "n_rules = 5", "learners.a: Say which learner"),
        (A + "learner = 'bomer'", "learners.a.learner: There is no learner 'bomer'. Did you mean 'boomer'?"),
        (A + "learner = 'boomer'\nn_rule = 5", "learners.a.n_rule: Boomer has no such parameter. Did you"),
        (A + "learner = 'boomer'\nn_rules = -5", "learners.a.n_rules: Boomer: n_rules must be"),
        (A + "learner = 'boomer'\nearly_stopping.patience = 0", "learners.a.early_stopping.patience: "),
        (A + "learner = 'yours:Cut'", "learners.a.learner: There is no module 'yours'"),
        (A + "learner = 'mine:Cat'", "learners.a.learner: mine has no 'Cat'. Did you mean 'Cut'?"),
        (A + "learner = 'mine.Cut'", "Put a colon before the class: 'mine:Cut'"),
        (A + "learner = 'mine:Cut'\nlevel = 1", "learners.a.level: Cut has no such"),
        (A + "learner = 'mine:arrays'\nn = 2", "learners.a: Learner 'a' must be a scikit-learn estimator"),
        (A + "learner = 'br'\nbase = { learner = 'sklearn.svm:SVC', C = -1 }", "learners.a.base.C: "),
        (A + "learner = 'tuned'\nestimator = 'boomer'\ngrid.l3 = [1]", "learners.a.grid.l3: "),
        (A + "learner = 'tuned'\nestimator = 'boomer'\ngrid.l2 = [1, -1]", "learners.a.grid.l2: "),
        (
            A + "learner = 'tuned'\nestimator = 'boomer'\ngrid.l2.log_uniform = [0, 1]",
            "l2.log_uniform: Give two",
        ),
        (A + "learner = 'tuned'\ngrid.l2 = [1]", "learners.a: "),
        (FINE + "[output]\nmeasures = ['hamming']", "output.measures: There is no measure"),
        (FINE + "[output]\nfigures = ['ranks']", "output.figures: 'ranks' needs at least two"),
        (FINE + "[output]\ncontrol = 'Cat'", "output.control: There is no 'Cat'"),
        (FINE + "[[curves]]\nparameter = 'l2'\nvalues = [1]", "curves[1].parameter: 'Cut' has no 'l2'"),
        (FINE + "[[curves]]\nsizes = [2, 9]", "curves[1].sizes: A fold of 'weather' has"),
        (FINE + "[[published]]\npath = 'absent.csv'\nmeasure = 'hamming_loss'", "published[1]: "),
        (FINE + WEKA, "experimenter[1]: It holds results on 'water', but the study has 'weather'"),
        (
            FINE.replace('["weather"]', '{ water = "weather" }') + WEKA,
            "experimenter[1]: It has 3 test sets on 'water', but the study has 2 folds",
        ),
    ],
)
def test_a_mistake_is_reported_with_its_key_before_anything_runs(paper, capsys, text, message):
    assert run(paper.write(text)) == 1
    error = capsys.readouterr().err
    assert message in error and "study.toml: " in error
    assert paper.count("fit") == 0 and not Path("out").exists()


def test_version_2_opens():
    results = wb.run_study(Path(__file__).with_name("study-v2.toml"), dry_run=True).results
    assert (results.datasets, results.learners) == (["toy", "made"], ["small", "tuned", "cut", "piped"])


@pytest.mark.slow
@pytest.mark.skipif(not wb.widgets.has_meka(), reason="needs Java and MEKA")
def test_a_classifier_of_meka_is_checked_beforehand_and_runs(paper):
    with pytest.raises(ValueError, match=r"learners\.a: .*Did you mean 'J48'"):
        wb.run_study(paper.write(A + 'learner = "meka"\nbase = "J49"'))
    assert not paper.count("fit")
    assert not wb.run_study(paper.write(A + 'learner = "meka"\nclassifier = "CC"\nbase = "J48"')).problems()


def test_a_dry_run_fits_and_writes_nothing(paper, capsys):
    assert run(paper.write(SMALL), "--dry-run") == 0
    assert "mine on ward" in capsys.readouterr().out and not paper.count("fit") and not Path("out").exists()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_as_windows_saves_it(paper, encoding):
    path = paper.write("")
    path.write_text(WEATHER + 'learners."naïve" = "lp"\n', encoding=encoding, newline="\r\n")
    assert wb.run_study(path, dry_run=True).results.learners == ["naïve"]


def test_a_comparison_in_python_writes_a_study_that_repeats_it(paper, numbers):
    ward = wb.load("paper/ward.csv", labels=["a", "b"], ids="patient")
    made = wb.data.make_synthetic("marginal", 30, 3)
    learners = {"knn": KNeighborsClassifier(3), "lp": wb.baselines.LabelPowerset()}
    options = {"groups": {"ward": "patient", made.name: [i // 2 for i in range(30)]}, "random_state": None}
    results = wb.compare(learners, [ward, made], GroupKFold(2), **options)
    (study,) = results.select(learners="lp").studies
    study.save("kept/again.toml")
    assert numbers(wb.run_study("kept/again.toml").results) == numbers(results)


def test_the_compare_command_writes_a_study_that_repeats_it(paper, numbers, monkeypatch):
    monkeypatch.setattr("workbench.plots.save_figure", lambda *_: None)
    reading = ["paper/ward.csv", "--labels", "a", "b", "--groups", "patient"]
    options = ["--learners", "lp", "rakel", "--folds", "2", "--seed", "3", "-j", "1", "--store", "runs"]
    assert main(["compare", *reading, *options]) == 0
    again = wb.run_study("results/study.toml", store=None).results
    assert numbers(again) == numbers(wb.load_results("runs"))


@pytest.mark.slow
@pytest.mark.exhaustive
def test_own_classes_reach_worker_processes_and_a_cluster(paper, numbers):
    distributed = pytest.importorskip("distributed")
    expected = numbers(wb.run_study(paper.write("n_jobs = 2\n" + SMALL)).results)
    options = {"n_workers": 1, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(**options) as cluster:
        path = paper.write(f'client = "{cluster.scheduler_address}"\n{SMALL}')
        assert numbers(wb.run_study(path).results) == expected
        with distributed.Client(cluster) as client:
            assert all(client.run(lambda: hasattr(__import__("mine"), "Cut")).values())
    assert "mine" not in sys.modules


@pytest.mark.slow
def test_the_example_takes_an_own_estimator_to_tables_and_the_diagram(paper, monkeypatch, capsys):
    monkeypatch.delenv("WORKBENCH_DATA", raising=False)
    assert run(ROOT / "examples/own-estimator/study.toml") == 0
    assert not capsys.readouterr().err
    assert "Centroids" in Path("out/scores.tex").read_text("utf-8")
    for name in ("ranks-hamming_loss.pdf", "curve-train_size-micro_f1-yeast.pdf"):
        assert Path("out", name).read_bytes().startswith(b"%PDF")
    assert wb.load_results("out").table().shape == (6, 4)
