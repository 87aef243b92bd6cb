# Plants, and handing a stretch of a simulation to the core.

cdef enum:
    MOST_PORTS = 1024


def advance_plant(Instance plant not None, u):
    """Apply u for one sample and return the outputs; with u None, only read them."""
    plant.require_memory()
    if not plant.law.advance_many:
        raise TypeError(f"{plant._layout.name} is not a plant")
    cdef Py_ssize_t copies = max(plant._loops, 1)
    cdef cnp.ndarray y = new_vector(copies if copies > 1 else plant.outputs, cnp.NPY_DOUBLE)
    if u is not None:
        u = sized(readable(u, cnp.NPY_DOUBLE, "u"), copies * plant.inputs, "u")
    plant.require_ready()
    plant.law.advance_many(plant.blocks(), NULL if u is None else doubles(u), doubles(y))
    return y


@cython.final
cdef class CallbackPlant:
    """A Python function from u to the next y, dressed as a law."""

    cdef object function, error
    cdef int32_t inputs, outputs
    cdef bint takes_array
    cdef nn_run *run

    def __cinit__(self, function, int32_t inputs, int32_t outputs, bint takes_array):
        self.function, self.takes_array = function, takes_array
        self.inputs, self.outputs = max(inputs, 1), max(outputs, 1)

    @property
    def _ports(self):
        return self.inputs, self.outputs

    cdef void advance(self, const double *u, double *y) noexcept:
        cdef cnp.ndarray values
        try:
            if self.takes_array:
                values = new_vector(self.inputs, cnp.NPY_DOUBLE)
                memcpy(doubles(values), u, self.inputs * sizeof(double))
                result = self.function(values)
            else:
                result = self.function(u[0])
            if self.outputs == 1:
                y[0] = number(result, "the plant's output")
            else:
                values = readable(result, cnp.NPY_DOUBLE, "the plant's output")
                sized(values, self.outputs, "the plant's output")
                memcpy(y, doubles(values), self.outputs * sizeof(double))
        except BaseException as error:
            self.error, self.run.failed = error, 1


cdef void callback_ports(const void *plant, int32_t *inputs, int32_t *outputs) noexcept nogil:
    inputs[0], outputs[0] = (<CallbackPlant>plant).inputs, (<CallbackPlant>plant).outputs


cdef double callback_advance(void *plant, double u) noexcept with gil:
    (<CallbackPlant>plant).advance(&u, (<CallbackPlant>plant).run.y)
    return (<CallbackPlant>plant).run.y[0]


cdef void callback_advance_many(nn_blocks plant, const double *u, double *y) noexcept with gil:
    (<CallbackPlant><void *>plant.first).advance(u, y)


cdef nn_law callback_law
callback_law.lanes = 1
callback_law.ports = callback_ports
callback_law.advance = callback_advance
callback_law.advance_many = callback_advance_many


cdef nn_signal signal_of(cnp.ndarray table, Py_ssize_t samples, Py_ssize_t channels) except *:
    """A float64 table of samples by channels; an axis of length one stands for all."""
    cdef Py_ssize_t rows, columns
    if table is None or cnp.PyArray_NDIM(table) != 2 or cnp.PyArray_TYPE(table) != cnp.NPY_DOUBLE:
        raise ValueError("a signal must be a float64 table")
    rows, columns = cnp.PyArray_DIM(table, 0), cnp.PyArray_DIM(table, 1)
    if rows not in (1, samples) or columns not in (1, channels) or (
        columns > 1 and cnp.PyArray_STRIDE(table, 1) != sizeof(double)
    ):
        raise ValueError("a signal does not fit the run")
    return nn_signal(
        doubles(table), cnp.PyArray_STRIDE(table, 0) // <Py_ssize_t>sizeof(double) if rows > 1 else 0, columns > 1
    )


