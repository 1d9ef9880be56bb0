/* One vector type for every instruction set. The including file defines LANES. */
#pragma once

#define INLINE static inline __attribute__((always_inline, unused))

typedef double vec __attribute__((vector_size(8 * LANES), aligned(8)));
typedef uint64_t bits __attribute__((vector_size(8 * LANES)));
typedef int whole_numbers __attribute__((vector_size(4 * LANES)));

INLINE vec splat(double x) { return x - (vec){0}; }
INLINE int vectors_for(int n) { return (int)(((unsigned)n + LANES - 1) / LANES); }

INLINE whole_numbers truncated(vec x) { return __builtin_convertvector(x, whole_numbers); }

INLINE vec lane_numbers(void) {
    static const double numbers[8] = {0, 1, 2, 3, 4, 5, 6, 7};
    return *(const vec *)numbers;
}

/* Comparisons give a mask type of the compiler's choosing, hence the macros. */
#define CHOOSE(mask, yes, no) choose_bits((bits)(mask), yes, no)
#define FLAGS(mask) flag_bits((bits)(mask)) /* bit i is lane i */
#define ANY(mask) (FLAGS(mask) != 0)

INLINE vec choose_bits(bits mask, vec yes, vec no) {
#if LANES == 4
    return _mm256_blendv_pd(no, yes, (__m256d)mask);
#else
    return (vec)((mask & (bits)yes) | (~mask & (bits)no));
#endif
}

/* vmax and vmin return b when a is NaN. */
#if LANES == 8
INLINE vec vmax(vec a, vec b) { return _mm512_max_pd(a, b); }
INLINE vec vmin(vec a, vec b) { return _mm512_min_pd(a, b); }
INLINE vec vsqrt(vec a) { return _mm512_sqrt_pd(a); }
INLINE vec vround(vec a) { return _mm512_roundscale_pd(a, _MM_FROUND_NO_EXC); }
INLINE unsigned flag_bits(bits mask) { return _mm512_movepi64_mask((__m512i)mask); }
INLINE bool share_bits(bits a, bits b) { return _mm512_test_epi64_mask((__m512i)a, (__m512i)b); }
#elif LANES == 4
INLINE vec vmax(vec a, vec b) { return _mm256_max_pd(a, b); }
INLINE vec vmin(vec a, vec b) { return _mm256_min_pd(a, b); }
INLINE vec vsqrt(vec a) { return _mm256_sqrt_pd(a); }
INLINE vec vround(vec a) { return _mm256_round_pd(a, _MM_FROUND_NO_EXC); }
INLINE unsigned flag_bits(bits mask) { return _mm256_movemask_pd((__m256d)mask); }
INLINE bool share_bits(bits a, bits b) { return !_mm256_testz_si256((__m256i)a, (__m256i)b); }
#elif defined(__x86_64__)
INLINE vec vmax(vec a, vec b) { return _mm_max_pd(a, b); }
INLINE vec vmin(vec a, vec b) { return _mm_min_pd(a, b); }
INLINE vec vsqrt(vec a) { return _mm_sqrt_pd(a); }
INLINE unsigned flag_bits(bits mask) { return _mm_movemask_pd((__m128d)mask); }
/* SSE2 has no rounding instruction. Adding 2^52 drops the fraction; larger values have none. */
INLINE vec vround(vec a) {
    bits sign = (bits)a & (1ull << 63);
    vec shift = (vec)(sign | (bits)splat(0x1p52));
    return CHOOSE((vec)((bits)a ^ sign) < 0x1p52, (a + shift) - shift, a);
}
#else
INLINE vec vmax(vec a, vec b) { return vmaxnmq_f64(a, b); }
INLINE vec vmin(vec a, vec b) { return vminnmq_f64(a, b); }
INLINE vec vsqrt(vec a) { return vsqrtq_f64(a); }
INLINE vec vround(vec a) { return vrndnq_f64(a); }
INLINE unsigned flag_bits(bits mask) { return (mask[0] & 1) | (mask[1] & 2); }
#endif

