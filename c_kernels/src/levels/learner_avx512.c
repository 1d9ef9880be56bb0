#define LEARNER_ITSELF
#include "../defaults/cycles.h"

#define BODY "../learner/learner.h"
#include "avx512.h"
