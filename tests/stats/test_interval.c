#include "stats/interval.h"
#include "support/check.h"

TEST(quantiles_agree_with_scipy) {
    const double cases[][3] = {
        {0.975, 1, 12.706204736174694},       {0.975, 2.5, 3.5746548420036817},
        {0.975, 14, 2.144786687917804},       {0.6, 30, 0.2556053649519128},
        {0.0005, 3, -12.923978636687481},     {0.995, 9000, 2.576375695703211},
        {0.975, 20000.0, 1.9600826051581348},
    };
    for (size_t i = 0; i < HBK_COUNT(cases); i++)
        assert_near(hbk_student_quantile(cases[i][0], cases[i][1]) / cases[i][2], 1, 1e-9);
    assert_near(hbk_normal_quantile(0.975), 1.959963984540054, 1e-12);
    assert_near(hbk_normal_quantile(1e-12), -7.034483825301131, 1e-10);
    assert_near(hbk_student_quantile(0.5, 3), 0, 1e-12);
}

TEST(replicates_that_do_not_exist_are_left_out) {
    hbk_error error;
    double values[] = {4, NAN, 1, INFINITY, 3, 2, 5};
    hbk_replicates replicates;
    assert_ok(hbk_replicates_sort(values, HBK_COUNT(values), &replicates, &error));
    const hbk_estimate interval = hbk_percentile_interval(3, replicates, 0.9);
    assert_near(interval.low, 1.2, 1e-12);
    assert_near(interval.high, 4.8, 1e-12);
    assert_near(hbk_replicates_deviation(replicates), sqrt(2.5), 1e-12);
}

TEST(the_jackknife_of_a_mean_is_the_t_interval) {
    /* The data are 1, 1, 1, 4 and 8: mean 3, variance 9.5. */
    const double left_out[] = {14 / 4.0, 11 / 4.0, 7 / 4.0}, copies[] = {3, 1, 1};
    hbk_jackknife jackknife = {0};
    hbk_jackknife_add(&jackknife, left_out, copies, 3);
    assert_near(hbk_jackknife_interval(3, &jackknife, 0.95).high,
                3 + 2.7764451051977987 * sqrt(9.5 / 5), 1e-8);
    assert_near(jackknife.cubes / pow(jackknife.squares, 1.5), 102 / pow(38, 1.5), 1e-12);
}

TEST(bca_has_bounds_on_constants_and_at_a_bound) {
    const double constant[] = {0.1, 0.1, 0.1, 0.1}, below[] = {0.7, 0.8, 0.9, 0.95};
    hbk_jackknife jackknife = {0};
    hbk_jackknife_add(&jackknife, constant, NULL, 4);
    hbk_estimate interval = hbk_bca_interval(0.1, (hbk_replicates){constant, 4}, &jackknife, 0.95);
    assert_true(interval.low == 0.1 && interval.high == 0.1);

    jackknife = (hbk_jackknife){.squares = 1, .cubes = 1};
    interval = hbk_bca_interval(1, (hbk_replicates){below, 4}, &jackknife, 1 - 1e-9);
    assert_true(interval.low >= 0.7 && interval.high == 0.95);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(quantiles_agree_with_scipy),
        cmocka_unit_test(replicates_that_do_not_exist_are_left_out),
        cmocka_unit_test(the_jackknife_of_a_mean_is_the_t_interval),
        cmocka_unit_test(bca_has_bounds_on_constants_and_at_a_bound),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
