/* The settings that are worth trying. Those that the user fixed stay as they are in all of them. */
#ifndef HBK_WORKFLOW_CANDIDATES_H
#define HBK_WORKFLOW_CANDIDATES_H

#include "base/random.h"
#include "learn/recipe.h"
#include "workflow/plan.h"

typedef struct hbk_problem_size {
    size_t rows, features, outputs;
} hbk_problem_size;

/* What a round of boosting costs, in rows of a narrow table. Effort shrinks as it grows. */
double hbk_problem_work(hbk_problem_size size);

/* What a plan starts from: its one learner, or the few that `auto` blends. Returns how many. Their
 * number of trees is a limit for early stopping, unless `validated` is false. */
size_t hbk_first_candidates(const hbk_plan *plan, hbk_problem_size size, bool validated,
                            hbk_learner candidates[HBK_MOST_MEMBERS]);

/* Draws new settings for `learner`: close to its own if `nearby`, else anywhere in their ranges. */
hbk_learner hbk_vary_learner(const hbk_learner *learner, hbk_problem_size size, bool nearby,
                             hbk_random *random);

#endif
