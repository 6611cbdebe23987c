#include "stats/multipliers.h"
#include "support/check.h"

enum {
    GROUPS = 512,
    REPLICATES = 1024,
    COUNT = GROUPS * REPLICATES
};

static double drawn[COUNT], again[COUNT];

static void draw(hbk_isa isa, hbk_multiplier_law law, double *multipliers) {
    const hbk_multiplier_request request = {
        .law = law, .seed = 7, .group_count = GROUPS, .replicate_count = REPLICATES};
    HBK_CHOOSE(isa, hbk_draw_multipliers)(&request, multipliers);
}

static double share_up_to(double most) {
    double count = 0;
    for (size_t i = 0; i < COUNT; i++)
        count += drawn[i] <= most;
    return count / COUNT;
}

TEST(each_law_has_its_distribution) {
    const double points[] = {0.01, 0.5, 1, 3, 6}, tolerance = 0.003;
    draw(hbk_isa_best(), HBK_EXPONENTIAL, drawn);
    assert_true(share_up_to(0) == 0);
    for (size_t i = 0; i < HBK_COUNT(points); i++)
        assert_near(share_up_to(points[i]), 1 - exp(-points[i]), tolerance);
    draw(hbk_isa_best(), HBK_HALF_GAMMA, drawn);
    for (size_t i = 0; i < HBK_COUNT(points); i++)
        assert_near(share_up_to(points[i]), erf(sqrt(points[i])), tolerance);
    draw(hbk_isa_best(), HBK_POISSON, drawn);
    assert_near(share_up_to(0), exp(-1), tolerance);
    assert_near(share_up_to(1), 2 * exp(-1), tolerance);
    assert_near(share_up_to(3), 8 / 3.0 * exp(-1), tolerance);
}

TEST(neighbouring_groups_and_replicates_are_uncorrelated) {
    draw(hbk_isa_best(), HBK_EXPONENTIAL, drawn);
    const size_t lags[] = {1, 16, REPLICATES, REPLICATES + 1};
    for (size_t l = 0; l < HBK_COUNT(lags); l++) {
        double product = 0;
        for (size_t i = lags[l]; i < COUNT; i++)
            product += (drawn[i] - 1) * (drawn[i - lags[l]] - 1);
        assert_near(product / COUNT, 0, 0.006);
    }
}

TEST(a_multiplier_depends_only_on_its_key) {
    for (hbk_multiplier_law law = HBK_EXPONENTIAL; law <= HBK_HALF_GAMMA; law++) {
        draw(HBK_ISA_BASELINE, law, drawn);
        for (hbk_isa isa = HBK_ISA_AVX2; isa <= hbk_isa_best(); isa++) {
            draw(isa, law, again);
            assert_memory_equal(drawn, again, sizeof drawn);
        }
        const uint64_t group = 300;
        const hbk_multiplier_request one = {law,
                                            7,
                                            &group,
                                            .group_count = 1,
                                            .first_replicate = 32,
                                            .replicate_count = HBK_REPLICATE_BLOCK};
        HBK_CHOOSE(hbk_isa_best(), hbk_draw_multipliers)(&one, again);
        assert_memory_equal(drawn + group * REPLICATES + 32, again,
                            sizeof(double[HBK_REPLICATE_BLOCK]));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_law_has_its_distribution),
        cmocka_unit_test(neighbouring_groups_and_replicates_are_uncorrelated),
        cmocka_unit_test(a_multiplier_depends_only_on_its_key),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
