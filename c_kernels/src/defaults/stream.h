/* What a stream with no model calls. cffi parses this file too. */

/* What a stream ordinarily does: habit.c. bocpd.answers.defaults.habits explains the parts. */

typedef struct {
    const double *profile;
    int size;             /* 0 for no cycle */
    double turns, phases; /* in a step */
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
    double phi, swell, gain, reach, jumps[2], resolution, straight, grain;
    bool by_row, curved, heavy, normal, tidy, stepwise;
    int hold, burst, stuck;
    double noise;
    double bar;                    /* the log evidence that raises an alarm */
    double margin;                 /* the factor by which a change must beat what has been seen */
    double far;                    /* noise sds beyond which a value is a spike */
    double sure;                   /* nats by which a segment's own term must beat chance */
    double trim;                   /* `far`, in median sizes */
    int lasting, fleeting, recent; /* steps, as Python's constants of those names */
} bocpd_habit;

/* The arrays of a bocpd.answers.defaults.window.Stretch, with NULL for None. They begin at the step
 * `origin`, and the steps from `first` to before `end` are those that the stream remembers. */
typedef struct {
    int64_t origin, first, end;
    double *values;
    const double *times, *weights, *input;
    int columns, width;
    double *room; /* BOCPD_ROOM numbers for each step */
} bocpd_rows;

#define BOCPD_ROOM 7

/* In place, to a scale of bocpd.answers.defaults.scale, and to that of a rate. */
void bocpd_rescale(double power, double floor, double *x, int64_t n);
void bocpd_stabilise(bool bounded, double *rates, int64_t n);
/* The level and the noise sd from the step `from` to the `onset`, and then both since, with the
 * cycles left out. NaN if either side has no value. */
void bocpd_sides(const bocpd_habit *h, const bocpd_rows *rows, int64_t from, int64_t onset,
                 double *out);
/* Whether the values from a little before the onset lie on a smooth curve, with no noise. */
bool bocpd_is_smooth(const bocpd_habit *h, const bocpd_rows *rows, int64_t onset);

/* How much those steps differ at the best lag of which they hold so many `turns`, over how much
 * they do at shorter lags, plus a standard error; at most 1: repeats.c. */
double bocpd_repeats(const bocpd_habit *h, const bocpd_rows *rows, int64_t from, int64_t to,
                     double turns);

/* A monitor tests, at every step of one column, whether a change has begun: monitor.c. */

typedef struct bocpd_monitor bocpd_monitor;

/* NULL if out of memory. The habit must outlast it, and it must be fitted or loaded before use. */
bocpd_monitor *bocpd_new_monitor(const bocpd_habit *habit);
void bocpd_free_monitor(bocpd_monitor *m);
#define BOCPD_MONITOR_LAYOUT                                                                       \
    2 /* raise it whenever a member of monitor.h moves or means another thing */
/* Its state is so many 32-bit words. Loading fails unless they can be those before that step. */
int bocpd_monitor_words(void);
void bocpd_save_monitor(const bocpd_monitor *m, double *words);
bool bocpd_load_monitor(bocpd_monitor *m, const double *words, int64_t step);

/* Runs a monitor or NULL in each column on from the rows' `end`, to before the step `to`. If
 * `alert` it stops after an alarm, and returns its step; else `to`. */
int64_t bocpd_monitors_run(bocpd_monitor *const *each, const bocpd_rows *rows, int64_t to,
                           bool alert);
/* The next step's record. 1 if that raises an alarm, or BOCPD_INVALID, with no step taken, if the
 * model does not take it. */
int bocpd_monitors_step(bocpd_monitor *const *each, const bocpd_model *model, const double *row,
                        int width);
/* The same for a stream of plain numbers. */
int bocpd_monitor_step(intptr_t monitor, double x);

/* A change: its likeliest first step, the ends of a 95% interval, and its log evidence. */
typedef struct {
    int64_t onset, earliest, latest;
    double evidence;
    int column;
} bocpd_verdict;

/* The change that is news, if it began `after` that step. Otherwise its onset is 0. */
bocpd_verdict bocpd_monitor_verdict(const bocpd_monitor *m, int64_t after);

/* A monitor follows each segment in as many pieces as its path needs: pieces.c. These fit pieces,
 * and take it through them to the rows' end. A change may have begun at the `onset`. */

/* From nothing at the step `since`, through the segments with those k first steps. */
void bocpd_fit_monitor(bocpd_monitor *m, const bocpd_rows *rows, int64_t since,
                       const int64_t *firsts, int k, int64_t onset);
/* The last piece. Returns whether that changed it. */
bool bocpd_refit_monitor(bocpd_monitor *m, const bocpd_rows *rows, int64_t onset);
/* A new segment, in place of the last unless that `lasted`. Returns whether noise has come where
 * there was none. */
bool bocpd_begin_segment(bocpd_monitor *m, const bocpd_rows *rows, int64_t onset, bool lasted);
/* When a last piece with memory of its own must show that it still moves, or 0. */
int64_t bocpd_settles_at(const bocpd_monitor *m);
/* A new piece from a little way back, with no more memory than it needs. */
void bocpd_settle_monitor(bocpd_monitor *m, const bocpd_rows *rows);

/* Older values are held in a byte or two each: packing.c. */

#define BOCPD_GRAINED 512 /* steps that share a grain */

/* Rounds a column in the stride that ends at that step, by too little of the noise to matter.
 * Returns the grain, of which all but the commonest values are then multiples. */
double bocpd_round_stride(const bocpd_monitor *m, const bocpd_rows *rows, int column, int64_t end);
/* The values, exactly, in up to 9 bytes each. Returns how many bytes. Each stride has a row of
 * `grains`, with 0 for none. */
int64_t bocpd_pack(const bocpd_rows *rows, const double *grains, unsigned char *out);
void bocpd_unpack(const bocpd_rows *rows, const double *grains, const unsigned char *packed);
