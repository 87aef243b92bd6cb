import os
import signal
import threading
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import nncontrol as nc
from benchmarks.identification import plants, short_records


def steps(n, seed=0, hold=(1, 10)):
    return nc.signals.random_steps(n, hold=hold, seed=seed)


def noise(n, size, seed=0):
    return size * np.random.default_rng(seed).normal(size=n)


def relative_error(model, u, y, known=10):
    return np.sqrt(np.mean((model.simulate(u, y[:known]) - y) ** 2)) / np.std(y)


def lag(u, delay=3):
    return lfilter([0] * delay + [2], [1, -0.5], u)


@pytest.mark.parametrize("delay", [0, 1, 3, 60])
def test_a_noise_free_lag_is_found_exactly(delay):
    u = steps(400)
    model = nc.identify(u[50:], lag(u, delay)[50:])
    assert model.delay == delay
    assert model.summary.equation == f"y(k) = 0.5 y(k-1) + 2 u(k-{delay})".replace("-0", "")
    np.testing.assert_allclose(model.narx().bypass, [[0.5, 2]], atol=1e-9)


def test_no_lag_crosses_the_join_of_two_experiments():
    us = [steps(n, seed) for seed, n in enumerate((80, 55, 130))]
    model = nc.identify([u[30:] for u in us], [lag(u)[30:] for u in us])
    assert model.summary.equation == "y(k) = 0.5 y(k-1) + 2 u(k-3)"


def test_a_list_of_many_short_arrays_is_experiments_and_not_rows():
    us = [noise(12, 1, seed) for seed in range(20)]
    model = nc.identify(us, [lag(u, 1) for u in us])
    assert model.summary.equation == "y(k) = 0.5 y(k-1) + 2 u(k-1)"


def test_a_misread_sample_is_noted_and_does_no_harm():
    u = steps(200)
    summary = nc.identify(u, np.where(np.arange(200) == 90, -127, lag(u)), hidden=0).summary
    assert summary.gain == pytest.approx(4, rel=0.01)
    assert "1 lone sample" in str(summary)


def test_an_inverse_response_is_not_taken_for_dead_time():
    plant, hold = plants.SHORT["inverse response"]
    u = steps(250, hold=(2, hold))
    assert nc.identify(u[100:], plant(u)[100:] + noise(150, 0.05), hidden=0).delay == 1


def test_units_do_not_matter():
    u = steps(200)
    y = lag(u) + noise(200, 0.2)
    plain, raw = nc.identify(u, y), nc.identify(1e-6 * (u + 3), 1e5 + 100 * y)
    run = (raw.simulate(1e-6 * (u + 3), 1e5 + 100 * y[:5]) - 1e5) / 100
    np.testing.assert_allclose(run, plain.simulate(u, y[:5]), atol=1e-5)


@pytest.mark.parametrize("before", [0, 1, 40])
def test_a_step_test_gives_gain_lag_and_dead_time(before):
    t = np.arange(-before, 400) * 0.5
    y = 21 + 0.6 * 50 * (1 - np.exp(-np.maximum(t - 7.5, 0) / 40)) + noise(len(t), 0.1)
    summary = nc.identify(np.where(t >= 0, 50, 0), y, dt=0.5).summary
    assert summary.structure == "first_order"
    found = summary.gain, *summary.time_constants, summary.dead_time
    assert found == pytest.approx((0.6, 40, 7.5), rel=0.04)
    assert ("step test from u = 0" in str(summary)) == (before == 0)


def test_an_integrating_plant():
    def plant(u):
        return lfilter([0, 0, 0.02], np.poly([1, 0.8]), u - 0.1)

    model = nc.identify(steps(500), plant(steps(500)) + noise(500, 0.01))
    assert (model.structure, model.summary.gain) == ("integrating", None)
    assert relative_error(model, steps(500, 1), plant(steps(500, 1))) < 0.05


def test_a_mass_with_dry_friction():
    u, fresh = steps(1500, hold=(10, 60)), steps(500, 1, hold=(10, 60))
    model = nc.identify(u, plants.sliding_mass(u) + noise(1500, 1e-3))
    assert model.structure == "friction"
    assert relative_error(model, fresh, plants.sliding_mass(fresh)) < 0.1
    np.testing.assert_allclose(model.linearize().poles, [1, 0.95], atol=0.02)


