"""The core's headers as one text: those that a law needs, without their vector code."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

CORE = Path(__file__).parents[2] / "nncore"

_ROLE = re.compile(r"^NN_(CONTROLLER|NETWORK|PLANT)\(nn_(\w+)", re.MULTILINE)
_INCLUDE = re.compile(r'#include "(.+)"')
# How conditions come out with one loop and no vectors. The compiler decides all the others.
_SETTLED = {
    "#ifndef NN_VECTOR_BYTES": False,
    "#ifndef NN_BANKED": False,
    "#if NN_VECTOR_BYTES == 0": True,
    "#if NN_BANKED && NN_WIDTH > 1": False,
    "#if NN_LANES == 1": True,
    "#if NN_LANES > 1": False,
    "#if NN_UNITS > 1": False,
    "#if NN_WIDTH > 1": False,
}


@cache
def roles() -> dict[str, tuple[str, Path]]:
    """The role and the header of each law that runs sample by sample."""
    return {
        law: (role, header)
        for header in sorted(CORE.glob("*/*.h"))
        for role, law in _ROLE.findall(header.read_text(encoding="utf-8"))
    }


def _live_lines(header: Path) -> Iterator[str]:
    """The lines that are left once the settled conditions are applied."""
    branches: list[bool | None] = []
    for line in header.read_text(encoding="utf-8").splitlines():
        settled = None
        if line.startswith("#if"):
            branches.append(settled := _SETTLED.get(line))
        elif line.startswith("#else") and (settled := branches[-1]) is not None:
            branches[-1] = not settled
        elif line.startswith("#endif"):
            settled = branches.pop()
        if settled is None and False not in branches:
            yield line


def _inlined(header: Path, seen: set[Path]) -> Iterator[str]:
    if header in seen:
        return
    seen.add(header)
    needed: list[str] = []
    own = [f"\n/* ---- nncore/{header.parent.name}/{header.name} ---- */\n"]
    for line in _live_lines(header):
        if not (included := _INCLUDE.match(line)):
            own.append(line)
        elif any(kept.startswith(("NN_", "static", "typedef")) for kept in own):
            own += _inlined((header.parent / included[1]).resolve(), seen)
        else:
            needed += _inlined((header.parent / included[1]).resolve(), seen)
    yield from needed + own


@cache
def source_of(law: str) -> str:
    """The law's header, after everything that it includes."""
    text = "\n".join(_inlined(roles()[law][1].resolve(), set()))
    return re.sub(r"\n{3,}", "\n\n", text).strip()
