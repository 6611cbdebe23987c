#include "workflow/check.h"

#include "audit/bias.h"
#include "audit/leakage.h"
#include "audit/repeats.h"
#include "report/cell.h"

#include <math.h>
#include <strings.h>

/* The columns with a role that are read from both tables, after any others. */
enum {
    WEIGHT,
    GROUP,
    TIME,
    ROLE_COUNT
};

typedef struct role_columns {
    const double *weights, *times; /* each is NULL where there is no such column */
    const uint64_t *groups;
} role_columns;

typedef struct checking {
    const hbk_check_request *request;
    const hbk_roles *roles;
    hbk_examples examples;
    role_columns own;
    hbk_survey survey;
    double *importance;
} checking;

/* Appends a want for each role. If they are `optional`, only for those that the source has. */
static size_t want_roles(const hbk_roles *roles, const hbk_source *source, bool optional,
                         hbk_want *wants) {
    const hbk_want all[ROLE_COUNT] = {[WEIGHT] = {roles->weight, HBK_NUMBER},
                                      [GROUP] = {roles->group, HBK_KEY},
                                      [TIME] = {roles->time, HBK_TIME}};
    size_t count = 0, column;
    hbk_error ignored;
    for (size_t role = 0; role < ROLE_COUNT; role++)
        if (all[role].name &&
            (!optional || hbk_source_find(source, all[role].name, &column, &ignored) == HBK_OK))
            wants[count++] = all[role];
    return count;
}

/* Takes the last `count` columns off the table. Rows without a label may lack a weight too. */
static hbk_status take_roles(hbk_table *table, const hbk_want *wants, size_t count,
                             bool may_lack_weight, hbk_arena *arena, role_columns *found,
                             hbk_error *error) {
    *found = (role_columns){0};
    table->column_count -= count;
    for (size_t i = 0; i < count; i++) {
        const hbk_column *column = &table->columns[table->column_count + i];
        if (wants[i].type == HBK_KEY) {
            found->groups = column->keys;
        } else if (wants[i].type == HBK_TIME) {
            found->times = column->numbers;
        } else {
            double *weights;
            HBK_TRY(HBK_NEW_UNSET(arena, weights, table->rows, error));
            for (size_t row = 0; row < table->rows; row++) {
                const double weight = column->numbers[row];
                if (weight < 0 || (isnan(weight) && !may_lack_weight))
                    return HBK_FAIL_AT(error, table, row, column->name, "the weight is %s",
                                       weight < 0 ? "negative" : "missing");
                weights[row] = isnan(weight) ? 1 : weight;
            }
            found->weights = weights;
        }
    }
    return HBK_OK;
}

static hbk_subject subject_of(const hbk_examples *examples) {
    return (hbk_subject){examples->data, examples->label, examples->outcomes.classes.names,
                         examples->rules.groups ? examples->rules.groups : examples->rules.draws,
                         examples->rules.times};
}

/* The --id column is read as a feature, so that it is checked too. */
static hbk_status read_data(const hbk_job *job, checking *self, hbk_subject *subject,
                            hbk_error *error) {
    hbk_source *source = self->request->data;
    hbk_examples_request request = self->request->examples;
    hbk_roles roles = *self->roles;
    hbk_want *wants;
    HBK_TRY(HBK_NEW(job->arena, wants, request.extra_count + ROLE_COUNT, error));
    for (size_t i = 0; i < request.extra_count; i++)
        wants[i] = request.extras[i];
    const hbk_want *role_wants = wants + request.extra_count;
    const size_t count = want_roles(&roles, source, false, wants + request.extra_count);
    size_t id = SIZE_MAX;
    if (roles.id)
        HBK_TRY(hbk_source_find(source, roles.id, &id, error));
    roles.id = NULL;
    request.roles = &roles;
    request.extras = wants;
    request.extra_count += count;
    HBK_TRY(hbk_examples_read(job, &request, source, &self->examples, error));
    if (self->examples.columns.rows == 0)
        return HBK_FAIL(error, HBK_BAD_DATA, "%s has no rows", source->origin);
    HBK_TRY(take_roles(&self->examples.extras, role_wants, count, roles.label != NULL, job->arena,
                       &self->own, error));
    *subject = roles.label ? subject_of(&self->examples)
                           : (hbk_subject){{&self->examples.columns, .weights = self->own.weights},
                                           .groups = self->own.groups,
                                           .times = self->own.times};
    subject->identifier = id == SIZE_MAX ? NULL : source->names[id];
    return HBK_OK;
}

