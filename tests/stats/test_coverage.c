/* A small seeded run of the coverage study. */
#include "../../bench/native/coverage.h"
#include "support/check.h"

enum {
    OURS,
    TEXTBOOK
};

static measured measure_named(const char *name, size_t size, size_t logs) {
    const setting *asked = settings;
    while (strcmp(asked->name, name) != 0)
        REQUIRE(++asked < settings + HBK_COUNT(settings), "no setting '%s'", name);
    hbk_error error;
    hbk_context *context;
    measured found;
    assert_ok(hbk_context_new(0, &context, &error));
    assert_ok(measure(context, asked, asked->sizes[size], logs, &found, &error));
    hbk_context_free(context);
    return found;
}

TEST(the_default_covers_where_the_textbook_does_not) {
    static const char *const hard[] = {"steep policy",
                                       "a candidate at a high threshold",
                                       "amounts",
                                       "blocked fraudsters retry",
                                       "they return with new scores",
                                       "seen rows only",
                                       "50 flagged rows, nearly all right"};
    for (size_t i = 0; i < HBK_COUNT(hard); i++) {
        const measured found = measure_named(hard[i], 0, 200);
        const double ours = found.figures[0][OURS].covered,
                     textbook = found.figures[0][TEXTBOOK].covered;
        REQUIRE(ours >= 0.9 && textbook < ours - 0.05, "%s: %g against %g", hard[i], ours,
                textbook);
    }
}

TEST(calibration_halves_the_interval_of_recall) {
    const measured found = measure_named("steep policy", 1, 120);
    REQUIRE(found.figures[0][OURS].covered >= 0.9, "%g", found.figures[0][OURS].covered);
    REQUIRE(found.figures[0][OURS].width <= 0.55 * found.figures[0][TEXTBOOK].width, "too wide");
}

TEST(pooled_groups_are_neither_too_wide_nor_too_narrow) {
    const measured found = measure_named("5,000 unequal groups", 0, 150);
    assert_near(found.figures[0][OURS].covered, 0.95, 0.045);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_default_covers_where_the_textbook_does_not),
        cmocka_unit_test(calibration_halves_the_interval_of_recall),
        cmocka_unit_test(pooled_groups_are_neither_too_wide_nor_too_narrow),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
