"""The command line, as a user types it."""

import json
import shlex
import subprocess
import sys

import numpy as np
import pytest
from scipy.signal import lfilter

import nncontrol as nc
from nncontrol.cli import COMMANDS, columns, main

U = np.r_[np.zeros(10), nc.signals.random_steps(390, 0, 100, hold=(20, 60), seed=0)]
Y = 20 + lfilter([0, 0, 0, 0.025], [1, -0.95], U) + np.random.default_rng(0).normal(0, 0.05, 400)
TABLE = np.c_[0.5 * np.arange(400), U, Y]
QUICK = "--structure first_order"


def save(path, table=TABLE, header="time (s),heater (%),temperature (C)"):
    np.savetxt(path, table, "%.3f", ",", header=header, comments="")


@pytest.fixture
def shell(tmp_path, monkeypatch, capsys):
    """Run a command in a folder that holds log.csv; `shell.errors` is its standard error."""
    monkeypatch.chdir(tmp_path)
    save("log.csv")

    def run(command, status=0):
        try:
            assert main(shlex.split(command)) == status
        except SystemExit as stop:
            assert stop.code == status  # noqa: PT017
        printed, run.errors = capsys.readouterr()
        return json.loads(printed) if "--json" in command else printed

    return run


def test_from_a_log_to_a_simulated_loop(shell, tmp_path):
    found = shell(f"identify log.csv {QUICK} -o model --plot fit.svg --json")
    assert (found["input_columns"], found["dt"]) == (["heater (%)"], 0.5)
    assert found["gain"] == pytest.approx(0.5, rel=0.01)
    tuned = shell("tune model --limits 0 100 --kind adaptive -o controller --plot tune.png --json")
    controller = nc.load("controller")
    assert isinstance(controller, nc.AdaptivePID)
    assert (tuned["kp"], tuned["limits"]) == (controller.gains[0], [0, 100])
    assert tuned["margins"]["peak_sensitivity"] <= 1.4
    ran = shell("simulate controller model --setpoint 40 50 --duration 400 -o run.csv --json")
    run = nc.read_log("run.csv")
    assert (len(run), run.dt, run["r"][-1]) == (800, 0.5, 50)
    assert ran["iae"] == pytest.approx(0.5 * np.abs(run["r"] - run["y"]).sum())
    assert abs(ran["final_error"]) < 0.01
    assert (tmp_path / "tune.png").read_bytes().startswith(b"\x89PNG")
    assert "<svg" in (tmp_path / "fit.svg").read_text()


def test_a_transfer_function_with_negative_numbers(shell):
    plant = "--num -2e0 --den 5 1 --delay 1"
    assert "phase margin" in shell(f"tune {plant} --dt 0.1 --limits -1e1 inf --no-derivative -o c")
    kp, _, kd = nc.load("c").gains
    assert (kp < 0, kd, nc.load("c").limits) == (True, 0, (-10, np.inf))
    assert "overshoot" in shell(f"simulate c {plant}")


