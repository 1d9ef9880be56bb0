/* The filter's state, which is the same at every instruction set. */
#pragma once
#include <float.h>
#include <math.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "record.h"

#define DEAD (-1e300) /* the exponent of a zero weight */

enum {
    PAD = 8,         /* lanes in the widest vector */
    MAX_PERIOD = 16, /* steps between rounds of merging */
    DRIFT = 128,     /* bits that a weight's mantissa may stray from 1 */
    LEAST_CAPACITY = 64,
    PENDING = 4096, /* observations that the alarm rule holds back */
};

/* One array for each of these, oldest run first, and then one for each of the model's statistics.
 */
enum {
    MANTISSA, /* the weight is MANTISSA 2^EXPONENT */
    EXPONENT,
    WEIGHT, /* the same as a plain number, or 0 if it is negligible */
    START,  /* the step at which the run began; the weighted mean if merged */
    PEAK,   /* the share of the weight on its best start, or offline on its best segmentation */
    ORIGIN, /* that start */
    STATS,
};

/* Working arrays, each as long as a column. */
enum { ENDING, COST, DEFICITS, OLDER, ABSORBED, SCRATCH };

typedef struct {
    double threshold;
    int64_t last;    /* only later starts can raise the next alarm */
    int held;        /* records in `pending`, after its model->lags of history */
    int width;       /* of each: they stay plain until a full one comes */
    double *pending; /* the latest records, which may yet belong to the next segment */
    double *settled; /* statistics of the current segment, up to `pending` */
    double *lanes;   /* room to fold one run */
    bocpd_alarm alarm;
} watcher;

typedef int64_t runner(bocpd_filter *f, const double *xs, int width, int64_t n, double *out);

struct bocpd_filter {
    const bocpd_model *model;
    runner *run; /* its engine's */
    atomic_flag busy;

    int64_t t;       /* steps taken */
    double total;    /* the sum of WEIGHT */
    double offset;   /* powers of two taken out of the weights so far */
    double unbroken; /* the share of the oldest entry that began at step 0 */
    int count, capacity;
    int fewest; /* below this many runs the columns shrink */
    size_t stride;
    double *columns, *scratch;
    double *pairs;  /* two blocks of gathered runs, for merging */
    double *window; /* the last model->lags + 1 observations */

    double hazard, odds; /* h and h / (1 - h) if constant; else 0 */
    const double *table;
    int64_t rows;
    bool final;
    double *young; /* the table's first rows as wide numbers: see engine/hazard.h */

    bocpd_merging merging;
    int period;
    int most; /* runs that it may ever hold */

    watcher *watch;
    /* If set, it sees each step's runs as they stand just before the observation. */
    void (*witness)(bocpd_filter *f, const record *step);
    void *notes;            /* its own */
    const double *foreseen; /* see bocpd_foresee */
    int64_t *parents;
    bool tracing;
    double *trace; /* a stack: see engine/trace.h */
    size_t traced, trace_capacity;
};

/* What is compiled once for each instruction set. */
typedef struct {
    const char *name;
    int (*find_pair)(const char *name);
    void (*prepare)(bocpd_model *model);
    runner *run;
    void (*fold)(const bocpd_model *model, double *stats, const double *xs, int width, int64_t n,
                 bool opening, double *lanes);
    bool (*probe)(const char *name, const double *a, const double *b, double *out, int64_t n);
    const struct posterior *posterior; /* see posterior/calls.h */
} engine;

extern const engine bocpd_baseline, bocpd_avx2, bocpd_avx512;
const engine *bocpd_engine(int level);

enum { GATHERED = 32 }; /* pairs merged at a time */

/* Room for `runs` runs, at least those held, and not for many times more: 0, or a failure. */
int bocpd_reserve(bocpd_filter *f, int runs);
/* The entry from `first` on with the most weight on one start. */
int bocpd_likeliest(const bocpd_filter *f, int first);
/* Fills the alarm record from the entries from `first` on, and begins the next segment. */
void bocpd_raise(bocpd_filter *f, int first, double probability);
/* Moves the oldest n pending observations into the settled statistics. */
void bocpd_settle(bocpd_filter *f, int n);
/* Makes the pending records full ones: 0, or a failure. */
int bocpd_widen(bocpd_filter *f);

static inline double *field(const bocpd_filter *f, int k) { return f->columns + k * f->stride; }
static inline double *scratch(const bocpd_filter *f, int k) { return f->scratch + k * f->stride; }
static inline int n_columns(const bocpd_filter *f) { return STATS + f->model->n_stats; }

/* A forged state's statistics can turn a merged start into NaN. */
static inline int64_t nearest(double start) {
    return start >= 0 && start < 0x1p53 ? (int64_t)(start + 0.5) : 0;
}
