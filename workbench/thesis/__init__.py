"""The experiments of Michael Rapp's thesis, each with its set-up, printed numbers and claims.

>>> from workbench import thesis
>>> thesis.Datasets("smoke").table_3_1().measured.loc["yeast", "labels"].item()
14.0
"""

from workbench.thesis.benchmarks import Benchmarks
from workbench.thesis.datasets import Datasets
from workbench.thesis.dependence import Dependence
from workbench.thesis.efficiency import Efficiency
from workbench.thesis.findings import printed
from workbench.thesis.heads import MultiLabelHeads
from workbench.thesis.label_binning import LabelBinning
from workbench.thesis.picker import scale_picker
from workbench.thesis.rule_selection import RuleSelection
from workbench.thesis.slides import Slides
from workbench.thesis.study import SCALES, Study
from workbench.thesis.synthetic import Synthetic

STUDIES: dict[str, type[Study]] = {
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
    "RuleSelection",
    "Slides",
    "Study",
    "Synthetic",
    "printed",
    "scale_picker",
]
