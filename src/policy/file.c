/* A policy to and from its JSON. An unknown key is refused: a misspelt cap must not be no cap. */
#include "policy/policy.h"

#include "base/buffer.h"
#include "base/options.h"
#include "import/document.h"

#include <math.h>

static const char *const MODES[] = {"live", "dry_run", "off"};

static hbk_status check_keys(json_object *object, const char *what, const char *const *known,
                             hbk_error *error) {
    if (!json_object_is_type(object, json_type_object))
        return HBK_FAIL(error, HBK_BAD_DATA, "%s is not a JSON object", what);
    json_object_object_foreach(object, key, value) {
        (void)value;
        const char *const *name = known;
        while (*name && strcmp(*name, key) != 0)
            name++;
        if (!*name)
            return HBK_FAIL(error, HBK_BAD_DATA, "%s has no key '%s'", what, key);
    }
    return HBK_OK;
}

static hbk_status to_number(json_object *value, const char *what, double least, double most,
                            double *number, hbk_error *error) {
    *number = json_object_get_double(value);
    if (!(json_object_is_type(value, json_type_double) ||
          json_object_is_type(value, json_type_int)) ||
        !isfinite(*number))
        return HBK_FAIL(error, HBK_BAD_DATA, "%s must be a number", what);
    if (*number < least || *number > most)
        return HBK_FAIL(error, HBK_BAD_DATA, "%s: %g is not from %g to %g", what, *number, least,
                        most);
    return HBK_OK;
}

/* Leaves `*number` as it is if the policy does not give it. */
static hbk_status read_number(json_object *root, const char *path, double least, double most,
                              double *number, hbk_error *error) {
    json_object *value = hbk_document_at(root, path);
    return value ? to_number(value, path, least, most, number, error) : HBK_OK;
}

static hbk_status read_curve(json_object *curve, hbk_arena *arena, hbk_policy *policy,
                             hbk_error *error) {
    const bool flat = !json_object_is_type(curve, json_type_array);
    hbk_policy_point *points;
    policy->point_count = flat ? 1 : hbk_document_count(curve);
    HBK_TRY(HBK_NEW(arena, points, policy->point_count, error));
    policy->points = points;
    if (flat)
        return to_number(curve, "explore", 0, 1, &points->probability, error);
    for (size_t i = 0; i < policy->point_count; i++) {
        json_object *pair = json_object_array_get_idx(curve, i);
        if (hbk_document_count(pair) != 2)
            return HBK_FAIL(error, HBK_BAD_DATA, "explore: point %zu is not [score, probability]",
                            i + 1);
        HBK_TRY(to_number(json_object_array_get_idx(pair, 0), "a score in explore", -INFINITY,
                          INFINITY, &points[i].score, error));
        HBK_TRY(to_number(json_object_array_get_idx(pair, 1), "a probability in explore", 0, 1,
                          &points[i].probability, error));
        if (i > 0 && points[i].score <= points[i - 1].score)
            return HBK_FAIL(error, HBK_BAD_DATA, "explore: the scores must rise, and %g does not",
                            points[i].score);
    }
    return HBK_OK;
}

static hbk_status read_rules(json_object *rules, hbk_arena *arena, hbk_policy *policy,
                             hbk_error *error) {
    const char **texts;
    policy->never_count = hbk_document_count(rules);
    HBK_TRY(HBK_NEW(arena, texts, policy->never_count, error));
    policy->never = texts;
    bool valid = json_object_is_type(rules, json_type_array);
    for (size_t i = 0; valid && i < policy->never_count; i++) {
        json_object *rule = json_object_array_get_idx(rules, i);
        valid = json_object_is_type(rule, json_type_string);
        if (valid && !(texts[i] = hbk_arena_format(arena, "%s", json_object_get_string(rule))))
            return HBK_OUT_OF_MEMORY(error);
    }
    return valid ? HBK_OK
                 : HBK_FAIL(error, HBK_BAD_DATA,
                            "never must be a list of conditions, such as [\"amount > 900\"]");
}

static hbk_status read_money(json_object *root, hbk_policy *policy, hbk_error *error) {
    json_object *amount = hbk_document_at(root, "amount"), *caps = hbk_document_at(root, "caps");
    if (amount)
        HBK_TRY(check_keys(amount, "amount", HBK_CHOICES("reference", "power"), error));
    if (caps)
        HBK_TRY(check_keys(caps, "caps", HBK_CHOICES("day", "unit"), error));
    HBK_TRY(
        read_number(root, "amount.reference", 1e-9, INFINITY, &policy->amount_reference, error));
    HBK_TRY(read_number(root, "amount.power", -10, 10, &policy->amount_power, error));
    HBK_TRY(read_number(root, "floor", 0, 1, &policy->floor, error));
    HBK_TRY(read_number(root, "caps.day", 0, INFINITY, &policy->day_cap, error));
    return read_number(root, "caps.unit", 0, INFINITY, &policy->unit_cap, error);
}

