"""Neural adaptive control for high-rate loops."""

import importlib

__version__ = "0.1.0"

# Names are imported on first use, so that importing the package costs almost nothing.
_MODULES = {
    "binding.saving": "load",
    "binding.core": "INSTRUCTION_SET",
    "controllers.pid": "PID Status",
    "controllers.neuron": "NeuronPID",
    "controllers.bp": "BPPID",
    "controllers.bp_model": "ModelBPPID",
    "controllers.rbf": "RBFPID",
    "controllers.adaptive": "AdaptivePID",
    "controllers.base": "Controller",
    "controllers.bank": "multi_loop",
    "networks.mlp": "MLP",
    "networks.rbf": "RBF",
    "networks.rls": "RLS",
    "networks.units": "Perceptron Unit",
    "networks.competitive": "Competitive",
    "networks.boltzmann": "Boltzmann",
    "networks.hopfield": "Hopfield HopfieldIdentifier",
    "schemes.direct_inverse": "DirectInverse",
    "schemes.specialised": "Specialised",
    "schemes.feedback_error": "FeedbackError",
    "schemes.model_reference": "ModelReference",
    "schemes.inverse_model": "InverseModel",
    "schemes.self_tuning": "SelfTuning",
    "schemes.lyapunov": "LyapunovRBF",
    "schemes.narma": "NARMAL2",
    "schemes.predictive": "Predictive",
    "models": "Model LinearModel",
    "simulation.closed_loop": "simulate",
    "simulation.run": "Run",
    "workflows.logs": "read_log Log LogWarning",
    "workflows.identification": "identify",
    "workflows.tuning": "tune margins Margins",
    "workflows.export": "export_c",
    "workflows.neighbours": "to_control",
    "workflows.sweeps": "sweep Table",
    "workflows.verification": "verify Case Verification",
}
_SUBMODULES = ("plants", "signals", "strategies")
_HOMES = {name: module for module, names in _MODULES.items() for name in names.split()}

__all__ = [*_HOMES, "plants", "signals"]


def __getattr__(name: str) -> object:
    if name in _SUBMODULES:
        return importlib.import_module(f"{__name__}.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    value = globals()[name] = getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return __all__
