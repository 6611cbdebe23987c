#include "decide/setup.h"

#include "base/file.h"
#include "score/feed.h"
#include "table/canonical.h"

#include <xxhash.h>

#define FIELD(name) offsetof(hbk_decider_settings, name)

const hbk_option hbk_decider_settings_declared[] = {
    {"model", HBK_OPTION_INPUT, FIELD(model), "MODEL", "the model that scores each row",
     .positional = true},
    {"score", HBK_OPTION_TEXT, FIELD(score), "COL", "your own score, in place of a model"},
    {"policy", HBK_OPTION_TEXT, FIELD(policy), "POLICY", "the threshold, and how to explore"},
    {"log", HBK_OPTION_TEXT, FIELD(log), "LOG", "the decision log; made if it is absent"},
    {"secret", HBK_OPTION_TEXT, FIELD(secret), "FILE",
     "the key to the draws; without it, LOG.secret, which is made with the log"},
    {"id", HBK_OPTION_TEXT, FIELD(id), "COL", "names the row; the same id gets the same answer",
     .fallback = "id"},
    {"unit", HBK_OPTION_TEXT, FIELD(unit), "COL",
     "who holds a draw, such as a card, so that a retry gets no new one"},
    {"time", HBK_OPTION_TEXT, FIELD(time), "COL", "when the row happened; without it, now"},
    {"amount", HBK_OPTION_TEXT, FIELD(amount), "COL", "the money at stake"},
    {"shadow", HBK_OPTION_INPUT, FIELD(shadow), "MODEL",
     "a second model, scored and logged but never acted on"},
    {"omit", HBK_OPTION_LIST, FIELD(omit), "A,B", "columns to keep out of the log"},
    {"hash", HBK_OPTION_LIST, FIELD(hash), "A,B", "columns to log as keyed hashes"},
    {0},
};

enum {
    ROLE_COUNT = 6 /* id, unit, time, amount, score, and the model's label */
};

hbk_slot *hbk_setup_slot(const hbk_setup *setup, hbk_text name) {
    hbk_level_buffer folded;
    int32_t code = hbk_dictionary_find(&setup->spellings, name);
    if (code < 0)
        code = hbk_dictionary_find(&setup->spellings, hbk_folded(name, &folded));
    return code < 0 ? NULL : setup->slot_of_spelling[code];
}

/* Finds or adds a slot. Only a model tells apart names that differ in letter case alone. */
static hbk_status claim(hbk_setup *setup, const char *name, hbk_type type, bool exact,
                        hbk_slot **slot, hbk_error *error) {
    *slot = hbk_setup_slot(setup, hbk_text_of(name));
    if (!*slot || (exact && strcmp((*slot)->name, name) != 0)) {
        *slot = &setup->slots[setup->slot_count++];
        **slot = (hbk_slot){.name = name, .type = HBK_TEXT};
        hbk_level_buffer folded;
        int32_t code;
        HBK_TRY(hbk_dictionary_add(&setup->spellings, &setup->arena,
                                   hbk_folded(hbk_text_of(name), &folded), &code, error));
        if (!setup->slot_of_spelling[code])
            setup->slot_of_spelling[code] = *slot;
        HBK_TRY(
            hbk_dictionary_add(&setup->spellings, &setup->arena, hbk_text_of(name), &code, error));
        setup->slot_of_spelling[code] = *slot;
    }
    if ((type == HBK_NUMBER || type == HBK_TIME) && !(*slot)->verbatim)
        (*slot)->type = type;
    return HBK_OK;
}

static hbk_status claim_role(hbk_setup *setup, const char *name, hbk_type type, hbk_slot **slot,
                             hbk_error *error) {
    return name ? claim(setup, name, type, false, slot, error) : HBK_OK;
}

static hbk_token name_of(char letter, hbk_text content) {
    XXH64_canonical_t hash;
    XXH64_canonicalFromHash(&hash, XXH3_64bits(content.bytes, content.length));
    return hbk_token_of(letter, hash.digest);
}

static size_t input_count(const hbk_seated_model *seat) {
    return seat->model ? seat->model->featurizer.input_count : 0;
}

static hbk_status seat_model(hbk_setup *setup, hbk_seated_model *seat, hbk_error *error) {
    const bool is_live = seat == &setup->live;
    if (!seat->model)
        return HBK_OK;
    const char *origin = seat->model->origin ? seat->model->origin : "the model";
    if (seat->model->forecast.horizon)
        return HBK_FAIL(error, HBK_BAD_USAGE, "%s: a forecast needs a series, not single rows",
                        origin);
    if (setup->policy_json && hbk_score_width(seat->model) != 1)
        return HBK_FAIL(error, HBK_BAD_USAGE,
                        "%s: a policy needs one score a row, and this model has %zu classes",
                        origin, seat->model->class_count);
    seat->name = name_of('m', seat->model->file);
    HBK_TRY(HBK_NEW(&setup->arena, seat->inputs, input_count(seat), error));
    HBK_TRY(HBK_NEW(&setup->arena, seat->cells, input_count(seat), error));
    for (size_t i = 0; i < input_count(seat); i++) {
        const hbk_input *input = &seat->model->featurizer.inputs[i];
        /* A shadow reads text, so that it has no say in how a table is read, and cannot fail it. */
        HBK_TRY(claim(setup, input->name, is_live ? input->type : HBK_TEXT, is_live,
                      &seat->inputs[i], error));
        if (is_live) {
            seat->inputs[i]->verbatim = seat->inputs[i]->type == HBK_TEXT;
            seat->inputs[i]->saturates =
                input->type == HBK_NUMBER && hbk_compares_infinity(seat->model);
        }
    }
    return hbk_scorer_new(seat->model, &seat->scorer, error);
}

