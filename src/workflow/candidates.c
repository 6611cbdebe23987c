#include "workflow/candidates.h"

#include <math.h>

/* Trees that err in different ways, so that their blend is better than any one of them. */
static const struct shape {
    double max_depth, min_leaf, noise, shrinkage;
    double split_share; /* NaN leaves it to the size of the table */
    double row_share;
    double pace;      /* times the learning rate */
    double most_work; /* past which it is not worth its time */
} SHAPES[] = {
    {6, 3, 0.4, 30, NAN, 1, 1, INFINITY}, /* all-round */
    {4, 3, 0, 30, 1, 1, 1.5, 2e6},        /* for sharp thresholds */
    {4, 3, 1.2, 200, 1, 0.85, 1.5, 1e5},  /* for smooth effects and noisy labels */
    {8, 1, 0.6, 30, 0.7, 1, 1, 1e4},      /* for small pockets of rows */
    {9, 3, 1, 30, 0.3, 0.8, 1, 2e4},      /* for many weak interactions */
};

enum {
    NARROW_TABLE = 30,
    MOST_ROUNDS = 1500,
    MOST_ROUNDS_WITH_MUCH_WORK = 600,
    MUCH_WORK = 100000,
    UNVALIDATED_ROUNDS = 100
};

double hbk_problem_work(hbk_problem_size size) {
    return (double)(size.rows * size.outputs) * fmax(1, (double)size.features / NARROW_TABLE);
}

/* Small steps are best, and affordable while there is little work. */
static double learning_rate_for(double work) {
    return fmin(fmax(0.04 * pow(work / 5000, 0.3), 0.04), 0.2);
}

static hbk_learner boosted(const hbk_plan *plan, const struct shape *shape, double work,
                           bool validated) {
    hbk_learner learner = plan->learner;
    hbk_learner_suggest(&learner, "max_depth", shape->max_depth);
    hbk_learner_suggest(&learner, "min_leaf", shape->min_leaf);
    hbk_learner_suggest(&learner, "noise", shape->noise);
    hbk_learner_suggest(&learner, "shrinkage", shape->shrinkage);
    hbk_learner_suggest(&learner, "split_share", shape->split_share);
    hbk_learner_suggest(&learner, "row_share", shape->row_share);
    hbk_learner_suggest(&learner, "learning_rate",
                        round(100 * shape->pace * learning_rate_for(work)) / 100);
    hbk_learner_suggest(&learner, "patience",
                        fmin(fmax(ceil(2 / learner.boost.learning_rate), 20), 200));
    hbk_learner_suggest(&learner, "trees",
                        !validated         ? UNVALIDATED_ROUNDS
                        : work > MUCH_WORK ? MOST_ROUNDS_WITH_MUCH_WORK
                                           : MOST_ROUNDS);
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
    const double work = hbk_problem_work(size);
    for (const struct shape *shape = SHAPES; shape < SHAPES + HBK_COUNT(SHAPES); shape++)
        if (work <= shape->most_work)
            candidates[count++] = boosted(plan, shape, work, validated);
    if (linear_can_join(&plan->learner.boost)) {
        candidates[count] = hbk_learner_of(HBK_LEARNER_LINEAR);
        hbk_learner_suggest(&candidates[count++], "l2", 1);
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
    {HBK_LEARNER_FOREST, "max_depth", 8, 40},     {HBK_LEARNER_BOOST, "learning_rate", 0.03, 0.2},
    {HBK_LEARNER_BOOST, "max_depth", 2, 10},      {HBK_LEARNER_BOOST, "min_leaf", 1, 50},
    {HBK_LEARNER_BOOST, "row_share", 0.5, 1},     {HBK_LEARNER_BOOST, "split_share", 0.2, 1},
    {HBK_LEARNER_BOOST, "noise", 0.1, 2, 0.25},   {HBK_LEARNER_BOOST, "shrinkage", 3, 500, 0.2},
    {HBK_LEARNER_BOOST, "l2", 0.01, 30},          {HBK_LEARNER_LINEAR, "l2", 0.001, 1000},
    {HBK_LEARNER_LINEAR, "l1", 0.01, 30, 0.5},    {HBK_LEARNER_POLYNOMIAL, "degree", 1, 9},
    {HBK_LEARNER_POLYNOMIAL, "l2", 0.001, 1000},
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
        return 0;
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
