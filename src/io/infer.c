#include "io/infer.h"

#include "io/time.h"
#include "report/cell.h"
#include "table/canonical.h"

#include <math.h>

typedef enum kind {
    NO_VALUE,
    NUMBER,
    CODE,
    UNCLEAR_NUMBER,
    TIME,
    UNCLEAR_TIME,
    WORDS,
    KIND_COUNT
} kind;

enum {
    GUESSED_FROM = 32,
    ODD_IS_ONE_IN = 50, /* or rarer: a mistake among numbers, not a category's level */
    MOST_MARKERS = 3,   /* words among many distinct numbers stand for missing */
    LEAST_TEXT_LEVELS = 100,
    MOST_COMPARED_LEVELS = 1000
};

hbk_na_meaning hbk_na_among(const hbk_spelling *spelling, const hbk_cells *cells) {
    size_t present = 0, codes = 0;
    for (size_t i = 0; i < HBK_MIN(cells->count, HBK_NA_SAMPLE); i++) {
        const hbk_text cell = hbk_trim(hbk_cells_at(cells, i));
        if (hbk_cell_is_missing(spelling, cell))
            continue;
        present++;
        codes += cell.length == 2 && (unsigned)(cell.bytes[0] - 'A') < 26 &&
                 (unsigned)(cell.bytes[1] - 'A') < 26;
    }
    const bool declared = hbk_cell_is_declared_missing(spelling, hbk_text_of("NA"));
    return !declared && codes * 3 >= present * 2 && codes ? HBK_NA_LEVEL : HBK_NA_MISSING;
}

bool hbk_cell_is_code(hbk_text cell) {
    static const char largest_exact[] = "9007199254740992";
    const size_t longest = sizeof largest_exact - 1;
    cell = hbk_trim(cell);
    if (cell.length > longest && cell.bytes[0] == '-')
        cell = (hbk_text){cell.bytes + 1, cell.length - 1};
    if (cell.length < 3 || (cell.bytes[0] != '0' && cell.length < longest))
        return false;
    for (size_t i = 0; i < cell.length; i++)
        if ((unsigned)(cell.bytes[i] - '0') > 9)
            return false;
    return cell.bytes[0] == '0' || cell.length > longest ||
           memcmp(cell.bytes, largest_exact, longest) > 0;
}

static kind kind_of(const hbk_spelling *spelling, hbk_text cell, double *value) {
    cell = hbk_trim(cell);
    if (hbk_cell_is_truth(cell))
        return WORDS;
    if (spelling->date_format && hbk_parse_time(cell, spelling->date_format, value))
        return TIME;
    if (hbk_cell_number(spelling, cell, value))
        return isnan(*value) ? NO_VALUE : hbk_cell_is_code(cell) ? CODE : NUMBER;
    if (hbk_parse_time(cell, spelling->date_format, value))
        return TIME;
    if (hbk_cell_needs_decimal(cell))
        return UNCLEAR_NUMBER;
    return hbk_ambiguous_date_year(cell) ? UNCLEAR_TIME : WORDS;
}

hbk_type hbk_guess_type(const hbk_spelling *spelling, const hbk_cells *cells) {
    size_t counts[KIND_COUNT] = {0}, present = 0;
    for (size_t i = 0; i < cells->count && present < GUESSED_FROM; i++) {
        double value;
        const kind found = kind_of(spelling, hbk_cells_at(cells, i), &value);
        counts[found]++;
        present += found != NO_VALUE;
    }
    if (!present)
        return HBK_CATEGORY;
    return counts[NUMBER] == present ? HBK_NUMBER
           : counts[TIME] == present ? HBK_TIME
                                     : HBK_CATEGORY;
}

/* What a category's rows hold. */
typedef struct census {
    double *values; /* of each level */
    uint8_t *kinds;
    size_t counts[KIND_COUNT], present;
    size_t level_counts[KIND_COUNT];
} census;

