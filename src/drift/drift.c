#include "drift/drift.h"

#include "audit/contrast.h"
#include "base/chart.h"
#include "drift/concept.h"
#include "stats/distributions.h"

#define FIELD(name) offsetof(hbk_drift_options, name)

enum {
    MOST_PERIODS_SHOWN = 60
};

const hbk_option hbk_drift_options_declared[] = {
    {"model", HBK_OPTION_INPUT, FIELD(model), "MODEL",
     "compare this model's inputs, ranked by their importance to it, and its scores"},
    {"score", HBK_OPTION_TEXT, FIELD(score), "COL", "the scores, if they are in the tables"},
    {"period", HBK_OPTION_TEXT, FIELD(period), "PERIOD",
     "cut --time by hour, day, week, month, quarter, year, a length such as 3d, or none",
     .fallback = "auto"},
    {"tolerance", HBK_OPTION_NUMBER, FIELD(tolerance), "SHARE",
     "how much may change without an alarm: of a column's rows, or of the loss", .fallback = "0.05",
     .most = 1, .exclusive = true},
    {"level", HBK_OPTION_NUMBER, FIELD(level), "P", "the chance that all intervals hold at once",
     .fallback = "0.95", .most = 1, .exclusive = true},
    {"task", HBK_OPTION_CHOICE, FIELD(task), NULL, "what the label is, if not what it looks like",
     .choices = HBK_CHOICES(HBK_TASK_NAMES)},
    {"reference-label", HBK_OPTION_TEXT, FIELD(reference_label), "COL",
     "the reference's label, if it has another name there"},
    HBK_ROLES(hbk_drift_options, HBK_OUTCOME_ROLES ",id,ignore", NULL),
    {0},
};

/* The column that drifted furthest, or NULL. */
static const hbk_shift *furthest(const hbk_shifts *shifts) {
    const hbk_shift *found = NULL;
    for (const hbk_shift *shift = shifts->columns; shift < shifts->columns + shifts->count; shift++)
        if (shift->drifted && (!found || shift->gap.size.low > found->gap.size.low))
            found = shift;
    return found;
}

/* The two tables; or the periods of one, before `since` and from it on. */
static hbk_status take_side(const hbk_study *study, const hbk_shifts *shifts, bool later,
                            size_t since, hbk_side *taken, hbk_error *error) {
    hbk_arena *arena = study->job->arena;
    const hbk_study_side *side = later || since ? &study->data : &study->reference;
    hbk_table *table;
    HBK_TRY(HBK_NEW(arena, table, 1, error));
    HBK_TRY(hbk_shifts_usable(shifts, side, arena, table, error));
    *taken = (hbk_side){table, side->weights, side->groups};
    if (!since)
        return HBK_OK;
    double *weights;
    HBK_TRY(HBK_NEW(arena, weights, table->rows, error));
    for (size_t row = 0; row < table->rows; row++)
        if ((side->periods[row] >= since) == later)
            weights[row] = side->weights ? side->weights[row] : 1;
    taken->weights = weights;
    return HBK_OK;
}

/* Columns can keep their own distributions and yet go together in new ways. */
static hbk_status compare_jointly(const hbk_study *study, const hbk_shifts *shifts,
                                  hbk_error *error) {
    hbk_result *result = study->job->result;
    const hbk_shift *first = furthest(shifts);
    const size_t since = study->reference.table.rows ? 0
                         : first && first->since     ? first->since
                                                     : study->period_count / 2 + 1;
    hbk_side sides[2];
    hbk_contrast contrast;
    for (size_t later = 0; later < 2; later++)
        HBK_TRY(take_side(study, shifts, later, since, &sides[later], error));
    HBK_TRY(hbk_contrast_fit(study->job, sides, &contrast, error));
    if (!contrast.judged)
        return HBK_OK;
    const hbk_estimate own = contrast.auc;
    const double margin = fmax(own.estimate - own.low, own.high - own.estimate) *
                          hbk_normal_quantile(hbk_study_risk(study) / 2) /
                          hbk_normal_quantile(0.025);
    const hbk_estimate auc = {own.estimate, fmax(own.estimate - margin, 0),
                              fmin(own.estimate + margin, 1)};
    hbk_value *joint = hbk_caption(hbk_put_object(&result->root, "joint"), "All columns together");
    hbk_caption(hbk_put_estimate(joint, "auc", auc), "AUC for telling later rows (0.5: alike)");
    if (since)
        hbk_caption(hbk_put_text(joint, "since", study->period_names[since]), "later means from");
    if (first || auc.low <= 0.5 + study->options->tolerance)
        return HBK_OK;

    const hbk_table *table = sides[0].table;
    size_t leader = 0;
    for (size_t c = 0; c < table->column_count; c++)
        leader = contrast.importance[c] > contrast.importance[leader] ? c : leader;
    hbk_value *names = hbk_finding(
        result, "covariate_shift", HBK_WARNING, table->columns[leader].name,
        "No column shifted much alone, but together they tell later rows from earlier ones with an "
        "AUC of %.2f (%.2f to %.2f), most of all '%s'. Test the model on recent rows.",
        auc.estimate, auc.low, auc.high, table->columns[leader].name);
    for (size_t c = 0; c < table->column_count; c++)
        if (c != leader && contrast.importance[c] >= contrast.importance[leader] / 3)
            hbk_put_text(names, NULL, table->columns[c].name);
    hbk_summarise(result, "Covariate shift in how the columns go together.");
    hbk_make_headline(result);
    return HBK_OK;
}

