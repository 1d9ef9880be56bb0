/* A place in a cycle. */
#pragma once
#include "scalars.h"

/* floor(x), which the baseline instruction set lacks. Past 2^62 no phase means anything. */
INLINE int64_t whole(double x) {
    const int64_t n = (int64_t)within(x, 0x1p62);
    return n - (n > x);
}

/* A place's phase. Positions mostly ascend, so `turn` saves a division: it is the last one's start.
 */
INLINE int phase_of(int64_t place, int size, int64_t *turn) {
    if ((uint64_t)place - (uint64_t)*turn >= (uint64_t)size)
        *turn = place - (place % size + size) % size;
    return (int)(place - *turn);
}

/* The profile at a place that is counted in phases, by straight lines between them. */
INLINE double profile_at(const double *profile, int size, double place, int64_t *turn) {
    const int64_t below = whole(place);
    const int at = phase_of(below, size, turn);
    return profile[at] + (place - below) * (profile[at + 1 < size ? at + 1 : 0] - profile[at]);
}
