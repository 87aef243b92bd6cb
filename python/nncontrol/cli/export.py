"""Write a saved controller, network or model as C.

  nncontrol export controller.npz --name oven -o firmware

This gives firmware/oven.h and firmware/oven.c: C99, with no heap and no libm.
"""

import argparse

from . import files
from .report import Report


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", help="saved by `nncontrol tune`, `nncontrol identify` or .save()")
    add("--name", required=True, help="of the files, and the prefix of their C names")
    add("-o", "--folder", default=".", help="where to write them (default: here)")
    add("--float", action="store_true", help="compute in float, as most microcontrollers should")


def run(arguments: argparse.Namespace) -> Report:
    from ..workflows.export import export_c

    source = files.load(arguments.file, object, "anything")
    paths = export_c(
        source, arguments.folder, name=arguments.name, dtype="float32" if arguments.float else None
    )
    written = [str(path) for path in paths]
    return Report(f"wrote {' and '.join(written)}", {"files": written})
