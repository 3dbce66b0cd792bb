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
# Choose a scale, and then run the cells below it. Finished work is kept in `thesis-runs`, so a run resumes.
# From the shell: `workbench reproduce rule-selection`.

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
# The rules for one label, under a cautious setting and under a generous one.

# %%
with pd.option_context("display.max_colwidth", None, "display.max_rows", None):
    display(study.table_5_2())

# %% [markdown]
# ## Published against measured
#
# Table 5.1. R1 is JRip without pruning, R2 with IREP, and R3 with post-optimisation too. M is rule
# selection, with m and φ tuned for the row's measure.
#
# The JRip columns come from Weka itself, so their gaps show how much is due to the folds alone. At laptop
# scale every learner trains on two thirds of the data instead of nine tenths, and M also has a far smaller
# pool and is tuned on one inner fold.

# %%
study.table_5_1()

# %% [markdown]
# ## The thesis's claims

# %% tags=["verdicts"]
study.verdicts()
