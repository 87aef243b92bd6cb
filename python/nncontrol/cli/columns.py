"""Which columns of a log are the input and the output."""

import re
import warnings

import numpy as np

from ..workflows.logs import Log
from ..workflows.logs.names import fold, says_time, split_unit

SETPOINT = re.compile(r"set ?_?point|target|\b(r|sp|ref|reference|soll\w*)\d*\b")
COUNTER = re.compile(r"k|n|#|no\.?|index|row|samples?|sequence")
ROLES = {
    "input": re.compile(
        r"\b(u|q|mv|op|co|v?in)\d*\b|input|command|cmd|control|heat|power|pwm|duty|valve|pump|"
        r"throttle|volt|stell|ventil|eingang"
    ),
    "output": re.compile(
        r"\b(y|t|pv|v?out)\d*\b|output|measure|temp|speed|rpm|omega|level|position|angle|flow|"
        r"pressure|sensor|istwert|drehzahl|ausgang"
    ),
}


def choose(log: Log, inputs: list[str] | None, outputs: list[str] | None) -> list[list[str]]:
    """Return the full names of the inputs and of the outputs; those not given are inferred."""
    chosen = [[named(log, key) for key in keys or []] for keys in (inputs, outputs)]
    if both := set(chosen[0]) & set(chosen[1]):
        raise ValueError(f"column {both.pop()!r} cannot be both an input and an output")
    free = [
        name for name in log.numeric if name not in chosen[0] + chosen[1] and _is_signal(log, name)
    ]
    moving = [name for name in free if np.nanmin(log[name]) < np.nanmax(log[name])]
    if len(moving) >= chosen.count(
        []
    ):  # otherwise this may be a step test, whose input is constant
        free = moving
    for names, role in zip(chosen, ROLES, strict=True):
        if not names:
            names += [name for name in free if _role(name) == role][:1]
            free = [name for name in free if name not in names]
    if len(free) == chosen.count([]):
        chosen = [names or [free.pop(0)] for names in chosen]
    if [] in chosen:
        listed = ", ".join(f"{k} {name!r}" for k, name in enumerate(log.names, start=1))
        raise ValueError(f"name the input with -u and the output with -y; the columns are {listed}")
    for name in moving if inputs is None else []:
        if name in free and _role(name) == "input":
            warnings.warn(
                f"{name!r} moves too; if it acts on the output, give each input with -u",
                stacklevel=1,
            )
    return chosen


def named(log: Log, key: str) -> str:
    """Return the column with this name, or else with this number counted from 1."""
    if key.isdecimal() and key not in log:
        if not 1 <= int(key) <= len(log.names):
            raise ValueError(f"there is no column {key}; they are numbered 1 to {len(log.names)}")
        return log.names[int(key) - 1]
    return log.name_of(key)


def _words(name: str) -> str:
    return fold(re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", split_unit(name)[0]))


def _is_signal(log: Log, name: str) -> bool:
    values = log[name]
    counts = len(values) > 2 and bool((np.diff(values) == 1).all())
    return not (
        name == log.time_name
        or says_time(name)
        or SETPOINT.search(_words(name))
        or COUNTER.fullmatch(_words(name))
        or (counts and name == log.names[0])
        or np.isfinite(values).mean() < 0.5
    )


def _role(name: str) -> str | None:
    """The last telling word decides: "heater temperature" is an output."""
    words = _words(name)
    if "control" in words and "out" in words:  # the controller's output drives the plant
        return "input"
    found = [(hit.start(), role) for role, word in ROLES.items() for hit in word.finditer(words)]
    return max(found)[1] if found else None