def test_an_uneven_log_is_resampled_and_joins_another(shell):
    save("gaps.csv", np.delete(TABLE, [100, 101, 250], axis=0))
    found = shell(f"identify log.csv gaps.csv -u 2 -y temperature {QUICK} --json")
    assert found["samples"] == 800
    assert shell.errors.count("\n") == 1
    assert "gaps.csv: the log is uneven" in shell.errors


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        ("t,a,b", "a b"),
        ("t,y,u", "u y"),
        ("t,PV,OP", "OP PV"),
        ("t,speed_rpm,pwm", "pwm speed_rpm"),
        ("index,heaterTemp,heaterPower", "heaterPower heaterTemp"),
    ],
)
def test_columns_are_inferred_from_their_names(tmp_path, header, expected):
    save(tmp_path / "log", np.c_[TABLE, U / 2], f"{header},setpoint")
    chosen = columns.choose(nc.read_log(tmp_path / "log"), None, None)
    assert chosen == [[name] for name in expected.split()]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("identify missing.csv", "missing.csv: No such file"),
        ("identify log.csv -u valve", "no column 'valve'"),
        ("identify log.csv -u 9", "numbered 1 to 3"),
        ("identify log.csv --time 9", "numbered 1 to 3"),
        ("identify log.csv -u 2 -y 2", "both an input and an output"),
        ("identify log.csv -o log.csv", "would be overwritten"),
        ("identify log.csv -o nowhere/model", "folder is missing"),
        (f"identify log.csv {QUICK} -o model --plot fit.xyz", "xyz"),
        ("identify many.csv", "-u and the output with -y; the columns are 1 't', 2 'a'"),
        ("identify commas.csv", "set --decimal"),
        ("identify pause.csv", "too much to fill in"),
        ("tune log.csv", "cannot load log.csv"),
        ("tune pid", "holds a PID, not a model"),
        ("tune --num 1 --den 1 1", "--dt"),
        ("tune --num 1", "--num and --den"),
        ("tune --num 1 --den 1 1 --dt 1 --limits 5 1 -o c", "low <= high"),
        ("simulate pid --num 1 --den 1 1 --duration 1e300", "--duration"),
        ("simulate pid --num 1 --den 1 -9 --duration 900 -o run.csv", "unstable"),
        ("identify missing.csv --plot fit.bmp", "cannot draw fit.bmp"),
    ],
)
def test_an_error_is_one_line_and_leaves_no_file(shell, tmp_path, command, message):
    save("many.csv", np.c_[TABLE, -Y], "t,a,b,c")
    save("pause.csv", np.delete(TABLE, np.s_[100:300], axis=0))
    (tmp_path / "commas.csv").write_text("u\ty\n0\t1,250\n1\t1,300\n")
    nc.PID(1.0, dt=1.0).save("pid")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert shell(command, status=1) == ""
    assert message in shell.errors
    assert shell.errors.count("\n") == 1
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_second_input_is_pointed_out_and_can_be_the_loop(shell):
    fan = nc.signals.random_steps(400, 0, 10, hold=(20, 60), seed=1)
    cooled = Y - lfilter([0, 0, 0, 0.05], [1, -0.95], fan)
    save("two.csv", np.c_[TABLE[:, :2], fan, cooled], "t,heater,fan pwm,temperature")
    shell(f"identify two.csv {QUICK}")
    assert "'fan pwm' moves too" in shell.errors
    shell("identify two.csv -u heater -u 3 --structure linear -o model")
    assert shell("tune model --json")["kp"] > 0 > shell("tune model --path 1 2 --json")["kp"]
    shell("tune model --path 1 3", status=1)
    assert "from 1 to 2" in shell.errors


def test_a_mistyped_option_is_one_line(shell):
    shell("tune --limits 1", status=2)
    assert shell.errors.count("\n") == 1


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_an_example(shell, command):
    assert f"  nncontrol {command}" in shell(f"{command} --help")


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "nncontrol", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "identify" in result.stdout
    assert "numpy" not in result.stderr


@pytest.mark.slow
@pytest.mark.parametrize(
    ("log", "names", "gain"),
    [
        ("dryer_daisy.dat", ["column 1", "column 2"], (0.8, 1.1)),
        ("tanks_dataBenchmark.csv", ["uEst", "yEst"], (2, 8)),
        ("tclab_apmonitor_data.txt", ["Heater 1 (%)", "Temperature 1 (degC)"], (0.3, 0.9)),
    ],
)
def test_real_logs_need_no_options(shell, outside_data, log, names, gain):
    found = shell(f"identify {shlex.quote(str(outside_data / 'logs' / log))} -o model --json")
    assert found["input_columns"] + found["output_columns"] == names
    assert gain[0] < found["gain"] < gain[1]
    assert found["fit_percent"] > 65
    shell("tune model -o controller")
    assert abs(shell("simulate controller model --json")["final_error"]) < 0.01


def test_the_demo(shell, tmp_path):
    errors = shell("demo --plot demo.png --json")
    fixed = errors.pop("PID")
    assert len(errors) == 4
    assert all(row["stronger"] < fixed["stronger"] / 2 for row in errors.values())
    assert errors["AdaptivePID"]["weaker"] < fixed["weaker"]
    assert (tmp_path / "demo.png").stat().st_size > 10_000


def test_export_writes_what_the_library_writes(shell, tmp_path):
    controller = nc.NeuronPID(2.0, 0.5, dt=0.1)
    controller.save("c")
    nc.export_c(controller, "library", name="oven", dtype="float32")
    for path in shell("export c --name oven --float -o shell --json")["files"]:
        written = tmp_path / path
        assert written.read_text() == (tmp_path / "library" / written.name).read_text()
    shell("export c --name 9lives -o refused", status=1)
    assert not (tmp_path / "refused").exists()


def test_the_first_log_with_a_clock_sets_the_sample_time(shell):
    save("bare.csv", TABLE[:, 1:3], "u,y")
    save("timed.csv", np.c_[0.5 * np.arange(len(TABLE)), TABLE[:, 1:3]], "t,u,y")
    assert shell(f"identify bare.csv timed.csv {QUICK} --json")["dt"] == 0.5
