#include "drift/shifts.h"

#include "base/chart.h"
#include "base/sort.h"
#include "drift/words.h"

enum {
    MOST_FINDINGS = 5, /* the columns after these share one */
    MOST_SHOWN = 25
};

/* Tolerances beyond which a shift is serious. */
#define SERIOUS 4
#define LEAST_IMPORTANCE 0.01

static hbk_cell quoted(hbk_text text) {
    hbk_cell cell = hbk_phrase("'%.*s'", HBK_QUOTE(text));
    hbk_make_printable(cell.text);
    return cell;
}

/* The rows that the gap is about, such as "above 40" or "'mobile'". */
static hbk_cell rows_of(const hbk_shift *shift) {
    const size_t bin = shift->gap.bin;
    if (bin == HBK_BIN_MISSING)
        return (hbk_cell){"missing"};
    if (shift->bins.reading == HBK_AS_LEVELS)
        return bin == HBK_BIN_NEW    ? (hbk_cell){"new levels"}
               : bin == HBK_BIN_RARE ? (hbk_cell){"rare levels"}
                                     : quoted(shift->bins.levels[bin]);
    return hbk_phrase("%s %s%s", bin % 2 ? "above" : "at least",
                      hbk_readable(shift->bins.edges[HBK_MAX(bin, 2) / 2 - 1]).text,
                      shift->bins.reading == HBK_AS_LENGTHS ? " bytes long" : "");
}

static hbk_cell change_of(const hbk_shift *shift) {
    if (shift->empty)
        return (hbk_cell){"always missing"};
    if (shift->gap.size.estimate < 1e-9)
        return shift->remark ? hbk_phrase("%s; only its share missing is compared", shift->remark)
                             : hbk_phrase("%s", shift->constant ? "constant" : "none");
    return hbk_phrase("%s: %s, then %s", rows_of(shift).text, hbk_percent(shift->gap.before).text,
                      hbk_percent(shift->gap.after).text);
}

static hbk_cell when_of(const hbk_study *study, const hbk_shift *shift) {
    if (shift->during)
        return hbk_phrase(" in the period from %s", study->period_names[shift->during]);
    return shift->since ? hbk_phrase(" from %s on", study->period_names[shift->since])
                        : (hbk_cell){""};
}

static void put_shift(const hbk_study *study, const hbk_shift *shift, hbk_value *row) {
    if (!isnan(shift->importance))
        hbk_put_number(row, "importance", shift->importance);
    hbk_put_estimate(row, "shift", shift->gap.size);
    hbk_put_flag(row, "drifted", shift->drifted);
    if (shift->since)
        hbk_put_text(row, "since", study->period_names[shift->since]);
    if (shift->during)
        hbk_put_text(row, "during", study->period_names[shift->during]);
    hbk_caption(hbk_put_text(row, "change", change_of(shift).text), "largest change");
    if (shift->bins.new_levels)
        hbk_detail(hbk_put_count(row, "new_levels", shift->bins.new_levels));
}

static hbk_severity severity_of(const hbk_study *study, const hbk_shift *shift) {
    if (study->model && shift->importance < LEAST_IMPORTANCE && shift->gap.bin != HBK_BIN_MISSING)
        return HBK_NOTE;
    return shift->gap.size.low > SERIOUS * study->options->tolerance ? HBK_SERIOUS : HBK_WARNING;
}

static hbk_cell seen_of(const hbk_study *study, const hbk_shift *shift) {
    const hbk_gap *gap = &shift->gap;
    return hbk_phrase("shifted by %.2f (%.2f to %.2f)%s: the share %s%s went from %s to %s",
                      gap->size.estimate, gap->size.low, gap->size.high, when_of(study, shift).text,
                      shift->bins.reading == HBK_AS_LEVELS && gap->bin ? "of " : "",
                      rows_of(shift).text, hbk_percent(gap->before).text,
                      hbk_percent(gap->after).text);
}

static const char *advice_of(const hbk_study *study, const hbk_shift *shift) {
    if (shift->gap.bin == HBK_BIN_MISSING || shift->during)
        return "Look for a fault in what fills it.";
    if (severity_of(study, shift) == HBK_NOTE)
        return "The model hardly depends on it.";
    return shift->bins.reading == HBK_AS_LEVELS && shift->gap.bin == HBK_BIN_NEW
               ? "A model takes those for missing: see whether levels were renamed, or retrain."
               : "If its unit and source are the same, test the model on recent rows.";
}

static void report_novelty(const hbk_study *study, const hbk_shift *shift) {
    const hbk_gap *novelty = &shift->novelty;
    if (shift->bins.new_levels && novelty->size.low > 0 && novelty->after > novelty->before)
        hbk_finding(
            study->job->result, "new_levels", HBK_NOTE, shift->name,
            "'%s' has %s level%s that the reference lacks, such as %s, in %s of its values. "
            "A model takes them for missing until it is retrained.",
            shift->name, hbk_readable((double)shift->bins.new_levels).text,
            shift->bins.new_levels == 1 ? "" : "s", quoted(shift->bins.levels[HBK_BIN_NEW]).text,
            hbk_percent(novelty->after).text);
}

