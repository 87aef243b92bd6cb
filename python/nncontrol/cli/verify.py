"""Search for a case in which a saved controller breaks its requirements.

  nncontrol verify controller.npz model.npz --gain 0.5 2 --extra-delay 0 10 --overshoot 0.3
  nncontrol verify controller.npz --num 1 --den 10 1 --delay 1 --lag 0.5 2 --plot case.png

The loop must stay stable, and meet any other requirement given. The exit status is 3 if a violation
is found. If none is, that is the result of a search, and not a proof.
"""

from __future__ import annotations

import argparse
import json
import tempfile
from typing import Any

from ..extras import require
from . import files
from .plant import add_plant_arguments, plant_from
from .report import Report

VIOLATION_STATUS = 3

_RANGES = {
    "gain": "factors on the plant's gain",
    "lag": "factors on its time constants",
    "extra_delay": "added to its dead time, in time units",
    "drift": "a further factor that the gain reaches during the run",
    "setpoints": "the range of the setpoints (default: from the model or the limits)",
}
_DISTURBANCES = {
    "load": "the largest step at the plant's input",
    "ripple": "the largest amplitude of a sine there",
    "noise": "the sensor's largest deviation",
    "dropouts": "the largest share of lost samples",
    "spikes": "the largest spike in the measurement",
}
_REQUIREMENTS = {
    "overshoot": "the most allowed, as a share of a step: 0.1 is 10%%",
    "settling_time": "the longest allowed, to within 2%% of a step",
    "effort": "the furthest that the actuator may travel for one setpoint",
    "worse_by": "the most IAE allowed, as a multiple of the baseline's",
}
_COUNTS = {
    "steps": "setpoints in each run (default: 12)",
    "cases": "runs in the wide pass (default: up to 512)",
    "seed": "of the search (default: 0)",
}


def _add_all(group: Any, helps: dict[str, str], **how: Any) -> None:
    for name, text in helps.items():
        group.add_argument(f"--{name.replace('_', '-')}", help=text, **how)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("controller", help="saved by `nncontrol tune` or .save()")
    add_plant_arguments(parser)
    group = parser.add_argument_group("what is uncertain")
    _add_all(group, _RANGES, type=float, nargs=2, metavar=("LOW", "HIGH"))
    group.add_argument("--sudden", action="store_true", help="the plant may also change in mid-run")
    _add_all(group, _DISTURBANCES, type=float, metavar="X")
    group = parser.add_argument_group("requirements")
    _add_all(group, _REQUIREMENTS, type=float, metavar="X")
    group.add_argument(
        "--baseline", metavar="FILE", help="a saved controller (default: this one, frozen)"
    )
    group = parser.add_argument_group("the search")
    group.add_argument("--hold", type=float, metavar="T", help="how long each setpoint is held")
    _add_all(group, _COUNTS, type=int, metavar="N")
    group.add_argument("--case", metavar="JSON", help="run only this case, as a report gives it")
    files.add_plot_argument(parser, "the counterexample, or else the nearest case")


def run(arguments: argparse.Namespace) -> Report:
    from ..controllers.base import Controller
    from ..workflows.verification import verify

    files.check_outputs(
        [arguments.plot], [arguments.controller, arguments.model, arguments.baseline]
    )
    controller = files.load(arguments.controller, Controller, "a controller")
    names = [*_RANGES, *_DISTURBANCES, *_REQUIREMENTS, *_COUNTS, "sudden", "hold"]
    given = {name: value for name in names if (value := getattr(arguments, name)) is not None}
    if arguments.baseline:
        given["baseline"] = files.load(arguments.baseline, Controller, "a controller")
    if arguments.case:
        try:
            given["case"] = json.loads(arguments.case)
        except ValueError as error:
            raise ValueError(f"--case must be JSON, as a report gives it: {error}") from None
    # Hypothesis would leave a folder of caches wherever the command is run.
    with tempfile.TemporaryDirectory() as folder:
        require("hypothesis.configuration").set_hypothesis_home_dir(folder)
        try:
            result = verify(controller, plant_from(arguments), **given)
        finally:
            require("hypothesis.configuration").set_hypothesis_home_dir(None)
    files.save_plot(arguments.plot, result.plot)
    text = str(result).replace(f"case={result.case}", f"--case '{result.case}'")
    return Report(text, result.as_dict(), 0 if result else VIOLATION_STATUS)
