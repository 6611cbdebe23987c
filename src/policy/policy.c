#include "policy/policy.h"

#include <math.h>

hbk_policy hbk_policy_at(double threshold) {
    return (hbk_policy){.threshold = threshold,
                        .amount_reference = 1,
                        .day_cap = INFINITY,
                        .unit_cap = INFINITY,
                        .period = 86400};
}

static double on_curve(const hbk_policy *policy, double score) {
    const hbk_policy_point *first = policy->points, *last = first + policy->point_count - 1;
    if (score <= first->score)
        return first->probability;
    if (score >= last->score)
        return last->probability;
    const hbk_policy_point *above = first + 1;
    while (above->score < score)
        above++;
    const hbk_policy_point *below = above - 1;
    return below->probability + (above->probability - below->probability) * (score - below->score) /
                                    (above->score - below->score);
}

double hbk_policy_probability(const hbk_policy *policy, double score, double amount) {
    const double by_score = policy->point_count ? on_curve(policy, score) : 0;
    const double factor = amount > policy->amount_reference
                              ? pow(amount / policy->amount_reference, policy->amount_power)
                              : 1;
    return by_score == 0 ? 0 : fmin(1, fmax(by_score * factor, policy->floor));
}

bool hbk_policy_explores(const hbk_policy *policy) {
    bool explores = hbk_policy_probability(policy, policy->threshold, NAN) > 0;
    for (size_t i = 0; i < policy->point_count; i++)
        explores |=
            policy->points[i].score > policy->threshold && policy->points[i].probability > 0;
    return explores;
}

bool hbk_policy_is_capped(const hbk_policy *policy) {
    return isfinite(policy->day_cap) || isfinite(policy->unit_cap);
}
