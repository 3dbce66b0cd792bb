"""Result files of Weka's Experimenter as `Results`."""

import hashlib
import re
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd

from workbench.common.files import StrPath
from workbench.data import read_arff_table
from workbench.data.arff.syntax import tokenize
from workbench.data.opening import DataError, open_lines, unpacked_name
from workbench.evaluation.fold import COSTS, Fold
from workbench.experiments.results import Results

_KEYS = ("Key_Dataset", "Key_Run", "Key_Fold", "Key_Scheme", "Key_Scheme_options", "Key_Scheme_version_ID")
_REQUIRED = ("Key_Dataset", "Key_Run", "Key_Scheme")
# Columns that become fields of a fold. `Results.to_arff` writes the costs under their own names.
_FIELDS = {
    "number_of_training_instances": "n_train",
    "number_of_testing_instances": "n_test",
    "elapsed_time_training": "fit_time",
    "elapsed_time_testing": "predict_time",
    "serialized_model_size": "model_bytes",
    "measurenumrules": "n_rules",
    **{cost: cost for cost in COSTS},
}


def read_experimenter(path: StrPath) -> Results:
    """Read an ARFF or CSV result file of Weka's Experimenter, or one that `Results.to_arff` wrote.

    Each numeric column becomes a measure under its own name, and `Percent_correct` also gives
    `subset_01_loss`. A learner is named after its scheme, with its options if a scheme has several sets.
    Each point of a learning curve gets a name of its own, such as "iris (Total_instances=50)", but the tests
    over datasets do not take the points for independent.
    The file does not say which rows were tested, so its learners can be paired only with each other.
    """
    path = Path(path).expanduser()
    table = _read_csv(path) if unpacked_name(path).suffix.lower() == ".csv" else read_arff_table(path)
    keys = _keys(table, path)
    values = _values(table, path)
    origin = hashlib.sha256(path.read_bytes()).hexdigest()[:16]
    folds = []
    for key, row in zip(keys.itertuples(), values.to_dict("records"), strict=True):
        known = {name: value for name, value in row.items() if not np.isnan(value)}
        fields = {_FIELDS[name.lower()]: known.pop(name) for name in list(known) if name.lower() in _FIELDS}
        fold = Fold(
            key.Key_Dataset,
            key.learner,
            key.Key_Run,
            key.Key_Fold,
            recorded=known,
            parameters={"scheme": key.Key_Scheme, "options": key.Key_Scheme_options},
            protocol=key.protocol or None,
            split_id=f"{origin} {key.Key_Dataset} {key.Key_Run} {key.Key_Fold}",
            **{name: value if name.endswith("_time") else round(value) for name, value in fields.items()},
        )
        folds.append(fold)
    counts = Counter(dataset for dataset, _, _ in {(fold.dataset, fold.run, fold.fold) for fold in folds})
    return Results(folds, {(fold.dataset, fold.learner): counts[fold.dataset] for fold in folds})


def _read_csv(path: Path) -> pd.DataFrame:
    """Weka quotes its CSV files as it does ARFF, which no spreadsheet dialect matches."""
    with open_lines(path) as lines:
        rows = {number: tokens for number, line in enumerate(lines, start=1) if (tokens := tokenize(line))}
    start = next((n for n, tokens in rows.items() if "key_dataset" in (str(t).lower() for t in tokens)), None)
    if start is None:
        raise DataError("no comma-separated header names Key_Dataset. Use the file as Weka wrote it.", path)
    names, body = rows[start], {number: tokens for number, tokens in rows.items() if number > start}
    for number, tokens in body.items():
        if len(tokens) != len(names):
            raise DataError(f"the row has {len(tokens)} values, but the header {len(names)}.", path, number)
    cells = [[token if isinstance(token, str) else None for token in tokens] for tokens in body.values()]
    return pd.DataFrame(cells, columns=names, dtype=object)


