"""Exports go on where Python stopped: each is built and run, and Python replays its inputs."""

import re
from pathlib import Path

import numpy as np
import pytest

import nncontrol as nc
from nncontrol.workflows.export.core_source import roles
from tests.specimens import EVERYTHING, PLANT
from tests.workflows.export.toolchains import HOST, STRICT, TOOLCHAINS, build_and_run, run

EXERCISE = Path(__file__).with_name("exercise.c")


def two_by_two_model(dtype):
    u = np.random.default_rng(0).normal(size=(200, 2))
    y = np.column_stack([np.convolve(u @ w, 0.7 ** np.arange(40))[:200] for w in ([1, 2], [3, -1])])
    return nc.identify(u[1:], y[:-1], structure="linear", order=2, delay=1)


SPECIMENS = EVERYTHING | {"Model with two inputs and outputs": two_by_two_model}
LAWS = {name: getattr(make(float), "_law", "") for name, make in SPECIMENS.items()}
EXPORTABLE = [name for name, law in LAWS.items() if law in roles()]
ONE_OF_EACH_LAW = list({LAWS[name]: name for name in reversed(EXPORTABLE)}.values())


def replay_controller(controller, rows):
    for k, (r, y, _) in enumerate(rows):
        if k in (90, 120):
            controller.learning = k == 120
        if k == len(rows) - 30:
            controller.reset()
        yield controller.step(r, y, **({"dt": 1.25, "feedforward": 0.125} if k % 50 == 7 else {}))
        if k == 60:
            controller.track(0.5)


def replay_network(network, rows):
    for row in rows:
        x, target = np.split(row, np.cumsum(network._ports))[:2]
        cost = network.learn(x, target)
        yield [-1 if np.isnan(cost) else cost, *network.forward(x)]


def replay_model(model, rows):
    for k, row in enumerate(rows):
        u, y = np.split(row, np.cumsum(model._ports))[:2]
        if k == len(rows) - 30:
            model.reset()
        yield model.step(u, y if k % 3 == 0 else None)


def check(name, dtype, toolchain, folder, samples=3000):
    thing = SPECIMENS[name](float)
    role, (inputs, outputs) = roles()[thing._law][0], thing._ports
    if role == "CONTROLLER":
        nc.simulate(thing, PLANT, np.repeat([1, 0, 0.5], 70), noise=0.003)
    nc.export_c(thing, folder, "thing", dtype)
    real = "float" if dtype == np.float32 else "double"
    flags = [f"-D{role}", f"-DREAL={real}", f"-DSAMPLES={samples}"]
    printed = build_and_run(toolchain, folder, *flags, EXERCISE, "thing.c")
    assert "not loaded" not in printed
    values = np.frombuffer(bytes.fromhex("".join(re.findall(r"=([0-9a-f]{8,})", printed))), dtype)
    rows, faults = values[:-1].reshape(samples, -1).astype(float), values[-1]

    replay = {"CONTROLLER": replay_controller, "NETWORK": replay_network, "PLANT": replay_model}
    expected = np.array(list(replay[role](thing, rows))).reshape(samples, -1)
    actual = rows[:, 2 if role == "CONTROLLER" else inputs + outputs :]
    np.testing.assert_allclose(actual, expected, rtol=0, atol=1e-8 if real == "double" else 2e-3)
    assert np.nanstd(expected) > 0.01
    assert faults == thing.faults >= 1


@pytest.mark.parametrize(
    ("name", "dtype"),
    [("BPPID", np.float64), ("PID", np.float32), ("MLP", np.float64), (EXPORTABLE[-1], np.float64)],
)
def test_some_exports_continue_where_python_stopped(name, dtype, tmp_path):
    check(name, dtype, HOST, tmp_path)


def test_every_controller_and_the_usual_networks_are_exportable():
    controllers = {n for n, make in EVERYTHING.items() if isinstance(make(float), nc.Controller)}
    assert controllers | {"MLP", "RBF", "RLS"} <= set(EXPORTABLE)


@pytest.mark.slow
@pytest.mark.parametrize("name", EXPORTABLE)
def test_every_export_continues_where_python_stopped(name, tmp_path):
    check(name, np.float64, TOOLCHAINS["gcc"], tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("toolchain", "dtype"),
    [("clang", np.float32), ("cortex-m4f", np.float64), ("cortex-m4f", np.float32)],
)
@pytest.mark.parametrize("name", ONE_OF_EACH_LAW)
def test_every_law_runs_elsewhere(name, toolchain, dtype, tmp_path):
    check(name, dtype, TOOLCHAINS[toolchain], tmp_path, 3000 if dtype == np.float64 else 400)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["NeuronPID", "BPPID", "MLP"])
def test_float_exports_run_on_an_8_bit_arduino(name, tmp_path):
    check(name, np.float32, TOOLCHAINS["avr"], tmp_path, 200)


@pytest.mark.slow
@pytest.mark.parametrize("name", ONE_OF_EACH_LAW)
def test_every_law_needs_no_library_and_also_compiles_as_cpp(name, tmp_path):
    nc.export_c(SPECIMENS[name](float), tmp_path, "thing")
    run(f"g++ -x c++ -std=c++17 {STRICT} -O0 -c thing.c", folder=tmp_path)
    assert set(run("nm -u -j thing.o", folder=tmp_path).split()) <= {"memcpy", "memset"}
    assert not re.search(r" [bBdDC] ", run("nm thing.o", folder=tmp_path))
