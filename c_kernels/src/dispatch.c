/* Chooses the instruction set, and serves the calls that need no filter. */
#include "filter.h"

#ifdef __x86_64__
static const engine *const ENGINES[] = {&bocpd_baseline, &bocpd_avx2, &bocpd_avx512};

/* __builtin_cpu_supports also checks that the operating system saves the wide registers. */
int bocpd_level_count(void) {
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return 1;
    if (!__builtin_cpu_supports("avx512f") || !__builtin_cpu_supports("avx512dq")) return 2;
    return __builtin_cpu_supports("avx512vl") ? 3 : 2;
}
#else
static const engine *const ENGINES[] = {&bocpd_baseline};

int bocpd_level_count(void) { return 1; }
#endif

const engine *bocpd_engine(int level) { return ENGINES[level]; }
const char *bocpd_level_name(int level) { return ENGINES[level]->name; }

const char *bocpd_compiler(void) {
#ifdef __clang__
    return "clang " __clang_version__;
#else
    return "gcc " __VERSION__;
#endif
}

bool bocpd_math(int level, const char *name, const double *a, const double *b, double *out,
                int64_t n) {
    return ENGINES[level]->probe(name, a, b, out, n);
}

int bocpd_find_pair(const char *name) { return bocpd_baseline.find_pair(name); }
void bocpd_prepare(bocpd_model *model) { ENGINES[model->level]->prepare(model); }

int64_t bocpd_find_invalid(const bocpd_support *support, const double *values, int64_t n) {
    for (int64_t i = 0; i < n; i++)
        if (!supported(support, values[i])) return i;
    return -1;
}

int bocpd_fold(const bocpd_model *model, const double *xs, int width, const int64_t *first,
               const int64_t *last, int64_t segments, double *out) {
    double *lanes = malloc(model->n_stats * PAD * sizeof(double));
    if (!lanes) return BOCPD_NO_MEMORY;
    for (int64_t k = 0; k < segments; k++, out += model->n_stats) {
        memcpy(out, model->prior, model->n_stats * sizeof(double));
        ENGINES[model->level]->fold(model, out, xs + first[k] * width, width, last[k] - first[k],
                                    true, lanes);
    }
    free(lanes);
    return 0;
}
