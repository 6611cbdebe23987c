/* Settling a ledger once all its rows are in: which of them count, what the labels mean, and
 * whether the log is what its propensities say. */
#include "stats/draws.h"

#include "report/cell.h"
#include "table/canonical.h"

#include <math.h>

/* Standard deviations by which the number let through may differ from what is expected. */
#define GUARD 3.0
#define DOUBT 2.33

enum {
    ON_CERTAIN_ROW = 1,
    ON_OTHER_ROW = 2
};

typedef struct survey {
    hbk_ledger *ledger;
    double newest; /* the latest time of a mature row */

    /* By level, with the empty label at -1. */
    uint8_t *uses;
    double *on_anchors;
    size_t levels_unmet; /* on a plain row */

    /* Over anchors, by weight. */
    double let_through, expected, variance, not_zero;
    size_t certain_unlabelled;
} survey;

static hbk_status drop_young(void *state, const hbk_rows *rows, hbk_error *error) {
    (void)error;
    const survey *found = state;
    for (size_t i = 0; i < rows->count; i++) {
        if (rows->marks[i] && rows->times[i] > found->newest) {
            rows->marks[i] = 0;
            found->ledger->census.immature++;
        }
    }
    return HBK_OK;
}

static void count_anchor(survey *found, const hbk_rows *rows, size_t row) {
    const double propensity = rows->propensities[row], size = hbk_size_at(rows, HBK_BY_COUNT, row);
    found->ledger->census.anchors++;
    found->expected += size * propensity;
    found->variance += size * size * propensity * (1 - propensity);
    if (!(rows->marks[row] & HBK_LET_THROUGH))
        return;
    found->ledger->census.explored++;
    found->let_through += size;
    if (rows->levels)
        found->on_anchors[rows->levels[row]] += size;
    else if (rows->values[row] != 0)
        found->not_zero += size;
}

static void count_unusual(survey *found, const hbk_rows *rows, size_t row) {
    hbk_census *census = &found->ledger->census;
    const uint8_t marks = rows->marks[row];
    const bool unlabelled = (marks & (HBK_LET_THROUGH | HBK_LABELLED)) == HBK_LET_THROUGH;
    census->seen += (marks & HBK_LABELLED) != 0;
    census->unknowable += (marks & HBK_UNKNOWABLE) != 0;
    census->meant_to_block += (marks & HBK_MEANT_TO_BLOCK) != 0;
    census->unlabelled += unlabelled;
    found->certain_unlabelled += unlabelled && !(marks & HBK_BY_CHANCE);
    if (rows->levels && marks & HBK_LABELLED)
        found->uses[rows->levels[row]] |= ON_OTHER_ROW;
    if (marks & HBK_ANCHOR)
        count_anchor(found, rows, row);
}

static hbk_status count_rows(void *state, const hbk_rows *rows, hbk_error *error) {
    (void)error;
    survey *found = state;
    size_t plain = rows->count;
    FOR_EACH_UNLIKE (i, rows, HBK_PLAIN, UINT8_MAX) {
        count_unusual(found, rows, i);
        plain--;
    }
    found->ledger->census.seen += plain;
    for (size_t i = 0; found->levels_unmet && i < rows->count; i++) {
        if (rows->marks[i] == HBK_PLAIN && !(found->uses[rows->levels[i]] & ON_CERTAIN_ROW)) {
            found->uses[rows->levels[i]] |= ON_CERTAIN_ROW;
            found->levels_unmet--;
        }
    }
    return HBK_OK;
}

static hbk_status fail_in_labels(const hbk_ledger *ledger, hbk_status status, hbk_error *error) {
    if (status != HBK_BAD_DATA)
        return status;
    const hbk_error cause = *error;
    return HBK_FAIL(error, status, "%s, column '%s': %s", ledger->origin,
                    ledger->options.roles->label, cause.message);
}

/* Refuses a log in which the rows that were allowed have a label only where it is bad. */
static hbk_status check_silence(const survey *found, hbk_error *error) {
    const hbk_ledger *ledger = found->ledger;
    size_t on_certain = 0, in_all = 0;
    int32_t only = 0;
    for (int32_t level = 0; (size_t)level < ledger->levels->count; level++) {
        in_all += found->uses[level] != 0;
        if (found->uses[level] & ON_CERTAIN_ROW) {
            on_certain++;
            only = level;
        }
    }
    if (on_certain != 1 || !found->certain_unlabelled ||
        (in_all > 1 && found->certain_unlabelled < ledger->census.seen))
        return HBK_OK;
    return HBK_FAIL(error, HBK_BAD_DATA,
                    "%s allowed rows have no label and the rest are all '%.*s'; if no label means "
                    "that nothing happened, give its value with --unlabelled, and say which rows "
                    "were let through with --observed",
                    hbk_readable((double)found->certain_unlabelled).text,
                    HBK_QUOTE(hbk_dictionary_level(ledger->levels, only)));
}

