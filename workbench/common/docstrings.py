"""What a docstring says of each parameter, for forms and for the API page."""

import inspect
from typing import Any

from numpydoc.docscrape import NumpyDocString


def parsed(documented: Any) -> NumpyDocString:
    return NumpyDocString(inspect.getdoc(documented) or "")


def entries(documented: Any, section: str = "Parameters") -> list[tuple[str, str, str]]:
    """Return the names, type and description of each entry of a section, each on one line."""
    return [
        (names, kind, " ".join(" ".join(text).split())) for names, kind, text in parsed(documented)[section]
    ]
