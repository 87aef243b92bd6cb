"""The `nncontrol` command.

A subcommand is a module with a docstring (its help), `add_arguments(parser)` and
`run(arguments) -> Report`. It imports NumPy and the library inside `run`, so that help is quick.
"""

import argparse
import importlib
import inspect
import re
import sys
import warnings
from collections.abc import Sequence
from typing import NoReturn

from .. import __version__
from . import files
from .report import Report

COMMANDS = ("demo", "identify", "tune", "simulate", "export", "verify")
OVERVIEW = """\
From a log to C in three commands:
  nncontrol identify heater.csv -o model.npz
  nncontrol tune model.npz --limits 0 100 -o controller.npz
  nncontrol export controller.npz --name oven -o firmware"""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: error: {message} (see {self.prog} --help)\n")


def _parser() -> _Parser:
    layout = argparse.RawDescriptionHelpFormatter
    parser = _Parser(
        prog="nncontrol",
        description="Neural adaptive control for high-rate loops.",
        epilog=OVERVIEW,
        formatter_class=layout,
    )
    parser.add_argument("--version", action="version", version=f"nncontrol {__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")
    for name in COMMANDS:
        module = importlib.import_module(f"{__name__}.{name}")
        about = inspect.getdoc(module) or name
        command = commands.add_parser(
            name, help=about.splitlines()[0], description=about, formatter_class=layout
        )
        # argparse would take -1e3 and -inf for options.
        command._negative_number_matcher = re.compile(r"-(\.?\d|inf$)")
        module.add_arguments(command)
        command.add_argument("--json", action="store_true", help="print the result as JSON")
        command.set_defaults(run=module.run)
    return parser


def _tell(kind: str, message: object) -> None:
    """Print one line, in which the library's keyword arguments are spelt as options."""
    text = re.sub(r"`(\w+)`", lambda match: "--" + match[1].replace("_", "-"), str(message))
    print(f"nncontrol: {kind}: {' '.join(text.splitlines())}", file=sys.stderr)


def _cause(error: Exception) -> object:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    return error.args[0] if isinstance(error, KeyError) else str(error) or type(error).__name__


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command line, and return its exit status."""
    parser = _parser()
    arguments = parser.parse_args(argv)
    if arguments.command is None:
        parser.print_help()
        return 2
    try:
        files.check_plot(getattr(arguments, "plot", None))
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_where, **_more: _tell("warning", message)
            report: Report = arguments.run(arguments)
        report.print(arguments.json)
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        return 1
    except (ValueError, TypeError, LookupError, OSError, ImportError, MemoryError) as error:
        _tell("error", _cause(error))
        return 1
    except KeyboardInterrupt:
        _tell("error", "interrupted")
        return 130
    return report.status
