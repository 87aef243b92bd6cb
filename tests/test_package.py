import ast
import subprocess
import sys
from pathlib import Path

import pytest

import nncontrol as nc
from nncontrol import extras


def test_the_stub_lists_the_public_names():
    stub = ast.parse(Path(nc.__file__).with_suffix(".pyi").read_text())
    listed = {
        name.name for line in stub.body if isinstance(line, ast.ImportFrom) for name in line.names
    }
    assert listed == {*nc.__all__, "strategies"}
    assert all(getattr(nc, name) for name in listed)


def test_a_controller_needs_nothing_but_numpy():
    script = "import sys, nncontrol; nncontrol.BPPID(1, 1, dt=1).step(1, 0); print(*sys.modules)"
    imported = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"scipy", "pandas", "matplotlib", "numba"} & set(imported)


def test_a_missing_extra_gives_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "charset_normalizer", None)
    with pytest.raises(ModuleNotFoundError, match="pip install charset-normalizer"):
        extras.require("charset_normalizer")
