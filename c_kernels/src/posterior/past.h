/* Reads a trace backward. engine/trace.h has its layout. */
#pragma once
#include "../filter.h"

typedef struct {
    const double *bottom, *top;
    int count;            /* runs before the step; the one that it opened comes after them */
    const double *ending; /* what each gave to that one */
    double total;         /* their sum */
    const double *pairs;  /* of a merging pass: (entry, the younger one's share) for each */
    int merged;
} past;

static inline past past_of(const bocpd_filter *f) {
    return (past){.bottom = f->trace, .top = f->trace + f->traced};
}

static inline bool earlier_step(past *p) {
    if (p->top == p->bottom) return false;
    p->count = (int)p->top[-1], p->total = p->top[-2], p->merged = 0;
    p->ending = p->top -= p->count + 2;
    return true;
}

/* The passes that came just before the step, latest first. count is of the runs after the pass. */
static inline bool earlier_pass(past *p) {
    if (p->top == p->bottom || p->top[-1] >= 0) return false;
    p->count += p->merged, p->merged = (int)-p->top[-1];
    p->pairs = p->top -= 2 * p->merged + 1;
    return true;
}

/* Undoes a pass on a row of `width` numbers for each run, splitting by the shares of the merge. */
static inline __attribute__((always_inline)) void unmerge(const past *p, double *rows, size_t width) {
    int from = p->count - 1;
    for (int k = p->merged - 1; k >= 0; k--, from--) {
        const int at = (int)p->pairs[2 * k] - k; /* where the merged entry went */
        for (; from > at; from--)
            memcpy(rows + (from + k + 1) * width, rows + from * width, width * sizeof *rows);
        for (size_t j = 0; j < width; j++) {
            const double both = rows[at * width + j], younger = both * p->pairs[2 * k + 1];
            rows[(at + k + 1) * width + j] = younger;
            rows[(at + k) * width + j] = both - younger;
        }
    }
}
