/* What a model remembers of its training data. */
#ifndef HBK_MODEL_PROFILE_H
#define HBK_MODEL_PROFILE_H

#include "feature/featurizer.h"

enum {
    HBK_PROFILE_QUANTILES = 21, /* the least value, every 5%, and the greatest */
    HBK_PROFILE_SAMPLE = 8192   /* the most rows behind the quantiles */
};

typedef struct hbk_input_profile {
    double missing;                          /* a share of the weight */
    double quantiles[HBK_PROFILE_QUANTILES]; /* of a number or a time; else NaN */
    const double *shares;                    /* of each level of a category; else NULL */

    /* The shares of the values that are below each quantile, and at most it. Ties part them. */
    double below[HBK_PROFILE_QUANTILES], at_most[HBK_PROFILE_QUANTILES];
} hbk_input_profile;

/* Zeroed, as in an imported model, it is absent. */
typedef struct hbk_profile {
    size_t rows;
    double effective_rows; /* 0 where a file has neither this nor `below` and `at_most` */
    const hbk_input_profile *inputs;

    /* The least hashes of the training rows, rising. Empty where rows often repeat, since to meet
     * one again would then mean nothing. */
    const uint64_t *fingerprint;
    size_t fingerprint_count;
} hbk_profile;

/* `table` holds the inputs by name, and `weights` may be NULL. Large tables are sampled. */
HBK_MUST_USE hbk_status hbk_profile_make(const hbk_featurizer *featurizer, const hbk_table *table,
                                         const double *weights, hbk_arena *arena,
                                         hbk_profile *profile, hbk_error *error);

/* Notices training rows among those being scored. Starts zeroed. */
typedef struct hbk_overlap {
    size_t rows, sampled, matched;
} hbk_overlap;

/* `inputs` is as `hbk_featurize` takes it. Only the first few thousand rows cost any time. */
void hbk_overlap_add(hbk_overlap *overlap, const hbk_featurizer *featurizer,
                     const hbk_profile *profile, const hbk_table *inputs);

/* Whether many of the rows were training rows. */
bool hbk_overlap_is_large(const hbk_overlap *overlap);

/* If so, adds the finding `training_rows`, which points to `cv -o`. */
void hbk_overlap_report(const hbk_overlap *overlap, hbk_result *result);

#endif
