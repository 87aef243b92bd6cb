"""A plant on the command line: a saved model, or a transfer function."""

import argparse
from typing import Any

from . import files


def add_plant_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", nargs="?", help="a model saved by `nncontrol identify`")
    group = parser.add_argument_group("a transfer function, in place of a model")
    for name, part in (("--num", "numerator"), ("--den", "denominator")):
        group.add_argument(
            name, type=float, nargs="+", metavar="C", help=f"the {part}, highest power of s first"
        )
    group.add_argument("--delay", type=float, metavar="T", help="the dead time, in time units")


def plant_from(arguments: argparse.Namespace) -> Any:
    from ..models import Model
    from ..plants import TransferFunction

    if arguments.model and not (arguments.num or arguments.den or arguments.delay):
        return files.load(arguments.model, Model, "a model")
    if arguments.num and arguments.den and not arguments.model:
        return TransferFunction(arguments.num, arguments.den, arguments.delay or 0.0)
    raise ValueError("give either a model file, or a transfer function as --num and --den")
