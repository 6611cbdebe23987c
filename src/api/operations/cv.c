#include "api/inputs.h"
#include "api/outputs.h"
#include "score/columns.h"
#include "table/append.h"
#include "workflow/cross_validate.h"

typedef struct cv_arguments {
    hbk_argument data;
    const char *output, *fold_column;
    int64_t folds;
    hbk_list keep;
    hbk_learning_options learning;
    hbk_roles roles;
    hbk_read_options read;
} cv_arguments;

enum {
    USUAL_FOLDS = 5
};

#define FIELD(name) offsetof(cv_arguments, name)

static const hbk_option declared[] = {
    HBK_DATA(cv_arguments, "the table to learn from"),
    HBK_OUTPUT(cv_arguments, "FILE", "where to write each row's score from its own fold"),
    {"folds", HBK_OPTION_INTEGER, FIELD(folds), "K", "how many folds (default 5)", .least = 2,
     .most = HBK_MOST_FOLDS},
    {"fold-column", HBK_OPTION_TEXT, FIELD(fold_column), "COL", "take each row's fold from here"},
    {"keep", HBK_OPTION_LIST, FIELD(keep), "A,B",
     "columns to write beside the scores, besides those with a role"},
    HBK_LEARNING(cv_arguments),
    HBK_READING(cv_arguments),
    {0},
};

/* The columns to write beside the scores, so that `evaluate` can read the file as it is. */
static hbk_status want_kept(const cv_arguments *options, const hbk_source *source, hbk_want *wants,
                            size_t *count, hbk_error *error) {
    const hbk_roles *roles = &options->roles;
    const char *const with_role[] = {roles->id,         roles->time,
                                     roles->series,     roles->group,
                                     roles->draw,       roles->amount,
                                     roles->weight,     roles->intended,
                                     roles->propensity, hbk_observed_column(roles),
                                     roles->label};
    for (size_t i = 0; i < options->keep.count + HBK_COUNT(with_role); i++) {
        const char *name =
            i < options->keep.count ? options->keep.items[i] : with_role[i - options->keep.count];
        size_t column, earlier = 0;
        if (!name)
            continue;
        HBK_TRY(hbk_source_find(source, name, &column, error));
        wants[*count] = hbk_source_verbatim(source, column);
        while (wants[earlier].name != wants[*count].name)
            earlier++;
        *count += earlier == *count;
    }
    return HBK_OK;
}

static hbk_status write_scores(const hbk_job *job, const hbk_examples *examples,
                               const hbk_folds *folds, const hbk_held_out *outcomes,
                               size_t kept_count, hbk_sink *sink, hbk_error *error) {
    double *scores;
    hbk_column fold_names;
    HBK_TRY(hbk_out_of_fold(job, examples, folds, outcomes, &scores, &fold_names, error));
    const hbk_classes *classes = &examples->outcomes.classes;
    hbk_dictionary names = {0};
    hbk_table table = examples->extras, answers;
    table.column_count = kept_count;
    HBK_TRY(hbk_class_levels(classes->names, classes->count, job->arena, &names, error));
    HBK_TRY(hbk_score_columns(&(hbk_score_layout){classes->task, &names, 0.5}, table.rows, scores,
                              NULL, job->arena, &answers, error));
    HBK_TRY(hbk_table_append(&table, &fold_names, 1, job->arena, error));
    HBK_TRY(hbk_table_append(&table, answers.columns, answers.column_count, job->arena, error));
    return sink->write(sink, &table, error);
}

static hbk_status validate(const hbk_job *job, const cv_arguments *options, const hbk_plan *plan,
                           const hbk_examples *examples, size_t kept_count, hbk_sink *sink,
                           hbk_error *error) {
    hbk_folds folds;
    if (options->fold_column)
        HBK_TRY(hbk_folds_from_column(job, examples, &examples->extras.columns[kept_count], &folds,
                                      error));
    else
        HBK_TRY(hbk_folds_make(job, examples,
                               options->folds == HBK_UNSET ? USUAL_FOLDS : (size_t)options->folds,
                               &folds, error));
    hbk_held_out *outcomes;
    HBK_TRY(HBK_NEW(job->arena, outcomes, folds.count, error));
    HBK_TRY(hbk_cross_validate(job, examples, plan, &folds, outcomes, error));
    return sink ? write_scores(job, examples, &folds, outcomes, kept_count, sink, error) : HBK_OK;
}

static hbk_status run(hbk_call *call, const void *values, hbk_error *error) {
    const cv_arguments *options = values;
    const hbk_job *job = &call->job;
    if (options->fold_column && options->folds != HBK_UNSET)
        return HBK_FAIL(error, HBK_BAD_USAGE, "--folds and --fold-column exclude each other");
    hbk_plan plan;
    hbk_source *source;
    hbk_sink *sink;
    HBK_TRY(hbk_plan_make(&options->learning, &options->roles, job->arena, &plan, error));
    HBK_TRY(hbk_open_data(call, &options->data, &options->read, &source, error));
    HBK_TRY(hbk_open_rows(call, options->output, &sink, error));

    hbk_want *extras;
    size_t kept_count = 0;
    HBK_TRY(HBK_NEW(job->arena, extras, source->column_count + 1, error));
    if (sink)
        HBK_TRY(want_kept(options, source, extras, &kept_count, error));
    extras[kept_count] = (hbk_want){options->fold_column, HBK_CATEGORY};
    const hbk_examples_request request = {&options->roles, &options->learning, options->fold_column,
                                          extras, kept_count + (options->fold_column != NULL)};
    hbk_examples examples;
    hbk_status status = hbk_examples_read(job, &request, source, &examples, error);
    if (status == HBK_OK)
        status = validate(job, options, &plan, &examples, kept_count, sink, error);
    hbk_examples_close(&examples);
    return status;
}

const hbk_operation hbk_cv_operation = {
    {"cv", "test on each fold in turn, with a model that learnt from the others",
     "holdback cv customers.csv --label churn -o scores.csv\n"
     "holdback cv visits.csv --label diagnosis --group patient --folds 10\n"
     "holdback cv charges.csv --label fraud --time created --gap 60d",
     HBK_MAKES_RESULT},
    declared,
    sizeof(cv_arguments),
    run,
};
