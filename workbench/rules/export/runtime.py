"""What exported Python calls. Each definition is copied there if it is needed, so none may use NumPy."""

import bisect
import datetime
import math
import re
import unicodedata
from typing import Any

from workbench.data.matching import as_number, unique_keys
from workbench.data.tables.cells import MISSING, loosely
from workbench.data.tables.words import TOKEN


def known(value: Any) -> bool:
    return value == value  # a missing value has become NaN


def is_blank(value: Any) -> bool:
    return value is None or (not isinstance(value, str) and str(value).lower() in ("nan", "nat", "<na>"))


def is_placeholder(value: Any) -> bool:
    """Among numbers or dates, a text without a digit, such as "n/a", is a missing value."""
    return is_blank(value) or (isinstance(value, str) and not any(map(str.isdigit, value)))


def number(value: Any, has_decimal_comma: bool = False) -> float:
    if is_placeholder(value):
        return math.nan
    if isinstance(value, str) and has_decimal_comma and re.search(r"\.\d{3}(?!\d)|,", value):
        value = value.replace(".", "").replace(",", ".")
    return value.total_seconds() if isinstance(value, datetime.timedelta) else float(value)


def date(value: Any) -> float:
    """Return the milliseconds since 1970 of a date, a datetime or ISO text. Without a zone, it is UTC."""
    if is_placeholder(value):
        return math.nan
    moment = datetime.datetime.fromisoformat(str(value).strip())
    moment = moment if moment.tzinfo else moment.replace(tzinfo=datetime.UTC)
    return (moment - datetime.datetime(1970, 1, 1, tzinfo=datetime.UTC)) / datetime.timedelta(milliseconds=1)


def words(value: Any) -> set[str]:
    text = "" if is_blank(value) else unicodedata.normalize("NFC", str(value).strip())
    return set() if text in MISSING else set(re.findall(TOKEN, text.lower()))


class Categories:
    """Finds a category as it is spelled, else in another letter case, else as the same number."""

    def __init__(self, *names: str) -> None:
        self.names, self.exact = names, set(names)
        self.keys = [(key, unique_keys(names, key)) for key in (loosely, as_number)]

    def __call__(self, value: Any) -> Any:
        if is_blank(value):
            return math.nan
        text = str(value) if str(value) in self.exact else unicodedata.normalize("NFC", str(value).strip())
        if text in self.exact:
            return text
        if text in MISSING:
            return math.nan
        return next((self.names[at[key(text)]] for key, at in self.keys if key(text) in at), text)


def decide(labels: dict[str, int], head: dict[str, int]) -> bool:
    """Set those of the head's labels that are still open, and say whether there were any."""
    fresh = {label: value for label, value in head.items() if label not in labels}
    labels.update(fresh)
    return bool(fresh)


def add(totals: dict[str, float], head: dict[str, float]) -> None:
    for label, score in head.items():
        totals[label] += score


def closest_labelset(scores: list[float], model: dict[str, Any]) -> list[int]:
    """Return the known labelset of least loss."""

    def term(margin: float) -> float:
        if model["loss"] == "label-wise":
            return max(-margin, 0) + math.log1p(math.exp(-abs(margin)))
        if model["loss"] == "example-wise":
            return math.exp(min(-margin, 600))
        return 0 if margin >= 1 and model["loss"].endswith("hinge") else (1 - margin) * (1 - margin) / 2

    extra = [term(score) - term(-score) for score in scores]  # of being relevant

    def cost(members: list[int]) -> float:
        return sum(max(x if label in members else -x, 0) for label, x in enumerate(extra))

    return min(model["labelsets"], key=cost)


def most_probable_labelset(scores: list[float], model: dict[str, Any]) -> list[int]:
    probabilities = labelset_probabilities(scores, model)
    return model["labelsets"][probabilities.index(max(probabilities))]


def probable_labels(scores: list[float], model: dict[str, Any]) -> list[int]:
    """Return the labels whose probability, from their own score and the labelsets', passes the threshold."""
    shared = label_sums(labelset_probabilities(scores, model), model, len(scores))
    chosen = []
    for label, odds in enumerate(log_odds(scores, model)):
        own = 1 / (1 + math.exp(min(-odds, 700)))
        probability = (1 - model["share"]) * own + model["share"] * min(shared[label], 1)
        if model["label_curves"]:
            probability = calibrated(probability, *model["label_curves"][label])
        if probability > model["threshold"]:
            chosen.append(label)
    return chosen


def labels_of_best_f1(scores: list[float], model: dict[str, Any]) -> list[int]:
    """Return the labels of highest expected example-wise F1."""
    pairs = list(zip(labelset_probabilities(scores, model), map(len, model["labelsets"]), strict=True))
    best, chosen = sum(p for p, length in pairs if not length), []
    for size in range(1, len(scores) + 1):
        worth = label_sums([p * (2 / (length + size)) for p, length in pairs], model, len(scores))
        top = sorted(range(len(scores)), key=worth.__getitem__, reverse=True)[:size]
        if (expected := sum(worth[label] for label in top)) > best:
            best, chosen = expected, top
        if sum(worth) <= best:
            break
    return chosen


def labelset_probabilities(scores: list[float], model: dict[str, Any]) -> list[float]:
    odds = log_odds(scores, model)
    pairs = zip(model["labelsets"], model["offsets"], strict=True)
    sums = [model["sharpness"] * sum(odds[label] for label in members) + offset for members, offset in pairs]
    largest = max(sums)
    weights = normalised([math.exp(total - largest) for total in sums])
    for curve in model["labelset_curves"]:
        weights = normalised([calibrated(weight, *curve) for weight in weights])
    return weights


def label_sums(values: list[float], model: dict[str, Any], n_labels: int) -> list[float]:
    """Add each labelset's value to its members."""
    sums = [0.0] * n_labels
    for value, members in zip(values, model["labelsets"], strict=True):
        for label in members:
            sums[label] += value
    return sums


def log_odds(scores: list[float], model: dict[str, Any]) -> list[float]:
    if "squared" not in model["loss"]:
        return scores
    return [2 * math.atanh(max(-0.998, min(score, 0.998))) for score in scores]


def normalised(weights: list[float]) -> list[float]:
    total = sum(weights)
    return [weight / total for weight in weights]


def calibrated(x: float, xs: list[float], ys: list[float]) -> float:
    at = bisect.bisect_right(xs, x)
    if at in (0, len(xs)):
        return ys[max(at - 1, 0)]
    return (ys[at] - ys[at - 1]) / (xs[at] - xs[at - 1]) * (x - xs[at - 1]) + ys[at - 1]
