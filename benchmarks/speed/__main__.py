import argparse
import importlib
import os

SECTIONS = ("steps", "networks", "rls", "training_in_c", "loops", "banks", "everyday")

# One thread for every contender. These must be set before the peers are imported.
os.environ["XLA_FLAGS"] = "--xla_cpu_multi_thread_eigen=false intra_op_parallelism_threads=1"
os.environ["OMP_NUM_THREADS"] = "1"

parser = argparse.ArgumentParser(description="Time nncontrol beside its fastest peers.")
parser.add_argument("sections", nargs="*", metavar="SECTION", help=f"any of {', '.join(SECTIONS)}")
chosen = parser.parse_args().sections or SECTIONS
if set(chosen) - set(SECTIONS):
    parser.error(f"the sections are {', '.join(SECTIONS)}")

print(f"instruction set: {importlib.import_module('nncontrol').INSTRUCTION_SET}")
for section in chosen:
    importlib.import_module(f"benchmarks.speed.{section}").main()
