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
enum { RING = BOCPD_REACH + 1, RUNGS = 15, SHORTEST_SPREAD = 6, NEW_LEVEL = 16 };

/* Each rung is weighed at every step whose count has no bit of `skip`. */
static const struct {
    int length, skip;
} LADDER[RUNGS] = {{2, 0},   {3, 0},         {4, 0},    {6, 0},    {8, 1},
                   {11, 1},  {NEW_LEVEL, 3}, {23, 3},   {32, 7},   {45, 7},
                   {64, 15}, {90, 15},       {128, 31}, {181, 31}, {BOCPD_REACH, 31}};

/* Over a stretch of `step` values. The size is in the habit's noise sds. */
typedef struct {
    double z, squares, size, spikes, step;
} sums;

/* Sums since the segment began. They wrap round, which no difference notices. */
typedef struct {
    uint32_t z, squares; /* in GRAINs */
    uint32_t size;       /* in 256ths of the segment's noise sd */
    uint32_t step : 24, spikes : 8;
} running;

/* How far out a stretch is, each way; few have BELOW and ABOVE. Then its length, and how far its
 * sums of scores and of squares were from their means, squared. */
enum {
    RISE,
    WIDER,
    HIGHER,
    SPIKIER,
    FALL,
    NARROWER,
    LOWER,
    BELOW,
    ABOVE,
    COUNT,
    LEVEL,
    SPREAD,
    MEASURES
};

typedef float lanes __attribute__((vector_size(16), aligned(4)));

/* Over some stretches, the most of each measure before COUNT, and the sum of the rest. */
typedef union {
    float of[MEASURES];
    lanes part[MEASURES / 4];
} summary;

/* A stretch joins the record after two more blocks, by when a change has had its chance. */
typedef struct {
    summary record, last, current;
    int64_t due;
} history;

typedef struct {
    const bocpd_habit *habit;
    const scorer *scorer;
    int64_t count, spikes; /* this segment's scores, and those that began a spike */
    double unit;           /* of a running size, in the habit's noise sds */
    running totals[RING];  /* entry count % RING holds the sums so far */
    history histories[RUNGS];
} ladder;

#ifdef __SSE2__
#define each_greater __builtin_ia32_maxps
#else
INLINE lanes each_greater(lanes a, lanes b) {
    for (int k = 0; k < 4; k++) a[k] = a[k] > b[k] ? a[k] : b[k];
    return a;
}
#endif

INLINE void join(summary *to, const summary *s) {
    to->part[0] = each_greater(to->part[0], s->part[0]);
    to->part[1] = each_greater(to->part[1], s->part[1]);
    to->part[2] = each_greater(to->part[2] + s->part[2] * (lanes){0, 1, 1, 1}, s->part[2]);
}

INLINE void pass_on(history *h) {
    join(&h->record, &h->last);
    h->last = h->current;
    h->current = (summary){0};
}

INLINE void open_ladder(ladder *m, const summary *records, const bocpd_habit *h, const scorer *s) {
    m->habit = h, m->scorer = s;
    m->count = m->spikes = 0;
    m->unit = lesser(s->noise / h->noise, 1e20) / 256;
    m->totals[0] = (running){0};
    for (int r = 0; r < RUNGS; r++) m->histories[r] = (history){.record = records[r]};
}

INLINE void close_ladder(ladder *m, summary *records) {
    for (int r = 0; r < RUNGS; r++) {
        pass_on(m->histories + r);
        pass_on(m->histories + r);
        records[r] = m->histories[r].record;
    }
}

INLINE const running *total(const ladder *m, int ago) {
    return m->totals + ((m->count - ago) & (RING - 1));
}

/* Of the last `length` values, but for the last `ago`. */
INLINE sums between(const ladder *m, int ago, int length) {
    const running *a = total(m, ago), *b = total(m, length);
    return (sums){(int32_t)(a->z - b->z) * GRAIN, (int32_t)(a->squares - b->squares) * GRAIN,
                  (int32_t)(a->size - b->size) * m->unit, (uint8_t)(a->spikes - b->spikes),
                  length - ago};
}

INLINE sums value(const ladder *m, int ago) { return between(m, ago, ago + 1); }

INLINE sums stretch(const ladder *m, int length) {
    sums s = between(m, 0, length);
    if (length == 2) { /* both must be out */
        const double second = value(m, 0).z, first = s.z - second;
        s.z = first * second > 0 ? 2 * (fabs(first) < fabs(second) ? first : second) : 0;
    }
    return s;
}

