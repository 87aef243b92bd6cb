"""The search among linear models: process models with dead time, then rising orders."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from math import comb

import numpy as np

from ...models.dynamics import FAR, Array, Dynamics, Shape
from .data import Data
from .fitting import EXACT, Candidate, fit, rms, spectral_radius
from .guesses import difference_equation, most_delay, scan
from .request import PROCESS, Request
from .validation import Entry, Judge
from .workers import Workers

HIGHEST_ORDER = 8
Delays = tuple[int, ...]


def differences(count: int) -> Array:
    """Columns that take the value, the first difference, ... of `count` successive samples.

    Finely sampled lags are nearly equal, and their differences are far better coordinates.
    """
    rows = range(count)
    return np.array([[(-1) ** lag * comb(n, lag) for n in rows] for lag in rows], dtype=float)


def linear_basis(shape: Shape, integrating: bool = False, coupled: bool = False) -> Array:
    """The directions in which a difference equation's weights may move."""
    blocks = []
    for output, own in enumerate(np.eye(shape.outputs)):
        sources = np.eye(shape.outputs) if coupled else own[:, None]
        past = np.kron(differences(shape.lags)[:, int(integrating) :], sources)
        drive = np.kron(differences(shape.input_lags), np.eye(shape.inputs))
        block = np.zeros((shape.outputs, shape.regressors, past.shape[1] + len(drive) + 1))
        block[output, : shape.states, : past.shape[1]] = past
        block[output, shape.states : -1, past.shape[1] : -1] = drive
        block[output, -1, -1] = 1
        blocks.append(block.reshape(shape.size, -1))
    return np.asarray(np.hstack(blocks))


def denominator_of(candidate: Candidate) -> Array:
    """The poles of the first output, to filter with."""
    shape = candidate.dynamics.shape
    return np.append(1.0, -candidate.dynamics.output_layer[0, : shape.states : shape.outputs])


def validated(candidate: Candidate, data: Data) -> Entry:
    return Entry.of([fit(candidate, data, fold, 6, 1e-3) for fold in data.folds], data)


