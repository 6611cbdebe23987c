#include "drift/concept.h"

#include "drift/words.h"

/* Tolerances beyond which a change is serious. */
#define SERIOUS 4

typedef struct verdict {
    const hbk_study *study;
    const hbk_losses *losses;
    const hbk_concept *found;
    bool binary;
    hbk_cell when, label, loss; /* such as " from 2024-03-01 on", and the names of the figures */
} verdict;

/* 1 or -1 if the whole interval is more than `times` tolerances above or below 0; else 0. */
static int beyond(const verdict *told, const hbk_change *change, hbk_estimate part, double times) {
    const double least = times * told->study->options->tolerance * change->unit;
    return (part.low > least) - (part.high < -least);
}

static hbk_cell course_of(const hbk_change *change, bool percent) {
    hbk_cell (*const write)(double) = percent ? hbk_percent : hbk_readable;
    return hbk_phrase("%s from %s to %s", change->after > change->before ? "rose" : "fell",
                      write(change->before).text, write(change->after).text);
}

static hbk_cell ranking_of(const verdict *told) {
    const hbk_change *auc = &told->found->auc;
    if (isnan(auc->before))
        return (hbk_cell){""};
    const int moved = beyond(told, auc, auc->total, 1);
    const bool held = auc->total.low > -2 * told->study->options->tolerance * auc->unit;
    return hbk_phrase(" The %s %s (AUC %.3f, then %.3f).",
                      told->losses->scorer == HBK_STAND_IN ? "stand-in" : "model",
                      moved < 0   ? "ranks rows worse than it did"
                      : moved > 0 ? "ranks rows better than it did"
                      : held      ? "ranks rows about as well as it did"
                                  : "may or may not rank rows as well as it did",
                      auc->before, auc->after);
}

static void report_drift(const verdict *told, bool by_label) {
    const hbk_concept *found = told->found;
    const hbk_change *change = by_label ? &found->label : &found->loss;
    const bool percent = by_label && told->binary;
    const bool serious = beyond(told, &found->loss, found->loss.rest, SERIOUS) > 0;
    const bool only_rate = by_label && !isnan(found->auc.before) &&
                           beyond(told, &found->auc, found->auc.total, 1) >= 0;
    hbk_finding(told->study->job->result, "concept_drift", serious ? HBK_SERIOUS : HBK_WARNING,
                told->study->data.label,
                "The same inputs have other outcomes%s. The %s %s; changed inputs explain %s, and "
                "the rest is %s.%s %s",
                told->when.text, by_label ? told->label.text : told->loss.text,
                course_of(change, percent).text, hbk_signed_estimate(change->inputs, percent).text,
                hbk_signed_estimate(change->rest, percent).text, ranking_of(told).text,
                only_rate ? "Recalibrate or move the threshold, and retrain when there are labels "
                            "enough."
                          : "Retrain on recent rows, and check that the label means what it did.");
    hbk_summarise(told->study->job->result, "Concept drift: the same inputs have other outcomes%s.",
                  told->when.text);
    hbk_make_headline(told->study->job->result);
}

static void report_no_drift(const verdict *told) {
    hbk_result *result = told->study->job->result;
    const hbk_change *loss = &told->found->loss, *label = &told->found->label;
    const bool worse = beyond(told, loss, loss->total, 1) > 0, split = !isnan(loss->rest.estimate);
    if (worse && beyond(told, loss, loss->inputs, 1) > 0)
        hbk_finding(result, "covariate_shift", HBK_WARNING, NULL,
                    "The %s %s%s, and changed inputs explain %s: there are more rows of the kinds "
                    "that are hard to predict. More training rows of those kinds may help.",
                    told->loss.text, course_of(loss, false).text, told->when.text,
                    hbk_signed_estimate(loss->inputs, false).text);
    else if (worse)
        hbk_finding(result, "loss_change", HBK_WARNING, NULL, "The %s %s%s, by %s. %s",
                    told->loss.text, course_of(loss, false).text, told->when.text,
                    hbk_signed_estimate(loss->total, false).text,
                    split ? "Whether the inputs or their outcomes changed is not yet clear; look "
                            "again with more labels."
                          : "The later rows are too unlike the earlier ones to say why; mend or "
                            "--ignore the columns that moved most, and look again.");
    if (beyond(told, label, label->total, 1))
        hbk_finding(
            result, "label_shift", HBK_NOTE, told->study->data.label, "The %s %s%s, by %s%s.%s",
            told->label.text, course_of(label, told->binary).text, told->when.text,
            hbk_signed_estimate(label->total, told->binary).text,
            beyond(told, label, label->inputs, 1) ? ", as the changed inputs would have it" : "",
            ranking_of(told).text);
    hbk_summarise(result, "%s",
                  split ? "No concept drift was found."
                        : "Concept drift cannot be judged: the later rows are too unlike the "
                          "earlier ones.");
}

