"""What a subcommand has to say."""

import json
import math
import sys
from typing import Any, NamedTuple


class Report(NamedTuple):
    """A result for people and the same for programs, with the exit status."""

    text: str
    data: dict[str, Any]
    status: int = 0

    def print(self, as_json: bool) -> None:
        text = json.dumps(_plain(self.data), indent=2) if as_json else self.text
        encoding = sys.stdout.encoding or "utf-8"  # a console may lack a column name's script
        print(text.encode(encoding, "replace").decode(encoding))


def _plain(value: Any) -> Any:
    """JSON has no arrays of NumPy's, and no infinity or NaN: those become null."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
