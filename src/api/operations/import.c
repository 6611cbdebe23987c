#include "import/import.h"

#include "api/inputs.h"
#include "api/models.h"
#include "api/outputs.h"

typedef struct import_options {
    const char *file, *output;
    hbk_import_names names;
} import_options;

static const hbk_option declared[] = {
    {"file", HBK_OPTION_TEXT, offsetof(import_options, file), "FILE",
     "a model of XGBoost (JSON or UBJSON) or of LightGBM (text)", .positional = true,
     .required = true},
    HBK_OUTPUT(import_options, "MODEL", "where to save the model"),
    {"features", HBK_OPTION_LIST, offsetof(import_options, names.features), "A,B",
     "the columns that the model reads, in its order, in place of the file's "
     "names"},
    {"classes", HBK_OPTION_LIST, offsetof(import_options, names.classes), "A,B",
     "the labels that the file calls 0, 1, ...; of two, the second is the "
     "positive one"},
    {0},
};

static void free_model(void *model) {
    hbk_model_free(model);
}

static hbk_status run(hbk_call *call, const void *values, hbk_error *error) {
    const import_options *options = values;
    hbk_file *file = NULL;
    if (options->output)
        HBK_TRY(hbk_open_output(call, options->output, &file, error));
    hbk_model *model;
    HBK_TRY(hbk_model_load_named(options->file, &options->names, &model, error));
    HBK_TRY(hbk_close_later(call, free_model, model, error));
    if (!model->source)
        return HBK_FAIL(error, HBK_BAD_DATA, "%s: it is a model of Holdback's already",
                        options->file);
    HBK_TRY(hbk_model_describe(model, call->job.result, error));
    if (model->featurizer.by_position)
        hbk_finding(call->job.result, "unnamed_features", HBK_NOTE, NULL,
                    "The file does not name its features, so a table's columns are "
                    "taken by "
                    "position; --features names them.");
    return hbk_deliver_model(call, model, file, error);
}

const hbk_operation hbk_import_operation = {
    .info = {"import", "convert a model of XGBoost or LightGBM, so that it loads faster",
             "holdback import xgboost.json -o fraud.hbk\n"
             "holdback import lightgbm.txt --features age,plan,spend --classes "
             "no,yes -o churn.hbk",
             HBK_MAKES_MODEL},
    .options = declared,
    .options_size = sizeof(import_options),
    .run = run,
};
