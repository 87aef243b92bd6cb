/* Direct inverse control, learnt online. With n output lags, m input lags and delay 1,
 *
 *   X(k) = [y(k+1), y(k) .. y(k-n+1), u(k-1) .. u(k-m)]
 *
 * Each sample the network trains on (X(k-1), u(k-1)) and the rows before it (window.h). The
 * textbook law is then u(k) = N(X(k)), with r(k+1) in place of y(k+1).
 *
 * The guarded law works on standardised signals, where the plant is roughly y(k+1) = y(k) + slope
 * u(k). The network adds to that rough inverse, and sees the outputs as differences over `slope`:
 *
 *   V(X) = (y(k+1) - y(k)) / slope + N(X)
 *   d += haste feedback (u(k-1) - boldness V(X(k-1)) - d)    what the inverse lacks, such as a load
 *   rise = r(k+1) - r(k) + feedback (r(k) - y(k))            the change of y to ask for
 *   u(k) = d + boldness (V(X(k) with no rise) + G rise / slope)
 *
 * G is the inverse's secant over the rise, held within a factor NN_INVERSE_BOUND of 1, so u always
 * pushes the right way. Rows count only while r moves: what noise and loads do to a loop at rest
 * would teach the network the controller, not the plant. `boldness` and `haste` are 1 until the
 * loop oscillates (restraint.h), as it does with dead time. `haste` also slows the learning. */
#ifndef NN_SCHEMES_DIRECT_INVERSE_H
#define NN_SCHEMES_DIRECT_INVERSE_H

#include "../base/controller.h"
#include "restraint.h"
#include "signals.h"
#include "window.h"

/* ys is y(k-n) .. y(k) and us is u(k-1-m) .. u(k-1), once sample k has been read. */
#define NN_INVERSE_ROWS_FIELDS(X)                                           \
    X(PART, port, nn_port)                                                  \
    X(SIZE, output_lags, 1, NN_MOST_LAGS)                                   \
    X(SIZE, input_lags, 0, NN_MOST_LAGS)                                    \
    X(PART, window, nn_window)                                              \
    X(STATE, started, 0)                                                    \
    X(STATE, feedforward, 0)                                                \
    X(ARRAY, ys, STATE, s->output_lags + 1)                                 \
    X(ARRAY, us, STATE, s->input_lags + 1)                                  \
    X(REQUIRE,                                                              \
      s->window.learner.net.inputs == 1 + s->output_lags + s->input_lags && \
          nn_mlp_outputs(&s->window.learner.net) == 1,                      \
      "the network takes X and gives one output")
NN_FIELDS(nn_inverse_rows, NN_INVERSE_ROWS_FIELDS)

NN_INLINE void nn_inverse_rows_read(nn_inverse_rows *s, nn_real y, nn_real u) {
    nn_timeline_push(NN_ARRAY(s, ys), s->output_lags + 1, y);
    nn_timeline_push(NN_ARRAY(s, us), s->input_lags + 1, u);
}

/* Writes X(k - age), for an age of 0 or 1, with `next` as its first value. */
NN_INLINE void nn_inverse_rows_write(const nn_inverse_rows *s, int age, nn_real next, nn_real *x) {
    *x++ = next;
    for (int32_t i = 0; i < s->output_lags; i++) *x++ = NN_ARRAY(s, ys)[s->output_lags - age - i];
    for (int32_t i = 0; i < s->input_lags; i++) *x++ = NN_ARRAY(s, us)[s->input_lags - age - i];
}

/* The rest of a controller T that holds an nn_inverse_rows named `past`. */
#define NN_INVERSE_FAMILY(T)                                                                   \
    static inline void T##_refresh(T *s) { nn_port_emit(&s->past.port, s->past.port.output); } \
    static inline void T##_reset(T *s) {                                                       \
        T##_clear(s);                                                                          \
        nn_learner_apply(&s->past.window.learner, 0);                                          \
    }

#define NN_INVERSE_TEXTBOOK_FIELDS(X) X(PART, past, nn_inverse_rows)
NN_FIELDS(nn_inverse_textbook, NN_INVERSE_TEXTBOOK_FIELDS)

NN_INLINE nn_lane nn_inverse_textbook_update(nn_inverse_textbook *s, nn_sample in) {
    nn_inverse_rows *past = &s->past;
    nn_mlp *net = &past->window.learner.net;
    const nn_real applied = past->port.output - past->feedforward;
    nn_inverse_rows_read(past, in.y, applied);
    if (past->started && past->port.learning > 0) {
        nn_inverse_rows_write(past, 1, in.y, nn_window_add(&past->window, applied));
        nn_window_train(&past->window, net->rate);
    }
    past->started = 1;
    past->feedforward = in.feedforward;
    nn_inverse_rows_write(past, 0, in.r, NN_ARRAY(net, input));
    return nn_port_emit(&past->port, *nn_mlp_run(net) + in.feedforward);
}

static inline void nn_inverse_textbook_follow(nn_inverse_textbook *s, nn_lane u) {
    nn_port_emit(&s->past.port, u);
}

NN_INVERSE_FAMILY(nn_inverse_textbook)
NN_CONTROLLER(nn_inverse_textbook, past.port)

#define NN_INVERSE_BOUND NN_R(4)
/* Rows are learnt from only if every standardised value is within this. */
#define NN_INVERSE_TRUST NN_R(4)

