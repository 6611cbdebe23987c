#include "stats/layout.h"

#include "stats/multipliers.h"

#include <float.h>
#include <math.h>

size_t hbk_section_width(const hbk_layout *layout, size_t model, hbk_section section) {
    const size_t widths[HBK_SECTION_COUNT] = {
        [HBK_CONFUSION] = HBK_CONFUSION_WIDTH,
        [HBK_LOSSES] = HBK_LOSSES_WIDTH,
        [HBK_RELIABILITY] = (size_t)HBK_BAND_WIDTH * HBK_BAND_COUNT,
        [HBK_BINS] = 2 * layout->bins[model].count,
        [HBK_CLASSES] = HBK_CONFUSION_WIDTH * layout->trial->ledger->classes.count,
        [HBK_ERRORS] = HBK_ERRORS_WIDTH,
        [HBK_CUTS] = model == 0 ? HBK_CONFUSION_WIDTH * layout->cut_count : 0,
    };
    const bool needs_probabilities = section == HBK_LOSSES || section == HBK_RELIABILITY;
    if (!layout->has[section] || (needs_probabilities && !layout->trial->probabilities[model]))
        return 0;
    return widths[section];
}

void hbk_layout_place(hbk_layout *layout) {
    const hbk_trial *trial = layout->trial;
    layout->layers = 1 + (trial->strata.calibrated ? trial->strata.count : 0);
    size_t place = HBK_HEAD_WIDTH;
    for (size_t measure = 0; measure < trial->measures; measure++) {
        layout->measure_starts[measure] = place;
        for (size_t model = 0; model < trial->models; model++) {
            for (hbk_section section = 0; section < HBK_CUTS; section++) {
                layout->starts[measure][model][section] = place;
                place += hbk_section_width(layout, model, section);
            }
        }
    }
    layout->measure_starts[trial->measures] = place;
    place = layout->summed_width = hbk_stratum_start(layout, layout->layers - 1, 0);
    for (size_t measure = 0; measure < trial->measures; measure++) {
        layout->starts[measure][0][HBK_CUTS] = place;
        place += hbk_section_width(layout, 0, HBK_CUTS);
    }
    layout->width = place;
}

/* The cases as one section of one model and measure sees them. */
typedef struct sheet {
    const hbk_layout *layout;
    size_t count, model, start;
    double *const *lines;
    const double *masses, *targets;
    const uint8_t *cells; /* each case's place in a confusion matrix */
    hbk_guesses guesses;
} sheet;

static bool is_positive(const sheet *in, size_t i) {
    return in->cells[i] >= HBK_FALSE_NEGATIVE;
}

static double as_probability(double score) {
    return score < 0 ? 0 : score > 1 ? 1 : score;
}

static void add_confusion(sheet in) {
    for (size_t i = 0; i < in.count; i++)
        in.lines[i][in.start + in.cells[i]] += in.masses[i];
}

/* Probabilities are clipped as scikit-learn clips them. */
static void add_losses(sheet in) {
    for (size_t i = 0; i < in.count; i++) {
        const double score = as_probability(in.guesses.scores[i]);
        const double miss = score - is_positive(&in, i);
        const double chance = in.guesses.chances    ? in.guesses.chances[i]
                              : is_positive(&in, i) ? score
                                                    : 1 - score;
        double *sums = in.lines[i] + in.start;
        sums[HBK_LOSS_MASS] += in.masses[i];
        sums[HBK_LOG_LOSS] -= in.masses[i] * log(HBK_MAX(chance, DBL_EPSILON));
        sums[HBK_SQUARE_LOSS] +=
            in.masses[i] * (in.guesses.squares ? in.guesses.squares[i] : miss * miss);
    }
}

static void add_reliability(sheet in) {
    for (size_t i = 0; i < in.count; i++) {
        const double score = as_probability(in.guesses.scores[i]);
        const int band = HBK_MIN((int)(score * HBK_BAND_COUNT), HBK_BAND_COUNT - 1);
        double *sums = in.lines[i] + in.start + band * HBK_BAND_WIDTH;
        sums[is_positive(&in, i)] += in.masses[i];
        sums[HBK_BAND_SCORES] += in.masses[i] * score;
    }
}

static void add_bins(sheet in) {
    const hbk_bins *bins = &in.layout->bins[in.model];
    uint32_t found[HBK_CASE_BLOCK];
    memset(found, 0, in.count * sizeof *found);
    for (uint32_t step = HBK_MOST_BINS / 2; step; step /= 2) /* `hbk_bin_of`, for all in lockstep */
        for (size_t i = 0; i < in.count; i++)
            found[i] +=
                step & -(uint32_t)(in.guesses.scores[i] < bins->lowest[found[i] + step - 1]);
    for (size_t i = 0; i < in.count; i++)
        in.lines[i][in.start + 2 * found[i] + is_positive(&in, i)] += in.masses[i];
}

