/* What a batch optimiser needs of the MLP. Included by mlp.h.
 * The parameters form one vector: layer by layer, each unit's weights and then its bias. */
#ifndef NN_MLP_TRAINING_H
#define NN_MLP_TRAINING_H

static inline int64_t nn_mlp_parameters(const nn_mlp *s) {
    int64_t count = 0;
    for (const nn_dense *layer = nn_mlp_layer(s, 0); layer <= nn_mlp_last(s); layer++)
        count += (int64_t)layer->outputs * (layer->inputs + 1);
    return count;
}

static inline void nn_mlp_assign(nn_mlp *s, const nn_real *parameters) {
    for (nn_dense *layer = nn_mlp_layer(s, 0); layer <= nn_mlp_last(s); layer++) {
        const ptrdiff_t per_input = nn_dense_input_stride(layer);
        for (int32_t j = 0; j < layer->outputs; j++) {
            nn_real *weights = NN_ARRAY(layer, weights) + j * nn_dense_output_stride(layer);
            for (int32_t i = 0; i < layer->inputs; i++) weights[i * per_input] = *parameters++;
            NN_ARRAY(layer, bias)[j] = *parameters++;
        }
    }
}

/* For each row and each output, the slope of that output with respect to every parameter. */
static inline void nn_mlp_sensitivities(nn_mlp *s, int64_t rows, const nn_real *x,
                                        nn_real *slopes) {
    const int32_t outputs = nn_mlp_outputs(s);
    for (; rows > 0; rows--, x += s->inputs) {
        nn_mlp_forward(s, x);
        for (int32_t output = 0; output < outputs; output++) {
            for (int32_t j = 0; j < outputs; j++) nn_mlp_error(s)[j] = NN_R(j == output);
            nn_mlp_backward(s);
            const nn_real *below = x;
            for (nn_dense *layer = nn_mlp_layer(s, 0); layer <= nn_mlp_last(s); layer++) {
                for (int32_t j = 0; j < layer->outputs; j++) {
                    const nn_real delta = NN_ARRAY(layer, delta)[j];
                    for (int32_t i = 0; i < layer->inputs; i++) *slopes++ = delta * below[i];
                    *slopes++ = layer->has_bias ? delta : 0;
                }
                below = NN_ARRAY(layer, out);
            }
        }
    }
}

/* Adds to `descent` minus the gradient of |target - output|^2 / 2, summed over the rows.
 * `work` is aligned to NN_ALIGN. */
static inline void nn_mlp_descent(nn_mlp *s, int64_t rows, const nn_real *x, const nn_real *targets,
                                  nn_real *descent, nn_real *work) {
    const int32_t outputs = nn_mlp_outputs(s);
    for (; rows > 0; rows -= NN_TILE_ROWS) {
        const nn_tile_size size = nn_next_tile(rows);
        nn_tile_load((nn_vec *)work, size, x, s->inputs, s->inputs);
        nn_vec *delta = nn_mlp_tile_forward(s, (nn_vec *)work, size.vectors);
        const nn_vec *output = delta + outputs * size.vectors;
        for (int32_t j = 0, at = 0; j < outputs; j++) {
            for (int t = 0, row = 0; t < size.vectors; t++, at++, row += NN_WIDTH) {
                const nn_vec error =
                    nn_vec_gather(targets + j, row, size.rows, outputs) - output[at];
                delta[at] *= nn_vec_select(nn_vec_positions() < NN_R(size.rows - row), error, 0);
            }
        }
        nn_mlp_tile_backward(s, delta, size.vectors, descent + nn_mlp_parameters(s));
        x += size.rows * s->inputs, targets += size.rows * outputs;
    }
}

#define NN_MLP_TRAINING_VERBS(X, A)                                                      \
    X(ACTION, nn_mlp_assign, A(IN, parameters, nn_mlp_parameters(s)))                    \
    X(ACTION, nn_mlp_sensitivities,                                                      \
      A(COUNT, rows) A(IN, x, rows * s->inputs)                                          \
          A(OUT, slopes, nn_mlp_outputs(s) * rows * nn_mlp_parameters(s)))               \
    X(ACTION, nn_mlp_descent,                                                            \
      A(COUNT, rows) A(IN, x, rows * s->inputs) A(IN, targets, nn_mlp_outputs(s) * rows) \
          A(OUT, descent, nn_mlp_parameters(s)) A(WORK, work, nn_mlp_signals(s) * NN_TILE_ROWS))

#endif
