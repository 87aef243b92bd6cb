import numpy as np
from hypothesis import given
from hypothesis import strategies as st

import nncontrol as nc
from tests.reference.pid import Loop
from tests.support import assert_close, generators, precisions

gain = st.just(0.0) | st.floats(0.01, 5)
loop_settings = st.fixed_dictionaries(
    {"kp": gain, "ki": gain, "kd": gain, "dt": st.floats(0.01, 1), "u0": st.floats(-3, 3)},
    optional={
        "limits": st.tuples(st.floats(-4, -0.5), st.floats(0.5, 4)),
        "wrap": st.floats(2, 7),
        "setpoint_weight": st.floats(0, 1),
        "derivative_weight": st.floats(0, 1),
        "derivative_filter": st.just(0.0) | st.floats(0.01, 2),
        "rate_limit": st.floats(0.1, 10),
    },
)


@given(loop_settings, precisions, generators, st.booleans())
def test_matches_the_reference(settings, dtype, random, uneven):
    ours, reference = nc.PID(**settings, dtype=dtype), Loop(**settings)
    samples = [
        (
            r,
            y,
            {"dt": settings["dt"] * random.choice([0, 0.7, 1.2, 50]), "feedforward": f}
            if uneven
            else {},
        )
        for r, y, f in random.normal(size=(60, 3))
    ]
    expected = [reference.step(r, y, **extra) for r, y, extra in samples]
    assert_close([ours.step(r, y, **extra) for r, y, extra in samples], expected, dtype)


def test_first_outputs_worked_by_hand():
    c = nc.PID(2, 1, 0.5, dt=0.1, u0=3)
    assert_close(c.step(1, 0), 3 + 2 + 0.1)
    rate = -0.2 / (0.025 + 0.1)
    assert_close(c.step(1, 0.2), 3 + 1.6 + 0.18 + 0.5 * rate)
    assert_close(c.terms, (1.6, 3.18, 0.5 * rate))


def test_a_float_integral_keeps_increments_below_its_rounding():
    c = nc.PID(0, 1, dt=1e-4, u0=1000, dtype=np.float32)
    still = nc.plants.Difference([0], [1])
    assert abs(nc.simulate(c, still, 0.01, samples=100_000).u[-1] - 1000.1) < 1e-4


def test_float_limits_are_rounded_inwards():
    c = nc.PID(1, dt=1, limits=(-0.1, 0.1), dtype=np.float32)
    assert 0.0999 < c.step(5, 0) <= 0.1
    assert -0.0999 > c.step(-5, 0) >= -0.1


def test_repr_shows_the_settings():
    assert (
        repr(nc.PID(2, 1, dt=0.1, limits=(0, 1))) == "PID(kp=2, ki=1, kd=0, dt=0.1, limits=(0, 1))"
    )
