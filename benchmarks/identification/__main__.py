"""Free-run test error and fitting time: python -m benchmarks.identification PATH.

PATH has a folder for each data set, with train.csv, test files and meta.json (`n_init`, the
measured samples that a run may start from). Columns are named u... and y...
"""

import argparse
import json
import time
from functools import partial
from pathlib import Path

import numpy as np

import nncontrol as nc

from . import peers, short_records

# Errors are given in the unit that each data set's literature uses.
THOUSANDTHS = {"silverbox": "mV", "wiener_hammerstein": "mV", "emps": "mm"}


def read(path: Path) -> tuple[np.ndarray, np.ndarray]:
    table = np.genfromtxt(path, delimiter=",", names=True)
    u, y = ([table[name] for name in table.dtype.names or () if name[0] == kind] for kind in "uy")
    return np.column_stack(u), np.column_stack(y)


def timed(fit: peers.Fit, u: np.ndarray, y: np.ndarray) -> tuple[peers.Simulator, float]:
    start = time.perf_counter()
    return fit(u, y), time.perf_counter() - start


def ours(u: np.ndarray, y: np.ndarray, seed: int) -> peers.Simulator:
    return nc.identify(u, y, seed=seed).simulate


def measure(folder: Path, seeds: int, sysidentpy: bool) -> None:
    u, y = read(folder / "train.csv")
    known = json.loads((folder / "meta.json").read_text())["n_init"]
    fits = [timed(partial(ours, seed=seed), u, y) for seed in range(seeds)]
    seconds = np.median([seconds for _, seconds in fits])
    rivals = {"ARX": peers.validated(peers.ARX_SIZES, u, y)(u, y)}
    times = f"fit: ours {seconds:.1f} s"
    if sysidentpy and y.shape[1] == u.shape[1] == 1:
        start = time.perf_counter()
        rivals["SysIdentPy"], last = timed(peers.validated(peers.NARX_SIZES, u, y), u, y)
        whole = time.perf_counter() - start
        times += f", SysIdentPy {whole:.1f} s ({whole / seconds:.1f}x ours; last fit {last:.1f} s)"

    scale, unit = (1000, f", {THOUSANDTHS[folder.name]}") if folder.name in THOUSANDTHS else (1, "")
    print(f"\n{folder.name}{unit}   {times}")
    for path in sorted(folder.glob("test*.csv")):
        test = (*read(path), known)
        errors = [scale * peers.rmse(simulator, *test) for simulator, _ in fits]
        spread = f"{min(errors):.4g} to {max(errors):.4g}"
        line = f"  {path.stem:<17}ours {np.median(errors):.4g} ({spread})"
        others = (f"{name} {scale * peers.rmse(run, *test):.4g}" for name, run in rivals.items())
        print(line, *others, sep="   ", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", type=Path, help="the folder of data sets")
    parser.add_argument("--only", nargs="+", help="names of data sets, or 'short'")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--no-sysidentpy", action="store_true")
    arguments = parser.parse_args()
    folders = [path.parent for path in sorted(arguments.path.rglob("train.csv"))]
    if not folders:
        parser.error(f"there is no data set in {arguments.path}: no folder has a train.csv")

    print(f"Free-run RMSE; ours is the median (and range) of {arguments.seeds} seeds.")
    for folder in folders:
        if not arguments.only or folder.name in arguments.only:
            measure(folder, arguments.seeds, not arguments.no_sysidentpy)
    if not arguments.only or "short" in arguments.only:
        for title, colour in (("white", 0.0), ("slow", 0.9)):
            print(f"\nShort records with {title} noise, RMSE over ARX's: median and worst seed")
            for name, ratios in short_records.ratios(colour=colour).items():
                print(f"  {name:<34}{np.median(ratios):6.2f}{max(ratios):6.2f}", flush=True)


if __name__ == "__main__":
    main()
