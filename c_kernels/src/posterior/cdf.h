/* A mixture's distribution function, whose cost does not grow with the counts. */
#pragma once
#include "mixture.h"

/* The mean of (1 - p)^n under Beta(a, b): a product if n is small and whole. The closed form is
 * symmetric in a and n. */
INLINE wide none_of(vec a, vec b, double n) {
    if (n <= 16 && n == (int)n) {
        wide product = {splat(1), splat(0)};
        for (double i = 0; i < n; i++)
            product = widen(product.m * ((b + i) / (a + b + i)), product.e);
        return product;
    }
    const vec few = vmin(a, splat(n)), many = vmax(a, splat(n));
    return split_power(log2_rising_excess(b, few) - log2_rising_excess(b + many, few) -
                       few * log2_growth(b, many));
}

/* Fills sums up to entry k, by the ratio of each probability to the last:
 *   P(j + 1) / P(j) = (a + j) (scale + turn j) / ((j + 1) (rest + shift + turn j))
 * If `mirrored`, it counts failures in place of successes. */
static void fill_sums(mixture *m, int k, bool mirrored) {
    const bool poisson = m->kind == POISSON_MIXED, failures = m->kind == FAILURES_MIXED;
    const double scale = m->pieces->scale[0], turn = poisson ? 0 : failures ? 1 : -1;
    const double shift = turn < 0 ? scale - 1 : scale;
    if (m->summed && m->mirrored != mirrored) m->summed = 0;
    for (m->mirrored = mirrored; m->summed <= k; m->summed += PAD) {
        vec mass[PAD] = {{0}};
        for (piece *p = m->pieces; p < m->pieces + m->count; p++) {
            const vec a = failures || mirrored ? p->b : p->a,
                      b = failures || mirrored ? p->a : p->b;
            const vec rest = failures ? a + b : b;
            wide term = {p->term, p->exponent};
            if (!m->summed)
                term = poisson ? split_power(-a * log2_growth(b, p->scale)) : none_of(a, b, scale);
            for (int i = 0; i < PAD; i++) {
                const double j = m->summed + i;
                if (turn < 0 && j >= scale) break;
                mass[i] += p->weight * narrow(term, splat(0));
                const vec ratio =
                    (a + j) * (scale + turn * j) / ((j + 1) * (rest + (shift + turn * j)));
                term = widen(term.m * ratio, term.e);
            }
            p->term = term.m, p->exponent = term.e;
        }
        for (int j = m->summed; j < m->summed + PAD; j++)
            m->sums[j] = (j ? m->sums[j - 1] : 0) + sum_lanes(mass[j - m->summed]) / m->total;
        m->effort += 20 * m->count;
    }
}

INLINE double summed_to(mixture *m, int k, bool mirrored) {
    if (m->summed <= k || m->mirrored != mirrored) fill_sums(m, k, mirrored);
    return m->sums[k];
}

/* More than k failures come before success number r if the first k + r trials have fewer than r. */
static vec more_failures(const piece *p, double k, int r) {
    const double trials = fmin(k, 1e100) + r;
    wide term = none_of(p->a, p->b, trials);
    vec sum = {0};
    for (double j = 0; j < r; j++) {
        sum += narrow(term, splat(0));
        const vec ratio = (p->a + j) * (trials - j) / ((j + 1) * (p->b + (trials - j - 1)));
        term = widen(term.m * ratio, term.e);
    }
    return sum;
}

