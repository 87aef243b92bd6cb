/* A multilayer perceptron of any depth, trained by backpropagation with momentum.
 * Its sizes are: depth, then inputs, outputs and has_momentum of each layer, then the inputs again.
 *
 * A law that holds one writes `input`, calls nn_mlp_run, and later writes nn_mlp_error and calls
 * nn_mlp_backward and nn_mlp_step. The weights change only in the last of these. */
#ifndef NN_MLP_H
#define NN_MLP_H

#include "dense.h"
#include "rows.h"

#define NN_MOST_LAYERS 1024

struct nn_mlp;
static inline int nn_mlp_layers_join(const struct nn_mlp *s);

#define NN_MLP_FIELDS(X)                       \
    X(SIZE, depth, 1, NN_MOST_LAYERS)          \
    X(PARTS, layers, nn_dense, s->depth)       \
    X(SIZE, inputs, 1, NN_MOST_UNITS)          \
    X(SETTING, rate, 0.01, 0, NN_HUGE)         \
    X(SETTING, momentum, 0, 0, 1 - NN_EPSILON) \
    X(STATE, faults, 0)                        \
    X(ARRAY, input, STATE, s->inputs)          \
    X(ARRAY, input_error, SCRATCH, s->inputs)  \
    X(REQUIRE, nn_mlp_layers_join(s), "each layer takes what the one before it gives")
NN_FIELDS(nn_mlp, NN_MLP_FIELDS)

NN_INLINE nn_dense *nn_mlp_layer(const nn_mlp *s, int32_t i) {
    return NN_AT(nn_dense, s, layers) + i;
}
NN_INLINE nn_dense *nn_mlp_last(const nn_mlp *s) { return nn_mlp_layer(s, s->depth - 1); }
NN_INLINE int32_t nn_mlp_inputs(const nn_mlp *s) { return s->inputs; }
NN_INLINE int32_t nn_mlp_outputs(const nn_mlp *s) { return nn_mlp_last(s)->outputs; }
NN_INLINE const nn_lane *nn_mlp_output(const nn_mlp *s) { return NN_ARRAY(nn_mlp_last(s), out); }

/* Where the caller writes minus the gradient of its cost at each output. */
NN_INLINE nn_lane *nn_mlp_error(nn_mlp *s) { return NN_ARRAY(nn_mlp_last(s), delta); }

static inline int nn_mlp_layers_join(const nn_mlp *s) {
    for (int32_t i = 1; i < s->depth; i++)
        if (nn_mlp_layer(s, i)->inputs != nn_mlp_layer(s, i - 1)->outputs) return 0;
    return nn_mlp_layer(s, 0)->inputs == s->inputs;
}

NN_KERNEL const nn_lane *nn_mlp_run(nn_mlp *s) {
    const nn_vec *x = NN_VECS(s, input);
    for (int32_t i = 0; i < s->depth; i++) x = nn_dense_forward(nn_mlp_layer(s, i), x);
    return (const nn_lane *)x;
}

NN_INLINE const nn_lane *nn_mlp_forward(nn_mlp *s, const nn_lane *x) {
    nn_copy_units(NN_VECS(s, input), x, s->inputs);
    return nn_mlp_run(s);
}

/* Carries the error back through the last forward pass, to every layer's delta. */
NN_KERNEL void nn_mlp_backward(nn_mlp *s) {
    for (nn_dense *layer = nn_mlp_last(s);; layer--) {
        nn_dense_delta(layer);
        if (layer == nn_mlp_layer(s, 0)) return;
        nn_dense_backward(layer, NN_VECS(layer - 1, delta));
    }
}

/* After nn_mlp_backward: error . d(output)/d(input). */
NN_INLINE const nn_lane *nn_mlp_input_error(nn_mlp *s) {
    nn_dense_backward(nn_mlp_layer(s, 0), NN_VECS(s, input_error));
    return NN_ARRAY(s, input_error);
}

/* After nn_mlp_backward: steps every weight. */
NN_KERNEL void nn_mlp_step(nn_mlp *s, nn_lane rate) {
    const nn_vec *x = NN_VECS(s, input);
    for (int32_t i = 0; i < s->depth; i++) {
        nn_dense *layer = nn_mlp_layer(s, i);
        nn_dense_step(layer, x, rate, s->momentum);
        x = NN_VECS(layer, out);
    }
}

/* The slopes of one output with respect to the inputs, at the last forward pass. */
static inline const nn_lane *nn_mlp_slopes(nn_mlp *s, int32_t output) {
    nn_lane *error = nn_mlp_error(s);
    for (int32_t j = 0; j < nn_mlp_outputs(s); j++) error[j] = nn_each(NN_R(j == output));
    nn_mlp_backward(s);
    return nn_mlp_input_error(s);
}

static inline void nn_mlp_jacobian(nn_mlp *s, const nn_lane *x, nn_lane *jacobian) {
    nn_mlp_forward(s, x);
    for (int32_t j = 0; j < nn_mlp_outputs(s); j++) {
        const nn_lane *slopes = nn_mlp_slopes(s, j);
        for (int32_t i = 0; i < s->inputs; i++) *jacobian++ = slopes[i];
    }
}

#if NN_LANES == 1

/* One step on the cost |target - output|^2 / 2, which it returns as it was before the step.
 * A bad sample changes no weight, and gives NN_REFUSED. */
static inline nn_real nn_mlp_learn(nn_mlp *s, const nn_real *x, const nn_real *target) {
    const nn_real *output = nn_mlp_forward(s, x);
    const int32_t outputs = nn_mlp_outputs(s);
    nn_vec *error = (nn_vec *)nn_mlp_error(s);
    nn_copy_units(error, target, outputs);
    for (int32_t j = 0; j < NN_VECTORS(outputs); j++) error[j] -= ((const nn_vec *)output)[j];
    if (NN_RARELY(!(nn_units_in_range(error, outputs) &
                    nn_units_in_range(NN_VECS(s, input), s->inputs)))) {
        s->faults += 1;
        return NN_REFUSED;
    }
    const nn_real cost = nn_dot(error, error, NN_VECTORS(outputs)) / 2;
    nn_mlp_backward(s);
    nn_mlp_step(s, s->rate);
    return cost;
}

NN_SWEEP(nn_mlp)

#include "mlp_batch.h"
#include "mlp_gradient.h"
#include "mlp_training.h"

#define NN_MLP_VERBS(X, A)                                                          \
    X(ACTION, nn_mlp_jacobian,                                                      \
      A(IN, x, s->inputs) A(OUT, jacobian, nn_mlp_outputs(s) * s->inputs))          \
    NN_SWEEP_VERB(X, A, nn_mlp)                                                     \
    NN_MLP_TRAINING_VERBS(X, A)                                                     \
    X(QUERY, nn_mlp_predict,                                                        \
      A(COUNT, rows) A(IN, x, rows * s->inputs) A(OUT, y, nn_mlp_outputs(s) * rows) \
          A(WORK, work, nn_mlp_predict_work(s)))

NN_NETWORK(nn_mlp)
NN_VERBS(nn_mlp, NN_MLP_VERBS)

#endif
#endif
