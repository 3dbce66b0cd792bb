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
# # Section 6.6: synthetic data
#
# BOOMER minimises a label-wise (l.w.) or an example-wise (ex.w.) logistic loss, with one label per rule or
# all. Which of the four suits which kind of label dependence?
#
# As it stands, the notebook redraws saved results. To fit anew, choose a scale and run all cells again.
# Finished work is kept in `thesis-runs`, so a run resumes. From the shell: `workbench reproduce synthetic`.

# %%
from workbench import thesis

scale = thesis.scale_picker(thesis.Synthetic)
scale

# %% tags=["plan"]
study = thesis.Synthetic(scale.value)  # n_jobs=-1 uses all cores, and client= a Dask cluster
study.plan()

# %% [markdown]
# ## Figure 6.1
#
# The loss of one label.

# %%
study.figure_6_1()

# %% [markdown]
# ## Figure 6.2
#
# Each curve starts at the top right with the default rule. The cross is the Bayes-optimal classifier, and
# along the grey lines both losses change equally.

# %%
study.figure_6_2()

# %% [markdown]
# ## Published against measured
#
# The thesis prints only the Bayes-optimal losses. A learner is expected to stay above them, as it has to
# approximate slanted boundaries by boxes and also fits some of the noise.

# %%
study.against_published()[0]

# %% [markdown]
# ## The thesis's claims
#
# The thesis's data is not published, and the numbers of rules are close calls. Our ex.w. multi gets within a
# point of the mark with its first rule, and ex.w. single passes it with its seventh. The label-wise loss is
# much slower with single-label rules, but just as fast with multi-label ones.

# %% tags=["verdicts"]
study.verdicts()
