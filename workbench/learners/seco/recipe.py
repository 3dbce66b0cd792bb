"""The default separate-and-conquer learner: for each label, the set of rules that is worth the most."""

import heapq
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Annotated, NamedTuple, Self

import numpy as np

from workbench._core.covering.body_editor import BodyEditor
from workbench._core.features.coded import CodedFeatures
from workbench._core.features.coding import code_features
from workbench.common.cancelling import is_cancelled
from workbench.common.listing import listing
from workbench.common.parameters import NonNegative, Options, Positive, Range, count_of
from workbench.common.supervisor import Supervisor
from workbench.common.threads import map_in_threads
from workbench.data.dataset import Dataset
from workbench.data.schema import Schema
from workbench.learners.base import nominal_flags
from workbench.learners.constraints import directions
from workbench.learners.seco.settings import SeCoSettings

FEWEST_BINS, MOST_BINS = 16, 128  # in between, half the square root of the number of examples
PATIENCE = 2  # worthless rules after which covering ends
PARALLEL_WORK = 200_000  # stored values below which threads only fight over the interpreter
SMALL_DATA = 2500  # examples; with more, the values of m that are tried grow
LARGE_DATA = 100_000  # examples; with more, one search that takes each m in turn is as good as one for each
HUGE_DATA = 500_000  # examples; with more, regrowing gains little
ROUNDING = 1e-9  # of values, relative to the weight of the label

Gain = Annotated[float, Range(1e-6, 1e6)]
Body = tuple[int, ...]  # the numbers of its conditions, which are the same for every label


@dataclass
class Recipe(Options):
    """The constants of the default learner.

    A rule is worth `gain * p - n - cost * length`, where p and n are the examples that it alone gets right
    and wrong, and `cost = base_cost + cost_growth * sqrt(E)`. E is the number of mistakes that a first, rough
    set of rules leaves for the label, so a condition must gain more where labels are noisy.

    Parameters
    ----------
    gain : float, default=1.25
        What a relevant label counts against an irrelevant one. Raise it for recall and F1.
    base_cost : float, default=0.9
        Raise it for fewer and shorter rules.
    cost_growth : float, default=0.42
        Raise it for fewer and shorter rules of the common and noisy labels.
    m : float, default=64.0
        Bodies grow by the m-estimate, with this m and two multiples of it in turn. Larger values prefer
        general conditions to pure ones.
    rounds : int, default=2
        How often each rule is grown anew in the context of the others; half as often from 500,000 examples.
    label_gains : dict, optional
        Takes the place of `gain` for the labels that it names: `{"urgent": 5}` accepts five false alarms to
        find one more urgent example. Where that makes "relevant" the better guess, the default rule says so,
        and the rules give the exceptions, unless `predicts="relevant"`. The other labels keep their rules.
    """

    gain: Gain = 1.25
    base_cost: Positive = 0.9
    cost_growth: NonNegative = 0.42
    m: Annotated[float, Range(1e-3, 1e6)] = 64.0
    rounds: Annotated[int, Range(0, 100)] = 2
    label_gains: dict[str, Gain] | None = None

    def gains(self, label_names: list[str], otherwise: float) -> np.ndarray:
        """Return the gain of each label that `label_gains` names, and `otherwise` for the rest."""
        named = self.label_gains or {}
        if unknown := sorted(named.keys() - set(label_names)):
            raise ValueError(
                f"Recipe: label_gains names {listing(map(repr, unknown))}, "
                f"but the labels are {listing(map(repr, label_names))}."
            )
        return np.array([named.get(name, otherwise) for name in label_names], dtype=np.float64)

    def starts(self, n_examples: float) -> list[list[float]]:
        """Return the values of m for each search. A search is greedy, and each gets stuck elsewhere."""
        growth = math.sqrt(max(1, n_examples / SMALL_DATA))
        values = self.m, self.m * growth / 4, self.m * growth * 4
        return [[m] for m in values] if n_examples < LARGE_DATA else [sorted(values, reverse=True)]

    def cost(self, mistakes: float) -> float:
        return self.base_cost + self.cost_growth * math.sqrt(mistakes)


class Found(NamedTuple):
    """A rule for one label."""

    label: int
    body: Body
    conditions: np.ndarray
    precision: float
    value: float