class LinearSearch:
    """Fits linear models to `data`, and keeps each with its validation error in `entries`."""

    def __init__(self, data: Data, request: Request, workers: Workers) -> None:
        self.data, self.request, self.workers = data, request, workers
        self.entries: list[Entry] = []
        self.limits = np.empty((2, 0))

    def best(self) -> Entry:
        """The best model so far; once there is one of the user's order, the best of those."""
        general = [entry for entry in self.entries if entry.model.structure == "linear"]
        return min(general if self.request.order and general else self.entries, key=self.score)

    def run(self) -> None:
        self.workers.report("dead time")
        self._process_models()
        simple = min(self.entries[::2], key=lambda entry: entry.error)
        self.score = cache(Judge(simple, self.data))
        if self.request.order:
            self.workers.report("linear model")
            self._add([self.of_order(*self.request.order)])
        elif not set(self.request.structures) <= set(PROCESS):
            self._rising_orders()
        self._variants()

    def of_order(self, lags: int, input_lags: int, delays: Delays | None = None) -> Candidate:
        """A general linear model, at these dead times or the best ones near those found so far."""
        known = self.best().model
        filters = [np.ones(1), denominator_of(known)]

        def at(delays: Delays, _: Candidate | None = None) -> Candidate:
            shape = self._shape(lags, delays, input_lags)
            guesses = [difference_equation(self.data, shape, poles, 5) for poles in filters]
            return self._fitted("linear", guesses)

        if delays:
            return at(delays)
        options = dict.fromkeys([known.dynamics.shape.delays, *self._earlier(known)])
        return self._walk(min(map(at, options), key=self._error), at)

    def _earlier(self, simpler: Candidate) -> list[Delays]:
        """Other dead times to try: part of a simpler model's stands for what it lacks."""
        delays = simpler.dynamics.shape.delays
        options = {self._sharp, tuple((delay + 1) // 2 for delay in delays), (1,) * len(delays)}
        return sorted(options) if self._free else []

    def no_slower(self, known: Candidate, order: int, delays: Delays) -> Candidate:
        """A model of higher order than `known`, whose spare poles are not left to fit a drift."""
        candidate, radius = self.of_order(order, order, delays), spectral_radius(known.dynamics)
        if spectral_radius(candidate.dynamics) <= np.sqrt(radius):
            return candidate
        poles = np.roots(denominator_of(candidate))
        poles = np.where(np.abs(poles) > np.sqrt(radius), poles * radius**2, poles)
        guess = difference_equation(self.data, candidate.dynamics.shape, np.poly(poles).real, 0)
        return replace(candidate, dynamics=guess)

    @property
    def _free(self) -> bool:
        return self.request.delays is None

    def _shape(self, lags: int, delays: Delays, input_lags: int) -> Shape:
        return Shape(self.data.outputs, self.data.outputs, lags, delays, input_lags)

    def _error(self, candidate: Candidate) -> float:
        return rms(candidate.residuals(self.data))

    def _add(self, candidates: list[Candidate]) -> None:
        self.entries += self.workers.map(lambda each: validated(each, self.data), candidates)

    def _fitted(self, structure: str, guesses: list[Dynamics]) -> Candidate:
        """The best guess, refined."""
        basis = linear_basis(guesses[0].shape, structure == "integrating")
        starts = [Candidate.of(structure, guess, basis, self.data) for guess in guesses]
        if len(starts) > 1:
            starts = [min((fit(start, self.data, None, 1) for start in starts), key=self._error)]
        return fit(starts[0], self.data, None, 20, 1e-3)

    def _process_models(self) -> None:
        """Lags and integrators with dead time, from a scan of time constants at every delay."""
        data = self.data
        longest = max(len(record.u) for record in data.records)
        poles = np.exp(-1 / np.geomspace(0.4, longest, int(1.5 * np.log(longest)) + 2))
        families = [
            ("first_order", [np.poly([pole]) for pole in poles]),
            ("second_order", [np.poly([pole, pole**2]) for pole in poles]),
            ("integrating", [np.poly([1.0])]),
            ("integrating", [np.poly([1.0, pole]) for pole in poles[:-2]]),
        ]
        self._sharp = self.request.delays or scan(data, None)[1]

        def search(family: tuple[str, list[Array]]) -> list[Candidate]:
            structure, denominators = family
            scans = [scan(data, denominator) for denominator in denominators]
            chosen = int(np.argmin([error for error, _ in scans]))
            return self._process(structure, denominators[chosen], scans[chosen][1])

        if data.horizon:  # its guesses are not constrained to integrate
            families = families[: 4 if self.request.structures == ("integrating",) else 2]
        self._add([each for found in self.workers.map(search, families) for each in found])

    def _process(self, structure: str, denominator: Array, delays: Delays) -> list[Candidate]:
        """One process model with a whole dead time, and one with a zero or a fraction of one."""
        order, free_poles = len(denominator) - 1, structure != "integrating"
        data = self.data if free_poles else replace(self.data, horizon=0)

        def at(delays: Delays, near: Candidate | None, input_lags: int = 1) -> Candidate:
            poles = denominator if near is None or data.horizon else denominator_of(near)
            shape = self._shape(order, delays, input_lags)
            guesses = [difference_equation(data, shape, poles, 0)]
            if near is None and free_poles:  # a resonance is far from any pair of lags
                guesses.append(difference_equation(data, shape, np.ones(1), 5))
            return self._fitted(structure, guesses)

        options = sorted({self.request.delays or delays, self._sharp})
        whole = self._walk(min((at(option, None) for option in options), key=self._error), at)
        splits = [at(whole.dynamics.shape.delays, whole, 2)]
        if (
            structure == "second_order"
        ):  # without its zero, an inverse response passes for dead time
            splits += [at(option, None, 2) for option in self._earlier(whole)]
        split = min(splits, key=self._error)
        return [whole, self._walk(split, lambda delays, near: at(delays, near, 2))]

    def _walk(self, best: Candidate, at: Callable[[Delays, Candidate], Candidate]) -> Candidate:
        """Moves each dead time downhill, in strides that double while they succeed."""
        if not self._free:
            return best
        error, most = self._error(best), most_delay(self.data)
        tried = {best.dynamics.shape.delays}
        for column in range(self.data.inputs):
            stride = max(best.dynamics.shape.delays[column] // 8, 1)
            while stride and error > EXACT:
                for move in (-stride, stride):
                    delays = list(best.dynamics.shape.delays)
                    delays[column] = min(max(delays[column] + move, 1), most)
                    if tuple(delays) in tried:
                        continue
                    tried.add(tuple(delays))
                    trial = at(tuple(delays), best)
                    if (trial_error := self._error(trial)) < error * (1 - 1e-4):
                        best, error, stride = trial, trial_error, 2 * stride
                        break
                else:
                    stride //= 2
        return best

    def _rising_orders(self) -> None:
        """Higher orders, until two in a row bring nothing."""
        misses = 0
        for order in range(2 if self.data.inputs > 1 else 3, HIGHEST_ORDER + 1):
            before = self.best()
            # Few samples for each weight are enough only while there is next to no noise.
            each = self.data.samples / (order * (2 + self.data.inputs))
            too_large = each < (4 if before.error < 0.01 else 15)
            if any(entry.model.structure == "linear" for entry in self.entries) and (
                misses == 2 or too_large or before.error <= EXACT
            ):
                break
            self.workers.report(f"linear model of order {order}")
            self._add([self.of_order(order, order)])
            misses = misses + 1 if self.best() is before else 0

    def _variants(self) -> None:
        """The best model with a direct term, with coupled outputs, and with saturation."""
        data, best = self.data, self.best().model
        shape = best.dynamics.shape
        if self.request.direct and self._free and min(shape.delays + self._sharp) <= 2:
            pairs = zip(shape.delays, self._sharp, strict=True)
            delays = tuple(0 if min(pair) <= 2 else pair[0] for pair in pairs)
            orders = [(shape.lags, shape.input_lags + more) for more in (0, min(*shape.delays, 2))]
            orders = [self.request.order] if self.request.order else orders
            self._add([self.of_order(*order, delays) for order in orders])
        if self.request.direct and self._free:
            self._add([self.of_order(*self.request.order or (1, 1), (0,) * data.inputs)])
        if data.outputs > 1:
            sources = [] if self.request.order else self.entries[:4]
            self._add(self.workers.map(self._coupled, [*(each.model for each in sources), best]))
        if (limits := saturation(data)) is not None:
            for entry in dict.fromkeys([self.best(), self.entries[0], self.entries[2]]):
                model = entry.model
                limited = replace(model, dynamics=replace(model.dynamics, limits=limits))
                self._add([fit(limited, data, None, 20, 1e-3)])
                if self.entries[-1].error < 0.98 * entry.error:
                    self.limits = limits

    def _coupled(self, candidate: Candidate) -> Candidate:
        basis = linear_basis(candidate.dynamics.shape, coupled=True)
        return fit(
            Candidate.of("linear", candidate.dynamics, basis, self.data), self.data, None, 30
        )


def saturation(data: Data) -> Array | None:
    """The extremes at which an output sticks while the input moves, if there are any."""
    y = np.vstack([record.y for record in data.records])
    limits = np.repeat([[-FAR], [FAR]], data.outputs, axis=1)
    for column, output in enumerate(y.T):
        levels, counts = np.unique(output, return_counts=True)
        for side, (end, inside) in enumerate([(0, counts[1:4]), (-1, counts[-4:-1])]):
            if counts[end] > max(0.01 * len(y), 4, inside.sum()):
                limits[side, column] = levels[end]
    u = np.vstack([record.u for record in data.records])
    stuck = np.any((y == limits[0]) | (y == limits[1]), axis=1)
    return limits if len(np.unique(u[stuck], axis=0)) > 2 else None
