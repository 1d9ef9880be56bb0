/* Turns each value of a segment into a score that is a unit Normal while nothing changes. */
#pragma once
#include <stdlib.h>

#include "habit.h"

#define CAP 4.2         /* no one value is surer than this, so a lone spike is no change */
#define DOUBTED 3.3     /* a value past this says nothing of the next */
#define TAIL 3.0        /* past all that was seen, probabilities fall as this power of the size */
#define PRIOR_WORTH 2.5 /* values that the habit's noise is worth in a new segment */
enum { KEPT = 256, DELAY = 16, QUANTILES = 512 };

/* Of a unit Normal, at multiples of 1 / QUANTILES: monitor.c. */
extern float bocpd_quantiles[QUANTILES];

INLINE double quantile(double p) {
    const int k = (int)(p * QUANTILES);
    if (k < 4 || k >= QUANTILES - 4) return normal_score(p);
    return bocpd_quantiles[k] + (p * QUANTILES - k) * (bocpd_quantiles[k + 1] - bocpd_quantiles[k]);
}

typedef struct {
    uint64_t seen, placed; /* innovations in this segment, and those ranked */
    int n, far;            /* how many of those are kept, and how many in a row were far */
    double sorted[KEPT], waiting[DELAY];       /* those, and then infinities; the latest of all */
    double noise, phi, gain, resolution;       /* the segment's */
    double believed, mean, precision, squares; /* of all but the far ones */
    double streak;      /* how many of the latest were far, with their sign */
    double last, since; /* the last value or swell that was believed, and the time since */
    readings given;
} scorer;

typedef struct {
    double z, size; /* the score, and the innovation less the usual one */
} score;

INLINE void open_segment(scorer *s, const bocpd_habit *h, const piece *own) {
    s->noise = own->noise, s->resolution = resolution_of(h, own->path[0]);
    const bool swells = h->gain < 1 && own->phi == h->phi;
    s->phi = swells ? h->swell : own->phi, s->gain = swells ? h->gain : 1;
    s->seen = s->placed = s->n = s->far = 0;
    for (int k = 0; k < KEPT; k++) s->sorted[k] = INFINITY;
    s->believed = s->streak = s->mean = s->precision = s->squares = s->since = 0;
    s->last = NAN, s->given = NO_READINGS;
}

/* How many of the ranked innovations are below x. Three comparisons at once pick a quarter. */
INLINE int count_below(const scorer *s, double x) {
    int at = 0;
#pragma GCC unroll 4
    for (int width = KEPT / 4; width; width /= 4) {
        const double *v = s->sorted + at - 1;
        at += width * ((x > v[width]) + (x > v[2 * width]) + (x > v[3 * width]));
    }
    return at + (x > s->sorted[at]);
}

/* The next innovation is ranked, in place of one at random. */
INLINE void place_next(scorer *s) {
    const double x = s->waiting[s->placed++ % DELAY];
    const int from = s->n < KEPT ? s->n++ : (int)(scrambled(s->placed) % KEPT);
    const int below = count_below(s, x), up = below > from, low = up ? from : below;
    memmove(s->sorted + low + !up, s->sorted + low + up, abs(below - up - from) * sizeof x);
    s->sorted[below - up] = x;
}

INLINE double median(const scorer *s) { return s->sorted[s->n / 2]; }

/* Uniform on (0, 1). */
INLINE double jitter(uint64_t n) { return ((double)(scrambled(n) >> 12) + 0.5) * 0x1p-52; }

/* In innovations' variances, where so many have added up. All but the last are the swell's. */
INLINE double variance_after(const scorer *s, double shocks) {
    return 1 + s->gain * s->gain * (shocks - 1);
}

/* y less what it owes to the last value, in units in which all innovations are alike. */
INLINE double innovation(const scorer *s, const bocpd_habit *h, double y, double spread) {
    const double phi = s->phi, steps = s->since / h->hold;
    if (!phi && spread == 1) return y;
    if (!phi) return s->seen ? s->mean + (y - s->mean) / spread : y;
    if ((steps == 1 && spread == 1) || !s->seen) return y - phi * s->last;
    const double k = steps > 1e-9 ? steps : 1, rho = pow(phi, k);
    const double pull = phi < 1 ? (1 - rho) / (1 - phi) : k;
    const double variance = variance_after(s, phi < 1 ? (1 - rho * rho) / (1 - phi * phi) : k);
    return s->mean + (y - rho * s->last - pull * s->mean) / (spread * sqrt(variance));
}

