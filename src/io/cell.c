#include "io/cell.h"

#include "base/number.h"
#include "io/time.h"
#include "table/canonical.h"
#include "table/source.h"

#include <math.h>

static const hbk_spelling defaults;

static bool is_usual_marker(hbk_text trimmed) {
    static const char markers[][5] = {"NA",   "?",    "N/A", "n/a",  "NaN",  "nan",
                                      "null", "NULL", "\\N", "#N/A", "<NA>", "NaT"};
    if (trimmed.length == 0 || trimmed.length >= sizeof markers[0])
        return trimmed.length == 0;
    for (size_t i = 0; i < HBK_COUNT(markers); i++)
        if (markers[i][0] == trimmed.bytes[0] && hbk_same_text(hbk_text_of(markers[i]), trimmed))
            return true;
    return false;
}

bool hbk_cell_is_declared_missing(const hbk_spelling *spelling, hbk_text cell) {
    hbk_level_buffer buffers[2];
    for (size_t i = 0; spelling && i < spelling->missing.count; i++)
        if (hbk_same_text(hbk_canonical(cell, &buffers[0]),
                          hbk_canonical(hbk_text_of(spelling->missing.items[i]), &buffers[1])))
            return true;
    return false;
}

bool hbk_cell_is_missing(const hbk_spelling *spelling, hbk_text cell) {
    return is_usual_marker(hbk_trim(cell)) || hbk_cell_is_declared_missing(spelling, cell);
}

/* These could be a category's levels, but among numbers or times they can only mean missing. */
static bool is_no_value(hbk_text cell) {
    return hbk_text_is_any_case(cell, "none") || hbk_text_is_any_case(cell, "null") ||
           hbk_text_is_any_case(cell, "na");
}

/* Removes the first of `words` that `text` starts with, or ends with, and any spaces. */
static bool strip(hbk_text *text, const char *const *words, bool at_end) {
    for (; *words; words++) {
        const size_t length = strlen(*words);
        if (length > text->length ||
            memcmp(text->bytes + (at_end ? text->length - length : 0), *words, length) != 0)
            continue;
        *text = hbk_trim((hbk_text){text->bytes + (at_end ? 0 : length), text->length - length});
        return true;
    }
    return false;
}

static size_t count_digits(hbk_text text, size_t from) {
    size_t at = from;
    while (at < text.length && text.bytes[at] >= '0' && text.bytes[at] <= '9')
        at++;
    return at - from;
}

/* Moves the digits before the decimal mark to `out`, without what separates thousands. Returns
 * their end, or NULL if the groups are not those of a number. */
static char *take_whole_part(hbk_text *text, char decimal, char *out) {
    const char *const *marks =
        HBK_CHOICES(decimal == ',' ? "." : ",", "'", "’", " ", "\xC2\xA0", "\xE2\x80\xAF");
    const bool may_group = count_digits(*text, 0) - 1 < 3 && text->bytes[0] != '0';
    size_t groups = 0, commas = 0;
    for (;; groups++) {
        const size_t digits = count_digits(*text, 0);
        if (groups && (digits != 3 || !may_group))
            return NULL;
        out = mempcpy(out, text->bytes, digits);
        *text = (hbk_text){text->bytes + digits, text->length - digits};
        commas += text->length && text->bytes[0] == ',';
        if (!strip(text, marks, false))
            break;
    }
    const bool could_be_decimal_comma = !decimal && commas == 1 && !text->length;
    return could_be_decimal_comma ? NULL : out;
}

/* A number as a spreadsheet shows it: -$1,234.50, (12.00), 1.234,5 €, 7.5%. */
static bool read_formatted(hbk_text text, char decimal, double *value) {
    const char *const *currencies = HBK_CHOICES("$", "€", "£", "¥", "₹");
    const char *const *minus = HBK_CHOICES("-", "−");
    char plain[96];
    if (text.length > sizeof plain - sizeof "e-2")
        return false;
    const bool bracketed = strip(&text, HBK_CHOICES("("), false);
    if (bracketed && !strip(&text, HBK_CHOICES(")"), true))
        return false;
    bool negative = bracketed || strip(&text, minus, false);
    if (!negative)
        strip(&text, HBK_CHOICES("+"), false);
    const bool percent = strip(&text, HBK_CHOICES("%"), true);
    if (!percent && (strip(&text, currencies, false) || strip(&text, currencies, true)))
        negative = negative || strip(&text, minus, false);

    char *end = take_whole_part(&text, decimal, plain);
    if (!end)
        return false;
    if (text.length) {
        const bool has_mark = text.bytes[0] == (decimal ? decimal : '.');
        if (!has_mark && (end == plain || (text.bytes[0] | ' ') != 'e'))
            return false;
        *end = has_mark ? '.' : 'e';
        end = mempcpy(end + 1, text.bytes + 1, text.length - 1);
    }
    if (percent)
        end = mempcpy(end, "e-2", 3);
    if (end == plain || hbk_scan_number(plain, end, value) != end)
        return false;
    *value = negative ? -*value : *value;
    return true;
}

