/* One pass over the rows that leaves the figures' terms summed in a bounded number of cells.
 *
 * A unit is a group, or else a row. Each of a stratum's first units is a cell. If more come, all
 * are dealt at random into that many cells, which are then resampled as units would be: the method
 * of random groups (Wolter 2007, chapter 2), which leaves the variance unbiased. */
#ifndef HBK_ESTIMATE_TALLY_H
#define HBK_ESTIMATE_TALLY_H

#include "base/job.h"
#include "base/random.h"
#include "estimate/statistics.h"
#include "stats/key_index.h"

enum {
    HBK_MOST_CELLS = 8192, /* of the first stratum; the k-th has 1/k of that, but not under 256 */
    HBK_MOST_STRATA = 10000
};

typedef struct hbk_stratum {
    size_t first_cell, end_cell;
    double units;
    double shrink; /* the finite-population correction to the standard error */
    double *sums;
} hbk_stratum;

/* The finished tally. */
typedef struct hbk_cells {
    size_t count, term_count;
    double *sums;   /* [cell * term_count + term] */
    double *totals; /* of each term */
    hbk_stratum *strata;
    size_t stratum_count;
    size_t lone_strata; /* those with one unit, which were merged with others */
} hbk_cells;

typedef struct hbk_tally {
    const hbk_job *job;
    hbk_statistics *figures;
    size_t rows;            /* with a weight above 0 */
    double weight, squares; /* the sums of their weights and squared weights */
    double heaviest;

    hbk_random random;
    uint64_t spare_bits;
    unsigned spare_count;
    double *sums;
    size_t cell_count, sums_capacity;
    struct hbk_filling *strata;
    size_t stratum_count, strata_capacity;
    hbk_key_index group_index;
    struct hbk_placed *groups;
    size_t groups_capacity;
    uint32_t *row_cells;
    size_t row_cells_capacity;
} hbk_tally;

typedef struct hbk_tally_rows {
    const hbk_table *table;            /* for the count of rows, and for messages */
    const double *(*arguments)[2];     /* of each aggregate */
    const double *weights;             /* a row with 0 is as if absent */
    const hbk_column *groups, *strata; /* keys and a category, or NULL */
    const hbk_column *population; /* how many units the row's stratum was drawn from, or NULL */
} hbk_tally_rows;

/* Memory comes from the job's arena: O(cells), and O(groups) if there are groups. */
hbk_tally hbk_tally_start(const hbk_job *job, hbk_statistics *figures);

HBK_MUST_USE hbk_status hbk_tally_add(hbk_tally *tally, const hbk_tally_rows *rows,
                                      hbk_error *error);

/* At least one row must have been added. */
HBK_MUST_USE hbk_status hbk_tally_finish(hbk_tally *tally, hbk_cells *cells, hbk_error *error);

#endif
