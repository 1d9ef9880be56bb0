/* What the defaults call, beside the engine. cffi parses this file too. */

/* The median of the `width` values around each of n, mirrored at the ends. The width is odd, at
 * most 255 and less than 2 n. */
void bocpd_running_median(const double *x, int64_t n, int width, double *out);
/* The Normal quantile of each probability, within 5e-4. */
void bocpd_normal_scores(const double *p, int64_t n, double *out);

/* A monitor tests, at every step of one column, whether a change has begun: see monitor.c. */
#define BOCPD_REACH 256 /* the most values since an onset that it can weigh */

typedef struct {
    double power, floor; /* the scale: see bocpd.defaults.scale */
    double phi;          /* the noise's memory */
    double noise;        /* the usual sd of an innovation */
    double reach;        /* how far its ordinary spikes go */
    bool normal;         /* whether the innovations are Normal */
    bool tidy;           /* whether they are independent, between changes that are plain steps */
    bool only_level;     /* whether changes in the noise are no news */
    int hold;            /* steps for which a reading is repeated */
    int burst;           /* the most values in a row that may be an ordinary burst */
    double bar;          /* the log evidence that raises an alarm */
    double margin;       /* the factor by which a change must beat what has been seen */
} bocpd_habit;

typedef struct bocpd_monitor bocpd_monitor;

/* NULL if out of memory. */
bocpd_monitor *bocpd_new_monitor(void);
void bocpd_free_monitor(bocpd_monitor *m);
/* A segment begins. It keeps its records, unless it is to `forget`. */
void bocpd_restart_monitor(bocpd_monitor *m, const bocpd_habit *habit, bool forget);
/* One step: the value, what is expected of it beside the level, its sd over the usual one, and the
 * time since the step before. 1 if that raises an alarm, or BOCPD_INVALID for a value past 1e100. */
int bocpd_monitor_step(intptr_t monitor, double x, double expected, double spread, double elapsed);
/* n rows of those four. If `alert` it stops at an alarm, and returns its row; else it returns n. */
int64_t bocpd_monitor_run(bocpd_monitor *m, const double *rows, int64_t n, bool alert);
/* Whether the values so far raise an alarm. If so, evidence[k] is the log evidence that the change
 * began k + 1 values ago, at `ago[k]` steps before the last. Returns how many, or 0. */
int bocpd_monitor_verdict(const bocpd_monitor *m, double *evidence, double *ago);
