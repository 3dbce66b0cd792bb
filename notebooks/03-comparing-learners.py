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
# # Comparing with baselines: Friedman and Nemenyi
#
# Is one learner better than another, or was it lucky? The usual answer ranks the learners on each of several
# datasets. Friedman's test asks whether their mean ranks differ at all, and Nemenyi's test which pairs do.
#
# To work offline we take yeast and nine generated datasets. Those are of one family, so a verdict on them
# says little about other data. For a paper, use real ones: `wb.data.list_datasets()` has the names.

# %% tags=["parameters"]
import workbench as wb

dataset = "yeast"
folds = 5

# %%
datasets = {dataset: dataset}
for kind in ("independent", "marginal", "conditional"):
    for n_labels in (4, 6, 8):
        datasets[f"{kind}-{n_labels}"] = wb.data.make_synthetic(
            kind, 500, n_labels, random_state=len(datasets)
        )
learners = {
    "BOOMER": wb.Boomer(loss="example-wise", n_rules=300),
    "SeCo": wb.SeCo(),
    "BR": wb.baselines.BinaryRelevance(),
    "LP": wb.baselines.LabelPowerset(),
    "CC": wb.baselines.ClassifierChain(),
}

# %% [markdown]
# ## By clicking
#
# Panels that share a `Study` stay in step. The run starts by itself here, and the panels below fill as it
# goes on.

# %%
study = wb.widgets.Study(datasets, learners, "comparing-runs", folds=folds, measure="subset_01_loss")
study.run()
wb.widgets.RunPanel(study)

# %%
wb.widgets.ResultsPanel(study)

# %% [markdown]
# Change the measure and the level α, and see whether the verdict holds. For a paper, fix both beforehand.

# %%
wb.widgets.SignificancePanel(study)

# %% [markdown]
# ## In code
#
# `study.wait()` returns what `wb.compare(learners, datasets, folds=folds)` would.

# %%
results = study.wait()
results.score_table("subset_01_loss")

# %%
test = results.friedman("subset_01_loss")
test

# %% [markdown]
# Two learners differ if their mean ranks are further apart than the critical distance. A bar joins those that
# are not. That does not show them to be equal: ten datasets can only reveal large differences.

# %%
ax = test.plot(alpha=0.05)

# %%
test.nemenyi(alpha=0.05)

# %% [markdown]
# If the question is only how one learner fares against the rest, Wilcoxon's test with Holm's correction makes
# fewer comparisons; with four of them, it needs at least eight datasets to find anything at α = 0.05. On a
# single dataset, use the corrected t-test over its folds.

# %%
results.wilcoxon("subset_01_loss", control="BOOMER")

# %%
results.t_test("subset_01_loss", "BOOMER", "BR", dataset=dataset)
