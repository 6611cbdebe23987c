/* Limits here only keep sizes from overflowing. validate.c checks what the values mean. */
#include "model/sections.h"

#include "feature/vocabulary.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ && sizeof(size_t) == 8,
               "model files are used where they lie");
_Static_assert(sizeof(hbk_node) == 16 && sizeof(hbk_tree) == 16 && sizeof(hbk_term) == 20 &&
                   sizeof(hbk_step) == 16 && sizeof(hbk_factor) == 8 && sizeof(hbk_rule) == 264,
               "model files hold these structs as they are");

static void pass_task(hbk_archive *archive, hbk_model *model) {
    HBK_PASS(archive, model->task, HBK_REGRESSION);
    HBK_PASS(archive, model->predictor.link, HBK_LINK_EXP);
    HBK_PASS(archive, model->predictor.outputs, HBK_MOST_CLASSES);
    HBK_PASS_ARRAY(archive, model->predictor.base, model->predictor.outputs);
    hbk_pass_optional_text(archive, &model->label);
    HBK_PASS(archive, model->class_count, HBK_MOST_CLASSES);
    const char **classes = HBK_PASS_EACH(archive, model->classes, model->class_count);
    for (size_t k = 0; classes && k < model->class_count; k++)
        hbk_pass_text(archive, &classes[k]);
}

static void pass_vocabulary(hbk_archive *archive, hbk_input *input) {
    hbk_vocabulary *vocabulary = HBK_PASS_EACH(archive, input->vocabulary, 1);
    if (!vocabulary)
        return;
    HBK_PASS(archive, vocabulary->templates.chosen, (1 << HBK_TEMPLATES) - 1);
    HBK_PASS(archive, vocabulary->templates.affix, HBK_MOST_AFFIX);
    HBK_PASS(archive, vocabulary->outputs, HBK_MOST_TEXT_SCORES);
    HBK_PASS_ARRAY(archive, vocabulary->bias, vocabulary->outputs);
    hbk_pass_dictionary(archive, &vocabulary->terms);
    if (vocabulary->terms)
        HBK_PASS_ARRAY(archive, vocabulary->weights,
                       vocabulary->terms->count * vocabulary->outputs);
}

static void pass_feature(hbk_archive *archive, const hbk_input *input, hbk_feature *feature) {
    hbk_pass_text(archive, &feature->name);
    HBK_PASS(archive, feature->kind, HBK_FEATURE_TEXT_TERM);
    HBK_PASS(archive, feature->index, UINT32_MAX);
    HBK_PASS(archive, feature->level_count, HBK_MOST_LEVELS);
    if (input->levels &&
        (feature->kind == HBK_FEATURE_LEVEL_VALUE || feature->kind == HBK_FEATURE_LEVEL_SHARE))
        HBK_PASS_ARRAY(archive, feature->values, input->levels->count + 1);
}

static void pass_featurizer(hbk_archive *archive, hbk_model *model) {
    hbk_featurizer *featurizer = &model->featurizer;
    HBK_PASS(archive, featurizer->by_position, 1);
    HBK_PASS(archive, featurizer->input_count, HBK_MOST_FEATURES);
    HBK_PASS(archive, featurizer->feature_count, HBK_MOST_FEATURES);
    hbk_input *inputs = HBK_PASS_EACH(archive, featurizer->inputs, featurizer->input_count);
    hbk_feature *features = HBK_PASS_EACH(archive, featurizer->features, featurizer->feature_count);
    size_t next = 0;
    for (size_t i = 0; inputs && features && i < featurizer->input_count; i++) {
        hbk_input *input = &inputs[i];
        hbk_pass_text(archive, &input->name);
        HBK_PASS(archive, input->type, HBK_TIME);
        if (input->type == HBK_CATEGORY)
            hbk_pass_dictionary(archive, &input->levels);
        if (input->type == HBK_TEXT)
            pass_vocabulary(archive, input);
        HBK_PASS(archive, input->feature_count, featurizer->feature_count - next);
        for (input->first_feature = next; next < input->first_feature + input->feature_count;
             next++) {
            features[next].input = (uint32_t)i;
            pass_feature(archive, input, &features[next]);
        }
    }
    featurizer->feature_count = next;
}

