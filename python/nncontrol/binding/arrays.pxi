# Arrays in and out of C. These use NumPy's C API: a typed memoryview costs more than a step.

cdef enum:
    ALIGNMENT = 64


cdef inline bint is_plain(object value, int number_type) noexcept:
    return (
        cnp.PyArray_Check(value)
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
    return cnp.PyArray_FROMANY(
        checks.numbers(name, value), number_type, 0, 0,
        cnp.NPY_ARRAY_CARRAY_RO | cnp.NPY_ARRAY_FORCECAST,
    )


cdef inline cnp.ndarray sized(cnp.ndarray array, Py_ssize_t count, str name):
    if size_of(array) != count:
        raise ValueError(f"{name} must have {count} values, not {size_of(array)}")
    return array


cdef inline cnp.ndarray writable(object value, int number_type, Py_ssize_t count, str name):
    if not (is_plain(value, number_type) and cnp.PyArray_ISWRITEABLE(<cnp.ndarray>value)):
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


cdef double number(object value, str name) except? -1:
    """Integers too large for a double become infinite, and so a bad sample."""
    if PyFloat_CheckExact(value):
        return PyFloat_AS_DOUBLE(value)
    return checks.number(name, value)
