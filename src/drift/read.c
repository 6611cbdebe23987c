/* Reading the sides. A role holds in whichever tables have its column, so that a plain training
 * table can be the reference for a log. */
#include "drift/study.h"

#include "score/feed.h"
#include "score/score.h"
#include "stats/key_index.h"
#include "stats/ledger.h"
#include "workflow/as_of.h"
#include "workflow/examples.h"

#define MOST_WEIGHT 1e30

/* What is read after the compared columns and before those of the outcomes. */
enum {
    WEIGHT,
    PROPENSITY,
    GROUP,
    TIME,
    SCORE,
    OWN_COUNT
};

typedef struct reading {
    hbk_source *source;
    hbk_study_side *side;
    hbk_roles roles;
    const char *score;
    hbk_outcome_options outcome;
    const char *against_rest[2];
    hbk_want *wants; /* starts with the compared columns */
    size_t compared;
    hbk_table table;
    const hbk_column *own[OWN_COUNT];
} reading;

static bool has_column(const hbk_source *source, const char *name) {
    size_t column;
    hbk_error absent;
    return source && name && hbk_source_find(source, name, &column, &absent) == HBK_OK;
}

static const char *if_present(const hbk_source *source, const char *name) {
    return has_column(source, name) ? name : NULL;
}

enum {
    ROLE_COLUMNS = 11
};

/* The name at `index` among the columns with a role and then those ignored; it may be NULL. */
static const char *withheld_at(const hbk_drift_options *options, size_t index) {
    const hbk_roles *roles = &options->roles;
    const char *const names[ROLE_COLUMNS] = {roles->label,
                                             roles->weight,
                                             roles->propensity,
                                             hbk_observed_column(roles),
                                             roles->intended,
                                             roles->draw,
                                             roles->group,
                                             roles->time,
                                             roles->id,
                                             options->score,
                                             options->reference_label};
    return index < ROLE_COLUMNS ? names[index] : roles->ignore.items[index - ROLE_COLUMNS];
}

static hbk_status check_roles(const hbk_drift_options *options, const hbk_drift_inputs *inputs,
                              hbk_error *error) {
    size_t column;
    for (size_t i = 0; i < ROLE_COLUMNS + options->roles.ignore.count; i++) {
        const char *name = withheld_at(options, i);
        if (name && !has_column(inputs->reference, name))
            HBK_TRY(hbk_source_find(inputs->data, name, &column, error));
    }
    if (options->reference_label && !inputs->reference)
        return HBK_FAIL(error, HBK_BAD_USAGE, "--reference-label needs a table as the reference");
    return options->reference_label
               ? hbk_source_find(inputs->reference, options->reference_label, &column, error)
               : HBK_OK;
}

static hbk_status find_withheld(const hbk_study *study, const hbk_source *source, bool **withheld,
                                hbk_error *error) {
    HBK_TRY(HBK_NEW(study->job->arena, *withheld, source->column_count, error));
    for (size_t i = 0, column; i < ROLE_COLUMNS + study->options->roles.ignore.count; i++) {
        const char *name = if_present(source, withheld_at(study->options, i));
        if (!name)
            continue;
        HBK_TRY(hbk_source_find(source, name, &column, error));
        (*withheld)[column] = true;
    }
    return HBK_OK;
}

/* Without a model: the first table's columns that have no role, if the second has them too. */
static hbk_status list_columns(const hbk_study *study, const hbk_source *first,
                               const hbk_source *second, hbk_want **wants, size_t *count,
                               hbk_error *error) {
    bool *withheld;
    HBK_TRY(find_withheld(study, first, &withheld, error));
    HBK_TRY(HBK_NEW(study->job->arena, *wants, first->column_count, error));
    *count = 0;
    for (size_t column = 0; column < first->column_count; column++) {
        const char *name = first->names[column];
        size_t found;
        if (withheld[column])
            continue;
        HBK_TRY(hbk_source_find(first, name, &found, error));
        if (has_column(second, name))
            (*wants)[(*count)++] = (hbk_want){name, HBK_ANY, .floats_allowed = true};
        else
            hbk_finding(study->job->result, "missing_column", HBK_WARNING, name,
                        "%s has no column '%s', which the reference has. If it is the label, name "
                        "it with --label or --reference-label; else see what dropped it.",
                        second->origin, name);
    }
    if (*count || study->options->score || study->options->roles.label)
        return HBK_OK;
    return HBK_FAIL(error, HBK_BAD_DATA,
                    "%s has no column to compare: each has a role, is ignored, or is in one table "
                    "only",
                    second->origin);
}

