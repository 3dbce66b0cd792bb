"""Which columns identify the rows, and which hold free text."""

import re
from statistics import fmean

import numpy as np

from workbench.data.labels import MEANINGS
from workbench.data.matrices import LARGEST_EXACT
from workbench.data.tables.cells import MANY, Cells, Values
from workbench.data.tables.notation import is_date, is_number

_NEARLY_ALL = 0.8
_SENTENCE = 3.5  # words

# The last word of a name says more or less surely that the column identifies something.
_SURE = {"id", "ids", "uid", "uuid", "guid", "identifier", "isbn"}
_LIKELY = {"no", "nr", "num", "number", "numero", "nummer", "#", "key", "ref", "serial", "accession", "mrn"}
_POSSIBLE = {"code", "name", "idx", "row", "record", "sample", "case", "obs", "patient", "subject"}
# Words that end like `userid` but mean something else.
_ENDS_IN_ID = re.compile(r"(ac|pa|val|lip|hum|flu|liqu|sol|gr|hybr|rap|rig|cov|rb|[^te]o|^[abdklm]|^ar)id$")
_STEPS_BY_ONE = re.compile(r"(year|month|week|day|date|hour|min|sec|time|age|period|step)")
_MOST_GAPS = 0.5  # per row, in a numbering from which rows were deleted
_FILE_OR_LINK = re.compile(r"\w\.[A-Za-z]\w{1,3}$|://")
_WORD = re.compile(r"[\u3040-\u9fff]{1,2}|[\u0e00-\u0e7f]{1,4}|[^\W\d_][^\s,;|\u3040-\u9fff]*")


def name_words(name: str) -> list[str]:
    """Split `movieId`, `ticket_no` and `Sample ID 2` into their words."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=ID)(?=[A-Z][a-z])|(?<=[Nn])(?=[°º])", " ", name)
    return re.findall(r"[^\W\d_]+|#", re.sub(" [°º]", "o", spaced).lower())


def name_evidence(name: str) -> int:
    """Return how surely a name is that of an identifier, from 0 to 3."""
    words = name_words(name)
    if not words:
        return 0
    if words[0] in _SURE or words[-1] in _SURE or re.fullmatch(r"unnamed: 0[.\d]*", name.lower()):
        return 3
    if words[-1] in _LIKELY or (words[-1].endswith("id") and not _ENDS_IN_ID.search(words[-1])):
        return 2
    return int(words[-1] in _POSSIBLE or words == ["index"])


def identifier_by_name(cells: Cells, name: str) -> str | None:
    """Say why the name makes the column an identifier, unless its values speak against that."""
    if not (evidence := name_evidence(name)):
        return None
    if name.lower() == "id":
        return "named so"
    column = Values(cells.thinned, name)
    is_flag = all(word.lower() in MEANINGS for word in column.present)
    if is_flag or column.is_mostly(_is_measured) or _words_per_cell(column) >= _SENTENCE:
        return None
    if evidence == 3:
        return "named like an identifier"
    column = Values(cells, name)
    if len(column.present) >= _NEARLY_ALL * column.n_filled and (evidence == 2 or column.n_filled >= MANY):
        return "named like an identifier, and its values hardly repeat"
    is_code = re.compile(r"\d{3}|\D\d").search  # unlike the counts in `children_no`
    if evidence == 2 and (
        (len(column.present) > MANY and "0" not in column.present) or all(map(is_code, column.present))
    ):
        return "named like an identifier"
    return None


def _is_measured(word: str) -> bool:
    return is_date(word) or (is_number(word) and not re.fullmatch(r"[-+]?\d+(\.0*)?", word))


def counts_the_rows(name: str, numbers: np.ndarray, is_file: bool) -> bool:
    """Whether whole numbers rise from row to row with few gaps, and are not years or the like."""
    is_variable = re.fullmatch("[a-zA-WYZ]", name) or (not is_file and re.fullmatch(r"x\d+", name))
    if is_variable or any(map(_STEPS_BY_ONE.match, name_words(name))):  # R calls a saved index X
        return False
    if len(numbers) < (3 if name_evidence(name) else MANY):
        return False
    first, last = float(numbers[0]), float(numbers[-1])
    if not (0 < last - first < (1 + _MOST_GAPS) * len(numbers) and abs(first) < LARGEST_EXACT / 2):
        return False
    return bool((numbers % 1 == 0).all() and (numbers[1:] > numbers[:-1]).all())


def is_padded_code(column: Values) -> bool:
    """Whether numerals such as 004711 hardly repeat. No measurement is written so."""
    if not any(re.match(r"0\d{4}", word) for word in column.sample):
        return False
    is_varied = len(column.present) >= _NEARLY_ALL * column.n_filled
    return is_varied and column.n_filled >= MANY and all(map(str.isdigit, column.present))


def identifier_by_values(column: Values) -> str | None:
    """Say why text that is neither numbers nor dates identifies the rows."""
    n_values, words = len(column.present), _words_per_cell(column)
    hardly_repeats = n_values >= _NEARLY_ALL * column.n_filled
    is_varied = hardly_repeats or n_values > max(MANY, column.n_filled / 10)
    if is_varied and words < _SENTENCE and column.is_mostly(_FILE_OR_LINK.search):
        return "names of files or links"
    if hardly_repeats and column.n_filled >= MANY and words < 1.5:
        return "codes that hardly repeat"
    return None


def is_text(column: Values) -> bool:
    """Whether the words of a column say more than its cells would as categories."""
    words, n_values = _words_per_cell(column), len(column.present)
    if words >= _SENTENCE:  # unless a few answers are given again and again
        return n_values > min(MANY, column.n_filled / 3)
    n_lone = np.count_nonzero(column.counts[column.filled] == 1)
    return words >= 1.5 and n_values >= MANY and int(n_lone) >= column.n_filled / 5


def _words_per_cell(column: Values) -> float:
    """Average over distinct values, so that one short and common remark does not hide the others."""
    sample = column.present[:: len(column.present) // 200 + 1]
    return fmean(len(_WORD.findall(word[:500])) for word in sample) if sample else 0
