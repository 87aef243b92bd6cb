from libc.stdint cimport int32_t, int64_t


cdef extern from "base/fields.h":
    enum:
        NN_ROLE_SIZE, NN_ROLE_SETTING, NN_ROLE_STATE, NN_ROLE_SCRATCH

cdef extern from "catalog/instruction_sets.h":
    bint nn_processor_runs(const char *)

cdef extern from "catalog/run.h" nogil:
    enum:
        NN_RUN_WORK_ROWS

    ctypedef struct nn_field:
        const char *name
        int role, is_integer, dimensions
        const void *data
        Py_ssize_t rows, columns, row_stride, column_stride
        double least, most

    ctypedef struct nn_visitor:
        void (*field)(nn_visitor *, const nn_field *) noexcept
        void (*enter)(nn_visitor *, const char *, int) noexcept
        void (*leave)(nn_visitor *) noexcept
        void (*unmet)(nn_visitor *, const char *) noexcept
        void *context

    ctypedef struct nn_argument:
        void *data
        int64_t count
        double number

    ctypedef struct nn_verb:
        const char *name
        const char *kinds
        bint changes_state
        void (*invoke)(void *, const nn_argument *) noexcept nogil

    ctypedef struct nn_input:
        const double *r
        const double *y
        int32_t references, measurements, has_dt
        double dt, feedforward

    ctypedef struct nn_inputs:
        const double *r
        const double *y
        const double *dt
        const double *feedforward

    ctypedef struct nn_blocks:
        char *first
        size_t bytes, loops

    ctypedef struct nn_run

    ctypedef struct nn_law:
        const char *name
        int lanes, real_bytes
        size_t (*bytes)(const int32_t *, size_t) noexcept nogil
        void (*create)(void *, const int32_t *, size_t) noexcept nogil
        void (*describe)(const void *, nn_visitor *) noexcept nogil
        void (*reset)(void *) noexcept nogil
        const nn_verb *verbs
        void (*measure)(const void *, int, nn_argument *) noexcept nogil
        void (*ports)(const void *, int32_t *, int32_t *) noexcept nogil
        double (*step)(void *, double, double) noexcept nogil
        double (*step_with)(void *, const nn_input *) noexcept nogil
        void (*step_many)(nn_blocks, const nn_inputs *, double *, void *) noexcept nogil
        void (*track_many)(nn_blocks, const double *, void *) noexcept nogil
        void (*refresh)(void *) noexcept nogil
        void (*forward)(void *, const void *, void *) noexcept nogil
        double (*learn)(void *, const void *, const void *) noexcept nogil
        double (*advance)(void *, double) noexcept nogil
        void (*advance_many)(nn_blocks, const double *, double *) noexcept nogil
        void (*run)(nn_run *) noexcept nogil

    ctypedef struct nn_shelf:
        const char *instruction_set
        bint banked
        const nn_law *const *laws

    ctypedef struct nn_signal:
        const double *data
        Py_ssize_t per_sample, per_channel

    ctypedef struct nn_run:
        const nn_law *controller
        const nn_law *plant
        nn_blocks controllers, plants, scores
        void *spare_block
        bint coupled
        int32_t references
        size_t samples, first_sample
        nn_signal r, command, load, gain, noise
        double *y
        double *work
        double *y_record
        double *u_record
        double *probe_record
        size_t record_width, probe_count, probe_stride
        const int64_t *probes
        int failed

cdef extern from *:
    """
    extern const nn_shelf nn_shelves[];
    """
    const nn_shelf *nn_shelves
