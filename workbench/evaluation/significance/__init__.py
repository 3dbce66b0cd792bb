"""Ranks and tests of significance (section 3.4)."""

from workbench.evaluation.significance.bayesian import BayesianTest, bayesian_signed_rank
from workbench.evaluation.significance.friedman_test import FriedmanTest, friedman
from workbench.evaluation.significance.pairwise import WilcoxonTest, holm, wilcoxon, wins_ties_losses
from workbench.evaluation.significance.ranking import mean_ranks, ranks
from workbench.evaluation.significance.resampled import ResampledTTest, corrected_t_test, t_test

__all__ = [
    "BayesianTest",
    "FriedmanTest",
    "ResampledTTest",
    "WilcoxonTest",
    "bayesian_signed_rank",
    "corrected_t_test",
    "friedman",
    "holm",
    "mean_ranks",
    "ranks",
    "t_test",
    "wilcoxon",
    "wins_ties_losses",
]
