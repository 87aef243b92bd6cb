/* Turns laws into nn_law entries. Include it before the laws; setup.py writes the short files that
 * do. */
#ifndef NN_CATALOG_H
#define NN_CATALOG_H

#include "describe.h"
#include "verbs.h"

#include "../base/fields.h"
#include "controller_role.h"
#include "other_roles.h"

/* The arguments after T are NN_AS_<role>(T), for each role whose NN_ADAPT_<role>(T) came before. */
#define NN_LAW(T, reset_function, ...)                                                 \
    static void T##_create_any(void *memory, const int32_t *sizes, size_t count) {     \
        T##_create(memory, sizes, count);                                              \
    }                                                                                  \
    static void T##_describe_any(const void *s, nn_visitor *v) { T##_describe(s, v); } \
    static void T##_reset_any(void *s) { reset_function(s); }                          \
    static const nn_law T##_law = {.name = #T,                                         \
                                   .lanes = NN_LANES,                                  \
                                   .real_bytes = sizeof(nn_real),                      \
                                   .bytes = T##_bytes,                                 \
                                   .create = T##_create_any,                           \
                                   .describe = T##_describe_any,                       \
                                   .reset = T##_reset_any,                             \
                                   __VA_ARGS__};

#endif
