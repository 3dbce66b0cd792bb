"""BOOMER: gradient-boosted multi-label rules."""

import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from numbers import Integral
from typing import Any, Self

import numpy as np

from workbench._core.boosting.gradients import SurrogateLoss
from workbench.common.parameters import Positive, Seed
from workbench.common.supervisor import Supervisor
from workbench.data.dataset import Dataset
from workbench.data.schema import Schema, as_dataset, has_names
from workbench.data.tables.words import with_training_words
from workbench.learners.additive import AdditiveLearner
from workbench.learners.boomer.defaults import is_constrained
from workbench.learners.boomer.predictor import Predictor
from workbench.learners.boomer.settings import BoostingSettings
from workbench.learners.boomer.training import boost, calibrated, fit_predictor
from workbench.learners.constraints import check_kept
from workbench.rules import RuleSet
from workbench.rules.application import summed_scores
from workbench.rules.storage import numbers, whole_numbers


@dataclass(eq=False, repr=False, kw_only=True)
class Boomer(AdditiveLearner, BoostingSettings):
    """Gradient-boosted multi-label rules (Rapp, chapter 6, Algorithm 6).

    Where a parameter takes a count or a share, an int is a count and a float is a share.
    The fast search fills in open parameters by the data's shape, and the exact one as the thesis does.

    Parameters
    ----------
    loss : str, default="label-wise"
        "label-wise" is the logistic loss that aims at Hamming loss, and "example-wise" the one that aims at
        subset 0/1 loss. Append "-squared-hinge" or "-squared-error" to either for those losses.
    head : {"complete", "single", "partial"}, default="complete"
        The labels that a rule scores. Complete heads learn the most per rule; the others are easier to read.
    n_rules : int or None, default=None
        The most rules, the default rule included. None is at most 1000 for a small table, else more.
    shrinkage : float or None, default=None
        The learning rate. None is 0.27 to 0.7. Lower it and raise `n_rules` for a little more accuracy.
    l2 : float or None, default=None
        Pulls the scores of rules that cover few examples towards zero. None is 0.4 to 20; noise needs more.
    search : {"fast", "exact"}, default="fast"
        "fast" tries the thresholds between bins, and rates them by the Hessian's diagonal. It also tests
        for missing values, and for sets and ranges of categories. "exact" is the thesis's algorithm: every
        midpoint, and (6.13) solved for each.
    label_bins : int, float or None, default=None
        Chapter 8: labels share their scores in this many bins, half of them negative; or in this share of
        the number of labels for each sign. It speeds up the exact search under an example-wise loss.
    l1 : float, default=0.0
        Sets the scores of labels with small gradients to zero.
    damping : bool, default=True
        Shortens steps that are too long, so that no rule raises the training loss. The thesis does not.
    default_rule : bool, default=True
        Whether the first rule covers everything.
    head_size : int, float or None, default=None
        The labels in a partial head. None chooses them for each rule, by `head_threshold`.
    head_threshold : float, default=0.1
        A partial head then takes each label that gains at least this share of what the best label gains.
    feature_bins : int, float or None, default=None
        Section 7.2: bins per feature, or a share of its distinct values. None is 32 to 224 for the fast
        search, and no binning for the exact one.
    feature_binning : {"quantile", "equal-frequency", "equal-width"}, default="quantile"
        The last two are the thesis's. "quantile" is equal-frequency binning in which a very common value
        takes up only one bin.
    instance_sampling : str or None, default=None
        Grows each rule on a sample of the examples: "with-replacement" (as in the thesis's experiments),
        "without-replacement", "stratified-labels" or "stratified-labelsets".
    sample_size : int, float or None, default=None
        None draws as many examples as there are with replacement, and two thirds of them without.
    max_features : {"auto", "log2", "sqrt"}, int, float or None, default="auto"
        Features drawn for each refinement; "log2" is the thesis's. None tries all, which suits small models.
        "auto" draws fewer, and mostly among those that tell most at the time.
    retained_features : list of str or int, or None, default=None
        Features that every refinement tries besides the drawn ones.
    forbidden_features : dict or None, default=None
        By label, the features that may have no bearing on it: `{"urgent": ["plan", "note"]}`.
    monotonic : dict or None, default=None
        By label, the features that its score only rises or falls with: `{"urgent": {"wait": "rising"}}`.
        It needs a label-wise loss.
    max_labels : int, float or None, default=None
        Labels drawn for each rule; None is all.
    label_sampling : {"random", "round-robin"}, default="random"
        How those labels are drawn.
    max_conditions : int or None, default=None
        The longest body. None sets no bound, but 4 on text under `max_features="auto"`.
    min_coverage : int or float, default=1
        The fewest examples of its sample that a rule must cover.
    min_gain : float or None, default=None
        The share by which a further condition must improve a rule, unless its feature is binary, or has one
        value in over 90% of the examples, as a word's weight has. None is 0 for the exact search. For the
        fast one it is between 0.0125 and 0.05.
    max_head_refinements : int or None, default=1
        The labels of a single or partial head are settled after this many conditions; None is never.
    recalculate_heads : bool, default=True
        Takes a rule's scores from all training examples, and not only from its sample.
    beam_width : int, default=1
        Bodies of each length that the search follows up. Time grows in proportion.
    resample_in_beam : bool, default=False
        Whether each body in the beam gets its own sample of features.
    pruning : {"irep"} or None, default=None
        Cuts each body back on the examples outside its sample; needs `instance_sampling`.
    time_limit : float or None, default=None
        Seconds after which learning stops. The model then depends on the machine's speed.
    early_stopping : EarlyStopping or None, default=None
        Stops, or cuts the model back, by the loss on the holdout set.
    post_optimization : PostOptimization or None, default=None
        Relearns each rule in the context of the others.
    holdout : float, default=0.2
        The share of the examples kept from training, if `early_stopping` or `calibration` needs them.
    holdout_sampling : {"stratified-labels", "stratified-labelsets", "random"}, default="stratified-labels"
        How they are chosen.
    predictor : {"auto", "label-wise", "labelset", "marginals", "mode", "f1"}, default="auto"
        "label-wise" takes each score's sign (6.31), and "labelset" the known labelset of least loss (6.32);
        "auto" picks the one that suits the loss. "marginals" cuts `predict_proba` at `threshold`, "mode" is
        the most probable known labelset, and "f1" maximises the expected example-wise F1.
    threshold : float, default=0.5
        For `predictor="marginals"`. Lower it for more recall.
    probabilities : {"auto", "label-wise", "labelsets"}, default="auto"
        Whether a label's probability comes from its own score, or from the known labelsets that hold it.
        "auto" takes the first for a label-wise loss and the second otherwise.
    calibration : {"labels", "labelsets", "both"} or None, default=None
        Which probabilities to calibrate, by isotonic regression on the holdout set.
    warm_start : bool, default=False
        `fit` keeps the present rules, and adds more until there are `n_rules`.
    n_jobs : int or None, default=None
        Threads; None is one and -1 is all. They are used only where they pay, and never change the model.
    random_state : int, RandomState or None, default=None
        Seeds all sampling.
    progress : bool, default=True
        Shows a progress bar once a fit has taken two seconds.

    Attributes
    ----------
    rules_ : RuleSet
        The rules, the default rule first.
    labelsets_ : array
        The labelsets of the training data, which are the columns of `predict_labelset_proba`.
    n_completed_ : int
        The training rows whose missing labels were guessed for `labelsets_`. The rules learn from no guess.
    holdout_losses_ : dict
        With `early_stopping`, the mean loss on the holdout set by number of rules.

    Examples
    --------
    >>> import workbench as wb
    >>> model = wb.Boomer(n_rules=50, random_state=0).fit(wb.load("yeast", split="train"))
    >>> model.predict(wb.load("yeast", split="test")).shape
    (917, 14)
    """

    time_limit: Positive | None = None
    warm_start: bool = False
    n_jobs: int | None = None
    random_state: Seed = None
    progress: bool = True

    _SQL_ADVICE = (
        'It can say predictor="label-wise", and predictor="marginals" with probabilities="label-wise"; '
        "neither needs a new fit. Or use to_python()."
    )

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None, groups: Any = None) -> Self:
        if self.warm_start and self.__sklearn_is_fitted__():
            self._check_parameters()
            self._check_warm_start(
                Schema.of(with_training_words(as_dataset(X, y, sample_weight)), named=has_names(X))
            )
        elif not self.__sklearn_is_fitted__():  # a failed fit may have left the rules of other data
            self.__dict__.pop("_rules", None)
        return super().fit(X, y, sample_weight, groups)

    @property
    def labelsets_(self) -> np.ndarray:
        return self.predictor_.labelsets

    @property
    def n_completed_(self) -> int:
        return self.predictor_.n_completed

    def predict(self, X: Any) -> np.ndarray:
        """Return 0 or 1 for each example and label, as `predictor` says."""
        return self._predictions(self._scores(X))

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return the probability that each label is relevant to each example."""
        return self._marginals(self._scores(X))

    def predict_labelset_proba(self, X: Any) -> np.ndarray:
        """Return, for each example, the probability of each row of `labelsets_`."""
        scores = self._scores(X)
        return self.predictor_.joint(scores)

    def staged_decision_function(self, X: Any, stages: Iterable[int] | None = None) -> Iterator[np.ndarray]:
        """Yield the scores of the first so many rules, for each count in `stages`, in one pass.

        The counts must ascend, and default to all. Past the last rule the scores stay as they are.
        """
        return map(self._like_target, self._staged_scores(X, stages))

    def staged_predict(self, X: Any, stages: Iterable[int] | None = None) -> Iterator[np.ndarray]:
        """Like `staged_decision_function`, for `predict`."""
        return map(self._predictions, self._staged_scores(X, stages))

    def staged_predict_proba(self, X: Any, stages: Iterable[int] | None = None) -> Iterator[np.ndarray]:
        """Like `staged_decision_function`, for `predict_proba`."""
        return map(self._marginals, self._staged_scores(X, stages))

    def _staged_scores(self, X: Any, stages: Iterable[int] | None) -> Iterator[np.ndarray]:
        features = self._features(X)
        counts = list(range(1, len(self.rules_) + 1) if stages is None else stages)
        if not all(isinstance(n, Integral) and n >= 0 for n in counts) or counts != sorted(counts):
            raise ValueError(f"stages must be numbers of rules in ascending order, but they are {counts}.")
        scores = np.zeros((features.shape[0], len(self.schema_.label_names)))
        for done, count in zip([0, *counts], counts, strict=False):
            scores = scores + summed_scores(self.rules_[done:count], features, self._n_threads())
            yield scores.copy()

    def _way(self) -> tuple[str, float | None, str]:
        return self.predictor, self.threshold, self.probabilities

    def _check_parameters(self) -> None:
        super()._check_parameters()
        conflicts = {
            "monotonic needs a label-wise loss": bool(self.monotonic)
            and not SurrogateLoss(self.loss).is_decomposable,
            "through labelsets, other labels' features would bear on a constrained label. "
            'Set predictor="label-wise" and probabilities="label-wise"': is_constrained(self)
            and self._couples_labels(),
            "label_bins needs an example-wise loss: a label-wise one has no linear system to shrink": (
                self.label_bins is not None and SurrogateLoss(self.loss).is_decomposable
            ),
            "label_bins needs heads of several labels": self.label_bins is not None and self.head == "single",
            'head_size needs head="partial"': self.head_size is not None and self.head != "partial",
            "sample_size needs instance_sampling": self.sample_size is not None
            and not self.instance_sampling,
            "pruning needs instance_sampling: it prunes on the examples that were not drawn": (
                self.pruning is not None and not self.instance_sampling
            ),
            'threshold needs predictor="marginals"': self.threshold != 0.5 and self.predictor != "marginals",
        }
        for message, applies in conflicts.items():
            if applies:
                raise ValueError(f"Boomer: {message}.")

    def _couples_labels(self) -> bool:
        own = ("label-wise", "auto") if SurrogateLoss(self.loss).is_decomposable else ("label-wise",)
        return self.predictor not in (*own, "marginals") or self.probabilities not in own

    def _check_constraints(self, rules: RuleSet) -> None:
        check_kept(rules, self.forbidden_features, self.monotonic)

    def _check_warm_start(self, schema: Schema) -> None:
        self._check_constraints(self.rules_)
        if schema != self.schema_ or (self.schema_.is_ordered & ~schema.is_ordered).any():
            raise ValueError("A warm start needs the features, categories and labels of the earlier fit.")
        if self.loss != self.predictor_.loss_name:
            raise ValueError(
                f"A warm start needs the loss of the earlier fit, {self.predictor_.loss_name!r}."
            )
        if self.n_rules is not None and self.n_rules < len(self.rules_):
            raise ValueError(f"A warm start needs n_rules of at least the {len(self.rules_)} present rules.")
        had_holdout = self.holdout_losses_ or self.predictor_.label_curves or self.predictor_.labelset_curves
        if (self.early_stopping or self.calibration) and not had_holdout:
            raise ValueError(
                "A warm start needs a holdout set that the present rules have not learned from, and the "
                "earlier fit kept none. Set early_stopping or calibration from the first fit on."
            )

    def _learns_from_missing_labels(self) -> bool:
        return True

    def _learn(self, data: Dataset, supervisor: Supervisor) -> None:
        earlier = getattr(self, "rules_", None) if self.warm_start else None
        if earlier is None:  # a warm start keeps its seed, and so its holdout set
            self.seed_ = self._draw_seed()
        self._boost(data, supervisor, earlier)

    def _learn_around(self, fixed: RuleSet, data: Dataset, supervisor: Supervisor) -> None:
        self._boost(data, supervisor, fixed, are_fixed=True)

    def _follow_edit(self, origins: np.ndarray) -> None:
        self.holdout_losses_: dict[int, float] = {}

    def _renewed(self, data: Dataset) -> Self:
        model = super()._renewed(data)
        model.predictor_ = calibrated(
            self.predictor_, BoostingSettings.of(self), data, self.seed_, self.rules_
        )
        return model

    def _boost(
        self, data: Dataset, supervisor: Supervisor, earlier: RuleSet | None, are_fixed: bool = False
    ) -> None:
        settings = BoostingSettings.of(self)
        self._rules, self.holdout_losses_ = boost(
            settings, data, self.schema_, self.seed_, self._n_threads(), supervisor, earlier, are_fixed
        )
        self.predictor_ = fit_predictor(settings, data, self.seed_, self.rules_)
        asks_for_labelsets = self.predictor in ("labelset", "mode", "f1") or self.probabilities == "labelsets"
        if self.n_completed_ and (asks_for_labelsets or self.predictor_.labelset_share):
            warnings.warn(
                f"Boomer predicts whole labelsets, but {self.n_completed_:,} of {data.n_examples:,} rows "
                "have missing labels. Its rules learned from the known labels alone; for `labelsets_`, the "
                "others were filled in from rows that agree, or else from the rules.",
                stacklevel=1,
            )

    def _state(self) -> dict[str, Any]:
        losses = {"sizes": list(self.holdout_losses_), "losses": list(self.holdout_losses_.values())}
        return {"seed": self.seed_, "predictor": self.predictor_.to_json(), "holdout": losses}

    def _restore(self, state: dict[str, Any]) -> None:
        super()._restore(state)
        self.seed_ = int(whole_numbers({"seed": [state["seed"]]}, "seed")[0])
        self.predictor_ = Predictor.from_json(state["predictor"], len(self.schema_.label_names))
        sizes = whole_numbers(state["holdout"], "sizes")
        losses = numbers(state["holdout"], "losses", len(sizes))
        self.holdout_losses_ = dict(zip(sizes.tolist(), losses.tolist(), strict=True))
