/* What the learner of the defaults calls, at each instruction set. cffi parses this file too.
 * Arrays hold fewer than 2^31 values. */

/* Order statistics: order.h. The first three use up x. */

/* The value that would stand at place k if x were sorted. */
double bocpd_select(double *x, int64_t n, int64_t k);
double bocpd_median(double *x, int64_t n);
/* The lower median of the sizes, zeros aside; 0 if all are zeros. */
double bocpd_median_size(double *x, int64_t n);
/* Writes x, clipped to `far` of those, to another array. */
void bocpd_tame(const double *x, int64_t n, double far, double *out);
double bocpd_dot(const double *a, const double *b, int64_t n);
/* The sum of |a - b|. */
double bocpd_distance(const double *a, const double *b, int64_t n);
/* The median of the `width` values around each of n, mirrored at the ends. The width is odd, at
 * most 255 and less than 2 n. */
void bocpd_running_median(const double *x, int64_t n, int width, double *out);
/* The Normal quantile of each probability, within 5e-4. */
void bocpd_normal_quantiles(const double *p, int64_t n, double *out);
/* Keys that sort as x does, with ties in a fixed random order. `owners` holds n numbers. */
void bocpd_rank_keys(const double *x, int64_t n, double centre, int64_t *keys, int *owners);
/* From those, once sorted: evenly spaced Normal quantiles, in the order of x. */
void bocpd_normal_scores(const int64_t *keys, const int *owners, int64_t n, double *out);

/* Repeats and bends: readings.h. */

/* How many values differ from the last, how many runs of two or more do, and the least move. */
typedef struct {
    int64_t moved, flickers;
    double least;
} bocpd_moves;

bocpd_moves bocpd_count_moves(const double *y, int64_t n);

/* That `share` of the mean size of a second difference, and how many are greater. */
typedef struct {
    double straight;
    int64_t bent;
} bocpd_bends;

bocpd_bends bocpd_count_bends(const double *x, int64_t n, double share);

/* The Laplace log likelihoods of the bends in the moves of x >= 0 over `lag` steps, for noise that
 * grows as the level to the powers 0, 1/2 and 1: scale.h. Returns how many bends are not 0. `room`
 * holds 3 n numbers. */
int64_t bocpd_weigh_scales(const double *x, int64_t n, int64_t lag, double *room, double *out);

/* Least squares in k segments of the given `counts`, none of them 0: fits.h. */

/* From k - 1 `cuts` of n values, it writes the k counts, and k levels, k slopes and k centres to
 * `fit`. It returns the residuals' sum of squares, or -1 if a segment is empty. The regressor may
 * be NULL. */
double bocpd_fit_pieces(const double *y, const double *regressor, int64_t n, const int64_t *cuts,
                        int64_t k, int64_t *counts, double *fit, double *residuals);
/* The lag-one correlation within segments, each in units of its own sd, less its bias from so many
 * numbers `fitted` to each; or 0, if chance explains it. */
double bocpd_lag_one(const double *r, const int64_t *counts, int64_t k, double misfit, int fitted);
/* Where a hinge best fits the residuals r of a line through n > 4 values, and what it gains in
 * their sum of squares. `centre` is the mean of the times `at`. */
int64_t bocpd_best_kink(const double *r, const double *at, int64_t n, double centre, double *gain);

/* What the segments leave: noise.h. */

/* The root mean square of the values within `far` median sizes of 0, zeros aside. */
double bocpd_trimmed_size(const double *x, int64_t n, double far);
/* The square of that, for the moves over `lag` < n steps less their median. `room` holds n. */
double bocpd_variogram(const double *y, int64_t n, int64_t lag, double far, double *room);
/* As bocpd.answers.defaults.robust.memory. It uses up r. */
double bocpd_memory(double *r, int64_t n, double fitted);

/* bocpd.answers.defaults.fits.Innovations explains the parts. */
typedef struct {
    double sd, varied, tails, skew;
} bocpd_noise;

/* Of AR(1) residuals r. Writes the n shocks. */
bocpd_noise bocpd_fit_noise(const double *r, int64_t n, const int64_t *counts, int64_t k,
                            double phi, double least, double far, double *shocks);

/* Each of n > 8 values' distance from the median within `reach` steps, in sds of the noise on its
 * noisier side: excursions.h. That is at least `least`, and varies as `spread` unless that is NULL.
 * `room` holds 2 n numbers. */
void bocpd_spike_scores(const double *y, const double *positions, const double *spread, int64_t n,
                        int reach, double least, double *room, double *out);

/* Trial segmentations: trial.h. bocpd.answers.defaults.trials explains the parts. */

typedef struct {
    const double *y, *positions;
    const double *regressor; /* NULL, or the positions for lines, or a covariate */
    int64_t n;
    double centre, reach, least, inexact;
    double far; /* in median sizes */
} bocpd_track;

/* Sets its median, and the reach from there of all but a `burst` of values. `room` holds n. */
void bocpd_centre(bocpd_track *track, int64_t burst, double *room);

