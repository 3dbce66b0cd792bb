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
# # A tour of the workbench
#
# Click the cell below and press **Shift+Enter**. Then go through its tabs from left to right. A dataset and
# five learners are chosen already, so you can go straight to **Run**. Nothing needs a network.

# %%
import workbench as wb

bench = wb.Workbench(store="tour-runs")
bench

# %% [markdown]
# Finished folds are kept in the folder `tour-runs`. After a restart of the kernel, run the cell again and
# your results are back. In code, they are `bench.results`.
#
# ## The same job in code
#
# This is what `workbench compare` does: stratified cross-validation of both rule learners and four baselines
# on *yeast*, where each gene has several of 14 functions.

# %% tags=["parameters"]
dataset = "yeast"  # or another name, or the path of an ARFF file
folds = 10

# %%
baselines = wb.baselines
learners = {
    "BOOMER label-wise": wb.Boomer(loss="label-wise"),
    "BOOMER example-wise": wb.Boomer(loss="example-wise"),
    "SeCo": wb.SeCo(),
    "BR": baselines.BinaryRelevance(random_state=None),  # None: seeded by compare, as the rule learners are
    "LP": baselines.LabelPowerset(random_state=None),
    "CC": baselines.ClassifierChain(random_state=None),
    "RAkEL": baselines.RAkEL(random_state=None),
}
data = wb.load(dataset)
results = wb.compare(learners, [data], folds=folds, n_jobs=-1, store="tour-runs")
results

# %% [markdown]
# No learner need win everywhere. Hamming loss counts single wrong labels, and subset 0/1 loss counts examples
# with any wrong label. Look at which of BOOMER's two losses does better on each.

# %%
overview = results.plot_overview()

# %% [markdown]
# SeCo trades some accuracy for a model that can be read. `¬` means not, and `∧` means and.

# %%
wb.SeCo(random_state=0).fit(data)

# %% [markdown]
# Last, the files: a table for Weka's Experimenter, the figure, and a report of one page.

# %%
results.to_arff("results/tour/results.arff")
wb.plots.save_figure(overview, "results/tour/comparison.pdf")
results.report("results/tour/report.html")

# %% [markdown]
# ## Where next
#
# | Notebook | Question |
# |:--|:--|
# | [Your own data](02-your-own-data.ipynb) | How do I load a CSV or ARFF file, and predict new rows? |
# | [Comparing learners](03-comparing-learners.ipynb) | Are the differences significant? |
# | [Label dependence](04-label-dependence.ipynb) | Which learners get labels right *together*? |
# | [Reading rules](05-reading-rules.ipynb) | What has a model learned, and why did it say that? |
# | [Weka and MEKA](06-weka-and-meka.ipynb) | How do data and results get there and back? |
