/* Every kernel. Python finds them by name. */
#pragma once
#include "autoregressive_nig.h"
#include "bernoulli_beta.h"
#include "binomial_beta.h"
#include "gamma_gamma.h"
#include "gaussian_nig.h"
#include "linear_trend_nig.h"
#include "multivariate_niw.h"
#include "poisson_gamma.h"
#include "student_t_grid.h"
#include "student_t_ng.h"

#define EACH_PAIR(X)                                                                               \
    X(autoregressive_nig)                                                                          \
    X(bernoulli_beta)                                                                              \
    X(binomial_beta)                                                                               \
    X(gamma_gamma)                                                                                 \
    X(gaussian_nig)                                                                                \
    X(linear_trend_nig)                                                                            \
    X(multivariate_niw)                                                                            \
    X(poisson_gamma)                                                                               \
    X(student_t_grid)                                                                              \
    X(student_t_ng)

#define ADDRESS(name) &name,
static const pair *const PAIRS[] = {EACH_PAIR(ADDRESS)};
