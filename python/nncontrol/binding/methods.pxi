# CPython takes its fastest route to a C method only when the method belongs to the very class of
# the object. So each subclass is given the hot methods as its own.

cdef extern from "Python.h":
    """
    #define METHOD_DEFINITION(descriptor) (((PyMethodDescrObject *)(descriptor))->d_method)
    #define IS_C_METHOD(object) Py_IS_TYPE(object, &PyMethodDescr_Type)
    """
    ctypedef struct PyMethodDef:
        const char *ml_name
        void *ml_meth
        int ml_flags
        const char *ml_doc

    enum:
        METH_FASTCALL, METH_KEYWORDS

    PyMethodDef *METHOD_DEFINITION(object)
    bint IS_C_METHOD(object)
    object PyDescr_NewMethod(PyTypeObject *, PyMethodDef *)
    PyObject *new_float "PyFloat_FromDouble"(double)
    bint is_float "PyFloat_Check"(PyObject *)
    double float_value "PyFloat_AS_DOUBLE"(PyObject *)

ctypedef PyObject *(*fast_method)(PyObject *, PyObject **, Py_ssize_t, PyObject *) noexcept

# The general method behind each front, by name. A front handles the usual call by itself, without
# the reference counting of Cython's argument parser, and passes on any other.
cdef dict fronts = {}


cdef fast_method put_front(type owner, str name, PyMethodDef *front, fast_method function) except NULL:
    cdef PyMethodDef *general = METHOD_DEFINITION(getattr(owner, name))
    if general.ml_flags != METH_FASTCALL | METH_KEYWORDS:
        raise ImportError("nncontrol needs Cython's fast calling convention")
    front[0] = general[0]
    front.ml_meth = <void *>function
    fronts[<uintptr_t>general] = <uintptr_t>front
    return <fast_method>general.ml_meth


def adopt_hot_methods(cls):
    """Give `cls` its own `step`, `forward` and `learn`, unless Python code overrides them."""
    cdef uintptr_t definition
    for name in ("step", "forward", "learn"):
        method = getattr(cls, name, None)
        if IS_C_METHOD(method) and issubclass(cls, method.__objclass__):
            definition = <uintptr_t>METHOD_DEFINITION(method)
            definition = fronts.get(definition, definition)
            setattr(cls, name, PyDescr_NewMethod(<PyTypeObject *>cls, <PyMethodDef *>definition))
