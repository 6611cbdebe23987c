#include "model/model.h"

#include "base/sort.h"
#include "feature/vocabulary.h"
#include "model/coefficients.h"
#include "report/cell.h"

#include <stdio.h>
#include <time.h>

enum {
    MOST_INPUTS_SHOWN = 40,
    MOST_TERMS_SHOWN = 20
};

static void summarise(const hbk_model *model, hbk_result *result) {
    const char *label = model->label ? model->label : "the label", *quote = model->label ? "'" : "";
    const size_t inputs = model->featurizer.input_count, steps = model->forecast.horizon;
    char what[512];
    if (steps)
        snprintf(what, sizeof what, "forecasts '%s' %zu step%s ahead", model->forecast.label, steps,
                 steps == 1 ? "" : "s");
    else if (model->task == HBK_BINARY)
        snprintf(what, sizeof what, "scores the chance that %s%s%s is '%s' and not '%s'", quote,
                 label, quote, model->classes[1], model->classes[0]);
    else if (model->task == HBK_MULTICLASS)
        snprintf(what, sizeof what, "sorts %s%s%s into %zu classes", quote, label, quote,
                 model->class_count);
    else
        snprintf(what, sizeof what, "predicts the value of %s%s%s", quote, label, quote);
    hbk_summarise(result, "This model %s, from %zu column%s.", what, inputs,
                  inputs == 1 ? "" : "s");
}

static void put_facts(const hbk_model *model, hbk_value *root) {
    static const char *const links[] = {"identity", "logistic", "softmax", "exp"};
    hbk_detail(hbk_put_text(root, "kind", "model"));
    hbk_put_text(root, "task", hbk_task_name(model->task));
    hbk_put_text(root, "learner", model->learner);
    hbk_detail(hbk_put_text(root, "label", model->label));
    hbk_value *classes = hbk_put_array(root, "classes");
    for (size_t k = 0; k < model->class_count; k++)
        hbk_put_text(classes, NULL, model->classes[k]);
    if (model->task != HBK_MULTICLASS)
        hbk_detail(classes);
    if (model->task == HBK_BINARY)
        hbk_detail(hbk_put_text(root, "positive", model->classes[1]));
    if (model->source)
        hbk_caption(hbk_put_text(root, "source", model->source), "imported from");
    if (model->profile.inputs)
        hbk_caption(hbk_put_count(root, "rows", model->profile.rows), "training rows");
    hbk_detail(hbk_put_text(root, "link", links[model->predictor.link]));
    if (model->task != HBK_REGRESSION)
        hbk_put_flag(root, "calibrated", model->calibration.shifts);

    const hbk_trees *trees = &model->predictor.trees;
    size_t depth = 0;
    for (size_t t = 0; t < trees->count; t++)
        depth = HBK_MAX(depth, trees->trees[t].depth);
    if (trees->count) {
        hbk_put_count(root, "trees", trees->count);
        hbk_put_count(root, "nodes", trees->node_count);
        hbk_caption(hbk_put_count(root, "depth", depth), "greatest depth");
    }
    hbk_put_count(root, "bytes", model->file.length);
}

static void put_history(const hbk_model *model, hbk_value *root) {
    if (model->forecast.horizon) {
        hbk_value *forecast = hbk_caption(hbk_put_object(root, "forecast"), "Forecast");
        hbk_put_count(forecast, "horizon", model->forecast.horizon);
        hbk_put_text(forecast, "time", model->forecast.time);
        hbk_put_text(forecast, "series", model->forecast.series);
    }
    hbk_value *notes = model->note_count ? hbk_put_object(root, "training") : NULL;
    hbk_caption(notes, "Training");
    for (const hbk_training_note *note = model->notes; note < model->notes + model->note_count;
         note++)
        if (note->text)
            hbk_put_text(notes, note->name, note->text);
        else
            hbk_put_number(notes, note->name, note->number);
}

static hbk_cell quantile_cell(const hbk_input *input, double value) {
    if (input->type != HBK_TIME || !(fabs(value) < 1e13))
        return hbk_readable(value);
    hbk_cell cell = {""};
    struct tm parts;
    strftime(cell.text, sizeof cell.text, "%Y-%m-%d", gmtime_r(&(time_t){(time_t)value}, &parts));
    return cell;
}

