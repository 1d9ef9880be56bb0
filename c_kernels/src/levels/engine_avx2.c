#include "../filter.h"

#define BODY "../engine/engine.h"
#include "avx2.h"
