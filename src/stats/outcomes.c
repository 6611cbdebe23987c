#include "stats/strata.h"

typedef struct weigher {
    const hbk_ledger *ledger;
    hbk_strata strata;
    double *targets, *weights[HBK_MOST_MEASURES];
    bool weighted;
} weigher;

static hbk_status weigh_rows(void *state, const hbk_rows *rows, hbk_error *error) {
    (void)error;
    weigher *work = state;
    for (size_t i = 0; i < rows->count; i++) {
        if (!(rows->marks[i] & HBK_LABELLED))
            continue;
        const bool by_chance = rows->marks[i] & HBK_BY_CHANCE;
        work->targets[rows->first + i] = hbk_target_at(work->ledger, rows, i);
        for (size_t measure = 0; measure < hbk_measure_count(work->ledger); measure++)
            work->weights[measure][rows->first + i] =
                hbk_size_at(rows, HBK_BY_COUNT, i) *
                (by_chance ? hbk_odds_at(&work->strata, rows, measure, i) : 1);
        work->weighted |= work->weights[HBK_BY_COUNT][rows->first + i] != 1;
    }
    return HBK_OK;
}

static void point_at_columns(const hbk_outcome_options *options, const hbk_column *columns,
                             hbk_outcomes *outcomes) {
    hbk_want wants[HBK_MOST_OUTCOME_WANTS];
    const size_t count = hbk_outcome_wants(options, wants);
    for (size_t i = 0; i < count; i++) {
        if (wants[i].type == HBK_KEY && wants[i].name == options->roles->group)
            outcomes->groups = columns[i].keys;
        if (wants[i].type == HBK_KEY && wants[i].name == options->roles->draw)
            outcomes->draws = columns[i].keys;
        if (wants[i].type == HBK_TIME)
            outcomes->times = columns[i].numbers;
    }
}

hbk_status hbk_outcomes_resolve(const hbk_job *job, const hbk_outcome_options *options,
                                const hbk_table *table, size_t first_column, hbk_outcomes *outcomes,
                                hbk_error *error) {
    hbk_ledger *ledger;
    HBK_TRY(HBK_NEW(job->arena, ledger, 1, error));
    HBK_TRY(hbk_ledger_start(ledger, options, table->origin, job->arena, error));
    HBK_TRY(hbk_spool_reserve(&ledger->spool, table->rows, error));
    HBK_TRY(hbk_ledger_enter(job->context, ledger, (hbk_ledger_batch){table, first_column}, error));
    const hbk_label_rules rules = {options->task, options->roles->positive, options->known,
                                   options->known_count, options->one_class_allowed};
    HBK_TRY(hbk_ledger_settle(ledger, &rules, job->result, error));

    weigher work = {.ledger = ledger};
    HBK_TRY(hbk_strata_cut(ledger, &work.strata, error));
    HBK_TRY(HBK_NEW(job->arena, work.targets, table->rows, error));
    for (size_t measure = 0; measure < hbk_measure_count(ledger); measure++)
        HBK_TRY(HBK_NEW(job->arena, work.weights[measure], table->rows, error));
    HBK_TRY(hbk_spool_visit(&ledger->spool, weigh_rows, &work, error));
    *outcomes = (hbk_outcomes){.rows = table->rows,
                               .seen = ledger->census.seen,
                               .classes = ledger->classes,
                               .targets = work.targets,
                               .weights = work.weights[HBK_BY_COUNT],
                               .amount_weights = work.weights[HBK_BY_AMOUNT],
                               .weighted = work.weighted,
                               .estimator = ledger->calibrated ? "calibrated" : "ipw",
                               .ledger = ledger};
    point_at_columns(options, table->columns + first_column, outcomes);
    return HBK_OK;
}
