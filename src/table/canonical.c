#include "table/canonical.h"

#include "base/error.h"
#include "base/number.h"

#include <math.h>
#include <utf8proc.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

static bool is_space(char byte) {
    return byte == ' ' || (byte >= '\t' && byte <= '\r');
}

static bool is_no_break_space(const char *bytes) {
    return bytes[0] == '\xC2' && bytes[1] == '\xA0';
}

hbk_text hbk_trim(hbk_text text) {
    const char *start = text.bytes, *end = start + text.length;
    while (start < end && (is_space(*start) || (end - start > 1 && is_no_break_space(start))))
        start += is_space(*start) ? 1 : 2;
    while (start < end && (is_space(end[-1]) || (end - start > 1 && is_no_break_space(end - 2))))
        end -= is_space(end[-1]) ? 1 : 2;
    return (hbk_text){start, (size_t)(end - start)};
}

static hbk_text without_zero_fraction(hbk_text text) {
    const size_t first = text.bytes[0] == '-';
    size_t point = first;
    while (point < text.length && text.bytes[point] >= '0' && text.bytes[point] <= '9')
        point++;
    if (point == first || point + 1 >= text.length || text.bytes[point] != '.')
        return text;
    for (size_t i = point + 1; i < text.length; i++)
        if (text.bytes[i] != '0')
            return text;
    return (hbk_text){text.bytes, point};
}

static utf8proc_int32_t plain_space(utf8proc_int32_t code, void *unused) {
    (void)unused;
    return code == 0xA0 ? ' ' : code;
}

/* Text that is too long, or not UTF-8, is returned as it is. */
static hbk_text normalised(hbk_text text, utf8proc_option_t options, utf8proc_custom_func replace,
                           hbk_level_buffer *buffer) {
    options |= UTF8PROC_STABLE | UTF8PROC_COMPOSE;
    const utf8proc_ssize_t room = HBK_COUNT(buffer->characters) - 1;
    utf8proc_ssize_t length = utf8proc_decompose_custom(
        (const utf8proc_uint8_t *)text.bytes, (utf8proc_ssize_t)text.length, buffer->characters,
        room, options, replace, NULL);
    if (length < 0 || length > room)
        return text;
    length = utf8proc_reencode(buffer->characters, length, options);
    return length < 0 ? text : (hbk_text){(const char *)buffer->characters, (size_t)length};
}

static hbk_text composed(hbk_text text, hbk_level_buffer *buffer) {
    /* Everything below U+0300, whose first byte is 0xCC, is composed already. */
    for (size_t i = 0; i < text.length; i++)
        if ((unsigned char)text.bytes[i] >= 0xCC || text.bytes[i] == '\xC2')
            return normalised(text, 0, plain_space, buffer);
    return text;
}

/* LightGBM and SQL engines write a space in a name as an underscore. */
static utf8proc_int32_t underscore_as_space(utf8proc_int32_t code, void *unused) {
    (void)unused;
    return code == '_' ? ' ' : code;
}

hbk_text hbk_folded(hbk_text text, hbk_level_buffer *buffer) {
    text = hbk_trim(text);
    char *folded = (char *)buffer->characters;
    /* ASCII needs no tables, and a decider folds names in every row. */
    for (size_t i = 0; i < text.length; i++) {
        const unsigned char byte = (unsigned char)text.bytes[i];
        if (byte >= 0x80 || i == sizeof buffer->characters)
            return normalised(text, UTF8PROC_COMPAT | UTF8PROC_CASEFOLD, underscore_as_space,
                              buffer);
        folded[i] = (char)(byte == '_' ? ' ' : byte >= 'A' && byte <= 'Z' ? byte | ' ' : byte);
    }
    return (hbk_text){folded, text.length};
}

/* Such as 1.5e-07, as programs print a float. A code such as 12e3 has no sign, and stays text. */
static bool read_scientific(hbk_text text, double *number) {
    const char *end = text.bytes + text.length, *sign = end - 1;
    while (sign > text.bytes && *sign >= '0' && *sign <= '9')
        sign--;
    const char *after_first = text.bytes + (text.bytes[0] == '-') + 1;
    return sign > after_first && (*sign == '-' || *sign == '+') && (sign[-1] | ' ') == 'e' &&
           (*after_first == '.' || after_first == sign - 1) &&
           hbk_scan_number(text.bytes, end, number) == end && isnormal(*number);
}

hbk_text hbk_canonical(hbk_text text, hbk_level_buffer *buffer) {
    text = hbk_trim(text);
    if (text.length == 0)
        return text;
    if (hbk_text_is(text, "True") || hbk_text_is(text, "TRUE"))
        return hbk_text_of("true");
    if (hbk_text_is(text, "False") || hbk_text_is(text, "FALSE"))
        return hbk_text_of("false");
    double number;
    if (read_scientific(text, &number))
        return hbk_canonical_number(number, buffer);
    return composed(without_zero_fraction(text), buffer);
}

hbk_text hbk_canonical_number(double number, hbk_level_buffer *buffer) {
    char *text = (char *)buffer->characters;
    return (hbk_text){text, hbk_print_number(number, text)};
}

/* Counting numbers, the commonest keys, are hashed by value, so that they need not be printed. */
enum {
    MOST_KEY_DIGITS = 15
};

static uint64_t hash_of(const void *bytes, size_t length, uint64_t seed) {
    const uint64_t hash = XXH3_64bits_withSeed(bytes, length, seed);
    return hash ? hash : 1;
}

uint64_t hbk_level_key(hbk_text level) {
    uint64_t value = 0;
    size_t digits = 0;
    while (digits < HBK_MIN(level.length, MOST_KEY_DIGITS) &&
           (unsigned)(level.bytes[digits] - '0') < 10)
        value = value * 10 + (uint64_t)(level.bytes[digits++] - '0');
    const bool is_count =
        digits && digits == level.length && (level.bytes[0] != '0' || digits == 1);
    return is_count ? hash_of(&value, sizeof value, 1) : hash_of(level.bytes, level.length, 0);
}

uint64_t hbk_number_key(double number) {
    if (number >= 0 && number < 1e15 && number == (double)(int64_t)number) {
        const int64_t value = (int64_t)number;
        return hash_of(&value, sizeof value, 1);
    }
    hbk_level_buffer buffer;
    return isnan(number) ? 0 : hbk_level_key(hbk_canonical_number(number, &buffer));
}
