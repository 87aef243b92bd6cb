"""Builds the core once for each instruction set, precision and lane type, then the binding."""

import itertools
import os
import platform
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy
from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

CORE = Path("src/nncore")
BINDING = Path("python/nncontrol/binding")

# Slowest first. catalog/instruction_sets.h tests the processor for the same features.
AVX2 = ["-mavx2", "-mfma"]
INSTRUCTION_SETS = {"baseline": []}
if platform.machine().lower() in ("x86_64", "amd64"):
    INSTRUCTION_SETS["avx2"] = AVX2
    INSTRUCTION_SETS["avx512"] = [*AVX2, "-mavx512f", "-mavx512dq", "-mavx512vl", "-mavx512bw"]

# Field tables alone, with no vectors: how an instance is laid out in firmware. It is never run.
SCALAR = "scalar"
COMPILER_FLAGS = INSTRUCTION_SETS | {SCALAR: ["-DNN_VECTOR_BYTES=0", "-Wno-unused-function"]}

DOUBLE_ONLY = {"plants", "simulation"}
ROLE = re.compile(r"^NN_(CONTROLLER|NETWORK|PLANT|RUNNER|VERBS|BANK)\((\w+)", re.MULTILINE)

FLAGS = [
    os.environ.get("NNCONTROL_OPTIMISE", "-O2"),
    "-g0",
    "-ffp-contract=fast",
    "-fno-math-errno",
    "-fvisibility=hidden",
]
# The vectors are written by hand; left to itself, the compiler packs scalar state and stalls on it.
CORE_FLAGS = ["-std=gnu99", "-fno-tree-vectorize", "-fno-tree-slp-vectorize"]
CORE_FLAGS += ["-fno-wrapv", "-Wall", "-Wextra", "-Wno-psabi"]
if os.environ.get("NNCONTROL_WERROR"):
    FLAGS.append("-Werror")


class Shelf(NamedTuple):
    """One object file: the laws of a folder, in one build."""

    name: str
    instruction_set: str
    banked: bool
    source: str


def catalog_entries(folder: Path, banked: bool, runs: bool) -> tuple[list[str], list[str]]:
    """The laws in a folder's headers, and the C lines that make their catalog entries."""
    laws, includes, entries = [], [], []
    for header in sorted(folder.glob("*.h")):
        found = ROLE.findall(header.read_text(encoding="utf-8"))
        for law in dict.fromkeys(name for _, name in found):
            roles = [role for role, name in found if runs and name == law and role != "BANK"]
            if banked and not (runs and ("BANK", law) in found):
                continue
            reset = f"{law}_reset" if "CONTROLLER" in roles else f"{law}_clear"
            members = " ".join(f"NN_AS_{role}({law})" for role in roles)
            laws.append(law)
            includes.append(f'#include "{folder.name}/{header.name}"')
            entries += [f"NN_ADAPT_{role}({law})" for role in roles]
            entries.append(f"NN_LAW({law}, {reset}, {members})")
    return laws, includes + entries


def shelves() -> list[Shelf]:
    chosen = os.environ.get("NNCONTROL_BUILD_SETS") or ",".join(INSTRUCTION_SETS)
    folders = sorted(path for path in CORE.iterdir() if path.is_dir())
    found = []
    for instruction_set, folder, single, banked in itertools.product(
        [*chosen.split(","), SCALAR], folders, (False, True), (False, True)
    ):
        laws, lines = catalog_entries(folder, banked, instruction_set != SCALAR)
        if not laws or (single and folder.name in DOUBLE_ONLY):
            continue
        name = f"nn_{folder.name}_{instruction_set}_{32 if single else 64}{'_bank' * banked}"
        entries = "".join(f"&{law}_law, " for law in laws)
        source = [
            f"#define NN_FLOAT {single:d}",
            f"#define NN_BANKED {banked:d}",
            '#include "catalog/catalog.h"',
            *lines,
            f"const nn_law *const {name}[] = {{{entries}NULL}};\n",
        ]
        found.append(Shelf(name, instruction_set, banked, "\n".join(source)))
    return found


def index_of(all_shelves: list[Shelf]) -> Shelf:
    source = [
        '#include "catalog/law.h"',
        *(f"extern const nn_law *const {shelf.name}[];" for shelf in all_shelves),
        "const nn_shelf nn_shelves[] = {",
        *(f'    {{"{s.instruction_set}", {s.banked:d}, {s.name}}},' for s in all_shelves),
        "    {NULL, 0, NULL}};\n",
    ]
    return Shelf("nn_shelves", "baseline", False, "\n".join(source))


class BuildCore(build_ext):
    def compile(self, source: Path, flags: list[str]) -> str:
        return self.compiler.compile(
            [str(source)],
            output_dir=self.build_temp,
            include_dirs=[str(CORE), numpy.get_include()],
            extra_postargs=FLAGS + flags,
        )[0]

    def compile_shelf(self, shelf: Shelf) -> str:
        source = Path("build/shelves", f"{shelf.name}.c")
        source.parent.mkdir(parents=True, exist_ok=True)
        source.write_text(shelf.source, encoding="utf-8")
        return self.compile(source, CORE_FLAGS + COMPILER_FLAGS[shelf.instruction_set])

    def build_extension(self, extension: Extension) -> None:
        Path(self.build_temp, "build/shelves").mkdir(parents=True, exist_ok=True)
        all_shelves = shelves()
        (binding,) = cythonize([extension], build_dir="build", quiet=True)
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            compiled = pool.submit(self.compile, Path(binding.sources[0]), [])
            objects = list(pool.map(self.compile_shelf, [*all_shelves, index_of(all_shelves)]))
        self.compiler.link_shared_object(
            [compiled.result(), *objects], self.get_ext_fullpath(extension.name), libraries=["m"]
        )


setup(
    ext_modules=[Extension("nncontrol.binding.core", [str(BINDING / "core.pyx")])],
    cmdclass={"build_ext": BuildCore},
)
