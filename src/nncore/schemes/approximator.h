/* A network with one output that is either an RBF or an MLP, so that a scheme is written once for
 * both. It holds the network twice, as it is and as it started. Its sizes are is_rbf, then those of
 * each. */
#ifndef NN_SCHEMES_APPROXIMATOR_H
#define NN_SCHEMES_APPROXIMATOR_H

#include "../networks/mlp.h"
#include "../networks/rbf.h"

struct nn_approximator;
static inline int nn_approximator_is_sound(const struct nn_approximator *s);

#define NN_APPROXIMATOR_FIELDS(X)            \
    X(SIZE, is_rbf, 0, 1)                    \
    X(PARTS, rbf, nn_rbf, 2 * s->is_rbf)     \
    X(PARTS, mlp, nn_mlp, 2 - 2 * s->is_rbf) \
    X(REQUIRE, nn_approximator_is_sound(s),  \
      "the network has one output, and the shape of its start")
NN_FIELDS(nn_approximator, NN_APPROXIMATOR_FIELDS)

#define NN_RBF_OF(s) NN_AT(nn_rbf, s, rbf)
#define NN_MLP_OF(s) NN_AT(nn_mlp, s, mlp)

static inline int nn_approximator_is_sound(const nn_approximator *s) {
    if (s->is_rbf) {
        const nn_rbf *now = NN_RBF_OF(s);
        return now[0].inputs == now[1].inputs && now[0].units == now[1].units;
    }
    const nn_mlp *now = NN_MLP_OF(s);
    int same = now[0].depth == now[1].depth && now[0].inputs == now[1].inputs;
    for (int32_t i = 0; same && i < now->depth; i++)
        same = nn_mlp_layer(now, i)->outputs == nn_mlp_layer(now + 1, i)->outputs;
    return same && nn_mlp_outputs(now) == 1;
}

NN_INLINE int32_t nn_approximator_inputs(const nn_approximator *s) {
    return s->is_rbf ? NN_RBF_OF(s)->inputs : NN_MLP_OF(s)->inputs;
}

NN_INLINE nn_real *nn_approximator_input(nn_approximator *s) {
    return s->is_rbf ? NN_ARRAY(NN_RBF_OF(s), input) : NN_ARRAY(NN_MLP_OF(s), input);
}

NN_INLINE nn_real nn_approximator_run(nn_approximator *s) {
    return s->is_rbf ? nn_rbf_run(NN_RBF_OF(s)) : nn_mlp_run(NN_MLP_OF(s))[0];
}

/* The output for a first input followed by others. */
NN_INLINE nn_real nn_approximator_at(nn_approximator *s, nn_real first, const nn_real *others) {
    nn_real *z = nn_approximator_input(s);
    const int32_t count = nn_approximator_inputs(s);
    z[0] = first;
    for (int32_t i = 1; i < count; i++) z[i] = others[i - 1];
    return nn_approximator_run(s);
}

/* Makes an MLP's deltas those of a unit error at its output. */
NN_INLINE void nn_approximator_blame(nn_mlp *mlp) {
    /* A whole vector, as a load of one would have to wait for a store of less. */
    *(nn_vec *)nn_mlp_error(mlp) = nn_without_padding(nn_splat(NN_R(1)), 1);
    nn_mlp_backward(mlp);
}

/* The slope of the output with respect to the first input, at the last pass. It leaves an MLP
 * with the deltas of a unit error. */
NN_INLINE nn_real nn_approximator_slope(nn_approximator *s) {
    if (s->is_rbf) return nn_rbf_slope(NN_RBF_OF(s), 0);
    nn_approximator_blame(NN_MLP_OF(s));
    const nn_dense *first = nn_mlp_layer(NN_MLP_OF(s), 0);
    if (first->by_rows) return nn_mlp_input_error(NN_MLP_OF(s))[0];
    return nn_dot(NN_VECS(first, weights), NN_VECS(first, delta), NN_VECTORS(first->outputs));
}

NN_INLINE void nn_clamp_vectors(nn_vec *values, int32_t length, nn_real bound) {
    for (int32_t j = 0; j < length; j++) values[j] = nn_vec_clamp(values[j], -bound, bound);
}

NN_INLINE nn_real nn_total(const nn_vec *values, int32_t length) {
    nn_vec sum = values[0];
    for (int32_t j = 1; j < length; j++) sum += values[j];
    return nn_sum_units(sum);
}

#define NN_COPY_FIELD(to, from, name, count) \
    nn_copy_units(NN_VECS(to, name), NN_ARRAY(from, name), count)

