/* The operators and functions on numbers, each a plain loop that the compiler can vectorise. */
#include "expr/steps.h"

#include <math.h>
#include <time.h>

enum {
    HOUR = 3600,
    DAY = 24 * HOUR
};

#define UNARY(name, result)                                                                        \
    static void name(double *values, size_t count) {                                               \
        for (size_t i = 0; i < count; i++) {                                                       \
            const double a = values[i];                                                            \
            values[i] = (result);                                                                  \
        }                                                                                          \
    }

#define BINARY(name, result)                                                                       \
    static void name(double *values, size_t count) {                                               \
        for (size_t i = 0; i < count; i++) {                                                       \
            const double a = values[i], b = values[count + i];                                     \
            values[i] = (result);                                                                  \
        }                                                                                          \
    }

#define IF_BOTH_PRESENT(result) (isunordered(a, b) ? NAN : (double)(result))

static double finite_or_missing(double value) {
    return isfinite(value) ? value : NAN;
}

/* With the divisor's sign, as in Python. */
static double modulo(double value, double divisor) {
    const double rest = fmod(value, divisor);
    return rest != 0 && (rest < 0) != (divisor < 0) ? rest + divisor : rest;
}

static bool find_date(double seconds, struct tm *date) {
    return fabs(seconds) < 1e15 && gmtime_r(&(time_t){(time_t)floor(seconds)}, date);
}

#define DATE_PART(name, field, origin)                                                             \
    static void name(double *values, size_t count) {                                               \
        struct tm date;                                                                            \
        for (size_t i = 0; i < count; i++)                                                         \
            values[i] = find_date(values[i], &date) ? (double)date.field + (origin) : NAN;         \
    }

/* clang-format off */
BINARY(add, a + b)
BINARY(subtract, a - b)
BINARY(multiply, a * b)
BINARY(divide, b != 0 ? a / b : NAN)
BINARY(remainder_of, modulo(a, b))
BINARY(power, IF_BOTH_PRESENT(finite_or_missing(pow(a, b))))
BINARY(equal, IF_BOTH_PRESENT(a == b))
BINARY(unequal, IF_BOTH_PRESENT(a != b))
BINARY(less, IF_BOTH_PRESENT(a < b))
BINARY(at_most, IF_BOTH_PRESENT(a <= b))
BINARY(more, IF_BOTH_PRESENT(a > b))
BINARY(at_least, IF_BOTH_PRESENT(a >= b))
BINARY(both, a == 0 || b == 0 ? 0 : a * b)
BINARY(either, a == 1 || b == 1 ? 1 : a + b)
BINARY(least, IF_BOTH_PRESENT(a < b ? a : b))
BINARY(greatest, IF_BOTH_PRESENT(a > b ? a : b))
BINARY(coalesce, isnan(a) ? b : a)
UNARY(opposite, 1 - a)
UNARY(is_missing, isnan(a))
UNARY(negative, -a)
UNARY(absolute, fabs(a))
UNARY(square_root, sqrt(a))
UNARY(logarithm, a > 0 ? log(a) : NAN)
UNARY(exponential, finite_or_missing(exp(a)))
UNARY(round_down, floor(a))
UNARY(round_up, ceil(a))
UNARY(round_nearest, round(a))
UNARY(unchanged, a)
UNARY(date_of, floor(a / DAY) * DAY)
UNARY(hour_of, modulo(floor(a / HOUR), 24))
UNARY(weekday_of, modulo(floor(a / DAY) + 3, 7) + 1) /* 1970 began on a Thursday */
DATE_PART(day_of, tm_mday, 0)
DATE_PART(month_of, tm_mon, 1)
DATE_PART(year_of, tm_year, 1900)
/* clang-format on */

static void choose(double *values, size_t count) {
    for (size_t i = 0; i < count; i++)
        values[i] = values[i] == 1   ? values[count + i]
                    : values[i] == 0 ? values[2 * count + i]
                                     : NAN;
}

const hbk_function hbk_functions[] = {
    {"+", "aa", 'a', add},
    {"-", "aa", 'a', subtract},
    {"*", "nn", 'n', multiply},
    {"/", "an", 'n', divide},
    {"%", "an", 'n', remainder_of},
    {"^", "nn", 'n', power},
    {"==", "aa", 'c', equal},
    {"!=", "aa", 'c', unequal},
    {"<", "aa", 'c', less},
    {"<=", "aa", 'c', at_most},
    {">", "aa", 'c', more},
    {">=", "aa", 'c', at_least},
    {"and", "cc", 'c', both},
    {"or", "cc", 'c', either},
    {"not", "c", 'c', opposite},
    {"is", "a", 'c', is_missing},
    {"negative", "a", 'a', negative},
    {"if", "caa", 'a', choose},
    {"coalesce", "aa", 'a', coalesce},
    {"least", "aa", 'a', least},
    {"greatest", "aa", 'a', greatest},
    {"abs", "a", 'a', absolute},
    {"sqrt", "n", 'n', square_root},
    {"log", "n", 'n', logarithm},
    {"exp", "n", 'n', exponential},
    {"floor", "n", 'n', round_down},
    {"ceil", "n", 'n', round_up},
    {"round", "n", 'n', round_nearest},
    {"time", "t", 't', unchanged},
    {"date", "t", 't', date_of},
    {"hour", "t", 'n', hour_of},
    {"weekday", "t", 'n', weekday_of},
    {"day", "t", 'n', day_of},
    {"month", "t", 'n', month_of},
    {"year", "t", 'n', year_of},
    {0},
};