static void add_classes(sheet in) {
    for (size_t i = 0; i < in.count; i++) {
        if (in.masses[i] == 0)
            continue;
        double *truth = in.lines[i] + in.start + HBK_CONFUSION_WIDTH * (size_t)in.targets[i];
        double *guess =
            in.lines[i] + in.start + HBK_CONFUSION_WIDTH * (size_t)in.guesses.classes[i];
        truth[truth == guess ? HBK_TRUE_POSITIVE : HBK_FALSE_NEGATIVE] += in.masses[i];
        guess[HBK_FALSE_POSITIVE] += truth == guess ? 0 : in.masses[i];
    }
}

static void add_errors(sheet in) {
    const double centre = in.layout->trial->centre;
    for (size_t i = 0; i < in.count; i++) {
        if (in.masses[i] == 0)
            continue;
        const double miss = in.guesses.scores[i] - in.targets[i], label = in.targets[i] - centre;
        double *sums = in.lines[i] + in.start;
        sums[HBK_ERROR_MASS] += in.masses[i];
        sums[HBK_ERROR] += in.masses[i] * miss;
        sums[HBK_ABSOLUTE_ERROR] += in.masses[i] * fabs(miss);
        sums[HBK_SQUARED_ERROR] += in.masses[i] * miss * miss;
        sums[HBK_LABEL] += in.masses[i] * label;
        sums[HBK_SQUARED_LABEL] += in.masses[i] * label * label;
    }
}

void hbk_layout_add(const hbk_layout *layout, const hbk_cases *cases, double *const *lines) {
    static void (*const adders[HBK_CUTS])(sheet) = {
        [HBK_CONFUSION] = add_confusion,     [HBK_LOSSES] = add_losses,
        [HBK_RELIABILITY] = add_reliability, [HBK_BINS] = add_bins,
        [HBK_CLASSES] = add_classes,         [HBK_ERRORS] = add_errors};
    uint8_t cells[HBK_CASE_BLOCK];
    sheet in = {.layout = layout,
                .count = cases->rows.count,
                .lines = lines,
                .targets = cases->targets,
                .cells = cells};
    for (in.model = 0; in.model < layout->trial->models; in.model++) {
        HBK_CHOOSE(hbk_context_isa(layout->trial->context), hbk_find_cells)
        (layout->trial, cases, in.model, cells);
        in.guesses = cases->rows.models[in.model];
        for (size_t measure = 0; measure < layout->trial->measures; measure++) {
            in.masses = cases->masses[measure];
            for (hbk_section section = 0; section < HBK_CUTS; section++) {
                in.start = layout->starts[measure][in.model][section];
                if (hbk_section_width(layout, in.model, section))
                    adders[section](in);
            }
        }
    }
}

void hbk_layout_suppose(const hbk_layout *layout, hbk_supposed row, double *line) {
    hbk_cases cases;
    cases.rows = (hbk_rows){.count = 1};
    cases.targets[0] = row.target;
    cases.sides[0] = row.sides;
    for (size_t measure = 0; measure < HBK_MOST_MEASURES; measure++)
        cases.masses[measure][0] = row.masses[measure];
    for (size_t m = 0; m < HBK_MOST_MODELS; m++) {
        cases.rows.models[m].scores = &row.models[m].score;
        if (hbk_trial_task(layout->trial) == HBK_MULTICLASS)
            cases.rows.models[m] = (hbk_guesses){&row.models[m].score, &row.models[m].class,
                                                 &row.models[m].chance, &row.models[m].square};
    }
    hbk_layout_add(layout, &cases, &line);
}

static void derive_cuts(const hbk_layout *layout, size_t measure, size_t lanes, double *line) {
    const size_t count = layout->bins[0].count, pair = 2 * lanes;
    const double *bins = line + layout->starts[measure][0][HBK_BINS] * lanes;
    double above[HBK_MOST_BINS + 1][2 * HBK_REPLICATE_BLOCK]; /* negatives, then positives */
    memset(above[0], 0, sizeof above[0]);
    for (size_t bin = 0; bin < count; bin++)
        for (size_t i = 0; i < pair; i++)
            above[bin + 1][i] = above[bin][i] + bins[bin * pair + i];
    double *out = line + layout->starts[measure][0][HBK_CUTS] * lanes;
    for (size_t cut = 0; cut < layout->cut_count; cut++) {
        for (size_t label = 0; label < 2; label++, out += pair) {
            const double *flagged = above[layout->cuts[cut]] + label * lanes;
            for (size_t lane = 0; lane < lanes; lane++) {
                out[lane] = above[count][label * lanes + lane] - flagged[lane];
                out[lanes + lane] = flagged[lane];
            }
        }
    }
}

void hbk_layout_derive(const hbk_layout *layout, size_t lanes, double *line) {
    for (size_t measure = 0; layout->cut_count && measure < layout->trial->measures; measure++)
        derive_cuts(layout, measure, lanes, line);
}
