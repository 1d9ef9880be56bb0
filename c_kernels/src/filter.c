/* A filter's memory, and the calls that step and read it. */
#include "filter.h"

bocpd_filter *bocpd_new(const bocpd_model *model, double hazard, const bocpd_merging *merging) {
    bocpd_filter *f = malloc(sizeof *f);
    if (!f) return NULL;
    *f = (bocpd_filter){
        .model = model,
        .run = bocpd_engine(model->level)->run,
        .busy = ATOMIC_FLAG_INIT,
        .total = 1,
        .unbroken = 1,
        .hazard = hazard,
        .odds = hazard / (1 - hazard),
        .merging = *merging,
        .period = 1,
    };
    f->most = merging->budget ? merging->budget : BOCPD_MAX_RUNS;
    while (f->period < MAX_PERIOD && 16 * f->period <= merging->budget) f->period *= 2;
    f->window = malloc(window_size(model) * sizeof(double));
    f->pairs = malloc(2 * GATHERED * n_columns(f) * sizeof(double));
    if (!f->window || !f->pairs || bocpd_reserve(f, 1)) {
        bocpd_free(f);
        return NULL;
    }
    for (int i = 0; i < window_size(model); i++) f->window[i] = NAN;
    return f;
}

void bocpd_free(bocpd_filter *f) {
    if (!f) return;
    free(f->columns);
    free(f->pairs);
    free(f->window);
    if (f->watch) free(f->watch->pending);
    free(f->watch);
    free(f->trace);
    free(f->young);
    free(f);
}

int bocpd_reserve(bocpd_filter *f, int runs) {
    if (runs <= f->capacity && runs >= f->fewest) return 0;
    if (runs > BOCPD_MAX_RUNS) return BOCPD_FULL;
    int capacity = LEAST_CAPACITY;
    while (capacity < runs) capacity *= 2;
    if (capacity > f->most) capacity = f->most;
    /* An odd number of cache lines, so that the columns do not compete for one cache set. */
    size_t stride = ((size_t)(capacity / PAD + 2) | 1) * PAD;
    size_t bytes = (n_columns(f) + SCRATCH) * stride * sizeof(double);
    double *columns = aligned_alloc(PAD * sizeof(double), bytes);
    if (!columns) return runs <= f->capacity ? 0 : BOCPD_NO_MEMORY;
    memset(columns, 0, bytes);
    const size_t kept = (f->count + PAD - 1) / PAD * PAD; /* with the spare lanes */
    for (int k = 0; f->columns && k < n_columns(f); k++)
        memcpy(columns + k * stride, field(f, k), kept * sizeof(double));
    free(f->columns);
    f->columns = columns;
    f->scratch = columns + n_columns(f) * stride;
    f->stride = stride;
    f->capacity = capacity;
    f->fewest = capacity > 2 * LEAST_CAPACITY ? capacity / 4 : 0;
    return 0;
}

void bocpd_set_hazard(bocpd_filter *f, const double *table, int64_t rows, bool final) {
    f->table = table;
    f->rows = rows;
    f->final = final;
}

bool bocpd_lock(bocpd_filter *f) {
    return !atomic_flag_test_and_set_explicit(&f->busy, memory_order_acquire);
}
void bocpd_unlock(bocpd_filter *f) { atomic_flag_clear_explicit(&f->busy, memory_order_release); }

int64_t bocpd_run(bocpd_filter *f, const double *xs, int width, int64_t n, double *out) {
    return f->run(f, xs, width, n, out);
}

/* Of the whole steps at which runs are listed. Adding 2^52 rounds. */
static double mean_run_length(const bocpd_filter *f) {
    typedef double two __attribute__((vector_size(16)));
    const two *weight = (const two *)field(f, WEIGHT), *start = (const two *)field(f, START);
    const double now = (double)f->t - 1;
    two sum = {0};
    for (int i = 0; i < f->count / 2; i++)
        sum += weight[i] * (now - ((start[i] + 0x1p-20 + 0x1p52) - 0x1p52));
    return (sum[0] + sum[1]) / f->total; /* an odd one out is the newest, of length 0 */
}

