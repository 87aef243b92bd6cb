/* Between the host's arrays of doubles, a value per loop, and lanes. */
#ifndef NN_CATALOG_LOOPS_H
#define NN_CATALOG_LOOPS_H

#include "../base/lane.h"
#include "law.h"

/* Runs its body with `s` at each block in turn, `i` its first loop and `left` the loops from there
 * on. */
#define NN_EACH_BLOCK(T, blocks)                                  \
    T *s = (T *)(void *)(blocks).first;                           \
    for (size_t i = 0, left = (blocks).loops; i < (blocks).loops; \
         i += NN_LANES, left -= NN_LANES, s = (T *)(void *)((char *)s + (blocks).bytes))

#if NN_LANES > 1
typedef double nn_host_lane __attribute__((vector_size(NN_LANES * 8), aligned(8)));

/* Spare lanes repeat the last loop, so that they do nothing that it does not. The partial cases are
 * out of line, or the compiler would pass every vector through memory for their sake. */
NN_KERNEL nn_lane nn_load_last_loops(const double *values, size_t left) {
    nn_lane lane = {0};
    for (size_t i = 0; i < NN_LANES; i++) lane[i] = (nn_real)values[i < left ? i : left - 1];
    return lane;
}

NN_KERNEL void nn_store_last_loops(double *values, size_t left, nn_lane lane) {
    for (size_t i = 0; i < left; i++) values[i] = lane[i];
}

NN_INLINE nn_lane nn_load_loops(const double *values, size_t left) {
    if (NN_RARELY(left < NN_LANES)) return nn_load_last_loops(values, left);
    return __builtin_convertvector(*(const nn_host_lane *)values, nn_lane);
}

NN_INLINE void nn_store_loops(double *values, size_t left, nn_lane lane) {
    if (NN_RARELY(left < NN_LANES)) {
        nn_store_last_loops(values, left, lane);
    } else {
        *(nn_host_lane *)values = __builtin_convertvector(lane, nn_host_lane);
    }
}
#else
#define nn_load_loops(values, left) ((void)(left), (nn_real) * (values))
#define nn_store_loops(values, left, lane) ((void)(left), *(values) = (lane))
#endif

#endif
