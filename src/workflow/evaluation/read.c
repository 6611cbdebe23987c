/* Reading a source into a ledger, with each model's predictions. */
#include "workflow/as_of.h"
#include "workflow/evaluation/evaluation.h"

#include <math.h>

enum {
    ROWS_TO_JUDGE_BY = 1 << 17
};

typedef struct reader {
    hbk_evaluation *evaluation;
    hbk_source *source;
    hbk_outcome_options outcome;
    hbk_label_rules rules;
    hbk_want *wants; /* the outcome's, then --by, then the contenders' */
    size_t want_count, by_column;
} reader;

static bool has_column(const hbk_source *source, const char *name) {
    size_t column;
    hbk_error absent;
    return hbk_source_find(source, name, &column, &absent) == HBK_OK;
}

/* Without --score or --model, looks for the columns that `predict` and `cv` write. */
static hbk_status find_scores(const reader *work, hbk_contender *contender, hbk_error *error) {
    const hbk_evaluation_options *options = work->evaluation->options;
    size_t chances = 0;
    for (size_t c = 0; c < work->source->column_count; c++)
        chances += strncmp(work->source->names[c], "p_", 2) == 0;
    if (has_column(work->source, "score"))
        contender->column = chances > 2 && has_column(work->source, "prediction") ? "p_*" : "score";
    else if (!(options->roles.propensity || options->roles.intended) || !isnan(options->threshold))
        return HBK_FAIL(error, HBK_BAD_USAGE,
                        "say what to evaluate, with --score COL or --model MODEL");
    else
        work->evaluation->score_is_live = true;
    return HBK_OK;
}

/* The first model that has classes names them, and the first that implies a task sets it. */
static hbk_status set_rules(reader *work, hbk_error *error) {
    hbk_evaluation *evaluation = work->evaluation;
    hbk_label_rules *rules = &work->rules;
    for (size_t m = 0; m < evaluation->model_count; m++) {
        const hbk_contender *contender = &evaluation->contenders[m];
        if (!rules->known_count && contender->class_count &&
            (contender->class_count == 2 || !rules->positive)) {
            rules->known = contender->classes;
            rules->known_count = contender->class_count;
        }
        if (rules->task == HBK_UNSET && contender->kind != HBK_SCORE_COLUMN)
            rules->task = contender->class_count > 2                    ? HBK_MULTICLASS
                          : contender->model && !contender->class_count ? HBK_REGRESSION
                                                                        : HBK_BINARY;
    }
    for (size_t m = 0; m < evaluation->model_count; m++)
        HBK_TRY(
            hbk_contender_align(&evaluation->contenders[m], rules, evaluation->job->arena, error));
    work->outcome.task = rules->task;
    return HBK_OK;
}

static hbk_status open_contenders(reader *work, hbk_error *error) {
    hbk_evaluation *evaluation = work->evaluation;
    hbk_contender *contenders = evaluation->contenders;
    if (!contenders[0].model && !contenders[0].column)
        HBK_TRY(find_scores(work, &contenders[0], error));
    hbk_want others[HBK_MOST_OUTCOME_WANTS + HBK_MOST_MODELS];
    size_t count = hbk_outcome_wants(&work->outcome, others);
    for (size_t m = 0; m < evaluation->model_count; m++)
        if (contenders[m].column && has_column(work->source, contenders[m].column))
            others[count++] = (hbk_want){contenders[m].column};
    for (size_t m = 0; m < evaluation->model_count; m++) {
        const int task = m && contenders[0].class_count > 2 && !work->rules.positive
                             ? HBK_MULTICLASS
                             : work->rules.task;
        HBK_TRY(hbk_contender_open(evaluation->job, work->source, task, others, count,
                                   &contenders[m], error));
    }
    return set_rules(work, error);
}

static hbk_status select_columns(reader *work, hbk_error *error) {
    hbk_evaluation *evaluation = work->evaluation;
    hbk_contender *contenders = evaluation->contenders;
    HBK_TRY(HBK_NEW(
        evaluation->job->arena, work->wants,
        HBK_MOST_OUTCOME_WANTS + 1 + contenders[0].want_count + contenders[1].want_count, error));
    work->want_count = work->by_column = hbk_outcome_wants(&work->outcome, work->wants);
    if (evaluation->options->by)
        work->wants[work->want_count++] = (hbk_want){evaluation->options->by, HBK_CATEGORY};
    for (size_t m = 0; m < evaluation->model_count; m++) {
        contenders[m].first_column = work->want_count;
        for (size_t i = 0; i < contenders[m].want_count; i++)
            work->wants[work->want_count++] = contenders[m].wants[i];
    }
    return hbk_source_select(work->source, work->wants, work->want_count, error);
}

