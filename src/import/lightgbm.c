/* LightGBM's text model: a header, then a section for each tree, all of `key=value` lines; then
 * its parameters and, if it was trained from Python, a last line of pandas's categories. */
#include "import/formats.h"

#include "base/number.h"
#include "import/pandas_levels.h"

#include <math.h>
#include <stdio.h>

/* The bits of `decision_type`. */
enum {
    SPLITS_ON_SET = 1,
    DEFAULT_LEFT = 2,
    MISSING_TYPE = 12,
    MISSING_NONE = 0,
    MISSING_ZERO = 4,
};

/* LightGBM takes any value within this of 0 as 0. */
#define NEAR_ZERO ((double)1e-35F)

static const hbk_foreign_objective objectives[] = {
    {"binary", "binary", "logistic"},
    {"cross_entropy", "binary", "logistic"},
    {"multiclass", "multiclass", "softmax"},
    {"regression", "regression", "identity"},
    {"regression_l1", "regression", "identity"},
    {"huber", "regression", "identity"},
    {"fair", "regression", "identity"},
    {"quantile", "regression", "identity"},
    {"mape", "regression", "identity"},
    {"lambdarank", "regression", "identity"},
    {"rank_xendcg", "regression", "identity"},
    {"custom", "regression", "identity"},
    {"poisson", "regression", "exp"},
    {"gamma", "regression", "exp"},
    {"tweedie", "regression", "exp"},
    {0},
};

typedef struct reading {
    hbk_text section;
    hbk_blueprint *blueprint;
    hbk_blueprint_feature *features;
    bool *zero_is_a_value; /* for each feature: some split has said so */
    hbk_arena *arena;
    hbk_arena scratch; /* for one section */
    hbk_error *error;
} reading;

static hbk_status damaged(const reading *in, const char *key) {
    return HBK_FAIL(in->error, HBK_BAD_DATA, "'%s' is missing or damaged", key);
}

static const char *find(hbk_text text, const char *sought) {
    return memmem(text.bytes, text.length, sought, strlen(sought));
}

/* The rest of the line that starts with `key` and `sign`; NULL bytes if there is none. */
static hbk_text line_after(hbk_text text, const char *key, const char *sign) {
    char start[32];
    const int length = snprintf(start, sizeof start, "\n%s%s", key, sign);
    const char *at = find(text, start), *end = text.bytes + text.length;
    if (!at)
        return (hbk_text){0};
    at += length;
    const char *line_end = memchr(at, '\n', (size_t)(end - at));
    end = line_end ? line_end : end;
    return (hbk_text){at, (size_t)(end - at) - (end > at && end[-1] == '\r')};
}

static hbk_text next_word(hbk_text *line) {
    const char *space = line->length ? memchr(line->bytes, ' ', line->length) : NULL;
    const hbk_text word = {line->bytes, space ? (size_t)(space - line->bytes) : line->length};
    *line = space ? (hbk_text){space + 1, line->length - word.length - 1} : (hbk_text){"", 0};
    return word;
}

static bool is_number(hbk_text word, double *number) {
    return word.length > 0 && hbk_scan_number(word.bytes, word.bytes + word.length, number) ==
                                  word.bytes + word.length;
}

static hbk_status read_numbers(reading *in, const char *key, size_t count, double **numbers) {
    hbk_text line = line_after(in->section, key, "=");
    if (count > line.length)
        return damaged(in, key);
    HBK_TRY(HBK_NEW(&in->scratch, *numbers, count, in->error));
    for (size_t i = 0; i < count; i++) {
        const hbk_text word = next_word(&line);
        if (hbk_text_is(word, "inf") || hbk_text_is(word, "-inf"))
            (*numbers)[i] = word.length == 3 ? INFINITY : -INFINITY;
        else if (!is_number(word, &(*numbers)[i]))
            return damaged(in, key);
    }
    return line.length == 0 ? HBK_OK : damaged(in, key);
}

/* Nothing that is counted takes less than a byte, so the file's size bounds what is allocated. */
static hbk_status read_count(reading *in, const char *key, size_t *count) {
    double *number;
    HBK_TRY(read_numbers(in, key, 1, &number));
    *count = (size_t)hbk_index_from(*number);
    return *count < INT32_MAX / 2 ? HBK_OK : damaged(in, key);
}

