/* A law's other functions, listed so that the host can check their arguments and call them.
 *
 * A table is a macro of rows X(KIND, function, arguments). KIND is ACTION, or QUERY for a function
 * that leaves the instance unchanged. The arguments follow the instance, as A(...) side by side:
 *
 *   A(COUNT, name)        int64_t, from 0 to 2^31 - 1
 *   A(NUMBER, name)       nn_real
 *   A(IN, name, count)    const nn_real *, with exactly `count` values; it may use `s` and COUNTs
 *   A(OUT, name, count)   nn_real *, likewise
 *   A(WORK, name, count)  nn_real *, zeroed and aligned, which the host supplies by itself */
#ifndef NN_CATALOG_VERBS_H
#define NN_CATALOG_VERBS_H

#include "law.h"

#define NN_FIRST(first, ...) first

#define NN_ARGUMENT_SLOT(kind, ...) nn_argument NN_FIRST(__VA_ARGS__, );
#define NN_VERB_SLOTS(kind, function, arguments) \
    typedef struct {                             \
        arguments nn_argument end_of_arguments;  \
    } function##_arguments;

#define NN_ARGUMENT_VALUE(kind, ...) NN_VALUE_##kind(__VA_ARGS__)
#define NN_VALUE_COUNT(name) , a->name.count
#define NN_VALUE_NUMBER(name) , (nn_real)a->name.number
#define NN_VALUE_IN(name, count) , (const nn_real *)a->name.data
#define NN_VALUE_OUT(name, count) , (nn_real *)a->name.data
#define NN_VALUE_WORK NN_VALUE_OUT
#define NN_VERB_INVOKER(kind, function, arguments)                            \
    static inline void function##_invoke(void *s, const nn_argument *given) { \
        const function##_arguments *a = (const function##_arguments *)given;  \
        (void)a;                                                              \
        function(s arguments);                                                \
    }

#define NN_ARGUMENT_EXTENT(kind, ...) NN_EXTENT_##kind(__VA_ARGS__)
#define NN_EXTENT_COUNT(name)          \
    const int64_t name = (a++)->count; \
    (void)name;
#define NN_EXTENT_NUMBER(name) a++;
#define NN_EXTENT_IN(name, extent) (a++)->count = (extent);
#define NN_EXTENT_OUT NN_EXTENT_IN
#define NN_EXTENT_WORK NN_EXTENT_IN
#define NN_VERB_EXTENTS(kind, function, arguments) \
    if (verb-- == 0) {                             \
        arguments                                  \
    }

#define NN_ARGUMENT_LETTER(kind, ...) NN_LETTER_##kind
#define NN_LETTER_COUNT "C"
#define NN_LETTER_NUMBER "N"
#define NN_LETTER_IN "I"
#define NN_LETTER_OUT "O"
#define NN_LETTER_WORK "W"
#define NN_CHANGES_ACTION 1
#define NN_CHANGES_QUERY 0
#define NN_VERB_ENTRY(kind, function, arguments) \
    {#function, "" arguments, NN_CHANGES_##kind, function##_invoke},

#define NN_VERBS(T, TABLE)                                                        \
    TABLE(NN_VERB_SLOTS, NN_ARGUMENT_SLOT)                                        \
    TABLE(NN_VERB_INVOKER, NN_ARGUMENT_VALUE)                                     \
    static inline void T##_measure(const void *block, int verb, nn_argument *a) { \
        const T *s = block;                                                       \
        (void)s, (void)a;                                                         \
        TABLE(NN_VERB_EXTENTS, NN_ARGUMENT_EXTENT)                                \
    }                                                                             \
    static const nn_verb T##_verbs[]                                              \
        __attribute__((unused)) = {TABLE(NN_VERB_ENTRY, NN_ARGUMENT_LETTER){NULL, NULL, 0, NULL}};

#define NN_ADAPT_VERBS(T)
#define NN_AS_VERBS(T) .verbs = T##_verbs, .measure = T##_measure,

#endif
