#include "learn/boost/loss.h"

#include "base/sort.h"
#include "learn/tree/rows.h"

#include <math.h>

/* What a class that no row has starts from. */
static const double least_share = 1e-9;

hbk_status hbk_loss_for(const hbk_dataset *data, const hbk_boost_options *options, hbk_loss *loss,
                        hbk_error *error) {
    if (data->task != HBK_REGRESSION && options->loss != HBK_LOSS_SQUARE)
        return HBK_FAIL(error, HBK_BAD_USAGE, "loss: only a regression has a choice of loss");
    if (data->task == HBK_BINARY)
        *loss = (hbk_loss){HBK_LOG_LOSS, HBK_LINK_LOGISTIC, 1};
    else if (data->task == HBK_MULTICLASS)
        *loss = (hbk_loss){HBK_SOFTMAX_LOSS, HBK_LINK_SOFTMAX, data->class_count};
    else if (options->loss == HBK_LOSS_ABSOLUTE)
        *loss = (hbk_loss){HBK_PINBALL, HBK_LINK_IDENTITY, 1, 0.5, 2};
    else if (options->loss == HBK_LOSS_QUANTILE)
        *loss = (hbk_loss){HBK_PINBALL, HBK_LINK_IDENTITY, 1, options->quantile, 1};
    else if (options->loss == HBK_LOSS_POISSON)
        *loss = (hbk_loss){HBK_POISSON_DEVIANCE, HBK_LINK_EXP, 1};
    else
        *loss = (hbk_loss){HBK_SQUARED_ERROR, HBK_LINK_IDENTITY, 1};
    return HBK_OK;
}

static double softmax_loss(size_t classes, size_t label, const double *margins) {
    double peak = margins[0], sum = 0;
    for (size_t i = 1; i < classes; i++)
        peak = HBK_MAX(peak, margins[i]);
    for (size_t i = 0; i < classes; i++)
        sum += exp(margins[i] - peak);
    return log(sum) + peak - margins[label];
}

double hbk_loss_of_row(const hbk_loss *loss, double target, const double *margins) {
    const double margin = margins[0], residual = target - margin;
    switch (loss->kind) {
    case HBK_SQUARED_ERROR:
        return residual * residual;
    case HBK_PINBALL:
        return loss->factor * residual * (loss->quantile - (residual < 0));
    case HBK_POISSON_DEVIANCE:
        return 2 * (exp(margin) - target + (target > 0 ? target * (log(target) - margin) : 0));
    case HBK_LOG_LOSS:
        return log(1 + exp(-fabs(margin))) + HBK_MAX(target > 0 ? -margin : margin, 0);
    default:
        return softmax_loss(loss->outputs, (size_t)target, margins);
    }
}

/* Of the values that `keys` stand for, one for each of `rows`. Reorders both. */
static hbk_status find_quantile(const hbk_bins *bins, double share, uint64_t *keys, uint32_t *rows,
                                size_t count, double *quantile, hbk_error *error) {
    HBK_TRY(hbk_sort_keys(keys, bins->weights ? rows : NULL, count, error));
    double total = 0, below = 0;
    for (size_t i = 0; i < count; i++)
        total += hbk_bins_weight(bins, rows[i]);
    for (size_t i = 0; i < count; i++) {
        *quantile = hbk_sort_key_value(keys[i]);
        below += hbk_bins_weight(bins, rows[i]);
        if (below >= share * total)
            break;
    }
    return HBK_OK;
}

hbk_status hbk_residual_quantile(const hbk_standing *standing, const hbk_bins *bins, uint32_t *rows,
                                 size_t count, hbk_arena *arena, double *quantile,
                                 hbk_error *error) {
    uint64_t *keys;
    HBK_TRY(HBK_NEW_UNSET(arena, keys, count, error));
    for (size_t i = 0; i < count; i++)
        keys[i] = hbk_sort_key(standing->targets[rows[i]] - standing->margins[rows[i]]);
    return find_quantile(bins, standing->loss.quantile, keys, rows, count, quantile, error);
}

static hbk_status target_quantile(const hbk_dataset *data, const hbk_bins *bins, double share,
                                  hbk_arena *arena, double *quantile, hbk_error *error) {
    uint32_t *rows;
    uint64_t *keys;
    HBK_TRY(HBK_NEW_UNSET(arena, rows, bins->rows, error));
    HBK_TRY(HBK_NEW_UNSET(arena, keys, bins->rows, error));
    for (size_t row = 0; row < bins->rows; row++) {
        rows[row] = (uint32_t)row;
        keys[row] = hbk_sort_key(data->targets[hbk_bins_origin(bins, row)]);
    }
    HBK_TRY(find_quantile(bins, share, keys, rows, bins->rows, quantile, error));
    hbk_arena_release(arena, rows);
    hbk_arena_release(arena, keys);
    return HBK_OK;
}

