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
# Choose a scale, and then run the cells below it. Finished work is kept in `thesis-runs`, so a run resumes.
# From the shell: `workbench reproduce heads`.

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
# Does relaxing cost time?

# %%
study.figure_5_8()
# %% [markdown]
# ## Table 5.6
#
# The first rules that predict Class2 to Class5 of yeast, red of flags, and the Red-breasted Nuthatch of
# birds.

# %%
with pd.option_context("display.max_colwidth", None):
    display(study.table_5_6())

# %% [markdown]
# ## Published against measured
#
# Tables 5.4 and 5.5. The second counts relaxed pruning's wins, losses and ties, with the published counts
# over seven datasets in brackets. There is one split, so there is no variation between folds to hold a gap
# against.
#
# Our lists shrink under relaxed pruning as the published ones do, but are mostly shorter to begin with. The
# thesis drops mostly covered examples at a share that it does not give, and we found no fault in the search,
# which the tests hold against an exhaustive one. Whether relaxing costs accuracy depends on the tuning, whose
# grid is ours: with only stronger lifts and one inner fold, it loses twice as often as it wins. It seldom
# saves time here, since it rates more heads for each threshold and saves few rules.

# %%
study.table_5_4()

# %%
study.table_5_5()

# %% [markdown]
# ## The thesis's claims

# %% tags=["verdicts"]
study.verdicts()
