#include "import/pandas_levels.h"

enum {
    MOST_CELLS = 1 << 26
};

/* The best way to give the lists from some list on to the features from some feature on. */
typedef struct way {
    int64_t fit;
    uint8_t count; /* of ways that fit so well: 0, 1, or 2 for more */
    bool takes;    /* the first feature takes the first list */
} way;

/* How well a list of `levels` explains what a feature held; 0 if it cannot be that feature's. */
static int64_t fit_of(const hbk_seen_values *seen, size_t levels) {
    if (!seen->whole || (!seen->unused && seen->greatest >= (double)levels))
        return 0;
    /* That LightGBM took it as a category outweighs any number of exact counts. */
    const bool exact = seen->unused || seen->greatest + 1 == (double)levels;
    return (seen->category ? (int64_t)MOST_CELLS : 1) + exact;
}

static way better_of(way passed, way taken, int64_t fit) {
    passed.takes = false;
    if (fit == 0 || taken.count == 0)
        return passed;
    taken = (way){taken.fit + fit, taken.count, true};
    if (passed.count && passed.fit == taken.fit)
        taken.count = 2;
    return passed.count && passed.fit > taken.fit ? passed : taken;
}

static hbk_status copy_levels(json_object *list, hbk_blueprint_feature *feature, hbk_arena *arena,
                              hbk_error *error) {
    const char **levels;
    feature->level_count = hbk_document_count(list);
    HBK_TRY(HBK_NEW(arena, levels, feature->level_count, error));
    feature->levels = levels;
    for (size_t i = 0; i < feature->level_count; i++) {
        const char *text = json_object_get_string(json_object_array_get_idx(list, i));
        if (!(levels[i] = hbk_arena_format(arena, "%s", text ? text : "")))
            return HBK_OUT_OF_MEMORY(error);
    }
    return HBK_OK;
}

static hbk_status assign(json_object *lists, const hbk_seen_values *seen,
                         hbk_blueprint_feature *features, size_t count, hbk_arena *arena,
                         hbk_error *error) {
    const size_t list_count = hbk_document_count(lists);
    if (list_count > count || (list_count + 1) * (count - list_count + 2) > MOST_CELLS)
        return HBK_FAIL(error, HBK_BAD_DATA, "it has too many lists for %zu features", count);

    /* Indexed by the lists given out, then by the features passed over. */
    const size_t width = count - list_count + 2;
    way *ways;
    HBK_TRY(HBK_NEW(arena, ways, (list_count + 1) * width, error));
    for (size_t passed = 0; passed + 1 < width; passed++)
        ways[list_count * width + passed].count = 1;
    for (size_t list = list_count; list-- > 0;) {
        const size_t levels = hbk_document_count(json_object_array_get_idx(lists, list));
        for (size_t passed = width - 1; passed-- > 0;) {
            way *here = &ways[list * width + passed];
            *here = better_of(here[1], here[width], fit_of(&seen[list + passed], levels));
        }
    }
    if (ways[0].count != 1)
        return HBK_REFUSE(error, "categories whose columns the file does not tell; train with "
                                 "every categorical column unordered, or on their codes");
    for (size_t list = 0, passed = 0; list < list_count; list++) {
        while (!ways[list * width + passed].takes)
            passed++;
        HBK_TRY(copy_levels(json_object_array_get_idx(lists, list), &features[list + passed], arena,
                            error));
    }
    return HBK_OK;
}

hbk_status hbk_assign_pandas_levels(hbk_text lists, const hbk_seen_values *seen,
                                    hbk_blueprint_feature *features, size_t count, hbk_arena *arena,
                                    hbk_error *error) {
    json_object *root = NULL;
    hbk_status status = hbk_json_parse(lists, &root, error);
    if (status == HBK_OK)
        status = assign(root, seen, features, count, arena, error);
    json_object_put(root);
    return hbk_error_within(error, status, "pandas_categorical");
}
