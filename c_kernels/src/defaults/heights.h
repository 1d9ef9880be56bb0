/* How far from their level the last few values have all stayed. Ranks and innovations hide that: a
 * burst ten times the highest so far scores no more than that one did. */
#pragma once
#include "scores.h"

enum { HELD = 16 };

/* of[0][k] is the least of k + 1 values in a row, and of[1][k] the same downwards. They are in the
 * habit's noise sds. */
typedef struct {
    float of[2][HELD];
} heights;

/* What one segment hands to the next. */
typedef struct {
    heights record;
    double level;   /* the usual departure, or NaN */
    double typical; /* the mean square of a height, with the farthest clipped */
} past_heights;

/* A height joins the record after two more blocks, as a stretch does. */
typedef struct {
    past_heights past;
    heights recent, now, last, current;
    uint64_t count;
    uint32_t step[HELD];
    float away[HELD];
    double base; /* the level on the habit's scale, with all that is expected */
} peaks;

INLINE void raise_to(heights *restrict to, const heights *restrict h) {
    for (int side = 0; side < 2; side++)
        for (int k = 0; k < HELD; k++)
            to->of[side][k] = h->of[side][k] > to->of[side][k] ? h->of[side][k] : to->of[side][k];
}

INLINE void pass_peaks(peaks *p) {
    raise_to(&p->past.record, &p->last);
    raise_to(&p->recent, &p->last);
    p->last = p->current;
    p->current = (heights){0};
}

INLINE void open_peaks(peaks *p, const past_heights *past, const bocpd_habit *h, const scorer *s) {
    const double variance =
        s->phi < 1 ? s->noise * s->noise * variance_after(s, 1 / (1 - s->phi * s->phi)) : 0;
    *p = (peaks){.past = *past, .recent = p->recent};
    p->past.typical = greater(past->typical, lesser(variance / (h->noise * h->noise), 1e60));
    for (int side = 0; side < 2; side++)
        for (int k = 0; k < HELD; k++)
            p->recent.of[side][k] = lesser(p->recent.of[side][k], past->record.of[side][k]);
}

INLINE void forget_peaks(peaks *p) { p->past.record = p->recent, p->recent = (heights){0}; }

static void extend(peaks *p, float away) {
    for (int side = 0; side < 2; side++) {
        const float height = side ? -away : away;
        float *now = p->now.of[side];
        for (int k = HELD; --k;) now[k] = now[k - 1] < height ? now[k - 1] : height;
        now[0] = height;
    }
    raise_to(&p->current, &p->now);
}

/* A segment's first values count from the level before it, so that its own burst joins the record.
 * The next ones wait until it has a level. Returns whether this one counted. */
INLINE bool add_height(peaks *p, const bocpd_habit *h, const scorer *s, departure d, int64_t step) {
    const bool settled = s->n > 3 * HELD && s->n * (1 - s->phi) > h->far;
    if (settled) p->past.level = median(s) / (1 - s->phi);
    else if (p->past.level != p->past.level || p->count >= HELD) return false;
    const double away = within((d.y - p->past.level) / (h->noise * d.spread), 1e30);
    if (++p->count % (2 * HELD) == 0) pass_peaks(p);
    if (away * away > 4 * p->past.typical) extend(p, away);
    else if (p->now.of[0][0]) p->now = (heights){0}; /* a lower one is never news, nor hides any */
    p->step[p->count % HELD] = (uint32_t)step, p->away[p->count % HELD] = away;
    p->base = d.scaled - d.y + p->past.level;
    const double more = lesser(away * away, 64 * p->past.typical) - p->past.typical;
    if (settled) p->past.typical += more / lesser(p->count + 8, 2 * KEPT);
    return true;
}

/* A height in the data's own units. */
static double in_units(const peaks *p, const bocpd_habit *h, double away) {
    return fabs(unscaled(h->power, 1, p->base + away * h->noise) - unscaled(h->power, 1, p->base));
}

static bool exceeds(const peaks *p, const bocpd_habit *h, double away, double seen, double margin) {
    seen += copysign(h->grain / h->noise, away);
    return fabs(away) > margin * fabs(seen) ||
           (h->power && in_units(p, h, away) > margin * in_units(p, h, seen));
}

/* Whether a run of k + 1 values is more than what the memory leaves of one shock. */
static bool is_kept_up(const peaks *p, const bocpd_habit *h, int k, int sign) {
    const double kept = pow(h->phi, k), first = p->away[(p->count - k) % HELD];
    const double left = sign * (p->away[p->count % HELD] - kept * first);
    return left > sqrt(p->past.typical * (1 - kept * kept));
}

/* The most values in a row that are all far out, beyond any as many by the margin, and beyond any
 * half as many by half of it; or 0. One alone is a spike, and with little memory so are a few. */
INLINE int record_run(const peaks *p, const bocpd_habit *h) {
    const int side = p->now.of[0][1] < 0, sign = 1 - 2 * side;
    const float *now = p->now.of[side], *seen = p->past.record.of[side];
    const int apart = h->tidy || h->phi < 0.3;
    const double far = (h->far - 1 - h->heavy) * sqrt(p->past.typical);
    int run = 0;
    for (int k = 1; k < HELD && now[k] > far && p->count > HELD; k++)
        if (exceeds(p, h, sign * now[k], sign * seen[k], h->margin) &&
            exceeds(p, h, sign * now[k], sign * seen[(k - apart) / 2], (1 + h->margin) / 2) &&
            is_kept_up(p, h, k, sign))
            run = k + 1;
    return run;
}