/* A copy of the levels, with that of --unlabelled among them. */
static hbk_status add_filler(const hbk_ledger *ledger, hbk_dictionary *levels, int32_t *filler,
                             hbk_error *error) {
    hbk_arena *arena = ledger->spool.arena;
    *levels = (hbk_dictionary){0};
    for (int32_t level = 0; (size_t)level < ledger->levels->count; level++)
        HBK_TRY(hbk_dictionary_add(levels, arena, hbk_dictionary_level(ledger->levels, level),
                                   filler, error));
    hbk_level_buffer buffer;
    const hbk_text text = hbk_canonical(hbk_text_of(ledger->options.roles->unlabelled), &buffer);
    return hbk_dictionary_add(levels, arena, text, filler, error);
}

static hbk_status find_classes(const survey *found, const hbk_label_rules *rules,
                               hbk_error *error) {
    hbk_ledger *ledger = found->ledger;
    hbk_arena *arena = ledger->spool.arena;
    HBK_TRY(check_silence(found, error));
    hbk_dictionary levels = *ledger->levels;
    double *uses, *targets;
    HBK_TRY(HBK_NEW(arena, uses, levels.count + 1, error));
    for (size_t level = 0; level < levels.count; level++)
        uses[level] = found->uses[level];
    int32_t filler = -1;
    if (found->uses[-1]) {
        HBK_TRY(add_filler(ledger, &levels, &filler, error));
        uses[filler] = 1;
    }
    HBK_TRY(hbk_classes_find(&levels, uses, rules, arena, &ledger->classes, error));
    HBK_TRY(HBK_NEW(arena, targets, levels.count + 1, error));
    for (size_t level = 0; level < levels.count; level++)
        targets[level + 1] = uses[level] > 0 ? ledger->classes.targets[level] : 0;
    targets[0] = targets[filler + 1];
    ledger->targets = targets + 1;
    return HBK_OK;
}

/* The anchors that were let through and whose label is not one that blocked rows get filled with:
 * 0, the negative class, or the commonest class. */
static double unlike_a_filler(const survey *found) {
    const hbk_ledger *ledger = found->ledger;
    if (!ledger->levels)
        return found->not_zero;
    double alike = 0;
    for (int32_t level = -1; level < (int32_t)ledger->levels->count; level++) {
        if (ledger->classes.task == HBK_MULTICLASS)
            alike = fmax(alike, found->on_anchors[level]);
        else if (ledger->targets[level] == 0)
            alike += found->on_anchors[level];
    }
    return found->let_through - alike;
}

static hbk_status guard_seen_only(const survey *found, double excess, hbk_result *result,
                                  hbk_error *error) {
    const hbk_ledger *ledger = found->ledger;
    const hbk_roles *roles = ledger->options.roles;
    if (!roles->observed && excess > GUARD &&
        unlike_a_filler(found) <= found->expected + GUARD * sqrt(found->variance))
        return HBK_FAIL(error, HBK_BAD_DATA,
                        "all %s rows with a propensity below 1 have a label, though about %s were "
                        "let through, so blocked rows were probably filled in; say which were let "
                        "through with --observed COL, or --observed all if the rest are left out",
                        hbk_readable((double)ledger->census.anchors).text,
                        hbk_readable(round(found->expected)).text);
    hbk_finding(result, "seen_rows_only", HBK_NOTE, roles->propensity,
                "The log holds no blocked rows, so each row simply counts 1/propensity times. With "
                "the blocked rows too, weights can be calibrated and intervals are narrower.");
    return HBK_OK;
}

static hbk_status guard(const survey *found, hbk_result *result, hbk_error *error) {
    hbk_ledger *ledger = found->ledger;
    const hbk_census *census = &ledger->census;
    ledger->complete = census->explored < census->anchors || !census->anchors;
    if (!census->anchors)
        return HBK_OK;
    const double excess = (found->let_through - found->expected) / sqrt(found->variance);
    if (!ledger->complete)
        return guard_seen_only(found, excess, result, error);
    const bool passed = fabs(excess) <= GUARD;
    ledger->calibrated = passed && census->explored && !ledger->options.uncalibrated;
    if (fabs(excess) > DOUBT)
        hbk_finding(result, "propensity_mismatch", passed ? HBK_NOTE : HBK_SERIOUS,
                    ledger->options.roles->propensity,
                    "%s of the rows left to chance were let through, where the propensities expect "
                    "%s (z = %.1f). %s",
                    hbk_readable(found->let_through).text, hbk_readable(found->expected).text,
                    excess,
                    passed ? "That can be luck; check that the log has lost no rows."
                           : "Rows are missing, retries need --draw, or the propensities are not "
                             "those that applied. Weights are plain 1/propensity, not calibrated.");
    return HBK_OK;
}

