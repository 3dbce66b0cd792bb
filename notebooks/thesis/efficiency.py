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
# What do pre-sorting, sparse storage, histograms and threads do for training time? The thesis timed its own
# program on another machine, so a ratio's direction should carry over, and its size need not.
#
# As it stands, the notebook redraws saved results. To measure anew, choose a scale and run all cells again,
# on an idle machine. Finished work is kept in `thesis-runs`, so a run resumes. From the shell:
# `workbench reproduce efficiency`.

# %%
from workbench import thesis

scale = thesis.scale_picker(thesis.Efficiency)
scale

# %% tags=["plan"]
study = thesis.Efficiency(scale.value)
study.plan()

# %% [markdown]
# ## Table 7.1: pre-sorting
#
# JRip and Wittgenstein are two programs for RIPPER, and only JRip sorts the examples beforehand. They also
# differ in language, as Java and Python, so the table cannot say how much of a gap is owed to sorting. The
# published times are means over all labels; at laptop scale ours are those of the first label.

# %%
study.table_7_1()

# %% [markdown]
# ## Table 7.2 and Figure 7.12: sparsity
#
# The dense search visits every covered example, and the sparse one skips the zeros. Both times include
# sorting the features, which we do for all of them at the start. On a wide, dense matrix that is much work.

# %%
study.figure_7_12()
# %%
study.table_7_2()

# %% [markdown]
# ## Table 7.3: histograms
#
# The thesis uses two datasets of 44,000 and 270,000 examples. Where they are not at hand, scene and yeast
# stand in, with 2,400 examples each. Those show what binning does to the measures on real data, but their
# verdicts count as beyond the thesis.

# %%
study.table_7_3()

# %%
study.table_7_3_measures()

# %% [markdown]
# ## Tables 7.4 and 7.5, and Figure 7.13: threads
#
# The published speed-ups of up to 7 need at least as many cores; the tables' titles say how many we had. Our
# core starts threads only for a search with much work, and otherwise does the same as on one thread.

# %%
study.figure_7_13()
# %%
study.table_7_4()

# %% [markdown]
# Table 7.5 has complete heads, the example-wise loss and 4% label bins. Its published baseline already
# threads the linear algebra, and ours is one thread.

# %%
study.table_7_5()

# %% [markdown]
# ## The thesis's claims
#
# The numbers in brackets are ratios of times, or gaps in a measure. A case is undecided if its runs were too
# few or too short, or disagree. A gap counts against a claim only by more than two standard errors.

# %% tags=["verdicts"]
study.verdicts()
