#include "api/models.h"
#include "api/row_by_row.h"
#include "report/cell.h"
#include "score/columns.h"
#include "score/score.h"

#include <math.h>

typedef struct predict_options {
    hbk_row_options rows;
    bool raw;
    double threshold;
    hbk_read_options read;
} predict_options;

static const hbk_option declared[] = {
    {"Options", .offset = offsetof(predict_options, rows), .members = hbk_row_options_declared},
    {"raw", HBK_OPTION_FLAG, offsetof(predict_options, raw), NULL,
     "write margins, such as log-odds, in place of probabilities"},
    {"threshold", HBK_OPTION_NUMBER, offsetof(predict_options, threshold), "T",
     "of two classes, predict the positive one where its probability is at least T (default 0.5)",
     .most = 1},
    HBK_READING(predict_options),
    {0},
};

typedef struct prediction {
    hbk_context *context;
    const hbk_model *model;
    bool raw;
    hbk_score_layout layout;
} prediction;

static hbk_status predict_batch(void *shared, const hbk_table *inputs, hbk_arena *arena,
                                hbk_table *answers, hbk_error *error) {
    const prediction *work = shared;
    const size_t rows = inputs->rows, count = rows * work->model->predictor.outputs;
    double *scores, *margins = NULL;
    HBK_TRY(HBK_NEW_UNSET(arena, scores, count, error));
    HBK_TRY(hbk_score_inputs(work->context, work->model, inputs,
                             work->raw ? HBK_SCALE_MARGIN : HBK_SCALE_SCORE, scores, error));
    if (work->raw) {
        HBK_TRY(HBK_NEW_UNSET(arena, margins, count, error));
        memcpy(margins, scores, count * sizeof *scores);
        hbk_model_respond(work->model, rows, scores);
    }
    return hbk_score_columns(&work->layout, rows, scores, margins, arena, answers, error);
}

static void summarise(const prediction *work, hbk_result *result) {
    const hbk_model *model = work->model;
    const char *unit = hbk_scale_unit(model, work->raw ? HBK_SCALE_MARGIN : HBK_SCALE_SCORE);
    const double rows = hbk_result_number(result, "rows");
    hbk_detail(hbk_put_text(&result->root, "task", hbk_task_name(model->task)));
    hbk_detail(hbk_put_text(&result->root, "scale", unit));
    hbk_summarise(result, "Scored %s row%s.", hbk_readable(rows).text, rows == 1 ? "" : "s");
    if (model->task == HBK_BINARY) {
        hbk_detail(hbk_put_text(&result->root, "positive", model->classes[1]));
        hbk_summarise(result,
                      "'score' is the %s of '%s', and 'prediction' is '%s' from a probability of "
                      "%s up.",
                      unit, model->classes[1], model->classes[1],
                      hbk_readable(work->layout.threshold).text);
    } else if (model->task == HBK_MULTICLASS) {
        hbk_summarise(result, "'prediction' is the likeliest class, and 'score' is its %s.", unit);
    } else {
        hbk_summarise(result, "'score' is the predicted %s.", unit);
    }
}

static hbk_status run(hbk_call *call, const void *values, hbk_error *error) {
    const predict_options *options = values;
    hbk_row_task task;
    const hbk_model *model;
    HBK_TRY(hbk_open_model(call, &options->rows.model, &model, error));
    HBK_TRY(hbk_open_row_task(call, &options->rows, &options->read, model, &task, error));
    if (!isnan(options->threshold) && model->task != HBK_BINARY)
        return HBK_FAIL(error, HBK_BAD_USAGE, "--threshold needs a model of two classes");
    hbk_dictionary classes;
    HBK_TRY(hbk_class_levels(model->classes, model->class_count, call->job.arena, &classes, error));
    prediction work = {
        call->job.context,
        model,
        options->raw,
        {model->task, &classes, isnan(options->threshold) ? 0.5 : options->threshold}};
    HBK_TRY(hbk_answer_rows(&call->job, &task, (hbk_row_answers){"scoring", predict_batch, &work},
                            error));
    summarise(&work, call->job.result);
    return HBK_OK;
}

const hbk_operation hbk_predict_operation = {
    {"predict", "score each row with a model",
     "holdback predict churn.hbk customers.csv --keep customer_id -o scores.csv\n"
     "holdback predict churn.hbk customers.csv --raw",
     HBK_MAKES_ROWS},
    declared,
    sizeof(predict_options),
    run,
};
