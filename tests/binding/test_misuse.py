"""No call from Python may crash the process."""

import contextlib
import inspect
import itertools
import pickle
import threading
import tracemalloc
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import nncontrol as nc
from tests.specimens import EVERYTHING, PLANT

READ_ONLY = np.ones(3)
READ_ONLY.flags.writeable = False
ODD = [None, "x", 1j, -1, np.nan, 10**400, [], [[1], [1, 2]], np.ones((2, 3, 4), "i1"), READ_ONLY]
CALLS = [(), *zip(ODD), *itertools.product(ODD, repeat=2)]
CLEAR_ERRORS = (ValueError, TypeError, RuntimeError, OverflowError, IndexError, AttributeError)


def public(thing):
    skipped = {"save", "plot", "textbook", "to_control", "from_data", "from_model"}
    return [name for name in dir(type(thing)) if not name.startswith("_") and name not in skipped]


def refusals_of(thing):
    refused = 0
    with warnings.catch_warnings(action="ignore"):
        for attribute in public(thing):
            if isinstance(inspect.getattr_static(thing, attribute), property):
                attempts = [(setattr, (thing, attribute, value)) for value in ODD]
            else:
                attempts = [(getattr(thing, attribute), arguments) for arguments in CALLS]
            for function, arguments in attempts:
                try:
                    function(*arguments)
                except CLEAR_ERRORS:
                    refused += 1
    return refused


@pytest.mark.parametrize("name", EVERYTHING)
def test_odd_arguments_raise_or_work(name):
    thing = EVERYTHING[name](float)
    assert refusals_of(thing) > len(CALLS)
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


@pytest.mark.parametrize("name", ["PID", "NeuronPID", "BPPID", "RBFPID", "AdaptivePID"])
def test_odd_arguments_to_a_bank_raise_or_work(name):
    assert refusals_of(getattr(nc, name).bank([1.0, 2.0, 3.0], 0.1, dt=1, limits=(-5, 5)))


@pytest.mark.parametrize("size", [-1, 0, 2**31, 10**30])
@pytest.mark.parametrize(
    "make",
    [
        lambda n: nc.MLP([2, n, 1]),
        lambda n: nc.RBF.from_range(0, 1, units=n),
        lambda n: nc.BPPID(1, 1, dt=1, hidden=n),
        lambda n: nc.PID.bank(1, 1, dt=1, loops=n),
        lambda n: nc.simulate(nc.PID(1, dt=1), PLANT, 1.0, samples=n),
        lambda n: nc.Competitive(2, n),
        *(nc.RLS, nc.Perceptron, nc.Unit, nc.Hopfield, nc.Boltzmann),
    ],
)
def test_absurd_sizes_are_refused(make, size):
    with pytest.raises(ValueError, match=str(size)):
        make(size)


def test_a_networks_output_may_overlap_its_input_but_not_be_read_only():
    net, values = nc.MLP([3, 3]), np.arange(4.0)
    expected = net.forward(values[:3])
    np.testing.assert_array_equal(net.forward(values[:3], values[1:]), expected)
    with pytest.raises(ValueError, match="out must be a writable"):
        net.forward(values[:3], READ_ONLY)


def test_one_bank_and_one_network_survive_several_threads():
    bank, net = nc.BPPID.bank(1, 0.1, dt=1, limits=(-5, 5), loops=5000), nc.MLP([3, 20, 1])
    x = np.random.default_rng(0).normal(size=(2000, 3))
    calls = [
        *(lambda: bank.step(1.0, 0.5), bank.reset, bank.copy, lambda: pickle.dumps(bank)),
        lambda: nc.simulate(bank, PLANT, 1.0, samples=5, threads=2),
        *(lambda: net.fit(x, x[:, 0], 1, method="sweep"), lambda: net.predict(x)),
        lambda: net.learn(x[0], 0.0),
    ]

    def attempt(call):
        try:
            call()
        except RuntimeError as error:
            return str(error).partition(" is ")[2]

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(attempt, calls * 10)) <= {None, "in use by another thread"}
    assert np.all(np.abs(bank.step(1.0, 0.5)) <= 5)
    assert np.isfinite(net.predict(x)).all()


def test_a_masked_value_is_a_lost_sample():
    y = np.ma.array([7.0, 0.5], mask=[True, False])
    c, bank, net = nc.PID(1, dt=1), nc.PID.bank(1, dt=1, loops=2), nc.RLS(2)
    assert [c.step(1, y[0]), c.step(1, y[:1]), c.step(1, y[1:])] == [0, 0, 0.5]
    assert bank.step(1, y).tolist() == [0, 0.5]
    assert np.isnan(net.learn(y, 1.0))
    with pytest.raises(ValueError, match=r"X\[0, 0\] is nan"):
        net.fit(y[None], [1.0])


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: nc.PID.bank([1, 2, 3], [1, 2], dt=1), r"'kp': \(3,\), 'ki': \(2,\)"),
        (lambda: nc.PID.bank(1, dt=1, limits=([0, 0], [1, 2, 3])), "'low'.*'high'"),
        (lambda: setattr(nc.PID.bank(1, dt=1, loops=3), "gains", ([1, 2], 0, 0)), "'kp'.*'loops'"),
        (lambda: setattr(nc.PID(1, dt=1), "gains", 5), "gains must be"),
        (lambda: nc.PID(1, dt=1, gain_bounds=5), "gain_bounds must be"),
        (lambda: nc.PID(1, dt=1).step(1, np.complex64(1j)), "y must be a real number"),
        (lambda: nc.MLP([2, 3, 1], None), "activation must be one of"),
        (lambda: nc.simulate(nc.PID(1, dt=1), nc.plants.Pendulum, [1.0]), "not the class"),
    ],
)
def test_errors_name_the_argument(call, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        call()
