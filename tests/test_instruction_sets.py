import os
import subprocess
import sys
from pathlib import Path

import pytest

from nncontrol.binding.core import INSTRUCTION_SET, INSTRUCTION_SETS

TESTS = Path(__file__).parent
OTHERS = [name for name in INSTRUCTION_SETS if name != INSTRUCTION_SET]


def python(instruction_set, *arguments):
    environment = os.environ | {"NNCONTROL_INSTRUCTION_SET": instruction_set}
    return subprocess.run(
        [sys.executable, *arguments],
        env=environment,
        cwd=TESTS.parent,
        capture_output=True,
        text=True,
    )


@pytest.mark.parametrize("instruction_set", OTHERS)
def test_the_kernels_match_their_references_on_the_other_sets(instruction_set):
    chosen = python(instruction_set, "-c", "import nncontrol; print(nncontrol.INSTRUCTION_SET)")
    assert chosen.stdout.strip() == instruction_set
    result = python(instruction_set, "-m", "pytest", "-q", "--kernels", "-p", "no:cacheprovider")
    assert result.returncode == 0, result.stdout


def test_an_unknown_set_is_refused():
    result = python("mmx", "-c", "import nncontrol; nncontrol.PID")
    assert "NNCONTROL_INSTRUCTION_SET is 'mmx'; this machine can use" in result.stderr
