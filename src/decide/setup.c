#include "decide/setup.h"

#include "base/file.h"
#include "table/canonical.h"

#include <ctype.h>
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
    ROLE_COUNT = 6, /* id, unit, time, amount, score, and the model's label */
    LONGEST_FOLDED = 256
};

static hbk_text fold(hbk_text name, char folded[LONGEST_FOLDED]) {
    name = hbk_trim(name);
    if (name.length > LONGEST_FOLDED)
        return name;
    for (size_t i = 0; i < name.length; i++)
        folded[i] = (char)tolower((unsigned char)name.bytes[i]);
    return (hbk_text){folded, name.length};
}

uint64_t hbk_folded_hash(hbk_text name) {
    char folded[LONGEST_FOLDED];
    name = fold(name, folded);
    return XXH3_64bits(name.bytes, name.length);
}

hbk_slot *hbk_setup_slot(const hbk_setup *setup, hbk_text name) {
    char folded[LONGEST_FOLDED];
    int32_t code = hbk_dictionary_find(&setup->spellings, name);
    if (code < 0)
        code = hbk_dictionary_find(&setup->spellings, fold(name, folded));
    return code < 0 ? NULL : setup->slot_of_spelling[code];
}

/* Finds or adds a slot. Only a model tells apart names that differ in letter case alone. */
static hbk_status claim(hbk_setup *setup, const char *name, hbk_type type, bool exact,
                        hbk_slot **slot, hbk_error *error) {
    *slot = name ? hbk_setup_slot(setup, hbk_text_of(name)) : NULL;
    if (!name)
        return HBK_OK;
    if (!*slot || (exact && strcmp((*slot)->name, name) != 0)) {
        *slot = &setup->slots[setup->slot_count++];
        **slot = (hbk_slot){.name = name, .type = HBK_TEXT};
        char folded[LONGEST_FOLDED];
        int32_t code;
        HBK_TRY(hbk_dictionary_add(&setup->spellings, &setup->arena,
                                   fold(hbk_text_of(name), folded), &code, error));
        if (!setup->slot_of_spelling[code])
            setup->slot_of_spelling[code] = *slot;
        HBK_TRY(
            hbk_dictionary_add(&setup->spellings, &setup->arena, hbk_text_of(name), &code, error));
        setup->slot_of_spelling[code] = *slot;
    }
    if (type == HBK_NUMBER || type == HBK_TIME)
        (*slot)->type = type;
    return HBK_OK;
}

static hbk_token name_of(char letter, hbk_text content) {
    XXH64_canonical_t hash;
    XXH64_canonicalFromHash(&hash, XXH3_64bits(content.bytes, content.length));
    return hbk_token_of(letter, hash.digest);
}

static size_t input_count(const hbk_seated_model *seat) {
    return seat->model ? seat->model->featurizer.input_count : 0;
}

static hbk_status seat_model(hbk_setup *setup, hbk_seated_model *seat, bool exact,
                             hbk_error *error) {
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
        HBK_TRY(claim(setup, input->name, input->type, exact, &seat->inputs[i], error));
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

static hbk_status conceal(hbk_setup *setup, const char *const *names, size_t count,
                          hbk_privacy privacy, hbk_error *error) {
    for (size_t i = 0; i < count; i++) {
        hbk_slot *slot;
        HBK_TRY(claim(setup, names[i], HBK_TEXT, false, &slot, error));
        if (slot == setup->id || slot == setup->time || slot == setup->score)
            return HBK_FAIL(error, HBK_BAD_USAGE,
                            "the log needs the column '%s' as it is, so it cannot be hidden",
                            names[i]);
        slot->privacy = privacy;
    }
    return HBK_OK;
}

static hbk_status claim_columns(hbk_setup *setup, const hbk_decider_settings *settings,
                                hbk_error *error) {
    HBK_TRY(seat_model(setup, &setup->live, true, error));
    HBK_TRY(seat_model(setup, &setup->shadow, false, error));
    HBK_TRY(claim(setup, settings->id, HBK_TEXT, false, &setup->id, error));
    HBK_TRY(claim(setup, settings->unit, HBK_TEXT, false, &setup->unit, error));
    HBK_TRY(claim(setup, settings->time, HBK_TIME, false, &setup->time, error));
    HBK_TRY(claim(setup, settings->amount, HBK_NUMBER, false, &setup->amount, error));
    HBK_TRY(claim(setup, settings->score, HBK_NUMBER, false, &setup->score, error));
    HBK_TRY(HBK_NEW(&setup->arena, setup->rule_inputs, setup->rule_scope.count, error));
    for (size_t i = 0; i < setup->rule_scope.count; i++) {
        const hbk_want *want = &setup->rule_scope.wants[i];
        HBK_TRY(claim(setup, want->name, want->type, false, &setup->rule_inputs[i], error));
    }
    HBK_TRY(conceal(setup, settings->hash.items, settings->hash.count, HBK_LOG_HASHED, error));
    HBK_TRY(conceal(setup, settings->omit.items, settings->omit.count, HBK_LOG_OMITTED, error));
    /* A replayed table may hold the label, which a model trained on the log must not be given. */
    const char *const *label = setup->live.model ? &setup->live.model->label : NULL;
    const bool is_free = label && *label && !hbk_setup_slot(setup, hbk_text_of(*label));
    return conceal(setup, label, is_free, HBK_LOG_OMITTED, error);
}

hbk_status hbk_setup_complete(hbk_setup *setup, const hbk_decider_settings *settings,
                              hbk_error *error) {
    if (settings->policy)
        HBK_TRY(load_policy(setup, settings, error));
    const size_t most = input_count(&setup->live) + input_count(&setup->shadow) + ROLE_COUNT +
                        setup->rule_scope.count + settings->omit.count + settings->hash.count;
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
