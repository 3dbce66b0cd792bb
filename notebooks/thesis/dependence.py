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
# As it stands, the notebook redraws saved results. To fit anew, choose a scale and run all cells again.
# Finished work is kept in `thesis-runs`, so a run resumes. From the shell: `workbench reproduce dependence`.

# %%
from IPython.display import display

from workbench import thesis

scale = thesis.scale_picker(thesis.Dependence)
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
# ## RAkEL's votes
#
# MEKA's RAkEL returns counts of votes, and the published runs cut them at 0.5 like probabilities. So a single
# vote made a label relevant, where the method asks for a majority. Above 1 the majority is better.

# %%
study.figure_votes()

# %% [markdown]
# ## Published against measured
#
# The thesis prints no numbers here. We compare both ends of each curve, the Hamming loss and the subset 0/1
# loss, with the results of Hüllermeier, Wever, Loza Mencía, Fürnkranz and Rapp (2022). In the saved run:
#
# - Over J48, BR, LP and CC agree to the third decimal. With a single vote so does RAkEL where the published
#   curves have all ten folds. On genbase and medical they have eight and five, and which ones is unknown.
# - A few single predictions differ: of RAkEL-5 on birds and yeast, and of LP on birds, which shows only
#   between the ends of its curve.
# - BOOMER draws other samples than the author's, and mostly agrees within a standard error. The label-wise
#   one on medical is four points worse with every seed that we tried. We have not found the cause.
# - On enron and langlog, where J48 takes hours, our trees stand in, and mostly have a lower Hamming loss. Our
#   RAkEL also draws other subsets, which cover every label. The full scale runs MEKA there too.
# - Our forest only resembles Clus's, whose published loss on genbase is far above every other learner's.

# %%
for table in study.against_published():
    display(table)

# %% [markdown]
# ## The thesis's claims
#
# The thesis has BOOMER ex.w. ahead on every dataset at α = 1. On enron the two tie in the published numbers
# too (4.629 against 4.628), and on flags their gap there is a fraction of a standard error.

# %% tags=["verdicts"]
study.verdicts()
