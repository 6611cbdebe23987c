#include "learn/boost/options.h"

#include <string.h>

#define FIELD(name) offsetof(hbk_boost_options, name)

const hbk_option hbk_boost_options_declared[] = {
    {"trees", HBK_OPTION_INTEGER, FIELD(trees), "N", "the most rounds of boosting",
     .fallback = "500", .least = 1, .most = 1e5},
    {"learning_rate", HBK_OPTION_NUMBER, FIELD(learning_rate), "RATE",
     "the share of each tree's step that is taken", .fallback = "0.05", .least = 1e-6, .most = 1},
    {"max_depth", HBK_OPTION_INTEGER, FIELD(max_depth), "N", "the most splits on a row's path",
     .fallback = "6", .least = 1, .most = HBK_MOST_DEPTH},
    {"min_leaf", HBK_OPTION_NUMBER, FIELD(min_leaf), "ROWS",
     "the least hessian in a leaf, in average rows", .fallback = "3", .least = 1, .most = 1e9},
    {"l1", HBK_OPTION_NUMBER, FIELD(l1), "X", "the penalty on a leaf's absolute value",
     .fallback = "0", .least = 0, .most = 1e18},
    {"l2", HBK_OPTION_NUMBER, FIELD(l2), "X", "the penalty on half of a leaf's squared value",
     .fallback = "0.1", .least = 0, .most = 1e18},
    {"shrinkage", HBK_OPTION_NUMBER, FIELD(shrinkage), "ROWS",
     "how hard a node's value is pulled toward its parent's", .fallback = "30", .least = 0,
     .most = 1e9},
    {"noise", HBK_OPTION_NUMBER, FIELD(noise), "X",
     "randomness in the choice of splits, in standard errors", .fallback = "0.4", .least = 0,
     .most = 1e3},
    {"row_share", HBK_OPTION_NUMBER, FIELD(row_share), "SHARE", "of the rows, drawn for each tree",
     .fallback = "1", .least = 1e-3, .most = 1},
    {"column_share", HBK_OPTION_NUMBER, FIELD(column_share), "SHARE",
     "of the features, drawn for each tree", .fallback = "1", .least = 1e-6, .most = 1},
    {"split_share", HBK_OPTION_NUMBER, FIELD(split_share), "SHARE",
     "of a tree's features, drawn for each split (default: from 0.5 to 1, rising with the rows)",
     .least = 1e-6, .most = 1},
    {"level_cost", HBK_OPTION_NUMBER, FIELD(level_cost), "X",
     "what a category's split must gain for each level; chance gains about 0.6", .fallback = "0.7",
     .least = 0, .most = 1e3},
    {"level_smoothing", HBK_OPTION_NUMBER, FIELD(level_smoothing), "ROWS",
     "how hard a level's mean is pulled toward its node's when levels are ordered",
     .fallback = "20", .least = 0, .most = 1e9},
    {"bins", HBK_OPTION_INTEGER, FIELD(bins), "N", "the most intervals that a number is cut into",
     .fallback = "255", .least = 2, .most = HBK_MOST_BINS - 1},
    {"patience", HBK_OPTION_INTEGER, FIELD(patience), "N",
     "stop after this many rounds without a lower validation loss; 0 never stops", .fallback = "50",
     .least = 0, .most = 1e5},
    {"loss", HBK_OPTION_CHOICE, FIELD(loss), "LOSS", "what a regression minimises",
     .fallback = "square", .choices = HBK_CHOICES("square", "absolute", "quantile", "poisson")},
    {"quantile", HBK_OPTION_NUMBER, FIELD(quantile), "Q", "what the quantile loss aims at",
     .fallback = "0.5", .least = 0, .most = 1, .exclusive = true},
    {"increasing", HBK_OPTION_LIST, FIELD(increasing), "A,B",
     "features whose rise never lowers the score"},
    {"decreasing", HBK_OPTION_LIST, FIELD(decreasing), "A,B",
     "features whose rise never raises the score"},
    {0},
};

static hbk_status constrain(const hbk_table *features, const char *name, int8_t direction,
                            int8_t *directions, hbk_error *error) {
    const char *option = direction > 0 ? "increasing" : "decreasing";
    for (size_t i = 0; i < features->column_count; i++) {
        if (!features->columns[i].name || strcmp(features->columns[i].name, name) != 0)
            continue;
        if (features->columns[i].type == HBK_CATEGORY)
            return HBK_FAIL(error, HBK_BAD_USAGE, "%s: '%s' is a category, which has no order",
                            option, name);
        if (directions[i] == -direction)
            return HBK_FAIL(error, HBK_BAD_USAGE, "'%s' is both increasing and decreasing", name);
        directions[i] = direction;
        return HBK_OK;
    }
    return HBK_FAIL(error, HBK_BAD_USAGE, "%s: no feature is named '%s'", option, name);
}

/* Leaving features out guards a small table against chance, and only slows learning on a large one.
 */
static double split_share_for(double rows) {
    return HBK_MIN(HBK_MAX(rows / 100000, 0.5), 1);
}

/* Where hessians vanish, a Newton step on a logarithmic scale could be of any size. */
static double most_step_for(hbk_loss_kind kind) {
    if (kind == HBK_POISSON_DEVIANCE)
        return 3;
    return kind == HBK_LOG_LOSS || kind == HBK_SOFTMAX_LOSS ? 10 : INFINITY;
}

hbk_status hbk_boost_growth(const hbk_boost_options *options, const hbk_table *features,
                            double rows, const hbk_standing *standing, hbk_arena *arena,
                            hbk_growth *growth, hbk_error *error) {

    *growth = (hbk_growth){.max_depth = (size_t)options->max_depth,
                           .tree_share = options->column_share,
                           .split_share = isnan(options->split_share) ? split_share_for(rows)
                                                                      : options->split_share,
                           .min_leaf = options->min_leaf,
                           .most_step = most_step_for(standing->loss.kind),
                           .l1 = options->l1 / standing->gradient_unit,
                           .l2 = options->l2,
                           .shrinkage = options->shrinkage,
                           .noise = options->noise,
                           .level_cost = options->level_cost,
                           .level_smoothing = options->level_smoothing};
    if (options->increasing.count + options->decreasing.count == 0)
        return HBK_OK;
    if (standing->loss.outputs > 1)
        return HBK_FAIL(error, HBK_BAD_USAGE,
                        "increasing and decreasing need one score, and this task has %zu classes",
                        standing->loss.outputs);
    int8_t *directions;
    HBK_TRY(HBK_NEW(arena, directions, features->column_count, error));
    for (size_t i = 0; i < options->increasing.count; i++)
        HBK_TRY(constrain(features, options->increasing.items[i], 1, directions, error));
    for (size_t i = 0; i < options->decreasing.count; i++)
        HBK_TRY(constrain(features, options->decreasing.items[i], -1, directions, error));
    growth->directions = directions;
    return HBK_OK;
}
