"""Run a fixed PID and the learning controllers on a plant that changes mid-run.

  nncontrol demo --plot demo.png

All start from the same well-tuned gains. Then the plant's gain falls to a quarter, or grows
fourfold, and the table gives the mean error before and after, with the time that a step takes.
"""

from __future__ import annotations

import argparse
import importlib
import time
from typing import TYPE_CHECKING, Any

from . import files
from .report import Report
from .tune import KINDS

if TYPE_CHECKING:
    from ..simulation.run import Run

DT = 0.01
HOLD = 400  # samples at each setpoint
CHANGE, SAMPLES = 4 * HOLD, 20 * HOLD
CHANGES = {"weaker": 0.25, "stronger": 4.0}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    files.add_plot_argument(parser, "the runs")


def run(arguments: argparse.Namespace) -> Report:
    import numpy as np

    from ..plants import TransferFunction
    from ..simulation.closed_loop import simulate
    from ..workflows.tuning import tune

    files.check_outputs([arguments.plot])
    motor = TransferFunction([1.0], np.polymul([0.5, 1], [0.05, 1]), delay=0.06)
    k = np.arange(SAMPLES)
    r, load = 1.0 - k // HOLD % 2, 0.3 * ((k + HOLD // 2) // HOLD % 2)
    runs: dict[str, dict[str, Run]] = {change: {} for change in CHANGES}
    rows = {}
    for name in KINDS.values():
        kind = getattr(importlib.import_module("..", __package__), name)
        controller = tune(motor, (-10, 10), kind=kind, dt=DT)
        row: dict[str, float] = {}
        for change, factor in CHANGES.items():
            gain = np.where(k < CHANGE, 1.0, factor)
            result = simulate(controller.copy(), motor, r, load=load, noise=0.003, gain=gain)
            error = np.abs(result.r - result.y)
            row |= {"before": error[:CHANGE].mean(), change: error[CHANGE:].mean()}
            runs[change][name] = result
        rows[name] = row | {"ns_per_step": _step_time(controller, result)}
    files.save_plot(arguments.plot, lambda: _draw(runs))
    return Report(_table(rows) + (f"\nsaved {arguments.plot}" if arguments.plot else ""), rows)


def _step_time(controller: Any, run: Run) -> float:
    """Return the nanoseconds of one call from Python, on the samples of a real run."""
    samples = list(zip(run.r.tolist(), run.y.tolist(), strict=True))
    best = float("inf")
    for _ in range(5):
        step = controller.copy().step
        start = time.perf_counter_ns()
        for r, y in samples:
            step(r, y)
        best = min(best, (time.perf_counter_ns() - start) / len(samples))
    return best


def _table(rows: dict[str, dict[str, float]]) -> str:
    lines = [
        f"A motor's gain changes at t = {CHANGE * DT:g} s. Mean |error|, and a step from Python:\n",
        f"{'':14}{'before':>8}{'gain / 4':>11}{'gain x 4':>11}{'time per step':>16}",
    ]
    lines += [
        f"{name:14}{row['before']:8.3f}{row['weaker']:11.3f}{row['stronger']:11.3f}"
        f"{row['ns_per_step']:13.0f} ns"
        for name, row in rows.items()
    ]
    return "\n".join(lines) + "\n"


def _draw(runs: dict[str, dict[str, Run]]) -> Any:
    """A row for each controller, and a column for each change."""
    from ..extras import require
    from ..workflows.plots import plot_run

    figure, axes = require("matplotlib.pyplot").subplots(
        len(KINDS), len(runs), sharex=True, sharey=True, figsize=(13, 8), layout="constrained"
    )
    for column, (change, by_name) in zip(axes.T, runs.items(), strict=True):
        for ax, (name, result) in zip(column, by_name.items(), strict=True):
            plot_run(result, ax)
            ax.get_legend().remove()
            ax.axvline(CHANGE * DT, color="tab:red", lw=1)
            ax.set(ylabel=name, ylim=(-0.8, 1.8))
            ax.label_outer()
        column[0].set_title(f"the plant becomes four times {change} at the red line")
    return figure.axes
