# One sample through a network.

cdef class NetworkInstance(Instance):
    cdef inline int require_network(self) except -1:
        self.require_ready()
        if not self.law.forward:
            raise TypeError(f"{self._layout.name} is not a network")
        return 0

    def forward(self, x, out=None):
        """forward($self, x, out=None)
--

The outputs for one input vector.

With `out`, and arrays of the network's own precision, nothing is allocated.
"""
        self.require_network()
        cdef cnp.ndarray inputs = sized(readable(x, self.number_type, "x"), self.inputs, "x")
        if out is None:
            out = new_vector(self.outputs, self.number_type)
        cdef cnp.ndarray outputs = writable(out, self.number_type, self.outputs, "out")
        self.require_ready()
        self.law.forward(self.block, cnp.PyArray_DATA(inputs), cnp.PyArray_DATA(outputs))
        return out

    def learn(self, x, target=None):
        """learn($self, x, target=None)
--

Learn from one sample, and return its cost ``|target - output|**2 / 2`` before the update.

A sample that is not finite, or is too large to compute with, changes no weight: `faults`
counts it and the cost is NaN. An unsupervised rule needs no target, and has a cost of its own.
"""
        self.require_network()
        cdef cnp.ndarray inputs = sized(readable(x, self.number_type, "x"), self.inputs, "x")
        if target is None:
            if self._needs_target:
                raise TypeError(f"this {type(self).__name__} needs a target to learn from")
            target = cnp.PyArray_ZEROS(1, [self.outputs], self.number_type, 0)
        target = sized(readable(target, self.number_type, "target"), self.outputs, "target")
        self.require_ready()
        return cost_of(self.law.learn(self.block, cnp.PyArray_DATA(inputs), cnp.PyArray_DATA(target)))


cdef inline double cost_of(double learnt) noexcept:
    return learnt if learnt >= 0 else NAN


cdef extern from *:
    """
    /* The data of a plain vector of this type and length, or NULL. */
    static inline void *vector_data(PyObject *object, int type, npy_intp length, int flags) {
        PyArrayObject *array = (PyArrayObject *)object;
        const int plain = PyArray_CheckExact(object) && PyArray_NDIM(array) == 1 &&
                          PyArray_DIM(array, 0) == length && PyArray_TYPE(array) == type &&
                          PyArray_FLAGSWAP(array, flags);
        return plain ? PyArray_DATA(array) : NULL;
    }
    """
    void *vector_data(PyObject *, int, cnp.npy_intp, int)
    PyObject *new_reference "Py_NewRef"(PyObject *)


cdef inline void *usual_x(PyObject *self, PyObject **given, Py_ssize_t count, PyObject *names) noexcept:
    if count != 2 or names or not (<Instance>self).ready or not (<Instance>self).law.forward:
        return NULL
    return vector_data(
        given[0], (<Instance>self).number_type, (<Instance>self).inputs, cnp.NPY_ARRAY_CARRAY_RO
    )


cdef inline void *usual_outputs(PyObject *self, PyObject *array, int flags) noexcept:
    return vector_data(array, (<Instance>self).number_type, (<Instance>self).outputs, flags)


cdef PyObject *forward_front(PyObject *self, PyObject **given, Py_ssize_t count, PyObject *names) noexcept:
    cdef void *x = usual_x(self, given, count, names)
    cdef void *out = usual_outputs(self, given[1], cnp.NPY_ARRAY_CARRAY) if x else NULL
    if not out:
        return general_forward(self, given, count, names)
    (<Instance>self).law.forward((<Instance>self).block, x, out)
    return new_reference(given[1])


cdef PyObject *learn_front(PyObject *self, PyObject **given, Py_ssize_t count, PyObject *names) noexcept:
    cdef void *x = usual_x(self, given, count, names)
    cdef void *target = usual_outputs(self, given[1], cnp.NPY_ARRAY_CARRAY_RO) if x else NULL
    cdef double one
    cdef float one_single
    if x and not target and (<Instance>self).outputs == 1 and is_float(given[1]):
        one = float_value(given[1])
        one_single = <float>one
        target = <void *>&one if (<Instance>self).number_type == cnp.NPY_DOUBLE else <void *>&one_single
    if not target:
        return general_learn(self, given, count, names)
    return new_float(cost_of((<Instance>self).law.learn((<Instance>self).block, x, target)))


cdef PyMethodDef forward_definition, learn_definition
cdef fast_method general_forward = put_front(NetworkInstance, "forward", &forward_definition, forward_front)
cdef fast_method general_learn = put_front(NetworkInstance, "learn", &learn_definition, learn_front)
