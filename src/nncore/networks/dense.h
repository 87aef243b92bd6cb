/* A fully connected layer, the piece that every layered network here is made of.
 *
 *   forward   net = W x + bias;  out = F(net)
 *   backward  delta = F'(net) * error;  the layer below gets the error W^T delta
 *   step      W by rate delta x^T, bias by rate delta, both with momentum
 *
 * `error` is minus the gradient of the cost. An x is whole vectors, padded with zeros. */
#ifndef NN_DENSE_H
#define NN_DENSE_H

#include "activation.h"
#include "matrix.h"

#define NN_MOST_UNITS 16384

/* Vectors run across the outputs, unless so few would fill them that a sum per output is cheaper.
 */
#define NN_DENSE_BY_ROWS(inputs, outputs) \
    ((outputs) * (NN_VECTORS(inputs) + 4) < (inputs) * NN_VECTORS(outputs))

/* has_momentum 0 leaves out the memory for the previous steps. */
#define NN_DENSE_FIELDS(X)                                                              \
    X(SIZE, inputs, 1, NN_MOST_UNITS)                                                   \
    X(SIZE, outputs, 1, NN_MOST_UNITS)                                                  \
    X(SIZE, has_momentum, 0, 1)                                                         \
    X(LAYOUT, by_rows, NN_DENSE_BY_ROWS(s->inputs, s->outputs))                         \
    X(OPTION, activation, NN_TANH, 0, NN_SIGN)                                          \
    X(OPTION, has_bias, 1, 0, 1)                                                        \
    X(SETTING, steepness, 1, NN_TINY, NN_HUGE)                                          \
    X(MATRIX, weights, SETTING, s->outputs, s->inputs, s->by_rows)                      \
    X(ARRAY, bias, SETTING, s->outputs)                                                 \
    X(MATRIX, weight_steps, STATE, s->outputs * s->has_momentum, s->inputs, s->by_rows) \
    X(ARRAY, bias_steps, STATE, s->outputs * s->has_momentum)                           \
    X(ARRAY, net, STATE, s->outputs)                                                    \
    X(ARRAY, out, STATE, s->outputs)                                                    \
    X(ARRAY, delta, SCRATCH, s->outputs)
NN_FIELDS(nn_dense, NN_DENSE_FIELDS)

/* The distances in `weights` from one output to the next, and from one input to the next. */
NN_INLINE ptrdiff_t nn_dense_output_stride(const nn_dense *s) {
    return s->by_rows ? NN_VECTORS(s->inputs) * NN_UNITS : 1;
}

NN_INLINE ptrdiff_t nn_dense_input_stride(const nn_dense *s) {
    return s->by_rows ? 1 : NN_VECTORS(s->outputs) * NN_UNITS;
}

NN_INLINE int32_t nn_dense_weight_vectors(const nn_dense *s) {
    return s->by_rows ? s->outputs * NN_VECTORS(s->inputs) : s->inputs * NN_VECTORS(s->outputs);
}

/* For these layers, a call to the general kernels would take longer than the work. */
NN_INLINE int nn_dense_is_small(const nn_dense *s) {
    return NN_UNITS > 1 && s->inputs * NN_VECTORS(s->outputs) <= 16;
}

NN_INLINE int nn_dense_is_one_sum(const nn_dense *s) {
    return NN_UNITS > 1 && s->by_rows && s->outputs == 1;
}

/* out = F(net) on `length` vectors, which may be the same ones. */
NN_KERNEL void nn_dense_activate(const nn_dense *s, nn_vec *out, const nn_vec *net,
                                 int32_t length) {
    const nn_lane a = s->steepness;
    if (NN_WIDTH > 1 && s->activation == NN_TANH) {
        for (int32_t j = 0; j < length; j++) out[j] = nn_activation(NN_TANH, a, net[j]);
    } else {
        for (int32_t j = 0; j < length; j++) out[j] = nn_activation(s->activation, a, net[j]);
    }
}

