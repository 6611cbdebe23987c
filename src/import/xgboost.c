/* XGBoost's model document, which is the same in JSON and in UBJSON. Its parameters are text, and
 * its numbers are float32. */
#include "import/formats.h"

#include "base/number.h"
#include "feature/featurizer.h"

#include <inttypes.h>
#include <math.h>

static const hbk_foreign_objective objectives[] = {
    {"binary:logistic", "binary", "logistic"},
    {"multi:softprob", "multiclass", "softmax"},
    {"multi:softmax", "multiclass", "softmax"},
    {"reg:logistic", "regression", "logistic"},
    {"binary:logitraw", "regression", "identity"},
    {"reg:squarederror", "regression", "identity"},
    {"reg:linear", "regression", "identity"},
    {"reg:squaredlogerror", "regression", "identity"},
    {"reg:pseudohubererror", "regression", "identity"},
    {"reg:absoluteerror", "regression", "identity"},
    {"reg:quantileerror", "regression", "identity"},
    {"reg:expectileerror", "regression", "identity"},
    {"rank:pairwise", "regression", "identity"},
    {"rank:ndcg", "regression", "identity"},
    {"rank:map", "regression", "identity"},
    {"count:poisson", "regression", "exp"},
    {"reg:gamma", "regression", "exp"},
    {"reg:tweedie", "regression", "exp"},
    {"survival:cox", "regression", "exp"},
    {"survival:aft", "regression", "exp"},
    {0},
};

typedef struct reading {
    json_object *learner;
    size_t outputs;
    hbk_blueprint *blueprint;
    hbk_arena *arena;
    hbk_error *error;
    bool garbles_names; /* this version counts a category's characters, and not its bytes */
} reading;

static hbk_status damaged(const reading *in, const char *field) {
    return HBK_FAIL(in->error, HBK_BAD_DATA, "'%s' is missing or damaged", field);
}

static hbk_status read_count(const reading *in, json_object *object, const char *path,
                             const char *fallback, size_t *count) {
    double number;
    if (!hbk_parse_number(hbk_document_text(object, path, fallback), &number) || number < 0 ||
        hbk_index_from(number) == INT32_MAX)
        return damaged(in, path);
    *count = (size_t)number;
    return HBK_OK;
}

static hbk_status read_list(const reading *in, json_object *object, const char *key, size_t count,
                            hbk_number_list *list) {
    *list = hbk_document_numbers(hbk_document_at(object, key));
    return list->count == count ? HBK_OK : damaged(in, key);
}

static int32_t index_at(const hbk_number_list *list, size_t index) {
    return hbk_index_from(hbk_listed_number(list, index));
}

static double float_at(const hbk_number_list *list, size_t index) {
    return (float)hbk_listed_number(list, index);
}

/* `base_score` is on the scale of the predictions, except under softmax. From 3.1 on it is a list
 * in brackets, with a number for each output. */
static hbk_status read_base(const reading *in) {
    const char *path = "learner_model_param.base_score", *link = in->blueprint->link;
    const char *at = hbk_document_text(in->learner, path, ""), *end = at + strlen(at);
    double *base;
    HBK_TRY(HBK_NEW(in->arena, base, in->outputs, in->error));
    in->blueprint->base = base;
    at += *at == '[';
    size_t count = 0;
    do {
        double number;
        const char *after = hbk_scan_number(at, end, &number);
        if (after == at || count == in->outputs)
            return damaged(in, path);
        const float score = (float)number;
        base[count++] = strcmp(link, "logistic") == 0 ? -logf(1 / score - 1)
                        : strcmp(link, "exp") == 0    ? logf(score)
                                                      : score;
        at = after;
    } while (*at++ == ',');
    if (count != 1 && count != in->outputs)
        return damaged(in, path);
    for (; count < in->outputs; count++)
        base[count] = base[0];
    return HBK_OK;
}

static hbk_status read_text_level(const reading *in, const hbk_number_list *offsets,
                                  const hbk_number_list *bytes, size_t index, const char **level) {
    const int32_t start = index_at(offsets, index), end = index_at(offsets, index + 1);
    if (start < 0 || end < start || (size_t)end > bytes->count)
        return damaged(in, "cats");
    char *text;
    HBK_TRY(HBK_NEW(in->arena, text, (size_t)(end - start) + 1, in->error));
    for (int32_t i = start; i < end; i++) {
        text[i - start] = (char)index_at(bytes, (size_t)i);
        if (in->garbles_names && (text[i - start] & 0x80))
            return HBK_REFUSE(in->error, "category names beyond ASCII, which XGBoost saves whole "
                                         "only from 3.4 on");
    }
    *level = text;
    return HBK_OK;
}

