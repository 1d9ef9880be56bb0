/* What Python calls for forecasts and for the posterior over segmentations. As in ../api.h, it
 * holds declarations and integer constants only, and the caller owns every array. */

/* What bocpd_ask works out at each point. */
#define BOCPD_MEAN 0
#define BOCPD_HAS_MEAN 1
#define BOCPD_CDF 2
#define BOCPD_QUANTILE 3
#define BOCPD_LOG_DENSITY 4

/* Whether laws.h has the pair. Without it, the means and quantiles of bocpd_predict are NaN, and
 * neither bocpd_ask nor bocpd_trace_band may be called. */
bool bocpd_has_law(const bocpd_model *model);

/* bocpd_run, with a row of out for each step: its change probability, its log predictive density,
 * and for each column of the observation the mean and then the quantiles that were forecast. */
int64_t bocpd_predict(bocpd_filter *f, const double *xs, int width, int64_t n,
                      const double *quantiles, int n_quantiles, double *out);

/* bocpd_run for n = 1, which gives the runs that scored the step: a row of out for each, with its
 * natural log weight and then its statistics. There is at most one more than before. */
int64_t bocpd_peek(bocpd_filter *f, const double *row, int width, int64_t n, double *out);

/* Of the mixture of `count` such runs, at n points of model->dim values. `window` holds the lags
 * and then room for a point, and `rest` is what follows the observation in a full record.
 * out has one number a point for BOCPD_LOG_DENSITY, and otherwise one a value. 0, or a failure. */
int bocpd_ask(const bocpd_model *model, const double *runs, int count, double *window,
              const double *rest, int question, const double *points, int64_t n, double *out);

/* The backward passes. Each reads a filter's whole trace, whose last step is `end` - 1, and leaves
 * it as it was. What they hold for each run is of that step on entry, and on return of the step
 * before the trace. `room` is the most runs held at any step, plus 8. */

typedef struct {
    double *mass;    /* 3 rows of `room`. Each run's smoothed probability, and then two for the */
    int room;        /* probability that it is the one that ends at a given bound. */
    int64_t *bounds; /* 0, the changepoints and the length */
    int64_t change;  /* the number of changepoints, at first; the last one's row is 1 + change % 2 */
    int64_t ending;  /* the same */
    double since[2]; /* zeros */
    double *probability, *begun; /* the results, a step each: see bocpd_reference.Smoothed */
} bocpd_smoother;

void bocpd_smooth(const bocpd_filter *f, bocpd_smoother *s, int64_t end);

/* These two take a pass's n smoothed probabilities, and the n + 1 running totals of bocpd_foresee.
 * The most probability in 2 reach + 1 steps beyond twice what was foreseen. If that is NULL, the
 * most doubt: the sum of min(p, 1 - p). */
double bocpd_surprise(const double *found, int64_t n, int reach, const double *foreseen);
/* Raises each step's share of `foreseen` to what was found at it, or on average within reach. */
void bocpd_expect(const double *found, int64_t n, int reach, double *foreseen);

/* A run's row of `waves` is its probability times E[z^(later changes at `counted` steps)], for n
 * complex z: the real parts and then the imaginary. n is a multiple of 8, and the first z is 1.
 * It goes back from `end` by at most `steps`, and returns the runs held there. *unread is what is
 * left of the trace: bocpd_traced at first, and 0 at the end. */
int bocpd_tally(const bocpd_filter *f, double *waves, const double *z, int n, const bool *counted,
                int64_t end, int64_t steps, int64_t *unread);

/* n segmentations on their way back from step `end`, where `count` runs have the probabilities
 * `last`. If `pooled` they are stratified, and those that share a segment travel as one. */
typedef struct bocpd_draws bocpd_draws;
bocpd_draws *bocpd_new_draws(const double *last, int count, int room, int64_t end, int64_t n,
                             bool pooled, uint64_t seed);
void bocpd_free_draws(bocpd_draws *d);
/* Returns how many segments began in the trace, or a failure. *found holds three numbers for each
 * until the next call: its first step, its end if pooled or else its draw, and how many hold it. */
int64_t bocpd_draw(const bocpd_filter *f, bocpd_draws *d, int64_t end, const int64_t **found);

/* The posterior of the level at each step, mixed over weighted segments. */
typedef struct {
    const bocpd_model *model;
    const double *xs; /* records of this width, after model->lags of history */
    int width;
    const double *inputs;       /* if not NULL, the model's own at every step */
    const int64_t *first, *end; /* of each segment, ascending in `first`; they cover each step */
    const double *weight;
    int64_t steps, segments;
    bool steady;      /* a segment's level is the same at each of its steps */
    double tail;      /* the probability below `low`, and above `high` */
    double tolerance; /* a quantile's error in the logit is about its square */
    double *out;      /* for each step and column: mean, low and high */

    int64_t step, opened; /* zeros, as are the rest */
    int held, room;       /* segments that hold the step; the caller sets a multiple of 8 as room */
    double *columns;      /* (2 + n_stats) rows of `room`, and 8 n_stats more numbers */
} bocpd_band;

/* Goes on for some milliseconds, until step reaches steps. 0, or a failure. */
int bocpd_trace_band(bocpd_band *b);
