"""Turn a saved model into SQL or Python that predicts as it does."""

import argparse
import sys
from pathlib import Path

import workbench as wb
from workbench.cli.output import add_force
from workbench.common.files import check_outputs, write_text, writing

LANGUAGES = {".sql": "sql", ".py": "python"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", type=Path, help="a file from `workbench fit` or model.save")
    add("--to", type=str.lower, choices=list(LANGUAGES.values()), help="(default: by the output's suffix)")
    add("--output", "-o", type=Path, metavar="FILE", help="a .sql or .py file (default: print)")
    add("--table", metavar="NAME", help="the table that the SQL reads")
    add(
        "--keep",
        nargs="+",
        default=[],
        metavar="COLUMN",
        help="columns that the SQL passes on, such as a key",
    )
    add("--scores", action="store_true", help="let the SQL give a boosted model's scores, not 0 and 1")
    add(
        "--predictor",
        choices=["label-wise", "labelset", "marginals", "mode", "f1"],
        help="how a Boomer turns scores into labels (default: as it was saved)",
    )
    add_force(parser)


def run(args: argparse.Namespace) -> int:
    source, output = args.model.expanduser(), args.output and args.output.expanduser()
    by_suffix = LANGUAGES.get(output.suffix.lower()) if output else None
    language = args.to or by_suffix or ("sql" if args.table else None)
    if language is None or by_suffix not in (None, language):
        raise ValueError("Choose one language: --to sql or --to python, or an output in .sql or .py.")
    if language == "sql" and not args.table:
        raise ValueError("SQL needs the name of the table to read: add --table NAME.")
    if language == "python" and (args.table or args.keep or args.scores):
        raise ValueError("--table, --keep and --scores are for SQL. The Python takes one row at a time.")
    check_outputs([output] if output else [], args.force, [source])
    model = wb.load_model(source)
    if args.predictor:
        if not isinstance(model, wb.Boomer):
            raise ValueError(f"--predictor is for a Boomer, and {source} holds a {type(model).__name__}.")
        model.set_params(
            predictor=args.predictor, threshold=model.threshold if args.predictor == "marginals" else 0.5
        )
    code = (
        model.to_sql(args.table, keep=args.keep, scores=args.scores) + ";\n"
        if args.table
        else model.to_python()
    )
    if output is None:
        sys.stdout.flush()
        sys.stdout.buffer.write(code.encode())  # spelling out a symbol would change a name
        return 0
    with writing(args.force, [source]):
        write_text(output, code)
    print(f"Wrote {output}")
    return 0
