"""Time and peak memory of read_log against pandas.read_csv: python -m benchmarks.logs."""

import argparse
import multiprocessing
import resource
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from nncontrol.workflows.logs import read_log

CHUNK = 100_000


def in_new_process(function: Callable[..., Any], *arguments: object) -> Any:
    """Keep each job apart, because a process's peak memory never goes down."""
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.apply(function, arguments)


def write_log(path: Path, rows: int, stamps: bool) -> None:
    rng = np.random.default_rng(0)
    for start in range(0, rows, CHUNK):
        k = np.arange(start, min(start + CHUNK, rows))
        t = np.datetime_as_string(np.datetime64("2026-03-04", "ms") + k) if stamps else k / 1000
        u, y = rng.uniform(0, 100, (2, len(k))).round(3)
        frame = pd.DataFrame({"t": t, "u": u, "y": y})
        frame.to_csv(path, mode="a", header=start == 0, index=False)


def measure(reader: str, path: Path, stamps: bool) -> tuple[float, float, float]:
    """Return seconds, the growth of peak memory in MB, and a checksum."""
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    start = time.perf_counter()
    if reader == "read_log":
        y = read_log(path)["y"]
    else:
        y = pd.read_csv(path, parse_dates=["t"] if stamps else False)["y"].to_numpy()
    seconds = time.perf_counter() - start
    growth = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before
    return seconds, growth / 1024, float(y.sum())


def compare(path: Path, stamps: bool, rounds: int) -> None:
    results: dict[str, list[tuple[float, float, float]]] = {"read_log": [], "read_csv": []}
    for _ in range(rounds):
        for reader, found in results.items():
            found.append(in_new_process(measure, reader, path, stamps))
    ours, theirs = (np.min(found, axis=0) for found in results.values())
    if ours[2] != theirs[2]:
        raise SystemExit("the two readers disagree")
    print(
        f"{'ISO stamps' if stamps else 'numbers':12}"
        f"read_log {ours[0]:.2f} s, {ours[1]:.0f} MB; read_csv {theirs[0]:.2f} s, "
        f"{theirs[1]:.0f} MB; time ratio {ours[0] / theirs[0]:.2f}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--rounds", type=int, default=2)
    arguments = parser.parse_args()
    for stamps in (False, True):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "log.csv"
            in_new_process(write_log, path, arguments.rows, stamps)
            compare(path, stamps, arguments.rounds)


if __name__ == "__main__":
    main()
