"""Every learner still learns the rules, and gives the scores, that `goldens.json` records.

After a change that is meant to alter them, `python tests/goldens/test_goldens.py` records them anew.
"""

import hashlib
import json
import os
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest
import sklearn

import workbench as wb
from workbench.learners.seco import PRESETS

RECORD = Path(__file__).with_name("goldens.json")
DATASETS = ["garden", "flags", "emotions", "medical-mulan"]


def boomer(**settings):
    return wb.Boomer(**{"n_rules": 60} | settings)


def covering(heuristic="m-estimate", **settings):
    return wb.SeCo(heuristic, n_rules=40, **settings)


ON_OUR_CORE = {
    "boomer": boomer(n_rules=300),
    "boomer example-wise": boomer(loss="example-wise", n_rules=150),
    "boomer single": boomer(head="single", max_features=None, max_conditions=3, n_rules=30),
    "boomer partial": boomer(head="partial", l1=0.2, loss="label-wise-squared-hinge"),
    "boomer sampled": boomer(instance_sampling="with-replacement", max_labels=3, pruning="irep"),
    "boomer beam": boomer(beam_width=3, post_optimization=wb.PostOptimization(rounds=1), n_rules=20),
    "boomer held out": boomer(early_stopping=wb.EarlyStopping(patience=20), calibration="both"),
    "boomer f1": boomer(loss="example-wise", predictor="f1"),
    "exact": boomer(search="exact"),
    "exact single": boomer(search="exact", head="single", instance_sampling="with-replacement"),
    "exact example-wise": boomer(search="exact", loss="example-wise", n_rules=15),
    "exact label bins": boomer(search="exact", loss="example-wise", label_bins=2, n_rules=30),
    "exact feature bins": boomer(search="exact", feature_bins=8, feature_binning="equal-width"),
    **{f"seco {name}": wb.SeCo.preset(name, n_rules=None if name == "default" else 40) for name in PRESETS},
    "seco default, limited": wb.SeCo(predicts="relevant", max_conditions=2, min_coverage=5, beam_width=2),
    "seco irep": covering(pruning="irep", post_optimization=wb.PostOptimization(rounds=1)),
    "seco decay": covering(covering=wb.Covering(decay=0.5), beam_width=2),
    "seco either": covering(
        "f-measure", predicts="either", heads=wb.Heads(approximate=True), label_conditions=True
    ),
    "rule selection": wb.RuleSelection(n_candidates=2000),
    "br": wb.baselines.BinaryRelevance(),
    "lp": wb.baselines.LabelPowerset(),
    "cc": wb.baselines.ClassifierChain(),
    "rakel": wb.baselines.RAkEL(disjoint=True),
}
ON_SCIKIT_LEARN = {"auto-boomer": wb.AutoBoomer("example_f1", max_rules=40)}
LEARNERS = ON_OUR_CORE | ON_SCIKIT_LEARN


def garden():
    """Weighted rows with numeric, nominal, rare and missing values."""
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.normal(size=(400, 5)), rng.integers(4, size=400), rng.random((400, 4)) < 0.08])
    signals = [X[:, 0] + X[:, 1], X[:, 1] * X[:, 2], (X[:, 5] == 2) - 0.6, 3 * X[:, 6] - X[:, 3] - 1]
    Y = (np.column_stack(signals) + rng.normal(scale=0.4, size=(400, 4)) > 0).astype(np.int32)
    X[:, [2, 5]] = np.where(rng.random((400, 2)) < 0.1, np.nan, X[:, [2, 5]])
    categories = [None] * 5 + [tuple("abcd")] + [None] * 4
    data = wb.Dataset(X, Y, [f"x{i}" for i in range(10)], list("wxyz"), categories, np.ones(400))
    return replace(data, weights=rng.integers(1, 4, size=400).astype(float))


@cache
def halves(name):
    if name == "garden":
        return garden().subset(np.arange(300)), garden().subset(np.arange(300, 400))
    folder = Path(os.environ["WORKBENCH_DATA"]) / name.replace("-", "/")
    return tuple(wb.load(next(folder.glob(f"*-{side}.arff*"))) for side in ("train", "test"))


def outcome(learner, dataset):
    train, test = halves(dataset)
    model = sklearn.clone(LEARNERS[learner]).set_params(random_state=0, progress=False).fit(train)
    rules = [
        [(c.feature, c.operator, c.value) for c in r.body] + list(r.head)
        for r in getattr(model, "rules_", [])
    ]
    probabilities = model.predict_proba(test)
    return {
        "n_rules": len(rules),
        "rules": digest(rules),
        "predictions": digest(model.predict(test).tolist()),
        # A random projection notices any change of a score, yet allows for the last digits of BLAS.
        "scores": float((probabilities * np.random.default_rng(0).random(probabilities.shape)).sum()),
    }


def digest(values):
    return hashlib.sha256(json.dumps(values).encode()).hexdigest()[:12]


@pytest.mark.parametrize("learner", LEARNERS)
@pytest.mark.parametrize(
    "dataset", [DATASETS[0], *(pytest.param(d, marks=pytest.mark.slow) for d in DATASETS[1:])]
)
def test_results_are_as_recorded(learner, dataset, request):
    recorded = json.loads(RECORD.read_text(encoding="utf-8"))
    if dataset != "garden":
        request.getfixturevalue("data_folder")
    if learner in ON_SCIKIT_LEARN and recorded["scikit-learn"] != sklearn.__version__:
        pytest.skip(f"recorded with scikit-learn {recorded['scikit-learn']}")
    expected = recorded[f"{learner} on {dataset}"]
    assert outcome(learner, dataset) == expected | {"scores": pytest.approx(expected["scores"], rel=1e-9)}


if __name__ == "__main__":
    found = {
        f"{learner} on {dataset}": outcome(learner, dataset) for dataset in DATASETS for learner in LEARNERS
    }
    lines = (
        f"{json.dumps(k)}: {json.dumps(v)}"
        for k, v in ({"scikit-learn": sklearn.__version__} | found).items()
    )
    RECORD.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")
