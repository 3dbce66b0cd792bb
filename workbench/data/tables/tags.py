"""Labels in one column: tags in any kind of list, or vectors of 0 and 1."""

import ast
import json
import re
from collections import Counter
from collections.abc import Collection, Iterable
from contextlib import suppress
from typing import Any

from workbench.data.tables.cells import MANY, MISSING, Values
from workbench.data.tables.notation import is_number, is_placeholder

_SURE_MARKS = "|;\n\t,"  # the later ones may also stand within a tag
_POSSIBLE_MARKS = ("/", "+", " ", "::")
_JOINT = re.compile(r" (?:and|[^\w\s]{1,2}) ")  # a and b, a & b, a - b
_ASIDE = r"\([^()]*\)"
_PIECE_OF_LIST = re.compile(r"""[\[({]+['"]|\[[^]]*$|\{[^}]*$""")
_NARROW = str.maketrans("，、；｜", ",,;|")
_BRACKETED = re.compile(r"(?:c|set|frozenset|array|list|tensor)?\((.*)\)|\[(.*)\]|\{(.*)\}", re.DOTALL)
_QUOTED = re.compile(r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|[‘“][^’”]*+[’”]""")
_CALL = re.compile(r"\b(?:np|numpy)\.\w+\(([^()]*)\)")  # np.str_('a'), np.int64(3)
_ENCLOSED = re.compile(r"<([^<>]+)>|\[([^][]+)\]|#([^\s#,;]+)")  # <a><b>, [a][b], #a #b
_PARSER_ERRORS = (ValueError, SyntaxError, TypeError, RecursionError, MemoryError)


def split_tags(
    column: Values, separator: str | None, known: Collection[str], known_separator: str | None
) -> tuple[dict[str, list[str]], str]:
    """Return the tags of each filled cell, and the mark between them, which is "" if none was needed."""
    # Round brackets make a list only if they are the rule: "(no genres listed)" is a tag.
    unwrap_round = column.is_mostly(_BRACKETED.fullmatch)
    lists = {
        word: [word] if word in known else _unwrapped(column, word, unwrap_round) for word in column.present
    }
    unsplit = {word: text.translate(_NARROW) for word, text in lists.items() if isinstance(text, str)}
    mark = separator.translate(_NARROW) if separator else _separator(column, unsplit, known_separator)
    for word, text in unsplit.items():
        lists[word] = list(map(_unquoted, _split(text, mark) if mark else [text]))
        if not separator and any(map(_PIECE_OF_LIST.match, map(str.strip, _split(text, mark or ",")))):
            raise column.fault(word, "is not a whole list of plain tags. Write it as ['a', 'b'], or as a|b.")
    return {word: [tag.strip() for tag in tags if tag.strip()] for word, tags in lists.items()}, mark


def is_tag(word: str) -> bool:
    """Whether an item of a list names something, unlike those of [nan] and "-"."""
    return word == "NA" or (word not in MISSING and word.strip("-–—") != "")


def _split(text: str, mark: str) -> list[str]:
    """Split at the mark, except within round brackets: "sports (golf, chess)" is one tag."""
    if "(" not in text or not re.search(rf"\w ?{_ASIDE}", text):
        return text.split(mark)
    masked = re.sub(_ASIDE, lambda aside: aside[0].replace(mark, "\0"), text)
    return [piece.replace("\0", mark) for piece in masked.split(mark)]


def _unwrapped(column: Values, word: str, unwrap_round: bool) -> list[str] | str:
    """Return the items of a cell where quotes or brackets delimit them, or else the text to be split."""
    if word in ("character(0)", "list()"):
        return []
    text = _CALL.sub(r"\1", re.sub(r", dtype=[^)]*", "", word))
    if re.match(r"""\[?\s*\{\s*['"].*:""", text, re.DOTALL):
        for parse in json.loads, ast.literal_eval:
            with suppress(*_PARSER_ERRORS):
                return _entries(parse(text))
        if re.search(r"""['"]\s*:""", text):
            raise column.fault(
                word, "does not say which tags are relevant. Give each 0 or 1, or list the relevant ones."
            )
    found = _ENCLOSED.findall(text)
    if len(found) > text.startswith("[") and not _ENCLOSED.sub("", text).strip(" ,;"):
        return ["".join(groups) for groups in found]
    while (match := _BRACKETED.fullmatch(text)) and (unwrap_round or text[0] != "(" or _QUOTED.search(text)):
        if re.match(r"[^(]*\)|[^[]*\]", _QUOTED.sub("", inner := match[match.lastindex or 0].strip())):
            break  # "(a) and (b)" has no brackets around it
        text = inner
    if (found := _QUOTED.findall(text)) and re.fullmatch(
        r"(?:[\s,;|ub]|nan|None|null)*", _QUOTED.sub("", text)
    ):
        return list(map(_unquoted, found))
    return [] if text == "None" != word else text


def _unquoted(item: str) -> str:
    if not _QUOTED.fullmatch(item := item.strip()):
        return item
    with suppress(*_PARSER_ERRORS):
        return json.loads(item) if item[0] == '"' else ast.literal_eval(item) if "\\" in item else item[1:-1]
    return item[1:-1]


def _entries(value: Any) -> list[str]:
    """Read {"a": 1, "b": 0}, {"id7": "a"} and [{"id": 7, "name": "a"}]."""
    if isinstance(value, list):
        return [str(item["name"]) if "name" in item else _only_text(item) for item in value]
    if not isinstance(value, dict):
        raise ValueError
    if all(flag in (0, 1) for flag in value.values()):
        return [str(key) for key, flag in value.items() if flag]
    if all(isinstance(text, str) for text in value.values()):
        return list(value.values())
    raise ValueError


def _only_text(item: Any) -> str:
    (text,) = (value for value in dict(item).values() if isinstance(value, str))
    return text


def _separator(column: Values, texts: dict[str, str], known: str | None) -> str:
    marks = [mark for mark in _SURE_MARKS if any(mark in text for text in texts.values())]
    if known in marks or (known is not None and not marks):
        return known or ""
    if marks:
        is_mixed = any(_also_separates(other, marks[0], texts.values()) for other in marks[1:])
        if is_mixed or _has_joined_tags(set(_pieces(texts.values(), marks[0]))):
            raise _unclear(column, texts, marks[0])
        return _extended(marks[0], texts.values())
    cells = {text for text in texts.values() if not is_placeholder(text)}
    joints = Counter(joint for text in sorted(cells) for joint in _JOINT.findall(text))
    marks = [mark for mark, _ in joints.most_common(1)]
    marks += [mark for mark in _POSSIBLE_MARKS if any(mark in text for text in cells)]
    times = {mark: Counter(_pieces(cells, mark)) for mark in marks}
    for mark in sorted(marks, key=lambda mark: len(times[mark])):
        # Tags combine in more ways than there are tags, and in lists of several lengths.
        # A small sample of many tags shows that too, if it is short lists in lower case that hardly repeat.
        lengths = {len(_pieces([text], mark)) for text in cells}
        are_slugs = (
            len(cells) > max(MANY, column.n_filled / 2)
            and max(lengths) < 9
            and all(t == t.lower() for t in cells)
        )
        combine = (len(times[mark]) < len(cells) or are_slugs) and len(lengths) > 1
        if combine or (mark == " " and all(map(is_number, times[mark]))):
            return mark
    for mark in marks:
        if max(times[mark].values(), default=0) > 1:
            raise _unclear(column, texts, mark)
    return ""


def _extended(mark: str, texts: Collection[str]) -> str:
    """Take in a sign that always follows the mark but starts no cell, as in "a;#b"."""
    signs = {piece[:1] for text in texts for piece in text.split(mark)[1:]}
    is_part = len(signs) == 1 and signs <= set("#*~^>") and signs.isdisjoint(text[:1] for text in texts)
    return mark + signs.pop() if is_part else mark


def _also_separates(other: str, mark: str, texts: Collection[str]) -> bool:
    """Whether a second mark stands between tags, as in "a,b" beside "a;b", and not within one."""
    tags = set(_pieces(texts, mark))
    listed = set(_pieces((text for text in texts if mark in text), mark))
    parts = {tag: set(_pieces([tag], other)) for tag in tags if other in tag}
    # "Lung, Small" may be a tag although "Lung" is one too, if it stands in a list.
    if any(own <= tags if tag in listed else own & tags for tag, own in parts.items()):
        return True
    return len(set().union(*parts.values())) < len(parts)


def _has_joined_tags(tags: set[str]) -> bool:
    """Whether several tags are just others joined, as at the end of "a, b and c"."""
    return sum(len(parts := _JOINT.split(tag)) > 1 and set(parts) <= tags for tag in tags) > 2


def _pieces(texts: Iterable[str], mark: str) -> list[str]:
    return [piece.strip() for text in texts for piece in _split(text, mark) if piece.strip()]


def _unclear(column: Values, texts: dict[str, str], mark: str) -> ValueError:
    word = next(word for word, text in texts.items() if mark in text)
    return column.fault(
        word,
        f"can be split into tags in several ways. Say how, as in tag_separator={mark!r}; "
        "a mark that does not occur keeps each cell whole.",
    )
