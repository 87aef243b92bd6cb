/* T_describe: walks an instance, and tells a visitor the name, place, shape and bounds of each
 * field. */
#ifndef NN_CATALOG_DESCRIBE_H
#define NN_CATALOG_DESCRIBE_H

#include "../base/lane.h"
#include "law.h"

#define NN_COLD static __attribute__((cold, noinline, unused))

NN_COLD void nn_tell_one(nn_visitor *v, const char *name, int role, int is_integer,
                         const void *data, double least, double most) {
    const nn_field field = {name, role, is_integer, 0, data, 1, 1, 0, 0, least, most};
    v->field(v, &field);
}

NN_COLD void nn_tell_many(nn_visitor *v, const char *name, int role, const void *data,
                          int dimensions, int32_t rows, int32_t columns, int by_rows) {
    const ptrdiff_t next = sizeof(nn_lane);
    const ptrdiff_t line = NN_VECTORS(by_rows ? columns : rows) * (ptrdiff_t)sizeof(nn_vec);
    const nn_field field = {name,
                            role,
                            0,
                            dimensions,
                            data,
                            rows,
                            columns,
                            by_rows ? line : next,
                            by_rows ? next : line,
                            -NN_HUGE,
                            NN_HUGE};
    v->field(v, &field);
}

#define NN_TELL(kind, ...) NN_TELL_##kind(__VA_ARGS__)
#define NN_TELL_SIZE(name, least, most) \
    nn_tell_one(v, #name, NN_ROLE_SIZE, 1, &s->name, least, most);
#define NN_TELL_LAYOUT(...)
#define NN_TELL_OPTION(name, value, least, most) \
    nn_tell_one(v, #name, NN_ROLE_SETTING, 1, &s->name, least, most);
#define NN_TELL_INDEX(name, count) \
    nn_tell_one(v, #name, NN_ROLE_STATE, 1, &s->name, 0, (count) - 1);
#define NN_TELL_SETTING(name, value, least, most) \
    nn_tell_one(v, #name, NN_ROLE_SETTING, 0, &s->name, least, most);
#define NN_TELL_STATE(name, start) \
    nn_tell_one(v, #name, NN_ROLE_STATE, 0, &s->name, -NN_HUGE, NN_HUGE);
#define NN_TELL_TUPLE(name, role, count) \
    nn_tell_many(v, #name, NN_ROLE_##role, s->name, 1, count, 1, 0);
#define NN_TELL_VECTORS NN_TELL_TUPLE
#define NN_TELL_ARRAY(name, role, count) \
    nn_tell_many(v, #name, NN_ROLE_##role, NN_ARRAY(s, name), 1, count, 1, 0);
#define NN_TELL_MATRIX(name, role, ...) \
    nn_tell_many(v, #name, NN_ROLE_##role, NN_ARRAY(s, name), 2, __VA_ARGS__);
#define NN_TELL_PART(name, type) v->enter(v, #name, -1), type##_describe(&s->name, v), v->leave(v);
#define NN_TELL_PARTS(name, type, count)  \
    for (int32_t i = 0; i < (count); i++) \
        v->enter(v, #name, i), type##_describe(NN_AT(type, s, name) + i, v), v->leave(v);
#define NN_TELL_REQUIRE(condition, meaning) \
    if (!(condition)) v->unmet(v, meaning);

#define NN_DESCRIBE(T, TABLE) \
    NN_COLD void T##_describe(const T *s, nn_visitor *v) { TABLE(NN_TELL) }

#endif
