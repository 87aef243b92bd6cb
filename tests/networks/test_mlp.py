import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nncontrol as nc
from nncontrol.networks.mlp import ACTIVATIONS
from tests.reference import mlp as reference
from tests.support import assert_close, generators, precisions


@st.composite
def twins(draw, dtypes=precisions, activations=ACTIVATIONS):
    """A random network, and the reference with the same weights."""
    sizes = draw(st.lists(st.integers(1, 9) | st.integers(10, 140), min_size=2, max_size=5))
    kinds = [draw(st.sampled_from(activations)) for _ in sizes[1:]]
    settings = {
        "rate": draw(st.floats(0, 0.005)),
        "momentum": draw(st.sampled_from([0, 0.05, 0.9])),
        "steepness": draw(st.floats(0.5, 1.5)),
        "bias": draw(st.booleans()),
    }
    net = nc.MLP(sizes, kinds[:-1], kinds[-1], dtype=draw(dtypes), **settings)
    random = draw(generators)
    if settings["bias"]:
        net.biases = [random.normal(0, 0.3, size) for size in sizes[1:]]
    return net, reference.MLP(net.weights, net.biases, kinds, **settings), random


@given(twins())
def test_forward_and_jacobian_match_the_reference(case):
    net, expected, random = case
    x = random.normal(size=net.inputs)
    assert_close(net.forward(x), expected.forward(x), net.dtype)
    assert_close(net.jacobian(x), expected.jacobian(x), net.dtype)


@given(twins(), st.integers(1, 110))
def test_predict_matches_the_reference(case, rows):
    net, expected, random = case
    X = random.normal(size=(rows, net.inputs))
    assert_close(net.predict(X), [expected.forward(x) for x in X], net.dtype)


@given(twins())
def test_learning_matches_the_reference(case):
    net, expected, random = case
    for _ in range(5):
        x, target = random.normal(size=net.inputs), random.normal(size=net.outputs)
        assert_close(net.learn(x, target), expected.learn(x, target), net.dtype)
    for ours, theirs in zip(net.weights + net.biases, expected.W + expected.b, strict=True):
        assert_close(ours, theirs, net.dtype)


@given(twins(st.just(np.float64), [name for name in ACTIVATIONS if name != "saturation"]))
def test_gradients_match_finite_differences(case):
    net, _, random = case
    x, target = random.normal(size=net.inputs), random.normal(size=net.outputs)
    way = random.normal(size=net.inputs)
    slope = (net.forward(x + 1e-6 * way) - net.forward(x - 1e-6 * way)) / 2e-6
    np.testing.assert_allclose(net.jacobian(x) @ way, slope, atol=1e-7)

    start = net.weights
    ways = [random.normal(size=matrix.shape) for matrix in start]

    def cost(distance):
        moved = net.copy()
        moved.weights = [W + distance * way for W, way in zip(start, ways, strict=True)]
        return moved.learn(x, target)

    descent = (cost(-1e-6) - cost(1e-6)) / 2e-6
    net.rate = 1.0
    net.learn(x, target)
    stepped = sum(
        np.vdot(new - old, way) for new, old, way in zip(net.weights, start, ways, strict=True)
    )
    assert stepped == pytest.approx(descent, rel=1e-5, abs=1e-6)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize(
    ("name", "exact", "reach"), [("tanh", np.tanh, 30), ("gaussian", np.exp, 6)]
)
def test_own_tanh_and_exp_are_good_to_a_few_ulp(dtype, name, exact, reach):
    unit = nc.MLP([1, 1], output=name, dtype=dtype)
    unit.weights = [[[1.0]]]
    x = np.r_[np.linspace(-reach, reach, 20001), np.geomspace(1e-12, 1, 2000)].astype(dtype)
    expected = exact((x if name == "tanh" else -x * x).astype(np.longdouble))
    error = np.abs(unit.predict(x)[:, 0] - expected)
    assert np.all(error <= 4 * np.finfo(dtype).eps * np.abs(expected))


@pytest.mark.parametrize("bad", [np.nan, np.inf, -1e200])
def test_a_bad_sample_changes_no_weight(bad):
    net = nc.MLP([2, 3, 1], momentum=0.5)
    clean = net.copy()
    assert np.isnan(net.learn([bad, 0], 1))
    assert np.isnan(net.learn([1, 0], bad))
    assert net.faults == 2
    assert net.learn([1, 2], 3) == clean.learn([1, 2], 3)
    assert net.forward([1, 2]) == clean.forward([1, 2])


def test_forward_writes_to_out_even_if_it_is_x():
    net, x = nc.MLP([3, 5, 3]), np.array([0.1, 0.2, 0.3])
    expected = net.forward(x)
    assert net.forward(x, x) is x
    np.testing.assert_array_equal(x, expected)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda net: net.forward([1, 2, 3]), "x must have 2 values, not 3"),
        (lambda net: net.forward([1, 2], np.zeros(1, np.float32)), "out must be a writable"),
        (lambda net: net.learn([1, 2], [1, 2]), "target must have 1 values"),
        (lambda net: net.predict(np.zeros((4, 3))), r"X must have shape \(rows, 2\)"),
        (lambda net: net.fit([[1, np.nan]], [1]), r"X\[0, 1\] is nan"),
        (lambda net: nc.MLP([2, 10**9, 1]), "size must be from 1 to 16384"),
        (lambda net: nc.MLP([16384] * 9), "need over 2 GB"),
        (lambda net: nc.MLP([2, 1], momentum=1), "momentum must be at least 0 and below 1"),
    ],
)
def test_bad_input_names_its_cause(call, cause):
    with pytest.raises(ValueError, match=cause):
        call(nc.MLP([2, 3, 1]))
