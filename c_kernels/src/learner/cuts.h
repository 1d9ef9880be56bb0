/* A search for the likeliest cuts. It tries only the places that look most like a step, and scores
 * whole segments in closed form, so it costs a small part of what a filter does. Each lane holds
 * one of a batch of places, at which a segment may end. */
#pragma once
#include "places.h"
#include "stretches.h"

enum { MOST_STARTS = 64, BATCH = 8 }; /* the same at every width, so that the answers are */
#define REFUTED 6.0 /* nats by which a start must trail a fresh one, before it is dropped */
#define NEVER (-1e300)

/* Within 0.006, from the bits of a number and a parabola over its mantissa. */
INLINE vec rough_log(vec x) {
    const vec part = mantissa(x) - 1;
    return M_LN2 * (exponent(x) + part * (1.3466 - 0.3466 * part));
}

/* The same for x <= 0. It stops short of 0. */
INLINE vec rough_exp(vec x) {
    const vec power = vmax(x * M_LOG2E, splat(-300)), whole = vround(power), part = power - whole;
    return times_power(1 + part * (0.7036 + 0.2426 * part), whole);
}

/* Of a segment of `count` values: log(Gamma(a) / b^a / sqrt(size)), by Stirling's formula, with a
 * shift in place of its next term. */
INLINE vec marginal(const plan *p, fit f, vec count, bool sloped) {
    const vec a = p->s.alpha + 0.5 * count, b = 0.5 * f.left, size = sloped ? f.w * f.scatter : f.w;
    return a * (M_LN2 * log2_ratio(a, b, a - b) - 1) - 0.5 * rough_log((a - 0.15) * size);
}

/* A segment that may be the last, from the place of that `index`. `best` is the log probability of
 * what came before it, by the likeliest cuts, and `score` has its own values' too. By all cuts the
 * probability is so many `times` that. */
typedef struct {
    double w, t, y, scatter, slope, left;
    double index, first, best, score, times;
} start;

INLINE fit fit_of(const start *a) {
    return (fit){splat(a->w),       splat(a->t),     splat(a->y),
                 splat(a->scatter), splat(a->slope), splat(a->left)};
}

/* The starts, and the log probability of the values so far: that of the likeliest cuts, so many
 * `times` that for all, and what has been taken out of those. */
typedef struct {
    start starts[MOST_STARTS + 2 * BATCH];
    int count;
    double best, times, taken;
    double leader; /* the index of the best start */
} paths;

/* Drops the starts that are refuted. Of those that are near in age, the best stands for all. */
static void thin(paths *all, double now, double odds) {
    const double best = all->best, unit = 1 / all->times,
                 ratio = all->count > MOST_STARTS ? 4 : 1.5;
    double age = 0; /* the least that joins the last one kept */
    int kept = 0;
    for (int j = 0; j < all->count; j++) {
        start b = all->starts[j], *a = all->starts + kept - (kept > 0);
        if (b.score < best + odds - REFUTED) continue;
        b.times = greater(b.times * unit, 1e-100);
        const bool leads = b.index == all->leader;
        if (kept && !leads && now - b.first > age) {
            const double share = rough_exp(splat(-fabs(a->score - b.score)))[0], times = a->times;
            if (b.score > a->score) *a = b, a->times += times * share;
            else a->times += b.times * share;
        } else {
            all->starts[kept++] = b;
            age = leads ? INFINITY : (now - b.first) / ratio;
        }
    }
    all->count = kept, all->taken += log(all->times), all->times = 1;
}

/* Takes the n <= LANES places from that `index` on. Each one's `worth` gives way to the place at
 * which the segment that ends after it most likely began. Returns the log Jacobian. */
INLINE double take_places(const plan *p, paths *all, const double *places, double *worth,
                          int64_t index, int n, double odds, double empty, bool sloped) {
    const vec lanes = lane_numbers(), end = part(places + index + 1, n, places[index + n]);
    const vec at = part(places + index, n, places[index]), more = part(worth + index, n, 1);
    const bits held = first_lanes(n);
    vec head = {0}, jacobian = {0};
    const fit rest = rows(p, at + 1, CHOOSE(held, end, at), &jacobian, sloped);
    const fit fresh = joined(opened(p, at, sloped), rest, sloped);
    const fit block =
        joined(row(p, at, held & (bits)(at > places[0]), &head, sloped), rest, sloped);

    /* Lane e of `later` is of the blocks after some place, up to place e. */
    const int old = all->count, count = all->count += n;
    vec scores[MOST_STARTS + 2 * BATCH];
    fit later = {0};
    for (int j = count - 1; j >= 0; j--) {
        start *a = all->starts + j;
        const int lane = j - old;
        if (lane >= 0) a->index = index + lane, a->first = places[index + lane], a->best = 0;
        const fit f =
            joined(lane < 0 ? fit_of(a) : spread_out(&fresh, lane, ~(bits){0}), later, sloped);
        scores[j] = a->best + marginal(p, f, vmax(end - a->first, splat(1)), sloped);
        a->w = f.w[LANES - 1], a->y = f.y[LANES - 1], a->left = f.left[LANES - 1];
        if (sloped)
            a->t = f.t[LANES - 1], a->scatter = f.scatter[LANES - 1], a->slope = f.slope[LANES - 1];
        if (lane >= 0) later = joined(later, spread_out(&block, lane, ~first_lanes(lane)), sloped);
    }

    vec best = splat(NEVER), parent = {0}, times = {0};
    for (int j = 0; j < count; j++) {
        start *a = all->starts + j;
        const int lane = j - old;
        if (lane >= 0) {
            const vec own = (lane ? lane_of(best, lane - 1) : splat(all->best)) + (odds - empty) -
                            lane_of(head, lane);
            a->best = own[0], scores[j] = CHOOSE(lanes >= lane, own + scores[j], splat(NEVER));
        }
        a->score = scores[j][LANES - 1];
        parent = CHOOSE(scores[j] > best, splat(a->index), parent), best = vmax(scores[j], best);
    }
    for (int j = 0; j < count; j++) {
        start *a = all->starts + j;
        const int lane = j - old;
        if (lane >= 0) a->times = (lane ? lane_of(times, lane - 1)[0] : all->times) * more[lane];
        times += a->times * rough_exp(scores[j] - best);
    }
    put(worth + index, n, parent);
    all->best = best[LANES - 1], all->times = times[LANES - 1], all->leader = parent[LANES - 1];
    return sum_lanes(jacobian + head);
}

