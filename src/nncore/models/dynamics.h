/* The equations of every identified model, on standardised signals:
 *
 *   z    = [s(k-1), ..., s(k-lags), v(k), ..., v(k-input_lags+1), 1]
 *   s(k) = clamp(M [z, tanh(W z)], low, high)
 *
 * v is the input after its dead time, and the outputs are the first channels of s. With no other
 * channels this is a difference equation, and with one lag a state-space model. */
#ifndef NN_MODELS_DYNAMICS_H
#define NN_MODELS_DYNAMICS_H

#include "../networks/dense.h"

/* `z` is followed by the values of the tanh units, so that both layers read it in place. */
#define NN_DYNAMICS_FIELDS(X)                                                    \
    X(SIZE, inputs, 1, 64)                                                       \
    X(SIZE, outputs, 1, 64)                                                      \
    X(SIZE, channels, s->outputs, 4096)                                          \
    X(SIZE, lags, 1, 64)                                                         \
    X(SIZE, input_lags, 1, 16384)                                                \
    X(SIZE, units, 0, 4096)                                                      \
    X(LAYOUT, states, s->channels * s->lags)                                     \
    X(LAYOUT, regressors, s->states + s->inputs * s->input_lags + 1)             \
    X(PARTS, hidden, nn_dense, s->units > 0)                                     \
    X(PART, output, nn_dense)                                                    \
    X(ARRAY, low, SETTING, s->channels)                                          \
    X(ARRAY, high, SETTING, s->channels)                                         \
    X(ARRAY, z, STATE, s->regressors + s->units)                                 \
    X(REQUIRE, !s->units || NN_AT(nn_dense, s, hidden)->inputs == s->regressors, \
      "the hidden layer reads the regressors")                                   \
    X(REQUIRE, !s->units || NN_AT(nn_dense, s, hidden)->outputs == s->units,     \
      "the hidden layer has the model's units")                                  \
    X(REQUIRE, s->output.inputs == s->regressors + s->units,                     \
      "the output layer reads the regressors and the units")                     \
    X(REQUIRE, s->output.outputs == s->channels, "the output layer gives the channels")
NN_FIELDS(nn_dynamics, NN_DYNAMICS_FIELDS)

/* Where the caller puts the inputs before each step, newest lag first. */
NN_INLINE nn_real *nn_dynamics_drive(nn_dynamics *s) { return NN_ARRAY(s, z) + s->states; }

/* Leaves s(k), not yet clamped, in the output layer. */
NN_INLINE void nn_dynamics_evaluate(nn_dynamics *s) {
    nn_real *z = NN_ARRAY(s, z);
    z[s->regressors - 1] = 1;
    if (s->units) {
        nn_dense *hidden = NN_AT(nn_dense, s, hidden);
        const nn_real *units = (const nn_real *)nn_dense_forward(hidden, NN_VECS(s, z));
        for (int32_t j = 0; j < s->units; j++) z[s->regressors + j] = units[j];
    }
    nn_dense_forward(&s->output, NN_VECS(s, z));
}

NN_INLINE nn_real nn_dynamics_clamp(const nn_dynamics *s, int32_t channel, nn_real value) {
    return nn_flush(nn_clamp(value, NN_ARRAY(s, low)[channel], NN_ARRAY(s, high)[channel]));
}

/* Makes what was evaluated the newest lag of the state. */
NN_INLINE void nn_dynamics_shift(nn_dynamics *s) {
    nn_real *z = NN_ARRAY(s, z);
    const nn_real *newest = NN_ARRAY(&s->output, out);
    for (int32_t i = s->states - 1; i >= s->channels; i--) z[i] = z[i - s->channels];
    for (int32_t i = 0; i < s->channels; i++) z[i] = nn_dynamics_clamp(s, i, newest[i]);
}

#endif
