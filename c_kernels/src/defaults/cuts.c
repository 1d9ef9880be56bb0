/* A search for the likeliest cuts. It tries only the places that look most like a step, and scores
 * whole segments in closed form, so it costs a small part of what a filter does. */
#include "order.h"

enum { MOST_STARTS = 64, SIDE = 4 };
#define PLAIN 12.0  /* a step of so many squared standard errors is always tried */
#define REFUTED 6.0 /* nats by which a start must trail a fresh one, before it is dropped */

/* Within 0.006, from the bits of a number and a parabola over its mantissa. */
INLINE double rough_log(double x) {
    int64_t bits;
    memcpy(&bits, &x, sizeof x);
    const double part = (bits & ((1LL << 52) - 1)) * 0x1p-52;
    return M_LN2 * ((bits >> 52) - 1023 + part * (1.3466 - 0.3466 * part));
}

/* The same for x <= 0. */
INLINE double rough_exp(double x) {
    const double power = greater(x * M_LOG2E, -1000) + 1023, part = power - (int)power;
    const int64_t bits = (int64_t)((power - 0.34 * part * (1 - part)) * 0x1p52);
    memcpy(&x, &bits, sizeof x);
    return x;
}

/* Weighted least squares of y on t: the weight, the means, the scatter of t, and what is left. */
typedef struct {
    double w, t, y, scatter, slope, left;
} fit;

/* It adds only squares, so a line with no noise keeps none. */
INLINE fit joined(fit a, fit b, bool sloped) {
    const double w = a.w + b.w, share = b.w / w, pull = a.w * share, dt = b.t - a.t, dy = b.y - a.y;
    fit c = {w, 0, a.y + share * dy, 1, 0, a.left + b.left};
    if (sloped) {
        c.t = a.t + share * dt;
        c.scatter = a.scatter + b.scatter + pull * dt * dt;
        c.slope = (a.scatter * a.slope + b.scatter * b.slope + pull * dt * dy) /
                  greater(c.scatter, 1e-300);
        c.left += a.scatter * (a.slope - c.slope) * (a.slope - c.slope) +
                  b.scatter * (b.slope - c.slope) * (b.slope - c.slope);
    }
    const double miss = sloped ? dy - c.slope * dt : dy;
    c.left += pull * miss * miss;
    return c;
}

/* For noise with the correlation rho, y[i] + ahead (y[i] - y[i - 1]) has independent noise of the
 * precision w. `stretch` is the log Jacobian of that. */
typedef struct {
    double ahead, w, stretch;
} memory;

static memory memory_of(double rho) {
    rho = lesser(rho, 1 - 1e-12);
    return (memory){rho / (1 - rho), (1 - rho) / (1 + rho), -0.5 * log((1 - rho) * (1 + rho))};
}

/* Step i > 0, given the one before. Values at one time count as a step apart. */
INLINE fit row(const bocpd_search *s, int64_t i, memory m, double *stretch, bool sloped) {
    const double gap = s->positions[i] - s->positions[i - 1], *y = s->y, *t = s->regressor;
    if (gap != 1 && gap > 1e-9 && s->phi) m = memory_of(pow(s->phi, gap));
    *stretch += m.stretch;
    return (fit){m.w,
                 sloped ? t[i] + m.ahead * (t[i] - t[i - 1]) : 0,
                 y[i] + m.ahead * (y[i] - y[i - 1]),
                 0,
                 0,
                 0};
}

/* The prior, with a segment's first value, which has no memory. */
INLINE fit opened(const bocpd_search *s, int64_t at, bool sloped) {
    const double t = sloped ? s->regressor[at] : 0, origin = s->regressor == s->positions ? t : 0;
    const fit prior = {s->kappa, origin, s->centre, sloped ? s->slope_kappa : 1, 0, 2 * s->beta};
    return joined(prior, (fit){1, t, s->y[at], 0, 0, 0}, sloped);
}

/* The next place to try, after `last`: the first plain step, or else the best in the next cell of
 * `stride` places. Steps are by generalised least squares, from SIDE values on either side or from
 * one. A faint step stands for the rest of its cell too, and `worth` is the log of their number. */
