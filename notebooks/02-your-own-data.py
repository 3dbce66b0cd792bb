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
# # Your own data
#
# The workbench reads CSV, Excel, Parquet, ARFF, MATLAB and LIBSVM. To have a file to practise on, we make up
# one of plants and the care that they need.

# %%
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier

import workbench as wb

rng = np.random.default_rng(0)
plants = pd.DataFrame({"height": rng.integers(5, 200, 400), "moisture": rng.random(400).round(2)})
plants["soil"] = rng.choice(["clay", "loam", "sand"], 400)
plants["water"] = (plants.moisture < 0.3) | (plants.soil == "sand")
plants["prune"] = plants.height + rng.normal(0, 15, 400) > 130
plants["feed"] = plants.prune & (plants.soil != "loam")
Path("results").mkdir(exist_ok=True)
plants.to_csv("results/example-plants.csv", index=False)
plants.head()

# %% [markdown]
# ## By clicking
#
# In the **Data** tab choose **Your file**. Type `results/example-plants.csv` and press **Open**, or upload a
# file of yours. Check each column's role and type, press **Add this file**, and go on to **Run**.
# **Predict** then labels new rows.

# %%
wb.Workbench(datasets=[], store="own-data-runs")

# %% [markdown]
# ## In code
#
# Name the label columns, or count them: `labels=-3` is the last three. One column of tags such as
# `water;feed` works too, and so does a DataFrame in place of the path. Text columns become nominal features,
# and empty cells missing values. An ARFF file names its labels itself.

# %%
data = wb.load("results/example-plants.csv", labels=["water", "prune", "feed"])
data

# %%
ax = wb.plots.plot_label_cooccurrence(data)

# %% [markdown]
# How well can the labels be predicted? Your own scikit-learn estimator joins in like any other, here as in
# `wb.Workbench(learners=learners)`.

# %%
learners = {"BOOMER": wb.Boomer(), "SeCo": wb.SeCo(), "My forest": RandomForestClassifier(n_estimators=50)}
wb.compare(learners, [data], folds=5)

# %% [markdown]
# Fit the learner of your choice to all rows, and predict new ones. Columns are matched by name.

# %%
model = wb.SeCo().fit(data)
model

# %%
new = pd.DataFrame({"soil": ["sand", "loam"], "height": [180, 20], "moisture": [0.5, 0.9]})
pd.DataFrame(model.predict(new), columns=data.label_names)
