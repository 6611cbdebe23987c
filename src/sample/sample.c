#include "sample/sample.h"

#include "base/sort.h"
#include "estimate/design.h"
#include "report/cell.h"
#include "stats/key_index.h"
#include "stats/labels.h"
#include "table/canonical.h"
#include "table/store.h"

#include <math.h>

/* The ticket of a row that is kept for certain. */
static const double certain = 0;

/* Rows of a batch or of the store, with what they drew. */
typedef struct drawn_rows {
    uint32_t *rows;
    double *tickets, *weights;
    size_t count, capacities[3];
} drawn_rows;

typedef struct sampler {
    const hbk_job *job;
    const hbk_sample_request *request;
    hbk_copy copy;
    const hbk_formula *always;
    size_t label, weight, propensity, group;
    const char *positive;
    hbk_random random;
    uint64_t salt;
    double bar;
    size_t rows, others, positives, certain_rows, written;
    drawn_rows drawn, held;
    hbk_store store; /* the rows of `held` */
} sampler;

static hbk_status reserve(hbk_arena *arena, drawn_rows *drawn, size_t count, hbk_error *error) {
    HBK_TRY(HBK_RESERVE(arena, drawn->rows, drawn->capacities[0], count, error));
    HBK_TRY(HBK_RESERVE(arena, drawn->tickets, drawn->capacities[1], count, error));
    return HBK_RESERVE(arena, drawn->weights, drawn->capacities[2], count, error);
}

static void keep_below(drawn_rows *drawn, double bar) {
    size_t kept = 0;
    for (size_t row = 0; row < drawn->count; row++) {
        drawn->rows[kept] = (uint32_t)row;
        drawn->tickets[kept] = drawn->tickets[row];
        drawn->weights[kept] = drawn->weights[row];
        kept += drawn->tickets[kept] < bar;
    }
    drawn->count = kept;
}

/* Sets `sure` to 1 on the rows with the positive label. */
static void mark_positives(sampler *state, const hbk_table *batch, double *sure) {
    const hbk_column *label = &batch->columns[state->label];
    int32_t last = HBK_MISSING_CODE;
    bool positive = false;
    for (size_t row = 0; row < batch->rows; row++) {
        if (label->codes[row] != last) {
            const char *level = hbk_text_at(label, row).bytes;
            last = label->codes[row];
            positive = state->positive ? hbk_class_named(&state->positive, 1, level) == 0
                                       : hbk_truth_of(level) == 1;
        }
        state->positives += positive;
        sure[row] = positive ? 1 : sure[row];
    }
}

static double draw_ticket(sampler *state, const hbk_table *batch, size_t row) {
    const uint64_t key = state->group == HBK_NO_COLUMN ? 0 : batch->columns[state->group].keys[row];
    return key ? ((double)(hbk_scramble(key + state->salt) >> 12) + 0.5) * 0x1p-52
               : hbk_random_uniform(&state->random);
}

static hbk_status draw(sampler *state, const hbk_table *batch, hbk_error *error) {
    drawn_rows *drawn = &state->drawn;
    HBK_TRY(reserve(state->job->arena, drawn, batch->rows, error));
    HBK_TRY(hbk_read_weights(batch, state->weight, drawn->weights, error));
    double *sure = memset(drawn->tickets, 0, batch->rows * sizeof *sure);
    if (state->always)
        HBK_TRY(hbk_formula_evaluate(state->always, batch, sure, error));
    if (state->label != HBK_NO_COLUMN)
        mark_positives(state, batch, sure);
    for (size_t row = 0; row < batch->rows; row++) {
        const double propensity =
            state->propensity == HBK_NO_COLUMN ? 1 : batch->columns[state->propensity].numbers[row];
        if (propensity < 0 || propensity > 1)
            return HBK_FAIL_AT(
                error, batch, row, batch->columns[state->propensity].name,
                "a propensity of %g is not a probability; for multipliers, use --weight",
                propensity);
        /* Thinning those below 1 would upset the counts to which a log's weights are calibrated. */
        const bool kept = sure[row] == 1 || propensity < 1;
        drawn->tickets[row] = kept ? certain : draw_ticket(state, batch, row);
        state->certain_rows += kept;
        state->others += !kept;
    }
    state->rows += drawn->count = batch->rows;
    keep_below(drawn, state->bar);
    return HBK_OK;
}

