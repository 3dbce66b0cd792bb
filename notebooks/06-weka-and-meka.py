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
# # To and from Weka and MEKA
#
# Data and results travel both ways as ARFF, which needs no Java. To run MEKA's learners from here, install
# Java and Maven and run `workbench jars` once; the **Learners** tab then offers them too.

# %% tags=["parameters"]
import workbench as wb

n_examples = 600

# %%
data = wb.load("yeast").subset(range(n_examples))
data.to_arff("results/weka/yeast-part.arff")

# %% [markdown]
# That file opens in Weka, in MEKA and, with the XML beside it, in Mulan. Their files open here in turn.
#
# ## By clicking
#
# Add a MEKA learner if one is on offer, press **Run**, and then **Save ARFF** in the **Export** tab. Weka's
# Experimenter opens that file in its Analyse tab.

# %%
learners = {"BOOMER": wb.Boomer(n_rules=200), "SeCo": wb.SeCo()}
wb.Workbench(["results/weka/yeast-part.arff"], learners, store="weka-runs", folds=3)

# %% [markdown]
# ## In code
#
# MEKA's learners are estimators like ours, and get the same folds.

# %%
if wb.widgets.has_meka():
    learners["MEKA BR(JRip)"] = wb.interop.Meka("BR", base="JRip")
results = wb.compare(learners, ["results/weka/yeast-part.arff"], folds=3, store="weka-runs")
results

# %% [markdown]
# To the Experimenter, and back. A file that Weka wrote is read in the same way, and MEKA's own output by
# `wb.interop.read_meka`. The panels take any such results.

# %%
results.to_arff("results/weka/experiment.arff")
wb.widgets.ResultsPanel(wb.interop.read_experimenter("results/weka/experiment.arff"))

# %% [markdown]
# To run MEKA yourself on the very same folds, write them out.

# %%
files = wb.interop.write_folds(data, "results/weka/folds", folds=3, overwrite=True)
[(train.name, test.name) for train, test in files]

# %% [markdown]
# MEKA names and defines some measures in its own way: its *Accuracy* is a Jaccard index, for one. To compare
# with a paper that used MEKA, compute its versions.

# %%
train, test = (wb.load(path) for path in files[0])
model = wb.Boomer(n_rules=200, random_state=0).fit(train)
wb.interop.meka_scores(test, model.predict(test), model.predict_proba(test)).round(3)
