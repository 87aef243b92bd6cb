import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nncontrol as nc
from nncontrol.controllers.bp_textbook import SIGNALS
from tests.reference.network_textbooks import TextbookBP, TextbookRBF
from tests.support import assert_close, assert_matches_trace, generators, precisions, trace

input_choices = st.lists(st.sampled_from(SIGNALS), min_size=1, unique=True)


def assert_run_matches(run, columns):
    assert_matches_trace(run.y, columns["y"])
    assert_matches_trace(run.u, columns["u"])
    assert_matches_trace(run.gains, np.column_stack([columns[f"K_{term}"] for term in "PID"]))


@pytest.mark.parametrize("name", ["bp_pid_step", "bp_pid_sine"])
def test_bp_traces(name):
    book = trace(name)
    params, start = book["params"], book["initial"]
    c = nc.BPPID.textbook(
        params["eta"], params["alpha"], (start["W1"], start["W2"]), limits=(-10, 10)
    )
    run = nc.simulate(c, nc.plants.Example("time_varying"), book["columns"]["r"])
    assert_run_matches(run, book["columns"])
    assert_matches_trace(c.weights[0], book["final"]["W1"])
    assert_matches_trace(c.weights[1], book["final"]["W2"])


@pytest.mark.parametrize("name", ["rbf_pid", "rbf_pid_spread"])
def test_rbf_traces(name):
    book = trace(name)
    params, start = book["params"], book["initial"]
    c = nc.RBFPID.textbook(
        start["gains"], params["eta_gain"], centres=start["c"], widths=start["b"],
        weights=start["w"], rate=params["eta"], momentum=params["alpha"],
        second_momentum=params["beta"],
    )  # fmt: skip
    run = nc.simulate(c, nc.plants.Example("rational"), book["columns"]["r"])
    assert_run_matches(run, book["columns"])
    assert_matches_trace(c.slope, book["columns"]["J"][-1])
    for ours, key in ((c.centres, "c"), (c.widths, "b"), (c.weights, "w")):
        assert_matches_trace(ours, book["final"][key])


@given(st.integers(1, 20), input_choices, st.floats(0, 0.5), precisions, generators)
def test_bp_matches_the_reference(hidden, inputs, momentum, dtype, random):
    weights = (
        random.uniform(-0.5, 0.5, (hidden, len(inputs))),
        random.uniform(-0.5, 0.5, (3, hidden)),
    )
    settings = {"rate": 0.2, "momentum": momentum, "weights": weights, "limits": (-2, 2)}
    settings |= {"inputs": inputs, "input_scale": 0.7}
    ours, reference = nc.BPPID.textbook(dtype=dtype, **settings), TextbookBP(**settings)
    samples = random.normal(0, 0.3, (30, 2))
    assert_close([ours.step(*s) for s in samples], [reference.step(*s) for s in samples], dtype)
    assert_close(ours.weights[0], reference.w1, dtype)
    assert_close(ours.weights[1], reference.w2, dtype)


@given(st.integers(1, 20), st.floats(0, 0.3), st.floats(0, 0.1), precisions, generators)
def test_rbf_matches_the_reference(hidden, momentum, second_momentum, dtype, random):
    settings = {
        "gains": random.uniform(0, 0.3, 3),
        "rates": random.uniform(0, 0.5, 3),
        "limits": (-2, 2),
        "centres": random.uniform(-1, 1, (hidden, 3)),
        "widths": random.uniform(1, 2, hidden),
        "weights": random.uniform(-0.5, 0.5, hidden),
        "rate": 0.05,
        "momentum": momentum,
        "second_momentum": second_momentum,
    }
    ours, reference = nc.RBFPID.textbook(dtype=dtype, **settings), TextbookRBF(**settings)
    samples = random.normal(0, 0.3, (30, 2))
    assert_close([ours.step(*s) for s in samples], [reference.step(*s) for s in samples], dtype)
    assert_close(ours.gains, reference.gains, dtype)


@pytest.mark.parametrize("law", [nc.BPPID.textbook, nc.RBFPID.textbook])
def test_freezing_holds_the_weights_and_reset_restores_them(law):
    c, plant, r = law(), nc.plants.Example("rational"), np.repeat([0.5, -0.5], 50)
    first = nc.simulate(c, plant, r)
    c.learning = False
    learnt = np.concatenate(c.weights, axis=None)
    nc.simulate(c, plant, r)
    np.testing.assert_array_equal(np.concatenate(c.weights, axis=None), learnt)
    c.learning = True
    c.reset()
    np.testing.assert_array_equal(nc.simulate(c, plant, r).u, first.u)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: nc.BPPID.textbook(inputs=("r", "x")), "each input must be one of"),
        (lambda: nc.BPPID.textbook(inputs=("r", "r")), "different names"),
        (lambda: nc.BPPID.textbook(hidden=0), "hidden must be from 1"),
        (lambda: nc.BPPID.textbook(weights=(np.ones((5, 3)), np.ones((3, 5)))), r"\(5, 4\)"),
        (lambda: nc.RBFPID.textbook(widths=0), "widths must be above 0"),
        (lambda: nc.RBFPID.textbook(gains=(1, -1, 0)), "gains must be at least 0"),
        (lambda: nc.RBFPID.textbook(widths=[1, 2], weights=[1, 2, 3]), r"weights.*\(2,\)"),
    ],
)
def test_bad_settings_are_refused(make, message):
    with pytest.raises(ValueError, match=message):
        make()
