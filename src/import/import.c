#include "import/import.h"

#include "import/formats.h"

typedef enum format {
    NOT_FOREIGN,
    XGBOOST_JSON,
    XGBOOST_UBJSON,
    XGBOOST_BINARY,
    LIGHTGBM_TEXT,
    LIGHTGBM_DUMP,
    CATBOOST,
    PICKLE,
} format;

static bool starts_with(hbk_text text, const char *start) {
    return text.length >= strlen(start) && memcmp(text.bytes, start, strlen(start)) == 0;
}

/* Looks past white space, which a tool that tidies JSON adds. */
static bool starts_loosely_with(hbk_text text, const char *start) {
    for (size_t i = 0; i < text.length && *start; i++) {
        if (text.bytes[i] == *start)
            start++;
        else if (!text.bytes[i] || !strchr(" \t\r\n", text.bytes[i]))
            break;
    }
    return !*start;
}

static format format_of(hbk_text bytes) {
    const hbk_text start = {bytes.bytes, HBK_MIN(bytes.length, (size_t)HBK_IMPORT_PROBE)};
    if (starts_loosely_with(start, "{\"learner\":{"))
        return XGBOOST_JSON;
    if (starts_with(start, "{") && memmem(start.bytes, start.length, "\7learner{", 9))
        return XGBOOST_UBJSON;
    if (starts_loosely_with(start, "treeversion=v"))
        return LIGHTGBM_TEXT;
    if (starts_loosely_with(start, "{\"name\":\"tree\",\"version\":\"v"))
        return LIGHTGBM_DUMP;
    if (starts_with(start, "CBM1"))
        return CATBOOST;
    if (start.length > 1 && start.bytes[0] == '\x80' && start.bytes[1] >= 2 && start.bytes[1] <= 5)
        return PICKLE;
    /* The old binary form names its booster after a header that is mostly zeros. */
    if (start.length > 0 && memmem(start.bytes, start.length, "\0\0\0\0gbtree", 10))
        return XGBOOST_BINARY;
    return NOT_FOREIGN;
}

bool hbk_import_recognises(hbk_text start) {
    return format_of(start) != NOT_FOREIGN;
}

static hbk_status read_blueprint(hbk_text bytes, hbk_arena *arena, json_object **root,
                                 hbk_blueprint *blueprint, hbk_error *error) {
    static const char *const refusals[] = {
        [NOT_FOREIGN] = "it is not a model of XGBoost (JSON or UBJSON) or of LightGBM (text)",
        [XGBOOST_BINARY] = "XGBoost's old binary format is not read; save the model as .json",
        [LIGHTGBM_DUMP] = "LightGBM's dump_model is not read; write the model with save_model",
        [CATBOOST] = "CatBoost's models are not read",
        [PICKLE] = "a Python pickle is not read; use holdback.Model.from_estimator(...).save(...)",
    };
    const format found = format_of(bytes);
    if (found == LIGHTGBM_TEXT)
        return hbk_read_lightgbm(bytes, arena, blueprint, error);
    if (found != XGBOOST_JSON && found != XGBOOST_UBJSON)
        return HBK_FAIL(error, HBK_BAD_DATA, "%s", refusals[found]);
    HBK_TRY((found == XGBOOST_JSON ? hbk_json_parse : hbk_ubjson_parse)(bytes, root, error));
    return hbk_read_xgboost(*root, arena, blueprint, error);
}

static hbk_status check_count(const char *option, size_t given, size_t needed, hbk_error *error) {
    if (given == 0 || given == needed)
        return HBK_OK;
    return HBK_FAIL(error, HBK_BAD_USAGE, "the model has %zu %s, and --%s names %zu", needed,
                    option, option, given);
}

static hbk_status rename_parts(const hbk_import_names *names, hbk_arena *arena,
                               hbk_blueprint *blueprint, hbk_error *error) {
    HBK_TRY(check_count("features", names->features.count, blueprint->feature_count, error));
    HBK_TRY(check_count("classes", names->classes.count, blueprint->class_count, error));
    if (names->classes.count)
        blueprint->classes = names->classes.items;
    if (!names->features.count)
        return HBK_OK;
    hbk_blueprint_feature *renamed;
    HBK_TRY(HBK_NEW(arena, renamed, blueprint->feature_count, error));
    for (size_t i = 0; i < blueprint->feature_count; i++) {
        renamed[i] = blueprint->features[i];
        renamed[i].name = names->features.items[i];
    }
    blueprint->features = renamed;
    return HBK_OK;
}

hbk_status hbk_import(hbk_text bytes, const hbk_import_names *names, hbk_model **model,
                      hbk_error *error) {
    hbk_arena arena = {0};
    json_object *root = NULL;
    hbk_blueprint blueprint = {0};
    hbk_status status;
    *model = NULL;
    HBK_TRY_OR_CLEANUP(read_blueprint(bytes, &arena, &root, &blueprint, error));
    if (names)
        HBK_TRY_OR_CLEANUP(rename_parts(names, &arena, &blueprint, error));
    status = hbk_model_from_blueprint(&blueprint, model, error);
cleanup:
    json_object_put(root);
    hbk_arena_free(&arena);
    return status;
}
