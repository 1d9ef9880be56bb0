#define LEARNER_ITSELF
#include "../defaults/order.h"

#define BODY "../learner/learner.h"
#include "avx512.h"
