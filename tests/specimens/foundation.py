import nncontrol as nc
from nncontrol.controllers.neuron_textbook import TextbookNeuronPID
from tests.specimens import LIMITS

CONTROLLERS = {"PID": lambda dtype: nc.PID(1.5, 0.3, 0.5, dt=1, limits=LIMITS, dtype=dtype)}
UNGUARDED = {"NeuronPID.textbook": lambda dtype: TextbookNeuronPID(limits=LIMITS, dtype=dtype)}
OTHERS = {"MLP": lambda dtype: nc.MLP([3, 9, 2], momentum=0.5, dtype=dtype)}
