/* Fits what one piece of a segment has of its own: the size and the timing of its cycle, a smooth
 * path, and its noise. */
#include "habit.h"
#include "terms.h"

INLINE double middle_of(double a, double b, double c) {
    return greater(lesser(a, b), lesser(greater(a, b), c));
}

/* Whether value i is one of at most two that lie far from the five around it. */
INLINE bool is_spike(const double *y, int n, int i, double far) {
    if (n < SHORT || i >= n - 2) return false;
    const double *v = y + (i < 2 ? 0 : i - 2);
    const double low = greater(lesser(v[0], v[1]), lesser(v[3], v[4]));
    const double high = lesser(greater(v[0], v[1]), greater(v[3], v[4]));
    return fabs(y[i] - middle_of(low, v[2], high)) > far + (i < 2 ? 2 * fabs(v[4] - v[3]) : 0);
}

/* Returns how many of them come before the onset. */
static int gather(sample *s, const bocpd_habit *h, const bocpd_rows *rows, int64_t from, int64_t to,
                  int64_t onset, const piece *own, double *room) {
    const piece plain = {.more = own->more};
    int n = 0, before = 0;
    readings seen = NO_READINGS;
    for (int64_t i = from; i < to; i++) {
        const reading r = reading_at(h, rows, i);
        const departure d = depart(h, &plain, r);
        if (!(d.spread < INFINITY) || d.y != d.y) continue;
        s->moved[n] = r.x != seen.last;
        if (!is_fresh(&seen, h, r.x)) continue;
        room[n] = d.y, s->u[n] = r.position, s->weight[n] = 1 / d.spread, s->cycle[n] = d.cycle;
        before += i < onset;
        n++;
    }
    const double far = h->far * greater(own->noise, h->noise), unit = 1 / h->noise;
    int kept_before = s->n = 0;
    for (int i = 0; i < n; i++) {
        if (is_spike(room, n, i, far / s->weight[i])) continue;
        const int k = s->n++;
        s->y[k] = room[i], s->u[k] = s->u[i], s->weight[k] = s->weight[i],
        s->cycle[k] = s->cycle[i];
        s->repeats += !(s->moved[k] = s->moved[i]);
        kept_before += i < before;
    }
    if (!(n = s->n)) return 0;
    const double level = s->y[n / 2];
    s->centre = (s->u[0] + s->u[n - 1]) / 2;
    s->half = greater(s->u[n - 1] - s->centre, 1);
    for (int i = 0; i < n; i++) {
        s->rate[i] = h->n_cycles ? (cycles_at(h, s->u[i] + 0.25) - s->cycle[i]) * 4 * unit : 0;
        s->cycle[i] *= unit;
        s->y[i] = within((s->y[i] - level) * unit, 1e100);
        s->u[i] = (s->u[i] - s->centre) / s->half;
    }
    return kept_before;
}

/* The sd of an innovation, from the moves of the first n of r, which it uses up. */
static double noise_of(const sample *s, double *r, int n, double trim) {
    for (int i = 1; i < n; i++) r[i - 1] = (r[i] - r[i - 1]) * s->weight[i] * s->moved[i];
    return bocpd_trimmed_size(r, n - 1, trim) * sqrt((1 + s->phi) / 2);
}

/* The variance against which a term is judged: the `usual` sd's, unless the values are far quieter,
 * or wander. Unless that is along a curve, their memory may well be longer than the blocks that
 * show it, so it counts twice. */
static double chance_variance(const sample *s, const bocpd_habit *h, const products *p,
                              double usual, double *room) {
    if (s->n < 2 * COLUMNS) {
        memcpy(room, s->y, s->n * sizeof *room);
        if (s->n >= SHORT) usual = lesser(usual, 2 * noise_of(s, room, s->n, h->trim));
        return usual * usual + rounding(p);
    }
    const fit full = solve(p, ~0u);
    const double left = full.squares / (s->n - __builtin_popcount(full.terms));
    const double lasting = greater(long_variance(s, &full, room), left);
    return greater(h->curved ? lasting : lasting * (lasting / left),
                   lesser(usual * usual, 4 * left) + rounding(p));
}

