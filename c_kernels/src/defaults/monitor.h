/* All that a monitor knows. It has no padding, so equal states save as equal words. */
#pragma once
#include "heights.h"
#include "ladder.h"

/* A step from which a piece can be followed again, and what the stream showed before it. */
typedef struct {
    piece own;
    int64_t from;
    summary rungs[RUNGS];
    past_heights heights;
} mark;

struct bocpd_monitor {
    int64_t end, forgets_at;
    double position; /* of the last step */
    mark latest;
    mark before; /* the piece that the last change ended; with no noise if there is none */
    scorer scorer;
    peaks peaks;
    ladder ladder;
};

INLINE const bocpd_habit *habit_of(const bocpd_monitor *m) { return m->ladder.habit; }

/* Starts again at the latest mark, and takes the steps before `to` with no alarm. */
void bocpd_follow(bocpd_monitor *m, const bocpd_rows *rows, int64_t to);
