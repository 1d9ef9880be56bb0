/* The evidence that the last L scores have another mean, another spread or more spikes, for a
 * ladder of L. That is news only if it beats the record of every earlier stretch of that length:
 * real series misbehave in more ways than any model lists. */
#pragma once
#include "scores.h"

#define SHIFT_VARIANCE 4.0 /* the prior on a shift in the scores */
#define SQUARE_CAP 12.0    /* so that two spikes are no change in the spread */
#define TWO_BURSTS 2.1     /* the size of two together, with some room */
#define GRAIN 0x1p-19      /* the longest stretch's squares are under 2^31 of these */
#define SHORTER_WORTH 4.0  /* stretches that the rung below counts for, in measuring dependence */
enum { REACH = 255 };      /* the most values since an onset that it can weigh */
enum { RING = REACH + 1, RUNGS = 15, SHORTEST_SPREAD = 6, NEW_LEVEL = 16 };

/* Each rung is weighed at every step whose count has no bit of `skip`. */
static const struct {
    int length, skip;
} LADDER[RUNGS] = {{2, 0},   {3, 0},         {4, 0},    {6, 0},    {8, 1},
                   {11, 1},  {NEW_LEVEL, 3}, {23, 3},   {32, 7},   {45, 7},
                   {64, 15}, {90, 15},       {128, 31}, {181, 31}, {REACH, 31}};

/* Over a stretch of `step` values. The size is in the habit's noise sds. */
typedef struct {
    double z, squares, size, spikes, step;
} sums;

/* Sums since the segment began, which wrap round: of scores and their squares, in GRAINs; of sizes,
 * in 256ths of the segment's noise sd; and of 256 for each step and 1 for each spike. */
typedef uint32_t running __attribute__((vector_size(16), aligned(4)));
typedef int32_t counted __attribute__((vector_size(16)));

/* How far out a stretch is, up and then down, and the NEAREST of its values. Then how far its sums
 * of scores and of squares were from their means, squared, and its length. */
enum {
    RISE,
    WIDER,
    HIGHER,
    SPIKIER,
    FALL,
    NARROWER,
    LOWER,
    NEAREST,
    LEVEL,
    SPREAD,
    COUNT,
    MEASURES = 12
};

typedef float lanes __attribute__((vector_size(16), aligned(4)));

/* Over some stretches, the most of each measure before LEVEL, and the sum of the rest. */
typedef union {
    float of[MEASURES];
    lanes part[MEASURES / 4];
} summary;

/* A stretch joins the record after two more blocks, by when a change has had its chance. The
 * `recent` ones are all that the record will keep when it next forgets. */
typedef struct {
    summary record, recent, last, current;
    int64_t due;
} history;

typedef struct {
    const bocpd_habit *habit;
    const scorer *scorer;
    int64_t count, step;   /* this segment's scores, and the step of the last */
    uint64_t above;        /* a bit for each of the last scores, set if its size is positive */
    double trials, spikes; /* as many scores as it remembers, and those that began a spike */
    lanes units;           /* of the running sums. A size is in the habit's noise sds. */
    double fineness;       /* running sizes in one of the data's */
    running totals[RING];  /* entry count % RING holds the sums so far */
    history histories[RUNGS];
} ladder;

#ifdef __SSE2__
#define each_greater __builtin_ia32_maxps
INLINE bool any_positive(lanes a) { return __builtin_ia32_movmskps((lanes)(a > 0)); }
#else
INLINE lanes each_greater(lanes a, lanes b) {
    for (int k = 0; k < 4; k++) a[k] = a[k] > b[k] ? a[k] : b[k];
    return a;
}
INLINE bool any_positive(lanes a) { return (a[0] > 0) | (a[1] > 0) | (a[2] > 0) | (a[3] > 0); }
#endif

INLINE void join(summary *to, const summary *s) {
    to->part[0] = each_greater(to->part[0], s->part[0]);
    to->part[1] = each_greater(to->part[1], s->part[1]);
    to->part[2] += s->part[2];
}

INLINE void pass_on(history *h) {
    join(&h->record, &h->last);
    join(&h->recent, &h->last);
    h->last = h->current;
    h->current = (summary){0};
}

INLINE void open_ladder(ladder *m, const summary *records) {
    m->count = m->step = m->above = m->trials = m->spikes = 0;
    m->units = (lanes){GRAIN, GRAIN, lesser(m->scorer->noise / m->habit->noise, 1e20) / 256, 1};
    m->fineness = 256 / m->scorer->noise;
    m->totals[0] = (running){0};
    for (int r = 0; r < RUNGS; r++) {
        history *h = m->histories + r;
        *h = (history){.record = records[r], .recent = h->recent};
        for (int k = 0; k < MEASURES; k++)
            h->recent.of[k] = h->recent.of[k] < h->record.of[k] ? h->recent.of[k] : h->record.of[k];
    }
}