/* Ranks would take a pattern in the rounding for a change. */
INLINE double resolved(const scorer *s, double v) {
    return fabs(v - median(s)) < s->resolution ? median(s) : v;
}

/* How far from their median the ranked innovations, or ordinary ones, go on one side. */
INLINE double farthest(const scorer *s, const bocpd_habit *h, bool up) {
    const double ordinary = greater(3 * s->noise, greater(h->reach, h->jumps[up]));
    return greater(fabs(s->sorted[up ? s->n - 1 : 0] - median(s)), ordinary);
}

/* By its rank among those before it, of which `below` are less. Ties are broken at random. */
INLINE double by_rank(const scorer *s, const bocpd_habit *h, double v, int below, int ties) {
    const int n = s->n;
    const double share = 1.0 / (n + 1), place = ties ? jitter(s->seen * 0x9e3779b97f4a7c15) : 0.5;
    if (ties || (below && below < n)) return quantile((below + place * (ties + 1)) * share);
    const double away = fabs(v - median(s)), reach = farthest(s, h, below);
    const double surprise = log(2.0 * (n + 1)) + (away > reach ? TAIL * log(away / reach) : 0);
    return copysign(upper_quantile(surprise), v - median(s));
}

/* Student's t of that square, by Wallace's approximation. */
INLINE double by_student(double square, double freedom) {
    const double u = square / freedom;
    return sqrt(u < 0.1 ? square * (1 - u * (1 / 2.0 - u / 3)) : freedom * log(1 + u));
}

/* Counts far values. A burst of the usual length and size says no more than its first value. */
INLINE bool continues_burst(scorer *s, const bocpd_habit *h, double v) {
    const double away = v - median(s);
    s->far = s->n >= 8 && fabs(away) > h->far * s->noise ? s->far + (s->far < KEPT) : 0;
    return s->far > 1 && s->far <= h->burst && fabs(away) < 1.5 * h->reach;
}

INLINE double variance_of(const scorer *s) {
    return (s->squares + PRIOR_WORTH * s->noise * s->noise) / (s->believed - 1 + PRIOR_WORTH);
}

/* The score of v, which then joins the segment. */
INLINE score take(scorer *s, const bocpd_habit *h, double v, double spread) {
    const int n = s->n, below = count_below(s, v);
    const int ties =
        below < n && s->sorted[below] == v ? count_below(s, nextafter(v, INFINITY)) - below : 0;
    const double freedom = s->believed - 1 + PRIOR_WORTH;
    double own = 1 / (spread * spread);
    const double variance = greater(variance_of(s), h->grain ? h->noise * h->noise : 0);
    score out = {0, 0};
    double away = v - s->mean;
    if (n) {
        const double unit = variance * (1 + own / s->precision);
        const bool student = (h->normal && !ties) || h->grain;
        out.z = student ? copysign(by_student(away * away / unit, freedom), away)
                        : by_rank(s, h, v, below, ties);
        out.z = within(out.z, CAP);
        out.size = away;
        const bool doubted = away * away > DOUBTED * DOUBTED * unit;
        /* A spike, or a level that has only just left, is kept out. Wider noise is let in. */
        const bool kept_out =
            doubted && s->streak * away >= 0 && fabs(s->streak) < LONGEST_HOLD / 2;
        s->streak = kept_out                ? s->streak + copysign(1, away)
                    : fabs(s->streak) > 0.2 ? 0.7 * s->streak
                                            : 0;
        if (kept_out) own = 0;
        if (doubted) away = copysign(lesser(fabs(away), 2 * DOUBTED * sqrt(unit)), away);
    }
    if (own) {
        s->squares += away * away * s->precision / (s->precision + own);
        s->precision += own;
        s->mean += n ? away * spread * own / s->precision : v;
        s->believed++;
    }

    /* The latest few wait, or a change's first values would make its next ones look ordinary. */
    s->waiting[s->seen++ % DELAY] = v;
    if (s->seen - s->placed >= DELAY || 4 * s->placed < 3 * s->seen) place_next(s);
    return out;
}
