#include "support/grown.h"

#include "base/random.h"
#include "support/check.h"

double cell_value(const hbk_table *table, size_t row, size_t feature) {
    const hbk_column *column = &table->columns[feature];
    if (column->type != HBK_CATEGORY)
        return hbk_number_at(column, row);
    return column->codes[row] < 0 ? (double)NAN : column->codes[row];
}

double true_signal(const hbk_table *table, size_t row) {
    static const double effects[] = {1, -1, 0.5, 0, -1.5, 1, 0, -0.5};
    const double smooth = cell_value(table, row, SMOOTH), gappy = cell_value(table, row, GAPPY);
    return smooth + sin(3 * smooth) + (isnan(gappy) ? -1 : gappy > 5) +
           effects[table->columns[CODED].codes[row] + 1];
}

static void make_column(hbk_job *job, hbk_random *random, size_t rows, size_t feature,
                        hbk_column *column) {
    static const char *const names[] = {"smooth", "gappy", "coded", "many", "a",
                                        "b",      "c",     "d",     "e"};
    static const hbk_dictionary coded = {.count = 7}, many = {.count = 200};
    hbk_error error;
    column->name = names[feature];
    if (feature == CODED || feature == MANY) {
        column->type = HBK_CATEGORY;
        column->levels = feature == CODED ? &coded : &many;
        assert_ok(HBK_NEW(job->arena, column->codes, rows, &error));
        for (size_t row = 0; row < rows; row++)
            column->codes[row] = (int32_t)hbk_random_below(random, column->levels->count + 1) - 1;
        return;
    }
    assert_ok(HBK_NEW(job->arena, column->numbers, rows, &error));
    for (size_t row = 0; row < rows; row++) {
        const double step = (double)hbk_random_below(random, 15);
        column->numbers[row] = feature != GAPPY ? hbk_random_normal(random)
                               : step > 11      ? NAN
                                                : step;
    }
}

hbk_dataset make_training_set(hbk_job *job, hbk_model_task task, size_t rows, uint64_t seed) {
    hbk_error error;
    hbk_random random = hbk_random_stream(seed, "training set", 0);
    hbk_table *table;
    double *targets;
    assert_ok(HBK_NEW(job->arena, table, 1, &error));
    assert_ok(HBK_NEW(job->arena, targets, rows, &error));
    *table = (hbk_table){.rows = rows, .column_count = MADE_FEATURES};
    assert_ok(HBK_NEW(job->arena, table->columns, MADE_FEATURES, &error));
    for (size_t feature = 0; feature < MADE_FEATURES; feature++)
        make_column(job, &random, rows, feature, &table->columns[feature]);
    for (size_t row = 0; row < rows; row++) {
        const double value = true_signal(table, row) + hbk_random_normal(&random);
        targets[row] = task == HBK_REGRESSION ? value
                       : task == HBK_BINARY   ? value > 1
                                              : (value > -1) + (value > 0.5) + (value > 2);
    }
    return (hbk_dataset){table, targets, NULL, task, MADE_CLASSES};
}

hbk_dataset take_rows(hbk_job *job, const hbk_dataset *data, const uint32_t *rows, size_t count) {
    hbk_error error;
    hbk_table *table;
    double *targets;
    assert_ok(HBK_NEW(job->arena, table, 1, &error));
    assert_ok(HBK_NEW(job->arena, targets, count, &error));
    assert_ok(hbk_table_take(data->features, rows, count, job->arena, table, &error));
    for (size_t i = 0; i < count; i++)
        targets[i] = data->targets[rows[i]];
    return (hbk_dataset){table, targets, NULL, data->task, data->class_count};
}

void parse_settings(hbk_job *job, const hbk_option *declared, void *options, const char *settings) {
    hbk_error error;
    hbk_options_reset(declared, options);
    char *rest = hbk_arena_text(job->arena, settings, strlen(settings));
    while (rest && *rest) {
        char *value = strsep(&rest, " ");
        const char *name = strsep(&value, "=");
        assert_ok(
            hbk_options_set(declared, options, &(hbk_argument){name, value}, job->arena, &error));
    }
}

hbk_forest grow_forest(hbk_job *job, const hbk_dataset *data, const char *settings) {
    hbk_error error;
    hbk_forest_options options = {.out_of_bag = true};
    hbk_forest forest;
    parse_settings(job, hbk_forest_options_declared, &options, settings);
    assert_ok(hbk_grow_forest(job, data, &options, &forest, &error));
    return forest;
}

hbk_boosted boost(hbk_job *job, const hbk_dataset *data, const char *settings,
                  const hbk_boost_extras *extras) {
    hbk_error error;
    hbk_boost_options options;
    hbk_boosted boosted;
    parse_settings(job, hbk_boost_options_declared, &options, settings);
    assert_ok(hbk_boost(job, data, &options, extras, &boosted, &error));
    return boosted;
}

double walk_trees(const hbk_trees *trees, const hbk_table *table, size_t row, size_t output) {
    double sum = 0;
    for (const hbk_tree *tree = trees->trees; tree < trees->trees + trees->count; tree++) {
        const hbk_node *root = trees->nodes + tree->root, *node = root;
        while (!(node->flags & HBK_NODE_LEAF))
            node = root + node->left +
                   !hbk_goes_left(trees, node, cell_value(table, row, node->feature));
        if (trees->leaf_width > 1)
            sum += trees->leaf_values[node->values + output];
        else if (tree->output == output)
            sum += node->value;
    }
    return sum;
}
