#include "stats/ranking.h"

#include "base/sort.h"
#include "stats/thinned.h"

#include <math.h>

enum {
    LOOK_AHEAD = 32,
    MOST_RANGES = 1 << 16
};

typedef struct ranker {
    const hbk_trial *trial;
    size_t model;
    hbk_weighing weighing;
    hbk_ranking *ranking;
    hbk_arena scratch;

    /* To rank every row. An item is an index into `masses`, doubled, plus the label. */
    uint64_t *keys;
    uint32_t *items;
    double *masses[HBK_MOST_MEASURES];
    size_t count;

    /* To rank by ranges of score, which start at `edges`, rising. */
    hbk_thinned samples[2];
    double *edges, *highest;
    size_t edge_count; /* a power of 2 */
} ranker;

static void add_flagged(ranker *work, const hbk_cases *cases) {
    if (work->weighing != HBK_WEIGH_TRAFFIC)
        return;
    double flagged = 0;
    for (size_t i = 0; i < cases->rows.count; i++)
        flagged += cases->masses[HBK_BY_COUNT][i] * (cases->sides[i] & 1);
    work->ranking->flagged += flagged;
}

static hbk_status new_steps(const ranker *work, size_t count, hbk_arena *arena, hbk_error *error) {
    HBK_TRY(HBK_NEW_UNSET(arena, work->ranking->scores, count, error));
    for (size_t measure = 0; measure < work->trial->measures; measure++)
        HBK_TRY(HBK_NEW(arena, work->ranking->pairs[measure], 2 * count, error));
    return HBK_OK;
}

static hbk_status collect_rows(void *state, const hbk_cases *cases, hbk_error *error) {
    (void)error;
    ranker *work = state;
    const double *scores = cases->rows.models[work->model].scores;
    const size_t measures = work->trial->measures;
    size_t count = work->count;
    for (size_t i = 0; i < cases->rows.count; i++) {
        work->keys[count] = ~hbk_sort_key(scores[i]);
        work->items[count] = (uint32_t)(2 * count) + (cases->targets[i] != 0);
        for (size_t measure = 0; measure < measures; measure++)
            work->masses[measure][count] = cases->masses[measure][i];
        count += cases->masses[HBK_BY_COUNT][i] != 0;
    }
    work->count = count;
    add_flagged(work, cases);
    return HBK_OK;
}

static void merge_ties(const ranker *work) {
    hbk_ranking *ranking = work->ranking;
    size_t steps = 0;
    for (size_t i = 0; i < work->count; i++) {
        steps += i == 0 || work->keys[i] != work->keys[i - 1];
        ranking->scores[steps - 1] = hbk_sort_key_value(~work->keys[i]);
        const uint32_t item = work->items[i],
                       later = work->items[HBK_MIN(i + LOOK_AHEAD, work->count - 1)];
        for (size_t measure = 0; measure < work->trial->measures; measure++) {
            __builtin_prefetch(&work->masses[measure][later / 2]);
            ranking->pairs[measure][2 * (steps - 1) + item % 2] += work->masses[measure][item / 2];
        }
    }
    ranking->count = steps;
}

static hbk_status rank_rows(ranker *work, hbk_arena *arena, hbk_error *error) {
    const hbk_trial *trial = work->trial;
    const size_t most = trial->ledger->spool.rows * (trial->doubly_robust ? 2 : 1) + 1;
    HBK_TRY(HBK_NEW_UNSET(&work->scratch, work->keys, most, error));
    HBK_TRY(HBK_NEW_UNSET(&work->scratch, work->items, most, error));
    for (size_t measure = 0; measure < trial->measures; measure++)
        HBK_TRY(HBK_NEW_UNSET(&work->scratch, work->masses[measure], most, error));
    HBK_TRY(hbk_cases_visit(trial, work->weighing, collect_rows, work, error));
    HBK_TRY(hbk_sort_keys(work->keys, work->items, work->count, error));
    HBK_TRY(new_steps(work, work->count, arena, error));
    merge_ties(work);
    return HBK_OK;
}

static hbk_status sample_scores(void *state, const hbk_cases *cases, hbk_error *error) {
    (void)error;
    ranker *work = state;
    const double *scores = cases->rows.models[work->model].scores;
    for (size_t i = 0; i < cases->rows.count; i++)
        if (cases->masses[HBK_BY_COUNT][i] != 0 &&
            hbk_thinned_wants(&work->samples[cases->targets[i] != 0]))
            hbk_thinned_add(&work->samples[cases->targets[i] != 0], scores[i], 1);
    return HBK_OK;
}

