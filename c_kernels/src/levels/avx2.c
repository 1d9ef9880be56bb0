#include "../filter.h"

#ifdef __x86_64__
#define LANES 4
#define ENGINE bocpd_avx2
#define LEVEL "avx2"
#define FEATURES "avx2,fma"
#include "targeted.h"
#endif
