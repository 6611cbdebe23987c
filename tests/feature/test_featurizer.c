#include "feature/calendar.h"
#include "feature/terms.h"
#include "support/check.h"
#include "support/job.h"
#include "support/mixed.h"

#include <stdio.h>
#include <time.h>

TEST(calendar_parts_are_the_c_librarys) {
    for (time_t second = -20000000000; second < 20000000000; second += 400009) {
        struct tm parts;
        gmtime_r(&second, &parts);
        const int expected[] = {parts.tm_mon + 1, parts.tm_mday, (parts.tm_wday + 6) % 7 + 1,
                                parts.tm_hour};
        for (hbk_calendar_part part = 0; part < HBK_CALENDAR_PARTS; part++)
            assert_near(hbk_calendar((double)second + 0.5, part), expected[part], 0);
    }
    assert_true(isnan(hbk_calendar(1e300, HBK_DAY)));
}

static void list_term(void *list, hbk_text term) {
    snprintf((char *)list + strlen(list), 64, "%.*s|", (int)term.length - 1, term.bytes + 1);
}

static void expect_terms(const char *text, hbk_template template, const char *expected) {
    char list[512] = "";
    double shapes[HBK_TEXT_SHAPES];
    hbk_visit_terms(hbk_text_of(text), (hbk_templates){1U << template, 2}, list_term, list, shapes);
    assert_string_equal(list, expected);
}

TEST(templates_cut_text) {
    expect_terms(" WIN  £50,\tCafe\xcc\x81! ", HBK_TEMPLATE_WORDS, "win|£|50|,|café|!|");
    expect_terms("to be, or", HBK_TEMPLATE_PAIRS, "to be|be ,|, or|");
    expect_terms("É 42", HBK_TEMPLATE_CHARACTERS, "é | 0|é 0|00| 00|é 00|");
    expect_terms("Émile", HBK_TEMPLATE_FIRST, "é|ém|");
    expect_terms("a@b.COM", HBK_TEMPLATE_LAST, "m|om|");
    expect_terms("a\xff", HBK_TEMPLATE_WORDS, "a|\xef\xbf\xbd|");
    expect_terms("", HBK_TEMPLATE_LAST, "");
}

static void expect_same(double a, double b) {
    REQUIRE(a == b || (isnan(a) && isnan(b)), "%.17g is not %.17g", a, b);
}

typedef struct learnt {
    hbk_featurizer featurizer;
    hbk_table training, scoring;
} learnt;

static learnt learn(const hbk_job *job, const hbk_dataset *data) {
    hbk_error error;
    learnt made;
    hbk_table inputs;
    hbk_feature_options options = default_feature_options();
    options.most_levels = 40;
    assert_ok(hbk_learn_features(job, data, &options, &made.featurizer, &made.training, &error));
    assert_ok(hbk_featurizer_bind(&made.featurizer, data->features, job->arena, &inputs, &error));
    assert_ok(hbk_featurize(&made.featurizer, &inputs, job->arena, &made.scoring, &error));
    return made;
}

TEST(one_row_gives_what_a_batch_does) {
    hbk_job job = start_job(2);
    const hbk_dataset data = mixed_dataset(job.arena, 400, HBK_MULTICLASS);
    const learnt made = learn(&job, &data);
    assert_int_equal(made.featurizer.input_count, 6);
    assert_ptr_equal(made.scoring.columns[0].numbers, data.features->columns[0].numbers);
    for (size_t row = 0; row < 400; row++) {
        double numbers[6] = {0}, features[64];
        hbk_text texts[6];
        for (size_t i = 0; i < 6; i++) {
            const hbk_column *column = &data.features->columns[i];
            if (column->numbers)
                numbers[i] = column->numbers[row];
            else
                texts[i] = hbk_text_at(column, row);
        }
        hbk_featurize_row(&made.featurizer, numbers, texts, features);
        for (size_t f = 0; f < made.featurizer.feature_count; f++)
            expect_same(features[f], hbk_feature_at(&made.scoring.columns[f], row));
    }
    finish_job(&job);
}

