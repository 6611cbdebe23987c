#include "drift/concept.h"

#include "audit/auc.h"
#include "audit/contrast.h"
#include "crossfit/crossfit.h"
#include "learn/mean_loss.h"
#include "stats/distributions.h"
#include "stats/key_index.h"
#include "table/append.h"

#include <float.h>

enum {
    MOST_ROWS = 16000, /* of a side, to fit to */
    FOLDS = 2
};

/* Where the variance of (later - p) falls below this share of its greatest, the sides have too
 * few kinds of row in common to be compared like with like. */
static const double LEAST_OVERLAP = 0.1;

static const hbk_estimate UNKNOWN = {NAN, NAN, NAN};

typedef struct comparison {
    const hbk_study *study;
    hbk_judged halves[2]; /* each with weight only on its own rows */
    double totals[2];

    /* A unit is a group, or a row without one. */
    size_t *units[2], unit_count;

    /* Some rows of both halves, with weights that add up to the same on each. */
    hbk_joint_sample sample;
    double *weights, *surprises; /* later - p */
    double surprise_squares;     /* weighted; 0 if too small */
} comparison;

static size_t half_of(const comparison *both, size_t sampled) {
    return sampled >= both->sample.sides[0].count;
}

static size_t row_of(const comparison *both, size_t sampled) {
    const size_t half = half_of(both, sampled);
    return both->sample.sides[half].rows[sampled - half * both->sample.sides[0].count];
}

static double mean_of(const comparison *both, size_t half, const double *values) {
    const hbk_judged *judged = &both->halves[half];
    double sum = 0;
    for (size_t row = 0; row < judged->side->table.rows; row++)
        sum += judged->weights[row] * values[row];
    return sum / both->totals[half];
}

static hbk_status take_half(comparison *both, size_t half, size_t since, hbk_key_index *groups,
                            hbk_error *error) {
    hbk_arena *arena = both->study->job->arena;
    hbk_judged *judged = &both->halves[half];
    const hbk_study_side *side = judged->side;
    const size_t rows = side->table.rows, first_row = half * both->halves[0].side->table.rows;
    const size_t first_group = both->halves[0].side->table.rows + both->halves[1].side->table.rows;
    double *weights;
    HBK_TRY(HBK_NEW_UNSET(arena, weights, rows, error));
    HBK_TRY(HBK_NEW_UNSET(arena, both->units[half], rows, error));
    for (size_t row = 0; row < rows; row++) {
        weights[row] = !since || (side->periods[row] >= since) == half ? judged->weights[row] : 0;
        both->totals[half] += weights[row];
        both->units[half][row] = first_row + row;
        if (side->groups && side->groups[row]) {
            HBK_TRY(hbk_key_add(groups, arena, side->groups[row], error));
            both->units[half][row] = first_group + hbk_key_find(groups, side->groups[row]);
        }
    }
    judged->weights = weights;
    both->unit_count = first_group + groups->count;
    return HBK_OK;
}

/* Rows with a great loss tell most and may be rare, so they are drawn more often, and weigh less.
 */
static hbk_status draw_sample(comparison *both, const hbk_shifts *shifts, hbk_error *error) {
    const hbk_job *job = both->study->job;
    hbk_table tables[2];
    hbk_side sides[2];
    for (size_t half = 0; half < 2; half++) {
        const hbk_judged *judged = &both->halves[half];
        const double usual = fmax(mean_of(both, half, judged->losses), DBL_MIN);
        double *chances;
        HBK_TRY(HBK_NEW_UNSET(job->arena, chances, judged->side->table.rows, error));
        for (size_t row = 0; row < judged->side->table.rows; row++)
            chances[row] = judged->weights[row] * (1 + judged->losses[row] / usual);
        HBK_TRY(hbk_shifts_usable(shifts, judged->side, job->arena, &tables[half], error));
        sides[half] = (hbk_side){&tables[half], chances, judged->side->groups};
    }
    HBK_TRY(hbk_sample_sides(job, sides, MOST_ROWS, &both->sample, error));
    const size_t count = both->sample.table.rows;
    double totals[2] = {0};
    HBK_TRY(HBK_NEW_UNSET(job->arena, both->weights, count, error));
    for (size_t i = 0; i < count; i++) {
        const size_t half = half_of(both, i), row = row_of(both, i);
        totals[half] += both->weights[i] = both->sample.data.weights[i] *
                                           both->halves[half].weights[row] /
                                           sides[half].weights[row];
    }
    for (size_t i = 0; i < count; i++)
        both->weights[i] *= (double)count / 2 / totals[half_of(both, i)];
    return HBK_OK;
}

static hbk_status gather(const comparison *both, const double *const values[2], double **sampled,
                         hbk_error *error) {
    HBK_TRY(HBK_NEW_UNSET(both->study->job->arena, *sampled, both->sample.table.rows, error));
    for (size_t i = 0; i < both->sample.table.rows; i++)
        (*sampled)[i] = values[half_of(both, i)][row_of(both, i)];
    return HBK_OK;
}

