import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nncontrol as nc
from tests.reference import mlp
from tests.reference import textbook_schemes as reference
from tests.support import assert_close, assert_matches_trace, generators, precisions, trace

LIMITS = (-2, 2)


def test_specialised_trace():
    t = trace("specialised")
    start, columns = t["initial"], t["columns"]
    network = nc.RBF(start["c"], start["b"], start["w"], rate=0.35, momentum=0.05, moves_units=True)
    c = nc.Specialised.textbook(network, reference=(0.6, 1))
    run = nc.simulate(c, nc.plants.Example("rational"), columns["cmd"])
    assert_matches_trace([run.y, run.u], [columns["y"], columns["u"]])
    for name, key in ("weights", "w"), ("widths", "b"), ("centres", "c"):
        assert_matches_trace(getattr(c.network, name), t["final"][key])


def test_feedback_error_trace():
    t = trace("feedback_error")
    p, columns = t["params"], t["columns"]
    network = nc.RBF(p["c"], p["b"], t["initial"]["w"], rate=p["eta"], momentum=p["alpha"])
    c = nc.FeedbackError.textbook(network, p["kp"], p["kd"], p["T"], (-10, 10))
    run = nc.simulate(c, nc.plants.Difference(p["num"], p["den"]), columns["r"])
    assert_matches_trace([run.y, run.u], [columns["y"], columns["u"]])
    assert_matches_trace(c.network.weights, t["final"]["w"])
    assert_matches_trace(c.feedforward, columns["u_n"][-1])


@pytest.mark.parametrize("name", ["rbf_selftune", "rbf_selftune_spread"])
def test_self_tuning_traces(name):
    t = trace(name)
    p, columns = t["params"], t["columns"]
    network = nc.RBF(p["c"], p["b"], t["initial"]["w"], rate=p["eta_g"], momentum=p["alpha"])
    c = nc.SelfTuning.textbook(network, t["initial"]["v"], p["eta_phi"])
    plant, y, rows = nc.plants.Example("sine").start(), 0.0, []
    for r in columns["r_next"]:
        rows.append((y, c.step(r, y), c.drift, c.slope))
        y = plant.step(c.output)
    assert_matches_trace(np.transpose(rows), [columns[key] for key in ("y", "u", "ghat", "phihat")])
    assert_matches_trace([c.network.weights, c.gain_weights], [t["final"]["w"], t["final"]["v"]])


def pendulum_gain(y):
    return math.cos(y) / (1.1 * 0.5 * (4 / 3 - 0.1 * math.cos(y) ** 2 / 1.1))


@pytest.mark.parametrize(
    ("name", "plant", "options"),
    [
        ("adaptive_pendulum", nc.plants.Pendulum, {"gain": pendulum_gain, "y_range": (-1, 1)}),
        ("adaptive_sliding", nc.plants.Bilinear, {"form": "sliding"}),
    ],
)
def test_lyapunov_traces(name, plant, options):
    t = trace(name)
    p, columns = t["params"], t["columns"]
    network = nc.RBF(p["c"], p["b"], t["initial"]["w"], rate=p["gamma"])
    c = nc.LyapunovRBF.textbook(network, p["T"], **options)
    time = p["T"] * np.arange(t["samples"])
    r = p["amplitude"] * np.column_stack([np.sin(time), np.cos(time), -np.sin(time)])
    run = nc.simulate(c, plant(state=tuple(t["initial"]["state"])), r)
    assert_matches_trace([run.y, run.u], [columns["y"], columns["u"]])
    assert_matches_trace(c.network.weights, t["final"]["w"])
    assert_matches_trace(c.estimate, columns["fhat"][-1])


def test_the_four_layer_net_learns_with_a_measured_slope():
    network = nc.MLP([5, 25, 12, 1], "logistic", rate=0.05)
    c = nc.Specialised.textbook(network, slope=None, lags=(3, 1))
    k = np.arange(10_001)
    r = np.sin(2 * np.pi * k / 100) + 0.2 * np.sin(6 * np.pi * k / 100)
    plant, y = nc.plants.Example("third_order").start(), [0.0] * 4
    for wanted in r[1:]:
        y.append(plant.step(c.step(wanted, (y[-1], 1 / (1 + y[-3] ** 2 + y[-4] ** 2)))))
    squares = (r - y[3:]) ** 2
    assert squares[-100:].mean() < min(0.01, squares[:100].mean() / 10)


def twin_rbfs(random, inputs, moves_units=False, weights=None):
    units = random.integers(1, 20)
    centres, widths = random.uniform(-1, 1, (units, inputs)), random.uniform(1, 2, units)
    weights = random.uniform(-0.3, 0.3, units)
    options = {"rate": 0.3 / units, "momentum": random.uniform(0, 0.3), "moves_units": moves_units}
    return [cls(centres, widths, weights, **options) for cls in (nc.RBF, reference.Gaussians)]


