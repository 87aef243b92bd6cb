"""No call from Python may crash the process."""

import contextlib
import inspect
import itertools
import threading
import tracemalloc
import warnings

import numpy as np
import pytest

import nncontrol as nc
from tests.specimens import EVERYTHING, PLANT

READ_ONLY = np.ones(3)
READ_ONLY.flags.writeable = False
ODD = [None, "x", 1j, -1, np.nan, 10**400, [], [[1], [1, 2]], np.ones((2, 3, 4), "i1"), READ_ONLY]
CLEAR_ERRORS = (ValueError, TypeError, RuntimeError, OverflowError, IndexError, AttributeError)


def public(thing):
    skipped = {"save", "plot", "textbook", "to_control", "from_data", "from_model"}
    return [name for name in dir(type(thing)) if not name.startswith("_") and name not in skipped]


@pytest.mark.parametrize("name", EVERYTHING)
def test_odd_arguments_raise_or_work(name):
    thing, refused = EVERYTHING[name](float), 0
    calls = [(), *zip(ODD), *itertools.product(ODD, repeat=2)]
    with warnings.catch_warnings(action="ignore"):
        for attribute in public(thing):
            if isinstance(inspect.getattr_static(thing, attribute), property):
                attempts = [(setattr, (thing, attribute, value)) for value in ODD]
            else:
                attempts = [(getattr(thing, attribute), arguments) for arguments in calls]
            for function, arguments in attempts:
                try:
                    function(*arguments)
                except CLEAR_ERRORS:
                    refused += 1
    assert refused > len(calls)
    assert type(thing).__name__ in repr(thing)


@pytest.mark.parametrize("name", EVERYTHING)
def test_an_object_that_was_never_initialised_raises(name):
    cls = type(EVERYTHING[name](float))
    blank = cls.__new__(cls)
    with pytest.raises(RuntimeError, match="never initialised"):
        blank.copy()
    for attribute, arguments in itertools.product(public(blank), [(), (1.0,), (1.0, 1.0)]):
        with contextlib.suppress(*CLEAR_ERRORS):
            getattr(blank, attribute)(*arguments)


def test_a_second_initialisation_is_refused():
    net = nc.MLP([2, 1])
    with pytest.raises(RuntimeError, match="initialised already"):
        net.__init__([50, 50])
    assert net.sizes == [2, 1]


def test_a_controller_in_a_simulation_is_closed_to_other_threads():
    c, done, refusals = nc.PID(1, 0.1, dt=1), threading.Event(), []

    def simulate():
        while not done.is_set():
            nc.simulate(c, PLANT, 1, samples=10**6, record=False)

    worker = threading.Thread(target=simulate)
    worker.start()
    while not refusals:
        try:
            c.step(1.0, 1.0)
        except RuntimeError as error:
            refusals.append(str(error))
    done.set()
    worker.join()
    assert refusals == ["this PID is in use by another thread"]
    assert c.step(1.0, 1.0) == pytest.approx(1, abs=0.5)


def test_hot_calls_allocate_nothing():
    c, net, x, out = nc.NeuronPID(1, 1, dt=1), nc.MLP([40, 50, 40]), np.ones(40), np.ones(40)
    rounds = iter([None] * 1000)
    tracemalloc.start()
    for _ in rounds:
        c.step(1.0, 0.5)
        net.forward(x, out)
        net.learn(x, x)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100