int64_t bocpd_run_lengths(bocpd_filter *f, const double *xs, int width, int64_t n, double *out) {
    int64_t done = 0;
    for (int64_t cells = 0; done < n && cells < 1 << 22; done++, out += 3, cells += f->count) {
        const int64_t taken = f->run(f, xs + done * width, width, 1, out);
        if (taken < 0) return done ? done : taken;
        out[1] = mean_run_length(f);
        out[2] = f->count;
    }
    return done;
}

static inline double locked_step(bocpd_filter *f, const double *row, int width) {
    if (!bocpd_lock(f)) return BOCPD_BUSY;
    double result = 0;
    int64_t taken = bocpd_run(f, row, width, 1, f->watch ? NULL : &result);
    if (taken > 0 && f->watch && f->watch->alarm.detected_at == f->t - 1) return 1;
    bocpd_unlock(f);
    return taken > 0 ? result : (double)taken;
}

double bocpd_update_row(bocpd_filter *f, const double *row, int width) {
    return valid(f->model, row, width) ? locked_step(f, row, width) : BOCPD_INVALID;
}

double bocpd_update(bocpd_filter *f, double x) {
    const bool sound = f->model->dim == 1 && supported(&f->model->support, x);
    return sound ? locked_step(f, &x, 1) : BOCPD_INVALID;
}

int64_t bocpd_steps(const bocpd_filter *f) { return f->t; }
int bocpd_count(const bocpd_filter *f) { return f->count; }
const double *bocpd_window(const bocpd_filter *f) { return f->window; }

/* A constant hazard's 1 - h is common to all runs, so the weights leave it out. */
double bocpd_log_evidence(const bocpd_filter *f) {
    return f->t ? (f->offset + log2(f->total)) * M_LN2 + (f->t - 1) * log1p(-f->hazard) : 0;
}

int bocpd_likeliest(const bocpd_filter *f, int first) {
    const double *weight = field(f, WEIGHT), *peak = field(f, PEAK);
    int best = first;
    for (int i = first + 1; i < f->count; i++)
        if (weight[i] * peak[i] > weight[best] * peak[best]) best = i;
    return best;
}

int64_t bocpd_map_start(const bocpd_filter *f) {
    return nearest(field(f, START)[bocpd_likeliest(f, 0)]);
}

void bocpd_read(const bocpd_filter *f, double *starts, double *log_probabilities, double *stats) {
    int scale;
    const double total = frexp(f->total, &scale);
    for (int i = 0; i < f->count; i++) {
        starts[i] = field(f, START)[i];
        log_probabilities[i] =
            log(field(f, MANTISSA)[i] / total) + (field(f, EXPONENT)[i] - scale) * M_LN2;
    }
    for (int k = 0; k < f->model->n_stats; k++)
        memcpy(stats + (size_t)k * f->count, field(f, STATS + k), f->count * sizeof(double));
}

void bocpd_posterior(const bocpd_filter *f, int64_t *lengths, double *probabilities) {
    for (int i = f->count - 1; i >= 0; i--) {
        *lengths++ = f->t - 1 - nearest(field(f, START)[i]);
        *probabilities++ = field(f, WEIGHT)[i] / f->total;
    }
}

void bocpd_record(bocpd_filter *f, int64_t *parents, bool trace) {
    f->parents = parents;
    f->tracing = trace;
    f->traced = 0;
}

void bocpd_foresee(bocpd_filter *f, const double *changes) { f->foreseen = changes; }

int64_t bocpd_best_last_start(const bocpd_filter *f) {
    return (int64_t)field(f, ORIGIN)[bocpd_likeliest(f, 0)];
}

double bocpd_no_change_probability(const bocpd_filter *f) {
    return f->unbroken * field(f, WEIGHT)[0] / f->total;
}

int64_t bocpd_traced(const bocpd_filter *f) { return (int64_t)f->traced; }
