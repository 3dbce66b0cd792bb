import os
import signal
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings

os.environ["MPLBACKEND"] = "Agg"
signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background jobs start by ignoring it
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _seeded():
    """An estimator without a `random_state` draws from here."""
    np.random.seed(0)


@pytest.fixture(scope="session")
def data_folder():
    """The folder of real datasets, which are not part of the repository."""
    folder = Path(os.environ.get("WORKBENCH_DATA", ""))
    if not (folder / "emotions").is_dir():
        pytest.skip("WORKBENCH_DATA does not name a folder with the thesis's datasets")
    return folder
