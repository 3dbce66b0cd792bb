"""Write a dataset as ARFF that Weka, MEKA and Mulan all read."""

import argparse
import re
from pathlib import Path
from typing import Any


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", help="a dataset's name, or an ARFF, CSV or TSV file")
    parser.add_argument("output", type=Path, help="the ARFF file to write; Mulan's XML goes beside it")
    parser.add_argument("--split", choices=["train", "test"], help="one side of the standard split")
    parser.add_argument("--like", metavar="TRAINING", help="give a test file the header of this ARFF file")
    form = parser.add_mutually_exclusive_group()
    form.add_argument("--sparse", action="store_true", default=None, help="leave out zeros")
    form.add_argument("--dense", action="store_false", dest="sparse", default=None, help="write every value")
    parser.add_argument("--force", action="store_true", help="replace existing files")
    add_reading_arguments(parser)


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


def run(args: argparse.Namespace) -> int:
    from workbench.data import load
    from workbench.data.labels import read_xml, xml_path

    output = args.output.expanduser()
    if output.exists() and not args.force:
        raise ValueError(f"{output} exists. Pass --force to replace it.")
    like = load(args.like) if args.like else None
    data = load(args.source, args.split, like=like, **reading_options(args))
    xml = xml_path(output)
    if xml.exists() and not args.force and set(read_xml(xml)) != set(data.label_names):
        raise ValueError(f"{xml} exists and lists other labels. Pass --force to replace it.")
    data.to_arff(output, sparse=args.sparse)
    print(
        f"Wrote {output}{f' and {xml}' if xml.exists() else ''}: {data.n_examples:,} examples, "
        f"{data.n_features:,} features, {data.n_labels:,} labels."
    )
    if data.ids:
        print(f"Identifiers, written as string attributes: {', '.join(data.ids)}.")
    return 0
