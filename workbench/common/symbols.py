"""The ASCII spellings of the symbols that rules and tables are printed with."""

_IN_ASCII = str.maketrans(
    {"←": "<-", "∧": "&", "¬": "!", "≤": "<=", "≥": ">=", "≠": "!=", "∈": "in", "∉": "not in", "±": "+-"}
    | {"−": "-", "–": "-", "…": "...", "∅": "{}", "×": "x", "α": "alpha", "χ": "chi", "²": "^2"}
)


def in_ascii(text: str) -> str:
    return text.translate(_IN_ASCII).encode("ascii", "backslashreplace").decode()
