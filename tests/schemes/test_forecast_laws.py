"""The C laws on random models, against the reference."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

import nncontrol as nc
from nncontrol.schemes.model_based import Wiring
from nncontrol.schemes.model_reference import TrainedModelReference
from nncontrol.schemes.narx import TRUSTED, NarxNetwork, layer_settings
from tests.reference import forecast as reference
from tests.reference.mlp import MLP
from tests.support import assert_close, generators, precisions

U_SCALE, Y_SCALE, LIMITS = (3.0, 2.0), (-5.0, 10.0), (-0.6, 1.5)
shapes = st.tuples(st.integers(1, 3), st.integers(1, 3), st.integers(1, 4), st.integers(1, 17))


def outward(values, scale):
    return scale[0] + scale[1] * np.asarray(values)


def networks(sizes, size, random):
    net = nc.MLP(sizes, seed=int(random.integers(1000)))
    net.weights = [net.weights[0], size * net.weights[1]]
    net.biases = [random.normal(0, 0.2, len(bias)) for bias in net.biases]
    return net, MLP(net.weights, net.biases, ["tanh", "linear"])


def models(shape, curve, random):
    lags, input_lags, delay, hidden = shape
    net, plain = networks([lags + input_lags, hidden, 1], curve, random)
    bypass = np.r_[random.uniform(-0.2, 0.3, lags), 0.6, random.uniform(0, 0.2, input_lags - 1)]
    outside = bypass * (1.2 if curve else 1)
    states = np.empty((0, lags)), np.empty((0, input_lags + 1))
    return (
        NarxNetwork(delay, net, bypass, outside, U_SCALE, Y_SCALE, 0.0, *states),
        reference.Narx(plain, bypass, outside, TRUSTED, lags, delay),
    )


def wiring(dtype):
    return Wiring(0.5, tuple(outward(LIMITS, U_SCALE)), outward(0.2, U_SCALE), True, dtype)


def inversions(shape, horizon, sees_gap, dtype, random):
    """The C law, the reference's forecast, and the reference's input for a target."""
    model, plain = models(shape, 0.4, random)
    slope, plain_slope = networks([shape[0] + shape[1] + sees_gap, 5, 1], 1, random)
    correction = random.uniform(0, 0.4, shape[0] + 1)
    own = {"least": -1.0, "most": 0.3, "usual_gap": 0.7, "remainder": 0.4, "correction": correction}
    own |= layer_settings(slope, "slope.")
    ours = nc.NARMAL2._on(model, horizon, slope._layout.sizes, wiring(dtype), **own)
    theirs = reference.Forecast(plain, horizon, correction, 0.2)

    def input_for(target):
        return reference.inverted(theirs, target, plain_slope, sees_gap, 1, (-1, 0.3), 0.7, LIMITS)

    return ours, theirs, input_for


@given(shapes, st.integers(1, 3), st.floats(0.1, 20), precisions, generators)
def test_model_reference_matches_reference(shape, horizon, time_constant, dtype, random):
    inverse, theirs, input_for = inversions(shape, horizon, True, dtype, random)
    ours = TrainedModelReference._behind(inverse, time_constant)
    lag = reference.ReferenceModel(np.exp(-ours.dt / time_constant), 0.4)
    for k, (r, y) in enumerate(random.uniform(-0.8, 0.8, (10, 2))):
        theirs.sense(r, y)
        u = input_for(lag.target(theirs, r))
        assert_close(ours.step(*outward([r, y], Y_SCALE)), outward(u, U_SCALE), dtype)
        if k % 4 == 3:
            u = random.uniform(*LIMITS)
            ours.track(outward(u, U_SCALE))
        theirs.us.append(u)


@given(shapes, st.integers(1, 3), st.booleans(), st.booleans(), precisions, generators)
def test_inversion_matches_reference(shape, horizon, sees_gap, preview, dtype, random):
    ours, theirs, input_for = inversions(shape, horizon, sees_gap, dtype, random)
    wave, seen = np.sin(np.arange(30) / 3), random.integers(1, ours.preview + 1) if preview else 1
    for k in range(10):
        r, y = wave[k : k + seen], wave[k] + random.normal(0, 0.3)
        theirs.sense(r, y)
        u = input_for(reference.setpoint_target(theirs, 0.4))
        given_u = ours.step(outward(r, Y_SCALE), outward(y, Y_SCALE), feedforward=0.0)
        assert_close(given_u, outward(u, U_SCALE), dtype)
        if k % 4 == 3:
            u = random.uniform(*LIMITS)
            ours.track(outward(u, U_SCALE))
        theirs.us.append(u)


@settings(max_examples=25)
@given(
    shapes,
    st.sampled_from([(1, 1), (4, 4), (7, 3), (10, 10)]),
    st.sampled_from([0.0, 0.15]),
    st.sampled_from([0.1, 0.5, 50.0]),
    precisions,
    generators,
)
def test_predictive_plans_as_well_as_a_general_solver(shape, sizes, curve, rate, dtype, random):
    (model, plain), (horizon, moves) = models(shape, curve, random), sizes
    correction = random.uniform(0, 0.4, shape[0] + 1)
    # On a linear model the programme is exact, so one iteration must do.
    own = {"correction": correction, "move_weight": 0.05, "iterations": 50 if curve else 1}
    ours = nc.Predictive._on(model, horizon, (moves,), wiring(dtype), **own)
    ours.rate_limit = rate * U_SCALE[1] / ours.dt
    theirs = reference.Forecast(plain, horizon, correction, 0.2)
    for _ in range(3):
        r, y = random.uniform(-0.9, 0.9, ours.preview), random.uniform(-0.3, 0.3)
        theirs.sense(r, y)
        u = (ours.step(outward(r, Y_SCALE), outward(y, Y_SCALE)) - U_SCALE[0]) / U_SCALE[1]
        plan = (ours.plan[:moves] - U_SCALE[0]) / U_SCALE[1]
        assert abs(u - plan[0]) < 1e-5
        assert np.abs(np.diff(plan, prepend=theirs.us[-1])).max() <= rate + 1e-5
        assert LIMITS[0] - 1e-5 <= plan.min() <= plan.max() <= LIMITS[1] + 1e-5
        best = reference.best_plan(theirs, plan, 0.05, LIMITS, rate)
        cost, least = (reference.plan_cost(theirs, each, 0.05) for each in (plan, best))
        assert cost <= least * (1.01 if curve else 1.0001) + 1e-5
        theirs.us.append(u)


@given(shapes, generators)
def test_the_model_and_its_slopes_match_reference(shape, random):
    model, plain = models(shape, 0.5, random)
    z = random.uniform(-1.5, 1.5, shape[0] + shape[1])

    def following(z):
        return plain(z[: shape[0]][::-1], z[shape[0] :][::-1])

    outputs, slopes = model.evaluate(z[None])
    assert_close(outputs, following(z))
    differences = [(following(z + dz) - following(z - dz)) / 2e-7 for dz in 1e-7 * np.eye(len(z))]
    np.testing.assert_allclose(slopes[0], differences, atol=1e-6)
