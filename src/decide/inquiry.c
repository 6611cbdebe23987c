/* The requests that leave no trace in the log: scores and explanations. */
#include "decide/request.h"

#include "explain/explain.h"
#include "io/memory_source.h"

static void put_scores(const hbk_model *model, const double *scores, hbk_buffer *out) {
    if (model->task != HBK_MULTICLASS) {
        hbk_buffer_put(out, "{\"score\":");
        hbk_buffer_json_number(out, *scores);
        hbk_buffer_put(out, "}");
        return;
    }
    hbk_buffer_put(out, "{\"probabilities\":{");
    for (size_t i = 0; i < model->class_count; i++) {
        hbk_buffer_json_key(out, hbk_text_of(model->classes[i]));
        hbk_buffer_json_number(out, scores[i]);
    }
    hbk_buffer_put(out, "}}");
}

static hbk_status score_rows(hbk_setup *setup, hbk_request *request, hbk_error *error) {
    double *scores;
    HBK_TRY(HBK_NEW(&request->arena, scores, hbk_score_width(setup->live.model), error));
    for (size_t i = 0; i < request->count; i++) {
        HBK_TRY(hbk_within_row(request, i, hbk_take_row(setup, &request->rows[i], error), error));
        HBK_TRY(hbk_within_row(request, i, hbk_score_taken(&setup->live, scores, error), error));
        hbk_buffer_put(&request->answer, i ? "," : "");
        put_scores(setup->live.model, scores, &request->answer);
    }
    return HBK_OK;
}

hbk_status hbk_answer_scores(hbk_decider *decider, hbk_request *request, hbk_error *error) {
    pthread_mutex_lock(&decider->judging);
    const hbk_status status = score_rows(decider->setup, request, error);
    pthread_mutex_unlock(&decider->judging);
    return status;
}

/* The model's inputs, as a table of text. */
static hbk_status tabulate(hbk_setup *setup, hbk_request *request, hbk_table *table,
                           hbk_error *error) {
    const hbk_featurizer *featurizer = &setup->live.model->featurizer;
    const size_t rows = request->count;
    hbk_text *cells;
    *table = (hbk_table){rows, featurizer->input_count, .origin = "the request"};
    HBK_TRY(HBK_NEW(&request->arena, table->columns, table->column_count, error));
    HBK_TRY(HBK_NEW(&request->arena, cells, rows * table->column_count, error));
    for (size_t i = 0; i < rows; i++) {
        HBK_TRY(hbk_within_row(request, i, hbk_take_row(setup, &request->rows[i], error), error));
        HBK_TRY(hbk_within_row(request, i, hbk_gather_cells(&setup->live, error), error));
        for (size_t c = 0; c < table->column_count; c++)
            cells[c * rows + i] = setup->live.cells[c];
    }
    for (size_t c = 0; c < table->column_count; c++)
        HBK_TRY(hbk_column_of_texts(featurizer->inputs[c].name, cells + c * rows, rows,
                                    &request->arena, &table->columns[c], error));
    return HBK_OK;
}

/* Adds each row's cells, as members, to that row's own text. */
typedef struct json_sink {
    hbk_sink sink;
    hbk_buffer *next;
    size_t first_column;
} json_sink;

static hbk_status write_members(hbk_sink *sink, const hbk_table *batch, hbk_error *error) {
    json_sink *json = (json_sink *)sink;
    for (size_t row = 0; row < batch->rows; row++) {
        hbk_buffer *out = json->next++;
        for (size_t c = json->first_column; c < batch->column_count; c++) {
            const hbk_column *column = &batch->columns[c];
            hbk_buffer_json_key(out, hbk_text_of(column->name));
            if (column->type == HBK_NUMBER)
                hbk_buffer_json_number(out, hbk_number_at(column, row));
            else
                hbk_buffer_json_text(out, hbk_text_at(column, row));
        }
        HBK_TRY(hbk_buffer_check(out, error));
    }
    return HBK_OK;
}

static hbk_status explain_table(hbk_job job, const hbk_model *model, const hbk_table *table,
                                hbk_method method, hbk_buffer *members, hbk_error *error) {
    /* A rule's first column is the score, which the reasons have given. */
    json_sink json = {{.write = write_members}, members, method == HBK_METHOD_RULE};
    hbk_row_task task = {.model = model, .sink = &json.sink};
    hbk_explain_options options;
    hbk_options_reset(hbk_explain_options_declared, &options);
    options.method = (int)method;
    hbk_status status;
    HBK_TRY(hbk_result_new(&job.result, error));
    HBK_TRY_OR_CLEANUP(hbk_memory_source_open(&job, table, &task.source, error));
    status = hbk_explain_rows(&job, &task, &options, &(hbk_explain_extras){0}, error);
cleanup:
    hbk_source_close(task.source);
    hbk_result_free(job.result);
    return status;
}

static hbk_status explain_request(hbk_decider *decider, hbk_request *request, hbk_buffer *members,
                                  hbk_error *error) {
    const hbk_job job = {.context = decider->context, .arena = &request->arena};
    const hbk_model *model = decider->setup->live.model;
    hbk_table table;
    pthread_mutex_lock(&decider->judging);
    const hbk_status status = tabulate(decider->setup, request, &table, error);
    pthread_mutex_unlock(&decider->judging);
    HBK_TRY(status);
    HBK_TRY(explain_table(job, model, &table, HBK_METHOD_SHAP, members, error));
    return model->rules.rules ? explain_table(job, model, &table, HBK_METHOD_RULE, members, error)
                              : HBK_OK;
}

hbk_status hbk_answer_explanations(hbk_decider *decider, hbk_request *request, hbk_error *error) {
    hbk_buffer *members;
    HBK_TRY(HBK_NEW(&request->arena, members, request->count, error));
    pthread_mutex_lock(&decider->explaining);
    const hbk_status status = explain_request(decider, request, members, error);
    pthread_mutex_unlock(&decider->explaining);
    for (size_t row = 0; row < request->count; row++) {
        if (status == HBK_OK) {
            hbk_buffer_put(&request->answer, row ? ",{" : "{");
            hbk_buffer_add(&request->answer, (hbk_text){members[row].bytes, members[row].length});
            hbk_buffer_put(&request->answer, "}");
        }
        hbk_buffer_free(&members[row]);
    }
    return status == HBK_OK ? hbk_buffer_check(&request->answer, error) : status;
}
