"""Weka's token rules: how a line falls into words, and how a word is written."""

import re
from enum import Enum
from functools import lru_cache


class Mark(Enum):
    """The tokens that mean something only while they are unquoted."""

    OPEN = "{"
    CLOSE = "}"
    MISSING = "?"


Token = str | Mark

_MARKS: dict[str, Token] = {mark.value: mark for mark in Mark}
# Commas and control characters separate. Weka also ends a word at a quote, and then refuses the line;
# keeping it in the word reads Mulan's delicious.
_TOKEN = re.compile(
    r"""([^\x00-\x20,{}%'"][^\x00-\x20,{}%]*|[{}])|'((?:[^'\\\n]|\\.)*+)'?|"((?:[^"\\\n]|\\.)*+)"?|%.*"""
)
# The same quotes and comments, found without visiting the bare words between them.
_QUOTE_OR_COMMENT = re.compile(
    r"""(?:'(?<![^ \t,{]')(?:[^'\\]|\\.)*+'|"(?<![^ \t,{]")(?:[^"\\]|\\.)*+")(?![^ \t,}%])|%.*"""
)
ALIAS_MARK = "\x7f"
_ESCAPE = re.compile(r"\\([0-3][0-7]{2}|[0-7]{1,2}|.)")
_ESCAPED = dict(zip("abfnrtv", "\a\b\f\n\r\t\v", strict=True))
_SAFE_WORD = re.compile(r"[\w.+\-]+", re.ASCII)
_QUOTED = {code: f"\\{code:03o}" for code in range(32)} | str.maketrans(
    {"\\": "\\\\", "'": "\\'", "\n": "\\n", "\r": "\\r", "\t": "\\t"}
)


def tokenize(line: str) -> list[Token]:
    """Split a line as Weka does, resolving quotes and escapes and dropping a comment."""
    tokens: list[Token] = []
    for match in _TOKEN.finditer(line):
        if match.lastindex == 1:
            tokens.append(_MARKS.get(match[1], match[1]))
        elif match.lastindex:
            quoted = match[match.lastindex]
            tokens.append(_ESCAPE.sub(_unescape, quoted) if "\\" in quoted else quoted)
    return tokens


def _unescape(match: re.Match[str]) -> str:
    code = match[1]
    return chr(int(code, 8)) if code[0] in "01234567" else _ESCAPED.get(code, code)


def without_quotes(line: str) -> str:
    """Drop a comment, and put a bare word in the place of each quoted one."""
    return _QUOTE_OR_COMMENT.sub(lambda match: _bare_form(match[0]), line).strip(" \t")


@lru_cache(maxsize=10_000)
def _bare_form(text: str) -> str:
    return "".join(alias(spelling(token)) for token in tokenize(text))


def alias(text: str) -> str:
    """Return a bare word that stands for any text."""
    return text if _SAFE_WORD.fullmatch(text) else ALIAS_MARK + text.encode().hex()


def unalias(word: str) -> str:
    return bytes.fromhex(word[1:]).decode() if word.startswith(ALIAS_MARK) else word


def spelling(token: Token) -> str:
    return token.value if isinstance(token, Mark) else token


def quote(text: str) -> str:
    """Write a name or a value so that Weka reads it back unchanged."""
    return text if _SAFE_WORD.fullmatch(text) else f"'{text.translate(_QUOTED)}'"


_JAVA_NUMBERS = {"nan": "?", "inf": "Infinity", "-inf": "-Infinity"}


def format_number(value: float) -> str:
    """Write the shortest text that gives the same float64."""
    text = repr(float(value))
    return _JAVA_NUMBERS.get(text) or text.removesuffix(".0")
