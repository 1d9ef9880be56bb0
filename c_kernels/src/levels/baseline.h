/* What every 64-bit x86 or Arm processor has. */

#if defined(__x86_64__)
#include <emmintrin.h>
#define LEVEL "sse2"
#elif defined(__aarch64__)
#include <arm_neon.h>
#define LEVEL "neon"
#else
#error "bocpd needs an x86-64 or AArch64 processor"
#endif

#define LANES 2
#define AT_LEVEL(name) name##_baseline
#include BODY