/* From 3.1 on, a model that was trained on a data frame holds its categories' names. */
static hbk_status read_levels(const reading *in, json_object *encoding,
                              hbk_blueprint_feature *feature) {
    const hbk_number_list offsets = hbk_document_numbers(hbk_document_at(encoding, "offsets"));
    const hbk_number_list values = hbk_document_numbers(hbk_document_at(encoding, "values"));
    feature->level_count = offsets.count ? offsets.count - 1 : values.count;
    if (feature->level_count == 0)
        return HBK_OK;
    const char **levels;
    HBK_TRY(HBK_NEW(in->arena, levels, feature->level_count, in->error));
    feature->levels = levels;
    for (size_t i = 0; i < feature->level_count; i++) {
        int64_t integer;
        if (offsets.count)
            HBK_TRY(read_text_level(in, &offsets, &values, i, &levels[i]));
        else if (!hbk_listed_integer(&values, i, &integer))
            return damaged(in, "cats");
        else if (!(levels[i] = hbk_arena_format(in->arena, "%" PRId64, integer)))
            return HBK_OUT_OF_MEMORY(in->error);
    }
    return HBK_OK;
}

static hbk_status read_features(const reading *in, json_object *model) {
    size_t count;
    HBK_TRY(read_count(in, in->learner, "learner_model_param.num_feature", "", &count));
    json_object *names = hbk_document_at(in->learner, "feature_names");
    json_object *encodings = hbk_document_at(model, "cats.enc");
    const size_t name_count = hbk_document_count(names);
    if (count > HBK_MOST_FEATURES || (name_count && name_count != count))
        return damaged(in, "num_feature");
    hbk_blueprint_feature *features;
    HBK_TRY(HBK_NEW(in->arena, features, count, in->error));
    in->blueprint->features = features;
    in->blueprint->feature_count = count;
    for (size_t i = 0; i < name_count; i++)
        features[i].name = hbk_document_text(json_object_array_get_idx(names, i), "", NULL);
    for (size_t i = 0; i < HBK_MIN(count, hbk_document_count(encodings)); i++)
        HBK_TRY(read_levels(in, json_object_array_get_idx(encodings, i), &features[i]));
    return HBK_OK;
}

static hbk_status read_splits(const reading *in, json_object *object, size_t count,
                              const hbk_draft_tree *draft) {
    hbk_number_list left, right, feature, threshold, missing_left, cover;
    HBK_TRY(read_list(in, object, "left_children", count, &left));
    HBK_TRY(read_list(in, object, "right_children", count, &right));
    HBK_TRY(read_list(in, object, "split_indices", count, &feature));
    HBK_TRY(read_list(in, object, "split_conditions", count, &threshold));
    HBK_TRY(read_list(in, object, "default_left", count, &missing_left));
    HBK_TRY(read_list(in, object, "sum_hessian", count, &cover));
    for (size_t node = 0; node < count; node++) {
        draft->left[node] = index_at(&left, node);
        draft->right[node] = index_at(&right, node);
        draft->feature[node] = index_at(&feature, node);
        draft->threshold[node] = float_at(&threshold, node);
        draft->missing_left[node] = index_at(&missing_left, node) != 0;
        draft->cover[node] = float_at(&cover, node);
    }
    return HBK_OK;
}

/* A leaf's one value is where its threshold would be. A wider leaf's right child is its place in
 * `leaf_weights`. */
static hbk_status read_leaves(const reading *in, json_object *object, size_t count,
                              const hbk_draft_tree *draft) {
    const size_t width = in->blueprint->leaf_width;
    if (width == 1) {
        memcpy(draft->values, draft->threshold, count * sizeof *draft->values);
        return HBK_OK;
    }
    const hbk_number_list weights = hbk_document_numbers(hbk_document_at(object, "leaf_weights"));
    for (size_t node = 0; node < count; node++) {
        const size_t leaf = (size_t)draft->right[node];
        if (draft->left[node] < 0 && leaf >= weights.count / width)
            return damaged(in, "leaf_weights");
        for (size_t i = 0; draft->left[node] < 0 && i < width; i++)
            draft->values[node * width + i] = float_at(&weights, leaf * width + i);
    }
    return HBK_OK;
}