/* Such as "binary sigmoid:1". A model that was fitted to the user's own objective has no line. */
static hbk_status read_objective(reading *in, size_t outputs) {
    hbk_text line = line_after(in->section, "objective", "=");
    const hbk_text first = line.bytes ? next_word(&line) : hbk_text_of("custom");
    char name[64];
    snprintf(name, sizeof name, "%.*s", HBK_QUOTE(first));
    HBK_TRY(hbk_blueprint_objective(in->blueprint, objectives, name, outputs, in->error));
    while (line.length) {
        const hbk_text word = next_word(&line);
        const size_t key = strlen("sigmoid:");
        if (hbk_text_is(word, "sqrt"))
            return HBK_REFUSE(in->error, "a model that was trained with reg_sqrt");
        if (find(word, "sigmoid:") == word.bytes &&
            !is_number((hbk_text){word.bytes + key, word.length - key}, &in->blueprint->link_scale))
            return damaged(in, "objective");
    }
    return HBK_OK;
}

static hbk_status read_features(reading *in) {
    size_t last;
    HBK_TRY(read_count(in, "max_feature_idx", &last));
    hbk_text line = line_after(in->section, "feature_names", "=");
    if (last >= line.length)
        return damaged(in, "feature_names");
    HBK_TRY(HBK_NEW(in->arena, in->features, last + 1, in->error));
    HBK_TRY(HBK_NEW(in->arena, in->zero_is_a_value, last + 1, in->error));
    in->blueprint->features = in->features;
    in->blueprint->feature_count = last + 1;
    for (size_t i = 0; i <= last; i++) {
        const hbk_text name = next_word(&line);
        char unnamed[32];
        snprintf(unnamed, sizeof unnamed, "Column_%zu", i);
        if (name.length == 0)
            return damaged(in, "feature_names");
        if (!hbk_text_is(name, unnamed) &&
            !(in->features[i].name = hbk_arena_text(in->arena, name.bytes, name.length)))
            return HBK_OUT_OF_MEMORY(in->error);
    }
    return line.length == 0 ? HBK_OK : damaged(in, "feature_names");
}

/* The sets are bitmaps of 32-bit words. `*starts` says where each set's codes start. */
static hbk_status read_sets(reading *in, size_t count, hbk_blueprint_tree *tree, int32_t **starts) {
    double *bounds, *words;
    HBK_TRY(read_numbers(in, "cat_boundaries", count + 1, &bounds));
    const size_t word_count = (size_t)hbk_index_from(bounds[count]);
    HBK_TRY(read_numbers(in, "cat_threshold", word_count, &words));
    HBK_TRY(HBK_NEW(&in->scratch, *starts, count + 1, in->error));
    int32_t *codes = NULL;
    size_t capacity = 0;
    for (size_t set = 0; set < count; set++) {
        const size_t first = (size_t)hbk_index_from(bounds[set]);
        const size_t end = (size_t)hbk_index_from(bounds[set + 1]);
        if (first > end || end > word_count || word_count > INT32_MAX / 32)
            return damaged(in, "cat_boundaries");
        for (size_t word = first; word < end; word++) {
            if (!(words[word] >= 0 && words[word] <= UINT32_MAX))
                return damaged(in, "cat_threshold");
            HBK_TRY(HBK_RESERVE(in->arena, codes, capacity, tree->code_count + 32, in->error));
            for (uint32_t bits = (uint32_t)words[word]; bits; bits &= bits - 1)
                codes[tree->code_count++] = (int32_t)(word - first) * 32 + __builtin_ctz(bits);
        }
        (*starts)[set + 1] = (int32_t)tree->code_count;
    }
    tree->codes = codes;
    return HBK_OK;
}

static hbk_status set_number_split(reading *in, int decision, double threshold, size_t node,
                                   const hbk_draft_tree *draft) {
    const int missing = decision & MISSING_TYPE;
    if (threshold >= -NEAR_ZERO && threshold <= NEAR_ZERO)
        threshold = threshold < 0 ? nextafter(-NEAR_ZERO, -1) : NEAR_ZERO;
    draft->threshold[node] = threshold;
    /* Where training met no missing value, LightGBM takes one as 0. */
    draft->missing_left[node] = missing == MISSING_NONE ? threshold >= 0 : decision & DEFAULT_LEFT;

    const size_t feature = (size_t)draft->feature[node];
    if (feature >= in->blueprint->feature_count)
        return damaged(in, "split_feature");
    if (missing == MISSING_ZERO)
        in->features[feature].zero_is_missing = true;
    else if (missing != MISSING_NONE) /* under which 0 and a missing value go the same way */
        in->zero_is_a_value[feature] = true;
    if (in->features[feature].zero_is_missing && in->zero_is_a_value[feature])
        return HBK_REFUSE(in->error, "a feature whose splits differ in zero_as_missing");
    return HBK_OK;
}

