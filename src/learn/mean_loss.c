#include "learn/mean_loss.h"

#include "base/sort.h"

#include <math.h>
#include <stdlib.h>

/* So that one confident miss cannot decide a comparison alone. */
static const double LEAST_PROBABILITY = 1e-7;

hbk_status hbk_truth_take(const hbk_dataset *data, const hbk_learner *learner, const uint32_t *rows,
                          size_t count, hbk_arena *arena, hbk_truth *truth, hbk_error *error) {
    double *targets, *weights;
    HBK_TRY(HBK_NEW_UNSET(arena, targets, count, error));
    HBK_TRY(HBK_NEW_UNSET(arena, weights, count, error));
    for (size_t i = 0; i < count; i++) {
        targets[i] = data->targets[rows[i]];
        weights[i] = hbk_weight_at(data, rows[i]);
    }
    *truth = (hbk_truth){count, hbk_dataset_outputs(data), targets, weights, data->task};
    if (learner->kind == HBK_LEARNER_BOOST && data->task == HBK_REGRESSION) {
        truth->loss = learner->boost.loss;
        truth->quantile = truth->loss == HBK_LOSS_QUANTILE ? learner->boost.quantile : 0.5;
    }
    return HBK_OK;
}

hbk_truth hbk_truth_slice(const hbk_truth *truth, size_t start, size_t count) {
    hbk_truth slice = *truth;
    slice.rows = count;
    slice.targets += start;
    slice.weights += start;
    return slice;
}

const char *hbk_truth_loss_name(const hbk_truth *truth) {
    static const char *const names[] = {"squared error", "absolute error", "quantile loss",
                                        "Poisson deviance"};
    return truth->task == HBK_REGRESSION ? names[truth->loss] : "log loss";
}

double hbk_row_loss(const hbk_truth *truth, size_t row, const double *answers) {
    const double target = truth->targets[row], miss = target - answers[0];
    if (truth->task != HBK_REGRESSION) {
        const double probability =
            truth->task == HBK_BINARY ? 1 - fabs(miss) : answers[(size_t)target];
        return -log(fmin(fmax(probability, LEAST_PROBABILITY), 1));
    }
    switch (truth->loss) {
    case HBK_LOSS_ABSOLUTE:
        return fabs(miss);
    case HBK_LOSS_QUANTILE:
        return miss * (truth->quantile - (miss < 0));
    case HBK_LOSS_POISSON:
        return fmax(0, 2 * ((target > 0 ? target * log(target / answers[0]) : 0) - miss));
    default:
        return miss * miss;
    }
}

double hbk_mean_loss(const hbk_truth *truth, hbk_link link, const double *margins) {
    double answers[HBK_MOST_CLASSES], loss = 0, weight = 0;
    for (size_t row = 0; row < truth->rows; row++) {
        memcpy(answers, margins + row * truth->outputs, truth->outputs * sizeof *answers);
        hbk_link_apply(link, truth->outputs, 1, answers);
        loss += truth->weights[row] * hbk_row_loss(truth, row, answers);
        weight += truth->weights[row];
    }
    return loss / weight;
}

static hbk_status find_quantile(const hbk_truth *truth, double weight, double *value,
                                hbk_error *error) {
    uint32_t *order = malloc((truth->rows + 1) * sizeof *order);
    if (!order)
        return HBK_OUT_OF_MEMORY(error);
    const hbk_status status = hbk_order_by(truth->targets, truth->rows, order, error);
    double below = 0;
    for (size_t i = 0; status == HBK_OK && i < truth->rows; i++) {
        if (below <= truth->quantile * weight && truth->weights[order[i]] > 0)
            *value = truth->targets[order[i]];
        below += truth->weights[order[i]];
    }
    free(order);
    return status;
}

hbk_status hbk_baseline_answers(const hbk_truth *truth, double *answers, hbk_error *error) {
    double weight = 0;
    memset(answers, 0, truth->outputs * sizeof *answers);
    for (size_t row = 0; row < truth->rows; row++) {
        if (truth->task == HBK_MULTICLASS)
            answers[(size_t)truth->targets[row]] += truth->weights[row];
        else
            answers[0] += truth->weights[row] * truth->targets[row];
        weight += truth->weights[row];
    }
    for (size_t output = 0; output < truth->outputs; output++)
        answers[output] /= weight;
    if (truth->loss == HBK_LOSS_ABSOLUTE || truth->loss == HBK_LOSS_QUANTILE)
        return find_quantile(truth, weight, answers, error);
    return HBK_OK;
}

double hbk_truth_effective_rows(const hbk_truth *truth) {
    double heaviest = 0, sum = 0, squares = 0;
    for (size_t row = 0; row < truth->rows; row++)
        heaviest = fmax(heaviest, truth->weights[row]);
    for (size_t row = 0; row < truth->rows; row++) {
        const double weight = truth->weights[row] / heaviest;
        sum += weight;
        squares += weight * weight;
    }
    return sum * sum / squares;
}
