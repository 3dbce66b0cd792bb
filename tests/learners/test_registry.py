import json

import numpy as np
import pytest
from sklearn.base import clone

import workbench as wb
from workbench.common.parameters import from_json, to_json
from workbench.learners import registry
from workbench.learners.base import RuleLearner
from workbench.learners.seco import PRESETS


@pytest.mark.parametrize("name", registry.LEARNERS)
def test_a_learner_is_unseeded_and_survives_json(name):
    learner = registry.make(name.upper())
    again = from_json(json.loads(json.dumps(to_json(learner))), registry.class_named)
    assert type(again) is type(learner) and to_json(clone(again)) == to_json(learner)
    assert learner.get_params().get("random_state") is None
    assert isinstance(learner, RuleLearner) == registry.entry(name).learns_rules


def test_every_preset_of_seco_is_on_offer():
    assert {f"seco-{name}" for name in PRESETS if name != "default"} <= registry.LEARNERS.keys()


def test_a_grid_and_numpy_numbers_survive_json():
    tuned = wb.Tuned(registry.make("boomer", n_rules=np.int64(5)), {"class": [1, 2], "items": [None]})
    again = from_json(json.loads(json.dumps(to_json(tuned))), registry.class_named)
    assert (again.estimator.n_rules, again.grid) == (5, tuned.grid)
    with pytest.raises(TypeError, match="function cannot be saved"):
        to_json([lambda: 0])


@pytest.mark.parametrize("name", ["load", "Dataset", "fetch_jars", "os.system", "sklearn.svm:SVC"])
def test_a_file_can_name_nothing_but_our_estimators(name):
    with pytest.raises(ValueError, match="there is no learner"):
        from_json({"class": name, "parameters": {}}, registry.class_named)
