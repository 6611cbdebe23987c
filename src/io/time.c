#include "io/time.h"

#include "base/error.h"
#include "base/number.h"

#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <strings.h>
#include <time.h>

enum {
    DAY = 86400
};

typedef struct cursor {
    const char *at, *end;
} cursor;

static bool take(cursor *text, char byte) {
    const bool found = text->at < text->end && *text->at == byte;
    text->at += found;
    return found;
}

static bool take_word(cursor *text, const char *word) {
    const size_t length = strlen(word);
    const bool found =
        (size_t)(text->end - text->at) >= length && strncasecmp(text->at, word, length) == 0;
    text->at += found ? length : 0;
    return found;
}

static bool at_digit(const cursor *text) {
    return text->at < text->end && (unsigned)(*text->at - '0') < 10;
}

static inline bool take_digits(cursor *text, int least, int most, int *value) {
    int count = 0;
    for (*value = 0; count < most && at_digit(text); count++)
        *value = *value * 10 + (*text->at++ - '0');
    return count >= least;
}

/* Unlike `timegm` it takes no lock, and refuses 30 February. */
static inline bool start_of_day(int year, int month, int day, double *seconds) {
    static const int before[] = {0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365};
    const bool leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    if (year < 1 || month < 1 || month > 12 || day < 1 ||
        day > before[month] - before[month - 1] + (leap && month == 2))
        return false;
    const unsigned past = (unsigned)year - 1;
    const int days_before_1970 = 719162;
    const int days = (int)(past * 365 + past / 4 - past / 100 + past / 400) + before[month - 1] +
                     (leap && month > 2) + day - 1;
    *seconds = (double)(days - days_before_1970) * DAY;
    return true;
}

/* Reads what is left of the text as an offset from UTC. */
static bool take_offset(cursor *text, double *seconds) {
    take(text, ' ');
    if (!take(text, 'Z') && text->at < text->end && !take_word(text, "UTC"))
        take_word(text, "GMT");
    const int sign = take(text, '+') ? 1 : -(int)take(text, '-');
    if (sign) {
        int hours, minutes = 0;
        if (!take_digits(text, 2, 2, &hours) || hours > 23 ||
            ((take(text, ':') || at_digit(text)) && !take_digits(text, 2, 2, &minutes)))
            return false;
        *seconds -= sign * (hours * 3600 + minutes * 60);
    }
    return text->at == text->end;
}

static double take_fraction(cursor *text) {
    double digits = 0, scale = 1;
    for (; at_digit(text); text->at++) {
        if (scale < 1e9) {
            digits = digits * 10 + (*text->at - '0');
            scale *= 10;
        }
    }
    return digits / scale;
}

/* Reads what is left after a date, and adds it to `*seconds`. */
static bool take_time_of_day(cursor *text, double *seconds) {
    if (text->at == text->end)
        return true;
    int hour, minute, second = 0;
    take(text, ',');
    if ((!take(text, 'T') && !take(text, ' ')) || !take_digits(text, 1, 2, &hour) ||
        !take(text, ':') || !take_digits(text, 2, 2, &minute) ||
        (take(text, ':') && !take_digits(text, 2, 2, &second)))
        return false;
    const double fraction = take(text, '.') || take(text, ',') ? take_fraction(text) : 0;
    take(text, ' ');
    if (text->end - text->at > 1) {
        const bool afternoon = take_word(text, "PM");
        if ((afternoon || take_word(text, "AM")) && hour <= 12)
            hour = hour % 12 + 12 * afternoon;
    }
    *seconds += hour * 3600 + minute * 60 + second;
    const bool valid = hour <= 24 && minute < 60 && second <= 60 && take_offset(text, seconds);
    *seconds += fraction;
    return valid;
}

/* If eight bytes fit a shape such as "00:00:00", each becomes the number that it and the next
 * spell. Otherwise it returns all ones. */
static inline uint64_t digit_pairs(const char *bytes, const char *shape) {
    const uint64_t ones = 0x0101010101010101U;
    uint64_t word, pattern;
    memcpy(&word, bytes, sizeof word);
    memcpy(&pattern, shape, sizeof pattern);
    const uint64_t marks = ((pattern ^ ones * '0') + ones * 0x7F) >> 7 & ones;
    word ^= pattern;
    const uint64_t over = ((word + ones * (0x80 - 10) + marks * 9) | word) & ones * 0x80;
    return over ? UINT64_MAX : word * 10 + (word >> 8);
}

/* Exactly 2024-01-31T09:30:00, with a T or a space, and with or without a Z: by far the commonest
 * form, and faster to read without a cursor. */
