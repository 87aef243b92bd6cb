/* What a network needs to learn a gain schedule: the operating point, and lessons.
 *
 * A lesson is the relative change wanted in each gain at the present operating point. A load gives
 * one at once. A setpoint step gives one when it has settled, from two measures:
 *
 *   pace      width / top of its swing, against the ratio of a well-tuned loop: for all three gains
 *   integral  the part of the error's integral that is left of its highest value: for ki
 *
 * Lower gains may suit the steps and still lose more on the loads, so a step's lesson to lower them
 * counts only as far as the step's error outweighs that of a recent load. */
#ifndef NN_PID_SCHEDULE_H
#define NN_PID_SCHEDULE_H

#include "supervisor.h"

/* The pace and the integral left that give about the least absolute error. */
#define NN_BEST_PACE NN_R(1.6)
#define NN_BEST_INTEGRAL_LEFT NN_R(0.9)

/* A step has settled after this many widths. */
#define NN_STEP_SETTLES 6

/* The part of a step's or a load's misfit that one lesson corrects. */
#define NN_STEP_RATE NN_R(0.7)
#define NN_LOAD_RATE NN_R(0.15)

/* Bounds on the factor of ki, relative to that of kp. */
#define NN_LEAST_MIX NN_R(0.75)
#define NN_MOST_MIX NN_R(1.5)

/* Setpoints span `range`, which starts as start_range and grows with each step that is learnt from.
 * `direction` is that of the step under review, or 0. */
#define NN_SCHEDULE_FIELDS(X)               \
    X(TUPLE, start_range, SETTING, 2)       \
    X(SETTING, rate, 1, 0, 2)               \
    X(SETTING, when_frozen, 0, 0, 1)        \
    X(TUPLE, range, STATE, 2)               \
    X(STATE, direction, 0)                  \
    X(STATE, integral, 0)                   \
    X(STATE, most_integral, 0)              \
    X(STATE, since_step, 0)                 \
    X(STATE, settling_time, 0)              \
    X(STATE, pace_lesson, 0)                \
    X(STATE, may_raise, 0)                  \
    X(STATE, may_lower, 0)                  \
    X(STATE, load_error, 0)
NN_FIELDS(nn_schedule, NN_SCHEDULE_FIELDS)

/* From a network's output in [-1, 1] to a factor in [0.2, 3.2], nearly as exp(4/3 output) would. */
NN_INLINE nn_lane nn_schedule_factor(nn_lane output) {
    const nn_lane root = 1 + output * NN_R(1.0 / 3), square = root * root;
    return square * square;
}

/* Where x lies between low and high, from -1 to 1; 0 while they are equal. */
NN_INLINE nn_lane nn_position(nn_lane x, nn_lane low, nn_lane high) {
    return nn_select(high > low, nn_clamp(((x - low) - (high - x)) / (high - low), -1, 1), 0);
}

/* Whether the gains follow the operating point. */
NN_INLINE nn_mask nn_schedule_runs(const nn_schedule *s, const nn_loop *loop) {
    return loop->port.learning + s->when_frozen > 0;
}

NN_INLINE void nn_schedule_extend(nn_schedule *s, nn_turn turn) {
    s->integral = nn_bounded(s->integral + s->direction * turn.e * turn.dt);
    s->most_integral = nn_max(s->most_integral, s->integral);
}

/* Takes in a step that was followed. A range that dwarfs it came from wild samples, and is dropped. */
NN_INLINE void nn_schedule_widen(nn_schedule *s, const nn_swing *swing, nn_lane r, nn_mask followed) {
    const nn_lane from = nn_bounded(r - swing->side * swing->step);
    const nn_lane low = nn_min(r, from), high = nn_max(r, from), span = s->range[1] - s->range[0];
    const nn_mask kept = (span > 0) & (span < NN_R(1e4) * swing->step);
    s->range[0] = nn_select(followed, nn_select(kept, nn_min(s->range[0], low), low), s->range[0]);
    s->range[1] = nn_select(followed, nn_select(kept, nn_max(s->range[1], high), high), s->range[1]);
}

