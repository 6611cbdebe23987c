#include "stats/cases.h"

#include <math.h>

typedef struct reader {
    const hbk_trial *trial;
    hbk_weighing weighing;
    hbk_cases_visitor *visit;
    void *state;
    hbk_cases cases;
} reader;

/* Gives its own size to each row that has `mark`. */
static void weigh_plainly(const hbk_trial *trial, uint8_t mark, hbk_cases *cases) {
    const hbk_rows *rows = &cases->rows;
    const uint8_t *restrict marks = rows->marks;
    double *restrict masses = cases->masses[HBK_BY_COUNT];
    const size_t count = rows->count;
    for (size_t i = 0; i < count; i++)
        masses[i] = (int32_t)((marks[i] & mark) != 0);
    for (size_t i = 0; rows->weights && i < count; i++)
        masses[i] *= rows->weights[i];
    for (size_t i = 0; trial->measures > HBK_BY_AMOUNT && i < count; i++)
        cases->masses[HBK_BY_AMOUNT][i] = masses[i] * rows->amounts[i];
}

static void read_targets(const hbk_ledger *ledger, hbk_cases *cases) {
    const hbk_rows rows = cases->rows;
    const double *restrict targets = ledger->targets;
    if (rows.values)
        memcpy(cases->targets, rows.values, rows.count * sizeof *rows.values);
    for (size_t i = 0; !rows.values && i < rows.count; i++)
        cases->targets[i] = targets[rows.levels[i]];
}

static void take_sides(const hbk_trial *trial, size_t model, hbk_cases *cases) {
    const size_t count = cases->rows.count;
    hbk_guesses *guesses = &cases->rows.models[model];
    const uint8_t *restrict marks = cases->rows.marks, bit = (uint8_t)(1 << model);
    const double *restrict scores = guesses->scores, threshold = trial->decisions[model].threshold;
    uint8_t *restrict sides = cases->sides;
    if (hbk_trial_task(trial) == HBK_MULTICLASS) {
        if (!guesses->classes) /* a model without probabilities has its class for a score */
            guesses->classes = guesses->scores;
        for (size_t i = 0; i < count; i++)
            if (marks[i] & HBK_LABELLED && guesses->classes[i] == cases->targets[i])
                sides[i] |= bit;
    } else if (trial->decisions[model].live) {
        for (size_t i = 0; i < count; i++)
            sides[i] |= marks[i] & HBK_MEANT_TO_BLOCK ? bit : 0;
    } else if (hbk_trial_task(trial) == HBK_BINARY) {
        for (size_t i = 0; i < count; i++)
            sides[i] |= scores[i] >= threshold ? bit : 0;
    }
}

static void weigh_traffic(const hbk_trial *trial, hbk_cases *cases) {
    const hbk_rows *rows = &cases->rows;
    weigh_plainly(trial, HBK_KEPT, cases);
    memset(cases->targets, 0, sizeof cases->targets);
    FOR_EACH_MARKED(i, rows, HBK_BY_CHANCE) {
        const bool stands = rows->marks[i] & (HBK_ANCHOR | HBK_LET_THROUGH);
        for (size_t measure = 0; measure < trial->measures; measure++)
            cases->masses[measure][i] *= stands ? hbk_copies_at(trial, rows, i) : 0;
    }
}

static void weigh_outcomes(const hbk_trial *trial, hbk_cases *cases) {
    const hbk_rows *rows = &cases->rows;
    weigh_plainly(trial, HBK_LABELLED, cases);
    FOR_EACH_MARKED(i, rows, HBK_BY_CHANCE) {
        for (size_t measure = 0; rows->marks[i] & HBK_LABELLED && measure < trial->measures;
             measure++)
            cases->masses[measure][i] *= hbk_odds_at(&trial->strata, rows, measure, i);
    }
}

/* Gives each anchor the share of itself that has `label`: the outcome model's, corrected by the
 * model's error where the outcome was seen (Dudik, Langford and Li 2011). */
static void share_anchors(const hbk_trial *trial, int label, hbk_cases *cases) {
    const hbk_rows *rows = &cases->rows;
    FOR_EACH_MARKED(i, rows, HBK_ANCHOR) {
        double positive = rows->expected[i];
        if (rows->marks[i] & HBK_LABELLED)
            positive += (hbk_target_at(trial->ledger, rows, i) - positive) / rows->propensities[i];
        cases->targets[i] = label;
        for (size_t measure = 0; measure < trial->measures; measure++)
            cases->masses[measure][i] =
                hbk_size_at(rows, measure, i) * (label ? positive : 1 - positive);
    }
}

static hbk_status visit_block(reader *work, hbk_error *error) {
    const hbk_trial *trial = work->trial;
    hbk_cases *cases = &work->cases;
    cases->again = false;
    read_targets(trial->ledger, cases);
    memset(cases->sides, 0, sizeof cases->sides);
    for (size_t model = 0; model < trial->models; model++)
        take_sides(trial, model, cases);
    if (work->weighing == HBK_WEIGH_TRAFFIC) {
        weigh_traffic(trial, cases);
        return work->visit(work->state, cases, error);
    }
    weigh_outcomes(trial, cases);
    if (trial->doubly_robust && !trial->strata.unexplored) {
        share_anchors(trial, 0, cases);
        HBK_TRY(work->visit(work->state, cases, error));
        memset(cases->masses, 0, sizeof cases->masses);
        share_anchors(trial, 1, cases);
        cases->again = true;
    }
    return work->visit(work->state, cases, error);
}

static hbk_status visit_chunk(void *state, const hbk_rows *rows, hbk_error *error) {
    reader *work = state;
    for (size_t start = 0; start < rows->count; start += HBK_CASE_BLOCK) {
        work->cases.rows = hbk_rows_from(rows, start, HBK_CASE_BLOCK);
        HBK_TRY(visit_block(work, error));
    }
    return HBK_OK;
}

hbk_status hbk_cases_visit(const hbk_trial *trial, hbk_weighing weighing, hbk_cases_visitor *visit,
                           void *state, hbk_error *error) {
    reader work = {.trial = trial, .weighing = weighing, .visit = visit, .state = state};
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
    const size_t row = hbk_next_marked(rows, 0, HBK_LABELLED);
    if (row < rows->count)
        trial->centre = hbk_target_at(trial->ledger, rows, row);
    return HBK_OK;
}

hbk_status hbk_trial_start(const hbk_ledger *ledger, hbk_trial *trial, hbk_error *error) {
    trial->ledger = ledger;
    if (ledger->classes.task == HBK_REGRESSION)
        HBK_TRY(hbk_spool_visit(&ledger->spool, find_centre, trial, error));
    return hbk_strata_cut(ledger, &trial->strata, error);
}
