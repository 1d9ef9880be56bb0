/* What Python calls. cffi parses this file, so it holds declarations and integer constants only.
 * The caller owns every array. Nothing here but the one-step calls and bocpd_lock is
 * thread-safe: hold the lock around any other call on a shared filter. */

#define BOCPD_MAX_WIDTH 64     /* columns of an observation, or lags */
#define BOCPD_OCTAVES 16       /* of age, for which a hazard states its roughness */
#define BOCPD_MAX_RUNS 1000000 /* run lengths that a filter may hold */

/* A step is one row of doubles, its record. A plain record is the observation alone. A full one
 * goes on with these, and each call says by its `width` which kind it passes. */
#define BOCPD_ELAPSED 0      /* time since the step before, where 1 is usual */
#define BOCPD_WEIGHT 1       /* the power to which the likelihood is raised */
#define BOCPD_CHANGE_PRIOR 2 /* P(a segment opens here), or NaN for the hazard's own */
#define BOCPD_INPUTS 3       /* from here on the model's own: trials, exposure or covariates */

extern const double bocpd_least_weight; /* less counts as none */
extern const double bocpd_dead;         /* stands for the logarithm of 0 */

/* The saved vector: see state.c. */
#define BOCPD_LAYOUT 1
extern const int bocpd_header;        /* numbers at its start */
extern const int bocpd_saved_columns; /* arrays for each run, beside the model's statistics */
extern const int bocpd_held_columns;  /* the same in memory, with those to work in */

/* Failures, as negative results. The filter stays as it was before the failed step. */
#define BOCPD_NO_MEMORY -1
#define BOCPD_BUSY -2
#define BOCPD_INVALID -3
#define BOCPD_NEEDS_HAZARD -4 /* a run has outgrown the hazard table */
#define BOCPD_FULL -5         /* an exact filter has reached BOCPD_MAX_RUNS */

typedef struct bocpd_filter bocpd_filter;

typedef struct {
    double lower, upper;
    bool integral;
} bocpd_support;

/* For a pair written in Python: see pairs/hosted.h. */
#define BOCPD_BLOCK 256 /* the most runs in one call of a kernel */
#define BOCPD_OBSERVE 0
#define BOCPD_ADVANCE 1
#define BOCPD_DISTANCE 2
#define BOCPD_MERGE 3

typedef struct {
    bool (*call)(void *guest, int task, int runs, double elapsed); /* false if it failed */
    void *guest;
    double *table;  /* rows of BOCPD_BLOCK: scores, distances or shares, and two sets of runs */
    double *record; /* the observation after its lags, its weight, and the model's own inputs */
    bool failed;
} bocpd_host;

typedef struct {
    int pair;      /* from bocpd_find_pair */
    int level;     /* below bocpd_level_count() */
    int dim, lags; /* a step reads (lags + 1) * dim values, oldest first */
    int n_stats, n_constants;
    double *prior;     /* n_stats */
    double *constants; /* n_constants */

    bool partial;            /* a partly missing observation still informs */
    int width;               /* of a full record */
    double *usual;           /* width - dim: what follows the observation of a plain record */
    bocpd_support support;   /* of a plain record's values */
    bocpd_support widest;    /* of a full record's */
    bocpd_support *supports; /* width - dim: of what follows those */
    double ceiling;   /* if not 0, the most that the observation may be for each unit of input */
    bocpd_host *host; /* of a hosted pair */
} bocpd_model;

/* bocpd_reference.Prices and Merge say what these mean. */
typedef struct {
    double distance, far_distance, heavy, span, gap, rounding, birth, occam, far, care, lasting;
    double caution, light, lightest, rare, doubt, sunk, ease, young, plausible, repaid, onset, lost;
    double stake, alike, warned, roughness[BOCPD_OCTAVES];
} bocpd_prices;

typedef struct {
    int budget, opening; /* a budget of 0 is exact */
    double tolerance;
    bocpd_prices prices;
} bocpd_merging;

typedef struct {
    int64_t onset, detected_at, earliest, latest;
    double probability;
    double *before, *after; /* n_stats each, owned by the filter */
} bocpd_alarm;

/* What a stream remembers of its times: see bocpd/engine/steps/clock.py. NaN is not known yet. */
typedef struct {
    double unit;
    bool skips_weekends;
    double last, last_local;
    int64_t last_step;
} bocpd_clock;

/* The steps that elapse before `step`, whose time is `at`, and `local` on its wall clock if it is a
 * date. BOCPD_INVALID, with the clock as it was, if time runs backward. */