/* `motion` is the recent change of r, fading. */
#define NN_DIRECT_INVERSE_FIELDS(X)         \
    X(PART, past, nn_inverse_rows)          \
    X(PART, restraint, nn_restraint)        \
    X(PART, u_scale, nn_scale)              \
    X(PART, y_scale, nn_scale)              \
    X(SETTING, slope, 1, -NN_HUGE, NN_HUGE) \
    X(SETTING, feedback, 0.4, NN_TINY, 1)   \
    X(STATE, disturbance, 0)                \
    X(STATE, motion, 0)                     \
    X(STATE, last_r, 0)
NN_FIELDS(nn_direct_inverse, NN_DIRECT_INVERSE_FIELDS)

/* X(k - age) for the guarded law: the rise, the newest y, then older values as differences. */
NN_INLINE void nn_direct_inverse_write(const nn_direct_inverse *s, int age, nn_real rise,
                                       nn_real *x) {
    nn_inverse_rows_write(&s->past, age, nn_near(rise / s->slope), x);
    for (int32_t i = s->past.output_lags; i > 1; i--) x[i] = nn_near((x[i - 1] - x[i]) / s->slope);
}

NN_INLINE nn_real nn_direct_inverse_of(nn_direct_inverse *s, int age, nn_real rise) {
    nn_mlp *net = &s->past.window.learner.net;
    nn_direct_inverse_write(s, age, rise, NN_ARRAY(net, input));
    return *NN_ARRAY(net, input) + *nn_mlp_run(net);
}

/* Learns from X(k-1), which the network's input holds. */
NN_INLINE void nn_direct_inverse_learn(nn_direct_inverse *s, nn_real applied) {
    nn_window *window = &s->past.window;
    nn_mlp *net = &window->learner.net;
    const nn_real *x = NN_ARRAY(net, input);
    int trusted = nn_abs(applied) <= NN_INVERSE_TRUST;
    for (int32_t i = 0; i < net->inputs; i++) trusted &= nn_abs(x[i]) <= NN_INVERSE_TRUST;
    if (!trusted) return;
    /* With its haste whole, the loop was only too bold, and the network may make up for that. */
    const nn_real target = NN_RARELY(s->restraint.boldness < 1) && s->restraint.haste == 1
                               ? applied / s->restraint.boldness
                               : applied;
    nn_real *row = nn_window_add(window, target - x[0]);
    for (int32_t i = 0; i < net->inputs; i++) row[i] = x[i];
    nn_window_train(window, s->restraint.haste * net->rate);
}

NN_INLINE nn_lane nn_direct_inverse_update(nn_direct_inverse *s, nn_sample in) {
    nn_inverse_rows *past = &s->past;
    const nn_real own = past->port.output - past->feedforward,
                  applied = nn_scale_in(&s->u_scale, own);
    const nn_real y = nn_scale_in(&s->y_scale, in.y), r = nn_scale_in(&s->y_scale, in.r);
    const int first = !past->started;
    if (NN_RARELY(first)) {
        nn_timeline_fill(NN_ARRAY(past, ys), past->output_lags + 1, y);
        nn_timeline_fill(NN_ARRAY(past, us), past->input_lags + 1, applied);
        past->started = 1;
    }
    nn_inverse_rows_read(past, y, applied);
    const nn_real risen = y - NN_ARRAY(past, ys)[past->output_lags - 1];
    const nn_real boldness = s->restraint.boldness;
    const nn_real lacking = applied - boldness * nn_direct_inverse_of(s, 1, risen);
    s->disturbance = nn_near(first ? lacking
                                   : s->disturbance + s->restraint.haste * s->feedback *
                                                          (lacking - s->disturbance));
    const int awake = past->port.learning > 0,
              moving = s->motion > nn_max(NN_R(0.003), s->restraint.noise);
    if (awake && moving) {
        nn_direct_inverse_learn(s, applied);
        /* What the network has just taken on is no longer lacking. */
        s->disturbance = nn_near(s->disturbance + applied -
                                 boldness * nn_direct_inverse_of(s, 1, risen) - lacking);
    }

    const nn_real wanted = first ? y : s->last_r, change = r - wanted;
    if (awake) nn_restraint_watch(&s->restraint, wanted, y, 1 / nn_abs(s->slope), moving);
    s->last_r = r;
    s->motion = nn_flush(nn_max(nn_min(nn_abs(change), 1), s->motion * (1 - s->feedback)));
    const nn_real rise = change + s->feedback * (wanted - y), rough = nn_near(rise / s->slope);
    const nn_real resting = nn_direct_inverse_of(s, 0, 0),
                  push = nn_direct_inverse_of(s, 0, rise) - resting;
    const nn_real least = rough / NN_INVERSE_BOUND, most = rough * NN_INVERSE_BOUND;
    const nn_real u =
        s->disturbance + boldness * resting +
        s->restraint.boldness * nn_clamp(push, nn_min(least, most), nn_max(least, most));
    /* A change of boldness gives no bump. */
    s->disturbance += (boldness - s->restraint.boldness) * resting;
    past->feedforward = in.feedforward;
    return nn_port_emit(&past->port,
                        nn_scale_moved(&s->u_scale, own, u - applied) + in.feedforward);
}

static inline void nn_direct_inverse_follow(nn_direct_inverse *s, nn_lane u) {
    if (u != s->past.port.output) nn_restraint_excuse(&s->restraint);
    nn_port_emit(&s->past.port, u);
}

NN_INVERSE_FAMILY(nn_direct_inverse)
NN_CONTROLLER(nn_direct_inverse, past.port)

#endif
