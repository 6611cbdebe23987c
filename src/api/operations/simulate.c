#include "api/outputs.h"
#include "simulate/payments.h"

typedef struct simulate_options {
    int kind;
    const char *output;
    hbk_payments_options payments;
} simulate_options;

static const hbk_option declared[] = {
    {"kind", HBK_OPTION_CHOICE, offsetof(simulate_options, kind), "payments", "what to simulate",
     .choices = HBK_CHOICES("payments"), .positional = true, .required = true},
    HBK_OUTPUT(simulate_options, "FILE", "where the rows go"),
    {"Payments", .offset = offsetof(simulate_options, payments),
     .members = hbk_payments_options_declared},
    {0},
};

static hbk_status run(hbk_call *call, const void *values, hbk_error *error) {
    const simulate_options *options = values;
    hbk_sink *sink;
    HBK_TRY(hbk_open_rows(call, options->output, &sink, error));
    return hbk_simulate_payments(&call->job, &options->payments, sink, error);
}

const hbk_operation hbk_simulate_operation = {
    {"simulate", "make a stream of charges whose every outcome is known",
     "holdback simulate payments -o charges.csv\n"
     "holdback simulate payments --threshold 0.5 --truth -o log.csv",
     HBK_MAKES_ROWS},
    declared,
    sizeof(simulate_options),
    run,
};
