#include "log/columns.h"

static const char *const OWN_NAMES[HBK_LOG_COLUMNS] = {
    "id",       "time",       "unit",          "score",    "shadow_score", "intended",
    "action",   "propensity", "draw",          "reason",   "model",        "shadow",
    "policy",   "override",   "override_note", "observed", "label",        "uncounted_label",
    "reported", "features"};

typedef enum setting {
    ID_COLUMN,
    TIME_COLUMN,
    SCORE_COLUMN,
    UNIT_COLUMN,
    AMOUNT_COLUMN,
    MATURITY,
    UNLABELLED,
    AS_OF,
    POSITIVE,
    SETTINGS
} setting;

static const char *const SETTING_NAMES[SETTINGS] = {"id column",   "time column",   "score column",
                                                    "unit column", "amount column", "maturity",
                                                    "unlabelled",  "as-of",         "positive"};

static hbk_status read_settings(hbk_log *const *logs, size_t count, hbk_arena *arena,
                                const char *values[SETTINGS], hbk_error *error) {
    for (size_t s = 0; s < SETTINGS; s++) {
        for (size_t i = 0; i < count; i++) {
            const char *value;
            HBK_TRY(hbk_log_setting(logs[i], SETTING_NAMES[s], arena, &value, error));
            if (value && values[s] && strcmp(value, values[s]) != 0)
                return HBK_FAIL(error, HBK_BAD_DATA,
                                "%s: its %s is '%s', but that of a log before it is '%s'",
                                hbk_log_path(logs[i]), SETTING_NAMES[s], value, values[s]);
            values[s] = value ? value : values[s];
        }
    }
    return HBK_OK;
}

/* An input such as `id` that is the source of the own column of that name. */
static bool is_repeated(const char *name, const char *const settings[SETTINGS]) {
    const char *const own[] = {
        [ID_COLUMN] = "id", [TIME_COLUMN] = "time", [SCORE_COLUMN] = "score"};
    for (size_t s = 0; s < HBK_COUNT(own); s++)
        if (settings[s] && strcmp(settings[s], name) == 0 && strcmp(own[s], name) == 0)
            return true;
    return false;
}

/* Does nothing if there is no value. */
static hbk_status add_role(hbk_log_columns *columns, hbk_arena *arena, const char *option,
                           const char *value, hbk_error *error) {
    HBK_TRY(
        HBK_RESERVE(arena, columns->roles, columns->role_capacity, columns->role_count + 2, error));
    if (value)
        columns->roles[columns->role_count++] = (hbk_argument){.name = option, .text = value};
    columns->roles[columns->role_count] = (hbk_argument){0};
    return HBK_OK;
}

static hbk_status read_inputs(hbk_log *log, const char *const settings[SETTINGS], hbk_arena *arena,
                              hbk_log_columns *columns, hbk_error *error) {
    sqlite3_stmt *row;
    HBK_TRY(hbk_log_query(
        log,
        "SELECT name, hashed OR 'label in ' || lower(name) IN (SELECT name FROM settings) "
        "FROM columns WHERE name != '' ORDER BY rowid",
        NULL, &row, error));
    while (row) {
        int32_t code;
        const hbk_text name = hbk_sql_text_at(row, 0);
        if (!is_repeated(name.bytes, settings))
            HBK_TRY(hbk_dictionary_add(&columns->inputs, arena, name, &code, error));
        if (sqlite3_column_int(row, 1)) {
            const char *kept = hbk_arena_text(arena, name.bytes, name.length);
            HBK_TRY(kept ? add_role(columns, arena, "ignore", kept, error)
                         : HBK_OUT_OF_MEMORY(error));
        }
        HBK_TRY(hbk_log_next(log, &row, error));
    }
    return HBK_OK;
}

static bool is_input(const hbk_log_columns *columns, const char *name) {
    return name && hbk_dictionary_find(&columns->inputs, hbk_text_of(name)) >= 0;
}

static hbk_status assign_roles(hbk_log_columns *columns, const char *const settings[SETTINGS],
                               hbk_arena *arena, hbk_error *error) {
    static const hbk_log_column same_name[] = {HBK_LOG_ID,       HBK_LOG_TIME,       HBK_LOG_SCORE,
                                               HBK_LOG_INTENDED, HBK_LOG_PROPENSITY, HBK_LOG_DRAW,
                                               HBK_LOG_OBSERVED, HBK_LOG_LABEL};
    for (size_t i = 0; i < HBK_COUNT(same_name); i++)
        HBK_TRY(
            add_role(columns, arena, OWN_NAMES[same_name[i]], columns->own[same_name[i]], error));
    HBK_TRY(add_role(columns, arena, "logged-score", columns->own[HBK_LOG_SCORE], error));
    if (settings[UNIT_COLUMN])
        HBK_TRY(add_role(columns, arena, "group", columns->own[HBK_LOG_UNIT], error));
    if (is_input(columns, settings[AMOUNT_COLUMN]))
        HBK_TRY(add_role(columns, arena, "amount", settings[AMOUNT_COLUMN], error));
    for (size_t s = MATURITY; s < SETTINGS; s++)
        HBK_TRY(add_role(columns, arena, SETTING_NAMES[s], settings[s], error));

    /* No model may learn from what the live one decided, nor from the inputs that name a row. */
    for (size_t c = 0; c < columns->own_count; c++)
        HBK_TRY(add_role(columns, arena, "ignore", columns->own[c], error));
    for (size_t s = 0; s < AMOUNT_COLUMN; s++)
        if (is_input(columns, settings[s]))
            HBK_TRY(add_role(columns, arena, "ignore", settings[s], error));
    return HBK_OK;
}

hbk_status hbk_log_columns_find(hbk_log *const *logs, size_t count, bool with_features,
                                hbk_arena *arena, hbk_log_columns *columns, hbk_error *error) {
    const char *settings[SETTINGS] = {0};
    *columns = (hbk_log_columns){.own_count = with_features ? HBK_LOG_COLUMNS : HBK_LOG_FEATURES};
    HBK_TRY(read_settings(logs, count, arena, settings, error));
    for (size_t i = 0; i < count; i++)
        HBK_TRY(read_inputs(logs[i], settings, arena, columns, error));
    for (size_t c = 0; c < columns->own_count; c++) {
        const char *name = OWN_NAMES[c];
        while (is_input(columns, name))
            name = hbk_arena_format(arena, "log_%s", name);
        if (!(columns->own[c] = name))
            return HBK_OUT_OF_MEMORY(error);
    }
    return assign_roles(columns, settings, arena, error);
}
