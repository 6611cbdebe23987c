#include "workflow/train.h"
#include "api/inputs.h"
#include "api/models.h"
#include "api/outputs.h"

typedef struct train_arguments {
    hbk_argument data;
    const char *output;
    hbk_train_options train;
    hbk_learning_options learning;
    hbk_roles roles;
    hbk_read_options read;
} train_arguments;

static const hbk_option declared[] = {
    HBK_DATA(train_arguments, "the table to learn from"),
    HBK_OUTPUT(train_arguments, "MODEL", "where to save the model"),
    HBK_LEARNING(train_arguments),
    {"Testing", .offset = offsetof(train_arguments, train), .members = hbk_train_options_declared},
    HBK_READING(train_arguments),
    {0},
};

static hbk_status run(hbk_call *call, const void *values, hbk_error *error) {
    const train_arguments *options = values;
    const hbk_job *job = &call->job;
    hbk_plan plan;
    hbk_source *source;
    hbk_file *file = NULL;
    HBK_TRY(hbk_plan_make(&options->learning, &options->roles, job->arena, &plan, error));
    HBK_TRY(hbk_open_data(call, &options->data, &options->read, &source, error));
    if (options->output)
        HBK_TRY(hbk_open_output(call, options->output, &file, error));

    hbk_status status;
    hbk_examples examples;
    hbk_model draft;
    const hbk_examples_request request = {&options->roles, &options->learning};
    HBK_TRY_OR_CLEANUP(hbk_examples_read(job, &request, source, &examples, error));
    HBK_TRY_OR_CLEANUP(hbk_train(job, &examples, &plan, &options->train, &draft, error));
    status = hbk_deliver_model(call, &draft, file, error);
cleanup:
    hbk_examples_close(&examples);
    return status;
}

const hbk_operation hbk_train_operation = {
    {"train", "learn a model from a table, and test it on rows that it has not seen",
     "holdback train customers.csv --label churn -o churn.hbk\n"
     "holdback train log.csv --label fraud --propensity p --time created -o fraud.hbk\n"
     "holdback train houses.csv --label price --learner boost --tune 50 -o price.hbk",
     HBK_MAKES_MODEL},
    declared,
    sizeof(train_arguments),
    run,
};
