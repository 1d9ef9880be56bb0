/* Passes each call to the model's instruction set. */
#include "calls.h"

static const struct posterior *at(const bocpd_model *model) {
    return bocpd_engine(model->level)->posterior;
}

bool bocpd_has_law(const bocpd_model *model) { return at(model)->has_law(model); }

int64_t bocpd_predict(bocpd_filter *f, const double *xs, int width, int64_t n,
                      const double *quantiles, int n_quantiles, double *out) {
    return at(f->model)->predict(f, xs, width, n, quantiles, n_quantiles, out);
}

int64_t bocpd_peek(bocpd_filter *f, const double *row, int width, int64_t n, double *out) {
    return at(f->model)->peek(f, row, width, n, out);
}

int bocpd_ask(const bocpd_model *model, const double *runs, int count, double *window,
              const double *rest, int question, const double *points, int64_t n, double *out) {
    return at(model)->ask(model, runs, count, window, rest, question, points, n, out);
}

void bocpd_smooth(const bocpd_filter *f, bocpd_smoother *s, int64_t end) {
    at(f->model)->smooth(f, s, end);
}

int bocpd_tally(const bocpd_filter *f, double *waves, const double *z, int n, const bool *counted,
                int64_t end, int64_t steps, int64_t *unread) {
    return at(f->model)->tally(f, waves, z, n, counted, end, steps, unread);
}

int bocpd_trace_band(bocpd_band *b) { return at(b->model)->trace_band(b); }