def twin_networks(random, inputs):
    if random.random() < 0.5:
        return twin_rbfs(random, inputs, moves_units=True)
    hidden = random.integers(1, 14, random.integers(1, 3)).tolist()
    ours = nc.MLP([inputs, *hidden, 1], rate=0.02, momentum=0.2, seed=random.integers(99))
    return ours, mlp.MLP(ours.weights, ours.biases, ["tanh"] * len(hidden) + ["linear"], 0.02, 0.2)


def assert_same_outputs(ours, step, samples, dtype):
    assert_close([ours.step(*each) for each in samples], [step(*each) for each in samples], dtype)


@given(generators, precisions, st.sampled_from(["slope", "copy", "forward", "inverse"]))
def test_network_controllers_against_the_reference(random, dtype, teacher):
    lags = int(random.integers(1, 4)), int(random.integers(0, 3))
    lags = None if teacher == "slope" and random.random() < 0.5 else lags
    width = 1 + sum(lags) if lags else 3
    (network, twin), (model, model_twin) = (twin_networks(random, width) for _ in range(2))
    options, lag = {"lags": lags, "limits": LIMITS, "dtype": dtype}, (0.5, 0.4)
    if teacher == "slope":
        ours = nc.Specialised.textbook(network, -0.7, reference=lag, **options)
    elif teacher == "forward":
        ours = nc.ModelReference.textbook(network, model, reference=lag, **options)
    else:
        ours = nc.InverseModel.textbook(network, model if teacher == "inverse" else None, **options)
        lag = (0, 1)
    theirs = reference.NetworkControl(teacher, twin, model_twin, lags, lag, LIMITS, -0.7)
    assert_same_outputs(ours, theirs.step, random.uniform(-1, 1, (25, 2)), dtype)


@given(generators, precisions)
def test_feedback_error_against_the_reference(random, dtype):
    network, twin = twin_networks(random, 1)
    ours = nc.FeedbackError.textbook(network, 1.5, 0.02, 0.1, LIMITS, dtype=dtype)
    theirs = reference.FeedbackError(twin, 1.5, 0.02, 0.1, LIMITS)
    assert_same_outputs(ours, theirs.step, random.uniform(-1, 1, (25, 2)), dtype)


@given(generators, precisions)
def test_self_tuning_against_the_reference(random, dtype):
    network, twin = twin_rbfs(random, 1)
    v = random.uniform(2, 4, network.units)
    ours = nc.SelfTuning.textbook(network, v, 0.01, limits=LIMITS, dtype=dtype)
    gain = reference.Gaussians(twin.c, twin.b, v, 0.01, twin.momentum)
    theirs = reference.SelfTuning(twin, gain, LIMITS)
    assert_same_outputs(ours, theirs.step, random.uniform(-1, 1, (25, 2)), dtype)


@given(generators, precisions, st.booleans())
def test_lyapunov_against_the_reference(random, dtype, sliding):
    network, twin = twin_rbfs(random, 2)
    twin.momentum, (a, b), q = 0, random.uniform(1, 9, 2), random.uniform(1, 9, 2)
    options = {"form": "sliding", "lam": a, "rho": b} if sliding else {"kp": a, "kd": b, "q": q}
    ours = nc.LyapunovRBF.textbook(
        network, 0.1, gain=pendulum_gain, y_range=(-1, 1), dtype=dtype, **options
    )

    def step(r, y):
        if sliding:
            return reference.sliding_step(twin, 0.1, pendulum_gain, a, b, r, y)
        return reference.lyapunov_step(twin, 0.1, pendulum_gain, a, b, q, r, y)

    samples = [(row[:3], row[3:]) for row in random.uniform(-1, 1, (15, 5))]
    assert_same_outputs(ours, step, samples, dtype)


def test_self_tuning_holds_its_output_where_it_has_no_gain():
    c = nc.SelfTuning.textbook(nc.RBF([0.0], 1.0, rate=0.1), gain_weights=2.0)
    first = c.step(1, 0)
    assert (first, c.step(1, 1e3)) == (0.5, 0.5)


@pytest.mark.parametrize(
    ("make", "error", "message"),
    [
        (lambda: nc.Specialised.textbook(nc.MLP([2, 3, 1])), ValueError, "3 inputs and 1 output"),
        (lambda: nc.Specialised.textbook(nc.MLP([2, 3, 1]), lags=2), ValueError, "lags must be"),
        (lambda: nc.SelfTuning.textbook(nc.MLP([1, 3, 1])), TypeError, "must be an RBF"),
        (lambda: nc.SelfTuning.textbook(nc.RBF([0, 1])), ValueError, "a given rate"),
        (lambda: nc.ModelReference.textbook(nc.MLP([2, 1]), None), TypeError, "model must be"),
    ],
)
def test_bad_settings_are_refused_by_name(make, error, message):
    with pytest.raises(error, match=message):
        make()
