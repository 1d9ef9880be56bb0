#define LEARNER_ITSELF
#include "../defaults/order.h"

#define BODY "../learner/learner.h"
#include "baseline.h"
