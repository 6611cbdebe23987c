#include "base/random.h"
#include "split/split.h"
#include "support/check.h"

#include <stdbool.h>

enum {
    ROWS = 1000,
    FOLDS = 5
};

typedef struct sample {
    uint32_t strata[ROWS];
    uint64_t groups[ROWS], draws[ROWS];
    double times[ROWS];
    hbk_subset all;
    hbk_fold folds[FOLDS];
    hbk_arena arena;
} sample;

/* One row in 20 is rare. Groups are unequal, times are tied, and neither is in order. */
static void make_sample(sample *data, uint64_t seed) {
    hbk_error error;
    hbk_random random = hbk_random_stream(seed, "sample", 0);
    *data = (sample){0};
    for (size_t row = 0; row < ROWS; row++) {
        data->strata[row] = row % 20 == 0;
        data->groups[row] = 1 + (uint64_t)(200 * pow(hbk_random_uniform(&random), 2));
        data->draws[row] = row % 50 < 2 ? 1 + row / 50 : 0;
        data->times[row] = (double)hbk_random_below(&random, 60);
    }
    assert_ok(hbk_subset_all(ROWS, &data->arena, &data->all, &error));
}

static size_t rare_rows(const sample *data, hbk_subset subset) {
    size_t count = 0;
    for (size_t i = 0; i < subset.count; i++)
        count += data->strata[subset.rows[i]];
    return count;
}

static void assert_rules_hold(const hbk_split_rules *rules, hbk_fold fold) {
    assert_true(fold.training.count > 0 && fold.held_out.count > 0);
    for (size_t i = 0; i < fold.training.count; i++) {
        for (size_t j = 0; j < fold.held_out.count; j++) {
            const uint32_t a = fold.training.rows[i], b = fold.held_out.rows[j];
            const bool broken =
                a == b || (rules->groups && rules->groups[a] == rules->groups[b]) ||
                (rules->draws && rules->draws[a] && rules->draws[a] == rules->draws[b]) ||
                (rules->times && rules->times[b] - rules->times[a] <= rules->gap);
            REQUIRE(!broken, "rows %u and %u are on opposite sides", a, b);
        }
    }
}

TEST(each_stratum_is_shared_out_exactly) {
    hbk_error error;
    sample data;
    make_sample(&data, 0);
    const hbk_split_rules rules = {data.strata, 2};
    assert_ok(hbk_split_once(&rules, data.all, 0.2, 0, &data.arena, data.folds, &error));
    assert_int_equal(data.folds[0].held_out.count, 200);
    assert_int_equal(rare_rows(&data, data.folds[0].held_out), 10);

    int times_held_out[ROWS] = {0};
    assert_ok(hbk_split_folds(&rules, data.all, FOLDS, 0, &data.arena, data.folds, &error));
    for (size_t fold = 0; fold < FOLDS; fold++) {
        assert_int_equal(data.folds[fold].training.count, 800);
        assert_int_equal(rare_rows(&data, data.folds[fold].held_out), 10);
        for (size_t i = 0; i < data.folds[fold].held_out.count; i++)
            times_held_out[data.folds[fold].held_out.rows[i]]++;
    }
    for (size_t row = 0; row < ROWS; row++)
        assert_int_equal(times_held_out[row], 1);
    hbk_arena_free(&data.arena);
}

TEST(every_row_is_as_likely_to_be_held_out) {
    hbk_error error;
    sample data;
    make_sample(&data, 0);
    const hbk_split_rules rules = {data.strata, 2};
    int times_held_out[ROWS] = {0};
    for (uint64_t seed = 0; seed < 400; seed++) {
        assert_ok(hbk_split_once(&rules, data.all, 0.25, seed, &data.arena, data.folds, &error));
        for (size_t i = 0; i < data.folds[0].held_out.count; i++)
            times_held_out[data.folds[0].held_out.rows[i]]++;
    }
    for (size_t row = 0; row < ROWS; row++)
        assert_near(times_held_out[row], 100, 5 * sqrt(400 * 0.25 * 0.75));
    hbk_arena_free(&data.arena);
}

TEST(no_rule_is_broken_in_any_combination) {
    hbk_error error;
    for (uint64_t choice = 0; choice < 16; choice++) {
        sample data;
        make_sample(&data, choice);
        const hbk_split_rules rules = {data.strata,
                                       2,
                                       choice & 1 ? data.groups : NULL,
                                       choice & 2 ? data.draws : NULL,
                                       choice & 4 ? data.times : NULL,
                                       choice & 8 ? 3 : 0};
        assert_ok(hbk_split_once(&rules, data.all, 0.2, choice, &data.arena, data.folds, &error));
        assert_rules_hold(&rules, data.folds[0]);
        assert_ok(
            hbk_split_folds(&rules, data.all, FOLDS, choice, &data.arena, data.folds, &error));
        for (size_t fold = 0; fold < FOLDS; fold++) {
            assert_rules_hold(&rules, data.folds[fold]);
            if (!rules.times) {
                assert_near(data.folds[fold].held_out.count, 200, 25);
                assert_near(rare_rows(&data, data.folds[fold].held_out), 10, 4);
            } else if (!rules.groups && !rules.draws) {
                assert_near(data.folds[fold].held_out.count, ROWS / 6.0, 25);
            }
        }
        hbk_arena_free(&data.arena);
    }
}

TEST(no_fold_is_empty_with_as_many_groups_as_folds) {
    hbk_error error;
    sample data;
    make_sample(&data, 0);
    for (size_t row = 0; row < ROWS; row++) {
        data.groups[row] = row < FOLDS ? row + 1 : 1;
        data.times[row] = (double)HBK_MIN(row, FOLDS);
    }
    const hbk_split_rules rules[] = {{data.strata, 2, data.groups}, {.times = data.times}};
    for (size_t i = 0; i < HBK_COUNT(rules); i++) {
        assert_ok(hbk_split_folds(&rules[i], data.all, FOLDS, 0, &data.arena, data.folds, &error));
        for (size_t fold = 0; fold < FOLDS; fold++)
            assert_rules_hold(&rules[i], data.folds[fold]);
    }
    hbk_arena_free(&data.arena);
}

TEST(what_cannot_be_split_is_refused) {
    hbk_error error;
    sample data;
    make_sample(&data, 0);
    const hbk_subset three = {data.all.rows, 3};
    assert_fails(
        hbk_split_folds(&(hbk_split_rules){0}, three, FOLDS, 0, &data.arena, data.folds, &error),
        HBK_BAD_DATA, "too few rows");
    const hbk_split_rules long_gap = {.times = data.times, .gap = 100};
    assert_fails(hbk_split_once(&long_gap, data.all, 0.2, 0, &data.arena, data.folds, &error),
                 HBK_BAD_DATA, "gap");
    memset(data.times, 0, sizeof data.times);
    assert_fails(hbk_split_once(&long_gap, data.all, 0.2, 0, &data.arena, data.folds, &error),
                 HBK_BAD_DATA, "too few distinct times");
    hbk_arena_free(&data.arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_stratum_is_shared_out_exactly),
        cmocka_unit_test(every_row_is_as_likely_to_be_held_out),
        cmocka_unit_test(no_rule_is_broken_in_any_combination),
        cmocka_unit_test(no_fold_is_empty_with_as_many_groups_as_folds),
        cmocka_unit_test(what_cannot_be_split_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
