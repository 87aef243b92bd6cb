/* A network's one-sample functions, applied to each row of a table, and their rows in its verbs. */
#ifndef NN_ROWS_H
#define NN_ROWS_H

#include "matrix.h"

NN_INLINE int nn_all_within(const nn_real *row, int32_t count, nn_real most) {
    int within = 1;
    for (int32_t i = 0; i < count; i++) within &= nn_real_abs(row[i]) <= most;
    return within;
}

/* T_sweep learns from each row in turn. It gives the summed cost, or stops with NN_REFUSED. */
#define NN_SWEEP(T)                                                                             \
    static inline void T##_sweep(T *s, int64_t rows, const nn_real *x, const nn_real *targets,  \
                                 nn_real *cost) {                                               \
        *cost = 0;                                                                              \
        for (; rows > 0 && *cost >= 0; rows--, x += T##_inputs(s), targets += T##_outputs(s)) { \
            const nn_real one = T##_learn(s, x, targets);                                       \
            *cost = one < 0 ? one : *cost + one;                                                \
        }                                                                                       \
    }
#define NN_SWEEP_VERB(X, A, T)                                                          \
    X(ACTION, T##_sweep,                                                                \
      A(COUNT, rows) A(IN, x, rows *T##_inputs(s)) A(IN, targets, rows *T##_outputs(s)) \
          A(OUT, cost, 1))

/* The same for a rule that reads no target. */
#define NN_UNTAUGHT_SWEEP(T)                                                            \
    static inline void T##_sweep(T *s, int64_t rows, const nn_real *x, nn_real *cost) { \
        for (*cost = 0; rows > 0 && *cost >= 0; rows--, x += T##_inputs(s)) {           \
            const nn_real one = T##_learn(s, x, NULL);                                  \
            *cost = one < 0 ? one : *cost + one;                                        \
        }                                                                               \
    }
#define NN_UNTAUGHT_SWEEP_VERB(X, A, T) \
    X(ACTION, T##_sweep, A(COUNT, rows) A(IN, x, rows *T##_inputs(s)) A(OUT, cost, 1))

/* T_predict gives the outputs for each row. */
#define NN_PREDICT(T)                                                                  \
    static inline void T##_predict(T *s, int64_t rows, const nn_real *x, nn_real *y) { \
        for (; rows > 0; rows--, x += T##_inputs(s)) {                                 \
            const nn_real *output = T##_forward(s, x);                                 \
            for (int32_t j = 0; j < T##_outputs(s); j++) *y++ = output[j];             \
        }                                                                              \
    }
#define NN_PREDICT_VERB(X, A, T) \
    X(ACTION, T##_predict,       \
      A(COUNT, rows) A(IN, x, rows *T##_inputs(s)) A(OUT, y, rows *T##_outputs(s)))

#endif
