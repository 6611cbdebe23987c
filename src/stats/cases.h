/* Predictions set against a ledger, and its rows as metrics see them: a label and a mass. */
#ifndef HBK_STATS_CASES_H
#define HBK_STATS_CASES_H

#include "stats/strata.h"

/* Which rows a model flags. */
typedef struct hbk_decision {
    bool live; /* those that the log says were meant to be blocked */
    double threshold;
} hbk_decision;

typedef struct hbk_trial {
    hbk_context *context;
    const hbk_ledger *ledger;
    hbk_strata strata;
    size_t models, measures;
    hbk_decision decisions[HBK_MOST_MODELS];
    bool probabilities[HBK_MOST_MODELS]; /* the model's scores are probabilities */
    bool doubly_robust;                  /* the ledger has `expected` */
    double centre;                       /* some value near the labels, for regression */
} hbk_trial;

/* Points a trial at a ledger, and cuts its strata. */
HBK_MUST_USE hbk_status hbk_trial_start(const hbk_ledger *ledger, hbk_trial *trial,
                                        hbk_error *error);

/* Keeps what the metrics need of one row's probabilities. `truth` is below 0 if it is unknown. */
void hbk_keep_chances(const double *chances, size_t count, int32_t truth,
                      const hbk_guesses *guesses, size_t row);

enum {
    HBK_CASE_BLOCK = 1024,
    HBK_SIDE_COUNT = 1 << HBK_MOST_MODELS
};

enum {
    HBK_TRUE_NEGATIVE,
    HBK_FALSE_POSITIVE,
    HBK_FALSE_NEGATIVE,
    HBK_TRUE_POSITIVE,
    HBK_CONFUSION_WIDTH
};

typedef struct hbk_cases {
    hbk_rows rows;
    bool again; /* the same rows as in the last block, for their other label */
    double targets[HBK_CASE_BLOCK];
    double masses[HBK_MOST_MEASURES][HBK_CASE_BLOCK]; /* below 0 only if doubly robust */

    /* A bit for each model: it flags the row or, for multiclass, it has the right class. */
    uint8_t sides[HBK_CASE_BLOCK];
} hbk_cases;

typedef enum hbk_weighing {
    HBK_WEIGH_OUTCOMES, /* seen rows stand for the unseen */
    HBK_WEIGH_TRAFFIC,  /* each row stands for itself, seen or not, and all are negative */
} hbk_weighing;

typedef hbk_status hbk_cases_visitor(void *state, const hbk_cases *cases, hbk_error *error);

/* Deals the rows out among `shares` states, which are visited at the same time. What each gets does
 * not depend on the threads. */
HBK_MUST_USE hbk_status hbk_cases_share(const hbk_trial *trial, hbk_weighing weighing,
                                        hbk_cases_visitor *visit, void *states, size_t state_size,
                                        size_t shares, hbk_error *error);

/* Visits every row in order, a block at a time. */
HBK_MUST_USE static inline hbk_status hbk_cases_visit(const hbk_trial *trial, hbk_weighing weighing,
                                                      hbk_cases_visitor *visit, void *state,
                                                      hbk_error *error) {
    return hbk_cases_share(trial, weighing, visit, state, 0, 1, error);
}

/* Sets the targets and the sides, and gives each row that has `mark` its own size for a mass. */
HBK_DECLARE_KERNEL(void, hbk_read_cases, (const hbk_trial *trial, uint8_t mark, hbk_cases *cases));

/* Each case's cell of a confusion matrix; for multiclass, a right one is a true positive. */
HBK_DECLARE_KERNEL(void, hbk_find_cells,
                   (const hbk_trial *trial, const hbk_cases *cases, size_t model,
                    uint8_t *restrict cells));

/* Hashes each row's cluster to a number within `mask`. */
HBK_DECLARE_KERNEL(void, hbk_pool_clusters,
                   (const hbk_rows *rows, uint64_t salt, uint32_t mask, uint32_t *restrict units));

static inline hbk_model_task hbk_trial_task(const hbk_trial *trial) {
    return trial->ledger->classes.task;
}

/* True of a row that was blocked, and that no seen row can stand for. */
static inline bool hbk_is_unknowable(const hbk_trial *trial, uint8_t marks) {
    return marks & HBK_UNKNOWABLE || (trial->strata.unexplored && marks & HBK_ANCHOR);
}

/* How many rows of traffic a row stands for, besides its own weight. */
static inline double hbk_copies_at(const hbk_trial *trial, const hbk_rows *rows, size_t row) {
    const bool counted = rows->marks[row] & HBK_ANCHOR && trial->ledger->complete;
    const double propensity = rows->propensities ? rows->propensities[row] : 1;
    return counted || propensity == 0 ? 1 : 1 / propensity;
}

#endif
