"""The networks against the supervisor alone, where the gain depends on the operating point."""

import pytest

from benchmarks import scheduling


@pytest.mark.parametrize(("plant", "most"), [("valve", 0.85), ("conical tank", 0.8)])
def test_the_networks_beat_the_supervisor(plant, most):
    process, stairs = scheduling.PROCESSES[plant], scheduling.PATTERNS["stairs"]
    _, bp, rbf, _ = scheduling.ratios(process, stairs, tuned_at=0.5)
    assert max(bp, rbf) < most
