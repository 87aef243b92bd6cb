"""What surrounds the hot calls: import, construction, saving, short runs, and a 10 kHz loop."""

import pickle
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import simple_pid

import nncontrol as nc
from benchmarks.harness import best_times, heading, report, statement

PLANT = nc.plants.TransferFunction([1], [0.01, 1], delay=3e-4)
GAINS = (2.0, 200.0, 0.0, 1e-4, (-10, 10))


def start_up() -> None:
    commands = {
        "import numpy": ["-c", "import numpy"],
        "import nncontrol": ["-c", "import nncontrol"],
        "import, and one step": [
            "-c",
            "import nncontrol; nncontrol.AdaptivePID(1, 1, dt=1).step(1, 0)",
        ],
        "nncontrol --help": ["-m", "nncontrol", "--help"],
    }
    code = "run(command, check=True, capture_output=True)"
    times = best_times(
        {
            name: statement(code, run=subprocess.run, command=[sys.executable, *words])
            for name, words in commands.items()
        }
    )
    heading("a new process")
    for name in list(commands)[1:]:
        report(name, times[name], "import numpy", times["import numpy"], 1 / 1.3)


def housekeeping(folder: Path) -> None:
    names = {"nc": nc, "pickle": pickle, "simple_pid": simple_pid, "path": folder / "saved"}
    names |= {"gains": GAINS, "plant": PLANT, "r": np.ones(400), "c": nc.AdaptivePID(*GAINS)}
    lines = (
        "simple_pid.PID(2.0, 200.0, 0.0, output_limits=(-10, 10))",
        *(f"nc.{name}(*gains)" for name in ("PID", "NeuronPID", "BPPID", "RBFPID", "AdaptivePID")),
        "nc.MLP([16, 64, 64, 4])",
        "nc.NeuronPID.bank(*gains, loops=100_000)",
        "c.step(1, 0)",
        "c.step(1.0, 0.0, dt=1e-4, feedforward=0.0)",
        "c.track(1.0)",
        "c.gains",
        "c.gains = gains[:3]",
        "c.copy()",
        "pickle.loads(pickle.dumps(c))",
        "c.save(path)",
        "nc.load(path)",
        "nc.simulate(c, plant, r)",
    )
    print("\nmicroseconds a call")
    for line, taken in best_times({line: statement(line, **names) for line in lines}, 3).items():
        print(f"{line:<60}{taken / 1e3:>12,.2f}")


def lateness(controller: Any, ticks: int = 30_000) -> Any:
    """How long after each tick of a busy-waiting 10 kHz loop the output is ready, in ns."""
    plant, clock, late = PLANT.start(1e-4), time.perf_counter_ns, np.empty(ticks)
    due, y = clock(), 0.0
    for k in range(ticks):
        due += 100_000
        while clock() < due:
            pass
        u = controller.step(float(k // 500 % 2), y)
        late[k] = clock() - due
        y = plant.step(u)
    assert abs(y - 1) < 0.01
    return late


def main() -> None:
    start_up()
    with tempfile.TemporaryDirectory() as folder:
        housekeeping(Path(folder))
    median, tail, worst = np.percentile(lateness(nc.AdaptivePID(*GAINS)), [50, 99.9, 100]) / 1e3
    print(f"\n10 kHz, tick to output, us: median {median:.2f}, 99.9% {tail:.1f}, worst {worst:.0f}")
