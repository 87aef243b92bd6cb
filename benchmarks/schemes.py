"""One step of each online scheme from Python, beside the printed law in Numba and an empty call.

`--errors` prints the tracking errors of docs/schemes.md instead.
"""

import argparse
import itertools
import json
from functools import partial
from pathlib import Path

import numpy as np

import nncontrol as nc

from . import harness

LAG = nc.plants.Difference([0, 0.1], [1, -0.9])
MASS = nc.plants.Difference([0, 0.5, 0.5], [1, -2, 1])
UNITS = (-1, 1), 1, (-5, 5)


def wave(samples):
    phase = 2 * np.pi * np.arange(samples) / 100
    return 0.8 * np.sin(phase) + 0.2 * np.sin(3 * phase)


def grid(inputs, each, rate):
    centres = list(itertools.product(np.linspace(-1, 1, each), repeat=inputs))
    return nc.RBF(centres, 1.4 / (each - 1), rate=rate)


def cases():
    """Name, plant, guarded scheme, and the printed law with networks as large: ours and Numba's."""
    from . import schemes_numba as peer

    rbf, deep, model = grid(2, 4, 0.05), nc.MLP([4, 25, 12, 1]), nc.MLP([2, 8, 1], seed=1)
    line, slow = grid(1, 8, 0.05), grid(2, 4, 0.001)
    yield (
        "Specialised", LAG, nc.Specialised(*UNITS),
        nc.Specialised.textbook(rbf, lags=(1, 0)), peer.network_control(rbf),
    )  # fmt: skip
    yield (
        "Specialised, 4-25-12-1", LAG, nc.Specialised(*UNITS, hidden=(25, 12)),
        nc.Specialised.textbook(deep, lags=(3, 0)), peer.network_control(deep),
    )  # fmt: skip
    for cls, teacher in (nc.ModelReference, "forward"), (nc.InverseModel, "inverse"):
        printed = cls.textbook(rbf, model), peer.network_control(rbf, teacher, model)
        yield cls.__name__, LAG, cls(*UNITS), *printed
    yield (
        "FeedbackError", LAG, nc.FeedbackError(nc.PID(2, 0.2, 0.5, dt=1)),
        nc.FeedbackError.textbook(line, 2, 0.5), peer.feedback_error(line, 2, 0.5),
    )  # fmt: skip
    yield (
        "SelfTuning", LAG, nc.SelfTuning(*UNITS),
        nc.SelfTuning.textbook(line, 0.5, 0.001), peer.self_tuning(line, 0.5, 0.001),
    )  # fmt: skip
    yield (
        "LyapunovRBF", MASS, nc.LyapunovRBF(*UNITS, gain=1, bandwidth=0.15, form="sliding"),
        nc.LyapunovRBF.textbook(slow, 1, "sliding", lam=0.2, rho=0.01),
        peer.sliding(slow, 0.2, 0.01),
    )  # fmt: skip


def recorded(controller, plant):
    """The (r, y) that a copy of the controller sees in its own loop, and its outputs."""
    c, running, y, samples, outputs = controller.copy(), plant.start(1), 0.0, [], []
    for r in wave(5000).tolist():
        samples.append((r, y))
        outputs.append(c.step(r, y))
        y = running.step(outputs[-1])
    return samples, outputs


def speeds(rounds):
    harness.heading("A step from Python while learning: 4x Numba, or within 2x of an empty call")
    for name, plant, guarded, printed, (step, state) in cases():
        samples, outputs = recorded(printed, plant)
        trial = state.copy()
        theirs = [step(trial, r, y) for r, y in samples[:100]]
        np.testing.assert_allclose(theirs, outputs[:100], atol=1e-6, err_msg=name)
        own = recorded(guarded, plant)[0]
        times = harness.best_times(
            {
                "guarded": harness.replay("c(r, y)", own, lambda c=guarded: c.copy().step),
                "textbook": harness.replay("c(r, y)", samples, lambda c=printed: c.copy().step),
                "Numba": harness.replay("step(c, r, y)", samples, state.copy, step=step),
                # A refused sample crosses into C and returns a float, and does nothing else.
                "empty": harness.replay("c(nan, y)", own, lambda: nc.PID(1, dt=1).step, nan=np.nan),
            },
            rounds,
        )
        for form in "guarded", "textbook":
            harness.report(f"{name}, {form}", times[form], "Numba, textbook", times["Numba"], 4)
            harness.report("", times[form], "an empty call", times["empty"], 0.5)
        print(f"{'':<38}guarded: {harness.latencies(guarded.copy().step, own)}")


def late_error(controller, plant, r, noise):
    return np.abs(nc.simulate(controller, plant, r, noise=noise).y - r)[-len(r) // 4 :].mean()


def online_errors():
    schemes = nc.Specialised, nc.ModelReference, nc.InverseModel, nc.SelfTuning
    print("| plant | frozen |", " | ".join(cls.__name__ for cls in schemes), "|")
    for name, plant, limit in (
        ("lag of 10 samples", LAG, 5),
        ("integrator", nc.plants.Difference([0, 0.05], [1, -1]), 3),
        ("sine", nc.plants.Example("sine"), 0.2),
        ("cubic", nc.plants.Example("cubic"), 1.5),
        ("time_varying", nc.plants.Example("time_varying"), 3),
        ("two lags", nc.plants.TransferFunction([1], [50, 15, 1]), 5),
        ("dead time of 8 samples", nc.plants.TransferFunction([1], [10, 1], delay=8), 3),
    ):
        row = [cls((-1, 1), 1, (-limit, limit)) for cls in (nc.Specialised, *schemes)]
        row[0].learning = False
        errors = (f"{late_error(c, plant, wave(12_000), 0.005):.3f}" for c in row)
        print(f"| {name} |", " | ".join(errors), "|")


def feedback_errors():
    k = np.arange(60_000)
    ramps = np.clip(k % 800 / 250, 0, 1) - np.clip((k % 800 - 400) / 250, 0, 1)
    motions = {f"sine of {n} samples": np.sin(2 * np.pi * k / n) for n in (400, 150, 70, 40, 20)}
    motions |= {"smooth moves": ramps**2 * (3 - 2 * ramps), "ramps": ramps, "steps": k // 400 % 2}
    plants = json.loads(Path(__file__).with_name("drift_plants.json").read_text())
    print("\n| motion | geometric mean | worst plant |")
    for name, r in motions.items():
        ratios = []
        for p in plants:
            plant = nc.plants.TransferFunction(p["num"], p["den"], p["delay_samples"] * p["dt"])
            pid = nc.PID(p["kp"], p["ki"], p["kd"], p["dt"], (-8 * p["u_scale"], 8 * p["u_scale"]))
            error = partial(late_error, plant=plant, r=r, noise=0.005)
            ratios.append(error(nc.FeedbackError(pid)) / error(pid))
        print(f"| {name} | {np.exp(np.mean(np.log(ratios))):.2f} | {max(ratios):.2f} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--errors", action="store_true")
    parser.add_argument("--rounds", type=int, default=harness.ROUNDS)
    arguments = parser.parse_args()
    if arguments.errors:
        online_errors()
        feedback_errors()
    else:
        speeds(arguments.rounds)


if __name__ == "__main__":
    main()