def _keys(table: pd.DataFrame, path: Path) -> pd.DataFrame:
    """Return the key columns, found in any letter case as Weka finds them, and each row's learner."""
    found = {str(name).lower(): column for name, column in table.items()}
    keys = pd.DataFrame({key: found[key.lower()].astype(object) for key in _KEYS if key.lower() in found})
    if absent := [key for key in _REQUIRED if key not in keys]:
        raise DataError(f"this is no result file of Weka's Experimenter: it lacks {absent[0]}.", path)
    if keys.empty:
        raise DataError("it holds no results.", path)
    defaults = {"Key_Fold": 1, "Key_Scheme_options": "", "Key_Scheme_version_ID": ""}
    keys = keys.assign(**{key: default for key, default in defaults.items() if key not in keys})
    for key in _KEYS:
        numbered = key in ("Key_Run", "Key_Fold")
        column = pd.to_numeric(keys[key], errors="coerce") if numbered else keys[key]
        if key not in _KEYS[-2:] and (wrong := column.isna() | (numbered and column % 1 != 0)).any():
            kind = "a whole number" if numbered else "a name"
            raise DataError(f"{key} must be {kind}, but is not in result {wrong.argmax() + 1}.", path)
        keys[key] = column.astype(int) if numbered else column.fillna("").astype(str)
    # Further keys, such as the size of a learning curve's sample, tell apart results that must not be mixed.
    further = [
        [f"{name[4:].capitalize()}={str(value).removesuffix('.0')}" for value in column]
        for name, column in found.items()
        if name.startswith("key_") and name not in map(str.lower, _KEYS)
    ]
    keys["protocol"] = list(map(", ".join, zip(*further, strict=True))) or ""
    if further:
        keys["Key_Dataset"] += " (" + keys["protocol"] + ")"
    keys["learner"] = _learner_names(keys)
    if (repeated := keys.duplicated(["Key_Dataset", "Key_Run", "Key_Fold", "learner"])).any():
        raise DataError(
            f"result {repeated.argmax() + 1} repeats an earlier dataset, scheme, run and fold.", path
        )
    return keys


def _learner_names(keys: pd.DataFrame) -> pd.Series:
    """Return the shortest names that tell the schemes apart."""
    scheme = keys["Key_Scheme"]
    names = scheme.str.replace(r"^[wm]eka\.classifiers\.(\w+\.)*", "", regex=True)
    names = names.where(scheme.groupby(names).transform("nunique") == 1, scheme)
    for detail in (keys["Key_Scheme_options"], keys["Key_Scheme_version_ID"]):
        names = names.where(
            detail.groupby(names).transform("nunique") == 1, (names + " " + detail).str.strip()
        )
    return names


def _values(table: pd.DataFrame, path: Path) -> pd.DataFrame:
    values = {}
    for heading, column in table.items():
        name = re.sub("(?i)^avg_", "", str(heading))  # how Weka marks a mean over folds beside its deviation
        if name.lower().startswith("key_") or name.lower().removeprefix("dev_") in ("date_time", "summary"):
            continue
        numbers = column.astype(object).map(_number, na_action="ignore").astype(float)
        wrong = numbers.isna() & column.notna() & ~column.isin(["NaN", "?"])
        wrong |= np.isinf(numbers) & (name.lower() in _FIELDS)
        if wrong.any() and numbers.notna().any():
            raise DataError(f"{name} is {column[wrong].iloc[0]!r} in result {wrong.argmax() + 1}.", path)
        if numbers.notna().any():
            values[name] = numbers
    correct = next((numbers for name, numbers in values.items() if name.lower() == "percent_correct"), None)
    if correct is not None:
        values.setdefault("subset_01_loss", 1 - correct / 100)
    if "macro_f1" in values and "macro_f1_empty_0" not in values:
        # Release 0.1.0 wrote this file, and under these names it counted an absent label 0.
        older = ("macro_f1", "macro_precision", "macro_recall", "macro_jaccard")
        values = {name + "_empty_0" * (name in older): numbers for name, numbers in values.items()}
    if not values:
        raise DataError("it has no numeric column to use as a measure.", path)
    return pd.DataFrame(values)


def _number(value: object) -> float:
    try:
        return float(str(value))
    except ValueError:
        return np.nan
