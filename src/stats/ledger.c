/* Entering rows: checking each cell of a role, and marking the row. */
#include "stats/ledger.h"

#include "base/number.h"

#include <math.h>

/* Within these limits no sum of squared weights can overflow. */
#define LEAST_PROPENSITY 1e-12
#define MOST_SIZE 1e30

enum {
    PIECE_ROWS = 1 << 14,
    MOST_PIECES = 16
};

/* The columns of `hbk_outcome_wants`, in its order. */
enum {
    LABEL,
    PROPENSITY,
    WEIGHT,
    AMOUNT,
    OBSERVED,
    INTENDED,
    DRAW,
    GROUP,
    TIME,
    LOGGED,
    ROLE_COUNT
};

static bool all_observed(const hbk_roles *roles) {
    return roles->observed && strcmp(roles->observed, "all") == 0;
}

static hbk_want want_for(const hbk_outcome_options *options, size_t role) {
    const hbk_roles *roles = options->roles;
    const hbk_want wants[ROLE_COUNT] = {
        [LABEL] = {roles->label, options->task == HBK_REGRESSION ? HBK_NUMBER : HBK_CATEGORY},
        [PROPENSITY] = {roles->propensity, HBK_NUMBER},
        [WEIGHT] = {roles->weight, HBK_NUMBER},
        [AMOUNT] = {roles->amount, HBK_NUMBER},
        [OBSERVED] = {all_observed(roles) ? NULL : roles->observed, HBK_CATEGORY},
        [INTENDED] = {roles->intended, HBK_CATEGORY},
        [DRAW] = {roles->draw, HBK_KEY},
        [GROUP] = {roles->group, HBK_KEY},
        [TIME] = {roles->time, HBK_TIME,
                  .only_ordered =
                      !options->measures_time && !(roles->maturity > 0) && !roles->as_of},
        [LOGGED] = {options->logged_score, HBK_NUMBER},
    };
    return wants[role];
}

size_t hbk_outcome_wants(const hbk_outcome_options *options,
                         hbk_want wants[HBK_MOST_OUTCOME_WANTS]) {
    size_t count = 0;
    for (size_t role = 0; role < ROLE_COUNT; role++)
        if (want_for(options, role).name)
            wants[count++] = want_for(options, role);
    return count;
}

hbk_status hbk_ledger_start(hbk_ledger *ledger, const hbk_outcome_options *options,
                            const char *origin, hbk_arena *arena, hbk_error *error) {
    const hbk_roles *roles = options->roles;
    if (roles->maturity > 0 && !roles->time)
        return HBK_FAIL(error, HBK_BAD_USAGE, "--maturity needs --time, to tell each row's age");
    if (roles->as_of && !roles->time)
        return HBK_FAIL(error, HBK_BAD_USAGE, "--as-of needs --time, to tell each row's age");
    const bool tangled = roles->draw && roles->propensity;
    const uint32_t kept =
        HBK_KEEP(marks) | (options->task == HBK_REGRESSION ? HBK_KEEP(values) : HBK_KEEP(levels)) |
        (roles->propensity ? HBK_KEEP(propensities) : 0) | (roles->weight ? HBK_KEEP(weights) : 0) |
        (roles->amount ? HBK_KEEP(amounts) : 0) | (roles->time ? HBK_KEEP(times) : 0) |
        (roles->group || roles->draw ? HBK_KEEP(clusters) : 0) | (tangled ? HBK_KEEP(draws) : 0) |
        (options->logged_score ? HBK_KEEP(logged) : 0);
    *ledger = (hbk_ledger){
        .spool = {.arena = arena, .kept = kept},
        .options = *options,
        .origin = origin ? origin : "the table",
        .times = HBK_NO_EXTENT,
        .weights = HBK_NO_EXTENT,
        .live_score = options->logged_score ? HBK_FIELD(logged) : HBK_FIELD(propensities),
    };
    return HBK_OK;
}

hbk_ledger hbk_ledger_part(const hbk_ledger *whole, hbk_arena *arena) {
    hbk_ledger part = *whole;
    part.spool =
        (hbk_spool){.arena = arena, .kept = whole->spool.kept, .may_spill = whole->spool.may_spill};
    return part;
}