INLINE void forget_ladder(ladder *m) {
    m->trials /= 2, m->spikes /= 2;
    for (history *h = m->histories; h < m->histories + RUNGS; h++)
        h->record = h->recent, h->recent = (summary){0};
}

INLINE running total(const ladder *m, int ago) {
    return m->totals[(uint64_t)(m->count - ago) % RING];
}

/* Of the last `length` values, but for the last `ago`. */
INLINE lanes summed(const ladder *m, int ago, int length) {
    const running all = (total(m, ago) - total(m, length)) & (running){~0u, ~0u, ~0u, 0xff};
    return __builtin_convertvector((counted)all, lanes) * m->units;
}

/* The same with none left out. Of just two, both must be out. */
INLINE lanes latest(const ladder *m, int length) {
    lanes s = summed(m, 0, length);
    if (length != 2) return s;
    const lanes first = 2 * summed(m, 1, 2), second = 2 * summed(m, 0, 1), none = {0};
    const lanes above = -each_greater(-first, -second), below = each_greater(first, second);
    s[0] = (each_greater(above, none) - each_greater(-below, none))[0];
    return s;
}

INLINE sums named(lanes s, int length) { return (sums){s[0], s[1], s[2], s[3], length}; }
INLINE sums value(const ladder *m, int ago) { return named(summed(m, ago, ago + 1), 1); }
INLINE sums stretch(const ladder *m, int length) { return named(latest(m, length), length); }

/* Log Bayes factors, of a stretch against unit Normal scores. */
INLINE double level_evidence(double sum, double length) {
    return 0.5 * (sum * sum / (length + 1 / SHIFT_VARIANCE) - log1p(length * SHIFT_VARIANCE));
}

/* In noise with memory a step shows whole in its first innovation, k ago, and in part after it. */
INLINE double jump_evidence(const ladder *m, int k) {
    const double rest = 1 - m->scorer->phi;
    return level_evidence(value(m, k).z + rest * summed(m, 0, k)[0], 1 + k * rest * rest);
}

INLINE double spread_evidence(sums s) {
    const double variance = (s.squares + 0.02 * s.step) / (1.02 * s.step);
    return s.step < SHORTEST_SPREAD
               ? -INFINITY
               : 0.5 * (s.step * (variance - 1 - log(variance)) - log(s.step)) - 1;
}

INLINE double log_marginal(double hits, double trials) {
    const double p = (hits + 0.5) / (trials + 1);
    return hits * log(p) + (trials - hits) * log1p(-p) - 0.5 * log(trials + 1);
}

/* Of the share of values that begin a spike, against the rest of the segment's. */
INLINE double spike_evidence(const ladder *m, sums s) {
    const double all = greater(m->spikes, s.spikes),
                 n = greater(m->trials, s.step + all - s.spikes);
    if (s.spikes < 3 || s.spikes * n <= all * s.step) return -INFINITY;
    return log_marginal(s.spikes, s.step) + log_marginal(all - s.spikes, n - s.step) -
           log_marginal(all, n) - 1;
}

/* A burst comes and goes, where a new level keeps even its nearest value far off. */
static float nearest_of(const ladder *m, int length) {
    float nearest = INFINITY;
    for (int k = 0; k < length; k++) nearest = lesser(fabs(value(m, k).size), nearest);
    return nearest;
}

INLINE summary measure(const ladder *m, int length) {
    const lanes up = latest(m, length) - (lanes){0, length, 0, 0};
    lanes down = -up;
    if (length >= NEW_LEVEL && length < 2 * NEW_LEVEL) {
        const uint32_t all = (1u << length) - 1, sides = (m->above + 1) & all;
        down[NEAREST - FALL] = sides > 1 ? 0 : nearest_of(m, length);
    }
    return (summary){
        .part = {up, down, up * (lanes){1, 0.5, 0, 0} * up + (lanes){0, 0, length, 0}}};
}

/* Scores that depend on each other overstate the evidence, by the variance of their sums. A rung
 * that has seen few stretches goes by the shorter ones. Tidy noise gets the benefit of the doubt.
 */
static double inflation(const ladder *m, int rung, int measure) {
    double factor = 1;
    for (int r = 1; r <= rung; r++) {
        const float *seen = m->histories[r].record.of;
        if (!seen[COUNT]) break;
        const double length = LADDER[r].length;
        const double apart = seen[COUNT] * (LADDER[r].skip + 1) / (length * length);
        const double found = seen[measure] / seen[COUNT] / (1 + 3 * m->habit->tidy / sqrt(apart));
        factor = greater((apart * found + SHORTER_WORTH * factor) / (apart + SHORTER_WORTH), 1);
    }
    return factor;
}

