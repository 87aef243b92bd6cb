/* Specialised learning and the two multi-network schemes, guarded, in the units of online.h.
 *
 *   u = offset + N(z) + feedback boldness (aim(k+1) - y) / J
 *   z = [aim(k+1), move / (|move| + 0.05), move, last move];   an RBF takes the first two
 *
 * N sees only the aim, so nothing that it learns can make the loop unstable. It should have given
 * offset + boldness e / J more than it did, and takes a share of that over from the offset.
 *
 * The slope J is given, or comes from a model on past = [y(k-1), dy(k-1)]:
 *
 *   forward   dy(k) = slope u(k-1) + M([u(k-1), past, u(k-2)]);   J = slope + dM/du
 *   inverse   u(k-1) = dy(k) / slope + V([dy(k), past]);    1 / J = 1 / slope + dV/d(dy)
 *
 * A learnt J stays within a factor of 16 of `slope`. */
#ifndef NN_SCHEMES_SPECIALISED_H
#define NN_SCHEMES_SPECIALISED_H

#include "specialised_textbook.h"

#define NN_SPECIALISED_FIELDS(X)                                                                \
    X(PART, loop, nn_online)                                                                    \
    X(SIZE, teacher, 0, NN_BY_INVERSE_MODEL)                                                    \
    X(PART, network, nn_approximator)                                                           \
    X(PARTS, model, nn_approximator, s->teacher >= NN_BY_FORWARD_MODEL)                         \
    X(STATE, reach, 1 / s->loop.slope)                                                          \
    X(STATE, move, 0)                                                                           \
    X(TUPLE, past, STATE, 3)                                                                    \
    X(INDEX, lessons, 16)                                                                       \
    X(REQUIRE, nn_approximator_inputs(&s->network) <= 4, "the network has at most four inputs") \
    X(REQUIRE,                                                                                  \
      s->teacher < NN_BY_FORWARD_MODEL ||                                                       \
          (!NN_AT(nn_approximator, s, model)->is_rbf &&                                         \
           nn_approximator_inputs(NN_AT(nn_approximator, s, model)) == 4),                      \
      "the model is an MLP with four inputs")
NN_FIELDS(nn_specialised, NN_SPECIALISED_FIELDS)

/* Teaches the model the last sample, and brings `reach`, which is 1 / J, towards what it says. */
static inline void nn_specialised_identify(nn_specialised *s, nn_real dy) {
    nn_approximator *model = NN_AT(nn_approximator, s, model);
    const int forward = s->teacher == NN_BY_FORWARD_MODEL;
    const nn_real cause = forward ? s->loop.u : dy, effect = forward ? dy : s->loop.u;
    const nn_real prior = forward ? s->loop.slope : 1 / s->loop.slope;
    const nn_real miss = effect - prior * cause - nn_approximator_at(model, cause, s->past);
    const nn_real slope = prior + nn_approximator_slope(model);
    nn_approximator_shift_mlp(NN_MLP_OF(model), nn_flush(nn_within(miss, 1) / 2));
    if (!s->lessons) nn_approximator_confine(model, NN_ONLINE_WEIGHT);
    const nn_real start = 1 / s->loop.slope;
    const nn_real reach = forward ? 1 / nn_max(slope, prior / 16) : slope;
    s->reach += (nn_clamp(reach, start / 16, 16 * start) - s->reach) / 4;
}

NN_INLINE nn_real nn_specialised_update(nn_specialised *s, nn_sample in) {
    nn_online *loop = &s->loop;
    const nn_online_sample now = nn_online_sense(loop, in, s->reach);
    if (s->teacher >= NN_BY_FORWARD_MODEL) {
        if (now.learns) nn_specialised_identify(s, now.dy);
        s->past[0] = now.y;
        s->past[1] = now.dy;
        /* Given the input before, an inverse model would learn only that u changes slowly. */
        s->past[2] = s->teacher == NN_BY_FORWARD_MODEL ? loop->u : 0;
    }
    if (now.learns) s->lessons = (s->lessons + 1) % 16;
    if (loop->excess * now.e <= 0) {
        if (now.learns) {
            const nn_real lack =
                nn_within(loop->offset + loop->restraint.boldness * s->reach * now.e, 2);
            const nn_real share = loop->rate * loop->restraint.boldness * loop->restraint.haste;
            loop->offset -= nn_approximator_shift(&s->network, nn_flush(share * lack));
        }
        loop->offset += nn_restraint_integral(&loop->restraint) * s->reach * now.e;
    }
    if (NN_RARELY(now.backed_off)) loop->offset += nn_approximator_shrink(&s->network, NN_R(0.5));
    if (now.learns && !s->lessons) {
        /* A plant that cost the loop its haste lags so much that the gradient can point the wrong
         * way. A leak stops the drift. */
        const nn_real haste = loop->restraint.haste;
        const nn_real leak =
            haste < 1 ? 4 * loop->rate * loop->restraint.boldness * haste * nn_abs(now.e) : 0;
        loop->offset += nn_approximator_shrink(&s->network, nn_min(leak, NN_R(0.25)));
        nn_approximator_confine(&s->network, NN_ONLINE_WEIGHT);
    }

    const nn_real others[3] = {now.move / (nn_abs(now.move) + NN_R(0.05)), now.move, s->move};
    s->move = now.move;
    const nn_real feedback =
        NN_FEEDBACK_SHARE * loop->restraint.boldness * s->reach * (now.e + now.move);
    return nn_online_act(loop, nn_approximator_at(&s->network, loop->aim, others) + feedback,
                         in.feedforward);
}

static inline void nn_specialised_follow(nn_specialised *s, nn_real u) {
    nn_online_follow(&s->loop, u);
}

static inline void nn_specialised_forget(nn_specialised *s) {
    nn_approximator_forget(&s->network);
    if (s->teacher >= NN_BY_FORWARD_MODEL) nn_approximator_forget(NN_AT(nn_approximator, s, model));
}

NN_SCHEME(nn_specialised, loop.port)
NN_CONTROLLER(nn_specialised, loop.port)

#endif
