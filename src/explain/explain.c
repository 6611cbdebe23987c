#include "explain/explainer.h"
#include "explain/inquiry.h"
#include "explain/wording.h"
#include "score/columns.h"
#include "score/score.h"
#include "table/canonical.h"

#include <stdio.h>

#define AT(member) offsetof(hbk_explain_options, member)

static const char *const method_names[] = {"shap",   "missing",      "sweep",   "rule",
                                           "change", "interactions", "sampled", NULL};

static const hbk_option effects_declared[] = {
    {"top", HBK_OPTION_INTEGER, AT(top), "K", "write each row's K largest effects (default 3)",
     .least = 1, .most = HBK_MOST_FEATURES},
    {"only", HBK_OPTION_CHOICE, AT(only), NULL,
     "give as reasons only the effects that raise the score, or that lower it",
     .choices = HBK_CHOICES("raising", "lowering")},
    {"all", HBK_OPTION_FLAG, AT(all), NULL, "write every column's effect, then the base"},
    {"orders", HBK_OPTION_INTEGER, AT(orders), "N",
     "sampled: pairs of random orders for each background row (default 1)", .least = 1,
     .most = 1000},
    {0},
};

static const hbk_option sweeps_declared[] = {
    {"vary", HBK_OPTION_LIST, AT(vary), "A,B",
     "the column to vary, or two to vary together (default: each in turn)"},
    {"points", HBK_OPTION_INTEGER, AT(points), "N",
     "the most values to try for a column (default 50, or 20 for two)", .least = 2, .most = 500},
    {"each", HBK_OPTION_FLAG, AT(each), NULL, "write each row's own scores, not their average"},
    {0},
};

static const hbk_option decisions_declared[] = {
    {"threshold", HBK_OPTION_NUMBER, AT(threshold), "T",
     "a row is flagged where its score is at least T (default 0.5)"},
    {"terms", HBK_OPTION_INTEGER, AT(terms), "N",
     "the most conditions in a rule, or columns in a change (default 3)", .least = 1,
     .most = HBK_MOST_CONDITIONS},
    {"precision", HBK_OPTION_NUMBER, AT(precision), "P",
     "the least share of a rule's rows that must be flagged (default 0.9)", .least = 0.01,
     .most = 1},
    {"fixed", HBK_OPTION_LIST, AT(fixed), "A,B", "columns that a change may not touch"},
    {0},
};

static const hbk_option wording_declared[] = {
    {"wording", HBK_OPTION_INPUT, AT(wording), "DATA",
     "a table of the columns' display names, reason codes and sentences"},
    {"hide", HBK_OPTION_LIST, AT(hide), "A,B", "columns that must never be shown"},
    {"plain", HBK_OPTION_FLAG, AT(plain), NULL, "ignore the wording that is kept with the model"},
    {"save", HBK_OPTION_TEXT, AT(save), "FILE",
     "write a copy of the model that keeps the wording, and any rules found"},
    {0},
};

const hbk_option hbk_explain_options_declared[] = {
    {"method", HBK_OPTION_CHOICE, AT(method), NULL,
     "shap: effects that add up to the score; missing: what it would lose if a column were "
     "unknown; sweep: the score across a column's values; rule: a short rule that a flagged row "
     "meets; change: the least that flips the decision; interactions: effects of pairs; sampled: "
     "shap by scoring alone",
     .fallback = "shap", .choices = method_names},
    {"raw", HBK_OPTION_FLAG, AT(raw), NULL,
     "explain the margin, such as log-odds, in place of the probability"},
    {"class", HBK_OPTION_TEXT, AT(class_name), "NAME",
     "of many classes, explain this one in place of each row's likeliest"},
    {"background", HBK_OPTION_INPUT, AT(background), "DATA",
     "typical rows: to compare with, to take values from, or to find rules on"},
    {"sample", HBK_OPTION_INTEGER, AT(sample), "N",
     "the most rows to compare with (default 100), to average a sweep over (2000) or to find rules "
     "on (300000)",
     .least = 1, .most = HBK_MOST_ROWS},
    {"weight", HBK_OPTION_TEXT, AT(weight), "COL", "how many rows each of those stands for"},
    {"Effects", .members = effects_declared},
    {"Sweeps", .members = sweeps_declared},
    {"Rules and changes", .members = decisions_declared},
    {"Wording", .members = wording_declared},
    {0},
};