/* A class that says only that nobody looked. */
static void find_unknown_class(const checking *self, hbk_result *result) {
    static const char *const starts[] = {"unk", "unlabel", "pending", "unreviewed"};
    const hbk_classes *classes = &self->examples.outcomes.classes;
    for (size_t k = 0; k < classes->count; k++)
        for (size_t i = 0; i < HBK_COUNT(starts); i++)
            if (strncasecmp(classes->names[k], starts[i], strlen(starts[i])) == 0)
                hbk_finding(result, "unknown_class", HBK_WARNING, self->examples.label,
                            "'%s' counts as a class of '%s'. If it means that the outcome is not "
                            "known, add --missing '%s', and the labelled rows are compared with "
                            "those",
                            classes->names[k], self->examples.label, classes->names[k]);
}

/* In a log with propensities, the weights already stand for the rows that were not seen. */
static hbk_status compare_with_unlabelled(const hbk_job *job, checking *self, hbk_error *error) {
    const hbk_survey *survey = &self->survey;
    const hbk_dataset *data = &survey->subject.data;
    hbk_table table = {data->features->rows, .origin = data->features->origin};
    if (!data->targets || !data->weights || self->roles->propensity)
        return HBK_OK;
    double *others;
    HBK_TRY(HBK_NEW_UNSET(job->arena, others, table.rows, error));
    for (size_t row = 0; row < table.rows; row++)
        others[row] = data->weights[row] > 0 ? 0 : self->own.weights ? self->own.weights[row] : 1;
    if (hbk_count_weighted(others, table.rows) == 0)
        return HBK_OK;
    HBK_TRY(HBK_NEW(job->arena, table.columns, survey->count, error));
    for (size_t c = 0; c < survey->count; c++)
        if (survey->columns[c].nature == HBK_ORDINARY && !survey->columns[c].leaks)
            table.columns[table.column_count++] = *survey->columns[c].column;
    const hbk_bias_request request = {
        {{&table, data->weights, self->own.groups}, {&table, others, self->own.groups}},
        {"the labelled rows", "the unlabelled ones"},
        "unlabelled",
        .both = true,
        .weights_wanted = self->request->weights_wanted && !self->request->against};
    return hbk_find_bias(job, &request, &self->importance, error);
}

/* Appends to `shared` the columns that the other table has too: the times, or else the rest.
 * Identifiers and counters are bound to differ, and are passed over. */
static void add_shared(const checking *self, bool times, hbk_table *shared, hbk_result *result) {
    for (size_t c = 0, column; c < self->survey.count; c++) {
        const hbk_surveyed *found = &self->survey.columns[c];
        const char *name = found->column->name;
        hbk_error absence;
        if ((found->nature != HBK_ORDINARY && found->nature != HBK_CONSTANT) ||
            (found->column->type == HBK_TIME) != times)
            continue;
        if (hbk_source_find(self->request->against, name, &column, &absence) == HBK_OK)
            shared->columns[shared->column_count++] = *found->column;
        else if (found->nature == HBK_ORDINARY)
            hbk_finding(result, "missing_column", HBK_SERIOUS, name,
                        "%s. A model that uses it could not score those rows; add --ignore '%s', "
                        "or --label if it is the outcome",
                        absence.message, name);
    }
}

/* Sets both tables to the columns that they share, with the times last. */
static hbk_status read_against(const hbk_job *job, const checking *self, hbk_table tables[2],
                               role_columns *other, hbk_error *error) {
    hbk_source *source = self->request->against;
    hbk_want *wants;
    tables[0] = self->examples.columns;
    tables[0].column_count = 0;
    HBK_TRY(HBK_NEW(job->arena, tables[0].columns, self->survey.count, error));
    HBK_TRY(HBK_NEW(job->arena, wants, self->survey.count + ROLE_COUNT, error));
    add_shared(self, false, &tables[0], job->result);
    add_shared(self, true, &tables[0], job->result);
    const size_t count = tables[0].column_count;
    if (count == 0)
        return HBK_FAIL(error, HBK_BAD_DATA, "%s and %s share no column that can be compared",
                        tables[0].origin, source->origin);
    for (size_t c = 0; c < count; c++)
        wants[c] = (hbk_want){tables[0].columns[c].name, tables[0].columns[c].type,
                              .floats_allowed = true};
    const size_t role_count = want_roles(self->roles, source, true, wants + count);
    HBK_TRY(hbk_source_read_all(source, wants, count + role_count, &tables[1], error));
    for (size_t c = 0; c < count; c++)
        tables[1].columns[c].name = tables[0].columns[c].name;
    /* A table in memory is named after its option, which reads badly in a sentence. */
    if (strcmp(tables[1].origin, "against") == 0 || strcmp(tables[0].origin, tables[1].origin) == 0)
        tables[1].origin = "the other table";
    return take_roles(&tables[1], wants + count, role_count, false, job->arena, other, error);
}