/* Puts back the parameters that it started with. */
static inline void nn_approximator_forget(nn_approximator *s) {
    if (s->is_rbf) {
        nn_rbf *now = NN_RBF_OF(s);
        NN_COPY_FIELD(now, now + 1, weights, now->units);
        NN_COPY_FIELD(now, now + 1, widths, now->units);
        NN_COPY_FIELD(now, now + 1, centres, now->inputs * NN_VECTORS(now->units) * NN_UNITS);
        return;
    }
    for (int32_t i = 0; i < NN_MLP_OF(s)->depth; i++) {
        nn_dense *now = nn_mlp_layer(NN_MLP_OF(s), i), *start = nn_mlp_layer(NN_MLP_OF(s) + 1, i);
        NN_COPY_FIELD(now, start, weights, nn_dense_weight_vectors(now) * NN_UNITS);
        NN_COPY_FIELD(now, start, bias, now->outputs);
    }
}

/* Takes a share off the output everywhere, and gives what that takes off the last one. */
static inline nn_real nn_approximator_shrink(nn_approximator *s, nn_real share) {
    if (s->is_rbf) {
        nn_scale_vectors(NN_VECS(NN_RBF_OF(s), weights), NN_VECTORS(NN_RBF_OF(s)->units),
                         1 - share);
        return share * NN_RBF_OF(s)->output;
    }
    nn_dense *last = nn_mlp_last(NN_MLP_OF(s));
    nn_scale_vectors(NN_VECS(last, weights), nn_dense_weight_vectors(last), 1 - share);
    nn_scale_vectors(NN_VECS(last, bias), 1, 1 - share);
    return share * NN_ARRAY(last, out)[0];
}

/* Brings every weight within a bound. */
NN_KERNEL void nn_approximator_confine(nn_approximator *s, nn_real bound) {
    if (s->is_rbf) {
        nn_clamp_vectors(NN_VECS(NN_RBF_OF(s), weights), NN_VECTORS(NN_RBF_OF(s)->units), bound);
        return;
    }
    for (int32_t i = 0; i < NN_MLP_OF(s)->depth; i++) {
        nn_dense *layer = nn_mlp_layer(NN_MLP_OF(s), i);
        const int32_t units = NN_VECTORS(layer->outputs), all = nn_dense_weight_vectors(layer);
        nn_clamp_vectors(NN_VECS(layer, weights), all, bound);
        nn_clamp_vectors(NN_VECS(layer, bias), units, bound);
        nn_clamp_vectors(NN_VECS(layer, weight_steps), all * layer->has_momentum, bound);
        nn_clamp_vectors(NN_VECS(layer, bias_steps), units * layer->has_momentum, bound);
    }
}

/* Steps each parameter p by rate error dN/dp from the last pass, at the network's own rate.
 * `sloped` says that nn_approximator_slope has followed that pass. */
NN_INLINE void nn_approximator_descend(nn_approximator *s, nn_real error, int sloped) {
    if (s->is_rbf) {
        nn_rbf_step(NN_RBF_OF(s), NN_RBF_OF(s)->rate * error);
        return;
    }
    if (!sloped) nn_approximator_blame(NN_MLP_OF(s));
    nn_mlp_step(NN_MLP_OF(s), NN_MLP_OF(s)->rate * error);
    /* Only a diverging loop has such errors; its weights must still be finite. */
    if (NN_RARELY(!(nn_abs(error) < 1000))) nn_approximator_confine(s, NN_HUGE);
}

/* After nn_approximator_blame: the shortest step that moves an MLP's output by `change`. */
NN_INLINE void nn_approximator_shift_mlp(nn_mlp *mlp, nn_real change) {
    const nn_vec *x = NN_VECS(mlp, input);
    nn_real steepness = 0;
    for (int32_t i = 0; i < mlp->depth; i++) {
        const nn_dense *layer = nn_mlp_layer(mlp, i);
        const nn_vec *delta = NN_VECS(layer, delta);
        steepness += nn_dot(delta, delta, NN_VECTORS(layer->outputs)) *
                     (1 + nn_dot(x, x, NN_VECTORS(layer->inputs)));
        x = NN_VECS(layer, out);
    }
    nn_mlp_step(mlp, change / nn_max(steepness, 1));
}

/* Moves the output at the last input by `change`, whatever the network's size; less where no unit
 * of an RBF is near. Gives the move. */
NN_INLINE nn_real nn_approximator_shift(nn_approximator *s, nn_real change) {
    if (s->is_rbf) {
        nn_rbf *rbf = NN_RBF_OF(s);
        const nn_real cover =
            nn_dot(NN_VECS(rbf, hidden), NN_VECS(rbf, hidden), NN_VECTORS(rbf->units));
        const nn_real step = change / nn_max(cover, 1);
        nn_rbf_step(rbf, step);
        return step * cover;
    }
    nn_approximator_blame(NN_MLP_OF(s));
    nn_approximator_shift_mlp(NN_MLP_OF(s), change);
    return change;
}

#endif
