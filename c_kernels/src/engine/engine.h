/* The whole engine at one instruction set. The including file defines LANES, LEVEL and AT_LEVEL. */
#include "../math/probe.h"
#include "../posterior/posterior.h"
#include "fold.h"
#include "step.h"

static int find_pair(const char *name) {
    for (size_t i = 0; i < sizeof PAIRS / sizeof *PAIRS; i++)
        if (!strcmp(PAIRS[i]->name, name)) return (int)i;
    return -1;
}

static void prepare(bocpd_model *model) {
    if (PAIRS[model->pair]->prior_stats) PAIRS[model->pair]->prior_stats(model);
}

const engine AT_LEVEL(bocpd) = {LEVEL, find_pair, prepare, run, fold, probe, &POSTERIOR};