static hbk_status take_census(const hbk_spelling *spelling, const hbk_column *column, size_t rows,
                              hbk_arena *arena, census *found, hbk_error *error) {
    const hbk_dictionary *levels = column->levels;
    HBK_TRY(HBK_NEW_UNSET(arena, found->values, levels->count, error));
    HBK_TRY(HBK_NEW_UNSET(arena, found->kinds, levels->count, error));
    for (size_t i = 0; i < levels->count; i++) {
        found->kinds[i] =
            kind_of(spelling, hbk_dictionary_level(levels, (int32_t)i), &found->values[i]);
        found->level_counts[found->kinds[i]]++;
    }
    const bool only_words = found->level_counts[WORDS] == levels->count;
    size_t present = 0;
    for (size_t row = 0; row < rows; row++)
        present += column->codes[row] >= 0;
    found->present = present;
    found->counts[WORDS] = only_words ? found->present : 0;
    for (size_t row = 0; !only_words && row < rows; row++)
        if (column->codes[row] >= 0)
            found->counts[found->kinds[column->codes[row]]]++;
    found->present -= found->counts[NO_VALUE];
    return HBK_OK;
}

/* The first row of one of `kinds`, which is a set of bits. There must be one. */
static size_t first_row_of(const hbk_column *column, const census *found, unsigned kinds) {
    size_t row = 0;
    while (column->codes[row] < 0 || !(kinds >> found->kinds[column->codes[row]] & 1))
        row++;
    return row;
}

static hbk_status make_values(hbk_column *column, size_t rows, hbk_type type, const census *found,
                              hbk_arena *arena, hbk_error *error) {
    double *numbers;
    HBK_TRY(HBK_NEW_UNSET(arena, numbers, rows, error));
    for (size_t row = 0; row < rows; row++)
        numbers[row] = column->codes[row] < 0 ? NAN : found->values[column->codes[row]];
    *column = (hbk_column){.name = column->name, .type = type, .numbers = numbers};
    return HBK_OK;
}

static hbk_status make_text(hbk_column *column, size_t rows, hbk_arena *arena, hbk_error *error) {
    hbk_column text = {.name = column->name, .type = HBK_TEXT};
    HBK_TRY(HBK_NEW(arena, text.offsets, rows + 1, error));
    for (size_t row = 0; row < rows; row++)
        text.offsets[row + 1] = text.offsets[row] + (int64_t)hbk_text_at(column, row).length;
    HBK_TRY(HBK_NEW_UNSET(arena, text.bytes, (size_t)text.offsets[rows], error));
    for (size_t row = 0; row < rows; row++) {
        const hbk_text cell = hbk_text_at(column, row);
        memcpy(text.bytes + text.offsets[row], cell.bytes, cell.length);
    }
    *column = text;
    return HBK_OK;
}

/* For a column that is mostly numbers or times (`usual`), but not wholly. */
static hbk_status judge_mixture(const hbk_spelling *spelling, const hbk_table *table,
                                const hbk_column *column, const census *found, kind usual,
                                hbk_result *result, hbk_error *error) {
    const kind unclear = usual == TIME ? UNCLEAR_TIME : UNCLEAR_NUMBER;
    const size_t suited = found->counts[usual] + found->counts[unclear];
    const size_t odd = found->present - suited;
    const size_t row = first_row_of(column, found, ~(1U << NO_VALUE | 1U << usual));
    const hbk_text cell = hbk_text_at(column, row);
    const bool are_rare = odd * ODD_IS_ONE_IN <= found->present || (odd <= 2 && suited >= 3 * odd);
    const size_t suited_levels = found->level_counts[usual] + found->level_counts[unclear];
    const bool are_markers =
        suited_levels >= LEAST_TEXT_LEVELS && column->levels->count - suited_levels <= MOST_MARKERS;
    if (!are_rare && !are_markers) {
        hbk_finding(result, "mixed_column", HBK_WARNING, column->name,
                    "'%s' is not read as %ss, because %s of its cells are like '%.*s'; if those "
                    "mean missing, name them with --missing",
                    column->name, usual == TIME ? "time" : "number", hbk_readable((double)odd).text,
                    HBK_QUOTE(cell));
        return HBK_OK;
    }
    (usual == TIME ? hbk_fail_not_time : hbk_fail_not_number)(spelling, cell, error);
    return HBK_FAIL_AT(error, table, row, column->name, "%s (or --type '%s=category')",
                       error->message, column->name);
}