/* Opens the review of a step whose swing has ended. */
NN_INLINE void nn_schedule_note_step(nn_schedule *s, const nn_swing *swing, const nn_loop *loop,
                                     nn_turn turn, nn_verdict v) {
    const nn_mask followed = v.step & nn_not(v.lingered | turn.stepped) & (swing->started > 0);
    const nn_lane best = NN_BEST_PACE * swing->top, error = v.peak * swing->width;
    s->pace_lesson = nn_select(followed, 2 * (swing->width - best) / (swing->width + best), s->pace_lesson);
    s->settling_time = nn_select(followed, nn_bounded(NN_STEP_SETTLES * swing->width), s->settling_time);
    s->may_raise = nn_select(followed, nn_one_if(v.free), s->may_raise);
    s->may_lower = nn_select(followed, nn_clamp(1 - s->load_error / error, 0, 1), s->may_lower);
    s->load_error = nn_flush(s->load_error * nn_select(followed, NN_R(0.5), 1));
    s->direction = nn_select(turn.ends & (swing->step > 0) & nn_not(followed), 0, s->direction);
    nn_schedule_widen(s, swing, loop->r, followed);
}

NN_INLINE nn_lane nn_schedule_temper(const nn_schedule *s, nn_lane misfit) {
    const nn_lane lesson = NN_STEP_RATE * nn_clamp(misfit, NN_R(-0.5), NN_R(0.7));
    return lesson * nn_select(lesson > 0, s->may_raise, s->may_lower);
}

/* Fills `lessons` from the swing that has ended, before nn_supervisor_resume. Tells where there are any. */
NN_INLINE nn_mask nn_schedule_teach(nn_schedule *s, const nn_swing *swing, const nn_loop *loop,
                                    nn_turn turn, nn_verdict v, const nn_lane factors[3],
                                    nn_lane lessons[3]) {
    nn_schedule_note_step(s, swing, loop, turn, v);
    s->since_step = nn_bounded(s->since_step + nn_select(turn.ends, swing->age, 0));
    const nn_mask settled = turn.ends & (s->since_step > s->settling_time);
    const nn_mask disturbed = settled & v.clear & (swing->step == 0) & nn_not(v.regular);
    s->load_error = nn_select(disturbed, nn_max(s->load_error, nn_bounded(v.peak * swing->width)),
                              s->load_error);

    const nn_mask reviewed = (s->direction != 0) & (settled | turn.stepped) & (loop->port.learning > 0);
    const nn_mask complete = reviewed & (NN_R(1.7) * s->since_step > s->settling_time);
    const nn_lane pace = nn_select(reviewed, nn_schedule_temper(s, s->pace_lesson), 0);
    const nn_lane left = s->integral / s->most_integral - NN_BEST_INTEGRAL_LEFT;
    const nn_lane load = NN_LOAD_RATE * nn_verdict_load_lesson(v);

    /* A load that overshoots takes back only what was gained. */
    for (int i = 0; i < 3; i++)
        lessons[i] = nn_select((load > 0) | (factors[i] > 1), i == NN_I ? load : load / 2, 0);
    const nn_lane extra = lessons[NN_I] + nn_select(complete, nn_schedule_temper(s, left), 0);
    const nn_mask at_bound = ((extra > 0) & (factors[NN_I] > NN_MOST_MIX * factors[NN_P])) |
                             ((extra < 0) & (factors[NN_I] < NN_LEAST_MIX * factors[NN_P]));
    lessons[NN_I] = nn_select(at_bound, 0, extra);
    for (int i = 0; i < 3; i++) {
        const nn_lane lesson = s->rate * (lessons[i] + pace);
        const nn_mask spent = ((lesson > 0) & (factors[i] > NN_R(2.9))) | ((lesson < 0) & (factors[i] < NN_R(0.23)));
        lessons[i] = nn_select(spent, 0, lesson);
    }

    const nn_lane kept = nn_one_if(nn_not(turn.stepped));
    s->direction = nn_select(turn.stepped, nn_sign(turn.e), nn_select(settled, 0, s->direction));
    s->integral *= kept, s->most_integral *= kept, s->since_step *= kept;
    return reviewed | v.load;
}

static inline void nn_schedule_unlearn(nn_schedule *s) {
    nn_schedule_clear(s);
    for (int i = 0; i < 2; i++) s->range[i] = s->start_range[i];
}

#endif
