#include "estimate/estimate.h"

#include "api/inputs.h"

typedef struct estimate_options {
    hbk_argument data;
    hbk_list expressions;
    const char *population;
    hbk_roles roles;
    hbk_interval_options interval;
    hbk_read_options read;
} estimate_options;

static const hbk_option declared[] = {
    HBK_DATA(estimate_options, "the table"),
    {"expressions", HBK_OPTION_REPEATED, offsetof(estimate_options, expressions), "EXPR",
     "figures made of sum, mean, count, var, sd, median, quantile and corr", .positional = true,
     .required = true},
    {"population", HBK_OPTION_TEXT, offsetof(estimate_options, population), "COL",
     "how many rows or groups the row's stratum was sampled from"},
    HBK_ROLES(estimate_options, "weight,propensity,observed,label,group,strata", NULL),
    HBK_INTERVAL_OPTIONS(estimate_options),
    HBK_READING(estimate_options),
    {0},
};

static hbk_status run(hbk_call *call, const void *values, hbk_error *error) {
    const estimate_options *options = values;
    hbk_source *source;
    HBK_TRY(hbk_open_data(call, &options->data, &options->read, &source, error));
    const hbk_estimate_request request = {options->expressions, &options->roles,
                                          options->population, &options->interval,
                                          .filtered = options->read.where != NULL};
    return hbk_estimate_figures(&call->job, &request, source, error);
}

const hbk_operation hbk_estimate_operation = {
    {"estimate", "put error bars on any figure of a table",
     "holdback estimate orders.csv 'sum(refund)/sum(amount)' --group customer\n"
     "holdback estimate survey.csv 'mean(income)' 'median(income)' --weight w --strata region",
     HBK_MAKES_RESULT},
    declared,
    sizeof(estimate_options),
    run,
};
