import signal
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nncontrol as nc
from nncontrol.networks.mlp_fit import MLPProblem
from tests.reference import mlp as reference
from tests.support import assert_close, generators

XOR = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]
METHODS = ["lm", "adam", "adaptive", "anneal", "sweep"]


def surface(rows, noise=0.0, seed=0):
    random = np.random.default_rng(seed)
    X = random.uniform(-1, 1, (rows, 2))
    return X, np.sin(2 * X[:, :1]) * np.cos(X[:, 1:]) + random.normal(0, noise, (rows, 1))


def rms_error(net, X, Y):
    return np.sqrt(np.mean((net.predict(X) - Y) ** 2))


@given(st.lists(st.integers(1, 20), min_size=2, max_size=4), st.booleans(), generators)
def test_parameter_slopes_match_the_reference(sizes, bias, random):
    X, Y = random.normal(size=(3, sizes[0])), random.normal(size=(3, sizes[-1]))
    problem = MLPProblem(nc.MLP(sizes, output="logistic", bias=bias), X, Y, 0)
    at = problem.fresh()
    slopes = problem.slopes(at, X)
    kinds = ["tanh"] * (len(sizes) - 2) + ["logistic"]
    expected, errors = [], []
    for x, y in zip(X, Y, strict=True):
        for output in np.eye(sizes[-1]):
            twin = reference.MLP(problem.twin.weights, problem.twin.biases, kinds, 1, bias=bias)
            errors.append((y - twin.forward(x)) @ output)
            twin.step(output)
            steps = zip(twin.W_steps, twin.b_steps, strict=True)
            expected.append(np.concatenate([np.column_stack(pair).ravel() for pair in steps]))
    assert_close(slopes, expected)
    assert_close(problem.descent(at, X, Y), np.dot(errors, expected))


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize(
    ("method", "epochs", "bound"),
    [("auto", None, 0.002), ("adam", 300, 0.06), ("adaptive", None, 0.03), ("anneal", 3, 0.02)],
)
def test_fits_in_raw_units(method, epochs, bound, dtype):
    X, Y = surface(400)
    X, Y = X * [1e-6, 5] + [0, 300], 1e5 + 1e3 * Y
    net = nc.MLP([2, 8, 1], dtype=dtype)
    costs = net.fit(X[:300], Y[:300], epochs, method=method)
    assert rms_error(net, X[300:], Y[300:]) < 1e3 * bound
    assert np.sqrt(costs[-1] / 150) == pytest.approx(rms_error(net, X[:300], Y[:300]), rel=0.01)


def test_units_do_not_change_the_fit():
    X, Y = surface(200, noise=0.1)
    plain, raw = nc.MLP([2, 6, 1]), nc.MLP([2, 6, 1])
    plain.fit(X, Y)
    raw.fit(1e-6 * X, 1e5 * Y + 3e6)
    np.testing.assert_allclose((raw.predict(1e-6 * X) - 3e6) / 1e5, plain.predict(X), atol=1e-6)


@pytest.mark.parametrize(("sizes", "rows"), [([2, 30, 1], 60), ([2, 40, 40, 1], 200)])
def test_the_noise_is_not_learnt(sizes, rows):
    net = nc.MLP(sizes)
    net.fit(*surface(rows, noise=0.3))
    assert rms_error(net, *surface(500, seed=1)) < 0.2


def test_a_network_too_large_for_levenberg_marquardt():
    net = nc.MLP([2, 70, 70, 1])
    with pytest.raises(ValueError, match="at most 4000 parameters, not 5251"):
        net.fit(*XOR, method="lm")
    net.fit(*surface(1000), epochs=60)
    assert rms_error(net, *surface(500, seed=1)) < 0.02


def test_the_jacobian_of_a_long_table_is_never_held_whole():
    net, (X, Y) = nc.MLP([2, 50, 1]), surface(100_000)
    tracemalloc.start()
    costs = net.fit(X, Y, epochs=3)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 30e6  # the whole would take 160 MB
    assert costs[-1] < costs[0]


