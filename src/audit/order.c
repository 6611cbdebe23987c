#include "audit/leakage.h"

#include <math.h>

static const double LEAST_LIKENESS = 0.15, LEAST_STANDARD_ERRORS = 5;

typedef struct neighbours {
    double agreeing, by_chance; /* shares of the pairs of rows that are next to each other */
    bool alike;                 /* by far more than chance */
    bool sorted;                /* by the label */
} neighbours;

/* A value counts as one of two classes, by its side of the median. Rows of one declared group may
 * well be alike, and are not compared. */
static hbk_status compare_neighbours(const hbk_survey *survey, hbk_arena *arena, neighbours *found,
                                     hbk_error *error) {
    const hbk_dataset *data = &survey->subject.data;
    const uint64_t *groups = survey->subject.groups;
    const size_t classes = survey->probe.classes ? survey->probe.classes : 2;
    size_t *counts, last = SIZE_MAX, last_class = 0, pairs = 0, same = 0, rises = 0, falls = 0;
    HBK_TRY(HBK_NEW(arena, counts, classes, error));
    for (size_t row = 0; row < data->features->rows; row++) {
        if (hbk_weight_at(data, row) == 0)
            continue;
        const double target = data->targets[row];
        const size_t class = survey->probe.classes ? (size_t)target : target > survey->probe.median;
        if (last != SIZE_MAX && !(groups && groups[row] && groups[row] == groups[last])) {
            pairs++;
            counts[class]++;
            same += class == last_class;
            rises += target > data->targets[last];
            falls += target < data->targets[last];
        }
        last = row;
        last_class = class;
    }
    *found = (neighbours){.sorted = !rises || !falls || rises + falls < survey->probe.classes};
    if (pairs == 0)
        return HBK_OK;
    found->agreeing = (double)same / (double)pairs;
    for (size_t k = 0; k < classes; k++)
        found->by_chance += pow((double)counts[k] / (double)pairs, 2);
    const double excess = found->agreeing - found->by_chance, room = 1 - found->by_chance;
    const double least = fmax(LEAST_LIKENESS, LEAST_STANDARD_ERRORS / sqrt((double)pairs));
    found->alike = excess > least * room && excess * (double)pairs >= 2 * LEAST_STANDARD_ERRORS;
    return HBK_OK;
}

static hbk_status explained_by_position(const hbk_probe *probe, hbk_arena *arena, double *explained,
                                        hbk_error *error) {
    uint64_t *keys;
    hbk_strength strength;
    HBK_TRY(HBK_NEW_UNSET(arena, keys, probe->sample.count, error));
    for (size_t i = 0; i < probe->sample.count; i++)
        keys[i] = i;
    HBK_TRY(hbk_strength_of(probe, keys, true, arena, &strength, error));
    *explained = strength.explained;
    return HBK_OK;
}

/* The strongest of the time columns that no other check has named, or NULL. */
static const hbk_surveyed *time_column(const hbk_survey *survey) {
    for (size_t rank = 0; rank < survey->count; rank++) {
        const hbk_surveyed *found = &survey->columns[survey->strongest[rank]];
        if (found->column->type == HBK_TIME && found->nature == HBK_ORDINARY && !found->verdict)
            return found;
    }
    return NULL;
}

static bool is_in_order(const hbk_column *column, size_t rows) {
    size_t rises = 0, falls = 0;
    for (size_t row = 1; row < rows; row++) {
        rises += hbk_number_at(column, row) > hbk_number_at(column, row - 1);
        falls += hbk_number_at(column, row) < hbk_number_at(column, row - 1);
    }
    return HBK_MIN(rises, falls) * 20 < HBK_MAX(rises, falls);
}

#define RANDOM_SPLIT "A random split lets a model learn from the future, and flatters it"

hbk_status hbk_find_order(const hbk_job *job, const hbk_survey *survey, hbk_error *error) {
    if (survey->subject.times)
        return HBK_OK;
    neighbours next;
    double by_position;
    HBK_TRY(compare_neighbours(survey, job->arena, &next, error));
    HBK_TRY(explained_by_position(&survey->probe, job->arena, &by_position, error));
    const hbk_surveyed *time = time_column(survey);
    const char *label = survey->subject.label, *name = time ? time->column->name : NULL;
    const bool trends = hbk_strength_matters(&survey->probe, by_position);

    if (trends && next.sorted)
        hbk_finding(job->result, "row_order", HBK_NOTE, NULL,
                    "the rows are sorted by '%s'. A random split is not harmed, but never use the "
                    "row's number as a feature, or the last rows as a test",
                    label);
    else if (next.alike)
        hbk_finding(job->result, "time_series", HBK_WARNING, name,
                    "neighbouring rows are alike, as in a time series: %.0f%% agree on %s'%s', "
                    "where chance gives %.0f%%. A random split tests a model on the neighbours of "
                    "its training rows, and flatters it; add --time %s, or --group if they share a "
                    "customer or a place",
                    100 * next.agreeing, survey->probe.classes ? "" : "the side of the median of ",
                    label, 100 * next.by_chance, name ? name : "COL");
    else if (time && hbk_strength_matters(&survey->probe, time->strength.explained))
        hbk_finding(job->result, "time_series", HBK_WARNING, name,
                    "'%s' changes with the time in '%s', which explains %.0f%% of it. " RANDOM_SPLIT
                    "; if that is when the row happened, add --time %s",
                    label, name, 100 * time->strength.explained, name);
    else if (trends && !survey->subject.groups)
        hbk_finding(job->result, "row_order", HBK_WARNING, NULL,
                    "a row's place in the table explains %.0f%% of '%s', as if the rows were in "
                    "order of time. " RANDOM_SPLIT "; add --time COL",
                    100 * by_position, label);
    else if (time && is_in_order(time->column, survey->subject.data.features->rows))
        hbk_finding(job->result, "time_series", HBK_NOTE, name,
                    "the rows are in order of '%s'; --time %s tests on the latest ones, as "
                    "deployment will, and not on a random share",
                    name, name);
    return HBK_OK;
}
