import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nncontrol as nc
from tests.reference import hopfield as reference
from tests.support import assert_close, assert_matches_trace, generators, precisions, trace


@given(st.integers(1, 50), st.integers(1, 12), precisions, generators)
def test_storing_and_recall_match_the_reference(units, count, dtype, random):
    patterns = random.choice([-1, 1], (count, units))
    memory, at_once = nc.Hopfield(units, dtype=dtype), nc.Hopfield(units, dtype=dtype)
    for pattern in patterns:
        memory.learn(pattern)
    at_once.fit(patterns, method="hebb")
    w = reference.hebb(patterns)
    np.testing.assert_array_equal(memory.weights, w)
    np.testing.assert_array_equal(at_once.weights, w)

    memory.thresholds = theta = random.integers(-2, 3, units)
    cue = random.choice([-1, 0, 1], units)
    states = reference.descend(w, theta, cue, -1, range(units))
    state, energies = memory.recall(cue)
    np.testing.assert_array_equal(state, states[-1])
    np.testing.assert_array_equal(memory.forward(np.where(cue, cue, np.nan)), state)
    np.testing.assert_array_equal(energies, [reference.energy(w, theta, s) for s in states])
    np.testing.assert_array_equal(memory.energy(states), energies)


@given(st.integers(2, 60), generators)
def test_the_energy_never_rises(units, random):
    memory, upper = nc.Hopfield(units), np.triu(random.normal(size=(units, units)), 1)
    memory.weights, memory.thresholds = upper + upper.T, random.normal(size=units)
    state, energies = memory.recall(random.uniform(-1, 1, units))
    assert np.all(np.diff(energies) <= 0)
    assert memory.energy(state * (1 - 2 * np.eye(units))).min() >= memory.energy(state)


@pytest.mark.parametrize(("method", "count", "ones"), [("hebb", 5, 0.5), ("projection", 15, 0.7)])
def test_damaged_patterns_are_restored(method, count, ones):
    random = np.random.default_rng(0)
    patterns = np.where(random.random((count, 100)) < ones, 1, -1)
    memory = nc.Hopfield(100)
    memory.fit(patterns, method=method)
    damaged = patterns * np.where(random.random(patterns.shape) < 0.1, -1, 1)
    np.testing.assert_array_equal(memory.predict(damaged), patterns)


def test_identification_trace():
    run = trace("hopfield")
    columns, params = run["columns"], run["params"]
    identifier = nc.HopfieldIdentifier(2, bound=params["G"], rate=params["a"])
    seen = []
    for z in np.c_[columns["s1"], columns["s2"], columns["u"]]:
        identifier.learn(z, np.c_[params["A"], params["B"]] @ z)
        seen.append([*identifier.A.ravel(), *identifier.B.ravel()])
    names = ["A11", "A12", "A21", "A22", "B1", "B2"]
    assert_matches_trace(np.transpose(seen), [columns[name] for name in names])


@given(
    st.integers(1, 12),
    st.integers(0, 9),
    st.none() | st.floats(1e-4, 1e-3),
    st.none() | st.floats(0.1, 5),
    precisions,
    generators,
)
def test_identification_matches_the_reference(states, controls, rate, dt, dtype, random):
    options = {"bound": 5, "rate": rate, "dt": dt, "steepness": 0.7}
    identifier = nc.HopfieldIdentifier(states, controls, dtype=dtype, **options)
    expected = reference.Identifier((states, states + controls), **options)
    true = random.uniform(-1, 1, expected.theta.shape)
    Z = random.normal(size=(10, states + controls))
    costs = [(identifier.learn(z, true @ z), expected.learn(z, true @ z)) for z in Z]
    assert_close(*np.transpose(costs), dtype)
    assert_close(identifier.weights, expected.theta, dtype)
    assert_close(identifier.predict(Z), Z @ expected.theta.T, dtype)


@pytest.mark.parametrize("size", [1e-6, 1, 1e6])
def test_a_continuous_plant_is_identified_at_any_signal_size(size):
    from scipy.signal import lsim

    A, B = np.array([[0, 1], [-4, -1.5]]), np.array([[0], [3]])
    t = np.arange(2000) * 0.02
    u = size * (np.sin(t) + np.sin(3.1 * t))
    Z = np.c_[lsim((A, B, np.eye(2), 0 * B), u, t)[2], u]
    identifier = nc.HopfieldIdentifier(2, dt=0.02)
    identifier.fit(Z, Z @ np.c_[A, B].T, epochs=5)
    np.testing.assert_allclose(identifier.weights, np.c_[A, B], atol=1e-4)


@pytest.mark.parametrize("dt", [None, 1])
def test_estimates_stay_within_the_bound_and_come_back(dt):
    identifier = nc.HopfieldIdentifier(1, 0, bound=2, rate=1e6, dt=dt)
    identifier.learn([1], 1e9)
    assert 1.99 < identifier.A[0, 0] < 2
    identifier.rate = None
    identifier.fit(np.ones(1000), np.full(1000, 0.5))
    assert identifier.A[0, 0] == pytest.approx(0.5)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: nc.Hopfield(3).fit([[0, 1, 1]]), "must be -1 or 1; got X = 0"),
        (lambda: nc.Hopfield(2).fit([[1, 1], [1, -1]]), "X spans all 2 units"),
        (lambda: setattr(nc.Hopfield(2), "weights", [[0, 1], [2, 0]]), "must be symmetric"),
        (lambda: setattr(nc.Hopfield(2), "weights", np.eye(2)), "a diagonal of 0"),
        (lambda: setattr(nc.HopfieldIdentifier(1, bound=3), "weights", [[0, 3]]), "bound of 3"),
    ],
)
def test_bad_input_names_its_cause(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()


@pytest.mark.parametrize("dt", [None, 0.1])
def test_a_fit_does_not_depend_on_units_and_names_a_bound_that_is_too_low(dt):
    Z = np.random.default_rng(0).normal(size=(200, 2)) * [300, 0.01]
    identifier = nc.HopfieldIdentifier(1, dt=dt)
    identifier.fit(Z, Z @ [0.9, 5])
    with pytest.raises(ValueError, match="reaches the bound of 1000"):
        identifier.fit(Z, Z @ [0.9, 5000])
    np.testing.assert_allclose(identifier.weights, [[0.9, 5]], rtol=1e-6)