static bool read_number(hbk_text cell, char decimal, double *value) {
    const char *end = cell.bytes + cell.length;
    const bool is_plain = (decimal != ',' || !memchr(cell.bytes, '.', cell.length)) &&
                          hbk_scan_number(cell.bytes, end, value) == end;
    if (!is_plain && !read_formatted(cell, decimal, value))
        return false;
    *value = isfinite(*value) ? *value : NAN;
    return true;
}

bool hbk_cell_is_truth(hbk_text cell) {
    return hbk_text_is_any_case(cell, "true") || hbk_text_is_any_case(cell, "false");
}

bool hbk_cell_number(const hbk_spelling *spelling, hbk_text cell, double *value) {
    spelling = spelling ? spelling : &defaults;
    cell = hbk_trim(cell);
    *value = NAN;
    if (is_usual_marker(cell) || hbk_cell_is_declared_missing(spelling, cell) ||
        read_number(cell, spelling->decimal, value))
        return true;
    *value = hbk_cell_is_truth(cell) ? (double)hbk_text_is_any_case(cell, "true") : NAN;
    return !isnan(*value) || is_no_value(cell);
}

double hbk_cell_infinity(hbk_text cell) {
    double value = 0;
    cell = hbk_trim(cell);
    const char *end = cell.bytes + cell.length;
    return cell.length > 2 && hbk_scan_number(cell.bytes, end, &value) == end && isinf(value)
               ? value
               : NAN;
}

bool hbk_cell_time(const hbk_spelling *spelling, hbk_text cell, double *value) {
    spelling = spelling ? spelling : &defaults;
    cell = hbk_trim(cell);
    *value = NAN;
    if (is_usual_marker(cell) || hbk_cell_is_declared_missing(spelling, cell) ||
        hbk_parse_time(cell, spelling->date_format, value))
        return true;
    if (!is_no_value(cell) && !read_number(cell, spelling->decimal, value))
        return false;
    *value = hbk_time_in_seconds(spelling->time_unit, *value);
    return true;
}

int32_t hbk_cell_code(const hbk_spelling *spelling, hbk_text cell, const hbk_dictionary *levels) {
    if (hbk_cell_is_declared_missing(spelling, cell))
        return HBK_MISSING_CODE;
    int32_t code = hbk_dictionary_find(levels, cell);
    if (code >= 0)
        return code;
    hbk_level_buffer buffer;
    const hbk_text level = hbk_canonical(cell, &buffer);
    code = hbk_dictionary_find(levels, level);
    return code >= 0 || is_usual_marker(level) ? code : HBK_UNSEEN_CODE;
}

bool hbk_cell_needs_decimal(hbk_text cell) {
    double value;
    cell = hbk_trim(cell);
    return read_formatted(cell, ',', &value) || read_formatted(cell, '.', &value);
}

hbk_status hbk_fail_not_number(const hbk_spelling *spelling, hbk_text cell, hbk_error *error) {
    cell = hbk_trim(cell);
    if (!hbk_cell_needs_decimal(cell))
        return HBK_FAIL(error, HBK_BAD_DATA,
                        "'%.*s' is not a number; if it means missing, add --missing '%.*s'",
                        HBK_QUOTE(cell), HBK_QUOTE(cell));
    if (spelling && spelling->decimal)
        return HBK_FAIL(error, HBK_BAD_DATA, "'%.*s' is not a number with --decimal '%c'",
                        HBK_QUOTE(cell), spelling->decimal);
    return HBK_FAIL(error, HBK_BAD_DATA,
                    "'%.*s' has a comma; add --decimal ',' if that is the decimal mark, or "
                    "--decimal '.' if it separates thousands",
                    HBK_QUOTE(cell));
}

hbk_status hbk_fail_not_time(const hbk_spelling *spelling, hbk_text cell, hbk_error *error) {
    cell = hbk_trim(cell);
    if (spelling && spelling->date_format)
        return HBK_FAIL(error, HBK_BAD_DATA, "'%.*s' is not a time with --date-format '%s'",
                        HBK_QUOTE(cell), spelling->date_format);
    const char *year = hbk_ambiguous_date_year(cell);
    if (!year)
        return HBK_FAIL(error, HBK_BAD_DATA,
                        "'%.*s' is not a time such as 2024-01-31 or 2024-01-31T09:30:00Z; "
                        "--date-format describes another form",
                        HBK_QUOTE(cell));
    const char mark = cell.bytes[count_digits(cell, 0)];
    return HBK_FAIL(error, HBK_BAD_DATA,
                    "in dates such as '%.*s' day and month could be swapped; add --date-format "
                    "%%d%c%%m%c%s or %%m%c%%d%c%s",
                    HBK_QUOTE(cell), mark, mark, year, mark, mark, year);
}
