/* How far each value is from its neighbours. */
#pragma once
#include "order.h"

/* In Normal noise, the median of the larger of a value's deviation and its lesser move. */
#define UNIT 0.84

/* The median slope, or 0 if chance explains it: that would only tilt a short series. */
static double plain_slope(const double *y, const double *positions, int64_t n, double *room) {
    int64_t rises = 0, moves = 0;
    for (int64_t i = 1; i < n; i++) {
        const int64_t passes = positions[i] > positions[i - 1]; /* rows of one time have none */
        rises += passes * ((y[i] > y[i - 1]) - (y[i] < y[i - 1])), moves += passes;
    }
    if (fabs((double)rises) <= 2 * sqrt(moves + 1)) return 0;
    for (int64_t i = 1, k = 0; i < n; i++) {
        const double gap = positions[i] - positions[i - 1];
        room[k] = (y[i] - y[i - 1]) / greater(gap, 1), k += gap > 0;
    }
    return bocpd_select(room, moves, (moves - 1) / 2);
}

/* The mirrored median lags behind a steep end. So each of the `reach` values there, from the one at
 * `level`, may follow the line through the medians further in, if that is nearer. */
static void follow_end(const double *level, double *median, int inward, int reach) {
    const double near = median[inward * reach], rise = (near - median[inward * 2 * reach]) / reach;
    for (int k = 0; k < reach; k++) {
        const double line = near + rise * (reach - k), own = level[inward * k];
        if (fabs(own - line) < fabs(own - median[inward * k])) median[inward * k] = line;
    }
}

static void bocpd_spike_scores(const double *y, const double *positions, const double *spread,
                               int64_t n, int reach, double least, double *room, double *away) {
    double *level = room, *size = room + n, *noise = room;
    const double slope = plain_slope(y, positions, n, room);
    for (int64_t i = 0; i < n; i++) level[i] = y[i] - slope * (positions[i] - positions[0]);
    bocpd_running_median(level, n, 2 * (int)lesser(reach, n / 4) + 1, away);
    if (n > 4 * reach) {
        follow_end(level, away, 1, reach);
        follow_end(level + n - 1, away + n - 1, -1, reach);
    }
    for (int64_t i = 0; i < n; i++) {
        const double before = level[i ? i - 1 : 1], after = level[i + 1 < n ? i + 1 : i - 1];
        const double move = lesser(fabs(level[i] - before), fabs(level[i] - after)),
                     scale = spread ? 1 / spread[i] : 1;
        away[i] = (level[i] - away[i]) * scale;
        size[i] = greater(fabs(away[i]), move * scale);
    }
    const int side = 2 * reach;
    bocpd_running_median(size, n, 2 * (int)lesser(side, n - 1) + 1, noise);
    const double wary = (1 + (double)reach / n) / UNIT; /* a few values measure it poorly */
    for (int64_t i = 0; i < n; i++) {
        const double noisier =
            greater(noise[i > side ? i - side : 0], noise[i + side < n ? i + side : n - 1]);
        away[i] = within(away[i] / greater(noisier * wary, least), 1e100);
    }
}
