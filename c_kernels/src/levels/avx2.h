#ifdef __x86_64__
#define LANES 4
#define AT_LEVEL(name) name##_avx2
#define LEVEL "avx2"
#define FEATURES "avx2,fma"
#include "targeted.h"
#endif
