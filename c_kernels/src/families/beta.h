/* Beta(alpha, beta) posteriors, held in two columns. */
#pragma once
#include "../pair.h"

static void beta_distance(const bocpd_model *model, block a, block b, vec *out) {
    for (int v = 0; v < a.vectors; v++) {
        vec a1 = column(a, 0)[v], b1 = column(a, 1)[v], n1 = a1 + b1;
        vec a2 = column(b, 0)[v], b2 = column(b, 1)[v], n2 = a2 + b2;
        /* The precision of the log odds is about alpha beta / n. */
        vec precision = (a1 * b1 * n2 + a2 * b2 * n1), odds = count_gap(a1 * b2, a2 * b1);
        out[v] = (precision * odds + (n1 - n2) * (n1 - n2)) / (2 * n1 * n2);
    }
}

/* The Beta with the mixture's mean and variance: n = E[p (1 - p)] / Var[p]. */
static void beta_merge(const bocpd_model *model, block a, block b, const vec *share) {
    for (int v = 0; v < a.vectors; v++) {
        vec s = share[v], n1 = column(a, 0)[v] + column(a, 1)[v],
            n2 = column(b, 0)[v] + column(b, 1)[v];
        vec r1 = 1 / n1, p1 = column(a, 0)[v] * r1, q1 = column(a, 1)[v] * r1;
        vec r2 = 1 / n2, p2 = column(b, 0)[v] * r2, q2 = column(b, 1)[v] * r2;
        vec v1 = (1 - s) * p1 * q1 / (n1 + 1), v2 = s * p2 * q2 / (n2 + 1), d = p1 * q2 - p2 * q1;
        vec n = (v1 * n1 + v2 * n2) / (v1 + v2 + s * (1 - s) * d * d);
        column(a, 0)[v] = vmax(splat(LEAST_COUNT), n * mix(p1, p2, s));
        column(a, 1)[v] = vmax(splat(LEAST_COUNT), n * mix(q1, q2, s));
    }
}
