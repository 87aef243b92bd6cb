"""Writes api.md from the docstrings: `python docs/make_api.py`."""

import inspect
import re
from pathlib import Path

import nncontrol as nc

PAGE = Path(__file__).with_name("api.md")
INTRODUCTION = """# API reference

Made from the docstrings by `python docs/make_api.py`. Names are under `import nncontrol as nc`.
"""


def signature(thing):
    """Without annotations, which say less than the docstring does."""
    try:
        parameters = inspect.signature(thing).parameters.values()
    except (TypeError, ValueError):
        return ""
    plain = [p.replace(annotation=p.empty) for p in parameters if p.name != "self"]
    # A class or function as a default goes by its name: its repr may hold an address.
    return re.sub(r"<(?:class '|function )(\w+)[^>]*>", r"\1", str(inspect.Signature(plain)))


def members(cls, seen):
    """Each public member, under the first class that has it."""
    for name in dir(cls):
        owner = next((base for base in cls.__mro__ if name in vars(base)), object)
        member = getattr(cls, name, None)
        ours = owner.__module__.startswith("nncontrol") and not name.startswith("_")
        documented = isinstance(member, property) or inspect.isroutine(member)
        text = inspect.getdoc(member) if ours and documented else None
        if text and (name, text) not in seen:
            seen.add((name, text))
            yield name + (signature(member) if callable(member) else ""), text


def section(name, thing, seen):
    call = "" if inspect.isclass(thing) and issubclass(thing, str | Warning) else signature(thing)
    lines = [f"## {name}", "", "```text", name + call, "", inspect.getdoc(thing) or ""]
    if inspect.isclass(thing):
        for title, text in members(thing, seen):
            lines += ["", f".{title}", *(f"    {line}".rstrip() for line in text.splitlines())]
    yield "\n".join([*lines, "```", ""])
    if hasattr(thing, "textbook"):
        yield from section(f"{name}.textbook", thing.textbook, seen)


def public():
    for name in nc.__all__:
        thing = getattr(nc, name)
        if inspect.ismodule(thing):
            yield from ((f"{name}.{inner}", getattr(thing, inner)) for inner in thing.__all__)
        elif callable(thing):
            yield name, thing


def page():
    seen = set()
    sections = [text for name, thing in public() for text in section(name, thing, seen)]
    note = "A method or attribute that several classes share is listed under the first of them.\n"
    return "\n".join([INTRODUCTION + note, *sections])


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
