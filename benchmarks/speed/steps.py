"""One `step` from Python, on the samples of a noisy closed loop."""

import operator
from functools import partial
from typing import Any

import numpy as np
import simple_pid

import nncontrol as nc
from benchmarks.harness import best_times, heading, latencies, replay, report

from . import textbook_loop as book

SAMPLES = 10_000
# Each class with its targets over simple-pid and over Numba.
TARGETS = {
    "PID": (None, None),
    "NeuronPID": (16, 4),
    "BPPID": (6, 2.5),
    "RBFPID": (5, None),
    "AdaptivePID": (5, None),
}


def recorded(controller: Any, busy: bool = True) -> list[tuple[float, float]]:
    """The (r, y) that this controller sees, having checked that it holds the loop."""
    r = book.square_wave(SAMPLES) * (busy or np.arange(SAMPLES) < 500)
    noise = np.random.default_rng(0).normal(0, 0.002 * busy, SAMPLES)
    run = nc.simulate(controller.copy(), book.PLANT, r, noise=noise)
    samples = list(zip(r.tolist(), (run.y + noise).tolist(), strict=True))
    replayed = controller.copy()
    np.testing.assert_array_equal([replayed.step(*sample) for sample in samples], run.u)
    assert run.iae < 0.02 * SAMPLES
    return samples


def peers() -> dict[str, Any]:
    fixed = nc.PID(**book.GAINS, derivative_filter=0, derivative_weight=1)
    errors = [(0.0, y - r) for r, y in recorded(fixed)]
    pid = partial(simple_pid.PID, *fixed.gains, sample_time=None, output_limits=fixed.limits)
    check = pid()
    np.testing.assert_allclose([check(y, 1.0) for _, y in errors], [fixed.step(*e) for e in errors])

    contenders = {"simple-pid": replay("c(y, 1.0)", errors, pid)}
    laws = {
        "NeuronPID": (nc.NeuronPID.textbook(), book.numba_neuron_step, np.array(book.NEURON_START)),
        "BPPID": (book.textbook_bp(), book.numba_bp_step, book.bp_state(*book.bp_weights(), 1)),
    }
    for name, (ours, step, state) in laws.items():
        samples, twin, copy = recorded(ours), ours.copy(), state.copy()
        theirs = [step(copy, *sample) for sample in samples[:500]]
        np.testing.assert_allclose(theirs, [twin.step(*s) for s in samples[:500]], atol=1e-8)
        contenders[f"Numba {name}"] = replay("step(c, r, y)", samples, state.copy, step=step)
        contenders[f"{name}.textbook"] = replay("c.step(r, y)", samples, ours.copy)
    return contenders


def main() -> None:
    contenders, tails = peers(), {}
    for name in TARGETS:
        for suffix, dtype in (("", np.float64), (" float32", np.float32)):
            c = getattr(nc, name)(**book.GAINS, dtype=dtype)
            contenders[name + suffix] = replay("c.step(r, y)", recorded(c), c.copy)
            contenders[f"{name}{suffix} at rest"] = replay(
                "c.step(r, y)", recorded(c, False), c.copy
            )
            tails[name + suffix] = latencies(c.copy().step, recorded(c) * 10)
    times = best_times(contenders, 30)

    heading("step(r, y) from Python")
    for name, (over_pid, over_numba) in TARGETS.items():
        report(name, times[name], "simple-pid", times["simple-pid"], over_pid)
        if over_numba:
            numba = times[f"Numba {name}"]
            report(name, times[name], "Numba, bare law", numba, over_numba)
            report(f"{name}.textbook", times[f"{name}.textbook"], "Numba, bare law", numba)
    heading("a loop at rest, beside the same loop busy")
    for name in tails:
        report(name, times[f"{name} at rest"], "busy", times[name], 1 / 1.25)
    print("\nsingle calls, with the clock's own time")
    tails["an empty call"] = latencies(operator.is_, [(1.0, 2.0)] * SAMPLES * 10)
    for name, tail in tails.items():
        print(f"{name:<38}{tail}")
