import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nncontrol as nc
from nncontrol.networks.rbf_fit import RBFProblem
from tests.reference.rbf_network import RBFNetwork
from tests.support import assert_close, assert_matches_trace, generators, precisions, trace


def surface(X):
    return np.sin(2 * X[:, 0]) * np.cos(X[:, 1])


def rms(errors):
    return np.sqrt(np.mean(np.square(errors)))


@pytest.mark.parametrize("name", ["rbf_ident", "rbf_fixed"])
def test_traces(name):
    run = trace(name)
    start, params, columns = run["initial"], run["params"], run["columns"]
    net = nc.RBF(start["c"], start["b"], start["w"], rate=params["eta"], momentum=params["alpha"])
    net.moves_units = params["train"] != "w"
    seen = {"yhat": [], "J": []}
    for u, before, y in zip(columns["u"], np.r_[0, columns["y"][:-1]], columns["y"], strict=True):
        seen["yhat"].append(net.forward([u, before])[0])
        seen["J"].append(net.jacobian([u, before])[0, 0])
        net.learn([u, before], y)
    for column in seen.keys() & columns.keys():
        assert_matches_trace(seen[column], columns[column])
    for key, final in run["final"].items():
        assert_matches_trace({"w": net.weights, "b": net.widths, "c": net.centres}[key], final)


@given(
    st.integers(1, 5),
    st.integers(1, 40),
    st.none() | st.floats(0, 0.02),
    st.tuples(st.floats(0, 0.5), st.floats(0, 0.2)),
    st.booleans(),
    precisions,
    generators,
)
def test_matches_the_reference(inputs, units, rate, momenta, moves, dtype, random):
    scales = 10 ** random.uniform(-1, 1, inputs)
    start = scales * random.normal(size=(units, inputs)), random.uniform(1, 2, units)
    start += (random.normal(size=units),)
    net = nc.RBF(
        *start,
        scales=scales,
        rate=rate,
        momentum=momenta[0],
        second_momentum=momenta[1],
        moves_units=moves,
        dtype=dtype,
    )
    expected = RBFNetwork(*start, scales, rate, momenta, moves)
    X = scales * random.normal(size=(8, inputs))
    costs = [(net.learn(x, y), expected.learn(x, y)) for x, y in zip(X, range(8), strict=True)]
    assert_close(*np.transpose(costs), dtype)
    assert_close(net.widths, expected.b, dtype)
    assert_close(net.centres / scales, expected.c, dtype)
    assert_close(net.predict(X)[:, 0], [expected.forward(x) for x in X], dtype)
    assert_close(net.jacobian(X[0]), [expected.jacobian(X[0])], dtype)


def test_parameter_slopes_match_finite_differences():
    random = np.random.default_rng(0)
    X = random.normal(size=(30, 2))
    problem = RBFProblem(nc.RBF.from_data(X, 5), X, X[:, :1])
    at, way = random.normal(0, 0.5, (2, problem.size))
    slope = (problem.predict(at + 1e-6 * way) - problem.predict(at - 1e-6 * way)) / 2e-6
    np.testing.assert_allclose(problem.slopes(at, problem.x) @ way, slope[:, 0], atol=1e-7)


@pytest.mark.parametrize("inputs", [1, 2])
@pytest.mark.parametrize("source", ["data", "range"])
def test_units_are_placed_where_the_inputs_are(inputs, source):
    X = np.random.default_rng(0).uniform(295, 305, (400, inputs))
    low, high = [295] * inputs, [305] * inputs
    net = nc.RBF.from_data(X, 16) if source == "data" else nc.RBF.from_range(low, high, 16)
    assert np.all(np.abs(net.centres - 300) <= 5 + 1e-9)
    assert np.all(np.ptp(net.centres, axis=0) > 7)
    assert len(np.unique(net.centres, axis=0)) == 16
    assert np.ptp(net.widths) > 0.1 * net.widths.mean()
    y = np.sin((X - 300).sum(1) / 4)
    net.fit(X, y)
    assert rms(net.predict(X)[:, 0] - y) < 0.02


def test_fit_is_least_squares():
    random = np.random.default_rng(0)
    x, y, centres = random.uniform(-2, 2, 100), random.normal(size=100), np.linspace(-2, 2, 6)
    net = nc.RBF(centres, 0.5)
    costs = net.fit(x, y, decay=0)
    basis = np.c_[np.ones(100), np.exp(-2 * (x[:, None] - centres) ** 2)]
    expected, residual, *_ = np.linalg.lstsq(basis, y, rcond=None)
    assert_close(np.r_[net.bias, net.weights], expected)
    assert_close(costs, residual / 2)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize(("moves", "bound"), [(False, 0.03), (True, 0.003)])
def test_fit_in_raw_units(moves, bound, dtype):
    standard = np.random.default_rng(0).uniform(-1, 1, (600, 2))
    X, y = standard * [1e-6, 5] + [0, 300], 1e5 + 1e3 * surface(standard)
    net = nc.RBF.from_data(X[:400], 20, moves_units=moves, dtype=dtype)
    net.fit(X[:400], y[:400])
    assert rms(net.predict(X[400:])[:, 0] - y[400:]) < 1e3 * bound


def test_a_truth_table_is_fitted_exactly():
    corners = [[0, 0], [0, 1], [1, 0], [1, 1]]
    net = nc.RBF(corners)
    net.fit(corners, [0, 1, 1, 0])
    assert_close(net.predict(corners)[:, 0], [0, 1, 1, 0])


def test_fit_does_not_learn_the_noise():
    random = np.random.default_rng(0)
    x, grid = random.uniform(-1, 1, 40), np.linspace(-0.9, 0.9, 100)
    net = nc.RBF.from_data(x, 30)
    net.fit(x, np.sin(4 * x) + random.normal(0, 0.2, 40))
    assert rms(net.predict(grid)[:, 0] - np.sin(4 * grid)) < 0.2


@pytest.mark.parametrize("moves", [False, True])
@pytest.mark.parametrize("momentum", [0, 0.9])
@pytest.mark.parametrize(("units", "size", "offset"), [(20, 1e-6, 0), (200, 1e3, 1e6)])
def test_the_default_rate_is_stable_in_any_units(units, size, offset, momentum, moves):
    X = np.random.default_rng(0).uniform(-1, 1, (4000, 2))
    net = nc.RBF.from_range([-1, -1], [1, 1], units, momentum=momentum, moves_units=moves)
    costs = [net.learn(*row) for row in zip(X, offset + size * surface(X), strict=True)]
    assert np.sqrt(2 * np.mean(costs[-500:])) < 0.1 * size


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: nc.RBF([]), "centres must have a row for each point"),
        (lambda: nc.RBF([0, 1], [1, 0]), "widths must be greater than 0"),
        (lambda: nc.RBF([0, 1], 1, [1, 2, 3]), "weights must be one number or 2"),
        (lambda: nc.RBF([0, 1], momentum=0.6, second_momentum=0.6), "must be below 1"),
        (lambda: nc.RBF.from_range(1, 1), "low must be below high"),
        (lambda: nc.RBF.from_data([1, 2, 2, 1], 3), "3 units need as many distinct rows"),
        (lambda: nc.RBF([0, 1]).fit([300, 301], [1, 2]), "no unit responds to X"),
    ],
)
def test_bad_input_names_its_cause(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()
