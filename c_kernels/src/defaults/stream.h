/* What a stream with no model calls. cffi parses this file too. */

/* What a stream ordinarily does: habit.c. bocpd.answers.defaults.habits explains the parts. */

typedef struct {
    const double *profile;
    int size; /* 0 for no cycle */
    double period;
} bocpd_cycle;

typedef struct {
    int column;
    double power, floor; /* the scale */
    int n_cycles, n_coefficients;
    const bocpd_cycle *cycles;
    const double *coefficients;
    bocpd_cycle spread;
    double slope, origin;
    double steady, wobble; /* of a rate; `steady` is 0 for any other series */
    bool bounded;          /* whether that rate is of trials */
    double phi, reach, resolution, straight;
    bool normal, tidy, stepwise;
    int hold, burst;
    double noise;
    double bar;    /* the log evidence that raises an alarm */
    double margin; /* the factor by which a change must beat what has been seen */
    double far;    /* noise sds beyond which a value is a spike */
    double sure;   /* nats by which a segment's own term must beat chance */
} bocpd_habit;

/* As bocpd.answers.defaults.window has them, with NULL for None. */
typedef struct {
    int64_t first;
    const double *values, *times, *weights, *input;
    int columns, width;
} bocpd_rows;

/* In place, to a scale of bocpd.answers.defaults.scale, and to that of a rate. */
void bocpd_rescale(double power, double floor, double *x, int64_t n);
void bocpd_stabilise(bool bounded, double *rates, int64_t n);
/* Writes n values on their scale, less what is expected of any segment. */
void bocpd_departures(const bocpd_habit *h, const bocpd_rows *rows, int64_t n, double *out);

/* What a segment has of its own: segment.c. habit.h names its numbers. */

#define BOCPD_DEGREE 4   /* of its path */
#define BOCPD_SEGMENT 11 /* its numbers */
#define BOCPD_ROOM 7     /* the numbers a row that it takes to fit one */

/* What a fit has left to its caller. */
typedef struct {
    double memory; /* the values' lag-one correlation, if it is mostly their path's; else 0 */
    bool bends;    /* whether the path may need a higher degree */
    int64_t cut;   /* a row before which the values followed another path, or 0 */
} bocpd_misfit;

/* Fits it to rows `from` to before `to`, among which a change may have begun at row `onset`. Its
 * phi stays as given, and so do its noise and the size of its cycle unless those show others. */
bocpd_misfit bocpd_fit_segment(const bocpd_habit *h, const bocpd_rows *rows, int64_t from,
                               int64_t to, int64_t onset, double *segment, double *room);

/* How much n rows differ at the best lag of which they hold so many `turns`, over how much they
 * do at shorter lags, plus a standard error; at most 1: repeats.c. */
double bocpd_repeats(const bocpd_habit *h, const bocpd_rows *rows, int64_t n, double turns);

/* A monitor tests, at every step of one column, whether a change has begun: monitor.c. */

#define BOCPD_REACH 255  /* the most values since an onset that it can weigh */
#define BOCPD_RECORD 108 /* the doubles that a record fills */

typedef struct bocpd_monitor bocpd_monitor;

/* NULL if out of memory. */
bocpd_monitor *bocpd_new_monitor(void);
void bocpd_free_monitor(bocpd_monitor *m);
/* As if from nothing, through the rows from `from` on, in k segments. Each has a record of what the
 * stream showed before it: the first is given, as zeros for nothing, and the rest are written. The
 * habit must outlast the monitor's use. */
void bocpd_replay(bocpd_monitor *m, const bocpd_habit *habit, const bocpd_rows *rows, int64_t from,
                  int64_t to, const double *segments, int k, double *records);
/* Rows `from` to before `to`. If `alert` it stops at an alarm, and returns its row; else `to`. */
int64_t bocpd_monitor_run(bocpd_monitor *m, const bocpd_rows *rows, int64_t from, int64_t to,
                          bool alert);
/* The next step's record, for a monitor or NULL in each column. 1 if that raises an alarm, or
 * BOCPD_INVALID, with no step taken, if the model does not take it. */
int bocpd_monitors_step(bocpd_monitor *const *each, const bocpd_model *model, const double *row,
                        int width);
/* The same for a stream of plain numbers. */
int bocpd_monitor_step(intptr_t monitor, double x);
/* A change: its log evidence, and how many steps before the last one it began, with the ends of a
 * 95% interval. */
typedef struct {
    double evidence;
    int64_t ago, most_ago, least_ago;
} bocpd_verdict;

/* Whether the values so far raise an alarm. */
bool bocpd_monitor_verdict(const bocpd_monitor *m, bocpd_verdict *out);