/* Some rows of a batch on their way in. */
typedef struct entry {
    const hbk_ledger *ledger;
    hbk_ledger_batch batch;
    size_t start;
    hbk_column columns[ROLE_COUNT]; /* from `start` on; without a name where there is no role */
    hbk_rows rows;

    hbk_extent times, weights;
    size_t without_amount, unscored;
} entry;

#define FAIL_IN(in, role, row, error, ...)                                                         \
    HBK_FAIL_AT(error, (in)->batch.table, (in)->start + (row), (in)->columns[role].name,           \
                __VA_ARGS__)

/* These two set HBK_LABELLED where there is a label. */
static void enter_levels(const entry *in) {
    const int32_t *restrict codes = in->columns[LABEL].codes;
    int32_t *restrict levels = in->rows.levels;
    uint8_t *restrict marks = in->rows.marks;
    for (size_t i = 0, count = in->rows.count; i < count; i++) {
        levels[i] = codes[i];
        marks[i] = codes[i] < 0 ? 0 : HBK_LABELLED;
    }
}

static hbk_status enter_values(const entry *in, hbk_error *error) {
    const hbk_column *label = &in->columns[LABEL];
    const char *unlabelled = in->ledger->options.roles->unlabelled;
    double filler = 0;
    if (unlabelled && !hbk_parse_number(unlabelled, &filler))
        return HBK_FAIL(error, HBK_BAD_USAGE, "--unlabelled must be a number, as the labels are");
    for (size_t i = 0; i < in->rows.count; i++) {
        double value = label->type == HBK_NUMBER ? hbk_number_at(label, i) : NAN;
        if (label->type != HBK_NUMBER && label->codes[i] >= 0 &&
            !hbk_parse_number(hbk_text_at(label, i).bytes, &value))
            return FAIL_IN(in, LABEL, i, error, "'%.*s' is not a number",
                           HBK_QUOTE(hbk_text_at(label, i)));
        in->rows.marks[i] = isnan(value) ? 0 : HBK_LABELLED;
        in->rows.values[i] = isnan(value) ? filler : value;
    }
    return HBK_OK;
}

/* Sets `mark` on the rows where the column says yes. */
static hbk_status enter_decisions(const entry *in, size_t role, uint8_t mark, hbk_error *error) {
    const hbk_column *column = &in->columns[role];
    int meanings[64];
    const size_t known = HBK_MIN(column->levels->count, HBK_COUNT(meanings));
    for (size_t code = 0; code < known; code++)
        meanings[code] = hbk_decision_of(hbk_dictionary_level(column->levels, (int32_t)code).bytes,
                                         role == OBSERVED);
    for (size_t i = 0; i < in->rows.count; i++) {
        const int meaning = (size_t)column->codes[i] < known
                                ? meanings[column->codes[i]]
                                : hbk_decision_of(hbk_text_at(column, i).bytes, role == OBSERVED);
        if (meaning < 0)
            return FAIL_IN(in, role, i, error,
                           "'%.*s' is not a decision; use 1 or 0, true or false, allow or block",
                           HBK_QUOTE(hbk_text_at(column, i)));
        in->rows.marks[i] |= meaning ? mark : 0;
    }
    return HBK_OK;
}

