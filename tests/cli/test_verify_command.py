import json
import shlex
import subprocess
import sys

import pytest

import nncontrol as nc
from nncontrol.cli import main

PLANT = ["--num", "1", "--den", "10", "1", "--delay", "1", "--cases", "16"]


@pytest.fixture
def verify(tmp_path):
    nc.PID(4, 0.4, dt=0.1).save(tmp_path / "c.npz")
    return ["verify", str(tmp_path / "c.npz"), *PLANT]


def test_a_violation_has_its_own_status_a_picture_and_a_line_that_replays(verify, tmp_path, capsys):
    assert main([*verify, "--extra-delay", "0", "9", "--plot", str(tmp_path / "case.png")]) == 3
    assert (tmp_path / "case.png").read_bytes().startswith(b"\x89PNG")
    replay = shlex.split(capsys.readouterr().out.partition("add ")[2].splitlines()[0])
    assert main([*verify, *replay, "--json"]) == 3
    result = json.loads(capsys.readouterr().out)
    assert (result["passed"], result["runs"], list(result["violations"])) == (False, 1, ["bounded"])


def test_bad_input_is_one_line(verify, capsys):
    assert main([*verify, "--case", "{oops"]) == 1
    assert capsys.readouterr().err.startswith("nncontrol: error: --case must be JSON")


@pytest.mark.slow
def test_a_pass_exits_with_0_and_leaves_no_files(verify, tmp_path):
    command = [
        sys.executable,
        "-m",
        "nncontrol",
        *verify,
        "--baseline",
        "c.npz",
        "--gain",
        "1",
        "2",
    ]
    assert "not a proof" in subprocess.check_output(command, cwd=tmp_path, text=True)
    assert [path.name for path in tmp_path.iterdir()] == ["c.npz"]