static bool has_trees(const hbk_model *model) {
    return model->predictor.trees.count;
}

static void pass_trees(hbk_archive *archive, hbk_model *model) {
    hbk_trees *trees = &model->predictor.trees;
    HBK_PASS(archive, trees->count, UINT32_MAX);
    HBK_PASS(archive, trees->node_count, UINT32_MAX);
    HBK_PASS(archive, trees->set_words, UINT32_MAX);
    HBK_PASS(archive, trees->leaf_value_count, INT64_MAX);
    HBK_PASS(archive, trees->leaf_width, HBK_MOST_CLASSES);
    HBK_PASS_ARRAY(archive, trees->trees, trees->count);
    HBK_PASS_ARRAY(archive, trees->nodes, trees->node_count);
    HBK_PASS_ARRAY(archive, trees->covers, trees->node_count);
    HBK_PASS_ARRAY(archive, trees->sets, trees->set_words);
    HBK_PASS_ARRAY(archive, trees->leaf_values, trees->leaf_value_count);
}

static bool has_linear(const hbk_model *model) {
    return model->predictor.linear.term_count;
}

static void pass_linear(hbk_archive *archive, hbk_model *model) {
    hbk_linear_part *linear = &model->predictor.linear;
    linear->outputs = model->predictor.outputs;
    HBK_PASS(archive, linear->term_count, UINT32_MAX);
    HBK_PASS(archive, linear->step_count, UINT32_MAX);
    HBK_PASS(archive, linear->factor_count, UINT32_MAX);
    HBK_PASS(archive, linear->slot_count, UINT32_MAX);
    HBK_PASS_ARRAY(archive, linear->terms, linear->term_count);
    HBK_PASS_ARRAY(archive, linear->steps, linear->step_count);
    HBK_PASS_ARRAY(archive, linear->factors, linear->factor_count);
    HBK_PASS_ARRAY(archive, linear->weights, linear->slot_count * linear->outputs);
    HBK_PASS_ARRAY(archive, linear->means, linear->term_count * linear->outputs);
}

static bool has_calibration(const hbk_model *model) {
    return model->calibration.shifts;
}

static void pass_calibration(hbk_archive *archive, hbk_model *model) {
    hbk_pass_number(archive, &model->calibration.slope);
    HBK_PASS_ARRAY(archive, model->calibration.shifts, model->predictor.outputs);
}

static bool has_forecast(const hbk_model *model) {
    return model->forecast.horizon;
}

static void pass_forecast(hbk_archive *archive, hbk_model *model) {
    HBK_PASS(archive, model->forecast.horizon, HBK_MOST_HORIZON);
    hbk_pass_text(archive, &model->forecast.label);
    hbk_pass_text(archive, &model->forecast.time);
    hbk_pass_optional_text(archive, &model->forecast.series);
}

static bool has_profile(const hbk_model *model) {
    return model->profile.inputs;
}

static void pass_profile(hbk_archive *archive, hbk_model *model) {
    hbk_profile *profile = &model->profile;
    HBK_PASS(archive, profile->rows, INT64_MAX);
    HBK_PASS(archive, profile->fingerprint_count, UINT32_MAX);
    HBK_PASS_ARRAY(archive, profile->fingerprint, profile->fingerprint_count);
    hbk_input_profile *each =
        HBK_PASS_EACH(archive, profile->inputs, model->featurizer.input_count);
    for (size_t i = 0; each && i < model->featurizer.input_count; i++) {
        const hbk_input *input = &model->featurizer.inputs[i];
        hbk_pass_number(archive, &each[i].missing);
        if (input->levels)
            HBK_PASS_ARRAY(archive, each[i].shares, input->levels->count);
        for (size_t q = 0; q < HBK_PROFILE_QUANTILES; q++)
            if (input->type == HBK_NUMBER || input->type == HBK_TIME)
                hbk_pass_number(archive, &each[i].quantiles[q]);
            else
                each[i].quantiles[q] = NAN;
    }
}

static bool has_ranks(const hbk_model *model) {
    return model->profile.inputs && model->profile.effective_rows > 0;
}

