/* A Boltzmann machine, with states of 0 and 1; the visible units come first.
 *
 *   update   unit i turns on with probability 1 / (1 + exp(-n_i / T))
 *   anneal   from a random state, `sweeps` passes while T falls from `hot` to `temperature`,
 *            1/T rising in equal steps
 *   learn    w_ij += rate (<s_i s_j> held to the sample - <s_i s_j> running free);
 *            theta_i -= rate (the same for s_i)
 *
 * Each mean is over `sweeps` more passes after annealing. */
#ifndef NN_BOLTZMANN_H
#define NN_BOLTZMANN_H

#include "symmetric.h"

/* The moduli of L'Ecuyer's combined generator, whose state fits two saved integers. */
#define NN_FIRST_MODULUS 2147483563
#define NN_SECOND_MODULUS 2147483399

#define NN_BOLTZMANN_FIELDS(X)                                \
    X(PART, net, nn_symmetric)                                \
    X(SIZE, visible, 1, 4096)                                 \
    X(OPTION, sweeps, 20, 1, 10000)                           \
    X(SETTING, rate, 0.05, 0, 1e6)                            \
    X(SETTING, temperature, 1, NN_TINY, NN_HUGE)              \
    X(SETTING, hot, 10, NN_TINY, NN_HUGE)                     \
    X(INDEX, first_seed, NN_FIRST_MODULUS - 1)                \
    X(INDEX, second_seed, NN_SECOND_MODULUS - 1)              \
    X(ARRAY, held, SCRATCH, s->net.units)                     \
    X(MATRIX, counts, SCRATCH, s->net.units, s->net.units, 1) \
    X(REQUIRE, s->visible <= s->net.units, "the visible units are among the units")
NN_FIELDS(nn_boltzmann, NN_BOLTZMANN_FIELDS)

NN_INLINE int32_t nn_boltzmann_inputs(const nn_boltzmann *s) { return s->visible; }
NN_INLINE int32_t nn_boltzmann_outputs(const nn_boltzmann *s) { return s->visible; }

/* Uniform in (0, 1), on a grid that both precisions hold exactly. */
NN_INLINE nn_real nn_boltzmann_draw(nn_boltzmann *s) {
    s->first_seed = (int32_t)(40014 * ((uint64_t)s->first_seed + 1) % NN_FIRST_MODULUS) - 1;
    s->second_seed = (int32_t)(40692 * ((uint64_t)s->second_seed + 1) % NN_SECOND_MODULUS) - 1;
    const int32_t gap = s->first_seed - s->second_seed;
    return (NN_R((gap < 0 ? gap + (NN_FIRST_MODULUS - 1) : gap) >> 8) + NN_R(0.5)) * NN_R(0x1p-23);
}

static inline void nn_boltzmann_pass(nn_boltzmann *s, nn_real coldness) {
    for (int32_t i = 0; i < s->net.units; i++) {
        if (NN_ARRAY(s, held)[i] != 0) continue;
        const nn_real odds_against = nn_exp(-coldness * nn_symmetric_net(&s->net, i));
        NN_ARRAY(&s->net, state)[i] = NN_R(nn_boltzmann_draw(s) * (1 + odds_against) < 1);
    }
}

/* Holds the visible units to x, except where it is NaN or if it is NULL, and anneals the rest. */
static inline void nn_boltzmann_anneal(nn_boltzmann *s, const nn_real *x) {
    for (int32_t i = 0; i < s->net.units; i++) {
        const int held = x && i < s->visible && x[i] == x[i];
        NN_ARRAY(s, held)[i] = NN_R(held);
        *(NN_ARRAY(&s->net, state) + i) =
            held ? nn_clamp(x[i], 0, 1) : NN_R(nn_boltzmann_draw(s) < NN_R(0.5));
    }
    const nn_real first = 1 / s->hot, last = 1 / s->temperature;
    const nn_real step = (last - first) / NN_R(s->sweeps > 1 ? s->sweeps - 1 : 1);
    for (int32_t left = s->sweeps - 1; left >= 0; left--)
        nn_boltzmann_pass(s, last - NN_R(left) * step);
}

/* Anneals, then descends at T = 0 to the nearest minimum of the energy. */
static inline const nn_real *nn_boltzmann_forward(nn_boltzmann *s, const nn_real *x) {
    nn_boltzmann_anneal(s, x);
    nn_symmetric_settle(&s->net, 0, NN_ARRAY(s, held));
    return NN_ARRAY(&s->net, state);
}

/* The visible units at the end of `rows` separate annealings. */
static inline void nn_boltzmann_sample(nn_boltzmann *s, int64_t rows, nn_real *samples) {
    for (; rows > 0; rows--) {
        nn_boltzmann_anneal(s, NULL);
        for (int32_t i = 0; i < s->visible; i++) *samples++ = NN_ARRAY(&s->net, state)[i];
    }
}

static inline void nn_boltzmann_count(nn_boltzmann *s, const nn_real *x, nn_real sign) {
    nn_boltzmann_anneal(s, x);
    for (int32_t pass = 0; pass < s->sweeps; pass++) {
        nn_boltzmann_pass(s, 1 / s->temperature);
        nn_symmetric_add_products(&s->net, NN_VECS(s, counts), sign);
    }
}

/* Gives half the summed square of the differences between the two means, or NN_REFUSED unless each
 * value is 0 or 1. As s_i s_i = s_i, the diagonal of `counts` serves the thresholds. */
static inline nn_real nn_boltzmann_learn(nn_boltzmann *s, const nn_real *x, const nn_real *unused) {
    nn_symmetric *net = &s->net;
    (void)unused;
    for (int32_t i = 0; i < s->visible; i++) {
        if (x[i] == 0 || x[i] == 1) continue;
        net->faults += 1;
        return NN_REFUSED;
    }
    const int32_t vectors = net->units * NN_VECTORS(net->units);
    const nn_real sweeps = NN_R(s->sweeps), step = s->rate / sweeps;
    nn_vec *counts = NN_VECS(s, counts);
    for (int32_t j = 0; j < vectors; j++) counts[j] = nn_splat(NN_R(0));
    nn_boltzmann_count(s, x, 1);
    nn_boltzmann_count(s, NULL, -1);
    const nn_real cost = nn_dot(counts, counts, vectors) / (2 * sweeps * sweeps);
    for (int32_t i = 0; i < net->units; i++) {
        nn_real *own = NN_ARRAY(s, counts) + nn_symmetric_diagonal(net, i);
        NN_ARRAY(net, thresholds)[i] -= step * *own;
        *own = 0;
    }
    for (int32_t j = 0; j < vectors; j++) NN_VECS(net, weights)[j] += step * counts[j];
    return cost;
}

NN_UNTAUGHT_SWEEP(nn_boltzmann)
NN_PREDICT(nn_boltzmann)

#define NN_BOLTZMANN_VERBS(X, A)               \
    NN_UNTAUGHT_SWEEP_VERB(X, A, nn_boltzmann) \
    NN_PREDICT_VERB(X, A, nn_boltzmann)        \
    X(ACTION, nn_boltzmann_sample, A(COUNT, rows) A(OUT, samples, rows * s->visible))

NN_NETWORK(nn_boltzmann)
NN_VERBS(nn_boltzmann, NN_BOLTZMANN_VERBS)

#endif
