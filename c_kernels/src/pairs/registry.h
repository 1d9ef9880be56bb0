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

static const pair *const PAIRS[] = {
    &autoregressive_nig, &bernoulli_beta,   &binomial_beta, &gamma_gamma,    &gaussian_nig,
    &linear_trend_nig,   &multivariate_niw, &poisson_gamma, &student_t_grid, &student_t_ng,
};
