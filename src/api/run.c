#include "api/inputs.h"
#include "api/logs.h"
#include "api/outputs.h"
#include "api/page.h"
#include "base/text.h"

#include <math.h>

#define HBK_OPERATION(name) extern const hbk_operation hbk_##name##_operation;
#include "operations.inc"
#undef HBK_OPERATION

static const hbk_operation *const operations[] = {
#define HBK_OPERATION(name) &hbk_##name##_operation,
#include "operations.inc"
    NULL};

/* The options that every operation has, followed in memory by its own. */
typedef struct all_options {
    const char *report;
    int64_t seed, threads;
    max_align_t own[];
} all_options;

static const hbk_option common_declared[] = {
    {"report", HBK_OPTION_TEXT, offsetof(all_options, report), "FILE.html",
     "also write the result as a page with charts"},
    {"seed", HBK_OPTION_INTEGER, offsetof(all_options, seed), "N",
     "the same seed gives the same result", .fallback = "0", .most = INFINITY},
    {"threads", HBK_OPTION_INTEGER, offsetof(all_options, threads), "N",
     "how many threads to use; 0 for every core", .fallback = "0", .most = HBK_MOST_THREADS},
    {0},
};

typedef struct all_declared {
    hbk_option groups[3];
} all_declared;

static all_declared declared_for(const hbk_operation *operation) {
    return (all_declared){{
        {"Options", .offset = offsetof(all_options, own), .members = operation->options},
        {"General", .members = common_declared, .only = operation->run ? NULL : ""},
    }};
}

const hbk_operation_info *hbk_operation_at(size_t index) {
    return index < HBK_COUNT(operations) && operations[index] ? &operations[index]->info : NULL;
}

hbk_status hbk_operation_find(const char *name, const hbk_operation_info **operation,
                              hbk_error *error) {
    hbk_suggestion suggestion = {.typed = name};
    for (size_t i = 0; (*operation = hbk_operation_at(i)); i++) {
        if (strcmp((*operation)->name, name) == 0)
            return HBK_OK;
        hbk_suggestion_offer(&suggestion, (*operation)->name);
    }
    if (suggestion.best)
        return HBK_FAIL(error, HBK_BAD_USAGE, "there is no command '%s'; did you mean '%s'?", name,
                        suggestion.best);
    return HBK_FAIL(error, HBK_BAD_USAGE, "there is no command '%s'", name);
}

bool hbk_operation_option(const hbk_operation_info *operation, size_t index,
                          hbk_option_info *option) {
    const all_declared declared = declared_for((const hbk_operation *)operation);
    hbk_offered offered;
    if (!hbk_options_at(declared.groups, index, &offered))
        return false;
    *option = (hbk_option_info){.name = offered.option->name,
                                .type = offered.option->type,
                                .placeholder = offered.option->placeholder,
                                .help = offered.option->help,
                                .fallback = offered.option->fallback,
                                .choices = offered.option->choices,
                                .section = offered.section,
                                .positional = offered.option->positional,
                                .required = offered.required};
    return true;
}

static hbk_status parse_and_run(hbk_call *call, const hbk_argument *arguments, hbk_error *error) {
    const hbk_operation *operation = (const hbk_operation *)call->operation;
    hbk_job *job = &call->job;
    all_options *options =
        hbk_arena_zeroed(job->arena, 1, sizeof *options + operation->options_size);
    if (!options)
        return HBK_OUT_OF_MEMORY(error);
    const all_declared declared = declared_for(operation);
    HBK_TRY(hbk_add_log_roles(call, operation->options, &arguments, error));
    HBK_TRY(hbk_options_parse(declared.groups, options, arguments, job->arena, error));
    job->seed = (uint64_t)options->seed;
    hbk_context_begin(job->context, (size_t)options->threads);
    HBK_TRY(hbk_result_new(&job->result, error));
    hbk_file *page;
    HBK_TRY(hbk_begin_page(call, options->report, arguments, &page, error));
    HBK_TRY(operation->run(call, options->own, error));
    HBK_TRY(hbk_result_check(job->result, error));
    if (page)
        HBK_TRY(hbk_write_page(job->result, page, error));
    return hbk_commit_outputs(call, error);
}

hbk_status hbk_run(hbk_context *context, const char *operation, const hbk_argument *arguments,
                   hbk_outputs *outputs, hbk_error *error) {
    hbk_arena arena = {0};
    hbk_call call = {
        .job = {.context = context, .arena = &arena}, .outputs = outputs, .arguments = arguments};
    outputs->result = NULL;
    outputs->model = NULL;
    HBK_TRY(hbk_operation_find(operation, &call.operation, error));

    const locale_t locale = hbk_locale_enter();
    const hbk_status status = parse_and_run(&call, arguments, error);
    hbk_close_outputs(&call);
    hbk_close_inputs(&call);
    if (status == HBK_OK) {
        outputs->result = call.job.result;
    } else {
        hbk_result_free(call.job.result);
        hbk_model_free(outputs->model);
        outputs->model = NULL;
    }
    hbk_arena_free(&arena);
    hbk_context_begin(context, 0);
    hbk_locale_leave(locale);
    return status;
}
