/* From held-out margins to a recipe: which trials to keep, in what shares, and how to calibrate. */
#ifndef HBK_WORKFLOW_BLEND_H
#define HBK_WORKFLOW_BLEND_H

#include "workflow/tune.h"

/* Sets a share for each trial, so that they add up to 1. The trials have one link. */
HBK_MUST_USE hbk_status hbk_choose_shares(const hbk_truth *truth, const hbk_shortlist *shortlist,
                                          hbk_arena *arena, double shares[HBK_MOST_MEMBERS],
                                          hbk_error *error);

/* Calibrates the recipe that blends the trials in these shares, if that helps. */
HBK_MUST_USE hbk_status hbk_calibrate_recipe(const hbk_truth *truth, const hbk_shortlist *shortlist,
                                             const double *shares, hbk_arena *arena,
                                             hbk_recipe *recipe, hbk_error *error);

#endif
