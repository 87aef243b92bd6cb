import ast
import json

import numpy as np
import pytest
from scipy.signal import cont2discrete

import nncontrol as nc
from nncontrol.plants import Difference, TransferFunction
from nncontrol.workflows.verification import Case
from nncontrol.workflows.verification.search import Search
from nncontrol.workflows.verification.variation import varied
from tests.specimens import CONTROLLERS, PLANT

# Under a PI that cancels its lag, the loop is k exp(-L s) / s with k = 0.4: its gain margin is
# pi / (2 k L) and its delay margin pi / (2 k) - L, where L includes half a sample.
LAGGED = TransferFunction([1], [10, 1], delay=1)
DELAY = 1.05
BOOK_PLANT = Difference([0, 0.1, 0.632], [1, -0.368, -0.26])


def pi(sign=1, **settings):
    return nc.PID(4 * sign, 0.4 * sign, dt=0.1, **settings)


@pytest.mark.parametrize(("reach", "limits"), [(1.06, None), (10, (-10, 10))])
def test_it_finds_the_delay_margin(reach, limits):
    margin = np.pi / 0.8 - DELAY
    result = nc.verify(pi(limits=limits), LAGGED, extra_delay=(0, reach * margin), cases=32)
    assert result.counterexample.extra_delay == pytest.approx(margin, rel=0.05)
    assert list(result.violations) == ["bounded"]
    assert nc.verify(pi(limits=limits), LAGGED, extra_delay=(0, 0.95 * margin), cases=32)


def test_it_shrinks_away_all_that_does_not_matter():
    noisy = {"noise": 0.01, "dropouts": 0.1, "spikes": 0.2, "load": 0.5, "ripple": 0.1}
    result = nc.verify(pi(), LAGGED, gain=(0.5, 8), sudden=True, cases=32, **noisy)
    assert result.counterexample.as_dict().keys() == {"setpoints", "hold", "gain"}
    assert len(result.counterexample.setpoints) == 1
    assert result.counterexample.gain == pytest.approx(np.pi / (0.8 * DELAY), rel=0.05)


@pytest.mark.parametrize("rule", ["supervised_hebb", "hebb"])
def test_it_finds_the_instability_of_the_textbook_hebb_rules(rule):
    controller = nc.NeuronPID.textbook(rule=rule)
    result = nc.verify(controller, BOOK_PLANT, cases=32)
    assert "bounded" in result.violations
    assert np.nanmax(np.abs(result.replay().y)) > 100
    controller.learning = False
    assert nc.verify(controller, BOOK_PLANT, cases=32)


def test_the_reported_line_replays_and_the_controller_is_untouched():
    controller, options = nc.NeuronPID(4, 0.4, dt=0.1), {"noise": 0.05, "effort": 30, "cases": 16}
    result = nc.verify(controller, LAGGED, **options)
    with pytest.raises(AssertionError, match="the actuator travels") as raised:
        result.check()
    line = str(raised.value).partition("case=")[2].splitlines()[0]
    assert ast.literal_eval(line) == json.loads(line)
    again = nc.verify(controller, LAGGED, case=json.loads(line), **options)
    assert (again.violations, again.runs) == (result.violations, 1)
    np.testing.assert_array_equal(again.replay().u, result.replay().u)
    assert (controller.gains, controller.output) == ((4, 0.4, 0), 0)
    assert len(result.plot()) >= 2


def test_a_pass_says_what_was_searched_and_claims_no_proof():
    result = nc.verify(pi(), LAGGED, gain=(0.5, 1.2), load=0.2, overshoot=0.2, cases=16)
    result.check()
    assert result.counterexample is None
    assert result.runs > 16
    assert 0 < result.worst["overshoot"] < 0.2
    for words in ("not a proof", "gain 0.5 to 1.2", "load -0.2 to 0.2"):
        assert words in str(result)


def test_the_aimed_search_gets_further_than_the_wide_pass(monkeypatch):
    searches, run = [], Search.run
    monkeypatch.setattr(Search, "run", lambda self, n: searches.append(self) or run(self, n))
    ranges = {"gain": (1, 2), "lag": (1, 2), "extra_delay": (0, 1), "drift": (1, 2), "load": 0.3}
    for seed in range(4):
        slow = nc.PID(0.5, 0.05, dt=0.2)
        nc.verify(slow, LAGGED, bounded=False, overshoot=9, steps=1, cases=24, seed=seed, **ranges)
    gains = [
        max(o.severity for o in s.alone.values()) / max(o.severity for o in s.wide)
        for s in searches
    ]
    assert np.median(gains) > 1.02


def test_figures_are_those_of_a_run():
    controller = pi(limits=(-3, 3))
    run = nc.simulate(controller.copy(), TransferFunction([2], [10, 1], 1), 1.0, samples=900)
    bounds = {"overshoot": 1, "settling_time": 1, "effort": 1}
    case = {"setpoints": [1], "hold": 900, "gain": 2}
    result = nc.verify(controller, LAGGED, case=case, **bounds)
    assert result.worst == pytest.approx({name: getattr(run, name) for name in bounds})
    assert list(result.violations) == ["settling_time", "effort"]


def test_what_is_left_of_a_load_is_not_taken_for_overshoot():
    case = {"setpoints": [1, 1.2], "hold": 200, "loads": [3]}
    result = nc.verify(pi(), LAGGED, overshoot=0.2, case=case)
    assert result.replay().y[200] > 1.25
    assert result


def test_a_controller_is_compared_with_its_baseline_in_the_same_case():
    weak, options = nc.PID(1, 0.1, dt=0.1), {"noise": 0.01, "load": 0.1, "cases": 8}
    assert "worse_by" in nc.verify(weak, LAGGED, baseline=pi(), **options).violations
    assert nc.verify(pi(), LAGGED, baseline=weak, **options)
    assert nc.verify(pi(), LAGGED, worse_by=1.1, **options).worst["worse_by"] == pytest.approx(1)


