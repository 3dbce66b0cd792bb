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
from IPython.display import display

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
# Nearly half of the saved values lie within a deviation of the printed ones, and three quarters within two.
#
# - Chance explains much of that, since the learners draw other random samples than the author's. Two runs of
#   ours that differed only in their seeds agreed within a deviation in 49 of 63 values (birds, emotions and
#   scene, with one shrinkage and L2 weight and up to 2000 rules). Tuning adds chance of its own.
# - The rest is systematic, and we have not found its cause. Our label-wise rules and BR are better than
#   printed, by about one deviation on average, and CC is worse by as much.
# - The saved run fits all 18 pairs of shrinkage and L2 weight once, and the best three on all ten folds.
# - BOOMER uses the fast search, with the thesis's other settings. The last table repeats two datasets with
#   the exact one, which comes no closer.

# %%
on_its_sample, on_average, ranks, *exact = study.against_published()
on_its_sample

# %%
on_average

# %%
ranks

# %%
display(*exact)

# %% [markdown]
# ## The thesis's claims
#
# They are decided on the averages.

# %% tags=["verdicts"]
study.verdicts()
