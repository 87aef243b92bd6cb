import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "quick",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("quick")
os.environ.setdefault("MPLBACKEND", "Agg")


@pytest.fixture(scope="session")
def outside_data():
    """The folder of public measurements (`data/`, `logs/`), which are not ours to ship."""
    folder = os.environ.get("NNCONTROL_OUTSIDE_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("set NNCONTROL_OUTSIDE_DATA to the folder of public measurements")
    return Path(folder)
