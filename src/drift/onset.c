/* When the outcomes changed: the cut at which a mean differs most against its noise. */
#include "drift/concept.h"

/* Effective rows on each side of a cut. */
#define LEAST_ROWS 30

static void add_sums(hbk_outcome_sums *sum, const hbk_outcome_sums *more, double sign) {
    sum->weight += sign * more->weight;
    sum->spread += sign * more->spread;
    sum->label += sign * more->label;
    sum->loss += sign * more->loss;
}

static void sum_up(const hbk_study *study, const hbk_judged *judged, hbk_outcome_sums *segments) {
    for (size_t row = 0; row < judged->side->table.rows; row++) {
        const double weight = judged->weights[row];
        const hbk_outcome_sums own = {weight, weight * weight,
                                      weight * judged->side->outcomes.targets[row],
                                      weight * judged->losses[row]};
        add_sums(&segments[hbk_segment_at(study, judged->side, row)], &own, 1);
    }
}

/* Of the label and of the loss. */
static void find_deviations(const hbk_judged *judged, const hbk_outcome_sums *all,
                            double deviations[2]) {
    double squares[2] = {0};
    for (size_t row = 0; row < judged->side->table.rows; row++) {
        const double label = judged->side->outcomes.targets[row] - all->label / all->weight;
        const double loss = judged->losses[row] - all->loss / all->weight;
        squares[0] += judged->weights[row] * label * label;
        squares[1] += judged->weights[row] * loss * loss;
    }
    for (size_t i = 0; i < 2; i++)
        deviations[i] = squares[i] > 0 ? sqrt(squares[i] / all->weight) : 1;
}

hbk_status hbk_concept_place(const hbk_study *study, const hbk_losses *losses, hbk_concept *found,
                             hbk_error *error) {
    HBK_TRY(HBK_NEW(study->job->arena, found->segments, study->period_count + 1, error));
    sum_up(study, &losses->later, found->segments);
    if (!losses->within) {
        sum_up(study, &losses->earlier, found->segments);
        return HBK_OK;
    }
    hbk_outcome_sums before = {0}, after = {0};
    double deviations[2], best = -1;
    for (size_t segment = 1; segment <= study->period_count; segment++)
        add_sums(&after, &found->segments[segment], 1);
    find_deviations(&losses->later, &after, deviations);
    const double least_weight = after.weight * 1e-9; /* above what rounding leaves */
    for (size_t segment = 2; segment <= study->period_count; segment++) {
        add_sums(&before, &found->segments[segment - 1], 1);
        add_sums(&after, &found->segments[segment - 1], -1);
        const double noises[] = {before.spread / (before.weight * before.weight),
                                 after.spread / (after.weight * after.weight)};
        if (fmin(before.weight, after.weight) <= least_weight ||
            fmax(noises[0], noises[1]) * LEAST_ROWS > 1)
            continue;
        const double label = losses->classes->task == HBK_MULTICLASS
                                 ? 0
                                 : after.label / after.weight - before.label / before.weight;
        const double loss = after.loss / after.weight - before.loss / before.weight;
        const double strength = fmax(fabs(label) / deviations[0], fabs(loss) / deviations[1]) /
                                sqrt(noises[0] + noises[1]);
        if (strength > best) {
            best = strength;
            found->since = segment;
        }
    }
    if (!found->since)
        found->segments = NULL;
    return HBK_OK;
}