/* Sums near either end. Between them, P(X <= k) is the chance that one Beta lies below another. */
static double count_cdf(mixture *m, double k) {
    const double scale = m->pieces->scale[0];
    const bool poisson = m->kind == POISSON_MIXED, successes = m->kind == BINOMIAL_MIXED;
    const bool by_trials = m->kind == FAILURES_MIXED && scale <= 256 && scale == (int)scale;
    if (m->kind != POINT && k < (poisson || by_trials ? 128 : TERMS))
        return summed_to(m, (int)k, false);
    if (successes && scale - k <= TERMS) return 1 - summed_to(m, (int)(scale - k) - 1, true);
    vec sum = {0};
    for (const piece *p = m->pieces; p < m->pieces + m->count; p++) {
        vec below = {0};
        if (m->kind == POINT) {
            below = CHOOSE(p->at <= k, splat(1), below);
        } else if (poisson) {
            const vec next = splat(fmin(k, 1e150) + 1), r = 1 / (p->b + scale);
            below = incomplete_beta(p->a, next, beta_peak(p->a, next), p->b * r, scale * r).below;
        } else if (by_trials) {
            below = 1 - more_failures(p, k, (int)scale);
        } else {
            for (int i = 0; i < LANES; i++)
                if (p->weight[i] > 1e-12)
                    below[i] = successes
                                   ? beta_below_beta(p->a[i], p->b[i], k + 1, scale - k)
                                   : beta_below_beta(scale, fmin(k, 1e100) + 1, p->a[i], p->b[i]);
            m->effort += 4000;
        }
        sum += CHOOSE(p->weight > 0, p->weight * below, splat(0));
    }
    m->effort += 100 * m->count;
    return sum_lanes(sum) / m->total;
}

/* Of the wait for a whole number a of events, with y = x / (scale + x):
 *   P(X > x) = (1 - y)^b sum_{j < a} Gamma(b + j) / (Gamma(b) j!) y^j */
INLINE vec longer_wait(const piece *p, double x, vec *density) {
    const vec y = x / (p->scale + x);
    vec term = vexp2(vmax(-p->b * log2_growth(p->scale, splat(x)), splat(-2000))), sum = term;
    for (double j = 1; j < p->a[0]; j++) sum += term *= (p->b + (j - 1)) * y * (1 / j);
    *density = term * (p->b + (p->a - 1)) / (p->scale + x);
    return sum;
}

/* For x inside the support. */
static double real_cdf(mixture *m, double x, double *density) {
    vec sum = {0}, slope = {0};
    for (const piece *p = m->pieces; p < m->pieces + m->count; p++) {
        vec below, each;
        if (m->kind == STUDENT) { /* P(|Z| > z) = I_{1 / (1 + z^2)}(a, 1/2) */
            const vec unit = 1 / vsqrt(p->scale), away = x - p->at;
            const vec z = vmin(vmax(vabs(away) * unit, splat(1e-100)), splat(1e150));
            const vec r = 1 / (1 + z * z);
            const tails t = incomplete_beta(p->a, p->b, p->peak, r, z * z * r);
            below = CHOOSE(away < 0, t.below / 2, 1 - t.below / 2);
            each = t.front / z * unit;
        } else if (m->by_events) {
            below = 1 - longer_wait(p, x, &each);
        } else {
            const vec rest = m->kind == BETA ? p->scale - x : p->scale, r = 1 / (x + rest);
            const tails t = incomplete_beta(p->a, p->b, p->peak, x * r, rest * r);
            below = t.below;
            each = t.front / x * (p->scale / rest);
        }
        sum += CHOOSE(p->weight > 0, p->weight * below, splat(0));
        slope += CHOOSE(p->weight > 0, p->weight * each, splat(0));
    }
    m->effort += 100 * m->count;
    if (m->by_events && sum_lanes(sum) < 1e-3) { /* which a difference from 1 would blur */
        find_peaks(m);
        return real_cdf(m, x, density);
    }
    *density = sum_lanes(slope) / m->total;
    return sum_lanes(sum) / m->total;
}

/* P(X <= x), and for a family that is not of whole numbers its density. */
static double cdf(mixture *m, double x, double *density) {
    make_ready(m);
    *density = 0;
    if (x != x) return x;
    if (x >= m->high) return 1;
    if (whole_valued(m) ? x < m->low : x <= m->low) return 0;
    return fmin(fmax(whole_valued(m) ? count_cdf(m, floor(x)) : real_cdf(m, x, density), 0), 1);
}
