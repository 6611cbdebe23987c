#include "import/formats.h"

#include "base/task.h"

#include <stdio.h>

hbk_status hbk_blueprint_objective(hbk_blueprint *blueprint, const hbk_foreign_objective *known,
                                   const char *name, size_t outputs, hbk_error *error) {
    while (known->name && strcmp(known->name, name) != 0)
        known++;
    if (!known->name)
        return HBK_REFUSE(error, "the objective '%.60s' of %s", name, blueprint->source);
    const bool multiclass = strcmp(known->task, hbk_task_name(HBK_MULTICLASS)) == 0;
    if (multiclass ? outputs < 2 || outputs > HBK_MOST_CLASSES : outputs != 1)
        return HBK_REFUSE(error, "%zu outputs a row under the objective '%s'", outputs, name);
    blueprint->task = known->task;
    blueprint->link = known->link;
    blueprint->link_scale = 1;
    blueprint->class_count = multiclass                                            ? outputs
                             : strcmp(known->task, hbk_task_name(HBK_BINARY)) == 0 ? 2
                                                                                   : 0;
    return HBK_OK;
}

hbk_status hbk_draft_tree_new(hbk_blueprint_tree *tree, size_t leaf_width, hbk_arena *arena,
                              hbk_draft_tree *draft, hbk_error *error) {
    const size_t count = tree->node_count;
    HBK_TRY(HBK_NEW(arena, draft->left, count, error));
    HBK_TRY(HBK_NEW(arena, draft->right, count, error));
    HBK_TRY(HBK_NEW(arena, draft->feature, count, error));
    HBK_TRY(HBK_NEW(arena, draft->set_start, count, error));
    HBK_TRY(HBK_NEW(arena, draft->set_size, count, error));
    HBK_TRY(HBK_NEW(arena, draft->threshold, count, error));
    HBK_TRY(HBK_NEW(arena, draft->cover, count, error));
    HBK_TRY(HBK_NEW(arena, draft->values, count * leaf_width, error));
    HBK_TRY(HBK_NEW(arena, draft->missing_left, count, error));
    for (size_t node = 0; node < count; node++)
        draft->left[node] = draft->set_size[node] = -1;
    tree->left = draft->left;
    tree->right = draft->right;
    tree->feature = draft->feature;
    tree->set_start = draft->set_start;
    tree->set_size = draft->set_size;
    tree->threshold = draft->threshold;
    tree->cover = draft->cover;
    tree->values = draft->values;
    tree->missing_left = draft->missing_left;
    return HBK_OK;
}

hbk_status hbk_error_in_tree(hbk_error *error, hbk_status status, size_t tree) {
    char place[32];
    snprintf(place, sizeof place, "tree %zu", tree);
    return hbk_error_within(error, status, place);
}
