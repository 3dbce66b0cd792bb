"""Chapter 7: what pre-sorting, sparsity, histograms and threads do for training time."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, ClassVar

import pandas as pd

import workbench as wb
from workbench.data import Dataset
from workbench.thesis.claims import Claim, SideBySide, listed, printed
from workbench.thesis.drawing import by_sparsity, draw_points, panels
from workbench.thesis.estimating import Part
from workbench.thesis.procedures.ripper import Wittgenstein, has_wittgenstein
from workbench.thesis.procedures.timing import MEASURES
from workbench.thesis.speedups import (
    LEAST_SECONDS,
    RULE,
    above,
    below_on_average,
    by_run,
    in_every,
    in_most,
    means,
    times,
)
from workbench.thesis.study import AS_PUBLISHED, without_the_largest
from workbench.thesis.timed_study import TimedStudy, Variants

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SPARSITY = printed("table-3.2").feature_sparsity
BINS = {"64%": 0.64, "32%": 0.32, "16%": 0.16, "8%": 0.08, "4%": 0.04, "8 bins": 8}
BINNINGS = FREQUENCY, WIDTH = ("equal-frequency", "equal-width")
LARGE, STAND_INS = ("mediamill", "nus-wide-cvladplus"), ("scene", "yeast")
SAMPLED, UNSAMPLED, COUPLED = "with feature sampling", "without feature sampling", "update and refinements"
PRE_SORTED, ONE, ALL = "pre-sorted", "one thread", "all threads"
_ONLY_WHERE_THEY_PAY = "Our core starts threads only for a search with much work"


class Efficiency(TimedStudy):
    """Tables 7.1 to 7.5, and Figures 7.12 and 7.13. Run it on an idle machine."""

    name = "efficiency"
    title = "Chapter 7: efficiency"
    saved_tables = ("rippers", "by_storage", "by_bins", "unsampled", "coupled")
    setups: ClassVar = {
        "full": {
            "ripper_datasets": tuple(printed("table-7.1").index),
            "sparsity_datasets": tuple(printed("table-7.2").index),
            "histogram_datasets": LARGE,
            "thread_datasets": tuple(printed("table-7.4").index),
            "example_wise_datasets": tuple(printed("table-7.5").index),
            "examples": "all",
            "ripper_labels": "all",
            "folds": 10,
            "folds_run": 10,
            "least_seconds": LEAST_SECONDS,
            "rules": 1000,
            "rules_without_feature_sampling": 1000,
            "example_wise_rules": 1000,
        },
        "laptop": {
            "ripper_datasets": ("birds", "cal500", "emotions", "flags", "image", "scene", "yeast"),
            "sparsity_datasets": without_the_largest("table-7.2"),
            "histogram_datasets": STAND_INS,
            "thread_datasets": without_the_largest("table-7.4"),
            "example_wise_datasets": without_the_largest("table-7.5"),
            "ripper_labels": 1,
            "folds_run": 3,
            "rules_without_feature_sampling": 20,
            "example_wise_rules": 50,
        },
        "smoke": {
            "ripper_datasets": ("yeast",),
            "sparsity_datasets": ("yeast",),
            "histogram_datasets": ("yeast",),
            "thread_datasets": ("yeast",),
            "example_wise_datasets": ("yeast",),
            "examples": 60,
            "ripper_labels": 1,
            "folds_run": 1,
            "least_seconds": 0,
            "rules": 4,
            "rules_without_feature_sampling": 4,
            "example_wise_rules": 4,
        },
    }
    departures = (
        "Seconds depend on the machine, so the tables are compared by speed-ups. A short fit is repeated.",
        RULE,
        "The settings of Table 7.1 are not published, so both learners keep their defaults. From JRip's time "
        "we subtract ZeroR's, which starts Java as often.",
        "Our core skips each feature's commonest value however the matrix is stored. For Table 7.2's dense "
        "search that is switched off.",
        f"If neither dataset of Table 7.3 is at hand, the far smaller {' and '.join(STAND_INS)} stand in.",
        "Our core has one setting for threads and no threaded linear algebra. So Table 7.5 has one column, "
        "and its baseline is one thread.",
    )

    def not_run(self) -> list[str]:
        return super().not_run() + (
            [] if self.is_saved else self.lacks_java("weka") + self._lacks_wittgenstein()
        )

    @cached_property
    def rippers(self) -> pd.DataFrame:
        """The runs of Table 7.1, with the number of `labels` that each has learned."""
        datasets = list(self._with_ripper_labels())
        runs = self.timed(datasets, lambda _: {name: (each, {}) for name, each in self._rippers().items()})
        labels = {data.name: data.n_labels for data in datasets}
        return runs.assign(labels=runs.index.get_level_values("dataset").map(labels))

    @cached_property
    def by_storage(self) -> pd.DataFrame:
        """The runs of Table 7.2, and those with feature sampling of Table 7.4, which share their baseline."""
        return self.timed(self._for_storages(), self.storage_variants)

    @cached_property
    def by_bins(self) -> pd.DataFrame:
        return self.timed(self._for_histograms(), self.bin_variants)

    @cached_property
    def unsampled(self) -> pd.DataFrame:
        return self.timed(self.loaded("thread_datasets"), self.unsampled_variants)

    @cached_property
    def coupled(self) -> pd.DataFrame:
        return self.timed(self.loaded("example_wise_datasets"), self.coupled_variants)

    def storage_variants(self, data: Dataset) -> Variants:
        usual = _usual_storage(data.name)
        storages = ("dense", "sparse") if data.name in self.setup["sparsity_datasets"] else (usual,)
        options: dict[str, dict[str, Any]] = {storage: {"storage": storage} for storage in storages}
        if data.name in self.setup["thread_datasets"]:
            options[ALL] = {"storage": usual, "threaded": True}
        return {name: (self._boomer(), own) for name, own in options.items()}

    def bin_variants(self, data: Dataset) -> Variants:
        learners = {PRE_SORTED: self._boomer()} | {
            f"{binning} {name}": self._boomer(feature_bins=bins, feature_binning=binning)
            for name, bins in BINS.items()
            for binning in BINNINGS
        }
        return {name: (learner, {"test": True}) for name, learner in learners.items()}

    def unsampled_variants(self, data: Dataset) -> Variants:
        return _by_threads(self._boomer("rules_without_feature_sampling", max_features=None), data)

    def coupled_variants(self, data: Dataset) -> Variants:
        learner = self._boomer("example_wise_rules", loss="example-wise", head="complete", label_bins=0.04)
        return _by_threads(learner, data)

    def parts(self) -> Iterator[Part]:
        for data in self._with_ripper_labels():
            yield from self._ripper_parts(data)
        yield from self.boosting_parts(
            "Table 7.2, and half of 7.4", self._for_storages(), self.storage_variants
        )
        yield from self.boosting_parts("Table 7.3", self._for_histograms(), self.bin_variants)
        yield from self.boosting_parts(
            f"Table 7.4 {UNSAMPLED}", self.loaded("thread_datasets"), self.unsampled_variants
        )
        yield from self.boosting_parts(
            "Table 7.5", self.loaded("example_wise_datasets"), self.coupled_variants
        )

    def table_7_1(self) -> SideBySide:
        published = printed("table-7.1").div(printed("table-3.1").labels, axis="index")
        seconds = means(self.rippers).reindex(columns=["JRip", "ZeroR", "Wittgenstein", "our SeCo"])
        seconds["JRip"] = _less_java(seconds.JRip, seconds.pop("ZeroR"))
        published, measured = (
            table.assign(**{"JRip's speed-up": table.Wittgenstein / table.JRip})
            for table in (published, seconds / means(self.rippers, "labels").to_numpy()[:, :1])
        )
        return SideBySide("Table 7.1, seconds per label", published, measured)

    def table_7_2(self) -> SideBySide:
        seconds = means(self.by_storage)[["dense", "sparse"]].dropna()
        measured = seconds.add_suffix(", seconds").assign(
            **{"speed-up": seconds["dense"] / seconds["sparse"]}
        )
        published = printed("table-7.2")[["speedup"]].set_axis(["speed-up"], axis="columns")
        return SideBySide("Table 7.2, speed-up", published, measured)

    def table_7_3(self) -> SideBySide:
        seconds = printed("table-7.3", "measure", "dataset", "binning").loc["fit_time"]
        published, measured = (
            table[list(BINS)].rdiv(table[PRE_SORTED], axis="index") for table in (seconds, self._binned())
        )
        return _with_all_published_rows("Table 7.3, speed-up", published, measured)

    def table_7_3_measures(self) -> SideBySide:
        published = printed("table-7.3", "measure", "dataset", "binning").drop("fit_time", level="measure")
        measured = pd.concat({measure: self._binned(measure) for measure in MEASURES}, names=["measure"])
        return _with_all_published_rows("Table 7.3, measures", published, measured)

    def table_7_4(self) -> SideBySide:
        sampled = self._sampled_runs()
        speedups = {SAMPLED: _mean_speedups(sampled), UNSAMPLED: _mean_speedups(self.unsampled)}
        return SideBySide(f"Table 7.4, {self._on_threads()}", printed("table-7.4"), pd.DataFrame(speedups))

    def table_7_5(self) -> SideBySide:
        speedups = _mean_speedups(self.coupled).to_frame(COUPLED)
        return SideBySide(f"Table 7.5, {self._on_threads()}", printed("table-7.5"), speedups)

    def figure_7_12(self) -> "Figure":
        table = self.table_7_2()
        return _draw({"Published": table.published["speed-up"], "Measured": table.measured["speed-up"]})

    def figure_7_13(self) -> "Figure":
        table = self.table_7_4()
        sources = {"Published": table.published, f"{self.coupled.threads.max()} threads": table.measured}
        return _draw({f"{n}, {c}": t[c] for c in (SAMPLED, UNSAMPLED) for n, t in sources.items()})

    def against_published(self) -> list[SideBySide]:
        tables = self.table_7_1, self.table_7_2, self.table_7_3, self.table_7_3_measures
        return [table() for table in (*tables, self.table_7_4, self.table_7_5)]

    def _boomer(self, rules: str = "rules", **settings: Any) -> Any:
        shared = {"head": "single", "n_rules": self.setup[rules], "random_state": 0, "progress": False}
        return wb.Boomer(**AS_PUBLISHED | shared | settings)

    def _lacks_wittgenstein(self) -> list[str]:
        if self.scale == "smoke":
            return ["Wittgenstein, which is too slow for this scale."]
        return [] if has_wittgenstein() else ["Wittgenstein needs `pip install wittgenstein`."]

    def _rippers(self) -> dict[str, Any]:
        learners: dict[str, Any] = {"our SeCo": wb.SeCo(random_state=0, progress=False)}
        if not self.lacks_java("weka"):
            learners |= {name: wb.interop.Weka(name, progress=False) for name in ("JRip", "ZeroR")}
        if not self._lacks_wittgenstein():
            learners["Wittgenstein"] = Wittgenstein()
        return learners

    def _with_ripper_labels(self) -> Iterator[Dataset]:
        most = self.setup["ripper_labels"]
        return (
            _first_labels(data, None if most == "all" else most) for data in self.loaded("ripper_datasets")
        )

    def _ripper_parts(self, data: Dataset) -> Iterator[Part]:
        """Wittgenstein and starting Java take nearly all of the time."""
        small = _first_labels(data, 1).subset(range(min(150, data.n_examples))).with_features(range(8))
        learners, fits = self._rippers(), self.setup["folds_run"] * data.n_labels
        if "Wittgenstein" in learners:
            size = data.n_features / small.n_features * (data.n_examples / small.n_examples) ** 0.5
            yield Part("Table 7.1", partial(learners["Wittgenstein"].fit, small), fits * size)
        if "JRip" in learners:
            yield Part("Table 7.1", partial(learners["JRip"].fit, small), 2 * fits)

    def _for_storages(self) -> Iterator[Dataset]:
        names = [*self.dataset_names("sparsity_datasets"), *self.dataset_names("thread_datasets")]
        return map(self.load, dict.fromkeys(names))

    def _for_histograms(self) -> Iterator[Dataset]:
        if any(map(self._can_load, self.setup["histogram_datasets"])):
            return self.loaded("histogram_datasets")
        return (self.load(name) for name in STAND_INS if not self._passes_over(name))

    def _binned(self, column: str = "seconds") -> pd.DataFrame:
        rows = {
            (name, binning): row[[PRE_SORTED, *(f"{binning} {bins}" for bins in BINS)]].to_numpy()
            for name, row in means(self.by_bins, column).iterrows()
            for binning in BINNINGS
        }
        return pd.DataFrame(rows, [PRE_SORTED, *BINS]).T.rename_axis(["dataset", "binning"])

    def _sampled_runs(self) -> pd.DataFrame:
        """Return Table 7.4's part of `by_storage`, with the variants that `unsampled` has."""
        runs = self.by_storage.reset_index("variant")
        runs = runs.loc[runs.index[runs.variant == ALL].unique("dataset")]
        runs.loc[runs.variant == runs.index.get_level_values("dataset").map(_usual_storage), "variant"] = ONE
        return runs.set_index("variant", append=True).swaplevel()

    def _on_threads(self) -> str:
        return f"speed-up on {self.coupled.threads.max()} threads"

    def _claims(self) -> Iterator[Claim]:
        yield from (self._if_broad(claim, "ripper_datasets") for claim in self._claims_on_rippers())
        yield from (self._if_broad(claim, "sparsity_datasets") for claim in self._claims_on_sparsity())
        if set(LARGE) <= set(self.by_bins.index.unique("dataset")):
            yield from self._claims_on_histograms()
        else:
            yield Claim("Histograms pay on large, dense data.", None, f"it needs {' and '.join(LARGE)}")
            yield from (replace(claim, beyond=True) for claim in self._claims_on_histograms())
        if self.coupled.threads.max() < 2:
            yield Claim("Threads speed up training.", None, "only one core was available")
            return
        yield from (self._if_broad(claim, "thread_datasets") for claim in self._claims_on_threads())
        yield from (self._if_broad(claim, "example_wise_datasets") for claim in self._claims_on_coupled())

    def _claims_on_rippers(self) -> Iterator[Claim]:
        runs, table = self.rippers, self.table_7_1().measured
        jrip = _less_java(times(runs, "JRip"), times(runs, "ZeroR"))
        ratios, values = times(runs, "Wittgenstein") / jrip, table["JRip's speed-up"]
        cold = "We start Java anew for each label, so JRip spends part of its time being compiled"
        for claim in (
            in_every("JRip is faster than Wittgenstein on every dataset.", above(ratios), values),
            in_most("Mostly it is drastically so (ten times).", above(ratios, 10), values),
        ):
            yield replace(claim, our_difference=cold)
        ratios, values = jrip / times(runs, "our SeCo"), table.JRip / table["our SeCo"]
        yield replace(in_every("Our default SeCo is faster than JRip.", above(ratios), values), beyond=True)

    def _claims_on_sparsity(self) -> Iterator[Claim]:
        values = self.table_7_2().measured["speed-up"]
        ratios = (times(self.by_storage, "dense") / times(self.by_storage, "sparse")).loc[values.index]
        yield in_most(
            "At low sparsity, sparse storage mostly changes little (a factor of 1.25 at most).",
            _low(above(ratios, 0.8) & ~above(ratios, 1.25)),
            values,
        )
        claim = in_every(
            "From 80% sparsity on, it is always clearly faster (1.5 times).",
            _high(above(ratios, 1.5)),
            values,
        )
        yield replace(
            claim, our_difference="Our dense search fills histograms where a feature has few values"
        )

    def _claims_on_histograms(self) -> Iterator[Claim]:
        runs, unit = self.by_bins, f"settings on {' and '.join(self.by_bins.index.unique('dataset'))}"

        def faster(pairs: Sequence[tuple[str, str]]) -> tuple[pd.Series, pd.Series, str]:
            ratios = pd.concat({f"{a} to {b}": times(runs, a) / times(runs, b) for a, b in pairs})
            values = pd.concat({f"{a} to {b}": means(runs)[a] / means(runs)[b] for a, b in pairs})
            return above(ratios), values, unit

        def ahead_in_f1(pairs: Sequence[tuple[str, str]], most: float) -> tuple[pd.Series, pd.Series, str]:
            f1 = partial(by_run, runs, column="example_f1")
            gaps = pd.concat({f"{a} to {b}": f1(a) - f1(b) for a, b in pairs})
            return below_on_average(gaps, most), gaps.mean(axis="columns"), unit

        binned = [(PRE_SORTED, f"{way} {bins}") for way in BINNINGS for bins in BINS]
        claim = in_every("Binning is faster than pre-sorting with any number of bins.", *faster(binned))
        yield replace(claim, our_difference="With over 255 bins, our core adds up sorted examples as before")
        extremes = [(f"{way} 64%", f"{way} 8 bins") for way in BINNINGS]
        yield in_every("Fewer bins are faster: 8 bins beat 64%.", *faster(extremes))
        ways = [(f"{FREQUENCY} {bins}", f"{WIDTH} {bins}") for bins in BINS]
        claim = in_most("Equal-width binning tends to be the faster.", *faster(ways))
        yield replace(claim, our_difference="We sort the values for either method")
        yield in_every("Binning always costs some F1.", *ahead_in_f1([(b, a) for a, b in binned], 0))
        yield in_every("That cost is minor (under 3 points).", *ahead_in_f1(binned, 3))
        coarse = [(f"{way} 8 bins", f"{way} {bins}") for way in BINNINGS for bins in BINS if bins != "8 bins"]
        yield in_every("8 bins always cost the most F1.", *ahead_in_f1(coarse, 0))

    def _claims_on_threads(self) -> Iterator[Claim]:
        values, sampled = self.table_7_4().measured, _speedups(self._sampled_runs())
        for claim in (
            in_most(
                "With feature sampling, threads pay at low sparsity.", _low(above(sampled)), values[SAMPLED]
            ),
            in_most("At high sparsity they tend to cost time.", _high(above(1 / sampled)), values[SAMPLED]),
            in_every(
                "Without feature sampling they always pay.",
                above(_speedups(self.unsampled)),
                values[UNSAMPLED],
            ),
        ):
            yield replace(claim, our_difference=_ONLY_WHERE_THEY_PAY)

    def _claims_on_coupled(self) -> Iterator[Claim]:
        values = _mean_speedups(self.coupled)
        statement = "Under the example-wise loss, a threaded search pays at high sparsity."
        claim = in_most(statement, _high(above(_speedups(self.coupled))), values)
        yield replace(claim, our_difference=_ONLY_WHERE_THEY_PAY)
        yield Claim(
            "At low sparsity, threads are better spent on linear algebra.",
            None,
            f"we have no threaded linear algebra; our speed-ups there: {listed(_low(values)) or 'none run'}",
        )


