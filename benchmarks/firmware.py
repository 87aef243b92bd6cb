"""Flash, RAM and stack of exported controllers on a Cortex-M4F. Needs arm-none-eabi-gcc.

python -m benchmarks.firmware [FILE ...]    saved controllers, in place of the usual table
"""

import argparse
import os
import re
import subprocess
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

import nncontrol as nc

COMPILER = (
    "arm-none-eabi-gcc -std=c99 -Os -mcpu=cortex-m4 -mthumb -mfloat-abi=hard -mfpu=fpv4-sp-d16"
    " -ffunction-sections -fdata-sections"
)


class Footprint(NamedTuple):
    """In bytes. Flash includes the state's start values and all that is linked in."""

    least_flash: int
    flash: int
    ram: int
    stack: int


def footprint(thing: Any, dtype: str) -> Footprint:
    with tempfile.TemporaryDirectory() as folder:

        def run(command: str) -> str:
            uncached = os.environ | {"CCACHE_DISABLE": "1"}  # a cache hit has no call graph
            return subprocess.check_output(command.split(), cwd=folder, env=uncached, text=True)

        def flash(functions: list[str]) -> int:
            kept = "".join(f",--undefined={function}" for function in functions)
            run(f"{COMPILER} -nostartfiles -Wl,--gc-sections,--entry=x_init{kept} x.o -o x.elf")
            return sum(map(int, run("arm-none-eabi-size x.elf").splitlines()[1].split()[:2]))

        header = nc.export_c(thing, folder, "x", dtype)[0].read_text()
        run(f"{COMPILER} -fcallgraph-info=su -c x.c")
        return Footprint(
            flash(["x_step", "x_forward"]),
            flash(re.findall(r"(x_\w+)\(", header)),
            int(re.findall(r"bytes\[(\d+)\]", header)[0]),
            deepest_stack(Path(folder, "x.ci").read_text()),
        )


def deepest_stack(call_graph: str) -> int:
    """The most stack that the export's own functions take together."""
    frames = dict(re.findall(r'node: \{ title: "(.*?)".*\\n(\d+) bytes', call_graph))
    calls = re.findall(r'sourcename: "(.*?)" targetname: "(.*?)"', call_graph)

    def depth(function: str) -> int:
        below = max((depth(callee) for caller, callee in calls if caller == function), default=0)
        return int(frames.get(function, 0)) + below

    return max(map(depth, frames))


def usual() -> dict[str, Any]:
    family = (nc.PID, nc.NeuronPID, nc.BPPID, nc.RBFPID, nc.AdaptivePID)
    things: dict[str, Any] = {law.__name__: law(2, 1, 0.1, dt=0.1, limits=(0, 1)) for law in family}
    things |= {f"{law.__name__}.textbook": law.textbook() for law in family[1:4]}
    u = nc.signals.random_steps(600, -1, 1)
    plant = nc.plants.Difference([0, 0.2], [1, -0.8]).start()
    y = [0, *(plant.step(value + value**3 / 2) for value in u[:-1])]
    for scheme in (nc.DirectInverse, nc.NARMAL2, nc.Predictive):
        things[scheme.__name__] = scheme.from_data(u, y, dt=1, limits=(-1, 1))
    things["Model, 8 units"] = nc.identify(u, y, structure="network", order=2, hidden=8)
    things["RBF, 16 units on 2 inputs"] = nc.RBF([(i // 4, i % 4) for i in range(16)])
    return things | {"MLP([4, 16, 2])": nc.MLP([4, 16, 2]), "RLS(4)": nc.RLS(4)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*")
    things = {file: nc.load(file) for file in parser.parse_args().files} or usual()
    columns = ("flash, init and step", "flash, all functions", "RAM", "stack")
    print("| |", " | ".join(columns), "|\n|---|---|---|---|---|")
    for name, thing in things.items():
        pairs = zip(footprint(thing, "float32"), footprint(thing, "float64"), strict=True)
        print(f"| {name} |", " | ".join(f"{one:,} ({two:,})" for one, two in pairs), "|")


if __name__ == "__main__":
    main()
