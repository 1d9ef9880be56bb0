/* A pair written in Python. Each call copies its runs to the model's host, and copies back what
 * that makes of them. Once the host has failed, nothing changes, and its caller restores the state.
 * The constant says whether the pair moves with time. */
#include "../pair.h"

INLINE block hosts_block(const bocpd_model *model, int which, int vectors) {
    const int size = model->n_stats * BOCPD_BLOCK;
    return (block){model->host->table + BOCPD_BLOCK + which * size, BOCPD_BLOCK, vectors};
}

INLINE void copy_block(int rows, block to, block from) {
    for (int k = 0; k < rows; k++) memcpy(column(to, k), column(from, k), to.vectors * sizeof(vec));
}

static bool ask_host(const bocpd_model *model, int task, block runs, double elapsed) {
    bocpd_host *host = model->host;
    copy_block(model->n_stats, hosts_block(model, 0, runs.vectors), runs);
    host->failed = host->failed || !host->call(host->guest, task, runs.vectors * LANES, elapsed);
    if (!host->failed && task != BOCPD_DISTANCE)
        copy_block(model->n_stats, runs, hosts_block(model, 0, runs.vectors));
    return !host->failed;
}

static bool hosted_observe(const bocpd_model *model, const record *step, block runs, vec *factor,
                           vec *power) {
    double *row = model->host->record;
    const int size = window_size(model), inputs = model->width - model->dim - BOCPD_INPUTS;
    memcpy(row, step->x, size * sizeof *row);
    row[size] = step->weight;
    memcpy(row + size + 1, step->inputs, inputs * sizeof *row);
    const bool sound = ask_host(model, BOCPD_OBSERVE, runs, 0);
    for (int v = 0; v < runs.vectors; v++) {
        factor[v] = splat(1);
        power[v] = vmax(((vec *)model->host->table)[v] * LOG2_E, splat(-1e300));
    }
    return sound;
}

static void hosted_advance(const bocpd_model *model, block runs, double elapsed) {
    if (model->constants[0]) ask_host(model, BOCPD_ADVANCE, runs, elapsed);
}

static void hosted_distance(const bocpd_model *model, block a, block b, vec *out) {
    copy_block(model->n_stats, hosts_block(model, 1, a.vectors), b);
    const bool sound = ask_host(model, BOCPD_DISTANCE, a, 0);
    for (int v = 0; v < a.vectors; v++) out[v] = sound ? ((vec *)model->host->table)[v] : splat(0);
}

static void hosted_merge(const bocpd_model *model, block a, block b, const vec *share) {
    copy_block(model->n_stats, hosts_block(model, 1, a.vectors), b);
    memcpy(model->host->table, share, a.vectors * sizeof(vec));
    ask_host(model, BOCPD_MERGE, a, 0);
}

static const pair hosted = {
    "hosted", NULL, hosted_observe, hosted_advance, hosted_distance, hosted_merge,
};
