"""Runs the contenders through the scenarios, as banks."""

import copy
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

import nncontrol as nc

from .loops import Loops
from .scenarios import CHANGE, SAMPLES, SCENARIOS, SCORED, Scenario

# A loop never settles if its error is this many times that of the fixed PID with nothing changed.
UNSETTLED = 10


class Result(NamedTuple):
    """Errors relative to the fixed PID's."""

    mean: float
    worst: float
    worst_plant: str
    unsettled: int


def _guarded(name: str) -> Callable[[Loops], Any]:
    return lambda loops: getattr(nc, name).bank(*loops.gains(), **loops.settings(), **loops.options)


fixed = _guarded("PID")


def adaptive(loops: Loops) -> Any:
    return nc.AdaptivePID.bank(
        *loops.gains(), delay=loops.delay, **loops.settings(), **loops.options
    )


def _supervisor(loops: Loops) -> Any:
    from nncontrol.controllers.supervised import SupervisedPID

    return SupervisedPID.bank(*loops.gains(), **loops.settings(), **loops.options)


def _per_sample_gains(loops: Loops) -> Any:
    kp, ki, kd = loops.gains()
    dt = loops.settings()["dt"]
    return np.array([kp, ki * dt, kd / dt])


def _textbook_neuron(loops: Loops) -> Any:
    """The book's rates, from weights that give the same starting gains."""
    from nncontrol.controllers.neuron_textbook import TextbookNeuronPID

    gains = _per_sample_gains(loops)
    total = abs(gains).sum(axis=0)
    return TextbookNeuronPID.bank(total, weights=tuple(gains / total), **loops.settings())


def _textbook_bp(loops: Loops) -> Any:
    """As printed it has no starting gains: each is between 0 and 1."""
    return nc.BPPID.textbook.bank(**loops.settings())


def _textbook_rbf(loops: Loops) -> Any:
    return nc.RBFPID.textbook.bank(tuple(_per_sample_gains(loops)), **loops.settings())


LEARNERS = {
    "AdaptivePID": adaptive,
    "NeuronPID": _guarded("NeuronPID"),
    "BPPID": _guarded("BPPID"),
    "RBFPID": _guarded("RBFPID"),
    "supervisor": _supervisor,
}
TEXTBOOK = {
    "textbook-neuron": _textbook_neuron,
    "textbook-BP": _textbook_bp,
    "textbook-RBF": _textbook_rbf,
}
CONTENDERS = LEARNERS | TEXTBOOK


class Trial:
    """One scenario on one set of loops, ready for any controller."""

    def __init__(self, loops: Loops, scenario: Scenario, seed: int = 0) -> None:
        k = np.arange(round(SAMPLES * loops.rate)) / loops.rate
        draws = np.random.default_rng(seed).standard_normal(len(k))
        self.signals = {
            "r": loops.y0 + loops.y_unit * scenario.r(k),
            "load": np.outer(scenario.load(k), loops.u_scale * loops.u_unit),
            "noise": loops.y_unit * scenario.noise(k) * draws,
            "gain": scenario.gain(k),
        }
        self.u0, self.plants = loops.u0, loops.plants()
        later = loops.plants(scenario.extra_delay) if scenario.extra_delay else None
        self.changes = {round(CHANGE * loops.rate): later} if later else None
        self.unscored = round(SCORED * loops.rate)

    def run(self, bank: Any, samples: int | None = None, record: bool = False) -> Any:
        signals = {name: signal[:samples] for name, signal in self.signals.items()}
        # `gain` multiplies the whole input, so the load has to keep the operating point in place.
        if self.u0:
            signals["load"] = signals["load"] + self.u0 * (1 / signals["gain"][:, None] - 1)
        return nc.simulate(bank, self.plants, changes=self.changes, record=record, **signals)

    def errors(self, bank: Any) -> Any:
        """The integral of the absolute error over the scored samples, for each loop."""
        unscored = self.run(copy.copy(bank), self.unscored).iae
        return self.run(bank).iae - np.where(np.isfinite(unscored), unscored, 0)


def compare(
    loops: Loops, contenders: list[str], scenarios: dict[str, Scenario] = SCENARIOS, seed: int = 0
) -> Iterator[tuple[str, dict[str, Result]]]:
    """Each scenario's name, with the result of each contender."""
    usual = Trial(loops, SCENARIOS["nominal"], seed).errors(fixed(loops))
    for name, scenario in scenarios.items():
        trial = Trial(loops, scenario, seed)
        baseline = trial.errors(fixed(loops))
        results = {}
        for contender in contenders:
            errors = trial.errors(CONTENDERS[contender](loops))
            ratios = errors / baseline
            results[contender] = Result(
                float(np.exp(np.log(ratios).mean())),
                float(ratios.max()),
                loops.names[ratios.argmax()],
                int((errors > UNSETTLED * usual).sum()),
            )
        yield name, results
