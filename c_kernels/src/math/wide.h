/* Weights as m 2^e with a double's worth of exponent: they multiply and add like plain numbers,
 * with no logarithm, yet never underflow, so a run that is a million nats behind can revive. */
#pragma once
#include "elementary.h"

typedef struct {
    vec m, e; /* m in [1, 2); e whole */
} wide;

INLINE wide widen(vec m, vec e) { return (wide){mantissa(m), e + exponent(m)}; }

/* w factor 2^power. */
INLINE wide wide_scale(wide w, vec factor, vec power) {
    vec k = vround(power);
    return widen(w.m * factor * exp2_reduced(power - k), w.e + k);
}

/* w / 2^e as a plain number. */
INLINE vec narrow(wide w, vec e) { return w.m * power_of_two(w.e - e); }

/* a + b, and the share of it that b brings. */
INLINE wide wide_add(wide a, wide b, vec *share) {
    vec e = vmax(a.e, b.e), sum = narrow(a, e) + narrow(b, e);
    *share = narrow(b, e) / sum;
    return widen(sum, e);
}