/* The score may rest on inputs that the table lacks, and sums up those that it has. */
static hbk_status add_score(comparison *both, hbk_error *error) {
    hbk_column score = {"\tscore", HBK_NUMBER}; /* no table's name starts with a tab */
    HBK_TRY(gather(both, (const double *[]){both->halves[0].answers, both->halves[1].answers},
                   &score.numbers, error));
    return hbk_table_append(&both->sample.table, &score, 1, both->study->job->arena, error);
}

static hbk_status find_surprises(comparison *both, hbk_error *error) {
    const hbk_job *job = both->study->job;
    const size_t count = both->sample.table.rows;
    hbk_side sides[2];
    for (size_t half = 0; half < 2; half++) {
        double *weights;
        HBK_TRY(HBK_NEW_UNSET(job->arena, weights, count, error));
        for (size_t i = 0; i < count; i++)
            weights[i] = half_of(both, i) == half ? both->weights[i] : 0;
        sides[half] = (hbk_side){&both->sample.table, weights, both->sample.groups};
    }
    hbk_contrast contrast;
    double *ratios;
    HBK_TRY(hbk_contrast_fit(job, sides, &contrast, error));
    HBK_TRY(HBK_NEW_UNSET(job->arena, ratios, count, error));
    HBK_TRY(HBK_NEW_UNSET(job->arena, both->surprises, count, error));
    for (size_t i = 0; i < count; i++) {
        const size_t half = half_of(both, i);
        if (i == half * both->sample.sides[0].count)
            HBK_TRY(hbk_contrast_ratios(job, &contrast, half, ratios, error));
        both->surprises[i] = (double)half - ratios[i] / (1 + ratios[i]);
        both->surprise_squares += both->weights[i] * both->surprises[i] * both->surprises[i];
    }
    if (4 * both->surprise_squares < LEAST_OVERLAP * (double)count)
        both->surprise_squares = 0;
    return HBK_OK;
}

/* What to expect of each sampled row's value, from its inputs. NULL if that cannot be learnt. */
static hbk_status expect(const comparison *both, const double *const values[2], hbk_model_task task,
                         double **expected, hbk_error *error) {
    double *targets;
    *expected = NULL;
    if (both->surprise_squares == 0)
        return HBK_OK;
    HBK_TRY(gather(both, values, &targets, error));
    HBK_TRY(HBK_NEW(both->study->job->arena, *expected, both->sample.table.rows, error));
    const hbk_dataset data = {&both->sample.table, targets, both->weights, task, 2};
    const hbk_split_rules rules = {.groups = both->sample.groups};
    const hbk_status status =
        hbk_crossfit(both->study->job, &data, &rules, FOLDS, *expected, error);
    if (status != HBK_BAD_DATA)
        return status;
    *expected = NULL;
    return HBK_OK;
}

/* Student's t, with fewer degrees of freedom where few units hold most of the variance, as the rows
 * that were let through by chance do (Satterthwaite 1946). */
static hbk_estimate interval_of(const comparison *both, double estimate, const double *influences) {
    double variance = 0, concentration = 0;
    for (size_t unit = 0; unit < both->unit_count; unit++)
        variance += influences[unit] * influences[unit];
    for (size_t unit = 0; variance > 0 && unit < both->unit_count; unit++) {
        const double share = influences[unit] * influences[unit] / variance;
        concentration += share * share;
    }
    const double degrees = variance > 0 ? fmin(2 / concentration, 1e6) : 1;
    const double margin =
        -hbk_student_quantile(hbk_study_risk(both->study) / 2, degrees) * sqrt(variance);
    return (hbk_estimate){estimate, estimate - margin, estimate + margin};
}

static hbk_status split_change(const comparison *both, const double *const values[2],
                               const double *expected, hbk_change *change, hbk_error *error) {
    hbk_arena *arena = both->study->job->arena;
    const double means[] = {mean_of(both, 0, values[0]), mean_of(both, 1, values[1])};
    double *of_total, *of_rest, rest = 0;
    HBK_TRY(HBK_NEW(arena, of_total, both->unit_count, error));
    HBK_TRY(HBK_NEW(arena, of_rest, both->unit_count, error));
    for (size_t half = 0; half < 2; half++)
        for (size_t row = 0; row < both->halves[half].side->table.rows; row++)
            of_total[both->units[half][row]] += (half ? 1 : -1) * both->halves[half].weights[row] *
                                                (values[half][row] - means[half]) /
                                                both->totals[half];
    *change = (hbk_change){means[0], means[1], interval_of(both, means[1] - means[0], of_total),
                           UNKNOWN, UNKNOWN};
    if (!expected)
        return HBK_OK;
    const size_t count = both->sample.table.rows;
    for (size_t i = 0; i < count; i++)
        rest += both->weights[i] * both->surprises[i] / both->surprise_squares *
                (values[half_of(both, i)][row_of(both, i)] - expected[i]);
    for (size_t i = 0; i < count; i++) {
        const size_t half = half_of(both, i), row = row_of(both, i), unit = both->units[half][row];
        const double influence = both->weights[i] * both->surprises[i] / both->surprise_squares *
                                 (values[half][row] - expected[i] - rest * both->surprises[i]);
        of_rest[unit] += influence;
        of_total[unit] -= influence;
    }
    change->rest = interval_of(both, rest, of_rest);
    change->inputs = interval_of(both, change->total.estimate - rest, of_total);
    hbk_arena_release(arena, of_total);
    hbk_arena_release(arena, of_rest);
    return HBK_OK;
}