static hbk_status read_timing(json_object *root, hbk_policy *policy, hbk_error *error) {
    json_object *period = hbk_document_at(root, "period"), *mode = hbk_document_at(root, "mode");
    if (period &&
        (hbk_parse_duration(json_object_get_string(period), &policy->period, error) != HBK_OK ||
         policy->period < 1))
        return HBK_FAIL(error, HBK_BAD_DATA, "period must be a second or more, such as \"1d\"");
    while (mode && strcmp(MODES[policy->mode], json_object_get_string(mode)) != 0) {
        if (policy->mode == HBK_POLICY_OFF)
            return HBK_FAIL(error, HBK_BAD_DATA, "mode must be live, dry_run or off");
        policy->mode++;
    }
    return HBK_OK;
}

static hbk_status read_policy(json_object *root, hbk_arena *arena, hbk_policy *policy,
                              hbk_error *error) {
    double format = HBK_POLICY_FORMAT;
    HBK_TRY(read_number(root, "holdback_policy", 1, INFINITY, &format, error));
    if (format != HBK_POLICY_FORMAT)
        return HBK_FAIL(error, HBK_BAD_DATA, "policy format %g needs a newer Holdback", format);
    HBK_TRY(check_keys(root, "a policy",
                       HBK_CHOICES("holdback_policy", "threshold", "explore", "amount", "floor",
                                   "never", "caps", "period", "mode"),
                       error));
    *policy = hbk_policy_at(0);
    HBK_TRY(to_number(hbk_document_at(root, "threshold"), "threshold", -INFINITY, INFINITY,
                      &policy->threshold, error));
    if (hbk_document_at(root, "explore"))
        HBK_TRY(read_curve(hbk_document_at(root, "explore"), arena, policy, error));
    if (hbk_document_at(root, "never"))
        HBK_TRY(read_rules(hbk_document_at(root, "never"), arena, policy, error));
    HBK_TRY(read_money(root, policy, error));
    return read_timing(root, policy, error);
}

hbk_status hbk_policy_parse(hbk_text json, hbk_arena *arena, hbk_policy *policy, hbk_error *error) {
    json_object *root;
    /* Windows editors start a file with a byte-order mark. */
    if (json.length >= 3 && memcmp(json.bytes, "\xef\xbb\xbf", 3) == 0)
        json = (hbk_text){json.bytes + 3, json.length - 3};
    HBK_TRY(hbk_json_parse(json, &root, error));
    const hbk_status status = read_policy(root, arena, policy, error);
    json_object_put(root);
    return status;
}

static void put_number(hbk_buffer *out, const char *before, double number) {
    hbk_buffer_put(out, before);
    hbk_buffer_json_number(out, number);
}

static void put_curve(const hbk_policy *policy, hbk_buffer *out) {
    if (policy->point_count <= 1) {
        put_number(out,
                   ",\n  \"explore\": ", policy->point_count ? policy->points->probability : 0);
        return;
    }
    for (size_t i = 0; i < policy->point_count; i++) {
        put_number(out, i ? "],\n    [" : ",\n  \"explore\": [\n    [", policy->points[i].score);
        put_number(out, ", ", policy->points[i].probability);
    }
    hbk_buffer_put(out, "]\n  ]");
}

hbk_status hbk_policy_print(const hbk_policy *policy, hbk_arena *arena, const char **json,
                            hbk_error *error) {
    hbk_buffer out = {0};
    put_number(&out, "{\n  \"holdback_policy\": ", HBK_POLICY_FORMAT);
    put_number(&out, ",\n  \"threshold\": ", policy->threshold);
    put_curve(policy, &out);
    if (policy->amount_power != 0) {
        put_number(&out, ",\n  \"amount\": {\"reference\": ", policy->amount_reference);
        put_number(&out, ", \"power\": ", policy->amount_power);
        hbk_buffer_put(&out, "}");
    }
    put_number(&out, ",\n  \"floor\": ", policy->floor);
    hbk_buffer_put(&out, ",\n  \"never\": [");
    for (size_t i = 0; i < policy->never_count; i++) {
        hbk_buffer_put(&out, i ? ", " : "");
        hbk_buffer_json_text(&out, hbk_text_of(policy->never[i]));
    }
    put_number(&out, "],\n  \"caps\": {\"day\": ", policy->day_cap);
    put_number(&out, ", \"unit\": ", policy->unit_cap);
    const bool in_days = fmod(policy->period, 86400) == 0;
    put_number(&out, "},\n  \"period\": \"", policy->period / (in_days ? 86400 : 1));
    hbk_buffer_put(&out, in_days ? "d\",\n  \"mode\": \"" : "s\",\n  \"mode\": \"");
    hbk_buffer_put(&out, MODES[policy->mode]);
    hbk_buffer_put(&out, "\"\n}\n");
    hbk_text text;
    const hbk_status status = hbk_buffer_take(&out, arena, &text, error);
    hbk_buffer_free(&out);
    *json = text.bytes;
    return status;
}
