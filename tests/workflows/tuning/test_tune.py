"""`tune` and `margins`, held to simulation and to python-control."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.signal import lfilter

import nncontrol as nc
from nncontrol.plants import Difference, TransferFunction

LAG = TransferFunction([2.0], [5.0, 6.0, 1.0], delay=0.75)
PLANTS = {
    "lag": (LAG, 0.1),
    "reverse": (TransferFunction([-3e-6], [5.0, 1.0], delay=1.0), 0.1),
    "integrator": (TransferFunction([1.0], [1.0, 0.0], delay=0.5), 0.1),
    "double integrator": (TransferFunction([1.0], [1.0, 0.0, 0.0], delay=0.01), 0.01),
    "unstable": (TransferFunction([1.0], [1.0, -1.0], delay=0.02), 0.01),
    "resonant": (TransferFunction([1.0], [1.0, 0.02, 1.0]), 0.05),
    "inverse response": (TransferFunction([-1.0, 1.0], [1.0, 3.0, 3.0, 1.0]), 0.2),
    "direct term": (TransferFunction([0.2, 1.0], [1.0, 1.0], delay=0.33), 0.1),
    "long delay": (TransferFunction([2.0], [1.0, 1.0], delay=10.0), 0.01),
    "fine sampling": (TransferFunction([1.0], np.poly([-1.0] * 5)), 0.002),
    "eight lags": (TransferFunction([1.0], np.poly([-1.0] * 8)), 0.01),
    "difference": (Difference([0, 0, 0, 0.1, 0.05], [1, -1.2, 0.3]), 1.0),
}


def load_iae(controller, plant, samples=60_000):
    return nc.simulate(controller, plant, 0.0, samples=samples, load=1.0, record=False).iae


@pytest.mark.parametrize("name", PLANTS)
def test_the_bound_is_used_and_the_figures_are_those_of_the_real_loop(name):
    plant, dt = PLANTS[name]
    controller = nc.tune(plant, dt=dt)
    found = controller.margins
    assert found.as_dict() == pytest.approx(nc.margins(controller, plant).as_dict())
    assert 1.39 < found.peak_sensitivity <= 1.4
    assert load_iae(controller.copy(), plant) == pytest.approx(found.load_iae, rel=0.01)
    for factor, stable in ((0.95, True), (1.05, False)):
        gain = factor * found.gain_margin
        y = nc.simulate(controller.copy(), plant, 0.0, samples=200_000, load=1.0, gain=gain).y
        assert (np.abs(y[-1000:]).max() < 1e-3 * np.abs(y[:3000]).max()) == stable


def test_no_neighbour_within_the_bound_does_better():
    best = nc.tune(LAG, dt=0.1)
    factors = np.exp(np.random.default_rng(0).normal(0, 0.15, (60, 3)))
    others = [nc.margins(nc.PID(*(best.gains * each), dt=0.1), LAG) for each in factors]
    allowed = [other.load_iae for other in others if other.peak_sensitivity <= 1.4]
    assert len(allowed) > 5
    assert min(allowed) > best.margins.load_iae


@settings(max_examples=15)
@given(st.floats(0.2, 50), st.floats(0.05, 1), st.integers(0, 20), st.floats(0.1, 6), st.booleans())
def test_margins_agree_with_python_control(slow, fast, delay, kp, derivative):
    control = pytest.importorskip("control")
    den = np.polymul([slow, 1], [fast, 1])
    pid = nc.PID(kp, kp / 4, 0.3 * kp * derivative, dt=0.1)
    found = nc.margins(pid, TransferFunction([1], den, delay=0.1 * delay))
    plant = control.ss(
        control.c2d(control.tf([1], den), 0.1) / control.tf([1] + [0] * delay, 1, 0.1)
    )
    loop = -nc.to_control(pid, linear=True)[0, 1] * plant
    assert found.stable == (np.abs(control.feedback(loop).poles()).max() < 1)
    if found.stable:
        response = loop(np.exp(1j * np.geomspace(1e-4, np.pi, 3000)))
        assert found.peak_sensitivity == pytest.approx(1 / np.abs(1 + response).min(), rel=0.05)


def test_phase_and_delay_margins_by_hand():
    # L = k / (z - 1) crosses 1 where 2 sin(w / 2) = k, with a phase of -(90 degrees + w / 2).
    found = nc.margins(nc.PID(0.5, dt=2.0), Difference([0, 1], [1, -1]))
    w = 2 * np.arcsin(0.25)
    assert found.crossover == pytest.approx(w / 2, rel=1e-4)
    assert found.phase_margin == pytest.approx(90 - np.degrees(w / 2), rel=1e-4)
    assert found.delay_margin == pytest.approx((np.pi - w) / w, rel=1e-4)
    assert found.gain_margin == pytest.approx(4)


def test_an_unstable_plant_needs_a_least_gain():
    plant = Difference([0, 1], [1, -1.2])
    assert nc.margins(nc.PID(0.6, dt=1.0), plant).lower_gain_margin == pytest.approx(3, rel=1e-3)
    assert not nc.margins(nc.PID(0.1, dt=1.0), plant).stable


def test_noise_gain_is_bounded_and_is_what_a_simulation_shows():
    controller = nc.tune(LAG, dt=0.1, max_noise_gain=2.0)
    assert 1.98 < controller.margins.noise_gain <= 2.0
    run = nc.simulate(controller, LAG, 0.0, samples=100_000, noise=1.0)
    assert run.u.std() == pytest.approx(2.0, rel=0.03)


def test_a_pi_and_the_setpoint_weight():
    slow = TransferFunction([1.0], [20.0, 1.0], delay=2.0)
    controller = nc.tune(slow, dt=0.1, derivative=False)
    assert controller.gains[2] == 0
    assert nc.simulate(controller.copy(), slow, 1.0, samples=3000).overshoot <= 0.101
    controller.setpoint_weight = 1.0
    assert nc.simulate(controller, slow, 1.0, samples=3000).overshoot > 0.15


def test_units_and_sign_change_nothing_else():
    other = TransferFunction(-1e5 * LAG.num, LAG.den * [1e6, 1e3, 1], delay=750.0)
    kp, ki, kd = nc.tune(other, dt=100.0).gains
    expected = nc.tune(LAG, dt=0.1).gains
    assert (-1e5 * kp, -1e8 * ki, -1e2 * kd) == pytest.approx(expected, rel=0.02)


def test_a_family_is_held_by_one_controller():
    family = [TransferFunction([k], [t, 1], delay=1.0) for k in (1, 2.5) for t in (3, 8)]
    controller = nc.tune(family, dt=0.1)
    peaks = [nc.margins(controller, plant).peak_sensitivity for plant in family]
    assert 1.39 < max(peaks) <= 1.4
    assert controller.margins.peak_sensitivity == pytest.approx(max(peaks))


def test_a_learner_starts_from_the_same_gains_and_margins_are_saved(tmp_path):
    fixed, learner = (nc.tune(LAG, (-3, 3), dt=0.1, kind=kind) for kind in (nc.PID, nc.AdaptivePID))
    assert (learner.gains, learner.limits) == (fixed.gains, (-3, 3))
    learner.save(tmp_path / "c")
    assert nc.load(tmp_path / "c").margins == fixed.margins


def test_from_a_noisy_log_with_offsets():
    plant = TransferFunction([0.6], [60.0, 1.0], delay=6.0, u0=30.0, y0=45.0)
    u = np.r_[np.full(20, 30.0), nc.signals.random_steps(1200, 10, 50, hold=(40, 150), seed=1)]
    running = plant.start(1.0)
    y = np.array([running.y] + [running.step(value) for value in u[:-1]])
    y += np.random.default_rng(0).normal(0, 0.2, len(y))
    model = nc.identify(u, y, dt=1.0, structure="first_order")
    controller = nc.tune(model, limits=(0, 100))
    assert controller.output == pytest.approx(30, abs=1)
    assert nc.margins(controller, plant).peak_sensitivity < 1.5
    run = nc.simulate(controller, plant, 50.0, samples=2000, noise=0.2)
    assert np.abs(run.y[500:] - 50).max() < 0.5
    assert run.u[500:].std() < 2.2


@pytest.mark.slow
def test_a_nonlinear_model_is_tuned_for_its_whole_range():
    u = nc.signals.random_steps(2000, 0.2, 2, hold=(10, 40), seed=0)
    y = np.full(len(u), u[0] ** 2)
    for k in range(3, len(u)):
        y[k] = 0.9 * y[k - 1] + 0.1 * u[k - 3] ** 2
    model = nc.identify(u, y, structure="narx", order=1, delay=3)
    steep = Difference([0, 0, 0, 0.1 * 2 * 1.8], [1, -0.9])
    assert nc.margins(nc.tune(model), steep).peak_sensitivity < 1.45
    assert nc.margins(nc.tune(model, operating_point=0.3), steep).peak_sensitivity > 2


def test_a_networks_faint_unstable_mode_is_no_part_of_the_plant():
    a, b, c = np.diag([0.9, 1.004]), np.array([[0.1], [1e-5]]), np.array([[1.0, 1.0]])
    model = nc.LinearModel(a, b, c, np.zeros((1, 1)), np.array([2]), 1.0, 0.0, 0.0)
    expected = nc.tune(Difference([0, 0, 0, 0.1], [1, -0.9])).gains
    assert nc.tune(model).gains == pytest.approx(expected, rel=0.02)


@pytest.mark.parametrize(
    ("plant", "options", "message"),
    [
        (LAG, {"dt": None}, "needs dt"),
        (LAG, {"max_sensitivity": 1}, "max_sensitivity must be greater than 1"),
        (LAG, {"max_noise_gain": 0}, "max_noise_gain"),
        (LAG, {"limits": (1, 1)}, "room to move"),
        ([], {}, "empty"),
        ([LAG, TransferFunction([-1], [1, 1])], {}, "differ in sign"),
        (Difference([0, 1], [1, -0.5], dt=1.0), {}, "sampled every 1.0"),
        (Difference([0], [1]), {}, "no steady-state gain"),
        (TransferFunction([1, 0], [1, 2, 1]), {}, "no steady-state gain"),
        (TransferFunction([1], [1, -1], delay=0.4), {}, r"nearest has [12]\."),
        (TransferFunction([1], [1, -1], delay=3.0), {}, "makes this loop stable"),
    ],
)
def test_refusals_name_the_cause(plant, options, message):
    with pytest.raises(ValueError, match=message):
        nc.tune(plant, **{"dt": 0.1} | options)


def test_wrong_kinds_of_argument():
    with pytest.raises(TypeError, match="identify a model"):
        nc.tune(lambda u: u)
    with pytest.raises(TypeError, match="PID family"):
        nc.tune(LAG, dt=0.1, kind="pid")


def test_the_table_of_a_sweep_is_a_family():
    def plant(gain):
        return TransferFunction([gain], [5.0, 1.0], delay=1.0)

    table = nc.sweep(nc.PID(0.5, 0.1, dt=0.1), plant, np.ones(10), grid={"gain": [1.0, 3.0]})
    assert nc.tune(table, dt=0.1).gains == nc.tune([plant(1.0), plant(3.0)], dt=0.1).gains


def test_a_wrong_slope_in_a_dead_zone_does_not_set_the_sign():
    u = nc.signals.random_steps(500, -12, 12, hold=(5, 30))
    y = lfilter([0, 0.2], [1, -0.8], u - 3 * np.tanh((u - u.mean()) / 2))
    model = nc.identify(u, y, structure="narx", order=1, delay=1, hidden=3)
    assert model.linearize().gain < 0
    with pytest.warns(UserWarning, match="changes sign"):
        assert nc.tune(model).gains[0] > 0
