#include "estimate/estimate.h"

#include "estimate/findings.h"
#include "report/cell.h"
#include "stats/labels.h"

#include <math.h>

typedef struct estimation {
    const hbk_estimate_request *request;
    hbk_statistics figures;
    hbk_design design;
    hbk_tally tally;
    size_t propensity;
    size_t seen; /* HBK_NO_COLUMN leaves it to the figures' own columns */
    bool all_seen;

    /* Rows with a propensity below 1. */
    size_t blocked, barred, explored;
    double explored_weight, explored_squares;
    double chance_weight, chance_cubes; /* of final weights, as expected before the draws */

    double *buffer;
    size_t buffer_capacity;
} estimation;

static hbk_status choose_seen(estimation *state, hbk_error *error) {
    const hbk_roles *roles = state->request->roles;
    const char *name = roles->observed ? roles->observed : roles->label;
    if (name && !roles->propensity)
        return HBK_FAIL(error, HBK_BAD_USAGE, "--%s needs --propensity; --where keeps some rows",
                        roles->observed ? "observed" : "label");
    state->all_seen = roles->observed && strcmp(roles->observed, "all") == 0;
    return hbk_want_role(&state->figures.scope, state->all_seen ? NULL : name,
                         roles->observed ? HBK_CATEGORY : HBK_KEY, &state->seen, error);
}

/* Sets 1 for a row that has a label, or that the column of decisions says was let through. */
static hbk_status mark_seen(const hbk_table *batch, const hbk_column *column, double *seen,
                            hbk_error *error) {
    for (size_t row = 0; row < batch->rows; row++) {
        if (column->type == HBK_KEY)
            seen[row] = column->keys[row] != 0;
        else if (row > 0 && column->codes[row] == column->codes[row - 1])
            seen[row] = seen[row - 1];
        else
            seen[row] = hbk_decision_of(hbk_text_at(column, row).bytes, true);
        if (seen[row] < 0)
            return HBK_FAIL_AT(error, batch, row, column->name,
                               "'%.*s' does not say whether the row was let through",
                               HBK_QUOTE(hbk_text_at(column, row)));
    }
    return HBK_OK;
}

/* Sets 1 for a row that has every value that the figures need. */
static void mark_complete(const estimation *state, const hbk_tally_rows *rows, double *complete) {
    for (size_t row = 0; row < rows->table->rows; row++)
        complete[row] = 1;
    for (size_t a = 0; a < state->figures.aggregate_count && !state->all_seen; a++)
        for (size_t i = 0; i < 2 && rows->arguments[a][i]; i++)
            for (size_t row = 0; row < rows->table->rows; row++)
                complete[row] = isnan(rows->arguments[a][i][row]) ? 0 : complete[row];
}

/* A blocked row must leave every aggregate, even one whose column it has: the rows that were let
 * through already stand for it. */
static hbk_status apply_propensities(estimation *state, const hbk_tally_rows *rows, double *weights,
                                     double *seen, hbk_error *error) {
    const hbk_table *batch = rows->table;
    if (state->seen != HBK_NO_COLUMN)
        HBK_TRY(mark_seen(batch, &batch->columns[state->seen], seen, error));
    else
        mark_complete(state, rows, seen);
    for (size_t row = 0; row < batch->rows; row++) {
        double propensity = batch->columns[state->propensity].numbers[row];
        if (weights[row] == 0 || (propensity == 1 && !state->request->roles->observed))
            continue;
        if (propensity >= 1e-12 && propensity < 1) {
            state->chance_weight += weights[row];
            state->chance_cubes += pow(weights[row], 3) / (propensity * propensity);
        }
        if (seen[row] != 1) {
            state->blocked++;
            state->barred += propensity == 0;
            weights[row] = 0;
            continue;
        }
        HBK_TRY(hbk_read_propensity(batch, state->propensity, row, &propensity, error));
        weights[row] /= propensity;
        if (propensity < 1) {
            state->explored++;
            state->explored_weight += weights[row];
            state->explored_squares += weights[row] * weights[row];
        }
    }
    return HBK_OK;
}

