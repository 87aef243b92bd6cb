"""What users of other PID libraries trip over, on every member of the family."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import nncontrol as nc

PLANT = nc.plants.TransferFunction([1], [2, 1], delay=0.2)
STEPS = np.repeat([1.0, 0.2, 1.5, 0.0], 300)


@pytest.fixture(params=["PID", "NeuronPID", "BPPID", "RBFPID", "AdaptivePID"])
def make(request):
    def made(**settings):
        return getattr(nc, request.param)(**{"kp": 2, "ki": 1, "kd": 0, "dt": 0.1} | settings)

    return made


def settled(c):
    nc.simulate(c, PLANT, 0.8, samples=1500)
    return c


def test_no_windup(make):
    c = make(limits=(0, 1))
    assert {c.step(10, 0) for _ in range(5000)} == {1}
    assert c.step(0, 0.5) < 1


def test_proportional_on_measurement_reaches_a_far_setpoint(make):
    oven = nc.plants.TransferFunction([100], [200, 1])
    run = nc.simulate(make(setpoint_weight=0, limits=(0, 1)), oven, 80, samples=20_000)
    assert run.y[-1] == pytest.approx(80, abs=0.01)


def test_no_derivative_kick(make):
    c = make(kd=5)
    c.step(0, 0)
    assert c.step(1, 0) == pytest.approx(2.1)
    assert c.terms.derivative == 0


def test_no_spike_at_the_first_sample_or_after_reset(make):
    c = make(kd=5, u0=3)
    assert c.step(80, 80) == 3
    nc.simulate(c, PLANT, STEPS)
    c.reset()
    assert c.step(80, 80) == 3


def test_first_output(make):
    assert make(kd=5, u0=3).step(81, 80) == pytest.approx(3 + 2.1)


def test_start_on_a_running_plant(make):
    c = make(u0=37)
    assert {c.step(55, 55) for _ in range(1000)} == {37}


def test_manual_to_automatic(make):
    c = make(limits=(0, 100))
    for _ in range(200):
        c.step(50, 45)
        c.track(60)
    assert c.step(50, 45) == pytest.approx(60 + c.gains[1] * 0.1 * 5, abs=0.05)


def test_a_limiter_leaves_no_bias_in_a_loop_without_integral(make):
    c = make(ki=0)
    c.learning = False
    c.step(10, 0)
    c.track(1)
    assert c.step(0.2, 0) == pytest.approx(0.4)
    c.track(60)
    assert c.step(0.2, 0) == pytest.approx(60)


def test_tracking_before_the_first_sample(make):
    c = make(limits=(0, 100))
    c.track(60)
    assert c.step(50, 45) == pytest.approx(60.5)


def test_being_told_its_own_output_changes_nothing(make):
    told, plant = make(limits=(0, 1.6)), PLANT.start(0.1)
    for r, expected in zip(STEPS, nc.simulate(told.copy(), PLANT, STEPS).u, strict=True):
        assert told.step(r, plant.y) == expected
        told.track(expected)
        plant.step(expected)


def test_new_gains_give_no_bump(make):
    c = settled(make())
    u = c.step(0.8, 0.7)
    c.gains = (5, 0.001, 1)
    assert c.gains == (5, 0.001, 1)
    assert sum(c.terms) == pytest.approx(u)
    steady = settled(make())
    steady.gains = (5, 3, 1)
    assert steady.step(0.8, 0.8) == pytest.approx(0.8, abs=1e-6)


def test_narrower_limits_hold_at_once(make):
    c = settled(make(limits=(0, 1)))
    c.limits = (0, 0.9)
    assert c.step(0.8, 0.8) == pytest.approx(0.8, abs=1e-6)
    c.limits = (0, 0.5)
    assert c.output == 0.5
    assert c.terms.integral == pytest.approx(0.5)
    assert c.step(0.79, 0.8) < 0.5


def test_reverse_action_is_the_mirror_image(make):
    noise = np.random.default_rng(0).normal(0, 0.005, len(STEPS))
    gain = np.where(np.arange(len(STEPS)) < 400, 1, 4)
    direct = nc.simulate(make(kd=0.1, limits=(-2, 3)), PLANT, STEPS, noise=noise, gain=gain)
    mirrored = make(kp=-2, ki=-1, kd=-0.1, limits=(-3, 2))
    reverse = nc.simulate(mirrored, PLANT, STEPS, noise=noise, gain=-gain)
    np.testing.assert_allclose(reverse.u, -direct.u, atol=1e-9)
    np.testing.assert_allclose(reverse.gains, -direct.gains, atol=1e-9)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"ki": -1}, "mixed signs; got kp = 2.0, ki = -1.0"),
        ({"dt": 0}, "dt must be greater than 0.* not 0"),
        ({"dt": -0.1}, "dt must be greater than 0.* not -0.1"),
        ({"kp": np.nan}, "must be finite; got kp = nan"),
        ({"limits": (1, 0)}, "limits must be.*low = 1.0, high = 0.0"),
        ({"limits": (0, np.nan)}, "limits must be"),
        ({"limits": 5}, "limits must be a pair"),
        ({"wrap": 0}, "wrap must be greater than 0"),
        ({"setpoint_weight": 2}, "setpoint_weight must be.*at most 1, not 2"),
        ({"gain_bounds": ((3, 4), None, None)}, "kp must lie within its gain_bounds"),
        ({"dtype": int}, "dtype must be float64 or float32"),
    ],
)
def test_bad_settings_are_refused_by_name(make, settings, cause):
    with pytest.raises(ValueError, match=cause):
        make(**settings)


def test_a_refused_assignment_changes_nothing(make):
    c = make(limits=(0, 1))
    with pytest.raises(ValueError, match=r"must be finite.*kd = inf"):
        c.gains = (3, 3, np.inf)
    with pytest.raises(AttributeError):
        c.limit = (0, 2)
    assert (c.gains, c.starting_gains, c.limits) == ((2, 1, 0), (2, 1, 0), (0, 1))


def test_angles_take_the_short_way(make):
    assert make(wrap=360).step(350, 10) == pytest.approx(-20 * 2.1)
    wrapped, straight = make(kd=5, wrap=360), make(kd=5)
    for y in np.arange(355.0, 365):
        assert wrapped.step(358, y % 360) == pytest.approx(straight.step(358, y))


def test_uneven_timing(make):
    c = make(kd=1)
    c.learning = False
    outputs = [c.step(1, 0, dt=dt) for dt in (0, 0.09, 0.11, 30)]
    assert outputs == pytest.approx([2, 2.09, 2.2, 2.3])


def test_no_clock_is_read(make):
    quick, slow = make(), make()
    for y in (0.0, 0.1):
        time.sleep(0.002)
        slow.step(1, y)
    assert quick.step(1, 0.0) != quick.step(1, 0.1) == slow.output


def test_feedforward_and_rate_limit(make):
    assert make().step(0, 0, feedforward=4) == 4
    run = nc.simulate(make(rate_limit=0.5), PLANT, STEPS)
    assert np.abs(np.diff(run.u)).max() == pytest.approx(0.05)
    assert run.y[299] == pytest.approx(1, abs=0.02)


def test_threads(make):
    before = threading.active_count()
    controllers = [make() for _ in range(1000)]
    assert threading.active_count() == before
    with ThreadPoolExecutor(4) as pool:
        scores = set(pool.map(lambda c: nc.simulate(c, PLANT, STEPS).iae, controllers[:16]))
    assert len(scores) == 1


@pytest.mark.parametrize("kind", [int, np.int64, np.float32, np.array, lambda v: [v]])
def test_any_kind_of_number(make, kind):
    assert make().step(kind(1), kind(0)) == make().step(1.0, 0.0)


@pytest.mark.parametrize("r", [STEPS.tolist(), np.repeat(STEPS, 2)[::2], STEPS.astype(">f8")])
def test_any_kind_of_array(make, r):
    assert nc.simulate(make(), PLANT, r).iae == nc.simulate(make(), PLANT, STEPS).iae
