import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nncontrol as nc
from nncontrol.controllers.neuron_textbook import RULES, TextbookNeuronPID
from tests.reference.neuron_textbook import TextbookNeuron
from tests.support import assert_close, assert_matches_trace, generators, precisions, trace

PLANT = nc.plants.Difference([0, 0.1, 0.632], [1, -0.368, -0.26])


@pytest.mark.parametrize("name", ["hebb", "delta", "supervised", "improved", "unnormalised"])
def test_traces(name):
    book = trace(f"neuron_{name}")
    params, columns = book["params"], book["columns"]
    rule = params["rule"].replace("supervised", "supervised_hebb")
    c = TextbookNeuronPID(
        params["K"], params["eta"], book["initial"]["w"], rule, normalise=params["normalise"]
    )
    run = nc.simulate(c, PLANT, columns["r"])
    weights = np.column_stack([columns[f"w_{term}"] for term in "PID"])
    divisor = np.abs(weights).sum(axis=1, keepdims=True) if params["normalise"] else 1
    assert_matches_trace(run.y, columns["y"])
    assert_matches_trace(run.u, columns["u"])
    assert_matches_trace(run.gains, params["K"] * weights / divisor)
    assert_matches_trace(c.weights, weights[-1])


def test_quadratic_trace():
    book = trace("neuron_quadratic")
    params, columns, u0 = book["params"], book["columns"], book["initial"]["u0"]
    c = TextbookNeuronPID(
        params["K"], params["eta"], book["initial"]["w"], "quadratic", (-10, 10),
        error_cost=params["P"], effort_cost=params["Q"], first_response=params["b0"], u0=u0,
    )  # fmt: skip
    ys, us = [0.0, 0.0], [0.0] * 6 + [u0]
    for k, r in enumerate(columns["r"], 1):
        ys.append(0.368 * ys[-1] + 0.26 * ys[-2] + us[-6] + 0.632 * us[-7] + 0.1 * (k == 100))
        us.append(c.step(r, ys[-1]))
    assert_matches_trace(ys[2:], columns["y"])
    assert_matches_trace(us[7:], columns["u"])


@pytest.mark.parametrize("name", ["decouple_10", "decouple_01"])
def test_decoupling_traces(name):
    book = trace(name)
    params, columns = book["params"], book["columns"]
    starts = zip(params["K"], book["initial"]["w"], strict=True)
    loops = nc.multi_loop([TextbookNeuronPID(K, params["eta"], w) for K, w in starts])
    run = nc.simulate(loops, nc.plants.Example("two_loop"), np.c_[columns["r1"], columns["r2"]])
    assert_matches_trace(run.y, np.c_[columns["y1"], columns["y2"]])
    assert_matches_trace(run.u, np.c_[columns["u1"], columns["u2"]])
    assert_matches_trace(loops.weights.T, book["final"]["w"])


@pytest.mark.parametrize("rule", RULES)
@given(
    st.fixed_dictionaries(
        {
            "gain": st.floats(-1, 1),
            "rates": st.tuples(*[st.floats(0, 0.2)] * 3),
            "limits": st.just((-2, 2)),
        },
        optional={
            "normalise": st.booleans(),
            "leak": st.floats(0, 0.05),
            "slope": st.sampled_from([1, -1, 0]),
            "error_cost": st.floats(0, 2),
            "effort_cost": st.floats(0, 1),
            "u0": st.floats(-1, 1),
        },
    ),
    precisions,
    generators,
)
def test_matches_the_reference(rule, settings, dtype, random):
    settings["weights"] = random.uniform(0.5, 1, 3) * random.choice([-1, 1], 3)
    if settings.get("slope") == 0:
        settings["gain"] = (
            0.3  # the sign of a change in u that is lost in rounding is anyone's guess
        )
    ours, reference = (
        TextbookNeuronPID(rule=rule, dtype=dtype, **settings),
        TextbookNeuron(rule=rule, **settings),
    )
    samples = random.normal(0, 0.3, (30, 2))
    assert_close([ours.step(*s) for s in samples], [reference.step(*s) for s in samples], dtype)
    assert_close(ours.weights, reference.w, dtype)


def test_zero_weights_divide_by_nothing():
    c = TextbookNeuronPID(weights=(0, 0, 0))
    assert c.step(1, 0) == 0
    assert c.gains == (0, 0, 0)