/* A score that was sampled twice is likely a large tie, and gets a range to itself. */
static hbk_status choose_edges(ranker *work, hbk_error *error) {
    work->edge_count = MOST_RANGES;
    HBK_TRY(HBK_NEW_UNSET(&work->scratch, work->edges, work->edge_count, error));
    double *edges = work->edges;
    size_t count = 0;
    for (size_t label = 0; label < 2; label++)
        for (size_t i = 0; i < work->samples[label].count; i++)
            edges[count++] = work->samples[label].values[i];
    HBK_TRY(hbk_sort_numbers(edges, count, error));
    for (size_t i = count; i-- > 1;)
        if (edges[i] == edges[i - 1])
            edges[i] = nextafter(edges[i], INFINITY);
    HBK_TRY(hbk_sort_numbers(edges, count, error));
    while (count < work->edge_count)
        edges[count++] = INFINITY;
    return HBK_OK;
}

static hbk_status fill_ranges(void *state, const hbk_cases *cases, hbk_error *error) {
    (void)error;
    ranker *work = state;
    hbk_ranking *ranking = work->ranking;
    const double *scores = cases->rows.models[work->model].scores, *edges = work->edges;
    const size_t count = cases->rows.count;
    uint32_t ranges[HBK_CASE_BLOCK] = {0};
    for (uint32_t step = (uint32_t)work->edge_count / 2; step; step /= 2)
        for (size_t i = 0; i < count; i++)
            ranges[i] += (uint32_t)(scores[i] >= edges[ranges[i] + step]) * step;
    for (size_t i = 0; i < count; i++) {
        if (cases->masses[HBK_BY_COUNT][i] == 0)
            continue;
        const size_t step = work->edge_count - 1 - ranges[i];
        ranking->scores[step] = HBK_MIN(ranking->scores[step], scores[i]);
        work->highest[step] = HBK_MAX(work->highest[step], scores[i]);
        for (size_t measure = 0; measure < work->trial->measures; measure++)
            ranking->pairs[measure][2 * step + (cases->targets[i] != 0)] +=
                cases->masses[measure][i];
    }
    add_flagged(work, cases);
    return HBK_OK;
}

static void drop_empty_ranges(const ranker *work) {
    hbk_ranking *ranking = work->ranking;
    for (size_t step = 0; step < work->edge_count; step++) {
        if (work->highest[step] < ranking->scores[step])
            continue;
        ranking->mixed[ranking->count] = work->highest[step] > ranking->scores[step];
        ranking->scores[ranking->count] = ranking->scores[step];
        for (size_t measure = 0; measure < work->trial->measures; measure++)
            memmove(ranking->pairs[measure] + 2 * ranking->count,
                    ranking->pairs[measure] + 2 * step, 2 * sizeof(double));
        ranking->count++;
    }
}

static hbk_status rank_ranges(ranker *work, hbk_arena *arena, hbk_error *error) {
    for (size_t label = 0; label < 2; label++)
        HBK_TRY(hbk_thinned_start(&work->samples[label], MOST_RANGES / 2, &work->scratch, error));
    HBK_TRY(hbk_cases_visit(work->trial, work->weighing, sample_scores, work, error));
    HBK_TRY(choose_edges(work, error));
    HBK_TRY(new_steps(work, work->edge_count, arena, error));
    HBK_TRY(HBK_NEW(arena, work->ranking->mixed, work->edge_count, error));
    HBK_TRY(HBK_NEW_UNSET(&work->scratch, work->highest, work->edge_count, error));
    for (size_t step = 0; step < work->edge_count; step++) {
        work->ranking->scores[step] = INFINITY;
        work->highest[step] = -INFINITY;
    }
    HBK_TRY(hbk_cases_visit(work->trial, work->weighing, fill_ranges, work, error));
    drop_empty_ranges(work);
    return HBK_OK;
}

hbk_status hbk_rank(const hbk_trial *trial, size_t model, hbk_weighing weighing, hbk_arena *arena,
                    hbk_ranking *ranking, hbk_error *error) {
    *ranking = (hbk_ranking){0};

    ranker work = {.trial = trial, .model = model, .weighing = weighing, .ranking = ranking};
    const hbk_status status = trial->ledger->spool.rows <= HBK_MOST_RANKED_ROWS
                                  ? rank_rows(&work, arena, error)
                                  : rank_ranges(&work, arena, error);
    hbk_arena_free(&work.scratch);
    return status;
}

hbk_rank_error hbk_ranking_error(const hbk_ranking *ranking, size_t measure) {
    hbk_rank_error most = {0};
    double negatives = 0, positives = 0;
    for (size_t step = 0; ranking->mixed && step < ranking->count; step++) {
        const double *pair = ranking->pairs[measure] + 2 * step;
        if (ranking->mixed[step] && pair[1] > 0) {
            const double best = (positives + pair[1]) / (positives + pair[1] + negatives);
            const double worst = positives > 0 ? positives / (positives + negatives + pair[0]) : 0;
            most.auc += fabs(pair[0]) * pair[1] / 2;
            most.average_precision += pair[1] * fabs(best - worst);
        }
        negatives += pair[0];
        positives += pair[1];
    }
    if (negatives > 0 && positives > 0)
        most =
            (hbk_rank_error){most.auc / negatives / positives, most.average_precision / positives};
    return most;
}
