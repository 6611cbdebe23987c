/* Learning a featurizer: which columns to use, their levels, and what levels and words say about
 * the label. */
#ifndef HBK_LEARN_FEATURES_H
#define HBK_LEARN_FEATURES_H

#include "base/job.h"
#include "base/options.h"
#include "feature/featurizer.h"
#include "learn/dataset.h"

typedef struct hbk_feature_options {
    int64_t most_levels;      /* a category feature keeps this many; rarer ones are missing */
    int64_t statistic_levels; /* with more levels than this, a category gets target statistics */
    int64_t text_terms;       /* terms of each text that become features of their own */
    int64_t text_affix;       /* first and last characters, up to this many */
    double text_l2;
    hbk_list templates; /* empty: all */
    hbk_list use;       /* columns to keep although they look like identifiers */

    /* Not declared. Rows with the same key stay together in the inner folds; may be NULL. */
    const uint64_t *groups;
} hbk_feature_options;

extern const hbk_option hbk_feature_options_declared[];

/* `raw->features` holds every column on offer, of any of the four types. Rows of weight 0 teach
 * nothing, so a fold is just a set of weights.
 *
 * `features` gets a row for each row of `raw`. Where a feature is learnt from the label, a row with
 * weight gets a value learnt without it, and a row of weight 0 gets what `hbk_featurize` would give
 * it. So train on this table, and score held-out rows from it too.
 *
 * Uses the job's context, seed and arena, and may be called from a task with its own arena. */
HBK_MUST_USE hbk_status hbk_learn_features(const hbk_job *job, const hbk_dataset *raw,
                                           const hbk_feature_options *options,
                                           hbk_featurizer *featurizer, hbk_table *features,
                                           hbk_error *error);

#endif
