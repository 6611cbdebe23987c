#include "import/import.h"
#include "model/model.h"
#include "support/check.h"

#include <holdback/blueprint.h>

#include <float.h>
#include <stdio.h>

typedef struct stump {
    int32_t left[3], right[3], feature[3];
    double threshold[3], cover[3], values[3], base;
    uint8_t missing_left[3];
    hbk_blueprint_feature column;
    hbk_blueprint_tree tree;
    hbk_blueprint blueprint;
} stump;

/* It gives 0 on the left and 1 on the right. */
static void start_stump(stump *made, hbk_comparison comparison, double threshold) {
    *made = (stump){{1, -1, -1}, {2}, {0}, {threshold}, {2, 1, 1}, {0, 0, 1}};
    made->tree = (hbk_blueprint_tree){
        3,           made->left,   made->right, made->feature, made->threshold, made->missing_left,
        made->cover, made->values, .scale = 1};
    made->blueprint = (hbk_blueprint){"a test",
                                      "boost",
                                      "regression",
                                      "identity",
                                      1,
                                      .features = &made->column,
                                      .feature_count = 1,
                                      .base = &made->base,
                                      .trees = &made->tree,
                                      .tree_count = 1,
                                      .leaf_width = 1,
                                      .comparison = comparison};
}

static bool goes_left(hbk_comparison comparison, double value, double threshold) {
    return comparison == HBK_DOUBLE_AT_MOST  ? value <= threshold
           : comparison == HBK_FLOAT_AT_MOST ? (float)value <= threshold
                                             : (float)value < (float)threshold;
}

/* Tries each side of every place where the rounding of a nearby value changes. */
static void check_around(hbk_comparison comparison, double threshold) {
    stump made;
    hbk_model *model;
    hbk_error error;
    start_stump(&made, comparison, threshold);
    assert_ok(hbk_model_from_blueprint(&made.blueprint, &model, &error));
    const float rounded = (float)threshold;
    const double below = nextafterf(rounded, -INFINITY), above = nextafterf(rounded, INFINITY);
    const double places[] = {
        threshold, rounded, below, above, (below + rounded) / 2, (above + rounded) / 2};
    for (size_t i = 0; i < 3 * HBK_COUNT(places); i++) {
        const double place = places[i / 3], ends[] = {-INFINITY, place, INFINITY};
        const double value = nextafter(place, ends[i % 3]);
        double margin;
        hbk_predictor_margins(&model->predictor, &value, &margin);
        REQUIRE((margin == 0) == goes_left(comparison, value, threshold), "%a against %a", value,
                threshold);
    }
    hbk_model_free(model);
}

TEST(values_compare_as_in_the_source) {
    const double thresholds[] = {0,          1,        -1,    0.1,      -0.1, 1700000001,
                                 1700000128, 16777217, 1e-45, -FLT_MIN, 1e38};
    for (hbk_comparison comparison = 0; comparison <= HBK_FLOAT_BELOW; comparison++)
        for (size_t i = 0; i < HBK_COUNT(thresholds); i++)
            check_around(comparison, thresholds[i]);
}

#define assert_refused(change, words)                                                              \
    do {                                                                                           \
        start_stump(&made, HBK_DOUBLE_AT_MOST, 0);                                                 \
        (change);                                                                                  \
        assert_fails(hbk_model_from_blueprint(&made.blueprint, &model, &error), HBK_BAD_DATA,      \
                     words);                                                                       \
    } while (0)

TEST(faulty_blueprints_are_refused) {
    stump made;
    hbk_model *model;
    hbk_error error;
    assert_refused(made.left[0] = 3, "tree 0: node 0 has a child that does not exist");
    assert_refused(made.left[1] = 0, "reached in two ways");
    assert_refused(made.feature[0] = -1, "feature that does not exist");
    assert_refused(made.threshold[0] = NAN, "threshold");
    assert_refused(made.values[2] = INFINITY, "node 2 has a value that is not finite");
    assert_refused(made.cover[1] = -1, "training weight");
    assert_refused(made.tree.output = 1, "output");
    assert_refused(made.blueprint.link = "probit", "no link 'probit'");
    assert_refused(made.blueprint.task = "binary", "0 classes");
    assert_refused((made.column = (hbk_blueprint_feature){"size", HBK_CHOICES("12", "12.0"), 2}),
                   "size: cannot reproduce both '12' and '12.0'");
}

static const char lightgbm_start[] =
    "tree\nversion=v4\nnum_tree_per_iteration=1\nmax_feature_idx=2\n"
    "objective=regression\nfeature_names=a b c\nfeature_infos=";

static hbk_status import_with_levels(const char *infos, hbk_model **model, hbk_error *error) {
    char text[512];
    snprintf(text, sizeof text,
             "%s%s\n\nend of trees\nend of parameters\npandas_categorical:[[\"low\", \"high\"]]\n",
             lightgbm_start, infos);
    return hbk_import(hbk_text_of(text), NULL, model, error);
}

TEST(pandas_levels_go_only_to_a_column_that_the_file_tells) {
    const char *const told[] = {"[0:1] -1:0:1 [0:1]", "[0:7] [0:1] [0:0.5]",
                                "-1:0:1:2 none [-1:1]"};
    hbk_model *model;
    hbk_error error;
    for (size_t i = 0; i < HBK_COUNT(told); i++) {
        assert_ok(import_with_levels(told[i], &model, &error));
        assert_string_equal(hbk_model_input_level(model, 1, 1), "high");
        hbk_model_free(model);
    }
    assert_fails(import_with_levels("[0:1] [0:9] [0:1]", &model, &error), HBK_BAD_DATA,
                 "does not tell");
    assert_fails(import_with_levels("[0:2] [0:9] [0:2]", &model, &error), HBK_BAD_DATA,
                 "does not tell");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_compare_as_in_the_source),
        cmocka_unit_test(faulty_blueprints_are_refused),
        cmocka_unit_test(pandas_levels_go_only_to_a_column_that_the_file_tells),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
