/* Which builds this processor can run. The names and flags of the builds are in setup.py. */
#ifndef NN_CATALOG_INSTRUCTION_SETS_H
#define NN_CATALOG_INSTRUCTION_SETS_H

#include <string.h>

static inline int nn_processor_runs(const char *instruction_set) {
#if defined(__x86_64__)
    const int avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
    if (!strcmp(instruction_set, "avx2")) return avx2;
    if (!strcmp(instruction_set, "avx512"))
        return avx2 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
               __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw");
#endif
    return !strcmp(instruction_set, "baseline");
}

#endif
