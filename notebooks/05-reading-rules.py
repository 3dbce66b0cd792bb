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
# A rule is written `head ← body`: if an example meets all conditions of the body, the head applies.
#
# ## A decision list
#
# SeCo learns a short list. For each label, the first rule that covers the example and speaks of that label
# decides. The last rule has an empty body, `∅`, and decides whatever is left.

# %%
import workbench as wb

weather = wb.load("weather")
decision_list = wb.SeCo().fit(weather)
decision_list

# %% [markdown]
# So each label of a prediction has exactly one reason.

# %%
decision_list.explain(weather, row=0)

# %% [markdown]
# With the thesis's variants, a body may also test labels that earlier rules have predicted. Such a rule
# states a dependency between labels in so many words.

# %%
wb.SeCo.preset("slides-single").fit(weather)

# %% [markdown]
# ## Boosted rules
#
# BOOMER's heads are scores, and those of all covering rules add up. Few rules with two labels each are easier
# to read than the default of 1,000 rules that score every label, and somewhat less accurate.

# %%
train, test = wb.load("yeast", split="train"), wb.load("yeast", split="test")
model = wb.Boomer(head="partial", head_size=2, n_rules=200, max_conditions=3, random_state=0).fit(train)

# %% [markdown]
# ### By clicking
#
# Filter the rules, type a rule's number to see the examples that it covers, and try the other three views.
# The panel is given the test set, so coverage and precision are those on unseen examples.

# %%
wb.widgets.RulesPanel(model, test)

# %% [markdown]
# ### In code
#
# The rules are a table like any other. Which ones are both general and precise?

# %%
rules = model.rules_.to_frame(test)
rules.query("coverage >= 50").nlargest(5, "precision")[["head", "body", "coverage", "precision"]]

# %% [markdown]
# Why does one gene get its labels? Each covering rule's score is divided equally among the features that its
# body tests. The parts add up to the model's score.

# %%
explanation = model.explain(test, row=3)
explanation.plot()
# %% [markdown]
# Over all examples, which features matter for a label, and which labels do the heads tie together? Both
# describe the model, and neither shows a cause.

# %%
wb.plots.plot_feature_importance(model.rules_, "Class1", max_features=8)
# %%
wb.plots.plot_label_dependencies(model.rules_)
# %% [markdown]
# A model is saved as JSON. Opening it runs no code, and it explains itself as before.

# %%
model.save("results/yeast-rules.json")
wb.load_model("results/yeast-rules.json").explain(test, row=3)
