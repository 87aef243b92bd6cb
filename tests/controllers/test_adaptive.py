"""AdaptivePID on one plant at a time. tests/benchmarks/test_drift.py holds it to a whole batch."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import nncontrol as nc
from tests.reference import adaptive as reference
from tests.support import generators, precisions

LIMITS = (-10, 10)
GAINS = (2.2, 0.08, 9.0)  # sound for plant()
K = np.arange(4000)
STEPS = 1.0 - K // 400 % 2


def plant(gain=1.0, lag=40.0, delay=8.0, **point):
    return nc.plants.TransferFunction([gain], [lag, 1], delay, **point)


def controller(gains=GAINS, **options):
    return nc.AdaptivePID(*gains, **{"dt": 1.0, "limits": LIMITS, "delay": 9.0} | options)


def fixed(gains=GAINS, **options):
    return nc.PID(*gains, **{"dt": 1.0, "limits": LIMITS} | options)


def late_error(run):
    return abs(run.r - run.y)[run.samples // 2 :].sum()


def subnormal_fields(c):
    tiny = np.finfo(c.dtype).tiny
    values = {name: np.abs(value) for name, value in c._values().items()}
    return [name for name, value in values.items() if np.any((value > 0) & (value < tiny))]


def run_beside_reference(random, gain, setpoints, load, jitter=0.0, **options):
    """Both see the same samples of a loop that the core closes."""
    options = {"dt": 1.0, "limits": LIMITS, "delay": 9.0} | options
    gains = options.pop("gains", GAINS)
    ours, theirs = nc.AdaptivePID(*gains, **options), reference.AdaptivePID(*gains, **options)
    running, y = plant(gain).start(1.0), 0.0
    for r, disturbance in zip(setpoints, load, strict=True):
        measured, dt = y + 0.003 * random.standard_normal(), 1 + jitter * random.uniform(-1, 1)
        u = ours.step(r, measured, dt=dt)
        assert u == pytest.approx(theirs.step(r, measured, dt), rel=1e-7, abs=1e-7)
        y = running.step(u + disturbance)
    np.testing.assert_allclose(ours.gains, theirs.gains, rtol=1e-7)
    if theirs.model:
        assert ours.estimate.delay == pytest.approx(theirs.model.delay - 1, rel=1e-7)
        assert 1 / abs(ours.estimate.slope) == pytest.approx(theirs.model.b, rel=1e-7)
    return theirs


@settings(max_examples=20)
@given(
    random=generators,
    gain=st.sampled_from([0.1, 0.3, 1.0, 3.0, 6.0, -0.2, -5.0]),
    terms=st.sampled_from([(1, 1, 1), (1, 1, 0), (1, 0, 1), (0, 1, 0)]),
    delay=st.sampled_from([None, 0.0, 4.0, 9.0, 25.0]),
    period=st.sampled_from([150, 300, 2000]),
    load=st.sampled_from([0.0, 0.3, 3.0, 12.0]),
    jitter=st.sampled_from([0.0, 0.3]),
)
def test_matches_the_reference(random, gain, terms, delay, period, load, jitter):
    k = K[:1200]
    gains = np.sign(gain) * np.multiply(GAINS, terms)
    signals = 1.0 - k // period % 2, load * np.sin(k / 9) * (k > 300)
    run_beside_reference(random, gain, *signals, jitter, gains=gains, delay=delay)


@pytest.mark.parametrize(
    ("gain", "setpoints", "load", "event"),
    [
        (0.2, STEPS, 0 * K, "lessons"),
        (6.0, 0 * K, 0 * K, "cuts"),
        (1.0, 0 * K, np.sin(K / 9), "undone"),
        (0.2, np.ones(len(K)), 80 * np.sin(K / 3) * (K > 600), "retreats"),
    ],
)
def test_the_comparison_reaches_every_kind_of_change(gain, setpoints, load, event):
    theirs = run_beside_reference(np.random.default_rng(0), gain, setpoints[:1200], load[:1200])
    assert getattr(theirs, event) > 0


@given(
    gain=st.floats(0.1, 4),
    lag=st.floats(10, 80),
    delay=st.floats(5, 20),
    sign=st.sampled_from([1, -1]),
    dtype=precisions,
)
def test_estimates_gain_lag_and_delay(gain, lag, delay, sign, dtype):
    c = controller(np.multiply(GAINS, sign), dtype=dtype)
    assert all(map(math.isnan, c.estimate))
    nc.simulate(c, plant(sign * gain, lag, delay), STEPS / 4, noise=0.0005, record=False)
    assert c.estimate.gain == pytest.approx(sign * gain, rel=0.03)
    assert c.estimate.lag == pytest.approx(lag, rel=0.07)
    assert c.estimate.delay == pytest.approx(delay, rel=0.05)
    assert c.estimate.slope == pytest.approx(c.estimate.gain / c.estimate.lag)


def test_an_integrator_is_told_by_its_slope():
    c = controller((0.5, 0.007, 2.0))
    nc.simulate(c, nc.plants.TransferFunction([0.1], [1, 0], 8), STEPS, noise=0.002)
    assert c.estimate.slope == pytest.approx(0.1, rel=0.1)
    assert c.estimate.lag > 1000


@given(
    y_unit=st.sampled_from([2.0**-20, 1.0, 2.0**15]),
    u_unit=st.sampled_from([2.0**-18, -1.0, 2.0**12]),
    second=st.sampled_from([2.0**-13, 1.0, 64.0]),
    offset=st.sampled_from([0.0, 300.0]),
    gain=st.sampled_from([0.25, 5.0]),
)
def test_has_no_preferred_units(y_unit, u_unit, second, offset, gain):
    usual = nc.simulate(controller(), plant(gain), STEPS, noise=0.003)
    y0, u0 = offset * y_unit, offset * u_unit
    scale = u_unit / y_unit * np.array([1, 1 / second, second])
    limits = u0 + np.multiply(LIMITS, abs(u_unit))
    c = controller(GAINS * scale, dt=second, delay=9 * second, limits=limits, u0=u0)
    scaled = plant(gain * y_unit / u_unit, 40 * second, 8 * second, u0=u0, y0=y0)
    run = nc.simulate(c, scaled, y0 + y_unit * STEPS, noise=0.003 * y_unit)
    assert abs(np.log(usual.gains[-1, 0] / GAINS[0])) > 0.7
    np.testing.assert_allclose(run.gains / scale, usual.gains, rtol=1e-6)


@pytest.mark.parametrize("unit", [1e-7, 1e9])
def test_learns_in_single_precision_at_extreme_scales(unit):
    c = controller(limits=np.multiply(LIMITS, unit), dtype=np.float32)
    nc.simulate(c, plant(0.25), STEPS * unit, noise=0.003 * unit, record=False)
    assert c.estimate.gain == pytest.approx(0.25, rel=0.1)


@given(gain=st.sampled_from([0.002, 0.2, 5.0, 300.0]), bounded=st.booleans(), dtype=precisions)
def test_gains_stay_within_their_bounds(gain, bounded, dtype):
    start = np.array(GAINS)
    low, high = (
        (start / 2, start * 1.5) if bounded else (start / [32.001, 1024.1, 32.001], start * 32.001)
    )
    bounds = list(zip(low, high, strict=True)) if bounded else None
    c = controller(gain_bounds=bounds, limits=(-1e4, 1e4), dtype=dtype)
    gains = nc.simulate(c, plant(gain), STEPS).gains
    assert ((gains >= low) & (gains <= high)).all()
    assert abs(np.log(gains[-1, 0] / start[0])) > 0.35


@pytest.mark.parametrize("terms", [(1, 0, 0), (1, 0, 1), (1, 1, 0), (0, 1, 0)])
@pytest.mark.parametrize("gain", [0.2, 6.0])
def test_a_missing_term_stays_missing(terms, gain):
    gains = np.multiply(GAINS, terms) / (1 if terms[0] else 5)
    c = controller(gains)
    run = nc.simulate(c, plant(gain), STEPS, noise=0.002)
    assert (np.sign(c.gains) == terms).all()
    assert late_error(run) < 0.85 * late_error(nc.simulate(fixed(gains), plant(gain), STEPS))
    assert terms[1] or c.terms.integral == 0


@given(dtype=precisions, noise=st.sampled_from([0.0, 1e-3, 0.03]), seed=st.integers(0, 99))
@settings(max_examples=12)
def test_nothing_drifts_at_rest(dtype, noise, seed):
    c = controller(dtype=dtype)
    nc.simulate(c, plant(0.3), STEPS, record=False)
    c.step(0.0, 0.0)
    nc.simulate(c, plant(0.3), 0.0, samples=2000, record=False)
    learnt = c.gains
    for _ in range(10):
        nc.simulate(c, plant(0.3), 0.0, samples=20_000, noise=noise, seed=seed, record=False)
        assert c.gains == learnt
        assert not subnormal_fields(c)
    assert c.status in (nc.Status.QUIET, nc.Status.SATURATED)


def test_learns_nothing_while_the_setpoint_is_out_of_reach():
    c = controller(limits=(0, 1))
    nc.simulate(c, plant(0.2), 5.0, samples=3000, noise=0.003, record=False)
    assert c.gains == GAINS
    assert c.status is nc.Status.SATURATED


@pytest.mark.parametrize("amplitude", [0.3, 15.0])
@pytest.mark.parametrize("period", [35, 70, 150])
def test_a_periodic_load_leaves_the_gains_alone(amplitude, period):
    load = amplitude * np.sin(2 * np.pi * K / period) * (K < 3000)
    run = nc.simulate(controller(), plant(), np.zeros(len(K)), load=load, noise=0.003)
    np.testing.assert_allclose(run.gains[-1], GAINS)


@pytest.mark.parametrize("period", [45, 70, 100])
def test_a_setpoint_step_does_not_confirm_a_cut_made_for_a_periodic_load(period):
    signals = {"r": STEPS, "load": 0.3 * np.sin(2 * np.pi * K / period), "noise": 0.003}
    runs = [nc.simulate(c, plant(), **signals) for c in (controller(), fixed())]
    assert late_error(runs[0]) < 1.1 * late_error(runs[1])
    assert runs[0].gains[-1000:, 1].max() >= GAINS[1]


@pytest.mark.parametrize("limits", [LIMITS, None])
@pytest.mark.parametrize(
    "changed", [plant(gain=5), plant(gain=20), plant(gain=50), plant(delay=45)]
)
def test_calms_a_loop_that_turns_unstable_at_a_constant_setpoint(changed, limits):
    c = controller(limits=limits)
    run = nc.simulate(c, plant(), np.ones(6000), noise=0.002, changes={1000: changed})
    assert abs(run.y[-1000:] - 1).max() < 0.02


@pytest.mark.parametrize("spring", [0.0, -1 / 3])
@pytest.mark.parametrize(("speed", "delay"), [(0.2, 0), (0.05, 3), (0.01, 10)])
def test_leaves_a_servo_that_no_model_describes_alone(speed, delay, spring):
    """A mass, or an upright pendulum. Delays of a part of the setpoint's period fit them well."""
    mass = nc.plants.TransferFunction([speed**2], [1, 0, spring * speed**2], delay)
    gains, steps = (1.3, speed / 8, 1.8 / speed), 1.0 - np.arange(20_000) // 1000 % 2
    runs = [
        nc.simulate(c, mass, steps, noise=0.002)
        for c in (controller(gains, delay=None, limits=None), fixed(gains, limits=None))
    ]
    assert runs[0].iae < 1.05 * runs[1].iae


