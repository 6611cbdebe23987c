/* One way to set up, fit and describe any learner. */
#ifndef HBK_LEARN_LEARNER_H
#define HBK_LEARN_LEARNER_H

#include "learn/boost.h"
#include "learn/features.h"
#include "learn/forest.h"
#include "learn/linear.h"

typedef enum hbk_learner_kind {
    HBK_LEARNER_FOREST,
    HBK_LEARNER_BOOST,
    HBK_LEARNER_LINEAR,
    HBK_LEARNER_POLYNOMIAL,
} hbk_learner_kind;

#define HBK_LEARNER_NAMES "forest", "boost", "linear", "polynomial"

/* A kind and its settings. It may be copied. */
typedef struct hbk_learner {
    hbk_learner_kind kind;
    union {
        hbk_forest_options forest;
        hbk_boost_options boost;
        hbk_linear_options linear;
    };
    uint64_t fixed; /* a bit for each declared setting that the user gave */
} hbk_learner;

const char *hbk_learner_name(hbk_learner_kind kind);

/* With its default settings. */
hbk_learner hbk_learner_of(hbk_learner_kind kind);

/* Applies and fixes "NAME=VALUE", which is a setting of the learner or of `features`. */
HBK_MUST_USE hbk_status hbk_learner_set(hbk_learner *learner, hbk_feature_options *features,
                                        const char *setting, hbk_arena *arena, hbk_error *error);

bool hbk_learner_is_fixed(const hbk_learner *learner, const char *name);

/* Sets a numeric setting that the learner has, unless it is fixed. The value is in range. */
void hbk_learner_suggest(hbk_learner *learner, const char *name, double value);

/* A numeric setting; NaN if the learner has none of that name, or works it out from the data. */
double hbk_learner_setting(const hbk_learner *learner, const char *name);

/* Adds each setting that has a value to `object`. */
void hbk_learner_describe(const hbk_learner *learner, hbk_value *object);

typedef struct hbk_fit {
    hbk_predictor predictor;
    const double *importance; /* a share for each feature */
    bool converged;
    size_t rounds;              /* of boosting; else 0 */
    double *validation_margins; /* rows by outputs, or NULL */
    double *out_of_bag;         /* of a forest that was asked for it; else NULL */
} hbk_fit;

/* Fits to `data`, whose features came from `featurizer`. `validation` may be NULL; with it,
 * boosting stops early unless `trees` is fixed. Leaves the fit in the job's arena, and may be
 * called from a task that has its own. */
HBK_MUST_USE hbk_status hbk_learner_fit(const hbk_job *job, const hbk_learner *learner,
                                        const hbk_featurizer *featurizer, const hbk_dataset *data,
                                        const hbk_dataset *validation, hbk_fit *fit,
                                        hbk_error *error);

#endif
