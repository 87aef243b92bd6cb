# The memory of one law, or of a bank of them, with its fields and verbs by name.

cdef enum:
    MOST_ARGUMENTS = 24
    # Below this many values a call is over sooner than the GIL could change hands.
    LONG_CALL = 512

MOST_BANK_BYTES = 1 << 34

ctypedef double (*step_function)(void *, double, double) noexcept nogil


cdef bint has_shape_of(Field field, cnp.ndarray array) noexcept:
    return (
        cnp.PyArray_NDIM(array) == field.raw.dimensions
        and cnp.PyArray_DIM(array, 0) == field.raw.rows
        and size_of(array) == field.raw.rows * field.raw.columns
    )


cdef bint plainly_fits(Field field, value) noexcept:
    """A quick yes for the usual values. `checks.setting` judges all others, and words the error."""
    cdef double one
    cdef Py_ssize_t i
    if not field.raw.dimensions:
        return (
            plain_number(<PyObject *>value, &one)
            and (type(value) is int or not field.is_integer)
            and field.least <= one <= field.most
        )
    if not (is_plain(value, cnp.NPY_DOUBLE) and has_shape_of(field, value)):
        return False
    for i in range(size_of(value)):
        if not field.least <= doubles(value)[i] <= field.most:
            return False
    return True


