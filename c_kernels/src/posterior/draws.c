/* Draws segmentations backward. A draw rides with a run until that run's first step, and there
 * picks the run that ended. Each run keeps a list of its riders, so a step with none costs nothing.
 */
#include "calls.h"
#include "past.h"

typedef struct {
    int64_t next; /* in its list, or 0 at the end */
    int64_t tag, count;
} rider;

struct bocpd_draws {
    bool pooled, failed;
    uint64_t random;
    rider *riders; /* entry 0 is not used */
    int64_t used, room, spare;
    int64_t *lists; /* for each run */
    double *below;  /* cumulative weights */
    int64_t *found, n_found, found_room;
};

/* SplitMix64, as a number in (0, 1). */
static double uniform(bocpd_draws *d) {
    uint64_t x = d->random += 0x9e3779b97f4a7c15;
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
    x = (x ^ x >> 27) * 0x94d049bb133111eb;
    return ((double)((x ^ x >> 31) >> 12) + 0.5) * 0x1p-52;
}

/* `items`, with room for one after `used`. If there is no memory, the draws have failed. */
static void *with_room(bocpd_draws *d, void *items, int64_t used, int64_t *room, size_t size) {
    if (used < *room) return items;
    void *grown = realloc(items, (2 * *room + 64) * size);
    if (grown) *room = 2 * *room + 64;
    d->failed |= !grown;
    return grown ? grown : items;
}

static void board(bocpd_draws *d, int run, int64_t tag, int64_t count) {
    if (!d->spare) d->riders = with_room(d, d->riders, d->used, &d->room, sizeof(rider));
    if (!count || d->failed) return;
    const int64_t i = d->spare ? d->spare : d->used++;
    if (d->spare) d->spare = d->riders[i].next;
    d->riders[i] = (rider){d->lists[run], tag, count};
    d->lists[run] = i;
}

/* Takes the first off a list. */
static rider alight(bocpd_draws *d, int64_t *list) {
    const rider r = d->riders[*list];
    d->riders[*list].next = d->spare;
    d->spare = *list, *list = r.next;
    return r;
}

static void accumulate(bocpd_draws *d, const double *weights, int runs) {
    double sum = 0;
    for (int i = 0; i < runs; i++) d->below[i] = sum += weights[i];
    for (int i = 0; i < runs; i++) d->below[i] /= sum;
}

/* Shares `count` draws among the runs, at evenly spaced points of their cumulative weights. */
static void spread(bocpd_draws *d, int runs, int64_t tag, int64_t count) {
    const double u = uniform(d);
    for (int64_t k = 0; k < count;) {
        const double point = fmin((k + u) / count, 1);
        int low = 0, high = runs - 1;
        while (low < high) {
            const int middle = (low + high) / 2;
            if (d->below[middle] < point) low = middle + 1;
            else high = middle;
        }
        const int64_t upto = (int64_t)fmin(fmax(d->below[low] * count - u + 1, k + 1), count);
        board(d, low, tag, upto - k);
        k = upto;
    }
}

bocpd_draws *bocpd_new_draws(const double *last, int count, int room, int64_t end, int64_t n,
                             bool pooled, uint64_t seed) {
    bocpd_draws *d = malloc(sizeof *d);
    if (!d) return NULL;
    *d = (bocpd_draws){.pooled = pooled, .random = seed, .used = 1};
    d->lists = calloc(room, sizeof *d->lists), d->below = malloc(room * sizeof *d->below);
    if (d->lists && d->below) {
        accumulate(d, last, count);
        for (int64_t k = 0; k < (pooled ? 1 : n); k++)
            spread(d, count, pooled ? end : k, pooled ? n : 1);
        if (!d->failed) return d;
    }
    bocpd_free_draws(d);
    return NULL;
}

void bocpd_free_draws(bocpd_draws *d) {
    free(d->riders), free(d->lists), free(d->below), free(d->found), free(d);
}

/* The riders of the run that opened at step t have found a segment, and move on. */
static void change_runs(bocpd_draws *d, const past *p, int64_t t) {
    int64_t pool = 0;
    accumulate(d, p->ending, p->count);
    while (d->lists[p->count]) {
        const rider r = alight(d, d->lists + p->count);
        d->found = with_room(d, d->found, d->n_found, &d->found_room, 3 * sizeof(int64_t));
        if (d->failed) return;
        memcpy(d->found + 3 * d->n_found++, (int64_t[]){t, r.tag, r.count}, 3 * sizeof(int64_t));
        if (d->pooled) pool += r.count;
        else if (t) spread(d, p->count, r.tag, 1);
    }
    if (t) spread(d, p->count, t, pool);
}

/* As `unmerge`, for lists. */
static void part(bocpd_draws *d, const past *p) {
    int from = p->count - 1;
    for (int k = p->merged - 1; k >= 0; k--, from--) {
        const int older = (int)p->pairs[2 * k];
        for (; from > older - k; from--) d->lists[from + k + 1] = d->lists[from];
        int64_t both = d->lists[from];
        d->lists[older] = d->lists[older + 1] = 0;
        while (both) {
            const rider r = alight(d, &both);
            int64_t younger = (int64_t)(r.count * p->pairs[2 * k + 1] + uniform(d));
            younger = younger < r.count ? younger : r.count;
            board(d, older, r.tag, r.count - younger);
            board(d, older + 1, r.tag, younger);
        }
    }
}

int64_t bocpd_draw(const bocpd_filter *f, bocpd_draws *d, int64_t end, const int64_t **found) {
    past p = past_of(f);
    d->n_found = 0;
    for (int64_t t = end - 1; !d->failed && earlier_step(&p); t--) {
        if (d->lists[p.count]) change_runs(d, &p, t);
        while (earlier_pass(&p)) part(d, &p);
    }
    *found = d->found;
    return d->failed ? BOCPD_NO_MEMORY : d->n_found;
}
