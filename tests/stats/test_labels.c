#include "stats/labels.h"
#include "support/check.h"

static hbk_arena arena;
static hbk_error error;
static hbk_classes classes;

static hbk_status find(hbk_label_rules rules, const char *const *labels) {
    hbk_arena_free(&arena);
    hbk_dictionary levels = {0};
    for (int32_t code; *labels; labels++)
        assert_ok(hbk_dictionary_add(&levels, &arena, hbk_text_of(*labels), &code, &error));
    return hbk_classes_find(&levels, NULL, &rules, &arena, &classes, &error);
}

static const hbk_label_rules open = {.task = HBK_UNSET};

TEST(the_positive_class_does_not_depend_on_order) {
    static const char *const pairs[][2] = {
        {"0", "1"},        {"-1", "1"},     {"2", "10"},     {"No", "Yes"},
        {"false", "true"}, {"ok", "fraud"}, {"good", "bad"}, {"not_churned", "left"},
        {"<=50K", ">50K"}};
    for (size_t i = 0; i < 2 * HBK_COUNT(pairs); i++) {
        const char *const *pair = pairs[i / 2];
        assert_ok(find(open, HBK_CHOICES(pair[i % 2], pair[1 - i % 2])));
        assert_int_equal(classes.task, HBK_BINARY);
        assert_string_equal(classes.names[1], pair[1]);
        assert_true(classes.targets[0] == (double)(i % 2));
    }
}

TEST(letter_case_joins_two_classes_but_not_more) {
    assert_ok(find(open, HBK_CHOICES("yes", "NO", "Yes", "no")));
    assert_memory_equal(classes.targets, ((double[]){1, 0, 1, 0}), sizeof(double[4]));
    assert_ok(find(open, HBK_CHOICES("b", "A", "a", "c")));
    assert_memory_equal(classes.targets, ((double[]){2, 0, 1, 3}), sizeof(double[4]));
}

TEST(numbers_are_classes_only_if_few_and_whole) {
    assert_ok(find(open, HBK_CHOICES("10", "9", "1")));
    assert_int_equal(classes.task, HBK_MULTICLASS);
    assert_string_equal(classes.names[2], "10");
    assert_ok(find(open, HBK_CHOICES("60323", "61122", "70551")));
    assert_int_equal(classes.task, HBK_REGRESSION);
    assert_ok(find(open, HBK_CHOICES("10", "9.5", "1")));
    assert_int_equal(classes.task, HBK_REGRESSION);
    assert_true(classes.targets[1] == 9.5);
}

TEST(a_named_positive_stands_against_the_rest) {
    assert_ok(find((hbk_label_rules){HBK_UNSET, "2.0"}, HBK_CHOICES("1", "2", "3")));
    assert_memory_equal(classes.targets, ((double[]){0, 1, 0}), sizeof(double[3]));
    assert_fails(find((hbk_label_rules){HBK_UNSET, "4"}, HBK_CHOICES("1", "2")), HBK_BAD_DATA,
                 "no label is '4'");
}

TEST(one_class_and_unknown_labels_are_refused) {
    assert_fails(find(open, HBK_CHOICES("yes", "Yes")), HBK_BAD_DATA, "only one class");
    const hbk_label_rules known = {HBK_BINARY, NULL, HBK_CHOICES("stay", "go"), 2};
    assert_ok(find(known, HBK_CHOICES("go", "stay")));
    assert_true(classes.targets[0] == 1);
    assert_fails(find(known, HBK_CHOICES("go", "gone")), HBK_BAD_DATA,
                 "never seen the label 'gone'");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_positive_class_does_not_depend_on_order),
        cmocka_unit_test(letter_case_joins_two_classes_but_not_more),
        cmocka_unit_test(numbers_are_classes_only_if_few_and_whole),
        cmocka_unit_test(a_named_positive_stands_against_the_rest),
        cmocka_unit_test(one_class_and_unknown_labels_are_refused),
    };
    const int failed = cmocka_run_group_tests(tests, NULL, NULL);
    hbk_arena_free(&arena);
    return failed;
}
