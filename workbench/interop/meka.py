"""MEKA's classifiers as scikit-learn estimators."""

import warnings
from contextlib import suppress
from math import comb
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.utils.metaestimators import available_if

from workbench.baselines.missing_labels import ON_COMPLETE_ROWS
from workbench.data.dataset import Dataset, Matrix
from workbench.interop.java import Java, JavaError, LastAnswer, Options, java_session
from workbench.interop.meka_commands import Command, read_command
from workbench.interop.meka_methods import Method, Scores, pair_margins
from workbench.interop.meka_output import MekaOutput, parse_output
from workbench.interop.meka_repairs import (
    bears_trial,
    check_method,
    needs_whole_labelsets,
    repaired_command,
    usable_examples,
)
from workbench.interop.weka_rules import rule_counts
from workbench.learners.estimator import MultiLabelClassifier
from workbench.learners.thresholds import cardinality_threshold

_ALL_DECIMALS = "22"  # MEKA prints scores with `verbosity - 5` decimals
_PRINT_ALL_MODELS = "BR CC BaggingML BaggingMLdup EnsembleML"
_TUNED_ON_TEST_SCORES = ("PCut1", "PCutL")
_REPORT = "== Evaluation Info"


def _only_ranks(model: "Meka") -> bool:
    return model._method().scores in (Scores.RANKS, Scores.PAIR_VOTES)


