"""The numbers in a paper's table: scores, deviations and ranks, under the names of its rows and columns."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.stats import rankdata

from workbench.data.opening import DataError
from workbench.data.tables.notation import decimal_marks, is_placeholder
from workbench.evaluation.reported import name_key
from workbench.interop.published.grid import Grid

_NUMBER = r"(?:\d+(?:[.,]\d+)*|[.,]\d+)(?:[eE][-+]?\d+)?"
_CELL = re.compile(
    rf"({_NUMBER}) ?%?(?: ?(?:± ?({_NUMBER}) ?%?|\(± ?({_NUMBER}) ?%?\)))?"
    rf"(?: ?[(\[] ?({_NUMBER}) ?%? ?[)\]])?"
)
_MARKS = re.compile(r"[*∗†‡•◦●○∘↑↓▲▼△▽⁰¹²³⁴-⁹₀-₉①-⑳]|(?<=[\d)] )[v=≈+−-]$")
_GAP = re.compile(r"dnf|oom|oot|o/m|t/o|time[d -]*out|failed|error|n/?[rf]|[x×?/−]|", re.IGNORECASE)
# Rows and columns that hold no scores. "Rank-SVM" and "Mean predictor" are learners.
_SUMMARY = re.compile(
    r"((avg|ave?|average|mean|median|overall|total|sum)[. _]*(of )?(rank(s|ing)?|value|score)?"
    r"|ranking|(.*[ _.])?(ranks?|std|sd|deviation)|wins?|best"
    r"|w(ins?)? ?/ ?(t|d|ties?|draws?) ?/ ?l(oss(es)?)?"
    r"|p[- ]?values?|#.*|labels|features|attributes|instances|examples|cardinality|density|domain)"
    r"[.:]?( ?\(.*\))?",
    re.IGNORECASE,
)
_DEVIATION = re.compile(r"(.*[ _.(])?(std|sd|deviation|±)[.)]*", re.IGNORECASE)


class Printed(NamedTuple):
    """The matrices have NaN for what is not printed. `heading` is the corner cell, titles included."""

    corner: str
    heading: str
    rows: list[str]
    columns: list[str]
    values: np.ndarray
    deviations: np.ndarray
    ranks: np.ndarray
    in_percent: np.ndarray

    def transposed(self) -> "Printed":
        return Printed(self.corner, self.heading, self.columns, self.rows, *(m.T for m in self[4:]))


def read_printed(
    caption: str, grid: Grid, is_wanted: Callable[[str], bool], is_fraction: bool, source: object
) -> Printed:
    """Read the table, or of one with several sections that whose title `is_wanted`."""
    used = [at for at, column in enumerate(zip(*grid, strict=True)) if any(column)]
    if not used:
        raise DataError("there are no scores in it.", source)
    header, *body = ([" ".join(row[at].split()) for at in used] for row in grid)
    title, body = _section(body, is_wanted)
    body = [row for row in body if not _SUMMARY.fullmatch(row[0])]
    header, body = _without_side_columns(header, body, source)
    rows, columns = [_name(row[0]) for row in body], list(map(_name, header[1:]))
    if not rows or not columns:
        raise DataError("there are no scores: it needs names in its first row and its first column.", source)
    for names in (rows, columns):
        (key, times), *_ = Counter(map(name_key, names)).most_common(1)
        if times > 1 or "" in names or all(_CELL.fullmatch(name) and "." in name for name in names):
            problem = f"{key!r} stands {times} times" if times > 1 and key else "a row or column has no name"
            raise DataError(f"{problem}. Keep one measure, with a name for each row and column.", source)
    words = np.full((3, len(rows), len(columns)), "", dtype=object)
    for i, j in np.ndindex(len(rows), len(columns)):
        cell = re.sub(r"\+/?[-−]", "±", unicodedata.normalize("NFKC", _MARKS.sub("", body[i][j + 1]))).strip()
        if match := _CELL.fullmatch(cell):
            words[:, i, j] = match[1], match[2] or match[3] or "", match[4] or ""
        elif not (is_placeholder(bare := re.sub(r" ?\([\d.]+\)$", "", cell)) or _GAP.fullmatch(bare)):
            raise DataError(
                f"{body[i][j + 1]!r}, for {rows[i]!r} and {columns[j]!r}, is no score. Write it as 0.194 or "
                "0.194 ± 0.010, or leave it empty.",
                source,
            )
    values, deviations, bracketed = _numbers(words, is_fraction, source)
    if np.isnan(values).all():
        raise DataError("there are no scores in it.", source)
    if is_fraction and values.size > 2 and (_are_ranks(values) or _are_ranks(values.T)):
        raise DataError("it holds ranks, which cannot be ranked against other scores.", source)
    known = bracketed[~np.isnan(bracketed)]
    if not ((known >= 1) & (2 * known % 1 == 0)).all():  # then they are no ranks
        deviations, bracketed = np.where(np.isnan(deviations), bracketed, deviations), bracketed * np.nan
    in_percent = np.array([["%" in cell for cell in row[1:]] for row in body])
    return Printed(
        header[0],
        " ".join(f"{caption} {header[0]} {title}".split()),
        rows,
        columns,
        values,
        deviations,
        bracketed,
        in_percent,
    )


def _are_ranks(values: np.ndarray) -> bool:
    return values.shape[1] > 1 and np.array_equal(values, rankdata(values, axis=1))


def _name(cell: str) -> str:
    return cell.strip("*∗†‡↑↓ ")


def _section(body: Grid, is_wanted: Callable[[str], bool]) -> tuple[str, Grid]:
    """A row with only its first cell is a title, a footnote, or a name without any score."""
    sections: list[tuple[str, Grid]] = [("", [])]
    for row in body:
        if any(row[1:]):
            sections[-1][1].append(row)
        elif row[0]:
            sections.append((row[0], []))
    wanted = [(title, rows) for title, rows in sections if rows and is_wanted(title)]
    filled = [(title, rows) for title, rows in sections if rows]
    if len(wanted) == 1:
        return wanted[0]
    return " ".join(title for title, _ in filled), [row for _, rows in filled for row in rows]


def _without_side_columns(header: list[str], body: Grid, source: object) -> tuple[list[str], Grid]:
    """Drop summaries, and put an unnamed column of ranks or deviations into the cells at its left."""
    names, rows = header[:1], [row[:1] for row in body]
    for at, name in enumerate(header[1:], 1):
        cells = [_MARKS.sub("", row[at]).strip() for row in body]
        if len(names) > 1 and _DEVIATION.fullmatch(name) and name.startswith(names[-1]):
            name, cells = "", [f"± {cell}" if cell[-1:].isdigit() else "" for cell in cells]
        if name and not _SUMMARY.fullmatch(name):
            names.append(name)
            rows = [[*row, whole[at]] for row, whole in zip(rows, body, strict=True)]
        elif not name:
            if len(names) == 1 or not all(
                re.fullmatch(r"(±.*|\(.*\)|[1-9]\d?([.,][05])?)?", c) for c in cells
            ):
                raise DataError(f"the column after {names[-1]!r} has no name.", source)
            for row, cell in zip(rows, cells, strict=True):
                row[-1] += f" ({cell})" if cell[:1].isdigit() else f" {cell}".rstrip()
    return names, rows


def _numbers(words: np.ndarray, is_fraction: bool, source: object) -> np.ndarray:
    written = {word for word in words.ravel() if word}
    if is_fraction:  # nothing reaches a thousand, so a comma is a decimal mark
        written = {word.replace(",", ".") for word in written if word.count(",") + word.count(".") < 2} | {
            "?" for word in written if word.count(",") + word.count(".") > 1
        }
    marks = decimal_marks(written)
    if not marks or (len(marks) > 1 and any("," in word for word in written)):
        raise DataError(
            "its decimal mark is unclear. Write all numbers with a point, and no other mark.", source
        )
    to_point = {44: "."} if is_fraction else {44: None} if marks[0] == "." else {44: ".", 46: None}
    return np.array([float(word.translate(to_point) or "nan") for word in words.ravel()]).reshape(words.shape)