static hbk_status choose_roles(const hbk_study *study, reading *read, hbk_error *error) {
    hbk_roles *roles = &read->roles;
    *roles = study->options->roles;
    const char **names[] = {&roles->label, &roles->weight, &roles->propensity, &roles->intended,
                            &roles->draw,  &roles->group,  &roles->time};
    for (size_t i = 0; i < HBK_COUNT(names); i++)
        *names[i] = if_present(read->source, *names[i]);
    if (hbk_observed_column(roles))
        roles->observed = if_present(read->source, roles->observed);
    if (read->side == &study->reference && study->options->reference_label)
        roles->label = study->options->reference_label;
    if (!roles->label && study->model)
        roles->label = if_present(read->source, study->model->label);
    if (!roles->time && study->options->roles.time) {
        roles->maturity = NAN;
        roles->as_of = NULL;
    }
    read->score = if_present(read->source, study->options->score);
    read->outcome = (hbk_outcome_options){roles, study->options->task, .logged_score = read->score};
    return hbk_read_as_of(roles, &read->outcome.as_of, error);
}

/* Labels mean what they meant to the reference, or else to the model. */
static void know_classes(const hbk_study *study, reading *read) {
    const hbk_model *model = study->model;
    hbk_outcome_options *outcome = &read->outcome;
    if (study->reference.label) {
        const hbk_classes *classes = &study->reference.outcomes.classes;
        outcome->task = (int)classes->task;
        outcome->known = classes->names;
        outcome->known_count = classes->count;
        if (read->roles.positive) {
            /* Only under this name does a known class take in every other label. */
            read->against_rest[0] = "other";
            read->against_rest[1] = classes->names[1];
            outcome->known =
                strcmp(classes->names[1], "other") ? read->against_rest : classes->names;
        }
        read->roles.positive = NULL;
    } else if (model) {
        outcome->task = (int)model->task;
        outcome->known = model->classes;
        outcome->known_count = model->class_count;
    }
    outcome->one_class_allowed = true;
}

static hbk_status read_table(const hbk_study *study, reading *read, hbk_error *error) {
    const hbk_roles *roles = &read->roles;
    const hbk_want own[OWN_COUNT] = {[WEIGHT] = {roles->weight, HBK_NUMBER},
                                     [PROPENSITY] = {roles->propensity, HBK_NUMBER},
                                     [GROUP] = {roles->group ? roles->group : roles->draw, HBK_KEY},
                                     [TIME] = {roles->time, HBK_TIME},
                                     [SCORE] = {read->score, HBK_NUMBER}};
    hbk_want extras[OWN_COUNT + HBK_MOST_OUTCOME_WANTS], *wants;
    size_t count = 0;
    for (size_t i = 0; i < OWN_COUNT; i++)
        if (own[i].name)
            extras[count++] = own[i];
    if (roles->label)
        count += hbk_outcome_wants(&read->outcome, extras + count);
    if (study->model) {
        hbk_feed feed;
        HBK_TRY(hbk_feed_start(study->job, study->model, read->source, extras, count, &feed, &wants,
                               error));
        for (size_t i = 0; i < read->compared; i++)
            wants[i].levels = NULL; /* so that new levels have names */
    } else {
        HBK_TRY(HBK_NEW(study->job->arena, wants, read->compared + count, error));
        memcpy(wants, read->wants, read->compared * sizeof *wants);
        memcpy(wants + read->compared, extras, count * sizeof *wants);
    }
    HBK_TRY(hbk_source_read_all(read->source, wants, read->compared + count, &read->table, error));
    if (!read->table.rows)
        return HBK_FAIL(error, HBK_BAD_DATA, "%s has no rows", read->source->origin);
    for (size_t i = 0; i < read->compared; i++)
        read->table.columns[i].name =
            study->model ? study->model->featurizer.inputs[i].name : read->wants[i].name;
    for (size_t i = 0, at = read->compared; i < OWN_COUNT; i++)
        read->own[i] = own[i].name ? &read->table.columns[at++] : NULL;
    return HBK_OK;
}

