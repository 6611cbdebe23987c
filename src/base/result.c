#include "base/result.h"

#include "base/chart.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

hbk_status hbk_result_new(hbk_result **result, hbk_error *error) {
    hbk_result *made = *result = calloc(1, sizeof *made);
    if (!made)
        return HBK_OUT_OF_MEMORY(error);
    made->root = (hbk_value){.type = HBK_VALUE_OBJECT, .owner = made};
    made->summary = (hbk_value){.type = HBK_VALUE_ARRAY, .key = "summary", .owner = made};
    made->findings = (hbk_value){.type = HBK_VALUE_ARRAY, .key = "findings", .owner = made};
    return HBK_OK;
}

void hbk_result_free(hbk_result *result) {
    if (result)
        hbk_arena_free(&result->arena);
    free(result);
}

hbk_status hbk_result_check(const hbk_result *result, hbk_error *error) {
    return result->incomplete ? HBK_OUT_OF_MEMORY(error) : HBK_OK;
}

static const char *keep(hbk_result *result, const char *text) {
    const char *copy = text ? hbk_arena_text(&result->arena, text, strlen(text)) : NULL;
    result->incomplete |= text && !copy;
    return copy;
}

__attribute__((format(printf, 2, 0))) static const char *
keep_formatted(hbk_result *result, const char *format, va_list arguments) {
    char *text;
    if (vasprintf(&text, format, arguments) < 0) {
        result->incomplete = true;
        return NULL;
    }
    const char *copy = keep(result, text);
    free(text);
    return copy;
}

static hbk_value *put(hbk_value *parent, const char *key, hbk_value_type type, double number) {
    if (!parent)
        return NULL;
    hbk_result *owner = parent->owner;
    const char *kept = keep(owner, key);
    hbk_value *value = hbk_arena_zeroed(&owner->arena, 1, sizeof *value);
    owner->incomplete |= !value;
    if (owner->incomplete)
        return NULL;
    *value = (hbk_value){.type = type, .key = kept, .number = number, .owner = owner};
    *(parent->last ? &parent->last->next : &parent->first) = value;
    return parent->last = value;
}

hbk_value *hbk_put_object(hbk_value *parent, const char *key) {
    return put(parent, key, HBK_VALUE_OBJECT, NAN);
}

hbk_value *hbk_put_array(hbk_value *parent, const char *key) {
    return put(parent, key, HBK_VALUE_ARRAY, NAN);
}

hbk_value *hbk_put_flag(hbk_value *parent, const char *key, bool flag) {
    return put(parent, key, HBK_VALUE_FLAG, flag);
}

hbk_value *hbk_put_number(hbk_value *parent, const char *key, double number) {
    return isfinite(number) ? put(parent, key, HBK_VALUE_NUMBER, number)
                            : put(parent, key, HBK_VALUE_NULL, NAN);
}

hbk_value *hbk_put_count(hbk_value *parent, const char *key, size_t count) {
    return hbk_put_number(parent, key, (double)count);
}

static hbk_value *put_kept_text(hbk_value *parent, const char *key, const char *text) {
    hbk_value *value = put(parent, key, text ? HBK_VALUE_TEXT : HBK_VALUE_NULL, NAN);
    if (value)
        value->text = text;
    return value;
}

hbk_value *hbk_put_text(hbk_value *parent, const char *key, const char *text) {
    return parent ? put_kept_text(parent, key, keep(parent->owner, text)) : NULL;
}

hbk_value *hbk_put_estimate(hbk_value *parent, const char *key, hbk_estimate estimate) {
    hbk_value *object = hbk_put_object(parent, key);
    hbk_put_number(object, "estimate", estimate.estimate);
    hbk_put_number(object, "low", estimate.low);
    hbk_put_number(object, "high", estimate.high);
    return object;
}

hbk_value *hbk_caption(hbk_value *value, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    if (value)
        value->caption = keep_formatted(value->owner, format, arguments);
    va_end(arguments);
    return value;
}

hbk_value *hbk_detail(hbk_value *value) {
    if (value)
        value->detail = true;
    return value;
}

hbk_value *hbk_draw(hbk_value *array, hbk_chart chart) {
    if (!array)
        return NULL;
    hbk_result *owner = array->owner;
    const char **texts[] = {&chart.x, &chart.title, &chart.note, &chart.y_title, &chart.mark};
    for (size_t i = 0; i < HBK_COUNT(texts); i++)
        *texts[i] = keep(owner, *texts[i]);
    for (size_t i = 0; i < HBK_MOST_SERIES; i++)
        chart.y[i] = keep(owner, chart.y[i]);
    hbk_chart **last = &array->charts;
    while (*last)
        last = &(*last)->next;
    *last = hbk_arena_zeroed(&owner->arena, 1, sizeof chart);
    if (*last)
        **last = chart;
    owner->incomplete |= !*last;
    return array;
}

void hbk_summarise(hbk_result *result, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    put_kept_text(&result->summary, NULL, keep_formatted(result, format, arguments));
    va_end(arguments);
}

hbk_value *hbk_finding(hbk_result *result, const char *kind, hbk_severity severity,
                       const char *column, const char *format, ...) {
    static const char *const severities[] = {HBK_SEVERITY_NAMES};
    hbk_value *finding = hbk_put_object(&result->findings, NULL);
    hbk_put_text(finding, "kind", kind);
    hbk_put_text(finding, "severity", severities[severity]);
    hbk_value *columns = hbk_put_array(finding, "columns");
    if (column)
        hbk_put_text(columns, NULL, column);
    va_list arguments;
    va_start(arguments, format);
    put_kept_text(finding, "message", keep_formatted(result, format, arguments));
    va_end(arguments);
    return columns;
}

static const hbk_value *step_into(const hbk_value *parent, const char *step, size_t length) {
    const hbk_value *child = parent ? parent->first : NULL;
    if (child && parent->type == HBK_VALUE_ARRAY) {
        char *end;
        unsigned long index = strtoul(step, &end, 10);
        while (child && index--)
            child = child->next;
        return end == step + length ? child : NULL;
    }
    while (child && (strncmp(child->key, step, length) != 0 || child->key[length]))
        child = child->next;
    return child;
}

const hbk_value *hbk_member(const hbk_value *object, const char *key) {
    return step_into(object, key, strlen(key));
}

const hbk_value *hbk_value_at(const hbk_value *value, const char *path) {
    do {
        const size_t length = strcspn(path, ".");
        value = step_into(value, path, length);
        path += length;
    } while (*path++);
    return value;
}

static const hbk_value *follow(const hbk_result *result, const char *path) {
    const hbk_value *value = &result->root;
    const hbk_value *const apart[] = {&result->summary, &result->findings};
    for (size_t i = 0; i < HBK_COUNT(apart); i++) {
        const size_t length = strlen(apart[i]->key);
        if (strncmp(path, apart[i]->key, length) == 0 && path[length] == '.') {
            value = apart[i];
            path += length + 1;
        }
    }
    return hbk_value_at(value, path);
}

double hbk_result_number(const hbk_result *result, const char *path) {
    const hbk_value *value = follow(result, path);
    return value ? value->number : NAN;
}

bool hbk_result_passed(const hbk_result *result) {
    return hbk_result_number(result, "gate.passed") != 0;
}

const char *hbk_result_text(const hbk_result *result, const char *path) {
    const hbk_value *value = follow(result, path);
    return value ? value->text : NULL;
}