double bocpd_tick(bocpd_clock *c, double at, double local, int64_t step);
/* The same for n steps; local may be NULL. Returns the position of a backward time, or -1. */
int64_t bocpd_read_clock(bocpd_clock *c, const double *at, const double *local, int64_t n,
                         int64_t step, double *elapsed);

/* Instruction sets that this CPU runs, lowest first. */
int bocpd_level_count(void);
const char *bocpd_level_name(int level);
/* The calls of learner/api.h use that one from now on. */
void bocpd_learn_at(int level);
const char *bocpd_compiler(void);

/* The named math routine on n points: out = f(a, b). False if there is no such routine. */
bool bocpd_math(int level, const char *name, const double *a, const double *b, double *out,
                int64_t n);

/* The pair's index, or -1. */
int bocpd_find_pair(const char *name);
/* Fills in the entries of prior and constants that the kernel derives. Call it once. */
void bocpd_prepare(bocpd_model *model);
/* Position of the first value outside the support, or -1. NaN is inside. */
int64_t bocpd_find_invalid(const bocpd_support *support, const double *values, int64_t n);
/* Row k of out: the statistics after steps [first[k], last[k]) of xs, from the prior.
 * xs starts with model->lags steps of history, which are not counted. */
int bocpd_fold(const bocpd_model *model, const double *xs, int width, const int64_t *first,
               const int64_t *last, int64_t segments, double *out);

/* hazard 0 asks for a table. The model must outlive the filter. NULL if out of memory. */
bocpd_filter *bocpd_new(const bocpd_model *model, double hazard, const bocpd_merging *merging);
void bocpd_free(bocpd_filter *f);
/* Row d - 1 holds log2 of h(d) and of 1 - h(d), with -1e300 for log2 0. The table is borrowed.
 * If it is final, its last row serves all older runs. */
void bocpd_set_hazard(bocpd_filter *f, const double *table, int64_t rows, bool final);
bool bocpd_lock(bocpd_filter *f);
void bocpd_unlock(bocpd_filter *f);

/* One checked, locked step: the change probability, or a failure. If the filter is armed the result
 * is 0, or 1 on an alarm, which leaves the lock held so that the record can be read. */
double bocpd_update_row(bocpd_filter *f, const double *row, int width);
/* The same for one number. Python calls it through python.h. */
double bocpd_update(bocpd_filter *f, double x);
/* Up to n steps of checked data; stops after an alarm, and after some milliseconds so that Python
 * sees signals. Returns the steps taken, or a failure if none. out may be NULL. */
int64_t bocpd_run(bocpd_filter *f, const double *xs, int width, int64_t n, double *out);
/* The same, with three numbers a step: the change probability, the mean run length, the runs. */
int64_t bocpd_run_lengths(bocpd_filter *f, const double *xs, int width, int64_t n, double *out);

int64_t bocpd_steps(const bocpd_filter *f);
int bocpd_count(const bocpd_filter *f);
double bocpd_log_evidence(const bocpd_filter *f);
int64_t bocpd_map_start(const bocpd_filter *f);
/* Oldest run first: mean starts, natural log probabilities, and n_stats rows of statistics. */
void bocpd_read(const bocpd_filter *f, double *starts, double *log_probabilities, double *stats);
/* Newest run first: run lengths and their probabilities. */
void bocpd_posterior(const bocpd_filter *f, int64_t *lengths, double *probabilities);
const double *bocpd_window(const bocpd_filter *f);

/* The whole state as one vector. Import checks it, and changes nothing unless it returns 0. */
int64_t bocpd_state_size(const bocpd_filter *f);
void bocpd_export(const bocpd_filter *f, double *state);
int bocpd_import(bocpd_filter *f, const double *state, int64_t size);

/* Starts the alarm rule, once. Each alarm fills the struct returned. NULL if out of memory. */
bocpd_alarm *bocpd_arm(bocpd_filter *f, double threshold);

/* Offline. Later steps write parents[t], the best previous start given a start at t, unless it is
 * NULL, and keep a trace for posterior/api.h if asked. */
void bocpd_record(bocpd_filter *f, int64_t *parents, bool trace);
/* From an earlier pass: entry t is the expected number of changes before step t. It is borrowed. */
void bocpd_foresee(bocpd_filter *f, const double *changes);
int64_t bocpd_best_last_start(const bocpd_filter *f);
double bocpd_no_change_probability(const bocpd_filter *f);
int64_t bocpd_traced(const bocpd_filter *f); /* numbers in the trace */