static void put_change(hbk_value *outcomes, const char *key, const char *name,
                       const hbk_change *change) {
    if (isnan(change->before))
        return;
    hbk_value *row = hbk_caption(hbk_put_object(outcomes, key), "%s", name);
    hbk_put_number(row, "before", change->before);
    hbk_put_number(row, "after", change->after);
    hbk_put_estimate(row, "change", change->total);
    if (strcmp(key, "auc") == 0)
        return;
    hbk_caption(hbk_put_estimate(row, "inputs", change->inputs), "from the inputs");
    hbk_caption(hbk_put_estimate(row, "rest", change->rest), "the rest");
}

static void put_outcomes(const verdict *told) {
    static const char *const scorers[] = {"own", "calibrated", "stand-in"};
    const hbk_concept *found = told->found;
    const hbk_study *study = told->study;
    hbk_value *outcomes = hbk_put_object(&study->job->result->root, "outcomes");
    hbk_caption(outcomes, "Outcomes, before and after%s%s", found->since ? " " : "",
                found->since ? study->period_names[found->since] : "");
    hbk_detail(hbk_put_text(outcomes, "scores", scorers[told->losses->scorer]));
    hbk_detail(
        hbk_put_text(outcomes, "since", found->since ? study->period_names[found->since] : NULL));
    put_change(outcomes, "label", told->label.text, &found->label);
    put_change(outcomes, "loss", told->loss.text, &found->loss);
    put_change(outcomes, "auc", "AUC", &found->auc);
}

static void explain_stand_in(const verdict *told) {
    const hbk_study *study = told->study;
    if (told->losses->scorer != HBK_STAND_IN || !(study->model || study->options->score))
        return;
    hbk_finding(study->job->result, "stand_in", HBK_NOTE, NULL,
                "The loss and the AUC are those of a small model fitted here, since %s. To judge "
                "your own, give --score a column of held-out scores that both tables have.",
                !study->options->score ? "yours may have been trained on some of these rows"
                : told->losses->classes->task == HBK_MULTICLASS
                    ? "one score cannot stand for many classes"
                    : "one table has no scores");
}

void hbk_concept_report(const hbk_study *study, const hbk_losses *losses,
                        const hbk_concept *found) {
    if (!found->segments) {
        hbk_finding(study->job->result, "concept_unchecked", HBK_NOTE, NULL,
                    "Concept drift was not looked for: too few periods have labels.");
        return;
    }
    const bool binary = losses->classes->task == HBK_BINARY;
    const verdict told = {
        study,
        losses,
        found,
        binary,
        found->since ? hbk_phrase(" from %s on", study->period_names[found->since])
                     : (hbk_cell){""},
        binary ? hbk_phrase("rate of %.60s = %.60s", study->data.label, losses->classes->names[1])
               : hbk_phrase("mean of %.60s", study->data.label),
        hbk_phrase("%s%s", losses->scorer == HBK_STAND_IN ? "stand-in's " : "", losses->name)};
    put_outcomes(&told);
    const bool by_label = beyond(&told, &found->label, found->label.rest, 1);
    if (by_label || beyond(&told, &found->loss, found->loss.rest, 1))
        report_drift(&told, by_label);
    else
        report_no_drift(&told);
    explain_stand_in(&told);
}