def test_the_wrong_sign_is_found_even_if_limits_keep_it_bounded():
    result = nc.verify(pi(-1, limits=(-5, 5)), LAGGED, cases=8)
    assert "limit" in result.violations["bounded"]
    assert nc.verify(pi(limits=(-0.5, 0.5)), LAGGED, setpoints=(-2, 2), cases=8)


def test_a_slow_or_offset_loop_is_not_called_unstable():
    assert nc.verify(nc.PID(2, dt=0.1), LAGGED, load=1, cases=8)
    assert nc.verify(nc.PID(0.5, 0.05, dt=0.1), LAGGED, gain=(0.01, 1), load=1, cases=16)
    assert nc.verify(nc.PID(1, 0.1, dt=0.2), TransferFunction([1], [1, 0]), gain=0.005, cases=8)


def test_an_angle_is_judged_the_short_way_round():
    controller, shaft = nc.PID(1, dt=0.1, wrap=360), TransferFunction([1], [1, 0])
    assert nc.verify(controller, shaft, setpoints=(0, 350), settling_time=5, cases=8)


def test_the_gain_acts_about_the_operating_point():
    warm = TransferFunction([1], [10, 1], 1, u0=40, y0=300)
    case = Case((1,), 300, gain=1.5, onset=0.3, drift=0.5, drift_span=0.5, lag=2, loads=(0.2,))
    plain = nc.verify(pi(), LAGGED, case=case).replay()
    shifted = nc.verify(pi(u0=40), warm, case=case.as_dict() | {"setpoints": [301]}).replay()
    np.testing.assert_allclose(shifted.y - 300, plain.y, atol=1e-9)
    assert plain.u[-1] == pytest.approx(1 / 0.75 - 0.2, rel=1e-3)


def test_a_function_of_parameters_can_be_the_plant():
    def plant(dead_time):
        return TransferFunction([1], [10, 1], dead_time)

    result = nc.verify(pi(), plant, parameters={"dead_time": (0, 6)}, cases=16)
    assert result.case.parameters["dead_time"] == pytest.approx(np.pi / 0.8, rel=0.05)


def test_an_identified_model_can_be_the_plant():
    u = nc.signals.random_steps(400, 0, 100)
    heater = Difference([0, 0, 0.05], [1, -0.9], y0=20).start()
    y = [20, *map(heater.step, u[:-1])]
    model = nc.identify(u, y, dt=1, structure="first_order")
    controller = nc.tune(model, limits=(0, 100))
    assert nc.verify(controller, model, gain=(0.8, 1.2), lag=(0.8, 1.2), cases=8)
    case = nc.verify(controller, model, extra_delay=(0, 30), cases=16).counterexample
    assert case.extra_delay == pytest.approx(controller.margins.delay_margin, abs=1)


@pytest.mark.parametrize("name", CONTROLLERS)
def test_every_controller_can_be_run_in_a_search(name):
    result = nc.verify(CONTROLLERS[name](float), PLANT, bounded=False, effort=1e9, cases=3, steps=1)
    assert result.worst["effort"] > 0.1


@pytest.mark.parametrize("den", [[50, 15, 1], [50, 2, 1], [5, 1, 0]])
def test_a_sampled_plant_varies_as_the_continuous_one_does(den):
    b, a, _ = cont2discrete(([1], den), 0.1)
    plants = TransferFunction([1], den), Difference(np.append(0, b[0, 1:]), a)
    running = [varied(plant, 0.1, 2, 3, 0.7).start(0.1) for plant in plants]
    exact, sampled = np.array([[plant.step(1) for plant in running] for _ in range(600)]).T
    np.testing.assert_allclose(sampled, exact, atol=0.002 * exact.max())
    assert not exact[:7].any()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"gain": (2, 1)}, "gain must have low <= high"),
        ({"lag": (0, 1)}, "lag is a factor above 0"),
        ({"drift": (1, 2, 3)}, "drift must be"),
        ({"extra_delay": (-2, 0)}, "extra_delay must be at least -1"),
        ({"extra_delay": (0, 1e12)}, "hold, in samples"),
        ({"noise": np.nan}, "noise must be finite"),
        ({"dropouts": 5}, "dropouts must be a share"),
        ({"overshoot": -1}, "overshoot must be"),
        ({"bounded": False}, "nothing to verify"),
        ({"setpoints": 0}, "where the plant rests"),
        ({"settling_time": 10, "hold": 10}, "hold must be at least"),
        ({"baseline": nc.PID(1, dt=1)}, "baseline has dt"),
        ({"baseline": nc.PID.bank([1, 2], dt=0.1)}, "one controller"),
        ({"parameters": {"a": (1, 2)}}, "must be a function"),
        ({"case": {"setpoints": [1], "hold": 0}}, "hold must be from"),
        ({"case": {"setpoints": [1], "hold": 99, "gain": 0}}, "gain must be"),
        ({"case": {"setpoints": [1], "hold": 99, "gian": 2}}, "gian"),
    ],
)
def test_bad_input_is_refused_by_name(options, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        nc.verify(pi(), LAGGED, **options)


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("limits", [(0, None), (None, 0), (4, 20), (3, None), (-9, -5)])
def test_the_usual_setpoints_are_within_the_actuators_reach(limits, sign):
    plant = nc.plants.TransferFunction([2 * sign], [10, 1], delay=1)
    pid = nc.PID(sign, 0.1 * sign, dt=0.5, limits=limits)
    nc.verify(pid, plant, settling_time=200, cases=8, steps=4).check()
