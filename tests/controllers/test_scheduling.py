"""The networks against the supervisor alone, where the gain depends on the operating point."""

import pytest

from benchmarks import scheduling


@pytest.mark.parametrize(
    ("plant", "setpoints", "most"),
    [
        ("valve", "stairs", 0.85),
        ("valve", "both ends", 0.89),
        ("conical tank", "stairs", 0.8),
    ],
)
def test_the_networks_beat_the_supervisor(plant, setpoints, most):
    process, places = scheduling.PROCESSES[plant], scheduling.PATTERNS[setpoints]
    _, bp, rbf, _ = scheduling.ratios(process, places, tuned_at=0.5)
    assert max(bp, rbf) < most
