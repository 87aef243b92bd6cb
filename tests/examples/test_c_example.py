from pathlib import Path

from tests.workflows.export.toolchains import HOST, build_and_run

ROOT = Path(__file__).parents[2]


def test_the_core_runs_without_python_and_learning_helps(tmp_path):
    printed = build_and_run(HOST, tmp_path, "-I", ROOT / "src/nncore", ROOT / "examples/c/heater.c")
    fixed, neuron = (float(line.split()[-1]) for line in printed.splitlines())
    assert neuron < 0.8 * fixed
