import functools
import multiprocessing
import os
import signal
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import pytest
from scipy import stats

import nncontrol as nc
from nncontrol.workflows.sweeps.study import FIGURES
from tests.specimens import CONTROLLERS

R = np.repeat([1.0, 0.0], 100)
SETTINGS = {"dt": 1, "limits": (-5, 5)}


def lagged(gain=1.0, lag=10.0, delay=0.0):
    return nc.plants.TransferFunction([gain], [lag, 1], delay)


def monte_carlo(plant=lagged, **options):
    return nc.sweep(
        nc.NeuronPID,
        plant,
        R,
        grid={"kp": [0.5, 2, 8], "ki": [0.05, 0.2]},
        draws={"gain": stats.lognorm(0.3), "delay": (0, 5)},
        count=400,
        settings=SETTINGS,
        noise=0.01,
        **options,
    )


def assert_same(one, other):
    assert one.names == other.names
    for name in one:
        np.testing.assert_array_equal(one[name], other[name])


def assert_row_is(row, controller, plant, **signals):
    run = nc.simulate(controller, plant, R, **signals)
    assert [row[name] for name in FIGURES] == pytest.approx(
        [getattr(run, n) for n in FIGURES], 1e-7
    )


def test_each_row_is_the_run_of_its_own_parameters():
    table = monte_carlo(seed=3)
    assert len(table) == 2400
    assert table["kp"][::400].tolist() == [0.5, 0.5, 2, 2, 8, 8]
    assert table["ki"][::400].tolist() == [0.05, 0.2] * 3
    np.testing.assert_array_equal(table["gain"][:400], table["gain"][-400:])
    for row in (table[0], table[777], table[1199]):
        controller = nc.NeuronPID(row["kp"], row["ki"], **SETTINGS)
        assert_row_is(row, controller, lagged(row["gain"], delay=row["delay"]), noise=0.01, seed=3)


def test_results_depend_on_the_seed_alone():
    table = monte_carlo()
    with ThreadPoolExecutor(1) as executor:
        assert_same(monte_carlo(executor=executor, chunk=1), table)
        assert_same(monte_carlo(executor=executor, chunk=1500), table)
    assert not np.array_equal(monte_carlo(seed=1)["gain"], table["gain"])


def test_settings_that_a_bank_shares_can_be_swept():
    grid = {"hidden": [3, 6], "limits": [(-1, 1), (-5, 5)], "kp": [1, 2], "lag": [5, 10]}
    table = nc.sweep(nc.BPPID, lagged, R, grid=grid, settings={"ki": 0.1, "dt": 1})
    for row in map(table.__getitem__, range(16)):
        controller = nc.BPPID(row["kp"], 0.1, dt=1, limits=row["limits"], hidden=row["hidden"])
        assert_row_is(row, controller, lagged(lag=row["lag"]))


@pytest.mark.parametrize("name", CONTROLLERS)
def test_any_controller_is_copied_for_each_row(name):
    controller = CONTROLLERS[name](float)
    table = nc.sweep(controller, lagged, R, grid={"gain": [0.9, 1.0]})
    assert_row_is(table[1], controller, lagged())


def test_a_function_can_make_the_controllers():
    def make(speed, kind):
        return kind(speed, speed / 10, **SETTINGS)

    table = nc.sweep(make, lagged(), R, grid={"kind": [nc.PID, nc.RBFPID], "speed": [1, 2]})
    assert_row_is(table[3], make(2, nc.RBFPID), lagged())


def test_a_name_that_both_take_needs_its_owner():
    options = {"settings": {"kp": 1, "ki": 0.1} | SETTINGS}
    with pytest.raises(ValueError, match=r"'plant\.delay' or 'controller\.delay'"):
        nc.sweep(nc.AdaptivePID, lagged, R, grid={"delay": [1]}, **options)
    grid = {"plant.delay": [1, 3], "controller.delay": [2, 4]}
    row = nc.sweep(nc.AdaptivePID, lagged, R, grid=grid, **options)[2]
    assert_row_is(row, nc.AdaptivePID(1, 0.1, delay=2, **SETTINGS), lagged(delay=3))


def test_a_table_picks_gains_and_plants_for_a_family():
    table = monte_carlo()
    worst = table.by("kp", "ki", reduce=np.max)
    np.testing.assert_array_equal(worst["iae"], table["iae"].reshape(6, 400).max(axis=1))
    assert worst.best()["iae"] == worst["iae"].min()
    assert table.to_pandas().shape == (2400, 9)
    assert "2400 rows in all" in repr(table)

    hardest = table[table["kp"] == 8].sorted("delay")[-4:]
    assert [plant.delay for plant in hardest.plants()] == np.unique(hardest["delay"]).tolist()
    assert nc.tune(hardest.plants(), dt=1).margins.peak_sensitivity <= 1.4 + 1e-3


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({}, "nothing to sweep"),
        ({"grid": {"lag": []}}, "length of grid"),
        ({"grid": {"lag": 3}}, "list of values"),
        ({"grid": {"kq": [1]}}, "kq"),
        ({"grid": {"dt": [1]}}, "given twice"),
        ({"grid": {"lag": [1]}, "draws": {"lag": (1, 2)}}, "given twice"),
        ({"grid": {"ki": [1, -1]}}, "mixed signs"),
        ({"draws": {"lag": (2, 1)}}, "low <= high"),
        ({"draws": {"lag": [1, 2, 3]}}, "distribution"),
        ({"draws": {"lag": lambda random, count: [1]}}, "gave 1 values"),
        ({"grid": {"lag": range(1, 10**4), "gain": range(10**4)}}, "number of rows"),
    ],
)
def test_bad_input_is_refused_by_name(options, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        nc.sweep(nc.PID, lagged, R, settings={"kp": 1} | SETTINGS, **options)


@pytest.mark.slow
def test_processes_give_the_same_table():
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as executor:
        assert_same(monte_carlo(executor=executor), monte_carlo())


def lagged_unless_doomed(doomed, marker, gain, delay):
    if os.getpid() == doomed:
        marker.touch()
        os.kill(doomed, signal.SIGKILL)
    return lagged(gain, delay=delay)


@pytest.mark.slow
def test_a_dask_cluster_gives_the_same_table_even_if_it_loses_a_worker(tmp_path):
    distributed = pytest.importorskip("distributed")
    cluster = distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
        local_directory=tmp_path,
    )
    with cluster, distributed.Client(cluster) as client:
        table = monte_carlo()
        assert_same(monte_carlo(executor=client.get_executor()), table)

        # One of the cluster's own workers dies in the middle of its first task.
        doomed, marker = min(client.run(os.getpid).values()), tmp_path / "died"
        plant = functools.partial(lagged_unless_doomed, doomed, marker)
        assert_same(monte_carlo(plant, executor=client.get_executor(), chunk=1), table)
        assert marker.exists()


def test_plants_that_cannot_share_a_bank_can_be_swept():
    plants = [nc.plants.Difference([0, 0.1], [1, -0.9]), nc.plants.Example("rational")]
    grid, r = {"kp": [0.1, 0.2], "plant": plants}, np.full(50, 0.3)
    table = nc.sweep(nc.PID, lambda plant: plant, r, grid=grid, settings={"dt": 1})
    alone = [nc.simulate(nc.PID(kp, dt=1), plant, r).iae for kp in grid["kp"] for plant in plants]
    np.testing.assert_allclose(table["iae"], alone)
