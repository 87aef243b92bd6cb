"""Building and running C on this machine, and on two emulated microcontrollers."""

import shutil
import subprocess
from pathlib import Path
from typing import NamedTuple

import pytest

STRICT = "-Wall -Wextra -Werror -pedantic -Wdouble-promotion"


class Toolchain(NamedTuple):
    compiler: str
    linking: str = ""
    runner: str = ""


HOST = Toolchain(f"cc -std=c99 {STRICT} -O1")
TOOLCHAINS = {
    "gcc": Toolchain(f"gcc -std=c99 {STRICT} -O2"),
    "clang": Toolchain(f"clang -std=c99 {STRICT} -O1 -fsanitize=undefined -fsanitize-trap=all"),
    "cortex-m4f": Toolchain(
        f"arm-none-eabi-gcc -std=c99 {STRICT} -Os -mcpu=cortex-m4 -mthumb -mfloat-abi=hard"
        " -mfpu=fpv4-sp-d16",
        "-nostartfiles -Wl,--section-start=.vectors=0,--entry=start",
        "qemu-system-arm -machine mps2-an386 -display none -serial none -monitor none -nic none"
        " -semihosting -kernel",
    ),
    "avr": Toolchain(
        "avr-gcc -std=gnu11 -Wall -Wextra -Werror -Os -mmcu=atmega2560",
        runner="simavr -m atmega2560 -f 16000000",
    ),
}


def run(command, *arguments, folder):
    """The output of a command that must succeed."""
    words = [*command.split(), *map(str, arguments)]
    if not shutil.which(words[0]):
        pytest.skip(f"{words[0]} is not installed")
    done = subprocess.run(words, cwd=folder, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-4000:]
    return done.stdout + done.stderr


def build_and_run(toolchain, folder, *arguments):
    program = Path(folder, "program")
    run(f"{toolchain.compiler} {toolchain.linking} -I.", *arguments, "-o", program, folder=folder)
    return (
        run(toolchain.runner, program, folder=folder) if toolchain.runner else run_program(program)
    )


def run_program(program):
    return subprocess.run([program], capture_output=True, text=True, timeout=60, check=True).stdout
