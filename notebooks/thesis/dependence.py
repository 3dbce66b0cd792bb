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
# # Section 6.6: dependence-awareness
#
# The polynomial and the binomial loss lead from the Hamming loss to the subset 0/1 loss. The flatter a
# learner's curve, the more it makes of label dependence.
#
# Choose a scale, and then run the cells below it. Finished work is kept in `thesis-runs`, so a run resumes.
# From the shell: `workbench reproduce dependence`.

# %%
from workbench import thesis

scale = thesis.scale_picker(thesis.Dependence, default="full")
scale

# %% tags=["plan"]
study = thesis.Dependence(scale.value)  # n_jobs=-1 uses all cores, and client= a Dask cluster
study.plan()

# %% [markdown]
# ## Figure 6.3
#
# Where do the curves cross?

# %%
study.figure_6_3()
# %% [markdown]
# ## Figure 6.4
#
# BOOMER's two losses against each other. Above 1 the label-wise one is better.

# %%
study.figure_6_4()
# %% [markdown]
# ## Figure 6.5
#
# The label-wise BOOMER against each baseline. Above 1 BOOMER is better.

# %%
study.figure_6_5()
# %% [markdown]
# ## Figure 6.6
#
# The same for the example-wise BOOMER.

# %%
study.figure_6_6()
# %% [markdown]
# ## Published against measured
#
# The thesis prints no numbers for this experiment. The nearest are those of Table 8.2, for the same
# example-wise learner with five times the rules.

# %%
study.against_published()[0]

# %% [markdown]
# ## The thesis's claims

# %% tags=["verdicts"]
study.verdicts()
