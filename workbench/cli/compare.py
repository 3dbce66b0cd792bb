"""Cross-validate rule learners and baselines; print a table and write a report."""

import argparse
import warnings
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import workbench as wb
from workbench.cli.output import add_force, complain, print_tables
from workbench.cli.reading import add_reading_arguments, input_files, read
from workbench.common.files import WouldReplace, check_outputs, remove, write_finished
from workbench.learners import registry

if TYPE_CHECKING:
    from workbench.data import Dataset
    from workbench.experiments.results import Results

DEFAULT_LEARNERS = ("boomer", "boomer-example-wise", "seco", "br", "lp", "cc", "rakel")
OUTPUTS = ("results.arff", "comparison.png", "comparison.pdf", "report.html", "study.toml")
RULES_SHOWN = 5


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("datasets", nargs="*", default=["yeast"], metavar="DATASET", help="names or files (default: yeast)")
    add(
        "--learners",
        nargs="+",
        default=DEFAULT_LEARNERS,
        metavar="NAME",
        help=f"any of {', '.join(registry.LEARNERS)} (default: {' '.join(DEFAULT_LEARNERS)})",
    )
    add(
        "--folds",
        default="10",
        metavar="N",
        help="a number, or 'predefined' for the standard split (default: 10)",
    )
    add("--repeats", type=int, default=1, metavar="N", help="runs, each with new folds (default: 1)")
    add(
        "--stratify",
        choices=["iterative", "labelset", "none"],
        default="iterative",
        help="(default: iterative)",
    )
    add("--seed", type=int, default=0, metavar="N", help="seeds the folds and the learners (default: 0)")
    add("--jobs", "-j", type=int, default=-1, metavar="N", help="processes (default: one per core)")
    add("--store", type=Path, metavar="FOLDER", help="keep finished folds here, to resume or extend the run")
    add("--output", "-o", type=Path, metavar="FOLDER", help="(default: results, then results-2, and so on)")
    add("--quiet", "-q", action="store_true", help="show no progress bar")
    add_force(parser)
    add_reading_arguments(parser, groups=True)


def run(args: argparse.Namespace) -> int:
    from workbench.experiments.comparison import FailedFoldsWarning

    learners, folds = _learners(args.learners), _folds(args.folds)
    datasets = [_load(args, source, folds) for source in args.datasets]
    output = (args.output or Path("results")).expanduser()
    splits = ("train", "test") if folds == "predefined" else (None,)
    inputs = [
        file for source in args.datasets for split in splits for file in input_files(args, source, split)
    ]
    with suppress(*([] if args.output else [WouldReplace])):  # the default folder is numbered instead
        check_outputs([output / name for name in OUTPUTS], args.force, inputs)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", FailedFoldsWarning)  # they are printed last, where they are seen
        results = wb.compare(
            learners,
            _named(args.datasets, datasets),
            folds,
            stratify=None if args.stratify == "none" else args.stratify,
            repeats=args.repeats,
            groups=args.groups,
            random_state=args.seed,
            n_jobs=args.jobs,
            store=args.store,
            progress=not args.quiet,
        )
    complete = [name for name in results.learners if not results.select(learners=name).problems()]
    try:
        print_tables(results)
        if "SeCo" in complete:
            _print_rules(learners["SeCo"], datasets[0][0] if folds == "predefined" else datasets[0], args)
    finally:  # a closed pipe or Ctrl-C while printing must not cost the finished run
        try:
            written = write_finished(
                output, partial(_write, results, complete, args.force), args.force, inputs
            )
        finally:
            for problem in results.problems():
                complain(problem)
    print(f"Wrote {', '.join(OUTPUTS if complete else OUTPUTS[3:])} to {written}")
    if args.output and written.resolve() != output.resolve():
        raise ValueError(f"Another program has written to {output} meanwhile, so this run is in {written}.")
    return int(complete != results.learners)


def _learners(words: list[str]) -> dict[str, Any]:
    names = " ".join(words).replace(",", " ").split()
    return {entry.title: entry.make() for entry in map(registry.entry, names)}


def _folds(word: str) -> int | str:
    if word.lower() == "predefined":
        return "predefined"
    if not word.isdecimal() or int(word) < 2:
        raise ValueError(f"--folds must be a whole number of at least 2, or 'predefined', not {word!r}.")
    return int(word)


def _load(args: argparse.Namespace, source: str, folds: int | str) -> Any:
    if folds != "predefined":
        return read(args, source)
    train = read(args, source, "train")
    return train, read(args, source, "test", like=train)


def _named(sources: list[str], datasets: list[Any]) -> dict[str, Any]:
    """Call files of the same name by their paths."""
    if len(set(sources)) < len(sources):
        raise ValueError("A dataset is given twice.")
    names = [
        item[0].name.removesuffix("-train") if isinstance(item, tuple) else item.name for item in datasets
    ]
    triples = zip(names, sources, datasets, strict=True)
    return {name if names.count(name) == 1 else source: item for name, source, item in triples}


def _print_rules(seco: Any, data: "Dataset", args: argparse.Namespace) -> None:
    rules = seco.set_params(random_state=args.seed, progress=False).fit(data, groups=args.groups).rules_
    print(f"{min(RULES_SHOWN, len(rules))} of the {len(rules)} rules that SeCo learns from {data.name}:")
    for rule in list(rules)[:: max(len(rules) // RULES_SHOWN, 1)][:RULES_SHOWN]:  # spread over the labels
        print(f"  {rule}")
    print()


def _write(results: "Results", complete: list[str], force: bool, folder: Path) -> None:
    """The report shows failures too; the other files hold only the learners that have every fold."""
    from matplotlib.figure import Figure

    paths = [folder / name for name in OUTPUTS]
    check_outputs(paths, force)
    if complete:
        finished, figure = results.select(learners=complete), Figure()
        finished.to_arff(paths[0])
        finished.plot_overview(figure=figure)
        for path in paths[1:3]:
            wb.plots.save_figure(figure, path)
            figure.set_layout_engine("none")  # the next format keeps this layout
    else:
        for path in paths[:3]:
            remove(path)  # it would be an earlier run's
    results.report(paths[3])
    results.studies[0].save(paths[4])