/* Letter case can matter, so levels such as "Male" and "MALE." are kept apart; but not in silence.
 */
static hbk_status report_lookalikes(const hbk_column *column, hbk_result *result,
                                    hbk_error *error) {
    const hbk_dictionary *levels = column->levels;
    hbk_arena arena = {0};
    hbk_dictionary folded = {0};
    hbk_status status = HBK_OK;
    for (int32_t code = 0, first; (size_t)code < levels->count; code++) {
        hbk_level_buffer buffer;
        const hbk_text level = hbk_dictionary_level(levels, code);
        hbk_text plain = hbk_folded(level, &buffer);
        plain.length -= plain.length && plain.bytes[plain.length - 1] == '.';
        HBK_TRY_OR_CLEANUP(hbk_dictionary_add(&folded, &arena, plain, &first, error));
        if (first != code) {
            hbk_finding(result, "similar_levels", HBK_WARNING, column->name,
                        "'%s' has both '%.*s' and '%.*s', which count as different levels",
                        column->name, HBK_QUOTE(hbk_dictionary_level(levels, first)),
                        HBK_QUOTE(level));
            break;
        }
    }
cleanup:
    hbk_arena_free(&arena);
    return status;
}

static hbk_status settle(const hbk_spelling *spelling, const hbk_table *table, hbk_column *column,
                         const census *found, hbk_arena *arena, hbk_result *result,
                         hbk_error *error) {
    const size_t *counts = found->counts, rows = table->rows;
    if (counts[NUMBER] == found->present)
        return make_values(column, rows, HBK_NUMBER, found, arena, error);
    if (counts[TIME] == found->present)
        return make_values(column, rows, HBK_TIME, found, arena, error);
    if (counts[CODE] && counts[CODE] + counts[NUMBER] == found->present) {
        const hbk_text cell = hbk_text_at(column, first_row_of(column, found, 1U << CODE));
        hbk_finding(result, "digits_kept", HBK_NOTE, column->name,
                    "'%s' is not read as numbers, so that cells like '%.*s' keep their digits; "
                    "--type '%s=number' overrides that",
                    column->name, HBK_QUOTE(cell), column->name);
    } else if (!counts[CODE] && (counts[NUMBER] + counts[UNCLEAR_NUMBER]) * 2 > found->present) {
        HBK_TRY(judge_mixture(spelling, table, column, found, NUMBER, result, error));
    } else if ((counts[TIME] + counts[UNCLEAR_TIME]) * 2 > found->present) {
        HBK_TRY(judge_mixture(spelling, table, column, found, TIME, result, error));
    }
    const size_t levels = column->levels->count;
    if (levels >= LEAST_TEXT_LEVELS && levels * 2 > found->present)
        return make_text(column, rows, arena, error);
    return levels <= MOST_COMPARED_LEVELS ? report_lookalikes(column, result, error) : HBK_OK;
}

hbk_status hbk_settle_type(const hbk_spelling *spelling, const hbk_table *table, hbk_column *column,
                           hbk_arena *arena, hbk_result *result, hbk_error *error) {
    census found = {0};
    hbk_status status = take_census(spelling, column, table->rows, arena, &found, error);
    if (status == HBK_OK)
        status = settle(spelling, table, column, &found, arena, result, error);
    hbk_arena_release(arena, found.values);
    hbk_arena_release(arena, found.kinds);
    return status;
}
