#include "decide/case.h"

#include "base/number.h"
#include "io/cell.h"
#include "io/time.h"
#include "score/scorer.h"
#include "table/canonical.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

hbk_status hbk_take_row(hbk_setup *setup, const hbk_flat_row *row, hbk_error *error) {
    if (row->count > HBK_MOST_ROW_FIELDS)
        return HBK_FAIL(error, HBK_BAD_DATA, "a row may have %d columns, not %zu",
                        HBK_MOST_ROW_FIELDS, row->count);
    for (size_t i = 0; i < setup->slot_count; i++)
        setup->slots[i].given = false;
    for (size_t i = 0; i < row->count; i++) {
        if (!hbk_is_utf8(row->fields[i].name) || !hbk_is_utf8(row->fields[i].value))
            return HBK_FAIL(error, HBK_BAD_DATA, "the column '%.*s' is not UTF-8 text",
                            HBK_QUOTE(row->fields[i].name));
        hbk_slot *slot = hbk_setup_slot(setup, row->fields[i].name);
        if (!slot)
            continue;
        if (slot->given)
            return HBK_FAIL(error, HBK_BAD_DATA, "the column '%s' is given twice", slot->name);
        slot->given = true;
        slot->value = row->fields[i].value;
    }
    return HBK_OK;
}

static hbk_status require(const hbk_slot *slot, hbk_error *error) {
    return slot->given ? HBK_OK
                       : HBK_FAIL(error, HBK_BAD_DATA, "there is no column '%s'", slot->name);
}

hbk_status hbk_gather_cells(const hbk_seated_model *seat, hbk_error *error) {
    for (size_t i = 0; i < seat->model->featurizer.input_count; i++) {
        HBK_TRY(require(seat->inputs[i], error));
        seat->cells[i] = seat->inputs[i]->value;
    }
    return HBK_OK;
}

hbk_status hbk_score_taken(const hbk_seated_model *seat, double *scores, hbk_error *error) {
    HBK_TRY(hbk_gather_cells(seat, error));
    return hbk_score_texts(seat->scorer, seat->cells, HBK_SCALE_SCORE, scores, error);
}

/* NaN if the value is missing, or if there is no slot. */
static hbk_status read_number(const hbk_slot *slot, hbk_type type, double *number,
                              hbk_error *error) {
    *number = NAN;
    if (!slot)
        return HBK_OK;
    HBK_TRY(require(slot, error));
    if (type == HBK_TIME && !hbk_cell_time(NULL, slot->value, number))
        return hbk_error_within(error, hbk_fail_not_time(NULL, slot->value, error), slot->name);
    if (type == HBK_NUMBER && !hbk_cell_number(NULL, slot->value, number))
        return hbk_error_within(error, hbk_fail_not_number(NULL, slot->value, error), slot->name);
    return HBK_OK;
}

static hbk_status fail_missing(const hbk_slot *slot, hbk_error *error) {
    return HBK_FAIL(error, HBK_BAD_DATA, "%s: the value is missing", slot->name);
}

static hbk_status read_roles(const hbk_setup *setup, hbk_arena *arena, hbk_case *opened,
                             hbk_error *error) {
    hbk_entry *entry = &opened->entry;
    HBK_TRY(require(setup->id, error));
    if (hbk_cell_is_missing(NULL, setup->id->value))
        return fail_missing(setup->id, error);
    hbk_level_buffer buffer;
    entry->id = hbk_canonical(setup->id->value, &buffer);
    if (!(entry->id.bytes = hbk_arena_text(arena, entry->id.bytes, entry->id.length)))
        return HBK_OUT_OF_MEMORY(error);
    HBK_TRY(read_number(setup->amount, HBK_NUMBER, &opened->amount, error));
    HBK_TRY(read_number(setup->time, HBK_TIME, &entry->time, error));
    if (!setup->time)
        entry->time = hbk_now();
    else if (isnan(entry->time))
        return fail_missing(setup->time, error);
    else if (!hbk_is_log_time(entry->time))
        return HBK_FAIL(error, HBK_BAD_DATA, "%s: '%.*s' is not a time in seconds since 1970",
                        setup->time->name, HBK_QUOTE(setup->time->value));
    return setup->unit ? require(setup->unit, error) : HBK_OK;
}

static hbk_status read_scores(const hbk_setup *setup, hbk_entry *entry, hbk_error *error) {
    /* A shadow must never cost a live decision. */
    if (!setup->shadow.model ||
        hbk_score_taken(&setup->shadow, &entry->shadow_score, error) != HBK_OK)
        entry->shadow_score = NAN;
    double *score = &entry->decision.score;
    if (setup->live.model) {
        HBK_TRY(hbk_score_taken(&setup->live, score, error));
        return isfinite(*score) ? HBK_OK : HBK_FAIL(error, HBK_BAD_DATA, "the score is not finite");
    }
    HBK_TRY(read_number(setup->score, HBK_NUMBER, score, error));
    return isnan(*score) ? fail_missing(setup->score, error) : HBK_OK;
}

