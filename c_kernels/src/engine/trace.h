/* Offline inference on the way forward: the best segmentation, and a trace for posterior/ to read.
 *
 * The trace is a stack. A merging pass pushes (entry, the younger one's share) for each pair and
 * then minus their number. A step pushes what each run gave to the new one, its sum and then the
 * number of runs. */
#pragma once
#include "hazard.h"

/* One step pushes at most 3 numbers for each run it merges away, 1 for each it keeps, and 2 more.
 */
static int reserve_trace(bocpd_filter *f) {
    size_t needed = f->traced + 3 * (size_t)f->count + 2 + PAD;
    if (needed <= f->trace_capacity) return 0;
    double *grown = realloc(f->trace, (needed + needed / 2) * sizeof(double));
    if (!grown) return BOCPD_NO_MEMORY;
    f->trace = grown;
    f->trace_capacity = needed + needed / 2;
    return 0;
}

INLINE void trace_step(bocpd_filter *f, turnover turn) {
    double *top = f->trace + f->traced;
    const int count = f->count;
    for (int v = 0; v < vectors_for(count); v++) ((vec *)top)[v] = turn.ending[v];
    top[count] = turn.total;
    top[count + 1] = count;
    f->traced += count + 2;
}

/* Viterbi's step. A run's best path and its sum over paths grow by the same factors, so PEAK, their
 * ratio, is fixed at birth. Returns the new run's PEAK. */
INLINE double choose_parent(bocpd_filter *f, turnover turn) {
    const int n = vectors_for(f->count);
    vec *peak = vectors(f, PEAK), best = {0};
    /* The entry's number rides in the low bits, which breaks ties within 2e-10 toward the older. */
    const uint64_t low = (1 << 20) - 1;
    bits tag = (bits)(0x1p52 + low - lane_numbers()) & low;
    for (int v = 0; v < n; v++, tag -= LANES)
        best = vmax(best, (vec)(((bits)(turn.ending[v] * peak[v]) & ~low) | tag));
    int entry = (int)(low - (((bits)splat(max_lanes(best)))[0] & low));
    if (entry >= f->count) entry = 0; /* no run can end here */
    f->parents[f->t] = (int64_t)field(f, ORIGIN)[entry];
    double born = turn.born.e[0] > DEAD / 2
                      ? ((const double *)turn.ending)[entry] * field(f, PEAK)[entry] / turn.total
                      : 1;
    if (born > 0x1p-100) return born;
    /* Each change shrinks the ratio, and only its relative size matters. */
    for (int v = 0; v < n; v++) peak[v] = vmin(peak[v] * 0x1p100, splat(0x1p600));
    return born * 0x1p100;
}