static hbk_status write_rows(sampler *state, const hbk_table *copied, drawn_rows *drawn,
                             double share, hbk_error *error) {
    for (size_t i = 0; i < drawn->count; i++)
        drawn->weights[i] /= drawn->tickets[i] == certain ? 1 : share;
    state->written += drawn->count;
    return hbk_copy_write(&state->copy, copied, drawn->rows, drawn->weights, drawn->count, error);
}

/* Lowers the bar to the ticket of the first row that is one too many. */
static hbk_status lower_bar(sampler *state, hbk_error *error) {
    drawn_rows *held = &state->held;
    const size_t room = state->certain_rows + (size_t)state->request->rows;
    if (held->count > room) {
        double *sorted;
        HBK_TRY(HBK_NEW_UNSET(state->job->arena, sorted, held->count, error));
        memcpy(sorted, held->tickets, held->count * sizeof *sorted);
        HBK_TRY(hbk_sort_numbers(sorted, held->count, error));
        state->bar = sorted[room];
        hbk_arena_release(state->job->arena, sorted);
    }
    keep_below(held, state->bar);
    return HBK_OK;
}

static hbk_status hold_rows(sampler *state, const hbk_table *copied, hbk_error *error) {
    const drawn_rows *drawn = &state->drawn;
    drawn_rows *held = &state->held;
    HBK_TRY(hbk_store_add(&state->store, copied, drawn->rows, drawn->count, error));
    HBK_TRY(reserve(state->job->arena, held, held->count + drawn->count, error));
    memcpy(held->tickets + held->count, drawn->tickets, drawn->count * sizeof(double));
    memcpy(held->weights + held->count, drawn->weights, drawn->count * sizeof(double));
    held->count += drawn->count;
    if (held->count <= 2 * (state->certain_rows + (size_t)state->request->rows))
        return HBK_OK;
    HBK_TRY(lower_bar(state, error));
    hbk_store old = state->store;
    state->store = (hbk_store){0};
    const hbk_status status =
        hbk_store_add(&state->store, &old.table, held->rows, held->count, error);
    hbk_arena_free(&old.arena);
    return status;
}

static hbk_status select_columns(sampler *state, hbk_source *source, hbk_error *error) {
    const hbk_sample_request *request = state->request;
    const hbk_roles *roles = request->roles;
    hbk_scope scope = {state->job->arena};
    if (request->always)
        HBK_TRY(hbk_formula_of_option("--always", request->always, HBK_FORMULA_CONDITION, &scope,
                                      &state->always, error));
    HBK_TRY(hbk_want_role(&scope, roles->label, HBK_CATEGORY, &state->label, error));
    HBK_TRY(hbk_want_role(&scope, roles->weight, HBK_NUMBER, &state->weight, error));
    HBK_TRY(hbk_want_role(&scope, roles->propensity, HBK_NUMBER, &state->propensity, error));
    HBK_TRY(hbk_want_role(&scope, roles->group, HBK_KEY, &state->group, error));
    HBK_TRY(hbk_copy_want(&state->copy, source, &scope, error));
    if (roles->positive) {
        hbk_level_buffer buffer;
        const hbk_text level = hbk_canonical(hbk_text_of(roles->positive), &buffer);
        state->positive = hbk_arena_text(scope.arena, level.bytes, level.length);
        if (!state->positive)
            return HBK_OUT_OF_MEMORY(error);
    }
    return hbk_source_select(source, scope.wants, scope.count, error);
}

