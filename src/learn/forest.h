/* Random forests (Breiman 2001). */
#ifndef HBK_LEARN_FOREST_H
#define HBK_LEARN_FOREST_H

#include "base/job.h"
#include "base/options.h"
#include "learn/dataset.h"
#include "model/trees.h"

typedef struct hbk_forest_options {
    int64_t trees, max_depth, bins;
    int64_t split_features; /* HBK_UNSET: chosen by the task */
    double min_leaf;        /* NaN: chosen by the number of rows */
    double shrinkage;       /* NaN: chosen by the task */
    double level_cost;
    int sampling; /* an hbk_forest_sampling */

    bool out_of_bag; /* not declared: the caller sets it to get `hbk_forest.out_of_bag` */
} hbk_forest_options;

typedef enum hbk_forest_sampling {
    HBK_SAMPLING_BOOTSTRAP,
    HBK_SAMPLING_NONE,
} hbk_forest_sampling;

extern const hbk_option hbk_forest_options_declared[];

typedef struct hbk_forest {
    /* The margin is the positive class's probability, every class's, or the mean: its link is
     * HBK_LINK_IDENTITY and its base is 0. */
    hbk_trees trees;
    double *importance; /* each feature's share of the gain of all splits */
    double *out_of_bag; /* rows by outputs, from the trees that did not see the row; NaN if none */
} hbk_forest;

/* Uses the job's context and seed, and leaves the forest in its arena. May be called from a task
 * of `hbk_parallel`, with a job whose arena is that task's own. */
HBK_MUST_USE hbk_status hbk_grow_forest(const hbk_job *job, const hbk_dataset *data,
                                        const hbk_forest_options *options, hbk_forest *forest,
                                        hbk_error *error);

#endif
