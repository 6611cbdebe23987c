#include "base/options.h"

#include "base/number.h"
#include "base/text.h"

#include <math.h>
#include <stdio.h>

static bool same_name(const char *a, const char *b) {
    for (; *a && *b; a++, b++)
        if (*a != *b && !(strchr("-_", *a) && strchr("-_", *b)))
            return false;
    return *a == *b;
}

static bool listed(const char *names, const char *name) {
    const size_t length = strlen(name);
    for (const char *at = names; at && (at = strstr(at, name)); at += length)
        if ((at == names || at[-1] == ',') && (at[length] == ',' || !at[length]))
            return true;
    return false;
}

/* Counts `*index` down through the options that `group` offers. */
static bool find_at(const hbk_option *group, size_t base, size_t *index, hbk_offered *offered) {
    for (const hbk_option *option = group->members; option->name; option++) {
        if (group->only && !listed(group->only, option->name))
            continue;
        if (option->members) {
            if (find_at(option, base + option->offset, index, offered))
                return true;
        } else if ((*index)-- == 0) {
            *offered = (hbk_offered){option, base + option->offset, group->name,
                                     option->required || listed(group->needs, option->name)};
            return true;
        }
    }
    return false;
}

bool hbk_options_at(const hbk_option *declared, size_t index, hbk_offered *offered) {
    return find_at(&(hbk_option){.members = declared}, 0, &index, offered);
}

hbk_status hbk_parse_duration(const char *text, double *seconds, hbk_error *error) {
    static const char units[] = "smhdw";
    static const double lengths[] = {1, 60, 3600, 86400, 604800};
    const char *end = hbk_scan_number(text, text + strlen(text), seconds);
    const char *unit = end != text && end[0] && !end[1] ? strchr(units, end[0]) : NULL;
    if (!unit || *seconds < 0 || !isfinite(*seconds * lengths[unit - units]))
        return HBK_FAIL(error, HBK_BAD_USAGE,
                        "'%s' is not a length of time, such as 90s, 15m, 1h, 60d or 2w", text);
    *seconds *= lengths[unit - units];
    return HBK_OK;
}

static hbk_status parse_in_range(const hbk_option *option, const char *text, double *value,
                                 hbk_error *error) {
    const bool whole = option->type == HBK_OPTION_INTEGER;
    if (!hbk_parse_number(text, value) ||
        (whole && (*value != floor(*value) || fabs(*value) >= 0x1p53)))
        return HBK_FAIL(error, HBK_BAD_USAGE, "'%s' is not a %s", text,
                        whole ? "whole number of up to 15 digits" : "number");
    const bool inside = option->exclusive ? *value > option->least && *value < option->most
                                          : *value >= option->least && *value <= option->most;
    if (inside || (option->least == 0 && option->most == 0))
        return HBK_OK;
    if (isinf(option->most))
        return HBK_FAIL(error, HBK_BAD_USAGE, "%s is not %s %.15g", text,
                        option->exclusive ? "above" : "at least", option->least);
    return HBK_FAIL(error, HBK_BAD_USAGE, "%s is not %s %.15g %s %.15g", text,
                    option->exclusive ? "between" : "from", option->least,
                    option->exclusive ? "and" : "to", option->most);
}

static hbk_status parse_choice(const char *const *choices, const char *text, int *chosen,
                               hbk_error *error) {
    char all[256] = "";
    for (int i = 0; choices[i]; i++) {
        if (same_name(choices[i], text)) {
            *chosen = i;
            return HBK_OK;
        }
        const size_t used = strlen(all);
        snprintf(all + used, sizeof all - used, "%s%s", i ? ", " : "", choices[i]);
    }
    return HBK_FAIL(error, HBK_BAD_USAGE, "'%s' is not one of %s", text, all);
}

static hbk_status append(hbk_list *list, const char *text, const char *separators, hbk_arena *arena,
                         hbk_error *error) {
    do {
        const size_t length = strcspn(text, separators);
        const char *item = hbk_arena_text(arena, text, length);
        if (!item)
            return HBK_OUT_OF_MEMORY(error);
        HBK_TRY(HBK_RESERVE(arena, list->items, list->capacity, list->count + 1, error));
        list->items[list->count++] = item;
        text += length;
    } while (*text++);
    return HBK_OK;
}

