import os
import signal
import threading
import tracemalloc

import numpy as np
import pytest

import nncontrol as nc
from nncontrol.plants import Difference, Example, TransferFunction
from tests.support import assert_close

PLANT = TransferFunction([1], [4, 4, 1], delay=0.55)


def pid():
    return nc.PID(2, 0.8, 0.5, dt=0.1, limits=(-4, 4))


def test_equals_a_loop_written_by_hand():
    r, load, noise, gain = np.random.default_rng(0).normal(size=(4, 70_000))
    run = nc.simulate(pid(), PLANT, r, load=load, noise=noise, gain=gain)
    c, plant, ys, us = pid(), PLANT.start(0.1), [0.0], []
    for k in range(len(r)):
        us.append(c.step(r[k], ys[-1] + noise[k]))
        ys.append(plant.step(gain[k] * (us[-1] + load[k])))
    assert_close(run.y, ys[:-1])
    assert_close(run.u, us)
    assert run.iae == pytest.approx(0.1 * np.abs(r - ys[:-1]).sum())
    assert run.effort == pytest.approx(np.abs(np.diff(us, prepend=0)).sum())
    assert run.t[-1] == pytest.approx(6999.9)
    assert (run.gains == (2, 0.8, 0.5)).all()


@pytest.mark.parametrize("record", [True, False])
def test_overshoot_and_settling_refer_to_the_last_step(record):
    r = np.repeat([1.0, -1.0], 500)
    error = nc.simulate(pid(), PLANT, r).y[500:] + 1
    run = nc.simulate(pid(), PLANT, r, record=record)
    assert run.overshoot == pytest.approx(-error.min() / 2)
    assert run.settling_time == pytest.approx(0.1 * (np.flatnonzero(np.abs(error) > 0.04)[-1] + 1))
    assert run.peak_error == pytest.approx(np.abs(error).max())
    assert (run.y is None) != record


def test_figures_of_a_loop_that_runs_away():
    run = nc.simulate(nc.PID(0.1, dt=1), Difference([0, 1], [1, -3]), np.ones(2000))
    assert run.iae == run.overshoot == run.settling_time == np.inf


def test_noise_follows_its_seed_and_nan_is_a_lost_sample():
    runs = [nc.simulate(pid(), PLANT, np.ones(50), noise=0.1, seed=seed).iae for seed in (1, 1, 2)]
    assert runs[0] == runs[1] != runs[2]
    c = pid()
    nc.simulate(c, PLANT, np.ones(4), noise=[0, np.nan, 0, np.nan])
    assert c.faults == 2


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (PLANT, TransferFunction([2], [1, 1], delay=3)),
        (Difference([0, 0.1], [1, -0.9]), Difference([0, 0, 0, 0.1, 0.1], [1, -1.4, 0.5])),
    ],
)
def test_a_changed_plant_goes_on_from_the_old_state(before, after):
    held = nc.PID(0, dt=0.1, u0=1)
    y = nc.simulate(held, before, 0, samples=1500, changes={700: after}).y
    assert y[700] == pytest.approx(1)
    assert np.diff(y[690:]).min() > -0.03
    assert np.abs(np.diff(y[690:])).max() < 0.25
    assert y[-1] == pytest.approx(2)


def test_a_function_is_a_plant():
    expected = nc.simulate(pid(), PLANT, np.ones(200), load=0.2)
    assert_close(nc.simulate(pid(), PLANT.start(0.1).step, np.ones(200), load=0.2).y, expected.y)
    run = nc.simulate(nc.PID.bank(0, [1, 0.5], dt=1), lambda u: u, np.ones(3), y0=[0, 1])
    assert run.y.tolist() == [[0, 1], [1, 0], [1, 0.5]]


def test_an_error_in_a_function_reaches_the_caller():
    c = pid()
    with pytest.raises(ZeroDivisionError):
        nc.simulate(c, lambda u: 1 / 0, np.ones(9))
    with pytest.raises(TypeError, match="plant's output must be a real number, not None"):
        nc.simulate(c, lambda u: None, np.ones(9))
    assert np.isfinite(c.step(1, 0))


def test_a_bank_takes_plants_of_any_kind():
    r = np.full(20, 0.1)
    for plants in ([PLANT, Difference([0, 0.1], [1, -0.9])], [Example("rational")] * 2):
        together = nc.simulate(nc.multi_loop([pid(), pid()]), plants, r).iae
        assert_close(together, [nc.simulate(pid(), plant, r).iae for plant in plants])


@pytest.mark.parametrize("loops", [None, 70])
def test_other_threads_run_and_ctrl_c_stops_a_long_run(loops):
    c = nc.multi_loop([pid()] * loops) if loops else pid()
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    timer = threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT))
    timer.start()
    with pytest.raises(KeyboardInterrupt):
        nc.simulate(c, PLANT, 1, samples=10**12, record=False, threads=2)
    signal.signal(signal.SIGINT, previous)
    assert np.all(np.isfinite(c.step(1, 1)))


def test_memory_does_not_grow_without_a_record():
    nc.simulate(pid(), PLANT, 1, samples=10, noise=0.1)
    tracemalloc.start()
    nc.simulate(pid(), PLANT, 1, samples=2_000_000, noise=0.1, record=False)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2_000_000


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"r": 1}, "give the length of the run"),
        ({"r": []}, "samples must be from 1"),
        ({"r": [1, np.nan]}, r"r\[1\] is nan"),
        ({"r": np.ones((5, 2))}, r"r must be a number or have shape \(samples,\)"),
        ({"load": np.ones(4)}, "load has 4 samples, but the run has 5"),
        ({"noise": -1}, "noise must be at least 0"),
        ({"changes": {9: PLANT}}, "must be from 1 to 5"),
        ({"changes": {2: Example("sine")}}, "same kind"),
        ({"changes": {2: Difference([0, 1], [1])}}, "cannot change into"),
        ({"plant": Example("two_loop")}, "needs a multi_loop"),
        ({"r": 1, "samples": 10**12}, "use record=False"),
    ],
)
def test_bad_arguments_name_their_cause(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        nc.simulate(pid(), **{"plant": PLANT, "r": np.ones(5)} | arguments)


def test_an_angle_is_scored_the_short_way_round():
    shaft = nc.plants.TransferFunction([1], [0.5, 1, 0], y0=10)
    gains, r = (1.2, 0.2, 0.0, 0.1), np.repeat([350.0, 20.0], 500)
    expected = nc.simulate(nc.PID(*gains), shaft, np.where(r > 180, r - 360, r))
    for c in (nc.PID(*gains, wrap=360), nc.PID.bank(*gains, wrap=360, loops=3)):
        run = nc.simulate(c, shaft, r)
        for figure in ("iae", "overshoot", "settling_time", "peak_error"):
            np.testing.assert_allclose(getattr(run, figure), getattr(expected, figure))


def test_a_step_overridden_in_python_is_not_silently_passed_over():
    class Halved(nc.PID):
        def step(self, r, y):
            return super().step(r, y) / 2

    with pytest.raises(TypeError, match=r"cannot call Halved\.step"):
        nc.simulate(Halved(1, dt=1), lambda u: u, np.ones(5))
