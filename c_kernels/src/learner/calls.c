#include "calls.h"

#include "../record.h"

#ifdef __x86_64__
static const learner *const LEARNERS[] = {&bocpd_learner_baseline, &bocpd_learner_avx2,
                                          &bocpd_learner_avx512};
#else
static const learner *const LEARNERS[] = {&bocpd_learner_baseline};
#endif

const learner *bocpd_learner = &bocpd_learner_baseline;

void bocpd_learn_at(int level) { bocpd_learner = LEARNERS[level]; }
