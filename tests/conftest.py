import gc
import os
import signal
from contextlib import contextmanager
from pathlib import Path

import pytest
from hypothesis import settings

os.environ["MPLBACKEND"] = "Agg"
os.environ["JAVA_TOOL_OPTIONS"] = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"  # short runs start faster
os.environ |= {"OMP_WAIT_POLICY": "passive", "OPENBLAS_THREAD_TIMEOUT": "4"}  # idle threads yield their core
signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background jobs start by ignoring it
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


def pytest_collection_finish():
    gc.freeze()  # or each full collection walks through every library and test


@pytest.fixture(autouse=True)
def _seeded():
    """An estimator without a `random_state` draws from here."""
    import numpy as np  # not before the threads' settings are made

    np.random.seed(0)


@pytest.fixture(scope="session")
def data_folder():
    """The folder of real datasets, which are not part of the repository."""
    folder = Path(os.environ.get("WORKBENCH_DATA", ""))
    if not (folder / "emotions").is_dir():
        pytest.skip("WORKBENCH_DATA does not name a folder with the thesis's datasets")
    return folder


@pytest.fixture
def loopback_client(tmp_path):
    """Opens a client of a real Dask cluster that listens on this machine alone."""
    distributed = pytest.importorskip("distributed")

    @contextmanager
    def opened(n_workers):
        cluster = distributed.LocalCluster(
            n_workers=n_workers,
            threads_per_worker=1,
            processes=True,
            host="127.0.0.1",
            dashboard_address=None,
            worker_dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            local_directory=tmp_path,
        )
        with cluster, distributed.Client(cluster) as client:
            yield client

    return opened
