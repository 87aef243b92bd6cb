import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import nncontrol as nc
from tests.specimens import ABSURD, CONTROLLERS, PLANT
from tests.support import generators

FAMILY = ["PID", "NeuronPID", "BPPID", "RBFPID", "AdaptivePID"]
BANKABLE = [name for name, make in CONTROLLERS.items() if hasattr(make(float), "bank")]
STEPS = np.tile(np.repeat([1.0, -0.5], 150), 3)
LAGGED = nc.plants.TransferFunction([1], [10, 1], delay=3)


@pytest.mark.parametrize("name", FAMILY)
@settings(max_examples=10)
@given(st.integers(1, 70), generators)
def test_a_loop_gives_the_same_in_a_bank_as_alone(name, loops, random):
    cls, sign = getattr(nc, name), random.choice([-1, 1], loops)
    kp, ki, high = random.uniform([0.3, 0.03, 1.2], [1.5, 0.12, 5], (loops, 3)).T
    plants = [
        nc.plants.TransferFunction([s], [lag, 1], delay=delay)
        for s, (lag, delay) in zip(sign, random.uniform([8, 0], [12, 4], (loops, 2)), strict=True)
    ]
    signals = {"noise": 0.005, "gain": np.where(np.arange(len(STEPS)) < 300, 1, 1.8)}
    bank = cls.bank(sign * kp, sign * ki, dt=1, limits=(-high, high))
    together = nc.simulate(bank, plants, STEPS, **signals)
    for i in {0, loops // 2, loops - 1}:
        c = cls(sign[i] * kp[i], sign[i] * ki[i], dt=1, limits=(-high[i], high[i]))
        alone = nc.simulate(c, plants[i], STEPS, **signals)
        assert together.iae[i] == pytest.approx(alone.iae, rel=1e-9)
        np.testing.assert_allclose(together.gains[:, i], alone.gains, atol=1e-8)
        assert bank[i].step(1, 0) == pytest.approx(c.step(1, 0))


@pytest.mark.parametrize("name", BANKABLE)
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_a_bad_sample_touches_no_other_loop(name, dtype):
    c = CONTROLLERS[name](dtype)
    nc.simulate(c, PLANT, STEPS[:170])
    bank, clean = nc.multi_loop([c] * 19), nc.multi_loop([c] * 19)
    y = np.full(19, -0.4)
    expected = clean.step(-0.5, y)
    assert expected[0] == pytest.approx(c.copy().step(-0.5, -0.4), rel=1e-4)
    y[[2, 18]], expected[[2, 18]] = np.nan, c.output
    np.testing.assert_array_equal(bank.step(-0.5, y), expected)
    assert np.flatnonzero(bank.faults).tolist() == [2, 18]
    assert bank[2].step(1, 0) == c.step(1, 0)


@pytest.mark.parametrize("name", BANKABLE)
def test_every_bank_sees_the_setpoints_that_a_single_loop_does(name):
    c, r = CONTROLLERS[name](float), np.repeat([[0.2, 0.3], [0.4, 0.1]], 20, axis=0)
    together = nc.simulate(nc.multi_loop([c, c]), PLANT, r).u
    np.testing.assert_allclose(together[:, 1], nc.simulate(c, PLANT, r[:, 1]).u, atol=1e-9)


def test_settings_broadcast_as_in_numpy():
    bank = nc.PID.bank([[1], [2]], [0.1, 0.2, 0.3], dt=1, limits=(0, [5, 6, 7]))
    assert len(bank) == 6
    assert (bank[-1].gains, bank[-1].limits) == ((2, 0.3, 0), (0, 7))
    assert [c.gains[0] for c in bank] == [1, 1, 1, 2, 2, 2]
    with pytest.raises(ValueError, match="do not broadcast"):
        nc.PID.bank([1, 2], dt=[1, 2, 3])
    with pytest.raises(ValueError, match=r"mixed signs; got kp = -1.0, ki = 1.0"):
        nc.PID.bank([1, -1], 1, dt=1)


def test_step_track_and_attributes_take_arrays():
    bank = nc.PID.bank([1, 2, 3], dt=1)
    bank.track([10, 20, 30])
    bank.gains = ([1, 2, 4], 0, 0)
    bank.step(0, 0)
    out = np.empty(3)
    assert bank.step([1, 1, 1], np.zeros(6)[::2], out, feedforward=[0, 0, 100]) is out
    assert out.tolist() == [11, 22, 134]


def test_out_may_overlap_the_inputs():
    values = np.arange(41.0)
    nc.PID.bank(2, dt=1, loops=40).step(values[:-1], 0, values[1:])
    assert values[1:].tolist() == list(range(0, 80, 2))


def test_threads_do_not_change_the_result():
    bank = nc.PID.bank(np.linspace(0.2, 2, 150), 0.1, dt=1)
    one, three = (nc.simulate(bank.copy(), LAGGED, STEPS, noise=0.01, threads=n) for n in (1, 3))
    for name in ("iae", "overshoot", "y", "u", "gains"):
        np.testing.assert_array_equal(getattr(one, name), getattr(three, name))


def test_multi_loop_holds_a_coupled_plant():
    cross = nc.plants.TransferFunction([0.4], [6, 1], delay=2)
    plant = nc.plants.Coupled([[LAGGED, cross, None], [None, LAGGED, cross], [cross, None, LAGGED]])
    loops = nc.multi_loop([nc.NeuronPID(1, 0.1, dt=1) for _ in range(3)])
    run = nc.simulate(loops, plant, [[1, 0, -1]], samples=600)
    np.testing.assert_allclose(run.y[-1], [1, 0, -1], atol=1e-4)
    np.testing.assert_allclose(run.u[-1] + 0.4 * np.roll(run.u[-1], -1), [1, 0, -1], atol=1e-4)


def test_multi_loop_refuses_loops_that_differ_in_kind():
    with pytest.raises(TypeError, match="one class"):
        nc.multi_loop([nc.PID(1, dt=1), nc.NeuronPID(1, dt=1)])
    with pytest.raises(ValueError, match="agree in rule"):
        nc.multi_loop([nc.NeuronPID.textbook(), nc.NeuronPID.textbook(rule="delta")])


@pytest.mark.slow
def test_a_million_loops_take_little_more_memory_than_their_state():
    tracemalloc.start()
    bank = nc.NeuronPID.bank(np.linspace(0.5, 1, 10**6), 0.1, dt=1)
    iae = nc.simulate(bank, LAGGED, np.ones(100), record=False).iae
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.5 * bank._memory.nbytes < 1.5e9
    assert iae[-1] == pytest.approx(
        nc.simulate(nc.NeuronPID(1, 0.1, dt=1), LAGGED, np.ones(100)).iae
    )


@pytest.mark.parametrize("name", ["PID", "NeuronPID", "BPPID", "RBFPID", "AdaptivePID"])
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_absurd_samples_leave_a_working_bank(name, dtype):
    bank = getattr(nc, name).bank(1.5, 0.3, 0.5, dt=1, limits=(-5, 5), dtype=dtype, loops=37)
    random, shape = np.random.default_rng(0), (3000, 2, len(bank))
    for r, y in random.choice(ABSURD, shape) * random.choice([-1, 1], shape):
        assert np.abs(bank.step(r, y)).max() <= 5
    run = nc.simulate(bank, nc.plants.Difference([0, 0.1], [1, -0.9]), 1.0, samples=5000)
    assert np.abs(run.y[-100:] - 1).max() < 0.02


@pytest.mark.parametrize("name", ["PID", "NeuronPID", "BPPID", "RBFPID", "AdaptivePID"])
@pytest.mark.parametrize("before", [[], [9.0]])
def test_tracking_a_bad_value_leaves_its_loop_as_it_was(name, before):
    bank = getattr(nc, name).bank(2, 1, dt=0.1, limits=(-5, 5), loops=2)
    for u in before:
        bank.track(u)
    expected = bank[0]._values()
    bank.track([np.nan, 1.0])
    np.testing.assert_equal(bank[0]._values(), expected | {"loop.port.faults": 1})
    assert bank.output[1] == 1
