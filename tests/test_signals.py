import numpy as np
import pytest

import nncontrol as nc

SIGNALS = [nc.signals.prbs, nc.signals.random_steps, nc.signals.chirp, nc.signals.multisine]


@pytest.mark.parametrize("signal", SIGNALS)
@pytest.mark.parametrize("n", [4, 37, 1000])
def test_length_and_range(signal, n):
    u = signal(n, 20, 80)
    assert u.shape == (n,)
    assert 20 <= u.min() <= u.max() <= 80
    assert n < 1000 or np.ptp(u) > 50


@pytest.mark.parametrize("signal", [each for each in SIGNALS if each is not nc.signals.chirp])
def test_a_seed_repeats(signal):
    np.testing.assert_array_equal(signal(200, seed=3), signal(200, seed=3))
    assert not np.array_equal(signal(200, seed=3), signal(200, seed=4))


def test_prbs_is_white_and_held():
    u = nc.signals.prbs(3 * 127, hold=3)
    bits = u[::3]
    np.testing.assert_array_equal(u, np.repeat(bits, 3))
    assert {bits @ np.roll(bits, shift) for shift in range(1, 127)} == {-1}


def test_steps_are_held_within_their_bounds():
    changes = np.flatnonzero(np.diff(nc.signals.random_steps(3000, hold=(4, 7))))
    assert set(np.diff(changes)) == {4, 5, 6, 7}


def test_chirp_sweeps_its_band():
    u = nc.signals.chirp(20_000, band=(2, 20), dt=0.001)
    periods = np.diff(np.flatnonzero((u[:-1] <= 0) & (u[1:] > 0))) * 0.001
    assert (1 / periods[0], 1 / periods[-1]) == pytest.approx((2, 20), rel=0.05)


def test_multisine_is_flat_in_its_band_and_empty_outside():
    size = np.abs(np.fft.rfft(nc.signals.multisine(1000, band=(5, 20), dt=0.001)))
    np.testing.assert_allclose(size[5:21], size[5])
    assert np.r_[size[1:5], size[21:]].max() < 1e-9


@pytest.mark.parametrize(
    ("signal", "arguments", "cause"),
    [
        (nc.signals.prbs, {"n": 0}, "n must be from 1"),
        (nc.signals.prbs, {"low": 2}, "low < high"),
        (nc.signals.random_steps, {"hold": (9, 3)}, "longest hold"),
        (nc.signals.chirp, {"band": (1, 60), "dt": 0.01}, r"1 / \(2 dt\) = 50"),
        (nc.signals.multisine, {"band": (0.011, 0.012)}, "raise n"),
    ],
)
def test_bad_settings_are_named(signal, arguments, cause):
    with pytest.raises(ValueError, match=cause):
        signal(**{"n": 100, **arguments})