/* XGBoost sends the codes in a set to the right, so the children change places. */
static hbk_status read_sets(const reading *in, json_object *object, const hbk_draft_tree *draft,
                            hbk_blueprint_tree *tree) {
    const hbk_number_list nodes = hbk_document_numbers(hbk_document_at(object, "categories_nodes"));
    const hbk_number_list listed = hbk_document_numbers(hbk_document_at(object, "categories"));
    hbk_number_list starts, sizes;
    HBK_TRY(read_list(in, object, "categories_segments", nodes.count, &starts));
    HBK_TRY(read_list(in, object, "categories_sizes", nodes.count, &sizes));
    int32_t *codes;
    HBK_TRY(HBK_NEW(in->arena, codes, listed.count, in->error));
    tree->codes = codes;
    tree->code_count = listed.count;
    for (size_t i = 0; i < listed.count; i++)
        codes[i] = index_at(&listed, i);
    for (size_t i = 0; i < nodes.count; i++) {
        const size_t node = (size_t)index_at(&nodes, i);
        if (node >= tree->node_count || draft->set_size[node] >= 0 || index_at(&sizes, i) < 0)
            return damaged(in, "categories_nodes");
        const int32_t left = draft->left[node];
        if (left < 0) /* pruned */
            continue;
        draft->left[node] = draft->right[node] < 0 ? INT32_MAX : draft->right[node];
        draft->right[node] = left;
        draft->missing_left[node] ^= 1;
        draft->set_start[node] = index_at(&starts, i);
        draft->set_size[node] = index_at(&sizes, i);
    }
    return HBK_OK;
}

static hbk_status read_tree(const reading *in, json_object *object, hbk_blueprint_tree *tree) {
    size_t width;
    HBK_TRY(read_count(in, object, "tree_param.size_leaf_vector", "1", &width));
    width = HBK_MAX(width, 1);
    if (tree == in->blueprint->trees && width == in->outputs)
        in->blueprint->leaf_width = width;
    if (width != in->blueprint->leaf_width)
        return HBK_REFUSE(in->error, "trees whose leaves differ in size_leaf_vector");
    if (width > 1 && !hbk_document_at(object, "leaf_weights"))
        return HBK_REFUSE(in->error, "multi_output_tree as XGBoost saved it before 3.2");
    tree->node_count = hbk_document_numbers(hbk_document_at(object, "left_children")).count;
    hbk_draft_tree draft;
    HBK_TRY(hbk_draft_tree_new(tree, width, in->arena, &draft, in->error));
    HBK_TRY(read_splits(in, object, tree->node_count, &draft));
    HBK_TRY(read_leaves(in, object, tree->node_count, &draft));
    return read_sets(in, object, &draft, tree);
}

/* Early stopping keeps the trees of later rounds, which XGBoost's estimators do not use. */
static hbk_status keep_best_rounds(const reading *in, json_object *model, size_t *count) {
    if (!hbk_document_at(in->learner, "attributes.best_iteration"))
        return HBK_OK;
    size_t best, parallel;
    HBK_TRY(read_count(in, in->learner, "attributes.best_iteration", "", &best));
    HBK_TRY(read_count(in, model, "gbtree_model_param.num_parallel_tree", "1", &parallel));
    const hbk_number_list ends = hbk_document_numbers(hbk_document_at(model, "iteration_indptr"));
    if (best + 1 < ends.count)
        *count = HBK_MIN(*count, (size_t)index_at(&ends, best + 1));
    else if (ends.count == 0)
        *count = HBK_MIN(*count, HBK_MIN(*count, (best + 1) * parallel) * in->outputs);
    return HBK_OK;
}

