#define LEARNER_ITSELF
#include "../defaults/cycles.h"

#define BODY "../learner/learner.h"
#include "baseline.h"
