/* A decider's life: opening, reloading and closing. */
#include "api/decider.h"

#include "api/operation.h"
#include "decide/settle.h"

static const hbk_operation decider_operation = {
    {"serve", "score, decide and record outcomes over HTTP",
     "holdback serve fraud.hbk --policy policy.json --log decisions.db --unit card\n"
     "holdback serve --score risk --policy policy.json --log decisions.db"},
    .options = hbk_decider_settings_declared,
};

const hbk_operation_info *hbk_decider_options(void) {
    return &decider_operation.info;
}

static hbk_status check_settings(const hbk_decider_settings *settings, hbk_error *error) {
    if (hbk_argument_given(&settings->model) == (settings->score != NULL))
        return HBK_FAIL(error, HBK_BAD_USAGE, "give a MODEL or --score COL, and not both");
    if (!settings->policy != !settings->log || (settings->score && !settings->log))
        return HBK_FAIL(error, HBK_BAD_USAGE, "deciding needs both --policy and --log");
    return HBK_OK;
}

static hbk_status load_model(const hbk_argument *argument, hbk_seated_model *seat,
                             hbk_error *error) {
    if (argument->stream || argument->matrix)
        return HBK_FAIL(error, HBK_BAD_USAGE, "%s: takes a model, not a table", argument->name);
    if (argument->text)
        HBK_TRY(hbk_model_load(argument->text, &seat->owned, error));
    seat->model = argument->text ? seat->owned : argument->model;
    return HBK_OK;
}

static hbk_status load_setup(const hbk_decider_settings *settings, hbk_setup **setup,
                             hbk_error *error) {
    hbk_arena arena = {0};
    HBK_TRY(HBK_NEW(&arena, *setup, 1, error));
    (*setup)->arena = arena;
    HBK_TRY(load_model(&settings->model, &(*setup)->live, error));
    HBK_TRY(load_model(&settings->shadow, &(*setup)->shadow, error));
    return hbk_setup_complete(*setup, settings, error);
}

static hbk_status log_model(hbk_log *log, const hbk_seated_model *seat, hbk_error *error) {
    if (!seat->model)
        return HBK_OK;
    hbk_buffer names = {0};
    hbk_buffer_put(&names, "[");
    for (size_t i = 0; i < seat->model->featurizer.feature_count; i++) {
        hbk_buffer_put(&names, i ? "," : "");
        hbk_buffer_json_text(&names, hbk_text_of(seat->model->featurizer.features[i].name));
    }
    hbk_buffer_put(&names, "]");
    hbk_status status = hbk_buffer_check(&names, error);
    if (status == HBK_OK)
        status = hbk_log_version(log, seat->name.text, names.bytes, error);
    hbk_buffer_free(&names);
    return status;
}

static hbk_status log_setup(hbk_log *log, const hbk_setup *setup, hbk_error *error) {
    const struct {
        const char *setting;
        const hbk_slot *slot;
    } roles[] = {{"id column", setup->id},
                 {"unit column", setup->unit},
                 {"time column", setup->time},
                 {"amount column", setup->amount},
                 {"score column", setup->score}};
    for (size_t i = 0; i < HBK_COUNT(roles); i++)
        if (roles[i].slot)
            HBK_TRY(hbk_log_set(log, roles[i].setting, roles[i].slot->name, error));
    for (size_t i = 0; i < setup->slot_count; i++)
        if (setup->slots[i].privacy != HBK_LOG_PLAIN && &setup->slots[i] != setup->label)
            HBK_TRY(hbk_log_hide(log, setup->slots[i].name,
                                 setup->slots[i].privacy == HBK_LOG_OMITTED, error));
    HBK_TRY(log_model(log, &setup->live, error));
    HBK_TRY(log_model(log, &setup->shadow, error));
    return hbk_log_version(log, setup->policy_name.text, setup->policy_json, error);
}

