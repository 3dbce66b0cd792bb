"""Datasets that load by name: embedded, generated, or from the catalogue."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from workbench.common.files import bundled
from workbench.data import catalogue
from workbench.data.arff.label_file import read_xml
from workbench.data.arff.reader import read_arff, stack
from workbench.data.dataset import Dataset
from workbench.data.labels import Labels
from workbench.data.named import synthetic, tickets
from workbench.data.tables.reader import TableOptions, read_table

_EMBEDDED = ("weather", "yeast")
_GENERATED = ("tickets", *synthetic.NAMES)
_YEAST_TEST_ROWS, _TICKETS_TRAINING_ROWS = 917, 2000
_SIZES = ("examples", "features", "labels")


def names() -> list[str]:
    return list(dict.fromkeys([*_EMBEDDED, *_GENERATED, *catalogue.entries()]))


def load_named(name: str, split: str | None, labels: Labels | None = None, progress: bool = True) -> Dataset:
    if name in _EMBEDDED:
        data = _embedded(name, split, labels)
    elif name == "tickets":
        data = read_table(
            tickets.make_tickets(), labels or tickets.LABELS, TableOptions(text="note"), None, False
        )
        is_test = np.arange(data.n_examples) >= _TICKETS_TRAINING_ROWS
        data = data.subset(is_test == (split == "test")) if split else data
    elif name in synthetic.NAMES:
        if labels is not None:
            raise ValueError(f"The labels of {name!r} are fixed; make_synthetic() generates other sizes.")
        data = synthetic.make_synthetic(synthetic.NAMES[name], random_state=int(split == "test"))
    else:
        data = _from_catalogue(name, split, labels, progress)
    return replace(data, name=f"{name}-{split}" if split else name)


def _embedded(name: str, split: str | None, labels: Labels | None) -> Dataset:
    folder = bundled("datasets")
    if name == "weather":
        return read_arff(folder / ("weather-test.arff" if split == "test" else "weather.arff"), labels)
    data = read_arff(folder / "yeast.arff.gz", labels)
    is_test = np.arange(data.n_examples) < _YEAST_TEST_ROWS
    return data.subset(is_test == (split == "test")) if split else data


def _from_catalogue(name: str, split: str | None, labels: Labels | None, progress: bool) -> Dataset:
    *paths, xml = catalogue.fetch(name, split, progress)
    parts = [read_arff(path, read_xml(xml).names if labels is None else labels, progress) for path in paths]
    if len(parts) == 1:
        return parts[0]
    return replace(
        parts[0],
        X=stack([part.X for part in parts]),
        Y=np.concatenate([part.Y for part in parts]),
        weights=np.concatenate([part.weights for part in parts]),
    )


def list_datasets() -> pd.DataFrame:
    """Return a row for each name that `load` knows. Nothing is downloaded.

    `at_hand` says whether the whole dataset loads without a network, `split` whether it has a standard
    split, and `megabytes` how large its download is.
    """
    return pd.DataFrame([_describe(name) for name in names()], index=pd.Index(names(), name="name"))


def _describe(name: str) -> dict[str, Any]:
    if entry := catalogue.entries().get(name):
        figures = entry["measured"] or entry["thesis"]
        n_features = figures["numeric_attributes"] + figures["nominal_attributes"]
        sizes = figures["examples"], n_features, figures["labels"]
        domain, credit = entry["domain"], "{author} ({year}): {title}".format(**entry["credit"])
    else:
        data = load_named(name, None)
        sizes = data.n_examples, data.n_features, data.n_labels
        domain, credit = "toy", "Michael Rapp (2017): slides on multi-label head rules"
        if name in synthetic.NAMES:
            domain, credit = "synthetic", "After Dembczyński et al. (2012)"
        elif name == "tickets":
            domain, credit = "synthetic", "Made up by make_tickets, with planted rules"
    built_in = name in (*_EMBEDDED, *_GENERATED)
    return {
        **dict(zip(_SIZES, sizes, strict=True)),
        "domain": domain,
        "split": built_in or "train" in catalogue.entries()[name]["files"],
        "at_hand": built_in or catalogue.is_at_hand(name),
        "megabytes": 0 if built_in else sum(file["size"] for file in catalogue.parts(name, None)) / 1e6,
        "credit": credit,
    }
