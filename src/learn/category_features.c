/* A category's features: its commonest levels; and where there are many, each level's mean label,
 * shrunk toward the overall mean (Micci-Barreca 2001), and its share of the rows. */
#include "learn/lesson.h"

#include <stdlib.h>

enum {
    MOST_CLASSES_WITH_STATISTICS = 32
};

typedef struct level_weight {
    hbk_text level;
    double weight;
} level_weight;

static int commonest_first(const void *first, const void *second) {
    const level_weight *a = first, *b = second;
    if (a->weight != b->weight)
        return a->weight < b->weight ? 1 : -1;
    const int order =
        memcmp(a->level.bytes, b->level.bytes, HBK_MIN(a->level.length, b->level.length));
    return order ? order
                 : (a->level.length > b->level.length) - (a->level.length < b->level.length);
}

/* Codes depend on neither the order of the rows nor on those of weight 0. `shares` has one more
 * entry than there are levels. */
static hbk_status learn_levels(hbk_lesson *lesson, const hbk_column *column, hbk_input *input,
                               double **shares, hbk_error *error) {
    hbk_arena *arena = lesson->job->arena;
    const size_t count = column->levels->count;
    level_weight *order;
    hbk_dictionary *levels;
    HBK_TRY(HBK_NEW(&lesson->scratch, order, count, error));
    HBK_TRY(HBK_NEW(arena, levels, 1, error));
    HBK_TRY(HBK_NEW(arena, *shares, count + 1, error));
    double total = 0;
    for (size_t i = 0; i < lesson->row_count; i++) {
        const int32_t code = column->codes[lesson->rows[i]];
        const double weight = hbk_weight_at(lesson->raw, lesson->rows[i]);
        total += weight;
        if (code >= 0)
            order[code].weight += weight;
    }
    for (size_t code = 0; code < count; code++)
        order[code].level = hbk_dictionary_level(column->levels, (int32_t)code);
    qsort(order, count, sizeof *order, commonest_first);
    for (size_t i = 0; i < count && order[i].weight > 0; i++) {
        int32_t code;
        HBK_TRY(hbk_dictionary_add(levels, arena, order[i].level, &code, error));
        (*shares)[code] = order[i].weight / total;
    }
    input->levels = levels;
    return HBK_OK;
}

typedef struct tally {
    double weight, sum;
} tally;

/* For each level, a tally for each inner fold and then one for all; the last level is all rows. */
typedef struct tallies {
    tally (*levels)[HBK_INNER_FOLDS + 1];
    size_t count;
    double prior_weight;
} tallies;

static double target_of(const hbk_dataset *raw, size_t row, size_t output) {
    return raw->task == HBK_MULTICLASS ? raw->targets[row] == (double)output : raw->targets[row];
}

static void add_to(tally *folds, size_t fold, double weight, double target) {
    const size_t both[] = {fold, HBK_INNER_FOLDS};
    for (size_t i = 0; i < HBK_COUNT(both); i++) {
        folds[both[i]].weight += weight;
        folds[both[i]].sum += weight * target;
    }
}

/* The variance within levels over that between them, by a one-way analysis of variance: the number
 * of rows at which a level's own mean deserves half the say. */
static double prior_rows(const hbk_lesson *lesson, const int32_t *codes, size_t output,
                         const tallies *all) {
    const tally whole = all->levels[all->count][HBK_INNER_FOLDS];
    const double mean = whole.sum / whole.weight, rows = (double)lesson->row_count;
    double total = 0, between = 0, concentration = 0;
    for (size_t i = 0; i < lesson->row_count; i++) {
        const size_t row = lesson->rows[i];
        const double gap = target_of(lesson->raw, row, output) - mean;
        total += codes[row] < 0 ? 0 : hbk_weight_at(lesson->raw, row) * gap * gap;
    }
    for (size_t code = 0; code < all->count; code++) {
        const tally own = all->levels[code][HBK_INNER_FOLDS];
        const double gap = own.sum / own.weight - mean;
        between += own.weight * gap * gap;
        concentration += own.weight / whole.weight * own.weight / whole.weight;
    }
    const double levels = (double)all->count, within = (total - between) / fmax(rows - levels, 1);
    const double spread = (between - (levels - 1) * within) / (rows * (1 - concentration));
    return spread > 0 ? fmin(fmax(within / spread, 2), 100) : 100;
}

