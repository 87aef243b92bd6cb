"""The promises that all controllers share, on one specimen of each."""

import copy
import pickle
import tempfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

import nncontrol as nc
from tests.specimens import ABSURD, CONTROLLERS, GUARDED, LIMITS, PLANT

STEPS = np.tile(np.repeat([1.0, -0.5], 100), 2)

each_precision = pytest.mark.parametrize("dtype", [np.float64, np.float32])
each_controller = pytest.mark.parametrize("name", CONTROLLERS)


@each_controller
@each_precision
@pytest.mark.parametrize("bad", [np.nan, -np.inf, 1e154])
def test_a_bad_sample_is_as_if_it_never_came(name, dtype, bad):
    c = CONTROLLERS[name](dtype)
    nc.simulate(c, PLANT, STEPS[:130])
    spared, held = c.copy(), c.output
    outputs = [c.step(1, bad), c.step(bad, 1), c.step(1, 1, dt=bad), c.step(1, 1, feedforward=bad)]
    c.track(bad)
    assert outputs == [held] * 4
    assert c.faults == 5
    np.testing.assert_array_equal(
        nc.simulate(c, PLANT, STEPS).u, nc.simulate(spared, PLANT, STEPS).u
    )


def feed_absurd_samples(c, count, seed):
    random = np.random.default_rng(seed)
    r, y = random.choice(ABSURD, (2, count)) * random.choice([-1, 1], (2, count))
    outputs = np.array(list(map(c.step, r.tolist(), y.tolist())))
    assert np.all((outputs >= LIMITS[0]) & (outputs <= LIMITS[1]))


@each_controller
@each_precision
@pytest.mark.parametrize(("count", "seed"), [(30, 1), (200_000, 0)])
def test_absurd_samples_leave_a_working_controller(name, dtype, count, seed):
    c = CONTROLLERS[name](dtype)
    nc.simulate(c, PLANT, STEPS)
    feed_absurd_samples(c, count, seed)
    run = nc.simulate(c, PLANT, 1.0, samples=5000)
    assert np.isfinite(run.u).all()
    if name in GUARDED:
        assert np.abs(run.y[-100:] - 1).max() < 0.02


@each_controller
def test_reset_and_limits(name):
    c, fresh = CONTROLLERS[name](float), CONTROLLERS[name](float)
    nc.simulate(c, PLANT, STEPS, noise=0.01)
    c.reset()
    c.limits = fresh.limits = (-0.2, 0.7)
    run = nc.simulate(c, PLANT, STEPS)
    assert -0.2 <= run.u.min() <= run.u.max() <= 0.7
    np.testing.assert_array_equal(run.u, nc.simulate(fresh, PLANT, STEPS).u)


class Twins(RuleBasedStateMachine):
    """Two controllers get the same calls; one is also saved, pickled and copied along the way."""

    signal = st.floats(-3, 3) | st.floats()

    def __init__(self, make, folder):
        super().__init__()
        self.plain, self.restored, self.path = make(), make(), Path(folder, "saved")

    def both(self, call):
        first, second = call(self.plain), call(self.restored)
        assert first == second

    @rule(r=signal, y=signal, dt=st.none() | signal)
    def step(self, r, y, dt):
        self.both(lambda c: c.step(r, y, dt=dt))

    @rule(r=st.floats(-3, 3), gain=st.floats(0.2, 5))
    def run(self, r, gain):
        self.both(lambda c: nc.simulate(c, PLANT, r, samples=60, gain=gain, noise=0.01).iae)

    @rule(u=signal)
    def track(self, u):
        self.both(lambda c: c.track(u))

    @rule(low=st.floats(-5, 0), high=st.floats(0.1, 5))
    def set_limits(self, low, high):
        self.both(lambda c: setattr(c, "limits", (low, high)))

    @rule(kp=st.floats(0, 3), ki=st.floats(0, 1))
    def set_gains(self, kp, ki):
        if hasattr(self.plain, "starting_gains"):
            self.both(lambda c: setattr(c, "gains", (kp, ki, 0)))

    @rule(learning=st.booleans())
    def freeze(self, learning):
        self.both(lambda c: setattr(c, "learning", learning))

    @rule()
    def reset(self):
        self.both(lambda c: c.reset())

    @rule()
    def save_and_load(self):
        self.restored.save(self.path)
        self.restored = nc.load(self.path)

    @rule()
    def pickle_and_copy(self):
        self.restored = copy.deepcopy(pickle.loads(pickle.dumps(self.restored)))

    @invariant()
    def the_output_is_within_the_limits(self):
        low, high = self.plain.limits
        assert low <= self.plain.output <= high
        self.both(lambda c: (c.output, c.faults, c.learning))


@each_controller
@each_precision
def test_any_sequence_of_calls(name, dtype):
    with tempfile.TemporaryDirectory() as folder:
        run_state_machine_as_test(
            lambda: Twins(lambda: CONTROLLERS[name](dtype), folder),
            settings=settings(max_examples=6, stateful_step_count=25),
        )
