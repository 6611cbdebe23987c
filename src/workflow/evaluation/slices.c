/* Each value of a column, and each period, is evaluated as a log of its own: its weights are
 * calibrated to its own blocked rows, at the whole log's thresholds. */
#include "base/number.h"
#include "workflow/evaluation/curves.h"
#include "workflow/evaluation/periods.h"
#include "workflow/evaluation/report.h"

#include <math.h>
#include <stdlib.h>

/* The rows with one code, or else in one span of time. */
typedef struct slice {
    const char *name; /* NULL for the rows without a value */
    int32_t code;
    double start, end;
    hbk_ledger ledger;
} slice;

static hbk_status copy_rows(void *state, const hbk_rows *rows, hbk_error *error) {
    slice *part = state;
    uint32_t chosen[HBK_CASE_BLOCK];
    for (size_t start = 0; start < rows->count; start += HBK_CASE_BLOCK) {
        const size_t end = HBK_MIN(start + HBK_CASE_BLOCK, rows->count);
        size_t count = 0;
        for (size_t i = start; i < end; i++) {
            const bool within = part->end > part->start
                                    ? (rows->times[i] >= part->start) & (rows->times[i] < part->end)
                                    : rows->slices[i] == part->code;
            chosen[count] = (uint32_t)i;
            count += within & rows->marks[i] & HBK_KEPT;
        }
        HBK_TRY(hbk_spool_copy(&part->ledger.spool, rows, chosen, count, error));
    }
    return HBK_OK;
}

static hbk_status assess_slice(const hbk_evaluation *evaluation, slice *part, const char *key,
                               hbk_value *table, hbk_error *error) {
    HBK_TRY(hbk_spool_visit(&evaluation->ledger.spool, copy_rows, part, error));
    if (!part->ledger.spool.rows)
        return HBK_OK;
    hbk_job job = *evaluation->job;
    job.arena = part->ledger.spool.arena;
    hbk_trial trial = evaluation->trial;
    hbk_request request = evaluation->request;
    memset(request.curves, 0, sizeof request.curves);
    request.slider = request.by_class = false;
    request.goal_count = 0;
    hbk_assessment *assessment;
    HBK_TRY(HBK_NEW_UNSET(job.arena, assessment, 1, error));
    HBK_TRY(hbk_trial_start(&part->ledger, &trial, error));
    HBK_TRY(hbk_assess(&job, &trial, &request, assessment, error));
    hbk_value *line = hbk_put_object(table, NULL);
    hbk_put_text(line, key, part->name);
    hbk_report_slice(evaluation, assessment, line);
    return HBK_OK;
}

static hbk_status evaluate_slice(const hbk_evaluation *evaluation, slice part, const char *key,
                                 hbk_value *table, hbk_error *error) {
    hbk_arena arena = {0};
    part.ledger = hbk_ledger_part(&evaluation->ledger, &arena);
    const hbk_status status = assess_slice(evaluation, &part, key, table, error);
    hbk_spool_close(&part.ledger.spool);
    hbk_arena_free(&arena);
    return status;
}

/* Numbers in their order, then text in that of its bytes. */
static int by_value(const void *left, const void *right) {
    const char *names[] = {*(const char *const *)left, *(const char *const *)right};
    double numbers[2];
    for (size_t i = 0; i < 2; i++)
        if (!hbk_parse_number(names[i], &numbers[i]))
            numbers[i] = INFINITY;
    return numbers[0] != numbers[1] ? (numbers[0] > numbers[1]) - (numbers[0] < numbers[1])
                                    : strcmp(names[0], names[1]);
}

static hbk_status evaluate_values(const hbk_evaluation *evaluation, hbk_error *error) {
    const hbk_dictionary *levels = evaluation->slice_levels;
    const char *names[HBK_MOST_SLICES + 1] = {0};
    for (size_t code = 0; code < levels->count; code++)
        names[code] = hbk_dictionary_level(levels, (int32_t)code).bytes;
    qsort(names, levels->count, sizeof *names, by_value);
    hbk_value *table = hbk_caption(hbk_put_array(&evaluation->job->result->root, "by"), "By %s",
                                   evaluation->options->by);
    for (size_t i = 0; i <= levels->count; i++) {
        const slice part = {.name = names[i],
                            .code = names[i] ? hbk_dictionary_find(levels, hbk_text_of(names[i]))
                                             : HBK_MISSING_CODE};
        HBK_TRY(evaluate_slice(evaluation, part, "value", table, error));
    }
    return HBK_OK;
}

static bool period_is(const hbk_evaluation_options *options, const char *word) {
    return strcmp(options->period, word) == 0;
}

hbk_status hbk_check_period(const hbk_evaluation_options *options, hbk_error *error) {
    if (period_is(options, "auto") || period_is(options, "none"))
        return HBK_OK;
    if (!options->roles.time)
        return HBK_FAIL(error, HBK_BAD_USAGE, "--period needs --time");
    return hbk_period_read(options->period, &(hbk_period){0}, error);
}

static hbk_status evaluate_periods(const hbk_evaluation *evaluation, hbk_error *error) {
    const double earliest = evaluation->ledger.times.least, latest = evaluation->ledger.times.most;
    hbk_period period;
    if (!period_is(evaluation->options, "auto"))
        HBK_TRY(hbk_period_read(evaluation->options->period, &period, error));
    else if (!hbk_period_choose(earliest, latest, &period))
        return HBK_OK;
    if (!(hbk_period_start(period, earliest, HBK_MOST_SLICES) > latest))
        return HBK_FAIL(
            error, HBK_BAD_DATA, "%s, column '%s': --period %s makes more than %d periods",
            evaluation->ledger.origin, evaluation->roles.time, period.name, HBK_MOST_SLICES);
    hbk_value *table =
        hbk_caption(hbk_put_array(&evaluation->job->result->root, "periods"), "By %s", period.name);
    for (int i = 0; hbk_period_start(period, earliest, i) <= latest; i++) {
        slice part = {.start = hbk_period_start(period, earliest, i),
                      .end = hbk_period_start(period, earliest, i + 1)};
        const hbk_cell label = hbk_period_label(period, part.start);
        part.name = label.text;
        if (part.end > part.start)
            HBK_TRY(evaluate_slice(evaluation, part, "start", table, error));
    }
    hbk_draw_periods(table);
    return HBK_OK;
}

hbk_status hbk_evaluate_slices(const hbk_evaluation *evaluation, hbk_error *error) {
    if (evaluation->slice_levels)
        HBK_TRY(evaluate_values(evaluation, error));
    if (evaluation->ledger.times.least > evaluation->ledger.times.most ||
        period_is(evaluation->options, "none"))
        return HBK_OK;
    return evaluate_periods(evaluation, error);
}
