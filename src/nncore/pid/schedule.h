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

#include "supervised_family.h"

/* The pace and the integral left that give about the least absolute error. */
#define NN_BEST_PACE NN_R(1.65)
#define NN_BEST_INTEGRAL_LEFT NN_R(0.9)

/* The integral term has to carry the output all the way from the old operating point to the new, so
 * in a step from rest the factor of ki goes only half way at first. Factors this near count as
 * equal. */
#define NN_FACTORS_ALIKE NN_R(0.25)

/* A step has settled after this many widths. */
#define NN_STEP_SETTLES NN_R(6.001)

/* The part of a step's or a load's misfit that one lesson corrects. */
#define NN_STEP_RATE NN_R(0.7)
#define NN_LOAD_RATE NN_R(0.15)

/* Bounds on the factor of ki, relative to that of kp. */
#define NN_LEAST_MIX NN_R(0.75)
#define NN_MOST_MIX NN_R(1.5)

/* No lesson pushes a factor beyond these, where a network would saturate. */
#define NN_LEAST_TAUGHT NN_R(0.23)
#define NN_MOST_TAUGHT NN_R(2.9)

/* The range of the setpoints starts as the user gives it, and grows with each step that is learnt
 * from. `direction` is that of the step under review, or 0. */
#define NN_SCHEDULE_FIELDS(X)                    \
    X(SETTING, start_low, 0, -NN_HUGE, NN_HUGE)  \
    X(SETTING, start_high, 0, -NN_HUGE, NN_HUGE) \
    X(SETTING, rate, 1, 0, 2)                    \
    X(SETTING, when_frozen, 0, 0, 1)             \
    X(STATE, range_low, s->start_low)            \
    X(STATE, range_high, s->start_high)          \
    X(STATE, direction, 0)                       \
    X(STATE, integral, 0)                        \
    X(STATE, most_integral, 0)                   \
    X(STATE, since_step, 0)                      \
    X(STATE, settling_time, 0)                   \
    X(STATE, pace_lesson, 0)                     \
    X(STATE, may_raise, 0)                       \
    X(STATE, may_lower, 0)                       \
    X(STATE, load_error, 0)
NN_FIELDS(nn_schedule, NN_SCHEDULE_FIELDS)
NN_ONE_LOOP(nn_schedule, NN_SCHEDULE_FIELDS)

/* From a network's output in [-1, 1] to a factor in [0.2, 3.2], nearly as exp(4/3 output) would. */
NN_INLINE nn_lane nn_schedule_factor(nn_lane output) {
    const nn_lane root = 1 + output * NN_R(1.0 / 3), square = root * root;
    return square * square;
}

/* Where x lies between low and high, from -1 to 1; 0 while they are equal. */
NN_INLINE nn_lane nn_position(nn_lane x, nn_lane low, nn_lane high) {
    return nn_select(high > low, nn_clamp(((x - low) - (high - x)) / (high - low), -1, 1), 0);
}

/* Sets the gains from a network's outputs. Factors change in the loops that are `due` and not
 * frozen. */
NN_INLINE void nn_schedule_apply(const nn_schedule *s, const nn_supervisor *supervisor,
                                 nn_loop *loop, const nn_lane outputs[3], nn_mask due,
                                 nn_mask stepped, nn_lane factors[3]) {
    const nn_mask runs = due & (loop->port.learning + s->when_frozen > 0);
    const nn_mask from_rest = stepped & (8 * supervisor->last_peak < supervisor->swing.step);
    NN_UNROLL
    for (int i = 0; i < 3; i++) {
        nn_lane factor = nn_schedule_factor(outputs[i]);
        if (i == NN_I) {
            const nn_lane gap = factors[i] - factor, alike = NN_FACTORS_ALIKE * factor;
            factor += nn_select(from_rest, (gap - nn_clamp(gap, -alike, alike)) / 2, 0);
        }
        factors[i] = nn_select(runs, factor, factors[i]);
    }
    nn_supervisor_apply(supervisor, loop, factors);
}

NN_INLINE void nn_schedule_extend(nn_schedule *s, nn_turn turn) {
    s->integral += s->direction * turn.e * turn.dt;
    s->most_integral = nn_max(s->most_integral, s->integral);
}

