"""A closed-loop run: setpoint and output, control, gains."""

from typing import Any

import numpy as np

from ...simulation.run import Run
from .axes import finish, panels

MOST_LOOPS = 12
GAIN_STYLES = {"kp": "-", "ki": "--", "kd": ":"}


def plot_run(run: Run, ax: Any = None, *, label: str | None = None) -> Any:
    """Draw a run. Each loop has one colour in all panels.

    Parameters
    ----------
    run : Run
        Of a large bank, twelve loops are drawn, evenly spread from the best IAE to the worst.
    ax : axes or a sequence of them, optional
        For the output, the control and the gains, in that order; fewer axes get fewer panels.
        By default a new figure, which leaves out gains that never move.
    label : str, optional
        The run's name in the legend, when several share the axes.

    Returns
    -------
    ndarray of axes
    """
    if run.y is None:
        raise ValueError("this run kept no signals to plot; simulate it with record=True")
    r, y, u = (np.reshape(signal, (run.samples, -1)) for signal in (run.r, run.y, run.u))
    loops = y.shape[1]
    gains = None if run.gains is None else run.gains.reshape(run.samples, loops, 3)
    has_gains = gains is not None and (ax is not None or bool(np.ptp(gains, axis=0).any()))
    axes = panels(ax, [2.5, 1.5, 1.5][: 2 + has_gains])
    is_first = not axes[0].lines
    places = np.linspace(0, loops - 1, min(loops, MOST_LOOPS)).round().astype(int)
    shown = np.sort(np.argsort(np.atleast_1d(run.iae))[places])
    for loop in shown:
        t = np.arange(run.samples) * np.broadcast_to(run.dt, loops)[loop]
        name = label or "output" if loops == 1 else f"{label or 'loop'} {loop}"
        if loop == shown[0] or not np.array_equal(r[:, loop], r[:, shown[0]]):
            legend = "setpoint" if is_first else None
            axes[0].step(t, r[:, loop], "k--", where="post", lw=0.8, label=legend, zorder=3)
        colour = axes[0].plot(t, y[:, loop], lw=1.2, label=name)[0].get_color()
        if len(axes) > 1:
            axes[1].step(t, u[:, loop], where="post", lw=1, color=colour)
        if len(axes) > 2 and gains is not None:
            _draw_gains(axes[2], t, gains[:, loop], colour)
        is_first = False
    return finish(axes, ["output", "control", "gain / its start"], "time")


def _draw_gains(ax: Any, t: Any, gains: Any, colour: Any) -> None:
    """Gains differ in units and size, so each is drawn against its first value that is not 0."""
    named = ax.get_legend_handles_labels()[1]
    for (name, style), gain in zip(GAIN_STYLES.items(), gains.T, strict=True):
        if gain.any():
            ax.plot(t, gain / gain[np.argmax(gain != 0)], style, lw=1.2, color=colour)
            if name not in named:
                ax.plot([], [], style, color="0.3", label=name)