static hbk_status record_setup(hbk_decider *decider, const hbk_setup *setup, hbk_error *error) {
    pthread_mutex_lock(&decider->writing);
    hbk_status status = hbk_log_begin(decider->log, error);
    if (status == HBK_OK)
        status = hbk_log_end(decider->log, log_setup(decider->log, setup, error), error);
    pthread_mutex_unlock(&decider->writing);
    return status;
}

/* A flag forgotten at a restart must not log a private column, or give every retry a new draw. */
static hbk_status recall_settings(hbk_decider *decider, hbk_error *error) {
    hbk_decider_settings *settings = &decider->settings;
    hbk_arena *arena = &decider->arena;
    HBK_TRY(hbk_log_open(settings->log, true, &decider->log, error));
    HBK_TRY(hbk_log_hidden(decider->log, true, arena, &settings->omitted_before, error));
    HBK_TRY(hbk_log_hidden(decider->log, false, arena, &settings->hashed_before, error));
    return settings->unit
               ? HBK_OK
               : hbk_log_setting(decider->log, "unit column", arena, &settings->unit, error);
}

/* A new log is made last, so that a mistake in anything else leaves no file behind. */
static hbk_status equip(hbk_decider *decider, hbk_error *error) {
    const hbk_decider_settings *settings = &decider->settings;
    HBK_TRY(check_settings(settings, error));
    HBK_TRY(hbk_context_new(1, &decider->context, error));
    if (settings->log && hbk_is_log(settings->log))
        HBK_TRY(recall_settings(decider, error));
    HBK_TRY(load_setup(settings, &decider->setup, error));
    if (!settings->log)
        return HBK_OK;
    if (!decider->log)
        HBK_TRY(hbk_log_open(settings->log, true, &decider->log, error));
    HBK_TRY(hbk_log_open(settings->log, false, &decider->tidier, error));
    HBK_TRY(hbk_log_begin(decider->log, error));
    HBK_TRY(hbk_log_end(decider->log,
                        hbk_log_secret(decider->log, settings->secret, &decider->secret, error),
                        error));
    return record_setup(decider, decider->setup, error);
}

hbk_status hbk_decider_start(const hbk_decider_settings *settings, hbk_decider **decider,
                             hbk_error *error) {
    hbk_arena arena = {0};
    HBK_TRY(HBK_NEW(&arena, *decider, 1, error));
    **decider = (hbk_decider){.settings = *settings,
                              .judging = PTHREAD_MUTEX_INITIALIZER,
                              .explaining = PTHREAD_MUTEX_INITIALIZER,
                              .writing = PTHREAD_MUTEX_INITIALIZER,
                              .tidying = PTHREAD_MUTEX_INITIALIZER,
                              .arena = arena};
    const hbk_status status = equip(*decider, error);
    if (status != HBK_OK) {
        hbk_decider_free(*decider);
        *decider = NULL;
    }
    return status;
}

/* Copies the arguments' texts, since a reload needs them long after the caller has moved on. */
static hbk_status parse_settings(const hbk_argument *arguments, hbk_arena *arena,
                                 hbk_decider_settings *settings, hbk_error *error) {
    hbk_options_reset(hbk_decider_settings_declared, settings);
    for (; arguments->name; arguments++) {
        hbk_argument kept = *arguments;
        kept.name = hbk_arena_format(arena, "%s", kept.name);
        kept.text = kept.text ? hbk_arena_format(arena, "%s", kept.text) : NULL;
        if (!kept.name || !kept.text != !arguments->text)
            return HBK_OUT_OF_MEMORY(error);
        HBK_TRY(hbk_options_set(hbk_decider_settings_declared, settings, &kept, arena, error));
    }
    return HBK_OK;
}

