"""What users ask of a controller from `from_data` or `from_model`."""

import functools
import pickle

import numpy as np
import pytest
from scipy.signal import lfilter

import nncontrol as nc
from benchmarks.learnt_control import TARGET, ratios
from benchmarks.learnt_plants import CASES

INVERSES = [nc.DirectInverse, nc.NARMAL2]
every = pytest.mark.parametrize("cls", [*INVERSES, nc.Predictive])
LATE = ([0, 0, 0, 0, 0, 0.2], [1, -0.8])
LAG = ([0, 0.2], [1, -0.8])


def log_of(b, a):
    u = nc.signals.random_steps(1000, -2, 2, (2, 12))
    y = lfilter(b, a, u)
    return u, y + np.random.default_rng(0).normal(0, 0.01 * y.std(), len(y))


@functools.cache
def late_model():
    return nc.identify(*log_of(*LATE), dt=1, structure="first_order")


@functools.cache
def _designed(cls):
    return cls.from_model(late_model(), limits=(-2, 2))


def designed(cls):
    return _designed(cls).copy()


@every
@pytest.mark.parametrize("gain", [0.7, 1.0, 1.5])
def test_no_offset_across_dead_time_with_a_load_and_a_wrong_gain(cls, gain):
    controller = designed(cls)
    run = nc.simulate(
        controller, nc.plants.Difference(*LATE), 0.7, samples=600, load=0.4, gain=gain
    )
    assert isinstance(controller, cls)
    assert controller.delay == 5
    assert run.y[-20:] == pytest.approx(0.7, abs=1e-5)
    assert controller.model_error == pytest.approx(0.2 * (0.7 - run.u[-1]), abs=0.01)


