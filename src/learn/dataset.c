#include "learn/dataset.h"

#include <math.h>

/* Whole weights that are all larger than this, or that sum to more, were scaled and not counted. */
enum {
    MOST_COPIES_OF_RAREST = 9,
    MOST_COPIES = 1 << 27
};

hbk_weighting hbk_dataset_weighting(const hbk_dataset *data) {
    const size_t rows = data->features->rows;
    if (!data->weights)
        return (hbk_weighting){.rows = rows, .copies = true, .unit = 1, .total = (double)rows};
    size_t kept = 0;
    double total = 0, least = INFINITY;
    bool whole = true;
    for (size_t row = 0; row < rows; row++) {
        const double weight = data->weights[row];
        if (weight > 0) {
            kept++;
            total += weight;
            least = HBK_MIN(least, weight);
            whole = whole && weight == floor(weight);
        }
    }
    if (kept == 0 || (whole && least <= MOST_COPIES_OF_RAREST && total <= MOST_COPIES))
        return (hbk_weighting){.rows = kept, .copies = true, .unit = 1, .total = total};
    return (hbk_weighting){.rows = kept, .unit = total / (double)kept, .total = (double)kept};
}

hbk_target_scale hbk_dataset_target_scale(const hbk_dataset *data) {
    const size_t rows = data->features->rows;
    const hbk_weighting weighting = hbk_dataset_weighting(data);
    const double share = 1 / (weighting.total * weighting.unit);
    double mean = 0, distance = 0;
    for (size_t row = 0; row < rows; row++)
        if (hbk_weight_at(data, row) > 0)
            mean += hbk_weight_at(data, row) * share * data->targets[row];
    for (size_t row = 0; row < rows; row++)
        if (hbk_weight_at(data, row) > 0)
            distance += hbk_weight_at(data, row) * share * fabs(data->targets[row] - mean);
    return (hbk_target_scale){mean, hbk_power_of_two_near(distance)};
}

double hbk_power_of_two_near(double magnitude) {
    return isnormal(magnitude) ? ldexp(1, ilogb(magnitude / 1.2345)) : 1;
}
