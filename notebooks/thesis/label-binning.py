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
# # Chapter 8: gradient-based label binning
#
# Under the example-wise loss, each candidate rule needs a linear system of one equation per label. Label
# binning (GBLB) shrinks it. The thesis finds that this saves time, and on seven datasets also improves
# predictions a lot.
#
# As it stands, the notebook redraws saved results. To measure anew, choose a scale and run all cells again,
# on an idle machine. Finished work is kept in `thesis-runs`, so a run resumes. From the shell:
# `workbench reproduce label-binning`.

# %%
from workbench import thesis

scale = thesis.scale_picker(thesis.LabelBinning)
scale

# %% tags=["plan"]
study = thesis.LabelBinning(scale.value)
study.plan()

# %% [markdown]
# ## Table 8.1: time
#
# A dash stands where a share comes to two bins. Our core solves eight systems at once with vector
# instructions, so there is less to save than in the thesis. With 14 labels, as on yeast, solving a system
# takes hardly longer than sorting the labels into bins.

# %%
study.table_8_1()

# %% [markdown]
# Binning also changes the rules, and so the work. Each condition takes a search, and a search takes the
# longer, the more examples the rule still covers. That can outweigh the cheaper systems. Here are each
# model's conditions, in proportion to those without GBLB.

# %%
study.table_conditions()

# %% [markdown]
# ## Figure 8.3: where the time goes
#
# Evaluation is Algorithm 11 alone, with the binning: the only part that GBLB can shorten. Summing adds up the
# gradients and Hessians of a candidate's examples. All else is preparing the data, sampling, finding the
# covered examples and updating their gradients. The thesis shows four datasets, bibtex and medical among
# them, and joins the last two parts.

# %%
study.figure_8_3()
# %% [markdown]
# ## Table 8.2 and Figure 8.2: predictions
#
# The published models have 5000 rules and are tested on ten folds, so with fewer of either, compare the
# columns with each other rather than with the published values.

# %%
study.table_8_2()

# %% [markdown]
# To the right GBLB is faster, and towards the top it predicts better.

# %%
study.figure_8_2()
# %% [markdown]
# ## The thesis's claims
#
# The numbers in brackets are ratios of times, or gaps in a measure. A case is undecided if its runs were too
# few or too short, or disagree. A gap counts against a claim only by more than two standard errors.

# %% tags=["verdicts"]
study.verdicts()
