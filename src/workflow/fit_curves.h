/* Validation curves (loss against a setting) and learning curves (loss against rows). */
#ifndef HBK_WORKFLOW_FIT_CURVES_H
#define HBK_WORKFLOW_FIT_CURVES_H

#include "workflow/choose.h"

enum {
    HBK_MOST_CURVE_POINTS = 32
};

typedef struct hbk_curve_request {
    const char *name; /* of a numeric setting, or "rows" */
    size_t count;
    double values[HBK_MOST_CURVE_POINTS]; /* for rows, shares of them */
} hbk_curve_request;

/* Reads each "rows", "NAME" or "NAME=A,B,C". */
HBK_MUST_USE hbk_status hbk_read_curve_requests(const hbk_plan *plan, const hbk_list *texts,
                                                hbk_arena *arena, hbk_curve_request **requests,
                                                hbk_error *error);

/* Fits the recipe's leading member at each point, on validation folds of `rows`, and adds the
 * losses and a verdict to the result, under `curves`. */
HBK_MUST_USE hbk_status hbk_report_fit_curve(const hbk_job *job, const hbk_examples *examples,
                                             const hbk_plan *plan, const hbk_recipe *recipe,
                                             hbk_subset rows, const hbk_curve_request *request,
                                             hbk_error *error);

#endif
