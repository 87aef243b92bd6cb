import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal

import nncontrol as nc
from nncontrol.plants import Bilinear, Difference, Example, Pendulum, TransferFunction
from tests.support import assert_close, assert_matches_trace, generators, trace


def response(plant, u, dt=1.0):
    running = plant.start(dt)
    return np.array([running.y, *map(running.step, u[:-1])])


@given(st.integers(0, 6), st.integers(1, 12), st.integers(0, 12), generators)
def test_difference_is_lfilter(delay, nb, na, random):
    b = np.r_[np.zeros(1 + delay), random.normal(size=nb)]
    a = 2 * np.atleast_1d(np.poly(random.uniform(-0.6, 0.6, na)))
    u = random.normal(size=50)
    assert_close(response(Difference(b, a, u0=3, y0=-2), u + 3), signal.lfilter(b, a, u) - 2)


@given(st.integers(1, 6), st.integers(0, 30), st.sampled_from([1e-4, 1, 300]), generators)
def test_transfer_function_is_exact_for_a_dead_time_between_samples(order, quarters, unit, random):
    den = np.poly(-random.uniform(0.2, 5, order))
    num = random.normal(size=random.integers(1, order + 1))
    u = random.normal(size=40)
    fine = np.r_[np.zeros(quarters), np.repeat(u, 4)][:160]
    expected = signal.lsim((num, den), fine, np.arange(160) * 0.05, interp=False)[1][::4]
    scaled = [p * float(unit) ** np.arange(len(p))[::-1] for p in (num, den)]
    plant = TransferFunction(*scaled, delay=quarters * 0.05 * unit)
    assert_close(response(plant, u, 0.2 * unit), expected)


def test_a_high_order_plant_sampled_finely_keeps_its_gain():
    y = response(TransferFunction([1], np.poly([-1] * 8)), np.ones(40_000), 1e-3)
    assert y[-1] == pytest.approx(1, abs=1e-8)


def test_a_direct_term_acts_one_sample_later():
    assert response(TransferFunction([2], [1]), [1, 2, 3]).tolist() == [0, 2, 4]
    assert_close(response(TransferFunction([1, 0], [1, 1]), np.ones(4)), [0, *np.exp([-1, -2, -3])])
    sampled = nc.plants.as_plant(signal.dlti([1, 0], [1, -0.5]))
    assert_close(response(sampled, [1, 0, 0, 0]), [0, 1.5, 0.25, 0.125])


def test_frequency_response():
    z = np.exp(1j * np.array([0.1, 2.0]))
    assert_close(Difference([0, 0, 1], [1, -0.5]).sampled(1).response(z), z**-2 / (1 - 0.5 / z))


@pytest.mark.parametrize(
    ("plant", "name", "dt"),
    [
        (Example("time_varying"), "bp_pid_step", 1),
        (Example("cubic"), "bp_ident", 1),
        (Example("rational"), "rbf_pid", 1),
        (Example("sine"), "rbf_selftune", 1),
        (Pendulum(state=(np.pi / 60, 0)), "adaptive_pendulum", 1e-3),
        (Bilinear(state=(0.15, 0)), "adaptive_sliding", 1e-3),
    ],
)
def test_examples_match_their_traces(plant, name, dt):
    columns = trace(name)["columns"]
    y = response(plant, columns["u"], dt)
    assert_matches_trace(y, np.c_[columns["y"], columns["ydot"]] if y.ndim > 1 else columns["y"])


def test_the_delayed_cubic_matches_its_trace():
    y = response(Example("delayed_cubic"), 0.8 * np.sin(0.01 * np.pi * np.arange(1, 1301)))
    assert_matches_trace(y[900:], trace("bp_offline_model")["columns"]["y"])


def test_the_third_order_example_by_hand():
    y4 = (2 * 1 * 0 + 1) / (1 + 1)
    y5 = (y4 * 2 * 1 * 1 * (1 - 1) + 3) / (1 + 4 + 1)
    y6 = (y5 * y4 * 2 * 3 * (2 - 1) + 0) / (1 + y4**2 + 4)
    assert_close(response(Example("third_order"), [1, 2, 1, 3, 0, 0]), [0, 1, 2, y4, y5, y6])


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: Difference([1, 1], [1, 0.5]), r"b\[0\] must be 0"),
        (lambda: Difference([0, 1], [0, 1]), r"a\[0\] must not be 0"),
        (lambda: Difference([0, np.nan], [1]), r"b\[1\] is nan"),
        (lambda: Difference([0, 1], [1], dt=0.1).start(1), "sampled every 0.1"),
        (lambda: TransferFunction([1, 0, 0], [1, 1]), "higher degree"),
        (lambda: TransferFunction([1], [1, 1], delay=-1), "delay must be at least 0"),
        (lambda: TransferFunction([1], [1, 1], delay=1e12).start(1), "at most 10000000 samples"),
        (lambda: Example("tank"), "must be one of time_varying"),
    ],
)
def test_bad_plants_are_refused(make, cause):
    with pytest.raises(ValueError, match=cause):
        make()


@pytest.mark.parametrize(
    "text",
    [
        "TransferFunction([2.0], [10.0, 1.0], delay=1.5, u0=3.0, y0=20.0)",
        "Difference([0.0, 1.0], [1.0, -0.5], dt=2.0)",
        "Coupled([[TransferFunction([2.0], [10.0, 1.0])]])",
    ],
)
def test_repr_gives_the_whole_plant(text):
    assert repr(eval(text, vars(nc.plants))) == text


def test_arguments_of_the_wrong_shape_are_named():
    with pytest.raises(TypeError, match="delay must be a real number"):
        TransferFunction([1], [1, 1], delay=[1, 2])
    with pytest.raises(ValueError, match="paths must be square"):
        nc.plants.Coupled([TransferFunction([1], [1, 1])] * 2)
