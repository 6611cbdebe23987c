#include "workflow/examples.h"

#include "report/cell.h"
#include "workflow/as_of.h"
#include "workflow/gap.h"

#include <math.h>

enum {
    FEW_CLASSES = 20
};

/* What is read, in this order: features, the outcomes' columns, ours, and the caller's. */
typedef struct reading {
    const hbk_examples_request *request;
    hbk_source *source;
    hbk_roles roles;
    hbk_outcome_options outcome;
    hbk_forecast_columns ahead;
    hbk_want *wants;
    size_t feature_count, count;
    size_t own_time, last_value; /* among the wants; 0 where they are not read */
} reading;

static hbk_status open_forecast(const hbk_job *job, reading *read, hbk_examples *examples,
                                hbk_error *error) {
    examples->forecast = (hbk_forecast){(size_t)read->request->learning->horizon, read->roles.label,
                                        read->roles.time, read->roles.series};
    HBK_TRY(hbk_forecast_open(&examples->forecast, read->source, job->result,
                              &examples->forecast_source, &read->ahead, error));
    read->source = examples->forecast_source;
    read->roles.label = read->ahead.change;
    read->outcome.task = HBK_REGRESSION;
    return HBK_OK;
}

const char *hbk_observed_column(const hbk_roles *roles) {
    return roles->observed && strcmp(roles->observed, "all") == 0 ? NULL : roles->observed;
}

static hbk_status withhold(const reading *read, const char *const *names, size_t count,
                           bool *withheld, hbk_error *error) {
    for (size_t i = 0, column; i < count; i++) {
        if (!names[i])
            continue;
        HBK_TRY(hbk_source_find(read->source, names[i], &column, error));
        withheld[column] = true;
    }
    return HBK_OK;
}

static hbk_status want_features(reading *read, hbk_arena *arena, hbk_error *error) {
    const hbk_roles *roles = &read->roles;
    const char *const with_role[] = {roles->label,      roles->weight,
                                     roles->propensity, hbk_observed_column(roles),
                                     roles->intended,   roles->draw,
                                     roles->group,      roles->time,
                                     roles->id,         read->request->fold_column,
                                     read->ahead.value, read->ahead.time};
    bool *withheld;
    size_t column;
    HBK_TRY(HBK_NEW(arena, withheld, read->source->column_count, error));
    HBK_TRY(withhold(read, with_role, HBK_COUNT(with_role), withheld, error));
    HBK_TRY(withhold(read, roles->ignore.items, roles->ignore.count, withheld, error));
    const char *const still_features[] = {roles->series, read->request->roles->amount};
    for (size_t i = 0; i < HBK_COUNT(still_features); i++)
        if (still_features[i])
            HBK_TRY(hbk_source_find(read->source, still_features[i], &column, error));
    for (column = 0; column < read->source->column_count; column++)
        if (!withheld[column])
            read->wants[read->count++] =
                (hbk_want){read->source->names[column], HBK_ANY, .floats_allowed = true};
    read->feature_count = read->count;
    if (read->count == 0)
        return HBK_FAIL(error, HBK_BAD_DATA,
                        "%s has no column to learn from: each is the label, has another role or "
                        "is ignored",
                        read->source->origin);
    return HBK_OK;
}

static hbk_status list_wants(reading *read, hbk_arena *arena, hbk_error *error) {
    const hbk_examples_request *request = read->request;
    HBK_TRY(HBK_NEW(arena, read->wants,
                    read->source->column_count + HBK_MOST_OUTCOME_WANTS + 3 + request->extra_count,
                    error));
    HBK_TRY(want_features(read, arena, error));
    read->count += hbk_outcome_wants(&read->outcome, read->wants + read->count);
    if (read->roles.time && request->learning->gap)
        read->wants[read->own_time = read->count++] = (hbk_want){read->roles.time, HBK_ANY};
    if (read->ahead.time) {
        read->wants[read->last_value = read->count++] =
            (hbk_want){request->roles->label, HBK_NUMBER};
        read->wants[read->count++] = (hbk_want){read->ahead.time, HBK_TIME};
    }
    for (size_t i = 0; i < request->extra_count; i++)
        read->wants[read->count++] = request->extras[i];
    return HBK_OK;
}

/* Rows later than every seen one are too young to have a label, and must not become the test. */
static hbk_status find_rows(const hbk_roles *roles, hbk_arena *arena, hbk_examples *examples,
                            hbk_error *error) {
    const hbk_outcomes *outcomes = &examples->outcomes;
    double latest = -INFINITY;
    for (size_t row = 0; outcomes->times && row < outcomes->rows; row++)
        if (outcomes->weights[row] > 0)
            latest = fmax(latest, outcomes->times[row]);
    uint32_t *rows;
    size_t count = 0;
    HBK_TRY(HBK_NEW_UNSET(arena, rows, outcomes->rows, error));
    for (uint32_t row = 0; row < outcomes->rows; row++)
        if (outcomes->weights[row] > 0 ||
            (roles->propensity && (!outcomes->times || outcomes->times[row] <= latest)))
            rows[count++] = row;
    examples->rows = (hbk_subset){rows, count};
    return HBK_OK;
}

