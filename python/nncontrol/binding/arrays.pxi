# Arrays in and out of C. These use NumPy's C API: a typed memoryview costs more than a step.

cdef enum:
    ALIGNMENT = 64


cdef inline bint is_plain(object value, int number_type) noexcept:
    return (
        cnp.PyArray_CheckExact(value)
        and cnp.PyArray_TYPE(<cnp.ndarray>value) == number_type
        and cnp.PyArray_ISCARRAY_RO(<cnp.ndarray>value)
    )


cdef inline Py_ssize_t size_of(cnp.ndarray array) noexcept:
    if cnp.PyArray_NDIM(array) == 1:
        return cnp.PyArray_DIM(array, 0)
    return cnp.PyArray_SIZE(array)


cdef inline cnp.ndarray readable(object value, int number_type, str name):
    """The value as a contiguous array of this type, copied only if it has to be."""
    if is_plain(value, number_type):
        return <cnp.ndarray>value
    return converted(value, number_type, name)


cdef cnp.ndarray converted(object value, int number_type, str name):
    cdef cnp.ndarray array = None
    try:
        array = cnp.PyArray_FROM_O(value)
    except ValueError:
        pass  # the check below names the cause
    if not (cnp.PyArray_CheckExact(array) and (cnp.PyArray_ISFLOAT(array) or cnp.PyArray_ISINTEGER(array))):
        array = checks.numbers(name, value)
    return cnp.PyArray_FROMANY(
        array, number_type, 0, 0, cnp.NPY_ARRAY_CARRAY_RO | cnp.NPY_ARRAY_FORCECAST
    )


cdef inline cnp.ndarray sized(cnp.ndarray array, Py_ssize_t count, str name):
    if size_of(array) != count:
        raise ValueError(f"{name} must have {count} values, not {size_of(array)}")
    return array


cdef inline cnp.ndarray writable(object value, int number_type, Py_ssize_t count, str name):
    if not (
        cnp.PyArray_Check(value)
        and cnp.PyArray_TYPE(<cnp.ndarray>value) == number_type
        and cnp.PyArray_ISCARRAY(<cnp.ndarray>value)
    ):
        kind = cnp.PyArray_DescrFromType(number_type).name
        raise ValueError(f"{name} must be a writable, contiguous {kind} array")
    return sized(<cnp.ndarray>value, count, name)


cdef inline cnp.ndarray new_vector(cnp.npy_intp count, int number_type):
    return cnp.PyArray_EMPTY(1, &count, number_type, 0)


cdef inline cnp.ndarray new_memory(cnp.npy_intp size):
    """Zeroed bytes, with room to align them."""
    size += ALIGNMENT
    return cnp.PyArray_ZEROS(1, &size, cnp.NPY_UINT8, 0)


cdef inline char *aligned(cnp.ndarray memory) noexcept:
    return <char *>((<uintptr_t>cnp.PyArray_DATA(memory) + ALIGNMENT - 1) & ~<uintptr_t>(ALIGNMENT - 1))


cdef inline double *doubles(cnp.ndarray array) noexcept:
    return <double *>cnp.PyArray_DATA(array)


cdef extern from *:
    """
    /* Reads a float, or an integer that fits a long, with no error to handle. */
    static inline int plain_number(PyObject *object, double *value) {
        int overflow = 0;
        if (__builtin_expect(PyFloat_CheckExact(object), 1)) *value = PyFloat_AS_DOUBLE(object);
        else if (PyLong_CheckExact(object)) *value = PyLong_AsLongAndOverflow(object, &overflow);
        else if (PyFloat_Check(object)) *value = PyFloat_AS_DOUBLE(object);
        else return 0;
        return !overflow;
    }
    """
    bint plain_number(PyObject *, double *)


cdef double number(object value, str name) except? -1:
    """Integers too large for a double become infinite, and so a bad sample."""
    cdef double plain
    if plain_number(<PyObject *>value, &plain):
        return plain
    if isinstance(value, (cnp.floating, cnp.integer)):
        return value
    return checks.number(name, value)
