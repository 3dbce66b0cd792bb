"""The small tables of results that ship with the package, from which a study is redrawn without a refit."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from workbench.common.files import write_text

FOLDER = Path(__file__).with_name("saved")
_HEADER = {"format": "workbench-thesis-results", "version": 1}


class Saved(NamedTuple):
    """One run of a study. Each table has a named index, and cells that JSON can hold."""

    scale: Any
    setup: Mapping[str, Any]
    tables: Mapping[str, pd.DataFrame]


def write_saved(name: str, saved: Saved) -> None:
    """Write a line per row, so that a new run shows as a readable change."""
    tables = ",\n".join(f"{json.dumps(key)}: {_table_text(table)}" for key, table in saved.tables.items())
    start = json.dumps(_HEADER | {"scale": saved.scale, "setup": saved.setup}).removesuffix("}")
    write_text(FOLDER / f"{name}.json", f'{start}, "tables": {{\n{tables}\n}}}}\n')


def read_saved(name: str) -> Saved:
    content = json.loads((FOLDER / f"{name}.json").read_bytes())
    setup = {
        key: tuple(value) if isinstance(value, list) else value for key, value in content["setup"].items()
    }
    tables = {
        key: pd.DataFrame(table["rows"], columns=table["columns"]).set_index(table["index"])
        for key, table in content["tables"].items()
    }
    return Saved(content["scale"], setup, tables)


def _table_text(table: pd.DataFrame) -> str:
    flat = table.reset_index()
    rows = ",\n".join(json.dumps(row) for row in json.loads(flat.to_json(orient="values")))
    start = json.dumps({"index": list(table.index.names), "columns": list(flat)}).removesuffix("}")
    return f'{start}, "rows": [\n{rows}]}}'