static bool is_empty(const hbk_column *column, size_t rows) {
    for (size_t row = 0; row < rows; row++)
        if (!hbk_cell_is_missing(column, row))
            return false;
    return true;
}

/* True if some labelled row is old enough, since new rows often have no such label yet. */
static bool has_labels(const reading *read, const hbk_column *label) {
    const size_t rows = read->table.rows;
    const double *times = read->side->times;
    double latest = read->roles.as_of ? read->outcome.as_of : -(double)INFINITY;
    for (size_t row = 0; times && !read->roles.as_of && row < rows; row++)
        latest = fmax(latest, times[row]);
    for (size_t row = 0; row < rows; row++)
        if ((read->roles.unlabelled || !hbk_cell_is_missing(label, row)) &&
            !(times && times[row] > latest - read->roles.maturity))
            return true;
    return false;
}

/* A rare class may be absent from the reference by chance, which must not stop the rest. */
static const char *find_new_class(const hbk_study *study, const reading *read,
                                  const hbk_column *label) {
    const hbk_classes *classes = &study->reference.outcomes.classes;
    if (study->model || !classes->count || study->options->roles.positive)
        return NULL;
    for (size_t row = 0; row < read->table.rows; row++) {
        const hbk_text name = hbk_text_at(label, row);
        if (name.length && hbk_class_named(classes->names, classes->count, name.bytes) < 0)
            return name.bytes;
    }
    return NULL;
}

static hbk_status resolve_labels(const hbk_study *study, reading *read, hbk_error *error) {
    hbk_study_side *side = read->side;
    size_t first = read->compared;
    for (size_t i = 0; i < OWN_COUNT; i++)
        first += read->own[i] != NULL;
    if (!read->roles.label || !has_labels(read, &read->table.columns[first]))
        return HBK_OK;
    if ((side->new_class = find_new_class(study, read, &read->table.columns[first])))
        return HBK_OK;
    HBK_TRY(hbk_outcomes_resolve(study->job, &read->outcome, &read->table, first, &side->outcomes,
                                 error));
    side->label = read->roles.label;
    const hbk_model *model = study->model;
    if (model && model->task == HBK_BINARY &&
        hbk_class_named(model->classes, 2, side->outcomes.classes.names[1]) == 0)
        return HBK_FAIL(error, HBK_BAD_USAGE, "the model's positive class is '%.60s', not '%.60s'",
                        model->classes[1], model->classes[0]);
    return HBK_OK;
}

/* Takes a group's rows to be as alike as they can be, which errs toward silence. */
static hbk_status spread_over_groups(const hbk_study_side *side, hbk_arena *arena, double *spreads,
                                     hbk_error *error) {
    hbk_key_index index = {0};
    double *totals;
    HBK_TRY(HBK_NEW(arena, totals, side->table.rows, error));
    for (size_t row = 0; row < side->table.rows; row++) {
        HBK_TRY(hbk_key_add(&index, arena, side->groups[row], error));
        totals[hbk_key_find(&index, side->groups[row])] += side->weights[row];
    }
    for (size_t row = 0; row < side->table.rows; row++)
        if (side->groups[row])
            spreads[row] = side->weights[row] * totals[hbk_key_find(&index, side->groups[row])];
    hbk_arena_release(arena, totals);
    return HBK_OK;
}