/* Splits come first and leaves after them; a child below 0 is the complement of a leaf's index. */
static int32_t node_of_child(double child, size_t splits) {
    const int64_t index = hbk_index_from(child);
    if (index >= 0)
        return (size_t)index < splits ? (int32_t)index : INT32_MAX;
    return (int32_t)HBK_MIN((int64_t)splits + ~index, INT32_MAX);
}

static hbk_status read_splits(reading *in, size_t splits, const hbk_draft_tree *draft,
                              hbk_blueprint_tree *tree) {
    double *left, *right, *feature, *threshold, *decision, *cover;
    HBK_TRY(read_numbers(in, "left_child", splits, &left));
    HBK_TRY(read_numbers(in, "right_child", splits, &right));
    HBK_TRY(read_numbers(in, "split_feature", splits, &feature));
    HBK_TRY(read_numbers(in, "threshold", splits, &threshold));
    HBK_TRY(read_numbers(in, "decision_type", splits, &decision));
    HBK_TRY(read_numbers(in, "internal_count", splits, &cover));
    size_t set_count;
    int32_t *set_starts = NULL;
    HBK_TRY(read_count(in, "num_cat", &set_count));
    if (set_count)
        HBK_TRY(read_sets(in, set_count, tree, &set_starts));
    for (size_t node = 0; node < splits; node++) {
        draft->left[node] = node_of_child(left[node], splits);
        draft->right[node] = node_of_child(right[node], splits);
        draft->feature[node] = hbk_index_from(feature[node]);
        draft->cover[node] = cover[node];
        const int bits = hbk_index_from(decision[node]);
        const size_t set = (size_t)hbk_index_from(threshold[node]);
        if (!(bits & SPLITS_ON_SET)) {
            HBK_TRY(set_number_split(in, bits, threshold[node], node, draft));
        } else if (set < set_count) { /* a missing value is in no set, so it goes right */
            draft->set_start[node] = set_starts[set];
            draft->set_size[node] = set_starts[set + 1] - set_starts[set];
        } else {
            return damaged(in, "threshold");
        }
    }
    return HBK_OK;
}

static hbk_status read_tree(reading *in, hbk_blueprint_tree *tree) {
    if (hbk_text_is(line_after(in->section, "is_linear", "="), "1"))
        return HBK_REFUSE(in->error, "leaves that are linear models (linear_tree)");
    size_t leaves;
    double *values, *covers;
    HBK_TRY(read_count(in, "num_leaves", &leaves));
    if (leaves == 0)
        return damaged(in, "num_leaves");
    HBK_TRY(read_numbers(in, "leaf_value", leaves, &values));
    const size_t splits = leaves - 1;
    tree->node_count = splits + leaves;
    hbk_draft_tree draft;
    HBK_TRY(hbk_draft_tree_new(tree, 1, in->arena, &draft, in->error));
    memcpy(draft.values + splits, values, leaves * sizeof *values);
    draft.cover[0] = 1;
    if (splits == 0)
        return HBK_OK;
    HBK_TRY(read_numbers(in, "leaf_count", leaves, &covers));
    memcpy(draft.cover + splits, covers, leaves * sizeof *covers);
    return read_splits(in, splits, &draft, tree);
}

/* `text` runs from the first tree to the end of the last. */
static hbk_status read_trees(reading *in, hbk_text text, size_t outputs, bool averaged) {
    hbk_blueprint_tree *trees = NULL;
    size_t count = 0, capacity = 0;
    for (const char *at = text.bytes, *end = at + text.length; at < end; count++) {
        const char *next = find((hbk_text){at + 1, (size_t)(end - at - 1)}, "\nTree=");
        in->section = (hbk_text){at, (size_t)((next ? next : end) - at)};
        at += in->section.length;
        hbk_arena_free(&in->scratch);
        size_t number;
        HBK_TRY(read_count(in, "Tree", &number));
        if (number != count)
            return HBK_FAIL(in->error, HBK_BAD_DATA, "tree %zu is missing", count);
        HBK_TRY(HBK_RESERVE(in->arena, trees, capacity, count + 1, in->error));
        trees[count] = (hbk_blueprint_tree){.output = count % outputs};
        HBK_TRY(hbk_error_in_tree(in->error, read_tree(in, &trees[count]), count));
    }
    for (size_t i = 0; i < count; i++)
        trees[i].scale = averaged ? (double)outputs / (double)count : 1;
    in->blueprint->learner = averaged ? "forest" : "boost";
    in->blueprint->trees = trees;
    in->blueprint->tree_count = count;
    return HBK_OK;
}