/* Opens the review of a step that was followed. */
NN_INLINE void nn_schedule_note_step(nn_schedule_one *s, const nn_swing_one *swing,
                                     const nn_ending *end, const nn_verdict *v) {
    const nn_real best = NN_BEST_PACE * swing->top;
    /* A top of a few samples is too coarse to time. */
    const int timed = swing->top > NN_R(3.5) * end->dt;
    s->pace_lesson = timed ? 2 * (swing->width - best) / (swing->width + best) : 0;
    s->settling_time = NN_STEP_SETTLES * swing->width;
    s->may_raise = NN_R(v->free);
    s->may_lower = nn_real_max(1 - s->load_error / (v->peak * swing->width), 0);
    s->load_error = s->load_error > NN_TINY ? s->load_error / 2 : 0;

    /* A range that dwarfs the step came from wild samples, and is dropped. */
    const nn_real from = end->r - swing->side * swing->step, span = s->range_high - s->range_low;
    if (!(span > 0 && span < NN_R(1e4) * swing->step)) s->range_low = s->range_high = end->r;
    s->range_low = nn_real_min(s->range_low, nn_real_min(end->r, from));
    s->range_high = nn_real_max(s->range_high, nn_real_max(end->r, from));
}

NN_INLINE nn_real nn_schedule_temper(const nn_schedule_one *s, nn_real misfit) {
    const nn_real lesson = NN_STEP_RATE * nn_real_clamp(misfit, NN_R(-0.5), NN_R(0.7));
    return lesson * (lesson > 0 ? s->may_raise : s->may_lower);
}

/* The lessons that the end of a swing brings: for all three gains, and for ki besides. */
typedef struct {
    nn_real all, integral;
} nn_step_lessons;

NN_INLINE nn_step_lessons nn_schedule_review_step(nn_schedule_one *s, const nn_swing_one *swing,
                                                  const nn_ending *end, const nn_verdict *v) {
    nn_step_lessons lessons = {0, 0};
    if (v->followed)
        nn_schedule_note_step(s, swing, end, v);
    else if (s->since_step == 0)
        s->direction = 0; /* the step was of no use */
    s->since_step += swing->age;

    const int settled = s->since_step > s->settling_time;
    if (settled && v->clear && !v->regular && swing->step == 0)
        s->load_error = nn_real_max(s->load_error, v->peak * swing->width);
    if (!settled && !end->stepped) return lessons;
    if (s->direction != 0 && end->learns) {
        lessons.all = nn_schedule_temper(s, s->pace_lesson);
        if (NN_R(1.701) * s->since_step > s->settling_time)
            lessons.integral =
                nn_schedule_temper(s, s->integral / s->most_integral - NN_BEST_INTEGRAL_LEFT);
    }
    s->direction = 0;
    if (end->stepped) {
        s->direction = end->e < 0 ? -1 : 1;
        s->integral = s->most_integral = s->since_step = 0;
    }
    return lessons;
}

/* Has the supervisor judge the swings that `turn` ends, and adds to `lessons`, which start at 0. */
NN_KERNEL void nn_schedule_review(nn_schedule *schedules, nn_supervisor *supervisors,
                                  const nn_loop *loop, nn_sensed now, nn_turn turn,
                                  const nn_lane factors[3], nn_lane lessons[3]) {
    NN_EACH_LANE (lane, turn.ends) {
        nn_schedule_one *s = nn_schedule_of(schedules, lane);
        nn_supervisor_one *supervisor = nn_supervisor_of(supervisors, lane);
        const nn_ending end = nn_ending_of(&supervisors->swing, loop, now, turn, lane);
        const nn_verdict v = nn_supervisor_judge(supervisor, &end);
        const nn_step_lessons step = nn_schedule_review_step(s, &supervisor->swing, &end, &v);
        nn_supervisor_resume(supervisor, &end);

        for (int i = 0; i < 3; i++) {
            const nn_real factor = nn_at(factors[i], lane),
                          mix = factor / nn_at(factors[NN_P], lane);
            /* A load that overshoots takes back only what was gained. */
            nn_real lesson = v.lesson > 0 || factor > 1 ? NN_LOAD_RATE * v.lesson : 0;
            if (i == NN_I) {
                lesson += step.integral;
                if (lesson > 0 ? mix > NN_MOST_MIX : mix < NN_LEAST_MIX) lesson = 0;
            } else {
                /* While the supervisor holds kp down, raising it would only bring the next cut. */
                lesson = lesson > 0 && supervisor->scale < 1 ? 0 : lesson / 2;
            }
            lesson += step.all;
            if (lesson > 0 ? factor < NN_MOST_TAUGHT : factor > NN_LEAST_TAUGHT)
                nn_at(lessons[i], lane) = s->rate * lesson;
        }
    }
}

NN_INLINE nn_mask nn_schedule_taught(const nn_lane lessons[3]) {
    return (lessons[NN_P] != 0) | (lessons[NN_I] != 0) | (lessons[NN_D] != 0);
}

#endif