/* A column of one row, as a source would give it. */
static hbk_status column_for(const hbk_want *want, const hbk_slot *slot, hbk_arena *arena,
                             hbk_column *column, hbk_error *error) {
    *column = (hbk_column){.name = want->name, .type = want->type};
    if (want->type == HBK_NUMBER || want->type == HBK_TIME) {
        HBK_TRY(HBK_NEW(arena, column->numbers, 1, error));
        return read_number(slot, want->type, column->numbers, error);
    }
    HBK_TRY(require(slot, error));
    if (want->type == HBK_TEXT)
        return hbk_column_of_texts(want->name, &slot->value, 1, arena, column, error);
    hbk_level_buffer buffer;
    const hbk_text level = hbk_canonical(slot->value, &buffer);
    /* With no other rows to go by, NA has to be a level: a rule may be about Namibia. */
    const bool missing = hbk_cell_is_missing(NULL, level) && !hbk_text_is(level, "NA");
    if (want->type == HBK_KEY) {
        HBK_TRY(HBK_NEW(arena, column->keys, 1, error));
        *column->keys = missing ? 0 : hbk_level_key(level);
        return HBK_OK;
    }
    hbk_dictionary *levels;
    HBK_TRY(HBK_NEW(arena, levels, 1, error));
    HBK_TRY(HBK_NEW(arena, column->codes, 1, error));
    column->levels = levels;
    *column->codes = HBK_MISSING_CODE;
    return missing ? HBK_OK : hbk_dictionary_add(levels, arena, level, column->codes, error);
}

/* Run on every row, so that a rule that cannot be read fails at once and not at the first block. */
static hbk_status apply_rules(const hbk_setup *setup, bool *forbidden, hbk_error *error) {
    hbk_arena arena = {0};
    hbk_status status;
    hbk_table row = {.rows = 1, .column_count = setup->rule_scope.count, .origin = "never"};
    HBK_TRY(HBK_NEW(&arena, row.columns, row.column_count, error));
    for (size_t i = 0; i < row.column_count; i++)
        HBK_TRY_OR_CLEANUP(column_for(&setup->rule_scope.wants[i], setup->rule_inputs[i], &arena,
                                      &row.columns[i], error));
    status = HBK_OK;
    for (size_t i = 0; i < setup->policy.never_count && !*forbidden; i++) {
        double holds;
        HBK_TRY_OR_CLEANUP(hbk_formula_evaluate(setup->rules[i], &row, &holds, error));
        *forbidden = holds == 1;
    }
cleanup:
    hbk_arena_free(&arena);
    return status;
}

static hbk_status apply_policy(const hbk_decider *decider, hbk_case *opened, hbk_error *error) {
    const hbk_setup *setup = decider->setup;
    hbk_entry *entry = &opened->entry;
    hbk_decision *decision = &entry->decision;
    bool forbidden = false;
    if (setup->policy.never_count)
        HBK_TRY(apply_rules(setup, &forbidden, error));

    hbk_level_buffer buffer;
    const bool by_unit = setup->unit && !hbk_cell_is_missing(NULL, setup->unit->value);
    const hbk_text key = by_unit ? hbk_canonical(setup->unit->value, &buffer) : entry->id;
    const hbk_ticket draw = hbk_draw_for(&decider->secret, by_unit ? "unit" : "id", key,
                                         (int64_t)floor(entry->time / setup->policy.period));
    memcpy(decision->draw, draw.name.text, sizeof decision->draw);
    if (by_unit)
        entry->unit = hbk_pseudonym(&decider->secret, key);

    if (decision->score < setup->policy.threshold) {
        decision->reason = HBK_REASON_LOW_SCORE;
        decision->propensity = 1;
    } else if (forbidden) {
        decision->reason = HBK_REASON_RULE;
    } else {
        decision->propensity =
            hbk_policy_probability(&setup->policy, decision->score, opened->amount);
        decision->reason =
            draw.uniform < decision->propensity ? HBK_REASON_EXPLORED : HBK_REASON_HIGH_SCORE;
    }
    decision->allow = draw.uniform < decision->propensity;
    return HBK_OK;
}

/* A table respells the numbers and times that the decider reads, so all are taken by value, but
 * for long digit strings that it does not read, which a double cannot tell apart. */
