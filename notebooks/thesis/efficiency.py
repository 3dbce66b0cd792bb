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
# # Chapter 7: efficiency
#
# What do pre-sorting, sparse storage, histograms and threads do for training time? Run this on an idle
# machine.
#
# Choose a scale, and then run the cells below it. Finished work is kept in `thesis-runs`, so a run resumes.
# From the shell: `workbench reproduce efficiency`.

# %%
from workbench import thesis

scale = thesis.scale_picker(thesis.Efficiency)
scale

# %% tags=["plan"]
study = thesis.Efficiency(scale.value)  # n_jobs=-1 uses all cores, and client= a Dask cluster
study.plan()

# %% [markdown]
# ## Figure 7.12
#
# How much faster is sparse storage than dense?

# %%
study.figure_7_12()
# %% [markdown]
# ## Figure 7.13
#
# How much faster are threads?

# %%
study.figure_7_13()
# %% [markdown]
# ## Published against measured
#
# The thesis measured its own implementation on another machine, and its speed-ups of up to 7 need more
# cores than a laptop has, so expect the direction of a ratio to carry over and not its size. Our core skips
# zeros in dense matrices too, which leaves less for sparse storage to gain. Generated data serves for
# timing only: its measures say nothing about the real datasets.
#
# At laptop scale each fit is timed once and most take under a second, so a ratio within a third of 1 may be
# noise. On such small data our core mostly starts no threads at all, since they would not pay.

# %%
study.table_7_1()

# %%
study.table_7_2()

# %%
study.table_7_3()

# %%
study.table_7_3_measures()

# %%
study.table_7_4()

# %%
study.table_7_5()

# %% [markdown]
# ## The thesis's claims

# %% tags=["verdicts"]
study.verdicts()