@cython.final
cdef class Runner:
    """Loops [first, first + count) of a controller, with their plants' outputs and their scores.

    `records` has a table of samples by loops for y, u and each of the three values of `probed`.
    The caller has claimed the controller, unless the plant is a Python function.
    """

    cdef nn_run run
    cdef Instance controller, score
    cdef Py_ssize_t first, count
    cdef cnp.ndarray y, work, spare, records
    cdef int64_t[3] probes

    def __cinit__(
        self, Instance controller not None, Py_ssize_t first, Instance score not None, y,
        cnp.ndarray records, str probed,
    ):
        cdef Field field
        cdef int i
        controller.require_memory()
        score.require_memory()
        cdef Py_ssize_t width = max(controller._loops, 1), count = max(score._loops, 1)
        if not (
            score.law.run
            and (controller.law.step_many if score._loops else controller.law.step)
            and 0 <= first <= width - count
            and first % controller.law.lanes == 0
        ):
            raise ValueError("these loops cannot be simulated")
        self.controller, self.score, self.first, self.count = controller, score, first, count

        self.y = new_vector(count + MOST_PORTS, cnp.NPY_DOUBLE)
        self.y[: len(y)] = y
        self.work = new_memory((NN_RUN_WORK_ROWS * (count + 31) + MOST_PORTS) * sizeof(double))
        self.spare = new_memory(controller._layout.bytes)
        self.run.controller = controller.law
        self.run.controllers = controller.blocks()
        self.run.controllers.first += first // controller.law.lanes * controller._layout.bytes
        self.run.controllers.loops = count
        self.run.scores = score.blocks()
        self.run.spare_block = aligned(self.spare)
        self.run.y, self.run.work = doubles(self.y), <double *>aligned(self.work)

        self.records, self.run.record_width, self.run.probes = records, width, self.probes
        if probed:
            field = controller._field(probed)
            self.run.probe_count = min(field.raw.rows, 3)
            for i in range(3):
                self.probes[i] = field.offset + i * field.raw.row_stride
        if records is not None:
            tables = 2 + self.run.probe_count
            writable(records, cnp.NPY_DOUBLE, tables * records.shape[1] * width, "the record")
            self.run.probe_stride = records.shape[1] * width

    def advance(self, plant, Py_ssize_t start, Py_ssize_t stop, r, command, load, gain, noise):
        """Run samples [start, stop); the signals hold just those samples."""
        cdef nn_run *run = &self.run
        cdef Py_ssize_t samples = stop - start, width = run.record_width
        cdef int32_t inputs, outputs
        if not 0 <= start < stop:
            raise ValueError("nothing to run")
        inputs, outputs = plant._ports
        if isinstance(plant, CallbackPlant):
            (<CallbackPlant>plant).run = run
            run.plant, run.plants = &callback_law, nn_blocks(<char *><void *>plant, 0, 1)
        else:
            run.plant, run.plants = (<Instance?>plant).law, (<Instance>plant).blocks()
        run.coupled = self.score._loops and inputs > 1
        if not (
            (run.plant.advance_many if self.score._loops else run.plant.advance)
            and <Py_ssize_t>run.plants.loops * inputs == self.count
            and (inputs == outputs if run.coupled else outputs <= MOST_PORTS)
        ):
            raise ValueError("the plant does not fit these loops")

        run.samples, run.first_sample = samples, start
        run.references = 1 if self.score._loops else min(command.shape[1], self.controller.inputs)
        run.command = signal_of(command, samples, max(self.count, run.references))
        run.r, run.load = signal_of(r, samples, self.count), signal_of(load, samples, self.count)
        run.gain, run.noise = signal_of(gain, samples, self.count), signal_of(noise, samples, self.count)
        if self.records is not None:
            if stop > self.records.shape[1]:
                raise ValueError("the record is shorter than the run")
            run.y_record = doubles(self.records) + start * width + self.first
            run.u_record = run.y_record + run.probe_stride
            run.probe_record = run.u_record + run.probe_stride

        if isinstance(plant, CallbackPlant):
            self.controller.require_ready()
            self.score.law.run(run)
            if run.failed:
                raise (<CallbackPlant>plant).error
        else:
            with nogil:
                self.score.law.run(run)
