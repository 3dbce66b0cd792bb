"""Learn rules from a dataset, save the model, and say how well it does on held-out examples."""

import argparse
import ast
from pathlib import Path
from typing import Any

import workbench as wb
from workbench.cli.output import add_force, complain
from workbench.cli.reading import SOURCE_HELP, add_reading_arguments, input_files, read
from workbench.common.files import check_outputs, write_finished
from workbench.common.listing import counted
from workbench.learners import registry

RULES_SHOWN = 5
FOLDS, ENOUGH_ROWS = 5, 2500  # with more rows, one of the folds tells enough


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("source", help=SOURCE_HELP)
    add("--output", "-o", type=Path, default=Path("model.json"), metavar="FILE", help="(default: model.json)")
    add(
        "--learner",
        type=str.lower,
        choices=[name for name, entry in registry.LEARNERS.items() if entry.learns_rules],
        default="boomer",
        metavar="NAME",
        help="one of %(choices)s (default: boomer)",
    )
    add(
        "--set",
        nargs="+",
        action="extend",
        default=[],
        metavar="NAME=VALUE",
        help="the learner's parameters, such as loss=example-wise n_rules=500 early_stopping.patience=50",
    )
    add("--split", choices=["train", "test"], help="one side of the standard split")
    add(
        "--folds",
        type=int,
        metavar="N",
        help=f"to cross-validate on; 0 skips it (default: {FOLDS}; above {ENOUGH_ROWS} rows, one of them)",
    )
    add("--seed", type=int, default=0, metavar="N", help="(default: 0)")
    add("--jobs", "-j", type=int, default=-1, metavar="N", help="threads (default: one per core)")
    add_force(parser)
    add_reading_arguments(parser, groups=True)


def run(args: argparse.Namespace) -> int:
    output, inputs = args.output.expanduser(), input_files(args, args.source, args.split)
    check_outputs([output], args.force, inputs)
    if args.folds is not None and (args.folds < 0 or args.folds == 1):
        raise ValueError(f"--folds must be 0, or at least 2, not {args.folds}.")
    model = registry.make(args.learner, random_state=args.seed, n_jobs=args.jobs)
    for setting in args.set:
        name, equals, text = setting.partition("=")
        if not equals:
            raise ValueError(f"--set takes NAME=VALUE, not {setting!r}.")
        _assign(model, name.replace("-", "_").replace("__", ".").split("."), _value(text))
    data = read(args, args.source, args.split)
    try:
        model.fit(data, groups=args.groups)
    finally:
        if hasattr(model, "schema_"):  # also after Ctrl-C
            written = write_finished(output, model.save, args.force, inputs)
            print(*model.rules_[:RULES_SHOWN], sep="\n")
            if len(model.rules_) > RULES_SHOWN:
                print(f"... and {len(model.rules_) - RULES_SHOWN:,} more")
            size = (
                f"{counted(len(model.rules_), 'rule')} with {counted(model.rules_.n_conditions, 'condition')}"
            )
            print(f"Wrote {size} to {written}")
    if written != output:
        raise ValueError(f"Another program has written {output} meanwhile, so this model is in {written}.")
    if args.folds != 0:
        try:
            print(_held_out_quality(model, data, args))
        except ValueError as error:  # such as too few rows; the model stands
            complain(f"No held-out quality: {error}", "warning")
    return 0


def _held_out_quality(model: Any, data: "wb.Dataset", args: argparse.Namespace) -> str:
    """The saved model has seen every row, so the same learner is fitted again without some."""
    from workbench.data.splits.folds import split, with_groups

    data, n_folds = with_groups(data, args.groups), args.folds or FOLDS
    folds: Any = n_folds
    how = f"over {n_folds} folds (mean ± deviation)"
    if args.folds is None and data.n_examples > ENOUGH_ROWS:
        first = split(data, n_folds, random_state=args.seed)[0]
        folds, how = [(first.train, first.test)], f"on {len(first.test):,} rows, after a fit on the others"
    results = wb.compare({args.learner: model}, data, folds, random_state=args.seed, progress=model.progress)
    results.require_complete()
    return f"\nHeld-out quality {how}:\n{results.summary()}"


def _value(text: str) -> Any:
    try:
        return ast.literal_eval(text.capitalize() if text.lower() in ("true", "false", "none") else text)
    except (ValueError, SyntaxError):
        return text


def _assign(owner: Any, path: list[str], value: Any) -> None:
    """Set a parameter; naming one inside a group of options that is off turns the group on."""
    from workbench.common.parameters import Options, option_group, parameter_types

    name, types = path[0], parameter_types(type(owner))
    if name not in types:
        raise ValueError(f"{type(owner).__name__} has no parameter {name!r}. It has {', '.join(types)}.")
    if len(path) == 1:
        setattr(owner, name, value)
        return
    if not isinstance(getattr(owner, name), Options):
        if not (group := option_group(type(owner), name, path[1:2])):
            raise ValueError(f"{name} is not a group of options.")
        setattr(owner, name, group())
    _assign(getattr(owner, name), path[1:], value)
