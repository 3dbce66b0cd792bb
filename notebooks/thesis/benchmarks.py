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
# As it stands, the notebook redraws saved results. To fit anew, choose a scale and run all cells again.
# Finished work is kept in `thesis-runs`, so a run resumes. From the shell: `workbench reproduce benchmarks`.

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
# The text says that 100 bootstrap samples are averaged, but the printed table holds only the last one. The
# printed subset 0/1 losses show it: taken of the rows that this sample leaves out, each is a whole number.

# %%
study.table_last_sample()

# %% [markdown]
# So here is the table twice, in percent and with ranks: on that sample, and averaged over all. The sample's
# luck moves whole rows, that of birds by about six points of subset 0/1 loss.

# %%
study.table_6_1()

# %%
study.table_6_1_means()

# %% [markdown]
# ## Friedman and Nemenyi
#
# On the averages. Learners that are joined by a bar do not differ at α = 0.1.

# %%
study.figure_critical_differences()

# %% [markdown]
# ## Published against measured
#
# On the published sample, about half of the saved values lie within a deviation of the printed ones. The
# saved run is far smaller than the published one:
#
# - It tunes only the number of rules. Each learner has one of the 18 pairs of shrinkage and L2 weight, and CC
#   one of ten orders. XGBoost is left with no tuning at all, and is mostly worse than printed.
# - Two of those pairs were chosen by trials on a fold of medical. On text, 100 trees that each see a few
#   dozen words need long steps. And with an L2 weight of 1, the default rule of ex.w. multi overshoots,
#   which on medical costs about nine points of subset 0/1 loss.
# - With three folds, learners train on two thirds of the data in place of nine tenths.
# - BOOMER uses the fast search, with the thesis's other settings.
#
# Even at full scale the learners would draw other random samples than the author's.

# %%
on_its_sample, on_average, ranks = study.against_published()
on_its_sample

# %%
on_average

# %%
ranks

# %% [markdown]
# ## The thesis's claims
#
# They are decided on the averages.

# %% tags=["verdicts"]
study.verdicts()
