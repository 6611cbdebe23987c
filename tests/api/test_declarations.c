#include "support/check.h"

#include "api/operation.h"

#define FOR_EACH_OPERATION(operation)                                                              \
    const hbk_operation_info *operation;                                                           \
    for (size_t at = 0; ((operation) = hbk_operation_at(at)); at++)

TEST(every_default_is_a_valid_value) {
    hbk_error error;
    hbk_arena arena = {0};
    FOR_EACH_OPERATION (info) {
        const hbk_operation *operation = (const hbk_operation *)info;
        void *values = hbk_arena_zeroed(&arena, 1, operation->options_size);
        hbk_offered offered;
        for (size_t i = 0; hbk_options_at(operation->options, i, &offered); i++) {
            const hbk_argument given = {offered.option->name, offered.option->fallback};
            if (given.text)
                assert_ok(hbk_options_set(operation->options, values, &given, &arena, &error));
        }
    }
    hbk_arena_free(&arena);
}

TEST(every_option_has_help_and_a_name_of_its_own) {
    FOR_EACH_OPERATION (operation) {
        assert_contains(operation->examples, operation->name);
        hbk_option_info option, earlier;
        for (size_t i = 0; hbk_operation_option(operation, i, &option); i++) {
            REQUIRE(option.help &&
                        (option.placeholder || option.choices || option.type == HBK_OPTION_FLAG),
                    "%s --%s", operation->name, option.name);
            for (size_t j = 0; j < i && hbk_operation_option(operation, j, &earlier); j++)
                assert_string_not_equal(option.name, earlier.name);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_default_is_a_valid_value),
        cmocka_unit_test(every_option_has_help_and_a_name_of_its_own),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
