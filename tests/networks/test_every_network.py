"""What holds for all the networks alike."""

import pickle

import numpy as np
import pytest

from nncontrol.networks.base import Network
from tests.specimens import EVERYTHING
from tests.support import assert_close

NETWORKS = [
    "MLP",
    "RLS",
    "RBF",
    "Unit",
    "Perceptron",
    "Competitive",
    "Boltzmann",
    "Hopfield",
    "HopfieldIdentifier",
]


def samples(net, rows, seed=0):
    """Whole numbers that every rule accepts."""
    random = np.random.default_rng(seed)
    values = {"Boltzmann": [0, 1], "Hopfield": [-1, 1]}.get(type(net).__name__, [-2, -1, 0, 1, 2])
    return random.choice(values, (rows, net.inputs)), random.integers(2, size=(rows, net.outputs))


def costs(net, X, Y):
    return [net.learn(x, y) for x, y in zip(X, Y, strict=True)]


@pytest.fixture(
    params=[(name, dtype) for name in NETWORKS for dtype in ("float64", "float32")], ids=str
)
def net(request):
    name, dtype = request.param
    net = EVERYTHING[name](dtype)
    assert isinstance(net, Network)
    costs(net, *samples(net, 12, seed=1))
    return net


def test_one_sample_at_a_time_gives_the_outputs_of_one_batch(net):
    X, _ = samples(net, 30)
    assert_close(net.copy().predict(X), [net.forward(x) for x in X], net.dtype)


def test_a_restored_network_goes_on_bit_for_bit(net):
    restored = pickle.loads(pickle.dumps(net))
    assert costs(restored, *samples(net, 20)) == costs(net, *samples(net, 20))


def test_integers_lists_and_strided_arrays_are_as_good_as_floats(net):
    X, Y = samples(net, 10)
    expected = costs(net.copy(), X.astype(net.dtype), Y.astype(net.dtype))
    assert costs(net.copy(), X.tolist(), Y) == expected
    assert costs(net.copy(), np.asfortranarray(X, net.dtype), Y.astype(bool)) == expected


@pytest.mark.parametrize("bad", [np.nan, -np.inf, 1e200])
def test_a_bad_sample_is_counted_and_changes_nothing(net, bad):
    X, Y = samples(net, 10)
    clean = net.copy()
    with np.errstate(over="ignore"):
        assert np.isnan(net.learn(np.r_[X[0, 1:], bad], Y[0]))
        assert not net._needs_target or np.isnan(net.learn(X[0], np.r_[Y[0, 1:], bad]))
    assert net.faults == 1 + net._needs_target
    assert costs(net, X, Y) == costs(clean, X, Y)


def test_a_table_with_nan_is_refused_by_place(net):
    X, Y = samples(net, 10)
    X = X.astype(float)
    X[4, 1] = np.nan
    with pytest.raises(ValueError, match=r"X\[4, 1\] is nan"):
        net.fit(*(X, Y)[: 1 + net._needs_target])
