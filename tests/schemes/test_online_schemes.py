import functools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import nncontrol as nc
from nncontrol.schemes.online import silent_mlp
from tests.reference import mlp
from tests.reference import online_schemes as reference
from tests.support import generators

SCHEMES = {
    "rbf": nc.Specialised,
    "four layers": functools.partial(nc.Specialised, hidden=(25, 12)),
    "forward model": nc.ModelReference,
    "inverse model": nc.InverseModel,
    "self-tuning": nc.SelfTuning,
}
each_scheme = pytest.mark.parametrize("make", SCHEMES.values(), ids=SCHEMES)

LAG = nc.plants.Difference([0, 0.1], [1, -0.9])
K = np.arange(6000)
WAVE = 0.8 * np.sin(2 * np.pi * K / 100) + 0.2 * np.sin(6 * np.pi * K / 100)
STEPS = np.where(K // 150 % 2, -0.7, 0.7)


def late_error(c, plant, r, **options):
    return np.abs(nc.simulate(c, plant, r, **options).y - r)[-1500:].mean()


def weights(c):
    return np.concatenate(
        [v.ravel() for name, v in c._values().items() if name.endswith("weights")]
    )


def twin_mlp(hidden):
    ours = silent_mlp(hidden, 0, float)
    return mlp.MLP(ours.weights, ours.biases, ["tanh"] * len(hidden) + ["linear"])


@settings(max_examples=30)
@given(generators, st.sampled_from(["slope", "forward", "inverse", "self-tuning"]))
def test_against_the_reference(random, teacher):
    slope, lag, rate = random.uniform(0.2, 1), random.choice([0, 2]), random.uniform(0.05, 0.3)
    arguments = ((-1, 1), 1, (-1, 1))
    options = {"slope": slope, "time_constant": lag, "rate": rate}
    shared = slope, np.exp(-1 / lag) if lag else 0, rate
    if teacher == "self-tuning":
        units = int(random.integers(2, 20))
        ours = nc.SelfTuning(*arguments, units=units, **options)
        theirs = reference.SelfTuning(units, *shared)
    else:
        cls = {"slope": nc.Specialised, "forward": nc.ModelReference, "inverse": nc.InverseModel}
        hidden = [None, (9,), (5, 3)][random.integers(3)]
        ours = cls[teacher](*arguments, hidden=hidden, **options)
        network = twin_mlp(hidden) if hidden else reference.grid(2, 4)
        theirs = reference.NetworkControl(teacher, network, twin_mlp((8,)), *shared)
    # Some of these plants are too quick for the slope, or late, so that the scheme backs off.
    b = [0] * random.integers(1, 4) + [random.uniform(0.2, 3)]
    plant, y = nc.plants.Difference(b, [1, -0.7]).start(1), 0.0
    for r in np.r_[WAVE[:60], np.repeat(random.uniform(-1, 1, 2), 60)]:
        y += random.normal(0, 0.002)
        u = ours.step(r, y)
        assert u == pytest.approx(theirs.step(r, y), abs=1e-7)
        theirs.u = u
        y = plant.step(u)


@each_scheme
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize(
    ("plant", "size", "limit"),
    [
        (LAG, 1, 5),
        (nc.plants.Difference([0, 0.05], [1, -1]), 1, 3),
        (nc.plants.Example("time_varying"), 1, 3),
        (nc.plants.Example("rational"), 0.6, 2),
    ],
)
def test_learning_at_least_halves_the_error(make, dtype, plant, size, limit):
    c, frozen = (make((-size, size), 1, (-limit, limit), dtype=dtype) for _ in range(2))
    frozen.learning = False
    error, start = (
        late_error(each, plant, size * WAVE, noise=0.005 * size) for each in (c, frozen)
    )
    assert error < min(0.05 * size, start / 2)
    np.testing.assert_array_equal(weights(frozen), weights(make((0, 1), 1, (0, 1), dtype=dtype)))


@pytest.mark.parametrize("cls", [nc.ModelReference, nc.InverseModel, nc.SelfTuning])
def test_the_models_find_the_slope(cls):
    c = cls((-1, 1), 1, (-0.2, 0.2))
    nc.simulate(c, nc.plants.Example("sine"), STEPS, noise=0.005)
    assert c.slope == pytest.approx(15, rel=0.25)


@pytest.mark.parametrize(("den", "delay"), [([20, 1, 0], 2), ([106, 22, 1, 0], 0)])
def test_self_tuning_stays_near_the_setpoint_on_an_integrator_with_lags(den, delay):
    plant = nc.plants.TransferFunction([0.06], den, delay=delay)
    k = np.arange(12_000)
    for r in (np.where(k // 400 % 2, 0.5, -0.5), 0.5 * np.sin(k / 150)):
        c = nc.SelfTuning((-1, 1), 1, (-2, 2), slope=0.06)
        assert late_error(c, plant, r, noise=0.005, load=0.1) < 0.5


def test_self_tuning_finds_the_slope_after_a_bold_start():
    c = nc.SelfTuning((-1, 1), 1, (-0.3, 0.3))
    nc.simulate(c, nc.plants.Example("sine"), np.where(K // 50 % 2, -0.7, 0.7), noise=0.002)
    assert c.slope == pytest.approx(15, rel=0.25)


@each_scheme
def test_units_and_direction_make_no_difference(make):
    plain = nc.simulate(make((-1, 1), 1, (-5, 5), time_constant=2), LAG, WAVE[:500])
    c = make((290, 310), 0.01, (0.02, 0.12), 0.07, sign=-1, time_constant=0.02)
    inner = LAG.start(1)
    raw = nc.simulate(
        c, lambda u: 300 + 10 * inner.step((0.07 - u) * 100), 300 + 10 * WAVE[:500], y0=300
    )
    np.testing.assert_allclose((raw.y - 300) / 10, plain.y, atol=1e-7)


@each_scheme
def test_at_rest_it_learns_nothing_and_still_removes_a_load(make):
    c = make((-1, 1), 1, (-5, 5))
    nc.simulate(c, LAG, np.r_[WAVE, np.zeros(200)])
    learnt = weights(c)
    assert late_error(c, LAG, np.zeros(20_000), noise=0.01, load=0.2) < 0.01
    np.testing.assert_array_equal(weights(c), learnt)


@each_scheme
@pytest.mark.parametrize(
    "plant",
    [
        nc.plants.TransferFunction([1], [10, 1], delay=8),
        nc.plants.TransferFunction([-5, 1], [50, 15, 1]),
        nc.plants.TransferFunction([1], [25, 2, 1]),
        nc.plants.Difference([0, 10], [1, -0.5]),
    ],
)
def test_on_a_plant_that_it_does_not_suit_it_backs_off_and_settles(make, plant):
    assert late_error(make((-1, 1), 1, (-3, 3)), plant, np.full(6000, 0.5), noise=0.005) < 0.02


@each_scheme
def test_learning_does_not_drift_on_a_plant_with_two_lags(make):
    c, frozen = (make((-1, 1), 1, (-5, 5)) for _ in range(2))
    frozen.learning, plant, r = (
        False,
        nc.plants.TransferFunction([1], [50, 15, 1]),
        np.tile(WAVE, 10),
    )
    assert late_error(c, plant, r, noise=0.005) < late_error(frozen, plant, r, noise=0.005)


@each_scheme
def test_it_does_not_wind_up(make):
    c = make((-1, 1), 1, (-0.5, 0.5))
    run = nc.simulate(c, LAG, np.r_[np.full(3000, 1.0), np.full(20, -0.4)])
    assert run.u[2990] == 0.5
    assert run.u[3002] < 0


@each_scheme
def test_it_takes_over_without_a_bump(make):
    c = make((0, 100), 1, (0, 100), u0=37)
    assert [c.step(55, 55) for _ in range(50)] == pytest.approx([37] * 50)
    for _ in range(50):
        c.step(55, 55)
        c.track(60)
    assert [c.step(55, 55) for _ in range(50)] == pytest.approx([60] * 50)


def test_y_follows_the_reference_model():
    c = nc.ModelReference((-1, 1), 1, (-5, 5), time_constant=5)
    y = nc.simulate(c, LAG, STEPS).y[-151:]
    np.testing.assert_allclose(y, -0.7 + 1.4 * np.exp(-np.arange(151) / 5), atol=0.06)


@pytest.mark.parametrize("delay", [1, 6])
def test_trained_offline_it_follows_the_reference_model_with_no_offset(delay):
    def plant():
        lag = nc.plants.Difference([0] * delay + [0.2], [1, -0.8]).start(1)
        return lambda u: lag.step(u + 0.15 * u**3)

    u = nc.signals.random_steps(1500, -2, 2)
    y = np.array([0, *map(plant(), u[:-1])]) + np.random.default_rng(0).normal(0, 0.005, len(u))
    c = nc.ModelReference.from_data(u, y, 1, time_constant=6, order=1, delay=delay, hidden=3)
    r = np.repeat([0.0, 1.5], [50, 350])
    run = nc.simulate(c, plant(), r, load=np.repeat([0, 0.3], [150, 250]))
    wanted = 1.5 * (1 - np.exp(-np.maximum(np.arange(150) - 48 - delay, 0) / 6))
    np.testing.assert_allclose(run.y[:150], wanted, atol=0.04)
    assert run.y[-1] == pytest.approx(1.5, abs=1e-3)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"y_range": (1, 1)}, "y_range gives the scheme its units"),
        ({"limits": None}, "limits gives the scheme its units"),
        ({"slope": 0}, "slope must be"),
        ({"slope": 1, "sign": -1}, "sign and slope disagree"),
        ({"sign": 0}, "sign must be"),
        ({"rate": 2}, "rate must be"),
        ({"time_constant": -1}, "time_constant must be"),
        ({"dt": 0}, "dt must be"),
    ],
)
@each_scheme
def test_bad_settings_are_refused_by_name(make, options, message):
    with pytest.raises(ValueError, match=message):
        make(**{"y_range": (0, 1), "dt": 1, "limits": (0, 1)} | options)


@pytest.mark.parametrize(
    "cls", [nc.Specialised, nc.ModelReference, nc.InverseModel, nc.SelfTuning, nc.DirectInverse]
)
def test_heavy_noise_is_not_taken_for_oscillation(cls):
    plant, r = nc.plants.Difference([0, 0.1], [1, -0.9]), np.arange(300_000) // 200 % 2 - 0.5
    inverse = cls is nc.DirectInverse
    c = cls(0.1, (-2, 2), 1, (-5, 5)) if inverse else cls((-2, 2), 1, (-5, 5))
    errors = np.abs(nc.simulate(c, plant, r, noise=0.05).y - r)
    assert errors.reshape(-1, 4000).mean(axis=1).max() < 0.12