/* The chance that a row which was not certain was kept. */
static double share_kept(const sampler *state) {
    if (state->request->rows == HBK_UNSET || state->group != HBK_NO_COLUMN)
        return state->bar;
    return fmin((double)state->request->rows / (double)state->others, 1);
}

static hbk_status check_outcome(const sampler *state, const char *origin, hbk_error *error) {
    const char *label = state->request->roles->label;
    if (state->rows == 0)
        return HBK_FAIL(error, HBK_BAD_DATA, "%s has no rows", origin);
    if (label && state->positives == 0)
        return HBK_FAIL(error, HBK_BAD_DATA,
                        "%s: no label in column '%s' is %s; name the rare one with --positive",
                        origin, label, state->positive ? state->positive : "1, true or yes");
    if (state->others && state->written == state->certain_rows)
        return HBK_FAIL(error, HBK_BAD_DATA,
                        "%s: none of the %zu rows left to chance was drawn; ask for more", origin,
                        state->others);
    return HBK_OK;
}

static hbk_status pass_over(sampler *state, hbk_source *source, hbk_error *error) {
    const bool streams = state->request->rows == HBK_UNSET;
    HBK_TRY(select_columns(state, source, error));
    for (const hbk_table *batch;;) {
        HBK_TRY(hbk_source_next(source, &batch, error));
        if (!batch)
            break;
        const hbk_table copied = hbk_copied_columns(&state->copy, batch);
        HBK_TRY(draw(state, batch, error));
        HBK_TRY(streams ? write_rows(state, &copied, &state->drawn, state->bar, error)
                        : hold_rows(state, &copied, error));
    }
    if (!streams && state->rows) {
        HBK_TRY(lower_bar(state, error));
        HBK_TRY(write_rows(state, &state->store.table, &state->held, share_kept(state), error));
    }
    return check_outcome(state, source->origin, error);
}

static void report(const sampler *state, hbk_result *result) {
    const hbk_sample_request *request = state->request;
    const char *propensity = request->roles->propensity;
    hbk_summarise(result, "Kept %s of %s rows. With --weight %s%s%s they stand for all.",
                  hbk_readable((double)state->written).text, hbk_readable((double)state->rows).text,
                  request->into, propensity ? " --propensity " : "", propensity ? propensity : "");
    hbk_detail(hbk_put_count(&result->root, "rows", state->rows));
    hbk_detail(hbk_put_count(&result->root, "kept", state->written));
    hbk_caption(hbk_put_count(&result->root, "certain", state->certain_rows), "kept for certain");
    hbk_caption(hbk_put_number(&result->root, "share", share_kept(state)), "share of the rest");
    if (2 * state->positives > state->rows)
        hbk_finding(result, "common_positive", HBK_NOTE, request->roles->label,
                    "Most rows have the positive label, and all of those were kept. Name the rare "
                    "label with --positive.");
}

hbk_status hbk_sample_rows(const hbk_job *job, const hbk_sample_request *request,
                           hbk_source *source, hbk_sink *sink, hbk_error *error) {
    if ((bool)isnan(request->share) == (request->rows == HBK_UNSET))
        return HBK_FAIL(error, HBK_BAD_USAGE, "give either --share or --rows");
    if (request->share == 0)
        return HBK_FAIL(error, HBK_BAD_USAGE, "--share must be above 0");
    if (request->roles->positive && !request->roles->label)
        return HBK_FAIL(error, HBK_BAD_USAGE, "--positive needs --label");
    sampler state = {job,
                     request,
                     {request->into, request->roles->weight, .sink = sink},
                     .random = hbk_random_stream(job->seed, "sample", 0),
                     .bar = isnan(request->share) ? 1 : request->share};
    state.salt = hbk_random_bits(&state.random);
    const hbk_status status = pass_over(&state, source, error);
    hbk_arena_free(&state.store.arena);
    if (status == HBK_OK)
        report(&state, job->result);
    return status;
}