static hbk_status read_trees(const reading *in, json_object *booster, json_object *model) {
    json_object *objects = hbk_document_at(model, "trees");
    size_t count;
    HBK_TRY(read_count(in, model, "gbtree_model_param.num_trees", "", &count));
    if (count != hbk_document_count(objects))
        return damaged(in, "trees");
    hbk_number_list outputs, dart_weights = {0};
    HBK_TRY(read_list(in, model, "tree_info", count, &outputs));
    /* DART was once a booster of its own, and is now a setting of the model. */
    json_object *dart = hbk_document_at(model, "weight_drop") ? model : booster;
    if (hbk_document_at(dart, "weight_drop"))
        HBK_TRY(read_list(in, dart, "weight_drop", count, &dart_weights));
    HBK_TRY(keep_best_rounds(in, model, &count));

    hbk_blueprint_tree *trees;
    HBK_TRY(HBK_NEW(in->arena, trees, count, in->error));
    in->blueprint->trees = trees;
    in->blueprint->tree_count = count;
    for (size_t i = 0; i < count; i++) {
        trees[i].output = (size_t)index_at(&outputs, i);
        trees[i].scale = dart_weights.count ? float_at(&dart_weights, i) : 1;
        const hbk_status status = read_tree(in, json_object_array_get_idx(objects, i), &trees[i]);
        HBK_TRY(hbk_error_in_tree(in->error, status, i));
    }
    return HBK_OK;
}

/* The weights are listed by feature, and the biases come last. XGBoost starts every class of a
 * linear model from the first one's base score. */
static hbk_status read_linear(const reading *in, json_object *model) {
    const size_t features = in->blueprint->feature_count, outputs = in->outputs;
    hbk_number_list weights;
    HBK_TRY(read_list(in, model, "weights", (features + 1) * outputs, &weights));
    double *coefficients, *base;
    HBK_TRY(HBK_NEW(in->arena, coefficients, features * outputs, in->error));
    HBK_TRY(HBK_NEW(in->arena, base, outputs, in->error));
    for (size_t output = 0; output < outputs; output++) {
        for (size_t i = 0; i < features; i++)
            coefficients[output * features + i] = float_at(&weights, i * outputs + output);
        base[output] = in->blueprint->base[0] + float_at(&weights, features * outputs + output);
    }
    in->blueprint->learner = "linear";
    in->blueprint->coefficients = coefficients;
    in->blueprint->base = base;
    return HBK_OK;
}

static hbk_status read_version(reading *in, json_object *root) {
    hbk_number_list version;
    HBK_TRY(read_list(in, root, "version", 3, &version));
    const int32_t major = index_at(&version, 0), minor = index_at(&version, 1);
    in->blueprint->source =
        hbk_arena_format(in->arena, "XGBoost %d.%d.%d", major, minor, index_at(&version, 2));
    if (!in->blueprint->source)
        return HBK_OUT_OF_MEMORY(in->error);
    in->garbles_names = major == 3 && minor < 4;
    if (major < 1 || (major == 1 && minor < 7))
        return HBK_REFUSE(in->error, "a model of %s; load and save it with 1.7 or later",
                          in->blueprint->source);
    return HBK_OK;
}

hbk_status hbk_read_xgboost(json_object *root, hbk_arena *arena, hbk_blueprint *blueprint,
                            hbk_error *error) {
    *blueprint =
        (hbk_blueprint){.learner = "boost", .comparison = HBK_FLOAT_BELOW, .leaf_width = 1};
    reading in = {hbk_document_at(root, "learner"), 1, blueprint, arena, error};
    HBK_TRY(read_version(&in, root));
    size_t classes, targets;
    HBK_TRY(read_count(&in, in.learner, "learner_model_param.num_class", "", &classes));
    HBK_TRY(read_count(&in, in.learner, "learner_model_param.num_target", "1", &targets));
    if (targets > 1)
        return HBK_REFUSE(error, "a model of %zu targets (num_target)", targets);
    in.outputs = HBK_MAX(classes, 1);
    const char *objective = hbk_document_text(in.learner, "objective.name", "");
    HBK_TRY(hbk_blueprint_objective(blueprint, objectives, objective, in.outputs, error));
    HBK_TRY(read_base(&in));

    json_object *booster = hbk_document_at(in.learner, "gradient_booster");
    const char *kind = hbk_document_text(booster, "name", "");
    const bool dart = strcmp(kind, "dart") == 0;
    json_object *model = hbk_document_at(booster, dart ? "gbtree.model" : "model");
    HBK_TRY(read_features(&in, model));
    if (dart || strcmp(kind, "gbtree") == 0)
        return read_trees(&in, booster, model);
    if (strcmp(kind, "gblinear") == 0)
        return read_linear(&in, model);
    return HBK_REFUSE(error, "the booster '%.60s'", kind);
}