/* For the types that need no memory. NULL text means that there is no value. */
static hbk_status set_plain(const hbk_option *option, void *field, const char *text,
                            hbk_error *error) {
    double number = HBK_UNSET;
    int truth = 0;
    switch (option->type) {
    case HBK_OPTION_FLAG:
        if (text)
            HBK_TRY(parse_choice(HBK_CHOICES("false", "true"), text, &truth, error));
        *(bool *)field = truth;
        return HBK_OK;
    case HBK_OPTION_INTEGER:
        if (text)
            HBK_TRY(parse_in_range(option, text, &number, error));
        *(int64_t *)field = (int64_t)number;
        return HBK_OK;
    case HBK_OPTION_NUMBER:
        *(double *)field = NAN;
        return text ? parse_in_range(option, text, field, error) : HBK_OK;
    case HBK_OPTION_DURATION:
        *(double *)field = NAN;
        return text ? hbk_parse_duration(text, field, error) : HBK_OK;
    case HBK_OPTION_CHOICE:
        *(int *)field = HBK_UNSET;
        return text ? parse_choice(option->choices, text, field, error) : HBK_OK;
    default:
        *(const char **)field = text;
        return HBK_OK;
    }
}

static bool is_list(const hbk_option *option) {
    return option->type == HBK_OPTION_LIST || option->type == HBK_OPTION_REPEATED;
}

void hbk_options_reset(const hbk_option *declared, void *values) {
    hbk_error unused; /* a test checks every fallback */
    for (const hbk_option *option = declared; option->name; option++) {
        void *field = (char *)values + option->offset;
        if (option->members)
            hbk_options_reset(option->members, field);
        else if (is_list(option))
            *(hbk_list *)field = (hbk_list){0};
        else if (option->type == HBK_OPTION_INPUT)
            *(hbk_argument *)field = (hbk_argument){0};
        else
            set_plain(option, field, option->fallback, &unused);
    }
}

static hbk_status set_field(const hbk_option *option, void *field, const hbk_argument *argument,
                            hbk_arena *arena, hbk_error *error) {
    if (option->type == HBK_OPTION_INPUT) {
        if (!argument->text && !argument->stream && !argument->matrix && !argument->model &&
            !argument->black_box)
            return HBK_FAIL(error, HBK_BAD_USAGE, "has no value");
        *(hbk_argument *)field = *argument;
        return HBK_OK;
    }
    if (!argument->text)
        return HBK_FAIL(error, HBK_BAD_USAGE, "takes text or a number, not a table or a model");
    if (is_list(option))
        return append(field, argument->text, option->type == HBK_OPTION_LIST ? "," : "", arena,
                      error);
    return set_plain(option, field, argument->text, error);
}

hbk_status hbk_options_set(const hbk_option *declared, void *values, const hbk_argument *argument,
                           hbk_arena *arena, hbk_error *error) {
    hbk_suggestion suggestion = {.typed = argument->name};
    hbk_offered offered;
    for (size_t i = 0; hbk_options_at(declared, i, &offered); i++) {
        if (same_name(offered.option->name, argument->name)) {
            void *field = (char *)values + offered.offset;
            return hbk_error_within(error, set_field(offered.option, field, argument, arena, error),
                                    argument->name);
        }
        hbk_suggestion_offer(&suggestion, offered.option->name);
    }
    if (suggestion.best)
        return HBK_FAIL(error, HBK_BAD_USAGE, "there is no option '%s'; did you mean '%s'?",
                        argument->name, suggestion.best);
    return HBK_FAIL(error, HBK_BAD_USAGE, "there is no option '%s'", argument->name);
}

hbk_status hbk_options_parse(const hbk_option *declared, void *values,
                             const hbk_argument *arguments, hbk_arena *arena, hbk_error *error) {
    hbk_options_reset(declared, values);
    for (const hbk_argument *argument = arguments; argument->name; argument++)
        HBK_TRY(hbk_options_set(declared, values, argument, arena, error));
    hbk_offered offered;
    for (size_t i = 0; hbk_options_at(declared, i, &offered); i++) {
        const hbk_option *option = offered.option;
        const hbk_argument *argument = arguments;
        while (offered.required && argument->name && !same_name(option->name, argument->name))
            argument++;
        if (offered.required && !argument->name)
            return HBK_FAIL(error, HBK_BAD_USAGE, "%s%s is needed: %s",
                            option->positional ? "" : "--",
                            option->positional ? option->placeholder : option->name, option->help);
    }
    return HBK_OK;
}
