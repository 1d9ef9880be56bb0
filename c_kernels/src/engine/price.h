/* The cost of merging each run with the next: their distance, over a leniency for light ones.
 * docs/architecture.md gives the reasons; bocpd_reference.Merge.costs is the twin. */
#pragma once
#include "runs.h"

#define RULED_OUT 1e290 /* the deficit of a weight of 0, which cannot revive */
#define ENTRIES 0x1p21  /* more than a filter holds */

/* The oldest run with the least deficit, and the oldest that is still plausible. A run that is too
 * young to show a toll leads only if the others are far behind. */
typedef struct {
    int leader, oldest;
} standing;

/* Writes each run's deficit: -log2 of its probability, to the nearest bit. */
INLINE standing measure_deficits(const bocpd_filter *f, vec *deficit) {
    const vec *m = vectors(f, MANTISSA), *e = vectors(f, EXPONENT);
    const double scale = M_SQRT2 / f->total, plausible = f->merging.prices.plausible;
    const double newly = (double)f->t - f->merging.prices.onset;
    vec entry = lane_numbers(), least = splat(INFINITY), oldest = splat(ENTRIES);
    for (int v = 0; v < vectors_for(f->count); v++, entry += LANES) {
        const vec d = deficit[v] = -exponent(m[v] * scale) - e[v];
        const vec behind = CHOOSE(vectors(f, START)[v] > newly, d + plausible, d);
        least = vmin(vmin(vmax(behind, splat(0)), splat(100)) * ENTRIES + entry, least);
        oldest = vmin(CHOOSE(d <= plausible, entry, oldest), oldest);
    }
    const int leader = (int)-max_lanes(-least) % (int)ENTRIES, first = (int)-max_lanes(-oldest);
    return (standing){leader < f->count ? leader : 0, first < leader ? first : leader};
}

/* The bits that the runs after the leader have lost, beyond the usual. That is little
 * unless the prior is far from the data, and then light runs revive. */
INLINE double measure_toll(const bocpd_filter *f, const vec *deficit, int leader, double usual) {
    vec most = {0}, place = lane_numbers() - (double)(leader & (LANES - 1));
    for (int v = leader / LANES; v < vectors_for(f->count); v++, place += LANES)
        most = vmax(CHOOSE((place >= 0) & (deficit[v] < RULED_OUT), deficit[v], splat(0)), most);
    const double toll = max_lanes(most) - usual;
    return toll > 1e30 ? 1e30 : toll > 0 ? toll : 0;
}

/* Under a hazard that depends on age, two ages have different futures. */
INLINE vec roughness_at(const bocpd_filter *f, vec age) {
    const vec octave = vmin(exponent(vmax(age, splat(1))), splat(BOCPD_OCTAVES - 1));
    const whole_numbers at = truncated(octave);
    return gather(f->merging.prices.roughness, (const int *)&at);
}

/* -log2 of the hazard. An older run can end that much more readily, and so open the next. */
INLINE double bits_to_end(const bocpd_filter *f, double age) {
    const int64_t row = nearest(age - 1);
    return fmin(-f->table[2 * (row < f->rows ? row : f->rows - 1)], 1e30);
}

/* What an earlier pass gave for the probability of a change from start a to start b. */
INLINE vec at_stake(const bocpd_filter *f, vec a, vec b) {
    const vec last = splat(f->t - 1.0);
    const whole_numbers from = truncated(vmin(vmax(a + 0.499, splat(0)), last)),
                        to = truncated(vmin(vmax(b + 0.499, splat(0)), last));
    return gather(f->foreseen + 1, (const int *)&to) - gather(f->foreseen, (const int *)&from);
}

static void price_pairs(bocpd_filter *f, vec *cost) {
    const bocpd_prices p = f->merging.prices;
    const int n = vectors_for(f->count - 1);
    const double *start = field(f, START), *deficit = scratch(f, DEFICITS), t = (double)f->t;
    const standing runs = measure_deficits(f, (vec *)deficit);
    const double lead = t - start[runs.leader],
                 usual = p.birth + p.occam * exponent(splat(lead))[0];
    const double toll = measure_toll(f, (const vec *)deficit, runs.leader, usual);
    const double square = toll * toll / (p.far * p.far), trust = 1 / (1 + square * square);
    const double grown = lead * lead / (p.lasting * p.lasting), brief = 1 / (1 + grown * grown);
    const double care =
        1 + (1 - brief) * (1 - trust) * p.care + brief * p.caution * square / (1 + square);

    for (int first = 0; first < n; first += BLOCK) {
        block older = stats_block(f, first, n), younger = older;
        younger.base++;
        pair_of(f)->distance(f->model, older, younger, cost + first);
    }

    const double gap_price = care * p.gap, heavy_price = care * (1 - trust) * p.heavy;
    const double distance_price = care * (trust * p.distance + (1 - trust) * p.far_distance);
    const double owed =
        p.repaid * toll * (1 + p.onset / lead) + (f->odds ? 0 : bits_to_end(f, lead));
    const double light_scale = trust / p.light, lost_scale = 1 / p.lost;
    const double fade = (1 - trust) / care, leader = runs.leader - runs.oldest;
    const vec old_scale = splat(light_scale / p.doubt);
    const double span_scale = 1 / p.span, sunk_scale = 1 / p.sunk;
    const double young_scale = 1 / (p.young * p.young), alike_scale = 1 / (trust * p.alike + 1e-12);
    const double lenience = 1 / (1 + trust * p.warned);
    /* Mass carried across the last alarm would raise another. */
    const double barrier = f->watch ? f->watch->last + 0.5 : -1;
    vec place = lane_numbers() - runs.oldest;
    for (int v = 0, i = 0; v < n; v++, i += LANES, place += LANES) {
        const vec a = *(const vec *)(start + i), b = *(const vec *)(start + i + 1);
        const vec d = vmax(*(const vec *)(deficit + i), *(const vec *)(deficit + i + 1));
        const vec ages = (t - a) * (t - b);
        const vec light = vmin(vmax(d - p.rare, splat(0)), splat(p.lightest)) *
                          CHOOSE(place < leader, old_scale, splat(light_scale));
        const vec lost = CHOOSE((place < 0) | (d > RULED_OUT),
                                vmin(vmax(d - owed, splat(0)), splat(1e60)) * lost_scale, splat(0));
        const vec sunk = vmin(d, splat(1e60)) * sunk_scale, aged = 1 + ages * young_scale;
        const vec ease = fade * vmin(sunk * sunk * sunk, splat(p.ease));
        const vec eased = ages * (aged * (1 + light * light * light) + ease);
        const vec apart = (b - a) * (b - a);
        const vec heavy = vmax(1 - d * span_scale, splat(0)), distance = vmin(cost[v], splat(1e60));
        vec price = aged * (distance * (distance_price + heavy_price * heavy * heavy) * ages +
                            (gap_price * apart + p.rounding));
        if (!f->odds) price += apart * roughness_at(f, t - b) * eased;
        if (f->foreseen) {
            const vec stake = at_stake(f, a, b);
            const vec unlike = f->odds ? vmin(distance * alike_scale, splat(1)) : splat(1);
            price = price * lenience + p.stake * stake * stake * unlike * eased;
        }
        price /= eased * (1 + lost * lost * lost);
        /* Never infinite or NaN, so some pair can merge. */
        cost[v] = CHOOSE((a < barrier) & (b >= barrier), splat(1e300), vmin(price, splat(1e299)));
    }
}
