"""Datasets: reading and writing them, the catalogue, generators and characteristics."""

from workbench.data.arff.table import read_arff_table, write_arff_table
from workbench.data.dataset import Dataset
from workbench.data.loading import list_columns, load
from workbench.data.named.names import list_datasets
from workbench.data.named.synthetic import make_synthetic
from workbench.data.named.tickets import make_tickets
from workbench.data.opening import DataError

__all__ = [
    "DataError",
    "Dataset",
    "list_columns",
    "list_datasets",
    "load",
    "make_synthetic",
    "make_tickets",
    "read_arff_table",
    "write_arff_table",
]
