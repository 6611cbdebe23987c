/* The checksum catches accidents. This is what stands between a crafted file and the engines. */
#include "model/file.h"

#include "feature/calendar.h"
#include "feature/vocabulary.h"

#include <float.h>

#define CHECK(condition, ...)                                                                      \
    do {                                                                                           \
        if (!(condition))                                                                          \
            return HBK_FAIL(error, HBK_BAD_DATA, __VA_ARGS__);                                     \
    } while (0)

static bool all_finite(const double *values, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (!isfinite(values[i]))
            return false;
    return true;
}

/* With no early exit, so that the compiler uses vectors. */
static bool all_at_least(const float *values, size_t count, float least) {
    int good = 1;
    for (size_t i = 0; i < count; i++)
        good &= (values[i] >= least) & (values[i] <= FLT_MAX);
    return good;
}

static hbk_status check_task(const hbk_model *model, hbk_error *error) {
    const hbk_predictor *predictor = &model->predictor;
    const size_t classes = model->class_count;
    const bool regression = model->task == HBK_REGRESSION;
    CHECK(regression ? classes == 0 : classes == 2 || (classes > 2 && model->task != HBK_BINARY),
          "it is for %s, and has %zu classes", hbk_task_name(model->task), classes);
    CHECK(predictor->outputs == hbk_task_outputs(model->task, classes),
          "it has %zu outputs for %zu classes", predictor->outputs, classes);
    CHECK(predictor->link == HBK_LINK_SOFTMAX ? model->task == HBK_MULTICLASS
                                              : predictor->link != HBK_LINK_EXP || regression,
          "its link does not suit its task");
    CHECK(all_finite(predictor->base, predictor->outputs), "its base is not finite");
    CHECK(!model->calibration.shifts || (!regression && isfinite(model->calibration.slope) &&
                                         all_finite(model->calibration.shifts, predictor->outputs)),
          "its calibration is impossible");
    CHECK(!model->forecast.horizon || regression, "it forecasts, and is not a regression");
    return HBK_OK;
}

static bool vocabulary_is_sound(const hbk_vocabulary *vocabulary) {
    for (size_t i = 0; i < vocabulary->terms->count; i++)
        if ((unsigned)hbk_term_template(hbk_dictionary_level(vocabulary->terms, (int32_t)i)) >
            HBK_TEMPLATE_LAST)
            return false;
    return all_finite(vocabulary->bias, vocabulary->outputs) &&
           all_at_least(vocabulary->weights, vocabulary->terms->count * vocabulary->outputs,
                        -FLT_MAX);
}

static bool feature_suits(const hbk_feature *feature, const hbk_input *input) {
    const hbk_vocabulary *vocabulary = input->vocabulary;
    if (hbk_feature_is_category(feature) !=
        (feature->kind == HBK_FEATURE_CODE || feature->kind == HBK_FEATURE_CATEGORY))
        return false;
    switch (feature->kind) {
    case HBK_FEATURE_CATEGORY:
        return input->levels && feature->level_count <= input->levels->count;
    case HBK_FEATURE_LEVEL_VALUE:
    case HBK_FEATURE_LEVEL_SHARE:
        return input->levels && all_finite(feature->values, input->levels->count + 1);
    case HBK_FEATURE_CALENDAR:
        return input->type == HBK_TIME && feature->index < HBK_CALENDAR_PARTS;
    case HBK_FEATURE_TEXT_SHAPE:
        return vocabulary && feature->index < HBK_TEXT_SHAPES;
    case HBK_FEATURE_TEXT_SCORE:
        return vocabulary && feature->index < vocabulary->outputs;
    case HBK_FEATURE_TEXT_TERM:
        return vocabulary &&
               feature->index < HBK_MIN(vocabulary->terms->count, HBK_MOST_TERM_FEATURES);
    default:
        return input->type == HBK_NUMBER || input->type == HBK_TIME;
    }
}

static hbk_status check_featurizer(const hbk_featurizer *featurizer, hbk_error *error) {
    for (size_t i = 0; i < featurizer->input_count; i++) {
        const hbk_input *input = &featurizer->inputs[i];
        CHECK(input->feature_count, "the input '%s' has no feature", input->name);
        CHECK(!input->vocabulary || vocabulary_is_sound(input->vocabulary),
              "the vocabulary of '%s' is impossible", input->name);
    }
    for (size_t f = 0; f < featurizer->feature_count; f++) {
        const hbk_feature *feature = &featurizer->features[f];
        CHECK(feature_suits(feature, &featurizer->inputs[feature->input]),
              "the feature '%s' cannot be made from its input", feature->name);
    }
    return HBK_OK;
}

static bool leaf_is_sound(const hbk_trees *trees, const hbk_node *node) {
    const bool holds_values =
        trees->leaf_width == 1 ? isfinite(node->value)
                               : (node->values <= trees->leaf_value_count) &
                                     (trees->leaf_width <= trees->leaf_value_count - node->values);
    return (node->flags == HBK_NODE_LEAF) & (node->feature == 0) & (node->left == 0) & holds_values;
}

