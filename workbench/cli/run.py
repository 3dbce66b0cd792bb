"""Run a study file, or resume it; write its tables, figures and report."""

import argparse
import warnings
from pathlib import Path

from workbench.cli.output import add_force, complain, print_tables
from workbench.common.listing import counted, listing


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("study", type=Path, help="a TOML file; the classes that it names are imported and run")
    add("--output", "-o", type=Path, default=Path("results"), metavar="FOLDER", help="(default: results)")
    add(
        "--store",
        type=Path,
        metavar="FOLDER",
        help="for finished folds (default: the study's, or the output)",
    )
    add("--jobs", "-j", type=int, metavar="N", help="processes; -1 is one per core (default: the study's)")
    add("--dry-run", action="store_true", help="only check the study")
    add("--quiet", "-q", action="store_true", help="show no progress bar")
    add_force(parser)


def run(args: argparse.Namespace) -> int:
    from workbench.experiments.comparison import FailedFoldsWarning
    from workbench.study.running import run_study

    given = {"store": args.store, "n_jobs": args.jobs, "progress": False if args.quiet else None}
    changes = {name: value for name, value in given.items() if value is not None}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", FailedFoldsWarning)  # they are printed last, where they are seen
        done = run_study(args.study, args.output, force=args.force, dry_run=args.dry_run, **changes)
    if args.dry_run:
        learners, datasets = (listing(names, 12) for names in (done.results.learners, done.results.datasets))
        print(f"{args.study} is ready to compare {learners} on {datasets}.")
        return 0
    print_tables(done.results, done.measures)
    print(f"Wrote {counted(len(done.files), 'file')} to {args.output}; start with report.html")
    for problem in done.problems():
        complain(problem)
    return int(bool(done.problems()))
