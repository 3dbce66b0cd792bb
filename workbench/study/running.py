"""`wb.run_study`: from a study file to the finished folder."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from workbench.common.files import StrPath, file_stems
from workbench.common.study_file import StudyFile, at
from workbench.evaluation.quantities import Wanted
from workbench.experiments.curves.sweeps import Curve
from workbench.experiments.results import Results
from workbench.study.folder import OutputFolder
from workbench.study.importing import Importer, importing_from
from workbench.study.outputs import Files
from workbench.study.plan import Plan, naming, prepare, read_study


@dataclass(frozen=True)
class StudyRun:
    """What `run_study` has done.

    Attributes
    ----------
    results : Results
        With those of papers and other programs that the study names.
    curves : list of Curve
    files : list of Path
    measures : list or None
        Those that the study asks for.
    """

    results: Results
    curves: list[Curve]
    files: list[Path]
    measures: Sequence[Wanted] | None

    def problems(self) -> list[str]:
        """Return a sentence for each learner that failed on, or lacks, folds."""
        return [*self.results.problems(), *(line for curve in self.curves for line in curve.problems())]


def run_study(
    study: StrPath | Mapping[str, Any],
    output: StrPath | None = None,
    *,
    force: bool = False,
    dry_run: bool = False,
    **changes: Any,
) -> StudyRun:
    """Run a study file, as `workbench run` does. This imports and runs the code that it names.

    Parameters
    ----------
    study : path, or dict
        The TOML file, or what it would hold.
    output : path, optional
        The folder for the tables, figures and report, and the store unless the study names another.
        Without one, no such file is written.
    force : bool, default=False
        Replace files that were edited by hand, or that another study wrote.
    dry_run : bool, default=False
        Only check the study, and return results without folds.
    **changes
        Arguments of `compare` that leave the numbers alone: `n_jobs`, `client`, `store` and `progress`.

    Raises
    ------
    ValueError
        For a mistake in the study, with its key, before anything is fitted or written.
    """
    if unknown := changes.keys() - {"n_jobs", "client", "store", "progress"}:
        raise ValueError(f"Set {min(unknown)} in the study itself, so that it tells what was run.")
    file = StudyFile.of(study, Path.cwd()) if isinstance(study, Mapping) else read_study(study)
    sources = [] if isinstance(study, Mapping) else [Path(study).expanduser()]
    with naming(sources[0] if sources else ""), importing_from(file.folder) as importer:
        plan = prepare(file, importer, progress=changes.get("progress", True))
        folder = None
        if output is not None:
            folder = OutputFolder(Path(output).expanduser(), file, force, [*sources, *plan.inputs])
            folder.check(name for name, _ in _files(plan, plan.blank(), [c.blank() for c in plan.curves]))
            plan.arguments.setdefault("store", folder.path)
        if dry_run:
            return StudyRun(plan.blank(), [], [], plan.output.measures)
        with _connected((plan.arguments | changes).get("client"), importer) as client:
            changes["client"] = client
            results = plan.joined(plan.compare(**changes))
            curves = [plan.trace(curve, **changes) for curve in plan.curves]
        if folder is None:
            return StudyRun(results, curves, [], plan.output.measures)
        written, left_out = folder.write(_files(plan, results, curves))
    for sentence in left_out:
        warnings.warn(sentence, stacklevel=2)
    return StudyRun(results, curves, [folder.path / name for name in written], plan.output.measures)


def _files(plan: Plan, results: Results, curves: list[Curve]) -> Files:
    yield from plan.output.files(results)
    for curve, stem in zip(curves, file_stems(curve.parameter for curve in curves), strict=True):
        yield from plan.output.curve_files(curve, f"curve-{stem}")


@contextmanager
def _connected(address: Any, importer: Importer) -> Iterator[Any]:
    if not isinstance(address, str):
        yield address
        return
    with at("client"):
        try:
            from dask.distributed import Client
        except ImportError:
            raise ValueError("A cluster needs Dask: install the workbench's `cluster` extra.") from None
        client = Client(address, set_as_default=False)
    with client:
        for file in importer.own_modules():
            client.upload_file(str(file))
        yield client
