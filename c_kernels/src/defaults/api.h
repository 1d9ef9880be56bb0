/* What the defaults call, beside the engine. cffi parses this file too. */

/* Order statistics: order.c. The first two use up x. */

/* The value that would stand at place k if x were sorted. The k least go before that place. */
double bocpd_select(double *x, int64_t n, int64_t k);
/* The lower median of the sizes, zeros aside; 0 if all are zeros. */
double bocpd_median_size(double *x, int64_t n);
double bocpd_dot(const double *a, const double *b, int64_t n);
/* The median of the `width` values around each of n, mirrored at the ends. The width is odd, at
 * most 255 and less than 2 n. */
void bocpd_running_median(const double *x, int64_t n, int width, double *out);
/* The Normal quantile of each probability, within 5e-4. */
void bocpd_normal_scores(const double *p, int64_t n, double *out);

/* Least squares in k segments of the given `counts`, none of them 0: fits.c. */

/* From k - 1 `cuts` of n values, it writes the k counts, and k levels, k slopes and k centres to
 * `fit`. It returns the residuals' sum of squares, or -1 if a segment is empty. The regressor may
 * be NULL. */
double bocpd_fit_pieces(const double *y, const double *regressor, int64_t n, const int64_t *cuts,
                        int64_t k, int64_t *counts, double *fit, double *residuals);
/* Each segment's mean square of x / unit, with two observations' worth of `prior`. */
void bocpd_variances(const double *x, const int64_t *counts, int64_t k, double unit, double prior,
                     double *out);
/* The lag-one correlation within segments, each in units of its own sd; NaN if there is none. */
double bocpd_lag_one(const double *r, const int64_t *counts, int64_t k, double prior);
/* Where a hinge best fits the residuals r of a line through n > 4 values, and what it gains in
 * their sum of squares. `centre` is the mean of the times `at`. */
int64_t bocpd_best_kink(const double *r, const double *at, int64_t n, double centre, double *gain);

/* What the segments leave: noise.c. */

/* The root mean square of the values within `far` median sizes of 0, zeros aside. */
double bocpd_trimmed_size(const double *x, int64_t n, double far);
/* As bocpd.answers.defaults.robust.memory. It uses up r. */
double bocpd_memory(double *r, int64_t n, double fitted);

/* bocpd.answers.defaults.fits.Innovations explains the parts. */
typedef struct {
    double sd, varied, tails, skew;
} bocpd_noise;

/* Of AR(1) residuals r. Writes the n shocks. */
bocpd_noise bocpd_fit_noise(const double *r, const int64_t *counts, int64_t k, double phi,
                            double least, double far, double *shocks);

/* Each of n > 8 values' distance from the median within `reach` steps, in sds of the noise on its
 * noisier side: excursions.c. That is at least `least`, and varies as `spread` unless that is NULL.
 * `room` holds 2 n numbers. */
void bocpd_spike_scores(const double *y, const double *positions, const double *spread, int64_t n,
                        int reach, double least, double *room, double *out);

/* For each of k changepoints, its neighbourhood and the central `level` of the mass there:
 * intervals.c. `below` is for n + 1 numbers. `out` gets k earliest steps, then the latest, the
 * neighbourhoods' first steps and their ends. */
void bocpd_locate(const double *probability, int64_t n, const int64_t *at, int64_t k, double level,
                  double *below, int64_t *out, double *mass);

/* The likeliest cuts of n > 0 values: cuts.c. */

typedef struct {
    const double *y, *positions;
    const double *regressor; /* NULL, or the positions for lines, or a covariate */
    int64_t n;
    double centre, kappa, alpha, beta, phi, slope_kappa; /* as CorrelatedNIG has them */
    double length;                                       /* one over the hazard */
    const int64_t *pinned;                               /* ascending cuts that are certain */
    int64_t n_pinned;
    int stride;      /* the most steps between the places that it tries */
    double evidence; /* it writes the log evidence here */
} bocpd_search;

/* Leaves them at the end of `cuts`, which has room for n, and returns how many there are. */
int64_t bocpd_find_cuts(bocpd_search *s, int64_t *cuts);

/* Cycles of `size` evenly spaced phases, with phase 0 at position 0: cycles.c. */

/* The profile at each position, by straight lines between its phases. */
void bocpd_cycle_at(const double *profile, int size, double period, const double *positions,
                    int64_t n, double *out);
typedef struct {
    double step, error;
} bocpd_drift;

/* One Gauss-Newton step on the period, from what the cycle has `left` of n > 0 values, and its
 * standard error, from the turns' own scatter. */
bocpd_drift bocpd_cycle_drift(const double *profile, int size, double period,
                              const double *positions, const double *left, int64_t n);
/* The mean or the median of the n > 0 values nearest each phase. A phase with none takes a line
 * between its neighbours. `room` holds size + n numbers. */
void bocpd_by_phase(const double *x, const double *positions, int64_t n, int size, double period,
                    bool median, double *room, double *out);

/* The evidence for a period, from the periodogram of `size` points: periods.c. Harmonics of a
 * `known` period that divides it do not count. */

typedef struct {
    double phi, unit;
} bocpd_whitened;

/* Takes `phi` times the last value from each, and clips the largest moves. It adds the moves, less
 * their mean, tapered and in that `unit`, to the nearest of m evenly spaced places. A `phi` of NaN
 * is measured from the values within `far` median sizes. `room` holds n numbers. */
bocpd_whitened bocpd_whiten(const double *y, const double *positions, int64_t n, double phi,
                            double far, double *room, float *even, int64_t m);
/* Of complex `waves` in that `unit`, with a floor for their rounding. */
void bocpd_powers(const float *waves, int64_t bins, double unit, double *power);
/* The power over its mean, from k `medians` for `stride` bins each. */
void bocpd_ratios(const double *power, int64_t bins, const double *medians, int64_t k, int stride,
                  double *ratio);
/* The peak of the power with the highest ratio, from the bin `first` on, to a fraction of a bin. */
double bocpd_crest(const double *power, const double *ratio, int64_t first, int64_t bins);
/* The log Bayes factor for each of k periods, from the power over a background that is `worth` so
 * many bins. A harmonic is strong if that `ratio` passes `strong`. */
void bocpd_combs(const double *ratio, int64_t size, double worth, double strong, double known,
                 const double *periods, int64_t k, double *out);
/* The same for one period, against the noise within `reach` bins of each harmonic. below[j] is the
 * noise's power in the bins before j, and `step` bins are worth one independent one. */
double bocpd_comb_against(const double *power, const double *below, int64_t size, double step,
                          int64_t reach, double known, double period);