NN_INLINE const nn_vec *nn_dense_forward(nn_dense *s, const nn_vec *x) {
    const int32_t length = NN_VECTORS(s->outputs);
    const int linear = s->activation == NN_LINEAR;
    nn_vec *out = NN_VECS(s, out), *net = linear ? out : NN_VECS(s, net);
    if (nn_dense_is_small(s) && s->activation == NN_TANH && !s->by_rows) {
        for (int32_t j = 0; j < length; j++) {
            nn_combine_strip(net + j, NN_VECS(s, bias) + j, NN_VECS(s, weights) + j,
                             (const nn_lane *)x, s->inputs, length, 1, 1);
            out[j] = nn_activation(NN_TANH, s->steepness, net[j]);
        }
        return out;
    }
    if (nn_dense_is_one_sum(s)) {
        *(nn_lane *)net =
            nn_dot(NN_VECS(s, weights), x, NN_VECTORS(s->inputs)) + *NN_ARRAY(s, bias);
    } else if (s->by_rows) {
        nn_project_lines((nn_lane *)net, NN_ARRAY(s, bias), NN_VECS(s, weights), x, s->outputs,
                         NN_VECTORS(s->inputs));
    } else {
        nn_combine_lines(net, NN_VECS(s, bias), NN_VECS(s, weights), (const nn_lane *)x, s->inputs,
                         length);
    }
    if (!linear) nn_dense_activate(s, out, net, length);
    /* Linear and tanh units leave the padding at zero by themselves. */
    if (s->activation > NN_TANH) out[length - 1] = nn_without_padding(out[length - 1], s->outputs);
    return out;
}

/* Turns the error that the caller has put in `delta` into delta. */
NN_INLINE void nn_dense_delta(nn_dense *s) {
    if (s->activation == NN_LINEAR) return;
    nn_vec *delta = NN_VECS(s, delta);
    const nn_vec *net = NN_VECS(s, net), *out = NN_VECS(s, out);
    for (int32_t j = 0; j < NN_VECTORS(s->outputs); j++)
        delta[j] *= nn_activation_slope(s->activation, s->steepness, net[j], out[j]);
}

/* below = W^T delta */
NN_INLINE void nn_dense_backward(const nn_dense *s, nn_vec *below) {
    if (nn_dense_is_one_sum(s)) {
        for (int32_t j = 0; j < NN_VECTORS(s->inputs); j++)
            below[j] = *NN_ARRAY(s, delta) * NN_VECS(s, weights)[j];
    } else if (s->by_rows) {
        nn_combine_lines(below, NULL, NN_VECS(s, weights), NN_ARRAY(s, delta), s->outputs,
                         NN_VECTORS(s->inputs));
    } else {
        nn_project_lines((nn_lane *)below, NULL, NN_VECS(s, weights), NN_VECS(s, delta), s->inputs,
                         NN_VECTORS(s->outputs));
    }
}

NN_INLINE void nn_dense_step(nn_dense *s, const nn_vec *x, nn_lane rate, nn_lane momentum) {
    const int coasts = s->has_momentum && nn_any(momentum > 0);
    const int32_t length = NN_VECTORS(s->outputs);
    nn_vec *steps = coasts ? NN_VECS(s, weight_steps) : NULL;
    if (nn_dense_is_one_sum(s)) {
        nn_step_line(NN_VECS(s, weights), steps, rate * *NN_ARRAY(s, delta), x,
                     NN_VECTORS(s->inputs), momentum);
    } else if (s->by_rows) {
        nn_step_lines(NN_VECS(s, weights), steps, NN_ARRAY(s, delta), x, s->outputs,
                      NN_VECTORS(s->inputs), rate, momentum);
    } else {
        nn_step_lines(NN_VECS(s, weights), steps, (const nn_lane *)x, NN_VECS(s, delta), s->inputs,
                      length, rate, momentum);
    }
    if (s->has_bias)
        nn_step_line(NN_VECS(s, bias), coasts ? NN_VECS(s, bias_steps) : NULL, rate,
                     NN_VECS(s, delta), length, momentum);
}

#endif
