#include "explain/phrases.h"

#include "base/number.h"
#include "io/time.h"
#include "table/canonical.h"

#include <float.h>

static const char PLACEHOLDER[] = "{value}";

const char *hbk_shown_name(const hbk_speaker *speaker, size_t input) {
    const hbk_column_words *words = speaker->wording.columns;
    return words && words[input].name ? words[input].name : speaker->featurizer->inputs[input].name;
}

hbk_text hbk_value_text(const hbk_input *input, double value, hbk_value_room *room) {
    if (isnan(value))
        return hbk_text_of("(missing)");
    if (input->levels)
        return hbk_dictionary_level(input->levels, (int32_t)value);
    return (hbk_text){room->text, input->type == HBK_TIME
                                      ? hbk_print_time(value, fmod(value, 86400) == 0, room->text)
                                      : hbk_print_number(value, room->text)};
}

hbk_text hbk_cell_text(const hbk_input *input, const hbk_column *column, size_t row,
                       hbk_value_room *room) {
    if (column->type == HBK_CATEGORY && column->codes[row] == HBK_UNSEEN_CODE)
        return hbk_text_of("(unseen)");
    if (input->type == HBK_TEXT && hbk_text_at(column, row).length)
        return hbk_text_at(column, row);
    const double value = input->type == HBK_TEXT ? NAN : hbk_feature_at(column, row);
    if (column->floats && fabs(value) <= FLT_MAX)
        return (hbk_text){room->text, hbk_print_float((float)value, room->text)};
    return hbk_value_text(input, value, room);
}

static const char *phrase_for(const hbk_wording *wording, size_t input, hbk_text value) {
    for (size_t i = 0; i < wording->phrase_count; i++)
        if (wording->phrases[i].input == input &&
            hbk_same_text(hbk_text_of(wording->phrases[i].value), value))
            return wording->phrases[i].sentence;
    return NULL;
}

/* `bare` says whether a sentence that has no place for the value may stand for it. */
static void say(const hbk_speaker *speaker, size_t input, hbk_text value, bool bare,
                hbk_buffer *out) {
    const hbk_wording *wording = &speaker->wording;
    const char *sentence = phrase_for(wording, input, value);
    const char *general = wording->columns ? wording->columns[input].sentence : NULL;
    if (!sentence && general && (bare || strstr(general, PLACEHOLDER)))
        sentence = general;
    if (!sentence) {
        hbk_buffer_put(out, hbk_shown_name(speaker, input));
        hbk_buffer_put(out, " is ");
        hbk_buffer_add(out, value);
        return;
    }
    for (const char *at; (at = strstr(sentence, PLACEHOLDER));
         sentence = at + strlen(PLACEHOLDER)) {
        hbk_buffer_add(out, (hbk_text){sentence, (size_t)(at - sentence)});
        hbk_buffer_add(out, value);
    }
    hbk_buffer_put(out, sentence);
}

void hbk_say_value(const hbk_speaker *speaker, size_t input, hbk_text value, hbk_buffer *out) {
    say(speaker, input, value, true, out);
}

/* Adds what follows "is". */
static void put_predicate(const hbk_input *input, const hbk_condition *condition, hbk_buffer *out) {
    static const char *const openings[][2] = {[HBK_AT_MOST] = {"at most ", "no later than "},
                                              [HBK_ABOVE] = {"more than ", "after "},
                                              [HBK_AMONG] = {"", ""},
                                              [HBK_NOT_AMONG] = {"not ", "not "}};
    if (condition->relation == HBK_UNKNOWN) {
        hbk_buffer_put(out, input->levels ? "missing or rare" : "missing");
        return;
    }
    hbk_buffer_put(out, openings[condition->relation][input->type == HBK_TIME]);
    for (size_t i = 0; i < condition->count; i++) {
        hbk_value_room room;
        hbk_buffer_put(out, i == 0 ? "" : i + 1 < condition->count ? ", " : " or ");
        hbk_buffer_add(out, hbk_value_text(input, condition->values[i], &room));
    }
}