static hbk_status load_policy(hbk_setup *setup, const hbk_decider_settings *settings,
                              hbk_error *error) {
    hbk_policy *policy = &setup->policy;
    hbk_text file;
    HBK_TRY(hbk_file_read(settings->policy, HBK_MOST_POLICY_BYTES, &setup->arena, &file, error));
    HBK_TRY(hbk_error_within(error, hbk_policy_parse(file, &setup->arena, policy, error),
                             settings->policy));
    if (!settings->amount && (hbk_policy_is_capped(policy) || policy->amount_power != 0))
        return HBK_FAIL(error, HBK_BAD_USAGE, "%s depends on amounts; --amount names their column",
                        settings->policy);
    HBK_TRY(hbk_policy_print(policy, &setup->arena, &setup->policy_json, error));
    setup->policy_name = name_of('p', hbk_text_of(setup->policy_json));
    setup->rule_scope.arena = &setup->arena;
    HBK_TRY(HBK_NEW(&setup->arena, setup->rules, policy->never_count, error));
    for (size_t i = 0; i < policy->never_count; i++) {
        const hbk_status status =
            hbk_formula_of_option("never", policy->never[i], HBK_FORMULA_CONDITION,
                                  &setup->rule_scope, &setup->rules[i], error);
        HBK_TRY(hbk_error_within(error, status == HBK_BAD_USAGE ? HBK_BAD_DATA : status,
                                 settings->policy));
    }
    return HBK_OK;
}

static hbk_status conceal(hbk_setup *setup, hbk_list names, hbk_privacy privacy, hbk_error *error) {
    for (size_t i = 0; i < names.count; i++) {
        hbk_slot *slot;
        HBK_TRY(claim(setup, names.items[i], HBK_TEXT, false, &slot, error));
        if (slot == setup->id || slot == setup->time || slot == setup->score)
            return HBK_FAIL(error, HBK_BAD_USAGE,
                            "the log needs the column '%s' as it is, so it cannot be hidden",
                            names.items[i]);
        slot->privacy = privacy;
    }
    return HBK_OK;
}

static hbk_status claim_columns(hbk_setup *setup, const hbk_decider_settings *settings,
                                hbk_error *error) {
    HBK_TRY(seat_model(setup, &setup->live, error));
    HBK_TRY(seat_model(setup, &setup->shadow, error));
    HBK_TRY(claim_role(setup, settings->id, HBK_TEXT, &setup->id, error));
    HBK_TRY(claim_role(setup, settings->unit, HBK_TEXT, &setup->unit, error));
    HBK_TRY(claim_role(setup, settings->time, HBK_TIME, &setup->time, error));
    HBK_TRY(claim_role(setup, settings->amount, HBK_NUMBER, &setup->amount, error));
    HBK_TRY(claim_role(setup, settings->score, HBK_NUMBER, &setup->score, error));
    HBK_TRY(HBK_NEW(&setup->arena, setup->rule_inputs, setup->rule_scope.count, error));
    for (size_t i = 0; i < setup->rule_scope.count; i++) {
        const hbk_want *want = &setup->rule_scope.wants[i];
        HBK_TRY(claim(setup, want->name, want->type, false, &setup->rule_inputs[i], error));
    }
    HBK_TRY(conceal(setup, settings->hashed_before, HBK_LOG_HASHED, error));
    HBK_TRY(conceal(setup, settings->omitted_before, HBK_LOG_OMITTED, error));
    HBK_TRY(conceal(setup, settings->hash, HBK_LOG_HASHED, error));
    HBK_TRY(conceal(setup, settings->omit, HBK_LOG_OMITTED, error));
    /* A replayed table may hold the label, which a model trained on the log must not be given. */
    const char *label = setup->live.model ? setup->live.model->label : NULL;
    if (!label || hbk_setup_slot(setup, hbk_text_of(label)))
        return HBK_OK;
    HBK_TRY(claim(setup, label, HBK_TEXT, false, &setup->label, error));
    setup->label->privacy = HBK_LOG_OMITTED;
    return HBK_OK;
}

hbk_status hbk_setup_complete(hbk_setup *setup, const hbk_decider_settings *settings,
                              hbk_error *error) {
    if (settings->policy)
        HBK_TRY(load_policy(setup, settings, error));
    const size_t most = input_count(&setup->live) + input_count(&setup->shadow) + ROLE_COUNT +
                        setup->rule_scope.count + settings->omit.count + settings->hash.count +
                        settings->omitted_before.count + settings->hashed_before.count;
    HBK_TRY(HBK_NEW(&setup->arena, setup->slots, most, error));
    HBK_TRY(HBK_NEW(&setup->arena, setup->slot_of_spelling, 2 * most, error));
    return claim_columns(setup, settings, error);
}

void hbk_setup_free(hbk_setup *setup) {
    if (!setup)
        return;
    hbk_scorer_free(setup->live.scorer);
    hbk_scorer_free(setup->shadow.scorer);
    hbk_model_free(setup->live.owned);
    hbk_model_free(setup->shadow.owned);
    hbk_arena_free(&setup->arena);
}