/* Whether the labels so far are values rather than classes. Few whole numbers are classes only if
 * the predictions are whole too. */
static bool are_values(const reader *work, const hbk_dictionary *levels, bool whole_scores) {
    hbk_arena arena = {0};
    hbk_classes classes;
    hbk_error unclear;
    const bool values =
        work->rules.task == HBK_UNSET &&
        hbk_classes_find(levels, NULL, &work->rules, &arena, &classes, &unclear) == HBK_OK &&
        (classes.task == HBK_REGRESSION ||
         (classes.task == HBK_MULTICLASS && classes.numeric && !whole_scores));
    hbk_arena_free(&arena);
    return values;
}

static hbk_status start_ledger(const reader *work, hbk_error *error) {
    hbk_evaluation *evaluation = work->evaluation;
    const hbk_evaluation_options *options = evaluation->options;
    hbk_ledger *ledger = &evaluation->ledger;
    HBK_TRY(hbk_ledger_start(ledger, &work->outcome, work->source->origin, evaluation->job->arena,
                             error));
    ledger->spool.may_spill = true;
    ledger->block = options->block > 0 ? options->block : 0;
    ledger->spool.kept |= (options->by ? HBK_KEEP(slices) : 0) |
                          (options->block > 0 ? HBK_KEEP(clusters) : 0) |
                          (options->estimator == HBK_DOUBLY_ROBUST ? HBK_KEEP(expected) : 0);
    for (size_t m = 0; m < evaluation->model_count; m++)
        ledger->spool.kept |= hbk_guess_fields(m, evaluation->contenders[m].shared_classes != NULL);
    return HBK_OK;
}

static size_t fill_rows(void *state, const hbk_table *batch, size_t start, const hbk_rows *rows) {
    const reader *work = state;
    if (rows->slices)
        memcpy(rows->slices, batch->columns[work->by_column].codes + start,
               rows->count * sizeof *rows->slices);
    size_t unscored = 0;
    for (size_t m = 0; m < work->evaluation->model_count; m++)
        unscored += hbk_contender_fill(&work->evaluation->contenders[m], m, batch, start, rows);
    return unscored;
}

static hbk_status enter_batch(reader *work, const hbk_table *batch, hbk_error *error) {
    hbk_evaluation *evaluation = work->evaluation;
    const hbk_column *by = evaluation->options->by ? &batch->columns[work->by_column] : NULL;
    if (by && (evaluation->slice_levels = by->levels)->count > HBK_MOST_SLICES)
        return HBK_FAIL(error, HBK_BAD_DATA,
                        "%s, column '%s': --by takes at most %d different values",
                        work->source->origin, by->name, HBK_MOST_SLICES);
    for (size_t m = 0; m < evaluation->model_count; m++)
        HBK_TRY(hbk_contender_score(evaluation->job, &evaluation->contenders[m], batch,
                                    evaluation->roles.unlabelled, error));
    return hbk_ledger_enter(evaluation->job->context, &evaluation->ledger,
                            (hbk_ledger_batch){batch, 0, fill_rows, work}, error);
}

/* Labels are read as categories until they prove to be values, which no dictionary should hold. */
static hbk_status read_batches(reader *work, hbk_error *error) {
    const hbk_table *batch;
    HBK_TRY(select_columns(work, error));
    HBK_TRY(hbk_source_next(work->source, &batch, error));
    bool switching = batch && are_values(work, batch->columns[0].levels, true);
    if (switching)
        work->rules.task = work->outcome.task = HBK_REGRESSION;
    HBK_TRY(start_ledger(work, error));
    for (; batch; switching = false) {
        HBK_TRY(enter_batch(work, batch, error));
        if (switching)
            HBK_TRY(select_columns(work, error));
        HBK_TRY(hbk_source_next(work->source, &batch, error));
    }
    return HBK_OK;
}

/* How far one column of scores is from being the one that the live decision was made on. */
typedef struct agreement {
    size_t model, stride;
    hbk_rows_visitor *visit;
    double lowest_blocked;
    size_t blocked, allowed_above;
} agreement;

/* Stretches from all over a chunk are enough to judge by. */
static hbk_status visit_stretches(void *state, const hbk_rows *rows, hbk_error *error) {
    agreement *found = state;
    for (size_t start = 0; start < rows->count; start += found->stride * HBK_MARKED_STRETCH) {
        const hbk_rows stretch = hbk_rows_from(rows, start, HBK_MARKED_STRETCH);
        HBK_TRY(found->visit(found, &stretch, error));
    }
    return HBK_OK;
}