static hbk_status start_counts(const hbk_dataset *data, const hbk_bins *bins, const double *initial,
                               hbk_standing *standing, double *base, hbk_error *error) {
    const double mean = hbk_dataset_target_scale(data).centre;
    for (size_t row = 0; row < bins->rows; row++) {
        const double target = data->targets[hbk_bins_origin(bins, row)];
        if (target < 0)
            return HBK_FAIL(error, HBK_BAD_DATA,
                            "the Poisson loss needs labels of 0 or more, not %g", target);
    }
    if (mean == 0)
        return HBK_FAIL(error, HBK_BAD_DATA, "the Poisson loss needs a label above 0");
    standing->gradient_unit = mean;
    *base = initial ? 0 : log(mean);
    for (size_t row = 0; row < bins->rows; row++) {
        const size_t origin = hbk_bins_origin(bins, row);
        standing->targets[row] = (float)(data->targets[origin] / mean);
        standing->margins[row] = initial ? (float)(initial[origin] - log(mean)) : 0;
    }
    return HBK_OK;
}

static hbk_status start_values(const hbk_dataset *data, const hbk_bins *bins, const double *initial,
                               hbk_arena *arena, hbk_standing *standing, double *base,
                               hbk_error *error) {
    const hbk_target_scale scale = hbk_dataset_target_scale(data);
    standing->margin_unit = scale.unit;
    standing->gradient_unit =
        standing->loss.kind == HBK_PINBALL ? standing->loss.factor : scale.unit;
    *base = initial ? 0 : scale.centre;
    if (!initial && standing->loss.kind == HBK_PINBALL)
        HBK_TRY(target_quantile(data, bins, standing->loss.quantile, arena, base, error));
    for (size_t row = 0; row < bins->rows; row++) {
        const size_t origin = hbk_bins_origin(bins, row);
        standing->targets[row] =
            (float)((data->targets[origin] - (initial ? initial[origin] : *base)) / scale.unit);
    }
    return HBK_OK;
}

/* The logarithm of each class's share, or the positive one's log odds. */
static void find_priors(const hbk_standing *standing, const hbk_bins *bins, double *base) {
    const bool binary = standing->loss.kind == HBK_LOG_LOSS;
    double total = 0;
    for (size_t row = 0; row < bins->rows; row++) {
        const double weight = hbk_bins_weight(bins, row);
        total += weight;
        if (binary)
            *base += weight * standing->targets[row];
        else
            base[(size_t)standing->targets[row]] += weight;
    }
    for (size_t output = 0; output < standing->loss.outputs; output++) {
        const double share = base[output] / total;
        base[output] =
            log(HBK_MAX(share, least_share) / (binary ? HBK_MAX(1 - share, least_share) : 1));
    }
}

static void start_classes(const hbk_dataset *data, const hbk_bins *bins, const double *initial,
                          hbk_standing *standing, double *base) {
    const size_t outputs = standing->loss.outputs;
    for (size_t row = 0; row < bins->rows; row++)
        standing->targets[row] = (float)data->targets[hbk_bins_origin(bins, row)];
    if (!initial)
        find_priors(standing, bins, base);
    for (size_t output = 0; output < outputs; output++)
        for (size_t row = 0; row < bins->rows; row++)
            standing->margins[output * standing->stride + row] =
                (float)(initial ? initial[hbk_bins_origin(bins, row) * outputs + output]
                                : base[output]);
}

hbk_status hbk_standing_start(const hbk_dataset *data, const hbk_bins *bins, const hbk_loss *loss,
                              const double *initial, hbk_arena *arena, hbk_standing *standing,
                              double *base, hbk_error *error) {
    const size_t stride = hbk_whole_vectors(bins->rows);
    *standing =
        (hbk_standing){.loss = *loss, .stride = stride, .margin_unit = 1, .gradient_unit = 1};
    memset(base, 0, loss->outputs * sizeof *base);
    HBK_TRY(HBK_NEW(arena, standing->targets, stride, error));
    HBK_TRY(HBK_NEW(arena, standing->margins, stride * loss->outputs, error));
    if (loss->kind == HBK_POISSON_DEVIANCE)
        return start_counts(data, bins, initial, standing, base, error);
    if (data->task == HBK_REGRESSION)
        return start_values(data, bins, initial, arena, standing, base, error);
    start_classes(data, bins, initial, standing, base);
    const size_t normalised = loss->kind == HBK_SOFTMAX_LOSS ? stride : 0;
    HBK_TRY(HBK_NEW(arena, standing->peaks, normalised, error));
    return HBK_NEW(arena, standing->normalisers, normalised, error);
}
