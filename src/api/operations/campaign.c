#include "campaign/campaign.h"

#include "api/inputs.h"
#include "api/models.h"
#include "api/outputs.h"

typedef struct campaign_options {
    hbk_argument model, data;
    const char *output;
    hbk_campaign_options campaign;
    hbk_read_options read;
} campaign_options;

static const hbk_option declared[] = {
    {"model", HBK_OPTION_INPUT, offsetof(campaign_options, model), "MODEL",
     "a model of who leaves; left out with --score", .positional = true},
    {"data", HBK_OPTION_INPUT, offsetof(campaign_options, data), "DATA", "the customers",
     .positional = true},
    HBK_OUTPUT(campaign_options, "FILE", "where the ranked list goes"),
    {"Offer", .offset = offsetof(campaign_options, campaign),
     .members = hbk_campaign_options_declared},
    HBK_READING(campaign_options),
    {0},
};

static hbk_status run(hbk_call *call, const void *values, hbk_error *error) {
    const campaign_options *options = values;
    const int inputs = hbk_argument_given(&options->model) + hbk_argument_given(&options->data);
    if (inputs != (options->campaign.score ? 1 : 2))
        return HBK_FAIL(error, HBK_BAD_USAGE, "give either MODEL DATA, or DATA and --score");
    /* On a command line, a table that stands alone is in the model's place. */
    const hbk_argument *data =
        hbk_argument_given(&options->data) ? &options->data : &options->model;
    const hbk_model *model = NULL;
    hbk_source *source;
    hbk_sink *sink;
    if (!options->campaign.score)
        HBK_TRY(hbk_open_model(call, &options->model, &model, error));
    HBK_TRY(hbk_open_data(call, data, &options->read, &source, error));
    HBK_TRY(hbk_open_rows(call, options->output, &sink, error));
    return hbk_plan_campaign(&call->job, &options->campaign, model, source, sink, error);
}

const hbk_operation hbk_campaign_operation = {
    {"campaign", "choose whom to send an offer, by expected profit",
     "holdback campaign churn.model customers.csv --cost 10 --value 300 --accept 0.3 -o list.csv\n"
     "holdback campaign scores.csv --score score --label churn --cost 10 --value 300 --accept 0.3",
     HBK_MAKES_RESULT},
    declared,
    sizeof(campaign_options),
    run,
};
