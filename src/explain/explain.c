#include "explain/explain.h"

#include "base/sort.h"
#include "explain/reasons.h"
#include "report/cell.h"
#include "score/columns.h"
#include "score/score.h"
#include "table/canonical.h"

#include <math.h>
#include <stdio.h>

enum {
    USUAL_TOP = 3,
    MOST_SHOWN = 10 /* columns in the summary */
};

const hbk_option hbk_explain_options_declared[] = {
    {"method", HBK_OPTION_CHOICE, offsetof(hbk_explain_options, method), NULL,
     "shap: Shapley values, which add up to the score; missing: what the score would lose if a "
     "column were unknown",
     .fallback = "shap", .choices = HBK_CHOICES("shap", "missing")},
    {"top", HBK_OPTION_INTEGER, offsetof(hbk_explain_options, top), "K",
     "write each row's K largest effects (default 3)", .least = 1, .most = HBK_MOST_FEATURES},
    {"all", HBK_OPTION_FLAG, offsetof(hbk_explain_options, all), NULL,
     "write every column's effect, then the base"},
    {"raw", HBK_OPTION_FLAG, offsetof(hbk_explain_options, raw), NULL,
     "explain the margin, such as log-odds, in place of the probability"},
    {"class", HBK_OPTION_TEXT, offsetof(hbk_explain_options, class_name), "NAME",
     "of many classes, explain this one in place of each row's likeliest"},
    {0},
};

typedef struct explain_run {
    const hbk_job *job;
    const hbk_model *model;
    hbk_question question;
    hbk_explainer *explainer;
    size_t top; /* 0 for every input */
    hbk_dictionary names, classes;

    double *sizes;     /* for each input, the sum of the sizes of its effects */
    char example[600]; /* the first row, in words */
} explain_run;

/* `reasons` are as `hbk_top_reasons` makes them. */
static void describe_first_row(explain_run *run, const hbk_explanation *explanation,
                               const hbk_column *reasons) {
    char *end = run->example + sizeof run->example, *at = run->example;
    at += snprintf(at, (size_t)(end - at), "The first row scores %.20s, against a base of %.20s",
                   hbk_readable(*explanation->scores).text, hbk_readable(*explanation->bases).text);
    for (size_t i = 0; i < HBK_MIN(run->top, USUAL_TOP); i++, reasons += HBK_REASON_COLUMNS) {
        const double effect = *reasons[2].numbers;
        if (effect != 0)
            at += snprintf(at, (size_t)(end - at), "%s %.*s = %.*s %s %.20s", i ? ";" : ":",
                           HBK_QUOTE(hbk_text_at(&reasons[0], 0)),
                           HBK_QUOTE(hbk_text_at(&reasons[1], 0)),
                           effect > 0 ? "adds" : "takes off", hbk_readable(fabs(effect)).text);
    }
}

static hbk_column class_column(const explain_run *run, const char *name,
                               const hbk_explanation *explanation) {
    return (hbk_column){name, HBK_CATEGORY, .codes = explanation->outputs, .levels = &run->classes};
}

static hbk_status lay_out_reasons(explain_run *run, const hbk_table *inputs,
                                  const hbk_explanation *explanation, hbk_arena *arena,
                                  hbk_table *answers, hbk_error *error) {
    HBK_TRY(HBK_NEW(arena, answers->columns, 4 + run->top * HBK_REASON_COLUMNS, error));
    hbk_column *column = answers->columns;
    if (run->model->task == HBK_MULTICLASS)
        *column++ = class_column(run, "class", explanation);
    *column++ = (hbk_column){"score", HBK_NUMBER, .numbers = explanation->scores};
    *column++ = (hbk_column){"base", HBK_NUMBER, .numbers = explanation->bases};
    HBK_TRY(
        hbk_top_reasons(inputs, &run->names, explanation->effects, run->top, arena, column, error));
    if (inputs->rows && !run->example[0])
        describe_first_row(run, explanation, column);
    /* The sum of the other effects means something only where effects add up. */
    answers->column_count = (size_t)(column - answers->columns) + run->top * HBK_REASON_COLUMNS +
                            (run->question.method == HBK_EXPLAIN_SHAP);
    return HBK_OK;
}