/* Each class is a stratum, and so are the rows that were not seen. */
static hbk_status find_strata(hbk_arena *arena, hbk_examples *examples, hbk_error *error) {
    const hbk_outcomes *outcomes = &examples->outcomes;
    const size_t classes = outcomes->classes.count;
    uint32_t *strata;
    HBK_TRY(HBK_NEW_UNSET(arena, strata, outcomes->rows, error));
    for (size_t row = 0; row < outcomes->rows; row++)
        strata[row] = outcomes->weights[row] == 0 ? 0
                      : classes                   ? 1 + (uint32_t)outcomes->targets[row]
                                                  : 1;
    examples->rules.strata = strata;
    examples->rules.stratum_count = 1 + HBK_MAX(classes, 1);
    return HBK_OK;
}

/* Dates and identifiers would each become a class. */
static hbk_status check_classes(const hbk_examples *examples, const char *origin,
                                hbk_error *error) {
    const size_t classes = examples->outcomes.classes.count, rows = examples->outcomes.seen;
    if (classes <= FEW_CLASSES || 2 * classes <= rows)
        return HBK_OK;
    return HBK_FAIL(
        error, HBK_BAD_DATA,
        "%s, column '%s': %zu rows have %zu different labels, which are not numbers; if "
        "each really is a class, add --task multiclass",
        origin, examples->label, rows, classes);
}

static void share_out(const reading *read, const hbk_table *table, hbk_examples *examples) {
    examples->columns = examples->extras = *table;
    examples->columns.column_count = read->feature_count;
    examples->extras.column_count = read->request->extra_count;
    examples->extras.columns += read->count - read->request->extra_count;
}

static hbk_status arrange(const hbk_job *job, const reading *read, const hbk_table *table,
                          hbk_examples *examples, hbk_error *error) {
    const hbk_outcomes *outcomes = &examples->outcomes;
    const hbk_learning_options *learning = read->request->learning;
    if (read->last_value) {
        examples->last_values = table->columns[read->last_value].numbers;
        examples->known_at = table->columns[read->last_value + 1].numbers;
    }
    const bool all_alike = !outcomes->weighted && outcomes->seen == outcomes->rows;
    examples->data =
        (hbk_dataset){&examples->columns, outcomes->targets, all_alike ? NULL : outcomes->weights,
                      outcomes->classes.task, outcomes->classes.count};

    examples->rules = (hbk_split_rules){
        .groups = outcomes->groups, .draws = outcomes->draws, .times = outcomes->times};
    HBK_TRY(hbk_read_gap(learning->gap, read->own_time ? &table->columns[read->own_time] : NULL,
                         &examples->rules.gap, error));
    HBK_TRY(find_rows(&read->roles, job->arena, examples, error));
    if (outcomes->times)
        HBK_TRY(hbk_require_times(table, read->roles.time, outcomes->times, examples->rows, error));
    return find_strata(job->arena, examples, error);
}

/* Every series ends in rows whose future is unknown, which is no cause for a warning. */
static void drop_unlabelled_finding(hbk_value *findings) {
    findings->last = NULL;
    for (hbk_value **link = &findings->first; *link;) {
        const hbk_value *kind = hbk_member(*link, "kind");
        if (kind && strcmp(kind->text, "unlabelled_rows") == 0) {
            *link = (*link)->next;
        } else {
            findings->last = *link;
            link = &(*link)->next;
        }
    }
}

/* The rows' times must be in the unit of any that the caller reads beside them. */
static bool measures_time(const hbk_examples_request *request) {
    for (size_t i = 0; i < request->extra_count; i++)
        if (request->extras[i].type == HBK_TIME && !request->extras[i].only_ordered)
            return true;
    return hbk_gap_is_duration(request->learning->gap);
}

