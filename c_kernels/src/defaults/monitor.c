/* Watches one column of a stream: scores each value, and tests the latest for news. */
#include "monitor.h"

#define MATURE 200 /* values, before which a record of heights means little */
enum { WORDS = sizeof(bocpd_monitor) / sizeof(uint32_t) };

float bocpd_quantiles[QUANTILES];

__attribute__((constructor)) static void tabulate(void) {
    for (int k = 1; k < QUANTILES; k++) bocpd_quantiles[k] = normal_score((double)k / QUANTILES);
}

static void attach(bocpd_monitor *m, const bocpd_habit *habit) {
    m->ladder.habit = habit, m->ladder.scorer = habit ? &m->scorer : NULL;
}

bocpd_monitor *bocpd_new_monitor(const bocpd_habit *habit) {
    bocpd_monitor *m = calloc(1, sizeof *m);
    if (m) attach(m, habit);
    return m;
}

void bocpd_free_monitor(bocpd_monitor *m) { free(m); }

int bocpd_monitor_words(void) { return WORDS; }

typedef union {
    bocpd_monitor monitor;
    uint32_t words[WORDS];
} image;

void bocpd_save_monitor(const bocpd_monitor *m, double *words) {
    image own = {*m};
    attach(&own.monitor, NULL);
    for (int k = 0; k < WORDS; k++) words[k] = own.words[k];
}

bool bocpd_load_monitor(bocpd_monitor *m, const double *words, int64_t step) {
    const bocpd_habit *habit = habit_of(m);
    image own;
    for (int k = 0; k < WORDS; k++) own.words[k] = greater(lesser(words[k], UINT32_MAX), 0);
    *m = own.monitor;
    attach(m, habit);
    const uint64_t counts[] = {m->latest.from,      m->latest.own.first, m->before.from,
                               m->before.own.first, m->scorer.seen,      m->scorer.placed,
                               m->ladder.count,     m->ladder.step};
    for (size_t k = 0; k < sizeof counts / sizeof *counts; k++)
        if (counts[k] > (uint64_t)step) return false;
    return m->end == step && m->scorer.n >= 0 && m->scorer.n <= KEPT;
}

/* It keeps what it has seen since it last forgot. */
static void forget(bocpd_monitor *m) {
    scorer *s = &m->scorer;
    m->forgets_at += habit_of(m)->recent;
    forget_ladder(&m->ladder);
    forget_peaks(&m->peaks);
    if (s->believed > KEPT) s->believed /= 2, s->precision /= 2, s->squares /= 2;
}

/* How many of the last values make a record burst, or 0. */
INLINE int burst(const bocpd_monitor *m) {
    if (!m->peaks.now.of[0][1]) return 0;
    const bool mature = m->ladder.histories[0].record.of[COUNT] >= MATURE * LADDER[0].length;
    return mature ? record_run(&m->peaks, habit_of(m)) : 0;
}

/* A rounded signal's scores do not show that it has stopped moving. */
INLINE bool is_stuck(const bocpd_monitor *m) {
    return habit_of(m)->stuck && m->scorer.given.filled == habit_of(m)->stuck;
}

static bool step(bocpd_monitor *m, reading r, bool alert) {
    const bocpd_habit *habit = habit_of(m);
    scorer *s = &m->scorer;
    const int64_t now = m->end++;
    if (now == m->forgets_at) forget(m);
    s->since += r.position - m->position;
    m->position = r.position;
    const departure d = depart(habit, &m->latest.own, r);
    if (!(d.spread < INFINITY) || d.y != d.y || !is_fresh(&s->given, habit, r.x)) return false;
    const bool high = (add_height(&m->peaks, habit, s, d, now) && alert && burst(m)) ||
                      (alert && is_stuck(m));
    const bool opens = s->phi && s->last != s->last;
    const double v = opens ? 0 : resolved(s, innovation(s, habit, d.y, d.spread));
    if (!opens && continues_burst(s, habit, v)) return high;
    const score found = opens ? (score){0} : take(s, habit, v, d.spread);
    if (fabs(found.z) < (habit->normal ? CAP : DOUBTED)) {
        const double gain = s->gain < 1 ? greater(s->gain, 1.0 / (s->seen + 1)) : 1;
        s->last = d.y - (1 - gain) * found.size * d.spread;
        s->since = 0;
    }
    return (s->seen > 1 && climb(&m->ladder, found, now, alert)) || high;
}

void bocpd_follow(bocpd_monitor *m, const bocpd_rows *rows, int64_t to) {
    const bocpd_habit *habit = habit_of(m);
    open_segment(&m->scorer, habit, &m->latest.own);
    open_ladder(&m->ladder, m->latest.rungs);
    open_peaks(&m->peaks, &m->latest.heights, habit, &m->scorer);
    m->end = m->latest.from, m->position = position_at(habit, rows, m->end - 1);
    while (m->end < to) step(m, reading_at(habit, rows, m->end), false);
}

