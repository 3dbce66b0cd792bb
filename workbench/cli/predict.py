"""Apply a saved model to a dataset, whose labels may be unknown."""

import argparse
import io
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import workbench as wb
from workbench.cli.output import add_force
from workbench.cli.reading import SOURCE_HELP, add_reading_arguments, input_files, read
from workbench.common.files import check_outputs, writing

if TYPE_CHECKING:
    from workbench.data import Dataset


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", type=Path, help="a file that 'workbench fit' or model.save wrote")
    add("source", help=SOURCE_HELP)
    add(
        "--output", "-o", type=Path, metavar="FILE", help=".csv, or .arff in MEKA's form (default: print CSV)"
    )
    add("--probabilities", action="store_true", help="write probabilities in place of 0 and 1")
    add("--split", choices=["train", "test"], help="one side of the standard split")
    add_force(parser)
    add_reading_arguments(parser)


def run(args: argparse.Namespace) -> int:
    from workbench.experiments.predictions import csv_text, headline_scores, prediction_table

    output = args.output and args.output.expanduser()
    if output and output.suffix.lower() not in (".csv", ".arff"):
        raise ValueError(f"{output} must end in .csv or .arff.")
    inputs = [args.model, *input_files(args, args.source, args.split)]
    check_outputs([output] if output else [], args.force, inputs)
    model = wb.load_model(args.model)
    data = read(args, args.source, args.split, like=model)
    predictions = model.predict(data)
    values = model.predict_proba(data) if args.probabilities else predictions
    if output:
        with writing(args.force, inputs):
            _write(data, values, output, args.probabilities)
        print(f"Wrote the predictions for {data.n_examples:,} examples to {output}")
    else:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8")  # as in a file: an identifier must stay what it is
        print(csv_text(prediction_table(data, values)), end="")
    for title, value in headline_scores(data.Y, predictions).items():
        print(f"{title}: {value:.2%}", file=sys.stderr)  # apart from the printed table
    return 0


def _write(data: "Dataset", values: Any, path: Path, are_probabilities: bool) -> None:
    from workbench.experiments.predictions import prediction_table, write_table

    if path.suffix.lower() == ".csv":
        write_table(prediction_table(data, values), path)
    elif are_probabilities:
        wb.interop.write_scores(data, values, path)
    else:
        wb.interop.write_predictions(data, values, path)
