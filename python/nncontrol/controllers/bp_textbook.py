"""The BP-network PID as printed."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from ..binding import checks
from ..binding.block import setting
from ..binding.core import port_settings
from .base import Limits, Value
from .scheduled import MOST_UNITS
from .textbook import TextbookPID

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, DTypeLike

# In the order of the core's NN_NET_INPUT_ constants.
SIGNALS = ("r", "y", "e", "1", "u1", "r1", "y1", "e1")


def wiring(inputs: Sequence[str], offered: Sequence[str] = SIGNALS) -> int:
    """The `wiring` of an `nn_gain_network` with these inputs."""
    if isinstance(inputs, str) or not inputs or len(set(inputs)) < len(inputs):
        raise ValueError(f"inputs must be a list of different names, not {inputs!r}")
    for name in inputs:
        checks.choice("each input", name, offered)
    return sum(SIGNALS.index(name) << 3 * place for place, name in enumerate(inputs))


def network_settings(
    hidden: int | None,
    inputs: Sequence[str],
    weights: tuple[ArrayLike, ArrayLike] | None,
    seed: int | None,
) -> tuple[tuple[int, ...], dict[str, Any]]:
    """The sizes and fields of a textbook's `nn_gain_network`."""
    wired = wiring(inputs)
    if weights is not None and len(weights) != 2:
        raise ValueError("weights must be the pair (W1, W2)")
    if hidden is None:
        hidden = 5 if weights is None else len(np.atleast_2d(checks.numbers("W1", weights[0])))
    hidden = checks.count("hidden", hidden, 1, MOST_UNITS)
    if weights is None:
        random = np.random.default_rng(seed)
        weights = (
            random.uniform(-0.5, 0.5, (hidden, len(inputs))),
            random.uniform(-0.5, 0.5, (3, hidden)),
        )
    starts = {"start_hidden_weights": weights[0], "start_output_weights": weights[1]}
    return (len(inputs), hidden, 1), starts | {"wiring": wired}


class TextbookBPPID(TextbookPID):
    """The BP-network PID exactly as the textbooks print it; `BPPID.textbook`.

    ``G = (1 + tanh(W2 tanh(W1 z))) / 2`` gives the three gains, each between 0 and 1, and
    ``u(k) = u(k-1) + G·[Δe, e, Δ²e]``. It can destabilise a loop that a fixed PID holds, so use
    `BPPID` on a real plant.

    Parameters
    ----------
    rate, momentum : float
        η and α.
    weights : (W1, W2), optional
        The starting weights, with a row for each receiving unit; random within ±0.5 by default.
    hidden : int, optional
        The number of hidden units: 5, unless `weights` says otherwise.
    limits : (low, high), optional
    inputs : names
        What z holds, in order: any of "r", "y", "e", "1", and "r1", "y1", "e1", "u1" for the
        values one sample before.
    input_scale : float
        Multiplies every input but the 1. The network wants them within about ±1.
    seed : int or None
        For the random weights.
    u0 : float
        The output before the first sample.
    dt : float
        Only tells `simulate` the sample time; the law has none.
    dtype : float64 or float32
    """

    __slots__ = ()
    _law = "bp_textbook"

    def __init__(
        self,
        rate: Value = 0.25,
        momentum: Value = 0.05,
        weights: tuple[ArrayLike, ArrayLike] | None = None,
        hidden: int | None = None,
        limits: Limits = None,
        *,
        inputs: Sequence[str] = ("r", "y", "e", "1"),
        input_scale: Value = 1.0,
        seed: int | None = 0,
        u0: Value = 0.0,
        dt: Value = 1.0,
        dtype: DTypeLike = float,
    ) -> None:
        sizes, network = network_settings(hidden, inputs, weights, seed)
        self._create(
            sizes,
            dtype,
            rate=rate,
            momentum=momentum,
            input_scale=input_scale,
            **network,
            **port_settings(dt, limits, u0, dtype),
        )

    rate = setting("rate", "The learning rate η.")
    momentum = setting("momentum", "The momentum α.")

    @property
    def weights(self) -> tuple[Any, Any]:
        """(W1, W2) now."""
        return self._get("network.hidden_weights"), self._get("network.output_weights")
