#include "plan/history.h"

#include "base/sort.h"
#include "report/cell.h"
#include "stats/outcomes.h"
#include "workflow/as_of.h"

#include <math.h>

enum {
    FEWEST_BLOCKS = 10,
    FEWEST_SEEN = 20, /* to measure the precision from */
    ASSUMED_DAYS = 30
};

/* No score is trusted further: a plan that took one for certain would never test it. */
static const double LEAST_DOUBT = 0.02;

typedef struct past {
    const hbk_plan_options *options;
    hbk_table table;
    const double *scores, *amounts, *times;
    bool are_probabilities;
    hbk_outcomes outcomes; /* zeroed without labels */
    hbk_value *assumptions;
} past;

static void assume(const past *from, const char *name, double value, const char *basis) {
    hbk_value *entry = hbk_put_object(from->assumptions, name);
    hbk_put_number(entry, "value", value);
    hbk_put_text(entry, "basis", basis);
}

static hbk_status read_labels(const hbk_job *job, const hbk_outcome_options *options, past *from,
                              size_t first_column, hbk_error *error) {
    const hbk_column *label = &from->table.columns[first_column];
    if (label->type == HBK_CATEGORY && !label->levels->count)
        return HBK_OK; /* a log that has no outcomes yet */
    return hbk_outcomes_resolve(job, options, &from->table, first_column, &from->outcomes, error);
}

static hbk_status read_columns(const hbk_job *job, hbk_source *source, past *from,
                               hbk_error *error) {
    const hbk_roles *roles = &from->options->roles;
    hbk_outcome_options labels = {.roles = roles, .task = HBK_BINARY};
    HBK_TRY(hbk_read_as_of(roles, &labels.as_of, error));
    const size_t amount = 1, time = amount + (roles->amount != NULL),
                 own = time + (roles->time != NULL);
    hbk_want wants[3 + HBK_MOST_OUTCOME_WANTS] = {{from->options->score, HBK_NUMBER},
                                                  {roles->amount, HBK_NUMBER}};
    wants[time] = (hbk_want){roles->time, HBK_TIME};
    const size_t count = own + (roles->label ? hbk_outcome_wants(&labels, wants + own) : 0);
    HBK_TRY(hbk_source_read_all(source, wants, count, &from->table, error));
    from->scores = from->table.columns[0].numbers;
    from->amounts = roles->amount ? from->table.columns[amount].numbers : NULL;
    from->times = roles->time ? from->table.columns[time].numbers : NULL;
    from->are_probabilities = true;
    for (size_t row = 0; row < from->table.rows; row++) {
        if (isnan(from->scores[row]))
            return HBK_FAIL_AT(error, &from->table, row, wants[0].name, "the score is missing");
        if (from->amounts && !(from->amounts[row] >= 0))
            return HBK_FAIL_AT(error, &from->table, row, roles->amount,
                               "the amount is missing or negative");
        from->are_probabilities &= from->scores[row] >= 0 && from->scores[row] <= 1;
    }
    return roles->label ? read_labels(job, &labels, from, own, error) : HBK_OK;
}

static hbk_status find_days(const past *from, double *days, hbk_error *error) {
    double first = INFINITY, last = -INFINITY;
    for (size_t row = 0; from->times && row < from->table.rows; row++) {
        first = fmin(first, from->times[row]);
        last = fmax(last, from->times[row]);
    }
    const bool given = !isnan(from->options->days), measured = last > first;
    if (!given && !measured && from->options->budget_loss)
        return HBK_FAIL(error, HBK_BAD_USAGE,
                        "--budget-loss needs to know how long the table spans: --time or --days");
    *days = given ? from->options->days : measured ? (last - first) / 86400 : ASSUMED_DAYS;
    assume(from, "days", *days,
           given      ? "as given"
           : measured ? "from the first time to the last"
                      : "a guess; --time or --days settles it");
    return HBK_OK;
}

static hbk_status list_blocks(const hbk_job *job, const past *from, hbk_history *history,
                              hbk_error *error) {
    uint32_t *order;
    HBK_TRY(HBK_NEW(job->arena, order, history->rows, error));
    HBK_TRY(hbk_order_by(from->scores, history->rows, order, error));
    while (history->count < history->rows &&
           from->scores[order[history->rows - 1 - history->count]] >= from->options->threshold)
        history->count++;
    if (history->count < FEWEST_BLOCKS)
        return HBK_FAIL(
            error, HBK_BAD_DATA, "%s: %zu rows score %g or more, and a plan needs at least %d",
            from->table.origin, history->count, from->options->threshold, FEWEST_BLOCKS);
    HBK_TRY(HBK_NEW(job->arena, history->blocks, history->count, error));
    for (size_t i = 0; i < history->count; i++) {
        const uint32_t row = order[history->rows - history->count + i];
        const double amount = from->amounts ? from->amounts[row] : 1;
        history->blocks[i] =
            (hbk_past_block){from->scores[row], amount, .value = history->by_money ? amount : 1};
    }
    return HBK_OK;
}

