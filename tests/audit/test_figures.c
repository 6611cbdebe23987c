/* The audit's figures against their plain definitions. */
#include "audit/auc.h"
#include "audit/strength.h"
#include "base/random.h"
#include "support/check.h"

enum {
    ROWS = 400,
    MANY_ROWS = 100000
};

typedef struct sample {
    double targets[ROWS], weights[ROWS], scores[ROWS];
    uint64_t levels[ROWS];
    hbk_table table;
    hbk_dataset data;
} sample;

/* Scores are tied, and both they and the levels say something about the class. */
static void make_sample(sample *made, hbk_model_task task, uint64_t seed) {
    hbk_random random = hbk_random_stream(seed, "sample", 0);
    for (size_t row = 0; row < ROWS; row++) {
        const uint64_t class = hbk_random_below(&random, task == HBK_BINARY ? 2 : 3);
        made->targets[row] = (double)class;
        made->weights[row] = 0.5 + hbk_random_exponential(&random);
        made->scores[row] = (double)(class + hbk_random_below(&random, 4));
        made->levels[row] = class + hbk_random_below(&random, 4);
    }
    made->table = (hbk_table){ROWS};
    made->data = (hbk_dataset){&made->table, made->targets, made->weights, task, 3};
}

static double share_of_pairs_in_order(const sample *made) {
    double right = 0, all = 0;
    for (size_t i = 0; i < ROWS; i++) {
        for (size_t j = 0; j < ROWS; j++) {
            const double pair =
                made->targets[i] * (1 - made->targets[j]) * made->weights[i] * made->weights[j];
            right += pair *
                     ((made->scores[i] > made->scores[j]) + (made->scores[i] >= made->scores[j])) /
                     2;
            all += pair;
        }
    }
    return right / all;
}

TEST(auc_is_the_share_of_pairs_in_order_and_its_interval_covers) {
    const double truth = 23.0 / 32;
    size_t covered = 0;
    for (uint64_t seed = 0; seed < 400; seed++) {
        hbk_error error;
        hbk_arena arena = {0};
        hbk_estimate auc;
        sample made;
        make_sample(&made, HBK_BINARY, seed);
        assert_ok(hbk_auc_with_interval(&made.data, made.scores, NULL, &arena, &auc, &error));
        hbk_arena_free(&arena);
        covered += auc.low <= truth && truth <= auc.high;
        if (seed == 0)
            assert_near(auc.estimate, share_of_pairs_in_order(&made), 1e-12);
    }
    assert_in_range(covered, 368, 392);
}

/* One output of the label: a rank, or whether the class is `k`. */
static double output_of(const hbk_probe *probe, size_t row, size_t k) {
    return probe->classes ? (probe->targets[row] == (double)k) - probe->shares[k]
                          : probe->targets[row];
}

static double explained_by_brute_force(const hbk_probe *probe, const uint64_t *levels) {
    const double *weights = probe->sample.weights;
    double error = 0, spread = 0;
    for (size_t k = 0; k < HBK_MAX(probe->classes, 1); k++) {
        for (size_t i = 0; i < ROWS; i++) {
            double sum = 0, weight = probe->total / ROWS;
            for (size_t j = 0; j < ROWS; j++) {
                const double own = j != i && levels[j] == levels[i] ? weights[j] : 0;
                sum += own * output_of(probe, j, k);
                weight += own;
            }
            error += weights[i] * pow(output_of(probe, i, k) - sum / weight, 2);
            spread += weights[i] * pow(output_of(probe, i, k), 2);
        }
    }
    return 1 - error / spread;
}

TEST(strength_predicts_each_row_from_the_others_of_its_level) {
    for (hbk_model_task task = HBK_BINARY; task <= HBK_REGRESSION; task++) {
        hbk_error error;
        hbk_arena arena = {0};
        hbk_probe probe;
        hbk_strength strength;
        sample made;
        make_sample(&made, task, 1);
        assert_ok(hbk_probe_draw(&(hbk_job){.arena = &arena}, &made.data, &probe, &error));
        const double expected = explained_by_brute_force(&probe, made.levels);
        assert_ok(hbk_strength_of(&probe, made.levels, false, &arena, &strength, &error));
        assert_true(expected > 0.1);
        assert_near(strength.explained, expected, 1e-12);
        hbk_arena_free(&arena);
    }
}

TEST(a_thinned_sample_keeps_the_total_weight_and_the_heavy_rows) {
    static double weights[MANY_ROWS];
    double total = 0, kept = 0;
    for (size_t row = 0; row < MANY_ROWS; row++)
        total += weights[row] = row % 1000 == 0 ? 500 : (double)(row % 3);
    hbk_error error;
    hbk_arena arena = {0};
    hbk_thinned thinned;
    assert_ok(
        hbk_thin(&(hbk_job){.arena = &arena}, "test", weights, MANY_ROWS, 5000, &thinned, &error));
    size_t heavy = 0;
    for (size_t i = 0; i < thinned.count; i++) {
        assert_true(weights[thinned.rows[i]] > 0);
        kept += thinned.weights[i];
        heavy += thinned.rows[i] % 1000 == 0;
    }
    assert_int_equal(heavy, MANY_ROWS / 1000);
    assert_in_range(thinned.count, 3000, 5000);
    assert_near(kept / total, 1, 0.04);
    hbk_arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(auc_is_the_share_of_pairs_in_order_and_its_interval_covers),
        cmocka_unit_test(strength_predicts_each_row_from_the_others_of_its_level),
        cmocka_unit_test(a_thinned_sample_keeps_the_total_weight_and_the_heavy_rows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
