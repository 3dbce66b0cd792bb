"""Reads a rule in the printed notation or its ASCII form."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import cache, cached_property
from typing import Any, NamedTuple

import pandas as pd

from workbench.common.symbols import in_ascii
from workbench.data.labels import hint
from workbench.data.matching import UNSEEN, category_positions
from workbench.data.schema import Schema
from workbench.data.tables.cells import loosely
from workbench.data.tables.columns import word_feature
from workbench.data.tables.notation import milliseconds
from workbench.rules.notation import KINDS, SYMBOLS, unquoted
from workbench.rules.rule import STOP_MARK, Condition, Rule

_QUOTED = r'"(?:[^"\\]|\\.)*"'
_HALVES = re.compile(rf'((?:{_QUOTED}|[^"←<])*)(?:←|<-)(.*)', re.DOTALL)
_TOKEN = re.compile(rf"({_QUOTED})|([<>!=]=|[{SYMBOLS}])|([^{SYMBOLS}]+)", re.DOTALL)
_SPELLINGS = {in_ascii(symbol): symbol for symbol in [*KINDS, "∧", "¬"]} | {"==": "="}
_IN_WORDS = "|".join(spelling.replace(" ", " +") for spelling in _SPELLINGS if spelling[0].isalpha())
_ENDS_IN_OPERATOR = re.compile(rf"(?:(.*?) +)??({_IN_WORDS})", re.IGNORECASE | re.DOTALL)
_MIRRORED = {"<": ">", "≤": "≥", ">": "<", "≥": "≤", "=": "="}
_EXAMPLES = 'a > 1.5, a = x, a in {x, y}, a has "word" or a is missing'
_QUOTE_THEM = 'Join conditions with ∧ or &, and put a name that holds a symbol in quotes, as in "R&D"'


class Token(NamedTuple):
    kind: str  # "bare", "quoted", or the symbol
    text: str


class Parser:
    """Reads rules for one schema. `printed` are rules whose heads a text may give in their abridged form."""

    def __init__(self, schema: Schema, additive: bool, printed: Iterable[Rule] = ()) -> None:
        self._schema, self._additive, self._printed = schema, additive, printed
        self._label = _finder(schema.label_names, "label")
        self._source = _finder(list(dict.fromkeys(schema.sources)), "feature")
        self._position = {name: at for at, name in enumerate(schema.feature_names)}

    def rule(self, text: str) -> Rule:
        if not (halves := _HALVES.fullmatch(text)):
            raise ValueError(f"a rule is written head ← body, or head <- body. {_QUOTE_THEM}")
        written = halves[2].rstrip()
        head, stops = self._head(halves[1].strip()), written.endswith(STOP_MARK)
        body = _tokens(written.removesuffix(STOP_MARK))
        parts = [] if _shape(body) in ("∅", "{}") else _split(body, "∧")
        return Rule(tuple(c for part in parts for c in self._conditions(part)), head, stops=stops)

    def _head(self, text: str) -> dict[str, float]:
        if re.search(r" and [\d,]+ more$", text):
            if len(heads := self._abridged.get(in_ascii(text), [])) != 1:
                raise ValueError("the head is cut short. Name all of its labels, or pass the Rule itself")
            return heads[0]
        read = self._score if self._additive else self._label_value
        entries = [read(part) for part in _split(_tokens(text), ",")] if text else []
        if len(head := dict(entries)) < len(entries):
            raise ValueError("the head names a label twice")
        return head

    @cached_property
    def _abridged(self) -> dict[str, list[dict[str, float]]]:
        heads: dict[str, list[dict[str, float]]] = {}
        for rule in self._printed:
            if rule.head not in (alike := heads.setdefault(in_ascii(rule.head_text), [])):
                alike.append(rule.head)
        return heads

    def _label_value(self, tokens: list[Token]) -> tuple[str, float]:
        if not re.fullmatch("¬?x", _shape(tokens)):
            raise ValueError(f"a label is written a, or ¬a or !a for its absence. {_QUOTE_THEM}")
        return self._label(tokens[-1].text), int(len(tokens) == 1)

    def _score(self, tokens: list[Token]) -> tuple[str, float]:
        parts = tokens[0].text.rsplit(None, 1) if [t.kind for t in tokens] == ["bare"] else []
        parts = [token.text for token in tokens] if _shape(tokens) == "xx" else parts
        if len(parts) != 2 or not re.fullmatch(r"[-+−][\d.][\d.eE+-]*", parts[1]):
            raise ValueError("a boosted rule gives each label a score with its sign, as in a +0.5, b -1")
        return self._label(parts[0]), _number(parts[1])

    def _conditions(self, tokens: list[Token]) -> list[Condition]:
        tokens = _with_word_operator(tokens)
        shape, texts = _shape(tokens), [token.text for token in tokens]
        if re.fullmatch("¬?x", shape) and not self._additive and self._may_be_label(texts[-1]):
            label, value = self._label_value(tokens)
            return [Condition(label, "=", value, str(value), on_label=True)]
        if shape == "x~x~x" and KINDS[texts[1]].operand == KINDS[texts[3]].operand == "bound":
            return [self._test(texts[2], _MIRRORED[texts[1]], texts[0]), self._test(*texts[2:])]
        operand = KINDS[texts[1]].operand if shape.startswith("x~") else None
        if operand == "nothing" and shape == "x~":
            return [Condition(self._feature(texts[0]), texts[1], None)]
        if operand == "values" and re.fullmatch("x~{x(,x)*}", shape):
            feature = self._feature(texts[0])
            return [Condition(feature, texts[1], tuple(self._value(feature, text) for text in texts[3::2]))]
        if operand == "word" and shape == "x~x":
            return [self._word(*texts)]
        if operand in ("bound", "value") and shape == "x~x":
            return [self._test(*texts)]
        raise ValueError(f"{' '.join(texts)!r} is no condition such as {_EXAMPLES}. {_QUOTE_THEM}")

    def _may_be_label(self, text: str) -> bool:
        """A bare text is none if it names a feature, or is a test of a word that lacks its quotes."""
        is_test = text in self._schema.inputs or re.search(" (has|lacks) ", text)
        return not is_test or in_ascii(text) in map(in_ascii, self._schema.label_names)

    def _column(self, text: str) -> str:
        if (
            text not in self._position
            and text in self._schema.inputs
            and self._schema.inputs[text].role == "id"
        ):
            raise ValueError(f"{text!r} is an identifier. To test it, list it in features= and fit anew")
        return self._source(text)

    def _feature(self, text: str) -> str:
        if (column := self._column(text)) not in self._position:
            raise ValueError(f'{column!r} is free text. Test a word of it with has "word" or lacks "word"')
        return column

    def _test(self, name: str, operator: str, operand: str) -> Condition:
        if name not in self._position and operand in self._position and operator in _MIRRORED:
            name, operator, operand = operand, _MIRRORED[operator], name
        feature = self._feature(name)
        return Condition(feature, operator, self._value(feature, operand))

    def _value(self, feature: str, text: str) -> Any:
        if (categories := self._schema.categories[self._position[feature]]) is None:
            is_date = self._schema.feature_type(self._position[feature]) == "date"
            return _moment(text) if is_date else _number(text)
        if (at := category_positions([text], categories)[0]) != UNSEEN:
            return categories[at]
        return _finder(categories, f"category of {feature!r} named")(text)

    def _word(self, name: str, operator: str, word: str) -> Condition:
        column, answer = self._column(name), "yes" if operator == "has" else "no"
        if column in self._position:
            raise ValueError(f"{column!r} is not free text, so it has no words")
        if word_feature(column, word) not in self._position:
            found = filter(None, map(self._schema.word, range(len(self._position))))
            words = [own for source, own in found if source == column]
            word = _finder(words, f"word, among those of {column!r} in training,")(word)
        return Condition(word_feature(column, word), "=", answer, answer, word=(column, word))


def _tokens(text: str) -> list[Token]:
    tokens = []
    for quoted, symbol, bare in _TOKEN.findall(text):
        if quoted:
            tokens.append(Token("quoted", unquoted(quoted)))
        elif symbol:
            tokens.append(Token(*[_SPELLINGS.get(symbol, symbol)] * 2))
        elif bare.strip():
            tokens.append(Token("bare", bare.strip()))
    return tokens


def _split(tokens: list[Token], separator: str) -> list[list[Token]]:
    parts: list[list[Token]] = [[]]
    for token in tokens:
        if token.kind == separator:
            parts.append([])
        else:
            parts[-1].append(token)
    return parts


def _shape(tokens: list[Token]) -> str:
    """Return a letter per token: x for a text, ~ for an operator, and other symbols as they are."""
    return "".join(
        "x" if t.kind in ("bare", "quoted") else "~" if t.kind in KINDS else t.kind for t in tokens
    )


def _with_word_operator(tokens: list[Token]) -> list[Token]:
    """An operator such as `has` ends the first bare text, and is one only if its operand follows."""
    at = int(bool(tokens) and tokens[0].kind == "quoted")
    match = at < len(tokens) and tokens[at].kind == "bare" and _ENDS_IN_OPERATOR.fullmatch(tokens[at].text)
    if not match or bool(match[1]) == bool(at):
        return tokens
    operator, rest = _SPELLINGS[" ".join(match[2].lower().split())], tokens[at + 1 :]
    if (rest[0].kind if rest else None) != {"values": "{", "word": "quoted"}.get(KINDS[operator].operand):
        return tokens
    return [tokens[0] if at else Token("bare", match[1]), Token(operator, operator), *rest]


def _finder(names: Sequence[str], what: str) -> Callable[[str], str]:
    """Return what finds a name as it is, else as ASCII spells it, else in another letter case."""
    exact = set(names)

    @cache
    def find(text: str) -> str:
        if text in exact:
            return text
        for spelling in (in_ascii, loosely):
            wanted = spelling(text)
            if len(found := [name for name in names if spelling(name) == wanted]) == 1:
                return found[0]
        raise ValueError(f"the model has no {what} {text!r}.{hint(text, names)}")

    return find


def _number(text: str) -> float:
    try:
        return float(text.replace("−", "-"))
    except ValueError:
        raise ValueError(f"{text!r} is not a number such as 1.5") from None


def _moment(text: str) -> float:
    if re.fullmatch(r"-?\d{9,}(\.\d+)?", text):  # milliseconds, which no one would write for a year or day
        return float(text)
    moment = pd.to_datetime([text], format="ISO8601", utc=True, errors="coerce")
    if not re.match(r"\d{4}-", text) or moment.hasnans:
        raise ValueError(f"{text!r} is not a date such as 2024-12-31 or 2024-12-31 18:00")
    return float(milliseconds(moment)[0])