/* The marks of a row that may not simply have been allowed. */
static hbk_status mark_row(const entry *in, size_t row, double propensity, hbk_error *error) {
    const hbk_roles *roles = in->ledger->options.roles;
    uint8_t marks = in->rows.marks[row] | HBK_KEPT;
    if (isnan(propensity))
        return FAIL_IN(in, PROPENSITY, row, error,
                       "the propensity is missing; it is 1 where the model allowed the row");
    if (propensity > 1 || (propensity != 0 && propensity < LEAST_PROPENSITY))
        return FAIL_IN(in, PROPENSITY, row, error, "a propensity of %g is %s", propensity,
                       propensity > 1   ? "not a probability; for multipliers, use --weight"
                       : propensity < 0 ? "not a probability"
                                        : "too small; the least is 1e-12");
    if (propensity < 1 && !roles->intended)
        marks |= HBK_MEANT_TO_BLOCK;
    if (!in->columns[OBSERVED].name && (roles->observed || marks & HBK_LABELLED ||
                                        (propensity == 1 && !(marks & HBK_MEANT_TO_BLOCK))))
        marks |= HBK_LET_THROUGH;
    const bool let_through = marks & HBK_LET_THROUGH, by_chance = propensity > 0 && propensity < 1;
    if (let_through && propensity == 0)
        return FAIL_IN(in, PROPENSITY, row, error,
                       "the outcome was seen, yet a propensity of 0 says that it could not be");
    if (!let_through && by_chance && roles->unlabelled && !roles->observed)
        return FAIL_IN(in, LABEL, row, error,
                       "with --unlabelled, an empty label does not show that the row was "
                       "blocked; name the column that does with --observed");
    if (!let_through)
        marks &= ~HBK_LABELLED;
    else if (roles->unlabelled)
        marks |= HBK_LABELLED;
    in->rows.marks[row] = marks | (by_chance     ? HBK_BY_CHANCE | HBK_ANCHOR
                                   : let_through ? 0
                                                 : HBK_UNKNOWABLE);
    return HBK_OK;
}

/* Most rows are plain, and are marked so without a branch. */
static hbk_status mark_rows(const entry *in, hbk_error *error) {
    const double *propensities = in->rows.propensities;
    uint8_t *marks = in->rows.marks;
    const size_t count = in->rows.count;
    const uint8_t usual = HBK_LABELLED | (in->columns[OBSERVED].name ? HBK_LET_THROUGH : 0);
    for (size_t i = 0; i < count; i++)
        marks[i] = marks[i] == usual ? HBK_PLAIN : marks[i];
    for (size_t i = 0; propensities && i < count; i++) {
        uint64_t bits;
        memcpy(&bits, &propensities[i], sizeof bits);
        const bool is_one = (((uint32_t)(bits >> 32) ^ 0x3ff00000) | (uint32_t)bits) == 0;
        marks[i] &= is_one ? UINT8_MAX : (uint8_t)~HBK_KEPT;
    }
    FOR_EACH_UNLIKE (i, &in->rows, HBK_KEPT, HBK_KEPT) {
        HBK_TRY(mark_row(in, i, propensities ? propensities[i] : 1, error));
    }
    return HBK_OK;
}

static hbk_status check_weights(entry *in, hbk_error *error) {
    hbk_extent extent = in->weights;
    for (size_t i = 0; i < in->rows.count; i++) {
        const double weight = in->rows.weights[i];
        if (weight > 0 && weight <= MOST_SIZE)
            extent = hbk_extent_with(extent, weight, weight);
        else if (weight == 0)
            in->rows.marks[i] = 0;
        else if (isnan(weight))
            return FAIL_IN(in, WEIGHT, i, error, "the weight is missing");
        else
            return FAIL_IN(in, WEIGHT, i, error, "a weight of %g is not from 0 to 1e30", weight);
    }
    in->weights = extent;
    return HBK_OK;
}

static hbk_status check_amounts(entry *in, hbk_error *error) {
    for (size_t i = 0; i < in->rows.count; i++) {
        const double amount = in->rows.amounts[i];
        if (amount < 0 || amount > MOST_SIZE)
            return FAIL_IN(in, AMOUNT, i, error,
                           "an amount of %g is not from 0 to 1e30; --where can leave out refunds",
                           amount);
        if (isnan(amount)) {
            in->rows.amounts[i] = 0;
            in->without_amount++;
        }
    }
    return HBK_OK;
}

static hbk_status check_times(entry *in, hbk_error *error) {
    const hbk_ledger *ledger = in->ledger;
    const hbk_roles *roles = ledger->options.roles;
    const bool needed = roles->maturity > 0 || roles->as_of || roles->draw || ledger->block > 0;
    for (size_t i = 0; i < in->rows.count; i++) {
        const double time = in->rows.times[i];
        if (isnan(time) && needed)
            return FAIL_IN(in, TIME, i, error, "the time is missing");
        in->times = hbk_extent_with(in->times, time, time);
        if (ledger->block > 0) {
            const double block = floor(time / ledger->block) + 0.5; /* a key of 0 is missing */
            memcpy(&in->rows.clusters[i], &block, sizeof block);
        }
    }
    return HBK_OK;
}

