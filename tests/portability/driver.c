/* Runs one filter without Python, so that cross_check.py can try any compiler or emulator.
 *   driver             prints the names of the levels that this CPU runs
 *   driver PAIR LEVEL  reads doubles, in the order below, and writes doubles: each step's change
 *                      probability, and then the log evidence */
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "api.h"

enum { DIM, LAGS, STATS, CONSTANTS, PARTIAL, FULL, WIDTH, RATE, ROWS, STEPS, MERGING };
enum { HEADER = MERGING + 3 + sizeof(bocpd_prices) / sizeof(double) };

static void require(bool condition, const char *what) {
    if (condition) return;
    fprintf(stderr, "driver: cannot %s\n", what);
    exit(1);
}

static double *take(size_t n) {
    double *values = calloc(n + 1, sizeof(double));
    require(values && fread(values, sizeof(double), n, stdin) == n, "read the input");
    return values;
}

int main(int argc, char **argv) {
    if (argc < 3) {
        for (int level = 0; level < bocpd_level_count(); level++) puts(bocpd_level_name(level));
        return 0;
    }
    const double *h = take(HEADER);
    bocpd_model model = {
        .pair = bocpd_find_pair(argv[1]), .level = atoi(argv[2]),
        .dim = h[DIM], .lags = h[LAGS], .n_stats = h[STATS], .n_constants = h[CONSTANTS],
        .partial = h[PARTIAL] != 0, .width = h[FULL], /* bocpd_run reads no support */
    };
    require(model.pair >= 0, "find the pair");
    model.prior = take(model.n_stats);
    model.constants = take(model.n_constants);
    model.usual = take(model.width - model.dim);
    const int width = h[WIDTH]; /* of the records that follow: plain or full */
    const int64_t rows = h[ROWS], steps = h[STEPS];
    const double *table = take(2 * rows), *data = take(steps * width);

    bocpd_prepare(&model);
    bocpd_merging merging = {
        .budget = h[MERGING], .opening = h[MERGING + 1], .tolerance = h[MERGING + 2]};
    memcpy(&merging.prices, h + MERGING + 3, sizeof merging.prices);
    bocpd_filter *f = bocpd_new(&model, h[RATE], &merging);
    double *out = calloc(steps + 1, sizeof(double));
    require(f && out, "make the filter");
    if (rows) bocpd_set_hazard(f, table, rows, true);
    for (int64_t done = 0, taken; done < steps; done += taken) {
        taken = bocpd_run(f, data + done * width, width, steps - done, out + done);
        require(taken > 0, "take a step");
    }
    out[steps] = bocpd_log_evidence(f);
    return fwrite(out, sizeof(double), steps + 1, stdout) != (size_t)steps + 1;
}
