"""Feedback-error learning: a network takes over, as feedforward, the work of a PID."""

from __future__ import annotations

import copy
from typing import TYPE_CHECKING, Any, ClassVar, Self

from ..binding.block import reading, setting
from ..binding.core import port_settings
from ..controllers.adaptive import AdaptivePID
from ..controllers.base import Controller, Limits
from ..controllers.bp import BPPID
from ..controllers.neuron import NeuronPID
from ..controllers.pid import PID, PIDFamily
from ..controllers.rbf import RBFPID
from .online import Scheme, approximator, grid, prefixed

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

    from ..networks.base import Network

# The SIZEs that come before the PID's: three of the RBF, and one of the lap.
_OWN_SIZES = 4


class TextbookFeedbackError(Scheme):
    """Feedback-error learning exactly as printed; `FeedbackError.textbook`.

    ``u = kp e + kd de/dt + N(r)``, and N learns from ``u - N(r)``. It can diverge.

    Parameters
    ----------
    network : RBF or MLP
        N, of one input. It is copied, with its own rate and momentum.
    kp, kd : float
    dt : float
    limits : (low, high), optional
    dtype : float64 or float32
    """

    __slots__ = ()
    _law = "feedback_error_textbook"

    def __init__(
        self,
        network: Network,
        kp: float,
        kd: float = 0.0,
        dt: float = 1.0,
        limits: Limits = None,
        *,
        dtype: DTypeLike = float,
    ) -> None:
        sizes, fields = approximator("network", "network", network, 1)
        self._create(sizes, dtype, kp=kp, kd=kd, **fields, **port_settings(dt, limits, 0.0, dtype))

    feedforward = reading("learnt", "The network's part of the last output.")

    @property
    def network(self) -> Any:
        """A copy of the network as it is now."""
        return self._network_at("network")


class FeedbackError(Controller):
    """A PID with a feedforward that is learnt from its own output, for a motion that repeats.

    The feedforward is a function of the setpoint, its speed and its acceleration. It starts after
    eight reversals of a smoothly moving setpoint, and is dropped if it does worse than the PID did
    alone. Steps and loads are left to the PID.

    Parameters
    ----------
    pid : PID, NeuronPID, BPPID, RBFPID or AdaptivePID
        It is copied, with its state, and gives the sample time, the limits and the precision.
    rate : float
        From 0 to 1: the share of the PID's output that is taken over every four reversals.
    units : int
        How many Gaussians cover the range of the motion.
    """

    __slots__ = ()
    _gain_field = "loop.gains"
    _inner: ClassVar[type[PIDFamily]]
    textbook = TextbookFeedbackError

    def __new__(cls, pid: PIDFamily | None = None, *, rate: float = 0.5, units: int = 8) -> Self:
        # Each PID has a C law of its own around it, and so a class.
        if cls is not FeedbackError:
            return super().__new__(cls)
        for around in FeedbackError.__subclasses__():
            if isinstance(pid, getattr(around, "_inner", ())) and not pid._loops:  # type: ignore[union-attr]
                return super().__new__(around)  # type: ignore[return-value]
        raise TypeError(
            f"pid must be one PID, NeuronPID, BPPID, RBFPID or AdaptivePID, not {pid!r}"
        )

    def __init__(self, pid: PIDFamily, *, rate: float = 0.5, units: int = 8) -> None:
        sizes, fields = grid(1, units)
        fields = prefixed("learner.basis", fields) | {"learner.rate": rate}
        self._create((*sizes, units + 3, *pid._checked_layout().sizes), pid.dtype, **fields)
        self._restore_values(pid._values(), "pid.")
        self._notes["pid"] = copy.deepcopy(pid._notes)

    rate = setting("learner.rate", "The share of the PID's output that one lap takes over.")
    feedforward = reading("learner.learnt", "The learnt part of the last output.")

    @property
    def pid(self) -> Any:
        """A copy of the PID as it is now. To change it, assign one of the same class and size."""
        pid = self._inner._blank(self._layout.sizes[_OWN_SIZES:], self.dtype, 0)
        pid._restore_values(self._values("pid."))
        pid._notes = copy.deepcopy(self._notes["pid"])
        return pid

    @pid.setter
    def pid(self, pid: PIDFamily) -> None:
        wanted = self._layout.sizes[_OWN_SIZES:]
        if not isinstance(pid, self._inner) or pid._loops or pid._layout.sizes != wanted:
            raise ValueError(
                f"pid must be one {self._inner.__name__} of the same size, not {pid!r}"
            )
        self._restore_values(pid._values(), "pid.")
        self._notes["pid"] = copy.deepcopy(pid._notes)

    def __repr__(self) -> str:
        if self._layout is None:
            return super().__repr__()
        return f"{type(self).__name__}({self.pid!r})"


class FeedbackErrorPID(FeedbackError):
    __slots__ = ()
    _law, _inner = "taught_pid", PID


class FeedbackErrorNeuronPID(FeedbackError):
    __slots__ = ()
    _law, _inner = "taught_neuron_pid", NeuronPID


class FeedbackErrorBPPID(FeedbackError):
    __slots__ = ()
    _law, _inner = "taught_bp_pid", BPPID


class FeedbackErrorRBFPID(FeedbackError):
    __slots__ = ()
    _law, _inner = "taught_rbf_pid", RBFPID


class FeedbackErrorAdaptivePID(FeedbackError):
    __slots__ = ()
    _law, _inner = "taught_adaptive", AdaptivePID
