/* The outcome model of the doubly robust estimator. It learns only from what was known before the
 * draw (scores, propensity and amount): any other column might record what came of it. */
#include "crossfit/crossfit.h"
#include "workflow/evaluation/evaluation.h"

enum {
    FOLDS = 5,
    FEWEST_OF_A_CLASS = 2 * FOLDS,
    MOST_FEATURES = HBK_MOST_MODELS + 3
};

typedef struct fitter {
    const hbk_ledger *ledger;
    size_t fields[MOST_FEATURES];
    hbk_column columns[MOST_FEATURES];
    hbk_table features;
    double *targets, *seen, *answers;
    uint64_t *clusters;
    size_t counts[2];
    double masses[2];
} fitter;

static hbk_status gather_anchors(void *state, const hbk_rows *rows, hbk_error *error) {
    (void)error;
    fitter *work = state;
    FOR_EACH_MARKED (i, rows, HBK_ANCHOR) {
        const size_t row = work->features.rows++;
        for (size_t c = 0; c < work->features.column_count; c++)
            work->columns[c].numbers[row] = ((const double *)rows->fields[work->fields[c]])[i];
        work->clusters[row] = rows->clusters ? rows->clusters[i] : 0;
        if (rows->marks[i] & HBK_LABELLED) {
            work->seen[row] = 1;
            work->targets[row] = hbk_target_at(work->ledger, rows, i);
            work->counts[work->targets[row] != 0]++;
            work->masses[work->targets[row] != 0] += 1 / rows->propensities[i];
        }
    }
    return HBK_OK;
}

static hbk_status give_answers(void *state, const hbk_rows *rows, hbk_error *error) {
    (void)error;
    const double **next = state;
    FOR_EACH_MARKED (i, rows, HBK_ANCHOR) {
        rows->expected[i] = *(*next)++;
    }
    return HBK_OK;
}

static hbk_status make_room(fitter *work, hbk_arena *arena, hbk_error *error) {
    static const struct {
        const char *name;
        size_t field;
    } offered[MOST_FEATURES] = {{"score", HBK_FIELD(models[0].scores)},
                                {"against", HBK_FIELD(models[1].scores)},
                                {"logged", HBK_FIELD(logged)},
                                {"propensity", HBK_FIELD(propensities)},
                                {"amount", HBK_FIELD(amounts)}};
    const size_t rows = work->ledger->census.anchors;
    work->features = (hbk_table){.columns = work->columns, .origin = work->ledger->origin};
    for (size_t i = 0; i < MOST_FEATURES; i++) {
        if (!(work->ledger->spool.kept >> offered[i].field & 1))
            continue;
        const size_t c = work->features.column_count++;
        work->fields[c] = offered[i].field;
        work->columns[c] = (hbk_column){offered[i].name, HBK_NUMBER};
        HBK_TRY(HBK_NEW_UNSET(arena, work->columns[c].numbers, rows, error));
    }
    HBK_TRY(HBK_NEW(arena, work->targets, rows, error));
    HBK_TRY(HBK_NEW(arena, work->seen, rows, error));
    HBK_TRY(HBK_NEW(arena, work->answers, rows, error));
    return HBK_NEW(arena, work->clusters, rows, error);
}

static hbk_status fit(const hbk_job *job, hbk_ledger *ledger, hbk_error *error) {
    fitter work = {.ledger = ledger};
    HBK_TRY(make_room(&work, job->arena, error));
    HBK_TRY(hbk_spool_visit(&ledger->spool, gather_anchors, &work, error));
    if (HBK_MIN(work.counts[0], work.counts[1]) >= FEWEST_OF_A_CLASS) {
        const hbk_dataset data = {&work.features, work.targets, work.seen, HBK_BINARY, 2};
        const hbk_split_rules rules = {.groups = work.clusters};
        HBK_TRY(hbk_error_within(error,
                                 hbk_crossfit(job, &data, &rules, FOLDS, work.answers, error),
                                 "the outcome model of --estimator dr"));
    } else if (work.counts[0] + work.counts[1]) {
        for (size_t row = 0; row < work.features.rows; row++)
            work.answers[row] = work.masses[1] / (work.masses[0] + work.masses[1]);
        hbk_finding(job->result, "constant_outcome_model", HBK_NOTE, NULL,
                    "Too few rows were let through to learn from, so the outcome model is their "
                    "share of positives.");
    }
    const double *next = work.answers;
    return hbk_spool_edit(&ledger->spool, give_answers, &next, error);
}

hbk_status hbk_fit_outcome_model(hbk_evaluation *evaluation, hbk_error *error) {
    hbk_ledger *ledger = &evaluation->ledger;
    if (ledger->classes.task != HBK_BINARY)
        return HBK_FAIL(error, HBK_BAD_USAGE, "--estimator dr needs two classes");
    if (!ledger->complete || !ledger->census.anchors)
        return HBK_FAIL(error, HBK_BAD_DATA,
                        "%s holds no blocked rows with a --propensity, which --estimator dr needs",
                        ledger->origin);
    if (ledger->census.anchors > HBK_MOST_ROWS)
        return HBK_FAIL(error, HBK_BAD_DATA, "%s has too many blocked rows for --estimator dr",
                        ledger->origin);
    hbk_arena arena = {0};
    hbk_job job = *evaluation->job;
    job.arena = &arena;
    const hbk_status status = fit(&job, ledger, error);
    hbk_arena_free(&arena);
    return status;
}