def test_takes_back_a_raise_that_wakes_a_resonance():
    flexible = nc.plants.TransferFunction([1], [64, 8.2, 7.1, 0.56])
    steps = 1.0 - np.arange(24_000) // 1500 % 2
    c = controller((0.18, 0.01, 0), delay=None, limits=None)
    run = nc.simulate(c, flexible, steps, noise=0.002)
    assert run.gains[:, 0].max() > 0.3
    assert abs(run.y - run.r).max() < 2


@pytest.mark.parametrize("delay", [None, 100.0, 300.0])
@pytest.mark.parametrize("lag", [20.0, 2000.0])
def test_finds_a_dead_time_of_200_samples(lag, delay):
    kp = 0.15 + 0.3 * lag / 200
    c = controller((kp, kp / min(lag + 70, 1500), 0), delay=delay, limits=(-50, 50))
    steps = 1.0 - np.arange(60_000) // 6000 % 2
    nc.simulate(c, plant(0.25, lag, 200), steps, noise=0.003, record=False)
    assert c.estimate.delay == pytest.approx(200, rel=0.15)
    assert c.gains[1] > 2.5 * c.starting_gains[1]


@pytest.mark.parametrize(("usual", "spread"), [(1.0, 0.5), (0.5, 0.0), (3.0, 0.1)])
def test_learns_from_uneven_or_misdeclared_timing(usual, spread):
    random, c, running, y, t = np.random.default_rng(0), controller(), plant(0.25).start(0.1), 0, 0
    while t < 2500:
        tenths = round(10 * usual * (1 + spread * random.uniform(-1, 1)))
        u = c.output
        for _ in range(tenths):
            y = running.step(u)
        t += tenths / 10
        c.step(1 - t // 400 % 2, y, dt=tenths / 10)
    assert c.estimate[:3] == pytest.approx((0.25, 40, 8), rel=0.2)


def test_an_angle_that_crosses_its_seam_teaches_the_same():
    turning = nc.plants.TransferFunction([0.03], [1, 0], 8)
    gains, options = (0.5, 0.007, 2.0), {"limits": None}
    plain, wrapped = controller(gains, **options), controller(gains, wrap=360, **options)
    run = nc.simulate(plain, turning, 40 * STEPS - 20)
    for r, y in zip(run.r, run.y, strict=True):
        wrapped.step(r % 360, y % 360)
    assert plain.gains[0] > 2 * gains[0]
    np.testing.assert_allclose(wrapped.gains, plain.gains, rtol=1e-6)


@settings(max_examples=20)
@given(random=generators, dtype=precisions, count=st.sampled_from([1, 30, 3000]))
def test_learns_again_after_absurd_samples(random, dtype, count):
    largest = 1e60 if dtype is np.float64 else 1e15
    absurd = [largest, -largest, math.sqrt(largest), 0.0, 1.0, 1e-310, math.nan, math.inf]
    c = controller(dtype=dtype)
    for r, y in random.choice(absurd, (count, 2)):
        assert LIMITS[0] <= c.step(r, y) <= LIMITS[1]
    assert all(np.isfinite(value).all() for value in c._values().values())
    run = nc.simulate(c, plant(0.25), STEPS, noise=0.002)
    assert late_error(run) < 0.6 * late_error(nc.simulate(fixed(), plant(0.25), STEPS))


def test_frozen_gains_stay_until_thawed():
    c = controller()
    c.learning = False
    run = nc.simulate(c, plant(0.25), STEPS, noise=0.002)
    np.testing.assert_array_equal(run.u, nc.simulate(fixed(), plant(0.25), STEPS, noise=0.002).u)
    assert c.status is nc.Status.FROZEN
    c.learning = True
    nc.simulate(c, plant(0.25), STEPS, noise=0.002)
    assert c.gains[0] > 3 * GAINS[0]


def test_forget_goes_back_without_a_bump_and_learns_again():
    c = controller()
    run = nc.simulate(c, plant(0.25), STEPS[:3205])
    assert c.gains[0] > 3 * GAINS[0]
    before = sum(c.terms)
    c.forget()
    assert c.gains == GAINS
    assert math.isnan(c.estimate.gain)
    assert sum(c.terms) == pytest.approx(before)
    assert abs(c.step(run.r[-1], run.y[-1]) - run.u[-1]) < 0.1
    nc.simulate(c, plant(0.25), STEPS)
    assert c.gains[0] > 3 * GAINS[0]


def test_says_why_it_is_not_learning():
    def statuses(c, respond):
        y, seen = 0.0, set()
        for r in STEPS[:1500]:
            y = respond(c.step(r, y))
            seen.add(c.status)
        return seen

    random, bounds = np.random.default_rng(0), [(1, 3), None, None]
    assert {nc.Status.LEARNING, nc.Status.QUIET} <= statuses(controller(), plant(0.25).start().step)
    assert nc.Status.AT_BOUND in statuses(controller(gain_bounds=bounds), plant(0.25).start().step)
    broken = statuses(controller(limits=None), lambda u: random.normal(0, 0.1))
    assert nc.Status.UNCERTAIN in broken
    assert nc.Status.LEARNING not in broken


def test_a_bank_learns_as_its_loops_would_alone():
    gains, delays = np.geomspace(0.1, 10, 11), np.linspace(4, 20, 11)
    plants = [plant(gain) for gain in gains]
    signals = {"r": STEPS * (K < 2000), "load": np.sin(K / 9) * (K > 2500), "noise": 0.003}
    bank = nc.AdaptivePID.bank(*GAINS, dt=1.0, limits=LIMITS, delay=delays)
    together = nc.simulate(bank, plants, **signals)
    for i, delay in enumerate(delays):
        alone = controller(delay=delay)
        run = nc.simulate(alone, plants[i], **signals)
        np.testing.assert_allclose(together.gains[:, i], run.gains, rtol=1e-6)
        np.testing.assert_allclose(np.array(bank.estimate)[:, i], alone.estimate, rtol=1e-5)


@pytest.mark.parametrize("delay", [-1, -0.5, math.nan, math.inf])
def test_refuses_a_bad_delay(delay):
    with pytest.raises(ValueError, match="delay must be"):
        controller(delay=delay)


class TestShadow:
    @pytest.fixture
    def log(self):
        other = fixed((1.0, 0.05, 0.0))
        run = nc.simulate(other, plant(0.25), STEPS, load=0.3 * (K // 650 % 2))
        return run.r, run.y + np.random.default_rng(0).normal(0, 0.002, len(K)), run.u

    def test_a_log_gives_the_plant_and_better_gains(self, log):
        c = controller()
        history = c.replay(*log)
        assert c.estimate[:3] == pytest.approx((0.25, 40, 8), rel=0.15)
        assert tuple(history.gains[-1]) == c.gains
        assert np.array(history.estimate)[:, -1] == pytest.approx(c.estimate)
        errors = [late_error(nc.simulate(fixed(g), plant(0.25), STEPS)) for g in (c.gains, GAINS)]
        assert errors[0] < 0.5 * errors[1]

    def test_replay_is_step_then_track(self, log):
        replayed, stepped = controller(), controller()
        replayed.replay(*log)
        for r, y, u in zip(*log, strict=True):
            stepped.step(r, y)
            stepped.track(u)
        assert stepped.gains == pytest.approx(replayed.gains, rel=1e-9)
        assert stepped.output == replayed.output == log[2][-1]

    def test_lost_rows_are_skipped(self, log):
        r, y, u = (column.copy() for column in log)
        y[300::500] = u[350::500] = np.nan
        c = controller()
        c.replay(r, y, u)
        assert c.estimate[:3] == pytest.approx((0.25, 40, 8), rel=0.15)
        assert c.faults == 16

    @pytest.mark.parametrize("start", [0, 100])
    def test_one_step_made_by_hand_gives_the_plant(self, start):
        u = np.where(K[:500] >= start, 5.0, 0.0)
        running = plant(0.25, y0=20).start()
        y = [20, *map(running.step, u[:-1])]
        c = controller()
        c.replay(None, y, u)
        assert c.estimate[:3] == pytest.approx((0.25, 40, 8), rel=0.15)

    def test_loads_alone_teach_nothing(self):
        load = np.sin(K / 9) * (K < 1500) + K // 300 % 2
        run = nc.simulate(fixed((1.0, 0.05, 0.0)), plant(), 0.0 * K, load=load, noise=0.002)
        c = controller()
        c.replay(run.r, run.y, run.u)
        assert c.gains == GAINS
        assert math.isnan(c.estimate.gain)

    def test_bad_logs_are_refused(self):
        with pytest.raises(ValueError, match="u must have the 3 rows of y"):
            controller().replay(1.0, [0, 1, 2], [0, 1])
        with pytest.raises(ValueError, match="y must be one column"):
            controller().replay(1.0, np.ones((3, 2)), np.ones(3))
        with pytest.raises(TypeError, match="not a bank"):
            nc.AdaptivePID.bank([1, 2], dt=1).replay(1.0, [0], [0])


def test_ringing_too_fast_for_the_models_is_stopped():
    """The derivative term passes a plant that is nearly all dead time, at a gain above 1."""
    ringing = nc.plants.TransferFunction([1], [1, 2, 1], delay=36)
    options = {"limits": (-4, 4), "delay": 36.0, "derivative_filter": 0.2}
    ours, theirs = (
        kind(0.2, 0.012, 6.0, dt=1.0, **options) for kind in (nc.AdaptivePID, reference.AdaptivePID)
    )
    running, y = ringing.start(1.0), 0.1
    for _ in range(6000):
        u = ours.step(0, y)
        assert u == pytest.approx(theirs.step(0, y), abs=1e-6)
        y = running.step(u)
    assert abs(y) < 1e-3


def test_bursts_of_a_sine_do_not_wear_the_gains_down():
    shaft, k = nc.plants.TransferFunction([1], [1000, 1], delay=8), np.arange(12_000)
    load = 15 * np.sin(2 * np.pi * k / 70) * (k // 400 % 2)
    c = nc.tune(shaft, (-400, 400), kind=nc.AdaptivePID, dt=1)
    start = c.gains[0]
    run = nc.simulate(c, shaft, 1.0, samples=len(k), load=load, noise=0.005)
    assert np.median(run.gains[:, 0]) > 0.5 * start
