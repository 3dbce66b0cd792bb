"""Write a dataset as ARFF that Weka, MEKA and Mulan all read."""

import argparse
from pathlib import Path

import workbench as wb
from workbench.cli.output import add_force
from workbench.cli.reading import SOURCE_HELP, add_reading_arguments, input_files, read
from workbench.common.files import check_outputs, writing


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", help=SOURCE_HELP)
    parser.add_argument("output", type=Path, help="the ARFF file to write; Mulan's XML goes beside it")
    parser.add_argument("--split", choices=["train", "test"], help="one side of the standard split")
    parser.add_argument("--like", metavar="TRAINING", help="give a test file the header of this ARFF file")
    form = parser.add_mutually_exclusive_group()
    form.add_argument("--sparse", action="store_true", default=None, help="leave out zeros")
    form.add_argument("--dense", action="store_false", dest="sparse", default=None, help="write every value")
    add_force(parser)
    add_reading_arguments(parser)


def run(args: argparse.Namespace) -> int:
    from workbench.data.arff.label_file import xml_path

    output = args.output.expanduser()
    inputs = input_files(args, args.source, args.split) + (input_files(args, args.like) if args.like else [])
    check_outputs([output], args.force, inputs)
    like = wb.load(args.like) if args.like else None
    data = read(args, args.source, args.split, like)
    with writing(args.force, inputs):
        data.to_arff(output, sparse=args.sparse)
    xml = xml_path(output)
    print(
        f"Wrote {output}{f' with {xml}' if xml.exists() else ''}: {data.n_examples:,} examples, "
        f"{data.n_features:,} features, {data.n_labels:,} labels."
    )
    if data.ids:
        print(f"Identifiers, written as string attributes: {', '.join(data.ids)}.")
    return 0