/* Among plain steps the model holds, and the record is of the steps that were missed. */
static bool is_step(const ladder *m, int rung, sums s, double bar) {
    if (s.z * s.z <= 6 * s.step) return false;
    for (int k = m->scorer->phi && rung > 3 ? LADDER[rung - 1].length : RING; k < s.step; k++)
        if (jump_evidence(m, k) > m->habit->bar - 1) return true; /* its neighbours add a nat */
    return level_evidence(s.z, s.step) > bar;
}

/* A stretch whose very size is out of the ordinary owes less to the dependence of its scores. */
static bool is_new_level(const ladder *m, int rung, sums s, double bar, const bool *beats) {
    const bool up = s.z > 0, large = beats[up ? HIGHER : LOWER], held = beats[NEAREST];
    if (!(large || held || beats[up ? RISE : FALL]) || s.z * s.z <= 2 * bar * s.step) return false;
    const double factor = inflation(m, rung, LEVEL);
    const double sds = m->habit->noise / sqrt(variance_of(m->scorer));
    const bool plain = held || (large && level_evidence(s.size * sds, s.step) > bar * factor);
    return level_evidence(s.z, s.step) > bar * (plain ? sqrt(sqrt(factor)) : factor);
}

/* Whether the last values of a rung are news. */
static bool is_news(const ladder *m, int rung) {
    const bocpd_habit *h = m->habit;
    const float *seen = m->histories[rung].record.of;
    const sums s = stretch(m, LADDER[rung].length);
    const summary now = measure(m, LADDER[rung].length);
    bool beats[LEVEL];
    for (int k = 0; k < LEVEL; k++) beats[k] = now.of[k] > h->margin * seen[k];
    /* That one goes by the precision, less 1. */
    beats[NARROWER] =
        now.of[NARROWER] * (s.step - seen[NARROWER]) > h->margin * seen[NARROWER] * s.squares;
    /* Two bursts of a kind that has been seen may come together, in a stretch twice as long. */
    if (!h->tidy && rung > 1) {
        const float *half = m->histories[rung - 2].record.of;
        beats[HIGHER] &= now.of[HIGHER] > TWO_BURSTS * half[HIGHER];
        beats[LOWER] &= now.of[LOWER] > TWO_BURSTS * half[LOWER];
    }
    /* A rung stands for the onsets that lie nearer to it than to the next. */
    const double bar = h->bar - (rung > 2 ? 0.35 * (rung - 2) : 0);
    if (h->stepwise ? is_step(m, rung, s, bar) : is_new_level(m, rung, s, bar, beats)) return true;
    if (h->steady) return false; /* a rate's noise follows from its level */
    /* The second part bounds the evidence, with no logarithm. */
    const bool other =
        (beats[WIDER] || beats[NARROWER]) && now.of[SPREAD] > bar * lesser(s.squares, s.step);
    const double evidence = greater(other ? spread_evidence(s) : -INFINITY,
                                    beats[SPIKIER] ? spike_evidence(m, s) : -INFINITY);
    return evidence > bar && evidence > bar * inflation(m, rung, SPREAD);
}

/* Adds the last values of a rung to its history. Returns whether they may be news. */
INLINE bool remember(ladder *m, int rung, bool alert) {
    history *h = m->histories + rung;
    const summary now = measure(m, LADDER[rung].length);
    if (m->count >= h->due) {
        pass_on(h);
        h->due = m->count + LADDER[rung].length + 2 * LONGEST_HOLD;
    }
    join(&h->current, &now);
    if (!alert) return false;
    if (m->habit->stepwise && now.of[LEVEL] > 6 * now.of[COUNT]) return true;
    const lanes beyond =
        each_greater(now.part[0] - h->record.part[0], now.part[1] - h->record.part[1]);
    return any_positive(beyond);
}

/* The step of an earlier score, if that is under 2^24 steps back. */
INLINE int64_t step_of(const ladder *m, int ago) {
    return m->step - ((total(m, 0) - total(m, ago))[3] >> 8);
}

/* The score of that step. If `alert`, returns whether it brings news. */
INLINE bool climb(ladder *m, score found, int64_t step, bool alert) {
    const bool spike = m->scorer->far == 1;
    /* A rounded signal's flickers and its still stretches say nothing of its noise. */
    const double square = fabs(found.size) < 1.5 * m->habit->grain ? 1 : found.z * found.z;
    const counted more = {found.z / GRAIN, lesser(square, SQUARE_CAP) / GRAIN,
                          within(found.size * m->fineness, 0x1p23),
                          (uint32_t)(step - m->step) << 8 | spike};
    m->totals[(uint64_t)(m->count + 1) % RING] = total(m, 0) + (running)more;
    m->count++, m->step = step, m->trials++, m->spikes += spike;
    m->above = m->above << 1 | (found.size > 0);
    bool news = false;
#pragma GCC unroll 16
    for (int r = 0; r < RUNGS; r++) {
        if (m->count & LADDER[r].skip || LADDER[r].length > m->count) break;
        news |= remember(m, r, alert) && is_news(m, r);
    }
    return news;
}