class Meka(MultiLabelClassifier):
    """Any multi-label classifier of MEKA. It needs Java and the jars that `workbench jars` fetches.

    Parameters
    ----------
    classifier : str, default="BR"
        A class name, in full or short: "CC", "RAkEL", "meta.BaggingML". Or a usual name: "LP", "ECC", "EBR",
        "EPS", "MLkNN", "CLR". Or a pasted command line, whose files, splits and outputs are ignored.
    base : str, optional
        Its base learner (`-W`), such as "JRip"; or a MEKA classifier, for a meta method. By default MEKA's
        choice, which is mostly J48.
    options, base_options : list of str, or str, optional
        Their options as MEKA prints them: `["-k", "2"]` or `"-k 2"`.
    threshold : float, optional
        A label is predicted if its score is at least this. By default that is 0.5 for probabilities and
        shares of votes. Scores that only rank are cut where the training data gets its own number of labels,
        and CLR decides for itself. Nothing is tuned on the test scores, as MEKA's default is.
    timeout : float or None, default=3600
        Seconds after which Java is stopped.

    Attributes
    ----------
    description_ : str
        The model as MEKA prints it, for the classifiers that do.
    threshold_ : float or None
        The threshold in use; None where CLR decides.
    n_rules_, n_conditions_ : int or None
        Summed over all models, for BR, CC and their ensembles over JRip, PART, OneR or DecisionTable.
    """

    serialized_: bytes | None

    def __init__(
        self,
        classifier: str = "BR",
        base: str | None = None,
        *,
        options: Options = (),
        base_options: Options = (),
        threshold: float | None = None,
        timeout: float | None = 3600,
    ) -> None:
        self.classifier = classifier
        self.base = base
        self.options = options
        self.base_options = base_options
        self.threshold = threshold
        self.timeout = timeout

    def predict(self, X: Any) -> np.ndarray:
        """Return 0 or 1 for each example and label."""
        return self._like_target((self._margins(X) >= 0).astype(np.int64))

    @available_if(lambda model: not _only_ranks(model))
    def predict_proba(self, X: Any) -> np.ndarray:
        """Return MEKA's probabilities, or its vote counts as shares of the possible votes."""
        return self._like_target_proba(self._scores(self._features(X)))

    @available_if(_only_ranks)
    def decision_function(self, X: Any) -> np.ndarray:
        """Return by how much scores that are no probabilities exceed the threshold."""
        return self._like_target(self._margins(X))

    def _check_parameters(self) -> None:
        threshold = self._threshold()
        if threshold is not None and not (isinstance(threshold, Real) and 0 <= float(threshold) <= 1):
            raise ValueError(f"threshold must be a number from 0 to 1, or None, not {threshold!r}.")
        if self.threshold is None and (pasted := self._read().threshold) in _TUNED_ON_TEST_SCORES:
            warnings.warn(
                f"-threshold {pasted} would be tuned on the test scores, so it is ignored. "
                'wb.Thresholded(..., method="cardinality") chooses one on the training data.',
                stacklevel=3,
            )

    def _threshold(self) -> Any:
        """Return the threshold that the user has given, as a parameter or else in a command line."""
        pasted = self._read().threshold
        if self.threshold is not None or pasted is None or pasted in _TUNED_ON_TEST_SCORES:
            return self.threshold
        with suppress(ValueError):
            return float(pasted)
        return pasted

    def _learns_from_missing_labels(self) -> bool:
        return True

    @property
    def _use_of_labels(self) -> str | None:
        return ON_COMPLETE_ROWS if needs_whole_labelsets(self._method()) else None

    def _train(self, data: Dataset) -> None:
        with java_session("meka", self.timeout) as java:
            self.method_ = method = self._method(java)
            check_method(method, data.n_labels)
            data = usable_examples(data, method)
            self._command = repaired_command(method, weighted=bool((data.weights != 1).any()))
            output = self._build(java, data)
        self.description_, self.voters_ = output.model, output.voters
        self._last = LastAnswer()
        layers = list(method.layers())
        base = layers[-1].base if all(layer.is_any(_PRINT_ALL_MODELS) for layer in layers) else None
        self.n_rules_, self.n_conditions_ = rule_counts(base.name if base else "", self.description_)
        if self.voters_ is not None and not self.voters_.all():
            unseen = [name for name, count in zip(data.label_names, self.voters_, strict=True) if not count]
            warnings.warn(
                f"RAkEL drew no subset with {unseen}, so it never predicts them. Raise -M.", stacklevel=2
            )
        self.threshold_ = self._threshold()
        if method.scores is Scores.PAIR_VOTES:
            alike = np.unique(data.Y, axis=1, return_counts=True)[1]
            self._n_pairs = comb(data.n_labels, 2) - sum(comb(count, 2) for count in alike)
        elif self.threshold_ is None and method.scores is Scores.RANKS:
            self.threshold_ = cardinality_threshold(self._ask(data.X), data.Y, data.weights)
        elif self.threshold_ is None:
            self.threshold_ = 0.5

    def _read(self, java: Java | None = None) -> Command:
        return read_command(self.classifier, self.base, self.options, self.base_options, java)

    def _method(self, java: Java | None = None) -> Method:
        return self._read(java).method

    def _build(self, java: Java, data: Dataset) -> MekaOutput:
        """Keep the model as MEKA saves it; or, if MEKA cannot, the data from which it can be built again."""
        command, model, train = self._command, java.folder / "model", java.write(data, "train")
        # MEKA describes a model only after a test, so it gets one training row.
        probe = java.write(data.subset([data.weights.argmax()]), "probe")
        is_quiet = not bears_trial(command)
        arguments = ["-t", train, "-T", probe, *["-no-eval"] * is_quiet, "-d", model, "-threshold", "0.5"]
        try:
            printed = java.run(command.name, *arguments, *command.words, creates=model)
            self.serialized_, self._training_file = model.read_bytes(), b""
        except JavaError as error:
            if "NotSerializableException" not in str(error):
                raise
            printed, self.serialized_, self._training_file = error.printed, None, train.read_bytes()
        return MekaOutput({}, {}, "") if is_quiet else parse_output(printed, command.name)

    def _margins(self, X: Any) -> np.ndarray:
        scores = self._scores(self._features(X))
        return pair_margins(scores, self._n_pairs) if self.threshold_ is None else scores - self.threshold_

    def _scores(self, features: Matrix) -> np.ndarray:
        scores = self._last.answer(features, self._ask)
        if self.method_.scores in (Scores.RANKS, Scores.PAIR_VOTES):
            return scores
        try:
            return self.method_.shares(scores, self.voters_)
        except ValueError as error:
            raise JavaError(f"{self.method_.name} failed: {error}.") from None

    def _ask(self, features: Matrix) -> np.ndarray:
        """Return the scores that MEKA prints for these rows."""
        schema, command = self.schema_, self._command
        blank = np.zeros((features.shape[0], len(schema.label_names)), dtype=int)
        if not len(blank):
            return blank.astype(np.float64)
        names = schema.feature_names, schema.label_names
        data = Dataset(features, blank, *names, schema.categories, np.ones(len(blank)))
        with java_session("meka", self.timeout) as java:
            arguments = ["-T", java.write(data, "test"), "-threshold", "0.5", "-verbosity", _ALL_DECIMALS]
            printed = java.run(command.name, *arguments, *self._model_arguments(java.folder), prints=_REPORT)
        scores = parse_output(printed, command.name).scores
        if scores is None or scores.shape != blank.shape or np.isnan(scores).any():
            raise JavaError(f"{self.method_.name} did not score every label of the {len(blank)} examples.")
        return scores

    def _model_arguments(self, folder: Path) -> list[object]:
        if self.serialized_ is None:
            (folder / "train.arff").write_bytes(self._training_file)
            return ["-t", folder / "train.arff", *self._command.words]
        # No -t here: given a training file, MEKA silently fits the loaded model anew.
        (folder / "model").write_bytes(self.serialized_)
        return ["-l", folder / "model"]
