"""Figures and the HTML report.

Each plot draws on `ax`, or on a new pyplot figure, returns its axes, and never shows them.
"""

from workbench.plots.curves import plot_dependence, plot_ratios, plot_trajectories
from workbench.plots.labels import plot_label_cooccurrence, plot_label_frequencies
from workbench.plots.pairs import plot_pairwise
from workbench.plots.report import report_html, write_report
from workbench.plots.rules import plot_feature_importance, plot_label_dependencies, plot_waterfall
from workbench.plots.scores import plot_critical_difference, plot_overview, plot_scores, plot_tradeoff
from workbench.plots.style import blank_axes, save_figure
from workbench.plots.sweeps import plot_curve

__all__ = [
    "blank_axes",
    "plot_critical_difference",
    "plot_curve",
    "plot_dependence",
    "plot_feature_importance",
    "plot_label_cooccurrence",
    "plot_label_dependencies",
    "plot_label_frequencies",
    "plot_overview",
    "plot_pairwise",
    "plot_ratios",
    "plot_scores",
    "plot_tradeoff",
    "plot_trajectories",
    "plot_waterfall",
    "report_html",
    "save_figure",
    "write_report",
]
