/* A square matrix of linear plants: y_i = sum_j G_ij u_j. The paths are stored row by row. */
#ifndef NN_PLANTS_COUPLED_H
#define NN_PLANTS_COUPLED_H

#include "state_space.h"

#define NN_COUPLED_FIELDS(X)                             \
    X(SIZE, loops, 1, 1024)                              \
    X(PARTS, paths, nn_state_space, s->loops * s->loops) \
    X(ARRAY, y, STATE, s->loops)
NN_FIELDS(nn_coupled, NN_COUPLED_FIELDS)

NN_INLINE int32_t nn_coupled_inputs(const nn_coupled *s) { return s->loops; }
NN_INLINE int32_t nn_coupled_outputs(const nn_coupled *s) { return s->loops; }
NN_INLINE const nn_lane *nn_coupled_output(const nn_coupled *s) { return NN_ARRAY(s, y); }

static inline void nn_coupled_advance(nn_coupled *s, const nn_lane *u) {
    nn_state_space *path = NN_AT(nn_state_space, s, paths);
    for (int32_t i = 0; i < s->loops; i++) {
        nn_lane y = 0;
        for (int32_t j = 0; j < s->loops; j++, path++) {
            nn_state_space_advance(path, u + j);
            y += path->shell.y;
        }
        NN_ARRAY(s, y)[i] = y;
    }
}

NN_PLANT(nn_coupled)

#endif
