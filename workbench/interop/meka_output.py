"""What MEKA prints: settings, measures, the model and, from `-verbosity 5` on, every prediction."""

import re
from dataclasses import dataclass

import numpy as np

from workbench.data.opening import DataError
from workbench.interop.meka_methods import Method, Scores

_HEADING = re.compile(r"^== ([A-Z][a-z]+ [A-Za-z]+).*$", re.MULTILINE)
_ROW = re.compile(r"\|\s*\d+ \[([^]]*)\] \[([^]]*)\]\s*")
_KEY_WIDTH = 31  # MEKA pads keys to this width, and some fill it


@dataclass(frozen=True, eq=False)
class MekaOutput:
    """One report. Unless its predictions were printed, `truth`, `scores` and `predictions` are None."""

    info: dict[str, str]
    numbers: dict[str, float]  # measures, sizes and times
    model: str
    truth: np.ndarray | None = None
    scores: np.ndarray | None = None
    decimals: int = 0
    predictions: np.ndarray | None = None  # printed in place of scores at verbosity 5

    @property
    def method(self) -> Method:
        """The classifier, which is nameless if MEKA loaded it from a file."""
        options = self.info.get("Options", "").strip("[]").split(", ")
        return Method.parse(self.info.get("Classifier", ""), options)

    @property
    def voters(self) -> np.ndarray | None:
        """For RAkEL, whose scores are raw vote counts: how many of its models know each label."""
        if self.method.scores is not Scores.SUBSET_VOTES:
            return None
        labels = [int(label) for label in re.findall(r"\d+", self.info.get("Additional Info", ""))]
        return np.bincount(labels, minlength=int(self.info["Number of labels (L)"])) if labels else None

    @property
    def thresholds(self) -> np.ndarray:
        """The threshold that MEKA used: one, or one per label."""
        return np.array(self.info.get("Threshold", "0.5").strip("[]").split(","), dtype=np.float64)

    @property
    def learner(self) -> str | None:
        """A short name, such as BR(J48)."""
        if "Classifier" not in self.info:
            return None
        names = [self.info["Classifier"], *re.findall(r"-W, ([\w.]+)", self.info.get("Options", ""))]
        return "(".join(name.rpartition(".")[2] for name in names) + ")" * (len(names) - 1)


def parse_output(text: str, source: object) -> MekaOutput:
    _, *parts = _HEADING.split(text)
    headings = parts[::2]
    sections = dict(zip(headings, parts[1::2], strict=True))
    if headings.count("Evaluation Info") > 1:
        raise DataError("it holds several MEKA runs. Save each in a file of its own.", source)
    if "Evaluation Info" not in sections:
        failure = re.search(r"^\S*(Exception|Error)\b.*", text, re.MULTILINE)
        cause = f"MEKA failed with {failure[0].strip()}" if failure else "it is cut short, or not from MEKA"
        raise DataError(f"there is no '== Evaluation Info': {cause}.", source)
    info = _pairs(sections["Evaluation Info"])
    if info.get("Type", "").startswith("MT"):
        raise DataError("these are multi-target results; only multi-label ones can be read.", source)
    pairs = _pairs(sections.get("Predictive Performance", "") + sections.get("Additional Measurements", ""))
    number = re.compile(r"-?\d+([.,]\d+)?|NaN")
    numbers = {key: float(value.replace(",", ".")) for key, value in pairs.items() if number.fullmatch(value)}
    model = sections.get("Model info", "").strip().removeprefix("Model").strip()
    if "Individual Errors" not in sections:
        return MekaOutput(info, numbers, model)
    rows = _rows(text, source)
    try:
        if info.get("Verbosity") == "5":
            truth, predictions = (_from_sets(side, int(info["Number of labels (L)"])) for side in rows)
            return MekaOutput(info, numbers, model, truth, predictions=predictions)
        # Scores come with a decimal comma where that is the custom.
        truth, scores = (np.array([row.replace(",", ".").split() for row in side], float) for side in rows)
        return MekaOutput(info, numbers, model, known_labels(truth), scores, int(info["Verbosity"]) - 5)
    except (ValueError, KeyError, IndexError) as error:
        raise DataError(f"its predictions cannot be read ({error}).", source) from None


def known_labels(truth: np.ndarray) -> np.ndarray:
    """Return true labels as integers, or with NaN for those that MEKA marks as missing with -1."""
    missing = np.isnan(truth) | (truth == -1)
    if not (missing | (truth == 0) | (truth == 1)).all():
        raise ValueError("a true label is neither 0 nor 1")
    return np.where(missing, np.nan, truth) if missing.any() else truth.astype(np.int32)


def _pairs(section: str) -> dict[str, str]:
    return {
        line[:_KEY_WIDTH].strip(): line[_KEY_WIDTH:].strip() for line in section.splitlines() if line.strip()
    }


def _rows(text: str, source: object) -> tuple[list[str], list[str]]:
    """Return the two bracketed parts of each printed prediction."""
    truths, scores, announced = [], [], None
    for number, line in enumerate(text.split("\n"), start=1):
        if announced is None:
            announced = re.match(r"\|==== PREDICTIONS \(N=([\d.E]+)\)", line)
        elif line.startswith("|====="):
            break
        elif match := _ROW.fullmatch(line):
            truths.append(match[1])
            scores.append(match[2])
        elif line.strip():
            raise DataError(f"expected a prediction, but found {line[:60]!r}.", source, number)
    if announced is None or len(truths) != float(announced[1]):
        raise DataError(f"it lists {len(truths)} predictions, which is not the number it announces.", source)
    return truths, scores


def _from_sets(rows: list[str], n_labels: int) -> np.ndarray:
    matrix = np.zeros((len(rows), n_labels), dtype=np.int32)
    for row, labels in enumerate(rows):
        matrix[row, [int(label) for label in labels.replace(",", " ").split()]] = 1
    return matrix