@every
def test_a_preview_takes_out_the_lag_of_the_dead_time(cls):
    r, plant = 0.3 * (np.arange(400) // 40 % 2), nc.plants.Difference(*LATE)
    seeing = cls.from_model(late_model(), limits=(-2, 2), preview=True)
    assert nc.simulate(seeing, plant, r).iae < 0.2 * nc.simulate(designed(cls), plant, r).iae


@every
def test_nothing_winds_up(cls):
    r = np.r_[np.full(2000, 50.0), np.zeros(40)]
    run = nc.simulate(designed(cls), nc.plants.Difference(*LATE), r)
    assert run.u[1990] == pytest.approx(2)
    assert abs(run.y[-1]) < 0.02


@every
@pytest.mark.parametrize("absurd", [1e9, -1e55])
def test_it_recovers_from_absurd_samples(cls, absurd):
    noise = np.r_[np.zeros(50), np.full(5, absurd), np.zeros(400)]
    run = nc.simulate(designed(cls), nc.plants.Difference(*LATE), np.full(455, 0.5), noise=noise)
    assert run.y[-1] == pytest.approx(0.5, abs=1e-3)


@every
def test_no_preferred_units_and_no_bump_far_from_zero(cls):
    u, y = log_of(*LAG)
    plain = cls.from_data(u, y, dt=1, limits=(-2, 2), hidden=0)
    raw = cls.from_data(5e-3 - 1e-4 * u, 7e4 + 300 * y, dt=60, limits=(4.8e-3, 5.2e-3), hidden=0)
    samples = [(1.0, 1.0)] * 10 + list(np.random.default_rng(0).normal(1, 0.05, (30, 2)))
    outputs = [plain.step(r, y) for r, y in samples]
    assert outputs[:10] == pytest.approx([1.0] * 10, abs=0.01)
    assert np.ptp(outputs[:10]) < 1e-9
    scaled = [(5e-3 - raw.step(7e4 + 300 * r, 7e4 + 300 * y)) / 1e-4 for r, y in samples]
    assert scaled == pytest.approx(outputs, abs=1e-3)


@every
def test_it_takes_over_from_a_given_or_tracked_input(cls):
    given, tracked = cls.from_model(late_model(), u0=1.3), designed(cls)
    tracked.track(1.3)
    for controller in (given, tracked):
        assert [controller.step(0.5, 0.5) for _ in range(20)] == pytest.approx([1.3] * 20)
    assert given.limits == pytest.approx(late_model().input_range)


@every
def test_feedforward_that_cancels_a_load_disturbs_nothing(cls):
    controller, plant, y = designed(cls), nc.plants.Difference(*LATE).start(1), 0.0
    controller.track(0.0)
    for load in np.sin(np.arange(60) / 5):
        y = plant.step(controller.step(0, y, feedforward=-load) + load)
        assert abs(y) < 1e-9


@every
@pytest.mark.parametrize("limits", [(1.4, 2.0), (0.48, 0.52), (-50, 50), (0, None)])
def test_limits_may_be_narrower_or_wider_than_the_log(cls, limits):
    r = 1.6 if limits[0] > 1 else 0.5
    controller = cls.from_model(late_model(), limits=limits)
    run = nc.simulate(controller, nc.plants.Difference(*LATE), r, samples=500)
    assert run.y[-1] == pytest.approx(r, abs=1e-3)


def test_a_very_slow_actuator_gets_there():
    controller = nc.Predictive.from_model(late_model(), rate_limit=0.002, horizon=10, u0=0)
    run = nc.simulate(controller, nc.plants.Difference(*LATE), 1.0, samples=1500)
    assert run.y[-1] == pytest.approx(1, abs=0.01)


def test_a_loaded_model_needs_no_data():
    controller = nc.NARMAL2.from_model(pickle.loads(pickle.dumps(late_model())))
    run = nc.simulate(controller, nc.plants.Difference(*LATE), 0.7, samples=300)
    assert run.y[-1] == pytest.approx(0.7, abs=1e-5)


@pytest.mark.parametrize("b", [[0, -0.2, 0.3], [0, 0.03, 0.07]])
def test_only_predictive_takes_a_plant_with_no_stable_inverse(b):
    a = [1, -1.3, 0.4]
    model = nc.identify(*log_of(b, a), dt=1, structure="linear")
    for cls in INVERSES:
        with pytest.raises(ValueError, match=r"no stable inverse.*Predictive"):
            cls.from_model(model)
    run = nc.simulate(nc.Predictive.from_model(model), nc.plants.Difference(b, a), 0.5, samples=300)
    assert run.y[-20:] == pytest.approx(0.5, abs=1e-4)


def test_a_horizon_too_short_to_work_is_refused():
    model = nc.identify(*log_of([0, -0.2, 0.3], [1, -1.3, 0.4]), dt=1, structure="linear")
    with pytest.raises(ValueError, match="longer horizon"):
        nc.Predictive.from_model(model, horizon=1)


def test_the_rate_limit_and_the_iteration_cap_hold():
    controller = nc.Predictive.from_model(late_model(), rate_limit=0.1, iterations=1, u0=0)
    run = nc.simulate(controller, nc.plants.Difference(*LATE), np.repeat([1.0, -1.0], 100))
    assert np.abs(np.diff(run.u, prepend=0)).max() == pytest.approx(0.1, rel=1e-12)
    assert controller.iterations_used == 1
    assert run.y[-1] == pytest.approx(-1, abs=0.01)


@pytest.mark.parametrize(
    ("settings", "error", "message"),
    [
        ({"dt": None}, TypeError, "dt"),
        ({"dt": 0}, ValueError, "dt"),
        ({"limits": (1, -1)}, ValueError, "limits"),
        ({"limits": (10, 20)}, ValueError, "outside the inputs of the data"),
        ({"u0": np.nan}, ValueError, "u0"),
        ({"horizon": 0}, ValueError, "horizon"),
        ({"horizon": 5, "moves": 6}, ValueError, "moves"),
        ({"move_weight": 0}, ValueError, "move_weight"),
        ({"rate_limit": -1}, ValueError, "rate_limit"),
        ({"iterations": 0}, ValueError, "iterations"),
        ({"u": np.ones((1000, 2))}, ValueError, "one input and one output"),
        ({"y": np.zeros(999)}, ValueError, "same length"),
    ],
)
def test_bad_arguments_are_named(settings, error, message):
    u, y = log_of(*LAG)
    with pytest.raises(error, match=message):
        nc.Predictive.from_data(**{"u": u, "y": y, "dt": 1, "hidden": 0} | settings)


def test_the_constructor_points_to_from_data():
    with pytest.raises(TypeError, match=r"NARMAL2\.from_data"):
        nc.NARMAL2()
    with pytest.raises(TypeError, match="identify"):
        nc.NARMAL2.from_model("model.npz", dt=1)


@pytest.mark.parametrize(
    ("plant", "u", "dt"), [(nc.plants.Reactor(), 100, 0.1), (nc.plants.Maglev(), 2, 0.05)]
)
def test_the_reactor_and_the_magnet_start_at_rest(plant, u, dt):
    running = plant.start(dt)
    np.testing.assert_allclose(
        [running.step(u) for _ in range(100)], [plant.state] * 100, 1e-4, 1e-9
    )


def test_the_magnet_floats_at_its_balance_and_lands_without_current():
    running = nc.plants.Maglev().start(0.05)
    assert [running.step(3) for _ in range(400)][-1][0] == pytest.approx(15 * 9 / (3 * 9.8))
    assert [running.step(0) for _ in range(100)][-1] == pytest.approx([0.05, 0])


@pytest.mark.slow
def test_a_plant_with_no_unique_inverse_is_refused():
    u = nc.signals.random_steps(1000, -1, 1, (2, 8))
    with pytest.raises(ValueError, match=r"no unique inverse.*Predictive"):
        nc.NARMAL2.from_data(u, lfilter(*LAG, u**2), dt=1)


@pytest.mark.slow
def test_an_unstable_plant_is_learnt_from_its_closed_loop():
    plant = nc.plants.Difference([0, 0.1], [1, -1.05])
    noise = np.random.default_rng(0).normal(0, 0.003, 2000)
    r = nc.signals.random_steps(2000, -0.5, 0.5)
    log = nc.simulate(nc.PID(2, 0.1, dt=1), plant, r, noise=noise)
    controller = nc.Predictive.from_data(log.u, log.y + noise, dt=1, limits=(-2, 2))
    run = nc.simulate(controller, plant, 0.3, samples=500, load=0.2)
    assert run.y[-20:] == pytest.approx(0.3, abs=1e-4)


@pytest.mark.slow
def test_a_model_with_hidden_states_will_do():
    case = CASES["conical tank"]
    model = nc.identify(*case.log()[:2], dt=case.dt, structure="network", order=1, hidden=4)
    run = case.run(nc.NARMAL2.from_model(model), case.setpoints())
    assert np.abs(run.y - run.r)[20:].mean() < 0.005


@pytest.mark.slow
@pytest.mark.parametrize("name", list(CASES)[:5])
def test_half_the_error_of_the_best_pi(name):
    found = ratios(CASES[name])
    assert all(ratio <= TARGET for ratio in found.values()), found
