/* The calls of api.h that are compiled once for each instruction set. */
#pragma once
#include "../filter.h"
#include "api.h"

#define EACH_CALL(X) X(has_law) X(predict) X(peek) X(ask) X(smooth) X(tally) X(trace_band)

struct posterior {
#define MEMBER(name) __typeof__(bocpd_##name) *name;
    EACH_CALL(MEMBER)
};
