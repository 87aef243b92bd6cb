"""What many tests need: the reference traces, and strategies for precision and seeds."""

import json
from pathlib import Path

import numpy as np
from hypothesis import strategies as st

DATA = Path(__file__).parent / "data"

precisions = st.sampled_from([np.float64, np.float32])
generators = st.integers(0, 2**32 - 1).map(np.random.default_rng)


def trace(name):
    """A textbook program's run, with its columns as arrays."""
    content = json.loads((DATA / "traces" / f"{name}.json").read_text())
    content["columns"] = {key: np.array(values) for key, values in content["columns"].items()}
    return content


def assert_matches_trace(actual, expected):
    np.testing.assert_allclose(actual, expected, rtol=0, atol=1e-9)


def assert_close(actual, expected, dtype=np.float64):
    """Equal to rounding in this precision, relative to the largest expected value."""
    tolerance = 1e-10 if np.dtype(dtype) == np.float64 else 2e-4
    scale = max(np.max(np.abs(expected), initial=0.0), 1e-2)
    np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance * scale)
