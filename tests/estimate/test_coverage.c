/* A small seeded run of the coverage study. */
#include "../../bench/native/coverage_estimate.h"
#include "support/check.h"

enum {
    TABLES = 200
};

static coverage measure(const char *name, const char *interval) {
    const setting *study = settings;
    while (strcmp(study->name, name) != 0)
        REQUIRE(++study < settings + HBK_COUNT(settings), "no setting '%s'", name);
    hbk_error error;
    hbk_context *context;
    coverage found;
    assert_ok(hbk_context_new(1, &context, &error));
    assert_ok(measure_coverage(context, study, interval, "400", TABLES, &found, &error));
    hbk_context_free(context);
    return found;
}

TEST(the_default_covers_where_the_textbook_does_not) {
    static const char *const hard[] = {"revenue, sigma 2, 25 payers", "superusers, 200 customers",
                                       "a 1% flag, 200 rows", "value, snips, 15 clicks"};
    for (size_t i = 0; i < HBK_COUNT(hard); i++) {
        const double ours = measure(hard[i], "bayesian").covered;
        const double textbook = measure(hard[i], "jackknife").covered;
        REQUIRE(ours >= 0.91 && textbook < 0.9, "%s: %g against %g", hard[i], ours, textbook);
    }
}

TEST(the_default_covers_small_designs) {
    static const char *const small[] = {"15 unequal groups", "20 strata of 2 rows",
                                        "median, 50 rows", "correlation, 15 rows"};
    for (size_t i = 0; i < HBK_COUNT(small); i++) {
        const double covered = measure(small[i], "bayesian").covered;
        REQUIRE(covered >= 0.91, "%s: %g", small[i], covered);
    }
}

TEST(on_tame_data_it_is_hardly_wider_than_the_t_interval) {
    assert_near(measure("normal, 1,000 rows", "bayesian").width / (2 * 1.962 / sqrt(1000)), 1.04,
                0.06);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_default_covers_where_the_textbook_does_not),
        cmocka_unit_test(the_default_covers_small_designs),
        cmocka_unit_test(on_tame_data_it_is_hardly_wider_than_the_t_interval),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
