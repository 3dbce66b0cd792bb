"""The `workbench` command.

A subcommand is a module with `add_arguments(parser)` and `run(args)`, which returns the exit status. Its
docstring is its help. It imports the scientific libraries inside `run`, to keep `--help` instant.
"""

import argparse
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module

from workbench import __version__
from workbench.cli.output import complain, spell_out_symbols

COMMANDS = ("compare", "run", "lab", "fit", "predict", "export", "convert", "datasets", "reproduce", "jars")


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="workbench", description="A multi-label rule learning workbench.")
    parser.add_argument("--version", action="version", version=__version__)
    subparsers = parser.add_subparsers(title="commands", required=True, metavar="COMMAND")
    for name in COMMANDS:
        module = import_module(f"workbench.cli.{name}")
        subparser = subparsers.add_parser(name, help=module.__doc__, description=module.__doc__)
        module.add_arguments(subparser)
        subparser.set_defaults(run=module.run)
    return parser


def _show_warning(message: object, *_: object, **__: object) -> None:
    complain(message, "warning")  # without the line of our source that raised it


def main(argv: Sequence[str] | None = None) -> int:
    spell_out_symbols()
    args = build_parser().parse_args(argv)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = _show_warning
            return args.run(args)
    except BrokenPipeError:  # as in `workbench predict ... | head`
        return 1
    except (ValueError, OSError) as error:
        complain(
            f"{error.filename}: {error.strerror}" if isinstance(error, OSError) and error.filename else error
        )
        return 1
    except KeyboardInterrupt:
        print("workbench: interrupted", file=sys.stderr)
        return 130
