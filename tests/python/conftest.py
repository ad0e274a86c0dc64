from pathlib import Path

import pytest

import belay

SOURCE = Path(__file__).with_name("kernels.asc")


@pytest.fixture(scope="session")
def kernels() -> belay.Kernels:
    return belay.load(SOURCE, flags="-O0")
