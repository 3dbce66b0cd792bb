import os
from contextlib import ExitStack
from pathlib import Path

import pytest

import workbench as wb
from workbench.interop.java import java_session


@pytest.fixture(scope="session")
def samples():
    return Path(__file__).parent / "samples"


@pytest.fixture(scope="session")
def garden(samples):
    """The training and test set of the recorded MEKA runs."""
    return tuple(wb.load(samples / "meka" / f"garden-{side}.arff") for side in ("train", "test"))


def real_program(name):
    with ExitStack() as stack:
        try:
            java = stack.enter_context(java_session(name, timeout=300))
        except FileNotFoundError as error:
            (pytest.fail if os.environ.get("WORKBENCH_REQUIRE_JAVA") else pytest.skip)(str(error))
        yield java


@pytest.fixture
def weka():
    yield from real_program("weka")


@pytest.fixture
def meka():
    yield from real_program("meka")
