#include "../filter.h"

#define BODY "../engine/engine.h"
#include "baseline.h"