static hbk_status compare_with_other(const hbk_job *job, checking *self, hbk_error *error) {
    hbk_table tables[2];
    role_columns other;
    HBK_TRY(read_against(job, self, tables, &other, error));
    const double *weights =
        self->roles->propensity ? self->own.weights : self->survey.subject.data.weights;
    const hbk_bias_request request = {
        {{&tables[0], weights, self->own.groups}, {&tables[1], other.weights, other.groups}},
        {tables[0].origin, tables[1].origin},
        "against",
        .weights_wanted = self->request->weights_wanted};
    HBK_TRY(hbk_find_overlap(job, request.sides, self->roles->group, error));
    if (other.times)
        hbk_find_late_rows(request.sides, (const double *[]){self->own.times, other.times},
                           self->roles->time, job->result);
    /* Later rows have later times, which is no bias. */
    while (tables[0].column_count && tables[0].columns[tables[0].column_count - 1].type == HBK_TIME)
        tables[1].column_count = --tables[0].column_count;
    return hbk_find_bias(job, &request, &self->importance, error);
}

static size_t count_alarms(const hbk_result *result, const char *kind) {
    size_t count = 0;
    for (const hbk_value *finding = result->findings.first; finding && !result->incomplete;
         finding = finding->next)
        count += strcmp(hbk_member(finding, "severity")->text, "note") != 0 &&
                 (!kind || strcmp(hbk_member(finding, "kind")->text, kind) == 0);
    return count;
}

static void summarise(const checking *self, hbk_result *result) {
    const hbk_survey *survey = &self->survey;
    const size_t alarms = count_alarms(result, NULL), leaks = count_alarms(result, "leakage");
    hbk_summarise(result, "Checked %s rows and %zu column%s: %s finding%s attention.",
                  hbk_readable((double)self->examples.columns.rows).text, survey->count,
                  survey->count == 1 ? "" : "s", alarms ? hbk_readable((double)alarms).text : "no",
                  alarms > 1 ? "s need" : " needs");
    if (!survey->subject.label)
        hbk_summarise(result, "Without --label, no column was checked for leakage.");
    else if (!hbk_survey_can_judge(survey))
        hbk_summarise(result, "There are too few rows of each label to check for leakage.");
    else
        hbk_summarise(result,
                      leaks ? "Some column may give '%s' away." : "No column gives '%s' away.",
                      survey->subject.label);
    if (count_alarms(result, "sample_bias"))
        hbk_summarise(result, "The sample is biased.");
    else if (!isnan(hbk_result_number(result, "against.biased")) ||
             !isnan(hbk_result_number(result, "unlabelled.biased")))
        hbk_summarise(result, "No sample bias was found.");
}

hbk_status hbk_check(const hbk_job *job, const hbk_check_request *request, hbk_checked *checked,
                     hbk_error *error) {
    checking self = {request, request->examples.roles};
    hbk_subject subject;
    HBK_TRY(read_data(job, &self, &subject, error));
    const size_t rows = self.examples.columns.rows;
    hbk_value *root = &job->result->root;
    hbk_detail(hbk_put_count(root, "rows", rows));
    hbk_detail(hbk_put_text(root, "label", subject.label));
    HBK_TRY(hbk_survey_take(job, &subject, true, &self.survey, error));
    HBK_TRY(hbk_find_leakage(job, &self.survey, true, error));
    hbk_survey_report(&self.survey, job->result);
    find_unknown_class(&self, job->result);
    HBK_TRY(compare_with_unlabelled(job, &self, error));
    if (request->against)
        HBK_TRY(compare_with_other(job, &self, error));
    summarise(&self, job->result);
    for (size_t row = 0; self.importance && self.own.weights && row < rows; row++)
        self.importance[row] *= self.own.weights[row];
    *checked = (hbk_checked){self.examples.extras, self.importance};
    return HBK_OK;
}

hbk_status hbk_check_examples(const hbk_job *job, const hbk_examples *examples, hbk_error *error) {
    hbk_arena scratch = {0};
    const hbk_job own = {job->context, &scratch, job->result, job->seed};
    const hbk_subject subject = subject_of(examples);
    hbk_survey survey;
    hbk_status status = hbk_survey_take(&own, &subject, false, &survey, error);
    if (status == HBK_OK)
        status = hbk_find_leakage(&own, &survey, false, error);
    hbk_arena_free(&scratch);
    return status;
}
