"""100 million samples through each learner, at rest and excited, in both precisions.

Each run is cut into blocks with the same signals. The columns compare the later blocks with the
second, by which time learning has settled; at rest the error is that of the noise alone.
"""

import argparse
import resource
import time
from typing import Any, NamedTuple

import numpy as np

import nncontrol as nc

LEARNERS = ("NeuronPID", "BPPID", "RBFPID", "AdaptivePID")
PLANT = nc.plants.TransferFunction([1], [20, 1], delay=4)
BLOCK = 1_000_000
NOISE = 0.005


class Blocks(NamedTuple):
    mean_error: Any
    peak_error: Any
    seconds: Any
    megabytes: Any


def learner(name: str, dtype: Any) -> Any:
    return getattr(nc, name)(2.0, 0.2, 2.0, dt=1.0, limits=(-8, 8), dtype=dtype)


def soak(c: Any, excited: bool, blocks: int) -> Blocks:
    """The controller runs on through all the blocks; each ends as it began, at rest at 0."""
    k = np.arange(BLOCK)
    r, load = (excited * (k < BLOCK - 1000) * ((k + shift) // 500 % 2) for shift in (0, 250))
    r, load = r.astype(float), 0.3 * load
    rows = []
    for block in range(blocks):
        start = time.process_time()
        run = nc.simulate(c, PLANT, r, load=load, noise=NOISE, seed=block, record=False)
        memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        rows.append((run.iae / BLOCK, run.peak_error, time.process_time() - start, memory))
    return Blocks(*np.transpose(rows))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--blocks", type=int, default=100, help="of a million samples each")
    blocks = parser.parse_args().blocks
    print(f"{'':<32}{'worst error':>12}{'worst peak':>12}{'last time':>12}{'MB gained':>12}")
    for name in LEARNERS:
        for dtype in ("float64", "float32"):
            for excited in (False, True):
                run = soak(learner(name, dtype), excited, blocks)
                ratios = (
                    run.mean_error[1:].max() / run.mean_error[1],
                    run.peak_error[1:].max() / run.peak_error[1],
                    run.seconds[-10:].min() / run.seconds[1:11].min(),
                    run.megabytes[-1] - run.megabytes[1],
                )
                title = f"{name} {dtype} {'excited' if excited else 'at rest'}"
                print(f"{title:<32}{''.join(f'{ratio:>12.2f}' for ratio in ratios)}", flush=True)


if __name__ == "__main__":
    main()
