#include "audit/survey.h"

#include "base/chart.h"
#include "base/sort.h"
#include "learn/column_kind.h"
#include "learn/features.h"
#include "learn/fit_tasks.h"
#include "split/split.h"
#include "table/canonical.h"

enum {
    LEAST_EFFECTIVE_ROWS = 30,
    LEAST_ROWS_COUNTED = 100,
    LEAST_GROUPS = 20,
    MOST_TEXTS_READ = 5000,
    MOST_SHOWN = 20,
};

typedef struct surveying {
    hbk_survey *survey;
    hbk_subset all;
    bool thorough;
} surveying;

/* Orders identifiers as people do: by what is not a digit, and then by the number. */
static uint64_t serial_key(hbk_text cell) {
    uint64_t letters = 0, number = 0;
    for (size_t i = 0; i < cell.length; i++) {
        const unsigned char c = (unsigned char)cell.bytes[i];
        if (c >= '0' && c <= '9')
            number = number * 10 + (c - '0');
        else if (number == 0)
            letters = letters * 31 + c;
    }
    return (letters & 0x7f) << 56 | (number & (((uint64_t)1 << 56) - 1));
}

static uint64_t key_at(const hbk_column *column, size_t row, bool serial) {
    if (column->type != HBK_TEXT && (column->type != HBK_CATEGORY || !serial))
        return hbk_sort_key(hbk_feature_at(column, row));
    const hbk_text cell = hbk_text_at(column, row);
    return cell.length == 0 ? HBK_MISSING_SORT_KEY
           : serial         ? serial_key(cell)
                            : hbk_level_key(cell);
}

static bool counts_rows(const hbk_column *column, size_t rows) {
    if (column->type != HBK_NUMBER || rows < LEAST_ROWS_COUNTED)
        return false;
    for (size_t row = 1; row < rows; row++)
        if (hbk_number_at(column, row) != hbk_number_at(column, row - 1) + 1)
            return false;
    return true;
}

static hbk_nature nature_of(const hbk_column *column, hbk_column_kind kind, size_t rows) {
    if (kind == HBK_COLUMN_CONSTANT)
        return !rows || key_at(column, 0, false) == HBK_MISSING_SORT_KEY ? HBK_EMPTY : HBK_CONSTANT;
    if (kind == HBK_COLUMN_IDENTIFIER)
        return HBK_IDENTIFIER;
    return counts_rows(column, rows) ? HBK_ROW_COUNTER : HBK_ORDINARY;
}

/* By the strongest feature that training would make of the text. Those that are learnt from the
 * label are learnt out of fold. */
static hbk_status weigh_words(const hbk_job *job, const hbk_subject *subject, hbk_surveyed *found,
                              hbk_error *error) {
    hbk_thinned taken;
    hbk_column texts;
    double *targets;
    HBK_TRY(hbk_thin(job, "texts", subject->data.weights, subject->data.features->rows,
                     MOST_TEXTS_READ, &taken, error));
    HBK_TRY(hbk_column_take(found->column, taken.rows, taken.count, job->arena, &texts, error));
    HBK_TRY(HBK_NEW_UNSET(job->arena, targets, taken.count, error));
    for (size_t i = 0; i < taken.count; i++)
        targets[i] = subject->data.targets[taken.rows[i]];
    const hbk_dataset raw = {&(hbk_table){taken.count, 1, &texts}, targets, taken.weights,
                             subject->data.task, subject->data.class_count};
    hbk_feature_options options = {0};
    hbk_featurizer featurizer;
    hbk_table features;
    hbk_probe probe;
    uint64_t *keys;
    hbk_options_reset(hbk_feature_options_declared, &options);
    const hbk_status status =
        hbk_learn_features(job, &raw, &options, &featurizer, &features, error);
    if (status != HBK_OK)
        return status == HBK_BAD_DATA ? HBK_OK : status; /* the sample has nothing to learn from */
    HBK_TRY(hbk_probe_draw(job, &raw, &probe, error));
    HBK_TRY(HBK_NEW_UNSET(job->arena, keys, probe.sample.count, error));
    for (size_t f = 0; f < features.column_count; f++) {
        hbk_strength strength;
        for (size_t i = 0; i < probe.sample.count; i++)
            keys[i] = key_at(&features.columns[f], probe.sample.rows[i], false);
        HBK_TRY(hbk_strength_of(&probe, keys, true, job->arena, &strength, error));
        found->strength.explained = fmax(found->strength.explained, strength.explained);
    }
    return HBK_OK;
}

static hbk_status measure(const hbk_probe *probe, hbk_arena *scratch, hbk_surveyed *found,
                          hbk_error *error) {
    const hbk_column *column = found->column;
    const size_t count = probe->sample.count;
    const bool serial = found->nature == HBK_IDENTIFIER;
    uint64_t *keys, *gaps, *exact;
    HBK_TRY(HBK_NEW_UNSET(scratch, keys, count, error));
    HBK_TRY(HBK_NEW_UNSET(scratch, gaps, count, error));
    HBK_TRY(HBK_NEW_UNSET(scratch, exact, count, error));
    for (size_t i = 0; i < count; i++) {
        exact[i] = keys[i] = key_at(column, probe->sample.rows[i], serial);
        gaps[i] = keys[i] == HBK_MISSING_SORT_KEY ? HBK_MISSING_SORT_KEY : 0;
    }
    const bool ordered = serial || column->type == HBK_NUMBER || column->type == HBK_TIME;
    hbk_strength other;
    HBK_TRY(hbk_strength_of(probe, keys, ordered, scratch, &found->strength, error));
    if (keys[count - 1] == HBK_MISSING_SORT_KEY) {
        HBK_TRY(hbk_strength_of(probe, gaps, false, scratch, &other, error));
        found->by_missing = other.explained;
        found->strength.explained = fmax(found->strength.explained, other.explained);
        if (other.giveaway.share > found->strength.giveaway.share)
            found->strength.giveaway = other.giveaway;
    }
    if (!serial && found->strength.distinct >= LEAST_GROUPS &&
        hbk_is_named_as_identifier(column->name)) {
        HBK_TRY(hbk_strength_of(probe, exact, false, scratch, &other, error));
        found->by_group = other.explained;
    }
    return HBK_OK;
}

