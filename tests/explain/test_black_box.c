/* A function in C, explained through the public API. */
#include "base/random.h"
#include "support/check.h"

#include <holdback/holdback.h>

enum {
    ROWS = 900,
    COLUMNS = 3
};

typedef enum manner {
    HONEST,
    CANCELS,
    GIVES_NAN
} manner;

/* High where the amount is over 70 and the country is the third. */
static bool score(void *user, const double *cells, size_t rows, double *scores) {
    const manner own = *(manner *)user;
    for (size_t row = 0; row < rows; row++, cells += COLUMNS)
        scores[row] = own == GIVES_NAN ? NAN : cells[0] > 70 && cells[2] == 2 ? 0.9 : 0.1;
    return own != CANCELS;
}

static hbk_status run(const char *operation, const char *method, manner own, hbk_result **result,
                      hbk_error *error) {
    static const char *const names[] = {"amount", "noise", "country"};
    static const char *const countries[] = {"10", "20", "30"}, *const classes[] = {"no", "yes"};
    const hbk_black_box_column columns[] = {{"amount"}, {"noise"}, {"country", 3, countries}};
    const hbk_black_box box = {COLUMNS, columns, 2, classes, score, &own};
    double values[ROWS][COLUMNS];
    hbk_random random = hbk_random_stream(1, "rows", 0);
    for (size_t row = 0; row < ROWS; row++) {
        values[row][0] = (double)hbk_random_below(&random, 100);
        values[row][1] = hbk_random_normal(&random);
        values[row][2] = (double)(10 + row % 3 * 10);
    }
    const hbk_matrix matrix = {values, false, ROWS, COLUMNS, COLUMNS, 1, names};
    const hbk_argument arguments[] = {{"model", .black_box = &box},
                                      {"data", .matrix = &matrix},
                                      {method ? "method" : NULL, method},
                                      {"background", .matrix = &matrix},
                                      {0}};
    hbk_context *context;
    hbk_outputs outputs = {0};
    assert_int_equal(hbk_context_new(2, &context, error), HBK_OK);
    const hbk_status status = hbk_run(context, operation, arguments, &outputs, error);
    hbk_context_free(context);
    *result = outputs.result;
    return status;
}

TEST(every_method_finds_the_cause) {
    const struct {
        const char *method, *path;
        double expected;
    } cases[] = {
        {"shap", "effects.2.mean_size", 0},
        {"missing", "effects.2.mean_size", 0},
        {"sweep", "sweeps.2.swing", 0},
        {"change", "flipped", ROWS},
        {"rule", "together.precision.estimate", 1},
        {"rule", "together.coverage.estimate", 1},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        hbk_error error;
        hbk_result *result;
        assert_ok(run("explain", cases[i].method, HONEST, &result, &error));
        assert_near(hbk_result_number(result, cases[i].path), cases[i].expected, 0.1);
        hbk_result_free(result);
    }
}

TEST(a_box_that_fails_fails_the_call) {
    hbk_error error;
    hbk_result *result;
    assert_int_equal(run("explain", "sweep", CANCELS, &result, &error), HBK_CANCELLED);
    assert_int_equal(run("explain", "shap", GIVES_NAN, &result, &error), HBK_BAD_DATA);
    assert_string_equal(error.message, "the black box gave nan, which is no probability");
    assert_int_equal(run("predict", NULL, HONEST, &result, &error), HBK_BAD_USAGE);
    assert_string_equal(error.message, "'model' must be a model, not a black box");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_method_finds_the_cause),
        cmocka_unit_test(a_box_that_fails_fails_the_call),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
