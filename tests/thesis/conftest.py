import numpy as np
import pytest
from matplotlib import pyplot

from workbench.evaluation.fold import Fold
from workbench.experiments.results import Results


@pytest.fixture(autouse=True)
def offline_in_an_empty_folder(tmp_path, monkeypatch):
    """Nothing may be fetched, and a default store must not land in the checkout."""

    def refuse(file, progress):
        raise AssertionError(f"{file['path']} would be downloaded")

    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("WORKBENCH_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr("workbench.data.catalogue._download", refuse)
    yield
    pyplot.close("all")


@pytest.fixture
def results_from():
    """Turn a printed table of percentages, by measure and dataset, into Results with one fold each."""

    def build(table, **columns):
        folds = []
        for dataset in table.index.unique("dataset"):
            for learner, values in table.xs(dataset, level="dataset").items():
                costs = {name: frame.loc[dataset, learner] for name, frame in columns.items()}
                if not np.isnan(values).any():
                    folds.append(Fold(dataset, learner, recorded=(values / 100).to_dict(), **costs))
        return Results(folds)

    return build
