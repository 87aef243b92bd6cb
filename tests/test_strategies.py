import numpy as np
import pytest
from hypothesis import find, given

import nncontrol as nc
from nncontrol import strategies


@given(strategies.second_order((-3, -2), (10, 100), (0.2, 0.5), (1, 4)))
def test_plants_stay_within_their_ranges(plant):
    lag = np.sqrt(plant.den[0])
    assert -3 <= plant.num[0] <= -2
    assert 10 <= lag <= 100
    assert 0.2 - 1e-9 <= plant.den[1] / (2 * lag) <= 0.5 + 1e-9
    assert 1 <= plant.delay <= 4


@given(
    strategies.first_order(time_constant=(5, 20), delay=(0, 1)),
    strategies.steps(400, (2, 3), changes=3, least_hold=100),
    strategies.sensor_errors(400, noise=0.001, dropouts=0.2, spikes=0.01),
)
def test_signals_go_straight_into_simulate(plant, r, errors):
    controller = nc.PID(1, 0.2, dt=1)
    run = nc.simulate(controller, plant, r, noise=errors)
    assert set(np.flatnonzero(np.diff(r))) <= {99, 199, 299}
    assert controller.faults == np.isnan(errors).sum()
    assert abs(run.y[-1] - r[-1]) < 0.05


def test_strategies_shrink_to_the_plainest_value_that_fails():
    nominal = nc.plants.TransferFunction([2], [10, 1], 1)
    family = strategies.variations(nominal, (0.5, 2), (0.5, 2), (-1, 5))
    plant = find(family, lambda plant: plant.delay >= 3)
    assert (plant.num.tolist(), plant.den.tolist()) == ([2], [10, 1])
    assert plant.delay == pytest.approx(3, abs=0.01)
    assert find(strategies.integrating(), lambda _: True).den.tolist() == [1, 1, 0]
    assert not find(strategies.steps(9), lambda _: True).any()
    assert not find(strategies.sensor_errors(9, 1, 0.5, 1), lambda _: True).any()
