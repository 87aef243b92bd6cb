import functools

import nncontrol as nc
from tests.specimens import LIMITS
from tests.specimens.learnt import _from_model

RANGE = (-2, 2)


def _online(cls, **options):
    return lambda dtype: cls(RANGE, 1, LIMITS, dtype=dtype, **options)


def _around(cls):
    return lambda dtype: nc.FeedbackError(cls(1.5, 0.3, 0.5, dt=1, limits=LIMITS, dtype=dtype))


def _rbf(inputs, rate=0.05):
    return nc.RBF([[c] * inputs for c in (-1, 0, 1)], 1.5, 0.1, rate=rate, momentum=0.05)


def _textbook(cls, *arguments, **options):
    return lambda dtype: cls.textbook(*arguments, limits=LIMITS, dtype=dtype, **options)


_mlp = functools.partial(nc.MLP, momentum=0.05)

CONTROLLERS = {
    "Specialised": _online(nc.Specialised),
    "Specialised(hidden)": _online(nc.Specialised, hidden=(5, 3), slope=0.1),
    "ModelReference": _online(nc.ModelReference, time_constant=3),
    "ModelReference.from_model": _from_model(nc.ModelReference, time_constant=3),
    "InverseModel": _online(nc.InverseModel),
    "SelfTuning": _online(nc.SelfTuning),
    "LyapunovRBF": _online(nc.LyapunovRBF, gain=0.05, bandwidth=0.15),
} | {
    f"FeedbackError({cls.__name__})": _around(cls)
    for cls in (nc.PID, nc.NeuronPID, nc.BPPID, nc.RBFPID, nc.AdaptivePID)
}
UNGUARDED = {
    "Specialised.textbook": _textbook(nc.Specialised, _rbf(3)),
    "ModelReference.textbook": _textbook(nc.ModelReference, _mlp([2, 4, 1]), _mlp([2, 3, 1])),
    "InverseModel.textbook": _textbook(nc.InverseModel, _mlp([2, 4, 1]), _rbf(2)),
    "SelfTuning.textbook": _textbook(nc.SelfTuning, _rbf(1), 1.0, 0.0005),
    "FeedbackError.textbook": _textbook(nc.FeedbackError, _rbf(1), 2.0, 0.5),
    "LyapunovRBF.textbook": _textbook(nc.LyapunovRBF, _rbf(2), 1.0, "sliding", lam=0.2, rho=0.1),
}
