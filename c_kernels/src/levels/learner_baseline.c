#define LEARNER_ITSELF
#include "../defaults/scalars.h"

#define BODY "../learner/learner.h"
#include "baseline.h"
