/* What weighted runs expect of one column: a mixture of one family. */
#pragma once
#include "incomplete.h"
#include "laws.h"

#define NEGLIGIBLE 1e-16 /* a lighter component is left out */

enum { TERMS = 4096 }; /* the longest sum of a count's probabilities */

typedef struct {
    const law *law;
    piece *pieces;
    int count, room; /* of pieces */
    family kind;
    double total; /* of their weights */

    bool ready;               /* whether the next five are set */
    double low, high;         /* of the support */
    double centre, width;     /* of the heaviest component */
    bool by_events;           /* whether a short sum gives the tail, with no need of the peaks */
    int summed;               /* entries of sums */
    bool mirrored;            /* whether they count down from the most successes */
    int64_t effort;           /* about the nanoseconds spent */
    double sums[TERMS + PAD]; /* P(X <= k) */
} mixture;

static mixture *new_mixture(const bocpd_model *model) {
    mixture *m = malloc(sizeof *m);
    if (m) m->law = law_of(model), m->pieces = NULL, m->room = 0, m->effort = 0;
    return m;
}

static void free_mixture(mixture *m) {
    if (m) free(m->pieces);
    free(m);
}

/* From any number of vectors of runs, whose weights add up to 1. False if out of memory. */
static bool mix_runs(mixture *m, const question *q, block runs, const vec *weights) {
    const int parts = m->law->parts ? m->law->parts(q) : 1;
    const int64_t needed = (int64_t)parts * runs.vectors;
    if (needed > m->room) {
        piece *grown = needed < 1 << 28 ? realloc(m->pieces, 2 * needed * sizeof *grown) : NULL;
        if (!grown) return false;
        m->pieces = grown, m->room = (int)(2 * needed);
    }
    piece *p = m->pieces;
    vec total = {0};
    for (int k = 0; k < parts; k++)
        for (int v = 0; v < runs.vectors; v++) {
            if (!ANY(weights[v] > NEGLIGIBLE)) continue;
            m->kind = m->law->describe(q, runs, v, k, p);
            const vec weight = p->weight * weights[v];
            total += p++->weight = CHOOSE(weight > NEGLIGIBLE, weight, splat(0));
        }
    m->count = (int)(p - m->pieces), m->total = sum_lanes(total), m->ready = false;
    m->effort += 10 * needed;
    return true;
}

INLINE bool whole_valued(const mixture *m) { return m->kind >= POISSON_MIXED; }

/* Each component's mean, or NaN where it has none. */
INLINE vec means_of(family kind, const piece *p) {
    switch (kind) {
    case STUDENT: return CHOOSE(p->a > 0.5, p->at, splat(NAN));
    case BETA_PRIME: return CHOOSE(p->b > 1, p->scale * (p->a / (p->b - 1)), splat(NAN));
    case POISSON_MIXED: return p->scale * p->a / p->b;
    case FAILURES_MIXED: return CHOOSE(p->a > 1, p->scale * p->b / (p->a - 1), splat(NAN));
    case POINT: return p->at;
    default: return p->scale * p->a / (p->a + p->b);
    }
}

/* The share that has no finite mean. *rest is the rest's part of the mixture's mean. */
static double split_mean(const mixture *m, double *rest) {
    vec sum = {0}, lacking = {0};
    for (const piece *p = m->pieces; p < m->pieces + m->count; p++) {
        const vec mean = means_of(m->kind, p);
        sum += p->weight * CHOOSE(0 * mean == 0, mean, splat(0));
        lacking += CHOOSE(0 * mean == 0, splat(0), p->weight);
    }
    *rest = sum_lanes(sum) / m->total;
    return sum_lanes(lacking) / m->total;
}

/* Roughly where one component lies: exactness would only save a step of the search. */
static void find_bulk(mixture *m, double a, double b, double scale, double at) {
    const double n = a + b, odds = m->kind == FAILURES_MIXED ? b / a : a / b;
    const bool bounded = m->kind == BETA || m->kind == BINOMIAL_MIXED || m->kind == POINT;
    m->low = m->kind == STUDENT ? -INFINITY : 0;
    m->high = bounded || !scale ? scale : INFINITY;
    m->centre = m->kind == STUDENT || m->kind == POINT ? at : scale * (bounded ? a / n : odds);
    const double c = m->centre, doubt = 1 / a + 1 / b;
    switch (m->kind) {
    case STUDENT: m->width = sqrt(scale / (2 * a)); break;
    case BETA_PRIME: m->width = c * sqrt(doubt); break;
    case BETA: m->width = scale * sqrt(a / n * (b / n) / (n + 1)); break;
    case POISSON_MIXED: m->width = sqrt(c * (1 + scale / b)); break;
    case BINOMIAL_MIXED: m->width = sqrt(c * b / n * (n + scale) / (n + 1)); break;
    case FAILURES_MIXED: m->width = sqrt(c * (1 + odds + c * doubt)); break;
    case POINT: m->width = 1;
    }
    m->width = fmax(m->width, whole_valued(m) ? 1 : 1e-16 * fabs(c));
}

/* For the incomplete beta function. */
static void find_peaks(mixture *m) {
    for (piece *p = m->pieces; p < m->pieces + m->count; p++) p->peak = beta_peak(p->a, p->b);
    m->by_events = false;
}

/* What a mean does without. */
static void make_ready(mixture *m) {
    if (m->ready) return;
    const piece *heaviest = m->pieces;
    const double shape = heaviest->a[0];
    double most = 0;
    m->by_events = m->kind == BETA_PRIME && shape <= 32 && shape == (int)shape;
    for (piece *p = m->pieces; p < m->pieces + m->count; p++) {
        const double weight = max_lanes(p->weight);
        if (weight > most) most = weight, heaviest = p;
        m->by_events &= !ANY(p->a != shape);
    }
    if (!whole_valued(m) && !m->by_events) find_peaks(m);
    const int i = __builtin_ctz(FLAGS(heaviest->weight == most) | 1 << (LANES - 1));
    find_bulk(m, heaviest->a[i], heaviest->b[i], heaviest->scale[i], heaviest->at[i]);
    m->summed = 0, m->mirrored = false, m->ready = true;
}
