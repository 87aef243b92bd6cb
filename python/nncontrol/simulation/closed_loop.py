"""`simulate`: cuts a run into stretches that the core runs, and gathers the result."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from types import FunctionType
from typing import TYPE_CHECKING, Any

import numpy as np

from ..binding import checks
from ..binding.core import CallbackPlant, Instance, Runner, advance_plant
from ..controllers.base import Controller
from ..plants import LinearPlant
from . import stages
from .run import Run
from .signals import Signals, finite_table, table

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray

MOST_SAMPLES = 10**13
MOST_RECORDED = 2**29
# A job has at most this many loops, and a multiple of the widest vector.
_JOB_LOOPS, _LOOP_UNIT = 16384, 32
# A stretch touches about this much state, which takes milliseconds: Ctrl-C is seen between them.
_STRETCH_BYTES = 2**30
_NO_NOISE = np.zeros((1, 1))


def simulate(
    controller: Controller,
    plant: Any,
    r: ArrayLike,
    *,
    samples: int | None = None,
    load: ArrayLike = 0.0,
    noise: ArrayLike = 0.0,
    gain: ArrayLike = 1.0,
    changes: Mapping[int, Any] | None = None,
    seed: int | None = 0,
    y0: ArrayLike | None = None,
    record: bool = True,
    threads: int = 1,
) -> Run:
    """Run a controller or a bank against a plant.

    Each sample the controller reads ``y + noise``, and the plant then gets ``gain * (u + load)``.
    The controller goes on from its present state and keeps what it learns; the plant starts afresh.

    Parameters
    ----------
    controller : Controller or bank
    plant
        One of `nncontrol.plants`, an identified model, a linear system of python-control or
        scipy.signal, or a function that applies u and returns the next y. A bank takes one plant,
        of which each loop gets a copy; a list with a plant per loop; or one coupled plant.
    r : array_like
        The setpoint at each sample. Like the other signals it may be one number, or for a bank a
        table with a column per loop, in which a single row stands for all samples.
    samples : int, optional
        The length of the run, if `r` does not give it.
    load : array_like
        A disturbance at the plant's input.
    noise : float or array_like
        The deviation of white measurement noise, the same draw for all loops; or the noise itself,
        in which NaN is a lost sample.
    gain : array_like
        A factor on the plant's input, for a gain that drifts.
    changes : {sample: plant}, optional
        From each of these samples on, that plant takes over the state of the one before.
    seed : int or None
        For the noise.
    y0 : array_like, optional
        The first output of a plant that is a function; 0 by default.
    record : bool
        False keeps only the figures, in memory that does not grow with the run.
    threads : int
        How many threads share the loops of a bank. The result does not depend on it.
    """
    if not isinstance(controller, Controller):
        raise TypeError(f"controller must be one of nncontrol's, not {type(controller).__name__}")
    controller._checked_layout()
    if isinstance(type(controller).step, FunctionType):
        raise TypeError(f"simulate runs in C, and cannot call {type(controller).__name__}.step")
    width = max(controller._loops, 1)
    if samples is None and np.ndim(r) == 0:
        raise ValueError("r is one number, so give the length of the run as samples=")
    samples = checks.count(
        "samples", np.shape(r)[0] if samples is None else samples, 1, MOST_SAMPLES
    )
    if record and samples * width > MOST_RECORDED:
        raise ValueError(
            f"{samples} samples of {width} loops are too many to keep: use record=False"
        )

    starts = [0, *sorted(checks.count("a change's sample", k, 1, samples) for k in changes or {})]
    plants = [plant, *((changes or {})[k] for k in starts[1:])]
    signals = _signals(controller, samples, r, load, noise, gain)
    simulation = _Simulation(
        controller,
        [stages.described(each, controller._loops) for each in plants],
        [*starts, samples],
        signals,
        checks.seed(seed) if isinstance(signals.noise, float) else None,
        np.empty((5 if controller._gain_field else 2, samples, width)) if record else None,
        y0,
        controller._wrap,
    )
    return simulation.result(simulation.run(checks.count("threads", threads, 1, 1024)))


def _signals(
    controller: Controller,
    samples: int,
    r: ArrayLike,
    load: ArrayLike,
    noise: ArrayLike,
    gain: ArrayLike,
) -> Signals:
    width, references = max(controller._loops, 1), controller._ports[0]
    # A single controller may take several values of r: a preview if it leads, or else columns.
    given = np.shape(r)[1] if np.ndim(r) == 2 else 1
    setpoints = finite_table(
        "r", r, samples, width if controller._loops else min(given, references)
    )
    drawn = isinstance(noise, float) or np.ndim(noise) == 0
    deviation = checks.number("noise", noise) if drawn else 0.0
    checks.require(0 <= deviation < np.inf, "noise must be at least 0, and finite", noise=deviation)
    return Signals(
        setpoints,
        finite_table("load", load, samples, width),
        finite_table("gain", gain, samples, width),
        (deviation or _NO_NOISE) if drawn else table("noise", noise, samples, width),
        controller._lead,
        references if controller._lead and given == 1 else 1,
    )


@dataclass
class _Simulation:
    controller: Controller
    plants: list[list[Any]]
    edges: list[int]
    signals: Signals
    seed: int | None
    records: NDArray[np.float64] | None
    y0: ArrayLike | None
    wrap: Any
    stopped: bool = False

    def run(self, threads: int) -> NDArray[np.float64]:
        """The figures, a column for each loop."""
        functions = [stages.is_function(plants) for plants in self.plants]
        if all(functions):
            return self._run_functions()
        if any(functions):
            raise ValueError("a plant can only change into one of the same kind and size")
        if self.y0 is not None:
            raise ValueError("y0 is only for a plant that is a function; give others their own")
        self.controller._claim()
        try:
            return self._run_jobs(threads)
        finally:
            self.controller._release()

    def _run_functions(self) -> NDArray[np.float64]:
        loops = self.controller._loops
        y = np.atleast_1d(checks.finite("y0", 0.0 if self.y0 is None else self.y0)).astype(float)
        y = table("y0", y[None], 1, loops)[0] * np.ones(loops) if loops else y
        plants = [CallbackPlant(each[0], loops, len(y), loops > 0) for each in self.plants]
        return self._run_loops(0, loops, plants, y)

    def _run_jobs(self, threads: int) -> NDArray[np.float64]:
        loops, dt, first = self.controller._loops, self.controller.dt, self.plants[0][0]
        if loops and (dt == dt[0]).all():
            dt = float(dt[0])
        inputs = (
            1 if isinstance(first, LinearPlant) else first.start(float(np.ravel(dt)[0]))._ports[0]
        )
        if inputs not in (1, loops):
            raise ValueError(f"the plant has {inputs} inputs, so it needs a multi_loop of as many")
        share = -(-loops // (threads * _LOOP_UNIT)) * _LOOP_UNIT
        size = loops if inputs > 1 else min(share, _JOB_LOOPS)

        def job(start: int) -> NDArray[np.float64]:
            part, count = slice(start, start + size), min(size, loops - start)
            described = [each[part] if len(each) > 1 else each for each in self.plants]
            plants = stages.start(described, dt if isinstance(dt, float) else dt[part], count)
            y = advance_plant(plants[0], None)
            if inputs > 1 and len(y) != inputs:
                raise ValueError(f"the plant has {inputs} inputs but {len(y)} outputs")
            return self._run_loops(start, count, plants, y[:count] if loops else y)

        if loops <= size:
            return job(0)
        if threads == 1:
            return np.hstack([job(start) for start in range(0, loops, size)])
        from concurrent.futures import ThreadPoolExecutor

        with ThreadPoolExecutor(threads) as pool:
            try:
                return np.hstack(list(pool.map(job, range(0, loops, size))))
            finally:
                self.stopped = True

    def _run_loops(self, first: int, count: int, plants: list[Any], y: Any) -> NDArray[np.float64]:
        """Loops [first, first + count) from start to end; a count of 0 is a single controller."""
        controller, loops = self.controller, slice(first, first + count) if count else None
        score = Instance()
        score._allocate("score", (), float, count)
        for name, field in (("last_u", "port.output"), ("dt", "port.dt")):
            mine = controller._view(field).flat[loops] if loops else controller._get(field)
            score._put(name, mine)
        score._put("wrap", self.wrap[loops] if isinstance(self.wrap, np.ndarray) else self.wrap)
        score._put("setpoint", y if count else y[0])
        runner = Runner(controller, first, score, y, self.records, controller._gain_field)

        random = None if self.seed is None else np.random.default_rng(self.seed)
        state_bytes = controller._layout.bytes * max(count // controller._layout.lanes, 1)
        if isinstance(plants[0], Instance):
            state_bytes += min(plants[0]._memory.nbytes, 8 * state_bytes if count else 2**20)
        length = min(max(_STRETCH_BYTES // state_bytes, 128), 65536)
        for i, plant in enumerate(plants):
            if i:
                stages.hand_over(plants[i - 1], plant)
            for start in range(self.edges[i], self.edges[i + 1], length):
                if self.stopped:
                    break
                stop = min(start + length, self.edges[i + 1])
                runner.advance(
                    plant, start, stop, *self.signals.stretch(start, stop, loops, random)
                )
        score._call("finish", self.edges[-1])
        return np.asarray(score._get("figures"))

    def result(self, figures: NDArray[np.float64]) -> Run:
        controller, dt = self.controller, self.controller.dt
        if controller._loops and (dt == dt[0]).all():
            dt = float(dt[0])
        iae, overshoot, settling, peak, effort = figures if controller._loops else figures.tolist()
        return Run(iae, overshoot, settling, peak, effort, dt, self.edges[-1], *self._recorded())

    def _recorded(self) -> list[Any]:
        if self.records is None:
            return []
        single = not self.controller._loops
        y, u, *_ = records = self.records[..., 0] if single else self.records
        r = self.signals.r[:, 0].copy() if single else self.signals.r.copy()
        signals = [r if r.shape == y.shape else np.broadcast_to(r, y.shape), y, u]
        if self.controller._gain_field:
            gains = self.controller._gains_from(records[2:])
            signals.append(gains.T if single else np.moveaxis(gains, 0, -1))
        return signals
