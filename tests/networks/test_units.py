import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nncontrol as nc
from nncontrol.networks.units import RULES, UNIT_ACTIVATIONS
from tests.reference import units as reference
from tests.support import assert_close, generators, precisions

CORNERS = [[0, 0], [0, 1], [1, 0], [1, 1]]
settings = st.fixed_dictionaries(
    {
        "rule": st.sampled_from(RULES),
        "activation": st.sampled_from(UNIT_ACTIVATIONS),
        "rate": st.floats(0, 0.02),
        "leak": st.sampled_from([0, 0.1]),
        "steepness": st.floats(0.5, 2),
        "bias": st.booleans(),
    }
)


@given(st.integers(1, 40), st.integers(1, 20), settings, precisions, generators)
def test_matches_the_reference(inputs, outputs, options, dtype, random):
    unit = nc.Unit(inputs, outputs, dtype=dtype, **options)
    expected = reference.Unit(unit.weights, **options)
    for _ in range(6):
        z, t = random.normal(size=inputs), random.normal(size=outputs)
        assert_close(unit.learn(z, t), expected.learn(z, t), dtype)
    assert_close(unit.weights, expected.w, dtype)
    assert_close(unit.thresholds, expected.theta, dtype)
    out, slope = expected.F(z)
    assert_close(unit.predict([z]), [out], dtype)
    flat = options["activation"] in ("step", "sign")
    assert_close(unit.jacobian(z), (0 if flat else slope[:, None]) * expected.w, dtype)


def test_the_perceptron_by_hand():
    perceptron = nc.Perceptron(2, rate=0.5)
    assert perceptron.learn([1, 2], 0) == 0.5
    assert perceptron.weights.tolist() == [[-0.5, -1]]
    assert perceptron.thresholds.tolist() == [0.5]


def test_the_perceptron_stops_only_on_separable_classes():
    perceptron = nc.Perceptron(2, 2)
    and_or = [[0, 0], [0, 1], [0, 1], [1, 1]]
    costs = perceptron.fit(CORNERS, and_or)
    assert costs[-1] == 0 < costs[:-1].min()
    assert perceptron.predict(CORNERS).tolist() == and_or
    costs = nc.Perceptron(2).fit(CORNERS, [0, 1, 1, 0])
    assert len(costs) == 1000
    assert costs.min() > 0


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize(("activation", "off"), [("step", 0), ("sign", -1)])
def test_the_perceptron_separates_classes_in_raw_units(activation, off, dtype):
    standard = np.random.default_rng(0).uniform(-1, 1, (300, 2))
    side = standard @ [1, -0.5] - 0.2
    X, y = (standard * [5, 1e-4] + [300, 0])[abs(side) > 0.01], side[abs(side) > 0.01] > 0
    perceptron = nc.Perceptron(2, activation=activation, dtype=dtype)
    assert perceptron.fit(X, np.where(y, 1, off))[-1] == 0
    assert np.array_equal(perceptron.predict(X)[:, 0] > 0, y)
    assert perceptron.fit(X, np.where(y, 1, off)).tolist() == [0]


def test_hebb_turns_towards_the_principal_direction():
    X = np.random.default_rng(0).normal(size=(500, 2)) @ [[1.2, 1.6], [-0.4, 0.3]]
    unit = nc.Unit(2, rule="hebb", activation="tanh", leak=0.01)
    unit.fit(X, epochs=4)
    assert abs(unit.weights[0] @ [0.6, 0.8]) > 0.99 * np.linalg.norm(unit.weights)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_hebb_without_a_leak_stays_finite(dtype):
    unit = nc.Unit(2, rule="hebb", rate=1e9, dtype=dtype)
    for _ in range(100):
        unit.learn([1e4, -3.0])
    assert np.isfinite(unit.weights).all()
    assert unit.faults > 0


def test_bad_input_names_its_cause():
    with pytest.raises(TypeError, match="needs a target"):
        nc.Unit(2).learn([1, 2])
    with pytest.raises(TypeError, match="needs targets Y"):
        nc.Unit(2).fit(CORNERS)
    with pytest.raises(ValueError, match="Y must be 0 or 1 for a step; got Y = -1"):
        nc.Perceptron(2).fit(CORNERS, [-1, -1, -1, 1])