static hbk_status add_batch(estimation *state, const hbk_table *batch, hbk_error *error) {
    const hbk_statistics *figures = &state->figures;
    HBK_TRY(HBK_RESERVE(state->tally.job->arena, state->buffer, state->buffer_capacity,
                        batch->rows * (2 + 2 * figures->aggregate_count), error));
    double *weights = state->buffer, *seen = weights + batch->rows, *next = seen + batch->rows;
    const double *arguments[HBK_MOST_AGGREGATES][2];
    for (size_t a = 0; a < figures->aggregate_count; a++) {
        for (size_t i = 0; i < 2; i++) {
            const hbk_formula *formula = figures->aggregates[a].arguments[i];
            arguments[a][i] = formula ? next : NULL;
            if (!formula)
                continue;
            HBK_TRY(hbk_formula_evaluate(formula, batch, next, error));
            next += batch->rows;
        }
    }
    hbk_tally_rows rows = hbk_design_rows(&state->design, batch, weights);
    rows.arguments = arguments;
    HBK_TRY(hbk_read_weights(batch, state->design.weight, weights, error));
    if (state->propensity != HBK_NO_COLUMN)
        HBK_TRY(apply_propensities(state, &rows, weights, seen, error));
    return hbk_tally_add(&state->tally, &rows, error);
}

static hbk_status read_rows(estimation *state, hbk_source *source, hbk_error *error) {
    const hbk_estimate_request *request = state->request;
    hbk_scope *scope = &state->figures.scope;
    HBK_TRY(hbk_design_want(request->roles, request->population, scope, &state->design, error));
    HBK_TRY(
        hbk_want_role(scope, request->roles->propensity, HBK_NUMBER, &state->propensity, error));
    HBK_TRY(choose_seen(state, error));
    HBK_TRY(hbk_source_select(source, scope->wants, scope->count, error));
    for (const hbk_table *batch;;) {
        HBK_TRY(hbk_source_next(source, &batch, error));
        if (!batch)
            break;
        HBK_TRY(add_batch(state, batch, error));
    }
    if (state->tally.rows == 0)
        return HBK_FAIL(error, HBK_BAD_DATA, "%s has no rows%s", source->origin,
                        state->blocked           ? " that were let through"
                        : request->roles->weight ? " with a weight above 0"
                                                 : "");
    return HBK_OK;
}

/* An average row of the given weight, which plays no part in quantiles. */
static void set_average_row(const estimation *state, const hbk_cells *cells, double weight,
                            double *sums) {
    sums[HBK_UNITS_TERM] = 1;
    for (size_t a = 0; a < state->figures.aggregate_count; a++) {
        const hbk_aggregate *aggregate = &state->figures.aggregates[a];
        const size_t end = aggregate->first_term + hbk_aggregate_terms(aggregate);
        for (size_t t = aggregate->first_term; t < end; t++)
            if (aggregate->kind != HBK_AGGREGATE_QUANTILE)
                sums[t] = cells->totals[t] * weight / state->tally.weight;
    }
}

/* No cell shows an event that never happened, nor the outcome of a heavy row that was blocked. */
static hbk_status offer_phantoms(const estimation *state, hbk_bounds_request *bounds,
                                 hbk_error *error) {
    const hbk_tally *tally = &state->tally;
    /* The weight of a heavy row, seen or not, among those left to chance; fmax passes over 0/0. */
    const double weight = state->chance_weight > 0
                              ? fmax(state->explored_squares / state->explored_weight,
                                     sqrt(state->chance_cubes / state->chance_weight))
                              : tally->squares / tally->weight;
    const double **phantoms;
    HBK_TRY(HBK_NEW(tally->job->arena, phantoms, 2 * state->figures.aggregate_count, error));
    bounds->phantoms = phantoms;
    for (size_t a = 0; a < state->figures.aggregate_count; a++) {
        const hbk_aggregate *aggregate = &state->figures.aggregates[a];
        double values[2], *sums;
        if (!hbk_aggregate_unseen_values(aggregate, values) ||
            (aggregate->least != aggregate->most && state->chance_weight == 0))
            continue;
        for (size_t i = 0; i < 2; i++) {
            HBK_TRY(HBK_NEW(tally->job->arena, sums, bounds->cells->term_count, error));
            set_average_row(state, bounds->cells, weight, sums);
            hbk_aggregate_set_row(aggregate, values[i], weight, sums);
            phantoms[bounds->phantom_count++] = sums;
        }
    }
    return HBK_OK;
}