/* Every kind of node is tried, since a branch on the kind cannot be predicted. */
static bool node_is_sound(const hbk_model *model, const hbk_node *node) {
    const hbk_trees *trees = &model->predictor.trees;
    if (node->feature >= model->featurizer.feature_count)
        return leaf_is_sound(trees, node);
    const bool category = hbk_feature_is_category(&model->featurizer.features[node->feature]);
    const unsigned kind = node->flags & ~(unsigned)HBK_NODE_MISSING_LEFT;
    const bool on_number = (kind == 0) & !category & !isnan(node->threshold);
    const bool on_set = (kind == HBK_NODE_CATEGORY) & category &
                        ((size_t)node->set.start + node->set.words <= trees->set_words);
    return on_number | on_set | leaf_is_sound(trees, node);
}

static hbk_status check_each_tree(const hbk_model *model, hbk_arena *arena, hbk_error *error) {
    const hbk_trees *trees = &model->predictor.trees;
    uint16_t *scratch = NULL;
    size_t capacity = 0, next = 0;
    for (size_t t = 0; t < trees->count; t++) {
        const hbk_tree *tree = &trees->trees[t];
        CHECK(tree->root == next && tree->node_count <= trees->node_count - next &&
                  tree->output + trees->leaf_width <= model->predictor.outputs,
              "tree %zu is out of place", t);
        next += tree->node_count;
        const hbk_node *nodes = trees->nodes + tree->root;
        uint32_t depth;
        HBK_TRY(HBK_RESERVE(arena, scratch, capacity, tree->node_count, error));
        HBK_TRY(hbk_tree_depth(nodes, tree->node_count, scratch, &depth, error));
        CHECK(depth == tree->depth, "tree %zu is %u deep, not %u", t, depth, tree->depth);
        for (size_t i = 0; i < tree->node_count; i++)
            CHECK(node_is_sound(model, &nodes[i]), "node %zu of tree %zu is impossible", i, t);
    }
    CHECK(next == trees->node_count, "some nodes belong to no tree");
    return HBK_OK;
}

static hbk_status check_trees(const hbk_model *model, hbk_error *error) {
    const hbk_trees *trees = &model->predictor.trees;
    CHECK(trees->leaf_width == 1 || trees->leaf_width == model->predictor.outputs,
          "its leaves hold %zu values", trees->leaf_width);
    CHECK(all_at_least(trees->covers, trees->node_count, 0),
          "a node's weight is negative or not finite");
    CHECK(all_at_least(trees->leaf_values, trees->leaf_value_count, -FLT_MAX),
          "a leaf is not finite");
    hbk_arena arena = {0};
    const hbk_status status = check_each_tree(model, &arena, error);
    hbk_arena_free(&arena);
    return status;
}

static bool product_is_sound(const hbk_linear_part *linear, size_t t) {
    const hbk_term *term = &linear->terms[t];
    if (term->size == 0 || (size_t)term->first + term->size > linear->factor_count)
        return false;
    size_t monomials = 1, degree = 0;
    for (size_t i = 0; i < term->size; i++) {
        const hbk_factor factor = linear->factors[term->first + i];
        if (factor.term >= t || linear->terms[factor.term].kind != HBK_TERM_POWERS ||
            factor.degree == 0 || factor.degree > linear->terms[factor.term].size)
            return false;
        monomials *= factor.degree + 1;
        degree += factor.degree;
        if (monomials > HBK_MOST_PRODUCTS + 1 || degree > HBK_MOST_DEGREE)
            return false;
    }
    return true;
}

static bool term_is_sound(const hbk_model *model, size_t t) {
    const hbk_linear_part *linear = &model->predictor.linear;
    const hbk_term *term = &linear->terms[t];
    if (term->feature >= model->featurizer.feature_count)
        return false;
    if (term->kind == HBK_TERM_PRODUCT)
        return product_is_sound(linear, t);
    const hbk_feature *feature = &model->featurizer.features[term->feature];
    if (term->kind == HBK_TERM_LEVELS)
        return !hbk_feature_is_category(feature) || term->size <= feature->level_count;
    return term->kind == HBK_TERM_POWERS && term->size <= HBK_MOST_DEGREE &&
           (size_t)term->first + term->size <= linear->step_count;
}

static hbk_status check_linear(const hbk_model *model, hbk_error *error) {
    const hbk_linear_part *linear = &model->predictor.linear;
    size_t next = 0;
    for (size_t t = 0; t < linear->term_count; t++) {
        CHECK(term_is_sound(model, t) && linear->terms[t].slot == next,
              "linear term %zu is impossible", t);
        next += hbk_term_slots(&linear->terms[t]);
    }
    CHECK(next == linear->slot_count, "it has %zu coefficients for %zu slots", linear->slot_count,
          next);
    for (size_t i = 0; i < linear->step_count; i++)
        CHECK(isfinite(linear->steps[i].centre) && isfinite(linear->steps[i].scale) &&
                  linear->steps[i].scale > 0,
              "a feature's scale is impossible");
    CHECK(all_finite(linear->weights, linear->slot_count * linear->outputs) &&
              all_finite(linear->means, linear->term_count * linear->outputs),
          "a coefficient is not finite");
    return HBK_OK;
}

hbk_status hbk_model_validate(const hbk_model *model, hbk_error *error) {
    HBK_TRY(check_task(model, error));
    HBK_TRY(check_featurizer(&model->featurizer, error));
    HBK_TRY(check_trees(model, error));
    for (size_t i = 0; i < model->rules.count; i++)
        CHECK(hbk_rule_is_sound(&model->featurizer, &model->rules.rules[i]),
              "rule %zu is impossible", i + 1);
    return check_linear(model, error);
}