static void pass_ranks(hbk_archive *archive, hbk_model *model) {
    /* `pass_profile` came first, and left a copy that may be changed. */
    hbk_input_profile *each = (hbk_input_profile *)model->profile.inputs;
    hbk_pass_number(archive, &model->profile.effective_rows);
    for (size_t i = 0; each && i < model->featurizer.input_count; i++) {
        const hbk_type type = model->featurizer.inputs[i].type;
        for (size_t q = 0; type == HBK_NUMBER && q < HBK_PROFILE_QUANTILES; q++) {
            hbk_pass_number(archive, &each[i].below[q]);
            hbk_pass_number(archive, &each[i].at_most[q]);
        }
    }
}

static void pass_history(hbk_archive *archive, hbk_model *model) {
    hbk_featurizer *featurizer = &model->featurizer;
    hbk_pass_text(archive, &model->learner);
    hbk_pass_optional_text(archive, &model->source);
    if (hbk_pass_integer(archive, model->importance != NULL, 1))
        HBK_PASS_ARRAY(archive, model->importance, featurizer->feature_count);

    HBK_PASS(archive, featurizer->left_out_count, UINT32_MAX);
    hbk_left_out *left = HBK_PASS_EACH(archive, featurizer->left_out, featurizer->left_out_count);
    for (size_t i = 0; left && i < featurizer->left_out_count; i++) {
        hbk_pass_text(archive, &left[i].name);
        HBK_PASS(archive, left[i].identifier, 1);
    }

    HBK_PASS(archive, model->note_count, UINT32_MAX);
    hbk_training_note *notes = HBK_PASS_EACH(archive, model->notes, model->note_count);
    for (size_t i = 0; notes && i < model->note_count; i++) {
        hbk_pass_text(archive, &notes[i].name);
        hbk_pass_optional_text(archive, &notes[i].text);
        hbk_pass_number(archive, &notes[i].number);
    }
}

static bool has_rules(const hbk_model *model) {
    return model->rules.rules;
}

static void pass_rules(hbk_archive *archive, hbk_model *model) {
    hbk_rule_set *set = &model->rules;
    hbk_pass_number(archive, &set->verdict.threshold);
    HBK_PASS(archive, set->verdict.output, HBK_MAX(model->predictor.outputs, 1) - 1);
    HBK_PASS(archive, set->count, HBK_MOST_RULES);
    HBK_PASS_ARRAY(archive, set->rules, set->count);
}

static bool has_wording(const hbk_model *model) {
    return model->wording.columns;
}

static void pass_wording(hbk_archive *archive, hbk_model *model) {
    hbk_wording *wording = &model->wording;
    const size_t inputs = model->featurizer.input_count;
    hbk_column_words *columns = HBK_PASS_EACH(archive, wording->columns, inputs);
    for (size_t i = 0; columns && i < inputs; i++) {
        hbk_pass_optional_text(archive, &columns[i].name);
        hbk_pass_optional_text(archive, &columns[i].code);
        hbk_pass_optional_text(archive, &columns[i].sentence);
        HBK_PASS(archive, columns[i].hidden, 1);
        HBK_PASS(archive, columns[i].fixed, 1);
    }
    HBK_PASS(archive, wording->phrase_count, UINT32_MAX);
    hbk_value_words *phrases = HBK_PASS_EACH(archive, wording->phrases, wording->phrase_count);
    for (size_t i = 0; phrases && i < wording->phrase_count; i++) {
        HBK_PASS(archive, phrases[i].input, inputs);
        hbk_pass_text(archive, &phrases[i].value);
        hbk_pass_text(archive, &phrases[i].sentence);
    }
}

const hbk_section hbk_sections[] = {
    {"TASK", true, NULL, pass_task},
    {"FEAT", true, NULL, pass_featurizer},
    {"TREE", true, has_trees, pass_trees},
    {"LINE", true, has_linear, pass_linear},
    {"CALI", true, has_calibration, pass_calibration},
    {"CAST", true, has_forecast, pass_forecast},
    {"PROF", false, has_profile, pass_profile},
    {"RANK", false, has_ranks, pass_ranks},
    {"HIST", false, NULL, pass_history},
    {"RULE", false, has_rules, pass_rules},
    {"WORD", false, has_wording, pass_wording},
    {""},
};
