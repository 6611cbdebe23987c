/* Every metric is a formula over a few sums. A line is all of those sums for some set of rows:
 *
 *     | head | count: model 0, model 1 | amount: model 0, model 1 | strata | cuts |
 *
 * where each model holds the sections that the metrics need. Lines add, so a
 * replicate is a weighted sum of them. */
#ifndef HBK_STATS_LAYOUT_H
#define HBK_STATS_LAYOUT_H

#include "stats/cases.h"

typedef enum hbk_section {
    HBK_CONFUSION,   /* a confusion matrix; for multiclass, right rows are true positives */
    HBK_LOSSES,      /* mass, log loss, square loss */
    HBK_RELIABILITY, /* for each tenth of the probability: negatives, positives, their scores */
    HBK_BINS,        /* for each bin, from the highest score down: negatives, positives */
    HBK_CLASSES,     /* a confusion matrix for each class, without true negatives */
    HBK_ERRORS,      /* mass; error, absolute error, squared error; label, squared label */
    HBK_CUTS,        /* a confusion matrix for each cut between model 0's bins; derived */
    HBK_SECTION_COUNT
} hbk_section;

/* Places within sections. */
enum {
    HBK_LOSS_MASS,
    HBK_LOG_LOSS,
    HBK_SQUARE_LOSS,
    HBK_LOSSES_WIDTH
};
enum {
    HBK_BAND_NEGATIVES,
    HBK_BAND_POSITIVES,
    HBK_BAND_SCORES,
    HBK_BAND_WIDTH
};
enum {
    HBK_ERROR_MASS,
    HBK_ERROR,
    HBK_ABSOLUTE_ERROR,
    HBK_SQUARED_ERROR,
    HBK_LABEL,
    HBK_SQUARED_LABEL,
    HBK_ERRORS_WIDTH
};

/* The head. */
enum {
    HBK_ROW_COUNT,
    HBK_UNKNOWABLE_COUNT,
    HBK_HEAD_WIDTH
};

enum {
    HBK_BAND_COUNT = 10,
    HBK_MOST_BINS = 128,
    HBK_MOST_CUTS = 64
};

typedef struct hbk_bins {
    size_t count;
    double lowest[HBK_MOST_BINS]; /* the least score in each, falling; then -infinity */
} hbk_bins;

/* Set the members before `width`, and then call `hbk_layout_place`. */
typedef struct hbk_layout {
    const hbk_trial *trial;
    bool has[HBK_SECTION_COUNT];
    hbk_bins bins[HBK_MOST_MODELS];
    size_t cuts[HBK_MOST_CUTS], cut_count; /* how many bins each cut flags */

    size_t width, summed_width; /* with and without the cuts */
    size_t layers;              /* 1, and one more for each stratum if they are calibrated */
    size_t measure_starts[HBK_MOST_MEASURES + 1];
    size_t starts[HBK_MOST_MEASURES][HBK_MOST_MODELS][HBK_SECTION_COUNT];
} hbk_layout;

void hbk_layout_place(hbk_layout *layout);

/* How many sums the section has for one model and measure. */
size_t hbk_section_width(const hbk_layout *layout, size_t model, hbk_section section);

/* The place of what a stratum's anchors hold; the next is what the seen stand for. */
static inline size_t hbk_stratum_start(const hbk_layout *layout, size_t stratum, size_t measure) {
    return layout->measure_starts[layout->trial->measures] +
           2 * (stratum * layout->trial->measures + measure);
}

static inline size_t hbk_bin_of(const hbk_bins *bins, double score) {
    size_t bin = 0;
    for (size_t step = HBK_MOST_BINS / 2; step; step /= 2)
        bin += (size_t)(score < bins->lowest[bin + step - 1]) * step;
    return bin;
}

/* Adds each case to its line. */
void hbk_layout_add(const hbk_layout *layout, const hbk_cases *cases, double *const *lines);

/* A row that is only supposed. */
typedef struct hbk_supposed {
    double target;
    uint8_t sides;
    struct {
        double score, class, chance, square; /* as in `hbk_guesses` */
    } models[HBK_MOST_MODELS];
    double masses[HBK_MOST_MEASURES];
} hbk_supposed;

void hbk_layout_suppose(const hbk_layout *layout, hbk_supposed row, double *line);

/* Fills in the cuts of a line whose every place holds `lanes` numbers. */
void hbk_layout_derive(const hbk_layout *layout, size_t lanes, double *line);

#endif
