#include "order.h"

enum { SAMPLE = 15 };

/* Moves the values below the pivot, and its `ties` too, to the front, with no branch. */
INLINE int64_t partition(double *x, int64_t n, double pivot, bool ties) {
    int64_t low = 0;
    for (int64_t i = 0; i < n; i++) {
        const double value = x[i];
        x[i] = x[low];
        x[low] = value;
        low += ties ? !(value > pivot) : value < pivot;
    }
    return low;
}

/* A value that lies a little nearer the middle than place k, so that k's side is the smaller. */
static double pivot_for(const double *x, int64_t n, int64_t k) {
    if (n < 8 * SAMPLE) {
        const double a = x[0], b = x[n / 2], c = x[n - 1];
        return greater(lesser(a, b), lesser(greater(a, b), c));
    }
    double sample[SAMPLE];
    for (int j = 0; j < SAMPLE; j++)
        sample[j] = x[(int64_t)((scrambled(n + j) >> 11) * 0x1p-53 * (n - 1))];
    return bocpd_select(sample, SAMPLE, 1 + k * (SAMPLE - 2) / n);
}

double bocpd_select(double *x, int64_t n, int64_t k) {
    while (n > 1) {
        const double pivot = pivot_for(x, n, k);
        int64_t low = partition(x, n, pivot, false);
        if (!low && k < (low = partition(x, n, pivot, true))) return pivot;
        if (k < low) n = low;
        else x += low, n -= low, k -= low;
    }
    return *x;
}

/* Leaves the sizes that are not 0 at the front, and counts them in n. */
static double median_size(double *x, int64_t *n) {
    int64_t m = 0;
    for (int64_t i = 0; i < *n; i++) m += (x[m] = fabs(x[i])) > 0;
    *n = m;
    return m ? bocpd_select(x, m, (m - 1) / 2) : 0;
}

double bocpd_median_size(double *x, int64_t n) { return median_size(x, &n); }

double bocpd_dot(const double *a, const double *b, int64_t n) {
    double s[4] = {0};
    int64_t i = 0;
    for (; i + 4 <= n; i += 4)
        for (int j = 0; j < 4; j++) s[j] += a[i + j] * b[i + j];
    for (; i < n; i++) s[0] += a[i] * b[i];
    return (s[0] + s[1]) + (s[2] + s[3]);
}

typedef double pair __attribute__((vector_size(16)));
typedef __typeof__((pair){0} < (pair){0}) mask;

INLINE pair either(mask m, pair a, pair b) { return (pair)((m & (mask)a) | (~m & (mask)b)); }
#ifdef __SSE2__
#define both_lesser __builtin_ia32_minpd
#define both_greater __builtin_ia32_maxpd
#else
INLINE pair both_lesser(pair a, pair b) { return either(a < b, a, b); }
INLINE pair both_greater(pair a, pair b) { return either(a > b, a, b); }
#endif

static double mirrored(const double *x, int64_t n, int64_t i) {
    return x[i < 0 ? -i : i < n ? i : 2 * (n - 1) - i];
}

/* The two halves of the series go side by side, in the lanes of a vector. Each step takes the old
 * value out of a sorted window and puts the new one in, with no branch. */
void bocpd_running_median(const double *x, int64_t n, int width, double *out) {
    const int half = width / 2;
    const int64_t each = (n + 1) / 2, second = n - each;
    pair sorted[256];
    for (int k = 0; k <= width; k++) sorted[k] = (pair){INFINITY, INFINITY};
    for (int64_t i = 1 - width; i < each; i++) {
        const pair in = {mirrored(x, n, i + half), mirrored(x, n, second + i + half)};
        pair old = sorted[width], before = -old;
        if (i > 0)
            old = (pair){mirrored(x, n, i - half - 1), mirrored(x, n, second + i - half - 1)};
        for (int k = 0, filled = i < 0 ? width + i : width; k < filled; k++) {
            const pair kept = either(sorted[k] < old, sorted[k], sorted[k + 1]);
            sorted[k] = both_greater(before, both_lesser(kept, in));
            before = kept;
        }
        if (i >= 0) out[i] = sorted[half][0], out[second + i] = sorted[half][1];
    }
}

void bocpd_normal_scores(const double *p, int64_t n, double *out) {
    for (int64_t i = 0; i < n; i++) out[i] = normal_score(p[i]);
}