static hbk_status survey_column(const hbk_job *job, void *shared, size_t index, hbk_error *error) {
    const surveying *work = shared;
    const hbk_survey *survey = work->survey;
    hbk_surveyed *found = &survey->columns[index];
    const hbk_column *column = found->column = &survey->subject.data.features->columns[index];
    hbk_column_kind kind;
    HBK_TRY(hbk_column_kind_of(column, work->all.rows, work->all.count, &kind, error));
    const char *declared = survey->subject.identifier;
    if (declared && strcmp(declared, column->name) == 0)
        kind = HBK_COLUMN_IDENTIFIER;
    found->nature = nature_of(column, kind, work->all.count);
    if (!hbk_survey_can_judge(survey) || kind == HBK_COLUMN_CONSTANT)
        return HBK_OK;
    HBK_TRY(measure(&survey->probe, job->arena, found, error));
    const bool has_words = column->type == HBK_TEXT || kind == HBK_COLUMN_FREE_TEXT;
    if (work->thorough && has_words && found->nature == HBK_ORDINARY)
        return weigh_words(job, &survey->subject, found, error);
    return HBK_OK;
}

hbk_status hbk_survey_take(const hbk_job *job, const hbk_subject *subject, bool thorough,
                           hbk_survey *survey, hbk_error *error) {
    const hbk_table *table = subject->data.features;
    *survey = (hbk_survey){*subject, .count = table->column_count};
    surveying work = {survey, .thorough = thorough};
    double *weakness;
    HBK_TRY(HBK_NEW(job->arena, survey->columns, survey->count, error));
    HBK_TRY(HBK_NEW(job->arena, survey->strongest, survey->count, error));
    HBK_TRY(HBK_NEW(job->arena, weakness, survey->count, error));
    HBK_TRY(hbk_subset_all(table->rows, job->arena, &work.all, error));
    if (subject->label)
        HBK_TRY(hbk_probe_draw(job, &subject->data, &survey->probe, error));
    const hbk_fit_tasks tasks = {"checking", &(hbk_table){0}, survey->count, survey_column, &work};
    HBK_TRY(hbk_run_fits(job, &tasks, error));
    hbk_arena_release(job->arena, work.all.rows);
    for (size_t c = 0; c < survey->count; c++)
        weakness[c] = -survey->columns[c].strength.explained;
    return hbk_order_by(weakness, survey->count, survey->strongest, error);
}

bool hbk_survey_can_judge(const hbk_survey *survey) {
    return survey->probe.effective >= LEAST_EFFECTIVE_ROWS && survey->probe.spread > 0;
}

static void note_nature(const hbk_surveyed *found, hbk_result *result) {
    const char *name = found->column->name;
    if (found->nature == HBK_EMPTY)
        hbk_finding(result, "constant", HBK_NOTE, name,
                    "'%s' is empty in every row, so train leaves it out; if it should hold values, "
                    "look at the export",
                    name);
    else if (found->nature == HBK_CONSTANT)
        hbk_finding(result, "constant", HBK_NOTE, name,
                    "'%s' has the same value in every row, so train leaves it out", name);
    else if (found->nature == HBK_IDENTIFIER && !found->verdict)
        hbk_finding(result, "identifier", HBK_NOTE, name,
                    "'%s' is an identifier: nearly every row has its own value. train leaves it "
                    "out; keep it from other tools too",
                    name);
    else if (found->nature == HBK_ROW_COUNTER)
        hbk_finding(
            result, "identifier", HBK_NOTE, name,
            "'%s' counts the rows, so new rows will lie beyond its range; give it as --time "
            "or --id, or train will use it as a feature",
            name);
}

void hbk_survey_report(const hbk_survey *survey, hbk_result *result) {
    static const char *const natures[] = {"", "empty", "constant", "identifier", "row counter"};
    const bool judged = hbk_survey_can_judge(survey);
    hbk_value *columns = hbk_caption(hbk_put_array(&result->root, "columns"), "%s%s",
                                     judged ? "Columns, strongest first" : "Columns",
                                     survey->count > MOST_SHOWN ? " (--json has them all)" : "");
    for (size_t rank = 0; rank < survey->count; rank++) {
        const hbk_surveyed *found = &survey->columns[survey->strongest[rank]];
        const char *verdict = found->verdict ? found->verdict : natures[found->nature];
        hbk_value *line = hbk_put_object(columns, NULL);
        hbk_caption(hbk_put_text(line, "name", found->column->name), "column");
        hbk_put_text(line, "type", hbk_type_name(found->column->type));
        if (judged) {
            const double explained = found->strength.explained;
            hbk_detail(hbk_put_number(line, "explained", explained));
            hbk_caption(hbk_put_number(line, "percent", round(100 * explained)),
                        "%% of the label explained");
        }
        hbk_put_text(line, "verdict", verdict);
        if (rank >= MOST_SHOWN && !*verdict)
            hbk_detail(line);
        note_nature(found, result);
    }
    if (judged)
        hbk_draw(columns, (hbk_chart){HBK_BARS, .x = "name", .y = {"percent"},
                                      .title = "How much of the label each column explains alone"});
}
