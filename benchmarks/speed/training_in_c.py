"""One training step called from C, beside FANN (Debian's libfann-dev)."""

import subprocess
import tempfile
from pathlib import Path

import nncontrol as nc
from benchmarks.harness import heading, report

SIZES = ((4, 5, 3), (8, 32, 1), (7, 19, 11, 2), (16, 64, 64, 4), (64, 256, 256, 8))
FLAGS = {
    "baseline": [],
    "avx2": ["-mavx2", "-mfma"],
    "avx512": ["-mavx512f", "-mavx512dq", "-mfma"],
}


def main() -> None:
    heading("one training step from C")
    source, core = Path(__file__).with_suffix(".c"), Path(nc.__file__).parent / "nncore"
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder, "training")
        for single, precision in enumerate(("double", "float")):
            flags = ["-O2", *FLAGS[nc.INSTRUCTION_SET], f"-DNN_FLOAT={single}", f"-I{core}"]
            subprocess.run(["cc", *flags, source, f"-l{precision}fann", "-o", program], check=True)
            for sizes in SIZES:
                widths = [str(width) for width in sizes]
                ours, theirs = map(float, subprocess.check_output([program, *widths]).split())
                report(f"{'-'.join(widths)} {precision}", ours, "FANN", theirs, 2)
