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
# Choose a scale, and then run the cells below it. Finished work is kept in `thesis-runs`, so a run resumes.
# From the shell: `workbench reproduce slides`.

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
# On slide 4.1 the rows of BR and of ± rules lie near ours. Those of + rules do not. There the slides'
# single-label lists give nearly every example a wrong label, as a rule that covers almost everything would,
# while ours do about as well as BR. The slides do not describe their learner closely enough to tell why. We
# found no fault on our side: the tests hold each rule against an exhaustive search. Under example-based and
# macro averaging, + rules fail in both, and ours fail worse.

# %%
study.table_lattices()

# %%
study.table_slide_4_1()

# %% [markdown]
# ## The thesis's claims

# %% tags=["verdicts"]
study.verdicts()