static void put_period(const hbk_study *study, const hbk_shifts *shifts, size_t segment,
                       hbk_value *row) {
    const hbk_shift *widest = NULL;
    size_t drifted = 0;
    for (const hbk_shift *shift = shifts->columns; shift < shifts->columns + shifts->count;
         shift++) {
        const hbk_estimate gap = shift->periods[segment];
        drifted += gap.low > study->options->tolerance;
        if (!shift->ignored &&
            (!widest || gap.low + gap.estimate >
                            widest->periods[segment].low + widest->periods[segment].estimate))
            widest = shift;
    }
    if (widest) {
        hbk_caption(hbk_put_count(row, "drifted", drifted), "columns drifted");
        hbk_caption(hbk_put_text(row, "column", widest->name), "furthest");
        hbk_caption(hbk_put_estimate(row, "shift", widest->periods[segment]), "its shift");
    }
    if (shifts->score)
        hbk_caption(hbk_put_estimate(row, "score", shifts->score->periods[segment]),
                    "score's shift");
}

static void report_periods(const hbk_study *study, const hbk_shifts *shifts,
                           const hbk_losses *losses, const hbk_outcome_sums *sums) {
    size_t rows[HBK_MOST_PERIODS + 1] = {0};
    for (size_t row = 0; row < study->data.table.rows; row++)
        rows[study->data.periods[row]]++;
    hbk_value *periods = hbk_put_array(&study->job->result->root, "periods");
    hbk_caption(periods, "Periods%s",
                study->period_count > MOST_PERIODS_SHOWN ? ", the latest" : "");
    for (size_t segment = 1; segment <= study->period_count; segment++) {
        hbk_value *row = hbk_put_object(periods, NULL);
        if (segment + MOST_PERIODS_SHOWN <= study->period_count)
            hbk_detail(row);
        hbk_caption(hbk_put_text(row, "period", study->period_names[segment]), "from");
        hbk_put_count(row, "rows", rows[segment]);
        put_period(study, shifts, segment, row);
        if (sums && losses->classes->task != HBK_MULTICLASS)
            hbk_caption(hbk_put_number(row, "label", sums[segment].label / sums[segment].weight),
                        losses->classes->task == HBK_BINARY ? "positive rate" : "mean label");
        if (sums)
            hbk_put_number(row, "loss", sums[segment].loss / sums[segment].weight);
    }
    if (shifts->count)
        hbk_draw(periods, (hbk_chart){HBK_LINES, .x = "period", .y = {"shift"},
                                      .title = "The furthest column's shift"});
    if (shifts->score)
        hbk_draw(periods, (hbk_chart){HBK_LINES, .x = "period", .y = {"score"},
                                      .title = "The score's shift"});
    if (sums)
        hbk_draw(periods,
                 (hbk_chart){HBK_LINES, .x = "period", .y = {"loss"}, .title = "The loss"});
}

static void introduce(const hbk_study *study) {
    hbk_result *result = study->job->result;
    const size_t earlier = study->profile ? study->profile->rows : study->reference.table.rows;
    const hbk_cell rows = hbk_readable((double)study->data.table.rows);
    hbk_detail(hbk_put_count(&result->root, "rows", study->data.table.rows));
    hbk_detail(hbk_put_count(&result->root, "reference_rows", earlier));
    if (earlier)
        hbk_summarise(result, "Compared %s rows with the %s %s.", rows.text,
                      hbk_readable((double)earlier).text,
                      study->profile ? "that the model was trained on" : "of the reference");
    else
        hbk_summarise(result, "Compared %zu periods of %s rows%s.", study->period_count, rows.text,
                      study->data.times ? "" : ", taking their order for time");
}

static hbk_status check_model(const hbk_drift_inputs *inputs, hbk_error *error) {
    const hbk_model *model = inputs->model;
    const char *name = model->origin ? model->origin : "the model";
    if (model->forecast.horizon)
        return HBK_FAIL(error, HBK_BAD_DATA,
                        "%s is a forecast, which drift does not take; compare the tables alone",
                        name);
    if (inputs->against_profile && (!model->profile.inputs || !model->profile.rows))
        return HBK_FAIL(error, HBK_BAD_DATA,
                        "%s keeps no profile of its training data; give that table as the "
                        "reference, and the model with --model",
                        name);
    return HBK_OK;
}

hbk_status hbk_drift(const hbk_job *job, const hbk_drift_inputs *inputs,
                     const hbk_drift_options *options, hbk_error *error) {
    if (inputs->model)
        HBK_TRY(check_model(inputs, error));
    hbk_study study = {job, options, inputs->model,
                       inputs->against_profile ? &inputs->model->profile : NULL};
    hbk_shifts shifts;
    hbk_losses losses;
    hbk_concept outcomes = {0};
    HBK_TRY(hbk_study_read(&study, inputs, error));
    HBK_TRY(hbk_study_cut(&study, error));
    HBK_TRY(hbk_shifts_measure(&study, &shifts, error));
    HBK_TRY(hbk_losses_find(&study, &shifts, &losses, error));
    if (losses.known)
        HBK_TRY(hbk_concept_measure(&study, &shifts, &losses, &outcomes, error));
    if (study.model || (losses.known && losses.scorer == HBK_STAND_IN))
        HBK_TRY(
            hbk_shifts_weigh(&study, study.model ? study.model : losses.stand_in, &shifts, error));

    introduce(&study);
    HBK_TRY(hbk_shifts_report(&study, &shifts, error));
    if (!study.profile)
        HBK_TRY(compare_jointly(&study, &shifts, error));
    if (losses.known)
        hbk_concept_report(&study, &losses, &outcomes);
    if (study.period_count > 1)
        report_periods(&study, &shifts, &losses, outcomes.segments);
    return HBK_OK;
}
