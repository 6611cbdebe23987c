#include "stats/interval.h"

#include "base/sort.h"

#include <math.h>

#define FIELD(name) offsetof(hbk_interval_options, name)

static const char *const method_names[] = {"bayesian", "percentile", "bca", "jackknife", NULL};

const hbk_option hbk_interval_options_declared[] = {
    {"interval", HBK_OPTION_CHOICE, FIELD(method), NULL, "how error bars are made",
     .fallback = "bayesian", .choices = method_names},
    {"replicates", HBK_OPTION_INTEGER, FIELD(replicates), "N", "how many times to resample",
     .fallback = "1000", .least = 20, .most = 1e6},
    {"level", HBK_OPTION_NUMBER, FIELD(level), "P", "how often an interval should hold the truth",
     .fallback = "0.95", .least = 0, .most = 1, .exclusive = true},
    {0},
};

const char *hbk_interval_name(hbk_interval_method method) {
    return method_names[method];
}

hbk_status hbk_replicates_sort(double *values, size_t count, hbk_replicates *replicates,
                               hbk_error *error) {
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (isfinite(values[i]))
            values[kept++] = values[i];
    *replicates = (hbk_replicates){values, kept};
    return hbk_sort_numbers(values, kept, error);
}

double hbk_replicates_quantile(hbk_replicates replicates, double probability) {
    if (replicates.count == 0)
        return NAN;
    const double place = fmin(fmax(probability, 0), 1) * (double)(replicates.count - 1);
    const size_t below = (size_t)place, above = HBK_MIN(below + 1, replicates.count - 1);
    const double *sorted = replicates.sorted;
    return sorted[below] + (place - (double)below) * (sorted[above] - sorted[below]);
}

double hbk_replicates_deviation(hbk_replicates replicates) {
    if (replicates.count < 2)
        return NAN;
    const double count = (double)replicates.count;
    const double middle = replicates.sorted[replicates.count / 2];
    double sum = 0, squares = 0;
    for (size_t i = 0; i < replicates.count; i++) {
        const double distance = replicates.sorted[i] - middle;
        sum += distance;
        squares += distance * distance;
    }
    return sqrt((squares - sum * sum / count) / (count - 1));
}

void hbk_jackknife_add(hbk_jackknife *jackknife, const double *left_out, const double *copies,
                       size_t count) {
    /* Measuring from one of the values keeps the influences of constant data at exactly 0. */
    double origin = NAN, units = 0, sum = 0;
    for (size_t i = 0; i < count; i++) {
        if (!isfinite(left_out[i]))
            continue;
        if (isnan(origin))
            origin = left_out[i];
        const double alike = copies ? copies[i] : 1;
        units += alike;
        sum += alike * (left_out[i] - origin);
    }
    if (units <= 1)
        return;
    const double shrink = (units - 1) / units;
    for (size_t i = 0; i < count; i++) {
        if (!isfinite(left_out[i]))
            continue;
        const double influence = shrink * (sum / units - (left_out[i] - origin));
        const double square = (copies ? copies[i] : 1) * influence * influence;
        jackknife->variance += square / shrink;
        jackknife->squares += square;
        jackknife->cubes += square * influence;
    }
    jackknife->degrees += units - 1;
}

static hbk_estimate between(double estimate, hbk_replicates replicates, double low, double high) {
    if (!isfinite(estimate))
        return (hbk_estimate){NAN, NAN, NAN};
    return (hbk_estimate){estimate, hbk_replicates_quantile(replicates, low),
                          hbk_replicates_quantile(replicates, high)};
}

hbk_estimate hbk_percentile_interval(double estimate, hbk_replicates replicates, double level) {
    return between(estimate, replicates, (1 - level) / 2, (1 + level) / 2);
}

/* Kept half a replicate from 0 and 1, so that a figure at its bound has a finite bias. */
static double share_below(double estimate, hbk_replicates replicates) {
    const double tie = 1e-12 * fabs(estimate), count = (double)replicates.count;
    double below = 0;
    for (size_t i = 0; i < replicates.count && replicates.sorted[i] <= estimate + tie; i++)
        below += replicates.sorted[i] < estimate - tie ? 1 : 0.5;
    return fmin(fmax(below, 0.5), count - 0.5) / count;
}

static double bca_probability(double bias, double acceleration, double normal) {
    const double moved = bias + normal, stretch = 1 - acceleration * moved;
    /* Past its pole the formula would turn back; the limit is the furthest replicate. */
    return stretch > 0 ? hbk_normal_probability(bias + moved / stretch) : moved > 0;
}

hbk_estimate hbk_bca_interval(double estimate, hbk_replicates replicates,
                              const hbk_jackknife *jackknife, double level) {
    if (replicates.count == 0 || !isfinite(estimate))
        return hbk_percentile_interval(estimate, replicates, level);
    const double bias = hbk_normal_quantile(share_below(estimate, replicates));
    const double skew = jackknife->cubes / (6 * pow(jackknife->squares, 1.5));
    const double acceleration = isfinite(skew) ? skew : 0;
    const double normal = hbk_normal_quantile((1 + level) / 2);
    return between(estimate, replicates, bca_probability(bias, acceleration, -normal),
                   bca_probability(bias, acceleration, normal));
}

hbk_estimate hbk_jackknife_interval(double estimate, const hbk_jackknife *jackknife, double level) {
    if (jackknife->degrees <= 0)
        return (hbk_estimate){estimate, NAN, NAN};
    const double reach =
        hbk_student_quantile((1 + level) / 2, jackknife->degrees) * sqrt(jackknife->variance);
    return (hbk_estimate){estimate, estimate - reach, estimate + reach};
}
