#include "estimate/value.h"

#include "base/number.h"
#include "report/cell.h"

#include <math.h>

/* What is computed for each row. */
typedef enum quantity {
    REWARD,
    RATIO,
    WEIGHTED,
    CORRECTED,
    QUANTITIES
} quantity;

typedef enum figure {
    LOGGED,
    MEAN_RATIO,
    IPS,
    SNIPS,
    GAIN,
    DR,
    FIGURES
} figure;

static const char *const expressions[FIGURES] = {
    [LOGGED] = "mean(reward)",
    [MEAN_RATIO] = "mean(ratio)",
    [IPS] = "mean(weighted)",
    [SNIPS] = "mean(weighted) / mean(ratio)",
    [GAIN] = "mean(weighted) / mean(ratio) - mean(reward)",
    [DR] = "mean(corrected)",
};

/* The argument of each aggregate above, in order. */
static const quantity quantity_of[] = {REWARD,   RATIO, WEIGHTED, WEIGHTED, RATIO,
                                       WEIGHTED, RATIO, REWARD,   CORRECTED};

typedef struct logged_row {
    double reward, ratio, predicted, target_predicted;
} logged_row;

typedef struct valuation {
    const hbk_value_request *request;
    hbk_statistics figures;
    hbk_design design;
    hbk_tally tally;
    size_t reward, propensity, target, predicted, target_predicted;
    double fixed_target;

    size_t unrewarded;
    double ratio_sum, ratio_squares, largest_ratio; /* of ratios times weights */
    double predicted_sum, target_predicted_sum;
    double *buffer;
    size_t buffer_capacity;
} valuation;

static double quantity_in(logged_row row, quantity wanted) {
    const double all[QUANTITIES] = {row.reward, row.ratio, row.ratio * row.reward,
                                    row.target_predicted +
                                        row.ratio * (row.reward - row.predicted)};
    return all[wanted];
}

static hbk_status read_row(const valuation *state, const hbk_table *batch, size_t row,
                           logged_row *logged, hbk_error *error) {
    double propensity, target = state->fixed_target;
    HBK_TRY(hbk_read_propensity(batch, state->propensity, row, &propensity, error));
    HBK_TRY(hbk_read_present(batch, state->target, row, &target, error));
    if (target < 0 || target > 1)
        return HBK_FAIL_AT(error, batch, row, state->request->target, "%g is not a probability",
                           target);
    logged->ratio = target / propensity;
    HBK_TRY(hbk_read_present(batch, state->predicted, row, &logged->predicted, error));
    return hbk_read_present(batch, state->target_predicted, row, &logged->target_predicted, error);
}

static hbk_status add_batch(valuation *state, const hbk_table *batch, hbk_error *error) {
    const size_t count = batch->rows;
    HBK_TRY(HBK_RESERVE(state->tally.job->arena, state->buffer, state->buffer_capacity,
                        count * (QUANTITIES + 1), error));
    double *weights = state->buffer + QUANTITIES * count;
    HBK_TRY(hbk_read_weights(batch, state->design.weight, weights, error));
    for (size_t row = 0; row < count; row++) {
        logged_row logged = {batch->columns[state->reward].numbers[row]};
        state->unrewarded += isnan(logged.reward) && weights[row] > 0;
        weights[row] = isnan(logged.reward) ? 0 : weights[row];
        if (weights[row] > 0)
            HBK_TRY(read_row(state, batch, row, &logged, error));
        for (quantity q = 0; q < QUANTITIES; q++)
            state->buffer[q * count + row] = quantity_in(logged, q);
        const double heaviness = weights[row] * logged.ratio;
        state->ratio_sum += heaviness;
        state->ratio_squares += heaviness * heaviness;
        state->largest_ratio = HBK_MAX(state->largest_ratio, heaviness);
        state->predicted_sum += heaviness * logged.predicted;
        state->target_predicted_sum += weights[row] * logged.target_predicted;
    }
    const double *arguments[HBK_COUNT(quantity_of)][2] = {{0}};
    for (size_t a = 0; a < HBK_COUNT(quantity_of); a++)
        arguments[a][0] = state->buffer + quantity_of[a] * count;
    hbk_tally_rows rows = hbk_design_rows(&state->design, batch, weights);
    rows.arguments = arguments;
    return hbk_tally_add(&state->tally, &rows, error);
}