class RuleSetSearch:
    """Finds the bodies for the label that `editor` has been started on, by what they are worth together."""

    def __init__(self, editor: BodyEditor, tolerance: float, m: float, *finer: float) -> None:
        self.editor, self.tolerance, self.m, self.finer = editor, tolerance, m, finer
        self.bodies: list[Body] = []

    def start(self) -> Self:
        """Cover with m, and then what is left with each of the finer values."""
        for m in (self.m, *self.finer):
            self.cover(m)
            self.prune()
        return self

    def improve(self, rounds: int) -> Self:
        for _ in range(rounds):
            before = self.bodies.copy()
            self.regrow()
            self.append()
            self.prune()
            if self.bodies == before:
                break
        return self

    def total_value(self) -> float:
        """Return what all bodies together are worth."""
        left = (self.editor.uncovered(self.bodies[:position]) for position in range(len(self.bodies)))
        return sum(map(self.editor.value, self.bodies, left))

    def mistakes(self) -> float:
        """Return the weight of the examples that the bodies get wrong."""
        missed, rejected = self.editor.count((), self.editor.uncovered(self.bodies))
        return missed + max(self.editor.count((), self.editor.everything)[1] - rejected, 0)

    def context(self, position: int) -> bytes:
        """Return the examples that no other rule covers."""
        return self.editor.uncovered(self.bodies[:position] + self.bodies[position + 1 :])

    def cover(self, m: float) -> None:
        """Cover with untrimmed rules, which leave the doubtful examples to later ones."""
        failures = 0
        while body := self.editor.grow((), examples := self.editor.uncovered(self.bodies), m):
            failures += self.editor.trim(body, examples)[0] <= self.tolerance
            if failures == PATIENCE:
                return
            self.bodies.append(body)

    def append(self) -> None:
        """Add trimmed rules for what is left, for as long as they are worth something."""
        while body := self.editor.grow((), examples := self.editor.uncovered(self.bodies), self.m):
            value, body = self.editor.trim(body, examples)
            if value <= self.tolerance:
                return
            self.bodies.append(body)

    def regrow(self) -> None:
        """Grow each rule anew, from nothing and without each of its conditions, and keep strict gains."""
        for position, old in enumerate(self.bodies):
            examples = self.context(position)
            best = self.editor.value(old, examples)
            for start in dict.fromkeys([(), *(old[:i] + old[i + 1 :] for i in range(len(old)))]):
                if body := self.editor.grow(start, examples, self.m):
                    value, body = self.editor.trim(body, examples)
                    if value > best + self.tolerance:
                        best, self.bodies[position] = value, body

    def prune(self) -> None:
        """Apply the most profitable trim or deletion until none is left.

        A change is rated again when its turn comes, and waits if it has fallen behind the next one.
        """
        while queue := list(self._profitable_changes()):
            heapq.heapify(queue)
            kept: list[Body | None] = list(self.bodies)
            while queue:
                position = heapq.heappop(queue)[1]
                old, kept[position] = self.bodies[position], None
                profit, new = self._best_change(old, self.editor.uncovered(filter(None, kept)))
                must_wait = bool(queue) and 0 < profit < -queue[0][0]
                kept[position] = old if must_wait else new
                if must_wait:
                    heapq.heappush(queue, (-profit, position))
            self.bodies = list(filter(None, kept))

    def _profitable_changes(self) -> Iterator[tuple[float, int]]:
        for position, body in enumerate(self.bodies):
            profit, new = self._best_change(body, self.context(position))
            if new != body:
                yield -profit, position

    def _best_change(self, body: Body, examples: bytes) -> tuple[float, Body | None]:
        """Return the profit, and the trimmed body or None to delete it."""
        value, trimmed = self.editor.trim(body, examples)
        return max(value, 0) - self.editor.value(body, examples), trimmed if value > self.tolerance else None


