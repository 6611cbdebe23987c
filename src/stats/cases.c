#include "stats/cases.h"

#include <math.h>

typedef struct reader {
    const hbk_trial *trial;
    hbk_weighing weighing;
    hbk_cases_visitor *visit;
    char *states;
    size_t state_size, shares;
    const hbk_rows *chunk;
} reader;

static void weigh_traffic(const hbk_trial *trial, hbk_cases *cases) {
    const hbk_rows *rows = &cases->rows;

    memset(cases->targets, 0, sizeof cases->targets);
    FOR_EACH_MARKED (i, rows, HBK_BY_CHANCE) {
        const bool stands = rows->marks[i] & (HBK_ANCHOR | HBK_LET_THROUGH);
        for (size_t measure = 0; measure < trial->measures; measure++)
            cases->masses[measure][i] *= stands ? hbk_copies_at(trial, rows, i) : 0;
    }
}

static void weigh_outcomes(const hbk_trial *trial, hbk_cases *cases) {
    const hbk_rows *rows = &cases->rows;

    FOR_EACH_MARKED (i, rows, HBK_BY_CHANCE) {
        for (size_t measure = 0; rows->marks[i] & HBK_LABELLED && measure < trial->measures;
             measure++)
            cases->masses[measure][i] *= hbk_odds_at(&trial->strata, rows, measure, i);
    }
}

/* Gives each anchor the share of itself that has `label`: the outcome model's, corrected by the
 * model's error where the outcome was seen (Dudik, Langford and Li 2011). */
static void share_anchors(const hbk_trial *trial, int label, hbk_cases *cases) {
    const hbk_rows *rows = &cases->rows;
    FOR_EACH_MARKED (i, rows, HBK_ANCHOR) {
        const double expected = rows->expected[i];
        const double miss =
            rows->marks[i] & HBK_LABELLED ? hbk_target_at(trial->ledger, rows, i) - expected : 0;
        cases->targets[i] = label;
        for (size_t measure = 0; measure < trial->measures; measure++) {
            const double positive = expected + miss * hbk_odds_at(&trial->strata, rows, measure, i);
            cases->masses[measure][i] =
                hbk_size_at(rows, measure, i) * (label ? positive : 1 - positive);
        }
    }
}

static hbk_status visit_block(const reader *work, void *state, hbk_cases *cases, hbk_error *error) {
    const hbk_trial *trial = work->trial;
    const bool traffic = work->weighing == HBK_WEIGH_TRAFFIC;
    cases->again = false;
    HBK_CHOOSE(hbk_context_isa(trial->context), hbk_read_cases)
    (trial, traffic ? HBK_KEPT : HBK_LABELLED, cases);
    if (traffic) {
        weigh_traffic(trial, cases);
        return work->visit(state, cases, error);
    }
    weigh_outcomes(trial, cases);
    if (trial->doubly_robust && !trial->strata.unexplored) {
        share_anchors(trial, 0, cases);
        HBK_TRY(work->visit(state, cases, error));
        memset(cases->masses, 0, sizeof cases->masses);
        share_anchors(trial, 1, cases);
        cases->again = true;
    }
    return work->visit(state, cases, error);
}

static hbk_status visit_share(void *shared, size_t share, size_t worker, hbk_error *error) {
    (void)worker;
    const reader *work = shared;
    const size_t count = work->chunk->count, end = count * (share + 1) / work->shares;
    hbk_cases cases;
    for (size_t start = count * share / work->shares; start < end; start += HBK_CASE_BLOCK) {
        cases.rows = hbk_rows_from(work->chunk, start, HBK_MIN(end - start, HBK_CASE_BLOCK));
        HBK_TRY(visit_block(work, work->states + share * work->state_size, &cases, error));
    }
    return HBK_OK;
}

static hbk_status visit_chunk(void *state, const hbk_rows *rows, hbk_error *error) {
    reader *work = state;
    work->chunk = rows;
    return hbk_parallel(work->trial->context, NULL, work->shares, visit_share, work, error);
}

hbk_status hbk_cases_share(const hbk_trial *trial, hbk_weighing weighing, hbk_cases_visitor *visit,
                           void *states, size_t state_size, size_t shares, hbk_error *error) {
    reader work = {trial, weighing, visit, states, state_size, shares};
    return hbk_spool_visit(&trial->ledger->spool, visit_chunk, &work, error);
}

void hbk_keep_chances(const double *chances, size_t count, int32_t truth,
                      const hbk_guesses *guesses, size_t row) {
    size_t likeliest = 0;
    double squares = 0;
    for (size_t k = 0; k < count; k++) {
        const double miss = chances[k] - ((int32_t)k == truth);
        squares += miss * miss;
        likeliest = chances[k] > chances[likeliest] ? k : likeliest;
    }
    const bool scored = !isnan(squares);
    guesses->scores[row] = scored ? chances[likeliest] : NAN;
    guesses->classes[row] = (double)likeliest;
    guesses->chances[row] = scored && truth >= 0 ? chances[truth] : 1;
    guesses->squares[row] = scored ? squares : 0;
}

static hbk_status find_centre(void *state, const hbk_rows *rows, hbk_error *error) {
    (void)error;
    hbk_trial *trial = state;
    FOR_EACH_MARKED (i, rows, HBK_LABELLED) {
        trial->centre = hbk_target_at(trial->ledger, rows, i);
        break;
    }
    return HBK_OK;
}

hbk_status hbk_trial_start(const hbk_ledger *ledger, hbk_trial *trial, hbk_error *error) {
    trial->ledger = ledger;
    if (ledger->classes.task == HBK_REGRESSION)
        HBK_TRY(hbk_spool_visit(&ledger->spool, find_centre, trial, error));
    HBK_TRY(hbk_strata_cut(ledger, &trial->strata, error));
    trial->strata.calibrated &= !trial->doubly_robust; /* whose masses add up in any resample */
    return HBK_OK;
}
