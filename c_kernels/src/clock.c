/* From times to the steps that elapse between them. Dates are seconds since 1970. */
#include <math.h>
#include <stdbool.h>
#include <stdint.h>

#include "api.h"

#define DAY 86400.0
#define MONTH (365.2425 / 12 * DAY)

static int64_t floor_divide(int64_t a, int64_t b) { return a / b - (a % b < 0); }
static int64_t day_of(double local) { return (int64_t)floor(local / DAY); }

/* Business days before this day, from a fixed Monday. Day 0 was a Thursday. */
static int64_t business_days(int64_t day) {
    const int64_t weeks = floor_divide(day + 3, 7), weekday = day + 3 - 7 * weeks;
    return 5 * weeks + (weekday < 5 ? weekday : 5);
}

static bool is_business_day(int64_t day) { return business_days(day + 1) > business_days(day); }

/* Months count from March of the year 0, so that a leap day ends its year. */
static int64_t first_day(int64_t month) {
    const int64_t year = floor_divide(month, 12);
    const int64_t leaps = floor_divide(year, 4) - floor_divide(year, 100) + floor_divide(year, 400);
    return 365 * year + leaps + (153 * (month - 12 * year) + 2) / 5 - 719468;
}

/* A day's month, and its place there: from either end, in days and in business days. */
typedef struct {
    int64_t month, places[4];
} date;

static date date_of(int64_t day) {
    int64_t month = (int64_t)floor((double)(day + 719468) * DAY / MONTH) - 1;
    while (first_day(month + 1) <= day) month++;
    const int64_t first = first_day(month), end = first_day(month + 1), own = business_days(day);
    return (date){month,
                  {day - first, end - day, own - business_days(first), business_days(end) - own}};
}

/* The months between two days that have the same place in theirs, or else 0. */
static int64_t whole_months(int64_t from, int64_t to) {
    const date a = date_of(from), b = date_of(to);
    for (int k = 0; k < 4; k++)
        if (a.places[k] == b.places[k]) return b.month - a.month;
    return 0;
}

/* The steps since the last time, which is earlier, or NaN until there is a unit. */
static double steps_since(bocpd_clock *c, double at, double local, bool adjacent) {
    const double wall = local - c->last_local; /* NaN unless both are dates */
    const bool whole_days = wall >= DAY && wall == DAY * floor(wall / DAY);
    const double gap = whole_days ? wall : at - c->last; /* a day is a day, though clocks change */
    double span = gap;
    if (c->skips_weekends && wall >= 0 && !(c->unit < DAY)) {
        const int64_t from = day_of(c->last_local), to = day_of(local);
        span -= DAY * (double)(to - from - business_days(to) + business_days(from));
    }
    if (isnan(c->unit) && adjacent) c->unit = span == DAY ? DAY : gap;

    /* Within what rounding of the times can do, a gap is a whole number of steps. */
    const double steps = (c->unit == DAY ? span : gap) / c->unit, whole = rint(steps);
    const double rounding = (whole + 1) * 0x1p-50 * fabs(at) / c->unit + 1e-7 * whole;
    if (fabs(steps - whole) <= fmin(rounding, whole ? 0.3 : 0)) return whole;

    const double months = rint(c->unit / MONTH);
    if (!whole_days || !months || !(fabs(c->unit - months * MONTH) < 4 * DAY)) return steps;
    const int64_t apart = whole_months(day_of(c->last_local), day_of(local));
    return apart ? (double)apart / months : steps;
}

double bocpd_tick(bocpd_clock *c, double at, double local, int64_t step) {
    if (at < c->last) return BOCPD_INVALID;
    if (isnan(at)) return 1;
    if (c->skips_weekends && !isnan(local)) c->skips_weekends = is_business_day(day_of(local));
    double elapsed = at != c->last;
    if (at > c->last) {
        const double untimed = (double)(step - c->last_step - 1); /* each took a step already */
        const double steps = steps_since(c, at, local, !untimed);
        if (!isnan(steps)) elapsed = steps > untimed ? steps - untimed : 0;
    }
    c->last = at;
    c->last_local = local;
    c->last_step = step;
    return elapsed;
}

int64_t bocpd_read_clock(bocpd_clock *c, const double *at, const double *local, int64_t n,
                         int64_t step, double *elapsed) {
    for (int64_t i = 0; i < n; i++)
        if ((elapsed[i] = bocpd_tick(c, at[i], local ? local[i] : NAN, step + i)) < 0) return i;
    return -1;
}