enum {
    SWEEP = 1 << HBK_METHOD_SWEEP,
    RULE = 1 << HBK_METHOD_RULE,
    CHANGE = 1 << HBK_METHOD_CHANGE,
    EFFECTS = ~(SWEEP | RULE | CHANGE),
};

/* An option that would do nothing is refused, since its user expects something of it. */
static hbk_status check_options(const hbk_explain_options *options,
                                const hbk_explain_extras *extras, hbk_error *error) {
    const int drawing = SWEEP | RULE | (extras->background ? EFFECTS : 0);
    const int sampling = 1 << HBK_METHOD_SAMPLED | (extras->box ? 1 << HBK_METHOD_SHAP : 0);
    const struct {
        const char *name;
        bool given;
        int methods;
    } uses[] = {
        {"top", options->top != HBK_UNSET, EFFECTS},
        {"only", options->only != HBK_UNSET, EFFECTS},
        {"all", options->all, EFFECTS},
        {"orders", options->orders != HBK_UNSET, sampling},
        {"raw", options->raw, EFFECTS | SWEEP},
        {"sample", options->sample != HBK_UNSET, drawing},
        {"weight", options->weight, drawing},
        {"vary", options->vary.count, SWEEP},
        {"points", options->points != HBK_UNSET, SWEEP},
        {"each", options->each, SWEEP},
        {"threshold", !isnan(options->threshold), RULE | CHANGE},
        {"terms", options->terms != HBK_UNSET, RULE | CHANGE},
        {"precision", !isnan(options->precision), RULE},
        {"fixed", options->fixed.count && !options->save, CHANGE},
    };
    for (size_t i = 0; i < HBK_COUNT(uses); i++)
        if (uses[i].given && !(uses[i].methods & 1 << options->method))
            return HBK_FAIL(error, HBK_BAD_USAGE, "--%s does not apply to --method %s%s",
                            uses[i].name, method_names[options->method],
                            uses[i].methods == drawing && options->method != HBK_METHOD_CHANGE
                                ? " without --background"
                                : "");
    if (options->all && (options->top != HBK_UNSET || options->only != HBK_UNSET))
        return HBK_FAIL(error, HBK_BAD_USAGE, "give --all or --%s, not both",
                        options->top != HBK_UNSET ? "top" : "only");
    if (extras->box &&
        (options->raw || options->save || options->method == HBK_METHOD_INTERACTIONS))
        return HBK_FAIL(error, HBK_BAD_USAGE, "%s needs a model, not a black box",
                        options->raw    ? "--raw"
                        : options->save ? "--save"
                                        : "--method interactions");
    return HBK_OK;
}

static hbk_status choose_output(hbk_inquiry *inquiry, hbk_error *error) {
    const hbk_model *model = inquiry->task->model;
    const char *class_name = inquiry->options->class_name;
    HBK_TRY(hbk_class_levels(model->classes, model->class_count, inquiry->job->arena,
                             &inquiry->classes, error));
    inquiry->output = model->task == HBK_MULTICLASS ? HBK_LIKELIEST_CLASS : 0;
    if (!class_name)
        return HBK_OK;
    if (model->task != HBK_MULTICLASS)
        return HBK_FAIL(error, HBK_BAD_USAGE, "--class needs a model of more than two classes");
    hbk_level_buffer buffer;
    inquiry->output =
        hbk_dictionary_find(&inquiry->classes, hbk_canonical(hbk_text_of(class_name), &buffer));
    if (inquiry->output < 0)
        return HBK_FAIL(error, HBK_BAD_USAGE,
                        "--class: the model has no class '%s'; its first two are '%s' and '%s'",
                        class_name, model->classes[0], model->classes[1]);
    return HBK_OK;
}

hbk_status hbk_inquiry_verdict(const hbk_inquiry *inquiry, hbk_verdict *verdict, hbk_error *error) {
    const hbk_model *model = inquiry->task->model;
    const double given = inquiry->options->threshold;
    const double usual = model->rules.rules          ? model->rules.verdict.threshold
                         : model->task == HBK_BINARY ? 0.5
                                                     : NAN;
    *verdict = (hbk_verdict){isnan(given) ? usual : given, (size_t)HBK_MAX(inquiry->output, 0)};
    if (model->task == HBK_MULTICLASS && !isnan(given))
        return HBK_FAIL(error, HBK_BAD_USAGE,
                        "--threshold does not apply to many classes, of which the likeliest wins");
    if (model->task == HBK_REGRESSION && isnan(verdict->threshold))
        return HBK_FAIL(error, HBK_BAD_USAGE,
                        "a regression makes no decision; say with --threshold what counts as high");
    if (model->task == HBK_BINARY && (given < 0 || given > 1))
        return HBK_FAIL(error, HBK_BAD_USAGE, "--threshold is a probability, from 0 to 1");
    return HBK_OK;
}

