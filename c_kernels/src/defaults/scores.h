/* Turns each value of a segment into a score that is a unit Normal while nothing changes. */
#pragma once
#include "order.h"

#define CAP 4.2          /* no one value is surer than this, so a lone spike is no change */
#define DOUBTED 3.3      /* a value past this says nothing of the next */
#define TAIL 3.0         /* past all that was seen, probabilities fall as this power of the size */
#define PRIOR_WORTH 2.5  /* values that the habit's noise is worth in a new segment */
enum { KEPT = 512, LONGEST_HOLD = 12, DELAY = 16 };

typedef struct {
    int64_t seen, placed;                    /* innovations in this segment, and those ranked */
    double sorted[KEPT], ring[KEPT + DELAY]; /* the latest of those ranked, and of all */
    double believed, mean, precision, squares; /* of all but the far ones */
    double streak; /* how many of the latest were far, with their sign */
    double last, since;          /* the last value that was believed, and the time since */
    double reading;              /* the last one given */
    int repeats, far;            /* how many in a row were the same, and were far */
} scorer;

typedef struct {
    double z, size; /* the score, and the innovation less the usual one */
} score;

INLINE void open_segment(scorer *s) {
    s->seen = s->placed = s->repeats = s->far = 0;
    s->believed = s->streak = s->mean = s->precision = s->squares = s->since = 0;
    s->last = s->reading = NAN;
}

/* Uniform on (0, 1). */
INLINE double jitter(uint64_t n) { return ((double)(scrambled(n) >> 12) + 0.5) * 0x1p-52; }

/* False for a reading that is only repeated. */
INLINE bool is_fresh(scorer *s, const bocpd_habit *h, double x) {
    s->repeats = h->hold > 1 && x == s->reading ? s->repeats + 1 : 0;
    s->reading = x;
    return !s->repeats || (s->repeats > LONGEST_HOLD && s->repeats % h->hold == 0);
}

/* y less what it owes to the last value, in units in which all innovations are alike. */
INLINE double innovation(const scorer *s, const bocpd_habit *h, double y, double spread) {
    const double phi = h->phi, steps = s->since / h->hold;
    if (!phi && spread == 1) return y;
    if (!phi) return s->seen ? s->mean + (y - s->mean) / spread : y;
    if ((steps == 1 && spread == 1) || !s->seen) return y - phi * s->last;
    const double k = steps > 1e-9 ? steps : 1, rho = pow(phi, k);
    const double pull = phi < 1 ? (1 - rho) / (1 - phi) : k;
    const double variance = phi < 1 ? (1 - rho * rho) / (1 - phi * phi) : k;
    return s->mean + (y - rho * s->last - pull * s->mean) / (spread * sqrt(variance));
}

/* Ranks would take a pattern in the rounding for a change. */
INLINE double resolved(const scorer *s, const bocpd_habit *h, double v) {
    const double usual = s->sorted[(s->placed < KEPT ? s->placed : KEPT) / 2];
    return s->placed && fabs(v - usual) < h->resolution ? usual : v;
}

/* How far from their median the n ranked innovations, or ordinary ones, go on one side. */
INLINE double farthest(const scorer *s, const bocpd_habit *h, int n, bool up) {
    return greater(fabs(s->sorted[up ? n - 1 : 0] - s->sorted[n / 2]), greater(3 * h->noise, h->reach));
}

/* By its rank among the n before it, of which `below` are less. Ties are broken at random. */
INLINE double by_rank(const scorer *s, const bocpd_habit *h, double v, int n, int below, int ties) {
    const double p = (below + (ties ? jitter(s->seen * 0x9e3779b97f4a7c15) : 0.5) * (ties + 1)) / (n + 1);
    if (ties || (below && below < n)) return normal_score(p);
    const double centre = s->sorted[n / 2], away = fabs(v - centre);
    const double reach = farthest(s, h, n, below);
    const double surprise = log(2.0 * (n + 1)) + (away > reach ? TAIL * log(away / reach) : 0);
    return copysign(upper_quantile(surprise), v - centre);
}

/* Counts far values. A burst of the usual length and size says no more than its first value. */
INLINE bool continues_burst(scorer *s, const bocpd_habit *h, double v) {
    const int n = s->placed < KEPT ? (int)s->placed : KEPT;
    const double centre = s->sorted[n / 2], away = v - centre;
    s->far = n >= 8 && fabs(away) > h->far * h->noise ? s->far + (s->far < KEPT) : 0;
    return s->far > 1 && s->far <= h->burst && fabs(away) < h->margin * farthest(s, h, n, away > 0);
}

/* The score of v, which then joins the segment. */
INLINE score take(scorer *s, const bocpd_habit *h, double v, double spread) {
    const int n = s->placed < KEPT ? (int)s->placed : KEPT, below = count_below(s->sorted, n, v);
    int ties = below < n && s->sorted[below] == v;
    if (ties) ties = count_below(s->sorted, n, nextafter(v, INFINITY)) - below;
    const double freedom = s->believed - 1 + PRIOR_WORTH;
    double own = 1 / (spread * spread);
    const double variance = (s->squares + PRIOR_WORTH * h->noise * h->noise) / freedom;
    score out = {0, 0};
    double away = v - s->mean;
    if (n) {
        const double unit = variance * (1 + own / s->precision);
        /* Student's t, by Wallace's approximation. */
        out.z = h->normal && !ties ? copysign(sqrt(freedom * log1p(away * away / (unit * freedom))), away)
                                   : by_rank(s, h, v, n, below, ties);
        out.z = out.z > CAP ? CAP : out.z < -CAP ? -CAP : out.z;
        out.size = away;
        const bool doubted = away * away > DOUBTED * DOUBTED * unit;
        /* A spike, or a level that has only just left, is kept out. Wider noise is let in. */
        const bool kept_out = doubted && s->streak * away >= 0 && fabs(s->streak) < LONGEST_HOLD / 2;
        s->streak = kept_out ? s->streak + copysign(1, away) : fabs(s->streak) > 0.2 ? 0.7 * s->streak : 0;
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
    s->ring[s->seen++ % (KEPT + DELAY)] = v;
    if (s->seen - s->placed >= DELAY || 4 * s->placed < 3 * s->seen) {
        const double next = s->ring[s->placed % (KEPT + DELAY)];
        const double old = n < KEPT ? 0 : s->ring[(s->placed - KEPT) % (KEPT + DELAY)];
        exchange_sorted(s->sorted, n < KEPT ? n : count_below(s->sorted, n, old),
                        count_below(s->sorted, n, next), next);
        s->placed++;
    }
    return out;
}
