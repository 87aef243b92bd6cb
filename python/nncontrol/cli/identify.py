"""Fit a model to one or more logs.

  nncontrol identify heater.csv -o model.npz --plot fit.png
  nncontrol identify monday.csv tuesday.csv -u "Heater 1" -u "Heater 2" -y 4

A column is given by name, or by number counted from 1. Without -u and -y they are inferred from the
names, and the report says which were taken. An uneven log is resampled, with a warning.
"""

from __future__ import annotations

import argparse
import functools
import math
import warnings
from typing import TYPE_CHECKING, Any, NamedTuple

from . import files
from .report import Report

if TYPE_CHECKING:
    from ..workflows.logs import Log

MOST_FILLED = 0.2  # the share of a record that resampling may make up


class Record(NamedTuple):
    inputs: list[str]
    outputs: list[str]
    u: Any
    y: Any
    dt: float | None


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "logs",
        nargs="+",
        metavar="LOG",
        help="a CSV or other text table; several are fitted together",
    )
    add(
        "-u",
        "--input",
        action="append",
        metavar="COLUMN",
        help="what drives the plant; may be repeated",
    )
    add(
        "-y",
        "--output",
        action="append",
        metavar="COLUMN",
        help="what is measured; may be repeated",
    )
    add("--dt", type=float, help="the sample time; a log with a clock is resampled to it")
    add("--structure", help="fit only this kind of model, such as first_order, linear or network")
    add(
        "--horizon",
        type=int,
        metavar="SAMPLES",
        help="fit predictions this far ahead; for an unstable plant",
    )
    add("--seed", type=int, default=0, help="for the networks' starting weights (default: 0)")
    add("-o", "--save", metavar="FILE", help="where to save the model")
    files.add_plot_argument(parser, "the fit")
    add = parser.add_argument_group("for a log that leaves these open").add_argument
    add("--time", metavar="COLUMN", help="the clock")
    add("--time-unit", metavar="UNIT", help="ns, us, ms, s, min, h or d")
    add("--separator", metavar="CHARACTER", help="between the cells")
    add("--decimal", metavar="MARK", help="the decimal mark, . or ,")
    add("--day-first", action=argparse.BooleanOptionalAction, help="whether 03/04 is in April")
    add("--encoding", help="such as cp1250")


def run(arguments: argparse.Namespace) -> Report:
    from ..workflows.identification import identify
    from ..workflows.plots import plot_model

    files.check_outputs([arguments.save, arguments.plot], arguments.logs)
    first = _record(arguments.logs[0], arguments, arguments.input, arguments.output, arguments.dt)
    records = [first]
    for path in arguments.logs[1:]:  # the first log that has a sample time sets it for all
        records.append(_record(path, arguments, first.inputs, first.outputs, records[-1].dt))
    dt = records[-1].dt
    if dt is None:
        warnings.warn(
            "the log has no clock, so time is in samples; set `dt` to change that", stacklevel=1
        )
    model = identify(
        [record.u for record in records],
        [record.y for record in records],
        dt=dt,
        seed=arguments.seed,
        structure=arguments.structure,
        horizon=arguments.horizon,
    )
    files.save_plot(arguments.plot, lambda: plot_model(model, names=first.inputs + first.outputs))
    if arguments.save:
        model.save(arguments.save)
    return Report(
        f"input   {', '.join(first.inputs)}\noutput  {', '.join(first.outputs)}\n\n"
        + f"{model.summary}\n\n"
        + (f"saved {arguments.save}" if arguments.save else "not saved: -o FILE keeps the model"),
        model.summary.as_dict()
        | {
            "input_columns": first.inputs,
            "output_columns": first.outputs,
            "dt": dt,
            "saved": arguments.save,
        },
    )


def _read(path: str, arguments: argparse.Namespace) -> Log:
    from ..workflows.logs import read_log
    from . import columns

    read = functools.partial(
        read_log,
        path,
        time_unit=arguments.time_unit,
        separator="\t" if arguments.separator == r"\t" else arguments.separator,
        decimal=arguments.decimal,
        day_first=arguments.day_first,
        encoding=arguments.encoding,
    )
    if arguments.time and arguments.time.isdecimal():  # a name, or else a number
        return read(time=columns.named(read(), arguments.time))
    return read(time=arguments.time)


def _record(
    path: str,
    arguments: argparse.Namespace,
    inputs: list[str] | None,
    outputs: list[str] | None,
    dt: float | None,
) -> Record:
    import numpy as np

    from . import columns

    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*the time stamps are uneven")  # resampled below
        log = _read(path, arguments)
    inputs, outputs = columns.choose(log, inputs, outputs)
    complete = np.logical_and.reduce([np.isfinite(log[name]) for name in inputs + outputs])
    if log.time is not None and log.dt is not None:
        other_dt = dt is not None and not math.isclose(dt, log.dt, rel_tol=1e-3)
        if other_dt or not (log.even and complete.all()):
            # An input may be logged only when it changes, so outputs alone count.
            rows, own_dt = min(np.isfinite(log[name]).sum() for name in outputs), log.dt
            log = log.resample(dt, hold=inputs)
            filled = 1 - rows * own_dt / (len(log) * (dt or own_dt))
            if filled > MOST_FILLED:
                raise ValueError(
                    f"{path}: {filled:.0%} of the time has no samples, too much to fill in; "
                    "split the log at its gaps and give each part"
                )
            cause = "" if other_dt else "the log is uneven or has missing values; "
            warnings.warn(f"{path}: {cause}resampled every {log.dt:g} s", stacklevel=1)
    u, y = (np.column_stack([log[name] for name in names]) for names in (inputs, outputs))
    u, y = (signal[:, 0] if signal.shape[1] == 1 else signal for signal in (u, y))
    return Record(inputs, outputs, u, y, log.dt if dt is None else dt)
