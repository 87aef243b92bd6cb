/* A network that learns in a loop, with the weights that it started from: to go back to at a reset,
 * and to stay near. Gradients are gathered in its layers' steps, and then applied at once. */
#ifndef NN_SCHEMES_LEARNER_H
#define NN_SCHEMES_LEARNER_H

#include "../networks/mlp.h"

static inline int nn_learner_alike(const nn_mlp *net, const nn_mlp *start) {
    int alike = net->depth == start->depth;
    for (int32_t i = 0; alike && i < net->depth; i++) {
        const nn_dense *a = nn_mlp_layer(net, i), *b = nn_mlp_layer(start, i);
        alike = a->has_momentum && a->inputs == b->inputs && a->outputs == b->outputs;
    }
    return alike;
}

#define NN_LEARNER_FIELDS(X)                         \
    X(PART, net, nn_mlp)                             \
    X(PART, start, nn_mlp)                           \
    X(REQUIRE, nn_learner_alike(&s->net, &s->start), \
      "the network has momentum and the shape of its start")
NN_FIELDS(nn_learner, NN_LEARNER_FIELDS)

/* Moves each value by its step, to within `reach` of its start. The step is left as its momentum.
 */
NN_INLINE void nn_learner_move(nn_vec *values, nn_vec *steps, const nn_vec *start, int32_t length,
                               nn_real momentum, nn_real reach) {
    for (int32_t j = 0; j < length; j++) {
        values[j] = nn_vec_clamp(values[j] + steps[j], start[j] - reach, start[j] + reach);
        steps[j] = nn_vec_flush(momentum * nn_vec_clamp(steps[j], -reach, reach));
    }
}

/* Takes the step that has been gathered. A reach of 0 goes back to the start. */
NN_KERNEL void nn_learner_apply(nn_learner *s, nn_real reach) {
    for (int32_t i = 0; i < s->net.depth; i++) {
        nn_dense *layer = nn_mlp_layer(&s->net, i);
        const nn_dense *start = nn_mlp_layer(&s->start, i);
        nn_learner_move(NN_VECS(layer, weights), NN_VECS(layer, weight_steps),
                        NN_VECS(start, weights), (int32_t)nn_dense_weight_vectors(layer),
                        s->net.momentum, reach);
        nn_learner_move(NN_VECS(layer, bias), NN_VECS(layer, bias_steps), NN_VECS(start, bias),
                        NN_VECTORS(layer->outputs), s->net.momentum, reach);
    }
}

#endif
