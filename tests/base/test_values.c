#include "support/check.h"

#include "base/arena.h"
#include "base/number.h"
#include "base/random.h"
#include "base/sort.h"

TEST(numbers_print_in_their_plainest_form) {
    const struct {
        double value;
        const char *text;
    } cases[] = {{0, "0"},           {-12, "-12"},           {0.1, "0.1"},
                 {1500, "1500"},     {1.25e-5, "0.0000125"}, {1e-7, "1e-7"},
                 {2.5e30, "2.5e30"}, {123.456, "123.456"}};
    char text[HBK_NUMBER_SIZE];
    for (size_t i = 0; i < HBK_COUNT(cases); i++) {
        hbk_print_number(cases[i].value, text);
        assert_string_equal(text, cases[i].text);
    }
}

TEST(printed_numbers_read_back_exactly) {
    hbk_random random = hbk_random_stream(0, "test", 0);
    for (int i = 0; i < 100000; i++) {
        const double value =
            ldexp(hbk_random_normal(&random), (int)hbk_random_below(&random, 200) - 100);
        char text[HBK_NUMBER_SIZE];
        double read;
        hbk_print_number(value, text);
        assert_true(hbk_parse_number(text, &read));
        assert_true(read == value && strtod(text, NULL) == value);
    }
}

TEST(only_whole_finite_numbers_parse) {
    const char *const bad[] = {"", "+", "+-1", "1x", "nan", "inf", "1e999", " 1"};
    double value;
    for (size_t i = 0; i < HBK_COUNT(bad); i++)
        assert_false(hbk_parse_number(bad[i], &value));
}

TEST(ordering_is_stable_and_puts_nan_last) {
    hbk_error error;
    hbk_arena arena = {0};
    hbk_random random = hbk_random_stream(0, "test", 1);
    for (size_t count = 2; count < 300000; count *= 7) {
        double *values;
        uint32_t *order;
        assert_ok(HBK_NEW(&arena, values, count, &error));
        assert_ok(HBK_NEW(&arena, order, count, &error));
        for (size_t i = 1; i < count; i++)
            values[i] = i % 2 ? round(hbk_random_normal(&random)) : hbk_random_normal(&random);
        values[0] = NAN;
        assert_ok(hbk_order_by(values, count, order, &error));
        assert_int_equal(order[count - 1], 0);
        for (size_t i = 1; i + 1 < count; i++) {
            const double before = values[order[i - 1]], after = values[order[i]];
            assert_true(before < after || (before == after && order[i - 1] < order[i]));
        }
    }
    hbk_arena_free(&arena);
}

TEST(an_arena_refuses_sizes_that_overflow) {
    hbk_error error;
    hbk_arena arena = {0};
    double *values;
    assert_fails(HBK_NEW(&arena, values, SIZE_MAX / 4, &error), HBK_NO_MEMORY, "out of memory");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_print_in_their_plainest_form),
        cmocka_unit_test(printed_numbers_read_back_exactly),
        cmocka_unit_test(only_whole_finite_numbers_parse),
        cmocka_unit_test(ordering_is_stable_and_puts_nan_last),
        cmocka_unit_test(an_arena_refuses_sizes_that_overflow),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
