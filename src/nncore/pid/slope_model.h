/* The predictive model of a BP-PID: linear, by recursive least squares, or a network.
 *
 *   q(k) = [y(k-1) .. y(k-na), u(k-1) .. u(k-nb)];   yhat(k) = theta.q(k), or N(q(k))
 *   J = dyhat(k) / du(k-1)
 *
 * The kind that is not chosen lies idle. `start` holds the network's weights for a reset. */
#ifndef NN_PID_SLOPE_MODEL_H
#define NN_PID_SLOPE_MODEL_H

#include "../networks/mlp.h"
#include "../networks/rls.h"

#define NN_MOST_MODEL_LAGS 64

struct nn_slope_model;
static inline int nn_slope_model_parts_agree(const struct nn_slope_model *s);

#define NN_SLOPE_MODEL_FIELDS(X)                          \
    X(SIZE, output_lags, 0, NN_MOST_MODEL_LAGS)           \
    X(SIZE, input_lags, 1, NN_MOST_MODEL_LAGS)            \
    X(OPTION, is_network, 0, 0, 1)                        \
    X(PART, linear, nn_rls)                               \
    X(PART, net, nn_mlp)                                  \
    X(PART, start, nn_mlp)                                \
    X(ARRAY, past, STATE, s->output_lags + s->input_lags) \
    X(STATE, prediction, 0)                               \
    X(STATE, slope, 0)                                    \
    X(REQUIRE, nn_slope_model_parts_agree(s), "the models take the lags, and give one output")
NN_FIELDS(nn_slope_model, NN_SLOPE_MODEL_FIELDS)

static inline int nn_slope_model_parts_agree(const nn_slope_model *s) {
    const int32_t lags = s->output_lags + s->input_lags;
    if (s->linear.inputs != lags || s->net.inputs != lags || s->start.inputs != lags) return 0;
    if (s->start.depth != s->net.depth) return 0;
    for (int32_t i = 0; i < s->net.depth; i++)
        if (nn_mlp_layer(&s->start, i)->outputs != nn_mlp_layer(&s->net, i)->outputs) return 0;
    return nn_mlp_outputs(&s->net) == 1;
}

/* From q(k) to q(k+1). */
NN_INLINE void nn_slope_model_shift(nn_slope_model *s, nn_lane y, nn_lane u) {
    nn_lane *past = NN_ARRAY(s, past);
    for (int32_t i = s->output_lags + s->input_lags - 1; i > 0; i--) past[i] = past[i - 1];
    past[0] = y;
    past[s->output_lags] = u;
}

/* Sets `prediction` and `slope` for q times `scale`, except where the scale is 0. */
NN_KERNEL void nn_slope_model_predict(nn_slope_model *s, nn_lane scale) {
    nn_lane *q = s->is_network ? NN_ARRAY(&s->net, input) : NN_ARRAY(&s->linear, input);
    for (int32_t i = 0; i < s->linear.inputs; i++) q[i] = nn_bounded(scale * NN_ARRAY(s, past)[i]);
    const nn_lane prediction = s->is_network ? *nn_mlp_run(&s->net) : nn_rls_run(&s->linear);
    const nn_lane *slopes =
        s->is_network ? nn_mlp_slopes(&s->net, 0) : NN_ARRAY(&s->linear, weights);
    s->prediction = nn_select(scale > 0, nn_bounded(prediction), s->prediction);
    s->slope = nn_select(scale > 0, nn_bounded(slopes[s->output_lags]), s->slope);
}

/* One update towards y, on signals times `scale`; none where that is 0. A network skips an error
 * beyond `most`. */
NN_KERNEL void nn_slope_model_learn(nn_slope_model *s, nn_lane y, nn_lane scale, nn_real most) {
    nn_slope_model_predict(s, scale);
    const nn_lane error = nn_select(scale > 0, nn_flush(nn_bounded(scale * y - s->prediction)), 0);
    if (s->is_network) {
        *nn_mlp_error(&s->net) = nn_select(nn_abs(error) <= most, error, 0);
        nn_mlp_backward(&s->net);
        nn_mlp_step(&s->net, s->net.rate);
    } else {
        const nn_lane forgetting = s->linear.forgetting;
        s->linear.forgetting = nn_select(scale > 0, forgetting, 1);
        nn_rls_step(&s->linear, error);
        s->linear.forgetting = forgetting;
    }
}

static inline void nn_slope_model_unlearn(nn_slope_model *s) {
    nn_rls_clear(&s->linear);
    nn_mlp_clear(&s->net);
    for (int32_t i = 0; i < s->net.depth; i++) {
        nn_dense *to = nn_mlp_layer(&s->net, i);
        const nn_dense *from = nn_mlp_layer(&s->start, i);
        const size_t vectors =
            (size_t)(NN_MATRIX_BYTES(to->outputs, to->inputs, to->by_rows) / sizeof(nn_vec));
        for (size_t j = 0; j < vectors; j++) NN_VECS(to, weights)[j] = NN_VECS(from, weights)[j];
        for (int32_t j = 0; j < to->outputs; j++) NN_ARRAY(to, bias)[j] = NN_ARRAY(from, bias)[j];
    }
    s->prediction = s->slope = nn_each(0);
}

#endif
