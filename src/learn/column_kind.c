#include "learn/column_kind.h"

#include "base/sort.h"
#include "feature/featurizer.h"
#include "table/canonical.h"

#include <stdlib.h>
#include <strings.h>

enum {
    LEAST_ROWS_TO_JUDGE = 20
};

/* If only in being missing. */
static bool varies(const hbk_column *column, const uint32_t *rows, size_t count) {
    for (size_t i = 1; i < count; i++) {
        if (column->type == HBK_TEXT) {
            const hbk_text a = hbk_text_at(column, rows[0]), b = hbk_text_at(column, rows[i]);
            if (a.length != b.length || (a.length && memcmp(a.bytes, b.bytes, a.length) != 0))
                return true;
        } else if (hbk_sort_key(hbk_feature_at(column, rows[0])) !=
                   hbk_sort_key(hbk_feature_at(column, rows[i]))) {
            return true;
        }
    }
    return false;
}

static bool is_lower(char c) {
    return c >= 'a' && c <= 'z';
}

static bool is_upper(char c) {
    return c >= 'A' && c <= 'Z';
}

bool hbk_is_named_as_identifier(const char *name) {
    static const char *const wholes[] = {
        "", "index", "idx", "row", "rowid", "rownames", "__index_level_0__"};
    static const char *const endings[] = {"id", "key", "no", "number", "uuid"};
    for (size_t i = 0; i < HBK_COUNT(wholes); i++)
        if (strcasecmp(name, wholes[i]) == 0)
            return true;
    const char *word = name + strlen(name);
    while (word > name && is_lower(word[-1]))
        word--;
    const bool ends_lower = *word;
    while (word > name && is_upper(word[-1]) && !(ends_lower && is_upper(*word)))
        word--;
    for (size_t i = 0; i < HBK_COUNT(endings); i++)
        if (strcasecmp(word, endings[i]) == 0)
            return word > name || strcasecmp(word, "number") != 0;
    return strncasecmp(name, "unnamed", 7) == 0;
}

/* One token with a digit in it, and no address. */
static bool is_code(hbk_text cell) {
    bool has_digit = false;
    for (size_t i = 0; i < cell.length; i++) {
        const char c = cell.bytes[i];
        if (c == ' ' || c == '@' || c == '/' || c == '.' || c & 0x80)
            return false;
        has_digit |= c >= '0' && c <= '9';
    }
    return has_digit;
}

typedef struct census {
    size_t present, distinct, codes;
} census;

/* A number counts as a code if it is whole. */
static hbk_status take_census(const hbk_column *column, const uint32_t *rows, size_t count,
                              census *found, hbk_error *error) {
    uint64_t *keys = malloc(count * sizeof *keys);
    if (!keys)
        return HBK_OUT_OF_MEMORY(error);
    for (size_t i = 0; i < count; i++) {
        if (column->type == HBK_NUMBER) {
            const double value = hbk_number_at(column, rows[i]);
            keys[found->present] = hbk_sort_key(value);
            found->present += !isnan(value);
            found->codes += value == floor(value);
        } else {
            const hbk_text cell = hbk_trim(hbk_text_at(column, rows[i]));
            keys[found->present] = hbk_level_key(cell);
            found->present += cell.length > 0;
            found->codes += is_code(cell);
        }
    }
    const hbk_status status = hbk_sort_keys(keys, NULL, found->present, error);
    for (size_t i = 0; i < found->present; i++)
        found->distinct += i == 0 || keys[i] != keys[i - 1];
    free(keys);
    return status;
}

/* Spares most categories a census. */
static bool has_few_levels(const hbk_column *column, const uint32_t *rows, size_t count) {
    size_t present = 0;
    for (size_t i = 0; i < count && present <= 2 * column->levels->count; i++)
        present += column->codes[rows[i]] >= 0;
    return present > 2 * column->levels->count;
}

hbk_status hbk_column_kind_of(const hbk_column *column, const uint32_t *rows, size_t count,
                              hbk_column_kind *kind, hbk_error *error) {
    *kind = varies(column, rows, count) ? HBK_COLUMN_USABLE : HBK_COLUMN_CONSTANT;
    const bool named = hbk_is_named_as_identifier(column->name);
    if (*kind == HBK_COLUMN_CONSTANT || column->type == HBK_TIME ||
        (column->type == HBK_NUMBER && !named) ||
        (column->type == HBK_CATEGORY && has_few_levels(column, rows, count)))
        return HBK_OK;
    census found = {0};
    HBK_TRY(take_census(column, rows, count, &found, error));
    if (found.distinct * 10 < found.present * 9 ||
        found.present < (named ? 3 : LEAST_ROWS_TO_JUDGE))
        return HBK_OK;
    if (column->type == HBK_NUMBER ? found.codes == found.present
                                   : named || found.codes * 5 >= found.present * 4)
        *kind = HBK_COLUMN_IDENTIFIER;
    else if (column->type == HBK_CATEGORY)
        *kind = HBK_COLUMN_FREE_TEXT;
    return HBK_OK;
}