static inline bool parse_usual(hbk_text text, double *seconds) {
    const char *at = text.bytes;
    if ((text.length != 19 && (text.length != 20 || at[19] != 'Z')) ||
        (at[10] != 'T' && at[10] != ' '))
        return false;
    const uint64_t year = digit_pairs(at, "0000-00-"), date = digit_pairs(at + 2, "00-00-00");
    const uint64_t clock = digit_pairs(at + 11, "00:00:00");
    const int hour = clock & 0xFF, minute = clock >> 24 & 0xFF, second = clock >> 48 & 0xFF;
    if (year == UINT64_MAX || hour > 23 || minute > 59 || second > 59 ||
        !start_of_day((int)((year & 0xFF) * 100 + (date & 0xFF)), date >> 24 & 0xFF,
                      date >> 48 & 0xFF, seconds))
        return false;
    *seconds += hour * 3600 + minute * 60 + second;
    return true;
}

static bool parse_year_first(cursor text, double *seconds) {
    int year, month, day;
    if (!take_digits(&text, 4, 4, &year) || text.at == text.end)
        return false;
    const char mark = *text.at++;
    return (mark == '-' || mark == '/' || mark == '.') && take_digits(&text, 1, 2, &month) &&
           take(&text, mark) && take_digits(&text, 1, 2, &day) &&
           start_of_day(year, month, day, seconds) && take_time_of_day(&text, seconds);
}

static bool parse_by_format(const char *text, const char *format, double *seconds) {
    struct tm parts = {.tm_year = 70, .tm_mday = 1};
    const char *rest = strptime(text, format, &parts);
    /* %Y would take the 24 of 1/2/24 for a year in antiquity. */
    if (!rest || parts.tm_year + 1900 < 1000 ||
        !start_of_day(parts.tm_year + 1900, parts.tm_mon + 1, parts.tm_mday, seconds))
        return false;
    *seconds += (double)(parts.tm_hour * 3600 + parts.tm_min * 60 + parts.tm_sec - parts.tm_gmtoff);
    return take_time_of_day(&(cursor){rest, rest + strlen(rest)}, seconds);
}

static bool parse_by_formats(hbk_text text, const char *const *formats, size_t count,
                             double *seconds) {
    char terminated[80];
    if (text.length >= sizeof terminated)
        return false;
    *(char *)mempcpy(terminated, text.bytes, text.length) = '\0';
    for (size_t i = 0; i < count; i++)
        if (parse_by_format(terminated, formats[i], seconds))
            return true;
    return false;
}

__attribute__((noinline)) static bool parse_unusual(hbk_text text, const char *format,
                                                    double *seconds) {
    static const char *const unambiguous[] = {"%d.%m.%Y", "%d %b %Y",  "%d-%b-%Y",    "%d-%b-%y",
                                              "%b %d %Y", "%b %d, %Y", "%a, %d %b %Y"};
    const cursor whole = {text.bytes, text.bytes + text.length};
    if (format)
        return parse_by_formats(text, &format, 1, seconds) || parse_year_first(whole, seconds);
    return parse_year_first(whole, seconds) ||
           (text.length >= 8 &&
            parse_by_formats(text, unambiguous, HBK_COUNT(unambiguous), seconds));
}

bool hbk_parse_time(hbk_text text, const char *format, double *seconds) {
    return (!format && parse_usual(text, seconds)) || parse_unusual(text, format, seconds);
}

const char *hbk_ambiguous_date_year(hbk_text text) {
    cursor rest = {text.bytes, text.bytes + text.length};
    int first, second, year;
    if (!take_digits(&rest, 1, 2, &first) || rest.at == rest.end)
        return NULL;
    const char mark = *rest.at++;
    if ((mark != '/' && mark != '-') || !take_digits(&rest, 1, 2, &second) || !take(&rest, mark))
        return NULL;
    const char *year_start = rest.at;
    const bool has_year = take_digits(&rest, 2, 4, &year);
    const bool is_short = rest.at - year_start == 2;
    double unused = 0;
    if (!has_year || HBK_MIN(first, second) > 12 || HBK_MAX(first, second) > 31 ||
        !take_time_of_day(&rest, &unused))
        return NULL;
    return is_short ? "%y" : "%Y";
}

size_t hbk_print_time(double seconds, bool date_only, char *text) {
    const double year_1 = -62135596800.0, year_10000 = 253402300800.0;
    if (seconds < year_1 || seconds >= year_10000 - 1)
        return hbk_print_number(seconds, text);
    const long microseconds = lround((seconds - floor(seconds)) * 1e6);
    const time_t whole = (time_t)floor(seconds) + microseconds / 1000000;
    struct tm parts;
    gmtime_r(&whole, &parts);
    size_t length = (size_t)snprintf(text, HBK_TIME_SIZE, "%04d", parts.tm_year + 1900);
    length +=
        strftime(text + length, HBK_TIME_SIZE - length, date_only ? "-%m-%d" : "-%m-%dT%T", &parts);
    if (date_only)
        return length;
    const long fraction = microseconds % 1000000;
    return length + (size_t)snprintf(text + length, HBK_TIME_SIZE - length,
                                     fraction ? ".%06ldZ" : "Z", fraction);
}
