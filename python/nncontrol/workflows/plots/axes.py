"""The panels that a plot draws in."""

from typing import Any

import numpy as np

from ...extras import require


def panels(ax: Any, heights: list[float]) -> list[Any]:
    """Return the user's axes, as many as there are panels for, or else a new figure's."""
    if ax is None:
        _, ax = require("matplotlib.pyplot").subplots(
            len(heights),
            sharex=True,
            height_ratios=heights,
            figsize=(9, 1 + 1.1 * sum(heights)),
            layout="constrained",
        )
    given = list(np.ravel(ax))
    if not given or not all(isinstance(one, require("matplotlib.axes").Axes) for one in given):
        raise TypeError(f"ax must be matplotlib axes, or a sequence of them, not {ax!r}")
    return given[: len(heights)]


def finish(axes: list[Any], labels: list[str], time_label: str) -> Any:
    """Label the panels, and return them as an array."""
    for one, label in zip(axes, labels, strict=False):
        one.set_ylabel(label, parse_math=False)
        one.grid(True, alpha=0.3)
        if one.get_legend_handles_labels()[0]:
            # Above the panel it hides nothing, and no search for a free corner slows a long run.
            one.legend(
                loc="lower right", bbox_to_anchor=(1, 1), ncols=6, frameon=False, borderaxespad=0
            )
    axes[-1].set_xlabel(time_label)
    return np.array(axes)