static bool read_value(const hbk_slot *slot, hbk_text level, double *value) {
    if (slot && slot->type != HBK_TEXT)
        return (slot->type == HBK_TIME ? hbk_cell_time : hbk_cell_number)(NULL, level, value);
    const char *end = level.bytes + level.length;
    if (hbk_scan_number(level.bytes, end, value) == end)
        return fabs(*value) < 0x1p53;
    return level.length >= sizeof "2024-01-31" - 1 && level.bytes[4] == '-' &&
           hbk_parse_time(level, NULL, value);
}

static uint64_t hash_field(const hbk_slot *slot, hbk_text name, hbk_text level) {
    hbk_level_buffer buffer;
    name = hbk_folded(name, &buffer);
    const uint64_t seed = XXH3_64bits(name.bytes, name.length);
    double value;
    if (!read_value(slot, level, &value))
        return XXH3_64bits_withSeed(level.bytes, level.length, seed);
    value += 0.0; /* -0 is 0 */
    return isnan(value) ? 0 : XXH3_64bits_withSeed(&value, sizeof value, ~seed);
}

/* Writes the row as it is logged, and sums up its content in a way that neither the order of the
 * fields nor the spelling of a value changes. */
static void write_input(hbk_decider *decider, const hbk_flat_row *row, hbk_case *opened) {
    hbk_buffer *out = &decider->scratch;
    uint64_t content = 0;
    hbk_buffer_put(out, "{");
    for (const hbk_flat_field *field = row->fields; field < row->fields + row->count; field++) {
        const hbk_slot *slot = hbk_setup_slot(decider->setup, field->name);
        const hbk_text name = hbk_trim(slot ? hbk_text_of(slot->name) : field->name);
        const hbk_privacy privacy = slot ? slot->privacy : HBK_LOG_PLAIN;
        hbk_level_buffer buffer;
        const hbk_text level = hbk_canonical(field->value, &buffer);
        const bool missing = hbk_cell_is_missing(NULL, level);
        if (!missing)
            content += hash_field(slot, name, level);
        if (privacy == HBK_LOG_OMITTED)
            continue;
        opened->layout += XXH3_64bits(name.bytes, name.length);
        hbk_buffer_json_key(out, name);
        if (!level.length)
            hbk_buffer_put(out, "null");
        else if (privacy == HBK_LOG_HASHED && !missing)
            hbk_buffer_json_text(out, hbk_text_of(hbk_pseudonym(&decider->secret, level).text));
        else
            hbk_buffer_json_text(out, field->value);
    }
    hbk_buffer_put(out, "}");
    opened->entry.digest = hbk_seal(&decider->secret, content);
}

/* A feature of a hidden column would give the column away, so it is logged as null. */
static void write_features(const hbk_seated_model *seat, hbk_buffer *out) {
    const hbk_featurizer *featurizer = &seat->model->featurizer;
    const double *values = hbk_scorer_features(seat->scorer);
    hbk_buffer_put(out, "[");
    for (size_t i = 0; i < featurizer->feature_count; i++) {
        const bool hidden = seat->inputs[featurizer->features[i].input]->privacy != HBK_LOG_PLAIN;
        hbk_buffer_put(out, i ? "," : "");
        hbk_buffer_json_number(out, hidden ? (double)NAN : values[i]);
    }
    hbk_buffer_put(out, "]");
}

static hbk_status open_case(hbk_decider *decider, const hbk_flat_row *row, hbk_arena *arena,
                            hbk_case *opened, hbk_error *error) {
    hbk_setup *setup = decider->setup;
    *opened = (hbk_case){.entry = {.model = setup->live.name,
                                   .shadow = setup->shadow.name,
                                   .policy = setup->policy_name},
                         .mode = setup->policy.mode,
                         .day_cap = setup->policy.day_cap,
                         .unit_cap = setup->policy.unit_cap};
    HBK_TRY(hbk_take_row(setup, row, error));
    HBK_TRY(read_roles(setup, arena, opened, error));
    HBK_TRY(read_scores(setup, &opened->entry, error));
    HBK_TRY(apply_policy(decider, opened, error));
    write_input(decider, row, opened);
    HBK_TRY(hbk_buffer_take(&decider->scratch, arena, &opened->entry.input, error));
    if (!setup->live.model)
        return HBK_OK;
    write_features(&setup->live, &decider->scratch);
    return hbk_buffer_take(&decider->scratch, arena, &opened->entry.features, error);
}

hbk_status hbk_case_open(hbk_decider *decider, const hbk_flat_row *row, hbk_arena *arena,
                         hbk_case *opened, hbk_error *error) {
    pthread_mutex_lock(&decider->judging);
    const hbk_status status = open_case(decider, row, arena, opened, error);
    pthread_mutex_unlock(&decider->judging);
    return status;
}
