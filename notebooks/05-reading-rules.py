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
# # Reading rules
#
# These support tickets are **made up**, with planted rules and 2% of the labels flipped. A rule is written
# `head ← body`. In SeCo's list, the first rule that covers a ticket and speaks of a label decides it.

# %%
import sqlite3

import pandas as pd

import workbench as wb

train, test = wb.load("tickets", "train"), wb.load("tickets", "test")
model = wb.SeCo().fit(train)
model

# %% [markdown]
# ## Can the rules be trusted?
#
# A rule that only fits noise is less precise on unseen tickets, and does not come back in other folds.

# %%
model.rule_quality(train, test)

# %%
wb.compare(wb.SeCo(), train, folds=5, keep_models=True).recurring_rules(train, of=model)

# %% [markdown]
# ## Would fewer do?
#
# Here each rule pays its way. `curve.model(n_conditions=6)` would give a shorter list.

# %%
curve = wb.size_curve(wb.SeCo(), train)
ax = curve.plot()

# %% [markdown]
# ## Putting in what we know
#
# The learner can only estimate when three products began to fail. Say we know of a release on 1 March: fix
# that rule, and learn the others around it. `with_rules` would take a whole list as it is written.

# %%
edited = model.learn_around(["bug <- product in {P05, P10, P15} & opened >= 2025-03-01"], train)
edited.rule_quality(train, test)

# %% [markdown]
# ## Putting them to work
#
# The query predicts in a database just as the model does here. `to_python` gives a plain function.

# %%
database = sqlite3.connect(":memory:")
wb.data.make_tickets(5, random_state=1).to_sql("tickets", database)
pd.read_sql(edited.to_sql("tickets", keep="note"), database)

# %% [markdown]
# ## Boosted rules
#
# BOOMER's heads are scores, and those of all covering rules add up. Why does one ticket get its labels? Each
# rule's score is divided equally among the features that it tests.

# %%
boosted = wb.Boomer(head="single", n_rules=100, max_features=None, random_state=0).fit(train)
ax = boosted.explain(test, row=7).plot()

# %% [markdown]
# Click a rule to see how it fares on the test tickets, and switch it off to see the scores move.

# %%
wb.widgets.RulesPanel(boosted, train, test)
