"""What the guards promise, for each supervised law."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import nncontrol as nc
from nncontrol.controllers.supervised import SupervisedPID
from tests.support import generators, precisions

LAWS = [SupervisedPID, nc.NeuronPID, nc.BPPID, nc.RBFPID, nc.ModelBPPID]
every_law = pytest.mark.parametrize("law", LAWS)
few = settings(max_examples=8)

# A lag of 20 samples behind a delay of 8, and its AMIGO gains.
GAINS = (1.2, 0.075, 4.8)
K = np.arange(8000)
STEPS, LOADS = 1.0 - K // 400 % 2, 0.3 * ((K + 200) // 400 % 2)
NOISE = np.random.default_rng(0).normal(0, 0.005, len(K))


def plant(gain=1.0, dt=1.0, **offsets):
    return nc.plants.TransferFunction([gain], [20 * dt, 1], delay=8 * dt, **offsets)


def make(law, gains=GAINS, limits=(-8, 8), **options):
    return law(*gains, dt=1, limits=limits, **options)


def busy(c, gain=1.0):
    return nc.simulate(c, plant(gain), STEPS, load=LOADS, noise=0.005)


@every_law
@pytest.mark.parametrize(("gain", "most"), [(1, 1.1), (0.25, 0.7), (4, 0.2)])
def test_no_harm_on_the_same_plant_and_gain_on_another(law, gain, most):
    assert busy(make(law), gain).iae < most * busy(make(nc.PID), gain).iae


@every_law
@pytest.mark.parametrize("gains", [(1.2, 0, 4.8), (1.2, 0, 0), (0, 0.025, 0), (0.8, 0.04, 0)])
def test_a_term_that_is_zero_stays_zero_and_the_rest_adapt(law, gains):
    c = make(law, gains)
    assert busy(c).iae < 1.1 * busy(make(nc.PID, gains)).iae
    assert busy(c, 8).iae < 0.3 * busy(make(nc.PID, gains), 8).iae
    np.testing.assert_array_equal(np.sign(c.gains), np.sign(gains))


@every_law
def test_a_setpoint_weight_does_not_hide_a_weaker_plant(law):
    options = {"gains": (1.4, 0.12, 4.8), "setpoint_weight": 0.25}
    assert busy(make(law, **options), 0.25).iae < 0.8 * busy(make(nc.PID, **options), 0.25).iae


def test_the_neuron_helps_a_tuned_loop_whose_plant_has_weakened():
    motor = nc.plants.TransferFunction([1], [250, 55, 1], delay=6)
    signals = {"load": LOADS, "noise": NOISE, "gain": np.where(K < 1600, 1, 0.25)}
    runs = [
        nc.simulate(nc.tune(motor, (-10, 10), kind=law, dt=1), motor, STEPS, **signals)
        for law in (nc.NeuronPID, nc.PID)
    ]
    assert runs[0].iae < 0.8 * runs[1].iae


units = st.builds(lambda sign, power: sign * 10**power, st.sampled_from([1, -1]), st.floats(-6, 6))


@every_law
@few
@given(units, units, units.map(abs), st.floats(-100, 100), st.sampled_from([0.25, 1, 4]))
def test_no_preferred_units(law, y_unit, u_unit, dt, shift, gain):
    y0, u0 = shift * y_unit, -shift * u_unit
    gains = np.multiply(GAINS, [1, 1 / dt, dt]) * u_unit / y_unit
    c = law(*gains, dt=dt, limits=(u0 - 8 * abs(u_unit), u0 + 8 * abs(u_unit)), u0=u0)
    other = nc.simulate(
        c, plant(gain * y_unit / u_unit, dt, u0=u0, y0=y0), y0 + y_unit * STEPS,
        load=u_unit * LOADS, noise=y_unit * NOISE,
    )  # fmt: skip
    plain = nc.simulate(make(law), plant(gain), STEPS, load=LOADS, noise=NOISE)
    np.testing.assert_allclose((other.y - y0) / y_unit, plain.y, atol=1e-6)


@every_law
@few
@given(st.floats(-3, 3), precisions)
def test_gains_stay_within_their_stated_bounds(law, power, dtype):
    ratios = busy(make(law, dtype=dtype), 10**power).gains / GAINS
    assert ratios.min() > 0.999 / 512
    assert ratios.max() < 8.001


@every_law
@pytest.mark.parametrize("gain", [0.1, 6])
def test_the_users_bounds_hold_and_nothing_winds_up_against_them(law, gain):
    c = make(law, gain_bounds=[(0.5 * each, 1.5 * each) for each in GAINS])
    ratios = busy(c, gain).gains / GAINS
    assert 0.5 - 1e-12 < ratios.min() <= ratios.max() < 1.5 + 1e-12
    assert c.scale == pytest.approx(1.5 if gain < 1 else 0.5, rel=0.2)


@every_law
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("noise", [0, 0.01])
def test_rest_teaches_nothing_and_leaves_no_subnormal(law, dtype, noise):
    c = make(law, dtype=dtype)
    busy(c)
    nc.simulate(c, plant(), 0.0, samples=5000, noise=noise, record=False)
    gains = c.gains
    nc.simulate(c, plant(), 0.0, samples=300_000, noise=noise, seed=1, record=False)
    np.testing.assert_allclose(c.gains, gains, rtol=0.02)
    assert c.status == nc.Status.QUIET
    state = np.abs(np.concatenate([np.ravel(value) for value in c._values().values()]))
    assert not np.any((state > 0) & (state < np.finfo(dtype).tiny))


@every_law
def test_a_saturated_loop_teaches_nothing(law):
    c = make(law, limits=(-0.2, 0.2))
    nc.simulate(c, plant(), 2 * STEPS - 1, noise=0.005)
    assert c.gains == GAINS
    assert c.status == nc.Status.SATURATED


@every_law
def test_manual_operation_teaches_nothing(law):
    c = make(law)
    for k in range(3000):
        c.step(0, np.sin(k / 5) * np.exp(k / 1500))
        c.track(0.1)
    assert c.gains == GAINS


@every_law
@pytest.mark.parametrize("limits", [(-1, 1), (0, 2)])
def test_an_outer_limiter_does_not_hide_an_oscillation(law, limits):
    c, loop, y = make(law, limits=None), plant(4).start(1), 0.0
    for _ in range(3000):
        applied = np.clip(c.step(1, y), *limits)
        c.track(applied)
        y = loop.step(applied)
    assert y == pytest.approx(1, abs=1e-3)


@every_law
def test_a_random_disturbance_does_no_harm(law):
    load = np.convolve(NOISE, 8 * 0.975 ** np.arange(300))[: len(K)]
    runs = [nc.simulate(make(each), plant(), 0 * K, load=load) for each in (law, nc.PID)]
    assert runs[0].iae < 1.1 * runs[1].iae


@every_law
def test_spikes_on_a_forced_oscillation_do_not_wear_the_gains_down(law):
    load, spikes = 0.2 * np.sin(K / 8), 0.2 * (K % 500 == 250)
    run = nc.simulate(make(law), plant(), 0 * K, load=load, noise=spikes)
    assert np.median(run.gains[-2000:, 1]) == pytest.approx(GAINS[1], rel=0.1)


@every_law
@pytest.mark.parametrize("period", [20, 30, 45])
@pytest.mark.parametrize("interruption", ["steps", "loads", "noise"])
def test_interrupted_probes_do_not_pile_up(law, period, interruption):
    r = STEPS * (interruption == "steps")
    load = 0.1 * np.sin(2 * np.pi * K / period) + LOADS * (interruption == "loads")
    noise = NOISE * (2 if interruption == "noise" else 0.5)
    run, fixed = (
        nc.simulate(make(each), plant(), r, load=load, noise=noise) for each in (law, nc.PID)
    )
    assert run.gains[:, 1].min() > 0.25 * GAINS[1]
    assert run.iae < 1.15 * fixed.iae


@every_law
def test_a_cut_that_brought_rest_is_kept(law):
    run = nc.simulate(make(law), plant(4), 1.0, samples=200_000, noise=0.005)
    assert np.abs(run.y[3000:] - 1).max() < 0.02


@every_law
def test_an_unproven_cut_expires_at_rest(law):
    """The sine brings a probe, and then noise as large hides whether that has helped."""
    load = 0.2 * np.sin(K / 8)
    cut = np.argmax(nc.simulate(make(law), plant(), 0 * K, load=load).gains[:, 0] < 1)
    c = make(law)
    nc.simulate(c, plant(), 0.0, samples=cut + 1, load=load[: cut + 1])
    assert c.scale < 0.8
    nc.simulate(c, plant(), 0.0, samples=100_000, noise=0.1, record=False)
    assert c.scale == 1


@every_law
def test_freezing_holds_the_gains_and_forgetting_gives_no_bump(law):
    c = make(law)
    busy(c, 0.25)
    c.learning = False
    gains = c.gains
    assert gains[0] > 1.5 * GAINS[0]
    assert np.all(busy(c, 4).gains == gains)
    assert c.status == nc.Status.FROZEN

    c.limits = None
    c.track(0.0)
    steady = [c.step(0.1, 0) for _ in range(200)][-1]
    c.forget()
    assert c.gains == GAINS
    assert c.step(0.1, 0) == pytest.approx(steady + 0.1 * GAINS[1])


@pytest.mark.parametrize("law", [nc.BPPID, nc.RBFPID])
def test_a_frozen_schedule_can_still_be_followed(law):
    c = make(law)
    busy(c)
    c.learning, c.schedule_when_frozen = False, True
    weights = np.concatenate(c.weights, axis=None)
    assert len(np.unique(busy(c).gains[:, 0])) == 2
    np.testing.assert_array_equal(np.concatenate(c.weights, axis=None), weights)
    assert c.setpoint_range == (0, 1)


@every_law
@few
@given(st.sampled_from([1, 3, 3000]), st.booleans(), precisions, generators)
def test_wild_samples_are_left_behind(law, count, setpoints_too, dtype, random):
    c = make(law, dtype=dtype)
    nc.simulate(c, plant(), 0.0, samples=500, noise=0.005)
    most = 60 if dtype is np.float64 else 15
    wild = random.choice([-1, 1], (count, 2)) * 10 ** random.uniform(6, most, (count, 2))
    for r, y in wild:
        c.step(r * setpoints_too, y)
    assert c.faults == 0
    run = nc.simulate(c, plant(), 1.0, samples=1500, noise=0.005)
    assert np.abs(run.y[-500:] - 1).max() < 0.02
    assert busy(c, 4).iae < 0.2 * busy(make(nc.PID), 4).iae


@every_law
def test_uneven_samples_are_judged_by_time(law):
    """Every other sample comes at a third of the nominal interval, then at five thirds."""
    c, loop, y = make(law), plant(0.25).start(1 / 3), 0.0
    for k in K:
        ticks = 1 if k % 2 else 5
        u = c.step(STEPS[k], y, dt=(6 - ticks) / 3)
        for _ in range(ticks):
            y = loop.step(u)
    even = make(law)
    nc.simulate(even, plant(0.25), STEPS)
    np.testing.assert_allclose(c.gains, even.gains, rtol=0.25)


@pytest.mark.parametrize("law", LAWS[1:])
def test_loads_teach_the_neural_law(law):
    runs = [
        nc.simulate(make(each), plant(), 0 * K, load=LOADS, noise=0.005)
        for each in (law, SupervisedPID)
    ]
    assert runs[0].iae < 0.9 * runs[1].iae


@pytest.mark.parametrize(
    ("law", "options", "message"),
    [
        (nc.NeuronPID, {"rule": "oja"}, "rule must be one of"),
        (nc.NeuronPID, {"rates": (1, -1, 1)}, "rates must be at least 0"),
        (nc.BPPID, {"hidden": 0}, "hidden must be from 1"),
        (nc.BPPID, {"inputs": ("r", "r1")}, "each input must be one of r, y, e, u1"),
        (nc.BPPID, {"inputs": ("u1",), "limits": (0, None)}, "needs both limits"),
        (nc.RBFPID, {"rate": 3}, "rate must be at least 0 and at most 2"),
        (nc.RBFPID, {"setpoint_range": (1, 1)}, "low < high"),
        (nc.ModelBPPID, {"lags": (2, 0)}, "lags of u must be from 1"),
    ],
)
def test_bad_settings_are_refused(law, options, message):
    with pytest.raises(ValueError, match=message):
        make(law, **options)
