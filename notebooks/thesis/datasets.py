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
# # Section 3.2: the datasets
#
# Are the files that we load those that the thesis describes?
#
# As it stands, the notebook redraws saved results. To read the files, choose a scale and run all cells again.
# From the shell: `workbench reproduce datasets`.

# %%
from workbench import thesis

scale = thesis.scale_picker(thesis.Datasets)
scale

# %% tags=["plan"]
study = thesis.Datasets(scale.value)  # n_jobs=-1 uses all cores, and client= a Dask cluster
study.plan()

# %% [markdown]
# ## Figure 3.1
#
# How unequal are the labels' frequencies?

# %%
study.figure_3_1()

# %% [markdown]
# ## Published against measured
#
# The gaps have these causes. The thesis rounds large counts to four digits. Yeast's number of labelsets
# repeats the row above it, and genbase's feature sparsity has its decimal point misplaced. Slashdot's 22
# labels are those of MEKA's form of the file, while chapter 8 counts the same as we do. Image is measured
# on its split files, whose values are rounded. The imbalance ratios of flags and genbase were rounded
# twice.

# %%
study.table_3_1()

# %%
study.table_3_2()

# %% [markdown]
# ## The thesis's claims

# %% tags=["verdicts"]
study.verdicts()
