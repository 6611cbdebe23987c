#include "support/check.h"

#include "base/result.h"

static hbk_result *example(void) {
    hbk_error error;
    hbk_result *result;
    assert_ok(hbk_result_new(&result, &error));
    hbk_summarise(result, "It works.");
    hbk_put_count(&result->root, "rows", 12345);
    hbk_put_estimate(&result->root, "recall", (hbk_estimate){0.5, 0.25, NAN});
    hbk_detail(hbk_put_flag(&result->root, "hidden", true));
    hbk_value *row = hbk_put_object(hbk_put_array(&result->root, "columns"), NULL);
    hbk_put_text(row, "name", "a\"\033[2J");
    hbk_put_number(row, "share", 0.123456);
    hbk_finding(result, "odd", HBK_WARNING, "x", "two\nlines");
    return result;
}

static void assert_renders(hbk_format format, const char *expected) {
    hbk_error error;
    hbk_result *result = example();
    char *text;
    assert_ok(hbk_result_render(result, format, &text, &error));
    assert_string_equal(text, expected);
    free(text);
    hbk_result_free(result);
}

TEST(text_is_aligned_and_cannot_drive_the_terminal) {
    assert_renders(HBK_FORMAT_TEXT, "It works.\n\n"
                                    "rows    12,345\n"
                                    "recall  0.5000  (0.2500 to -)\n\n"
                                    "columns\n"
                                    "  name     share\n"
                                    "  a\"?[2J  0.1235\n");
    assert_renders(HBK_FORMAT_FINDINGS, "warning: two lines\n");
}

TEST(json_holds_everything) {
    assert_renders(
        HBK_FORMAT_JSON,
        "{\"rows\": 12345, \"recall\": {\"estimate\": 0.5, \"low\": 0.25, \"high\": null}, "
        "\"hidden\": true, \"columns\": [{\"name\": \"a\\\"\\u001b[2J\", \"share\": 0.123456}], "
        "\"summary\": [\"It works.\"], \"findings\": [{\"kind\": \"odd\", \"severity\": "
        "\"warning\", \"columns\": [\"x\"], \"message\": \"two\\u000alines\"}]}\n");
}

TEST(paths_reach_values) {
    hbk_result *result = example();
    assert_near(hbk_result_number(result, "recall.low"), 0.25, 0);
    assert_near(hbk_result_number(result, "columns.0.share"), 0.123456, 0);
    assert_true(isnan(hbk_result_number(result, "columns.1.share")));
    assert_string_equal(hbk_result_text(result, "findings.0.kind"), "odd");
    assert_null(hbk_result_text(result, "rows.name"));
    hbk_result_free(result);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(text_is_aligned_and_cannot_drive_the_terminal),
        cmocka_unit_test(json_holds_everything),
        cmocka_unit_test(paths_reach_values),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