/* Inputs are known for blocked rows too, so odds count only in a log that left those out. */
static hbk_status weigh(const reading *read, hbk_arena *arena, hbk_error *error) {
    hbk_study_side *side = read->side;
    const bool seen_only = side->label ? !side->outcomes.ledger->complete
                                       : read->roles.observed && !hbk_observed_column(&read->roles);
    const hbk_column *given = read->own[WEIGHT], *odds = seen_only ? read->own[PROPENSITY] : NULL;
    if (!given && !odds && !side->groups)
        return HBK_OK;
    double *weights, *spreads, total = 0;
    HBK_TRY(HBK_NEW_UNSET(arena, weights, side->table.rows, error));
    HBK_TRY(HBK_NEW_UNSET(arena, spreads, side->table.rows, error));
    for (size_t row = 0; row < side->table.rows; row++) {
        const double weight = given ? given->numbers[row] : 1,
                     chance = odds ? odds->numbers[row] : 1;
        if (given && !(weight >= 0 && weight <= MOST_WEIGHT))
            return HBK_FAIL_AT(error, &side->table, row, given->name,
                               "a weight must be from 0 to %g", MOST_WEIGHT);
        if (odds && !(chance * MOST_WEIGHT >= 1 && chance <= 1))
            return HBK_FAIL_AT(error, &side->table, row, odds->name,
                               "a row that was let through needs a propensity above 0, up to 1");
        weights[row] = weight / chance;
        total += spreads[row] = weights[row] * weights[row];
    }
    if (total == 0)
        return HBK_FAIL(error, HBK_BAD_DATA, "%s: every weight is 0", side->table.origin);
    side->weights = weights;
    side->spreads = spreads;
    return side->groups ? spread_over_groups(side, arena, spreads, error) : HBK_OK;
}

static hbk_status score(const hbk_study *study, hbk_study_side *side, hbk_error *error) {
    const hbk_model *model = study->model;
    const hbk_job *job = study->job;
    const size_t outputs = hbk_task_outputs(model->task, model->class_count);
    hbk_table inputs;
    double *answers;
    HBK_TRY(hbk_featurizer_bind(&model->featurizer, &side->table, job->arena, &inputs, error));
    HBK_TRY(HBK_NEW_UNSET(job->arena, answers, inputs.rows * outputs, error));
    HBK_TRY(hbk_score_inputs(job->context, model, &inputs, HBK_SCALE_SCORE, answers, error));
    side->answers = side->scores = answers;
    if (outputs > 1)
        HBK_TRY(HBK_NEW_UNSET(job->arena, side->scores, inputs.rows, error));
    for (size_t row = 0; outputs > 1 && row < inputs.rows; row++, answers += outputs)
        side->scores[row] = answers[hbk_likeliest_class(answers, outputs)];
    hbk_overlap overlap = {0};
    hbk_overlap_add(&overlap, &model->featurizer, &model->profile, &inputs);
    side->trained_on = hbk_overlap_is_large(&overlap);
    return HBK_OK;
}

static hbk_status read_side(const hbk_study *study, reading *read, hbk_error *error) {
    hbk_study_side *side = read->side;
    HBK_TRY(choose_roles(study, read, error));
    know_classes(study, read);
    HBK_TRY(read_table(study, read, error));
    side->table = read->table;
    side->table.column_count = read->compared;
    side->groups = read->own[GROUP] ? read->own[GROUP]->keys : NULL;
    side->times = read->own[TIME] ? read->own[TIME]->numbers : NULL;
    side->answers = side->scores = read->own[SCORE] ? read->own[SCORE]->numbers : NULL;
    HBK_TRY(resolve_labels(study, read, error));
    HBK_TRY(weigh(read, study->job->arena, error));
    return study->model && !study->options->score ? score(study, side, error) : HBK_OK;
}

hbk_status hbk_study_read(hbk_study *study, const hbk_drift_inputs *inputs, hbk_error *error) {
    hbk_want *wants = NULL;
    size_t count = study->model ? study->model->featurizer.input_count : 0;
    reading *reads; /* outcomes point at their options, so these must last */
    HBK_TRY(HBK_NEW(study->job->arena, reads, 2, error));
    HBK_TRY(check_roles(study->options, inputs, error));
    if (!study->model)
        HBK_TRY(list_columns(study, inputs->reference ? inputs->reference : inputs->data,
                             inputs->data, &wants, &count, error));
    reads[0] = (reading){inputs->reference, &study->reference, .wants = wants, .compared = count};
    reads[1] = (reading){inputs->data, &study->data, .wants = wants, .compared = count};
    if (inputs->reference) {
        HBK_TRY(read_side(study, &reads[0], error));
        const hbk_table *first = &study->reference.table;
        for (size_t i = 0; wants && i < count; i++)
            if (!is_empty(&first->columns[i], first->rows))
                wants[i].type = first->columns[i].type;
    }
    return read_side(study, &reads[1], error);
}
