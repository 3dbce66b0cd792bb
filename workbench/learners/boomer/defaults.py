"""What a boosted model is learned with where the settings leave it open, by the data's size and shape."""

import math
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from workbench._core.features.coded import CodedFeatures
from workbench.data.dataset import Dataset
from workbench.learners.boomer.settings import BoostingSettings
from workbench.learners.sampling import count_features

SIZES = 4_000, 40_000  # examples in small and in large data
WIDTHS = 15, 200  # features in a narrow and in a wide table
GLIMPSED = 60_000, 1_000_000  # examples between which a glimpse grows
CORPORA = 100_000, 400_000  # documents times labels, in a small and in a large corpus
VOCABULARIES = 2_500, 20_000  # words in a small and a large vocabulary
FEWEST_WORDS, WORDS_PER_COLUMN = 32, 8  # data with this many rare features is treated as text
STEPPED = 10, 50  # features between which the steps of large data shorten
CELLS = 2_500, 40_000  # rows times features, between which a small table bears more rules
EVIDENT = 300, 4_000  # examples between which a label's rules begin to show which features matter
DRAWN = 4  # features for a condition, whose histograms fill in one pass. More cost time and gain nothing
MOST_BINS = 224  # common values add bins, and a feature with more than 255 is much slower to search
MOST_SHRINKAGE = 0.7
MOST_SCORES = 1_200_000  # in all heads of a model for text
SKETCHED_LABELS = 72  # of a table; on text, where a word mostly tells of one label, a sketch pays sooner
BUCKETS_ON_TEXT = {16: 8, 128: 16, 512: 32}  # by the number of labels
LOGISTIC = ("label-wise", "example-wise")  # whose gains are chi-squared values where there is only noise


@dataclass(frozen=True)
class Plan:
    """The defaults are the thesis's, which the exact search keeps."""

    n_rules: int = 1000
    shrinkage: float = 0.3
    l2: float = 1.0
    max_features: str | float | None = "log2"
    max_conditions: int | None = None
    min_gain: float = 0.0
    min_contrast: float = 0.0  # what a further word must gain, present and absent together
    broad_discount: float = 1.0  # on the gain of an absent word, whose rule costs a pass over all examples
    noise: float = 0.0  # a label whose gain is no more than this gets the score 0, and others a smaller one
    glimpse_size: int = 0  # conditions are chosen on this many examples of a larger cover
    n_favoured: int = 0  # of the drawn features, so many are among those that a label has lately gained from
    is_guided: bool = False  # features are drawn from a shortlist
    has_leads: bool = False  # and the survey that makes the shortlist settles each rule's first feature
    n_buckets: int = 0  # the search looks at a sketch of the labels


def choose_bins(settings: BoostingSettings, data: Dataset) -> float | None:
    if settings.feature_bins is not None or settings.search == "exact":
        return settings.feature_bins
    return round(_by_size(data, 32, MOST_BINS))


def choose_plan(settings: BoostingSettings, data: Dataset, features: CodedFeatures) -> Plan:
    """What the settings name is kept, and does not change the other choices."""
    plan = Plan()
    if settings.search == "fast":
        is_column = features.descriptions["is_column"][features.splittable] == 1
        is_text = (~is_column).sum() >= max(FEWEST_WORDS, WORDS_PER_COLUMN * is_column.sum())
        plan = _for_text(data) if is_text else _for_tables(data, is_column.any())
        plan = _as_far_as_it_applies(plan, settings)
    named = {
        name: value
        for name in ("n_rules", "shrinkage", "l2", "max_conditions", "min_gain")
        if (value := getattr(settings, name)) is not None
    }
    if settings.max_features != "auto":
        named["max_features"] = settings.max_features
    return replace(plan, **named)


def reweighs(settings: BoostingSettings) -> bool:
    """Whether each rule is grown with weights of its own for the examples or the labels."""
    return settings.instance_sampling == "with-replacement" or settings.max_labels is not None


def is_constrained(settings: BoostingSettings) -> bool:
    return bool(settings.forbidden_features or settings.monotonic)