/* What the column held in training: a phrase for people, and the figures for programs. */
static void put_values(const hbk_input *input, const hbk_input_profile *profile, hbk_value *entry) {
    char phrase[2 * sizeof(hbk_cell) + 8] = "";
    if (input->levels) {
        snprintf(phrase, sizeof phrase, "%s levels",
                 hbk_readable((double)input->levels->count).text);
        hbk_value *levels = hbk_detail(hbk_put_array(entry, "levels"));
        for (size_t code = 0; code < input->levels->count; code++)
            hbk_put_text(levels, NULL, hbk_dictionary_level(input->levels, (int32_t)code).bytes);
    } else if (input->vocabulary) {
        snprintf(phrase, sizeof phrase, "%s terms",
                 hbk_readable((double)input->vocabulary->terms->count).text);
    } else if (profile) {
        snprintf(phrase, sizeof phrase, "%s to %s",
                 quantile_cell(input, profile->quantiles[0]).text,
                 quantile_cell(input, profile->quantiles[HBK_PROFILE_QUANTILES - 1]).text);
        hbk_value *quantiles = hbk_detail(hbk_put_array(entry, "quantiles"));
        for (size_t q = 0; q < HBK_PROFILE_QUANTILES; q++)
            hbk_put_number(quantiles, NULL, profile->quantiles[q]);
    }
    if (profile)
        hbk_caption(hbk_put_number(entry, "missing", profile->missing), "share missing");
    if (phrase[0])
        hbk_put_text(entry, "values", phrase);
}

static hbk_status put_inputs(const hbk_model *model, hbk_value *root, hbk_error *error) {
    const hbk_featurizer *featurizer = &model->featurizer;
    const size_t count = featurizer->input_count;
    double *negated;
    uint32_t *order;
    HBK_TRY(HBK_NEW(&root->owner->arena, negated, count, error));
    HBK_TRY(HBK_NEW(&root->owner->arena, order, count, error));
    for (size_t f = 0; model->importance && f < featurizer->feature_count; f++)
        negated[featurizer->features[f].input] -= model->importance[f];
    HBK_TRY(hbk_order_by(negated, count, order, error));

    hbk_value *list = hbk_put_array(root, "inputs");
    hbk_caption(list, "Columns%s%s", model->importance ? ", the most important first" : "",
                count > MOST_INPUTS_SHOWN ? " (--json has them all)" : "");
    for (size_t rank = 0; rank < count; rank++) {
        const size_t i = order[rank];
        const hbk_input *input = &featurizer->inputs[i];
        hbk_value *entry = hbk_put_object(list, NULL);
        hbk_put_text(entry, "name", input->name);
        hbk_detail(hbk_put_count(entry, "position", i));
        hbk_put_text(entry, "type", hbk_type_name(input->type));
        if (model->importance)
            hbk_put_number(entry, "importance", 0 - negated[i]);
        put_values(input, model->profile.inputs ? &model->profile.inputs[i] : NULL, entry);
        if (rank >= MOST_INPUTS_SHOWN)
            hbk_detail(entry);
    }
    return HBK_OK;
}

static void put_features(const hbk_model *model, hbk_value *root) {
    const hbk_featurizer *featurizer = &model->featurizer;
    hbk_value *list = hbk_detail(hbk_put_array(root, "features"));
    for (size_t f = 0; f < featurizer->feature_count; f++) {
        hbk_value *entry = hbk_put_object(list, NULL);
        hbk_put_text(entry, "name", featurizer->features[f].name);
        hbk_put_text(entry, "input", featurizer->inputs[featurizer->features[f].input].name);
        hbk_put_number(entry, "importance", model->importance ? model->importance[f] : NAN);
    }
}

/* A vocabulary starts with the terms that move its score the most. */
static void put_terms(const hbk_model *model, hbk_value *root) {
    hbk_value *list = NULL;
    for (size_t i = 0; i < model->featurizer.input_count; i++) {
        const hbk_input *input = &model->featurizer.inputs[i];
        const hbk_vocabulary *vocabulary = input->vocabulary;
        if (!vocabulary || vocabulary->outputs != model->predictor.outputs)
            continue;
        for (size_t code = 0; code < HBK_MIN(vocabulary->terms->count, MOST_TERMS_SHOWN); code++) {
            const hbk_text term = hbk_dictionary_level(vocabulary->terms, (int32_t)code);
            const float *weights = vocabulary->weights + code * vocabulary->outputs;
            size_t best = 0;
            for (size_t k = 1; k < vocabulary->outputs; k++)
                best = weights[k] > weights[best] ? k : best;
            list =
                list ? list : hbk_caption(hbk_put_array(root, "terms"), "The most telling terms");
            hbk_value *entry = hbk_put_object(list, NULL);
            hbk_put_text(entry, "column", input->name);
            hbk_put_text(entry, "template", hbk_template_phrase(hbk_term_template(term)));
            hbk_put_text(entry, "term", term.bytes + 1);
            hbk_put_number(entry, "weight", weights[best]);
            if (model->task == HBK_BINARY)
                best = weights[0] > 0;
            if (model->class_count)
                hbk_put_text(entry, "suggests", model->classes[best]);
        }
    }
}

hbk_status hbk_model_describe(const hbk_model *model, hbk_result *result, hbk_error *error) {
    hbk_value *root = &result->root;
    summarise(model, result);
    put_facts(model, root);
    put_history(model, root);
    HBK_TRY(put_inputs(model, root, error));
    put_features(model, root);
    put_terms(model, root);
    hbk_report_left_out(&model->featurizer, result);
    /* Beside trees, coefficients would tell only part of a feature's effect. */
    return model->predictor.trees.count ? HBK_OK : hbk_put_coefficients(model, root, error);
}
