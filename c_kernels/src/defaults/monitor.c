/* Watches one column of a stream: scores each value, and tests the latest for news. */
#include "heights.h"
#include "ladder.h"

enum { MATURE = 200 }; /* values, before which a record of heights means little */

struct bocpd_monitor {
    const bocpd_habit *habit;
    bocpd_segment own;
    double position; /* of the last step */
    int64_t steps;   /* of this segment */
    scorer scorer;
    peaks peaks;
    ladder ladder;
};

/* What the stream showed before a segment. */
typedef struct {
    summary rungs[RUNGS];
    past_heights heights;
} earlier;

_Static_assert(sizeof(earlier) == BOCPD_RECORD * sizeof(double), "Python makes room for it");

bocpd_monitor *bocpd_new_monitor(void) { return calloc(1, sizeof(bocpd_monitor)); }
void bocpd_free_monitor(bocpd_monitor *m) { free(m); }

/* How many of the last values make a record burst, or 0. */
INLINE int burst(const bocpd_monitor *m) {
    const bool mature = m->ladder.histories[0].record.of[COUNT] >= MATURE * LADDER[0].length;
    return mature ? record_run(&m->peaks, m->habit) : 0;
}

static bool step(bocpd_monitor *m, reading r, bool alert) {
    const bocpd_habit *habit = m->habit;
    scorer *s = &m->scorer;
    m->steps++;
    s->since += r.position - m->position;
    m->position = r.position;
    const departure d = depart(habit, &m->own, r);
    if (!(d.spread < INFINITY) || d.y != d.y || !is_fresh(&s->given, habit, r.x)) return false;
    const bool high = add_height(&m->peaks, habit, s, d, m->steps) && alert && burst(m);
    const bool opens = s->phi && s->last != s->last;
    const double v = opens ? 0 : resolved(s, innovation(s, habit, d.y, d.spread));
    if (!opens && continues_burst(s, habit, v)) return high;
    const score found = opens ? (score){0} : take(s, habit, v, d.spread);
    if (fabs(found.z) < (habit->normal ? CAP : DOUBTED)) {
        s->last = d.y;
        s->since = 0;
    }
    return (s->seen > 1 && climb(&m->ladder, found, m->steps, alert)) || high;
}

int64_t bocpd_monitor_run(bocpd_monitor *m, const bocpd_rows *rows, int64_t from, int64_t to,
                          bool alert) {
    m->position = rows->times ? rows->times[from] : rows->first + from - 1;
    for (int64_t i = from; i < to; i++)
        if (step(m, reading_at(m->habit, rows, i), alert)) return i;
    return to;
}

void bocpd_replay(bocpd_monitor *m, const bocpd_habit *habit, const bocpd_rows *rows, int64_t from,
                  int64_t to, const double *segments, int k, double *records) {
    const bocpd_segment *own = (const bocpd_segment *)segments;
    for (earlier *past = (earlier *)records;; own++) {
        m->habit = habit, m->own = *own, m->steps = 0;
        open_segment(&m->scorer, habit, own);
        open_ladder(&m->ladder, past->rungs, habit, &m->scorer);
        open_peaks(&m->peaks, &past->heights, habit, &m->scorer);
        from =
            bocpd_monitor_run(m, rows, from, --k ? (int64_t)own[1].first - rows->first : to, false);
        if (!k) return;
        close_ladder(&m->ladder, (++past)->rungs);
        past->heights = close_peaks(&m->peaks);
    }
}

int bocpd_monitors_step(bocpd_monitor *const *each, const bocpd_model *model, const double *row,
                        int width) {
    if (!valid(model, row, width)) return BOCPD_INVALID;
    const double *rest = beside(model, row, width);
    bool alarm = false;
    for (int j = 0; j < model->dim; j++) {
        if (!each[j]) continue;
        const double position = each[j]->position + rest[BOCPD_ELAPSED];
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
    const int n = m->count < BOCPD_REACH ? (int)m->count : BOCPD_REACH;
    for (int k = 0; k < n; k++) {
        const sums s = stretch(m, k + 1);
        const double size = value(m, k).size * unit;
        if (leapt) doubt += greater(lesser((size - leap / 2) * leap, 0), -CAP * CAP);
        evidence[k] =
            doubt + greater(level_evidence(s.z, s.step), k ? jump_evidence(m, k) : -INFINITY);
        const double other = greater(spread_evidence(s), spike_evidence(m, s));
        if (!m->habit->steady) evidence[k] = greater(evidence[k], greater(doubt, -CAP) + other);
    }
    return n;
}

static int64_t steps_ago(const bocpd_monitor *m, int ago) {
    return (m->steps - total(&m->ladder, ago)->step) & 0xffffff;
}

bool bocpd_monitor_verdict(const bocpd_monitor *m, bocpd_verdict *out) {
    bool any = false;
    for (int r = 0; r < RUNGS && LADDER[r].length <= m->ladder.count && !any; r++)
        any = is_news(&m->ladder, r);
    if (!any) {
        const int run = burst(m);
        const int64_t ago = (uint32_t)m->steps - m->peaks.step[(m->peaks.count + 1 - run) % HELD];
        *out = (bocpd_verdict){m->habit->bar, ago, ago, ago};
        return run;
    }
    double evidence[BOCPD_REACH] = {0}, before[BOCPD_REACH], all = 0;
    const int n = weigh_onsets(&m->ladder, evidence);
    int best = 0;
    for (int k = 0; k < n; k++) best = evidence[k] >= evidence[best] ? k : best;
    for (int k = n; k--;) before[k] = all += exp(evidence[k] - evidence[best]);
    int first = n - 1, last = best;
    while (first > best && before[first] < 0.025 * all) first--;
    while (last && before[last] < 0.975 * all) last--;
    *out = (bocpd_verdict){evidence[best] + log(all), steps_ago(m, best), steps_ago(m, first),
                           steps_ago(m, last)};
    return true;
}
