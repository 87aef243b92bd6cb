"""The bounds that the docs promise for control under drift."""

from functools import cache

import numpy as np
import pytest

import nncontrol as nc
from benchmarks.drift import heater, loops
from benchmarks.drift.scenarios import MORE_SCENARIOS, SCENARIOS
from benchmarks.drift.scoring import compare

pytestmark = pytest.mark.slow

# The geometric mean and the worst plant: for AdaptivePID, then for the three neural laws.
BOUNDS = {
    "nominal": ((0.95, 1.15), (1.0, 1.25)),
    "idle": ((1.02, 1.15), (1.02, 1.15)),
    "loads": ((1.0, 1.15), (0.92, 1.15)),
    "sine": ((1.02, 1.15), (1.02, 1.15)),
    "after sine": ((1.05, 1.25), (0.95, 1.15)),
    "after rest": ((0.95, 1.15), (1.0, 1.25)),
    "wave": ((1.02, 1.15), (1.02, 1.15)),
    "weaker": ((0.45, 0.7), (0.6, 0.95)),
    "stronger": ((0.13, 1.1), (0.15, 1.25)),
    "slower": ((0.2, 1.3), (0.25, 1.15)),
    "stronger held": ((0.12, 1.15), (0.13, 1.5)),
    "slower held": ((0.2, 1.3), (0.2, 1.5)),
}
MOST_UNSETTLED = 2
CHANGES = ["weaker", "stronger", "slower", "stronger held", "slower held"]


@cache
def results(case, learner):
    return {name: row[learner] for name, row in compare(loops.CASES[case](), [learner])}


@pytest.mark.parametrize("scenario", SCENARIOS)
@pytest.mark.parametrize("learner", heater.LEARNERS)
def test_the_table_holds(learner, scenario):
    result = results("batch", learner)[scenario]
    mean, worst = BOUNDS[scenario][learner != "AdaptivePID"]
    assert result.mean <= mean
    assert result.worst <= worst
    assert result.unsettled <= MOST_UNSETTLED


@pytest.mark.parametrize("case", [case for case in loops.CASES if case != "batch"])
def test_adaptive_pid_carries_over(case):
    """How much there is to gain depends on the case, so the means have looser bounds here."""
    for scenario, result in results(case, "AdaptivePID").items():
        assert result.mean <= (0.8 if scenario in CHANGES else 1.02), scenario
        assert result.worst <= (1.3 if scenario in CHANGES else 1.15), scenario
        assert result.unsettled <= MOST_UNSETTLED or scenario not in CHANGES, scenario


@pytest.mark.parametrize(
    ("scenario", "mean"),
    [
        ("gradually weaker", 0.6),
        ("gradually stronger", 0.25),
        ("five times the delay", 0.1),
        ("five times the delay, held", 0.1),
        ("weaker, four times the noise", 0.5),
        ("slow wave", 1.02),
        ("bursts of sine", 1.02),
    ],
)
def test_adaptive_pid_in_other_scenarios(scenario, mean):
    [(_, row)] = compare(loops.batch(), ["AdaptivePID"], {scenario: MORE_SCENARIOS[scenario]})
    assert row["AdaptivePID"].mean <= mean
    assert row["AdaptivePID"].worst <= 1.15
    assert row["AdaptivePID"].unsettled <= MOST_UNSETTLED


@pytest.mark.parametrize("case", ["batch", "fresh", "pi"])
@pytest.mark.parametrize("scenario", ["five times the delay", "five times the delay, held"])
def test_a_loop_settles_with_five_times_the_delay(case, scenario):
    [(_, row)] = compare(
        loops.CASES[case](), list(heater.LEARNERS), {scenario: MORE_SCENARIOS[scenario]}
    )
    assert max(result.unsettled for result in row.values()) <= MOST_UNSETTLED


def awkward_loop(random):
    """A servo, a spring, a flexible load or a plant with a zero, under any robust PID."""

    def spread(low, high):
        return np.exp(random.uniform(np.log(low), np.log(high)))

    s = 1j * np.geomspace(1e-4, 3.1, 600)
    while True:
        lag, fast = spread(5, 100), spread(0.125, 0.5)
        num, den = [
            ([1], [lag**2, lag * random.choice([0, spread(0.05, 2)]), 0]),
            ([1], [lag**2, lag * spread(0.03, 2), random.choice([1, 1, -0.3]) * spread(0.1, 3)]),
            (
                [1],
                np.polymul(
                    [lag, spread(0.01, 1)], [(fast * lag) ** 2, fast * lag * spread(0.06, 1), 1]
                ),
            ),
            (
                [lag * spread(0.05, 8), 1],
                np.polymul([lag, spread(0.01, 1)], [lag * spread(0.05, 5), 1]),
            ),
        ][random.integers(4)]
        delay, kp = random.choice([0, lag * spread(0.02, 1)]), spread(0.1, 3)
        ki, kd = kp / lag * spread(0.03, 1.5), random.choice([0, kp * lag * spread(0.1, 3)])
        controller = kp + ki / s + kd * s / (1 + s * (kd / kp / 10 + 0.5))
        loop = controller * np.polyval(num, s) / np.polyval(den, s) * np.exp(-s * (delay + 0.5))
        if abs(1 + loop).min() > 1 / 2.2:
            return nc.plants.TransferFunction(num, den, delay), (kp, ki, kd)


@pytest.mark.parametrize("period", [300, 1500])
def test_adaptive_pid_seldom_harms_plants_outside_its_model(period):
    random, k = np.random.default_rng(period), np.arange(24_000)
    plants, gains = zip(*(awkward_loop(random) for _ in range(1000)), strict=True)
    signals = {"r": 1 - k // period % 2, "load": 0.2 * (k // (1.3 * period) % 2), "noise": 0.003}
    fixed, learnt = (
        nc.simulate(kind.bank(*np.transpose(gains), dt=1), plants, record=False, **signals).iae
        for kind in (nc.PID, nc.AdaptivePID)
    )
    working = fixed < 0.35 * len(k)
    ratios = learnt[working] / fixed[working]
    assert len(ratios) > 300
    assert (ratios > 1.15).mean() < 0.005
    assert ratios.max() < 2


@pytest.mark.parametrize("learner", heater.LEARNERS)
def test_on_the_tclab_heater(learner):
    pytest.importorskip("tclab")
    assert heater.ratio(learner, heater.STARTS["sound PI"]) <= 1.05
    assert heater.ratio(learner, heater.STARTS["PI five times weaker"]) <= 0.4
