/* For each flagged row, the first rule that it meets. */
#include "explain/rule_set.h"

#include <stdio.h>

enum {
    NO_RULE_FITS = HBK_MOST_RULES
};

typedef struct rule_run {
    const hbk_inquiry *inquiry;
    hbk_dictionary sentences;
    int32_t codes[HBK_MOST_RULES + 1]; /* of each rule's sentence, once it has been said */
    size_t flagged, unexplained;
} rule_run;

static size_t first_rule(const hbk_inquiry *inquiry, const hbk_table *features, size_t row) {
    const hbk_rule *rules = inquiry->rules.rules;
    for (size_t i = 0; i < inquiry->rules.count; i++)
        if (hbk_rule_holds(inquiry->speaker.featurizer, &rules[i], features, row) &&
            !hbk_rule_is_hidden(&inquiry->speaker, &rules[i]))
            return i;
    return NO_RULE_FITS;
}

static hbk_status say_once(rule_run *run, size_t index, hbk_error *error) {
    if (run->codes[index] != HBK_MISSING_CODE)
        return HBK_OK;
    hbk_buffer words = {0};
    if (index == NO_RULE_FITS)
        hbk_buffer_put(&words, "(no rule fits)");
    else
        hbk_say_rule(&run->inquiry->speaker, &run->inquiry->rules.rules[index], &words);
    hbk_status status = hbk_buffer_check(&words, error);
    if (status == HBK_OK)
        status =
            hbk_dictionary_add(&run->sentences, run->inquiry->job->arena,
                               (hbk_text){words.bytes, words.length}, &run->codes[index], error);
    hbk_buffer_free(&words);
    return status;
}

static hbk_status start_answers(const rule_run *run, size_t rows, hbk_arena *arena,
                                hbk_table *answers, hbk_error *error) {
    static const char *const names[] = {"score", "rule", "precision", "coverage"};
    *answers = (hbk_table){rows, HBK_COUNT(names)};
    HBK_TRY(HBK_NEW(arena, answers->columns, HBK_COUNT(names), error));
    for (size_t i = 0; i < HBK_COUNT(names); i++) {
        hbk_column *column = &answers->columns[i];
        *column = i == 1 ? (hbk_column){names[i], HBK_CATEGORY, .levels = &run->sentences}
                         : (hbk_column){names[i], HBK_NUMBER};
        HBK_TRY(i == 1 ? HBK_NEW_UNSET(arena, column->codes, rows, error)
                       : HBK_NEW_UNSET(arena, column->numbers, rows, error));
    }
    return HBK_OK;
}

static hbk_status rule_batch(void *shared, const hbk_table *inputs, hbk_arena *arena,
                             hbk_table *answers, hbk_error *error) {
    rule_run *run = shared;
    const hbk_inquiry *inquiry = run->inquiry;
    const hbk_rule_set *set = &inquiry->rules;
    const size_t outputs = inquiry->subject.outputs;
    hbk_table features;
    double *scores;
    HBK_TRY(hbk_subject_score_table(&inquiry->subject, inputs, arena, &scores, error));
    HBK_TRY(hbk_featurize(inquiry->speaker.featurizer, inputs, arena, &features, error));
    HBK_TRY(start_answers(run, inputs->rows, arena, answers, error));
    const hbk_column *columns = answers->columns;
    for (size_t row = 0; row < inputs->rows; row++, scores += outputs) {
        const bool flagged = hbk_verdict_lead(set->verdict, scores, outputs) >= 0;
        const size_t index = flagged ? first_rule(inquiry, &features, row) : NO_RULE_FITS;
        if (flagged)
            HBK_TRY(say_once(run, index, error));
        run->flagged += flagged;
        run->unexplained += flagged && index == NO_RULE_FITS;
        columns[0].numbers[row] = scores[set->verdict.output];
        columns[1].codes[row] = flagged ? run->codes[index] : HBK_MISSING_CODE;
        columns[2].numbers[row] = index == NO_RULE_FITS ? NAN : set->rules[index].precision;
        columns[3].numbers[row] = index == NO_RULE_FITS ? NAN : set->rules[index].coverage;
    }
    return HBK_OK;
}

/* An option that shapes rules asks for new ones. */
static bool uses_kept_rules(const hbk_inquiry *inquiry) {
    const hbk_explain_options *options = inquiry->options;
    return inquiry->rules.rules && !inquiry->background && !options->save && !options->class_name &&
           !options->weight && isnan(options->threshold) && isnan(options->precision) &&
           options->terms == HBK_UNSET && options->sample == HBK_UNSET;
}

static void report(const rule_run *run, bool kept) {
    const hbk_inquiry *inquiry = run->inquiry;
    const hbk_verdict verdict = inquiry->rules.verdict;
    hbk_result *result = inquiry->job->result;
    char flagged[sizeof(hbk_cell) * 2 + 20];
    if (inquiry->subject.outputs > 1)
        snprintf(flagged, sizeof flagged, "'%.100s' is the likeliest class",
                 inquiry->subject.model->classes[verdict.output]);
    else
        snprintf(flagged, sizeof flagged, "%s is at least %s", hbk_inquiry_quantity(inquiry).text,
                 hbk_readable(verdict.threshold).text);
    hbk_finding(result, "scale", HBK_NOTE, NULL,
                "a row is flagged, and gets a rule, where %s. Precision is the share of the rows "
                "meeting the rule that the model flags; coverage is the share of the flagged rows "
                "that meet it%s",
                flagged, kept ? ". The rules are those kept with the model" : "");
    if (run->unexplained)
        hbk_finding(result, "no_rule", inquiry->rules.count ? HBK_NOTE : HBK_WARNING, NULL,
                    "no rule fits %s of the %s flagged rows; more --terms or a lower --precision "
                    "would cover more",
                    hbk_readable((double)run->unexplained).text,
                    hbk_readable((double)run->flagged).text);
    hbk_detail(hbk_put_count(&result->root, "flagged", run->flagged));
    hbk_detail(hbk_put_count(&result->root, "unexplained", run->unexplained));
    if (kept || inquiry->rules.count == 0)
        hbk_summarise(result, "Gave a rule for %s of %s flagged rows.",
                      hbk_readable((double)(run->flagged - run->unexplained)).text,
                      hbk_readable((double)run->flagged).text);
}

hbk_status hbk_explain_by_rule(hbk_inquiry *inquiry, hbk_error *error) {
    rule_run run = {inquiry};
    for (size_t i = 0; i < HBK_COUNT(run.codes); i++)
        run.codes[i] = HBK_MISSING_CODE;
    const hbk_row_answers answers = {"explaining", rule_batch, &run, 1 << 16};
    const bool kept = uses_kept_rules(inquiry), streams = kept || inquiry->background;
    if (!kept && inquiry->output == HBK_LIKELIEST_CLASS)
        return HBK_FAIL(error, HBK_BAD_USAGE,
                        "of many classes, rules describe one; name it with --class");
    if (!streams)
        HBK_TRY(hbk_inquiry_read(inquiry, error));
    if (!kept)
        HBK_TRY(hbk_find_rules(inquiry, error));
    HBK_TRY(streams ? hbk_answer_rows(inquiry->job, inquiry->task, answers, error)
                    : hbk_answer_table(inquiry->job, inquiry->task->sink, &inquiry->data.inputs,
                                       &inquiry->data.extras, answers, error));
    report(&run, kept);
    return HBK_OK;
}
