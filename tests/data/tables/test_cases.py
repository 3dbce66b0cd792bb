"""Small files as people keep them, each with its right result in `cases/expected.json`."""

import json
import warnings
from pathlib import Path

import numpy as np
import pytest

import workbench as wb
from workbench.data.matrices import dense

CASES = Path(__file__).parent / "cases"
EXPECTED = json.loads((CASES / "expected.json").read_text(encoding="utf-8"))


def load(case):
    like = load(case["like"]) if "like" in case else None
    return wb.load(CASES / case["file"], like=like, **case.get("options", {}))


@pytest.mark.parametrize("case", EXPECTED.values(), ids=EXPECTED)
def test_case(case, monkeypatch):
    monkeypatch.chdir(CASES)
    try:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            data = load(case)
    except ValueError as error:
        if not (words := case.get("error_mentions", case.get("or_error_mentions"))):
            raise
        message = str(error).replace(str(CASES / case["file"]), "")
        assert all(word in message for word in words), message
        return
    assert "error_mentions" not in case
    assert all(any(word in str(w.message) for w in caught) for word in case.get("warning_mentions", ()))
    for member in {"feature_names", "label_names", "n_examples"} & set(case):
        assert getattr(data, member) == case[member]
    for member in {"X", "Y"} & set(case):
        np.testing.assert_array_equal(dense(getattr(data, member)), np.array(case[member], dtype=float))
    assert list(data.ids) == case.get("ids", list(data.ids))
    assert case.get("types", {}).items() <= data.columns["type"].to_dict().items()
    for name, values in case.get("categories", {}).items():
        assert list(data.categories[data.feature_names.index(name)]) == values
