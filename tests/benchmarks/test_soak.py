"""A short form of the soak: no drift, burst or growth in memory."""

import itertools
import tracemalloc

import numpy as np
import pytest

import nncontrol as nc
from benchmarks import soak

each_precision = pytest.mark.parametrize("dtype", ["float64", "float32"])
at_rest_and_excited = pytest.mark.parametrize("excited", [False, True])


@pytest.mark.parametrize("name", soak.LEARNERS)
@each_precision
@at_rest_and_excited
def test_a_learner_neither_drifts_nor_bursts(name, dtype, excited, monkeypatch):
    monkeypatch.setattr(soak, "BLOCK", 200_000)
    c = soak.learner(name, dtype)
    blocks = soak.soak(c, excited, 10)
    assert blocks.mean_error[1:].max() < 1.1 * blocks.mean_error[1]
    assert blocks.peak_error[1:].max() < (1.1 * blocks.peak_error[1] if excited else 4 * soak.NOISE)
    assert c.faults == 0


@pytest.mark.parametrize("name", soak.LEARNERS)
def test_memory_does_not_grow_with_the_samples(name):
    c = soak.learner(name, "float64")

    def memory_after(*runs):
        for samples in runs:
            nc.simulate(c, soak.PLANT, 1.0, samples=samples, noise=soak.NOISE, record=False)
        return np.array(tracemalloc.get_traced_memory())

    memory_after(10)
    tracemalloc.start()
    try:
        before = memory_after(200_000)
        growth = memory_after(2_000_000, *[100] * 200) - before
    finally:
        tracemalloc.stop()
    assert growth.max() < 20_000


@each_precision
@at_rest_and_excited
@pytest.mark.parametrize(
    "make",
    [
        lambda dtype: nc.MLP([2, 8, 1], momentum=0.5, dtype=dtype),
        lambda dtype: nc.RBF.from_range([-1, -1], [1, 1], moves_units=True, dtype=dtype),
    ],
)
def test_a_network_that_learns_online_neither_drifts_nor_bursts(make, dtype, excited):
    net, random, errors = make(dtype), np.random.default_rng(0), []
    for _ in range(10):
        x = (0.3 + excited * random.uniform(-1, 0.7, (50_000, 2))).astype(dtype)
        y = np.sin(2 * x[:, :1]) * x[:, 1:] + random.normal(0, 0.01, (len(x), 1)).astype(dtype)
        errors.append(sum(map(net.learn, x, y)))
    assert max(errors[1:]) < 1.1 * errors[1]
    assert net.faults == 0


@each_precision
def test_noise_at_rest_does_not_walk_an_rbfs_units_away(dtype):
    net = nc.RBF.from_range([-1, -1], [1, 1], moves_units=True, dtype=dtype)
    random = np.random.default_rng(0)
    x = random.uniform(-1, 1, (20_000, 2)).astype(dtype)
    y = np.sin(2 * x[:, :1]) * x[:, 1:]
    sum(map(net.learn, x, y))
    before = net.predict(x)
    sum(map(net.learn, itertools.repeat(x[0]), random.normal(y[0, 0], 0.01, 500_000).tolist()))
    assert np.std(net.predict(x) - before) < 0.01
