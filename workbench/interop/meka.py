"""MEKA's classifiers as scikit-learn estimators."""

import re
import warnings
from typing import Any

import numpy as np

from workbench.data.dataset import Dataset
from workbench.interop.java import Java, JavaError, Options, honouring_weights, java_session, option_words
from workbench.interop.meka_output import parse_output
from workbench.learners.estimator import MultiLabelClassifier

_RESERVED = (
    "-t -T -d -l -C -x -x-out-dir -i -h -threshold -verbosity -predictions -no-eval "
    "-split-percentage -split-number"
)
_ALL_DECIMALS = "22"  # MEKA prints scores with `verbosity - 5` decimals
_REPORT = "== Evaluation Info"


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
    threshold : float, default=0.5
        A label is predicted if its score is at least this. MEKA's own default tunes the threshold on the
        test scores, so that one example's prediction depends on the others; that is never used.
    timeout : float or None, default=3600
        Seconds after which Java is stopped.

    Attributes
    ----------
    description_ : str
        The model as MEKA prints it, for the classifiers that do.
    """

    def __init__(
        self,
        classifier: str = "BR",
        base: str | None = None,
        *,
        options: Options = (),
        base_options: Options = (),
        threshold: float = 0.5,
        timeout: float | None = 3600,
    ) -> None:
        self.classifier = classifier
        self.base = base
        self.options = options
        self.base_options = base_options
        self.threshold = threshold
        self.timeout = timeout

    def _check_parameters(self) -> None:
        if isinstance(self.threshold, str) or not 0 <= self.threshold <= 1:
            raise ValueError(f"threshold must be a number from 0 to 1, not {self.threshold!r}.")

    def _train(self, data: Dataset) -> None:
        with java_session("meka", self.timeout) as java:
            self.class_name_ = java.full_name(self.classifier, "meka.classifiers.multilabel")
            options, model = self._options(java, weighted=(data.weights != 1).any()), java.folder / "model"
            train = java.write(data, "train")
            # MEKA describes a model only after a test, so it gets one training row.
            probe = java.write(data.subset([data.weights.argmax()]), "probe")
            arguments = ["-t", train, "-T", probe, "-d", model, "-threshold", "0.5", *options]
            printed = java.run(self.class_name_, *arguments, creates=model, prints=_REPORT)
            output = parse_output(printed, self.class_name_)
            self.serialized_, self.description_, self.voters_ = (
                model.read_bytes(),
                output.model,
                output.voters,
            )
        if self.voters_ is not None and not self.voters_.all():
            unseen = [name for name, count in zip(data.label_names, self.voters_, strict=True) if not count]
            warnings.warn(
                f"RAkEL drew no subset with {unseen}, so it never predicts them. Raise -M.", stacklevel=2
            )

    def predict(self, X: Any) -> np.ndarray:
        """Return 0 or 1 for each example and label."""
        return self._like_target((self._scores(X) >= self.threshold).astype(np.int64))

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return MEKA's scores, cut to [0, 1]. RAkEL's vote counts become shares of the possible votes."""
        return self._like_target_proba(self._scores(X))

    def _scores(self, X: Any) -> np.ndarray:
        features, schema = self._features(X), self.schema_
        blank = np.zeros((features.shape[0], len(schema.label_names)), dtype=int)
        if not len(blank):
            return blank.astype(np.float64)
        names = schema.feature_names, schema.label_names
        data = Dataset(features, blank, *names, schema.categories, np.ones(len(blank)))
        with java_session("meka", self.timeout) as java:
            model = java.folder / "model"
            model.write_bytes(self.serialized_)
            # No -t here: given a training file, MEKA silently fits the loaded model anew.
            arguments = ["-l", model, "-T", java.write(data, "test"), "-threshold", "0.5"]
            printed = java.run(self.class_name_, *arguments, "-verbosity", _ALL_DECIMALS, prints=_REPORT)
        scores = parse_output(printed, self.class_name_).scores
        if scores is None or scores.shape != blank.shape or np.isnan(scores).any():
            raise JavaError(f"{self.class_name_} did not score every label of the {len(blank)} examples.")
        return np.clip(scores if self.voters_ is None else scores / np.maximum(self.voters_, 1), 0, 1)

    def _options(self, java: Java, weighted: bool) -> list[str]:
        words, base_words = option_words(self.options, _RESERVED), option_words(self.base_options)
        if (self.base is not None or base_words) and ("-W" in words or "--" in words):
            raise ValueError("Name the base learner either with `base` or with -W in `options`, not both.")
        if self.base is None and base_words:
            raise ValueError("base_options needs a `base`.")
        if self.base is not None:
            package = "meka.classifiers.multilabel" if ".meta." in self.class_name_ else "weka.classifiers"
            base = java.full_name(self.base, package)
            if weighted and base.startswith("weka."):
                base, base_words = honouring_weights(base, base_words)
            words += ["-W", base, "--", *base_words]
        if any(re.search(r"\.RAkEL\b", word) for word in words):
            raise ValueError("RAkEL gives vote counts, which a meta method would take for probabilities.")
        return words