def _usual_storage(name: str) -> str:
    """The author's program stores features in the form that is smaller."""
    return "sparse" if SPARSITY.get(name, 0) > 50 else "dense"


def _by_threads(learner: Any, data: Dataset) -> Variants:
    storage = {"storage": _usual_storage(data.name)}
    return {ONE: (learner, storage), ALL: (learner, storage | {"threaded": True})}


def _speedups(runs: pd.DataFrame) -> pd.DataFrame:
    return times(runs, ONE) / times(runs, ALL)


def _mean_speedups(runs: pd.DataFrame) -> pd.Series:
    seconds = means(runs)
    return seconds[ONE] / seconds[ALL]


def _less_java(jrip: Any, zero_r: Any) -> Any:
    return (jrip - zero_r).clip(lower=0.01)


def _first_labels(data: Dataset, n: int | None) -> Dataset:
    return replace(data, Y=data.Y[:, :n], label_names=data.label_names[:n])


def _low(values: pd.Series) -> pd.Series:
    return values[SPARSITY.reindex(values.index) < 30]


def _high(values: pd.Series) -> pd.Series:
    return values[SPARSITY.reindex(values.index) >= 80]


def _with_all_published_rows(title: str, published: pd.DataFrame, measured: pd.DataFrame) -> SideBySide:
    """Stand-ins have no published values, so those of the large datasets go below them."""
    return SideBySide(title, published, measured.reindex(measured.index.union(published.index, sort=False)))


def _draw(speedups: Mapping[str, pd.Series]) -> "Figure":
    figure, axes = panels(len(speedups) // 2, 2, 5, 3.3)
    for (title, values), ax in zip(speedups.items(), axes, strict=True):
        labels = {"xlabel": "Feature sparsity (%)", "ylabel": "Speed-up", "xlim": (-4, 104), "title": title}
        draw_points(ax, by_sparsity(values, SPARSITY), 1, "y", **labels)
    return figure
