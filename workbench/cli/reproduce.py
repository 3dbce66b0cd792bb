"""Run an experiment of the thesis, and set its tables, figures and claims beside the published ones."""

import argparse
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

from workbench.cli.output import add_force
from workbench.common.files import check_outputs, write_text, writing

if TYPE_CHECKING:
    from workbench.thesis import Reproduction

VERDICTS = "verdicts.md"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("names", nargs="*", metavar="NAME", help="experiments, or all; without any, they are listed")
    add("--scale", choices=["saved", "smoke", "laptop", "full"], default="laptop", help="(default: laptop)")
    add(
        "--plan",
        action="store_true",
        help="only say what would be run, and time short probes to say for how long",
    )
    add(
        "--store",
        type=Path,
        default=Path("thesis-runs"),
        help="a folder to resume from (default: thesis-runs)",
    )
    add(
        "--output", type=Path, default=Path("results"), help="gets a folder per experiment (default: results)"
    )
    add("--jobs", type=int, default=-1, metavar="N", help="worker processes (default: one per core)")
    add("--scheduler", metavar="ADDRESS", help="run on the Dask cluster of this scheduler")
    add("--download", action="store_true", help="also fetch the eight large datasets, and those for --plan")
    add_force(parser)


def run(args: argparse.Namespace) -> int:
    from workbench.thesis import STUDIES

    if not args.names:
        for name, study in STUDIES.items():
            print(f"{name:16}{study.title}")
        return 0
    if unknown := [name for name in args.names if name not in (*STUDIES, "all")]:
        raise ValueError(f"There is no experiment {unknown[0]!r}. Choose from {', '.join(STUDIES)}, or all.")
    if args.jobs == 0:
        raise ValueError("--jobs must be a number of processes, or -1 for one per core.")
    names = STUDIES if "all" in args.names else args.names
    folders = {name: args.output.expanduser() / f"{name}-{args.scale}" for name in names}
    if not args.plan:
        check_outputs([folder / VERDICTS for folder in folders.values()], args.force)
    with ExitStack() as stack:
        client = None
        if args.scheduler:
            try:
                from distributed import Client
            except ImportError:
                raise ValueError(
                    "--scheduler needs Dask: pip install 'multilabel-workbench[cluster]'"
                ) from None
            client = stack.enter_context(Client(args.scheduler))
        options = {"store": args.store, "n_jobs": args.jobs, "client": client, "download": args.download}
        for name, folder in folders.items():
            chosen = STUDIES[name](args.scale, **options)
            print(chosen.plan(), end="\n\n", flush=True)
            if not args.plan:
                _reproduce(chosen, folder, args.force)
            elif not chosen.is_saved:
                print(chosen.estimate(), end="\n\n", flush=True)
    return 0


def _reproduce(study: "Reproduction", folder: Path, force: bool) -> None:
    import matplotlib

    matplotlib.use("agg")
    from workbench.plots import save_figure

    exhibits = {name.replace("_", "-"): make() for name, make in study.exhibits().items()}
    tables = "".join(f"{table}\n\n" for table in study.against_published())
    verdicts = study.verdicts()
    with writing(force):  # only now, or the store's files would wait for its end too
        for stem, exhibit in exhibits.items():
            if stem.startswith("figure"):
                for suffix in ("png", "pdf"):
                    save_figure(exhibit, folder / f"{stem}.{suffix}")
            else:
                write_text(folder / f"{stem}.csv", exhibit.to_csv())
        write_text(folder / "against-published.txt", tables)
        write_text(folder / VERDICTS, f"{study.plan()}\n\n{verdicts}\n")
    print(f"{tables}{verdicts}\n\nThe tables and figures are in {folder}.\n")
