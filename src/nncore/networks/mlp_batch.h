/* The MLP on many rows at once. Here vectors run across rows, so that every width fills them and
 * each weight is loaded once for a whole tile of rows. Included by mlp.h. */
#ifndef NN_MLP_BATCH_H
#define NN_MLP_BATCH_H

/* A tile has NN_TILE vectors for each unit; the sums for a strip of units fill the registers. */
#define NN_TILE 3
#define NN_TILE_ROWS (NN_TILE * NN_WIDTH)
#define NN_TILE_STRIP (NN_VECTOR_BYTES == 64 ? 8 : 4)

NN_INLINE void nn_dense_tile_strip(const nn_dense *s, nn_vec *net, const nn_vec *x, int32_t first,
                                   const int units) {
    const ptrdiff_t per_input = nn_dense_input_stride(s), per_output = nn_dense_output_stride(s);
    const nn_real *weights = NN_ARRAY(s, weights) + first * per_output;
    nn_vec sums[NN_TILE_STRIP][NN_TILE];
    NN_UNROLL
    for (int j = 0; j < units; j++) {
        NN_UNROLL
        for (int t = 0; t < NN_TILE; t++) sums[j][t] = nn_splat(NN_ARRAY(s, bias)[first + j]);
    }
    for (int32_t i = 0; i < s->inputs; i++, weights += per_input, x += NN_TILE) {
        NN_UNROLL
        for (int j = 0; j < units; j++) {
            NN_UNROLL
            for (int t = 0; t < NN_TILE; t++) sums[j][t] += weights[j * per_output] * x[t];
        }
    }
    NN_UNROLL
    for (int j = 0; j < units; j++) {
        NN_UNROLL
        for (int t = 0; t < NN_TILE; t++) net[(first + j) * NN_TILE + t] = sums[j][t];
    }
}

NN_KERNEL void nn_dense_forward_tile(const nn_dense *s, nn_vec *out, const nn_vec *x) {
    int32_t j = 0;
    for (; j + NN_TILE_STRIP <= s->outputs; j += NN_TILE_STRIP)
        nn_dense_tile_strip(s, out, x, j, NN_TILE_STRIP);
    for (; j + 3 <= s->outputs; j += 3) nn_dense_tile_strip(s, out, x, j, 3);
    for (; j < s->outputs; j++) nn_dense_tile_strip(s, out, x, j, 1);
    if (s->activation != NN_LINEAR) nn_dense_activate(s, out, out, s->outputs * NN_TILE);
}

/* How many numbers of work space nn_mlp_predict needs: two tiles of the widest layer. */
static inline int64_t nn_mlp_predict_work(const nn_mlp *s) {
    int32_t widest = s->inputs;
    for (int32_t i = 0; i < s->depth; i++)
        if (nn_mlp_layer(s, i)->outputs > widest) widest = nn_mlp_layer(s, i)->outputs;
    return 2 * (int64_t)widest * NN_TILE_ROWS;
}

NN_INLINE void nn_copy_strided(nn_real *to, ptrdiff_t to_stride, const nn_real *from,
                               ptrdiff_t from_stride, int count) {
    NN_UNROLL
    for (int i = 0; i < count; i++, to += to_stride, from += from_stride) *to = *from;
}

/* `work` is zeroed and aligned to NN_ALIGN. */
static inline void nn_mlp_predict(const nn_mlp *s, int64_t rows, const nn_real *x, nn_real *y,
                                  nn_real *work) {
    const int32_t inputs = s->inputs, outputs = nn_mlp_outputs(s);
    nn_real *const tiles[2] = {work, work + nn_mlp_predict_work(s) / 2};
    for (; rows > 0; rows -= NN_TILE_ROWS) {
        const int filled = rows < NN_TILE_ROWS ? (int)rows : NN_TILE_ROWS;
        for (int32_t i = 0; i < inputs; i++)
            nn_copy_strided(tiles[0] + i * NN_TILE_ROWS, 1, x + i, inputs, filled);
        for (int32_t i = 0; i < s->depth; i++)
            nn_dense_forward_tile(nn_mlp_layer(s, i), (nn_vec *)tiles[~i & 1],
                                  (nn_vec *)tiles[i & 1]);
        for (int32_t j = 0; j < outputs; j++)
            nn_copy_strided(y + j, outputs, tiles[s->depth & 1] + j * NN_TILE_ROWS, 1, filled);
        x += filled * inputs, y += filled * outputs;
    }
}

#endif
