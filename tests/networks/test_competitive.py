import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nncontrol as nc
from tests.reference import competitive as reference
from tests.support import assert_close, generators, precisions

MEANS = 300 + 10 * np.array([[0, 0], [0, 1], [1, 0], [3, 3], [5, 0]])
sides = st.integers(1, 6)


def clusters(random):
    labels = random.integers(5, size=1000)
    return MEANS[labels] + random.normal(size=(1000, 2)), labels


@given(
    sides, sides, sides, st.floats(0, 0.9), st.just(0) | st.floats(0.2, 1), precisions, generators
)
def test_matches_the_reference(inputs, rows, columns, rate, radius, dtype, random):
    weights = random.normal(size=(rows * columns, inputs))
    layer = nc.Competitive(
        inputs, (rows, columns), rate=rate, radius=radius, weights=weights, dtype=dtype
    )
    expected = reference.Competitive(weights, columns, rate, radius)
    X = random.normal(size=(10, inputs))
    assert_close([layer.learn(z) for z in X], [expected.learn(z) for z in X], dtype)
    assert_close(layer.weights, expected.w, dtype)
    winners = [expected.winner(z) for z in X]
    assert layer.classify(X).tolist() == winners
    np.testing.assert_array_equal(layer.predict(X), np.eye(rows * columns)[winners])


@pytest.mark.parametrize("seed", range(5))
def test_fit_finds_each_cluster(seed):
    X, labels = clusters(np.random.default_rng(seed))
    layer = nc.Competitive(2, 5)
    layer.fit(X, seed=seed)
    owners = layer.classify(MEANS)
    np.testing.assert_allclose(layer.weights[owners], MEANS, atol=0.4)
    np.testing.assert_array_equal(layer.classify(X), owners[labels])
    assert (layer.rate, layer.radius) == (0.1, 0)


def test_units_start_at_the_first_distinct_samples():
    layer = nc.Competitive(1, 3)
    for z in [300, 300, 0, np.nan, 300, 305]:
        layer.learn([z])
    assert layer.weights.tolist() == [[300], [0], [305]]
    assert layer.faults == 1
    assert not layer.forward([np.nan]).any()


@pytest.mark.parametrize("seed", range(5))
def test_a_neighbourhood_puts_the_map_in_order(seed):
    X = np.random.default_rng(seed).uniform(size=(1000, 2))
    line, grid = nc.Competitive(1, 12, radius=0.5), nc.Competitive(2, (5, 5), radius=0.5)
    line.fit(X[:, 0], seed=seed)
    grid.fit(X, seed=seed)
    assert abs(np.sign(np.diff(line.weights[:, 0])).sum()) == 11
    places = grid.weights.reshape(5, 5, 2)
    down, across = np.diff(places, axis=0)[:, :-1], np.diff(places, axis=1)[:-1]
    assert abs(np.sign(np.linalg.det(np.stack([down, across], -1))).sum()) == 16  # no fold


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: nc.Competitive(2, (2, 2, 2)), r"a number or \(rows, columns\)"),
        (lambda: nc.Competitive(2, 3, rate=2), "rate must be at least 0 and at most 1"),
        (lambda: nc.Competitive(1, 3).fit([1, 1, 2]), "3 units need as many distinct rows"),
    ],
)
def test_bad_input_names_its_cause(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()
