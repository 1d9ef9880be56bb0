/* Watches one column of a stream. It weighs the evidence that the last L scores have another mean,
 * another spread or more spikes, for a ladder of L. That is news only if it beats the record of
 * every earlier stretch of that length: real series misbehave in more ways than any model lists. */
#include <stdlib.h>

#include "habit.h"
#include "scores.h"

#define SHIFT_VARIANCE 4.0 /* the prior on a shift in the scores */
#define SQUARE_CAP 12.0    /* so that two spikes are no change in the spread */
#define TWO_BURSTS 2.1     /* the size of two together, with some room */
enum { RING = BOCPD_REACH + 1, RUNGS = 15, SHORTEST_SPREAD = 6 };

/* Each rung is weighed at every step whose count has no bit of `skip`. */
static const struct {
    int length, skip;
} LADDER[RUNGS] = {{2, 0},  {3, 0},  {4, 0},  {6, 0},  {8, 1},   {11, 1},  {16, 3},   {23, 3},
                   {32, 7}, {45, 7}, {64, 15}, {90, 15}, {128, 31}, {181, 31}, {BOCPD_REACH, 31}};

typedef struct {
    double z, squares, size, spikes, step;
} sums;

/* Sums since the segment began. The counts wrap round, which no difference notices. */
typedef struct {
    double z, squares, size;
    uint32_t spikes, step;
} running;

/* How far out a stretch is, each way. */
enum { RISE, FALL, WIDER, NARROWER, HIGHER, LOWER, ABOVE, BELOW, SPIKIER, MEASURES };

/* The most of each measure, and how the sums of scores and of squares varied, over some stretches. */
typedef struct {
    double most[MEASURES], count, level, spread;
} summary;

/* A stretch joins the record after two more blocks, by when a change has had its chance. */
typedef struct {
    summary record, last, current;
    int64_t due;
} history;

INLINE void pass_on(history *h) {
    for (int k = 0; k < MEASURES; k++)
        if (h->last.most[k] > h->record.most[k]) h->record.most[k] = h->last.most[k];
    h->record.count += h->last.count;
    h->record.level += h->last.level;
    h->record.spread += h->last.spread;
    h->last = h->current;
    h->current = (summary){0};
}

struct bocpd_monitor {
    bocpd_habit habit;
    scorer scorer;
    double position;      /* of the last step */
    int64_t steps, count; /* all steps, and this segment's scores */
    running totals[RING]; /* entry count % RING holds the segment's sums so far */
    history histories[RUNGS];
};

bocpd_monitor *bocpd_new_monitor(void) { return calloc(1, sizeof(bocpd_monitor)); }
void bocpd_free_monitor(bocpd_monitor *m) { free(m); }

_Static_assert(RUNGS * sizeof(summary) == BOCPD_RECORD * sizeof(double), "a summary for each rung");

void bocpd_restart_monitor(bocpd_monitor *m, const bocpd_habit *habit, const double *record) {
    m->habit = *habit;
    memset(m->histories, 0, sizeof m->histories);
    for (int r = 0; r < RUNGS; r++)
        memcpy(&m->histories[r].record, record + r * (BOCPD_RECORD / RUNGS), sizeof(summary));
    open_segment(&m->scorer);
    m->steps = m->count = 0;
    m->totals[0] = (running){0};
}

void bocpd_end_segment(bocpd_monitor *m, double *record) {
    for (int r = 0; r < RUNGS; r++) {
        pass_on(m->histories + r);
        pass_on(m->histories + r);
        memcpy(record + r * (BOCPD_RECORD / RUNGS), &m->histories[r].record, sizeof(summary));
    }
}

INLINE const running *total(const bocpd_monitor *m, int ago) {
    return m->totals + ((m->count - ago) & (RING - 1));
}

INLINE sums stretch(const bocpd_monitor *m, int length) {
    const running *now = total(m, 0), *then = total(m, length);
    sums s = {now->z - then->z, now->squares - then->squares, now->size - then->size,
              now->spikes - then->spikes, length};
    if (length == 2) { /* both must be out */
        const double second = now->z - total(m, 1)->z, first = s.z - second;
        s.z = first * second > 0 ? 2 * (fabs(first) < fabs(second) ? first : second) : 0;
    }
    return s;
}

/* Log Bayes factors, of a stretch against unit Normal scores. */
INLINE double level_evidence(double sum, double length) {
    return 0.5 * (sum * sum / (length + 1 / SHIFT_VARIANCE) - log1p(length * SHIFT_VARIANCE));
}

INLINE double spread_evidence(sums s) {
    const double variance = (s.squares + 0.02 * s.step) / (1.02 * s.step);
    return s.step < SHORTEST_SPREAD ? -INFINITY
                                    : 0.5 * (s.step * (variance - 1 - log(variance)) - log(s.step)) - 1;
}

