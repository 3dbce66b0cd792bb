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
# # The slides: multi-label head rules
#
# Michael Rapp's talk of 2017 explains decision lists on a small weather table, and compares ways to rate a
# rule whose head has several labels.
#
# As it stands, the notebook redraws saved results. To fit anew, choose a scale and run all cells again.
# Finished work is kept in `thesis-runs`, so a run resumes. From the shell: `workbench reproduce slides`.

# %%
import workbench as wb
from workbench import thesis

scale = thesis.scale_picker(thesis.Slides)
scale

# %% tags=["plan"]
study = thesis.Slides(scale.value)  # n_jobs=-1 uses all cores, and client= a Dask cluster
study.plan()

# %% [markdown]
# ## The weather table
#
# Ten days, with four things to do on them.

# %%
weather = wb.load("weather")
weather.to_frame()

# %% [markdown]
# The slides classify a rainy, windy day with six rules. A label stays open until a rule covers the day and
# speaks of it, and a later rule may test what an earlier one has set.

# %%
study.table_walk_through()

# %% [markdown]
# Which lists do we learn from the ten days, with one label per head and with several?

# %%
for preset in ("slides-single", "slides-multi"):
    print(f"{preset}:\n{wb.SeCo.preset(preset).fit(weather).rules_}\n")

# %% [markdown]
# ## The lattice of heads
#
# These are the Hamming accuracies of all heads for the body `outlook = sunny`. Dotted heads are pruned, and
# the bold one is the result. Under decomposability it is put together from the best single labels.

# %%
study.figure_lattices()
# %% [markdown]
# ## Averaging and evaluation strategies
#
# Measures are in percent, and a lower rank is better.

# %%
study.table_strategies()

# %% [markdown]
# ## Published against measured
#
# The one gap in the lattice is a misprint: the head gets 12 of the 16 labels right, as does the head beside
# it that has play in place of drinktea.
#
# Slide 4.1 has all its rows. No printed value is given where a column of the slide mostly repeats another.
# Its failures come out too. Single-label + lists give nearly every example a wrong label, because that
# learner ends on a rule without a body or a true positive. Under example-based and macro averaging, + rules
# predict almost every label. Stopping rules keep the later + rules away from the examples that have left.
#
# The share of the examples that may remain is unpublished, and the author's learner broke ties by chance,
# which matters most under precision, where many rules are perfect. We have not traced the larger gaps: the
# multi-label ± lists under precision, and one single-label + list under Hamming accuracy.

# %%
study.table_lattices()

# %%
study.table_slide_4_1()

# %% [markdown]
# ## The thesis's claims

# %% tags=["verdicts"]
study.verdicts()
