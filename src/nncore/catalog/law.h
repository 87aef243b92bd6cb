/* A law as a host language sees it: plain function pointers, the same for every instruction set and
 * precision. Firmware needs nothing in this folder. */
#ifndef NN_CATALOG_LAW_H
#define NN_CATALOG_LAW_H

#include <stddef.h>
#include <stdint.h>

/* One field of an instance. A vector has `dimensions` 1 and only rows; strides are in bytes. */
typedef struct {
    const char *name;
    int role, is_integer, dimensions;
    const void *data;
    ptrdiff_t rows, columns, row_stride, column_stride;
    double least, most;
} nn_field;

typedef struct nn_visitor {
    void (*field)(struct nn_visitor *, const nn_field *);
    /* `index` is -1 for a part that stands alone. */
    void (*enter)(struct nn_visitor *, const char *part, int index);
    void (*leave)(struct nn_visitor *);
    void (*unmet)(struct nn_visitor *, const char *requirement);
    void *context;
} nn_visitor;

typedef struct {
    void *data;
    int64_t count;
    double number;
} nn_argument;

/* `kinds` has a letter for each argument: Count, Number, In, Out or Work. */
typedef struct {
    const char *name, *kinds;
    int changes_state;
    void (*invoke)(void *block, const nn_argument *);
} nn_verb;

/* A sample for one loop. Without has_dt, the nominal sample time holds. */
typedef struct {
    const double *r, *y;
    int32_t references, measurements, has_dt;
    double dt, feedforward;
} nn_input;

/* Samples for a bank, a value per loop; dt and feedforward may be NULL. */
typedef struct {
    const double *r, *y, *dt, *feedforward;
} nn_inputs;

/* Instances side by side, `bytes` apart, each with as many loops as the law has lanes. */
typedef struct {
    char *first;
    size_t bytes, loops;
} nn_blocks;

struct nn_run;

/* The members of roles that a law does not have are NULL. */
typedef struct nn_law {
    const char *name;
    int lanes, real_bytes;
    size_t (*bytes)(const int32_t *sizes, size_t count);
    void (*create)(void *memory, const int32_t *sizes, size_t count);
    void (*describe)(const void *block, nn_visitor *);
    void (*reset)(void *block);

    /* Ends at a NULL name. `measure` sets the count that each array argument must have. */
    const nn_verb *verbs;
    void (*measure)(const void *block, int verb, nn_argument *);

    /* How many values go in and come out: x and output, u and y, or a controller's r and y. */
    void (*ports)(const void *block, int32_t *inputs, int32_t *outputs);

    double (*step)(void *block, double r, double y);
    double (*step_with)(void *block, const nn_input *);
    void (*step_many)(nn_blocks, const nn_inputs *, double *u, void *spare_block);
    void (*track_many)(nn_blocks, const double *u, void *spare);
    void (*refresh)(void *block);

    /* These arrays are in the law's own precision. `learn` is negative for a refused sample. */
    void (*forward)(void *block, const void *x, void *out);
    double (*learn)(void *block, const void *x, const void *target);

    /* `advance` is for one input and one output. With no u, advance_many only reads y. */
    double (*advance)(void *block, double u);
    void (*advance_many)(nn_blocks, const double *u, double *y);

    void (*run)(struct nn_run *);
} nn_law;

/* The laws of one folder, built for one instruction set, precision and lane type. */
typedef struct {
    const char *instruction_set;
    int banked;
    const nn_law *const *laws;
} nn_shelf;

#endif
