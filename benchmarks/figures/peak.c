/* The core's peak AVX2 rates. Each function runs 12 * rounds independent instructions. */
#define OP(name, to) #name " %%ymm14, %%ymm15, %%ymm" #to "\n"
#define PROBE(probe, a, b)                                                                        \
    void probe(long rounds) {                                                                     \
        static const double inputs[] = {1.2345678901234567, 0.9876543210987654};                  \
        __asm__ volatile("vzeroall\n vbroadcastsd %1, %%ymm14\n vbroadcastsd %2, %%ymm15\n 1:\n"  \
                         OP(a, 0) OP(b, 1) OP(a, 2) OP(b, 3) OP(a, 4) OP(b, 5)                    \
                         OP(a, 6) OP(b, 7) OP(a, 8) OP(b, 9) OP(a, 10) OP(b, 11)                  \
                         "dec %0\n jnz 1b\n vzeroupper"                                           \
                         : "+r"(rounds)                                                           \
                         : "m"(inputs[0]), "m"(inputs[1])                                         \
                         : "cc", "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7",  \
                           "xmm8", "xmm9", "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15"); \
    }

PROBE(divide, vdivpd, vdivpd)
PROBE(multiply, vfmadd231pd, vfmadd231pd)
PROBE(mixed, vmulpd, vaddpd)
PROBE(logic, vandpd, vandpd)
