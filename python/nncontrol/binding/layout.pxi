# Finding a law in the build that suits this processor, and mapping its fields.

cdef str choose_instruction_set():
    cdef const nn_shelf *shelf = nn_shelves
    usable = {}
    while shelf.laws:
        if nn_processor_runs(shelf.instruction_set):
            usable[shelf.instruction_set.decode()] = None
        shelf += 1
    global INSTRUCTION_SETS
    INSTRUCTION_SETS = tuple(usable)
    wanted = os.environ.get("NNCONTROL_INSTRUCTION_SET") or INSTRUCTION_SETS[-1]
    if wanted not in usable:
        raise ImportError(
            f"NNCONTROL_INSTRUCTION_SET is {wanted!r}; this machine can use {', '.join(usable)}"
        )
    return wanted


INSTRUCTION_SET = choose_instruction_set()


cdef const nn_law *find_law(str name, int real_bytes, bint banked, str build) except? NULL:
    cdef const nn_shelf *shelf = nn_shelves
    cdef const nn_law *const *law
    cdef bytes instruction_set = build.encode(), symbol = b"nn_" + name.encode()
    while shelf.laws:
        if shelf.banked == banked and shelf.instruction_set == instruction_set:
            law = shelf.laws
            while law[0]:
                if law[0].real_bytes == real_bytes and law[0].name == symbol:
                    return law[0]
                law += 1
        shelf += 1
    return NULL


@cython.final
cdef class Field:
    """Where one row of a field table lies in an instance."""

    cdef readonly str name, role
    cdef readonly bint is_integer
    cdef readonly Py_ssize_t offset
    cdef readonly tuple shape, strides
    cdef readonly double least, most
    cdef nn_field raw


cdef tuple ROLES = ("size", "setting", "state", "scratch")


cdef void visit_field(nn_visitor *visitor, const nn_field *raw) noexcept:
    cdef Layout layout = <Layout>visitor.context
    cdef Field field = Field.__new__(Field)
    field.raw = raw[0]
    field.name = ".".join([*layout.path, raw.name.decode()])
    field.role = ROLES[raw.role]
    field.is_integer = raw.is_integer
    field.offset = <const char *>raw.data - aligned(layout.blank)
    field.shape = (raw.rows, raw.columns)[: raw.dimensions]
    field.strides = (raw.row_stride, raw.column_stride)[: raw.dimensions]
    field.least, field.most = raw.least, raw.most
    layout.fields.append(field)


cdef void visit_enter(nn_visitor *visitor, const char *part, int index) noexcept:
    (<Layout>visitor.context).path.append(part.decode() + (f".{index}" if index >= 0 else ""))


cdef void visit_leave(nn_visitor *visitor) noexcept:
    (<Layout>visitor.context).path.pop()


cdef void visit_unmet(nn_visitor *visitor, const char *requirement) noexcept:
    (<Layout>visitor.context).unmet = requirement.decode()


@cython.final
cdef class Layout:
    """A law at given sizes, precision and lane count."""

    cdef const nn_law *law
    cdef readonly str name
    cdef readonly tuple sizes
    cdef readonly object dtype
    cdef readonly Py_ssize_t lanes, bytes
    cdef readonly list fields
    cdef int number_type
    cdef dict by_name, verbs
    cdef cnp.ndarray blank, size_array
    cdef list path
    cdef str unmet

    def __cinit__(self, str name not None, tuple sizes not None, dtype, bint banked, str build=None):
        build = build or INSTRUCTION_SET
        self.name, self.sizes, self.dtype = name, sizes, checks.precision(dtype)
        self.number_type = self.dtype.num
        # A law with no lanes can still stand side by side with copies of itself.
        self.law = find_law(name, self.dtype.itemsize, banked, build)
        if not self.law:
            self.law = find_law(name, self.dtype.itemsize, False, build)
        if not self.law:
            raise ValueError(f"there is no law {name!r} in {self.dtype.name}")
        self.lanes = self.law.lanes
        self.size_array = np.array([max(-1, min(size, 2**31 - 1)) for size in sizes], np.int32)
        self.bytes = self.law.bytes(<int32_t *>cnp.PyArray_DATA(self.size_array), len(sizes))
        if not self.bytes:
            raise ValueError(f"sizes {sizes[:12]} of {name} are out of range, or need over 2 GB")
        self.bytes = (self.bytes + ALIGNMENT - 1) // ALIGNMENT * ALIGNMENT

    cdef void create(self, char *block) noexcept:
        if self.blank is None:
            self.law.create(block, <int32_t *>cnp.PyArray_DATA(self.size_array), len(self.sizes))
        else:
            memcpy(block, aligned(self.blank), self.bytes)

    cdef int map_fields(self) except -1:
        cdef nn_visitor visitor = nn_visitor(
            visit_field, visit_enter, visit_leave, visit_unmet, <void *>self
        )
        cdef cnp.ndarray blank = new_memory(self.bytes)
        self.create(aligned(blank))
        self.blank, self.fields, self.path, self.by_name, self.verbs = blank, [], [], {}, {}
        self.law.describe(aligned(blank), &visitor)
        if self.unmet is not None:
            raise ValueError(f"the sizes of {self.name} do not fit together: {self.unmet}")
        if self.bytes > 1 << 16:
            self.blank = None  # too large to keep in the cache of layouts

        # Any tail of a dotted name will do; the shallowest field has first claim on it.
        for field in sorted(self.fields, key=depth_of):
            words = field.name.split(".")
            for start in range(len(words)):
                self.by_name.setdefault(".".join(words[start:]), field)
        cdef int index = 0
        while self.law.verbs and self.law.verbs[index].name:
            self.verbs[self.law.verbs[index].name.decode().removeprefix(f"nn_{self.name}_")] = index
            index += 1
        return 0

    cpdef Field field(self, str name):
        return self.by_name[name]


def depth_of(Field field not None):
    return field.name.count(".")


@lru_cache(maxsize=256)
def layout_of(name, sizes, dtype, banked):
    cdef Layout layout = Layout(name, sizes, dtype, banked)
    layout.map_fields()
    return layout


def bytes_for(name, sizes, dtype, loops):
    """The memory that an instance would take, found without taking it."""
    cdef Layout layout = Layout(name, sizes, dtype, loops > 0)
    return layout.bytes * max(1, (loops + layout.lanes - 1) // layout.lanes)


def scalar_image(name, sizes, dtype):
    """The fields and the bytes of a new instance as firmware has them, with no vectors."""
    cdef Layout layout = Layout(name, sizes, dtype, False, "scalar")
    layout.map_fields()
    cdef const int32_t *given = <int32_t *>cnp.PyArray_DATA(layout.size_array)
    cdef cnp.ndarray image = np.zeros(layout.law.bytes(given, len(sizes)), np.uint8)
    layout.law.create(cnp.PyArray_DATA(image), given, len(sizes))
    return layout.fields, image