static double deviation_of(const comparison *both, const double *values, double mean) {
    double squares = 0;
    for (size_t row = 0; row < both->halves[0].side->table.rows; row++)
        squares += both->halves[0].weights[row] * (values[row] - mean) * (values[row] - mean);
    return sqrt(squares / both->totals[0]);
}

/* With two classes, the chance of the positive one settles what loss to expect. */
static void expect_losses(const comparison *both, double *chances) {
    const hbk_truth classes = {2, 1, (const double[]){0, 1}, NULL, HBK_BINARY};
    for (size_t i = 0; chances && i < both->sample.table.rows; i++) {
        const double *answer = &both->halves[half_of(both, i)].answers[row_of(both, i)];
        chances[i] = (1 - chances[i]) * hbk_row_loss(&classes, 0, answer) +
                     chances[i] * hbk_row_loss(&classes, 1, answer);
    }
}

static hbk_status split_changes(const comparison *both, hbk_model_task task, hbk_concept *found,
                                hbk_error *error) {
    const double *const labels[] = {both->halves[0].side->outcomes.targets,
                                    both->halves[1].side->outcomes.targets};
    const double *const losses[] = {both->halves[0].losses, both->halves[1].losses};
    double *expected = NULL;
    if (task != HBK_MULTICLASS) {
        HBK_TRY(expect(both, labels, task, &expected, error));
        HBK_TRY(split_change(both, labels, expected, &found->label, error));
        const double before = found->label.before;
        found->label.unit = 2 * (task == HBK_BINARY ? fmin(before, 1 - before)
                                                    : deviation_of(both, labels[0], before));
    }
    if (task == HBK_BINARY)
        expect_losses(both, expected);
    else
        HBK_TRY(expect(both, losses, HBK_REGRESSION, &expected, error));
    HBK_TRY(split_change(both, losses, expected, &found->loss, error));
    found->loss.unit = found->loss.before;
    return HBK_OK;
}

static hbk_status area_of(const hbk_judged *judged, hbk_arena *arena, hbk_estimate *auc,
                          hbk_error *error) {
    const hbk_study_side *side = judged->side;
    double *ranks;
    HBK_TRY(HBK_NEW_UNSET(arena, ranks, side->table.rows, error));
    for (size_t row = 0; row < side->table.rows; row++)
        ranks[row] = judged->weights[row] > 0 ? judged->ranks[row] : 0;
    const hbk_dataset data = {&side->table, side->outcomes.targets, judged->weights, HBK_BINARY};
    return hbk_auc_with_interval(&data, ranks, side->groups, arena, auc, error);
}

static hbk_status compare_areas(const comparison *both, hbk_concept *found, hbk_error *error) {
    const hbk_change *rate = &found->label;
    if (fmin(rate->before, rate->after) <= 0 || fmax(rate->before, rate->after) >= 1)
        return HBK_OK;
    hbk_estimate areas[2];
    double margins[2];
    for (size_t half = 0; half < 2; half++) {
        HBK_TRY(area_of(&both->halves[half], both->study->job->arena, &areas[half], error));
        margins[half] =
            fmax(areas[half].estimate - areas[half].low, areas[half].high - areas[half].estimate);
    }
    const double change = areas[1].estimate - areas[0].estimate;
    const double margin = hypot(margins[0], margins[1]) *
                          hbk_normal_quantile(hbk_study_risk(both->study) / 2) /
                          hbk_normal_quantile(0.025);
    found->auc = (hbk_change){
        areas[0].estimate, areas[1].estimate, {change, change - margin, change + margin},
        UNKNOWN,           UNKNOWN,           fabs(areas[0].estimate - 0.5)};
    return HBK_OK;
}

hbk_status hbk_concept_measure(const hbk_study *study, const hbk_shifts *shifts,
                               const hbk_losses *losses, hbk_concept *found, hbk_error *error) {
    const hbk_model_task task = losses->classes->task;
    const hbk_change unknown = {NAN, NAN, UNKNOWN, UNKNOWN, UNKNOWN};
    *found = (hbk_concept){.label = unknown, .auc = unknown};
    HBK_TRY(hbk_concept_place(study, losses, found, error));
    if (!found->segments)
        return HBK_OK;
    comparison both = {study, {losses->earlier, losses->later}};
    hbk_key_index groups = {0};
    for (size_t half = 0; half < 2; half++)
        HBK_TRY(take_half(&both, half, found->since, &groups, error));
    HBK_TRY(draw_sample(&both, shifts, error));
    if (task != HBK_MULTICLASS)
        HBK_TRY(add_score(&both, error));
    HBK_TRY(find_surprises(&both, error));
    HBK_TRY(split_changes(&both, task, found, error));
    return task == HBK_BINARY ? compare_areas(&both, found, error) : HBK_OK;
}