static hbk_status find_lowest_blocked(void *state, const hbk_rows *rows, hbk_error *error) {
    (void)error;
    agreement *found = state;
    FOR_EACH_MARKED (i, rows, HBK_MEANT_TO_BLOCK) {
        const double propensity = rows->propensities ? rows->propensities[i] : 1;
        if (propensity == 0) /* a rule may block at any score */
            continue;
        found->blocked++;
        found->lowest_blocked =
            HBK_MIN(found->lowest_blocked, rows->models[found->model].scores[i]);
    }
    return HBK_OK;
}

static hbk_status count_allowed_above(void *state, const hbk_rows *rows, hbk_error *error) {
    (void)error;
    agreement *found = state;
    const double *scores = rows->models[found->model].scores, lowest = found->lowest_blocked;
    size_t above = 0;
    for (size_t i = 0; i < rows->count; i++)
        above += (scores[i] >= lowest) &
                 ((rows->marks[i] & (HBK_KEPT | HBK_MEANT_TO_BLOCK)) == HBK_KEPT);
    found->allowed_above += above;
    return HBK_OK;
}

/* In a comparison, strata are cut by the live score and never by a candidate's, which would bias
 * it. */
static hbk_status find_live_score(hbk_evaluation *evaluation, hbk_error *error) {
    hbk_ledger *ledger = &evaluation->ledger;
    size_t fewest = SIZE_MAX;
    for (size_t m = 0; m < evaluation->model_count; m++) {
        agreement found = {m, HBK_MIN(1 + ledger->spool.rows / ROWS_TO_JUDGE_BY, 16),
                           find_lowest_blocked, .lowest_blocked = INFINITY};
        if (evaluation->contenders[m].kind != HBK_SCORE_COLUMN)
            continue;
        HBK_TRY(hbk_spool_visit(&ledger->spool, visit_stretches, &found, error));
        found.visit = count_allowed_above;
        if (found.blocked)
            HBK_TRY(hbk_spool_visit(&ledger->spool, visit_stretches, &found, error));
        const bool agrees = found.allowed_above <= found.blocked / 4;
        evaluation->score_is_live |= m == 0 && agrees;
        if ((agrees || evaluation->model_count == 1) && found.allowed_above < fewest &&
            !ledger->options.logged_score) {
            fewest = found.allowed_above;
            ledger->live_score = m ? HBK_FIELD(models[1].scores) : HBK_FIELD(models[0].scores);
        }
    }
    return HBK_OK;
}

static hbk_status name_predicted_classes(hbk_evaluation *evaluation, hbk_error *error) {
    hbk_ledger *ledger = &evaluation->ledger;
    for (size_t m = 0; ledger->classes.task == HBK_MULTICLASS && m < evaluation->model_count; m++) {
        hbk_contender *contender = &evaluation->contenders[m];
        if (contender->class_count)
            continue;
        if (contender->kind == HBK_SCORE_COLUMN && !(ledger->classes.numeric && contender->whole))
            return HBK_FAIL(error, HBK_BAD_DATA,
                            "%s, column '%s': there are %zu classes and one score; name one with "
                            "--positive, or give each class's probability with --score 'p_*'",
                            ledger->origin, evaluation->roles.label, ledger->classes.count);
        contender->probabilities = false;
        HBK_TRY(hbk_contender_name_classes(contender, m, ledger, error));
    }
    return HBK_OK;
}

hbk_status hbk_evaluation_read(hbk_evaluation *evaluation, hbk_source *source, hbk_error *error) {
    const hbk_evaluation_options *options = evaluation->options;
    const hbk_roles *roles = &evaluation->roles;
    hbk_ledger *ledger = &evaluation->ledger;
    reader work = {
        .evaluation = evaluation,
        .source = source,
        .outcome = {.roles = roles,
                    .logged_score = options->logged_score,
                    .uncalibrated = options->estimator == HBK_IPW,
                    .measures_time = options->block > 0 || strcmp(options->period, "none") != 0},
        .rules = {.task = hbk_task_asked(options), .positive = roles->positive}};
    HBK_TRY(hbk_read_as_of(roles, &work.outcome.as_of, error));
    HBK_TRY(open_contenders(&work, error));
    HBK_TRY(read_batches(&work, error));
    if (ledger->levels && are_values(&work, ledger->levels, evaluation->contenders[0].whole))
        work.rules.task = HBK_REGRESSION;
    if (roles->propensity || roles->intended)
        HBK_TRY(find_live_score(evaluation, error));
    HBK_TRY(hbk_ledger_settle(ledger, &work.rules, evaluation->job->result, error));
    return name_predicted_classes(evaluation, error);
}
