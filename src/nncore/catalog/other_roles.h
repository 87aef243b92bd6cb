/* The host's entry points to networks, plants and the simulation loop. */
#ifndef NN_CATALOG_OTHER_ROLES_H
#define NN_CATALOG_OTHER_ROLES_H

#include "../base/controller.h"
#include "loops.h"

#define NN_ADAPT_PORTS(T, role)                                                        \
    static void T##_##role##_ports(const void *s, int32_t *inputs, int32_t *outputs) { \
        *inputs = T##_inputs(s);                                                       \
        *outputs = T##_outputs(s);                                                     \
    }

#define NN_ADAPT_NETWORK(T)                                                   \
    NN_ADAPT_PORTS(T, network)                                                \
    static void T##_forward_any(void *s, const void *x, void *out) {          \
        nn_copy_out(out, T##_forward(s, x), T##_outputs(s));                  \
    }                                                                         \
    static double T##_learn_any(void *s, const void *x, const void *target) { \
        return T##_learn(s, x, target);                                       \
    }
#define NN_AS_NETWORK(T) \
    .ports = T##_network_ports, .forward = T##_forward_any, .learn = T##_learn_any,

NN_INLINE void nn_copy_out(nn_lane *to, const nn_lane *from, int32_t count) {
    for (int32_t i = 0; i < count; i++) to[i] = from[i];
}

/* A plant with lanes has one input and one output. */
#define NN_MOST_PORTS 1024
#define NN_ADAPT_PLANT(T)                                                        \
    NN_ADAPT_PORTS(T, plant)                                                     \
    static void T##_advance_many(nn_blocks blocks, const double *u, double *y) { \
        nn_lane given[NN_LANES > 1 ? 1 : NN_MOST_PORTS];                         \
        NN_EACH_BLOCK (T, blocks) {                                              \
            const size_t inputs = T##_inputs(s), outputs = T##_outputs(s);       \
            if (u) {                                                             \
                size_t j = 0;                                                    \
                do given[j] = nn_load_loops(u + i * inputs + j, left);           \
                while (++j < inputs);                                            \
                T##_advance(s, given);                                           \
            }                                                                    \
            /* Side by side, plants show only the output that is controlled. */  \
            nn_store_loops(y + i, left, *T##_output(s));                         \
            for (size_t j = 1; j < outputs && blocks.loops == 1; j++)            \
                nn_store_loops(y + j, left, T##_output(s)[j]);                   \
        }                                                                        \
    }                                                                            \
    NN_ADAPT_ADVANCE(T)
#define NN_AS_PLANT(T) .ports = T##_plant_ports, .advance_many = T##_advance_many, NN_AS_ADVANCE(T)

#if NN_LANES == 1
#define NN_ADAPT_ADVANCE(T)                            \
    static double T##_advance_any(void *s, double u) { \
        const nn_real given[2] = {(nn_real)u, 0};      \
        if (T##_inputs(s) == 1) T##_advance(s, given); \
        return *T##_output(s);                         \
    }
#define NN_AS_ADVANCE(T) .advance = T##_advance_any,
#else
#define NN_ADAPT_ADVANCE(T)
#define NN_AS_ADVANCE(T)
#endif

#define NN_RUNNER(T)
#define NN_ADAPT_RUNNER(T)
#define NN_AS_RUNNER(T) .run = T##_run,

#endif
