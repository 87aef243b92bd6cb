"""`export_c`: a header and a source file, from the law's own source and its present state."""

from __future__ import annotations

import os
import zlib
from contextlib import ExitStack
from pathlib import Path
from string import Template
from typing import TYPE_CHECKING

from ... import __version__
from ...binding import checks
from ...binding.block import Block
from ...binding.files import replacing
from ...binding.saving import document_of
from . import core_source
from .image import Image
from .interface import interface_of
from .names import check_name

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

_BANNER = "/* Exported by nncontrol"
_CHECKSUM_BYTES = 4


def export_c(
    thing: Block,
    folder: str | os.PathLike[str],
    name: str = "controller",
    dtype: DTypeLike | None = None,
) -> tuple[Path, Path]:
    """Write a controller, network or model as C99 that goes on from its present state.

    The code needs no heap and no libm. NAME.h documents its functions: for a controller
    ``NAME_init(&c)``, then ``u = NAME_step(&c, r, y)`` on a ``NAME_t c``.

    Parameters
    ----------
    thing
        Any controller; a network with `forward` and `learn`; or an identified model.
    folder : path
        Where to write NAME.h and NAME.c; it is made if need be. An earlier export of that name
        is replaced, and any other file is not.
    name : str
        Of the two files, and the prefix of every C name in the header.
    dtype : float64 or float32, optional
        The precision in C; that of `thing` by default.

    Returns
    -------
    header, source : Path
    """
    check_name(name)
    texts = _texts(thing, name, dtype)
    header, source = paths = Path(folder, f"{name}.h"), Path(folder, f"{name}.c")
    for path in paths:
        if path.is_file() and path.stat().st_size and _BANNER.encode() not in path.read_bytes():
            raise FileExistsError(f"{path} is not an export, so it is kept: choose another name")
    header.parent.mkdir(parents=True, exist_ok=True)
    # Neither file takes its place until both are written.
    with ExitStack() as stack:
        for path, text in zip(paths, texts, strict=True):
            file = stack.enter_context(replacing(path))
            file.write(text.encode())
            file.flush()
    return header, source


def _role_of(thing: Block) -> str:
    law = thing._checked_layout().name if isinstance(thing, Block) else None
    if law not in core_source.roles():
        raise TypeError(
            "export_c takes a controller, a network with forward and learn, or a model; "
            f"not {type(thing).__name__}"
        )
    if thing._loops:
        raise TypeError("export_c takes one loop, not a bank: export bank[i]")
    return core_source.roles()[law][0]


def _texts(thing: Block, name: str, dtype: DTypeLike | None) -> list[str]:
    role, law = _role_of(thing), thing._law
    precision = thing.dtype if dtype is None else checks.precision(dtype)
    is_float = precision.itemsize == 4
    image, core = Image.of(thing, precision), core_source.source_of(law)
    counts, functions = interface_of(thing, role, core)

    constants = {key: str(count) for key, count in counts.items()}
    if dt := getattr(thing, "dt", None):
        constants["DT"] = f"{precision.type(dt)!s}{'f' * is_float}"
    constants["SAVED_BYTES"] = str(len(image.memory) + _CHECKSUM_BYTES)
    words = {
        "name": name,
        "NAME": name.upper(),
        "law": f"nn_{law}",
        "real": "float" if is_float else "double",
    }
    declarations = "\n".join(function.declaration() for function in functions)
    definitions = "\n".join(function.definition() for function in functions)
    words |= image.tables() | {
        "banner": _BANNER,
        "version": __version__,
        "kind": document_of(thing)["class"],
        "is_float": str(int(is_float)),
        "bytes": str(len(image.memory)),
        # Never zero, which would pass memory that is all zeros.
        "digest": f"{zlib.crc32(image.memory.data, zlib.crc32(core.encode())) | 1:#010x}",
        "constants": "\n".join(f"#define {name.upper()}_{k} {v}" for k, v in constants.items()),
        "declarations": Template(declarations).substitute(words),
        "definitions": Template(definitions).substitute(words),
        "core": core,
    }
    templates = [Path(__file__).with_name(file) for file in ("header.h.in", "source.c.in")]
    return [Template(path.read_text(encoding="utf-8")).substitute(words) for path in templates]
