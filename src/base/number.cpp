// fast_float and Dragonbox are C++ headers; this is all the C++ that the library has.
#include "base/number.h"

#include <dragonbox/dragonbox.h>
#include <fast_float/fast_float.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstring>

namespace {

// Lays out digits * 10^exponent, in scientific form only where plain digits would be too many.
char *lay_out(const char *digits, int count, int exponent, char *out) {
    const int point = count + exponent;
    if (point > 21 || point < -5) {
        out = lay_out(digits, count, 1 - count, out);
        *out++ = 'e';
        return std::to_chars(out, out + 4, point - 1).ptr;
    }
    if (exponent >= 0)
        return std::fill_n(std::copy_n(digits, count, out), exponent, '0');
    if (point <= 0)
        return std::copy_n(digits, count, std::copy_n("0.00000", 2 - point, out));
    out = std::copy_n(digits, point, out);
    *out++ = '.';
    return std::copy_n(digits + point, -exponent, out);
}

template <typename Real> size_t print(Real value, char *text) {
    char *out = text;
    if (value < 0)
        *out++ = '-';
    if (value == 0) {
        *out++ = '0';
    } else {
        const auto decimal = jkj::dragonbox::to_decimal(value);
        char digits[20];
        const char *end = std::to_chars(digits, std::end(digits), decimal.significand).ptr;
        out = lay_out(digits, static_cast<int>(end - digits), decimal.exponent, out);
    }
    *out = '\0';
    return static_cast<size_t>(out - text);
}

} // namespace

const char *hbk_scan_number(const char *start, const char *end, double *value) {
    const char *first = start + (end - start > 1 && start[0] == '+' && start[1] != '-');
    const char *last = fast_float::from_chars(first, end, *value).ptr;
    return last == first ? start : last;
}

bool hbk_parse_number(const char *text, double *value) {
    const char *end = text + std::strlen(text);
    return end != text && hbk_scan_number(text, end, value) == end && std::isfinite(*value);
}

size_t hbk_print_number(double value, char *text) {
    return print(value, text);
}

size_t hbk_print_float(float value, char *text) {
    return print(value, text);
}
