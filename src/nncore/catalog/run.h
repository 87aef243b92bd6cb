/* A stretch of a closed-loop simulation, as the host hands it to the core. */
#ifndef NN_CATALOG_RUN_H
#define NN_CATALOG_RUN_H

#include "law.h"

/* A bank's samples are scored this many at a time. */
#define NN_RUN_BURST 8
#define NN_RUN_WORK_ROWS (2 * NN_RUN_BURST + 4)

/* Strides count doubles; 0 repeats a value. */
typedef struct {
    const double *data;
    ptrdiff_t per_sample, per_channel;
} nn_signal;

/* Each sample: the controller sees `command` and y + noise, the plant gets gain (u + load), and
 * the score compares y with r. A channel is one loop. */
typedef struct nn_run {
    const nn_law *controller, *plant;
    nn_blocks controllers, plants, scores;
    void *spare_block;
    int coupled;        /* one plant has all the channels */
    int32_t references; /* values of `command` for a single controller, along its channels */

    size_t samples, first_sample;
    nn_signal r, command, load, gain, noise;

    /* The plants' outputs now; and for a bank NN_RUN_WORK_ROWS aligned rows, each of the loops
     * rounded up to 32. Both have room at the end for all the outputs of one plant. */
    double *y, *work;

    /* Records, or NULL: rows of `record_width`. A probe is the offset of a controller's field, and
     * their records lie `probe_stride` apart. */
    double *y_record, *u_record, *probe_record;
    size_t record_width, probe_count, probe_stride;
    const int64_t *probes;

    /* A plant that calls back to the host sets this to stop the run. */
    int failed;
} nn_run;

#endif