static void copy_columns(const entry *in) {
    const hbk_rows *rows = &in->rows;
    const hbk_column *columns = in->columns;
    const struct {
        void *to;
        const void *from;
    } copies[] = {
        {rows->propensities, columns[PROPENSITY].numbers},
        {rows->weights, columns[WEIGHT].numbers},
        {rows->amounts, columns[AMOUNT].numbers},
        {rows->times, columns[TIME].numbers},
        {rows->logged, columns[LOGGED].numbers},
        {rows->draws, columns[DRAW].keys},
        {rows->clusters, columns[columns[GROUP].name ? GROUP : DRAW].keys},
    };
    for (size_t i = 0; i < HBK_COUNT(copies); i++)
        if (copies[i].to && copies[i].from)
            memcpy(copies[i].to, copies[i].from, rows->count * sizeof(double));
}

static hbk_status enter_piece(void *shared, size_t index, size_t worker, hbk_error *error) {
    (void)worker;
    entry *in = (entry *)shared + index;
    const hbk_rows *rows = &in->rows;
    for (size_t role = 0, column = in->batch.first_column; role < ROLE_COUNT; role++)
        if (want_for(&in->ledger->options, role).name)
            in->columns[role] = hbk_column_from(&in->batch.table->columns[column++], in->start);
    copy_columns(in);
    if (rows->values)
        HBK_TRY(enter_values(in, error));
    else
        enter_levels(in);
    if (in->columns[OBSERVED].name)
        HBK_TRY(enter_decisions(in, OBSERVED, HBK_LET_THROUGH, error));
    if (in->columns[INTENDED].name)
        HBK_TRY(enter_decisions(in, INTENDED, HBK_MEANT_TO_BLOCK, error));
    HBK_TRY(mark_rows(in, error));
    if (rows->weights)
        HBK_TRY(check_weights(in, error));
    if (rows->amounts)
        HBK_TRY(check_amounts(in, error));
    if (rows->times)
        HBK_TRY(check_times(in, error));
    if (in->batch.fill)
        in->unscored = in->batch.fill(in->batch.state, in->batch.table, in->start, rows);
    return HBK_OK;
}

hbk_status hbk_ledger_enter(hbk_context *context, hbk_ledger *ledger, hbk_ledger_batch batch,
                            hbk_error *error) {
    if (ledger->spool.kept & HBK_KEEP(levels))
        ledger->levels = batch.table->columns[batch.first_column].levels;
    hbk_rows rows;
    for (size_t start = 0; start < batch.table->rows; start += rows.count) {
        const size_t wanted = HBK_MIN(batch.table->rows - start, (size_t)MOST_PIECES * PIECE_ROWS);
        HBK_TRY(hbk_spool_extend(&ledger->spool, wanted, &rows, error));
        entry pieces[MOST_PIECES];
        size_t count = 0;
        for (size_t row = 0; row < rows.count; row += PIECE_ROWS)
            pieces[count++] = (entry){ledger,
                                      batch,
                                      start + row,
                                      .rows = hbk_rows_from(&rows, row, PIECE_ROWS),
                                      .times = HBK_NO_EXTENT,
                                      .weights = HBK_NO_EXTENT};
        HBK_TRY(hbk_parallel(context, NULL, count, enter_piece, pieces, error));
        for (const entry *piece = pieces; piece < pieces + count; piece++) {
            ledger->times = hbk_extent_with(ledger->times, piece->times.least, piece->times.most);
            ledger->weights =
                hbk_extent_with(ledger->weights, piece->weights.least, piece->weights.most);
            ledger->census.without_amount += piece->without_amount;
            ledger->census.unscored += piece->unscored;
        }
    }
    return HBK_OK;
}