def test_a_nonlinear_plant_gets_a_network_that_beats_the_linear_model():
    u, fresh = steps(500), steps(300, 1)
    model = nc.identify(u, plants.valve(u) + noise(500, 0.01))
    assert model.summary.validation_rmse < 0.2 * model.summary.linear_rmse
    assert relative_error(model, fresh, plants.valve(fresh)) < 0.03


def test_a_saturating_output_is_noted():
    u = steps(300, hold=(3, 20))
    level = [0.0]
    for inflow in u[:-1]:
        level.append(min(0.8 * level[-1] + 0.2 * inflow, 0.4))
    model = nc.identify(u, level)
    assert "saturates at 0.4" in str(model.summary)
    assert relative_error(model, u, np.array(level)) < 1e-6


def test_two_inputs_and_two_outputs_from_a_data_frame():
    def plant(u):
        drive = np.column_stack([u[:, 0], np.r_[np.zeros(6), u[:-6, 1]]]) @ [[1, 0.3], [-0.5, 1]]
        pairs = zip((0.8, 0.6), drive.T, strict=True)
        return np.column_stack([lfilter([0, 0.2], [1, -pole], each) for pole, each in pairs])

    u, fresh = (np.column_stack([steps(300, seed), steps(300, seed + 1)]) for seed in (0, 2))
    model = nc.identify(pd.DataFrame(u), pd.DataFrame(plant(u) + noise((300, 2), 0.01)))
    assert model.delay.tolist() == [1, 7]
    assert relative_error(model, fresh, plant(fresh)) < 0.02


def test_an_unstable_plant_needs_a_horizon_and_never_gives_a_diverging_model():
    u, y = steps(400), np.zeros(401)
    for k in range(400):
        u[k] -= 2 * y[k]
        y[k + 1] = 1.1 * y[k] + 0.2 * u[k] + 1e-4 * np.sin(k * k)
    model = nc.identify(u, y[:-1], horizon=5)
    assert model.linearize().poles[0] == pytest.approx(1.1, abs=0.01)
    assert "is unstable" in str(model.summary)
    with pytest.raises(ValueError, match=r"unstable.*size 1\.(1|09).*horizon"):
        nc.identify(u, y[:-1])
    for structure in ("linear", "narx", "network"):
        model = nc.identify(u, y[:-1], structure=structure)
        assert np.abs(model.simulate(steps(2000, 1))).max() < 100


def test_a_plant_that_moves_one_way_for_high_and_low_inputs_is_found():
    u, fresh = steps(400, hold=(3, 20)), steps(300, 1, (3, 20))
    model = nc.identify(u, lag((u - u.mean()) ** 2, 6) + noise(400, 0.01))
    assert relative_error(model, fresh, lag((fresh - u.mean()) ** 2, 6)) < 0.1


def test_a_drifting_integrator_is_not_taken_for_unstable():
    plant, load = nc.plants.TransferFunction([0.02], [1, 0], delay=2), np.cumsum(noise(600, 0.1))
    run = nc.simulate(nc.PID(4, 0.1, dt=1), plant, steps(600), load=load, noise=0.05)
    assert nc.identify(run.u, run.y, hidden=0).summary.fit_percent < 80


@pytest.mark.parametrize(
    ("choice", "expected"),
    [
        ({"structure": "second_order", "delay": 2}, {"order": 2, "delay": 2}),
        ({"structure": "integrating"}, {"gain": None}),
        ({"structure": "linear", "order": (3, 2)}, {"order": 3, "input_lags": 2}),
        ({"structure": "narx", "order": (2, 1), "hidden": 3}, {"order": 2, "hidden": 3}),
        ({"structure": "network", "order": 2, "hidden": 2}, {"order": 2, "members": 1}),
        ({"hidden": 0, "direct": False}, {"hidden": 0, "delay": 1}),
    ],
)
def test_the_users_choices_hold(choice, expected):
    u = steps(120)
    summary = nc.identify(u, lag(u, 0) + noise(120, 0.05), **choice).summary.as_dict()
    assert expected.items() <= summary.items()
    assert summary["structure"] == choice.get("structure", summary["structure"])


