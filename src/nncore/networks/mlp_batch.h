/* The MLP on many rows at once. Here vectors run across rows, so that every width fills them and
 * each weight is loaded once for a whole tile of rows. Included by mlp.h. */
#ifndef NN_MLP_BATCH_H
#define NN_MLP_BATCH_H

/* A tile has NN_TILE vectors for each unit; the sums for a strip of units fill the registers. */
#define NN_TILE (NN_WIDTH > 1 ? 3 : 1)
#define NN_TILE_ROWS (NN_TILE * NN_WIDTH)
#define NN_TILE_STRIP (NN_VECTOR_BYTES == 64 ? 8 : 4)

/* The next tile of some rows. One that a single vector can hold has only one for each unit. */
typedef struct {
    int rows, vectors;
} nn_tile_size;

NN_INLINE nn_tile_size nn_next_tile(int64_t rows) {
    const nn_tile_size size = {rows < NN_TILE_ROWS ? (int)rows : NN_TILE_ROWS,
                               rows > NN_WIDTH ? NN_TILE : 1};
    return size;
}

/* Rows that lie `stride` apart become a tile of `units`, with zero where it has no row. */
NN_INLINE void nn_tile_load(nn_vec *tile, nn_tile_size size, const nn_real *x, ptrdiff_t stride,
                            int32_t units) {
    for (int32_t i = 0; i < units; i++) {
        for (int t = 0, row = 0; t < size.vectors; t++, row += NN_WIDTH)
            *tile++ = nn_vec_gather(x + i, row, size.rows, stride);
    }
}

/* A layer's weights, as they are or transposed. With no `bias`, results multiply what is in `out`. */
typedef struct {
    const nn_real *weights, *bias;
    ptrdiff_t per_input, per_output;
    int32_t inputs, outputs;
} nn_tile_product;

NN_INLINE void nn_tile_strip(const nn_tile_product *p, nn_vec *out, const nn_vec *x, int32_t first,
                             const int units, const int vectors) {
    const nn_real *weights = p->weights + first * p->per_output;
    nn_vec sums[NN_TILE_STRIP][NN_TILE];
    NN_UNROLL
    for (int j = 0; j < units; j++) {
        NN_UNROLL
        for (int t = 0; t < vectors; t++) sums[j][t] = nn_splat(p->bias ? p->bias[first + j] : 0);
    }
    for (int32_t i = 0; i < p->inputs; i++, weights += p->per_input, x += vectors) {
        NN_UNROLL
        for (int j = 0; j < units; j++) {
            NN_UNROLL
            for (int t = 0; t < vectors; t++) sums[j][t] += weights[j * p->per_output] * x[t];
        }
    }
    out += first * vectors;
    NN_UNROLL
    for (int j = 0; j < units; j++) {
        NN_UNROLL
        for (int t = 0; t < vectors; t++, out++) *out = p->bias ? sums[j][t] : *out * sums[j][t];
    }
}

NN_INLINE void nn_tile_strips(const nn_tile_product *p, nn_vec *out, const nn_vec *x,
                              const int vectors) {
    int32_t j = 0;
    if (NN_WIDTH > 1) {
        for (; j + NN_TILE_STRIP <= p->outputs; j += NN_TILE_STRIP)
            nn_tile_strip(p, out, x, j, NN_TILE_STRIP, vectors);
        for (; j + 3 <= p->outputs; j += 3) nn_tile_strip(p, out, x, j, 3, vectors);
        for (; j + 2 <= p->outputs; j += 2) nn_tile_strip(p, out, x, j, 2, vectors);
    }
    for (; j < p->outputs; j++) nn_tile_strip(p, out, x, j, 1, vectors);
}

/* net = W x + bias */
NN_KERNEL void nn_dense_tile_net(const nn_dense *s, nn_vec *net, const nn_vec *x, int vectors) {
    const nn_tile_product p = {
        NN_ARRAY(s, weights),      NN_ARRAY(s, bias), nn_dense_input_stride(s),
        nn_dense_output_stride(s), s->inputs,         s->outputs};
    if (vectors > 1)
        nn_tile_strips(&p, net, x, NN_TILE);
    else
        nn_tile_strips(&p, net, x, 1);
}

/* below *= W^T delta */
NN_KERNEL void nn_dense_tile_back(const nn_dense *s, nn_vec *below, const nn_vec *delta,
                                  int vectors) {
    const nn_tile_product p = {NN_ARRAY(s, weights),     NULL,       nn_dense_output_stride(s),
                               nn_dense_input_stride(s), s->outputs, s->inputs};
    if (vectors > 1)
        nn_tile_strips(&p, below, delta, NN_TILE);
    else
        nn_tile_strips(&p, below, delta, 1);
}

/* How many numbers of work space nn_mlp_predict needs: two tiles of the widest layer. */
static inline int64_t nn_mlp_predict_work(const nn_mlp *s) {
    int32_t widest = s->inputs;
    for (int32_t i = 0; i < s->depth; i++)
        if (nn_mlp_layer(s, i)->outputs > widest) widest = nn_mlp_layer(s, i)->outputs;
    return 2 * (int64_t)widest * NN_TILE_ROWS;
}

/* `work` is aligned to NN_ALIGN. */
static inline void nn_mlp_predict(const nn_mlp *s, int64_t rows, const nn_real *x, nn_real *y,
                                  nn_real *work) {
    const int32_t inputs = s->inputs, outputs = nn_mlp_outputs(s);
    nn_vec *const tiles[2] = {(nn_vec *)work, (nn_vec *)(work + nn_mlp_predict_work(s) / 2)};
    for (; rows > 0; rows -= NN_TILE_ROWS) {
        const nn_tile_size size = nn_next_tile(rows);
        nn_tile_load(tiles[0], size, x, inputs, inputs);
        for (int32_t i = 0; i < s->depth; i++) {
            const nn_dense *layer = nn_mlp_layer(s, i);
            nn_vec *out = tiles[~i & 1];
            nn_dense_tile_net(layer, out, tiles[i & 1], size.vectors);
            if (layer->activation != NN_LINEAR)
                nn_dense_activate(layer, out, out, layer->outputs * size.vectors);
        }
        for (int32_t j = 0; j < outputs; j++) {
            const nn_real *out = (const nn_real *)(tiles[s->depth & 1] + j * size.vectors);
            NN_UNROLL
            for (int row = 0; row < size.rows; row++) y[row * outputs + j] = out[row];
        }
        x += size.rows * inputs, y += size.rows * outputs;
    }
}

#endif
