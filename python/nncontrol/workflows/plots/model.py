"""An identified model against measurements: fit, residuals, input."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from .axes import finish, panels

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from ...models import Model

WARM_UP = 20  # measurements from which a free run takes its starting state


def plot_model(
    model: Model,
    ax: Any = None,
    *,
    u: ArrayLike | None = None,
    y: ArrayLike | None = None,
    names: Sequence[str] | None = None,
) -> Any:
    """Draw a model's free run over the measurements. Several records are laid end to end.

    A model fitted with a `horizon` may have no free run, and shows its one-step predictions.

    Parameters
    ----------
    model : Model
    ax : axes or a sequence of them, optional
        For the fit, the residuals and the input, in that order; fewer axes get fewer panels.
    u, y : array_like, optional
        A record to compare with; by default those that the model was identified from.
    names : sequence of str, optional
        Of the inputs, then the outputs.

    Returns
    -------
    ndarray of axes
    """
    if (u is None) != (y is None):
        raise ValueError("give both u and y, or neither")
    records = model.data if u is None else [(u, y)]
    if not records:
        raise ValueError("a loaded model has no data; give a record to plot it with, as u= and y=")
    inputs, measured, simulated = map(
        np.vstack, zip(*(_compared(model, *one) for one in records), strict=True)
    )
    t = np.arange(len(inputs)) * (model.dt or 1)
    names = names or [*_numbered("input", model.inputs), *_numbered("output", model.outputs)]
    input_names, output_names = names[: model.inputs], names[model.inputs :]

    axes = panels(ax, [2.5, 1.2, 1.2])
    for k, name in enumerate(output_names):
        which = f" {_literal(name)}" if model.outputs > 1 else ""
        axes[0].plot(t, measured[:, k], color="0.65", lw=2, label=None if k else "measured")
        colour = axes[0].plot(t, simulated[:, k], lw=1, label=f"model{which}")[0].get_color()
        if len(axes) > 1:
            axes[1].plot(t, measured[:, k] - simulated[:, k], lw=0.8, color=colour)
    for k, name in enumerate(input_names if len(axes) > 2 else []):
        axes[2].step(
            t, inputs[:, k], where="post", lw=1, label=_literal(name) if model.inputs > 1 else None
        )
    labels = [
        output_names[0] if model.outputs == 1 else "outputs",
        "residual",
        input_names[0] if model.inputs == 1 else "inputs",
    ]
    return finish(axes, labels, "time" if model.dt else "sample")


def _compared(model: Model, u: Any, y: Any) -> list[Any]:
    """Return the input, the measurement and the model's output, each with a gap after it."""
    u, y = (np.asarray(signal, float).reshape(len(signal), -1) for signal in (u, y))
    if len(u) != len(y):
        raise ValueError(f"u has {len(u)} samples, but y has {len(y)}")
    known = y[: max(1, min(WARM_UP, len(y) // 10))]
    run = model.predict(u, y) if model._notes["horizon"] else model.simulate(u, known)
    simulated = np.reshape(run, y.shape)
    return [np.pad(part, ((0, 1), (0, 0)), constant_values=np.nan) for part in (u, y, simulated)]


def _numbered(word: str, count: int) -> list[str]:
    return [f"{word} {k + 1}" for k in range(count)] if count > 1 else [word]


def _literal(name: str) -> str:
    """Keep matplotlib from reading a column's name as mathematics."""
    return name.replace("$", r"\$")
