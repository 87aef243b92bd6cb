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

/* Sums are kept as the layer keeps its weights, followed by the biases. This counts vectors. */
NN_INLINE int64_t nn_dense_sum_vectors(const nn_dense *s) {
    return nn_dense_weight_vectors(s) + NN_VECTORS(s->outputs);
}

static inline int64_t nn_mlp_descent_work(const nn_mlp *s) {
    int64_t vectors = 0;
    for (int32_t i = 0; i < s->depth; i++) vectors += nn_dense_sum_vectors(nn_mlp_layer(s, i));
    return vectors * NN_WIDTH;
}

NN_INLINE void nn_dense_add_descent(const nn_dense *s, const nn_vec *x, nn_vec *sums) {
    const int32_t length = NN_VECTORS(s->outputs);
    if (s->by_rows) {
        nn_step_lines(sums, NULL, NN_ARRAY(s, delta), x, s->outputs, NN_VECTORS(s->inputs), 1, 0);
    } else {
        nn_step_lines(sums, NULL, (const nn_real *)x, NN_VECS(s, delta), s->inputs, length, 1, 0);
    }
    sums += nn_dense_weight_vectors(s);
    for (int32_t j = 0; s->has_bias && j < length; j++) sums[j] += NN_VECS(s, delta)[j];
}

/* Adds to `descent` minus the gradient of |target - output|^2 / 2, summed over the rows.
 * `work` is zeroed and aligned to NN_ALIGN. */
static inline void nn_mlp_descent(nn_mlp *s, int64_t rows, const nn_real *x, const nn_real *targets,
                                  nn_real *descent, nn_real *work) {
    const int32_t outputs = nn_mlp_outputs(s);
    nn_vec *error = (nn_vec *)nn_mlp_error(s);
    for (; rows > 0; rows--, x += s->inputs, targets += outputs) {
        const nn_vec *output = (const nn_vec *)nn_mlp_forward(s, x), *below = NN_VECS(s, input);
        nn_copy_units(error, targets, outputs);
        for (int32_t j = 0; j < NN_VECTORS(outputs); j++) error[j] -= output[j];
        nn_mlp_backward(s);
        nn_vec *sums = (nn_vec *)work;
        for (nn_dense *layer = nn_mlp_layer(s, 0); layer <= nn_mlp_last(s); layer++) {
            nn_dense_add_descent(layer, below, sums);
            below = NN_VECS(layer, out);
            sums += nn_dense_sum_vectors(layer);
        }
    }
    for (nn_dense *layer = nn_mlp_layer(s, 0); layer <= nn_mlp_last(s); layer++) {
        const ptrdiff_t per_input = nn_dense_input_stride(layer);
        for (int32_t j = 0; j < layer->outputs; j++) {
            const nn_real *sums = work + j * nn_dense_output_stride(layer);
            for (int32_t i = 0; i < layer->inputs; i++) *descent++ += sums[i * per_input];
            *descent++ += work[nn_dense_weight_vectors(layer) * NN_WIDTH + j];
        }
        work += nn_dense_sum_vectors(layer) * NN_WIDTH;
    }
}

#define NN_MLP_TRAINING_VERBS(X, A)                                                      \
    X(ACTION, nn_mlp_assign, A(IN, parameters, nn_mlp_parameters(s)))                    \
    X(ACTION, nn_mlp_sensitivities,                                                      \
      A(COUNT, rows) A(IN, x, rows * s->inputs)                                          \
          A(OUT, slopes, nn_mlp_outputs(s) * rows * nn_mlp_parameters(s)))               \
    X(ACTION, nn_mlp_descent,                                                            \
      A(COUNT, rows) A(IN, x, rows * s->inputs) A(IN, targets, nn_mlp_outputs(s) * rows) \
          A(OUT, descent, nn_mlp_parameters(s)) A(WORK, work, nn_mlp_descent_work(s)))

#endif
