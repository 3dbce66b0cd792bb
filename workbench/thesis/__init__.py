"""The experiments of Michael Rapp's thesis, each with its set-up, printed numbers and claims.

>>> from workbench import thesis
>>> thesis.Datasets("smoke").table_3_1().measured.loc["yeast", "labels"].item()
14.0
"""

from workbench.thesis.claims import printed
from workbench.thesis.picker import scale_picker
from workbench.thesis.studies.benchmarks import Benchmarks
from workbench.thesis.studies.datasets import Datasets
from workbench.thesis.studies.dependence import Dependence
from workbench.thesis.studies.efficiency import Efficiency
from workbench.thesis.studies.heads import MultiLabelHeads
from workbench.thesis.studies.label_binning import LabelBinning
from workbench.thesis.studies.rule_selection import RuleSelection
from workbench.thesis.studies.slides import Slides
from workbench.thesis.studies.synthetic import Synthetic
from workbench.thesis.study import SCALES, Reproduction

Study = Reproduction

STUDIES: dict[str, type[Reproduction]] = {
    study.name: study
    for study in (
        *(Datasets, RuleSelection, MultiLabelHeads, Slides),
        *(Synthetic, Benchmarks, Dependence, Efficiency, LabelBinning),
    )
}

__all__ = [
    "SCALES",
    "STUDIES",
    "Benchmarks",
    "Datasets",
    "Dependence",
    "Efficiency",
    "LabelBinning",
    "MultiLabelHeads",
    "Reproduction",
    "RuleSelection",
    "Slides",
    "Study",
    "Synthetic",
    "printed",
    "scale_picker",
]