static void report_rows(const survey *found, hbk_result *result) {
    const hbk_ledger *ledger = found->ledger;
    const hbk_roles *roles = ledger->options.roles;
    const hbk_census *census = &ledger->census;
    const struct {
        size_t count;
        const char *kind;
        hbk_severity severity;
        const char *column, *words;
    } lines[] = {
        {census->unlabelled, "unlabelled_rows", HBK_WARNING, roles->label,
         "Rows left out for having no label"},
        {census->immature, "immature_rows", HBK_NOTE, roles->time,
         roles->as_of ? "Rows left out as too young at --as-of"
                      : "Rows left out as too young at the table's latest time (--as-of gives "
                        "another)"},
        {census->retries, "retries", HBK_NOTE, roles->draw,
         "Rows left out because they follow a block in their draw"},
        {census->without_amount, "missing_amounts", HBK_WARNING, roles->amount,
         "Rows left out of figures by amount for having none"},
        {census->unknowable, "zero_propensity", HBK_WARNING, roles->propensity,
         "Rows that were blocked with no chance of being let through, so that no seen row can "
         "stand for them"},
    };
    for (size_t i = 0; i < HBK_COUNT(lines); i++)
        if (lines[i].count)
            hbk_finding(result, lines[i].kind, lines[i].severity, lines[i].column, "%s: %s.",
                        lines[i].words, hbk_readable((double)lines[i].count).text);
}

static void report_columns(const hbk_ledger *ledger, hbk_result *result) {
    const hbk_roles *roles = ledger->options.roles;
    if (roles->weight && ledger->weights.most <= 1 && ledger->weights.least < ledger->weights.most)
        hbk_finding(result, "weight_like_probability", HBK_WARNING, roles->weight,
                    "No weight in '%s' is above 1, as if they were probabilities. --weight "
                    "multiplies a row; for the chance that it was let through, use --propensity.",
                    roles->weight);
    if (ledger->classes.merged)
        hbk_finding(result, "merged_labels", HBK_NOTE, roles->label,
                    "All %zu labels other than '%s' count as negative. If one means 'unknown', "
                    "give it with --missing.",
                    ledger->classes.merged, ledger->classes.names[1]);
}

static hbk_status count_and_guard(survey *found, const hbk_label_rules *rules, hbk_result *result,
                                  hbk_error *error) {
    hbk_ledger *ledger = found->ledger;
    HBK_TRY(hbk_spool_visit(&ledger->spool, count_rows, found, error));
    if (!ledger->census.seen)
        return HBK_FAIL(error, HBK_BAD_DATA, "%s",
                        ledger->census.immature   ? "no row with a label is old enough"
                        : ledger->census.unscored ? "no row has both a label and a score"
                                                  : "no row has a label");
    if (ledger->levels)
        HBK_TRY(find_classes(found, rules, error));
    else
        ledger->classes = (hbk_classes){.task = HBK_REGRESSION, .numeric = true};
    return guard(found, result, error);
}

hbk_status hbk_ledger_settle(hbk_ledger *ledger, const hbk_label_rules *rules, hbk_result *result,
                             hbk_error *error) {
    const hbk_roles *roles = ledger->options.roles;
    if (!ledger->spool.rows)
        return HBK_FAIL(error, HBK_BAD_DATA, "%s has no rows", ledger->origin);
    const size_t level_count = ledger->levels ? ledger->levels->count : 0;
    survey found = {ledger, .levels_unmet = level_count + (ledger->levels && roles->unlabelled)};
    HBK_TRY(HBK_NEW(ledger->spool.arena, found.uses, level_count + 1, error));
    HBK_TRY(HBK_NEW(ledger->spool.arena, found.on_anchors, level_count + 1, error));
    found.uses++;
    found.on_anchors++;
    if (ledger->spool.kept & HBK_KEEP(draws))
        HBK_TRY(hbk_resolve_draws(ledger, error));
    if (roles->as_of || roles->maturity > 0) {
        found.newest = (roles->as_of ? ledger->options.as_of : ledger->times.most) -
                       (roles->maturity > 0 ? roles->maturity : 0);
        HBK_TRY(hbk_spool_edit(&ledger->spool, drop_young, &found, error));
    }
    HBK_TRY(fail_in_labels(ledger, count_and_guard(&found, rules, result, error), error));
    report_rows(&found, result);
    report_columns(ledger, result);
    return HBK_OK;
}