static hbk_status select_columns(valuation *state, hbk_source *source, hbk_error *error) {
    const hbk_value_request *request = state->request;
    const bool fixed = hbk_parse_number(request->target, &state->fixed_target);
    if (fixed && !(state->fixed_target > 0 && state->fixed_target <= 1))
        return HBK_FAIL(error, HBK_BAD_USAGE,
                        "--target is a column or a probability above 0, not %s", request->target);
    if (!request->reward_model != !request->target_reward)
        return HBK_FAIL(error, HBK_BAD_USAGE,
                        "--reward-model and --target-reward go together; name one column twice if "
                        "the prediction does not depend on the action");
    hbk_scope scope = {state->tally.job->arena};
    HBK_TRY(hbk_design_want(request->roles, NULL, &scope, &state->design, error));
    const char *const names[] = {request->reward, request->roles->propensity,
                                 fixed ? NULL : request->target, request->reward_model,
                                 request->target_reward};
    size_t *const columns[] = {&state->reward, &state->propensity, &state->target,
                               &state->predicted, &state->target_predicted};
    for (size_t i = 0; i < HBK_COUNT(names); i++)
        HBK_TRY(hbk_want_role(&scope, names[i], HBK_NUMBER, columns[i], error));
    return hbk_source_select(source, scope.wants, scope.count, error);
}

/* Two rows of the size-biased mean ratio, one with a poor reward and one with a good one. */
static void set_phantoms(const valuation *state, double sums[2][HBK_MOST_TERMS]) {
    const hbk_aggregate *aggregates = state->figures.aggregates, *reward = &aggregates[LOGGED];
    double rewards[2];
    if (!hbk_aggregate_unseen_values(reward, rewards)) {
        rewards[0] = reward->least;
        rewards[1] = reward->nonzero_sum / (double)reward->nonzero;
    }
    const double weight = state->tally.weight / (double)state->tally.rows;
    for (size_t i = 0; i < 2; i++) {
        const logged_row row = {rewards[i], state->ratio_squares / state->ratio_sum / weight,
                                state->predicted_sum / state->ratio_sum,
                                state->target_predicted_sum / state->tally.weight};
        for (size_t a = 0; a < state->figures.aggregate_count; a++)
            hbk_aggregate_set_row(&aggregates[a], quantity_in(row, quantity_of[a]), weight,
                                  sums[i]);
    }
}

static void report_findings(const valuation *state, const hbk_bounded *bounded,
                            hbk_result *result) {
    const hbk_value_request *request = state->request;
    const hbk_estimate ratio = bounded[MEAN_RATIO].value;
    const double reach = 1.5; /* takes a 95% interval to about three standard errors */
    if (ratio.estimate + reach * (ratio.high - ratio.estimate) < 1 - 1e-3 ||
        ratio.estimate - reach * (ratio.estimate - ratio.low) > 1 + 1e-3)
        hbk_finding(result, "ratio_mismatch", HBK_SERIOUS, request->roles->propensity,
                    "The ratio of target to propensity averages %s and should average 1: the "
                    "target takes actions "
                    "that the log never does, or one of the two is not the logged action's "
                    "probability.",
                    hbk_readable(ratio.estimate).text);
    if (state->largest_ratio > 0.05 * state->ratio_sum && state->tally.rows >= 100)
        hbk_finding(result, "heavy_weights", HBK_WARNING, request->roles->propensity,
                    "One row carries %.0f%% of the weight.",
                    100 * state->largest_ratio / state->ratio_sum);
    if (state->unrewarded)
        hbk_finding(result, "missing_values", HBK_WARNING, request->reward,
                    "%s rows have no reward and were left out; if that means 0, fill them in.",
                    hbk_readable((double)state->unrewarded).text);
    if (state->figures.aggregates[LOGGED].nonzero == 0)
        hbk_finding(result, "no_events", HBK_WARNING, request->reward, "Every reward is 0.");
    if (!request->reward_model)
        hbk_finding(result, "undefined", HBK_NOTE, NULL,
                    "The doubly robust estimate needs --reward-model and --target-reward.");
}

