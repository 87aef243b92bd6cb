import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from hypothesis.internal.conjecture import providers

settings.register_profile(
    "quick",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("quick")
# Hypothesis also draws the constants of whichever of our modules are loaded, so that a test's
# examples would depend on the tests that ran before it.
providers._get_local_constants = lambda: providers._local_constants
os.environ.setdefault("MPLBACKEND", "Agg")


def pytest_addoption(parser):
    parser.addoption(
        "--kernels",
        action="store_true",
        help="only the quick tests that hold the C kernels to a reference",
    )


def pytest_ignore_collect(collection_path, config):
    if config.getoption("--kernels") and collection_path.match("test_*.py"):
        named = collection_path.stem in ("test_bank", "test_plants", "test_kept_files")
        return not (named or "tests.reference" in collection_path.read_text())
    return None


def pytest_configure(config):
    if config.getoption("--kernels"):
        config.option.markexpr = "not slow"


@pytest.fixture(scope="session")
def outside_data():
    """The folder of public measurements (`data/`, `logs/`), which are not ours to ship."""
    folder = os.environ.get("NNCONTROL_OUTSIDE_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("set NNCONTROL_OUTSIDE_DATA to the folder of public measurements")
    return Path(folder)
