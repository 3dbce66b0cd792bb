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
_LIKELY |= {"sku", "ean", "upc", "barcode", "iban", "ssn", "phone"}
_POSSIBLE = {"code", "name", "idx", "row", "record", "sample", "case", "obs", "patient", "subject"}
# The word before it may say more: a person's name identifies, and the number of a page is a quantity.
_PERSON = "cust|customer|client|user|patient|member|employee|student|author|owner|person|contact|player"
_PERSONAL_NAME = re.compile(rf"name|.*\b({_PERSON}|first|last|full) name")
_POSITION = re.compile(
    r".*\b(year|quarter|month|week|day|hour|period|step|page|chapter|word|floor|level|season|episode|round|lap"
    r"|cycle|attempt|visit|version|copy|atomic) (no|nr|num|number|#)"
)
# Words that end like `userid` but mean something else.
_ENDS_IN_ID = re.compile(r"(ac|pa|val|lip|hum|flu|liqu|sol|gr|hybr|rap|rig|cov|rb|[^te]o|^[abdklm]|^ar)id$")
_STEPS_BY_ONE = re.compile(r"(year|month|week|day|date|hour|min|sec|time|age|period|step)")
_MOST_GAPS = 0.5  # per row, in a numbering from which rows were deleted
_LATEST_YEAR = 3000
_FILE_OR_LINK = re.compile(r"\w\.[A-Za-z]\w{1,3}$|^\S+://")
_FIGURE = r"[-+]?\d+(?:\.\d+)?"
_SEVERAL_FIGURES = re.compile(
    rf"[\[(]?{_FIGURE}(?:(?: ?[/:,;±'′x×年月] ?|\.? ?[^\W\d_]{{1,9}}\.? ){_FIGURE})+\D{{0,6}}"
)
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
    if re.fullmatch(f"({_PERSON})id", words[-1]):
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
    words = name_words(name)
    if evidence == 3:
        describes_one = words[0] in _SURE and words[-1] not in _SURE and _are_few_words(column)  # id_type
        return None if describes_one else "named like an identifier"
    column = Values(cells, name)
    if evidence == 1 and not _PERSONAL_NAME.fullmatch(" ".join(words)) and _are_phrases(column):
        return None
    if _POSITION.fullmatch(" ".join(words)) and column.is_mostly(_is_small_count):
        is_numbering = len(column.present) == column.n_filled >= MANY
        return "named like an identifier, and no value repeats" if is_numbering else None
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


def _is_small_count(word: str) -> bool:
    return bool(re.fullmatch(r"\d{1,4}(\.0*)?", word))


def _are_few_words(column: Values) -> bool:
    are_few = len(column.present) <= min(MANY, column.n_filled / 5)
    return are_few and not any(re.search(r"\d", word) for word in column.present)


def _are_phrases(column: Values) -> bool:
    return is_text(column) and not column.is_mostly(_FILE_OR_LINK.search)


def _may_be_numbering(name: str, is_file: bool) -> bool:
    """Years and the like step by one too. Of single letters only X may, as R calls a saved index."""
    is_variable = re.fullmatch("[a-zA-WYZ]", name) or (not is_file and re.fullmatch(r"x\d+", name))
    return not is_variable and not any(map(_STEPS_BY_ONE.match, name_words(name)))


def are_serial_numbers(name: str, numbers: np.ndarray, is_file: bool) -> bool:
    """Whether whole numbers above any rank or year fill a range with few gaps, once each, in any order."""
    if len(numbers) < MANY or not numbers[0] > max(_LATEST_YEAR, 2 * len(numbers)):
        return False
    is_dense = float(numbers.max()) - float(numbers.min()) < (1 + _MOST_GAPS) * len(numbers)
    return is_dense and counts_the_rows(name, np.sort(numbers), is_file)


def counts_the_rows(name: str, numbers: np.ndarray, is_file: bool) -> bool:
    """Whether whole numbers rise from row to row with few gaps, and are not years or the like."""
    if not _may_be_numbering(name, is_file) or len(numbers) < (3 if name_evidence(name) else MANY):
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


def has_several_figures(word: str) -> bool:
    """Whether a cell is like 143/70, 5'7" or 2h 10m."""
    return bool(_SEVERAL_FIGURES.fullmatch(word[:200]))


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
