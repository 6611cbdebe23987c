#include "stats/strata.h"

#include "base/sort.h"
#include "stats/thinned.h"

#include <math.h>

enum {
    EXPECTED_IN_A_STRATUM = 10,
    MOST_SAMPLED = 4096
};

typedef struct cutter {
    const hbk_ledger *ledger;
    hbk_strata *strata;
    hbk_arena arena;
    hbk_thinned sample;

    /* What the anchors hold, and what those that were seen stand for. */
    double known[HBK_MOST_STRATA][HBK_MOST_MEASURES];
    double estimated[HBK_MOST_STRATA][HBK_MOST_MEASURES];
} cutter;

static hbk_status sample_anchors(void *state, const hbk_rows *rows, hbk_error *error) {
    (void)error;
    cutter *work = state;

    FOR_EACH_MARKED (i, rows, HBK_ANCHOR) {
        if (hbk_thinned_wants(&work->sample))
            hbk_thinned_add(&work->sample, hbk_anchor_key(work->ledger, rows, i),
                            work->ledger->complete ? rows->propensities[i] : 1);
    }
    return HBK_OK;
}

static hbk_status choose_cuts(cutter *work, hbk_error *error) {
    const hbk_thinned *sample = &work->sample;
    hbk_strata *strata = work->strata;
    uint32_t *order;
    HBK_TRY(HBK_NEW_UNSET(&work->arena, order, sample->count, error));
    HBK_TRY(hbk_order_by(sample->values, sample->count, order, error));

    double total = 0, below = 0, next = 1;
    for (size_t i = 0; i < sample->count; i++)
        total += sample->weights[i];
    const double wanted =
        fmin(floor(total * (double)sample->stride / EXPECTED_IN_A_STRATUM), HBK_MOST_STRATA);
    strata->count = 1;
    for (size_t i = 0; i < sample->count && next < wanted; below += sample->weights[order[i++]]) {
        const double key = sample->values[order[i]];
        if (i > 0 && below * wanted >= total * next && key > sample->values[order[i - 1]]) {
            strata->cuts[strata->count++ - 1] = key;
            next = fmax(next, floor(below * wanted / total)) + 1;
        }
    }
    return HBK_OK;
}

static hbk_status sum_anchors(void *state, const hbk_rows *rows, hbk_error *error) {
    (void)error;
    cutter *work = state;
    FOR_EACH_MARKED (i, rows, HBK_ANCHOR) {
        const size_t stratum = hbk_stratum_at(work->strata, rows, i);
        for (size_t measure = 0; measure < hbk_measure_count(work->ledger); measure++) {
            const double size = hbk_size_at(rows, measure, i);
            work->known[stratum][measure] += size;
            if (rows->marks[i] & HBK_LABELLED)
                work->estimated[stratum][measure] += size / rows->propensities[i];
        }
    }
    return HBK_OK;
}

static bool is_unseen(const cutter *work, size_t stratum) {
    return work->estimated[stratum][HBK_BY_COUNT] == 0 ||
           (work->estimated[stratum][HBK_BY_AMOUNT] == 0 &&
            work->known[stratum][HBK_BY_AMOUNT] > 0);
}

static void merge_with_next(cutter *work, size_t stratum) {
    hbk_strata *strata = work->strata;
    for (size_t measure = 0; measure < HBK_MOST_MEASURES; measure++) {
        work->known[stratum + 1][measure] += work->known[stratum][measure];
        work->estimated[stratum + 1][measure] += work->estimated[stratum][measure];
    }
    const size_t later = --strata->count - stratum;
    memmove(&work->known[stratum], &work->known[stratum + 1], later * sizeof work->known[0]);
    memmove(&work->estimated[stratum], &work->estimated[stratum + 1],
            later * sizeof work->known[0]);
    memmove(&strata->cuts[stratum], &strata->cuts[stratum + 1], later * sizeof strata->cuts[0]);
}

static void calibrate(cutter *work) {
    hbk_strata *strata = work->strata;
    for (size_t stratum = 0; stratum < strata->count && strata->count > 1;) {
        if (is_unseen(work, stratum))
            merge_with_next(work, stratum = HBK_MIN(stratum, strata->count - 2));
        else
            stratum++;
    }
    strata->unexplored = work->estimated[0][HBK_BY_COUNT] == 0;
    strata->calibrated = work->ledger->calibrated && !strata->unexplored;
    for (size_t stratum = 0; stratum < strata->count; stratum++) {
        for (size_t measure = 0; measure < HBK_MOST_MEASURES; measure++) {
            const double estimated = work->estimated[stratum][measure];
            strata->factors[stratum][measure] =
                strata->calibrated && estimated > 0 ? work->known[stratum][measure] / estimated : 1;
        }
    }
}

static hbk_status cut(cutter *work, hbk_error *error) {
    const hbk_spool *spool = &work->ledger->spool;
    HBK_TRY(hbk_thinned_start(&work->sample, MOST_SAMPLED, &work->arena, error));
    HBK_TRY(hbk_spool_visit(spool, sample_anchors, work, error));
    HBK_TRY(choose_cuts(work, error));
    HBK_TRY(hbk_spool_visit(spool, sum_anchors, work, error));
    calibrate(work);
    work->strata->unexplored &= work->sample.count > 0;
    return HBK_OK;
}

hbk_status hbk_strata_cut(const hbk_ledger *ledger, hbk_strata *strata, hbk_error *error) {
    *strata = (hbk_strata){.ledger = ledger};
    for (size_t i = 0; i < HBK_COUNT(strata->cuts); i++)
        strata->cuts[i] = INFINITY;
    if (!ledger->census.anchors)
        return HBK_OK;
    cutter work = {.ledger = ledger, .strata = strata};
    const hbk_status status = cut(&work, error);
    hbk_arena_free(&work.arena);
    return status;
}
