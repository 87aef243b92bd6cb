import gc
import sys

import numpy as np
import pytest

import nncontrol as nc
from tests.specimens import CONTROLLERS

numba = pytest.importorskip("numba")


def closed_loop(controller, r):
    u, y = np.empty(len(r)), 0.0
    for k in range(len(r)):
        u[k] = controller.step(r[k], np.nan if k == 7 else y)
        y = 0.9 * y + 0.1 * u[k]
    return u


compiled = numba.njit(closed_loop)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("name", CONTROLLERS)
def test_compiled_loop_gives_the_same_bits_and_changes_the_controller(name, dtype):
    ours = CONTROLLERS[name](dtype)
    twin, r = ours.copy(), np.repeat([1, 0, 2], 40)
    np.testing.assert_array_equal(compiled(ours, r), closed_loop(twin, r))
    assert ours.faults == 1
    assert ours.step(1, 0.5) == twin.step(1, 0.5)
    assert len(compiled.signatures) == 1


def test_references_balance_and_a_kept_controller_stays_alive():
    controller = nc.PID(2, dt=1)
    before = sys.getrefcount(controller)
    assert numba.njit(lambda c: c)(controller) is controller
    assert sys.getrefcount(controller) == before

    @numba.njit
    def outputs(c):
        for r in range(3):
            yield c.step(r, 0)

    running = outputs(nc.PID(2, dt=1))
    gc.collect()
    assert list(running) == [0, 2, 4]


def test_what_cannot_be_stepped_is_refused():
    with pytest.raises(numba.TypingError, match="not a bank"):
        compiled(nc.PID.bank([1, 2], dt=1), np.ones(3, int))
    with pytest.raises(RuntimeError, match="never initialised"):
        compiled(nc.PID.__new__(nc.PID), np.ones(3, int))