def test_restarts_and_annealing_escape_local_minima():
    def solved(**options):
        X = np.indices([2] * 3).reshape(3, -1).T
        nets = [nc.MLP([3, 2, 1], seed=seed) for seed in range(10)]
        return sum(net.fit(X, X.sum(1) % 2, goal=1e-3, **options)[-1] <= 1e-3 for net in nets)

    assert solved() < 10
    assert solved(restarts=10) == solved(method="anneal") == 10


def test_a_trained_network_goes_on_from_where_it_is():
    net, (X, Y) = nc.MLP([2, 8, 1]), surface(200)
    first = net.fit(300 + X, 50 * Y, epochs=30)
    assert net.fit(300 + X, 50 * Y, epochs=1)[0] <= first[-1]


def test_constant_columns_no_biases_and_a_bounded_output():
    X, Y = surface(200)
    net = nc.MLP([3, 8, 2])
    net.fit(np.c_[X, np.full(200, 0.1)], np.c_[Y, np.full(200, 7e-9)])
    elsewhere = net.predict(np.c_[X, np.full(200, 0.2)])
    np.testing.assert_allclose(elsewhere[:, :1], Y, atol=0.01)
    np.testing.assert_allclose(elsewhere[:, 1], 7e-9, rtol=0.01)

    net = nc.MLP([2, 8, 1], output="logistic", bias=False)
    net.fit(100 * X, Y > 0)
    assert np.mean((net.predict(100 * X) > 0.5) == (Y > 0)) > 0.98
    assert not np.concatenate(net.biases).any()


@pytest.mark.parametrize("method", METHODS)
def test_a_seed_repeats(method):
    first, second = (nc.MLP([2, 3, 1]).fit(*surface(50), 3, method=method) for _ in range(2))
    np.testing.assert_array_equal(first, second)


@pytest.mark.parametrize("method", METHODS)
def test_ctrl_c_loses_nothing(method):
    net, (X, Y) = nc.MLP([2, 30, 1]), surface(500, noise=0.1)
    before = net.predict(X)
    previous = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_VIRTUAL, 0.05)
    try:
        with pytest.raises(KeyboardInterrupt):
            net.fit(X, Y, 10**7, method=method, restarts=0 if method == "sweep" else 10**5)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, previous)
    np.testing.assert_array_equal(net.predict(X), before)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"method": "sweep"}, "training diverged"),
        ({"method": "newton"}, "method must be one of auto, lm"),
        ({"method": "sweep", "restarts": 2}, "neither restarts nor decay"),
        ({"epochs": 0}, "epochs must be from 1"),
        ({"decay": -1}, "decay must be finite and at least 0"),
        ({"Y": [1, 2]}, "the same rows; got 50 and 2"),
        ({"Y": np.full(50, 1e200)}, "Y must be within"),
    ],
)
def test_a_failed_fit_names_its_cause_and_loses_nothing(options, cause):
    net, (X, Y) = nc.MLP([2, 3, 1], rate=100), surface(50)
    before = net.predict(X)
    with pytest.raises(ValueError, match=cause):
        net.fit(**{"X": X, "Y": Y} | options)
    np.testing.assert_array_equal(net.predict(X), before)


@pytest.mark.parametrize("momentum", [0, 0.9])
def test_learning_online_does_not_undo_a_fit_in_raw_units(momentum):
    X, Y = surface(200, noise=0.01)
    X, Y = 300 + 5 * X, 1e5 + 1e3 * Y
    net = nc.MLP([2, 8, 1], momentum=momentum)
    net.fit(X, Y)
    fitted = rms_error(net, X, Y)
    for x, y in zip(X, Y, strict=True):
        net.learn(x, y)
    assert rms_error(net, X, Y) < 1.5 * fitted


def test_a_stable_rate_is_left_alone():
    net = nc.MLP([2, 8, 1], rate=1e-4)
    net.fit(*surface(200, noise=0.01), seed=None)
    assert net.rate == 1e-4


def test_targets_that_the_output_cannot_give_are_refused():
    with pytest.raises(
        ValueError, match="logistic output only gives values from 0 to 1; got Y = -1"
    ):
        nc.MLP([2, 4, 1], output="logistic").fit(XOR[0], [-1, 1, 1, -1])
