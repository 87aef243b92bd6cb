"""Run a saved controller against a model, and report how it does.

  nncontrol simulate controller.npz model.npz --plot run.png
  nncontrol simulate controller.npz model.npz --setpoint 40 55 --load -10 --duration 2000 -o run.csv

The plant starts at rest. The setpoints take equal shares of the run, and a step of load comes
halfway through the last. Overshoot and settling time are those of the last setpoint, before it.
"""

from __future__ import annotations

import argparse
import io
import math
from typing import TYPE_CHECKING, Any, NamedTuple

from . import files
from .plant import add_plant_arguments, plant_from
from .report import Report

if TYPE_CHECKING:
    from ..controllers.base import Controller
    from ..simulation.run import Run

MOST_SAMPLES = 20_000_000


class StepTest(NamedTuple):
    """Setpoints held for `hold` samples each, and a load in the second half of the last."""

    setpoints: list[float]
    hold: int
    load: float

    @property
    def load_start(self) -> int:
        return self.hold * len(self.setpoints) - (self.hold // 2 if self.load else 0)

    def run(
        self,
        controller: Controller,
        plant: Any,
        noise: float = 0.0,
        seed: int = 0,
        samples: int | None = None,
    ) -> Run:
        import numpy as np

        from ..simulation.closed_loop import simulate

        r = np.repeat(self.setpoints, self.hold)[:samples]
        load = np.where(np.arange(len(r)) >= self.load_start, self.load, 0.0)
        return simulate(controller.copy(), plant, r, load=load, noise=noise, seed=seed)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("controller", help="saved by `nncontrol tune` or .save()")
    add_plant_arguments(parser)
    add(
        "--setpoint",
        type=float,
        nargs="+",
        metavar="R",
        help="one or more (default: a step within the log's range)",
    )
    add(
        "--duration", type=float, metavar="T", help="in time units (default: long enough to settle)"
    )
    add(
        "--load",
        type=float,
        metavar="U",
        help="added to the plant's input (default: 5%% of its range)",
    )
    add("--noise", type=float, default=0.0, metavar="RMS", help="of the measurement (default: 0)")
    add("--seed", type=int, default=0, help="for the noise (default: 0)")
    add("-o", "--save", metavar="FILE", help="where to save t, r, y and u as CSV")
    files.add_plot_argument(parser, "the run")


def run(arguments: argparse.Namespace) -> Report:
    import numpy as np

    from ..controllers.base import Controller

    files.check_outputs([arguments.save, arguments.plot], [arguments.controller, arguments.model])
    controller = files.load(arguments.controller, Controller, "a controller")
    plant = plant_from(arguments)
    test = step_test(controller, plant, arguments.setpoint, arguments.duration, arguments.load)
    whole = test.run(controller, plant, arguments.noise, arguments.seed)
    step = test.run(controller, plant, arguments.noise, arguments.seed, test.load_start)
    if not math.isfinite(whole.iae):
        raise ValueError("the loop is unstable: the plant's output overflowed")
    files.save_plot(arguments.plot, whole.plot)
    if arguments.save:
        table = io.BytesIO()
        signals = np.column_stack([whole.t, whole.r, whole.y, whole.u])
        np.savetxt(table, signals, "%.12g", ",", header="t,r,y,u", comments="")
        files.write(arguments.save, table.getvalue())
    figures = {
        "duration": whole.samples * whole.dt,
        "load": test.load,
        "iae": whole.iae,
        "overshoot": step.overshoot,
        "settling_time": step.settling_time,
        "final_error": whole.r[-1] - whole.y[-1],
    }
    lines = [f"{'setpoint':16}{', '.join(f'{r:.4g}' for r in test.setpoints)}"] + [
        f"{name.replace('_', ' '):16}{value:{'.1%' if name == 'overshoot' else '.4g'}}"
        for name, value in figures.items()
    ]
    return Report("\n".join(lines), {"setpoints": test.setpoints, **figures})


def step_test(
    controller: Controller,
    plant: Any,
    setpoints: list[float] | None = None,
    duration: float | None = None,
    load: float | None = None,
) -> StepTest:
    """Fill in what was not given, from the model's ranges and the loop's speed."""
    import numpy as np

    from ..binding import checks
    from ..controllers.pid import PIDFamily
    from ..models import Model
    from ..workflows.tuning import margins

    if controller._loops or (isinstance(plant, Model) and (plant.inputs, plant.outputs) != (1, 1)):
        raise ValueError("the shell simulates one loop, with one input and one output")
    if setpoints is None:
        setpoints = [1.0]
        if isinstance(plant, Model):
            low, high = plant.output_range
            upwards = plant.start(controller.dt).y < (low + high) / 2
            setpoints = [low + (0.65 if upwards else 0.35) * (high - low)]
    if load is None:
        low, high = plant.input_range if isinstance(plant, Model) else controller.limits
        load = -0.05 * (high - low) if math.isfinite(high - low) else 0.0
    if duration is not None:
        samples = checks.positive("--duration", duration) / controller.dt
    else:
        crossover = margins(controller, plant).crossover if isinstance(controller, PIDFamily) else 0
        samples = len(setpoints) * np.clip(50 / (crossover * controller.dt or 0.05), 200, 1e6)
    if not 2 * len(setpoints) <= samples <= MOST_SAMPLES:
        raise ValueError(
            f"the run would have {samples:.3g} samples; --duration must give from "
            f"{2 * len(setpoints)} to {MOST_SAMPLES}"
        )
    return StepTest(setpoints, round(samples / len(setpoints)), load)