/* Leaves out one fold, or with HBK_INNER_FOLDS none. The overall mean is the same for every fold,
 * or else rare levels would tell a tree which fold a row is in. */
static double statistic(const tallies *all, size_t code, size_t without) {
    const tally whole = all->levels[all->count][HBK_INNER_FOLDS];
    tally own = all->levels[code][HBK_INNER_FOLDS];
    if (without < HBK_INNER_FOLDS) {
        own.weight -= all->levels[code][without].weight;
        own.sum -= all->levels[code][without].sum;
    }
    const double mean = whole.sum / whole.weight;
    return mean + (own.sum - own.weight * mean) / (own.weight + all->prior_weight);
}

static hbk_status count_output(hbk_lesson *lesson, const hbk_column *coded, hbk_feature *feature,
                               tallies *all, hbk_error *error) {
    double *values;
    *all = (tallies){.count = coded->levels->count};
    HBK_TRY(HBK_NEW(&lesson->scratch, all->levels, all->count + 1, error));
    HBK_TRY(HBK_NEW(lesson->job->arena, values, all->count + 1, error));
    for (size_t i = 0; i < lesson->row_count; i++) {
        const size_t row = lesson->rows[i];
        const double weight = hbk_weight_at(lesson->raw, row);
        const double target = target_of(lesson->raw, row, feature->index);
        add_to(all->levels[all->count], lesson->folds[i], weight, target);
        if (coded->codes[row] >= 0)
            add_to(all->levels[coded->codes[row]], lesson->folds[i], weight, target);
    }
    const tally whole = all->levels[all->count][HBK_INNER_FOLDS];
    all->prior_weight = prior_rows(lesson, coded->codes, feature->index, all) * whole.weight /
                        (double)lesson->row_count;
    for (size_t code = 0; code < all->count; code++)
        values[code] = statistic(all, code, HBK_INNER_FOLDS);
    values[all->count] = whole.sum / whole.weight;
    feature->values = values;
    return HBK_OK;
}

static hbk_status learn_statistics(hbk_lesson *lesson, const hbk_column *coded, hbk_error *error) {
    const size_t outputs = hbk_dataset_outputs(lesson->raw), first = lesson->feature_count;
    tallies *all;
    HBK_TRY(HBK_NEW(&lesson->scratch, all, outputs, error));
    HBK_TRY(hbk_lesson_fold(lesson, error));
    HBK_TRY(hbk_lesson_add_outputs(lesson, HBK_FEATURE_LEVEL_VALUE, "mean label", error));
    for (size_t k = 0; k < outputs; k++)
        HBK_TRY(count_output(lesson, coded, &lesson->features[first + k], &all[k], error));
    HBK_TRY(hbk_lesson_apply(lesson, coded, error));
    for (size_t k = 0; k < outputs; k++) {
        for (size_t i = 0; i < lesson->row_count; i++) {
            const size_t row = lesson->rows[i];
            if (coded->codes[row] >= 0)
                lesson->columns[first + k].numbers[row] =
                    statistic(&all[k], (size_t)coded->codes[row], lesson->folds[i]);
        }
    }
    return HBK_OK;
}

hbk_status hbk_learn_category(hbk_lesson *lesson, const hbk_column *column, hbk_error *error) {
    hbk_input *input = &lesson->inputs[lesson->input_count - 1];
    double *shares;
    HBK_TRY(learn_levels(lesson, column, input, &shares, error));
    hbk_column coded = *column;
    HBK_TRY(
        hbk_recode(input->levels, lesson->raw->features->rows, lesson->job->arena, &coded, error));

    const size_t count = input->levels->count;
    const size_t kept = HBK_MIN(count, (size_t)lesson->options->most_levels);
    const hbk_feature levels = {.kind = HBK_FEATURE_CATEGORY, .level_count = (uint32_t)kept};
    HBK_TRY(hbk_lesson_add(lesson, levels, NULL, NULL, error));
    if (kept < count)
        HBK_TRY(hbk_lesson_add(lesson,
                               (hbk_feature){.kind = HBK_FEATURE_LEVEL_SHARE, .values = shares},
                               "share of rows", NULL, error));
    if (count > (size_t)lesson->options->statistic_levels &&
        hbk_dataset_outputs(lesson->raw) <= MOST_CLASSES_WITH_STATISTICS)
        return learn_statistics(lesson, &coded, error);
    return hbk_lesson_apply(lesson, &coded, error);
}
