/* A training set with each cell turned into one byte: all that trees need to see of it. */
#ifndef HBK_LEARN_TREE_BINS_H
#define HBK_LEARN_TREE_BINS_H

#include "base/job.h"
#include "learn/dataset.h"

enum {
    HBK_MISSING_BIN = 0,
    HBK_MOST_BINS = 256, /* the missing one included */
    HBK_MOST_TREE_ROWS = 1 << 27,
};

/* How one feature's values map to bins. */
typedef struct hbk_binning {
    uint32_t count; /* the missing bin included */
    bool category;

    /* A number is in the first bin, from 1 on, whose end it does not exceed. */
    double ends[HBK_MOST_BINS];

    /* Each bin from 1 on holds one level. Rare levels share the missing bin. */
    int32_t codes[HBK_MOST_BINS];
} hbk_binning;

/* Rows of weight 0 are left out, and the others are numbered from 0. Cells are held twice, since
 * a partition reads one feature of many rows and a histogram many features of few. */
typedef struct hbk_bins {
    size_t rows, features;
    const hbk_binning *binnings;
    hbk_weighting weighting;
    uint32_t *origins; /* each row's place in the table, or NULL where none is left out */
    float *weights;    /* in the weighting's units, or NULL for all 1 */
    uint8_t *by_column;
    uint8_t *by_row;
    size_t row_bytes;
} hbk_bins;

/* Chooses at most `most_bins` bins for each feature, beside the missing one, and fills them. Fails
 * if no row has any weight, or past HBK_MOST_TREE_ROWS. */
HBK_MUST_USE hbk_status hbk_bin(const hbk_job *job, const hbk_dataset *data, size_t most_bins,
                                hbk_bins *bins, hbk_error *error);

/* Puts other rows, those of weight 0 too, into the bins of `training`. Fills only `by_column`. */
HBK_MUST_USE hbk_status hbk_bin_like(const hbk_job *job, const hbk_bins *training,
                                     const hbk_table *table, hbk_bins *bins, hbk_error *error);

static inline size_t hbk_bins_origin(const hbk_bins *bins, size_t row) {
    return bins->origins ? bins->origins[row] : row;
}

static inline double hbk_bins_weight(const hbk_bins *bins, size_t row) {
    return bins->weights ? bins->weights[row] : 1;
}

static inline uint8_t *hbk_bins_column(const hbk_bins *bins, size_t feature) {
    return bins->by_column + feature * bins->rows;
}

#endif
