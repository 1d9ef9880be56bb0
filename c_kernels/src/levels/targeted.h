/* Compiles the file BODY for FEATURES, whatever the flags of the build. */
#include <immintrin.h>

#define PRAGMA(text) _Pragma(#text)
#ifdef __clang__
#define BEGIN_TARGET(features)                                                                     \
    PRAGMA(clang attribute push(__attribute__((target(features))), apply_to = function))
#define END_TARGET PRAGMA(clang attribute pop)
#else
#define BEGIN_TARGET(features) PRAGMA(GCC target(features))
#define END_TARGET
#endif

BEGIN_TARGET(FEATURES)
#include BODY
END_TARGET