/* Sets each risk from the score's log-odds, or else from its rank, plus `shift`. Returns the mean.
 */
static double set_risks(const past *from, hbk_history *history, double shift) {
    double sum = 0;
    for (size_t i = 0; i < history->count; i++) {
        const double score = fmin(fmax(history->blocks[i].score, 1e-6), 1 - 1e-6);
        const double odds = from->are_probabilities
                                ? score / (1 - score)
                                : exp(4 * (double)i / (double)history->count - 2);
        const double risk = 1 / (1 + exp(-shift) / odds);
        sum += history->blocks[i].risk = fmin(fmax(risk, LEAST_DOUBT), 1 - LEAST_DOUBT);
    }
    return sum / (double)history->count;
}

/* NaN unless enough blocked rows have labels. */
static double measured_precision(const past *from) {
    double positives = 0, all = 0;
    size_t seen = 0;
    for (size_t row = 0; row < from->outcomes.rows; row++) {
        const double weight = from->outcomes.weights[row];
        if (weight > 0 && from->scores[row] >= from->options->threshold) {
            positives += weight * from->outcomes.targets[row];
            all += weight;
            seen++;
        }
    }
    return seen >= FEWEST_SEEN ? positives / all : (double)NAN;
}

static hbk_status find_risks(const past *from, hbk_history *history, hbk_error *error) {
    const bool given = !isnan(from->options->precision);
    const double wanted = given ? from->options->precision : measured_precision(from);
    if (isnan(wanted) && !from->are_probabilities)
        return HBK_FAIL(error, HBK_BAD_USAGE,
                        "the scores are not probabilities, so --assume-precision must say what "
                        "share of the blocks is positive");
    double low = -30, high = 30;
    while (!isnan(wanted) && high - low > 1e-4)
        *(set_risks(from, history, (low + high) / 2) < wanted ? &low : &high) = (low + high) / 2;
    history->precision = set_risks(from, history, (low + high) / 2);
    assume(from, "precision", history->precision,
           given           ? "as given"
           : isnan(wanted) ? "the scores, taken as probabilities; --assume-precision overrides it"
                           : "the labels of the blocks that were seen");
    return HBK_OK;
}

static hbk_status find_missed(const past *from, hbk_history *history, hbk_error *error) {
    const hbk_outcomes *outcomes = &from->outcomes;
    const bool given = !isnan(from->options->recall);
    if (!given && !outcomes->rows && !from->are_probabilities)
        return HBK_FAIL(error, HBK_BAD_USAGE,
                        "the scores are not probabilities, so --label or --assume-recall must say "
                        "how much is missed");
    double caught = 0, squares = 0, counted = 0;
    for (size_t i = 0; i < history->count; i++) {
        caught += history->blocks[i].risk * history->blocks[i].value;
        squares += history->blocks[i].risk * pow(history->blocks[i].value, 2);
    }
    for (size_t row = 0; row < history->rows; row++) {
        const double weight = outcomes->rows ? outcomes->weights[row] : 1;
        if (from->scores[row] >= from->options->threshold)
            continue;
        const double risk = outcomes->rows ? outcomes->targets[row] : from->scores[row];
        const double value = from->amounts && history->by_money ? from->amounts[row] : 1;
        history->missed += weight * risk * value;
        history->missed_squares += weight * risk * value * value;
        counted += weight;
    }
    /* Rows whose label has yet to come are taken to be like the others. */
    const double scale = counted > 0 ? (double)(history->rows - history->count) / counted : 0;
    const double odds = 1 / from->options->recall - 1;
    history->missed = given ? caught * odds : history->missed * scale;
    history->missed_squares = given ? squares * odds : history->missed_squares * scale;
    assume(from, "recall", caught / (caught + history->missed),
           given            ? "as given"
           : outcomes->rows ? "the labels of the rows that were allowed"
                            : "the scores, taken as probabilities; --label or --assume-recall "
                              "overrides it");
    return HBK_OK;
}

hbk_status hbk_history_read(const hbk_job *job, hbk_source *source, const hbk_plan_options *options,
                            hbk_history *history, hbk_error *error) {
    past from = {.options = options};
    HBK_TRY(read_columns(job, source, &from, error));
    *history = (hbk_history){.rows = from.table.rows,
                             .by_money = from.amounts && !options->by_count,
                             .has_units = !options->no_unit};
    from.assumptions =
        hbk_caption(hbk_put_object(&job->result->root, "assumptions"), "What it assumes");
    HBK_TRY(find_days(&from, &history->days, error));
    HBK_TRY(list_blocks(job, &from, history, error));
    HBK_TRY(find_risks(&from, history, error));
    return find_missed(&from, history, error);
}
