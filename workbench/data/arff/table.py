"""Any ARFF file as a DataFrame, and back: for results and predictions, which have no labels."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from workbench.common.files import StrPath
from workbench.data.arff.header import Attribute
from workbench.data.arff.rows import open_arff
from workbench.data.arff.writer import formatter, write_rows
from workbench.data.dataset import dense


def read_arff_table(path: StrPath) -> pd.DataFrame:
    """Read an ARFF file into a dense table.

    Numeric attributes become float columns, nominal ones categorical, strings objects and dates timestamps
    in UTC. `table.attrs["relation"]` is the relation name. Row weights are left out; `load` keeps them.
    """
    with open_arff(Path(path).expanduser()) as reader:
        values = np.concatenate([dense(block.values) for block in reader.blocks()])
    columns: dict[str, Any] = {}
    for attribute, column in zip(reader.header.attributes, values.T, strict=True):
        match attribute.kind:
            case "nominal":
                codes = np.nan_to_num(column, nan=-1).astype(int)
                columns[attribute.name] = pd.Categorical.from_codes(codes, pd.Index(attribute.values))
            case "string" | "hierarchical":
                columns[attribute.name] = pd.Series(reader.texts(column), dtype=object)
            case "date":
                columns[attribute.name] = pd.to_datetime(column, unit="ms", utc=True)
            case _:
                columns[attribute.name] = column
    table = pd.DataFrame(columns)
    table.attrs["relation"] = reader.header.relation
    return table


def write_arff_table(table: pd.DataFrame, path: StrPath, relation: str = "table") -> None:
    """Write a table as dense ARFF, atomically and without rounding.

    Categorical columns become nominal attributes in the order of their categories, numbers and booleans
    numeric ones, and everything else strings. NaN and None are written as missing. The index is left out.
    """
    attributes, columns = [], []
    for name, column in table.items():
        if isinstance(column.dtype, pd.CategoricalDtype):
            attribute = Attribute(str(name), "nominal", tuple(map(str, column.cat.categories)))
            cells = column.cat.codes.where(column.notna()).tolist()
        elif pd.api.types.is_numeric_dtype(column):
            attribute, cells = Attribute(str(name)), column.to_numpy(float, na_value=np.nan).tolist()
        else:
            attribute, cells = Attribute(str(name), "string"), column.to_numpy(object, na_value=None).tolist()
        attributes.append(attribute)
        columns.append(map(formatter(attribute), cells))
    write_rows(Path(path).expanduser(), relation, attributes, map(",".join, zip(*columns, strict=True)))
