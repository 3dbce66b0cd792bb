"""Model files: versioned JSON, in which nothing is code."""

import json
from pathlib import Path
from typing import Any

import workbench
from workbench.common.files import StrPath
from workbench.common.parameters import from_json, to_json
from workbench.data.schema import Schema
from workbench.learners.registry import RULE_LEARNERS
from workbench.rules import RuleSet
from workbench.rules.storage import rules_from_json, rules_to_json

FORMAT = "multilabel-workbench model"
VERSION = 2
MAX_BYTES = 2**31


def model_to_json(
    learner: str,
    parameters: dict[str, Any],
    schema: Schema,
    rules: RuleSet,
    state: dict[str, Any],
) -> str:
    """Return the text of a model file, with a line for each part."""
    document = {
        "format": FORMAT,
        "version": VERSION,
        "written_by": workbench.__version__,
        "learner": learner,
        # Of a rule learner's parameters, only a RandomState has no JSON form.
        "parameters": {name: to_json(value, other=lambda _: None) for name, value in parameters.items()},
        "schema": schema.to_dict(),
        "rules": rules_to_json(rules),
        "state": state,
    }
    lines = (
        f"{json.dumps(k)}: {json.dumps(v, default=to_json, allow_nan=False)}" for k, v in document.items()
    )
    return "{\n" + ",\n".join(lines) + "\n}\n"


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
    return model_from_json(path.read_bytes(), path)


def model_from_json(text: str | bytes, path: object) -> Any:
    """Undo `model_to_json`. `path` is what an error calls the text."""
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{path} is not a model file, or is cut short: {error}") from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise ValueError(f"{path} is not a model file of this package.")
    if document.get("version") not in (1, VERSION):
        raise ValueError(
            f"{path} has format version {document.get('version')!r}; update the package to read it."
        )
    try:
        if document["version"] == 1:
            _migrate_from_version_1(document)
        return _model(document)
    except KeyError as error:
        raise ValueError(f"{path} is damaged: it lacks {error}.") from None
    except (ValueError, TypeError, AttributeError, OverflowError, RecursionError) as error:
        raise ValueError(f"{path} is damaged: {str(error).rstrip('.')}.") from None


def _model(document: dict[str, Any]) -> Any:
    if document["learner"] not in RULE_LEARNERS:
        raise ValueError(f"{document['learner']!r} is not a rule learner")
    learner = getattr(workbench, document["learner"])
    model = learner(**{name: from_json(value) for name, value in document["parameters"].items()})
    model._check_parameters()
    schema, flat_target = Schema.from_dict(document["schema"]), document["state"].get("flat_target") is True
    if flat_target and len(schema.label_names) > 1:
        raise ValueError("a 1-D target is one label")
    model._adopt(schema, flat_target)
    model._rules = rules_from_json(document["rules"], model.schema_)
    model._restore(document["state"])
    return model


def _migrate_from_version_1(document: dict[str, Any]) -> None:
    """Version 1 kept a list's precisions apart from its rules, and had a predictor for each booster."""
    state = document["state"]
    if "precisions" in state:
        document["rules"]["precisions"] = state.pop("precisions")
    elif "posterior" in state:
        state["predictor"] = state.pop("posterior")
    elif predictor := state.get("predictor"):
        labelset_share = float(predictor["loss"].startswith("example-wise"))
        predictor.update(offsets=[0] * len(predictor["labelset_sizes"]), factors=[1, labelset_share])