INLINE double log_marginal(double hits, double trials) {
    const double p = (hits + 0.5) / (trials + 1);
    return hits * log(p) + (trials - hits) * log1p(-p) - 0.5 * log(trials + 1);
}

/* Of the share of values that begin a spike, against the rest of the segment's. */
INLINE double spike_evidence(const bocpd_monitor *m, sums s) {
    const double all = total(m, 0)->spikes, n = (double)m->count;
    if (s.spikes < 3 || s.spikes * n <= all * s.step) return -INFINITY;
    return log_marginal(s.spikes, s.step) + log_marginal(all - s.spikes, n - s.step) -
           log_marginal(all, n) - 1;
}

INLINE void measure(const bocpd_monitor *m, sums s, double *out) {
    /* A burst comes and goes, where a new level keeps even its nearest value far off. */
    const bool lasting = !m->habit.tidy && s.step > LONGEST_HOLD && s.step < 2 * LONGEST_HOLD;
    out[ABOVE] = out[BELOW] = lasting ? INFINITY : 0;
    for (int k = 0; lasting && k < s.step; k++) {
        const double size = total(m, k)->size - total(m, k + 1)->size;
        out[ABOVE] = lesser(size, out[ABOVE]);
        out[BELOW] = lesser(-size, out[BELOW]);
    }
    out[RISE] = s.z;
    out[FALL] = -s.z;
    out[WIDER] = s.squares - s.step;
    out[NARROWER] = s.step / (s.squares + 1e-9) - 1;
    out[HIGHER] = s.size;
    out[LOWER] = -s.size;
    out[SPIKIER] = s.spikes;
}

/* Whether the last values of a rung are news. The cheap tests come first. */
INLINE bool is_news(const bocpd_monitor *m, int rung, sums s, const double *now) {
    const summary *seen = &m->histories[rung].record;
    bool beats[MEASURES], any = false;
#pragma GCC unroll 16
    for (int k = 0; k < MEASURES; k++) any |= beats[k] = now[k] > m->habit.margin * seen->most[k];
    if (!any) return false;
    /* Two bursts of a kind that has been seen may come together, in a stretch twice as long. */
    const summary *half = &m->histories[rung < 2 ? rung : rung - 2].record;
    for (int k = HIGHER; !m->habit.tidy && rung > 1 && k <= LOWER; k++)
        beats[k] &= now[k] > TWO_BURSTS * half->most[k];
    /* Scores that depend on each other overstate the evidence, by the variance of their sums. */
    const double level = m->habit.tidy ? 1 : greater(seen->level / (seen->count + 1), 1);
    const double spread = m->habit.tidy ? 1 : greater(seen->spread / (seen->count + 1), 1);
    /* A rung stands for the onsets that lie nearer to it than to the next. */
    const double bar = m->habit.bar - (rung > 2 ? 0.35 * (rung - 2) : 0);
    const int size = s.z > 0 ? HIGHER : LOWER;
    const bool large = beats[size] || beats[s.z > 0 ? ABOVE : BELOW];
    const double needed = bar * (large ? sqrt(level) : level);
    if ((large || beats[s.z > 0 ? RISE : FALL]) && s.z * s.z > 2 * needed * s.step &&
        level_evidence(s.z, s.step) > needed)
        return true;
    if (m->habit.steady) return false; /* a rate's noise follows from its level */
    if ((beats[WIDER] || beats[NARROWER]) && spread_evidence(s) > bar * spread) return true;
    return beats[SPIKIER] && spike_evidence(m, s) > bar * spread;
}

INLINE void remember(history *h, const double *now, int64_t count, sums s) {
    if (count >= h->due) {
        pass_on(h);
        h->due = count + (int)s.step + 2 * LONGEST_HOLD;
    }
    summary *c = &h->current;
#pragma GCC unroll 16
    for (int k = 0; k < MEASURES; k++) c->most[k] = greater(now[k], c->most[k]);
    c->count += s.step;
    c->level += s.z * s.z;
    c->spread += 0.5 * now[WIDER] * now[WIDER];
}

static bool step(bocpd_monitor *m, reading r, bool alert) {
    const bocpd_habit *habit = &m->habit;
    scorer *s = &m->scorer;
    m->steps++;
    s->since += r.position - m->position;
    m->position = r.position;
    const departure d = depart(habit, r);
    const double y = d.y, spread = d.spread;
    if (!(spread < INFINITY) || y != y || !is_fresh(s, habit, r.x)) return false;
    const bool opens = habit->phi && s->last != s->last;
    const double v = opens ? 0 : resolved(s, habit, innovation(s, habit, y, spread));
    if (!opens && continues_burst(s, habit, v)) return false;
    const score found = opens ? (score){0} : take(s, habit, v, spread);
    if (fabs(found.z) < (habit->normal ? CAP : DOUBTED)) {
        s->last = y;
        s->since = 0;
    }
    if (s->seen < 2) return false;

    running next = *total(m, 0);
    next.z += found.z;
    next.squares += lesser(found.z * found.z, SQUARE_CAP);
    next.size += greater(lesser(found.size, 1e6 * habit->noise), -1e6 * habit->noise);
    next.spikes += s->far == 1;
    next.step = (uint32_t)m->steps;
    m->totals[++m->count & (RING - 1)] = next;

    bool alarm = false;
    for (int r = 0; r < RUNGS && !(m->count & LADDER[r].skip) && LADDER[r].length <= m->count; r++) {
        const sums last = stretch(m, LADDER[r].length);
        double now[MEASURES];
        measure(m, last, now);
        alarm |= alert && is_news(m, r, last, now);
        remember(m->histories + r, now, m->count, last);
    }
    return alarm;
}

