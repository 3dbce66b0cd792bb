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
# # Dependence-aware losses
#
# Hamming loss judges each label alone, so a learner can minimise it while it ignores how labels go together.
# Subset 0/1 loss wants all labels right at once. Two families of losses lead from the one to the other:
#
# - The **binomial** loss is the share of subsets of *k* labels with a mistake in them. It is Hamming loss at
#   *k* = 1, and subset 0/1 loss when *k* is the number of labels.
# - The **polynomial** loss does the like on a continuous scale, from α = 1 upwards.
#
# A learner that captures dependence should gain on the others as *k* or α grows. Does it?

# %% tags=["parameters"]
import workbench as wb

folds = 5

# %%
learners = {
    "BOOMER label-wise": wb.Boomer(loss="label-wise"),
    "BOOMER example-wise": wb.Boomer(loss="example-wise"),
    "BR": wb.baselines.BinaryRelevance(),
    "LP": wb.baselines.LabelPowerset(),
}
generated = [wb.data.make_synthetic(kind, 1000) for kind in ("independent", "conditional")]
study = wb.widgets.Study(["yeast", *generated], learners, "dependence-runs", folds=folds)
study.run()
wb.widgets.RunPanel(study)

# %% [markdown]
# ## By clicking
#
# Drag the slider from left to right, and watch the ranking on yeast. Then try **Ratio of two**.

# %%
wb.widgets.DependencePanel(study)

# %% [markdown]
# ## In code
#
# The curves come from the stored predictions, so nothing is fitted again.

# %%
results = study.wait()
ax = results.plot_dependence("yeast", "binomial", at=7)

# %% [markdown]
# The ratio of two learners' losses makes the trend plain. Where a curve rises, the first learner gains.

# %%
ax = results.plot_ratios("BOOMER example-wise", "BOOMER label-wise")

# %% [markdown]
# Any point on these curves is a measure like the others, for tables and tests.

# %%
results.score_table([wb.measures.polynomial(2), wb.measures.binomial(3)])