int64_t bocpd_monitors_run(bocpd_monitor *const *each, const bocpd_rows *rows, int64_t to,
                           bool alert) {
    for (int64_t i = rows->end; i < to; i++) {
        bool alarm = false;
        for (int j = 0; j < rows->columns; j++)
            alarm |= each[j] && step(each[j], reading_at(habit_of(each[j]), rows, i), alert);
        if (alarm) return i;
    }
    return to;
}

int bocpd_monitors_step(bocpd_monitor *const *each, const bocpd_model *model, const double *row,
                        int width) {
    if (!valid(model, row, width)) return BOCPD_INVALID;
    const double *rest = beside(model, row, width);
    bool alarm = false;
    for (int j = 0; j < model->dim; j++) {
        if (!each[j]) continue;
        const double elapsed = habit_of(each[j])->by_row ? 1 : rest[BOCPD_ELAPSED];
        const double position = each[j]->position + elapsed;
        alarm |= step(each[j], (reading){row[j], position, rest[BOCPD_WEIGHT], rest + BOCPD_INPUTS},
                      true);
    }
    return alarm;
}

int bocpd_monitor_step(intptr_t monitor, double x) {
    bocpd_monitor *m = (bocpd_monitor *)monitor;
    return fabs(x) > 1e100 ? BOCPD_INVALID : step(m, (reading){x, m->position + 1, 1, NULL}, true);
}

/* evidence[k] is the log evidence that a change began k + 1 values ago. Returns how many. */
static int weigh_onsets(const ladder *m, double *evidence) {
    /* Scores are capped, so where the last two values are far past any, their size places them. */
    const double last = value(m, 0).size, both = stretch(m, 2).size;
    const double unit = m->habit->noise / m->scorer->noise;
    const double leap = lesser(last / both, 1 - last / both) * both * unit;
    const bool leapt = leap * both > 0 && fabs(leap) > m->habit->far - 1 &&
                       fabs(both) > 2 * m->histories[0].record.of[both > 0 ? HIGHER : LOWER];
    double doubt = 0; /* the log likelihood ratio of the earlier values' being at the new level */
    const int n = m->count < REACH ? (int)m->count : REACH;
    for (int k = 0; k < n; k++) {
        const sums s = stretch(m, k + 1);
        const double size = value(m, k).size * unit;
        if (leapt) doubt += greater(lesser((size - leap / 2) * leap, 0), -CAP * CAP);
        evidence[k] =
            doubt + greater(level_evidence(s.z, s.step), k ? jump_evidence(m, k) : -INFINITY);
        const double other = greater(spread_evidence(s), spike_evidence(m, s));
        if (!m->habit->steady)
            evidence[k] =
                greater(evidence[k], (leapt ? greater(doubt, -leap * leap / 4) : 0) + other);
    }
    return n;
}

static bocpd_verdict verdict(const bocpd_monitor *m) {
    bool any = false;
    for (int r = 0; r < RUNGS && LADDER[r].length <= m->ladder.count && !any; r++)
        any = is_news(&m->ladder, r);
    if (!any) {
        const int run = burst(m);
        const uint32_t first = m->peaks.step[(m->peaks.count + 1 - run) % HELD];
        const int64_t onset = run           ? m->end - ((uint32_t)m->end - first)
                              : is_stuck(m) ? m->end - 1 - habit_of(m)->stuck
                                            : 0;
        return (bocpd_verdict){onset, onset, onset, .evidence = habit_of(m)->bar};
    }
    double evidence[REACH] = {0}, before[REACH], all = 0;
    const int n = weigh_onsets(&m->ladder, evidence);
    int best = 0;
    for (int k = 0; k < n; k++) best = evidence[k] >= evidence[best] ? k : best;
    for (int k = n; k--;) before[k] = all += exp(evidence[k] - evidence[best]);
    int first = n - 1, last = best;
    while (first > best && before[first] < 0.025 * all) first--;
    while (last && before[last] < 0.975 * all) last--;
    return (bocpd_verdict){step_of(&m->ladder, best), step_of(&m->ladder, first),
                           step_of(&m->ladder, last), .evidence = evidence[best] + log(all)};
}

bocpd_verdict bocpd_monitor_verdict(const bocpd_monitor *m, int64_t after) {
    bocpd_verdict v = verdict(m);
    v.earliest = later(v.earliest, after + 1), v.column = habit_of(m)->column;
    return after < v.onset && v.onset < m->end ? v : (bocpd_verdict){0};
}
