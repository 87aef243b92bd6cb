"""The files that subcommands read and write."""

import argparse
import io
import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from ..extras import require


def add_plot_argument(parser: argparse.ArgumentParser, what: str) -> None:
    parser.add_argument(
        "--plot", metavar="FILE", help=f"save a picture of {what} (.png, .svg, .pdf)"
    )


def check_outputs(outputs: Iterable[str | None], inputs: Iterable[str | None] = ()) -> None:
    """Refuse, before any work is done, a path that cannot be written or would lose an input."""
    taken = {os.path.realpath(path) for path in inputs if path}
    for path in filter(None, outputs):
        target = Path(os.path.realpath(path))
        if str(target) in taken:
            raise ValueError(f"{path} would be overwritten; give each file its own name")
        if target.is_dir():
            raise ValueError(f"{path} is a folder; give the name of a file")
        if not (target.parent.is_dir() and os.access(target.parent, os.W_OK)):
            raise ValueError(f"cannot write {path}: its folder is missing or read-only")
        taken.add(str(target))


def check_plot(path: str | None) -> None:
    """Refuse a picture that cannot be drawn, before the work that it would show."""
    if path is not None:
        formats = require("matplotlib.backend_bases").FigureCanvasBase.get_supported_filetypes()
        if _format(path) not in formats:
            raise ValueError(f"cannot draw {path}: end its name with .png, .svg or .pdf")


def _format(path: str) -> str:
    return Path(path).suffix[1:].lower() or "png"


def load(path: str, kind: type[Any], wanted: str) -> Any:
    """Load a saved object, which must be of this kind."""
    from ..binding import saving

    loaded = saving.load(path)
    if not isinstance(loaded, kind):
        raise ValueError(f"{path} holds a {type(loaded).__name__}, not {wanted}")
    return loaded


def save_plot(path: str | None, draw: Callable[[], Any]) -> None:
    """Write the figure of the axes that `draw` returns, if a picture was asked for."""
    if path is None:
        return
    require("matplotlib").use("agg")
    figure, picture = draw()[0].figure, io.BytesIO()
    try:
        figure.savefig(picture, format=_format(path), dpi=120)
    finally:
        require("matplotlib.pyplot").close(figure)
    write(path, picture.getvalue())


def write(path: str, content: bytes) -> None:
    from ..binding.files import replacing

    with replacing(path) as file:
        file.write(content)
