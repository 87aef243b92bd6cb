/* One layer of units, o = F(W z + bias), under an elementary rule with target t:
 *
 *   W = (1 - leak) W + rate r z^T,   and the bias likewise, as the weight of an input of 1
 *
 *   Hebb  r = o        Delta  r = (t - o) F'(n)        supervised Hebb  r = (t - o) o
 *
 * The perceptron is the Delta rule on a step, whose F' is taken as 1. */
#ifndef NN_UNIT_H
#define NN_UNIT_H

#include "dense.h"
#include "rows.h"

enum { NN_UNIT_HEBB, NN_UNIT_DELTA, NN_UNIT_SUPERVISED_HEBB };

#define NN_UNIT_FIELDS(X)                                      \
    X(PART, layer, nn_dense)                                   \
    X(OPTION, rule, NN_UNIT_DELTA, 0, NN_UNIT_SUPERVISED_HEBB) \
    X(SETTING, rate, 0.1, 0, NN_HUGE)                          \
    X(SETTING, leak, 0, 0, 1 - NN_EPSILON)                     \
    X(STATE, faults, 0)                                        \
    X(ARRAY, input, SCRATCH, s->layer.inputs)                  \
    X(ARRAY, input_error, SCRATCH, s->layer.inputs)
NN_FIELDS(nn_unit, NN_UNIT_FIELDS)

NN_INLINE int32_t nn_unit_inputs(const nn_unit *s) { return s->layer.inputs; }
NN_INLINE int32_t nn_unit_outputs(const nn_unit *s) { return s->layer.outputs; }

NN_INLINE const nn_real *nn_unit_forward(nn_unit *s, const nn_real *x) {
    nn_copy_units(NN_VECS(s, input), x, s->layer.inputs);
    return (const nn_real *)nn_dense_forward(&s->layer, NN_VECS(s, input));
}

static inline void nn_unit_jacobian(nn_unit *s, const nn_real *x, nn_real *slopes) {
    nn_dense *layer = &s->layer;
    nn_unit_forward(s, x);
    for (int32_t output = 0; output < layer->outputs; output++) {
        for (int32_t j = 0; j < layer->outputs; j++)
            NN_ARRAY(layer, delta)[j] = NN_R(j == output && layer->activation < NN_STEP);
        nn_dense_delta(layer);
        nn_dense_backward(layer, NN_VECS(s, input_error));
        for (int32_t i = 0; i < layer->inputs; i++) *slopes++ = NN_ARRAY(s, input_error)[i];
    }
}

/* Hebbian weights grow without end, so each pass also holds them within range. */
NN_INLINE void nn_unit_shrink(nn_unit *s, nn_real kept) {
    nn_dense *layer = &s->layer;
    nn_vec *weights = NN_VECS(layer, weights), *bias = NN_VECS(layer, bias);
    for (int64_t i = 0; i < nn_dense_weight_vectors(layer); i++)
        weights[i] = nn_vec_flush(nn_vec_clamp(kept * weights[i], -NN_HUGE, NN_HUGE));
    for (int32_t j = 0; layer->has_bias && j < NN_VECTORS(layer->outputs); j++)
        bias[j] = nn_vec_flush(nn_vec_clamp(kept * bias[j], -NN_HUGE, NN_HUGE));
}

/* Gives |t - o|^2 / 2 as it was before the step, with t = 0 for Hebb's rule, or NN_REFUSED. */
static inline nn_real nn_unit_learn(nn_unit *s, const nn_real *x, const nn_real *target) {
    nn_dense *layer = &s->layer;
    const int32_t length = NN_VECTORS(layer->outputs);
    const nn_vec *out = (const nn_vec *)nn_unit_forward(s, x);
    nn_vec *r = NN_VECS(layer, delta);
    if (s->rule != NN_UNIT_HEBB) nn_copy_units(r, target, layer->outputs);
    for (int32_t j = 0; j < length; j++) r[j] = s->rule == NN_UNIT_HEBB ? out[j] : r[j] - out[j];
    if (NN_RARELY(!(nn_units_in_range(r, layer->outputs) &
                    nn_units_in_range(NN_VECS(s, input), layer->inputs)))) {
        s->faults += 1;
        return NN_REFUSED;
    }
    const nn_real cost = nn_dot(r, r, length) / 2;
    if (s->rule == NN_UNIT_DELTA) nn_dense_delta(layer);
    for (int32_t j = 0; j < length; j++) {
        const nn_vec push = s->rate * (s->rule == NN_UNIT_SUPERVISED_HEBB ? r[j] * out[j] : r[j]);
        r[j] = nn_vec_clamp(push, -NN_HUGE, NN_HUGE);
    }
    if (s->leak > 0) nn_unit_shrink(s, 1 - s->leak);
    nn_dense_step(layer, NN_VECS(s, input), 1, 0);
    nn_unit_shrink(s, 1);
    return cost;
}

NN_SWEEP(nn_unit)
NN_PREDICT(nn_unit)

#define NN_UNIT_VERBS(X, A)        \
    NN_SWEEP_VERB(X, A, nn_unit)   \
    NN_PREDICT_VERB(X, A, nn_unit) \
    X(ACTION, nn_unit_jacobian,    \
      A(IN, x, s->layer.inputs) A(OUT, slopes, s->layer.inputs * s->layer.outputs))

NN_NETWORK(nn_unit)
NN_VERBS(nn_unit, NN_UNIT_VERBS)

#endif
