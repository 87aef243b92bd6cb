"""The names that `__init__.py` imports on first use, for type checkers and editors."""

from . import plants as plants
from . import signals as signals
from . import strategies as strategies
from .binding.core import INSTRUCTION_SET as INSTRUCTION_SET
from .binding.saving import load as load
from .controllers.adaptive import AdaptivePID as AdaptivePID
from .controllers.bank import multi_loop as multi_loop
from .controllers.base import Controller as Controller
from .controllers.bp import BPPID as BPPID
from .controllers.bp_model import ModelBPPID as ModelBPPID
from .controllers.neuron import NeuronPID as NeuronPID
from .controllers.pid import PID as PID
from .controllers.pid import Status as Status
from .controllers.rbf import RBFPID as RBFPID
from .models import LinearModel as LinearModel
from .models import Model as Model
from .networks.boltzmann import Boltzmann as Boltzmann
from .networks.competitive import Competitive as Competitive
from .networks.hopfield import Hopfield as Hopfield
from .networks.hopfield import HopfieldIdentifier as HopfieldIdentifier
from .networks.mlp import MLP as MLP
from .networks.rbf import RBF as RBF
from .networks.rls import RLS as RLS
from .networks.units import Perceptron as Perceptron
from .networks.units import Unit as Unit
from .schemes.direct_inverse import DirectInverse as DirectInverse
from .schemes.feedback_error import FeedbackError as FeedbackError
from .schemes.inverse_model import InverseModel as InverseModel
from .schemes.lyapunov import LyapunovRBF as LyapunovRBF
from .schemes.model_reference import ModelReference as ModelReference
from .schemes.narma import NARMAL2 as NARMAL2
from .schemes.predictive import Predictive as Predictive
from .schemes.self_tuning import SelfTuning as SelfTuning
from .schemes.specialised import Specialised as Specialised
from .simulation.closed_loop import simulate as simulate
from .simulation.run import Run as Run
from .workflows.export import export_c as export_c
from .workflows.identification import identify as identify
from .workflows.logs import Log as Log
from .workflows.logs import LogWarning as LogWarning
from .workflows.logs import read_log as read_log
from .workflows.neighbours import to_control as to_control
from .workflows.sweeps import Table as Table
from .workflows.sweeps import sweep as sweep
from .workflows.tuning import Margins as Margins
from .workflows.tuning import margins as margins
from .workflows.tuning import tune as tune
from .workflows.verification import Case as Case
from .workflows.verification import Verification as Verification
from .workflows.verification import verify as verify

__version__: str
__all__: list[str]