/* A range in brackets for a number, the codes with colons between for a category, or "none". */
static hbk_seen_values seen_values(hbk_text info) {
    hbk_seen_values seen = {.unused = hbk_text_is(info, "none"), .whole = true};
    seen.category = !seen.unused && (info.length == 0 || info.bytes[0] != '[');
    for (const char *at = info.bytes, *end = at + info.length; at < end; at++) {
        double value;
        const char *after = hbk_scan_number(at, end, &value);
        if (after == at)
            continue;
        seen.greatest = fmax(seen.greatest, value);
        seen.whole &= value == floor(value) && (seen.category || value >= 0);
        at = after - 1;
    }
    return seen;
}

static hbk_status read_levels(reading *in, hbk_text header, hbk_text trailer) {
    const hbk_text lists = line_after(trailer, "pandas_categorical", ":");
    if (lists.length == 0 || hbk_text_is(lists, "null"))
        return HBK_OK;
    const size_t count = in->blueprint->feature_count;
    hbk_seen_values *seen;
    HBK_TRY(HBK_NEW(&in->scratch, seen, count, in->error));
    hbk_text infos = line_after(header, "feature_infos", "=");
    for (size_t i = 0; i < count; i++) {
        if (infos.length == 0)
            return damaged(in, "feature_infos");
        seen[i] = seen_values(next_word(&infos));
    }
    /* From 4.0 on, this also names the categories that no split could use. */
    const hbk_text declared = line_after(trailer, "[categorical_feature", ": ");
    for (size_t at = 0; at < declared.length; at++) {
        double index;
        const char *start = declared.bytes + at;
        const char *after = hbk_scan_number(start, declared.bytes + declared.length, &index);
        if (after == start || (size_t)hbk_index_from(index) >= count)
            break;
        seen[(size_t)index].category = true;
        at += (size_t)(after - start);
    }
    return hbk_assign_pandas_levels(lists, seen, in->features, count, in->arena, in->error);
}

static hbk_status read_model(reading *in, hbk_text bytes) {
    const char *trees_end = find(bytes, "\nend of trees");
    if (!trees_end)
        return HBK_FAIL(in->error, HBK_BAD_DATA, "it is cut short: there is no 'end of trees'");
    const hbk_text body = {bytes.bytes, (size_t)(trees_end - bytes.bytes)};
    const hbk_text trailer = {trees_end, bytes.length - body.length};
    if (!find(trailer, "\nend of parameters"))
        return HBK_FAIL(in->error, HBK_BAD_DATA,
                        "it is cut short: there is no 'end of parameters'");
    const char *first_tree = find(body, "\nTree=");
    const hbk_text header = {bytes.bytes,
                             first_tree ? (size_t)(first_tree - bytes.bytes) : body.length};
    in->section = header;

    const hbk_text version = line_after(header, "version", "=");
    if (!hbk_text_is(version, "v2") && !hbk_text_is(version, "v3") && !hbk_text_is(version, "v4"))
        return HBK_REFUSE(in->error, "a LightGBM model that is not of format v2, v3 or v4");
    size_t outputs;
    HBK_TRY(read_count(in, "num_tree_per_iteration", &outputs));
    HBK_TRY(read_objective(in, outputs));
    double *base; /* LightGBM adds its own to the first trees */
    HBK_TRY(HBK_NEW(in->arena, base, outputs, in->error));
    in->blueprint->base = base;
    HBK_TRY(read_features(in));
    const hbk_text trees = {header.bytes + header.length, body.length - header.length};
    HBK_TRY(read_trees(in, trees, outputs, find(header, "\naverage_output")));
    return read_levels(in, header, trailer);
}

hbk_status hbk_read_lightgbm(hbk_text bytes, hbk_arena *arena, hbk_blueprint *blueprint,
                             hbk_error *error) {
    *blueprint =
        (hbk_blueprint){.source = "LightGBM", .comparison = HBK_DOUBLE_AT_MOST, .leaf_width = 1};
    reading in = {.blueprint = blueprint, .arena = arena, .error = error};
    const hbk_status status = read_model(&in, bytes);
    hbk_arena_free(&in.scratch);
    return status;
}
