"""Weka and MEKA: running their classifiers, reading their results and writing files for them."""

from workbench.interop.experimenter import read_experimenter
from workbench.interop.jars import fetch_jars
from workbench.interop.java import JavaError
from workbench.interop.meka import Meka
from workbench.interop.meka_files import write_folds, write_predictions, write_scores
from workbench.interop.meka_measures import MEKA_MEASURES, meka_scores
from workbench.interop.meka_results import read_meka
from workbench.interop.weka import Weka, jrip_configurations

__all__ = [
    "MEKA_MEASURES",
    "JavaError",
    "Meka",
    "Weka",
    "fetch_jars",
    "jrip_configurations",
    "meka_scores",
    "read_experimenter",
    "read_meka",
    "write_folds",
    "write_predictions",
    "write_scores",
]
