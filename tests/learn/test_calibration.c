#include "base/random.h"
#include "learn/calibration.h"
#include "support/check.h"

enum {
    ROWS = 20000,
    CLASSES = 3
};

static double targets[ROWS], weights[ROWS], logits[ROWS * CLASSES];

static hbk_truth draw_binary(double slope, double shift) {
    hbk_random random = hbk_random_stream(0, "test", 0);
    for (size_t row = 0; row < ROWS; row++) {
        logits[row] = 2 * hbk_random_normal(&random) - 1;
        targets[row] = hbk_random_uniform(&random) < 1 / (1 + exp(-slope * logits[row] - shift));
        weights[row] = 1;
    }
    return (hbk_truth){ROWS, 1, targets, weights, HBK_BINARY};
}

TEST(a_planted_slope_and_shift_are_found) {
    const hbk_truth truth = draw_binary(0.5, -1);
    const hbk_rescaling rescaling = hbk_fit_rescaling(&truth, logits);
    assert_true(rescaling.helps);
    assert_near(rescaling.slope, 0.5, 0.03);
    assert_near(rescaling.shift, -1, 0.05);
}

TEST(true_probabilities_are_left_alone) {
    const hbk_truth truth = draw_binary(1, 0);
    assert_false(hbk_fit_rescaling(&truth, logits).helps);
}

TEST(weights_shift_the_odds_whatever_their_unit) {
    const hbk_truth truth = draw_binary(1, 0);
    for (size_t row = 0; row < ROWS; row++)
        weights[row] = targets[row] ? 1e-9 : 1e-8;
    assert_near(hbk_fit_rescaling(&truth, logits).shift, -log(10), 0.06);
}

TEST(separated_and_reversed_classes_keep_a_finite_positive_slope) {
    for (int sign = -1; sign <= 1; sign += 2) {
        const hbk_truth truth = draw_binary(sign * 1e9, 0);
        const double slope = hbk_fit_rescaling(&truth, logits).slope;
        assert_true(slope > 0 && slope < 100);
    }
}

TEST(a_planted_temperature_is_found) {
    hbk_random random = hbk_random_stream(0, "test", 1);
    for (size_t row = 0; row < ROWS; row++) {
        double greatest = -INFINITY;
        weights[row] = 1;
        for (size_t k = 0; k < CLASSES; k++) { /* the Gumbel trick draws from the softmax */
            const double logit = logits[row * CLASSES + k] = hbk_random_normal(&random);
            const double drawn = 2 * logit - log(hbk_random_exponential(&random));
            targets[row] = drawn > greatest ? (double)k : targets[row];
            greatest = fmax(greatest, drawn);
        }
    }
    const hbk_truth truth = {ROWS, CLASSES, targets, weights, HBK_MULTICLASS};
    assert_near(hbk_fit_rescaling(&truth, logits).slope, 2, 0.06);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_planted_slope_and_shift_are_found),
        cmocka_unit_test(true_probabilities_are_left_alone),
        cmocka_unit_test(weights_shift_the_odds_whatever_their_unit),
        cmocka_unit_test(separated_and_reversed_classes_keep_a_finite_positive_slope),
        cmocka_unit_test(a_planted_temperature_is_found),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
