"""`simulate` on one loop, beside python-control."""

from typing import Any

import control
import numpy as np

import nncontrol as nc
from benchmarks.harness import best_times, heading, report, statement

from . import textbook_loop as book

SAMPLES = 20_000


def update(_: float, x: Any, r: Any, __: Any) -> list[float]:
    """Plant and law in one system, which python-control runs faster than an interconnection."""
    y, y1, *state = x.tolist()
    law = book.neuron_law(0.12, r[0] - y, state)
    return [book.plant_output.py_func(y, y1, law[-1], state[-1]), y, *law]


def main() -> None:
    system = control.nlsys(update, lambda t, x, r, _: x[0], inputs=1, outputs=1, states=9, dt=1)
    r = book.square_wave(SAMPLES)

    def theirs() -> Any:
        return control.input_output_response(
            system, np.arange(SAMPLES), r, [0, 0, *book.NEURON_START]
        )

    ours = {"NeuronPID.textbook": nc.NeuronPID.textbook(), "NeuronPID": nc.NeuronPID(**book.GAINS)}
    ours |= {
        name: getattr(nc, name)(**book.GAINS) for name in ("PID", "BPPID", "RBFPID", "AdaptivePID")
    }
    np.testing.assert_allclose(
        theirs().outputs, nc.simulate(nc.NeuronPID.textbook(), book.PLANT, r).y
    )
    assert all(nc.simulate(c.copy(), book.PLANT, r).iae < 0.02 * SAMPLES for c in ours.values())

    code = "simulate(c.copy(), plant, r)"
    contenders = {
        name: statement(code, SAMPLES, simulate=nc.simulate, c=c, plant=book.PLANT, r=r)
        for name, c in ours.items()
    }
    times = best_times(contenders | {"peer": statement("theirs()", SAMPLES, theirs=theirs)}, 5)
    heading(f"simulate, per sample of {SAMPLES:,}, recording y, u and the gains")
    for name in ours:
        target = {"NeuronPID.textbook": 500, "NeuronPID": 300}.get(name)
        report(name, times[name], "python-control", times["peer"], target)
