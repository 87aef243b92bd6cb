/* From a law's table of fields to its struct and housekeeping.
 *
 * A table is a macro of rows X(KIND, ...). In a row's expressions, `s` is the instance.
 *
 *   SIZE, name, least, most              integer fixed at creation
 *   LAYOUT, name, value                  integer that follows from the sizes; not saved
 *   OPTION, name, default, least, most   integer setting, shared by the loops of a bank
 *   INDEX, name, count                   integer state in [0, count)
 *   SETTING, name, default, least, most  lane, chosen by the user
 *   STATE, name, start                   lane, changed by the law
 *   TUPLE, name, ROLE, count             lanes in the struct; count is a constant
 *   VECTORS, name, ROLE, count           the same as whole vectors, for work across units
 *   ARRAY, name, ROLE, count             padded to whole vectors, after the struct
 *   MATRIX, name, ROLE, rows, columns, by_rows   an ARRAY for each row, or for each column
 *   PART, name, type                     another table's struct
 *   PARTS, name, type, count             several, after the struct
 *   REQUIRE, condition, "meaning"        what the sizes of the parts must satisfy
 *
 * ROLE is SETTING (kept by a reset), STATE (zeroed) or SCRATCH (zeroed, and never saved).
 * NN_FIELDS(T, TABLE) defines the struct T and:
 *
 *   size_t T_bytes(sizes, count)        bytes for these SIZEs, in table order; 0 if invalid
 *   T *T_create(memory, sizes, count)   builds an instance there, with the default settings
 *   void T_clear(T *)                   puts the state back to its start
 *
 * An instance holds offsets and no pointers, so it can be copied or moved. Align it to NN_ALIGN. */
#ifndef NN_FIELDS_H
#define NN_FIELDS_H

#include "lane.h"

#define NN_ALIGN (NN_VECTOR_BYTES ? NN_VECTOR_BYTES : sizeof(nn_real))
#define NN_MOST_BYTES 0x7fff0000

enum { NN_ROLE_SIZE, NN_ROLE_SETTING, NN_ROLE_STATE, NN_ROLE_SCRATCH };

/* An ARRAY, MATRIX or PARTS field is the distance in bytes from its struct to its data. */
typedef int32_t nn_offset;
#define NN_AT(type, s, name) ((type *)(void *)((char *)(s) + (s)->name))
#define NN_ARRAY(s, name) NN_AT(nn_lane, s, name)
#define NN_VECS(s, name) NN_AT(nn_vec, s, name)

NN_INLINE void nn_zero(void *data, size_t bytes) {
    for (size_t i = 0; i < bytes; i++) ((unsigned char *)data)[i] = 0;
}

/* Hands out the room after a struct. With no memory, it only measures. */
typedef struct {
    char *memory;
    const int32_t *sizes;
    size_t sizes_left;
    uint64_t end;
    int valid;
} nn_placer;

static inline int32_t nn_next_size(nn_placer *p, int32_t least, int32_t most) {
    if (p->sizes_left && *p->sizes >= least && *p->sizes <= most) {
        p->sizes_left--;
        return *p->sizes++;
    }
    p->valid = 0;
    return least;
}

static inline nn_offset nn_reserve(nn_placer *p, const void *owner, uint64_t bytes) {
    const uint64_t start = (p->end + NN_ALIGN - 1) / NN_ALIGN * NN_ALIGN;
    p->end = start + bytes;
    if (bytes > NN_MOST_BYTES || p->end > NN_MOST_BYTES) p->valid = 0;
    return p->memory ? (nn_offset)(p->memory + start - (const char *)owner) : 0;
}

#define NN_ARRAY_BYTES(count) ((uint64_t)NN_VECTORS(count) * sizeof(nn_vec))
#define NN_MATRIX_BYTES(rows, columns, by_rows) \
    ((by_rows) ? (rows) * NN_ARRAY_BYTES(columns) : (columns) * NN_ARRAY_BYTES(rows))

#define NN_MEMBER(kind, ...) NN_MEMBER_##kind(__VA_ARGS__)
#define NN_MEMBER_SIZE(name, ...) int32_t name;
#define NN_MEMBER_LAYOUT(name, ...) int32_t name;
#define NN_MEMBER_OPTION(name, ...) int32_t name;
#define NN_MEMBER_INDEX(name, ...) int32_t name;
#define NN_MEMBER_SETTING(name, ...) nn_lane name;
#define NN_MEMBER_STATE(name, ...) nn_lane name;
#define NN_MEMBER_TUPLE(name, role, count) nn_lane name[count];
#define NN_MEMBER_VECTORS(name, role, count) nn_vec name[NN_VECTORS(count)];
#define NN_MEMBER_ARRAY(name, ...) nn_offset name;
#define NN_MEMBER_MATRIX(name, ...) nn_offset name;
#define NN_MEMBER_PART(name, type) type name;
#define NN_MEMBER_PARTS(name, ...) nn_offset name;
#define NN_MEMBER_REQUIRE(...)

