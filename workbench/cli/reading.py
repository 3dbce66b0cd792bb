"""What the commands that read data share: the options of `load`, and the files that they must not replace."""

import argparse
import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import workbench as wb
from workbench.common.listing import counted, listing

if TYPE_CHECKING:
    from workbench.data import Dataset

SOURCE_HELP = "a dataset's name, or an ARFF, CSV, TSV, Excel, Parquet, MATLAB or LIBSVM file"
_COLUMN_LISTS = {
    "ids": "columns that identify the rows, and are not learned from",
    "features": "columns to learn from although they look like identifiers",
    "nominal": "columns that hold categories, such as postcodes",
    "text": "columns that hold free text",
}
_PLAIN_OPTIONS = ("header", "sheet", "decimal", "day_first", "tag_separator")


def add_reading_arguments(parser: argparse.ArgumentParser, groups: bool = False) -> None:
    """Add the options that `read` passes to `load`."""
    add = parser.add_argument_group("reading").add_argument
    add(
        "--labels",
        nargs="+",
        metavar="NAME",
        help="the label columns, one column of tags, a file of labels or a Mulan XML, or a count: 3 for the "
        "first three columns, -3 for the last",
    )
    for option, meaning in _COLUMN_LISTS.items():
        add(f"--{option}", nargs="+", action="extend", default=[], metavar="NAME", help=meaning)
    if groups:
        add("--groups", metavar="COLUMN", help="keep rows with the same value, such as a patient's, together")
    parser.set_defaults(groups=None)
    add("--header", action=argparse.BooleanOptionalAction, help="whether the columns have names, if unclear")
    add("--sheet", metavar="NAME", help="the sheet of a workbook, if several could hold the data")
    add(
        "--day-first",
        action=argparse.BooleanOptionalAction,
        help="whether 03/04/2024 is in April, if unclear",
    )
    add("--separator", metavar="MARK", help="the mark between cells, if it is not detected")
    add("--decimal", choices=[".", ","], metavar="MARK", help="the decimal mark, if ambiguous")
    add("--tag-separator", metavar="MARK", help="the mark between tags, if ambiguous")


def read(args: argparse.Namespace, source: str, split: str | None = None, like: Any = None) -> "Dataset":
    """Load a dataset with the command's options, and say what was decided about its columns."""
    options = {option: getattr(args, option) for option in (*_COLUMN_LISTS, *_PLAIN_OPTIONS)}
    options["separator"] = "\t" if args.separator in ("\\t", "tab") else args.separator
    if args.groups and args.groups not in args.ids:
        options["ids"] = [*args.ids, args.groups]
    try:
        data = wb.load(source, split, _labels(args), like=like, **options)
    except ValueError as error:
        flags = [f"--{name.replace('_', '-')}" for name in options if re.search(rf"\b{name}=", str(error))]
        if flags := [flag for flag in flags if flag not in str(error)]:
            raise ValueError(f"{error} (In the shell: {', '.join(flags)}.)") from None
        raise
    if data.decisions:
        print(_in_brief(data, is_test=like is not None), file=sys.stderr)  # apart from any printed table
    return data


def input_files(args: argparse.Namespace, source: str, split: str | None = None) -> list[Path]:
    """Return the files that a dataset is read from."""
    from workbench.data.loading import source_files

    return source_files(source, split, _labels(args))


def _labels(args: argparse.Namespace) -> Any:
    if not args.labels or len(args.labels) > 1:
        return args.labels
    return int(args.labels[0]) if re.fullmatch(r"-?\d+", args.labels[0]) else args.labels[0].split(",")


def _in_brief(data: "Dataset", is_test: bool) -> str:
    from workbench.data.summary import column_lines

    head = f"{data.name}: {counted(data.n_examples, 'example')}"
    if is_test:  # training has decided its features
        return (
            f"{head}, read as the training data was"
            + f"; not used as features: {listing(data.ids)}" * bool(data.ids)
        )
    lines = {**column_lines(data.columns), "Labels": listing(data.label_names, 8)}
    rows = (f"  {title + ':':13}{line}" for title, line in lines.items())
    return "\n".join([head, *rows, "  (--ids, --features, --nominal and --text overrule this.)"])
