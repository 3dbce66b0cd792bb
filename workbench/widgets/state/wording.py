"""The messages of the readers in the panels' words: they name controls, where Python names arguments."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from workbench.common.study_file import StudyError
from workbench.data.labels import HOW_TO_NAME
from workbench.data.tables.notation import OR_DECLARE

# What each argument's control is called.
CONTROLS = {
    "separator": "Cell separator",
    "header": "First row",
    "decimal": "Decimal mark",
    "day_first": "Order of dates",
    "tag_separator": "Tag separator",
    "sheet": "Sheet",
    "label_file": "File of labels",
    "feature_matrix": "Matrix of features",
    "label_matrix": "Matrix of labels",
    "percent": "Scale",
    "check": "Check the table",
    "measure": "Measure",
    "threshold": "Threshold",
}
# The choices for those that say how a table is written.
MARKS: dict[str, dict[str, Any]] = {
    "separator": {"Comma": ",", "Semicolon": ";", "Tab": "\t", "Bar": "|", "Space": " "},
    "header": {"Names": True, "An example": False},
    "decimal": {"Point": ".", "Comma": ","},
    "day_first": {"Day first": True, "Month first": False},
    "tag_separator": {"Comma": ",", "Semicolon": ";", "Bar": "|", "Space": " ", "Slash": "/"},
}
_ROLE = "Set the Role of each to label."
_PHRASES = {
    re.escape(HOW_TO_NAME): _ROLE,
    re.escape(OR_DECLARE): "Or set its Type to category or text, or its Role to identifier.",
    r"list (it|the column) in ids=( or nominal=)?": "set its Role to identifier",
    r"list it in features= or text=": "set its Role to feature",
    r"load that one, with this one as labels=": "open that one, with this one as its “{label_file}”",
    r"Check labels=": "Check which columns have the Role label",
    r"Choose with labels=.*\(--labels in the shell\)": "Give one as “{label_file}”, or set the Roles",
    r"with features= and labels= \(.*?\)": "as “{feature_matrix}” and “{label_matrix}”",
    r"Pass header=False .* if this is it, or separator=": "Set “{header}”, or “{separator}”",
    r"Pass decimal='\.' or decimal=','": "Set “{decimal}”",
    r"Pass day_first=True or day_first=False to load": "Set “{day_first}”",
    r"pass separator=": "set “{separator}”",
    r"(as in|with) tag_separator=('.*?')?": "with “{tag_separator}”",
    r"with sheet=": "under “{sheet}”",
    r' Was split="train" forgotten\?': " Choose another test file.",
    r"pass check=False( to `read_published`)?": "set “{check}” to Off",
    r"(pass )?percent=True": "set “{percent}” to Percent",
    r"percent=False was passed": "“{percent}” says Fractions",
    r"\bmeasure=(?=')": "the {measure} ",
    r"If that is one dataset, name it": "If that is one dataset, choose it under “Dataset”",
    r"`mix_protocols\(\)` ranks.*?together\.": "Split the dataset in the same way for both.",
    r"threshold='meka'": "The {threshold} “MEKA's own”",
    r"^listed in \w+=$": "your choice",
}


def in_panel_words(message: object, files: Iterable[object] = ()) -> str:
    """Reword an error, a warning or a column's reason. The `files` are called by their names alone."""
    words = str(message.args[0] if isinstance(message, StudyError) else message)
    for file in map(str, files):
        words = words.replace(file, Path(file).name or file)
    for pattern, replacement in _PHRASES.items():
        words = re.sub(pattern, replacement.format_map(CONTROLS), words)
    return words
