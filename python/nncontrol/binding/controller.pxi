# Stepping a controller or a bank.

cdef class ControllerInstance(Instance):
    cdef cnp.ndarray spare

    def step(self, r, y, out=None, *, dt=None, feedforward=None):
        """step($self, r, y, out=None, *, dt=None, feedforward=None)
--

Take one sample, and return the output to apply.

A sample that is not finite, or is too large to compute with, changes nothing: the last
output is returned again and `faults` counts it.

Parameters
----------
r, y : float
    Setpoint and measurement. A bank takes an array of each, or one value for all loops.
out : ndarray, optional
    For a bank: the float64 array to write the outputs to.
dt : float, optional
    The measured time since the last sample, if it is not the nominal one.
feedforward : float, optional
    Added to the output, inside the limits.
"""
        self.require_memory()
        if self._loops:
            return self.step_bank(r, y, out, dt, feedforward)
        if out is not None:
            raise TypeError("only a bank takes a third argument; give dt= and feedforward= by name")
        if not self.law.step_with:
            raise TypeError(f"{self._layout.name} is not a controller")

        cdef double one_r, one_y
        cdef nn_input sample = nn_input(&one_r, &one_y, 1, 1, dt is not None, 0, 0)
        if self.inputs > 1 and np.ndim(r):
            r = readable(r, cnp.NPY_DOUBLE, "r")
            sample.r, sample.references = doubles(r), count_within(r, self.inputs, "r")
        else:
            one_r = number(r, "r")
        if self.outputs > 1 and np.ndim(y):
            y = readable(y, cnp.NPY_DOUBLE, "y")
            sample.y, sample.measurements = doubles(y), count_within(y, self.outputs, "y")
        else:
            one_y = number(y, "y")
        if dt is not None:
            sample.dt = number(dt, "dt")
        if feedforward is not None:
            sample.feedforward = number(feedforward, "feedforward")
        self.require_ready()
        return self.law.step_with(self.block, &sample)

    cdef cnp.ndarray per_loop(self, value, str name):
        cdef cnp.ndarray array = readable(value, cnp.NPY_DOUBLE, name)
        if cnp.PyArray_NDIM(array) == 0:
            return np.full(self._loops, array)
        return sized(array, self._loops, name)

    cdef char *spare_block(self) except NULL:
        """Where a bank keeps a group, to put back the loops that had a bad sample."""
        if self.spare is None:
            self.spare = new_memory(self._layout.bytes)
        return aligned(self.spare)

    cdef step_bank(self, r, y, out, dt, feedforward):
        if not self.law.step_many:
            raise TypeError(f"{self._layout.name} has no bank")
        r, y = self.per_loop(r, "r"), self.per_loop(y, "y")
        cdef nn_inputs sample = nn_inputs(doubles(r), doubles(y), NULL, NULL)
        if dt is not None:
            dt = self.per_loop(dt, "dt")
            sample.dt = doubles(dt)
        if feedforward is not None:
            feedforward = self.per_loop(feedforward, "feedforward")
            sample.feedforward = doubles(feedforward)
        if out is None:
            out = new_vector(self._loops, cnp.NPY_DOUBLE)
        cdef char *spare = self.spare_block()

        # Each group reads its inputs before it writes, so only a shifted overlap needs a copy.
        cdef double *u = doubles(writable(out, cnp.NPY_DOUBLE, self._loops, "out"))
        cdef const double *sources[4]
        cdef int i
        sources[:] = [sample.r, sample.y, sample.dt, sample.feedforward]
        for i in range(4):
            if sources[i] and sources[i] < u < sources[i] + self._loops:
                out[...] = self.step_bank(r, y, None, dt, feedforward).reshape(out.shape)
                return out

        self.require_ready()
        cdef nn_blocks blocks = self.blocks()
        if self._loops < 8 * LONG_CALL:
            self.law.step_many(blocks, &sample, u, spare)
        else:
            self.set_ready(False)
            with nogil:
                self.law.step_many(blocks, &sample, u, spare)
            self.set_ready(True)
        return out

    def track(self, u):
        """track($self, u)
--

Report the value that was really applied, when it was not the last output.

Call it after `step` while the actuator is in manual, behind an outer limiter or driven by
another controller. The next output goes on from `u` without a bump.
"""
        cdef double one
        cdef const double *applied = &one
        cdef char *spare = NULL
        self.require_memory()
        if not self.law.track_many:
            raise TypeError(f"{self._layout.name} is not a controller")
        if self._loops:
            u = self.per_loop(u, "u")
            applied, spare = doubles(u), self.spare_block()
        else:
            one = number(u, "u")
        self.require_ready()
        self.law.track_many(self.blocks(), applied, spare)


cdef int32_t count_within(cnp.ndarray values, int32_t most, str name) except -1:
    if not 1 <= size_of(values) <= most:
        raise ValueError(f"{name} must have from 1 to {most} values, not {size_of(values)}")
    return size_of(values)


cdef PyObject *step_front(PyObject *self, PyObject **given, Py_ssize_t count, PyObject *names) noexcept:
    cdef step_function step = (<Instance>self).quick_step
    cdef double r, y
    if step and count == 2 and not names and plain_number(given[0], &r) and plain_number(given[1], &y):
        return new_float(step((<Instance>self).block, r, y))
    return general_step(self, given, count, names)


cdef PyMethodDef step_definition
cdef fast_method general_step = put_front(ControllerInstance, "step", &step_definition, step_front)
