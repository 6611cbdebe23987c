#include "drift/shifts.h"

#include "explain/explainer.h"
#include "learn/column_kind.h"
#include "split/split.h"
#include "stats/distributions.h"

#include <strings.h>

enum {
    ROWS_EXPLAINED = 256,
    LEAST_ROWS_TO_COUNT = 20
};

typedef struct survey {
    const hbk_study *study;
    hbk_shifts *shifts;
    hbk_subset rows; /* of the first side */
    double z;
} survey;

/* Whole numbers that rise from each row to the next are bound to drift. */
static bool counts_rows(const hbk_column *column, size_t rows) {
    if (column->type != HBK_NUMBER || rows < LEAST_ROWS_TO_COUNT)
        return false;
    for (size_t row = 1; row < rows; row++) {
        const double value = hbk_number_at(column, row);
        if (!(value > hbk_number_at(column, row - 1)) || value != floor(value))
            return false;
    }
    return true;
}

static hbk_status choose_reading(const survey *all, const hbk_column_sides *column,
                                 hbk_shift *shift, hbk_error *error) {
    const hbk_column *first = column->reference ? column->reference : column->data;
    hbk_column_kind kind = HBK_COLUMN_USABLE;
    const bool as_given = all->study->model || shift == all->shifts->score;
    if (!as_given)
        HBK_TRY(hbk_column_kind_of(first, all->rows.rows, all->rows.count, &kind, error));
    if (!as_given && counts_rows(first, all->rows.count))
        kind = HBK_COLUMN_IDENTIFIER;
    const bool text = first->type == HBK_TEXT || kind == HBK_COLUMN_FREE_TEXT;
    shift->remark = first->type != column->data->type ? "empty in the reference"
                    : kind == HBK_COLUMN_IDENTIFIER   ? "an identifier"
                    : first->type == HBK_TIME         ? "a time"
                    : text && column->profile         ? "text"
                                                      : NULL;
    shift->bins.reading = shift->remark                 ? HBK_AS_PRESENCE
                          : text                        ? HBK_AS_LENGTHS
                          : first->type == HBK_CATEGORY ? HBK_AS_LEVELS
                                                        : HBK_AS_NUMBERS;
    return HBK_OK;
}

/* A column's histograms by segment, and their sums from each segment on. */
typedef struct course {
    const hbk_histogram *each, *from;
    size_t last;
    hbk_gap_rules rules;
    double tolerance;
} course;

typedef struct change {
    double strength; /* the gap against its noise */
    hbk_gap gap;
    size_t cut; /* the first segment after it; 0 if one period stands out from the others */
    hbk_histogram earlier;
} change;

static void consider(const course *column, const hbk_histogram *earlier, const hbk_histogram *later,
                     size_t cut, change *best) {
    const hbk_gap_rules rules = {column->rules.ordered, column->rules.z};
    const hbk_gap gap = hbk_gap_between(earlier, later, &rules);
    const double strength =
        gap.size.estimate / sqrt(1 / hbk_histogram_rows(earlier) + 1 / hbk_histogram_rows(later));
    if (strength > best->strength)
        *best = (change){strength, gap, cut, *earlier};
}

static change find_change(const course *column) {
    change best = {.strength = -1};
    hbk_histogram before = {0};
    for (size_t segment = 2; segment <= column->last; segment++) {
        hbk_histogram_add(&before, &column->each[segment - 1]);
        consider(column, &before, &column->from[segment], segment, &best);
        hbk_histogram others = before;
        hbk_histogram_add(&others, &column->from[segment + 1]);
        consider(column, &others, &column->each[segment], 0, &best);
    }
    return best;
}

/* A brief change hardly shows in the whole, so each period is compared too. Without a baseline, it
 * is compared with all the others. */
static void judge_periods(const course *column, const hbk_histogram *baseline, hbk_shift *shift) {
    hbk_histogram before = {0};
    hbk_gap worst = {0};
    size_t when = 0, alarms = 0;
    for (size_t segment = 1; segment <= column->last; segment++) {
        hbk_histogram others = before;
        hbk_histogram_add(&others, &column->from[segment + 1]);
        hbk_histogram_add(&before, &column->each[segment]);
        const hbk_gap gap =
            hbk_gap_between(baseline ? baseline : &others, &column->each[segment], &column->rules);
        shift->periods[segment] = gap.size;
        alarms += gap.size.low > column->tolerance;
        if (gap.size.low > worst.size.low) {
            worst = gap;
            when = segment;
        }
    }
    const bool recovered = shift->periods[column->last].high < worst.size.low;
    if (alarms && (!shift->drifted || (alarms == 1 && recovered))) {
        shift->gap = worst;
        shift->drifted = true;
        shift->since = 0;
        shift->during = when;
    }
}

