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
# binning (GBLB) shrinks it. The thesis finds that this saves time, and on some datasets also improves
# predictions a lot. Is the latter only because the full Newton step overshoots? Run this on an idle
# machine.
#
# Choose a scale, and then run the cells below it. Finished work is kept in `thesis-runs`, so a run resumes.
# From the shell: `workbench reproduce label-binning`.

# %%
from workbench import thesis

scale = thesis.scale_picker(thesis.LabelBinning)
scale

# %% tags=["plan"]
study = thesis.LabelBinning(scale.value)  # n_jobs=-1 uses all cores, and client= a Dask cluster
study.plan()

# %% [markdown]
# ## Figure 8.2
#
# To the right GBLB is faster, and towards the top it predicts better.

# %%
study.figure_8_2()
# %% [markdown]
# ## Figure 8.3
#
# Where does the time go?

# %%
study.figure_8_3()
# %% [markdown]
# ## Published against measured
#
# Tables 8.1 and 8.2. A dash stands where a share comes to two bins. If overshooting is what holds No GBLB
# back, its damped form should do as well as the binned ones.
#
# Our core solves the systems of many thresholds at once with vector instructions, so there is less for
# binning to save than in the thesis. With few labels, as on birds, sorting them into more than two bins even
# costs more than it saves. At laptop scale only three of the ten folds are run, and on birds ours are the
# easier ones. With all folds and 5000 rules that gap closes, as the manual's page on performance shows.

# %%
study.table_8_1()

# %%
study.table_8_2()

# %% [markdown]
# ## The thesis's claims

# %% tags=["verdicts"]
study.verdicts()