static void report_propensities(const estimation *state, hbk_result *result) {
    const char *column = state->request->roles->propensity;
    hbk_put_text(&result->root, "estimator", "ipw");
    hbk_caption(hbk_put_count(&result->root, "blocked_rows", state->blocked), "blocked rows");
    if (state->explored && !state->blocked && state->seen == HBK_NO_COLUMN && !state->all_seen)
        hbk_finding(result, "all_seen", HBK_WARNING, column,
                    "Every row was taken as let through; if the table has blocked rows too, say "
                    "which with --observed or --label.");
    if (state->barred)
        hbk_finding(result, "zero_propensity", HBK_WARNING, column,
                    "%s rows had no chance of being let through; the figures leave them out.",
                    hbk_readable((double)state->barred).text);
}

static void report(const estimation *state, const hbk_bounds_request *bounds, hbk_bounded *bounded,
                   hbk_result *result) {
    hbk_value *estimates = hbk_caption(hbk_put_array(&result->root, "estimates"),
                                       "estimates (%g%% intervals)", 100 * bounds->interval->level);
    for (size_t f = 0; f < state->figures.count; f++) {
        const hbk_statistic *figure = &state->figures.items[f];
        hbk_check_figure(figure, bounds, &bounded[f], result);
        hbk_value *entry = hbk_put_bounded(estimates, NULL, &bounded[f]);
        hbk_detail(hbk_put_text(entry, "expression", figure->expression));
        hbk_caption(entry, "%s", figure->expression);
    }
    const hbk_tally *tally = &state->tally;
    hbk_design_report(&state->design, bounds, tally->rows, result);
    hbk_value *effective = hbk_put_number(&result->root, "effective_rows",
                                          tally->weight / tally->squares * tally->weight);
    hbk_caption(effective, "effective rows");
    if (state->propensity != HBK_NO_COLUMN)
        report_propensities(state, result);
    else if (state->design.weight == HBK_NO_COLUMN)
        hbk_detail(effective);
    else if (tally->heaviest <= 1 && tally->weight < (double)tally->rows)
        hbk_finding(result, "weight_like_probability", HBK_WARNING, state->request->roles->weight,
                    "No weight is above 1. If they are chances of being seen, use --propensity.");
}

hbk_status hbk_estimate_figures(const hbk_job *job, const hbk_estimate_request *request,
                                hbk_source *source, hbk_error *error) {
    estimation state = {request};
    if (request->population && request->filtered)
        return HBK_FAIL(error, HBK_BAD_USAGE,
                        "--population needs the whole sample; in place of --where, write such as "
                        "mean(if(x > 0, y, missing))");
    HBK_TRY(hbk_statistics_parse(request->expressions.items, request->expressions.count, job->arena,
                                 &state.figures, error));
    state.tally = hbk_tally_start(job, &state.figures);
    HBK_TRY(read_rows(&state, source, error));

    hbk_cells cells;
    HBK_TRY(hbk_tally_finish(&state.tally, &cells, error));
    const bool by_chance = request->filtered || request->roles->propensity;
    hbk_bounds_request bounds = {&state.figures, &cells, request->interval,
                                 request->population || (request->roles->strata && !by_chance)};
    hbk_bounded *bounded;
    HBK_TRY(HBK_NEW(job->arena, bounded, state.figures.count, error));
    HBK_TRY(offer_phantoms(&state, &bounds, error));
    HBK_TRY(hbk_find_bounds(job, &bounds, bounded, error));
    report(&state, &bounds, bounded, job->result);
    return HBK_OK;
}