hbk_status hbk_decider_open(const hbk_argument *arguments, hbk_decider **decider,
                            hbk_error *error) {
    hbk_arena arena = {0};
    hbk_decider_settings settings = {0};
    hbk_status status;
    const locale_t locale = hbk_locale_enter();
    *decider = NULL;
    HBK_TRY_OR_CLEANUP(parse_settings(arguments, &arena, &settings, error));
    HBK_TRY_OR_CLEANUP(hbk_decider_start(&settings, decider, error));
    hbk_arena_adopt(&(*decider)->arena, &arena);
cleanup:
    hbk_arena_free(&arena);
    hbk_locale_leave(locale);
    return status;
}

hbk_status hbk_decider_reload(hbk_decider *decider, hbk_error *error) {
    hbk_setup *setup = NULL;
    hbk_status status;
    const locale_t locale = hbk_locale_enter();
    pthread_mutex_lock(&decider->explaining);
    HBK_TRY_OR_CLEANUP(load_setup(&decider->settings, &setup, error));
    if (decider->log)
        HBK_TRY_OR_CLEANUP(record_setup(decider, setup, error));
    pthread_mutex_lock(&decider->judging);
    hbk_setup *replaced = decider->setup;
    decider->setup = setup;
    setup = replaced;
    pthread_mutex_unlock(&decider->judging);
cleanup:
    pthread_mutex_unlock(&decider->explaining);
    hbk_setup_free(setup);
    hbk_locale_leave(locale);
    return status;
}

static void report_setup(const hbk_setup *setup, bool stopped, hbk_result *result) {
    if (setup->live.model)
        hbk_put_text(&result->root, "model", setup->live.name.text);
    if (setup->shadow.model)
        hbk_put_text(&result->root, "shadow", setup->shadow.name.text);
    if (!setup->policy_json)
        return;
    hbk_put_text(&result->root, "policy", setup->policy_name.text);
    const char *cause = stopped ? "exploration is stopped on this log"
                        : setup->policy.mode == HBK_POLICY_OFF     ? "the policy's mode is off"
                        : setup->policy.mode == HBK_POLICY_DRY_RUN ? "this is a dry run"
                        : !hbk_policy_explores(&setup->policy)     ? "the policy does not explore"
                                                                   : NULL;
    if (cause)
        hbk_finding(result, "no_exploration", HBK_WARNING, NULL,
                    "%s, so no block is reversed, and the log cannot tell how good the blocks are",
                    cause);
}

hbk_status hbk_decider_report(hbk_decider *decider, hbk_result *result, hbk_error *error) {
    bool stopped = false;
    pthread_mutex_lock(&decider->writing);
    const hbk_status status =
        decider->log ? hbk_log_is_stopped(decider->log, &stopped, error) : HBK_OK;
    pthread_mutex_unlock(&decider->writing);
    HBK_TRY(status);
    pthread_mutex_lock(&decider->judging);
    report_setup(decider->setup, stopped, result);
    pthread_mutex_unlock(&decider->judging);
    return hbk_result_check(result, error);
}

hbk_status hbk_decider_describe(hbk_decider *decider, hbk_result **result, hbk_error *error) {
    HBK_TRY(hbk_result_new(result, error));
    const hbk_status status = hbk_decider_report(decider, *result, error);
    if (status != HBK_OK) {
        hbk_result_free(*result);
        *result = NULL;
    }
    return status;
}

hbk_status hbk_decider_tidy(hbk_decider *decider, hbk_error *error) {
    pthread_mutex_lock(&decider->tidying);
    const hbk_status status = decider->tidier ? hbk_log_checkpoint(decider->tidier, error) : HBK_OK;
    pthread_mutex_unlock(&decider->tidying);
    return status;
}

void hbk_decider_free(hbk_decider *decider) {
    if (!decider)
        return;
    hbk_log_close(decider->tidier);
    hbk_log_close(decider->log);
    hbk_setup_free(decider->setup);
    hbk_context_free(decider->context);
    hbk_buffer_free(&decider->scratch);
    sodium_memzero(&decider->secret, sizeof decider->secret);
    hbk_arena_free(&decider->arena);
}
