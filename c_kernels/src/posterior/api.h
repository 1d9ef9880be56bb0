/* What Python calls for forecasts and for the posterior over segmentations. As in ../api.h, it
 * holds declarations and integer constants only, and the caller owns every array. */

/* What bocpd_ask works out at each point. */
#define BOCPD_MEAN 0
#define BOCPD_HAS_MEAN 1
#define BOCPD_CDF 2
#define BOCPD_QUANTILE 3
#define BOCPD_LOG_DENSITY 4

/* Whether laws.h has the pair. Without it, only bocpd_peek and BOCPD_LOG_DENSITY work. */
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
