#pragma once
#include "order.h"

/* The mean of n `squares`, with two observations' worth of `prior`. */
INLINE double variance_of(double squares, int64_t n, double prior) {
    return (squares + 2 * prior) / (n + 2);
}
