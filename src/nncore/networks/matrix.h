/* The three products that networks need, on a matrix kept as `count` lines of `length` vectors.
 * Lines may be its rows or its columns, so the same three serve both layouts in both directions. */
#ifndef NN_MATRIX_H
#define NN_MATRIX_H

#include "../base/fields.h"

/* What a network's `learn` returns in place of a cost, for a sample that it will not learn from. */
#define NN_REFUSED NN_R(-1)

/* Copies plain values to whole vectors, whose padding stays zero. */
NN_INLINE void nn_copy_units(nn_vec *to, const nn_lane *from, int32_t count) {
#if NN_UNITS > 1
    for (; count >= NN_UNITS; count -= NN_UNITS, from += NN_UNITS)
        *to++ = *(const nn_unaligned_vec *)from;
    if (count) *to = nn_vec_load_some(from, count);
#else
    for (int32_t i = 0; i < count; i++) to[i] = from[i];
#endif
}

NN_INLINE int nn_units_in_range(const nn_vec *values, int32_t count) {
    nn_vec total = nn_vec_abs(values[0]);
    for (int32_t j = 1; j < NN_VECTORS(count); j++) total += nn_vec_abs(values[j]);
    return !nn_vec_any((total <= NN_HUGE) == 0);
}

/* `width` vectors of the combination, as `chains` partial sums to hide the latency of the adds. */
NN_INLINE void nn_combine_strip(nn_vec *out, const nn_vec *start, const nn_vec *lines,
                                const nn_lane *factors, int32_t count, int32_t length,
                                const int width, const int chains) {
    nn_vec sums[16];
    NN_UNROLL
    for (int j = 0; j < width * chains; j++)
        sums[j] = start && j < width ? start[j] : nn_splat(NN_R(0));
    int32_t i = 0;
    for (; i + chains <= count; i += chains) {
        NN_UNROLL
        for (int chain = 0; chain < chains; chain++, lines += length) {
            NN_UNROLL
            for (int j = 0; j < width; j++)
                sums[chain * width + j] += factors[i + chain] * lines[j];
        }
    }
    for (; chains > 1 && i < count; i++, lines += length) {
        NN_UNROLL
        for (int j = 0; j < width; j++) sums[j] += factors[i] * lines[j];
    }
    NN_UNROLL
    for (int j = 0; j < width; j++) {
        if (chains == 4) sums[j] += sums[2 * width + j], sums[width + j] += sums[3 * width + j];
        out[j] = chains > 1 ? sums[j] + sums[width + j] : sums[j];
    }
}

/* out = start + sum_i factors[i] line_i;  start may be NULL. */
NN_KERNEL void nn_combine_lines(nn_vec *out, const nn_vec *start, const nn_vec *lines,
                                const nn_lane *factors, int32_t count, int32_t length) {
    int32_t j = 0;
#define NN_STRIPS(width, chains)                                                                  \
    for (; j + (width) <= length; j += (width))                                                   \
    nn_combine_strip(out + j, start ? start + j : NULL, lines + j, factors, count, length, width, \
                     chains)
#if NN_WIDTH > 1
    if (length > 1) {
        if (NN_VECTOR_BYTES == 64) NN_STRIPS(16, 1);
        NN_STRIPS(8, 1);
        NN_STRIPS(4, 2);
        NN_STRIPS(2, 4);
    }
    NN_STRIPS(1, 2);
#else
    NN_STRIPS(1, 1);
#endif
#undef NN_STRIPS
}

NN_INLINE nn_lane nn_dot(const nn_vec *a, const nn_vec *b, int32_t length) {
    nn_vec sum = a[0] * b[0];
    for (int32_t j = 1; j < length; j++) sum += a[j] * b[j];
    return nn_sum_units(sum);
}

/* out[i] = start[i] + line_i . v;  start may be NULL. */
NN_KERNEL void nn_project_lines(nn_lane *out, const nn_lane *start, const nn_vec *lines,
                                const nn_vec *v, int32_t count, int32_t length) {
    int32_t i = 0;
    for (; NN_WIDTH > 1 && i + 4 <= count; i += 4, lines += 4 * length) {
        nn_vec sums[4] = {0};
        for (int32_t j = 0; j < length; j++) {
            NN_UNROLL
            for (int k = 0; k < 4; k++) sums[k] += lines[k * length + j] * v[j];
        }
        NN_UNROLL
        for (int k = 0; k < 4; k++)
            out[i + k] = nn_sum_units(sums[k]) + (start ? start[i + k] : nn_each(0));
    }
    for (; i < count; i++, lines += length)
        out[i] = nn_dot(lines, v, length) + (start ? start[i] : nn_each(0));
}

NN_INLINE void nn_scale_vectors(nn_vec *values, int32_t length, nn_real factor) {
    for (int32_t j = 0; j < length; j++) values[j] = nn_vec_flush(factor * values[j]);
}

/* A step with momentum: step = push + momentum step;  value += step. */
NN_INLINE void nn_step_by(nn_vec *value, nn_vec *step, nn_vec push, nn_lane momentum) {
    *step = nn_vec_flush(push + momentum * *step);
    *value += *step;
}

/* Steps a line by factor v. With no `steps` there is no momentum. */
NN_INLINE void nn_step_line(nn_vec *line, nn_vec *steps, nn_lane factor, const nn_vec *v,
                            int32_t length, nn_lane momentum) {
    if (steps) {
        for (int32_t j = 0; j < length; j++)
            nn_step_by(line + j, steps + j, factor * v[j], momentum);
    } else {
        for (int32_t j = 0; j < length; j++) line[j] += factor * v[j];
    }
}

/* Steps line_i by rate factors[i] v. */
NN_KERNEL void nn_step_lines(nn_vec *lines, nn_vec *steps, const nn_lane *factors, const nn_vec *v,
                             int32_t count, int32_t length, nn_lane rate, nn_lane momentum) {
    if (NN_WIDTH > 1 && length <= 3 && !steps) {
        for (int32_t j = 0; j < length; j++) {
            const nn_vec push = rate * v[j];
            for (int32_t i = 0; i < count; i++) lines[i * length + j] += factors[i] * push;
        }
        return;
    }
    for (int32_t i = 0; i < count; i++, lines += length, steps = steps ? steps + length : NULL)
        nn_step_line(lines, steps, rate * factors[i], v, length, momentum);
}

#endif
