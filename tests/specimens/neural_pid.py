import nncontrol as nc
from nncontrol.controllers.supervised import SupervisedPID
from tests.specimens import LIMITS


def guarded(law, **own):
    return lambda dtype: law(1.5, 0.3, 0.5, dt=1, limits=LIMITS, dtype=dtype, **own)


CONTROLLERS = {
    "SupervisedPID": guarded(SupervisedPID),
    "NeuronPID": guarded(nc.NeuronPID),
    "BPPID": guarded(nc.BPPID),
    "BPPID on all inputs": guarded(nc.BPPID, hidden=9, inputs=("r", "y", "e", "u1")),
    "ModelBPPID": guarded(nc.ModelBPPID),
    "ModelBPPID on a network": guarded(nc.ModelBPPID, model="network"),
    "RBFPID": guarded(nc.RBFPID),
}
UNGUARDED = {
    "BPPID.textbook": lambda dtype: nc.BPPID.textbook(limits=LIMITS, dtype=dtype),
    "ModelBPPID.textbook": lambda dtype: nc.ModelBPPID.textbook(limits=LIMITS, dtype=dtype),
    "ModelBPPID.textbook on a network": lambda dtype: nc.ModelBPPID.textbook(
        model="network", limits=LIMITS, dtype=dtype
    ),
    "RBFPID.textbook": lambda dtype: nc.RBFPID.textbook(limits=LIMITS, dtype=dtype),
}
