/* The places at which a search tries a cut: every plain step, and the sharpest in each cell of
 * `stride` places that has none. */
#pragma once
#include "arrays.h"

enum { SIDE = 4, CELLS = 32 };
#define PLAIN 12.0 /* a step of so many squared standard errors is always tried */

/* For the n places from y on, a key that is greater for a sharper step, and how faint it is: from 1
 * to 0, or -1 if it is plain. Steps are by generalised least squares, from SIDE values on either
 * side or from one. */
static void weigh_steps(const bocpd_search *s, const double *y, int64_t n, double *keys,
                        double *faint) {
    const double phi = s->phi, rest = 1 - phi, near = 1 + phi * phi;
    const double plain = PLAIN * s->beta / s->alpha * rest * (1 + phi) * 2;
    const double wide = 1 / (plain * (near + (SIDE - 2) * rest * rest + rest)),
                 narrow = plain / (1 + phi);
    EACH_VECTOR (i, n) {
        vec across[SIDE];
#pragma GCC unroll 4
        for (int k = 0; k < SIDE; k++)
            across[k] = part(y + i + k, n - i, 0) - part(y + i - 1 - k, n - i, 0);
        const vec move = across[0],
                  step = near * move + rest * (rest * (across[1] + across[2]) + across[3]);
        const vec left = 1 - step * step * wide;
        /* The last bits say which place it is. */
        *(vec *)(keys + i) = (vec)(((bits)vabs(step + move) & ~1023ull) |
                                   ((bits)(lane_numbers() + (0x1p52 + i)) & 1023));
        *(vec *)(faint + i) = CHOOSE((left < 0) | (move * move > narrow), splat(-1), left);
    }
}

/* Lists those from `first` to before `end`, and counts them. A faint step stands for the rest of
 * its cell too, and is `worth` so many places. Near either end all are tried. */
static int64_t list_places(const bocpd_search *s, int64_t first, int64_t end, double *places,
                           double *worth) {
    const int stride = s->stride;
    int64_t count = 0, at = first;
    for (; at < end && (at < first + SIDE || stride == 1); at++)
        worth[count] = 1, places[count++] = at;
    for (int64_t n; (n = end - SIDE + 1 - at) > 0; at += n) {
        double keys[CELLS * BOCPD_STRIDE], faint[CELLS * BOCPD_STRIDE];
        if (n > CELLS * stride) n = CELLS * stride;
        weigh_steps(s, s->track->y + at, n, keys, faint);
        for (int cell = 0; cell < n; cell += stride) {
            const int stop = cell + stride < n ? cell + stride : (int)n;
            int64_t best = 0, signs = 0, key, sign;
            for (int i = cell; i < stop; i++) {
                memcpy(&key, keys + i, sizeof key), memcpy(&sign, faint + i, sizeof sign);
                best = key > best ? key : best, signs |= sign;
            }
            if (signs >= 0) {
                best &= 1023;
                worth[count] = 1 + (stop - cell - 1) * faint[best] * faint[best],
                places[count++] = at + best;
            }
            for (int i = cell; signs < 0 && i < stop; i++)
                worth[count] = 1, places[count] = at + i, count += faint[i] < 0;
        }
    }
    for (; at < end; at++) worth[count] = 1, places[count++] = at;
    return count;
}
