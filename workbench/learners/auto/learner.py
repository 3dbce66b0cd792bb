"""BOOMER that chooses its own parameters."""

import math
from dataclasses import KW_ONLY, asdict, dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from workbench.common.cancelling import is_cancelled, not_cancelled
from workbench.common.parameters import Count, Positive, Seed
from workbench.common.supervisor import Supervisor
from workbench.data.dataset import Dataset
from workbench.data.splits.folds import count_units
from workbench.learners.additive import AdditiveLearner
from workbench.learners.auto import candidates
from workbench.learners.auto.blend import blend_weights, blended, summed_rules
from workbench.learners.auto.candidates import Booster, Candidate, InnerFolds, Parameters
from workbench.learners.auto.decisions import TARGETS, UNTUNED, Decision, Target, tune
from workbench.learners.auto.posterior import predictor_for
from workbench.learners.boomer.labelsets import completed
from workbench.learners.boomer.learner import Boomer
from workbench.learners.boomer.predictor import Predictor
from workbench.learners.boomer.settings import BoostingSettings
from workbench.learners.boomer.training import boost
from workbench.rules import RuleSet
from workbench.rules.application import summed_scores
from workbench.rules.editing import NEW

FEWEST_EXAMPLES = 10  # with fewer, validation would tell nothing
PLANNED_SHARE = 0.85  # of a time limit; the rest is a margin for the refit
SHOWN = ("loss", "head", "shrinkage", "l1", "l2", "max_features", "sample_size", "n_rules")


