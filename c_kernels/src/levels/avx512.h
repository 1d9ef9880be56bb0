#ifdef __x86_64__
#define LANES 8
#define AT_LEVEL(name) name##_avx512
#define LEVEL "avx512"
#define FEATURES "avx512f,avx512dq,avx512vl,avx2,fma"
#include "targeted.h"
#endif
