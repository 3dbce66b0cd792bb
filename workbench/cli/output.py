"""What the commands that write share: `--force`, and printing that works on any stream."""

import argparse
import codecs
import io
import sys
import textwrap
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from workbench.common.symbols import in_ascii

if TYPE_CHECKING:
    from workbench.experiments.results import Results


def add_force(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--force", action="store_true", help="replace existing files, though never an input")


def print_tables(results: "Results", measures: Sequence[Any] | None = None) -> None:
    for dataset in results.datasets:
        protocol = next((fold.protocol for fold in results.folds(dataset)), "no fold has finished")
        heading = f"{dataset}, {protocol or 'from elsewhere'}: mean ± deviation; * marks the best"
        print(f"{heading}\n{results.summary(dataset, measures)}\n")
    verdicts = []
    if len(results.datasets) > 1 and len(results.learners) > 1 and not results.problems():
        for measure in measures or ("hamming_loss", "subset_01_loss"):
            with suppress(ValueError):  # the report says why there is no test
                verdicts.append(results.friedman(measure).verdict())
    for verdict in dict.fromkeys(verdicts):
        print(textwrap.fill(verdict, 100), end="\n\n")


def complain(message: object, kind: str = "error") -> None:
    print(f"workbench: {kind}: {message}", file=sys.stderr)


def spell_out_symbols() -> None:
    """Print `<-` where the encoding lacks `←`, as that of redirected output on Windows does."""

    def spell(error: UnicodeError) -> tuple[str, int]:
        assert isinstance(error, UnicodeEncodeError)
        return in_ascii(error.object[error.start : error.end]), error.end

    codecs.register_error("workbench", spell)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="workbench")
