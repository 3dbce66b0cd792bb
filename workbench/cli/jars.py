"""Fetch MEKA and Weka into your cache with Maven, so that their classifiers can join a comparison."""

import argparse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("program", nargs="?", choices=["meka", "weka"], help="only this one; by default both")


def run(args: argparse.Namespace) -> int:
    from workbench.interop.jars import PROGRAMS, fetch_jars

    for program in [args.program] if args.program else PROGRAMS:
        print(":".join(PROGRAMS[program]), flush=True)
        print(f"  is in {fetch_jars(program)}")
    return 0
