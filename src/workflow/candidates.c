#include "workflow/candidates.h"

#include <math.h>

/* Trees that err in different ways, so that their blend is better than any one of them. */
static const struct shape {
    double max_depth, min_leaf, row_share, column_share, l2, pace;
} SHAPES[] = {
    {10, 10, 0.8, 0.4, 3, 1},
    {6, 5, 0.7, 0.7, 3, 1},
    {3, 10, 0.6, 0.5, 3, 1.5},
};

enum {
    MOST_ROUNDS = 2000,
    UNVALIDATED_ROUNDS = 100
};

/* Small steps are best, and affordable while rows are few. */
static double learning_rate_for(hbk_problem_size size) {
    return fmin(fmax(0.04 * pow((double)(size.rows * size.outputs) / 5000, 0.3), 0.04), 0.2);
}

static hbk_learner boosted(const hbk_plan *plan, const struct shape *shape, hbk_problem_size size,
                           bool validated) {
    hbk_learner learner = plan->learner;
    hbk_learner_suggest(&learner, "max_depth", shape->max_depth);
    hbk_learner_suggest(&learner, "min_leaf", fmin(shape->min_leaf, ceil((double)size.rows / 50)));
    hbk_learner_suggest(&learner, "row_share", shape->row_share);
    hbk_learner_suggest(&learner, "column_share", shape->column_share);
    hbk_learner_suggest(&learner, "l2", shape->l2);
    hbk_learner_suggest(&learner, "learning_rate", shape->pace * learning_rate_for(size));
    hbk_learner_suggest(&learner, "patience", fmin(ceil(2 / learner.boost.learning_rate), 200));
    hbk_learner_suggest(&learner, "trees", validated ? MOST_ROUNDS : UNVALIDATED_ROUNDS);
    return learner;
}

/* A linear model knows neither other losses nor monotone constraints. */
static bool linear_can_join(const hbk_boost_options *boost) {
    return boost->loss == HBK_LOSS_SQUARE && boost->increasing.count + boost->decreasing.count == 0;
}

size_t hbk_first_candidates(const hbk_plan *plan, hbk_problem_size size, bool validated,
                            hbk_learner candidates[HBK_MOST_MEMBERS]) {
    if (!plan->automatic) {
        candidates[0] = plan->learner;
        if (validated && plan->learner.kind == HBK_LEARNER_BOOST)
            hbk_learner_suggest(&candidates[0], "trees", MOST_ROUNDS);
        return 1;
    }
    size_t count = 0;
    for (; count < HBK_COUNT(SHAPES); count++)
        candidates[count] = boosted(plan, &SHAPES[count], size, validated);
    if (linear_can_join(&plan->learner.boost)) {
        candidates[count] = hbk_learner_of(HBK_LEARNER_LINEAR);
        hbk_learner_suggest(&candidates[count++], "l2", 3);
    }
    return count;
}

/* Values are drawn evenly on a logarithmic scale. */
typedef struct range {
    hbk_learner_kind kind;
    const char *name;
    double least, most; /* a `most` of 0 is the number of features */
    double zero_share;  /* of the draws, which switch the setting off */
} range;

static const range RANGES[] = {
    {HBK_LEARNER_FOREST, "split_features", 1, 0}, {HBK_LEARNER_FOREST, "min_leaf", 1, 30},
    {HBK_LEARNER_FOREST, "max_depth", 8, 40},     {HBK_LEARNER_BOOST, "learning_rate", 0.02, 0.2},
    {HBK_LEARNER_BOOST, "max_depth", 1.5, 12},    {HBK_LEARNER_BOOST, "min_leaf", 1, 100},
    {HBK_LEARNER_BOOST, "row_share", 0.4, 1},     {HBK_LEARNER_BOOST, "column_share", 0.2, 1},
    {HBK_LEARNER_BOOST, "l2", 0.1, 100},          {HBK_LEARNER_BOOST, "l1", 0.05, 5, 0.6},
    {HBK_LEARNER_LINEAR, "l2", 0.001, 1000},      {HBK_LEARNER_LINEAR, "l1", 0.01, 30, 0.5},
    {HBK_LEARNER_POLYNOMIAL, "degree", 1, 9},     {HBK_LEARNER_POLYNOMIAL, "l2", 0.001, 1000},
};

/* Of a nearby draw, as a share of the range. */
static const double NEARBY_SPREAD = 0.15;

enum {
    MOST_POLYNOMIAL_TERMS = 500
};

static double highest_degree(size_t features) {
    double degree = 1, terms = (double)features + 1;
    while ((terms *= ((double)features + degree + 1) / (degree + 1)) <= MOST_POLYNOMIAL_TERMS &&
           degree < HBK_MOST_DEGREE)
        degree++;
    return degree;
}

static double draw(const range *within, hbk_problem_size size, double near, hbk_random *random) {
    double most = within->most ? within->most : (double)HBK_MAX(size.features, 1);
    if (strcmp(within->name, "degree") == 0)
        most = fmin(most, highest_degree(size.features));
    const double span = log(most / within->least);
    if (near == 0 || (isnan(near) && hbk_random_uniform(random) < within->zero_share))
        return within->zero_share > 0 ? 0 : within->least;
    const double value = isnan(near) ? within->least * exp(span * hbk_random_uniform(random))
                                     : near * exp(span * NEARBY_SPREAD * hbk_random_normal(random));
    const double bounded = fmin(fmax(value, within->least), most);
    const double scale = pow(10, fmax(0, 1 - floor(log10(bounded))));
    return round(bounded * scale) / scale; /* two digits, so that people can type it again */
}

hbk_learner hbk_vary_learner(const hbk_learner *learner, hbk_problem_size size, bool nearby,
                             hbk_random *random) {
    hbk_learner varied = *learner;
    for (const range *within = RANGES; within < RANGES + HBK_COUNT(RANGES); within++) {
        if (within->kind != learner->kind)
            continue;
        const double near = nearby ? hbk_learner_setting(learner, within->name) : NAN;
        hbk_learner_suggest(&varied, within->name, draw(within, size, near, random));
    }
    return varied;
}