static void report(const valuation *state, const hbk_bounds_request *bounds,
                   const hbk_bounded *bounded, hbk_result *result) {
    const hbk_estimate gain = bounded[GAIN].value;
    hbk_summarise(result, "The target policy would earn %s a row, against %s in the log: %s.",
                  hbk_readable(bounded[SNIPS].value.estimate).text,
                  hbk_readable(bounded[LOGGED].value.estimate).text,
                  gain.low > 0    ? "it is better"
                  : gain.high < 0 ? "it is worse"
                                  : "the log cannot tell them apart");
    hbk_value *root = &result->root;
    hbk_value *estimates =
        hbk_caption(hbk_put_object(root, "estimates"), "value of the target (%g%% intervals)",
                    100 * bounds->interval->level);
    hbk_caption(hbk_put_bounded(estimates, "ips", &bounded[IPS]), "inverse propensity (ips)");
    hbk_caption(hbk_put_bounded(estimates, "snips", &bounded[SNIPS]), "self-normalised (snips)");
    hbk_caption(hbk_put_bounded(estimates, "dr", &bounded[DR]), "doubly robust (dr)");
    hbk_caption(hbk_put_bounded(root, "logged", &bounded[LOGGED]), "value in the log");
    hbk_caption(hbk_put_bounded(root, "difference", &bounded[GAIN]), "snips minus that");
    hbk_detail(hbk_put_bounded(root, "mean_ratio", &bounded[MEAN_RATIO]));
    hbk_design_report(&state->design, bounds, state->tally.rows, result);
    hbk_caption(hbk_put_number(root, "effective_rows",
                               state->ratio_sum / state->ratio_squares * state->ratio_sum),
                "effective rows");
    report_findings(state, bounded, result);
}

hbk_status hbk_value_policy(const hbk_job *job, const hbk_value_request *request,
                            hbk_source *source, hbk_error *error) {
    valuation state = {request};
    HBK_TRY(hbk_statistics_parse(expressions, request->reward_model ? FIGURES : DR, job->arena,
                                 &state.figures, error));
    state.tally = hbk_tally_start(job, &state.figures);
    HBK_TRY(select_columns(&state, source, error));
    for (const hbk_table *batch;;) {
        HBK_TRY(hbk_source_next(source, &batch, error));
        if (!batch)
            break;
        HBK_TRY(add_batch(&state, batch, error));
    }
    if (!(state.ratio_sum > 0))
        return HBK_FAIL(error, HBK_BAD_DATA, "%s has no row with a reward%s", source->origin,
                        state.tally.rows ? " and an action that the target would take" : "");

    hbk_cells cells;
    HBK_TRY(hbk_tally_finish(&state.tally, &cells, error));
    double phantom_sums[2][HBK_MOST_TERMS] = {{1}, {1}};
    set_phantoms(&state, phantom_sums);
    const hbk_bounds_request bounds = {&state.figures,
                                       &cells,
                                       request->interval,
                                       request->roles->strata != NULL,
                                       (const double *const[]){phantom_sums[0], phantom_sums[1]},
                                       2};
    hbk_bounded bounded[FIGURES] = {[DR] = {{NAN, NAN, NAN}, NAN}};
    HBK_TRY(hbk_find_bounds(job, &bounds, bounded, error));
    report(&state, &bounds, bounded, job->result);
    return HBK_OK;
}
