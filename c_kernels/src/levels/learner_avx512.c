#define LEARNER_ITSELF
#include "../defaults/scalars.h"

#define BODY "../learner/learner.h"
#include "avx512.h"
