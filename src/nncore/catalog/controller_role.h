/* A controller's entry points for the host: one loop at a time, or a bank. */
#ifndef NN_CATALOG_CONTROLLER_ROLE_H
#define NN_CATALOG_CONTROLLER_ROLE_H

#include <string.h>

#include "../base/controller.h"
#include "loops.h"

#define NN_ADAPT_CONTROLLER(T)                                     \
    static void T##_refresh_any(void *s) { T##_refresh(s); }       \
    static void T##_ports(const void *s, int32_t *r, int32_t *y) { \
        *r = T##_port((T *)s)->references;                         \
        *y = T##_port((T *)s)->measurements;                       \
    }                                                              \
    NN_ADAPT_STEPS(T)

#define NN_AS_CONTROLLER(T) \
    .refresh = T##_refresh_any, .ports = T##_ports, .track_many = T##_track_many, NN_AS_STEPS(T)

#if NN_LANES == 1

static inline nn_extra nn_extra_of(nn_real *room, const double *values, int32_t count) {
    const nn_extra extra = {room, count - 1};
    for (int32_t i = 1; i < count; i++) room[i - 1] = (nn_real)values[i];
    return extra;
}

#define NN_ADAPT_STEPS(T)                                                         \
    static double T##_step_any(void *s, double r, double y) {                     \
        return T##_step(s, (nn_real)r, (nn_real)y);                               \
    }                                                                             \
    static double T##_step_with_any(void *s, const nn_input *in) {                \
        nn_real more_r[NN_MOST_VALUES], more_y[NN_MOST_VALUES];                   \
        const nn_sample sample = {(nn_real)in->r[0],                              \
                                  (nn_real)in->y[0],                              \
                                  in->has_dt ? (nn_real)in->dt : T##_port(s)->dt, \
                                  (nn_real)in->feedforward,                       \
                                  nn_extra_of(more_r, in->r, in->references),     \
                                  nn_extra_of(more_y, in->y, in->measurements),   \
                                  0};                                             \
        return T##_step_with(s, sample);                                          \
    }                                                                             \
    static void T##_track_many(nn_blocks blocks, const double *u, void *spare) {  \
        (void)spare;                                                              \
        NN_EACH_BLOCK (T, blocks) T##_track(s, nn_load_loops(u + i, left));       \
    }

#define NN_AS_STEPS(T) .step = T##_step_any, .step_with = T##_step_with_any,

#else

/* Puts back the lanes that had a bad sample. A block is whole vectors, and a step leaves its
 * integers alone, so no knowledge of the fields is needed. */
NN_KERNEL void nn_restore_lanes(void *block, const void *before, size_t bytes, nn_mask valid) {
    for (size_t at = 0; at < bytes; at += sizeof(nn_vec)) {
        nn_vec now, then;
        memcpy(&now, (char *)block + at, sizeof now);
        memcpy(&then, (const char *)before + at, sizeof then);
        now = nn_vec_blend(valid, now, then);
        memcpy((char *)block + at, &now, sizeof now);
    }
}

#define NN_ADAPT_STEPS(T)                                                                        \
    NN_KERNEL nn_lane T##_step_lanes(T *s, const nn_inputs *in, size_t i, size_t left,           \
                                     void *spare, size_t bytes) {                                \
        nn_sample sample = nn_plain_sample(T##_port(s), nn_load_loops(in->r + i, left),          \
                                           nn_load_loops(in->y + i, left));                      \
        if (in->dt) sample.dt = nn_load_loops(in->dt + i, left), sample.nominal = 0;             \
        if (in->feedforward) sample.feedforward = nn_load_loops(in->feedforward + i, left);      \
        const nn_mask valid = nn_sample_valid(sample);                                           \
        const int some_bad = !nn_all(valid);                                                     \
        if (some_bad) memcpy(spare, s, bytes);                                                   \
        T##_update(s, sample);                                                                   \
        if (some_bad) nn_restore_lanes(s, spare, bytes, valid);                                  \
        return nn_port_refuse(T##_port(s), valid);                                               \
    }                                                                                            \
    static void T##_step_many(nn_blocks blocks, const nn_inputs *in, double *u, void *spare) {   \
        const double *const rs = in->r, *const ys = in->y;                                       \
        const size_t plain = in->dt || in->feedforward ? 0 : blocks.loops / NN_LANES * NN_LANES; \
        NN_EACH_BLOCK (T, blocks) {                                                              \
            if (!NN_RARELY(i >= plain)) {                                                        \
                const nn_lane r = nn_load_loops(rs + i, NN_LANES),                               \
                              y = nn_load_loops(ys + i, NN_LANES);                               \
                if (!NN_RARELY(!nn_all(nn_abs(r) + nn_abs(y) <= NN_HUGE))) {                     \
                    nn_store_loops(u + i, NN_LANES,                                              \
                                   T##_update(s, nn_plain_sample(T##_port(s), r, y)));           \
                    continue;                                                                    \
                }                                                                                \
            }                                                                                    \
            nn_store_loops(u + i, left, T##_step_lanes(s, in, i, left, spare, blocks.bytes));    \
        }                                                                                        \
    }                                                                                            \
    static void T##_track_many(nn_blocks blocks, const double *u, void *spare) {                 \
        NN_EACH_BLOCK (T, blocks) {                                                              \
            const nn_lane applied = nn_load_loops(u + i, left);                                  \
            const nn_mask valid = nn_in_range(applied);                                          \
            const int some_bad = !nn_all(valid);                                                 \
            if (some_bad) memcpy(spare, s, blocks.bytes);                                        \
            T##_follow(s, nn_select(valid, applied, T##_port(s)->output));                       \
            if (some_bad) nn_restore_lanes(s, spare, blocks.bytes, valid);                       \
            nn_port_refuse(T##_port(s), valid);                                                  \
        }                                                                                        \
    }

#define NN_AS_STEPS(T) .step_many = T##_step_many,

#endif
#endif
