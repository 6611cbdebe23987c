#include "io/json_row.h"

#include "table/canonical.h"

#include <utf8proc.h>

static bool is_space(char byte) {
    return (unsigned char)byte <= ' ' &&
           (byte == ' ' || byte == '\t' || byte == '\r' || byte == '\n');
}

/* The next byte that is no space, or 0 at the end. */
static inline char peek(hbk_json_row *row) {
    while (row->at < row->end && is_space(*row->at))
        row->at++;
    return row->at < row->end ? *row->at : 0;
}

static inline bool take(hbk_json_row *row, char byte) {
    const bool found = (row->at < row->end && *row->at == byte) || peek(row) == byte;
    row->at += found;
    return found;
}

static hbk_status fail_expecting(const hbk_json_row *row, const char *expected, hbk_error *error) {
    const int shown = (int)HBK_MIN(row->end - row->at, 20);
    if (!shown)
        return HBK_FAIL(error, HBK_BAD_DATA,
                        "the JSON ends where %s should come; each line must hold a whole object",
                        expected);
    return HBK_FAIL(error, HBK_BAD_DATA, "the JSON has '%.*s' where %s should come", shown, row->at,
                    expected);
}

/* The code of \uXXXX, or -1. */
static int32_t take_code_unit(hbk_json_row *row) {
    if (row->end - row->at < 6 || row->at[0] != '\\' || row->at[1] != 'u')
        return -1;
    int32_t code = 0;
    for (int i = 2; i < 6; i++) {
        const unsigned digit = (unsigned)(row->at[i] - '0');
        const unsigned letter = (unsigned)((row->at[i] | ' ') - 'a');
        if (digit > 9 && letter > 5)
            return -1;
        code = code * 16 + (int32_t)(digit <= 9 ? digit : letter + 10);
    }
    row->at += 6;
    return code;
}

/* The character that the escape stands for; at most 0 if there is none that text may hold. */
static int32_t take_escape(hbk_json_row *row) {
    static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
    const char *letter = row->end - row->at > 1 ? strchr(letters, row->at[1]) : NULL;
    if (letter) {
        row->at += 2;
        return meanings[letter - letters];
    }
    const int32_t first = take_code_unit(row);
    if (first < 0xD800 || first > 0xDFFF)
        return first;
    const int32_t second = take_code_unit(row);
    if (first > 0xDBFF || second < 0xDC00 || second > 0xDFFF)
        return -1;
    return 0x10000 + (first - 0xD800) * 0x400 + (second - 0xDC00);
}

/* The first of two bytes, or the end. Eight at a time, since most cells are shorter than that, and
 * a loop over their bytes would mispredict its end. */
static inline char *find_either(char *at, char *end, char first, char second) {
    const uint64_t ones = 0x0101010101010101U;
    for (uint64_t word; end - at >= 8; at += 8) {
        memcpy(&word, at, sizeof word);
        const uint64_t a = word ^ ones * (uint8_t)first, b = word ^ ones * (uint8_t)second;
        const uint64_t found = (((a - ones) & ~a) | ((b - ones) & ~b)) & ones << 7;
        if (found)
            return at + __builtin_ctzll(found) / 8;
    }
    while (at < end && *at != first && *at != second)
        at++;
    return at;
}

/* Goes on with a string that began at `start`. */
static hbk_status take_escaped(hbk_json_row *row, const char *start, hbk_text *text,
                               hbk_error *error) {
    char *out = row->at;
    while (row->at < row->end && *row->at != '"') {
        if (*row->at != '\\') {
            *out++ = *row->at++;
            continue;
        }
        const hbk_json_row before = *row;
        const int32_t code = take_escape(row);
        if (code <= 0)
            return fail_expecting(&before, "the escape of a character", error);
        out += utf8proc_encode_char(code, (utf8proc_uint8_t *)out);
    }
    *text = (hbk_text){start, (size_t)(out - start)};
    return take(row, '"') ? HBK_OK : fail_expecting(row, "a closing quote", error);
}

/* Starts after the opening quote. */
static inline hbk_status take_string(hbk_json_row *row, hbk_text *text, hbk_error *error) {
    char *start = row->at;
    row->at = find_either(start, row->end, '"', '\\');
    if (row->at == row->end || *row->at != '"')
        return take_escaped(row, start, text, error);
    *text = (hbk_text){start, (size_t)(row->at++ - start)};
    return HBK_OK;
}

static hbk_status take_nested(hbk_json_row *row, hbk_error *error) {
    size_t depth = 0;
    for (bool quoted = false; row->at < row->end;) {
        const char byte = *row->at++;
        if (quoted && byte == '\\' && row->at < row->end)
            row->at++;
        else if (byte == '"')
            quoted = !quoted;
        else if (!quoted && (byte == '[' || byte == '{'))
            depth++;
        else if (!quoted && (byte == ']' || byte == '}') && --depth == 0)
            return HBK_OK;
    }
    return fail_expecting(row, "a closing bracket", error);
}

/* NaN and Infinity are not JSON, but Python writes them. */
static bool is_bare_value(hbk_text text) {
    static const char *const words[] = {"true", "false", "null", "NaN", "Infinity"};
    if (text.length && (text.bytes[0] == '-' || (unsigned)(text.bytes[0] - '0') < 10))
        return true;
    for (size_t i = 0; i < HBK_COUNT(words); i++)
        if (hbk_same_text(text, hbk_text_of(words[i])))
            return true;
    return false;
}

static hbk_status take_value(hbk_json_row *row, hbk_text *value, hbk_error *error) {
    if (take(row, '"'))
        return take_string(row, value, error);
    char *start = row->at;
    if (peek(row) == '[' || peek(row) == '{') {
        HBK_TRY(take_nested(row, error));
        *value = (hbk_text){start, (size_t)(row->at - start)};
        return HBK_OK;
    }
    char *end = find_either(start, row->end, ',', '}');
    while (end > start && is_space(end[-1]))
        end--;
    *value = (hbk_text){start, (size_t)(end - start)};
    if (!is_bare_value(*value) || find_either(start, row->end, '"', ':') < end)
        return fail_expecting(row, "a value", error);
    value->length = *start == 'n' ? 0 : value->length;
    row->at = end;
    return HBK_OK;
}

hbk_status hbk_json_row_next(hbk_json_row *row, hbk_text *key, hbk_text *value, hbk_error *error) {
    if (!row->started && !take(row, '{'))
        return fail_expecting(row, "'{'", error);
    if (take(row, '}')) {
        *key = (hbk_text){0};
        return peek(row) && !row->more_follows ? fail_expecting(row, "the end of the line", error)
                                               : HBK_OK;
    }
    if (row->started && !take(row, ','))
        return fail_expecting(row, "',' or '}'", error);
    row->started = true;
    if (!take(row, '"'))
        return fail_expecting(row, "a name in quotes", error);
    HBK_TRY(take_string(row, key, error));
    return take(row, ':') ? take_value(row, value, error) : fail_expecting(row, "':'", error);
}
