#include "explain/subject.h"

#include "score/score.h"
#include "table/canonical.h"

#include <float.h>

enum {
    ROWS_IN_TASK = 1024
};

static hbk_status canonical_copies(const char *const *texts, size_t count, hbk_arena *arena,
                                   const char *const **copies, hbk_error *error) {
    const char **made;
    HBK_TRY(HBK_NEW(arena, made, count, error));
    for (size_t i = 0; i < count; i++) {
        if (!texts || !texts[i])
            return HBK_FAIL(error, HBK_BAD_USAGE, "a level or class of the black box has no name");
        hbk_level_buffer buffer;
        const hbk_text text = hbk_canonical(hbk_text_of(texts[i]), &buffer);
        if (!(made[i] = hbk_arena_text(arena, text.bytes, text.length)))
            return HBK_OUT_OF_MEMORY(error);
    }
    *copies = made;
    return HBK_OK;
}

hbk_status hbk_black_box_outline(const hbk_black_box *box, hbk_arena *arena,
                                 const hbk_model **outline, hbk_error *error) {
    if (!box->score || !box->columns || !box->column_count || box->column_count > HBK_MOST_FEATURES)
        return HBK_FAIL(error, HBK_BAD_USAGE, "a black box needs columns and a function to call");
    if (box->class_count == 1 || box->class_count > HBK_MOST_CLASSES)
        return HBK_FAIL(error, HBK_BAD_USAGE, "a black box has no classes, or from 2 to %d",
                        HBK_MOST_CLASSES);
    hbk_model *model;
    hbk_plain_column *columns;
    HBK_TRY(HBK_NEW(arena, model, 1, error));
    HBK_TRY(HBK_NEW(arena, columns, box->column_count, error));
    for (size_t i = 0; i < box->column_count; i++) {
        const hbk_black_box_column *given = &box->columns[i];
        if (!given->name)
            return HBK_FAIL(error, HBK_BAD_USAGE, "column %zu of the black box has no name", i + 1);
        columns[i] = (hbk_plain_column){
            given->name, given->level_count ? HBK_FEATURE_CATEGORY : HBK_FEATURE_NUMBER,
            given->level_count};
        HBK_TRY(
            canonical_copies(given->levels, given->level_count, arena, &columns[i].levels, error));
    }
    model->class_count = box->class_count;
    model->task = box->class_count > 2 ? HBK_MULTICLASS
                  : box->class_count   ? HBK_BINARY
                                       : HBK_REGRESSION;
    model->predictor.outputs = hbk_task_outputs(model->task, model->class_count);
    *outline = model;
    HBK_TRY(canonical_copies(box->classes, box->class_count, arena, &model->classes, error));
    return hbk_featurizer_plain(columns, box->column_count, arena, &model->featurizer, error);
}

hbk_status hbk_subject_new(const hbk_job *job, const hbk_model *model, const hbk_black_box *box,
                           hbk_scale scale, hbk_subject *subject, hbk_error *error) {
    *subject = (hbk_subject){
        job, model, box, scale, model->featurizer.input_count, model->predictor.outputs};
    return HBK_NEW(job->arena, subject->texts, subject->inputs, error);
}

hbk_status hbk_subject_cells(const hbk_subject *subject, const hbk_table *inputs, hbk_arena *arena,
                             double **cells, hbk_error *error) {
    HBK_TRY(HBK_NEW_UNSET(arena, *cells, inputs->rows * subject->inputs, error));
    double *cell = *cells;
    for (size_t row = 0; row < inputs->rows; row++) {
        for (size_t i = 0; i < subject->inputs; i++) {
            const hbk_column *column = &inputs->columns[i];
            if (subject->model->featurizer.inputs[i].type != HBK_TEXT) {
                *cell++ = hbk_feature_at(column, row);
                continue;
            }
            int32_t code;
            HBK_TRY(hbk_dictionary_add(&subject->texts[i], subject->job->arena,
                                       hbk_text_at(column, row), &code, error));
            *cell++ = code;
        }
    }
    return HBK_OK;
}

typedef struct task_run {
    hbk_subject_task *task;
    const void *shared;
} task_run;

static hbk_status run_task(void *shared, size_t index, size_t worker, hbk_error *error) {
    (void)worker;
    const task_run *run = shared;
    hbk_arena arena = {0};
    const hbk_status status = run->task(run->shared, index, &arena, error);
    hbk_arena_free(&arena);
    return status;
}

hbk_status hbk_subject_each(const hbk_subject *subject, size_t count, hbk_subject_task *task,
                            const void *shared, hbk_error *error) {
    task_run run = {task, shared};
    if (!subject->box)
        return hbk_parallel(subject->job->context, NULL, count, run_task, &run, error);
    for (size_t index = 0; index < count; index++) {
        HBK_TRY(hbk_progress(subject->job->context, "explaining", (double)index / count, error));
        HBK_TRY(run_task(&run, index, 0, error));
    }
    return HBK_OK;
}