@dataclass(eq=False, repr=False)
class AutoBoomer(AdditiveLearner):
    """Boosted rules that are tuned for a measure, on the training data alone.

    Seven `Boomer` models that differ in loss, heads, shrinkage, regularisation and sampling are
    cross-validated, each up to its best number of rules. Those that help are weighed, refitted on all
    examples and summed into one list of rules. From 3,000 examples on, the default `Boomer` is an eighth.
    Choose `Boomer` itself for a smaller model or a quicker fit.

    Parameters
    ----------
    target : {"hamming_loss", "subset_01_loss", "micro_f1", "example_f1"}, default="hamming_loss"
        The measure that `predict` aims at. One fit prepares all four, so it may be changed afterwards.
    time_limit : float or None, default=None
        Seconds for the fit, which then tries fewer rules and candidates if it must. The model then depends
        on the machine's speed.
    max_rules : int, default=4000
        The most rules of one candidate. Time and the model's size grow in proportion; raise it if
        `report` shows that the candidates with most weight reach it.
    n_jobs : int or None, default=None
        Threads; None is one and -1 is all. They never change the model.
    random_state : int, RandomState or None, default=None
        Seeds the folds and all sampling.
    progress : bool, default=True
        Counts the rules learned, once a fit has taken two seconds.

    Attributes
    ----------
    rules_ : RuleSet
        The rules, the default rule first. Their scores are log-odds.
    choices_ : list of dict
        For each candidate that was tried: its "parameters" of `Boomer`, its "weight" in the sum, its
        held-out "brier_score", and whether it was "refitted" on all examples.
    decisions_ : dict
        For each target: the `predictor`, its `threshold` and its `validation_score`.

    Examples
    --------
    >>> import workbench as wb
    >>> model = wb.AutoBoomer("micro_f1", max_rules=50, random_state=0).fit(wb.load("yeast", split="train"))
    >>> model.decisions_["micro_f1"].predictor
    'marginals'
    """

    target: Target = "hamming_loss"
    _: KW_ONLY
    time_limit: Positive | None = None
    max_rules: Count = 4000
    n_jobs: int | None = None
    random_state: Seed = None
    progress: bool = True

    def predict(self, X: Any) -> np.ndarray:
        """Return 0 or 1 for each example and label, in the way that was chosen for `target`."""
        return self._predictions(self._scores(X))

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return the probability that each label is relevant to each example, whatever the target."""
        return self._marginals(self._scores(X))

    def report(self) -> str:
        """Return what was chosen, as text to print."""
        check_is_fitted(self)
        self._check_parameters()
        decision = self.decisions_[self.target]
        defaults = Boomer().get_params() | {"sample_size": 1.0, "shrinkage": "auto", "l2": "auto"}
        table = pd.DataFrame(
            {name: (defaults | choice["parameters"])[name] for name in SHOWN}
            | {"brier_score": choice["brier_score"], "weight": round(choice["weight"], 2)}
            for choice in self.choices_
        )
        used = [choice for choice in self.choices_ if choice["weight"]]
        lines = [
            f"{len(self.rules_):,} rules, summed from {len(used)} of {len(table)} candidates:",
            table.to_string(index=False, formatters={"brier_score": "{:.4f}".format}, na_rep="-"),
            f"For {self.target} it predicts {decision}.",
        ]
        if decision.validation_score is None and self.choices_[0]["brier_score"] is not None:
            lines.append("The rules have been edited since.")
        elif decision.validation_score is None:
            lines.append(f"Nothing was tuned: that takes {FEWEST_EXAMPLES} examples, in more than one group.")
        else:
            lines.append(f"That scored {decision.validation_score:.4f} on the folds on which it was chosen.")
        if not all(choice["refitted"] for choice in used):
            lines.append(
                "The fit was cut short: some candidates have learned from part of the examples only."
            )
        return "\n".join(lines)

    def _way(self) -> tuple[str, float | None, str]:
        return self.decisions_[self.target].predictor, self.decisions_[self.target].threshold, "auto"

    def _learns_from_missing_labels(self) -> bool:
        return True

    def _learn(self, data: Dataset, supervisor: Supervisor) -> None:
        # The candidates' penalties are meant for weights of about 1.
        relative = data.weights / data.weights.max()
        data = replace(data, weights=np.maximum(relative / relative.mean(), 1e-30))
        booster = Booster(self.schema_, self._draw_seed(), self._n_threads(), supervisor)
        can_validate = data.n_examples >= FEWEST_EXAMPLES and count_units(data) > 1
        learn = self._tune if can_validate else self._take_defaults
        supervisor.run(lambda: learn(data, booster), done=lambda: booster.rules_learned)

    def _tune(self, data: Dataset, booster: Booster) -> None:
        folds = InnerFolds.of(data, booster.seed)
        seconds = PLANNED_SHARE * folds.search_share() * (self.time_limit or math.inf)
        tried = candidates.search(folds, booster, self.max_rules, booster.supervisor.started + seconds)
        scores = np.array([candidate.scores for candidate in tried])
        factors = blend_weights(scores, folds.Y, folds.weights)
        labelled = data
        if np.isnan(data.Y).any():  # the predictor needs whole labelsets; it is judged on known labels only
            rough = summed_rules([candidate.rules for candidate in tried], factors)
            labelled = _completed(data, rough)
            folds = replace(folds, parts=[(_completed(part, rough), held) for part, held in folds.parts])
        with not_cancelled():
            self.predictor_, self.decisions_ = tune(labelled, folds, blended(scores, factors))
        self._refit(tried, factors, data, booster)

    def _refit(self, tried: list[Candidate], factors: np.ndarray, data: Dataset, booster: Booster) -> None:
        """Once the fit is cancelled, a candidate's rules from the first fold stand in."""
        self.choices_ = [
            _choice(c.settings, factor, c.error) for c, factor in zip(tried, factors, strict=True)
        ]
        order, models = np.argsort(-factors, kind="stable")[: np.count_nonzero(factors)], []
        for at in order:
            rules, settings = tried[at].rules, tried[at].settings
            if not is_cancelled():
                refitted = booster.grow(settings, data).log_odds(settings)
                if not is_cancelled():
                    rules, self.choices_[at]["refitted"] = refitted, True
            models.append(rules)
        self._rules = summed_rules(models, factors[order])

    def _take_defaults(self, data: Dataset, booster: Booster) -> None:
        settings = {"n_rules": min(self.max_rules, candidates.FEWEST_RULES)}
        self._rules = summed_rules([booster.grow(settings, data).log_odds(settings)], np.ones(1))
        self.choices_ = [_choice(settings, 1, None) | {"refitted": True}]
        self.predictor_, self.decisions_ = predictor_for(_completed(data, self.rules_), 0), dict(UNTUNED)

    def _learn_around(self, fixed: RuleSet, data: Dataset, supervisor: Supervisor) -> None:
        """Go on as the candidate of most weight would, under the loss whose scores are log-odds."""
        best = max(self.choices_, key=lambda choice: choice["weight"])["parameters"]
        settings = BoostingSettings(**best | {"loss": "label-wise", "n_rules": len(fixed) + best["n_rules"]})
        rules, _ = boost(
            settings, data, self.schema_, self._draw_seed(), self._n_threads(), supervisor, fixed, True
        )
        self._follow_edit(np.full(len(rules), NEW))
        # The core has rounded the fixed scores, which blending made, to single precision.
        start = rules.head_starts[int(all(rule.body for rule in fixed))]
        rules.scores[start : start + len(fixed.scores)] = fixed.scores
        self._rules = rules

    def _follow_edit(self, origins: np.ndarray) -> None:
        self.decisions_ = {name: replace(d, validation_score=None) for name, d in self.decisions_.items()}

    def _state(self) -> dict[str, Any]:
        decisions = {target: asdict(decision) for target, decision in self.decisions_.items()}
        return {"choices": self.choices_, "decisions": decisions, "predictor": self.predictor_.to_json()}

    def _restore(self, state: dict[str, Any]) -> None:
        super()._restore(state)
        self.predictor_ = Predictor.from_json(state["predictor"], len(self.schema_.label_names))
        self.decisions_ = {target: Decision.from_json(state["decisions"][target]) for target in TARGETS}
        self.choices_ = [
            _choice(stored["parameters"], stored["weight"], stored["brier_score"])
            | {"refitted": bool(stored["refitted"])}
            for stored in state["choices"]
        ]
        for choice in self.choices_:
            Boomer(**choice["parameters"])._check_parameters()


def _completed(data: Dataset, rules: RuleSet) -> Dataset:
    return replace(data, Y=completed(data.Y, summed_scores(rules, data.X)))


def _choice(settings: Parameters, weight: float, error: float | None) -> dict[str, Any]:
    brier_score = None if error is None else float(error)
    return {"parameters": settings, "weight": float(weight), "brier_score": brier_score, "refitted": False}
