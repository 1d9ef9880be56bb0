/* The math routines by name, so that their errors can be measured from Python. */
#pragma once
#include "gamma.h"

static vec rising(vec a, int n) {
    vec one = splat(1), product[4] = {one};
    scaled_rising(1, &a, &one, n, product);
    return product[0];
}

static vec log2_rise(vec a, double k) {
    const rise_series series = series_for_rise(k);
    const gamma_rise g = rise(a, &series);
    return vlog2(g.ratio) + k * log2_ratio(g.base, a, g.base - a) + g.rest;
}

static bool probe(const char *name, const double *as, const double *bs, double *out, int64_t n) {
    for (int64_t i = 0; i < n; i++) {
        vec a = splat(as[i]), b = splat(bs[i]), y;
        if (!strcmp(name, "exp2")) y = vexp2(a);
        else if (!strcmp(name, "log2")) y = vlog2(a);
        else if (!strcmp(name, "log2_growth")) y = log2_growth(a, b);
        else if (!strcmp(name, "log2_1p")) y = log2_1p(a, b, b / a);
        else if (!strcmp(name, "log2_ratio")) y = log2_ratio(a, b, a - b);
        else if (!strcmp(name, "stirling_error")) y = stirling_error(a);
        else if (!strcmp(name, "log2_rising_excess")) y = log2_rising_excess(a, splat(bs[i]));
        else if (!strcmp(name, "log2_rise")) y = log2_rise(a, bs[i]);
        else if (!strcmp(name, "half_step_squared")) y = half_step_squared(a);
        else if (!strcmp(name, "rising")) y = rising(a, (int)bs[i]);
        else return false;
        out[i] = y[i % LANES];
    }
    return true;
}
