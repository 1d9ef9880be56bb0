/* Scalar arithmetic that the defaults share. */
#pragma once
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "../learner/calls.h"
#include "../record.h"
#include "api.h"

#define INLINE static inline __attribute__((always_inline, unused))

/* Unlike fmin and fmax, these are one instruction. They give b if either is NaN. */
INLINE double lesser(double a, double b) { return a < b ? a : b; }
INLINE double greater(double a, double b) { return a > b ? a : b; }
INLINE double within(double x, double reach) { return greater(lesser(x, reach), -reach); }

/* The finaliser of SplitMix64. */
INLINE uint64_t scrambled(uint64_t n) {
    n = (n ^ n >> 30) * 0xbf58476d1ce4e5b9;
    n = (n ^ n >> 27) * 0x94d049bb133111eb;
    return n ^ n >> 31;
}

/* The z with P(Z > z) = exp(-surprise), up to a half: Abramowitz and Stegun's 26.2.23. */
static inline double upper_quantile(double surprise) {
    const double t = sqrt(2 * surprise);
    return t - ((0.010328 * t + 0.802853) * t + 2.515517) /
                   (((0.001308 * t + 0.189269) * t + 1.432788) * t + 1);
}

static inline double normal_score(double p) {
    return copysign(upper_quantile(-log(p < 0.5 ? p : 1 - p)), p - 0.5);
}
