import os
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context

import pytest

from workbench.common.stopwatch import Stopwatch

pytestmark = pytest.mark.skipif(os.name == "nt", reason="Windows keeps no account of ended children")
BURN = "import time\nend = time.process_time() + 0.3\nwhile time.process_time() < end: pass"


def test_children_count_whether_they_end_or_live_on():
    with Stopwatch() as watch:
        subprocess.run([sys.executable, "-c", BURN], check=True)
    assert watch.cpu >= 0.25
    with ProcessPoolExecutor(1, get_context("spawn")) as pool, Stopwatch() as watch:
        pool.submit(exec, BURN).result()
    assert watch.cpu >= 0.25


def test_threads_that_time_at_once_cannot_tell_their_shares():
    def timed():
        with Stopwatch() as watch:
            pass
        return watch

    with ThreadPoolExecutor(1) as pool:
        with Stopwatch() as outer:
            inner = pool.submit(timed).result()
        assert outer.cpu is inner.cpu is None
        assert pool.submit(timed).result().cpu is not None
