#include "audit/leakage.h"

#include "audit/repeats.h"
#include "report/cell.h"

#include <math.h>
#include <stdio.h>

enum {
    LEAST_COLUMNS_TO_STAND_OUT = 4
};

static const double LEAST_GIVEAWAY_SHARE = 0.25, LEAST_SUSPECT = 0.2, SUSPECT_FACTOR = 2.25;

#define KNOWN_IN_TIME "it is known when the prediction is made; if not, add --ignore '%s'"

hbk_status hbk_report_together(const hbk_job *job, hbk_surveyed *const *columns, size_t count,
                               const char *seen, hbk_error *error) {
    const char *names = columns[0]->column->name;
    for (size_t i = 1; names && i < count; i++)
        names = hbk_arena_format(job->arena, "%s,%s", names, columns[i]->column->name);
    if (!names || !seen)
        return HBK_OUT_OF_MEMORY(error);
    hbk_value *named =
        hbk_finding(job->result, "leakage", HBK_SERIOUS, NULL,
                    "%s. A model would only learn that; unless %s known when the prediction is "
                    "made, add --ignore '%s'",
                    seen, count == 1 ? "it is" : "they are all", names);
    for (size_t i = 0; i < count; i++) {
        hbk_put_text(named, NULL, columns[i]->column->name);
        columns[i]->verdict = "leaks";
        columns[i]->leaks = true;
    }
    return HBK_OK;
}

static void report_leak(const hbk_survey *survey, hbk_surveyed *found, hbk_result *result) {
    const char *name = found->column->name;
    const bool by_missing = found->by_missing >= HBK_GIVES_AWAY;
    hbk_finding(result, "leakage", HBK_SERIOUS, name,
                "%s'%s' %sgives the label away: alone it explains %.1f%% of '%s'. Make sure "
                "that " KNOWN_IN_TIME,
                by_missing ? "whether " : "", name, by_missing ? "is missing " : "",
                100 * found->strength.explained, survey->subject.label, name);
    found->verdict = "leaks";
    found->leaks = true;
}

static hbk_cell describe_giveaway(const hbk_surveyed *found) {
    const hbk_column *column = found->column;
    const struct hbk_giveaway *giveaway = &found->strength.giveaway;
    hbk_cell cell;
    if (giveaway->missing)
        return (hbk_cell){"missing"};
    if (found->by_missing >= 0.9 * found->strength.explained || column->type == HBK_TIME)
        return (hbk_cell){"present"};
    if (column->type == HBK_NUMBER)
        return hbk_readable(hbk_number_at(column, giveaway->row));
    snprintf(cell.text, sizeof cell.text, "'%.*s'", HBK_QUOTE(hbk_text_at(column, giveaway->row)));
    return cell;
}

static void report_giveaway(const hbk_survey *survey, hbk_surveyed *found, hbk_result *result) {
    const char *name = found->column->name;
    hbk_finding(result, "leakage", HBK_WARNING, name,
                "'%s' is %s in %.0f%% of the rows where '%s' is '%s', and in hardly any other, as "
                "if the outcome had set it. Make sure that " KNOWN_IN_TIME,
                name, describe_giveaway(found).text, 100 * found->strength.giveaway.share,
                survey->subject.label, survey->subject.classes[survey->probe.rare_class], name);
    found->verdict = "suspect";
}

static void report_identifier(const hbk_survey *survey, hbk_surveyed *found, hbk_result *result) {
    const char *name = found->column->name;
    hbk_finding(
        result, "identifier", HBK_WARNING, name,
        "'%s' is an identifier, yet its order explains %.0f%% of '%s': the rows were "
        "gathered by outcome or over time, and other columns may carry the same trace. Keep "
        "it out of the model, and if it follows time, split by time",
        name, 100 * found->strength.explained, survey->subject.label);
    found->verdict = "identifier that predicts";
}

static void report_group(const hbk_survey *survey, hbk_surveyed *found, hbk_result *result) {
    const char *name = found->column->name;
    hbk_finding(
        result, "shared_groups", HBK_WARNING, name,
        "rows with the same '%s' have like labels (it explains %.0f%% of '%s'), and a split "
        "would put them on both sides. If the model will meet new ones, add --group '%s'",
        name, 100 * found->by_group, survey->subject.label, name);
    found->verdict = "group";
}

/* A label may follow the clock closely without any leak; `hbk_find_order` speaks of that. */
static bool is_a_trend(const hbk_surveyed *found) {
    return found->column->type == HBK_TIME && found->by_missing < found->strength.explained / 2;
}

static void judge_column(const hbk_survey *survey, hbk_surveyed *found, hbk_result *result) {
    const hbk_strength *strength = &found->strength;
    if (found->nature == HBK_IDENTIFIER && found->by_missing < HBK_GIVES_AWAY &&
        strength->giveaway.share < LEAST_GIVEAWAY_SHARE) {
        if (hbk_strength_matters(&survey->probe, strength->explained))
            report_identifier(survey, found, result);
    } else if (strength->explained >= HBK_GIVES_AWAY && survey->count > 1 &&
               (survey->probe.classes || !is_a_trend(found))) {
        report_leak(survey, found, result);
    } else if (strength->giveaway.share >= LEAST_GIVEAWAY_SHARE) {
        report_giveaway(survey, found, result);
    } else if (!survey->subject.groups && hbk_strength_matters(&survey->probe, found->by_group)) {
        report_group(survey, found, result);
    }
}

/* The lead must survive the noise in both figures. */
static void find_suspect(hbk_survey *survey, hbk_result *result) {
    hbk_surveyed *leaders[2] = {NULL};
    size_t count = 0;
    for (size_t rank = 0; rank < survey->count; rank++) {
        hbk_surveyed *found = &survey->columns[survey->strongest[rank]];
        if (found->nature == HBK_ORDINARY && count++ < HBK_COUNT(leaders))
            leaders[count - 1] = found;
    }
    if (count < LEAST_COLUMNS_TO_STAND_OUT || leaders[0]->verdict || is_a_trend(leaders[0]))
        return;
    const double first = leaders[0]->strength.explained, second = leaders[1]->strength.explained;
    const double noise = 1 / sqrt(survey->probe.effective);
    if (first < LEAST_SUSPECT || first - noise < SUSPECT_FACTOR * (second + noise / 2))
        return;
    const char *name = leaders[0]->column->name;
    hbk_finding(result, "leakage", HBK_WARNING, name,
                "'%s' is far stronger than any other column: alone it explains %.0f%% of '%s', and "
                "the next, '%s', %.0f%%. That proves nothing, but make sure that " KNOWN_IN_TIME,
                name, 100 * first, survey->subject.label, leaders[1]->column->name, 100 * second,
                name);
    leaders[0]->verdict = "suspect";
}

hbk_status hbk_find_leakage(const hbk_job *job, hbk_survey *survey, bool thorough,
                            hbk_error *error) {
    if (hbk_survey_can_judge(survey)) {
        if (!survey->probe.classes)
            HBK_TRY(hbk_find_formula(job, survey, error));
        for (size_t rank = 0; rank < survey->count; rank++)
            if (!survey->columns[survey->strongest[rank]].verdict)
                judge_column(survey, &survey->columns[survey->strongest[rank]], job->result);
        if (survey->probe.classes && thorough)
            HBK_TRY(hbk_find_rule(job, survey, error));
        find_suspect(survey, job->result);
        HBK_TRY(hbk_find_order(job, survey, error));
    }
    return hbk_find_duplicates(job, survey, error);
}
