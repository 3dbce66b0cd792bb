"""MEKA's classifiers as scikit-learn estimators."""

import warnings
from math import comb
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.utils.metaestimators import available_if

from workbench.baselines.missing_labels import ON_COMPLETE_ROWS
from workbench.data.dataset import Dataset, Matrix
from workbench.interop.java import Java, JavaError, LastAnswer, Options, java_session, option_words
from workbench.interop.meka_methods import Method, Scores, calibrated_threshold, pair_margins
from workbench.interop.meka_output import MekaOutput, parse_output
from workbench.interop.meka_repairs import (
    bears_trial,
    check_method,
    needs_whole_labelsets,
    repaired_command,
    usable_examples,
)
from workbench.learners.estimator import MultiLabelClassifier

_RESERVED = (
    "-t -T -d -l -C -x -x-out-dir -i -h -threshold -verbosity -predictions -no-eval "
    "-split-percentage -split-number"
)
# The evaluation takes the first of two such options, which is ours, and leaves the second to the classifier.
_OWN_THRESHOLD = {"HOMER": "-t", "ERFH": "-T", "MLCBMAD": "-threshold"}
_ALL_DECIMALS = "22"  # MEKA prints scores with `verbosity - 5` decimals
_REPORT = "== Evaluation Info"


def _only_ranks(model: "Meka") -> bool:
    return model._method().scores in (Scores.RANKS, Scores.PAIR_VOTES)


class Meka(MultiLabelClassifier):
    """Any multi-label classifier of MEKA. It needs Java and the jars that `workbench jars` fetches.

    Parameters
    ----------
    classifier : str, default="BR"
        A class name, in full or short: "LC", "CC", "RAkEL", "meta.BaggingML".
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
        threshold = self.threshold
        if threshold is not None and not (isinstance(threshold, Real) and 0 <= float(threshold) <= 1):
            raise ValueError(f"threshold must be a number from 0 to 1, or None, not {threshold!r}.")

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
        if self.voters_ is not None and not self.voters_.all():
            unseen = [name for name, count in zip(data.label_names, self.voters_, strict=True) if not count]
            warnings.warn(
                f"RAkEL drew no subset with {unseen}, so it never predicts them. Raise -M.", stacklevel=2
            )
        self.threshold_ = self.threshold
        if method.scores is Scores.PAIR_VOTES:
            alike = np.unique(data.Y, axis=1, return_counts=True)[1]
            self._n_pairs = comb(data.n_labels, 2) - sum(comb(count, 2) for count in alike)
        elif self.threshold is None and method.scores is Scores.RANKS:
            self.threshold_ = calibrated_threshold(self._ask(data.X), data.Y, data.weights)
        elif self.threshold is None:
            self.threshold_ = 0.5

    def _method(self, java: Java | None = None) -> Method:
        """Return what the parameters describe; with the jars at hand, by full class names."""

        def named(name: str, package: str) -> str:
            return java.full_name(name, package) if java else name

        name = named(self.classifier, "meka.classifiers.multilabel")
        reserved = set(_RESERVED.split()) - {_OWN_THRESHOLD.get(Method(name).short_name.upper(), "")}
        words, base_words = option_words(self.options, " ".join(reserved)), option_words(self.base_options)
        if (self.base is not None or base_words) and ("-W" in words or "--" in words):
            raise ValueError("Name the base learner either with `base` or with -W in `options`, not both.")
        if self.base is None and base_words:
            raise ValueError("base_options needs a `base`.")
        if self.base is not None:
            base = named(self.base, "meka.classifiers" if Method(name).wraps_meka else "weka.classifiers")
            words += ["-W", base, "--", *base_words]
        return Method.parse(name, words)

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