static void judge(const course *column, bool has_reference, hbk_shift *shift) {
    const hbk_histogram *reference = &column->each[0];
    const change found = find_change(column);
    const size_t cut = found.cut;
    const bool changed = cut && found.gap.size.low > column->tolerance;
    shift->gap = found.gap;
    shift->since = changed ? cut : 0;
    if (has_reference) {
        const hbk_gap whole = hbk_gap_between(reference, &column->from[1], &column->rules);
        const hbk_gap late = hbk_gap_between(reference, &column->from[cut], &column->rules);
        shift->since = changed && late.size.low > fmax(whole.size.low, column->tolerance) ? cut : 0;
        shift->gap = shift->since ? late : whole;
        shift->novelty = hbk_gap_at(reference, &column->from[1], HBK_BIN_NEW, column->rules.z);
    }
    shift->drifted = has_reference ? shift->gap.size.low > column->tolerance : changed;
    if (column->last > 1)
        judge_periods(column, has_reference ? reference : changed ? &found.earlier : NULL, shift);
}

static void describe(const hbk_histogram *all, hbk_shift *shift) {
    size_t filled = 0, last = 0;
    for (size_t bin = HBK_BIN_FIRST; bin < HBK_BINS; bin++)
        if (all->weight[bin] > 0)
            filled++, last = bin;
    shift->empty = !filled;
    shift->constant = filled == 1 && last < HBK_BIN_RARE && all->weight[HBK_BIN_MISSING] == 0;
}

static hbk_status measure(const survey *all, const hbk_column_sides *column, hbk_arena *scratch,
                          hbk_shift *shift, hbk_error *error) {
    const hbk_study *study = all->study;
    hbk_histogram *each, *from;
    HBK_TRY(HBK_NEW(scratch, each, study->period_count + 1, error));
    HBK_TRY(HBK_NEW(scratch, from, study->period_count + 2, error));
    HBK_TRY(choose_reading(all, column, shift, error));
    HBK_TRY(hbk_count_column(study, column, scratch, &shift->bins, each, error));
    for (size_t segment = study->period_count + 1; segment-- > 0;) {
        from[segment] = from[segment + 1];
        hbk_histogram_add(&from[segment], &each[segment]);
    }
    const hbk_gap_rules rules = {shift->bins.reading != HBK_AS_LEVELS, all->z, shift->bins.slack};
    describe(&from[0], shift);
    judge(&(course){each, from, study->period_count, rules, study->options->tolerance},
          column->reference || column->profile, shift);
    return HBK_OK;
}

static hbk_status measure_task(void *shared, size_t index, size_t worker, hbk_error *error) {
    (void)worker;
    const survey *all = shared;
    const hbk_study *study = all->study;
    const hbk_column scores[] = {{.type = HBK_NUMBER, .numbers = study->reference.scores},
                                 {.type = HBK_NUMBER, .numbers = study->data.scores}};
    hbk_column_sides column = {study->reference.scores ? &scores[0] : NULL, &scores[1]};
    if (index < all->shifts->count)
        column = (hbk_column_sides){
            study->reference.table.rows ? &study->reference.table.columns[index] : NULL,
            &study->data.table.columns[index],
            study->profile ? &study->model->featurizer.inputs[index] : NULL,
            study->profile ? &study->profile->inputs[index] : NULL};
    hbk_shift *shift = &all->shifts->columns[index];
    hbk_arena scratch = {0};
    const hbk_status status =
        shift->ignored ? HBK_OK : measure(all, &column, &scratch, shift, error);
    hbk_arena_free(&scratch);
    return status;
}

/* A model's inputs are read even if they are ignored, since it needs them to score. */
static bool is_ignored(const hbk_study *study, const char *name) {
    const hbk_list *ignore = &study->options->roles.ignore;
    for (size_t i = 0; i < ignore->count; i++)
        if (strcasecmp(ignore->items[i], name) == 0)
            return study->model != NULL;
    return false;
}