/* `name`, with as many underscores after it as set it apart from every input's. */
static hbk_status unused_name(const explain_run *run, const char **name, hbk_arena *arena,
                              hbk_error *error) {
    while (hbk_dictionary_find(&run->names, hbk_text_of(*name)) >= 0)
        if (!(*name = hbk_arena_format(arena, "%s_", *name)))
            return HBK_OUT_OF_MEMORY(error);
    return HBK_OK;
}

static hbk_status lay_out_all(const explain_run *run, const hbk_explanation *explanation,
                              hbk_arena *arena, hbk_table *answers, hbk_error *error) {
    const hbk_featurizer *featurizer = &run->model->featurizer;
    HBK_TRY(HBK_NEW(arena, answers->columns, featurizer->input_count + 2, error));
    hbk_column *column = answers->columns;
    if (run->model->task == HBK_MULTICLASS) {
        *column = class_column(run, "class", explanation);
        HBK_TRY(unused_name(run, &column++->name, arena, error));
    }
    for (size_t i = 0; i < featurizer->input_count; i++)
        *column++ = (hbk_column){featurizer->inputs[i].name, HBK_NUMBER,
                                 .numbers = explanation->effects + i * answers->rows};
    *column = (hbk_column){"base", HBK_NUMBER, .numbers = explanation->bases};
    answers->column_count = (size_t)(column - answers->columns) + 1;
    return unused_name(run, &column->name, arena, error);
}

static hbk_status explain_batch(void *shared, const hbk_table *inputs, hbk_arena *arena,
                                hbk_table *answers, hbk_error *error) {
    explain_run *run = shared;
    hbk_explanation explanation;
    HBK_TRY(hbk_explain(run->job->context, run->explainer, inputs, arena, &explanation, error));
    for (size_t i = 0; i < run->names.count; i++) {
        double sum = run->sizes[i];
        for (size_t row = 0; row < inputs->rows; row++)
            sum += fabs(explanation.effects[i * inputs->rows + row]);
        run->sizes[i] = sum;
    }
    *answers = (hbk_table){.rows = inputs->rows};
    return run->top ? lay_out_reasons(run, inputs, &explanation, arena, answers, error)
                    : lay_out_all(run, &explanation, arena, answers, error);
}

static hbk_status choose_output(explain_run *run, const char *class_name, hbk_error *error) {
    const bool multiclass = run->model->task == HBK_MULTICLASS;
    run->question.output = multiclass ? HBK_LIKELIEST_CLASS : 0;
    if (!class_name)
        return HBK_OK;
    if (!multiclass)
        return HBK_FAIL(error, HBK_BAD_USAGE, "--class needs a model of more than two classes");
    hbk_level_buffer buffer;
    run->question.output =
        hbk_dictionary_find(&run->classes, hbk_canonical(hbk_text_of(class_name), &buffer));
    if (run->question.output < 0)
        return HBK_FAIL(error, HBK_BAD_USAGE,
                        "--class: the model has no class '%s'; its first two are '%s' and '%s'",
                        class_name, run->model->classes[0], run->model->classes[1]);
    return HBK_OK;
}