/* Sets the segment's noise, if that is plainly other than it was. Returns it in the habit's sds, or
 * 0 if they are too few to tell. */
static double measure_noise(const sample *s, const bocpd_habit *h, const fit *f, int before,
                            piece *own, double *room) {
    const int n = before >= SHORT && s->n - before < SHORT ? before : s->n;
    if (n < SHORT) return 0;
    residuals(s, f, room);
    const double sds = noise_of(s, room, n, h->trim), noise = sds * h->noise;
    const double least = resolution_of(h, f->coefficients[LINE] * h->noise / s->half);
    if (noise > least && fabs(log(noise / own->noise)) > 0.3 + 2 / sqrt(n)) own->noise = noise;
    return sds;
}

/* The lag-one correlation about a level, less its bias. */
static double lag_one(const sample *s, double more) {
    double mean = 0, squares = 0, moves = 0, last = 0;
    for (int i = 0; i < s->n; i++) mean += (s->y[i] - more * s->cycle[i]) / s->n;
    for (int i = 0; i < s->n; i++) {
        const double y = s->y[i] - more * s->cycle[i] - mean;
        squares += y * y, moves += i ? (y - last) * (y - last) : 0, last = y;
    }
    return lesser(1 - moves / (2 * squares) + 2.0 / s->n, 1);
}

/* The first step past that position, or 0 if it would leave either side empty. */
static int64_t step_past(const bocpd_habit *h, const bocpd_rows *rows, int64_t from, int64_t to,
                         double position) {
    int64_t i = from;
    while (i < to && position_at(h, rows, i) <= position) i++;
    return i > from && i < to ? i : 0;
}

misfit bocpd_fit_piece(const bocpd_habit *h, const bocpd_rows *rows, int64_t from, int64_t to,
                       int64_t onset, piece *own) {
    double *room = rows->room;
    *own = (piece){.first = own->first, .noise = own->noise, .more = own->more, .phi = own->phi};
    misfit out = {0};
    const int64_t m = to - from;
    if (m < 2 || h->steady) return out;
    sample s = {room + m,     room + 2 * m, room + 3 * m,   room + 4 * m,
                room + 5 * m, room + 6 * m, .phi = own->phi};
    int before = gather(&s, h, rows, from, to, onset, own, room);
    if (s.n < 2) return out;
    place_rivals(&s);
    if (!before) before = s.n;
    if (before < s.n && s.step < before - SHORT) s.step = before;

    /* A path would break ties, and so make a trend of their ranks. It may undo the habit's line. */
    const int degree = h->stepwise ? 0 : 4 * s.repeats > s.n ? h->slope != 0 : DEGREE;
    const products p = multiply(&s);
    double usual = greater(own->noise / h->noise, 1);
    const double sd = s.n < 2 * COLUMNS ? usual : own->noise / h->noise;
    const double price = 2 * h->sure * chance_variance(&s, h, &p, sd, room);
    const fit f = solve(&p, choose(&s, &p, h->n_cycles, degree, price));
    usual = greater(usual, measure_noise(&s, h, &f, before, own, room));
    const bool explains = f.squares <= 4 * s.n * usual * usual + rounding(&p);

    const bool moves =
        has(&f, LINE) && solve(&p, f.terms & ((1 << STEP) - 1)).squares > 2 * f.squares;
    if (s.n >= 2 * SHORT && (moves || own->phi > h->phi))
        out.memory = lag_one(&s, f.coefficients[MORE]);
    out.bends = !has(&f, STEP) && has(&f, Y - 1);
    if (has(&f, KINK) && (explains || h->tidy) && s.kink >= 2 && 2 * s.kink < before)
        out.cut =
            step_past(h, rows, from, to, s.centre + s.half * (s.u[s.kink - 1] + s.u[s.kink]) / 2);
    if (!explains) return out;

    own->more += f.coefficients[MORE];
    own->centre = has(&f, DRIFT) || has(&f, LINE) ? s.centre : 0;
    own->lag = f.coefficients[LAG];
    own->drift = f.coefficients[DRIFT] / s.half;
    double unit = h->noise;
    for (int k = 0; k < DEGREE; k++) own->path[k] = f.coefficients[LINE + k] * (unit /= s.half);
    return out;
}