#define NN_PLACE(kind, ...) NN_PLACE_##kind(__VA_ARGS__)
#define NN_PLACE_SIZE(name, least, most) s->name = nn_next_size(p, least, most);
#define NN_PLACE_LAYOUT(name, value) s->name = (value);
#define NN_PLACE_OPTION(name, value, ...) s->name = (value);
#define NN_PLACE_INDEX(...)
#define NN_PLACE_SETTING(name, value, ...) s->name = nn_each(NN_R(value));
#define NN_PLACE_STATE(...)
#define NN_PLACE_TUPLE(...)
#define NN_PLACE_VECTORS(...)
#define NN_PLACE_ARRAY(name, role, count) s->name = nn_reserve(p, s, NN_ARRAY_BYTES(count));
#define NN_PLACE_MATRIX(name, role, ...) s->name = nn_reserve(p, s, NN_MATRIX_BYTES(__VA_ARGS__));
#define NN_PLACE_PART(name, type) type##_place(&s->name, p);
#define NN_PLACE_PARTS(name, type, count)                                  \
    s->name = nn_reserve(p, s, (uint64_t)(count) * sizeof(type));          \
    for (int32_t i = 0; i < (count) && p->valid; i++) {                    \
        type measured;                                                     \
        type##_place(p->memory ? NN_AT(type, s, name) + i : &measured, p); \
    }
#define NN_PLACE_REQUIRE(...)

#define NN_CLEAR(kind, ...) NN_CLEAR_##kind(__VA_ARGS__)
#define NN_CLEAR_DATA(role, data, bytes) \
    if (NN_ROLE_##role != NN_ROLE_SETTING) nn_zero(data, (size_t)(bytes));
#define NN_CLEAR_SIZE(...)
#define NN_CLEAR_LAYOUT(...)
#define NN_CLEAR_OPTION(...)
#define NN_CLEAR_INDEX(name, count) s->name = 0;
#define NN_CLEAR_SETTING(...)
#define NN_CLEAR_STATE(name, start) s->name = nn_each(start);
#define NN_CLEAR_TUPLE(name, role, count) NN_CLEAR_DATA(role, s->name, sizeof s->name)
#define NN_CLEAR_VECTORS NN_CLEAR_TUPLE
#define NN_CLEAR_ARRAY(name, role, count) \
    NN_CLEAR_DATA(role, NN_ARRAY(s, name), NN_ARRAY_BYTES(count))
#define NN_CLEAR_MATRIX(name, role, ...) \
    NN_CLEAR_DATA(role, NN_ARRAY(s, name), NN_MATRIX_BYTES(__VA_ARGS__))
#define NN_CLEAR_PART(name, type) type##_clear(&s->name);
#define NN_CLEAR_PARTS(name, type, count) \
    for (int32_t i = 0; i < (count); i++) type##_clear(NN_AT(type, s, name) + i);
#define NN_CLEAR_REQUIRE(...)

/* catalog/catalog.h defines these first, to list a law for a host language. */
#ifndef NN_DESCRIBE
#define NN_DESCRIBE(T, TABLE)
#define NN_VERBS(T, TABLE)
#endif

/* The build looks for these at the start of a line; docs/architecture.md has their contracts. */
#define NN_NETWORK(T)
#define NN_PLANT(T)
#define NN_BANK(T)

#define NN_FIELDS(T, TABLE)                                                         \
    typedef struct T {                                                              \
        TABLE(NN_MEMBER)                                                            \
    } T;                                                                            \
    static inline void T##_place(T *s, nn_placer *p) {                              \
        (void)s, (void)p;                                                           \
        TABLE(NN_PLACE)                                                             \
    }                                                                               \
    static inline void T##_clear(T *s) {                                            \
        (void)s;                                                                    \
        TABLE(NN_CLEAR)                                                             \
    }                                                                               \
    static inline size_t T##_bytes(const int32_t *sizes, size_t count) {            \
        nn_placer p = {NULL, sizes, count, sizeof(T), 1};                           \
        T measured;                                                                 \
        T##_place(&measured, &p);                                                   \
        return p.valid && !p.sizes_left ? (size_t)p.end : 0;                        \
    }                                                                               \
    static inline T *T##_create(void *memory, const int32_t *sizes, size_t count) { \
        nn_placer p = {(char *)memory, sizes, count, sizeof(T), 1};                 \
        const size_t bytes = T##_bytes(sizes, count);                               \
        if (!bytes) return NULL;                                                    \
        nn_zero(memory, bytes);                                                     \
        T##_place((T *)memory, &p);                                                 \
        T##_clear((T *)memory);                                                     \
        return (T *)memory;                                                         \
    }                                                                               \
    NN_DESCRIBE(T, TABLE)

#endif