cdef class Instance:
    cdef const nn_law *law
    cdef char *block
    cdef Py_ssize_t groups
    # NULL unless this is one controller, ready to step: the hot path tests nothing else.
    cdef step_function quick_step
    cdef int32_t inputs, outputs
    cdef int number_type
    cdef bint ready
    cdef readonly Layout _layout
    cdef readonly cnp.ndarray _memory
    cdef readonly Py_ssize_t _loops
    cdef public dict _notes
    cdef object __weakref__

    def _create(self, sizes=(), dtype=float, **settings):
        """Allocate the class's `_law` with these SIZEs, in table order, then set and reset it."""
        self._allocate(self._law, sizes, dtype, 0)
        self.assign(settings)
        self.each_group(self.law.reset)

    cpdef _allocate(self, str law, tuple sizes, dtype, Py_ssize_t loops):
        """Take memory for good, so that a pointer to it never dangles. One controller has 0 loops."""
        if self.law:
            raise RuntimeError(f"this {type(self).__name__} is initialised already")
        cdef Layout layout = layout_of(law, sizes, dtype, loops > 0)
        cdef Py_ssize_t group, groups = (loops - 1) // layout.lanes + 1 if loops > 0 else 1
        if groups > MOST_BANK_BYTES // layout.bytes:
            raise ValueError(f"a bank of {loops} such loops would need more than 16 GiB")
        self._memory = new_memory(groups * layout.bytes)
        self._layout, self._loops, self._notes, self.groups = layout, max(loops, 0), {}, groups
        self.law, self.block, self.number_type = layout.law, aligned(self._memory), layout.number_type
        layout.create(self.block)
        for group in range(1, groups):
            memcpy(self.block + group * layout.bytes, self.block, layout.bytes)
        self.set_ready(True)

    cdef void set_ready(self, bint ready) noexcept:
        self.ready = ready
        self.quick_step = self.law.step if ready and not self._loops else NULL
        if self.law.ports:
            self.law.ports(self.block, &self.inputs, &self.outputs)

    cdef int require_memory(self) except -1:
        if not self.law:
            raise RuntimeError(f"this {type(self).__name__} was never initialised")
        return 0

    cdef inline int require_ready(self) except -1:
        if not self.ready:
            self.require_memory()
            raise RuntimeError(f"this {type(self).__name__} is in use by another thread")
        return 0

    cdef inline nn_blocks blocks(self) noexcept:
        return nn_blocks(self.block, self._layout.bytes, self._loops if self._loops else 1)

    def _claim(self):
        """Keep other threads out while the GIL is released."""
        self.require_ready()
        self.set_ready(False)

    def _release(self):
        self.require_memory()
        self.set_ready(True)

    @property
    def _ports(self):
        self.require_memory()
        return self.inputs, self.outputs

    @property
    def _addresses(self):
        """Of the instance, and of its `double step(void *, double r, double y)`."""
        self.require_memory()
        return <uintptr_t>self.block, <uintptr_t>self.law.step

    cpdef Field _field(self, str name):
        self.require_memory()
        return self._layout.field(name)

    def _view(self, str name):
        """The field in place. In a bank, two more axes follow its own: groups, and their lanes."""
        return self.view(self._field(name))

    cdef view(self, Field field):
        shape, strides = field.shape, field.strides
        dtype = np.int32 if field.is_integer else self._layout.dtype
        if self._loops:
            shape += (self.groups, 1 if field.is_integer else self.law.lanes)
            strides += (self._layout.bytes, self.law.real_bytes)
        start = self.block - <char *>cnp.PyArray_DATA(self._memory)
        return np.ndarray(shape, dtype, self._memory, start + field.offset, strides)

    cpdef _get(self, str name):
        """A copy of the field. In a bank, its last axis is the loops."""
        return self.read(self._field(name))

    cdef read(self, Field field):
        cdef char *at = self.block + field.offset
        if field.is_integer:
            return (<int32_t *>at)[0]
        if self._loops:
            flat = self.view(field).reshape(*field.shape, self.groups * self.law.lanes)
            return flat[..., : self._loops].copy()
        if field.raw.dimensions:
            array = cnp.PyArray_EMPTY(field.raw.dimensions, [field.raw.rows, field.raw.columns], self.number_type, 0)
            self.transfer(field, array, False)
            return array
        return (<double *>at)[0] if self.law.real_bytes == 8 else (<float *>at)[0]

    cdef void transfer(self, Field field, cnp.ndarray array, bint inwards) noexcept:
        """Copy a field of one loop from or to a contiguous array of its own shape and type."""
        cdef char *outside = <char *>cnp.PyArray_DATA(array)
        cdef char *inside
        cdef Py_ssize_t row, column, size = self.law.real_bytes
        for row in range(field.raw.rows):
            inside = self.at(field, 0, row, 0)
            for column in range(field.raw.columns):
                if size == 8:
                    memcpy(inside if inwards else outside, outside if inwards else inside, 8)
                else:
                    memcpy(inside if inwards else outside, outside if inwards else inside, 4)
                inside, outside = inside + field.raw.column_stride, outside + size

    def _set(self, **values):
        """Check every value against its field's bounds, and only then write them all."""
        self.assign(values)

    cdef int assign(self, dict values) except -1:
        cdef Field field
        cdef list checked = []
        cdef Py_ssize_t i
        self.require_memory()
        for name, value in values.items():
            field = self._layout.by_name[name]
            if field.raw.dimensions and not self._loops:
                value = readable(value, cnp.NPY_DOUBLE, name.rpartition(".")[2])
            if not plainly_fits(field, value) or (self._loops and field.raw.dimensions):
                value = checks.setting(name, field, value, self._loops)
            checked.append(field)
            checked.append(value)
        self.require_ready()
        for i in range(0, len(checked), 2):
            self.write(checked[i], checked[i + 1])
        self.set_ready(True)
        return 0

    def _put(self, str name, value):
        """Write a value that needs no check of its bounds, as when restoring state."""
        cdef Field field = self._field(name)
        self.require_ready()
        if field.is_integer:
            raise TypeError(f"{name} is an integer, whose bounds must be checked")
        self.write(field, value)

    cdef int write(self, Field field, value) except -1:
        cdef char *at = self.block + field.offset
        cdef Py_ssize_t spare
        if field.is_integer and field.raw.role == NN_ROLE_SIZE:
            if value != (<int32_t *>at)[0]:
                raise ValueError(f"{field.name} is fixed at {(<int32_t *>at)[0]}, and cannot be {value}")
        elif self._loops:
            if not field.is_integer and np.ndim(value) > field.raw.dimensions:
                spare = self.groups * self.law.lanes - self._loops
                value = np.concatenate([value, value[..., -1:].repeat(spare, -1)], -1)
                self.view(field)[...] = value.reshape(*field.shape, self.groups, self.law.lanes)
            else:
                self.view(field)[...] = np.asarray(value)[..., None, None]
        elif field.is_integer:
            (<int32_t *>at)[0] = value
        elif field.raw.dimensions:
            if is_plain(value, self.number_type) and has_shape_of(field, value):
                self.transfer(field, value, True)
            else:
                self.view(field)[...] = value
        elif self.law.real_bytes == 8:
            (<double *>at)[0] = value
        else:
            (<float *>at)[0] = value
        return 0

    def _copy_from(self, Instance other not None):
        """Become a copy of an instance with the same layout and number of loops."""
        self.require_ready()
        other.require_ready()
        if self.law != other.law or self.groups != other.groups or (
            self._layout.sizes != other._layout.sizes
        ):
            raise ValueError("the two instances differ in layout")
        memcpy(self.block, other.block, self.groups * self._layout.bytes)
        self.set_ready(True)

    def _copy_loop(self, Py_ssize_t to, Instance other not None, Py_ssize_t loop):
        """Make loop `to` a copy of a loop of `other`, which may have other lanes."""
        cdef Field mine, theirs
        cdef Py_ssize_t row, column, size
        self.require_ready()
        other.require_ready()
        if (self._layout.name, self._layout.sizes, self.number_type) != (
            other._layout.name, other._layout.sizes, other.number_type
        ):
            raise ValueError("the loops of a bank must share their law, sizes and precision")
        if not (0 <= to < self.groups * self.law.lanes and 0 <= loop < max(other._loops, 1)):
            raise IndexError("no such loop")
        for mine, theirs in zip(self._layout.fields, other._layout.fields):
            size = 4 if mine.is_integer else self.law.real_bytes
            for row in range(mine.raw.rows):
                for column in range(mine.raw.columns):
                    memcpy(self.at(mine, to, row, column), other.at(theirs, loop, row, column), size)
        self.set_ready(True)

    cdef inline char *at(self, Field field, Py_ssize_t loop, Py_ssize_t row, Py_ssize_t column) noexcept:
        cdef Py_ssize_t lane = 0 if field.is_integer else loop % self.law.lanes
        return (
            self.block + loop // self.law.lanes * self._layout.bytes + field.offset
            + row * field.raw.row_stride + column * field.raw.column_stride + lane * self.law.real_bytes
        )

    def _reset(self):
        self.each_group(self.law.reset if self.law else NULL)

    def _refresh(self):
        self.each_group(self.law.refresh if self.law else NULL)

    cdef int each_group(self, void (*function)(void *) noexcept nogil) except -1:
        cdef Py_ssize_t group
        self.require_ready()
        for group in range(self.groups if function else 0):
            function(self.block + group * self._layout.bytes)
        return 0

    def _call(self, str name, *given):
        """Call a verb, on every group of a bank. The GIL is released if the arguments are large."""
        self.require_memory()
        cdef int i, index = self._layout.verbs[name]
        cdef const nn_verb *verb = self.law.verbs + index
        cdef nn_argument[MOST_ARGUMENTS] arguments
        cdef bytes kinds = verb.kinds
        cdef cnp.ndarray array
        cdef Py_ssize_t work = 0
        if len(given) != len(kinds) - kinds.count(b"W") or len(kinds) > MOST_ARGUMENTS:
            raise TypeError(f"{name} takes arguments {kinds.decode()}")

        cdef list values = list(given)
        for i in range(len(kinds)):
            if verb.kinds[i] == b"W":
                values.insert(i, None)
            elif verb.kinds[i] == b"C":
                arguments[i].count = checks.count(f"argument {i + 1} of {name}", values[i], 0, 2**31 - 1)
                work += arguments[i].count
            elif verb.kinds[i] == b"N":
                arguments[i].number = number(values[i], name)
            elif verb.kinds[i] == b"I":
                values[i] = readable(values[i], self.number_type, name)
        self.law.measure(self.block, index, arguments)
        for i in range(len(kinds)):
            if verb.kinds[i] == b"W":
                values[i] = array = new_memory(arguments[i].count * self.law.real_bytes)
                arguments[i].data = aligned(array)
            elif verb.kinds[i] == b"I" or verb.kinds[i] == b"O":
                if verb.kinds[i] == b"O":
                    writable(values[i], self.number_type, arguments[i].count, "out")
                array = values[i]
                if size_of(array) != arguments[i].count:
                    sized(array, arguments[i].count, f"argument {i + 1} of {name}")
                arguments[i].data = cnp.PyArray_DATA(array)
                work += arguments[i].count

        self.require_ready()
        cdef Py_ssize_t bytes = self._layout.bytes
        if work < LONG_CALL:
            invoke(verb, self.block, bytes, self.groups, arguments)
            return
        if verb.changes_state:
            self.set_ready(False)
        with nogil:
            invoke(verb, self.block, bytes, self.groups, arguments)
        if verb.changes_state:
            self.set_ready(True)


cdef void invoke(
    const nn_verb *verb, char *block, Py_ssize_t bytes, Py_ssize_t groups, nn_argument *arguments
) noexcept nogil:
    cdef Py_ssize_t group
    for group in range(groups):
        verb.invoke(block + group * bytes, arguments)
