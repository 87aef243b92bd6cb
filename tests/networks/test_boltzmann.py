import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nncontrol as nc
from tests.reference import boltzmann as reference
from tests.support import assert_close, generators, precisions


def random_machine(random, visible, hidden=0, **options):
    machine, units = nc.Boltzmann(visible, hidden, **options), visible + hidden
    upper = np.triu(random.normal(size=(units, units)), 1)
    machine.weights, machine.thresholds = upper + upper.T, random.normal(size=units)
    return machine


def every_state(units):
    return np.array(list(itertools.product([0, 1], repeat=units)))


@given(st.integers(1, 10), st.integers(0, 9), st.integers(1, 5), precisions, generators)
def test_matches_the_reference(visible, hidden, sweeps, dtype, random):
    options = {"rate": 0.1, "temperature": random.uniform(0.5, 2), "hot": 5, "sweeps": sweeps}
    machine = random_machine(random, visible, hidden, seed=sweeps, dtype=dtype, **options)
    seeds = machine._get("first_seed") + 1, machine._get("second_seed") + 1
    expected = reference.Boltzmann(machine.weights, machine.thresholds, seeds, **options)
    for x in random.integers(2, size=(3, visible)):
        assert_close(machine.learn(x), expected.learn(x), dtype)
    assert_close(machine.weights, expected.w, dtype)
    assert_close(machine.thresholds, expected.theta, dtype)
    cue = random.choice([0, 1, np.nan], visible)
    np.testing.assert_array_equal(machine.forward(cue), expected.forward(cue))
    np.testing.assert_array_equal(machine.sample(1)[0], expected.anneal([])[:visible])


def test_samples_follow_the_boltzmann_distribution():
    machine = random_machine(np.random.default_rng(0), 4, temperature=1.5)
    chances = np.exp(-machine.energy(every_state(4)) / 1.5)
    seen = np.bincount((machine.sample(20_000) @ [8, 4, 2, 1]).astype(int), minlength=16)
    np.testing.assert_allclose(seen / 20_000, chances / chances.sum(), atol=0.012)


def test_slow_annealing_finds_the_least_energy():
    found = {}
    for sweeps in (1, 1000):
        machines = [
            random_machine(np.random.default_rng(seed), 12, temperature=0.1, hot=3, sweeps=sweeps)
            for seed in range(30)
        ]
        gaps = [m.energy(m.anneal()) - m.energy(every_state(12)).min() for m in machines]
        found[sweeps] = np.sum(np.less(gaps, 1e-9))
    assert found[1] < 27 <= found[1000]


@pytest.mark.parametrize("seed", range(3))
def test_hidden_units_learn_exclusive_or(seed):
    patterns = np.array([[0, 0, 0], [0, 1, 1], [1, 0, 1], [1, 1, 0]])
    machine = nc.Boltzmann(3, 4, seed=seed)
    machine.fit(patterns)
    assert np.mean(machine.sample(1000).sum(1) % 2 == 0) > 0.85
    machine.sweeps = 200
    cues = np.tile(np.c_[patterns[:, :2], np.full(4, np.nan)], (50, 1))
    assert np.mean(machine.predict(cues)[:, 2] == np.tile(patterns[:, 2], 50)) > 0.9


def test_the_generator_is_seeded_and_saved(tmp_path):
    machine = nc.Boltzmann(8, seed=1)
    first = machine.sample(5)
    np.testing.assert_array_equal(nc.Boltzmann(8, seed=1).sample(5), first)
    assert not np.array_equal(nc.Boltzmann(8, seed=2).sample(5), first)
    machine.save(tmp_path / "machine")
    np.testing.assert_array_equal(nc.load(tmp_path / "machine").sample(5), machine.sample(5))


def test_bad_input_names_its_cause():
    with pytest.raises(ValueError, match="must be 0 or 1; got X = -1"):
        nc.Boltzmann(2).fit([[1, -1]])
    with pytest.raises(ValueError, match="hot must be at least temperature"):
        nc.Boltzmann(2, hot=0.5)