/* Text becomes a category of the texts met, which the featurizer reads as it reads text. */
static hbk_status column_of_cells(const hbk_subject *subject, size_t i, const double *cells,
                                  size_t rows, hbk_arena *arena, hbk_column *column,
                                  hbk_error *error) {
    const hbk_input *input = &subject->model->featurizer.inputs[i];
    *column = (hbk_column){input->name, input->type};
    if (input->type == HBK_NUMBER || input->type == HBK_TIME) {
        HBK_TRY(HBK_NEW_UNSET(arena, column->numbers, rows, error));
        for (size_t row = 0; row < rows; row++)
            column->numbers[row] = cells[row * subject->inputs + i];
        return HBK_OK;
    }
    column->type = HBK_CATEGORY;
    column->levels = input->levels ? input->levels : &subject->texts[i];
    HBK_TRY(HBK_NEW_UNSET(arena, column->codes, rows, error));
    for (size_t row = 0; row < rows; row++) {
        const double cell = cells[row * subject->inputs + i];
        column->codes[row] = isnan(cell) ? HBK_MISSING_CODE : (int32_t)cell;
    }
    return HBK_OK;
}

typedef struct scoring {
    const hbk_subject *subject;
    const double *cells;
    size_t rows;
    double *scores;
} scoring;

static hbk_status score_part(const void *shared, size_t index, hbk_arena *arena, hbk_error *error) {
    const scoring *work = shared;
    const hbk_subject *subject = work->subject;
    const size_t start = index * ROWS_IN_TASK;
    hbk_table table = {HBK_MIN(ROWS_IN_TASK, work->rows - start), subject->inputs};
    HBK_TRY(HBK_NEW(arena, table.columns, subject->inputs, error));
    for (size_t i = 0; i < subject->inputs; i++)
        HBK_TRY(column_of_cells(subject, i, work->cells + start * subject->inputs, table.rows,
                                arena, &table.columns[i], error));
    return hbk_score_inputs(subject->job->context, subject->model, &table, subject->scale,
                            work->scores + start * subject->outputs, error);
}

static hbk_status ask_box(const hbk_subject *subject, const double *cells, size_t rows,
                          double *scores, hbk_error *error) {
    const hbk_black_box *box = subject->box;
    if (rows && !box->score(box->user, cells, rows, scores))
        return HBK_FAIL(error, HBK_CANCELLED, "the black box cancelled the call");
    for (size_t i = 0; i < rows * subject->outputs; i++)
        if (!isfinite(scores[i]) || (box->class_count && (scores[i] < 0 || scores[i] > 1)))
            return HBK_FAIL(error, HBK_BAD_DATA, "the black box gave %g, which is no %s", scores[i],
                            box->class_count ? "probability" : "finite number");
    return HBK_OK;
}

hbk_status hbk_subject_score(const hbk_subject *subject, const double *cells, size_t rows,
                             double *scores, hbk_error *error) {
    if (subject->box)
        return ask_box(subject, cells, rows, scores, error);
    const scoring work = {subject, cells, rows, scores};
    return hbk_subject_each(subject, (rows + ROWS_IN_TASK - 1) / ROWS_IN_TASK, score_part, &work,
                            error);
}

hbk_status hbk_subject_score_table(const hbk_subject *subject, const hbk_table *inputs,
                                   hbk_arena *arena, double **scores, hbk_error *error) {
    HBK_TRY(HBK_NEW_UNSET(arena, *scores, inputs->rows * subject->outputs, error));
    if (!subject->box)
        return hbk_score_inputs(subject->job->context, subject->model, inputs, subject->scale,
                                *scores, error);
    double *cells;
    HBK_TRY(hbk_subject_cells(subject, inputs, arena, &cells, error));
    HBK_TRY(ask_box(subject, cells, inputs->rows, *scores, error));
    hbk_arena_release(arena, cells);
    return HBK_OK;
}

double hbk_verdict_lead(hbk_verdict verdict, const double *scores, size_t outputs) {
    if (outputs == 1)
        return *scores - verdict.threshold;
    double rival = -DBL_MAX;
    for (size_t k = 0; k < outputs; k++)
        if (k != verdict.output)
            rival = fmax(rival, scores[k]);
    const double lead = scores[verdict.output] - rival;
    const bool loses_tie = lead == 0 && hbk_likeliest_class(scores, outputs) != (int)verdict.output;
    return loses_tie ? -DBL_MIN : lead;
}
