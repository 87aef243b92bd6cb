"""Control under drift: python -m benchmarks.drift.

Each cell is a controller's error over that of the fixed PID with the same starting gains: the
geometric mean over the plants / the worst plant, and in brackets how many loops never settle.
"""

import argparse
from collections.abc import Iterable
from pathlib import Path

from . import heater
from .loops import CASES
from .scenarios import MORE_SCENARIOS, SCENARIOS
from .scoring import CONTENDERS, Result, compare


def cell(result: Result, name_worst: bool) -> str:
    mean, worst = (f"{x:.2f}" if x < 100 else f"{x:.0f}" for x in (result.mean, result.worst))
    unsettled = f" ({result.unsettled})" if result.unsettled else ""
    return f"{mean} / {worst}{unsettled}" + (f" {result.worst_plant}" if name_worst else "")


def print_table(title: str, columns: list[str], rows: Iterable[list[str]], width: int) -> None:
    """As Markdown, a row at a time."""

    def print_row(first: str, *cells: str) -> None:
        print("|", first.ljust(28), "|", " | ".join(c.ljust(width) for c in cells), "|", flush=True)

    print_row(title, *columns)
    print_row("-" * 28, *["-" * width] * len(columns))
    for row in rows:
        print_row(*row)
    print()


def main() -> None:
    every = SCENARIOS | MORE_SCENARIOS
    parser = argparse.ArgumentParser("python -m benchmarks.drift", description=__doc__)
    add = parser.add_argument
    add("--controllers", nargs="+", choices=CONTENDERS, default=list(CONTENDERS))
    add("--cases", nargs="+", choices=[*CASES, "all"], default=["batch"], help="the loops to use")
    add("--scenarios", nargs="+", choices=every, help="only these")
    add("--more", action="store_true", help="add gradual drift, longer delays and other loads")
    add("--name-worst", action="store_true", help="name the worst plant of each cell")
    add("--seed", type=int, default=0, help="for the noise")
    add("--tclab", action="store_true", help="run the tclab package's heater instead")
    add("--plot", type=Path, metavar="FILE", help="draw one plant through three changes instead")
    options = parser.parse_args()

    if options.plot:
        from .plot import draw

        draw(options.plot)
        return

    if options.tclab:
        learners = [name for name in options.controllers if name in heater.LEARNERS]
        ratios = (
            [start, *(f"{heater.ratio(learner, kp):.2f}" for learner in learners)]
            for start, kp in heater.STARTS.items()
        )
        print_table("tclab, from a", learners, ratios, 11)
        return

    names = options.scenarios or (every if options.more else SCENARIOS)
    scenarios = {name: every[name] for name in names}
    for case in CASES if "all" in options.cases else options.cases:
        rows = (
            [name, *(cell(result, options.name_worst) for result in results.values())]
            for name, results in compare(
                CASES[case](), options.controllers, scenarios, options.seed
            )
        )
        print_table(case, options.controllers, rows, 30 if options.name_worst else 18)


if __name__ == "__main__":
    main()
