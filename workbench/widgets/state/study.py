"""A study: the datasets, the learners, the run and its results."""

import re
import warnings
from collections.abc import Callable, Mapping
from contextlib import nullcontext
from dataclasses import replace
from itertools import product
from os import PathLike
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

from sklearn.base import clone
from traitlets import Any as AnyTrait
from traitlets import Bool, Enum, Float, HasTraits, Instance, Int, TraitError, Unicode

from workbench.common.cancelling import raise_if_cancelled
from workbench.common.files import StrPath, free_place, writing
from workbench.common.listing import first_lines, listing
from workbench.common.study_file import StudyFile, Table
from workbench.experiments.comparison import FailedFoldsWarning
from workbench.experiments.identity import data_digest
from workbench.experiments.inputs import as_loaded, named_learners
from workbench.experiments.results import Results
from workbench.experiments.study_file.describing import describe
from workbench.learners.registry import entry
from workbench.study.importing import importing_from
from workbench.study.plan import Plan, naming, read_study
from workbench.widgets.state import outside
from workbench.widgets.state.job import Job, noting_warnings
from workbench.widgets.state.learners import STARTERS, offered
from workbench.widgets.state.questions import Question
from workbench.widgets.state.running import Ran, at_a_pace
from workbench.widgets.state.saving import LastRun, read_last_run, save_last_run
from workbench.widgets.state.script import HANDED_IN, analysis_code
from workbench.widgets.state.setup import SETTINGS, Setup, opened
from workbench.widgets.state.sources import Source
from workbench.widgets.state.user_files import Uploads
from workbench.widgets.state.wording import in_panel_words

DEFAULT_STORE = "workbench-runs"
_OF_THE_RUN = ["results", "notice", "cancelling"]
_LAST_TO_RUN: "WeakValueDictionary[Path, Study]" = WeakValueDictionary()  # by store


