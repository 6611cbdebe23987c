/* Cells against the C library's own strtod and timegm. */
#include "support/check.h"

#include "base/random.h"
#include "io/cell.h"
#include "io/numbers.h"
#include "io/time.h"
#include "table/canonical.h"
#include "table/source.h"

#include <stdio.h>
#include <time.h>

enum {
    CELLS = HBK_NUMBERS_AT_ONCE,
    ROOM = 32
};

typedef struct column {
    char text[CELLS * ROOM + 2 * HBK_SPAN_MARGIN];
    uint32_t starts[CELLS], ends[CELLS];
} column;

/* Digits with a sign and a point here and there, and now and then something else. */
static size_t write_cell(hbk_random *random, size_t longest, bool whole, char *text) {
    const size_t length = hbk_random_below(random, longest + 1);
    for (size_t i = 0; i < length; i++)
        text[i] = (char)('0' + hbk_random_below(random, 10));
    if (length && !whole)
        text[hbk_random_below(random, length)] = '.';
    if (length && hbk_random_below(random, 3) == 0)
        text[0] = '-';
    if (length && hbk_random_below(random, 30) == 0)
        text[hbk_random_below(random, length)] = "-./:,\xB1 A"[hbk_random_below(random, 8)];
    return length;
}

/* Returns how many cells the kernel took. */
static size_t check_kernel(hbk_isa isa, const column *spans, size_t count) {
    const hbk_cells cells = {count, NULL, spans->text, spans->starts, spans->ends, 1};
    double numbers[CELLS + 1];
    numbers[count] = 7;
    const uint64_t left = HBK_CHOOSE(isa, hbk_read_plain_numbers)(&cells, 0, count, '.', numbers);
    assert_near(numbers[count], 7, 0);
    size_t taken = 0;
    for (size_t i = 0; i < count; i++) {
        if (left >> i & 1)
            continue;
        const hbk_text cell = hbk_cells_at(&cells, i);
        char text[ROOM] = "", *end;
        memcpy(text, cell.bytes, cell.length);
        const double expected = strtod(text, &end);
        REQUIRE(cell.length ? !*end && numbers[i] == expected : isnan(numbers[i]),
                "'%s' was read as %.17g", text, numbers[i]);
        REQUIRE(text[0] != '0' || cell.length < 3 || strchr(text, '.'), "'%s' lost a zero", text);
        taken++;
    }
    return taken;
}

TEST(every_kernel_rounds_as_strtod_does) {
    for (hbk_isa isa = HBK_ISA_BASELINE; isa <= hbk_isa_best(); isa++) {
        hbk_random random = hbk_random_stream(0, "cells", 0);
        size_t taken = 0, all = 0;
        for (size_t round = 0; round < 8000; round++) {
            const size_t longest = (const size_t[]){3, 8, 16, 20, 26}[round % 5];
            const size_t count = 1 + hbk_random_below(&random, CELLS);
            column spans;
            memset(spans.text, round % 2 ? '9' : '.', sizeof spans.text);
            for (uint32_t i = 0, at = HBK_SPAN_MARGIN; i < count; i++, at++) {
                spans.starts[i] = at;
                spans.ends[i] = at += write_cell(&random, longest, round % 3 == 0, spans.text + at);
            }
            taken += check_kernel(isa, &spans, count);
            all += count;
        }
        assert_true(taken > all * 3 / 4);
    }
}

TEST(long_numbers_at_a_tie_round_to_even) {
    static const char *const ties[] = {"4503599627370496.5",   "4503599627370497.5",
                                       "9007199254740993.0",   "9007199254740993.001",
                                       "1125899906842624.125", "1125899906842624.375"};
    column spans = {0};
    for (uint32_t i = 0; i < HBK_COUNT(ties); i++) {
        spans.starts[i] = HBK_SPAN_MARGIN + i * ROOM;
        spans.ends[i] = (uint32_t)(stpcpy(spans.text + spans.starts[i], ties[i]) - spans.text);
    }
    for (hbk_isa isa = HBK_ISA_BASELINE; isa <= hbk_isa_best(); isa++)
        assert_int_equal(check_kernel(isa, &spans, HBK_COUNT(ties)), 1);
}

TEST(numbers_as_spreadsheets_show_them) {
    static const struct {
        const char *text;
        char decimal;
        double value;
    } cases[] = {{" 12 ", 0, 12},
                 {"+1e3", 0, 1000},
                 {"-$1,234.50", 0, -1234.5},
                 {"$-5", 0, -5},
                 {"(12.5)", 0, -12.5},
                 {"1,234,567", 0, 1234567},
                 {"1,234", '.', 1234},
                 {"1,234", ',', 1.234},
                 {"1.234,5 €", ',', 1234.5},
                 {"1 234,5", ',', 1234.5},
                 {"1'234.5", 0, 1234.5},
                 {"10.65%", 0, 0.1065},
                 {"−3", 0, -3},
                 {"1,5E-3", ',', 0.0015},
                 {"TRUE", 0, 1}};
    for (size_t i = 0; i < HBK_COUNT(cases); i++) {
        double value;
        const hbk_spelling spelling = {cases[i].decimal};
        REQUIRE(hbk_cell_number(&spelling, hbk_text_of(cases[i].text), &value), "%s",
                cases[i].text);
        assert_near(value, cases[i].value, 0);
    }
    static const char *const refused[] = {"1,234", "1,5", "1.2.3", "12 34", "-",   "$",   "%",
                                          "--1",   "1e",  "0x10",  "(1",    "1_0", "+-1", "$inf"};
    for (size_t i = 0; i < HBK_COUNT(refused); i++)
        REQUIRE(!hbk_cell_number(NULL, hbk_text_of(refused[i]), &(double){0}), "%s", refused[i]);
    assert_false(hbk_cell_number(&(hbk_spelling){','}, hbk_text_of("1.5"), &(double){0}));
}