int64_t bocpd_monitor_run(bocpd_monitor *m, const bocpd_rows *rows, int64_t from, int64_t to,
                          bool alert) {
    m->position = rows->times ? rows->times[from] : rows->first + from - 1;
    for (int64_t i = from; i < to; i++)
        if (step(m, reading_at(&m->habit, rows, i), alert)) return i;
    return to;
}

int bocpd_monitors_step(bocpd_monitor *const *each, const bocpd_model *model, const double *row,
                        int width) {
    if (!valid(model, row, width)) return BOCPD_INVALID;
    const double *rest = beside(model, row, width);
    bool alarm = false;
    for (int j = 0; j < model->dim; j++) {
        if (!each[j]) continue;
        const double position = each[j]->position + rest[BOCPD_ELAPSED];
        alarm |= step(each[j], (reading){row[j], position, rest[BOCPD_WEIGHT], rest + BOCPD_INPUTS}, true);
    }
    return alarm;
}

int bocpd_monitor_step(intptr_t monitor, double x) {
    bocpd_monitor *m = (bocpd_monitor *)monitor;
    return fabs(x) > 1e100 ? BOCPD_INVALID : step(m, (reading){x, m->position + 1, 1, NULL}, true);
}

/* evidence[k] is the log evidence that a change began k + 1 values ago. Returns how many. */
static int weigh_onsets(const bocpd_monitor *m, double *evidence) {
    /* Scores are capped, so where the last two values are far past any, their size places them. */
    const double last = total(m, 0)->size - total(m, 1)->size, both = stretch(m, 2).size;
    const double leap = lesser(last / both, 1 - last / both) * both / m->habit.noise;
    const bool leapt = leap * both > 0 && fabs(leap) > m->habit.far - 1 &&
                       fabs(both) > 2 * m->histories[0].record.most[both > 0 ? HIGHER : LOWER];
    double doubt = 0; /* the log likelihood ratio of the earlier values' being at the new level */
    const int n = m->count < BOCPD_REACH ? (int)m->count : BOCPD_REACH;
    for (int k = 0; k < n; k++) {
        const sums s = stretch(m, k + 1);
        /* In noise with memory a step shows whole in its first innovation, and in part after it. */
        const double first = total(m, k)->z - total(m, k + 1)->z, rest = 1 - m->habit.phi;
        const double jump = level_evidence(first + rest * (s.z - first), 1 + k * rest * rest);
        const double size = (total(m, k)->size - total(m, k + 1)->size) / m->habit.noise;
        if (leapt) doubt += greater(lesser((size - leap / 2) * leap, 0), -CAP * CAP);
        evidence[k] = doubt + greater(level_evidence(s.z, s.step), k ? jump : -INFINITY);
        if (!m->habit.steady)
            evidence[k] = greater(evidence[k], greater(doubt, -CAP) + greater(spread_evidence(s), spike_evidence(m, s)));
    }
    return n;
}

bool bocpd_monitor_verdict(const bocpd_monitor *m, bocpd_verdict *out) {
    bool any = false;
    for (int r = 0; r < RUNGS && LADDER[r].length <= m->count && !any; r++) {
        const sums last = stretch(m, LADDER[r].length);
        double now[MEASURES];
        measure(m, last, now);
        any = is_news(m, r, last, now);
    }
    if (!any) return false;
    double evidence[BOCPD_REACH] = {0}, before[BOCPD_REACH], all = 0;
    const int n = weigh_onsets(m, evidence);
    int best = 0;
    for (int k = 0; k < n; k++) best = evidence[k] >= evidence[best] ? k : best;
    for (int k = n; k--;) before[k] = all += exp(evidence[k] - evidence[best]);
    int first = n - 1, last = best;
    while (first > best && before[first] < 0.025 * all) first--;
    while (last && before[last] < 0.975 * all) last--;
    const uint32_t now = (uint32_t)m->steps;
    *out = (bocpd_verdict){evidence[best] + log(all), now - total(m, best)->step,
                           now - total(m, first)->step, now - total(m, last)->step};
    return true;
}
