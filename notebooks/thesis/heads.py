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
# # Section 5.4: multi-label heads
#
# Pruning by decomposability ("strict") joins labels in a head only if they are equally good. Relaxed
# pruning rewards larger heads with a lift. Does that give more compact models at no cost? A + stands for
# rules that predict only relevant labels, and ± for rules that predict both values.
#
# As it stands, the notebook redraws saved results. To fit anew, choose a scale and run all cells again.
# Finished work is kept in `thesis-runs`, so a run resumes. From the shell: `workbench reproduce heads`.

# %%
import pandas as pd
from IPython.display import display

from workbench import thesis

scale = thesis.scale_picker(thesis.MultiLabelHeads)
scale

# %% tags=["plan"]
study = thesis.MultiLabelHeads(scale.value)  # n_jobs=-1 uses all cores, and client= a Dask cluster
study.plan()

# %% [markdown]
# ## Figure 5.5 and Table 5.3
#
# Which heads does each search rate? Dotted heads are pruned, the bold one is the result, and an arrow leads
# to the lifted quality.

# %%
study.figure_5_5()
# %%
study.table_5_3()

# %% [markdown]
# ## Figure 5.6
#
# The two lift functions.

# %%
study.figure_5_6()
# %% [markdown]
# ## Figure 5.7
#
# What does a greater lift do to the model?

# %%
study.figure_5_7()
# %% [markdown]
# ## Figure 5.8
#
# Does relaxing cost time? Each point is a single pair of fits, and the saved ones shared a busy machine.

# %%
study.figure_5_8()
# %% [markdown]
# ## Table 5.6
#
# The first rules that predict Class2 to Class5 of yeast, red of flags, and the Red-breasted Nuthatch of
# birds. The second table holds our counts on yeast against the printed ones.

# %%
with pd.option_context("display.max_colwidth", None):
    display(study.table_5_6())

# %%
study.table_5_6_counts()

# %% [markdown]
# ## Published against measured
#
# Tables 5.4 and 5.5. The second counts relaxed pruning's wins, losses and ties, with the published counts
# over seven datasets in brackets. There is one split, so there is no variation between folds to hold a gap
# against.
#
# The strict ± lists have the published numbers of rules and conditions, and the + lists come within a tenth.
# We find fewer label conditions: where one ties with a condition on a feature, as for Class4 above, we take
# the feature, and the author's learner drew lots. The relaxed ± list under Hamming accuracy has the printed
# 23 rules, 29 conditions and 17 labels per multi-label head, so its 12 such heads may be a misprint of 2.
#
# The other relaxed lists depend on the lift that tuning chose, which is not published. At laptop scale it
# tries all 28 lifts, but on one of the five inner folds.

# %%
study.table_5_4()

# %%
study.table_5_5()

# %% [markdown]
# ## The thesis's claims

# %% tags=["verdicts"]
study.verdicts()
