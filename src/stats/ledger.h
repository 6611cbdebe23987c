/* A log as evaluation sees it: for each row, whether it counts, whether its outcome was seen, and
 * at what odds. Start it, enter batches, and settle it; then it is only read. */
#ifndef HBK_STATS_LEDGER_H
#define HBK_STATS_LEDGER_H

#include "stats/outcomes.h"
#include "stats/spool.h"

/* A row's marks. One that is left out has none. */
enum {
    HBK_KEPT = 1,
    HBK_LET_THROUGH = 2,
    HBK_LABELLED = 4, /* let through, and its outcome is known */
    HBK_MEANT_TO_BLOCK = 8,
    HBK_BY_CHANCE = 16,  /* its propensity is between 0 and 1 */
    HBK_ANCHOR = 32,     /* the first such row of its draw */
    HBK_UNKNOWABLE = 64, /* blocked, with no chance of being let through */
};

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

typedef struct hbk_ledger {
    hbk_spool spool;
    hbk_outcome_options options;
    const char *origin;
    double block; /* seconds in a cluster of time, or 0 */
    const hbk_dictionary *levels;
    double earliest, latest, least_weight, most_weight;

    /* Known once it is settled. */
    hbk_classes classes;
    const double *targets; /* by level; at -1, that of --unlabelled */
    size_t strata_field;   /* what the strata are cut by */
    hbk_census census;
    bool complete; /* it holds the blocked rows too */
    bool calibrated;
} hbk_ledger;

/* Afterwards the caller may set `block`, and `may_spill` and more fields in the spool. */
HBK_MUST_USE hbk_status hbk_ledger_start(hbk_ledger *ledger, const hbk_outcome_options *options,
                                         const char *origin, hbk_arena *arena, hbk_error *error);

/* Enters at least one row of `batch`, from `start` on; `rows` shows them, for the caller to fill in
 * its own fields. The columns from `first_column` on are those of `hbk_outcome_wants`, though the
 * label may be a category even where numbers were wanted. */
HBK_MUST_USE hbk_status hbk_ledger_enter(hbk_ledger *ledger, const hbk_table *batch,
                                         size_t first_column, size_t start, hbk_rows *rows,
                                         hbk_error *error);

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

/* The first row from `row` on that has one of `marks`; else the count. Such rows are few. */
static inline size_t hbk_next_marked(const hbk_rows *rows, size_t row, uint8_t marks) {
    for (; row + sizeof(uint64_t) <= rows->count; row += sizeof(uint64_t)) {
        uint64_t eight;
        memcpy(&eight, rows->marks + row, sizeof eight);
        if ((eight &= marks * 0x0101010101010101U))
            return row + (size_t)__builtin_ctzll(eight) / 8;
    }
    while (row < rows->count && !(rows->marks[row] & marks))
        row++;
    return row;
}

#define FOR_EACH_MARKED(row, rows, marks)                                                          \
    for (size_t(row) = hbk_next_marked(rows, 0, marks); (row) < (rows)->count;                     \
         (row) = hbk_next_marked(rows, (row) + 1, marks))

#endif
