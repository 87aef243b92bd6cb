import numpy as np
import pytest
from hypothesis import given, settings

import nncontrol as nc
from tests.reference import online_schemes as reference
from tests.reference.pid import Loop
from tests.support import generators

FAMILY = [nc.PID, nc.NeuronPID, nc.BPPID, nc.RBFPID, nc.AdaptivePID]
# A motor's angle behind a short dead time, with sound gains for it.
MOTOR, GAINS = nc.plants.TransferFunction([1], [10, 1, 0], delay=2), (0.12, 0.002, 0.7)
K = np.arange(24_000)
SINE = np.sin(2 * np.pi * K / 300)
_RAMPS = np.clip(K % 800 / 250, 0, 1) - np.clip((K % 800 - 400) / 250, 0, 1)
MOVES = _RAMPS**2 * (3 - 2 * _RAMPS)


def errors(c, r, plant=MOTOR, **options):
    return np.abs(nc.simulate(c, plant, r, **options).y - r)


def pid(cls=nc.PID, **options):
    return cls(*GAINS, dt=1, limits=(-1, 1), **options)


@settings(max_examples=8)
@given(generators)
def test_against_the_reference(random):
    rate, units, limit = random.uniform(0.3, 1), int(random.integers(2, 14)), random.uniform(0.3, 2)
    ours = nc.FeedbackError(nc.PID(*GAINS, dt=1, limits=(-limit, limit)), rate=rate, units=units)
    theirs = reference.FeedbackError(Loop(*GAINS, limits=(-limit, limit)), rate, units)
    plant, y = MOTOR.start(1), 0.0
    for r in np.sin(K[:900] * random.uniform(0.08, 0.4)):
        u = ours.step(r, y)
        assert u == pytest.approx(theirs.step(r, y), abs=1e-7)
        y = plant.step(u)
    assert np.any(theirs.weights) or theirs.boldness < 1


@pytest.mark.parametrize("cls", FAMILY)
@pytest.mark.parametrize("r", [SINE, MOVES], ids=["sine", "moves"])
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_it_at_least_halves_the_error_on_a_repeated_motion(cls, r, dtype):
    alone = errors(pid(cls, dtype=dtype), r, noise=0.001)
    taught = errors(nc.FeedbackError(pid(cls, dtype=dtype)), r, noise=0.001)
    assert taught[-4800:].sum() < alone[-4800:].sum() / 2


@pytest.mark.parametrize("weights", [(1, 0), (1, 1), (0.5, 0), (0, 0)])
def test_setpoint_weights_leave_no_error_behind(weights):
    def make():
        return pid(setpoint_weight=weights[0], derivative_weight=weights[1])

    taught, alone = errors(nc.FeedbackError(make()), SINE), errors(make(), SINE)
    assert taught[-3000:].sum() < alone[-3000:].sum() / 10


@pytest.mark.parametrize("period", [6, 10, 16, 25, 40, 70])
def test_a_motion_too_fast_for_the_loop_does_no_harm(period):
    r = 0.1 * np.sin(2 * np.pi * K / period)
    assert errors(nc.FeedbackError(pid()), r).sum() < 1.05 * errors(pid(), r).sum()


@pytest.mark.parametrize("cls", FAMILY)
def test_steps_loads_and_rest_are_left_to_the_pid(cls):
    r, options = 1.0 * (K // 500 % 2), {"load": 0.01 * (K // 700 % 2), "noise": 0.01}
    np.testing.assert_allclose(
        errors(nc.FeedbackError(pid(cls)), r, **options), errors(pid(cls), r, **options), atol=1e-9
    )


def test_it_follows_a_change_of_plant_and_of_motion():
    r, gain = np.r_[SINE, SINE, 5 * SINE], np.repeat([1, 0.6, 0.6], len(K))
    alone, taught = errors(pid(), r, gain=gain), errors(nc.FeedbackError(pid()), r, gain=gain)
    for end in 2 * len(K), 3 * len(K):
        assert taught[end - 3000 : end].sum() < alone[end - 3000 : end].sum() / 2


@pytest.mark.parametrize("when", [100, 800, 1400, 6000])
@pytest.mark.parametrize("wild", [(1e30, 0), (0, 1e30), (1e3, 1e3)])
def test_it_learns_again_after_a_wild_sample(when, wild):
    c = nc.FeedbackError(pid())
    plant, y = MOTOR.start(1), 0.0
    for r in SINE[:when]:
        y = plant.step(c.step(r, y))
    c.step(*wild)
    assert errors(c, SINE)[-3000:].sum() < errors(pid(), SINE)[-3000:].sum() / 2


def test_units_and_direction_make_no_difference():
    c = nc.FeedbackError(nc.PID(*(-5 * g for g in GAINS), dt=1, limits=(0, 100), u0=50))
    inner, r = MOTOR.start(1), SINE[:3000]
    raw = errors(c, 300 + 10 * r, lambda u: 300 + 10 * inner.step(1 - u / 50), y0=300)
    np.testing.assert_allclose(raw / 10, errors(nc.FeedbackError(pid()), r), atol=1e-7)


def test_frozen_it_keeps_using_what_it_learnt():
    c = nc.FeedbackError(pid())
    errors(c, SINE)
    c.learning, learnt = False, c._get("basis.weights")
    assert errors(c, SINE)[-3000:].sum() < errors(pid(), SINE)[-3000:].sum() / 2
    np.testing.assert_array_equal(c._get("basis.weights"), learnt)


def test_its_pid_can_be_read_and_replaced():
    c = nc.FeedbackError(pid(nc.NeuronPID))
    inner = c.pid
    inner.gains = (0.2, 0.001, 0.5)
    c.pid = inner
    assert c.pid.gains == (0.2, 0.001, 0.5)
    with pytest.raises(ValueError, match="one NeuronPID"):
        c.pid = pid()


@pytest.mark.parametrize("other", [None, nc.NeuronPID.textbook(), nc.PID.bank([1, 2], dt=1)])
def test_it_takes_only_one_pid_of_the_family(other):
    with pytest.raises(TypeError, match="pid must be one PID"):
        nc.FeedbackError(other)
