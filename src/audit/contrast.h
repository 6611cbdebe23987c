/* Whether a classifier can tell two tables apart (Lopez-Paz and Oquab 2017), by which columns, and
 * the density ratios that follow from it. Boosted trees are cross-fitted on a sample of at most
 * about 20,000 rows a side, so every figure comes from rows that its model never saw. */
#ifndef HBK_AUDIT_CONTRAST_H
#define HBK_AUDIT_CONTRAST_H

#include "audit/sides.h"

enum {
    HBK_LEAST_CONTRAST_ROWS = 30 /* on each side */
};

/* It points into itself, so it may not be moved. */
typedef struct hbk_contrast {
    hbk_side sides[2];
    hbk_joint_sample sample;

    /* False with too few rows or groups, or no column that varies and is no identifier. The AUC is
     * then NaN, and the members after it are NULL. */
    bool judged;
    hbk_estimate auc;   /* with a 95% interval; 0.5 where the sides are alike */
    double *importance; /* each column's share of the classifier's gain */
    double *log_ratios; /* for each row of the sample: the second side's density over the first's */

    struct hbk_contrast_models *models;
} hbk_contrast;

/* Columns may be numbers, categories, text or times. Leave out those that are bound to differ, such
 * as the time of the row. Memory comes from the job's arena, and its result is not used. */
HBK_MUST_USE hbk_status hbk_contrast_fit(const hbk_job *job, const hbk_side sides[2],
                                         hbk_contrast *contrast, hbk_error *error);

/* The sides differ by enough to matter: the AUC's whole interval is above 0.55. */
bool hbk_contrast_differs(const hbk_contrast *contrast);

/* Sets, for every row of one side's table, the second side's density over the first's: finite and
 * above 0, and 1 if nothing was judged. It is neither clipped nor normalised. O(rows). */
HBK_MUST_USE hbk_status hbk_contrast_ratios(const hbk_job *job, const hbk_contrast *contrast,
                                            size_t side, double *ratios, hbk_error *error);

typedef struct hbk_clipping {
    double limit;         /* of a ratio, whose mean is 1 */
    double clipped_share; /* of the weight, before clipping, that was above the limit */
} hbk_clipping;

/* Makes importance weights of the first side's ratios, in place: at most the square root of its
 * effective size times their mean (Ionides 2008), and then with a mean of 1 under its weights. */
hbk_clipping hbk_clip_ratios(const hbk_side *side, double *ratios);

#endif