hbk_status hbk_shifts_measure(const hbk_study *study, hbk_shifts *shifts, hbk_error *error) {
    hbk_arena *arena = study->job->arena;
    const hbk_table *table = &study->data.table;
    const bool scored = study->data.scores && (study->reference.scores || study->period_count > 1);
    *shifts = (hbk_shifts){.count = table->column_count};
    HBK_TRY(HBK_NEW(arena, shifts->columns, shifts->count + scored, error));
    for (size_t i = 0; i < shifts->count + scored; i++) {
        hbk_shift *shift = &shifts->columns[i];
        shift->name = i < shifts->count ? table->columns[i].name : study->options->score;
        shift->ignored = i < shifts->count && is_ignored(study, shift->name);
        shift->importance = NAN;
        HBK_TRY(HBK_NEW(arena, shift->periods, study->period_count + 1, error));
    }
    shifts->score = scored ? &shifts->columns[shifts->count] : NULL;
    survey all = {study, shifts, .z = -hbk_normal_quantile(hbk_study_risk(study) / (2 * HBK_BINS))};
    const size_t rows = study->reference.table.rows ? study->reference.table.rows : table->rows;
    HBK_TRY(hbk_subset_all(rows, arena, &all.rows, error));
    return hbk_parallel(study->job->context, "comparing columns", shifts->count + scored,
                        measure_task, &all, error);
}

hbk_status hbk_shifts_usable(const hbk_shifts *shifts, const hbk_study_side *side, hbk_arena *arena,
                             hbk_table *usable, hbk_error *error) {
    *usable = side->table;
    usable->column_count = 0;
    HBK_TRY(HBK_NEW(arena, usable->columns, shifts->count, error));
    for (size_t i = 0; i < side->table.column_count; i++)
        if (!shifts->columns[i].ignored && !shifts->columns[i].remark)
            usable->columns[usable->column_count++] = side->table.columns[i];
    return HBK_OK;
}

/* For a model that keeps no importance: the size of its Shapley values, on some of the rows. */
static hbk_status add_effects(const hbk_study *study, const hbk_model *model, double *sizes,
                              hbk_error *error) {
    const hbk_job *job = study->job;
    const hbk_table *table =
        study->reference.table.rows ? &study->reference.table : &study->data.table;
    uint32_t rows[ROWS_EXPLAINED];
    const size_t count = HBK_MIN(ROWS_EXPLAINED, table->rows);
    for (size_t i = 0; i < count; i++)
        rows[i] = (uint32_t)(i * table->rows / count);
    const hbk_question question = {HBK_EXPLAIN_SHAP, HBK_SCALE_MARGIN,
                                   model->task == HBK_MULTICLASS ? HBK_LIKELIEST_CLASS : 0};
    hbk_table taken, inputs;
    hbk_explainer *explainer;
    hbk_explanation found;
    HBK_TRY(hbk_table_take(table, rows, count, job->arena, &taken, error));
    HBK_TRY(hbk_featurizer_bind(&model->featurizer, &taken, job->arena, &inputs, error));
    HBK_TRY(hbk_explainer_new(model, question, job->arena, &explainer, error));
    HBK_TRY(hbk_explain(job->context, explainer, &inputs, job->arena, &found, error));
    for (size_t i = 0; i < inputs.column_count * count; i++)
        sizes[i / count] += fabs(found.effects[i]);
    return HBK_OK;
}

hbk_status hbk_shifts_weigh(const hbk_study *study, const hbk_model *model, hbk_shifts *shifts,
                            hbk_error *error) {
    const hbk_featurizer *featurizer = &model->featurizer;
    double *sizes, total = 0;
    HBK_TRY(HBK_NEW(study->job->arena, sizes, featurizer->input_count, error));
    for (size_t f = 0; model->importance && f < featurizer->feature_count; f++)
        sizes[featurizer->features[f].input] += model->importance[f];
    if (!model->importance)
        HBK_TRY(add_effects(study, model, sizes, error));
    for (size_t i = 0; i < featurizer->input_count; i++)
        total += sizes[i];
    /* Inputs keep the order of the columns. */
    for (size_t c = 0, i = 0; total > 0 && c < shifts->count; c++) {
        hbk_shift *shift = &shifts->columns[c];
        const bool used =
            i < featurizer->input_count && strcmp(featurizer->inputs[i].name, shift->name) == 0;
        shift->importance = used ? sizes[i++] / total : 0;
    }
    return HBK_OK;
}