#if LANES == 2
INLINE bool share_bits(bits a, bits b) { return (a & b)[0] | (a & b)[1]; }
#endif

#if LANES == 8
INLINE double sum_lanes(vec a) { return _mm512_reduce_add_pd(a); }
INLINE double max_lanes(vec a) { return _mm512_reduce_max_pd(a); }
#else
INLINE double sum_lanes(vec a) {
    return LANES == 2 ? a[0] + a[1] : (a[0] + a[LANES - 2]) + (a[1] + a[LANES - 1]);
}

INLINE double max_lanes(vec a) {
    double top = a[0];
#pragma GCC unroll 4
    for (int i = 1; i < LANES; i++) top = a[i] > top ? a[i] : top;
    return top;
}
#endif

/* Scalar loads, which beat the gather instructions on most processors. */
INLINE vec gather(const double *from, const int *at) {
    return (vec) {
        from[at[0]], from[at[1]],
#if LANES > 2
            from[at[2]], from[at[3]],
#endif
#if LANES > 4
            from[at[4]], from[at[5]], from[at[6]], from[at[7]],
#endif
    };
}

/* first = from[at] and second = from[at + 1], with one load for both. */
INLINE void gather_two(const double *from, const int *at, vec *first, vec *second) {
#if LANES > 2
#define TWO_PAIRS(i) _mm256_loadu2_m128d(from + at[i + 2], from + at[i])
#endif
#if LANES == 8
    const vec even = _mm512_insertf64x4(_mm512_castpd256_pd512(TWO_PAIRS(0)), TWO_PAIRS(4), 1);
    const vec odd = _mm512_insertf64x4(_mm512_castpd256_pd512(TWO_PAIRS(1)), TWO_PAIRS(5), 1);
    *first = _mm512_unpacklo_pd(even, odd);
    *second = _mm512_unpackhi_pd(even, odd);
#elif LANES == 4
    *first = _mm256_unpacklo_pd(TWO_PAIRS(0), TWO_PAIRS(1));
    *second = _mm256_unpackhi_pd(TWO_PAIRS(0), TWO_PAIRS(1));
#else
    *first = gather(from, at);
    *second = gather(from + 1, at);
#endif
}

/* A mask of the first n lanes, for n up to LANES. */
INLINE bits first_lanes(int n) {
    static const uint64_t edge[16] = {~0ull, ~0ull, ~0ull, ~0ull, ~0ull, ~0ull, ~0ull, ~0ull};
    bits mask;
    memcpy(&mask, edge + 8 - n, sizeof mask);
    return mask;
}

/* Moves the lanes whose bits are set in `keep` to the front. The rest hold other lanes of a. */
INLINE vec compress(vec a, unsigned keep) {
#if LANES == 8
    return _mm512_mask_compress_pd(a, (__mmask8)keep, a);
#elif LANES == 4
#define ORDER(a, b, c, d)                                                                          \
    { 2 * a, 2 * a + 1, 2 * b, 2 * b + 1, 2 * c, 2 * c + 1, 2 * d, 2 * d + 1 }
    static const int orders[16][8] = {
        ORDER(0, 1, 2, 3), ORDER(0, 1, 2, 3), ORDER(1, 0, 2, 3), ORDER(0, 1, 2, 3),
        ORDER(2, 0, 1, 3), ORDER(0, 2, 1, 3), ORDER(1, 2, 0, 3), ORDER(0, 1, 2, 3),
        ORDER(3, 0, 1, 2), ORDER(0, 3, 1, 2), ORDER(1, 3, 0, 2), ORDER(0, 1, 3, 2),
        ORDER(2, 3, 0, 1), ORDER(0, 2, 3, 1), ORDER(1, 2, 3, 0), ORDER(0, 1, 2, 3),
    };
    return (vec)_mm256_permutevar8x32_epi32((__m256i)a,
                                            _mm256_loadu_si256((const void *)orders[keep]));
#else
    return CHOOSE((bits){0} + ((uint64_t)(keep & 1) - 1), splat(a[1]), a);
#endif
}
