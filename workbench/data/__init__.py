from workbench.data.dataset import Dataset
