#include "../filter.h"

#define BODY "../engine/engine.h"
#include "avx512.h"
