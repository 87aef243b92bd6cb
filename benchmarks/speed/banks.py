"""Banks of loops in `simulate` and `step`, beside Numba and JAX."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

import nncontrol as nc
from benchmarks.harness import best_times, heading, report, statement

from . import textbook_loop as book
from .textbook_loop import NEURON_START, numba_neuron_law, plant_output

SAMPLES = 2000
jax.config.update("jax_enable_x64", True)


@book.kernel
def numba_loop_by_loop(gains: Any, r: Any) -> Any:
    iae = np.zeros(len(gains))
    for n, gain in enumerate(gains):
        state, y, y1, total = NEURON_START, 0.0, 0.0, 0.0
        for setpoint in r:
            total += abs(setpoint - y)
            u1, state = state[6], numba_neuron_law(gain, setpoint - y, state, abs)
            y, y1 = plant_output(y, y1, state[6], u1), y
        iae[n] = total
    return iae


@jax.jit
def jax_across_loops(gains: Any, r: Any) -> Any:
    def sample(carry: Any, setpoint: Any) -> Any:
        state, y, y1, iae = carry
        law = book.neuron_law(gains, setpoint - y, state, jnp.abs)
        return (
            law,
            plant_output.py_func(y, y1, law[6], state[6]),
            y,
            iae + jnp.abs(setpoint - y),
        ), None

    zero = jnp.zeros_like(gains)
    return jax.lax.scan(sample, (tuple(zero + v for v in NEURON_START), zero, zero, zero), r)[0][3]


def ours(bank: Any, r: Any, threads: int = 1) -> Any:
    return nc.simulate(bank.copy(), book.PLANT, r, record=False, threads=threads).iae


def compare(loops: int) -> None:
    r, gains = book.square_wave(SAMPLES), np.linspace(0.06, 0.12, loops)
    textbook, bp = nc.NeuronPID.textbook.bank(gains), nc.multi_loop([book.textbook_bp()] * loops)
    guarded = nc.NeuronPID.bank(**book.GAINS | {"kp": gains})
    # Tiles that fit the cache are what an expert would give Numba.
    bp_state, bp_r = book.bp_state(*book.bp_weights(), 64), r[:500]
    work = {
        "textbook": (lambda: ours(textbook, r), loops * SAMPLES),
        "guarded": (lambda: ours(guarded, r), loops * SAMPLES),
        "two threads": (lambda: ours(guarded, r, 2), loops * SAMPLES),
        "Numba": (lambda: numba_loop_by_loop(gains, r), loops * SAMPLES),
        "JAX": (lambda: jax_across_loops(gains, r).block_until_ready(), loops * SAMPLES),
        "BP": (lambda: ours(bp, bp_r), loops * len(bp_r)),
        "Numba BP": (lambda: book.numba_bp_bank(bp_state.copy(), bp_r), 64 * len(bp_r)),
    }
    iae = {name: np.asarray(run()) for name, (run, _) in work.items()}
    for peer in ("Numba", "JAX"):
        np.testing.assert_allclose(iae[peer], iae["textbook"], rtol=1e-8)
    np.testing.assert_allclose(iae["Numba BP"], iae["BP"][0], rtol=1e-6)
    np.testing.assert_array_equal(iae["guarded"], iae["two threads"])
    assert iae["guarded"].max() < 0.02 * SAMPLES

    times = best_times(
        {name: statement("run()", per, run=run) for name, (run, per) in work.items()}
    )
    heading(f"a bank of {loops:,} loops in simulate, per loop and sample")
    report("NeuronPID", times["guarded"], "Numba, loop by loop", times["Numba"], 3)
    report("NeuronPID.textbook", times["textbook"], "Numba, loop by loop", times["Numba"], 10)
    report("NeuronPID.textbook", times["textbook"], "JAX", times["JAX"], 4)
    report("BPPID.textbook", times["BP"], "Numba, across loops", times["Numba BP"], 4)
    report("NeuronPID on two threads", times["two threads"], "one thread", times["guarded"], 1.7)


def main() -> None:
    for loops in (4096, 10_007):
        compare(loops)
    print("\nour other banks, ns per loop and sample: simulate; step on 100 loops, and on 100,000")
    r = book.square_wave(500)
    for name in ("PID", "NeuronPID", "BPPID", "RBFPID", "AdaptivePID"):
        for dtype in (np.float64, np.float32):
            few, some, many = (
                getattr(nc, name).bank(**book.GAINS, dtype=dtype, loops=n)
                for n in (100, 2000, 100_000)
            )
            contenders = {
                "simulate": statement("ours(c, r)", len(some) * len(r), ours=ours, c=some, r=r)
            }
            for c in (few, many):
                y = np.random.default_rng(0).normal(size=(64, len(c)))
                code = "for row in rows: c.step(r, row, out)"
                contenders[repr(c)] = statement(
                    code, y.size, c=c, r=0 * y[0], rows=list(y), out=0 * y[0]
                )
            times = "".join(f"{time:>10.2f}" for time in best_times(contenders, 3).values())
            print(f"{f'{name} {dtype.__name__}':<38}{times}")