typedef struct {
    double phi, misfit;
    bool noiseless;
    bocpd_noise noise;
    double memory, size_memory; /* of the shocks, and of their squares */
    double widest;              /* how far out a level may lie, in sds of the values */
    double levels, slopes;      /* their mean squares, in those sds */
    int64_t shortest;           /* of the segments */
} bocpd_measures;

/* Of the k segments that k - 1 `cuts` make; false if one is empty. A `phi` of NaN is measured too.
 * `room` holds 2 n + 4 k numbers. */
bool bocpd_measure(const bocpd_track *track, const int64_t *cuts, int64_t k, double phi,
                   double *room, bocpd_measures *out);
/* Writes the cuts at which the fit jumps by over so many sds of the residuals r, between two
 * segments of at least the `shortest` count. Returns how many. */
int64_t bocpd_plain_steps(const bocpd_track *track, const double *r, const int64_t *counts,
                          int64_t k, int64_t shortest, double jump, int64_t *out);

/* AR(1) noise plus white noise, which starts afresh in each segment: swell.h. */

typedef struct {
    double phi, theta, variance; /* of the ARMA(1, 1) noise that they add up to */
    double evidence, plain;      /* the log likelihood, and that with no white noise */
} bocpd_swell;

bocpd_swell bocpd_fit_swell(const double *r, const int64_t *counts, int64_t k);
/* Writes the innovations. */
void bocpd_swell_shocks(const double *r, const int64_t *counts, int64_t k, double phi, double theta,
                        double *out);
/* In place, from the shocks of AR(1) noise to the noise. */
void bocpd_carry(double *x, int64_t n, double phi);
/* Replaces the innovations by what a step at each place would add to the log likelihood. */
void bocpd_step_gains(double *e, const int64_t *counts, int64_t k, double phi, double theta,
                      double variance);

/* The likeliest cuts of n > 0 values: cuts.h. */

#define BOCPD_STRIDE 16

typedef struct {
    const bocpd_track *track;
    double kappa, alpha, beta, phi, slope_kappa; /* as CorrelatedNIG has them */
    double length;                               /* one over the hazard */
    const int64_t *pinned;                       /* ascending cuts that are certain */
    int64_t n_pinned;
    int stride;      /* the usual steps between the places that it tries, up to BOCPD_STRIDE */
    double evidence; /* it writes the log evidence here */
} bocpd_search;

/* Writes up to n cuts, and returns how many. `room` holds 2 n + 2 numbers. */
int64_t bocpd_find_cuts(bocpd_search *s, double *room, int64_t *cuts);

/* Cycles of `size` evenly spaced phases, with phase 0 at position 0: cycles.h. */

/* The profile at each position, by straight lines between its phases. */
void bocpd_cycle_at(const double *profile, int size, double period, const double *positions,
                    int64_t n, double *out);
/* The mean or the median of the n > 0 values nearest each phase. A phase with none takes a line
 * between its neighbours. `room` holds size + 2 n + 4 numbers. */
void bocpd_by_phase(const double *x, const double *positions, int64_t n, int size, double period,
                    bool median, double *room, double *out);
/* Of the n complex `waves` of a profile, takes away what noise of that sd at each phase could
 * explain, and the mean. `room` holds n numbers. */
void bocpd_shrink_harmonics(double *waves, int n, int size, double noise, double *room);
/* The mean of the `width` <= n values around each. At either end it goes on along a line. */
void bocpd_running_mean(const double *x, int64_t n, int64_t width, double *out);

/* The fit of such a cycle to n > 0 values r, with their level taken out: turns.h. */

typedef struct {
    const double *r, *positions;
    int64_t n;
    int size;
    double period;
    double least; /* steps in a stretch of whole turns */
    double far;   /* in median sizes */
    double *room; /* for 4 n + 2 size + 4 numbers */
} bocpd_periodic;

/* Writes the profile, and returns the sd of each of its entries. */
double bocpd_fit_profile(const bocpd_periodic *s, double *profile);

/* How many values lie in stretches that move at all beside the cycle; of those, in stretches that
 * closely match it, and that show its opposite. */
typedef struct {
    int64_t live, matching, mirrored;
} bocpd_turns;

bocpd_turns bocpd_turn_by_turn(const bocpd_periodic *s, const double *profile);

/* One Gauss-Newton step on the period, and its standard error, from the turns' own scatter. */
typedef struct {
    double step, error;
} bocpd_drift;

bocpd_drift bocpd_cycle_drift(const bocpd_periodic *s, const double *profile);

/* The evidence for a period, from the periodogram of `size` points: periods.h. Harmonics of a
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
/* The same for one period, against the noise within `reach` bins of each harmonic. That is a 0 and
 * then its power in each bin, and is used up. `step` bins are worth one independent one. */
double bocpd_comb_against(const double *power, double *noise, int64_t size, double step,
                          int64_t reach, double known, double period);