hbk_status hbk_examples_read(const hbk_job *job, const hbk_examples_request *request,
                             hbk_source *source, hbk_examples *examples, hbk_error *error) {
    *examples = (hbk_examples){0};
    reading read = {request, source, *request->roles};
    read.roles.amount = NULL; /* a feature like any other */
    read.outcome = (hbk_outcome_options){&read.roles, request->learning->task,
                                         .measures_time = measures_time(request)};
    size_t label;
    if (read.roles.label) {
        HBK_TRY(hbk_source_find(source, read.roles.label, &label, error));
        read.roles.label = examples->label = source->names[label];
    }
    HBK_TRY(hbk_read_as_of(&read.roles, &read.outcome.as_of, error));
    if (request->learning->horizon != HBK_UNSET)
        HBK_TRY(open_forecast(job, &read, examples, error));
    HBK_TRY(list_wants(&read, job->arena, error));
    hbk_table table;
    HBK_TRY(hbk_source_read_all(read.source, read.wants, read.count, &table, error));
    share_out(&read, &table, examples);
    if (!read.roles.label)
        return HBK_OK;
    HBK_TRY(hbk_outcomes_resolve(job, &read.outcome, &table, read.feature_count,
                                 &examples->outcomes, error));
    if (read.outcome.task == HBK_UNSET && !read.outcome.known_count)
        HBK_TRY(check_classes(examples, table.origin, error));
    if (examples->forecast.horizon)
        drop_unlabelled_finding(&job->result->findings);
    return arrange(job, &read, &table, examples, error);
}

void hbk_examples_close(hbk_examples *examples) {
    hbk_source_close(examples->forecast_source);
}

static hbk_status drop_late_outcomes(const hbk_examples *examples, hbk_arena *arena, hbk_fold *fold,
                                     hbk_error *error) {
    double start = INFINITY;
    for (size_t i = 0; i < fold->held_out.count; i++)
        start = fmin(start, examples->rules.times[fold->held_out.rows[i]]);
    uint32_t *rows;
    size_t count = 0;
    HBK_TRY(HBK_NEW_UNSET(arena, rows, fold->training.count, error));
    for (size_t i = 0; i < fold->training.count; i++)
        if (examples->known_at[fold->training.rows[i]] <= start)
            rows[count++] = fold->training.rows[i];
    fold->training = (hbk_subset){rows, count};
    return count ? HBK_OK
                 : HBK_FAIL(error, HBK_BAD_DATA, "the horizon leaves no earlier row to train on");
}

hbk_status hbk_examples_split(const hbk_job *job, const hbk_examples *examples, hbk_subset rows,
                              size_t count, double share, hbk_fold *folds, hbk_error *error) {
    const hbk_split_rules *rules = &examples->rules;
    hbk_status status =
        count == 1 ? hbk_split_once(rules, rows, share, job->seed, job->arena, folds, error)
                   : hbk_split_folds(rules, rows, count, job->seed, job->arena, folds, error);
    for (size_t i = 0; status == HBK_OK && examples->known_at && i < count; i++)
        status = drop_late_outcomes(examples, job->arena, &folds[i], error);
    return hbk_error_within(error, status, examples->columns.origin);
}

const char *hbk_examples_split_name(const hbk_examples *examples) {
    if (examples->rules.times)
        return examples->rules.groups ? "by time and group" : "by time";
    return examples->rules.groups ? "by group" : "at random";
}

void hbk_examples_describe(const hbk_examples *examples, hbk_result *result) {
    const hbk_outcomes *outcomes = &examples->outcomes;
    const hbk_classes *classes = &outcomes->classes;
    hbk_value *root = &result->root;
    hbk_detail(hbk_put_count(root, "rows", outcomes->seen));
    hbk_detail(hbk_put_count(root, "rows_left_out", outcomes->rows - outcomes->seen));
    hbk_detail(hbk_put_text(root, "task", hbk_task_name(classes->task)));
    hbk_detail(hbk_put_text(root, "label", examples->label));
    hbk_value *names = hbk_detail(hbk_put_array(root, "classes"));
    for (size_t i = 0; i < classes->count; i++)
        hbk_put_text(names, NULL, classes->names[i]);

    const hbk_cell rows = hbk_readable((double)outcomes->seen);
    if (classes->task == HBK_BINARY) {
        hbk_detail(hbk_put_text(root, "positive", classes->names[1]));
        hbk_summarise(result, "Learnt from %s rows how likely '%s' is to be '%s'.", rows.text,
                      examples->label, classes->names[1]);
    } else if (classes->task == HBK_MULTICLASS) {
        hbk_summarise(result, "Learnt from %s rows which of %zu classes '%s' is%s.", rows.text,
                      classes->count, examples->label,
                      classes->numeric ? " (if it is a quantity, use --task regression)" : "");
    } else if (examples->forecast.horizon) {
        hbk_summarise(result, "Learnt from %s rows to forecast '%s' %zu step%s ahead.", rows.text,
                      examples->label, examples->forecast.horizon,
                      examples->forecast.horizon == 1 ? "" : "s");
    } else {
        hbk_summarise(result, "Learnt from %s rows to predict the value of '%s'.", rows.text,
                      examples->label);
    }
}
