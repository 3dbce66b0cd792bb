"""Chapter 7: what pre-sorting, sparsity, histograms and threads do for training time."""

from collections.abc import Iterator, Mapping
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, ClassVar

import joblib
import pandas as pd

import workbench as wb
from workbench.data import Dataset
from workbench.thesis.claims import Claim, SideBySide, always, listed, mostly, printed
from workbench.thesis.drawing import by_sparsity, draw_points, panels
from workbench.thesis.procedures.timing import MEASURES, of_the_shape, timed_fit
from workbench.thesis.study import AS_PUBLISHED, Reproduction

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SPARSITY = printed("table-3.2").feature_sparsity
BINS = {"64%": 0.64, "32%": 0.32, "16%": 0.16, "8%": 0.08, "4%": 0.04, "8 bins": 8}
BINNINGS = ("equal-frequency", "equal-width")
SAMPLED, UNSAMPLED, COUPLED = "with feature sampling", "without feature sampling", "update and refinements"
_FASTER = 1.1  # a smaller speed-up is taken for noise

Variants = Mapping[str, tuple[Any, dict[str, Any]]]  # a learner, and the options of `timed_fit`


class Efficiency(Reproduction):
    """Tables 7.1 to 7.5, and Figures 7.12 and 7.13. Run it on an idle machine."""

    name = "efficiency"
    title = "Chapter 7: efficiency"
    full_core_hours = 100
    setups: ClassVar = {
        "full": {
            "jrip_datasets": tuple(printed("table-7.1").index),
            "sparsity_datasets": tuple(printed("table-7.2").index),
            "histogram_datasets": ("mediamill", "nus-wide-cvladplus"),
            "thread_datasets": tuple(printed("table-7.4").index),
            "example_wise_datasets": tuple(printed("table-7.5").index),
            "examples": "all",
            "generated_examples": "all",
            "folds": 10,
            "folds_run": 10,
            "rules": 1000,
            "rules_with_histograms": 1000,
            "rules_without_feature_sampling": 1000,
            "example_wise_rules": 1000,
        },
        "laptop": {
            "jrip_datasets": ("emotions", "flags", "scene"),
            "sparsity_datasets": (
                *("20ng", "bibtex", "birds", "emotions", "enron", "image", "langlog"),
                *("medical", "ohsumed", "reuters-k500", "scene", "slashdot", "yeast"),
            ),
            "thread_datasets": ("birds", "emotions", "enron", "medical", "ohsumed", "scene", "yeast"),
            "example_wise_datasets": ("birds", "emotions", "enron", "medical", "ohsumed", "scene"),
            "generated_examples": 10_000,
            "folds_run": 1,
            "rules_with_histograms": 100,
            "rules_without_feature_sampling": 50,
            "example_wise_rules": 200,
        },
        "smoke": {
            "jrip_datasets": ("yeast",),
            "sparsity_datasets": ("yeast",),
            "histogram_datasets": ("mediamill",),
            "thread_datasets": ("yeast",),
            "example_wise_datasets": ("yeast",),
            "examples": 60,
            "generated_examples": 60,
            "folds_run": 1,
            "rules": 4,
            "rules_with_histograms": 4,
            "rules_without_feature_sampling": 4,
            "example_wise_rules": 4,
        },
    }
    departures = (
        "Seconds depend on the machine, so all tables but 7.1 give speed-ups.",
        "Wittgenstein is not run. From JRip's time we subtract ZeroR's, which starts Java as often.",
        "Our core leaves out each feature's commonest value however the matrix is stored, so dense and "
        "sparse input differ only in the time to code them.",
        "Our core has one setting for threads and no threaded linear algebra, so Table 7.5 has one column.",
        "Where a dataset of Table 7.3 is not at hand, generated data of its shape is timed, and named so.",
    )

    def not_run(self) -> list[str]:
        return super().not_run() + self.lacks_java("weka")

    @cached_property
    def threads(self) -> int:
        """One per core of the machine that fits."""
        return self.client.submit(joblib.cpu_count).result() if self.client else joblib.cpu_count()

    def table_7_1(self) -> SideBySide:
        return SideBySide("Table 7.1, seconds", printed("table-7.1"), self._against_jrip)

    def table_7_2(self) -> SideBySide:
        published, seconds = printed("table-7.2"), self._by_storage
        measured = seconds.assign(speedup=seconds["dense"] / seconds["sparse"])
        columns = {"dense": "dense, seconds", "sparse": "sparse, seconds", "speedup": "speed-up"}
        published = published[["speedup"]].rename(columns=columns)
        return SideBySide("Table 7.2, speed-up", published, measured.rename(columns=columns))

    def table_7_3(self) -> SideBySide:
        """Return the speed-ups of binning. Generated data is set beside the dataset whose shape it has."""
        seconds = printed("table-7.3", "measure", "dataset", "binning").loc["fit_time"]
        published, measured = (
            times[list(BINS)].rdiv(times["pre-sorted"], axis="index")
            for times in (seconds, self._binned("fit_time"))
        )
        published = pd.concat([published, published.rename("generated like {}".format, level="dataset")])
        return SideBySide("Table 7.3, speed-up", published, measured)

    def table_7_3_measures(self) -> SideBySide:
        measured = pd.concat({measure: self._binned(measure) for measure in MEASURES}, names=["measure"])
        return SideBySide(
            "Table 7.3, measures", printed("table-7.3", "measure", "dataset", "binning"), measured
        )

    def table_7_4(self) -> SideBySide:
        return SideBySide(
            f"Table 7.4, speed-up on {self.threads} threads", printed("table-7.4"), self._threaded
        )

    def table_7_5(self) -> SideBySide:
        return SideBySide(
            f"Table 7.5, speed-up on {self.threads} threads", printed("table-7.5"), self._coupled
        )

    def figure_7_12(self) -> "Figure":
        table = self.table_7_2()
        return self._speedups(
            {"Published": table.published["speed-up"], "Measured": table.measured["speed-up"]}
        )

    def figure_7_13(self) -> "Figure":
        table = self.table_7_4()
        sources = {"Published": table.published, f"{self.threads} threads": table.measured}
        return self._speedups({f"{n}, {c}": t[c] for c in (SAMPLED, UNSAMPLED) for n, t in sources.items()})

    def against_published(self) -> list[SideBySide]:
        tables = self.table_7_1, self.table_7_2, self.table_7_3, self.table_7_3_measures
        return [table() for table in (*tables, self.table_7_4, self.table_7_5)]

    def _speedups(self, series: Mapping[str, pd.Series]) -> "Figure":
        figure, axes = panels(len(series) // 2, 2, 5, 3.3)
        for (title, speedups), ax in zip(series.items(), axes, strict=True):
            labels = {
                "xlabel": "Feature sparsity (%)",
                "ylabel": "Speed-up",
                "xlim": (-4, 104),
                "title": title,
            }
            draw_points(ax, by_sparsity(speedups, SPARSITY), 1, "y", **labels)
        return figure

    def _boomer(self, rules: str = "rules", **settings: Any) -> Any:
        shared = {"head": "single", "n_rules": self.setup[rules], "random_state": 0, "progress": False}
        return wb.Boomer(**AS_PUBLISHED | shared | settings)

    def _timed(self, data: Dataset, variants: Variants) -> pd.DataFrame:
        """Return a row per variant, with its means over the folds."""
        jobs = {
            (name, fold.fold): partial(timed_fit, learner, data, fold, **options)
            for fold in self.folds(data)
            for name, (learner, options) in variants.items()
        }
        return self.tabulate(jobs, ["variant", "fold"], timed=True).groupby("variant", sort=False).mean()

    def _seconds(self, setting: str, variants: Variants) -> pd.DataFrame:
        rows = {name: self._timed(self.load(name), variants).fit_time for name in self.dataset_names(setting)}
        return pd.DataFrame(rows).T.rename_axis(index="dataset", columns=None)

    @cached_property
    def _against_jrip(self) -> pd.DataFrame:
        learners = {"our SeCo": wb.SeCo(random_state=0, progress=False), "BOOMER": self._boomer()}
        if not self.lacks_java("weka"):
            learners = {name: wb.interop.Weka(name, progress=False) for name in ("JRip", "ZeroR")} | learners
        seconds = self._seconds("jrip_datasets", {name: (learner, {}) for name, learner in learners.items()})
        if "JRip" in seconds:
            seconds["JRip"] = (seconds.JRip - seconds.pop("ZeroR")).clip(lower=0)
        return seconds

    @cached_property
    def _by_storage(self) -> pd.DataFrame:
        variants = {storage: (self._boomer(), {"storage": storage}) for storage in ("dense", "sparse")}
        return self._seconds("sparsity_datasets", variants)

    @cached_property
    def _by_bins(self) -> dict[str, pd.DataFrame]:
        boomer = partial(self._boomer, "rules_with_histograms")
        learners = {"pre-sorted": boomer()}
        for binning in BINNINGS:
            learners |= {
                f"{binning} {k}": boomer(feature_bins=n, feature_binning=binning) for k, n in BINS.items()
            }
        variants, tables = {name: (learner, {"test": True}) for name, learner in learners.items()}, {}
        for name in self.setup["histogram_datasets"]:
            is_real = self.scale != "smoke" and self._can_load(name)
            most = self.setup["generated_examples"]
            data = self.load(name) if is_real else of_the_shape(name, most)
            tables[data.name] = self._timed(data, variants)
        return tables

    def _binned(self, measure: str) -> pd.DataFrame:
        rows = {
            (name, binning): table[measure][
                ["pre-sorted", *(f"{binning} {bins}" for bins in BINS)]
            ].to_numpy()
            for name, table in self._by_bins.items()
            for binning in BINNINGS
        }
        return pd.DataFrame(rows, ["pre-sorted", *BINS]).T.rename_axis(["dataset", "binning"])

    def _thread_speedups(self, setting: str, learners: Mapping[str, Any]) -> pd.DataFrame:
        speedups = {}
        for name, learner in learners.items():
            seconds = self._seconds(
                setting, {"one": (learner, {}), "all": (learner, {"threads": self.threads})}
            )
            speedups[name] = seconds["one"] / seconds["all"]
        return pd.DataFrame(speedups)

    @cached_property
    def _threaded(self) -> pd.DataFrame:
        unsampled = self._boomer("rules_without_feature_sampling", max_features=None)
        return self._thread_speedups("thread_datasets", {SAMPLED: self._boomer(), UNSAMPLED: unsampled})

    @cached_property
    def _coupled(self) -> pd.DataFrame:
        learner = self._boomer("example_wise_rules", loss="example-wise", head="complete")
        return self._thread_speedups("example_wise_datasets", {COUPLED: learner})

    def _claims(self) -> Iterator[Claim]:
        yield Claim(
            "JRip's pre-sorted search is far faster than Wittgenstein's.", None, "Wittgenstein is not run"
        )
        seconds = self._against_jrip.reindex(columns=["JRip", "our SeCo"]).dropna()
        yield always("Beyond the thesis: our SeCo is faster than JRip.", seconds["our SeCo"] < seconds.JRip)
        speedups = self.table_7_2().measured["speed-up"]
        low, high = _by_group(speedups)
        yield always(
            "Sparse storage matters little at low sparsity (within a factor of 1.25).", low.between(0.8, 1.25)
        )
        yield always("From 80% sparsity on it is clearly faster (by 1.5 or more).", high >= 1.5)
        yield from self._claims_on_histograms()
        if self.threads < 2:
            yield Claim("Threads speed up training.", None, "this machine has one core")
            return
        low, high = _by_group(self._threaded[SAMPLED])
        faster = f"(by more than {_FASTER})"
        yield mostly(f"With feature sampling, threads pay at low sparsity {faster}.", low > _FASTER)
        yield mostly("At high sparsity they tend not to.", high <= _FASTER)
        yield always(
            f"Without feature sampling they always pay {faster}.", self._threaded[UNSAMPLED] > _FASTER
        )
        low, high = _by_group(self._coupled[COUPLED])
        yield mostly(f"Under the example-wise loss they pay at high sparsity {faster}.", high > _FASTER)
        statement = "At low sparsity, threads are better spent on linear algebra."
        yield Claim(
            statement, None, f"we have no threaded linear algebra; our speed-ups there: {listed(low)}"
        )

    def _claims_on_histograms(self) -> Iterator[Claim]:
        speedups = self.table_7_3().measured
        generated = [name for name in self._by_bins if name.startswith("generated")]
        unit = "settings, on generated data" if generated else "settings"
        yield always(
            "Histograms are faster than pre-sorting with any number of bins.", speedups.stack() > 1, unit
        )
        yield always("Fewer bins are faster: 8 bins beat 64%.", speedups["8 bins"] > speedups["64%"], unit)
        by_method = speedups.stack().unstack("binning")
        yield mostly(
            "Equal-width binning tends to be the faster.",
            by_method[BINNINGS[1]] > by_method[BINNINGS[0]],
            unit,
        )
        losses = self._binned("subset_01_loss").drop(index=generated)
        cost = losses[list(BINS)].sub(losses["pre-sorted"], axis="index").stack()
        yield always(
            "Binning costs little (under 1.5 points of subset 0/1 loss).", cost < 1.5, "settings on real data"
        )


def _by_group(values: pd.Series) -> tuple[pd.Series, pd.Series]:
    """Return the values of the datasets of low and of high feature sparsity."""
    sparsity = SPARSITY.reindex(values.index)
    return values[sparsity < 30], values[sparsity >= 80]
