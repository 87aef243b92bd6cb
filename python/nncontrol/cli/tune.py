"""Find PID gains for a model, and report the loop's margins.

  nncontrol tune model.npz --limits 0 100 -o controller.npz
  nncontrol tune --num 0.6 --den 140 1 --delay 15 --dt 1 --kind adaptive

The gains give the least integrated error after a step of load, under bounds on peak sensitivity and
noise gain. A learning controller starts from them.
"""

import argparse
import importlib

from . import files
from .plant import add_plant_arguments, plant_from
from .report import Report

KINDS = {
    "pid": "PID",
    "neuron": "NeuronPID",
    "bp": "BPPID",
    "rbf": "RBFPID",
    "adaptive": "AdaptivePID",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_plant_arguments(parser)
    add = parser.add_argument
    add("--limits", type=float, nargs=2, metavar=("LOW", "HIGH"), help="the actuator's range")
    add(
        "--kind", choices=KINDS, default="pid", help="a fixed PID (the default), or one that learns"
    )
    add("--dt", type=float, help="the sample time, if the model has none")
    add(
        "--max-sensitivity",
        type=float,
        default=1.4,
        metavar="MS",
        help="1.2 is cautious, 2 aggressive (default: 1.4)",
    )
    add(
        "--max-noise-gain",
        type=float,
        metavar="GAIN",
        help="rms of u per rms of sensor noise (default: from the model's noise)",
    )
    add("--no-derivative", action="store_true", help="tune a PI")
    add(
        "--operating-point",
        type=float,
        metavar="Y",
        help="tune for this output alone, not for the log's whole range",
    )
    add(
        "--path",
        type=int,
        nargs=2,
        default=(1, 1),
        metavar=("OUTPUT", "INPUT"),
        help="which loop of a model with several signals, counted from 1 (default: 1 1)",
    )
    add("--u0", type=float, help="the controller's output at the start")
    add("-o", "--save", metavar="FILE", help="where to save the controller")
    files.add_plot_argument(parser, "a setpoint step and a load step")


def run(arguments: argparse.Namespace) -> Report:
    from ..binding import checks
    from ..workflows.tuning import tune
    from .simulate import step_test

    files.check_outputs([arguments.save, arguments.plot], [arguments.model])
    plant = plant_from(arguments)
    if arguments.model is None and arguments.dt is None:
        raise ValueError("a transfer function needs the controller's sample time, as --dt")
    output, input = arguments.path
    checks.count("the output in --path", output, 1, getattr(plant, "outputs", 1))
    checks.count("the input in --path", input, 1, getattr(plant, "inputs", 1))
    controller = tune(
        plant,
        arguments.limits,
        kind=getattr(importlib.import_module("..", __package__), KINDS[arguments.kind]),
        dt=arguments.dt,
        max_sensitivity=arguments.max_sensitivity,
        max_noise_gain=arguments.max_noise_gain,
        derivative=not arguments.no_derivative,
        operating_point=arguments.operating_point,
        path=(output - 1, input - 1),
        u0=arguments.u0,
    )
    files.save_plot(
        arguments.plot, lambda: step_test(controller, plant).run(controller, plant).plot()
    )
    if arguments.save:
        controller.save(arguments.save)
    settings = dict(zip(("kp", "ki", "kd"), controller.gains, strict=True)) | {
        "dt": controller.dt,
        "setpoint_weight": controller.setpoint_weight,
        "derivative_filter": controller.derivative_filter,
        "u0": controller.output,
    }
    lines = [f"{name.replace('_', ' '):18}{value:.6g}" for name, value in settings.items()]
    low, high = controller.limits
    lines.append(f"{'limits':18}{low:g} to {high:g}")
    saved = (
        f"saved {arguments.save}" if arguments.save else "not saved: -o FILE keeps the controller"
    )
    return Report(
        "\n".join([KINDS[arguments.kind], *lines, "", str(controller.margins), "", saved]),
        {"kind": KINDS[arguments.kind], **settings, "limits": controller.limits}
        | {"margins": controller.margins.as_dict(), "saved": arguments.save},
    )
