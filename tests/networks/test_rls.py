import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nncontrol as nc
from tests.reference import rls as reference
from tests.support import assert_close, generators, precisions

both_precisions = pytest.mark.parametrize("dtype", [np.float64, np.float32])
TRUE = np.array([1.0, -2.0, 0.5, 3.0])


def weighted_least_squares(X, y, forgetting):
    root = np.sqrt(forgetting) ** np.arange(len(X))[::-1]
    return np.linalg.lstsq(X * root[:, None], y * root, rcond=None)[0]


@given(st.integers(1, 40), st.floats(0.95, 1), st.floats(0.1, 30), precisions, generators)
def test_matches_the_reference_on_rich_data(n, forgetting, covariance, dtype, random):
    rls = nc.RLS(n, forgetting, covariance=covariance, dtype=dtype)
    expected = reference.RLS(n, forgetting, covariance)
    X = random.normal(size=(3 * n + 20, n)) * (random.random((3 * n + 20, n)) < 0.8)
    y = random.normal(size=len(X))
    costs = [(rls.learn(*row), expected.learn(*row)) for row in zip(X, y, strict=True)]
    assert_close(*np.transpose(costs), dtype)
    assert_close(rls.weights, expected.weights, dtype)
    assert_close(rls.covariance, expected.C, dtype)
    assert_close(rls.predict(X)[:, 0], X @ expected.weights, dtype)
    assert_close(rls.jacobian(X[0]), [expected.weights], dtype)


@given(precisions, generators)
def test_by_default_it_is_least_squares_in_any_units(dtype, random):
    units = 10 ** random.uniform(-6, 6, 4)
    X = random.normal(size=(300, 4))
    y = X @ TRUE + random.normal(size=300)
    rls = nc.RLS(4, dtype=dtype)
    rls.fit(X * units, 1e5 * y)
    assert_close(rls.weights * units / 1e5, weighted_least_squares(X, y, 0.99), dtype)


@both_precisions
@pytest.mark.parametrize("warm", [0, 200])
@pytest.mark.parametrize("rest", [[1, 1, 1, 1], [0.3, -1.7, 0, 2.9], [0, 0, 0, 0]])
def test_bounded_at_rest_then_as_quick_as_plain_forgetting(dtype, warm, rest):
    random = np.random.default_rng(0)
    rls = nc.RLS(4, 0.98, dtype=dtype)
    before = np.vstack([random.normal(size=(warm, 4)), np.tile(rest, (100_000, 1))])
    measured = before @ TRUE + random.normal(0, 0.01, len(before))
    for X, y in zip(np.array_split(before, 50), np.array_split(measured, 50), strict=True):
        rls.fit(X, y)
        assert np.abs(rls.covariance).max() < 1e13
        assert np.abs(rls.weights - TRUE).max() < (0.05 if warm else 20)  # 20: never identified

    after = random.normal(size=(200, 4))
    X, y = np.vstack([before[-2000:], after]), np.r_[measured[-2000:], after @ -TRUE]
    for stop in range(2010, 2201, 10):
        rls.fit(X[stop - 10 : stop], y[stop - 10 : stop])
        plain = weighted_least_squares(X[:stop], y[:stop], 0.98)
        np.testing.assert_allclose(rls.weights, plain, atol=0.01)


@both_precisions
def test_an_offset_far_larger_than_the_signal(dtype):
    x = 300 + np.random.default_rng(0).normal(size=1000)
    rls = nc.RLS(2, dtype=dtype)
    rls.fit(np.c_[x, np.ones(1000)], 2 * x - 500)
    np.testing.assert_allclose(rls.weights, [2, -500], rtol=1e-3)


@both_precisions
@pytest.mark.parametrize("small", [1e-16, 1e-12, 1e-8, 1e-4])
def test_an_input_that_starts_next_to_zero(dtype, small):
    X = np.random.default_rng(0).normal(size=(20, 4))
    X[0, 1] = small
    rls = nc.RLS(4, dtype=dtype)
    rls.fit(X, X @ TRUE)
    np.testing.assert_allclose(rls.weights, TRUE, atol=1e-7 if dtype == np.float64 else 2e-3)


@given(precisions, generators)
def test_recovers_from_samples_of_any_size(dtype, random):
    rls, digits = nc.RLS(4, 0.9, dtype=dtype), 59 if dtype == np.float64 else 14
    for _ in range(30):
        wild = random.choice([-1, 0, 1], 5) * 10 ** random.uniform(-2 * digits, digits, 5)
        rls.learn(wild[:4], wild[4])
    assert all(np.isfinite(value).all() for value in rls._values().values())
    X = random.normal(size=(10_000, 4))
    rls.fit(X, X @ TRUE)
    assert_close(rls.weights, TRUE, dtype)


@pytest.mark.slow
@pytest.mark.parametrize("forgetting", [0.99, 1])
def test_a_hundred_million_samples_in_single_precision(forgetting):
    random = np.random.default_rng(0)
    X = (random.normal(size=(10**6, 4)) @ random.normal(size=(4, 4))).astype(np.float32)
    X[500_000:900_000] = X[0]
    y = (X @ TRUE + random.normal(0, 0.01, len(X))).astype(np.float32)
    rls = nc.RLS(4, forgetting, dtype=np.float32)
    for _ in range(100):
        rls.fit(X, y)
    expected = weighted_least_squares(X.astype(float), y, forgetting)
    np.testing.assert_allclose(rls.weights, expected, atol=2e-3)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: nc.RLS(0), "n must be from 1"),
        (lambda: nc.RLS(2, 1.1), "forgetting must be at least 0.01 and at most 1"),
        (lambda: nc.RLS(2, covariance=0), "covariance must be finite and greater than 0"),
        (lambda: nc.RLS(2, weights=[1, np.nan]), "weights must be"),
        (lambda: nc.RLS(2).learn([1, 2, 3], 1), "x must have 2 values"),
    ],
)
def test_bad_input_names_its_cause(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()


def test_given_weights_survive_a_fresh_start_and_a_reset():
    rls = nc.RLS(2, weights=[3, 4])
    rls.learn([1e-12, 0], 0)
    rls.learn([1, 0], 5)
    np.testing.assert_allclose(rls.weights, [5, 4])
    rls.reset()
    assert rls.weights.tolist() == [3, 4]
