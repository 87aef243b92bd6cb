import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nncontrol as nc
from tests.reference import direct_inverse as reference
from tests.reference.mlp import MLP
from tests.support import assert_close, generators, precisions

orders = st.tuples(st.integers(1, 3), st.integers(0, 2))
WAVE = 0.6 * np.sin(np.arange(6000) / 8) + 0.3 * np.sin(np.arange(6000) / 3)


def reference_network(controller):
    values = controller._values("past.window.learner.net.")
    layers = range(values["depth"])
    weights, biases = (
        [values[f"layers.{i}.{name}"] for i in layers] for name in ("weights", "bias")
    )
    activations = ["tanh"] * (len(layers) - 1) + ["linear"]
    return MLP(weights, biases, activations, values["rate"], values["momentum"])


def curved_plant():
    y = 0.0

    def advance(u):
        nonlocal y
        y = 0.6 * np.sin(y) + (1 + 0.3 * np.cos(y)) * u
        return y

    return advance


@given(
    orders,
    st.lists(st.integers(1, 11), min_size=1, max_size=2),
    st.integers(1, 4),
    st.integers(1, 2),
    st.sampled_from([0.0, 0.3]),
    st.sampled_from([0.0, 0.02]),
    precisions,
    generators,
)
def test_textbook_matches_reference(
    order, hidden, window, iterations, momentum, goal, dtype, random
):
    settings = {"window": window, "iterations": iterations, "momentum": momentum, "goal": goal}
    ours = nc.DirectInverse.textbook(order, hidden, limits=(-0.5, 1), dtype=dtype, **settings)
    trained = reference.Window(reference_network(ours), window, 0.9, iterations, goal)
    theirs = reference.Textbook(trained, order, (-0.5, 1))
    samples = random.uniform(-1, 1, (8, 2))
    assert_close([ours.step(*s) for s in samples], [theirs.step(*s) for s in samples], dtype)
    assert_close(ours.network.weights[0], trained.net.W[0], dtype)


@given(orders, st.integers(1, 11), st.sampled_from([-3.0, 4.0]), precisions, generators)
def test_guarded_matches_reference(order, hidden, slope, dtype, random):
    ours = nc.DirectInverse(slope, (10, 30), 1, (0, 4), 3, order=order, hidden=hidden, dtype=dtype)
    trained = reference.Window(reference_network(ours), 4, 0.9, reach=3)
    theirs = reference.Guarded(trained, order, slope * 2 / 10, 0.4, 0.5)
    samples = random.uniform(-0.3, 0.3, (10, 2))
    expected = [2 + 2 * theirs.step(*s) for s in samples]
    assert_close([ours.step(*s) for s in 20 + 10 * samples], expected, dtype)


def test_guarded_backs_off_as_the_reference_does():
    ours = nc.DirectInverse(0.1, (-1, 1), 1, (-1, 1))
    theirs = reference.Guarded(
        reference.Window(reference_network(ours), 4, 0.9, reach=3), (1, 0), 0.1, 0.4, 0.0
    )
    plant, y = nc.plants.TransferFunction([1], [2, 1], delay=3).start(1.0), 0.0
    for r in 0.3 * np.sin(np.arange(300) / 50):
        u = ours.step(r, y)
        assert u == pytest.approx(theirs.step(r, y), abs=1e-6)
        y = plant.step(u)
    assert ours.boldness < 1
    assert theirs.restraint.haste < 1


@pytest.mark.parametrize(
    ("num", "den", "delay", "slope"),
    [
        ([1], [10, 1], 3, 0.1),
        ([-1], [20, 1], 30, -0.05),
        ([1], [50, 1], 16, 0.04),
        ([0.05], [1, 0], 4, 0.05),
        ([0.09], [1, 0.06, 0.09], 0, 0.25),
    ],
)
def test_guarded_law_settles_despite_dead_time_or_a_resonance(num, den, delay, slope):
    controller = nc.DirectInverse(slope, (-1, 1), 1, (-2, 2))
    plant = nc.plants.TransferFunction(num, den, delay=delay)
    run = nc.simulate(controller, plant, 0.5, samples=6000, noise=0.005, load=0.1)
    assert np.abs(run.y[-1000:] - 0.5).mean() < 0.01


def test_guarded_law_recovers_from_a_slope_four_times_too_small():
    controller = nc.DirectInverse(0.25, (-1, 1), 1, (-2, 2))
    run = nc.simulate(controller, nc.plants.Difference([0, 1], [1, -0.5]), WAVE, noise=0.002)
    assert np.abs(run.y - WAVE)[-500:].mean() < 0.02


def test_one_textbook_step_by_hand():
    net = nc.MLP([2, 1], bias=False)
    net.weights = [[[0.5, 0.25]]]
    controller = nc.DirectInverse.textbook((1, 0), net, rate=0.1)
    assert controller.step(1, 2) == 1.0
    # X = [3, 2] gave u = 1 where the network says 2, so the weights move by -0.1 X.
    assert controller.step(1, 3) == pytest.approx(0.2 * 1 + 0.05 * 3)
    assert controller.cost == 0.5


@pytest.mark.parametrize(
    "make",
    [
        lambda: nc.DirectInverse.textbook(limits=(-2, 2)),
        lambda: nc.DirectInverse(1.5, (-1, 1), 1, (-2, 2)),
    ],
)
def test_online_learning_cuts_the_error(make):
    frozen = make()
    frozen.learning = False
    errors = [
        np.abs(nc.simulate(c, curved_plant(), WAVE).y - WAVE)[-500:] for c in (make(), frozen)
    ]
    assert errors[0].mean() < min(0.03, errors[1].mean() / 2)


def test_offline_training_gives_a_frozen_inverse():
    u, plant = np.random.default_rng(0).uniform(-1, 1, 600), curved_plant()
    controller = nc.DirectInverse.textbook.from_data(u, [0, *map(plant, u[:-1])])
    before = controller.network.weights[0]
    assert np.abs(nc.simulate(controller, curved_plant(), WAVE[:300]).y - WAVE[:300]).mean() < 0.03
    np.testing.assert_array_equal(controller.network.weights[0], before)


def test_guarded_law_learns_nothing_at_rest_and_leaves_no_offset():
    controller = nc.DirectInverse(0.1, (-1, 1), 1, (-5, 5))
    before, plant = (
        controller._get("net.layers.1.weights"),
        nc.plants.Difference([0, 0.1], [1, -0.9]),
    )
    run = nc.simulate(controller, plant, 0.0, samples=3000, load=1.0, noise=0.01)
    np.testing.assert_array_equal(controller._get("net.layers.1.weights"), before)
    assert abs(run.y[-1000:].mean()) < 0.002


def test_guarded_law_takes_over_without_a_bump():
    controller = nc.DirectInverse(-0.2, (300, 400), 1, (0, 100), u0=37)
    assert [controller.step(355, 355) for _ in range(5)] == pytest.approx([37] * 5)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"slope": 0}, "slope"),
        ({"y_range": (1, 1)}, "y_range"),
        ({"limits": None}, "limits must be a finite"),
        ({"order": (0, 1)}, "lags of y"),
        ({"order": 2}, "order"),
        ({"rate": 2}, "rate"),
        ({"feedback": 0}, "feedback"),
        ({"window": 10**6}, "window"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(ValueError, match=message):
        nc.DirectInverse(**{"slope": 1, "y_range": (0, 1), "dt": 1, "limits": (0, 1)} | settings)
