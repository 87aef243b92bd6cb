"""`tune` against AMIGO's rules on the 134 plants of drift_plants.json: python -m benchmarks.tuning.

Each side's load IAE is measured by simulation, not taken from `tune`'s own figures.
"""

import argparse
import json
import time
from pathlib import Path
from typing import Any

import numpy as np

import nncontrol as nc

SAMPLES = 4000


def load_iae(controller: Any, plant: Any) -> float:
    return float(nc.simulate(controller, plant, 0.0, samples=SAMPLES, load=1.0, record=False).iae)


def compare(case: dict[str, Any]) -> dict[str, tuple[float, float, float, float]]:
    """For each choice of bounds: IAE, peak sensitivity and noise gain over AMIGO's, and seconds."""
    dt = case["dt"]
    plant = nc.plants.TransferFunction(case["num"], case["den"], case["delay_samples"] * dt)
    amigo = nc.PID(case["kp"], case["ki"], case["kd"], dt)
    theirs, their_iae = nc.margins(amigo, plant), load_iae(amigo, plant)
    bounds = {
        "AMIGO's peak sensitivity": (theirs.peak_sensitivity, None),
        "and its noise gain too": (theirs.peak_sensitivity, theirs.noise_gain),
        "defaults (sensitivity 1.4)": (1.4, None),
    }
    results = {}
    for name, (sensitivity, noise) in bounds.items():
        start = time.perf_counter()
        tuned = nc.tune(plant, dt=dt, max_sensitivity=sensitivity, max_noise_gain=noise)
        seconds = time.perf_counter() - start
        results[name] = (
            load_iae(tuned, plant) / their_iae,
            tuned.margins.peak_sensitivity / theirs.peak_sensitivity,
            tuned.margins.noise_gain / theirs.noise_gain,
            seconds,
        )
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--every", type=int, default=1, help="take every nth plant")
    cases = json.loads((Path(__file__).parent / "drift_plants.json").read_text())
    results = [compare(case) for case in cases[:: parser.parse_args().every]]
    print(f"ratios to AMIGO on {len(results)} plants: geometric mean / worst")
    print(f"{'bounds':28}{'load IAE':>16}{'sensitivity':>16}{'noise gain':>16}{'seconds':>16}")
    for name in results[0]:
        table = np.array([result[name] for result in results])
        pairs = zip(np.exp(np.log(table).mean(axis=0)), table.max(axis=0), strict=True)
        print(f"{name:28}" + "".join(f"{f'{mean:.3f} / {worst:.3f}':>16}" for mean, worst in pairs))


if __name__ == "__main__":
    main()
