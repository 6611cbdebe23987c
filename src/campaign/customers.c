#include "campaign/customers.h"

#include "base/number.h"
#include "estimate/design.h"
#include "score/feed.h"
#include "score/score.h"
#include "stats/labels.h"

#include <math.h>

typedef struct reading {
    const hbk_job *job;
    const hbk_campaign_options *options;
    const hbk_model *model;
    hbk_customers *customers;
    hbk_scope scope; /* the columns besides the model's; those to keep come first */
    size_t kept_count, score, value, label;
    double fixed_value;
    const hbk_dictionary *labels;
    double *scores;
    size_t scores_capacity;
} reading;

static hbk_status keep_column(reading *state, const hbk_source *source, const char *name,
                              hbk_error *error) {
    hbk_scope *scope = &state->scope;
    size_t column;
    HBK_TRY(hbk_source_find(source, name, &column, error));
    const hbk_want want = hbk_source_verbatim(source, column);
    HBK_TRY(hbk_scope_want(scope, want.name, want.type, &column, error));
    scope->wants[column].exact = want.exact;
    state->kept_count = scope->count;
    return HBK_OK;
}

static hbk_status list_columns(reading *state, const hbk_source *source, hbk_error *error) {
    const hbk_campaign_options *options = state->options;
    if (options->roles.id)
        HBK_TRY(keep_column(state, source, options->roles.id, error));
    for (size_t i = 0; i < options->keep.count; i++)
        HBK_TRY(keep_column(state, source, options->keep.items[i], error));
    const bool fixed = hbk_parse_number(options->value, &state->fixed_value);
    hbk_scope *scope = &state->scope;
    HBK_TRY(hbk_want_role(scope, options->score, HBK_NUMBER, &state->score, error));
    HBK_TRY(hbk_want_role(scope, fixed ? NULL : options->value, HBK_NUMBER, &state->value, error));
    return hbk_want_role(scope, options->roles.label, HBK_CATEGORY, &state->label, error);
}

/* Until every label is known, `left` holds the label's code. */
static hbk_status read_customer(reading *state, const hbk_table *batch, size_t row,
                                hbk_customer *customer, hbk_error *error) {
    *customer = (hbk_customer){state->model ? state->scores[row] : 0, state->fixed_value, NAN};
    HBK_TRY(hbk_read_present(batch, state->score, row, &customer->score, error));
    HBK_TRY(hbk_read_present(batch, state->value, row, &customer->value, error));
    if (!(customer->score >= 0 && customer->score <= 1))
        return HBK_FAIL_AT(error, batch, row, state->options->score,
                           "a score of %g is not a probability", customer->score);
    if (fabs(customer->value) > 1e30)
        return HBK_FAIL_AT(error, batch, row, NULL, "the value is over 1e30");
    if (state->label == HBK_NO_COLUMN)
        return HBK_OK;
    const hbk_column *label = &batch->columns[state->label];
    state->labels = label->levels;
    customer->left = label->codes[row];
    return customer->left < 0 ? HBK_FAIL_AT(error, batch, row, label->name, "the label is missing")
                              : HBK_OK;
}

static hbk_status add_batch(reading *state, const hbk_table *batch, hbk_error *error) {
    hbk_customers *customers = state->customers;
    hbk_arena *arena = state->job->arena;
    if (state->model) {
        HBK_TRY(HBK_RESERVE(arena, state->scores, state->scores_capacity, batch->rows, error));
        HBK_TRY(hbk_score_inputs(state->job->context, state->model, batch, HBK_SCALE_SCORE,
                                 state->scores, error));
    }
    hbk_table own = *batch;
    own.columns += batch->column_count - state->scope.count;
    HBK_TRY(HBK_RESERVE(arena, customers->each, customers->capacity, customers->count + own.rows,
                        error));
    for (size_t row = 0; row < own.rows; row++)
        HBK_TRY(read_customer(state, &own, row, &customers->each[customers->count++], error));
    own.column_count = state->kept_count;
    return hbk_store_add(&customers->kept, &own, NULL, own.rows, error);
}

static hbk_status settle_labels(const reading *state, const char *origin, hbk_error *error) {
    const hbk_model *model = state->model;
    const hbk_label_rules rules = {HBK_BINARY, state->options->roles.positive,
                                   model ? model->classes : NULL, model ? model->class_count : 0};
    hbk_classes classes;
    HBK_TRY(hbk_error_within(
        error, hbk_classes_find(state->labels, NULL, &rules, state->job->arena, &classes, error),
        origin));
    hbk_customers *customers = state->customers;
    for (size_t i = 0; i < customers->count; i++)
        customers->each[i].left = classes.targets[(size_t)customers->each[i].left];
    customers->positive = classes.names[1];
    return HBK_OK;
}

/* `feed` is NULL without a model. */
static hbk_status read_batches(reading *state, hbk_source *source, hbk_feed *feed,
                               hbk_error *error) {
    const hbk_scope *scope = &state->scope;
    HBK_TRY(feed ? hbk_feed_open(state->job, state->model, source, scope->wants, scope->count, feed,
                                 error)
                 : hbk_source_select(source, scope->wants, scope->count, error));
    for (const hbk_table *batch;;) {
        HBK_TRY(feed ? hbk_feed_next(feed, &batch, error) : hbk_source_next(source, &batch, error));
        if (!batch)
            break;
        HBK_TRY(add_batch(state, batch, error));
    }
    if (state->customers->count == 0)
        return HBK_FAIL(error, HBK_BAD_DATA, "%s has no rows", source->origin);
    if (feed)
        hbk_feed_report(feed, state->job->result);
    return state->labels ? settle_labels(state, source->origin, error) : HBK_OK;
}

hbk_status hbk_read_customers(const hbk_job *job, const hbk_campaign_options *options,
                              const hbk_model *model, hbk_source *source, hbk_customers *customers,
                              hbk_error *error) {
    reading state = {job, options, model, customers, {job->arena}};
    HBK_TRY(list_columns(&state, source, error));
    if (!model)
        return read_batches(&state, source, NULL, error);
    if (model->task != HBK_BINARY)
        return HBK_FAIL(error, HBK_BAD_DATA,
                        "%s does not tell two classes apart, such as leavers and stayers",
                        model->origin ? model->origin : "the model");
    customers->positive = model->classes[1];
    hbk_feed feed = {0};
    const hbk_status status = read_batches(&state, source, &feed, error);
    hbk_feed_close(&feed);
    return status;
}