/* The drifted columns come first in `order`. */
static void report_findings(const hbk_study *study, const hbk_shifts *shifts, const uint32_t *order,
                            size_t drifted) {
    hbk_result *result = study->job->result;
    const size_t alone = drifted == MOST_FINDINGS + 1 ? drifted : HBK_MIN(drifted, MOST_FINDINGS);
    hbk_severity worst = HBK_NOTE;
    for (size_t i = 0; i < drifted; i++) {
        const hbk_shift *shift = &shifts->columns[order[i]];
        if (i < alone)
            hbk_finding(result, "covariate_shift", severity_of(study, shift), shift->name,
                        "'%s' %s. %s", shift->name, seen_of(study, shift).text,
                        advice_of(study, shift));
        else
            worst = HBK_MAX(worst, severity_of(study, shift));
    }
    if (drifted > alone) {
        hbk_value *names =
            hbk_finding(result, "covariate_shift", worst, NULL,
                        "%zu more columns shifted, starting with '%s'; see the table.",
                        drifted - alone, shifts->columns[order[alone]].name);
        for (size_t i = alone; i < drifted; i++)
            hbk_put_text(names, NULL, shifts->columns[order[i]].name);
    }
    for (size_t i = 0; i < shifts->count; i++)
        report_novelty(study, &shifts->columns[order[i]]);
}

static void report_score(const hbk_study *study, const hbk_shift *score) {
    hbk_result *result = study->job->result;
    put_shift(study, score, hbk_caption(hbk_put_object(&result->root, "score"), "The score"));
    const bool flattered = study->reference.trained_on || study->data.trained_on;
    if (score->drifted)
        hbk_finding(result, "score_drift", flattered ? HBK_NOTE : severity_of(study, score),
                    score->name, "The score %s. %s", seen_of(study, score).text,
                    flattered ? "The model was trained on some of these rows, and is surer of them."
                              : "A fixed threshold now flags another share of rows; review it.");
}

/* Those that drifted, by importance and then by size; after them the others in the same way. */
static hbk_status rank(const hbk_shifts *shifts, hbk_arena *arena, uint32_t **order,
                       size_t *drifted, hbk_error *error) {
    double *keys;
    HBK_TRY(HBK_NEW_UNSET(arena, keys, shifts->count, error));
    HBK_TRY(HBK_NEW_UNSET(arena, *order, shifts->count, error));
    for (size_t i = 0; i < shifts->count; i++) {
        const hbk_shift *shift = &shifts->columns[i];
        keys[i] =
            -2 * shift->drifted - fmax(shift->importance, 0) - 1e-6 * shift->gap.size.estimate;
        *drifted += shift->drifted;
    }
    return hbk_order_by(keys, shifts->count, *order, error);
}

hbk_status hbk_shifts_report(const hbk_study *study, const hbk_shifts *shifts, hbk_error *error) {
    hbk_result *result = study->job->result;
    uint32_t *order;
    size_t drifted = 0, compared = 0;
    HBK_TRY(rank(shifts, study->job->arena, &order, &drifted, error));
    hbk_value *columns = hbk_put_array(&result->root, "columns");
    for (size_t i = 0; i < shifts->count; i++) {
        const hbk_shift *shift = &shifts->columns[order[i]];
        if (shift->ignored)
            continue;
        hbk_value *row = hbk_put_object(columns, NULL);
        hbk_put_text(row, "column", shift->name);
        put_shift(study, shift, compared++ < HBK_MAX(MOST_SHOWN, drifted) ? row : hbk_detail(row));
    }
    hbk_caption(columns, "Columns%s (a shift is the share of rows that moved)",
                compared > HBK_MAX(MOST_SHOWN, drifted) ? ", the first of them" : "");
    hbk_draw(columns,
             (hbk_chart){HBK_BARS, .x = "column", .y = {"shift"}, .title = "Shift by column"});
    if (drifted)
        hbk_summarise(result, "Covariate shift in %zu of %zu column%s, led by '%s'%s.", drifted,
                      compared, compared == 1 ? "" : "s", shifts->columns[order[0]].name,
                      when_of(study, &shifts->columns[order[0]]).text);
    else if (compared)
        hbk_summarise(result, "No column has surely shifted by more than %s of its rows.",
                      hbk_percent(study->options->tolerance).text);
    else
        hbk_detail(columns);
    if (compared)
        hbk_make_headline(result);
    report_findings(study, shifts, order, drifted);
    if (shifts->score)
        report_score(study, shifts->score);
    return HBK_OK;
}