TEST(a_row_of_weight_0_is_absent_and_is_featurized_as_a_new_row) {
    hbk_error error;
    hbk_job job = start_job(2);
    hbk_dataset all = mixed_dataset(job.arena, 600, HBK_BINARY), some = all;
    double weights[600], targets[400];
    uint32_t rows[400];
    for (uint32_t row = 0, kept = 0; row < 600; row++) {
        if ((weights[row] = row % 3 != 0) > 0) {
            targets[kept] = all.targets[row];
            rows[kept++] = row;
        }
    }
    hbk_table taken;
    assert_ok(hbk_table_take(all.features, rows, 400, job.arena, &taken, &error));
    all.weights = weights;
    some.features = &taken;
    some.targets = targets;
    const learnt weighted = learn(&job, &all), without = learn(&job, &some);
    assert_int_equal(weighted.training.column_count, without.training.column_count);
    for (size_t f = 0; f < without.training.column_count; f++) {
        const hbk_column *column = &weighted.training.columns[f];
        for (size_t i = 0; i < 400; i++)
            expect_same(hbk_feature_at(column, rows[i]),
                        hbk_feature_at(&without.training.columns[f], i));
        for (size_t row = 0; row < 600; row += 3)
            expect_same(hbk_feature_at(column, row),
                        hbk_feature_at(&weighted.scoring.columns[f], row));
    }
    finish_job(&job);
}

static double correlation(const hbk_table *features, const char *name, const double *y) {
    const hbk_column *column = features->columns;
    while (strcmp(column->name, name) != 0)
        column++;
    double n = (double)features->rows, sx = 0, sy = 0, sxx = 0, syy = 0, sxy = 0;
    for (size_t row = 0; row < features->rows; row++) {
        const double x = column->numbers[row];
        sx += x, sy += y[row], sxx += x * x, syy += y[row] * y[row], sxy += x * y[row];
    }
    return (n * sxy - sx * sy) / sqrt((n * sxx - sx * sx) * (n * syy - sy * sy));
}

TEST(a_training_row_does_not_see_its_own_label) {
    hbk_job job = start_job(2);
    const hbk_dataset data = mixed_dataset(job.arena, 4000, HBK_REGRESSION);
    const learnt made = learn(&job, &data);
    assert_true(correlation(&made.scoring, "shop: mean label", data.targets) > 0.4);
    assert_near(correlation(&made.training, "shop: mean label", data.targets), 0, 0.06);
    assert_true(correlation(&made.training, "note: wording", data.targets) > 0.4);
    assert_true(correlation(&made.training, "note: wording", data.targets) <
                correlation(&made.scoring, "note: wording", data.targets) - 0.01);
    finish_job(&job);
}

TEST(imported_codes_and_zeros) {
    hbk_error error;
    hbk_arena arena = {0};
    hbk_featurizer featurizer;
    const hbk_plain_column columns[] = {{"code", HBK_FEATURE_CODE, 4},
                                        {"zero", HBK_FEATURE_NONZERO}};
    assert_ok(hbk_featurizer_plain(columns, 2, &arena, &featurizer, &error));
    const double cases[][3] = {
        {2.9, 2, 2.9}, {-1, 3, -1}, {1e30, 3, 1e30}, {0, 0, NAN}, {NAN, NAN, NAN}};
    for (size_t i = 0; i < HBK_COUNT(cases); i++) {
        double features[2];
        hbk_featurize_row(&featurizer, (double[]){cases[i][0], cases[i][0]}, NULL, features);
        expect_same(features[0], cases[i][1]);
        expect_same(features[1], cases[i][2]);
    }
    hbk_arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(calendar_parts_are_the_c_librarys),
        cmocka_unit_test(templates_cut_text),
        cmocka_unit_test(one_row_gives_what_a_batch_does),
        cmocka_unit_test(a_row_of_weight_0_is_absent_and_is_featurized_as_a_new_row),
        cmocka_unit_test(a_training_row_does_not_see_its_own_label),
        cmocka_unit_test(imported_codes_and_zeros),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
