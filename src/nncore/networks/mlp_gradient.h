/* The MLP's gradient, summed over a tile of rows (mlp_batch.h). Included by mlp.h.
 *
 * Its work space holds tiles of the input, then of each layer's slopes F' and outputs. The caller
 * multiplies the last layer's slopes by its errors; going back, all the slopes become deltas. */
#ifndef NN_MLP_GRADIENT_H
#define NN_MLP_GRADIENT_H

/* The work space has NN_TILE vectors for each of these. */
static inline int64_t nn_mlp_signals(const nn_mlp *s) {
    int64_t count = s->inputs;
    for (int32_t i = 0; i < s->depth; i++) count += 2 * nn_mlp_layer(s, i)->outputs;
    return count;
}

/* Runs the input tile at `work`. Gives the last layer's slopes, which its outputs follow. */
NN_KERNEL nn_vec *nn_mlp_tile_forward(const nn_mlp *s, nn_vec *work, int vectors) {
    const nn_vec *x = work;
    nn_vec *slopes = work + s->inputs * vectors;
    for (const nn_dense *layer = nn_mlp_layer(s, 0);; layer++) {
        const int32_t length = layer->outputs * vectors, kind = layer->activation;
        const nn_real a = layer->steepness;
        nn_vec *out = slopes + length;
        nn_dense_tile_net(layer, slopes, x, vectors);
        nn_dense_activate(layer, out, slopes, length);
        for (int32_t j = 0; j < length; j++)
            slopes[j] = nn_activation_slope(kind, a, slopes[j], out[j]);
        if (layer == nn_mlp_last(s)) return slopes;
        x = out, slopes = out + length;
    }
}

/* Where a layer's gradient is summed. */
typedef struct {
    nn_real *weights, *bias;
    ptrdiff_t per_input, per_output, per_bias;
} nn_gradient_sums;

NN_INLINE void nn_dense_tile_gather(const nn_dense *s, nn_gradient_sums to, const nn_vec *x,
                                    const nn_vec *delta, const int vectors) {
    const int32_t inputs = s->inputs;
    for (int32_t j = 0; j < s->outputs; j++, delta += vectors) {
        nn_vec own[NN_TILE], total = delta[0];
        NN_UNROLL
        for (int t = 0; t < vectors; t++) own[t] = delta[t];
        NN_UNROLL
        for (int t = 1; t < vectors; t++) total += own[t];
        if (s->has_bias) to.bias[j * to.per_bias] += nn_sum_units(total);
        nn_real *sum = to.weights + j * to.per_output;
        for (int32_t i = 0; i < inputs; i++, sum += to.per_input) {
            total = own[0] * x[i * vectors];
            NN_UNROLL
            for (int t = 1; t < vectors; t++) total += own[t] * x[i * vectors + t];
            *sum += nn_sum_units(total);
        }
    }
}

/* From the last layer's deltas, adds delta x^T and delta to every layer's previous steps; or, if
 * `flat_end` is given, to the vector of parameters (mlp_training.h) that ends there. */
NN_KERNEL void nn_mlp_tile_backward(nn_mlp *s, nn_vec *delta, int vectors, nn_real *flat_end) {
    for (nn_dense *layer = nn_mlp_last(s);; layer--) {
        const int32_t inputs = layer->inputs;
        nn_vec *x = delta - inputs * vectors;
        nn_gradient_sums to = {NN_ARRAY(layer, weight_steps), NN_ARRAY(layer, bias_steps),
                               nn_dense_input_stride(layer), nn_dense_output_stride(layer), 1};
        if (flat_end) {
            flat_end -= (ptrdiff_t)layer->outputs * (inputs + 1);
            const nn_gradient_sums flat = {flat_end, flat_end + inputs, 1, inputs + 1, inputs + 1};
            to = flat;
        }
        if (vectors > 1)
            nn_dense_tile_gather(layer, to, x, delta, NN_TILE);
        else
            nn_dense_tile_gather(layer, to, x, delta, 1);
        if (layer == nn_mlp_layer(s, 0)) return;
        nn_dense_tile_back(layer, x - inputs * vectors, delta, vectors);
        delta = x - inputs * vectors;
    }
}

#endif
