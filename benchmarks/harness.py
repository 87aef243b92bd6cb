"""Timing contenders in one run: interleaved, one thread each, the best of several rounds."""

import time
import timeit
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

ROUNDS = 9
ROUND_SECONDS = 0.02

# Runs one round, and returns the nanoseconds that one unit of work took.
Contender = Callable[[], float]


def statement(code: str, per: int = 1, **names: Any) -> Contender:
    """`code`, repeated for a round's length with these names as locals; it does `per` units."""
    setup = "; ".join(f"{name} = _names[{name!r}]" for name in names) or "pass"
    timer = timeit.Timer(code, setup, globals={"_names": names})
    timer.timeit(1)
    repeats = 1
    while timer.timeit(repeats) < ROUND_SECONDS / 4:
        repeats *= 4
    return lambda: timer.timeit(repeats) / repeats / per * 1e9


def replay(code: str, samples: Sequence[Any], fresh: Callable[[], Any], **names: Any) -> Contender:
    """`code` once for each (r, y) of a recorded run, with `c = fresh()` made anew for each round.

    The time of the same loop with an empty body is taken off; it runs first, and warms the cache.
    """
    setup = "; ".join(["c = _fresh()", *(f"{name} = _names[{name!r}]" for name in names)])
    scope = {"_names": names, "_fresh": fresh, "_samples": samples}
    full = timeit.Timer(f"for r, y in _samples: {code}", setup, globals=scope)
    empty = timeit.Timer("for r, y in _samples: pass", globals=scope)
    return lambda: (-min(empty.repeat(3, 1)) + full.timeit(1)) / len(samples) * 1e9


def best_times(contenders: Mapping[str, Contender], rounds: int = ROUNDS) -> dict[str, float]:
    from threadpoolctl import threadpool_limits

    with threadpool_limits(1):
        times = [{name: run() for name, run in contenders.items()} for _ in range(rounds)]
    return {name: min(each[name] for each in times) for name in contenders}


def heading(title: str) -> None:
    print(f"\n{title}\n{'':<38}{'ours, ns':>12}  {'peer':<22}{'peer, ns':>12}{'ratio':>8}  target")


def report(work: str, ours: float, peer: str, theirs: float, target: float | None = None) -> None:
    verdict = (
        "" if target is None else f"{target:g}x {'met' if theirs / ours >= target else 'MISSED'}"
    )
    times = f"{ours:>12,.2f}  {peer:<22}{theirs:>12,.2f}{theirs / ours:>7.2f}x"
    print(f"{work:<38}{times}  {verdict}", flush=True)


def report_against_best(work: str, times: Mapping[str, float], target: float | None) -> None:
    """`times` has "ours" and the peers."""
    peer = min((name for name in times if name != "ours"), key=times.__getitem__)
    report(work, times["ours"], peer, times[peer], target)


def latencies(call: Callable[..., Any], samples: Iterable[Sequence[Any]]) -> str:
    """The median and 99.9th percentile of single calls, each with one reading of the clock."""
    clock, times = time.perf_counter_ns, []
    for arguments in samples:
        start = clock()
        call(*arguments)
        times.append(clock() - start)
    median, tail = np.percentile(times, [50, 99.9])
    return f"median {median:,.0f} ns, 99.9% {tail:,.0f} ns"