hbk_cell hbk_inquiry_quantity(const hbk_inquiry *inquiry) {
    const hbk_model *model = inquiry->task->model;
    const char *unit = hbk_scale_unit(model, inquiry->subject.scale);
    const int32_t named = model->task == HBK_BINARY ? 1 : inquiry->output;
    hbk_cell words;
    if (model->task == HBK_REGRESSION)
        snprintf(words.text, sizeof words.text, "the predicted %s", unit);
    else if (named == HBK_LIKELIEST_CLASS)
        snprintf(words.text, sizeof words.text, "the %s of each row's likeliest class", unit);
    else
        snprintf(words.text, sizeof words.text, "the %s of '%.100s'", unit, model->classes[named]);
    return words;
}

hbk_status hbk_inquiry_read(hbk_inquiry *inquiry, hbk_error *error) {
    const hbk_row_task *task = inquiry->task;
    const bool weighted = inquiry->options->method == HBK_METHOD_SWEEP || !inquiry->background;
    hbk_want *kept;
    HBK_TRY(hbk_kept_wants(task, inquiry->job->arena, &kept, error));
    const hbk_case_request request = {task->model, task->source,
                                      weighted ? inquiry->options->weight : NULL, kept,
                                      task->keep.count};
    HBK_TRY(hbk_case_table_read(inquiry->job, request, &inquiry->data, error));
    hbk_detail(hbk_put_count(&inquiry->job->result->root, "rows", inquiry->data.inputs.rows));
    return HBK_OK;
}

static hbk_status inquire(hbk_inquiry *inquiry, const hbk_explain_extras *extras,
                          hbk_case_table *background, hbk_error *error) {
    const hbk_explain_options *options = inquiry->options;
    const hbk_job *job = inquiry->job;
    const hbk_model *model = inquiry->task->model;
    hbk_wording *wording = &inquiry->speaker.wording;
    HBK_TRY(check_options(options, extras, error));
    HBK_TRY(choose_output(inquiry, error));
    HBK_TRY(hbk_subject_new(job, model, extras->box,
                            options->raw ? HBK_SCALE_MARGIN : HBK_SCALE_SCORE, &inquiry->subject,
                            error));
    if (extras->wording)
        HBK_TRY(hbk_wording_read(&model->featurizer, extras->wording, job->arena, wording, error));
    HBK_TRY(hbk_wording_mark(&model->featurizer, options->hide, options->fixed, job->arena, wording,
                             error));
    if (extras->background) {
        const char *weight = options->method == HBK_METHOD_SWEEP ? NULL : options->weight;
        const hbk_case_request request = {model, extras->background, weight, .quiet = true};
        HBK_TRY(hbk_case_table_read(job, request, background, error));
        inquiry->background = background;
    }
    hbk_detail(hbk_put_text(&job->result->root, "method", method_names[options->method]));
    hbk_detail(
        hbk_put_text(&job->result->root, "scale", hbk_scale_unit(model, inquiry->subject.scale)));
    return (options->method == HBK_METHOD_SWEEP    ? hbk_explain_by_sweep
            : options->method == HBK_METHOD_RULE   ? hbk_explain_by_rule
            : options->method == HBK_METHOD_CHANGE ? hbk_explain_by_change
                                                   : hbk_explain_by_effects)(inquiry, error);
}

hbk_status hbk_explain_rows(const hbk_job *job, const hbk_row_task *task,
                            const hbk_explain_options *options, hbk_explain_extras *extras,
                            hbk_error *error) {
    const hbk_model *model = task->model;
    hbk_inquiry inquiry = {job, task, options, .rules = model->rules};
    inquiry.speaker =
        (hbk_speaker){&model->featurizer, options->plain ? (hbk_wording){0} : model->wording};
    hbk_case_table background = {0};
    const hbk_status status = inquire(&inquiry, extras, &background, error);
    hbk_case_table_close(&inquiry.data);
    hbk_case_table_close(&background);
    extras->rules = inquiry.rules;
    extras->words = inquiry.speaker.wording;
    return status;
}
