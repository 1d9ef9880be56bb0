/* Weights as m 2^e with a double's worth of exponent: they multiply and add like plain numbers,
 * with no logarithm, yet never underflow, so a run that is a million nats behind can revive. */
#pragma once
#include "elementary.h"

/* With m in [1, 2). Between calls of this it may drift. */
INLINE wide widen(vec m, vec e) { return (wide){mantissa(m), e + exponent(m)}; }

INLINE wide either(bits mask, wide yes, wide no) {
    return (wide){CHOOSE(mask, yes.m, no.m), CHOOSE(mask, yes.e, no.e)};
}

/* w factor 2^power. */
INLINE wide wide_scale(wide w, vec factor, vec power) {
    const wide by = split_power(power);
    return widen(w.m * factor * by.m, w.e + by.e);
}

/* w / 2^e as a plain number. */
INLINE vec narrow(wide w, vec e) { return w.m * power_of_two(w.e - e); }

/* a + b, and the share of it that b brings. */
INLINE wide wide_add(wide a, wide b, vec *share) {
    vec e = vmax(a.e, b.e), sum = narrow(a, e) + narrow(b, e);
    *share = narrow(b, e) / sum;
    return widen(sum, e);
}