def _for_text(data: Dataset) -> Plan:
    """A rule on words covers few examples, so it is cheap, but many are needed, and longer steps.

    That holds the more, the larger the vocabulary is, since its words are then rarer.
    """
    by_words = partial(_between, data.n_features, VOCABULARIES)
    by_scores = partial(_between, _size(data) * data.n_labels, CORPORA)  # more of them fit more noise
    wanted = min(max(by_words(32, 64) * math.sqrt(_size(data)), 500), 7000)
    n_rules = min(wanted, max(MOST_SCORES / data.n_labels, 250))
    haste = min(math.sqrt(wanted / n_rules), 1.6)  # fewer rules have to take longer steps
    return Plan(
        n_rules=int(round(n_rules, -1)),
        shrinkage=min(by_words(by_scores(0.38, 0.32), 0.5) * haste, MOST_SHRINKAGE),
        l2=by_words(by_scores(0.75, 2), 0.4),
        max_conditions=4,  # one more absent word always gains a little
        min_gain=_min_gain(data),
        min_contrast=5,
        broad_discount=0.05,
        is_guided=True,
        has_leads=True,
        max_features=DRAWN,
        n_buckets=max((n for labels, n in BUCKETS_ON_TEXT.items() if data.n_labels >= labels), default=0),
    )


def _for_tables(data: Dataset, has_columns: bool) -> Plan:
    """More examples bear more rules and longer steps, and show which features matter.

    Among many features the best condition owes more to chance, so the steps stay shorter there.
    """
    by_width = partial(_between, data.n_features, WIDTHS)
    for_small = min(count_features("log2", data.n_features), DRAWN + data.n_features // 200)
    n_drawn = min(round(_by_size(data, for_small, DRAWN + data.n_features // 50)), data.n_features)
    few_rules = _between(_size(data) * data.n_features, CELLS, 400, 1000)
    beyond_large = max(_size(data) / SIZES[1], 1) ** 0.15
    return Plan(
        n_rules=int(round(_by_size(data, few_rules, 4000) * beyond_large, -1)),
        shrinkage=min(
            _by_size(data, 0.3, _between(data.n_features, STEPPED, 0.48, 0.27)) * beyond_large, MOST_SHRINKAGE
        ),
        l2=_by_size(data, 1, by_width(6, 20)),
        max_features=n_drawn,
        n_favoured=round(_between(_size(data), EVIDENT, 1, DRAWN + 1) - 1),
        min_gain=_min_gain(data),
        noise=_by_size(data, 1, 2.25) - 1,
        n_buckets=16 if data.n_labels >= SKETCHED_LABELS else 0,
        glimpse_size=int(_between(_size(data), GLIMPSED, by_width(4096, 8192), 16384)) if has_columns else 0,
    )


def _as_far_as_it_applies(plan: Plan, settings: BoostingSettings) -> Plan:
    # Under label bins, short rules on the best words predict worse than long ones on blind draws.
    if settings.max_features != "auto" or (plan.is_guided and settings.label_bins is not None):
        plan = replace(
            plan, is_guided=False, n_favoured=0, max_conditions=None, min_contrast=0, broad_discount=1
        )
    if settings.loss not in LOGISTIC:
        plan = replace(plan, noise=0, min_contrast=0)
    if settings.head != "complete":
        plan = replace(plan, noise=0)
    if settings.head != "complete" or reweighs(settings) or is_constrained(settings):
        plan = replace(plan, n_buckets=0)
    is_plain = settings.head == "complete" and not (settings.max_labels or is_constrained(settings))
    if plan.has_leads and not (plan.is_guided and is_plain and settings.beam_width == 1):
        # These need a choice of first conditions, and rules for fewer labels need longer steps.
        plan = replace(
            plan,
            has_leads=False,
            max_features="log2",
            broad_discount=max(plan.broad_discount, 0.25),
            shrinkage=min(1.4 * plan.shrinkage, MOST_SHRINKAGE),
        )
    if settings.beam_width > 1 or settings.min_coverage != 1:  # both compare whole covers
        plan = replace(plan, glimpse_size=0)
    return plan


def _min_gain(data: Dataset) -> float:
    """What a threshold gains by chance stays the same as examples are added, while a rule's quality grows.

    Large data has so many thresholds, though, that rules would shave off noise in dozens of conditions.
    """
    return max(50 / max(_size(data), 1000), _by_size(data, 0.0125, 0.05))


def _size(data: Dataset) -> float:
    return float(min(np.minimum(data.weights, 1e9).sum(), 1e7))


def _by_size(data: Dataset, small: float, large: float) -> float:
    return _between(_size(data), SIZES, small, large)


def _between(amount: float, ends: tuple[int, int], first: float, last: float) -> float:
    """Go from the first value to the last geometrically, as an amount goes from one end to the other."""
    progress = min(max(math.log(amount / ends[0], ends[1] / ends[0]), 0), 1)
    return first * (last / first) ** progress
