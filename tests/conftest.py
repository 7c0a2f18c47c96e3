import os

import pytest
from hypothesis import HealthCheck, settings

from tests.support import Bench

# Test processes already fill the cores, and libraries' own threads would only spin against them.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    suppress_health_check=list(HealthCheck),
    database=None,
)
settings.load_profile("seeded")


@pytest.fixture
def bench(tmp_path, monkeypatch):
    """An empty folder to work in, as the current one."""
    monkeypatch.chdir(tmp_path)
    return Bench(tmp_path)
