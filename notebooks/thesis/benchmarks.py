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
# # Section 6.6: benchmark data
#
# Four kinds of boosted rules meet binary relevance, label powerset and classifier chains over XGBoost. All
# are tuned and measured by bootstrap bias corrected cross-validation (BBC-CV).
#
# Choose a scale, and then run the cells below it. Finished work is kept in `thesis-runs`, so a run resumes.
# From the shell: `workbench reproduce benchmarks`.

# %%
from workbench import thesis

scale = thesis.scale_picker(thesis.Benchmarks)
scale

# %% tags=["plan"]
study = thesis.Benchmarks(scale.value)  # n_jobs=-1 uses all cores, and client= a Dask cluster
study.plan()

# %% [markdown]
# ## Table 6.1
#
# Scores in percent, with their ranks.

# %%
study.table_6_1()

# %% [markdown]
# ## Friedman and Nemenyi
#
# Learners that are joined by a bar do not differ at α = 0.1.

# %%
study.figure_critical_differences()
# %% [markdown]
# ## Published against measured
#
# Many gaps exceed the variation between bootstrap iterations. We found three causes.
#
# First, the published figures are not means over 100 iterations. On each dataset, all seven subset 0/1
# losses are whole counts out of one number of examples, and that is about what a single bootstrap sample
# leaves out. They therefore share that sample's luck, which on birds moves the whole row, XGBoost included.
# The thesis's own Table 8.2 has birds close to our figures.

# %%
study.table_printed_test_sizes()

# %% [markdown]
# Second, single-label rules need many more rules than the laptop scale allows. Here they get the thesis's
# limit.

# %%
study.table_more_rules()

# %% [markdown]
# Third, at laptop scale all learners train on two thirds of the data and most of their tuning is left out.
# That hits XGBoost on sparse text hardest: with so few features per split, 100 trees are too few.

# %%
scores, ranks, _ = study.against_published()
scores

# %%
ranks

# %% [markdown]
# ## The thesis's claims

# %% tags=["verdicts"]
study.verdicts()
