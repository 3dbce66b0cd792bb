"""What the commands that read data share: the options of `load`, and the files that they must not replace."""

import argparse
import re
from pathlib import Path
from typing import Any


def add_reading_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the options of `load`, which `reading_options` turns into its keyword arguments."""
    group = parser.add_argument_group("reading")
    group.add_argument(
        "--labels",
        nargs="+",
        metavar="NAME",
        help="the label columns, one column of tags, or a count: 3 for the first three, -3 for the last",
    )
    group.add_argument("--ids", nargs="+", default=(), metavar="NAME", help="columns that identify the rows")
    group.add_argument(
        "--nominal", nargs="+", default=(), metavar="NAME", help="columns that hold categories"
    )
    group.add_argument("--separator", metavar="MARK", help="the mark between cells, if it is not detected")
    group.add_argument("--decimal", choices=[".", ","], metavar="MARK", help="the decimal mark, if ambiguous")
    group.add_argument("--tag-separator", metavar="MARK", help="the mark between tags, if ambiguous")


def reading_options(args: argparse.Namespace) -> dict[str, Any]:
    labels = args.labels
    if labels and len(labels) == 1:
        labels = int(labels[0]) if re.fullmatch(r"-?\d+", labels[0]) else labels[0].split(",")
    separator = "\t" if args.separator in ("\\t", "tab") else args.separator
    others = {option: getattr(args, option) for option in ("ids", "nominal", "decimal", "tag_separator")}
    return {"labels": labels, "separator": separator, **others}


def input_files(args: argparse.Namespace, source: str, split: str | None = None) -> list[Path]:
    """Return the files that a dataset is read from."""
    from workbench.data.loading import source_files

    return [*source_files(source, split), *map(Path, args.labels or ())]  # --labels may name a file
