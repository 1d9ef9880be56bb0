/* Cuts a stream's segments into pieces with paths of their own, and takes a monitor through them.
 */
#include "monitor.h"

enum {
    RESTLESS = 64, /* steps, over which a piece must move to keep a memory of its own */
    REVISED = 768, /* the most steps before an onset that are fitted and scored again */
};

/* The mark takes the records as they stand. */
static void note_records(bocpd_monitor *m) {
    for (int r = 0; r < RUNGS; r++) m->latest.rungs[r] = m->ladder.histories[r].record;
    m->latest.heights = m->peaks.past;
    if (m->peaks.count <= HELD) m->latest.heights.level = NAN;
}

/* All that the piece has shown joins the records. */
static void end_piece(bocpd_monitor *m) {
    for (int block = 0; block < 2; block++) {
        for (int r = 0; r < RUNGS; r++) pass_on(m->ladder.histories + r);
        pass_peaks(&m->peaks);
    }
    note_records(m);
}

/* The first step to go over again, for a change at the onset. */
static int64_t revised_from(const bocpd_monitor *m, const bocpd_rows *rows, int64_t onset) {
    return later(later(m->latest.from, onset - REVISED), rows->first);
}

/* Makes the mark that of a step no earlier. */
static void move_mark(bocpd_monitor *m, int64_t from) {
    if (from > m->latest.from) note_records(m);
    m->latest.from = from;
}

static void end_piece_at(bocpd_monitor *m, const bocpd_rows *rows, int64_t end) {
    move_mark(m, revised_from(m, rows, end));
    bocpd_follow(m, rows, end);
    m->before = m->latest;
    end_piece(m);
}

/* Gives it memory, if it keeps moving over those steps. Then a turn is no news. */
static void remember_moves(const bocpd_habit *h, const bocpd_rows *rows, int64_t from, int64_t to,
                           piece *own) {
    piece trial = *own;
    own->phi = greater(bocpd_fit_piece(h, rows, from, to, 0, &trial).memory, own->phi);
}

/* Fits it. Returns the step at which it must be cut in two, or 0. */
static int64_t fit_or_cut(const bocpd_habit *h, const bocpd_rows *rows, int64_t from, int64_t to,
                          int64_t onset, piece *own) {
    const bool young = to - from < h->fleeting;
    if (onset && h->slope && to <= RESTLESS)
        own->phi = 1; /* too soon to tell a line from a curve */
    else if (young && onset > from) remember_moves(h, rows, from, onset < to ? onset : to, own);
    const misfit left = bocpd_fit_piece(h, rows, from, to, onset, own);
    return left.cut ? left.cut : left.bends && !young ? (from + to) / 2 : 0;
}

static void fit_pieces(bocpd_monitor *m, const bocpd_rows *rows, int64_t from, int64_t to,
                       int64_t onset, piece own);

/* A piece that has been fitted, or else its two sides of the `cut`. */
static void follow_pieces(bocpd_monitor *m, const bocpd_rows *rows, int64_t from, int64_t cut,
                          int64_t to, int64_t onset, piece own) {
    for (; cut; cut = fit_or_cut(habit_of(m), rows, from, to, onset, &own)) {
        fit_pieces(m, rows, from, cut, onset, own);
        end_piece(m);
        own.first = from = cut;
    }
    m->latest.own = own, m->latest.from = from;
    bocpd_follow(m, rows, to);
}

static void fit_pieces(bocpd_monitor *m, const bocpd_rows *rows, int64_t from, int64_t to,
                       int64_t onset, piece own) {
    const int64_t cut = fit_or_cut(habit_of(m), rows, from, to, onset, &own);
    follow_pieces(m, rows, from, cut, to, onset, own);
}

/* What a piece hands on to a segment. The quiet of an outage ends with it. */
static piece next(const bocpd_habit *h, const piece *last, int64_t first) {
    if (first - last->first < h->fleeting)
        return (piece){first, greater(last->noise, h->noise), .phi = last->phi};
    return (piece){first, last->noise, last->more, .phi = h->phi};
}

void bocpd_fit_monitor(bocpd_monitor *m, const bocpd_rows *rows, int64_t since,
                       const int64_t *firsts, int k, int64_t onset) {
    const bocpd_habit *h = habit_of(m);
    m->forgets_at = since + h->recent;
    m->latest.own.noise = h->noise, m->latest.heights.level = NAN;
    for (int j = 0; j < k; j++) {
        const int64_t first = firsts[j], end = j + 1 < k ? firsts[j + 1] : rows->end;
        if (j) m->before = m->latest, end_piece(m);
        piece own = next(h, &m->latest.own, first);
        own.phi = h->phi;
        fit_pieces(m, rows, later(first, since), end, first < onset && onset < end ? onset : 0,
                   own);
    }
}

bool bocpd_refit_monitor(bocpd_monitor *m, const bocpd_rows *rows, int64_t onset) {
    piece own = m->latest.own;
    const int64_t from = revised_from(m, rows, onset);
    const int64_t cut = fit_or_cut(habit_of(m), rows, from, rows->end, onset, &own);
    if (!cut && !memcmp(&own, &m->latest.own, sizeof own)) return false;
    move_mark(m, from);
    follow_pieces(m, rows, from, cut, rows->end, onset, own);
    return true;
}

/* The range of those steps' values, or NaN if any is missing. */
static double range_of(const bocpd_habit *h, const bocpd_rows *rows, int64_t from, int64_t to) {
    double low = INFINITY, high = -INFINITY;
    for (int64_t i = later(from, rows->first); i < to; i++) {
        const double x = rescaled(h->power, h->floor, *value_at(rows, h->column, i));
        if (x != x) return x;
        low = lesser(x, low), high = greater(x, high);
    }
    return high - low;
}

bool bocpd_begin_segment(bocpd_monitor *m, const bocpd_rows *rows, int64_t onset, bool lasted) {
    const bocpd_habit *h = habit_of(m);
    if (!lasted && m->before.own.noise) m->latest = m->before;
    end_piece_at(m, rows, onset);
    piece own = next(h, &m->latest.own, onset);
    const bool was_still = range_of(h, rows, onset - h->lasting, onset - 2) == 0;
    const double range = was_still ? range_of(h, rows, onset, rows->end) : 0;
    own.noise = greater(range / 3, own.noise);
    fit_pieces(m, rows, later(onset, rows->first), rows->end, 0, own);
    return range > 0;
}

int64_t bocpd_settles_at(const bocpd_monitor *m) {
    return m->latest.own.phi != habit_of(m)->phi ? m->latest.own.first + 2 * RESTLESS : 0;
}

void bocpd_settle_monitor(bocpd_monitor *m, const bocpd_rows *rows) {
    const bocpd_habit *h = habit_of(m);
    const int64_t from = later(rows->end - RESTLESS, rows->first);
    piece own = {from, m->latest.own.noise, m->latest.own.more, .phi = h->phi};
    const mark before = m->before;
    end_piece_at(m, rows, from);
    m->before = before;
    remember_moves(h, rows, from, rows->end, &own);
    bocpd_fit_piece(h, rows, from, rows->end, 0, &own);
    follow_pieces(m, rows, from, 0, rows->end, 0, own);
}
