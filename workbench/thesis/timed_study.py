"""What the experiments of chapters 7 and 8 share: their folds, and runs that are timed side by side."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from workbench.data import Dataset
from workbench.data.splits.folds import Split
from workbench.thesis.estimating import Part, seconds_by_part
from workbench.thesis.procedures.published_bootstrap import shuffled_folds
from workbench.thesis.procedures.timing import timed_run
from workbench.thesis.study import Reproduction

Variants = Mapping[str, tuple[Any, dict[str, Any]]]  # by name: a learner, and the options of `timed_run`
_PROBED_RULES = 9


class TimedStudy(Reproduction):
    """Its set-up says how long a run must last, as `least_seconds`."""

    def folds(self, data: Dataset) -> list[Split]:
        """The author's folds are shuffled, and not stratified."""
        return shuffled_folds(data, self.setup["folds"])[: self.setup["folds_run"]]

    def timed(self, datasets: Iterable[Dataset], variants_for: Callable[[Dataset], Variants]) -> pd.DataFrame:
        """Return a row per dataset, variant and fold.

        The variants take turns on each fold, so that a slow spell of the machine shows in their spread.
        """
        tables = []
        for data in datasets:
            jobs = {
                (data.name, name, fold.fold): partial(
                    timed_run, learner, data, fold, **self._options(options)
                )
                for fold in self.folds(data)
                for name, (learner, options) in variants_for(data).items()
            }
            tables.append(self.tabulate(jobs, ["dataset", "variant", "fold"], timed=True))
        return pd.concat(tables).set_index(["dataset", "variant", "fold"])

    def loaded(self, setting: str = "datasets") -> Iterator[Dataset]:
        return map(self.load, self.dataset_names(setting))

    def boosting_parts(
        self, name: str, datasets: Iterable[Dataset], variants_for: Callable[[Dataset], Variants]
    ) -> Iterator[Part]:
        """Probe with the default rule alone and with a few more, which tells preparing from learning."""
        for data in datasets:
            fold, n_folds = self.folds(data)[0], self.setup["folds_run"]
            n_examples = np.clip(4_000_000 // data.n_features, 500, 2500)  # wide data is slow to make dense
            small = data.subset(fold.train[:n_examples])
            whole = Split(1, 1, np.arange(small.n_examples), np.arange(0))
            for learner, options in variants_for(data).values():
                storage = options.get("storage", "")
                first, few = (
                    partial(timed_run, clone(learner).set_params(n_rules=n), small, whole, storage=storage)
                    for n in (1, _PROBED_RULES)
                )
                preparing, both = seconds_by_part([Part("1", first, 1), Part("few", few, 1)]).values()
                per_rule = max(both - preparing, 0) / (_PROBED_RULES - 1)
                fit = (preparing + per_rule * learner.n_rules) * len(fold.train) / small.n_examples
                run = max(fit, self._options(options)["least_seconds"])
                yield Part(name, few, n_folds * run / max(both, 1e-3))

    def _options(self, options: Mapping[str, Any]) -> dict[str, Any]:
        return {"least_seconds": self.setup["least_seconds"], **options}
