"""Model files: versioned JSON, in which nothing is code."""

import json
from pathlib import Path
from typing import Any

import numpy as np

import workbench
from workbench.common.files import StrPath, write_text
from workbench.common.parameters import Options
from workbench.data.schema import Schema
from workbench.learners.base import RuleLearner
from workbench.rules.storage import rules_from_json, rules_to_json

FORMAT = "multilabel-workbench model"
VERSION = 1
LEARNERS = ("Boomer", "SeCo", "RuleSelection", "AutoBoomer")
MAX_BYTES = 2**31


def save_model(model: RuleLearner, path: StrPath) -> None:
    """Write a fitted rule learner atomically."""
    model._check_parameters()
    learner = next(kind for kind in type(model).__mro__ if kind.__name__ in LEARNERS)
    document = {
        "format": FORMAT,
        "version": VERSION,
        "written_by": workbench.__version__,
        "learner": learner.__name__,
        "parameters": {name: getattr(model, name) for name in learner().get_params(deep=False)},
        "schema": model.schema_.to_dict(),
        "rules": rules_to_json(model.rules_),
        "state": model._state(),
    }
    lines = (
        f"{json.dumps(k)}: {json.dumps(v, default=_plain, allow_nan=False)}" for k, v in document.items()
    )
    write_text(path, "{\n" + ",\n".join(lines) + "\n}\n")


def load_model(path: StrPath) -> Any:
    """Read a model that `save` wrote. It predicts the same as the one that was saved, bit for bit.

    Raises
    ------
    ValueError
        If the file is not a model, is damaged, or comes from a later version of this package.
    """
    path = Path(path).expanduser()
    if path.stat().st_size > MAX_BYTES:
        raise ValueError(f"{path} is larger than the {MAX_BYTES // 2**30} GiB that a model file may have.")
    try:
        document = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{path} is not a model file, or is cut short: {error}") from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise ValueError(f"{path} is not a model file of this package.")
    if document.get("version") != VERSION:
        raise ValueError(
            f"{path} has format version {document.get('version')!r}; update the package to read it."
        )
    try:
        return _model(document)
    except KeyError as error:
        raise ValueError(f"{path} is damaged: it lacks {error}.") from None
    except (ValueError, TypeError, AttributeError, OverflowError, RecursionError) as error:
        raise ValueError(f"{path} is damaged: {str(error).rstrip('.')}.") from None


def _model(document: dict[str, Any]) -> RuleLearner:
    if document["learner"] not in LEARNERS:
        raise ValueError(f"{document['learner']!r} is not a rule learner")
    model = getattr(workbench, document["learner"])(**parameters_from_json(document["parameters"]))
    model._check_parameters()
    model._adopt(Schema.from_dict(document["schema"]))
    model.rules_ = rules_from_json(document["rules"], model.schema_)
    model._restore(document["state"])
    return model


def _plain(value: Any) -> Any:
    if isinstance(value, Options):
        return {"options": type(value).__name__, "parameters": value.get_params(deep=False)}
    if isinstance(value, np.random.RandomState):
        return None
    return value.item()  # a NumPy number


def parameters_from_json(stored: dict[str, Any]) -> dict[str, Any]:
    """Rebuild the groups of options among a learner's parameters."""
    groups = {kind.__name__: kind for kind in _option_groups(Options)}
    return {
        name: groups[value["options"]](**parameters_from_json(value["parameters"]))
        if isinstance(value, dict)
        else value
        for name, value in stored.items()
    }


def _option_groups(base: type) -> list[type]:
    children: list[type] = base.__subclasses__()
    return [kind for child in children for kind in (child, *_option_groups(child))]