/* Log Bayes factors, of a stretch against unit Normal scores. */
INLINE double level_evidence(double sum, double length) {
    return 0.5 * (sum * sum / (length + 1 / SHIFT_VARIANCE) - log1p(length * SHIFT_VARIANCE));
}

/* In noise with memory a step shows whole in its first innovation, k ago, and in part after it. */
INLINE double jump_evidence(const ladder *m, int k) {
    const double rest = 1 - m->scorer->phi;
    return level_evidence(value(m, k).z + rest * between(m, 0, k).z, 1 + k * rest * rest);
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
    const double all = (double)m->spikes, n = (double)m->count;
    if (s.spikes < 3 || s.spikes * n <= all * s.step) return -INFINITY;
    return log_marginal(s.spikes, s.step) + log_marginal(all - s.spikes, n - s.step) -
           log_marginal(all, n) - 1;
}

INLINE summary measure(const ladder *m, sums s) {
    const float z = s.z, wider = s.squares - s.step;
    const lanes up = {z, wider, s.size, s.spikes};
    summary out = {.part = {up, -up, {0, s.step, z * z, 0.5f * wider * wider}}};
    if (s.step != NEW_LEVEL || m->habit->tidy) return out;
    /* A burst comes and goes, where a new level keeps even its nearest value far off. */
    double low = INFINITY, high = -INFINITY;
    for (int k = 0; k < NEW_LEVEL && (low > 0 || high < 0); k++)
        low = lesser(value(m, k).size, low), high = greater(value(m, k).size, high);
    out.of[ABOVE] = low, out.of[BELOW] = -high;
    return out;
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
        if (jump_evidence(m, k) > m->habit->bar) return true;
    return level_evidence(s.z, s.step) > bar;
}

/* A stretch whose very size is out of the ordinary owes less to the dependence of its scores. */
static bool is_new_level(const ladder *m, int rung, sums s, double bar, const bool *beats) {
    const bool up = s.z > 0, large = beats[up ? HIGHER : LOWER], held = beats[up ? ABOVE : BELOW];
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
    const summary now = measure(m, s);
    bool beats[COUNT];
    for (int k = 0; k < COUNT; k++) beats[k] = now.of[k] > h->margin * seen[k];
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
    const double evidence =
        greater(beats[WIDER] || beats[NARROWER] ? spread_evidence(s) : -INFINITY,
                beats[SPIKIER] ? spike_evidence(m, s) : -INFINITY);
    return evidence > bar && evidence > bar * inflation(m, rung, SPREAD);
}

/* Adds the last values of a rung to its history. Returns whether they may be news. */
INLINE bool remember(ladder *m, int rung, bool alert) {
    history *h = m->histories + rung;
    const summary now = measure(m, stretch(m, LADDER[rung].length));
    if (m->count >= h->due) {
        pass_on(h);
        h->due = m->count + LADDER[rung].length + 2 * LONGEST_HOLD;
    }
    join(&h->current, &now);
    if (!alert) return false;
    if (m->habit->stepwise && now.of[LEVEL] > 6 * now.of[COUNT]) return true;
    const lanes beyond =
        each_greater(now.part[0] - h->record.part[0], now.part[1] - h->record.part[1]);
    return (beyond[0] > 0) | (beyond[1] > 0) | (beyond[2] > 0) | (beyond[3] > 0) |
           (now.of[ABOVE] > h->record.of[ABOVE]);
}

/* The score of that step. If `alert`, returns whether it brings news. */
INLINE bool climb(ladder *m, score found, int64_t step, bool alert) {
    running next = *total(m, 0);
    next.z += (uint32_t)(int32_t)(found.z / GRAIN);
    next.squares += (uint32_t)(int32_t)(lesser(found.z * found.z, SQUARE_CAP) / GRAIN);
    next.size += (uint32_t)(int32_t)within(256 * found.size / m->scorer->noise, 0x1p23);
    m->spikes += m->scorer->far == 1;
    next.spikes = m->spikes, next.step = step;
    m->totals[++m->count & (RING - 1)] = next;
    bool news = false;
#pragma GCC unroll 16
    for (int r = 0; r < RUNGS; r++) {
        if (m->count & LADDER[r].skip || LADDER[r].length > m->count) break;
        news |= remember(m, r, alert) && is_news(m, r);
    }
    return news;
}
