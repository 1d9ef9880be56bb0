/* Weighted least squares on stretches of a track in AR(1) noise, one in each lane. */
#pragma once
#include "arrays.h"

/* Of y on t: the weight, the means, the scatter of t, and what is left. */
typedef struct {
    vec w, t, y, scatter, slope, left;
} fit;

/* It adds only squares, so a line with no noise keeps none. A b of no weight changes nothing. */
INLINE fit joined(fit a, fit b, bool sloped) {
    const vec w = a.w + b.w, share = b.w / (w + 1e-300), pull = a.w * share, dt = b.t - a.t,
              dy = b.y - a.y;
    fit c = {.w = w, .y = a.y + share * dy, .left = a.left + b.left};
    if (sloped) {
        c.t = a.t + share * dt;
        c.scatter = a.scatter + b.scatter + pull * dt * dt;
        c.slope = (a.scatter * a.slope + b.scatter * b.slope + pull * dt * dy) /
                  vmax(c.scatter, splat(1e-300));
        c.left += a.scatter * (a.slope - c.slope) * (a.slope - c.slope) +
                  b.scatter * (b.slope - c.slope) * (b.slope - c.slope);
    }
    const vec miss = sloped ? dy - c.slope * dt : dy;
    c.left += pull * miss * miss;
    return c;
}

INLINE vec lane_of(vec x, int lane) {
#if defined(__clang__) || LANES < 8
    return splat(x[lane]);
#else
    return __builtin_shuffle(x, (bits){0} + (uint64_t)lane);
#endif
}

/* That of one lane, in the lanes that are `wanted`, and nothing in the rest. */
INLINE fit spread_out(const fit *f, int lane, bits wanted) {
#define ONE(member) (vec)((bits)lane_of(f->member, lane) & wanted)
    return (fit){ONE(w), ONE(t), ONE(y), ONE(scatter), ONE(slope), ONE(left)};
}

/* For noise with the correlation rho, y[i] + ahead (y[i] - y[i - 1]) has independent noise of the
 * precision w. `jacobian` is the log Jacobian of that. */
typedef struct {
    vec ahead, w, jacobian;
} memory;

INLINE memory memory_of(vec rho) {
    rho = vmin(rho, splat(1 - 1e-12));
    return (memory){rho / (1 - rho), (1 - rho) / (1 + rho),
                    -M_LN2 / 2 * vlog2((1 - rho) * (1 + rho))};
}

/* A search, with what its steps share. */
typedef struct {
    bocpd_search s;
    const double *y, *positions, *t;
    double centre, log2_phi;
    memory usual;
} plan;

/* Step i alone, as a segment's first value, which has no memory. */
INLINE fit alone(const plan *p, vec i, bool sloped) {
    const whole_numbers at = truncated(i);
    return (fit){splat(1),
                 sloped ? gather(p->t, (const int *)&at) : splat(0),
                 gather(p->y, (const int *)&at),
                 {0},
                 {0},
                 {0}};
}

/* Step i > 0 given the one before, in the lanes that are `wanted`. Adds to the log `jacobian`.
 * Values at one time count as a step apart. */
INLINE fit row(const plan *p, vec i, bits wanted, vec *jacobian, bool sloped) {
    if (!ANY(wanted)) return (fit){0};
    fit f = alone(p, i = CHOOSE(wanted, i, splat(1)), sloped);
    if (p->s.phi) {
        const whole_numbers at = truncated(i - 1);
        vec before, now;
        gather_two(p->positions, (const int *)&at, &before, &now);
        const bits uneven = (bits)((now - before != 1) & (now - before > 1e-9)) & wanted;
        const memory m =
            !ANY(uneven) ? p->usual
                         : memory_of(vexp2(CHOOSE(uneven, now - before, splat(1)) * p->log2_phi));
        f.w = m.w, f.y += m.ahead * (f.y - gather(p->y, (const int *)&at));
        if (sloped) f.t += m.ahead * (f.t - gather(p->t, (const int *)&at));
        *jacobian += (vec)((bits)m.jacobian & wanted);
    }
    f.w = (vec)((bits)f.w & wanted);
    return f;
}

/* The steps from `first` to before `end`, each given the one before. */
INLINE fit rows(const plan *p, vec first, vec end, vec *jacobian, bool sloped) {
    fit f = {0};
    for (vec i = first; ANY(i < end); i += 1)
        f = joined(f, row(p, i, (bits)(i < end), jacobian, sloped), sloped);
    return f;
}

/* The prior, with a segment's first value. */
INLINE fit opened(const plan *p, vec first, bool sloped) {
    const fit one = alone(p, first, sloped);
    const fit prior = {splat(p->s.kappa),
                       p->t == p->positions ? one.t : splat(0),
                       splat(p->centre),
                       splat(p->s.slope_kappa),
                       {0},
                       splat(2 * p->s.beta)};
    return joined(prior, one, sloped);
}
