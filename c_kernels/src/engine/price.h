/* The cost of merging each run with the next: their distance, over a leniency for light ones.
 * docs/architecture.md gives the reasons; bocpd_reference.Merge.costs is the twin. */
#pragma once
#include "runs.h"

#define AGE_GAP 0.3        /* times the squared relative gap in age */
#define ROUNDING 15.0      /* over age^2: a merged start is reported to half a step */
#define DEFICIT 7.0        /* bits of deficit at which the leniency is 2 */
#define YOUNG_DEFICIT 20.0 /* the most that counts, for runs younger than the heaviest */
#define YOUNG_SAG 15.0     /* bits of sag that halve the deficits of those runs */
#define OLD_SAG 100.0      /* and of the older ones */
#define FAR_SAG 40.0       /* offline: bits of sag past which the budget has headroom */
#define FAR_AGE_GAP 2e3    /* offline: added to AGE_GAP as the sag grows */
#define HEAVY 0.007        /* two runs this probable cost double */
#define RULED_OUT 1e290    /* the deficit of a weight of 0, which cannot revive */

/* Writes -log2 of each run's probability. Returns the first entry with the least. */
INLINE int measure_deficits(const bocpd_filter *f, double *deficit) {
    const vec *m = vectors(f, MANTISSA), *e = vectors(f, EXPONENT), all = vlog2(splat(f->total));
    vec least = splat(INFINITY), where = {0}, entry = lane_numbers();
    for (int v = 0; v < vectors_for(f->count); v++, entry += LANES) {
        vec d = ((vec *)deficit)[v] = all - e[v] - log2_growth(splat(1), m[v] - 1);
        where = CHOOSE(d < least, entry, where);
        least = vmin(d, least);
    }
    return (int)-max_lanes(CHOOSE(least == -max_lanes(-least), -where, splat(-INFINITY)));
}

/* How far the lightest run from `first` on lies below the newest, in bits. It is small unless the
 * prior is far from the data, and then light runs revive. */
INLINE double measure_sag(const bocpd_filter *f, const double *deficit, int first) {
    int newest = f->count - 1;
    while (newest > first && deficit[newest] > RULED_OUT) newest--;
    vec most = {0}, left = (double)(newest - first) - lane_numbers();
    for (int i = first; i <= newest; i += LANES, left -= LANES) {
        const vec d = *(const vec *)(deficit + i);
        most = vmax(CHOOSE((left >= 0) & (d < RULED_OUT), d, most), most);
    }
    double sag = max_lanes(most) - deficit[newest];
    return sag < 1e30 ? sag : 1e30;
}

static void price_pairs(bocpd_filter *f, vec *cost) {
    const int n = vectors_for(f->count - 1);
    for (int first = 0; first < n; first += BLOCK) {
        block older = stats_block(f, first, n), younger = older;
        younger.base++;
        pair_of(f)->distance(f->model, older, younger, cost + first);
    }
    double *deficit = scratch(f, DEFICITS);
    const int heaviest = measure_deficits(f, deficit);
    /* Under a hazard that depends on age, a young run's weight says nothing about the prior. */
    const int first_young = f->odds ? heaviest : f->count;
    const double sag = f->odds ? measure_sag(f, deficit, heaviest) : 0;
    const double square = sag * sag / (YOUNG_SAG * YOUNG_SAG), trust = 1 / (1 + square * square);
    const double young_scale = trust / DEFICIT, old_scale = 1 / (DEFICIT * (1 + sag / OLD_SAG));
    f->far = sag > FAR_SAG;
    const double doubt = (1 - trust) * (1 - trust);
    const double age_gap = AGE_GAP + f->merging.offline * FAR_AGE_GAP * doubt * doubt,
                 age_weight = f->merging.age_weight;

    const double *start = field(f, START), *weight = field(f, WEIGHT), t = (double)f->t;
    const double heavy_scale = 1 / (HEAVY * f->total);
    vec young = lane_numbers() - first_young;
    for (int v = 0, i = 0; v < n; v++, i += LANES, young += LANES) {
        vec a = *(const vec *)(start + i), b = *(const vec *)(start + i + 1);
        vec apart = (b - a) * (b - a), ages = (t - a) * (t - b);
        vec d = vmax(*(const vec *)(deficit + i), *(const vec *)(deficit + i + 1));
        d = CHOOSE((young >= 0) & (d < RULED_OUT), vmin(d, splat(YOUNG_DEFICIT)) * young_scale,
                   vmin(d, splat(1e60)) * old_scale);
        vec distance = vmin(cost[v], splat(1e60)) + age_weight * apart;
        vec heavy = vmin(*(const vec *)(weight + i), *(const vec *)(weight + i + 1)) * heavy_scale;
        cost[v] = (distance * ages + (age_gap * apart + ROUNDING)) * (1 + heavy * heavy) /
                  (ages * (1 + d * d * d));
        cost[v] = vmin(cost[v], splat(1e299)); /* never infinite or NaN, so some pair can merge */
        /* Mass carried across the last alarm would raise another. */
        if (f->watch)
            cost[v] = CHOOSE((a < f->watch->last + 0.5) & (b >= f->watch->last + 0.5), splat(1e300),
                             cost[v]);
    }
}
