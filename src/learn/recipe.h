/* Everything that was chosen about a model, so that it can be fitted again to more rows. */
#ifndef HBK_LEARN_RECIPE_H
#define HBK_LEARN_RECIPE_H

#include "learn/learner.h"
#include "model/model.h"

enum {
    HBK_MOST_MEMBERS = 8
};

typedef struct hbk_member_recipe {
    hbk_learner learner;
    double share;
    double rows; /* where early stopping chose `trees`, for how many rows; else 0 */
} hbk_member_recipe;

/* margin = scale * (the sum of each member's margin times its share) + offsets */
typedef struct hbk_recipe {
    hbk_feature_options features;
    size_t count;
    hbk_member_recipe members[HBK_MOST_MEMBERS];
    double scale;
    const double *offsets; /* for each output, or NULL */
    hbk_calibration calibration;
} hbk_recipe;

/* One learner as it is. */
hbk_recipe hbk_recipe_of(const hbk_learner *learner, const hbk_feature_options *features);

/* The member's learner, with the trees that suit this many rows. */
hbk_learner hbk_member_learner(const hbk_member_recipe *member, size_t rows);

typedef struct hbk_fitted {
    hbk_model draft;    /* without the names of its label and classes, a profile or notes */
    hbk_table features; /* of every row, as `hbk_learn_features` gives them */
    double *out_of_bag; /* answers, from a lone forest that was asked for them; else NULL */
    bool converged;
} hbk_fitted;

/* Learns features from `raw`, and fits each member. The fit stays in the job's arena. */
HBK_MUST_USE hbk_status hbk_recipe_fit(const hbk_job *job, const hbk_recipe *recipe,
                                       const hbk_dataset *raw, hbk_fitted *fitted,
                                       hbk_error *error);

/* Fills `count` by outputs probabilities or values, for rows that had no weight in the fit. */
HBK_MUST_USE hbk_status hbk_fitted_answers(const hbk_job *job, const hbk_fitted *fitted,
                                           const uint32_t *rows, size_t count, double *answers,
                                           hbk_error *error);

#endif