INLINE vec misfit(fit f, fit one) {
    const vec miss = one.y - f.y - f.slope * (one.t - f.t);
    return 0.5 * one.w * miss * miss / f.left;
}

/* The noise of the values from `first` to before `end`, as a segment: `left` is its variance. */
INLINE fit described(const plan *p, vec first, vec end, bool sloped) {
    vec jacobian = {0};
    fit f = joined(opened(p, first, sloped), rows(p, first + 1, end, &jacobian, sloped), sloped);
    f.left /= 2 * p->s.alpha + (end - first);
    return f;
}

/* Moves each of n cuts, which follow the first of the `edges`, to its best place within a stride. A
 * new variance needs that. Returns the gain in log evidence. */
INLINE double polish(const plan *p, const double *edges, int64_t n, double *out, bool sloped) {
    const double stride = p->s.stride, reach = 8 * stride;
    vec gain = {0}, jacobian = {0};
    EACH_VECTOR (j, n) {
        const vec before = part(edges + j, n - j, edges[j]),
                  at = part(edges + j + 1, n - j, edges[j + 1]);
        const vec after = part(edges + j + 2, n - j, edges[j + 2]);
        const fit old = described(p, vmax(at - reach, before), at, sloped);
        const fit new = described(p, at, vmin(at + reach, after), sloped);
        const vec wider = M_LN2 / 2 * log2_ratio(new.left, old.left, new.left - old.left);
        const vec last = vmin(at + stride, (at + after - 1) / 2);
        vec passed = {0}, best = splat(-INFINITY), here = {0}, place = at;
        for (vec i = vmax(at - stride, vround((before + at) / 2 + 0.25)); ANY(i <= last); i += 1) {
            const fit one = row(p, i, (bits)(i <= last), &jacobian, sloped);
            const vec score =
                passed + misfit(new, one) - misfit(new, alone(p, vmin(i, last), sloped));
            const bits better = (bits)((score > best) & (i <= last));
            here = CHOOSE(i == at, score, here), best = CHOOSE(better, score, best),
            place = CHOOSE(better, i, place);
            passed += wider + misfit(new, one) - misfit(old, one);
        }
        gain += only(n - j, vmax(best - here - 1, splat(0))); /* `worth` has allowed for 1 */
        put(out + j, n - j, CHOOSE(best - here > 1, place, at));
    }
    return sum_lanes(gain);
}

/* Between two certain cuts. Adds to the log evidence, and returns how many cuts it has written. */
INLINE int64_t find_between(const plan *p, int64_t first, int64_t end, double *room, int64_t *cuts,
                            double *evidence, bool sloped) {
    const bocpd_search *s = &p->s;
    double *places = room, *worth = room + (end - first) + 1;
    const int64_t n = list_places(s, first, end, places, worth);
    const fit prior = {
        .w = splat(s->kappa), .scatter = splat(s->slope_kappa), .left = splat(2 * s->beta)};
    const double odds = -log(s->length - 1), empty = marginal(p, prior, splat(0), sloped)[0];
    paths all;
    all.count = 0, all.best = -odds, all.times = 1, all.taken = 0, places[n] = end;
    for (int64_t i = 0; i < n; i += LANES) {
        if (i && i % BATCH == 0) thin(&all, places[i], odds);
        *evidence += take_places(p, &all, places, worth, i, n - i < LANES ? (int)(n - i) : LANES,
                                 odds, empty, sloped);
    }
    *evidence += all.best + log(all.times) + all.taken;
    double *edges = places + n; /* each lands where the places have been read */
    for (int64_t i = n; i;) *--edges = places[i = (int64_t)worth[i - 1]];
    const int64_t count = places + n - edges - 1;
    if (s->stride > 1) *evidence += polish(p, edges, count, worth, sloped);
    for (int64_t j = 0; j < count; j++)
        cuts[j] = (int64_t)(s->stride > 1 ? worth[j] : edges[j + 1]);
    return count;
}

static int64_t bocpd_find_cuts(bocpd_search *s, double *room, int64_t *cuts) {
    const bocpd_track *t = s->track;
    const plan p = {
        *s, t->y, t->positions, t->regressor, t->centre, log2(s->phi), memory_of(splat(s->phi))};
    int64_t count = 0;
    s->evidence = (t->n - 1) * log1p(-1 / s->length) - 0.5 * t->n * log(2 * M_PI);
    for (int64_t j = 0, first = 0, end; j <= s->n_pinned; j++, first = end) {
        end = j < s->n_pinned ? s->pinned[j] : t->n;
        if (j) cuts[count++] = first;
        count += t->regressor
                     ? find_between(&p, first, end, room, cuts + count, &s->evidence, true)
                     : find_between(&p, first, end, room, cuts + count, &s->evidence, false);
    }
    return count;
}
