"""``c.step(r, y)`` inside a Numba function, as a direct call of the law's C function.

Numba reads a controller's `_numba_type_`, which imports this module.
"""

from __future__ import annotations

from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils, errors, imputils

_DOUBLE = ir.DoubleType()
_STEP = ir.FunctionType(_DOUBLE, [cgutils.voidptr_t, _DOUBLE, _DOUBLE])


class ControllerType(types.Type):  # type: ignore[misc]
    """One type for all laws, so that a function compiled for one controller serves the rest."""


_SINGLE, _BANK = ControllerType("nncontrol.Controller"), ControllerType("nncontrol.Bank")


def type_of(controller: Any) -> ControllerType:
    return _BANK if controller._loops else _SINGLE


class _Model(extending.models.StructModel):  # type: ignore[misc]
    """`owner` holds a reference to the Python object, so that `block` cannot dangle."""

    def __init__(self, manager: Any, kind: ControllerType) -> None:
        members = [
            ("block", types.voidptr),
            ("step", types.voidptr),
            ("owner", types.MemInfoPointer(types.voidptr)),
            ("original", types.pyobject),
        ]
        super().__init__(manager, kind, members)


def _unbox(kind: ControllerType, original: Any, c: Any) -> Any:
    native = cgutils.create_struct_proxy(kind)(c.context, c.builder)
    addresses = c.pyapi.object_getattr_string(original, "_addresses")
    failed = cgutils.is_null(c.builder, addresses)
    with c.builder.if_then(c.builder.not_(failed), likely=True):
        native.block = c.pyapi.long_as_voidptr(c.pyapi.tuple_getitem(addresses, 0))
        native.step = c.pyapi.long_as_voidptr(c.pyapi.tuple_getitem(addresses, 1))
        native.owner = c.pyapi.nrt_meminfo_new_from_pyobject(native.block, original)
        native.original = original
        c.pyapi.decref(addresses)
    return extending.NativeValue(native._getvalue(), is_error=failed)


def _box(kind: ControllerType, value: Any, c: Any) -> Any:
    original = cgutils.create_struct_proxy(kind)(c.context, c.builder, value=value).original
    c.pyapi.incref(original)
    c.context.nrt.decref(c.builder, kind, value)
    return original


def _lowered_step(typing_context: Any, controller: Any, r: Any, y: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        native = cgutils.create_struct_proxy(controller)(context, builder, value=arguments[0])
        step = builder.bitcast(native.step, _STEP.as_pointer())
        return builder.call(step, [native.block, *arguments[1:]])

    return types.float64(controller, types.float64, types.float64), generate


_call_step = extending.intrinsic(_lowered_step)


def _step(controller, r, y):  # type: ignore[no-untyped-def]  # Numba compares the signatures
    if controller != _SINGLE:
        raise errors.TypingError("Numba steps one controller, not a bank: pass bank[i]")
    return lambda controller, r, y: _call_step(controller, r, y)


def _constant(*_: Any) -> None:
    raise errors.TypingError("Numba freezes globals, so pass the controller as an argument")


imputils.lower_constant(ControllerType)(_constant)
extending.register_model(ControllerType)(_Model)
extending.unbox(ControllerType)(_unbox)
extending.box(ControllerType)(_box)
extending.overload_method(ControllerType, "step", inline="always")(_step)
