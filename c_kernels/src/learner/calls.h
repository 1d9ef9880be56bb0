/* Routes each call of api.h to the copy for the instruction set in use. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

#include "api.h"
#include "learner_calls.h" /* extension.py writes it: EACH_CALL */

#define MEMBER(name) __typeof__(name) *name##_;
typedef struct {
    EACH_CALL(MEMBER)
} learner;

extern const learner bocpd_learner_baseline, bocpd_learner_avx2, bocpd_learner_avx512;
extern const learner *bocpd_learner;

#ifdef LEARNER_ITSELF
#define ROUTED(name) name##_
#else
#define ROUTED(name) bocpd_learner->name##_
#endif
#include "learner_routes.h" /* and this: each name is ROUTED */