INLINE int64_t next_place(const bocpd_search *s, int64_t last, double *worth) {
    const double phi = s->phi, rest = 1 - phi, near = 1 + phi * phi;
    const double plain = PLAIN * s->beta / s->alpha * rest * (1 + phi) * 2;
    const double wide = plain * (near + (SIDE - 2) * rest * rest + rest),
                 narrow = plain / (1 + phi);
    const int64_t cell = (last / s->stride + 1) * s->stride;
    int64_t i = last + 1, best = i;
    double sharpest = 0, size = 0;
    *worth = 0;
    if (i < SIDE || s->stride == 1) return i;
    for (; i < cell + s->stride; i++) {
        if (i + SIDE > s->n) return i;
        const double *y = s->y + i, move = y[0] - y[-1], inner = (y[1] - y[-2]) + (y[2] - y[-3]);
        const double step = near * move + rest * (rest * inner + (y[3] - y[-4])),
                     sharp = fabs(step + move);
        if (step * step > wide || move * move > narrow) return i;
        const bool better = (sharp >= sharpest) & (i >= cell);
        best = better ? i : best;
        sharpest = better ? sharp : sharpest;
        size = better ? step : size;
    }
    const double faint = 1 - size * size / wide;
    *worth = rough_log(1 + (s->stride - 1) * faint * faint);
    return best;
}

/* A segment that may be the last. `best` and `all` are the log probabilities of what came before
 * it, by the likeliest cuts and by all, and `own` is that of its values. */
typedef struct {
    fit fit;
    int64_t first;
    double best, all, own;
} start;

/* log(Gamma(a) / b^a / sqrt(size)), by Stirling's series. */
INLINE double marginal(double a, double b, double size) {
    return a * (log(a / b) - 1) - 0.5 * rough_log(a * size) + (1 / a) / 12;
}

/* Drops the starts that are refuted. Of two that are near in age, one stands for both. */
INLINE int thinned(start *starts, int count, int leader, int64_t now, double fresh) {
    int kept = 0;
    bool spare = false; /* whether the last one kept may go */
    for (int j = 0; j < count; j++) {
        const start *b = starts + j;
        start *a = starts + kept - spare;
        if (j != leader && b->best + b->own < fresh - REFUTED) continue;
        const bool crowded = count == MOST_STARTS || 2 * (now - a->first) < 3 * (now - b->first);
        if (spare && j != leader && crowded) {
            const double all_a = a->all + a->own, all_b = b->all + b->own;
            if (b->best + b->own > a->best + a->own) *a = *b;
            a->all =
                greater(all_a, all_b) + rough_log(1 + rough_exp(-fabs(all_a - all_b))) - a->own;
            spare = false;
        } else {
            starts[kept++] = *b;
            spare = j != leader;
        }
    }
    return kept;
}

INLINE double search(const bocpd_search *s, int64_t *parents, bool sloped) {
    const memory usual = memory_of(s->phi);
    const double scatter = sloped ? s->slope_kappa : 1, odds = -log(s->length - 1);
    const double before = marginal(s->alpha, s->beta, s->kappa * scatter);
    start starts[MOST_STARTS];
    double best = 0, all = 0, stretch = 0, price = 0, worth = 0;
    int count = 0;
    for (int64_t at = 0, end, pin = 0, turn = 0; at < s->n; at = end) {
        const bool pinned = pin < s->n_pinned && s->pinned[pin] == at;
        if (pinned) count = 0, price = 0, pin++;
        const double more = pinned ? 0 : worth;
        end = next_place(s, at, &worth);
        if (pin < s->n_pinned && s->pinned[pin] < end) end = s->pinned[pin];

        const double earlier = stretch;
        fit fresh = opened(s, at, sloped), rest = {0};
        fit block = at ? row(s, at, usual, &stretch, sloped) : fresh;
        const double offset = price - before - (stretch - earlier);
        if (at + 1 < end) {
            rest = row(s, at + 1, usual, &stretch, sloped);
            for (int64_t i = at + 2; i < end; i++)
                rest = joined(rest, row(s, i, usual, &stretch, sloped), sloped);
            fresh = joined(fresh, rest, sloped);
            block = joined(block, rest, sloped);
        }
        for (int j = 0; j < count; j++) starts[j].fit = joined(starts[j].fit, block, sloped);
        starts[count++] = (start){fresh, at, best + offset, all + offset + more, 0};

        int leader = 0;
        best = all = -INFINITY;
        for (int j = 0; j < count; j++) {
            start *a = starts + j;
            a->own = marginal(s->alpha + 0.5 * (end - a->first), 0.5 * a->fit.left,
                              a->fit.w * a->fit.scatter);
            if (a->best + a->own > best) best = a->best + a->own, leader = j;
            all = greater(a->all + a->own, all);
        }
        double sum = 0;
        for (int j = 0; j < count; j++) sum += rough_exp(starts[j].all + starts[j].own - all);
        all += rough_log(sum);
        parents[end - 1] = starts[leader].first;
        price = odds;
        if (++turn % 2 == 0 || count == MOST_STARTS)
            count = thinned(starts, count, leader, end, best + odds);
    }
    return all + stretch + (s->n - 1) * log1p(-1 / s->length) - 0.5 * s->n * log(2 * M_PI);
}

