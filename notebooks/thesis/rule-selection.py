# ---
# jupyter:
#   jupytext:
#     formats: ipynb,py:percent
#     notebook_metadata_filter: -jupytext.text_representation
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Section 5.3: rule selection
#
# Rules are drawn from random forests, selected by covering under the m-estimate, and filtered so that a
# share φ remains. Which m and φ suit which measure?
#
# As it stands, the notebook redraws saved results. To fit anew, choose a scale and run all cells again.
# Finished work is kept in `thesis-runs`, so a run resumes. From the shell:
# `workbench reproduce rule-selection`.

# %%
import pandas as pd
from IPython.display import display

from workbench import thesis

scale = thesis.scale_picker(thesis.RuleSelection)
scale

# %% tags=["plan"]
study = thesis.RuleSelection(scale.value)  # n_jobs=-1 uses all cores, and client= a Dask cluster
study.plan()

# %% [markdown]
# ## Figure 5.1
#
# Every setting is ranked on each dataset. Bright is a good mean rank, and a cross marks one dataset's best
# setting.

# %%
study.figure_5_1()
# %% [markdown]
# ## Figure 5.2
#
# Do precision and recall want opposite settings?

# %%
study.figure_5_2()
# %% [markdown]
# ## Figure 5.3
#
# Does the F-measure with β = 1 select the rules of the best F1?

# %%
study.figure_5_3()
# %% [markdown]
# ## Figure 5.4
#
# How large are the models? Bright means more rules, or longer ones.

# %%
study.figure_5_4()
# %% [markdown]
# ## Table 5.2
#
# The rules for `786.2:Cough`, under a cautious setting and under a generous one. The thesis names no split,
# but only the third fold of medical has the 230 relevant labels that both of its recalls are a share of.

# %%
with pd.option_context("display.max_colwidth", None, "display.max_rows", None):
    display(study.table_5_2())

# %%
study.table_5_2_scores()

# %% [markdown]
# ## Published against measured
#
# Table 5.1. R1 is JRip without pruning, R2 with IREP, and R3 with post-optimisation too. M is rule
# selection, with m and φ tuned for the row's measure.
#
# The folds are the author's, and the JRip columns come from Weka itself. R1 is as printed to the last digit.
# R2 and R3 split their training data at random, and differ by up to three points.
#
# The saved run has a sixth of the published pool. It takes each fold's m and φ from the
# [author's repository](https://github.com/mrapp-ke/RuleGeneration); other runs tune them anew.

# %%
study.table_5_1()

# %% [markdown]
# ## The thesis's claims
#
# A claim on the figures is decided by the one setting of the best mean rank. For subset 0/1 loss that is a
# close call in the saved run: φ = 0.45 ranks 77.8, and φ = 0.65 ranks 76.5.

# %% tags=["verdicts"]
study.verdicts()