/* A part of a time or a text has a name such as "signup: weekday". */
static void say_derived(const hbk_speaker *speaker, const hbk_condition *condition,
                        hbk_buffer *out) {
    const hbk_feature *feature = &speaker->featurizer->features[condition->feature];
    const char *own_name = speaker->featurizer->inputs[feature->input].name;
    const size_t prefix = strlen(own_name);
    const bool follows = strncmp(feature->name, own_name, prefix) == 0;
    hbk_buffer_put(out, follows ? hbk_shown_name(speaker, feature->input) : "");
    hbk_buffer_put(out, feature->name + (follows ? prefix : 0));
    if (feature->kind == HBK_FEATURE_TEXT_TERM)
        return;
    hbk_buffer_put(out, " is ");
    put_predicate(&(hbk_input){.type = HBK_NUMBER}, condition, out);
}

static void say_condition(const hbk_speaker *speaker, const hbk_condition *condition,
                          hbk_buffer *out) {
    const hbk_featurizer *featurizer = speaker->featurizer;
    const hbk_feature *feature = &featurizer->features[condition->feature];
    if (condition->relation >= HBK_SAME) {
        hbk_buffer_put(out, hbk_shown_name(speaker, feature->input));
        hbk_buffer_put(out, condition->relation == HBK_SAME ? " matches " : " differs from ");
        hbk_buffer_put(out, hbk_shown_name(speaker, featurizer->features[condition->other].input));
    } else if (feature->kind > HBK_FEATURE_CATEGORY) {
        say_derived(speaker, condition, out);
    } else {
        hbk_buffer predicate = {0};
        put_predicate(&featurizer->inputs[feature->input], condition, &predicate);
        out->failed |= predicate.failed;
        if (predicate.bytes)
            say(speaker, feature->input, (hbk_text){predicate.bytes, predicate.length}, false, out);
        hbk_buffer_free(&predicate);
    }
}

void hbk_say_rule(const hbk_speaker *speaker, const hbk_rule *rule, hbk_buffer *out) {
    for (size_t i = 0; i < rule->count; i++) {
        hbk_buffer_put(out, i ? " and " : "");
        say_condition(speaker, &rule->conditions[i], out);
    }
}

hbk_status hbk_put_rule(const hbk_speaker *speaker, const hbk_rule *rule, hbk_value *parent,
                        const char *key, hbk_error *error) {
    hbk_buffer words = {0};
    hbk_say_rule(speaker, rule, &words);
    hbk_put_text(parent, key, words.bytes);
    const hbk_status status = hbk_buffer_check(&words, error);
    hbk_buffer_free(&words);
    return status;
}

bool hbk_rule_is_hidden(const hbk_speaker *speaker, const hbk_rule *rule) {
    const hbk_feature *features = speaker->featurizer->features;
    for (const hbk_condition *at = rule->conditions; at < rule->conditions + rule->count; at++)
        if (hbk_is_hidden(&speaker->wording, features[at->feature].input) ||
            (at->relation >= HBK_SAME &&
             hbk_is_hidden(&speaker->wording, features[at->other].input)))
            return true;
    return false;
}

hbk_status hbk_text_column_start(const char *name, size_t rows, hbk_arena *arena,
                                 hbk_column *column, hbk_text_column *texts, hbk_error *error) {
    *column = (hbk_column){name, HBK_TEXT};
    *texts = (hbk_text_column){.column = column};
    return name ? HBK_NEW(arena, column->offsets, rows + 1, error) : HBK_OUT_OF_MEMORY(error);
}

hbk_status hbk_text_column_finish(hbk_text_column *texts, hbk_arena *arena, hbk_error *error) {
    hbk_text all = {0};
    hbk_buffer_put(&texts->buffer, "");
    const hbk_status status = hbk_buffer_take(&texts->buffer, arena, &all, error);
    texts->column->bytes = (char *)all.bytes;
    hbk_buffer_free(&texts->buffer);
    return status;
}
