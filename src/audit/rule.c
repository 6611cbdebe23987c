/* Boosted trees say which columns matter, and are then grown on the best two, and the best three.
 */
#include "audit/leakage.h"

#include "base/random.h"
#include "base/sort.h"
#include "learn/learner.h"

enum {
    MOST_TOGETHER = 3,
    MOST_CANDIDATES = 128,
    MOST_CLASSES = 10,
    HELD_OUT_EVERY = 4,
};

/* Rows to learn from, and rows to judge by. */
typedef struct halves {
    hbk_table tables[2];
    hbk_dataset data[2];
} halves;

static hbk_status take_half(const hbk_survey *survey, const hbk_table *candidates, bool held_out,
                            hbk_arena *arena, halves *both, hbk_error *error) {
    const hbk_probe *probe = &survey->probe;
    uint32_t *rows;
    double *targets, *weights;
    size_t count = 0;
    HBK_TRY(HBK_NEW_UNSET(arena, rows, probe->sample.count, error));
    HBK_TRY(HBK_NEW_UNSET(arena, targets, probe->sample.count, error));
    HBK_TRY(HBK_NEW_UNSET(arena, weights, probe->sample.count, error));
    hbk_random random = hbk_random_stream(0, "rule", 0);
    for (size_t i = 0; i < probe->sample.count; i++) {
        if ((hbk_random_below(&random, HELD_OUT_EVERY) == 0) != held_out)
            continue;
        rows[count] = probe->sample.rows[i];
        targets[count] = probe->targets[i];
        weights[count++] = probe->sample.weights[i];
    }
    both->data[held_out] = (hbk_dataset){&both->tables[held_out], targets, weights,
                                         survey->subject.data.task, probe->classes};
    return hbk_table_take(candidates, rows, count, arena, &both->tables[held_out], error);
}

/* By the Brier score of the held-out rows, as the strength of one column is. */
static double explained_by(const hbk_probe *probe, const hbk_dataset *held_out,
                           const hbk_boosted *boosted) {
    const size_t outputs = hbk_dataset_outputs(held_out), rows = held_out->features->rows;
    double *answers = boosted->validation_margins, error = 0, spread = 0;
    hbk_link_apply(boosted->link, outputs, rows, answers);
    for (size_t row = 0; row < rows; row++) {
        for (size_t output = 0; output < outputs; output++) {
            const size_t k = outputs == 1 ? 1 : output;
            const double truth = held_out->targets[row] == (double)k;
            error += held_out->weights[row] * pow(truth - answers[row * outputs + output], 2);
            spread += held_out->weights[row] * pow(truth - probe->shares[k], 2);
        }
    }
    return spread > 0 ? 1 - error / spread : 0;
}

static hbk_status grow(const hbk_job *job, const halves *both, hbk_boosted *boosted,
                       hbk_error *error) {
    hbk_boost_options options = hbk_learner_of(HBK_LEARNER_BOOST).boost;
    options.trees = 40;
    options.learning_rate = 0.5;
    options.patience = 5;
    options.split_share = 1;
    options.shrinkage = 3;
    return hbk_boost(job, &both->data[0], &options, &(hbk_boost_extras){&both->data[1]}, boosted,
                     error);
}

static hbk_status try_leaders(const hbk_job *job, const hbk_survey *survey,
                              hbk_surveyed *const *candidates, halves *both,
                              const hbk_boosted *on_all, hbk_error *error) {
    const size_t count = both->tables[0].column_count, most = HBK_MIN(count, MOST_TOGETHER);
    uint32_t order[MOST_CANDIDATES];
    hbk_surveyed *leaders[MOST_TOGETHER];
    hbk_column columns[2][MOST_TOGETHER];
    HBK_TRY(hbk_order_by(on_all->importance, count, order, error));
    for (size_t i = 0; i < most; i++) {
        leaders[i] = candidates[order[count - 1 - i]];
        for (size_t half = 0; half < 2; half++)
            columns[half][i] = both->tables[half].columns[order[count - 1 - i]];
    }
    for (size_t used = 2; used <= most; used++) {
        for (size_t half = 0; half < 2; half++)
            both->tables[half] = (hbk_table){both->tables[half].rows, used, columns[half]};
        hbk_boosted boosted;
        HBK_TRY(grow(job, both, &boosted, error));
        const double explained = explained_by(&survey->probe, &both->data[1], &boosted);
        if (explained < HBK_GIVES_AWAY)
            continue;
        const char *seen = hbk_arena_format(
            job->arena,
            "'%s'%s%s%s and '%s' together give the label away: they explain %.1f%% of '%s'",
            leaders[0]->column->name, used > 2 ? ", '" : "",
            used > 2 ? leaders[1]->column->name : "", used > 2 ? "'" : "",
            leaders[used - 1]->column->name, 100 * explained, survey->subject.label);
        return hbk_report_together(job, leaders, used, seen, error);
    }
    return HBK_OK;
}

hbk_status hbk_find_rule(const hbk_job *job, hbk_survey *survey, hbk_error *error) {
    hbk_surveyed *candidates[MOST_CANDIDATES];
    hbk_column columns[MOST_CANDIDATES];
    hbk_table table = {survey->subject.data.features->rows, 0, columns};
    for (size_t rank = 0; rank < survey->count && table.column_count < MOST_CANDIDATES; rank++) {
        hbk_surveyed *found = &survey->columns[survey->strongest[rank]];
        if (found->nature != HBK_ORDINARY || found->leaks ||
            (found->column->type != HBK_NUMBER && found->column->type != HBK_CATEGORY))
            continue;
        candidates[table.column_count] = found;
        columns[table.column_count++] = *found->column;
    }
    /* A few held-out rows are too easily all right by luck. */
    if (table.column_count < 2 || survey->probe.classes > MOST_CLASSES ||
        survey->probe.effective < 50 * HELD_OUT_EVERY)
        return HBK_OK;
    halves both;
    hbk_boosted on_all;
    for (int held_out = 0; held_out < 2; held_out++)
        HBK_TRY(take_half(survey, &table, held_out, job->arena, &both, error));
    HBK_TRY(grow(job, &both, &on_all, error));
    return try_leaders(job, survey, candidates, &both, &on_all, error);
}