/* It is a finding so that it reaches people whose rows go to the terminal. */
static void put_guide(const explain_run *run, hbk_result *result) {
    const hbk_model *model = run->model;
    const char *unit = hbk_scale_unit(model, run->question.scale);
    const bool by_shap = run->question.method == HBK_EXPLAIN_SHAP;
    const int32_t named = model->task == HBK_BINARY ? 1 : run->question.output;
    char subject[200];
    if (model->task == HBK_REGRESSION)
        snprintf(subject, sizeof subject, "the predicted %s", unit);
    else if (named == HBK_LIKELIEST_CLASS)
        snprintf(subject, sizeof subject, "the %s of each row's likeliest class", unit);
    else
        snprintf(subject, sizeof subject, "the %s of '%.100s'", unit, model->classes[named]);
    hbk_finding(result, "scale", HBK_NOTE, NULL, "effects are changes in %s. %s.%s%s%s", subject,
                by_shap ? "The base is the score with nothing known, and a row's effects add up "
                          "to the rest"
                        : "Each is the score, less what it would be with that column unknown",
                run->example[0] ? " " : "", run->example, run->example[0] ? "." : "");
    hbk_detail(hbk_put_text(&result->root, "method", by_shap ? "shap" : "missing"));
    hbk_detail(hbk_put_text(&result->root, "scale", unit));
}

static hbk_status put_summary(const explain_run *run, hbk_result *result, hbk_error *error) {
    const double rows = hbk_result_number(result, "rows");
    const size_t count = run->names.count;
    uint32_t *order;
    HBK_TRY(HBK_NEW(run->job->arena, order, count, error));
    HBK_TRY(hbk_order_by(run->sizes, count, order, error));
    hbk_summarise(result, "Explained %s row%s.", hbk_readable(rows).text, rows == 1 ? "" : "s");
    hbk_value *table = hbk_caption(hbk_put_array(&result->root, "effects"),
                                   "The columns that move the score most");
    for (size_t rank = 0; rows && rank < count; rank++) {
        const uint32_t input = order[count - 1 - rank];
        hbk_value *entry = hbk_put_object(table, NULL);
        hbk_put_text(entry, "column", run->model->featurizer.inputs[input].name);
        hbk_caption(hbk_put_number(entry, "mean_size", run->sizes[input] / rows),
                    "mean size of effect");
        if (rank >= MOST_SHOWN)
            hbk_detail(entry);
    }
    return HBK_OK;
}

static hbk_status list_names(explain_run *run, hbk_error *error) {
    const hbk_model *model = run->model;
    hbk_arena *arena = run->job->arena;
    for (size_t i = 0; i < model->featurizer.input_count; i++) {
        const char *name = model->featurizer.inputs[i].name;
        int32_t code;
        HBK_TRY(hbk_dictionary_add(&run->names, arena, hbk_text_of(name), &code, error));
        if (run->names.count == i)
            return HBK_FAIL(error, HBK_BAD_DATA, "the model has two columns named '%s'", name);
    }
    return hbk_class_levels(model->classes, model->class_count, arena, &run->classes, error);
}

hbk_status hbk_explain_rows(const hbk_job *job, const hbk_row_task *task,
                            const hbk_explain_options *options, hbk_error *error) {
    if (options->all && options->top != HBK_UNSET)
        return HBK_FAIL(error, HBK_BAD_USAGE, "give --all or --top, not both");
    const size_t input_count = task->model->featurizer.input_count;
    const size_t top = options->top == HBK_UNSET ? USUAL_TOP : (size_t)options->top;
    explain_run run = {.job = job,
                       .model = task->model,
                       .question = {(hbk_explain_method)options->method,
                                    options->raw ? HBK_SCALE_MARGIN : HBK_SCALE_SCORE},
                       .top = options->all ? 0 : HBK_MIN(top, input_count)};
    HBK_TRY(list_names(&run, error));
    HBK_TRY(choose_output(&run, options->class_name, error));
    HBK_TRY(HBK_NEW(job->arena, run.sizes, input_count, error));
    HBK_TRY(hbk_explainer_new(run.model, run.question, job->arena, &run.explainer, error));
    HBK_TRY(hbk_answer_rows(job, task, "explaining", explain_batch, &run, error));
    put_guide(&run, job->result);
    return put_summary(&run, job->result, error);
}