/* The noise of the values from `first` to before `end`, as a segment: `left` is its variance. */
INLINE fit described(const bocpd_search *s, int64_t first, int64_t end, memory usual, bool sloped) {
    double stretch = 0;
    fit f = opened(s, first, sloped);
    for (int64_t i = first + 1; i < end; i++)
        f = joined(f, row(s, i, usual, &stretch, sloped), sloped);
    f.left /= 2 * s->alpha + (end - first);
    return f;
}

INLINE double misfit(fit f, fit one) {
    const double miss = one.y - f.y - f.slope * (one.t - f.t);
    return 0.5 * one.w * miss * miss / f.left;
}

/* Moves each cut to its best place within a stride, which a new variance needs. Returns the gain
 * in log evidence. */
INLINE double polish(const bocpd_search *s, int64_t *cuts, int64_t count, bool sloped) {
    const memory usual = memory_of(s->phi);
    const int64_t reach = 8 * s->stride;
    double gain = 0, stretch = 0;
    for (int64_t j = 0, pin = 0; j < count; j++) {
        const int64_t at = cuts[j], before = j ? cuts[j - 1] : 0,
                      after = j + 1 < count ? cuts[j + 1] : s->n;
        if (pin < s->n_pinned && s->pinned[pin] == at) {
            pin++;
            continue;
        }
        const fit old = described(s, at - before > reach ? at - reach : before, at, usual, sloped);
        const fit new = described(s, at, after - at > reach ? at + reach : after, usual, sloped);
        const double wider = 0.5 * log(new.left / old.left);
        double passed = 0, best = -INFINITY, here = 0;
        for (int64_t i = at - before > s->stride ? at - s->stride : before + 1;
             i < after && i <= at + s->stride; i++) {
            const fit one = row(s, i, usual, &stretch, sloped),
                      alone = {1, sloped ? s->regressor[i] : 0, s->y[i], 0, 0, 0};
            const double score = passed + misfit(new, one) - misfit(new, alone);
            if (i == at) here = score;
            if (score > best) best = score, cuts[j] = i;
            passed += wider + misfit(new, one) - misfit(old, one);
        }
        if (best - here > 1) gain += best - here - 1; /* `worth` has allowed for that much */
        else cuts[j] = at;
    }
    return gain;
}

INLINE int64_t find(bocpd_search *s, int64_t *cuts, bool sloped) {
    s->evidence = search(s, cuts, sloped);
    int64_t count = 0; /* each cut lands where the parents have been read */
    for (int64_t at = cuts[s->n - 1]; at; at = cuts[at - 1]) cuts[s->n - ++count] = at;
    if (s->stride > 1) s->evidence += polish(s, cuts + s->n - count, count, sloped);
    return count;
}

int64_t bocpd_find_cuts(bocpd_search *s, int64_t *cuts) {
    return s->regressor ? find(s, cuts, true) : find(s, cuts, false);
}
