/* Least squares on a segment's values in noise with memory, and the choice among its terms. */
#pragma once
#include "scalars.h"

/* MORE, LAG and DRIFT are the cycle's, and the path's powers begin at LINE. STEP and KINK are their
 * rivals, so that none of them hides a change. */
enum { ONE, MORE, LAG, DRIFT, STEP, KINK, LINE, Y = LINE + DEGREE, COLUMNS };
enum { SHORT = 6 }; /* values, for each term after the first, and to show a cycle or a noise */

/* The values that count. y, the cycle and its rate are in noise sds, and u goes from -1 to 1. */
typedef struct {
    double *y, *u, *weight, *cycle, *rate, *moved;
    double phi, centre, half; /* u is (position - centre) / half */
    int n, repeats;
    int step, kink; /* the rivals' first values */
} sample;

typedef struct {
    double of[COLUMNS][COLUMNS]; /* the upper triangle */
} products;

/* Least squares on some of the columns. */
typedef struct {
    unsigned terms; /* a bit for each */
    double squares, coefficients[COLUMNS];
} fit;

INLINE bool has(const fit *f, int term) { return f->terms >> term & 1; }

/* Where a step would do most for a level, and a kink for a line. */
static void place_rivals(sample *s) {
    const int n = s->n;
    const double middle = (n - 1) / 2.0;
    double mean = 0, slope = 0, sum = 0, left = 0, twice = 0, step = -1, kink = -1;
    for (int i = 0; i < n; i++) mean += s->y[i], slope += s->y[i] * (i - middle);
    mean /= n, slope /= n * (n * (double)n - 1) / 12;
    for (int i = 1; i < n; i++) {
        const double pairs = (double)i * (n - i), cubed = pairs * pairs * pairs;
        sum += s->y[i - 1] - mean;
        twice += left += s->y[i - 1] - mean - slope * (i - 1 - middle);
        if (sum * sum > step * pairs) step = sum * sum / pairs, s->step = i;
        if (twice * twice > kink * cubed) kink = twice * twice / cubed, s->kink = i;
    }
}

/* A kink bends the shorter side, so that the line is that of most values. */
INLINE void row_at(const sample *s, int i, double *x) {
    const double u = s->u[i];
    x[ONE] = 1, x[MORE] = s->cycle[i], x[LAG] = s->rate[i], x[DRIFT] = s->rate[i] * u;
    x[KINK] = greater((u - s->u[s->kink]) * (2 * s->kink < s->n ? -1 : 1), 0);
    x[STEP] = i >= s->step, x[LINE] = u, x[Y] = s->y[i];
    for (int k = LINE + 1; k < Y; k++) x[k] = x[k - 1] * u;
}

/* Of the columns' innovations. */
static products multiply(const sample *s) {
    enum { BLOCK = 128 };
    products p = {0};
    double block[COLUMNS][BLOCK], x[COLUMNS], last[COLUMNS];
    row_at(s, 0, last);
    for (int i = s->phi > 0, m; i < s->n;) {
        for (m = 0; m < BLOCK && i < s->n; m++, i++) {
            row_at(s, i, x);
#pragma GCC unroll 16
            for (int k = 0; k < COLUMNS; k++) {
                block[k][m] = (x[k] - s->phi * last[k]) * s->weight[i];
                last[k] = x[k];
            }
        }
        for (int j = 0; j < COLUMNS; j++) {
            const double square = bocpd_dot(block[j], block[j], m);
            p.of[j][j] += square;
            for (int k = j + 1; square && k < COLUMNS; k++)
                p.of[j][k] += bocpd_dot(block[j], block[k], m);
        }
    }
    return p;
}

/* Takes column j out of the later ones, unless the earlier ones have left nothing of it. */
static bool eliminate(products *p, const products *whole, int j) {
    if (!(p->of[j][j] > 1e-9 * whole->of[j][j])) return false;
    for (int k = j + 1; k < COLUMNS; k++) {
        const double share = p->of[j][k] / p->of[j][j];
        for (int l = k; l < COLUMNS; l++) p->of[k][l] -= share * p->of[j][l];
    }
    return true;
}

/* The squares that no fit can tell from none. */
INLINE double rounding(const products *p) { return 1e-13 * p->of[Y][Y] + 1e-18; }

static fit solve(const products *whole, unsigned terms) {
    products p = *whole;
    fit f = {0};
    for (int j = 0; j < Y; j++) f.terms |= (terms >> j & 1 && eliminate(&p, whole, j)) << j;
    f.squares = greater(p.of[Y][Y], rounding(whole));
    for (int j = Y; j--;) {
        if (!has(&f, j)) continue;
        double rest = p.of[j][Y];
        for (int k = j + 1; k < Y; k++) rest -= p.of[j][k] * f.coefficients[k];
        f.coefficients[j] = rest / p.of[j][j];
    }
    return f;
}

static void residuals(const sample *s, const fit *f, double *out) {
    for (int i = 0; i < s->n; i++) {
        double x[COLUMNS], fitted = 0;
        row_at(s, i, x);
#pragma GCC unroll 16
        for (int k = 0; k < Y; k++) fitted += f->coefficients[k] * x[k];
        out[i] = x[Y] - fitted;
    }
}

/* What one innovation adds to the variance of their sums, by that fit. */
static double long_variance(const sample *s, const fit *f, double *r) {
    const int width = (int)sqrt(s->n), blocks = (s->n - 1) / width;
    double squares = 0;
    residuals(s, f, r);
    for (int b = 0, i = 1; b < blocks; b++) {
        double sum = 0;
        for (int k = 0; k < width; k++, i++) sum += (r[i] - s->phi * r[i - 1]) * s->weight[i];
        squares += sum * sum;
    }
    return squares / (blocks * width);
}

/* The terms that pay their `price` in squares. A rival has chosen its place too, and a step
 * on a slope looks much like a bend. */
static unsigned choose(const sample *s, const products *whole, bool cyclic, int degree,
                       double price) {
    static const unsigned CYCLES[] = {0, 1 << MORE, 1 << LAG | 1 << DRIFT,
                                      1 << MORE | 1 << LAG | 1 << DRIFT};
    static const unsigned RIVALS[] = {0, 1 << STEP, 1 << KINK};
    const int timings = !cyclic || s->n < SHORT ? 1 : s->n < 4 * SHORT ? 2 : 4;
    unsigned best = 0;
    double least = INFINITY;
    for (int c = 0; c < timings; c++)
        for (int r = 0; r < 3; r++) {
            products p = *whole;
            unsigned terms = 1 << ONE | CYCLES[c] | RIVALS[r];
            int k = __builtin_popcount(CYCLES[c]);
            for (int j = 0; j < LINE; j++)
                if (terms >> j & 1) eliminate(&p, whole, j);
            for (int j = LINE;; j++, k++) {
                const double rival = !r ? 0 : r == 1 && j > LINE ? 2 : 1.5;
                const double cost = p.of[Y][Y] + price * (k + rival);
                if (cost < least) least = cost, best = terms;
                if (j == LINE + degree || s->n < 3 + k * SHORT || !eliminate(&p, whole, j)) break;
                terms |= 1 << j;
            }
        }
    return best;
}
