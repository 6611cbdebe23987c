#include "drift/histogram.h"

#include <math.h>

typedef struct mass {
    double weight, spread;
} mass;

static mass mass_of(const hbk_histogram *histogram, size_t first, size_t end) {
    mass sum = {0};
    for (size_t bin = first; bin < end; bin++) {
        sum.weight += histogram->weight[bin];
        sum.spread += histogram->spread[bin];
    }
    return sum;
}

static double rows_of(mass whole) {
    return whole.weight > 0 ? whole.weight * whole.weight / whole.spread : 0;
}

static double variance_of(mass part, mass whole) {
    const double share = part.weight / whole.weight;
    return ((1 - share) * (1 - share) * part.spread +
            share * share * fmax(0, whole.spread - part.spread)) /
           (whole.weight * whole.weight);
}

/* Wilson's interval, on fewer rows where the part holds the heavy ones. */
static hbk_estimate share_of(mass part, mass whole, double z) {
    const double share = fmin(1, part.weight / whole.weight), doubt = share * (1 - share);
    const double variance = variance_of(part, whole);
    const double rows = doubt > 1e-12 ? fmin(rows_of(whole), doubt / variance) : rows_of(whole);
    const double pull = z * z / rows, centre = (share + pull / 2) / (1 + pull);
    const double half = sqrt(pull * (doubt + pull / 4)) / (1 + pull);
    return (hbk_estimate){share, centre - half, centre + half};
}

/* The size of the difference, with Newcombe's (1998) interval. */
static hbk_gap gap_of(hbk_estimate before, hbk_estimate after, size_t bin) {
    const double change = after.estimate - before.estimate;
    const double low = change - hypot(after.estimate - after.low, before.high - before.estimate);
    const double high = change + hypot(after.high - after.estimate, before.estimate - before.low);
    return (hbk_gap){{fabs(change), fmax(0, fmax(low, -high)), fmin(1, fmax(-low, high))},
                     bin,
                     before.estimate,
                     after.estimate};
}

static const hbk_gap UNKNOWN = {{0, 0, 1}};

static hbk_gap gap_in_bin(const hbk_histogram *before, const hbk_histogram *after, size_t bin,
                          const mass wholes[2], double z) {
    return gap_of(share_of(mass_of(before, bin, bin + 1), wholes[0], z),
                  share_of(mass_of(after, bin, bin + 1), wholes[1], z), bin);
}

static bool find_wholes(const hbk_histogram *before, const hbk_histogram *after, size_t first,
                        mass wholes[2]) {
    wholes[0] = mass_of(before, first, HBK_BINS);
    wholes[1] = mass_of(after, first, HBK_BINS);
    return wholes[0].weight > 0 && wholes[1].weight > 0;
}

hbk_gap hbk_gap_at(const hbk_histogram *before, const hbk_histogram *after, size_t bin, double z) {
    mass wholes[2];
    return find_wholes(before, after, bin == HBK_BIN_MISSING ? bin : HBK_BIN_FIRST, wholes)
               ? gap_in_bin(before, after, bin, wholes, z)
               : UNKNOWN;
}

/* The intervals hold all at once, so their greatest ends bound the greatest gap. */
static void keep_wider(hbk_gap *widest, hbk_gap gap) {
    gap.size.low = widest->size.low = fmax(gap.size.low, widest->size.low);
    gap.size.high = widest->size.high = fmax(gap.size.high, widest->size.high);
    if (gap.size.estimate > widest->size.estimate)
        *widest = gap;
}

static hbk_gap ordered_gap(const hbk_histogram *before, const hbk_histogram *after,
                           const mass wholes[2], const hbk_gap_rules *rules) {
    hbk_gap widest = {.bin = HBK_BIN_FIRST};
    mass above[2] = {0};
    for (size_t bin = HBK_BINS - 1; bin >= HBK_BIN_FIRST; bin--) {
        if (before->weight[bin] + after->weight[bin] == 0)
            continue;
        above[0] =
            (mass){above[0].weight + before->weight[bin], above[0].spread + before->spread[bin]};
        above[1] =
            (mass){above[1].weight + after->weight[bin], above[1].spread + after->spread[bin]};
        keep_wider(&widest, gap_of(share_of(above[0], wholes[0], rules->z),
                                   share_of(above[1], wholes[1], rules->z), bin));
    }
    widest.size.low = fmax(0, widest.size.low - rules->slack);
    widest.size.high = fmin(1, widest.size.high + rules->slack);
    return widest;
}

/* The estimate is off by at most the total variation of the noise, which has a mean above 0, and
 * strays from it no more than the share of the least certain set of levels does. */
static hbk_gap unordered_gap(const hbk_histogram *before, const hbk_histogram *after,
                             const mass wholes[2], double z) {
    hbk_gap widest = {.bin = HBK_BIN_FIRST};
    double distance = 0, noise = 0, highest = 0;
    for (size_t bin = HBK_BIN_FIRST; bin < HBK_BINS; bin++) {
        if (before->weight[bin] + after->weight[bin] == 0)
            continue;
        const hbk_gap gap = gap_in_bin(before, after, bin, wholes, z);
        const double variance = variance_of(mass_of(before, bin, bin + 1), wholes[0]) +
                                variance_of(mass_of(after, bin, bin + 1), wholes[1]);
        keep_wider(&widest, gap);
        distance += gap.size.estimate / 2;
        highest += gap.size.high / 2;
        noise += sqrt(variance / (2 * M_PI));
    }
    const double most_variance = (1 / rows_of(wholes[0]) + 1 / rows_of(wholes[1])) / 4;
    const double stray = z * sqrt(most_variance);
    widest.size = (hbk_estimate){fmin(1, distance), fmax(widest.size.low, distance - noise - stray),
                                 fmin(1, fmax(widest.size.high, fmin(highest, distance + stray)))};
    return widest;
}

hbk_gap hbk_gap_between(const hbk_histogram *before, const hbk_histogram *after,
                        const hbk_gap_rules *rules) {
    const hbk_gap missing = hbk_gap_at(before, after, HBK_BIN_MISSING, rules->z);
    mass wholes[2];
    if (!find_wholes(before, after, HBK_BIN_FIRST, wholes))
        return missing;
    const hbk_gap values = rules->ordered ? ordered_gap(before, after, wholes, rules)
                                          : unordered_gap(before, after, wholes, rules->z);
    const bool by_missing = missing.size.low != values.size.low
                                ? missing.size.low > values.size.low
                                : missing.size.estimate > values.size.estimate;
    return by_missing ? missing : values;
}

void hbk_histogram_add(hbk_histogram *sum, const hbk_histogram *more) {
    for (size_t bin = 0; bin < HBK_BINS; bin++) {
        sum->weight[bin] += more->weight[bin];
        sum->spread[bin] += more->spread[bin];
    }
}

double hbk_histogram_rows(const hbk_histogram *histogram) {
    return rows_of(mass_of(histogram, 0, HBK_BINS));
}
