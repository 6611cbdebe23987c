#include "api/inputs.h"
#include "api/models.h"
#include "explain/diagnosis.h"
#include "workflow/as_of.h"

typedef struct diagnose_options {
    hbk_argument model, data;
    hbk_diagnosis_options diagnosis;
    hbk_roles roles;
    hbk_read_options read;
} diagnose_options;

static const hbk_option declared[] = {
    {"model", HBK_OPTION_INPUT, offsetof(diagnose_options, model), "MODEL",
     "a model of Holdback's, XGBoost's or LightGBM's", .positional = true, .required = true},
    HBK_DATA(diagnose_options, "labelled rows that the model was not trained on, or a log"),
    {"Options", .offset = offsetof(diagnose_options, diagnosis),
     .members = hbk_diagnosis_options_declared},
    HBK_ROLES(diagnose_options, HBK_OUTCOME_ROLES, "label"),
    HBK_READING(diagnose_options),
    {0},
};

static hbk_status run(hbk_call *call, const void *values, hbk_error *error) {
    const diagnose_options *options = values;
    hbk_outcome_options outcomes = {&options->roles};
    const hbk_model *model;
    hbk_source *source;
    hbk_subject subject;
    HBK_TRY(hbk_read_as_of(&options->roles, &outcomes.as_of, error));
    HBK_TRY(hbk_open_model_or_box(call, &options->model, &model, error));
    HBK_TRY(hbk_open_data(call, &options->data, &options->read, &source, error));
    HBK_TRY(hbk_subject_new(&call->job, model, options->model.black_box, HBK_SCALE_SCORE, &subject,
                            error));
    return hbk_diagnose(&subject, source, outcomes, &options->diagnosis, error);
}

const hbk_operation hbk_diagnose_operation = {
    {"diagnose", "which columns a model leans on, and where it is wrong",
     "holdback diagnose churn.hbk holdout.csv --label churn\n"
     "holdback diagnose fraud.hbk log.csv --label fraud --propensity p --group customer",
     HBK_MAKES_RESULT},
    declared,
    sizeof(diagnose_options),
    run,
};