TEST(missing_is_never_zero) {
    static const char *const cells[] = {"",    "  ", "NA",   "N/A", "NaN",   "null",  "NULL",
                                        "\\N", "?",  "#N/A", "inf", "1e999", "-999.0"};
    const hbk_spelling spelling = {.missing = {(const char *[]){"-999"}, 1}};
    for (size_t i = 0; i < HBK_COUNT(cells); i++) {
        double number = 0, time = 0;
        assert_true(hbk_cell_number(&spelling, hbk_text_of(cells[i]), &number));
        assert_true(hbk_cell_time(&spelling, hbk_text_of(cells[i]), &time));
        REQUIRE(isnan(number) && isnan(time), "'%s' has a value", cells[i]);
    }
}

TEST(times_agree_with_the_c_library) {
    static const char *const formats[] = {"%FT%TZ",      "%F %T",        "%Y/%m/%d %T+00:00",
                                          "%d.%m.%Y %T", "%b %d, %Y %r", "%d-%b-%Y %T UTC"};
    hbk_random random = hbk_random_stream(0, "times", 0);
    for (size_t round = 0; round < 20000; round++) {
        const time_t expected = (time_t)hbk_random_below(&random, 30000000000) - 15000000000;
        struct tm parts;
        char text[64];
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
        strftime(text, sizeof text, formats[round % HBK_COUNT(formats)],
                 gmtime_r(&expected, &parts));
        double seconds;
        REQUIRE(hbk_cell_time(NULL, hbk_text_of(text), &seconds), "%s", text);
        assert_near(seconds, (double)expected, 0);
        hbk_print_time(seconds + 0.25, false, text);
        assert_true(hbk_cell_time(NULL, hbk_text_of(text), &seconds));
        assert_near(seconds, (double)expected + 0.25, 0);
    }
}

TEST(times_with_offsets_formats_and_faults) {
    double seconds;
    assert_true(hbk_cell_time(NULL, hbk_text_of("1970-01-01T05:30:00+05:30"), &seconds));
    assert_near(seconds, 0, 0);
    const hbk_spelling day_first = {.date_format = "%d/%m/%Y"};
    assert_true(hbk_cell_time(&day_first, hbk_text_of("02/01/1970 1:00 PM"), &seconds));
    assert_near(seconds, 86400 + 13 * 3600, 0);
    assert_false(hbk_cell_time(&day_first, hbk_text_of("02/01/24"), &seconds));
    static const char *const refused[] = {
        "2023-02-29",          "1900-02-29T00:00:00", "2024-13-01 00:00:00", "01/02/2024",
        "2024-01-01T00:61:00", "2024-01-0xT00:00:00", "2024-01-01T00;00:00", "2024-01-01 junk"};
    for (size_t i = 0; i < HBK_COUNT(refused); i++)
        REQUIRE(!hbk_cell_time(NULL, hbk_text_of(refused[i]), &seconds), "%s", refused[i]);
}

TEST(levels_have_one_spelling_and_one_key) {
    static const char *const pairs[][2] = {{" 12.00 ", "12"},  {"012", "012"},
                                           {"1.10", "1.10"},   {"TRUE", "true"},
                                           {"e\xCC\x81", "é"}, {"\xC2\xA0x", "x"}};
    hbk_level_buffer buffer;
    for (size_t i = 0; i < HBK_COUNT(pairs); i++) {
        const hbk_text level = hbk_canonical(hbk_text_of(pairs[i][0]), &buffer);
        assert_int_equal(level.length, strlen(pairs[i][1]));
        assert_memory_equal(level.bytes, pairs[i][1], level.length);
    }
    static const char *const numbers[] = {
        "0", "7", "-7", "2.5", "999999999999999", "1000000000000000"};
    for (size_t i = 0; i < HBK_COUNT(numbers); i++)
        assert_int_equal(hbk_number_key(strtod(numbers[i], NULL)),
                         hbk_level_key(hbk_text_of(numbers[i])));
    assert_int_not_equal(hbk_level_key(hbk_text_of("07")), hbk_number_key(7));
}

TEST(known_levels_decide_what_na_is) {
    hbk_error error;
    hbk_arena arena = {0};
    hbk_dictionary levels = {0};
    int32_t code;
    assert_ok(hbk_dictionary_add(&levels, &arena, hbk_text_of("12"), &code, &error));
    assert_int_equal(hbk_cell_code(NULL, hbk_text_of(" 12.0"), &levels), code);
    assert_int_equal(hbk_cell_code(NULL, hbk_text_of("13"), &levels), HBK_UNSEEN_CODE);
    assert_int_equal(hbk_cell_code(NULL, hbk_text_of("NA"), &levels), HBK_MISSING_CODE);
    assert_ok(hbk_dictionary_add(&levels, &arena, hbk_text_of("NA"), &code, &error));
    assert_int_equal(hbk_cell_code(NULL, hbk_text_of("NA"), &levels), code);
    hbk_arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_kernel_rounds_as_strtod_does),
        cmocka_unit_test(long_numbers_at_a_tie_round_to_even),
        cmocka_unit_test(numbers_as_spreadsheets_show_them),
        cmocka_unit_test(missing_is_never_zero),
        cmocka_unit_test(times_agree_with_the_c_library),
        cmocka_unit_test(times_with_offsets_formats_and_faults),
        cmocka_unit_test(levels_have_one_spelling_and_one_key),
        cmocka_unit_test(known_levels_decide_what_na_is),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
