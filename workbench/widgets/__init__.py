"""The workbench and its panels: `wb.Workbench()` and `wb.widgets`.

Each panel also works alone. Panels that are given the same `Study` stay in step.
"""

from workbench.widgets.app import Workbench
from workbench.widgets.panels.data import DataPanel
from workbench.widgets.panels.dependence import DependencePanel
from workbench.widgets.panels.export import ExportPanel
from workbench.widgets.panels.learners import LearnersPanel
from workbench.widgets.panels.predict import PredictPanel
from workbench.widgets.panels.results import ResultsPanel
from workbench.widgets.panels.rules import RulesPanel
from workbench.widgets.panels.run import RunPanel
from workbench.widgets.panels.significance import SignificancePanel
from workbench.widgets.state.learners import has_meka
from workbench.widgets.state.study import Study

__all__ = [
    "DataPanel",
    "DependencePanel",
    "ExportPanel",
    "LearnersPanel",
    "PredictPanel",
    "ResultsPanel",
    "RulesPanel",
    "RunPanel",
    "SignificancePanel",
    "Study",
    "Workbench",
    "has_meka",
]