class Study(HasTraits):
    """What the panels share. It also works alone: `study.run()`, `study.wait()`, `study.results`.

    What is not given is taken from the last run in `store`, or else is a small study of yeast.

    Parameters
    ----------
    datasets : list of datasets, or dict of {name: dataset}, optional
        Names, paths, Datasets or `(X, Y)` pairs. Or the path of a study file, to open all of it.
    learners : dict of {name: estimator}, or list of estimators, optional
        Any scikit-learn multi-label estimators.
    store : path or None, default="workbench-runs"
        The folder for finished folds, uploads and the last run's choices. Give each study its own.
        With None nothing is kept, and nothing can be uploaded.
    **settings
        `folds`, `stratify`, `repeats`, `random_state` and `n_jobs`, as in `compare`; `measure` and `alpha`.

    Attributes
    ----------
    results : Results or None
        Those of the last run; during a run, the folds that have finished.
    """

    datasets = AnyTrait()  # {name: Source}; replaced as a whole, so that observers hear of it
    learners = AnyTrait()
    folds = Int(10, min=2)
    stratify = Enum(["iterative", "labelset"], "iterative", allow_none=True)
    repeats = Int(1, min=1)
    random_state = Int(0, min=0)
    n_jobs = Int(-1)
    results = Instance(Results, allow_none=True)
    measure = Unicode("hamming_loss")
    alpha = Float(0.05)
    control = Unicode(None, allow_none=True)  # the learner that exported tables mark the others against
    cancelling = Bool(False)
    notice = Unicode("")

    def __init__(
        self,
        datasets: Any = None,
        learners: Any = None,
        store: StrPath | None = DEFAULT_STORE,
        **settings: Any,
    ) -> None:
        super().__init__()
        if unknown := settings.keys() - {*SETTINGS, "n_jobs", "measure", "alpha"}:
            raise ValueError(f"There is no setting {min(unknown)!r}. Choose from {', '.join(SETTINGS)}.")
        self.store = None if store is None else Path(store).expanduser().resolve()
        earlier = _LAST_TO_RUN.get(self.store) if self.store else None
        self._leader = earlier if earlier and earlier.job.busy else None
        self.job: Job = self._leader.job if self._leader else Job()
        self.job.observe(lambda _: setattr(self, "cancelling", False), "busy")
        self.before_run: list[Callable[[], None]] = []  # each may refuse a run with a ValueError
        self._ran = Ran()
        self.folder = Path.cwd().resolve()  # what the paths of the study file are relative to
        self.others: dict[str, Any] = {}  # the keys of an opened file that have no control
        self.calls: dict[str, str] = {}  # for the script: what each panel last showed
        self.question: Question | None = None  # the test that was last shown
        self._joining: tuple[Results, Results] | None = None  # results with and without outside ones
        self._lacking: dict[str, str] = {}  # why a dataset or learner of that file is not here
        if self._leader:
            self._join(self._leader)
        else:
            self._restore()
        if isinstance(datasets, str | PathLike) and Path(datasets).suffix.lower() == ".toml":
            self.open(datasets)
            datasets = None
        if datasets is not None or self.datasets is None:
            self.datasets = {}
            for name, item in _named(["yeast"] if datasets is None else datasets):
                self.add_dataset(item, name)
        if learners is not None or self.learners is None:
            starters = {e.title: e.make() for e in map(entry, STARTERS)} if learners is None else learners
            self.learners = named_learners(starters) if _has_any(starters) else {}
        self.configure(**settings)
        if self._lacking:
            given = {*self.datasets, *self.learners}
            self.notice = " ".join(line for name, line in self._lacking.items() if name not in given)

    @classmethod
    def of(cls, source: "Study | Results | None") -> "Study":
        """Return the study itself, one that only holds these results, or a new one."""
        if isinstance(source, Study):
            return source
        if source is None:
            return cls()
        if not isinstance(source, Results):
            raise ValueError(f"A panel takes a Study or Results, not a {type(source).__name__}.")
        study = cls([], {}, store=None)
        study.results = source
        return study

    def configure(self, **settings: Any) -> None:
        """Change settings of the run or of the views."""
        for name, value in settings.items():
            try:
                setattr(self, name, value)
                if name == "folds":
                    self.others.pop(name, None)
            except TraitError:
                allowed = {"folds": "a whole number from 2", "repeats": "a whole number from 1"}
                wanted = allowed.get(name, self.traits()[name].info())
                raise ValueError(f"{name} must be {wanted}, not {value!r}.") from None

    def add_dataset(self, dataset: Any, name: str | None = None, **options: Any) -> str:
        """Add a name, a path, a Dataset or an `(X, Y)` pair; `options` go to `wb.load`. Return its name."""
        if isinstance(dataset, str | PathLike):
            dataset = Source.load(dataset, **options)
        source = dataset if isinstance(dataset, Source) else Source(as_loaded(dataset))
        raise_if_cancelled()
        same = [own for own, other in self.datasets.items() if source.table and other.table == source.table]
        name = same[0] if same and not name else _free_name(name or source.data.name, self.datasets, same)
        self.datasets = {**self.datasets, name: source.named(name)}
        return name

    def put_dataset(self, source: Source, replacing: str | None = None) -> str:
        """Add a dataset in the place of another, by default an earlier reading of it. Return its name."""
        raise_if_cancelled()
        uploads = self.store and Uploads(self.store).folder
        earlier = (name for name, other in self.datasets.items() if source.supersedes(other, uploads))
        if name := replacing if replacing in self.datasets else next(earlier, None):
            self.datasets = {**self.datasets, name: source.named(name)}
            return name
        name = re.sub("[-_.]train(ing)?$", "", source.data.name) if source.test else None
        return self.add_dataset(source, name)

    def remove_dataset(self, name: str) -> None:
        self.datasets = {own: source for own, source in self.datasets.items() if own != name}

    def add_learner(self, name: str, estimator: Any, replacing: str | None = None) -> str:
        """Add an estimator, or put it in the place of another. Return its name, numbered if it is taken."""
        estimator = named_learners({name: estimator})[name]
        name = _free_name(name.strip(), self.learners, [replacing])
        items = [(name, estimator) if own == replacing else (own, old) for own, old in self.learners.items()]
        self.learners = {**dict(items), name: estimator}
        return name

    def remove_learner(self, name: str) -> None:
        self.learners = {own: learner for own, learner in self.learners.items() if own != name}

    def add_results(self, kind: str, path: StrPath, **options: Any) -> None:
        """Let a "published" table, or results of "meka" or the "experimenter", join those of each run."""
        path = Path(path).expanduser().resolve()
        written = path.relative_to(self.folder) if path.is_relative_to(self.folder) else path
        entry = kind, {"path": written.as_posix(), **options}
        if entry in (earlier := outside.entries(self.others)):
            raise ValueError("These results are in the study already.")
        try:
            with noting_warnings() as notes:
                *before, new = (outside.read_one(own, self.folder) for own in [*earlier, entry])
                if taken := [name for name in new.learners if name in self.learners]:
                    raise ValueError(f"The study has a learner {taken[0]!r} too. Rename the study's own.")
                is_current = self.computed is not None and not self.is_outdated
                both = sum([*before, new], self.computed if self.computed and is_current else Results([]))
        except ValueError as error:
            raise ValueError(in_panel_words(error, [path])) from error
        self.others = outside.with_entries(self.others, [*earlier, entry])
        found = f"{path.name} holds {listing(new.learners)} on {listing(new.datasets)}."
        gaps = first_lines(both.problems(), 3) if is_current else []
        lines = [f"{found} Run joins them to the study's results.", *notes, *gaps]
        self.notice = in_panel_words("\n".join(lines), [path])

    def remove_results(self, kind: str, table: Table) -> None:
        kept = [entry for entry in outside.entries(self.others) if entry != (kind, table)]
        self.others = outside.with_entries(self.others, kept)
        self.notice = f"Removed {outside.file_name(table)}. It leaves the results with the next run."

    @property
    def computed(self) -> Results | None:
        """The results without those that papers and other programs have added."""
        return self._joining[1] if self._joining and self._joining[0] is self.results else self.results

    def setup(self) -> Setup:
        learners = {name: clone(learner, safe=False) for name, learner in self.learners.items()}
        settings = {name: getattr(self, name) for name in SETTINGS}
        return Setup(dict(self.datasets), learners, settings, self.folder, dict(self.others))

    def open(self, path: StrPath) -> None:
        """Take the choices of a study file. Code that it names is imported only by `run`."""
        with naming(path):
            self._take(read_study(path))

    def save(self, path: StrPath) -> Path:
        """Write the choices as a study file, and return its path: numbered, if this one is taken."""
        if not (self.datasets and self.learners):
            raise ValueError("A study needs a dataset and a learner. Add them first.")
        path = free_place(Path(path).expanduser().resolve())
        setup = self._on_disk(self.setup())
        with writing(force=False):
            setup.file.save(path)
        return path

    def run(self) -> None:
        """Start the comparison in the background. Folds that the store has are not computed again."""
        if not self.datasets:
            raise ValueError("There is no dataset yet. Add one in the Data panel.")
        if not self.learners:
            raise ValueError("There is no learner yet. Add one in the Learners panel.")
        if self.job.busy:
            if self._leader and self._is_same_as(self._leader):  # the cell that started it was run again
                return
            raise ValueError("A run is going on. Wait for it, or cancel it.")
        for check in self.before_run:
            check()
        if self._leader:
            self._leader.unobserve(self._follow, _OF_THE_RUN)
            self._leader = None
        if self.store:
            _LAST_TO_RUN[self.store] = self
        self.notice, setup = "", self.setup()
        self.job.start(lambda: self._run(setup))

    def cancel(self) -> None:
        """Stop the running fits. The folds that have finished are kept."""
        self.cancelling = self.job.busy
        if self._leader:
            self._leader.cancel()
        self.job.cancel()

    def wait(self) -> Results:
        """Return the results once the run has ended, or raise what stopped it."""
        self.job.wait()
        if self.job.error or self.results is None:
            raise ValueError(self.job.error or "There are no results yet. Call run() first.")
        return self.results

    @property
    def is_outdated(self) -> bool:
        """Whether the choices have changed since the run that the results come from."""
        if not self._ran.code:
            return False
        return self.setup().file.content != self._ran.content or bool(self.changed_datasets())

    def changed_datasets(self) -> list[str]:
        """Return the datasets that are no longer what the results under their names were computed from."""
        digests = self._ran.digests
        used = {name: source for name, source in self.datasets.items() if name in digests}
        return [name for name, source in used.items() if source.is_stale or source.digest != digests[name]]

    def script(self) -> str:
        """Return a short script that repeats the run and gives the same numbers."""
        shown = self.setup() if self.results is None else self.results
        run = shown.code() if isinstance(shown, Setup) else self._ran.code or HANDED_IN
        return f"{run}\n\n{analysis_code(shown, self.measure, self.alpha, self.calls.values())}\n"

    def _run(self, setup: Setup) -> None:
        before = self._ran, self.results
        cells = product(setup.datasets, setup.learners)
        blank = Results([], {(dataset, learner): setup.n_folds(dataset) or 1 for dataset, learner in cells})
        self._show(setup, blank)
        try:
            setup = self._on_disk(setup)
            with nullcontext(offered) if setup.is_plain else importing_from(setup.folder) as find:
                with noting_warnings() as notes:
                    plan = setup.plan(find)
                self.notice = in_panel_words("\n".join(dict.fromkeys(notes)))
                self._compare(setup, plan)
        finally:
            if self.results is blank:  # a run that is refused takes no results away
                self._ran, self.results = before

    def _on_disk(self, setup: Setup) -> Setup:
        """Read the files again that have changed, and write the data that has no file."""
        groups = setup.others.get("groups")
        written = {name: source.current(groups) for name, source in setup.datasets.items()}
        if self.store:
            written = {name: source.on_disk(self.store).named(name) for name, source in written.items()}
        now = self.datasets.items()
        self.datasets = {name: written[name] if own is setup.datasets.get(name) else own for name, own in now}
        return replace(setup, datasets=written)

    def _compare(self, setup: Setup, plan: Plan) -> None:
        # The panels show failures themselves.
        warnings.filterwarnings("ignore", category=FailedFoldsWarning, module=Plan.__module__)
        latest: list[Results] = []

        def keep(_: object, results: Results) -> None:
            if not latest and self.store:  # by now the store knows this run's plan
                save_last_run(self.store, setup, self.n_jobs)
            latest[:] = [results]

        with at_a_pace(lambda: self._show(setup, *latest)):
            options: dict[str, Any] = {"n_jobs": self.n_jobs, "client": None, "store": self.store}
            computed = plan.compare(**options, progress=False, cancel=self.job.cancelled, on_fold=keep)
            keep(None, computed)
            self._joining = plan.joined(computed), computed
            keep(None, self._joining[0])
            if (reuse := self._joining[0].reuse) is not None:
                self.notice = f"{reuse.attrs['summary']}\n{self.notice}".strip()

    def _show(self, setup: Setup, results: Results | None = None) -> None:
        if results is not None and results is not self.results:
            if (code := setup.code()) != self._ran.code:
                self.calls.clear()
                self.question = None
            self._ran, self.results = Ran(setup.file.content, setup.digests, code), results

    def _join(self, leader: "Study") -> None:
        """Take up a run that is going on in this store, as when its cell is run again."""
        self.configure(**{name: getattr(leader, name) for name in (*SETTINGS, "n_jobs")})
        self.folder, self.others = leader.folder, dict(leader.others)
        self.datasets, self.learners = leader.datasets, leader.learners
        leader.observe(self._follow, _OF_THE_RUN)
        self._follow()

    def _is_same_as(self, other: "Study") -> bool:
        ours, theirs = self.setup(), other.setup()
        learners = [{name: describe(own) for name, own in s.learners.items()} for s in (ours, theirs)]
        return (ours.digests, ours.settings, learners[0]) == (theirs.digests, theirs.settings, learners[1])

    def _follow(self, _: object = None) -> None:
        if leader := self._leader:
            self._ran, self._joining = leader._ran, leader._joining
            for name in _OF_THE_RUN:
                setattr(self, name, getattr(leader, name))

    def _restore(self) -> None:
        try:
            if last := self.store and read_last_run(self.store):
                self._take(last.choices)
                self.n_jobs = last.n_jobs or self.n_jobs
                if last.results is not None:
                    self._take_results(last, last.results)
        except ValueError as error:
            self.notice = str(error)

    def _take_results(self, last: LastRun, results: Results) -> None:
        content = results.studies[0].content if results.studies else {}
        if not self._lacking and results.studies == [last.choices]:
            content = self.setup().file.content  # the same study, as the panels would write it
        self._ran = Ran(content, last.digests or self._digests_of(results), last.code or self.setup().code())
        self.results = results  # they stay on show if the outside ones can no longer be read
        self._joining = sum(outside.read(last.ran), results), results
        self.results = self._joining[0]

    def _digests_of(self, results: Results) -> dict[str, str]:
        """Outside the panels' record there are only the folds' own digests, which leave the groups out."""
        ran = {f.dataset: f.data_id for f in results.folds() if f.data_id and f.dataset in self.datasets}
        return {
            name: self.datasets[name].digest if own == data_digest(self.datasets[name].whole()) else own
            for name, own in ran.items()
        }

    def _take(self, study: StudyFile) -> None:
        setup, lacking = opened(study)
        raise_if_cancelled()
        self._lacking = lacking
        self.configure(**setup.settings, n_jobs=setup.others.get("n_jobs", self.n_jobs))
        self.folder, self.others = setup.folder, setup.others
        self.datasets, self.learners = setup.datasets, setup.learners
        self.notice = " ".join(self._lacking.values())


def _named(datasets: Any) -> list[tuple[str | None, Any]]:
    if isinstance(datasets, Mapping):
        return list(datasets.items())
    return [(None, item) for item in (datasets if isinstance(datasets, list) else [datasets])]


def _has_any(learners: Any) -> bool:
    return not isinstance(learners, Mapping | list | tuple) or len(learners) > 0


def _free_name(wanted: str, taken: Mapping[str, Any], reusable: list[Any]) -> str:
    numbered = (f"{wanted} {number}" for number in range(2, len(taken) + 3))
    return next(name for name in (wanted, *numbered) if name not in taken or name in reusable)