GOOD = steps(60)


@pytest.mark.parametrize(
    ("u", "y", "options", "cause"),
    [
        (np.zeros(60), lag(GOOD), {}, "u is constant"),
        (np.ones(60), noise(60, 1), {}, "u is constant"),
        (np.c_[GOOD, np.ones(60)], lag(GOOD), {}, "column 1 of u is constant"),
        (GOOD, np.ones(60), {}, "y is constant"),
        (GOOD[:8], GOOD[:8], {}, "too few samples: 8"),
        (GOOD, GOOD[:50], {}, "same length, not 60 and 50"),
        (GOOD, np.where(np.arange(60) == 7, np.nan, GOOD), {}, "y is NaN at row 7"),
        ([GOOD, GOOD], [GOOD], {}, "2 experiments but y has 1"),
        (np.ones((2, 60)), np.ones((2, 60)), {}, "each row must be one sample"),
        (["a"] * 60, GOOD, {}, "real numbers"),
        (GOOD, lag(GOOD), {"dt": 0}, "dt must be"),
        (GOOD, lag(GOOD), {"structure": "arx"}, "structure must be one of"),
        (GOOD, lag(GOOD), {"delay": 500}, "delay must be from 0 to 45"),
        (GOOD, lag(GOOD), {"structure": "linear", "hidden": 4}, "cannot have hidden=4"),
    ],
)
def test_bad_data_get_a_message_that_names_the_cause(u, y, options, cause):
    with pytest.raises(ValueError, match=cause):
        nc.identify(u, y, **options)


def test_unrelated_signals_are_called_a_poor_fit():
    assert "the fit is poor" in str(nc.identify(steps(100), noise(100, 1)).summary)


def test_progress_is_shown_only_when_wanted(capsys):
    nc.identify(GOOD, lag(GOOD))
    assert not capsys.readouterr().err
    nc.identify(GOOD, lag(GOOD), progress=True)
    assert "identify: dead time" in capsys.readouterr().err


@pytest.mark.slow
def test_a_seed_repeats_on_any_number_of_cores(monkeypatch):
    u = steps(5000)
    y, runs = plants.valve(u) + noise(5000, 0.02), []
    for cores in (1, 3):
        monkeypatch.setattr(os, "cpu_count", lambda cores=cores: cores)
        runs.append(nc.identify(u, y, seed=4).simulate(u))
    np.testing.assert_array_equal(*runs)


@pytest.mark.slow
def test_ctrl_c_stops_the_fit_and_its_threads():
    u, threads = steps(60_000), threading.active_count()
    y = plants.valve(u) + noise(len(u), 0.02)
    timer = threading.Timer(0.3, signal.pthread_kill, (threading.get_ident(), signal.SIGINT))
    timer.start()
    with pytest.raises(KeyboardInterrupt):
        nc.identify(u, y, hidden=64)
    timer.join()
    assert threading.active_count() == threads


@pytest.mark.slow
def test_memory_is_a_few_copies_of_a_long_record():
    u = steps(400_000)
    y = plants.valve(u) + noise(len(u), 0.02)
    tracemalloc.start()
    nc.identify(u, y, structure="narx", order=2, hidden=6)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 25 * u.nbytes


@pytest.mark.slow
def test_short_noisy_records_do_as_well_as_arx():
    for name, ratios in short_records.ratios(sizes=(150,)).items():
        assert np.median(ratios) <= 1.05, name
        assert max(ratios) <= 1.5, name


@pytest.mark.slow
def test_a_real_log_is_simulated_well_from_any_opening(outside_data):
    log = np.loadtxt(outside_data / "logs/tclab_apmonitor_data.txt", delimiter=",", skiprows=1)
    u, y = log[:, 1], log[:, 3]
    model = nc.identify(u, y)
    assert max(relative_error(model, u, y, known) for known in (1, 20, 50)) < 0.15
