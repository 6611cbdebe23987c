/* A log as evaluation sees it: for each row, whether it counts, whether its outcome was seen, and
 * at what odds. Start it, enter batches, and settle it; then it is only read. */
#ifndef HBK_STATS_LEDGER_H
#define HBK_STATS_LEDGER_H

#include "base/sort.h"
#include "stats/marks.h"
#include "stats/outcomes.h"

/* What rows are counted by. */
typedef enum hbk_measure_kind {
    HBK_BY_COUNT,
    HBK_BY_AMOUNT,
    HBK_MOST_MEASURES
} hbk_measure_kind;

/* How many rows there are of each kind. */
typedef struct hbk_census {
    size_t seen;       /* with a label that counts */
    size_t anchors;    /* left to chance... */
    size_t explored;   /* ...and of those, let through */
    size_t unknowable; /* blocked for certain */
    size_t unlabelled, unscored, immature, retries, without_amount;
    size_t meant_to_block;
} hbk_census;

typedef struct hbk_extent {
    double least, most;
} hbk_extent;

#define HBK_NO_EXTENT ((hbk_extent){INFINITY, -INFINITY})

/* NaN is passed over. */
static inline hbk_extent hbk_extent_with(hbk_extent extent, double least, double most) {
    return (hbk_extent){HBK_MIN(least, extent.least), HBK_MAX(most, extent.most)};
}

typedef struct hbk_ledger {
    hbk_spool spool;
    hbk_outcome_options options;
    const char *origin;
    double block; /* seconds in a cluster of time, or 0 */
    const hbk_dictionary *levels;
    hbk_extent times, weights; /* the weights above 0 */

    /* Known once it is settled. */
    hbk_classes classes;
    const double *targets; /* by level; at -1, that of --unlabelled */
    size_t live_score;     /* the field that holds it, or else the propensities */
    hbk_census census;
    bool complete; /* it holds the blocked rows too */
    bool calibrated;
} hbk_ledger;

/* Afterwards the caller may set `block`, and `may_spill` and more fields in the spool. */
HBK_MUST_USE hbk_status hbk_ledger_start(hbk_ledger *ledger, const hbk_outcome_options *options,
                                         const char *origin, hbk_arena *arena, hbk_error *error);

/* Fills in the caller's own fields of `rows`, which are the batch's from `start` on. It runs on any
 * thread, and may leave a row out by clearing its marks; it returns how many it did. */
typedef size_t hbk_rows_filler(void *state, const hbk_table *batch, size_t start,
                               const hbk_rows *rows);

typedef struct hbk_ledger_batch {
    const hbk_table *table;

    /* From here on the columns are those of `hbk_outcome_wants`, though the label may be a category
     * even where numbers were wanted. */
    size_t first_column;

    hbk_rows_filler *fill; /* or NULL */
    void *state;
} hbk_ledger_batch;

HBK_MUST_USE hbk_status hbk_ledger_enter(hbk_context *context, hbk_ledger *ledger,
                                         hbk_ledger_batch batch, hbk_error *error);

/* Leaves out young rows and retries, finds the classes, checks the counts against the propensities,
 * and adds findings. Fails if the log is of a form that cannot be read rightly. */
HBK_MUST_USE hbk_status hbk_ledger_settle(hbk_ledger *ledger, const hbk_label_rules *rules,
                                          hbk_result *result, hbk_error *error);

/* An empty ledger that is settled as `whole` is, to copy some of its rows into. */
hbk_ledger hbk_ledger_part(const hbk_ledger *whole, hbk_arena *arena);

static inline size_t hbk_measure_count(const hbk_ledger *ledger) {
    return ledger->spool.kept & HBK_KEEP(amounts) ? 2 : 1;
}

static inline double hbk_target_at(const hbk_ledger *ledger, const hbk_rows *rows, size_t row) {
    return rows->values ? rows->values[row] : ledger->targets[rows->levels[row]];
}

/* What the row counts for, before any allowance for its odds. */
static inline double hbk_size_at(const hbk_rows *rows, size_t measure, size_t row) {
    const double weight = rows->weights ? rows->weights[row] : 1;
    return measure == HBK_BY_AMOUNT ? weight * rows->amounts[row] : weight;
}

/* Orders the rows that were left to chance, for cutting into strata: by falling propensity, and at
 * equal propensities by the live score. Where the policy looks at more than the score, such as the
 * amount, that keeps a stratum's weights alike. */
static inline double hbk_strata_key(const hbk_ledger *ledger, const hbk_rows *rows, size_t row) {
    const double score = ((const double *)rows->fields[ledger->live_score])[row];
    const uint64_t key = (hbk_sort_key(-rows->propensities[row]) & ~(uint64_t)UINT32_MAX) |
                         hbk_sort_key(score) >> 32;
    return hbk_sort_key_value(key);
}

/* A row without a group is a cluster of its own. */
static inline uint64_t hbk_cluster_at(const hbk_rows *rows, size_t row) {
    const uint64_t cluster = rows->clusters ? rows->clusters[row] : 0;
    return cluster ? cluster : ~(rows->first + row);
}

#endif
