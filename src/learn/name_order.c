#include "learn/name_order.h"

#include <stdlib.h>

typedef struct named {
    hbk_text name;
    uint32_t column;
} named;

static int compare_names(const void *left, const void *right) {
    const named *a = left, *b = right;
    if (a->name.length != b->name.length)
        return a->name.length < b->name.length ? -1 : 1;
    const int order = memcmp(a->name.bytes, b->name.bytes, a->name.length);
    return order ? order : (a->column > b->column) - (a->column < b->column);
}

hbk_status hbk_order_by_name(const hbk_table *features, hbk_arena *arena, uint32_t **order,
                             hbk_error *error) {
    named *names;
    HBK_TRY(HBK_NEW(arena, names, features->column_count, error));
    HBK_TRY(HBK_NEW(arena, *order, features->column_count, error));
    for (uint32_t i = 0; i < features->column_count; i++)
        names[i] = (named){hbk_text_of(features->columns[i].name), i};
    qsort(names, features->column_count, sizeof *names, compare_names);
    for (size_t i = 0; i < features->column_count; i++)
        (*order)[i] = names[i].column;
    return HBK_OK;
}

hbk_status hbk_dataset_in_order(const hbk_dataset *data, const uint32_t *order, hbk_arena *arena,
                                hbk_dataset *ordered, hbk_error *error) {
    hbk_table *table;
    HBK_TRY(HBK_NEW(arena, table, 1, error));
    *table = *data->features;
    HBK_TRY(HBK_NEW(arena, table->columns, table->column_count, error));
    for (size_t i = 0; i < table->column_count; i++)
        table->columns[i] = data->features->columns[order[i]];
    *ordered = *data;
    ordered->features = table;
    return HBK_OK;
}

hbk_status hbk_restore_order(const uint32_t *order, size_t count, hbk_arena *arena, hbk_fit *fit,
                             hbk_error *error) {
    double *importance;
    HBK_TRY(HBK_NEW(arena, importance, count, error));
    for (size_t i = 0; i < count; i++)
        importance[order[i]] = fit->importance[i];
    fit->importance = importance;
    hbk_node *nodes = (hbk_node *)fit->predictor.trees.nodes; /* the fit's own */
    for (size_t i = 0; i < fit->predictor.trees.node_count; i++)
        if (!(nodes[i].flags & HBK_NODE_LEAF))
            nodes[i].feature = order[nodes[i].feature];
    return HBK_OK;
}
