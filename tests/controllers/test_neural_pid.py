"""The supervised laws against their references, on closed loops in which much happens."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import nncontrol as nc
from nncontrol.controllers.bp import INPUTS
from nncontrol.controllers.neuron_textbook import RULES
from nncontrol.controllers.supervised import SupervisedPID
from tests.reference import neural_pid, supervisor
from tests.reference.slope_model import SlopeModel, TextbookModelBP
from tests.support import assert_close, generators, precisions

loops = st.fixed_dictionaries(
    {
        "kp": st.just(1.0),
        "ki": st.sampled_from([0.0, 0.2, 0.4, 0.4]),
        "kd": st.sampled_from([0.0, 0.5]),
        "dt": st.just(0.25),
        "limits": st.sampled_from([(-2, 2), (-9, 9)]),
    },
    optional={"setpoint_weight": st.sampled_from([0.0, 0.5])},
)
networks = st.fixed_dictionaries({"hidden": st.integers(1, 12), "rate": st.floats(0.5, 1.5)})
few = settings(max_examples=12)


def assert_same_run(ours, reference, random, uneven=False):
    """Steps, loads, a sine, an outlier and noise, on a lag and a delay whose gain jumps about."""
    y, inputs, us, expected = 0.0, [0.0] * random.integers(1, 7), [], []
    for _ in range(5):
        gain, sine = np.exp(random.uniform(-1.2, 2.2)), 0.3 * (random.random() < 0.2)
        r, loads = random.uniform(-1, 1), random.uniform(-0.4, 0.4, 2)
        noise = random.normal(0, 0.002, 300)
        noise[200] += 1e6 * (random.random() < 0.1)
        for k in range(300):
            dt = 0.25 * random.uniform(0.8, 1.2) if uneven else None
            us.append(ours.step(r, y + noise[k], dt=dt))
            expected.append(reference.step(r, y + noise[k], dt))
            inputs.append(us[-1] + loads[k // 150] + sine * np.sin(k / 5))
            y += 0.1 * (gain * inputs.pop(0) - y)
    np.testing.assert_allclose(us, expected, rtol=0, atol=1e-7)
    np.testing.assert_allclose(ours.gains, reference.gains, rtol=1e-7)


@given(loops, st.booleans(), generators)
def test_supervisor(loop, uneven, random):
    assert_same_run(SupervisedPID(**loop), supervisor.SupervisedPID(**loop), random, uneven)


@pytest.mark.parametrize("rule", RULES)
@settings(max_examples=4)
@given(loops, st.sampled_from([0, 0.1]), generators)
def test_neuron(rule, loop, leak, random):
    loop |= {"rule": rule, "rates": random.uniform(0, 0.3, 3), "leak": leak, "effort_cost": 0.5}
    assert_same_run(nc.NeuronPID(**loop), neural_pid.NeuronPID(**loop), random)


@few
@given(loops, networks, st.lists(st.sampled_from(INPUTS), min_size=1, unique=True), generators)
def test_bp(loop, network, inputs, random):
    loop |= network | {"inputs": inputs}
    assert_same_run(nc.BPPID(**loop), neural_pid.BPPID(**loop), random)


@few
@given(loops, networks, generators)
def test_rbf(loop, network, random):
    loop |= network
    assert_same_run(nc.RBFPID(**loop), neural_pid.RBFPID(**loop), random)


def model_like(c, model, lags):
    weights = [c._get(f"start.layers.{i}.weights").astype(float) for i in range(2)]
    return SlopeModel(lags, 0.99, 0.2, weights if model == "network" else None)


lag_choices = st.tuples(st.integers(0, 3), st.integers(1, 3))


@pytest.mark.parametrize("model", ["linear", "network"])
@settings(max_examples=5)
@given(loops, networks, lag_choices, generators)
def test_bp_with_a_model(model, loop, network, lags, random):
    loop |= network | {"inputs": ["r"]}
    ours = nc.ModelBPPID(model=model, lags=lags, **loop)
    reference = neural_pid.ModelBPPID(model=model_like(ours, model, lags), **loop)
    assert_same_run(ours, reference, random)


@pytest.mark.parametrize("model", ["linear", "network"])
@given(lag_choices, precisions, generators)
def test_textbook_bp_with_a_model(model, lags, dtype, random):
    weights = random.uniform(-0.5, 0.5, (5, 4)), random.uniform(-0.5, 0.5, (3, 5))
    law = {"rate": 0.1, "momentum": 0.05, "weights": weights, "limits": (-2, 2)}
    law |= {"inputs": ("r", "y", "e", "1"), "input_scale": 0.8}
    ours = nc.ModelBPPID.textbook(model=model, lags=lags, dtype=dtype, **law)
    reference = TextbookModelBP(model_like(ours, model, lags), **law)
    samples = random.normal(0, 0.3, (30, 2))
    assert_close([ours.step(*s) for s in samples], [reference.step(*s) for s in samples], dtype)


@pytest.mark.parametrize("make", [lambda: nc.ModelBPPID(1, 0.2, dt=1), nc.ModelBPPID.textbook])
def test_the_linear_model_finds_the_slope(make):
    c = make()
    nc.simulate(c, nc.plants.Difference([0, 0.2], [1, -0.8]), np.repeat([1, 0, 0.5, -1], 60))
    assert c.slope == pytest.approx(0.2, rel=0.02)
