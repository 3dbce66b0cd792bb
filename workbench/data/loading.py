from pathlib import Path

from workbench.data import named
from workbench.data.arff_reader import read_arff


def load(source, split=None, labels=None, *, progress=True):
    if isinstance(source, str) and source.lower() in named.names():
        return named.load_named(source.lower(), split, labels, progress)
    return read_arff(Path(source).expanduser(), labels, progress)
