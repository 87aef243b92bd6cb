import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nncontrol as nc
from tests.reference import online_schemes as reference
from tests.support import assert_close, generators, precisions

DT = 0.001
TIME = DT * np.arange(30_000)
WAVE = np.column_stack([np.sin(2 * TIME), 2 * np.cos(2 * TIME), -4 * np.sin(2 * TIME)])
each_form = pytest.mark.parametrize("form", ["lyapunov", "sliding"])
CASES = {
    "pendulum": (nc.plants.Pendulum(state=(0.05, 0)), 0.4, 40, lambda y: 1.46 * math.cos(y)),
    "bilinear": (nc.plants.Bilinear(state=(0.15, 0)), 1.0, 60, 1.0),
}


def late_error(c, plant, r, **options):
    run = nc.simulate(c, plant, r, **options)
    return np.abs(run.y - run.r)[-6000:].mean()


@given(generators, precisions, st.booleans())
def test_against_the_reference(random, dtype, sliding):
    gain, bandwidth = random.choice([-1, 1]) * random.uniform(5, 40), random.uniform(1, 5)
    form = "sliding" if sliding else "lyapunov"
    ours = nc.LyapunovRBF(
        (-1, 1), 0.05, (-1, 1), gain=gain, bandwidth=bandwidth, form=form, dtype=dtype
    )
    theirs = reference.Lyapunov(0.05, gain, bandwidth, sliding)
    samples = [(row[:3], row[3:]) for row in random.uniform(-1, 1, (30, 5))]
    assert_close([ours.step(*s) for s in samples], [theirs.step(*s) for s in samples], dtype)


@each_form
@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("columns", [3, 1])
def test_learning_at_least_halves_the_error(form, case, columns):
    plant, size, limit, gain = CASES[case]
    c = nc.LyapunovRBF((-size, size), DT, (-limit, limit), gain=gain, bandwidth=10, form=form)
    frozen, r = c.copy(), size * WAVE[:, :columns]
    frozen.learning = False
    assert late_error(c, plant, r) < min(0.02 * size, late_error(frozen, plant, r) / 2)


@each_form
@pytest.mark.parametrize("gain", [0.75, 1.46, 2.9])
def test_plain_steps_balance_a_loaded_pendulum_with_a_rough_gain(form, gain):
    c = nc.LyapunovRBF((-0.4, 0.4), 0.01, (-40, 40), gain=gain, bandwidth=10, form=form)
    plant, y = nc.plants.Pendulum(state=(0.2, 0)).start(0.01), 0.2
    for r in np.repeat([0.0, 0.3, -0.1], 500):
        y = plant.step(c.step(r, y) + 3)[0]
    assert y == pytest.approx(-0.1, abs=1e-3)


def test_noise_at_rest_teaches_nothing():
    c = nc.LyapunovRBF((-0.4, 0.4), DT, (-40, 40), gain=1.46, bandwidth=10)
    nc.simulate(c, nc.plants.Pendulum(), 0.0, samples=20_000, noise=0.002)
    assert not c._get("weights").any()


@each_form
@pytest.mark.parametrize("gain", [0.05, 0.1])
@pytest.mark.parametrize("motion", [0, 0.5])
def test_noise_in_the_differenced_speed_does_no_harm(form, gain, motion):
    plant, r = nc.plants.TransferFunction([gain], [1, 0.05, 0]), np.sin(np.arange(100_000) / 30)
    c = nc.LyapunovRBF((-2, 2), 1, (-5, 5), gain=0.05, bandwidth=0.15, form=form)
    frozen = c.copy()
    frozen.learning = False
    errors = [late_error(each, plant, motion * r, noise=0.005) for each in (c, frozen)]
    assert errors[0] < 1.1 * errors[1]


def test_units_and_direction_make_no_difference():
    plain = nc.LyapunovRBF((-1, 1), 0.01, (-5, 5), gain=2, bandwidth=3, form="sliding")
    raw = nc.LyapunovRBF((290, 310), 10, (0, 1), 0.5, gain=-2e-4, bandwidth=3e-3, form="sliding")
    for r, y in zip(WAVE[:3000:10, 0], 0.9 * WAVE[5:3000:10, 0], strict=True):
        u = raw.step(300 + 10 * r, 300 + 10 * y)
        assert 5 - 10 * u == pytest.approx(plain.step(r, y), abs=1e-6)


def test_it_takes_over_without_a_bump():
    c = nc.LyapunovRBF((0, 100), 0.01, (0, 100), 37, gain=2, bandwidth=3)
    assert c.step(55, 55) == 37
    c.track(60)
    assert c.step(55, 55) == pytest.approx(60)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"gain": 0}, "gain must be"),
        ({"gain": math.sin}, "keep its sign"),
        ({"bandwidth": 300}, "at most 0.25 / dt"),
        ({"form": "other"}, "form must be"),
    ],
)
def test_bad_settings_are_refused_by_name(options, message):
    with pytest.raises(ValueError, match=message):
        nc.LyapunovRBF((-1, 1), DT, (-1, 1), **{"gain": 1, "bandwidth": 5} | options)
