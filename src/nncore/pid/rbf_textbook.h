/* The RBF-identifier PID as the textbooks print it. An RBF network learns y(k) from
 * z = [u(k-1) - u(k-2), y(k-1), y(k-2)], and its slope J = dyhat/dz_1 guides the gains:
 *
 *   K_i = max(0, K_i + rate_i e(k) J x_i(k-1));   u(k) = u(k-1) + K.x(k) */
#ifndef NN_PID_RBF_TEXTBOOK_H
#define NN_PID_RBF_TEXTBOOK_H

#include "../networks/rbf.h"
#include "increment.h"

#define NN_RBF_TEXTBOOK_FIELDS(X)                             \
    X(PART, loop, nn_increment)                               \
    X(PART, network, nn_rbf)                                  \
    X(TUPLE, rates, SETTING, 3)                               \
    X(TUPLE, start_gains, SETTING, 3)                         \
    X(ARRAY, start_weights, SETTING, s->network.units)        \
    X(ARRAY, start_widths, SETTING, s->network.units)         \
    X(MATRIX, start_centres, SETTING, s->network.units, 3, 0) \
    X(TUPLE, gains, STATE, 3)                                 \
    X(STATE, slope, 0)                                        \
    X(STATE, last_y, 0)                                       \
    X(STATE, earlier_y, 0)                                    \
    X(STATE, earlier_u, 0)                                    \
    X(REQUIRE, s->network.inputs == 3, "the network has three inputs")
NN_FIELDS(nn_rbf_textbook, NN_RBF_TEXTBOOK_FIELDS)

NN_INLINE nn_lane nn_rbf_textbook_update(nn_rbf_textbook *s, nn_sample in) {
    const nn_lane y = nn_flush(in.y), e = nn_flush(in.r - y), u = s->loop.port.output;
    const nn_mask learns = s->loop.port.learning > 0;
    const nn_lane z[3] = {u - s->earlier_u, s->last_y, s->earlier_y};
    const nn_lane miss = y - *nn_rbf_forward(&s->network, z);
    s->slope = nn_bounded(nn_rbf_slope(&s->network, 0));

    if (nn_any(learns)) {
        /* A frozen loop among others must not coast on its momentum. */
        const nn_lane momentum = s->network.momentum, second = s->network.second_momentum;
        s->network.momentum *= s->loop.port.learning;
        s->network.second_momentum *= s->loop.port.learning;
        nn_rbf_step(&s->network,
                    nn_select(learns, nn_flush(nn_bounded(s->network.rate * miss)), 0));
        s->network.momentum = momentum;
        s->network.second_momentum = second;
    }
    NN_UNROLL
    for (int i = 0; i < 3; i++) {
        const nn_lane gain = s->gains[i] + s->rates[i] * e * s->slope * s->loop.x[i];
        s->gains[i] = nn_select(learns & nn_in_range(gain), nn_max(gain, 0), s->gains[i]);
    }

    s->earlier_y = s->last_y;
    s->last_y = y;
    s->earlier_u = u;
    nn_increment_shift(s->loop.x, e);
    return nn_increment_act(&s->loop, nn_dot3(s->gains, s->loop.x), in);
}

static inline void nn_rbf_textbook_forget(nn_rbf_textbook *s) {
    const int32_t length = NN_VECTORS(s->network.units);
    nn_rbf_clear(&s->network);
    for (int32_t j = 0; j < length; j++) {
        NN_VECS(&s->network, weights)[j] = NN_VECS(s, start_weights)[j];
        NN_VECS(&s->network, widths)[j] = NN_VECS(s, start_widths)[j];
    }
    for (int32_t at = 0; at < 3 * length; at++)
        NN_VECS(&s->network, centres)[at] = NN_VECS(s, start_centres)[at];
    for (int i = 0; i < 3; i++) s->gains[i] = s->start_gains[i];
}

#define NN_RBF_TEXTBOOK_VERBS(X, A) X(ACTION, nn_rbf_textbook_forget, )

NN_TEXTBOOK_FAMILY(nn_rbf_textbook)
NN_CONTROLLER(nn_rbf_textbook, loop.port)
NN_VERBS(nn_rbf_textbook, NN_RBF_TEXTBOOK_VERBS)
NN_BANK(nn_rbf_textbook)

#endif