def learn_by_recipe(
    recipe: Recipe,
    settings: SeCoSettings,
    data: Dataset,
    schema: Schema,
    defaults: np.ndarray,
    n_threads: int,
    supervisor: Supervisor,
) -> tuple[list[np.ndarray], np.ndarray]:
    """Return the bodies and heads of rules that predict the opposite of each label's default."""
    n_labels, gains = len(defaults), recipe.gains(data.label_names, recipe.gain)
    bins = settings.bins(int(np.clip(math.sqrt(data.weights.sum()) / 2, FEWEST_BINS, MOST_BINS)))
    n_workers = min(n_threads, n_labels) if data.X.size >= PARALLEL_WORK else 1
    forbidden = directions(schema, settings.forbidden_features, None)
    labels = iter(range(n_labels))
    editors: list[BodyEditor] = []  # those at work
    found: dict[int, list[Found]] = {}

    def work_through_labels(features: CodedFeatures) -> None:
        general = _editor(settings, data, features)
        while not is_cancelled() and (label := next(labels, None)) is not None:
            excluded = [] if forbidden is None else forbidden[:, [label]].nonzero()[0].tolist()
            editors.append(editor := _editor(settings, data, features, excluded) if excluded else general)
            found[label] = _learn_label(editor, recipe, settings, data, label, defaults[label], gains[label])
            editors.remove(editor)

    def work() -> None:
        list(map_in_threads(work_through_labels, [features] * n_workers, n_threads=n_workers))

    def interrupt() -> None:
        for editor in editors.copy():
            editor.interrupt()

    features = code_features(
        data.X,
        nominal_flags(data),
        data.weights,
        ordered=schema.is_ordered,
        expressive=True,
        bins=bins,
        n_threads=n_threads,
    )
    supervisor.run(work, interrupt, lambda: len(found), n_labels, unit="labels")
    return _merged([rule for label in sorted(found) for rule in found[label]], defaults, settings.n_rules)


def _editor(
    settings: SeCoSettings, data: Dataset, features: CodedFeatures, excluded: Sequence[int] = ()
) -> BodyEditor:
    return BodyEditor(
        features,
        np.ascontiguousarray(data.weights, dtype=np.float64),
        max_conditions=settings.max_conditions or max(12, round(math.log2(data.weights.sum()))),
        beam_width=settings.beam_width,
        excluded=excluded,
    )


def _learn_label(
    editor: BodyEditor,
    recipe: Recipe,
    settings: SeCoSettings,
    data: Dataset,
    label: int,
    default: int,
    gain: float,
) -> list[Found]:
    """Learn from the examples for which the label is known."""
    is_positive, is_negative = data.Y[:, label] == 1 - default, data.Y[:, label] == default
    known_weights = data.weights[is_positive | is_negative]
    weight = float(data.weights[is_positive].sum())
    gain = 1 / gain if default else gain
    if gain * weight <= recipe.cost(weight):  # not even a perfect rule of one condition would pay
        return []
    min_coverage = count_of(settings.min_coverage, len(known_weights))
    editor.start(is_positive, is_negative, gain=gain, cost=recipe.cost(weight), min_coverage=min_coverage)
    tolerance = ROUNDING * weight
    starts = recipe.starts(known_weights.sum())
    rough = RuleSetSearch(editor, tolerance, *starts[0]).start()
    editor.cost = recipe.cost(rough.mistakes())  # a label whose mistakes stay many is noisy
    rounds = recipe.rounds if known_weights.sum() < HUGE_DATA else math.ceil(recipe.rounds / 2)
    searches = [RuleSetSearch(editor, tolerance, *start).start().improve(rounds) for start in starts]
    search = _most_valuable(searches, tolerance)
    rules = []
    for position, body in enumerate(search.bodies):
        right, wrong = editor.count(body, editor.everything)
        precision = (right + 1) / (right + wrong + 2)
        value = editor.value(body, search.context(position))
        rules.append(Found(label, body, editor.spell_out(body), precision, value))
    return sorted(rules, key=lambda rule: -rule.precision)  # the first rule that covers gives the probability


def _most_valuable(searches: list[RuleSetSearch], tolerance: float) -> RuleSetSearch:
    totals = {search: search.total_value() for search in searches}
    return next(search for search in searches if totals[search] >= max(totals.values()) - tolerance)


def _merged(
    rules: list[Found], defaults: np.ndarray, n_rules: int | None
) -> tuple[list[np.ndarray], np.ndarray]:
    """Join the rules that share a body, and keep the most valuable ones, with room for the default rule."""
    by_body: dict[frozenset[int], list[Found]] = {}
    for rule in rules:
        by_body.setdefault(frozenset(rule.body), []).append(rule)
    groups = list(by_body.values())
    if n_rules is not None:
        ranking = np.argsort([-sum(rule.value for rule in group) for group in groups], kind="stable")
        groups = [groups[position] for position in sorted(ranking[: n_rules - 1])]
    heads = np.full((len(groups), len(defaults)), np.nan)
    for head, group in zip(heads, groups, strict=True):
        for rule in group:
            head[rule.label] = 1 - defaults[rule.label]
    return [group[0].conditions for group in groups], heads
