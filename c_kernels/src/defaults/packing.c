/* A value is coded as its move from the last, in grains, or else as itself. */
#include "monitor.h"

#define GRAINS 6.0 /* at least, in a noise sd */
enum {
    COMMON = 6, /* times that a value must come in a stride to stay exact */
    LISTED = 64 /* the most values that get a code of their own */
};

INLINE uint64_t bits_of(double x) {
    uint64_t bits;
    memcpy(&bits, &x, sizeof bits);
    return bits;
}

/* Of a size under 2^51. */
INLINE double nearest(double x) { return x + 0x1.8p52 - 0x1.8p52; }

/* In the data's units, where the noise is least. */
static double noise_at(const bocpd_monitor *m, double lowest) {
    const bocpd_habit *h = habit_of(m);
    double noise = lesser(h->noise, m->latest.own.noise), least = 1;
    for (int k = 0; k < h->spread.size; k++) least = lesser(h->spread.profile[k], least);
    noise = h->straight ? lesser(h->straight, noise) : noise * least;
    if (h->steady) return GRAINS;  /* counts */
    if (h->hold > 1) noise /= 256; /* readings that came back would pass for rounded ones */
    return unscaled(h->power, h->floor, rescaled(h->power, h->floor, lowest) + noise) - lowest;
}

double bocpd_round_stride(const bocpd_monitor *m, const bocpd_rows *rows, int column, int64_t end) {
    enum { SLOTS = 4 * BOCPD_GRAINED };
    const int64_t from = later(end - BOCPD_GRAINED, rows->first);
    double *moves = rows->room, *x = value_at(rows, column, from), lowest = INFINITY, last = NAN;
    uint16_t holder[SLOTS] = {0}, twin[BOCPD_GRAINED], count[BOCPD_GRAINED] = {0};
    int n = 0;
    for (int i = 0; i < end - from; i++) {
        const double v = x[i * rows->columns];
        unsigned slot = scrambled(bits_of(v)) % SLOTS;
        while (holder[slot] && bits_of(x[(holder[slot] - 1) * rows->columns]) != bits_of(v))
            slot = (slot + 1) % SLOTS;
        holder[slot] = holder[slot] ? holder[slot] : i + 1;
        count[twin[i] = holder[slot] - 1]++;
        n += (moves[n] = fabs(v - last)) > 0;
        lowest = lesser(fabs(v), lowest), last = v == v ? v : last;
    }
    /* Part of the stride may be far quieter than the monitor knows. */
    double noise = n ? 8 * bocpd_select(moves, n, n / 10) : 1;
    if (m && n) noise = lesser(noise_at(m, lowest), noise);
    const double grain = ldexp(1, ilogb(greater(noise / GRAINS, 1e-300)));
    for (int i = 0; i < end - from; i++, x += rows->columns)
        if (count[twin[i]] < COMMON && fabs(*x) < 0x1p50 * grain)
            *x = nearest(*x * (1 / grain)) * grain;
    return grain;
}

/* What both ends know of a stride so far. The code 0 is followed by a value, which joins the list
 * if it can. The next n codes are for those, and the rest for moves. */
typedef struct {
    double grain;
    int64_t last;
    uint64_t most, n, listed[LISTED];
} coder;

INLINE void list(coder *c, uint64_t bits) {
    if (c->n < c->most) c->listed[c->n++] = bits;
}

/* Seven bits of its code to a byte. */
INLINE unsigned char *put(coder *c, double x, unsigned char *out) {
    const double grains = x / c->grain;
    uint64_t code = 0;
    if (fabs(grains) < 0x1p50 && bits_of(nearest(grains) * c->grain) == bits_of(x)) {
        const int64_t move = (int64_t)grains - c->last;
        code = 1 + c->n + ((uint64_t)move << 1 ^ (uint64_t)(move >> 63)), c->last += move;
    } else
        for (uint64_t k = 0; k < c->n && !code; k++) code = c->listed[k] == bits_of(x) ? k + 1 : 0;
    for (; code > 127; code >>= 7) *out++ = code | 128;
    if ((*out++ = code)) return out;
    list(c, bits_of(x));
    return (unsigned char *)memcpy(out, &x, sizeof x) + sizeof x;
}

INLINE const unsigned char *get(coder *c, const unsigned char *in, double *x) {
    uint64_t code = *in & 127;
    for (int shift = 7; *in++ > 127; shift += 7) code |= (uint64_t)(*in & 127) << shift;
    if (code > c->n) {
        code -= 1 + c->n;
        *x = (c->last += (int64_t)(code >> 1 ^ -(code & 1))) * c->grain;
        return in;
    }
    memcpy(x, code ? (const void *)(c->listed + code - 1) : in, sizeof *x);
    if (!code) list(c, bits_of(*x));
    return code ? in : in + sizeof *x;
}

/* Writes to `out`, or else reads from `in`. Returns where it has written to. */
INLINE unsigned char *each_value(const bocpd_rows *rows, const double *grains,
                                 const unsigned char *in, unsigned char *out) {
    for (int64_t from = rows->first, to; from < rows->end; from = to) {
        to = from - from % BOCPD_GRAINED + BOCPD_GRAINED;
        const int columns = rows->columns, n = (to < rows->end ? to : rows->end) - from;
        for (int j = 0; j < columns; j++) {
            const double grain = *grains++; /* with none, they may yet be whole numbers */
            coder c = {.grain = grain ? grain : 1, .most = grain ? LISTED : 0};
            double *x = value_at(rows, j, from);
            for (int i = 0; i < n; i++)
                if (in) in = get(&c, in, x + i * columns);
                else out = put(&c, x[i * columns], out);
        }
    }
    return out;
}

int64_t bocpd_pack(const bocpd_rows *rows, const double *grains, unsigned char *out) {
    return each_value(rows, grains, NULL, out) - out;
}

void bocpd_unpack(const bocpd_rows *rows, const double *grains, const unsigned char *packed) {
    if (packed) each_value(rows, grains, packed, NULL);
}
