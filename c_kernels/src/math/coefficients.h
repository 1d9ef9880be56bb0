/* Written by c_kernels/coefficients.py. */
#pragma once

/* log2((1 + s) / (1 - s)) / s in z = s^2 on [0, 0.0401], within 4e-17. */
static const double LOG2_SERIES[8] = {
    0x1.71547652b82fep+1,
    0x1.ec709dc3a087dp-1,
    0x1.2776c50e66be8p-1,
    0x1.a617638c2a822p-2,
    0x1.484abccefc011p-2,
    0x1.0cac7768b89cbp-2,
    0x1.c27b992d2fc4dp-3,
    0x1.c6cbb52f2c036p-3,
};

/* log2(1 + u) / u on [0, 0.125], within 1e-16. */
static const double LOG1P_SERIES[10] = {
    0x1.71547652b82fdp+0,
    -0x1.71547652b7b69p-1,
    0x1.ec709dc2a5539p-2,
    -0x1.715475edcd29bp-2,
    0x1.2776b0619ed3cp-2,
    -0x1.ec6bba625e824p-3,
    0x1.a5bcba052efdbp-3,
    -0x1.6d37b9e41aca7p-3,
    0x1.2ac5b9ec2dad1p-3,
    -0x1.56f98923efb78p-4,
};

/* (2^r - 1) / r on [-0.5, 0.5], within 9e-16. */
static const double EXP2_SERIES[10] = {
    0x1.62e42fefa39f7p-1,
    0x1.ebfbdff82c590p-3,
    0x1.c6b08d7044119p-5,
    0x1.3b2ab6fba385fp-7,
    0x1.5d87fe908f88ap-10,
    0x1.4309130378460p-13,
    0x1.ffcb76789860fp-17,
    0x1.62bfe46117445p-20,
    0x1.b6571de2f2351p-24,
    0x1.e5e9f548e5725p-28,
};
