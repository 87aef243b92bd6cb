"""What `verify` found."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from .case import Case
from .requirements import Judge, Outcome

if TYPE_CHECKING:
    from ...controllers.base import Controller
    from ...simulation.run import Run


class Verification:
    """The result of a search. It is true if no violation was found, which is not a proof.

    Attributes
    ----------
    counterexample : Case or None
        A small case that breaks a requirement.
    violations : dict
        What that case breaks: a sentence for the name of each requirement.
    worst_case : Case
        The case that broke a requirement by the most, unshrunk, or else came nearest to that.
    case : Case
        The counterexample if there is one, and otherwise the worst case.
    worst : dict
        The worst figure seen for each requirement that has a bound.
    runs : int
        How many cases were run.
    """

    def __init__(
        self, judge: Judge, tried: Sequence[Outcome], found: Outcome | None, searched: str
    ) -> None:
        self._judge, self._searched = judge, searched
        self.counterexample = found.case if found else None
        self.violations = {n: judge.describe(found, n) for n in found.broken} if found else {}
        self.worst_case = max(tried, key=lambda outcome: outcome.severity).case
        self.case = self.counterexample or self.worst_case
        self.worst = {name: max(each.figures[name] for each in tried) for name in judge.bounds}
        self.runs = len(tried)

    def __bool__(self) -> bool:
        return self.counterexample is None

    def check(self) -> None:
        """Raise AssertionError with the whole report if a violation was found."""
        __tracebackhide__ = True
        if not self:
            raise AssertionError(str(self))

    def replay(
        self, case: Case | Mapping[str, Any] | None = None, controller: Controller | None = None
    ) -> Run:
        """Run `self.case`, or another, on a copy of the controller as it was, or of another."""
        chosen = self.case if case is None else Case.of(case)
        return self._judge.rig.replay(
            self._judge.controller if controller is None else controller, chosen
        )

    def plot(self, ax: Any = None) -> Any:
        """Draw the run of `self.case`."""
        return self.replay().plot(ax)

    def as_dict(self) -> dict[str, Any]:
        return {
            "passed": bool(self),
            "violations": self.violations,
            "case": self.case.as_dict(),
            "worst_case": self.worst_case.as_dict(),
            "worst": self.worst,
            "runs": self.runs,
            "searched": self._searched,
        }

    def __repr__(self) -> str:
        if self:
            runs = f"{self.runs} run{'s' * (self.runs > 1)}"
            lines = [f"No violation found in {runs}. This is a search, not a proof."]
            lines += ["  bounded: every run came to rest, or was on its way"] * self._judge.bounded
        else:
            lines = [f"Violation: {'; '.join(self.violations.values())}."]
            lines.append(f"To replay it, add case={self.case}")
        lines += [
            f"  {name}: at worst {value:.4g}, and may be {self._judge.bounds[name]:.4g}"
            for name, value in self.worst.items()
        ]
        return "\n".join(filter(None, [*lines, self._searched, self._judge.rig.note]))
