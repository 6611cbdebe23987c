#include "plan/plan.h"

#include "api/inputs.h"
#include "api/outputs.h"

typedef struct plan_options {
    hbk_argument data;
    const char *output;
    hbk_plan_options plan;
    hbk_read_options read;
} plan_options;

static const hbk_option declared[] = {
    HBK_DATA(plan_options, "past rows with their scores, blocked ones too; or a log"),
    HBK_OUTPUT(plan_options, "POLICY", "write the policy here"),
    {"Options", .offset = offsetof(plan_options, plan), .members = hbk_plan_options_declared},
    HBK_READING(plan_options),
    {0},
};

static hbk_status run(hbk_call *call, const void *given, hbk_error *error) {
    const plan_options *options = given;
    hbk_source *source;
    hbk_file *file = NULL;
    hbk_policy policy;
    const char *json;
    HBK_TRY(hbk_open_data(call, &options->data, &options->read, &source, error));
    if (options->output)
        HBK_TRY(hbk_open_output(call, options->output, &file, error));
    HBK_TRY(hbk_plan(&call->job, source, &options->plan, &policy, error));
    HBK_TRY(hbk_policy_print(&policy, call->job.arena, &json, error));
    hbk_detail(hbk_put_text(&call->job.result->root, "policy", json));
    return file ? hbk_file_write(file, json, strlen(json), error) : HBK_OK;
}

const hbk_operation hbk_plan_operation = {
    {"plan", "find the exploration policy that learns the most for a budget",
     "holdback plan scored.csv --score score --threshold 0.5 --budget-share 0.05 -o policy.json\n"
     "holdback plan scored.csv --score score --threshold 0.5 --amount amount --time time "
     "--budget-loss 5000/day -o policy.json",
     HBK_MAKES_RESULT},
    declared,
    sizeof(plan_options),
    run,
};
