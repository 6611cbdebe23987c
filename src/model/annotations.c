#include "model/annotations.h"

#include "table/canonical.h"

static bool is_listed(const hbk_condition *condition, double value) {
    bool listed = false;
    for (size_t i = 0; i < condition->count; i++)
        listed |= condition->values[i] == value;
    return listed;
}

static hbk_text level_of(const hbk_featurizer *featurizer, size_t feature, double code) {
    return hbk_dictionary_level(featurizer->inputs[featurizer->features[feature].input].levels,
                                (int32_t)code);
}

static bool condition_holds(const hbk_featurizer *featurizer, const hbk_condition *condition,
                            const hbk_table *features, size_t row) {
    const double value = hbk_feature_at(&features->columns[condition->feature], row);
    switch (condition->relation) {
    case HBK_AT_MOST:
        return value <= condition->values[0];
    case HBK_ABOVE:
        return value > condition->values[0];
    case HBK_AMONG:
        return is_listed(condition, value);
    case HBK_NOT_AMONG:
        return !is_listed(condition, value);
    case HBK_UNKNOWN:
        return isnan(value);
    default: {
        const double other = hbk_feature_at(&features->columns[condition->other], row);
        return !isnan(value) && !isnan(other) &&
               hbk_same_text(level_of(featurizer, condition->feature, value),
                             level_of(featurizer, condition->other, other)) ==
                   (condition->relation == HBK_SAME);
    }
    }
}

bool hbk_rule_holds(const hbk_featurizer *featurizer, const hbk_rule *rule,
                    const hbk_table *features, size_t row) {
    for (size_t i = 0; i < rule->count; i++)
        if (!condition_holds(featurizer, &rule->conditions[i], features, row))
            return false;
    return true;
}

static bool condition_is_sound(const hbk_featurizer *featurizer, const hbk_condition *condition) {
    if (condition->relation > HBK_DIFFERENT || condition->count > HBK_MOST_LISTED ||
        condition->feature >= featurizer->feature_count ||
        condition->other >= featurizer->feature_count)
        return false;
    const hbk_feature *feature = &featurizer->features[condition->feature];
    if (condition->relation >= HBK_SAME)
        return feature->kind == HBK_FEATURE_CATEGORY &&
               featurizer->features[condition->other].kind == HBK_FEATURE_CATEGORY;
    for (size_t i = 0; i < HBK_MOST_LISTED; i++) {
        const double value = condition->values[i];
        if (!isfinite(value) ||
            (feature->kind == HBK_FEATURE_CATEGORY && (value < 0 || value >= feature->level_count)))
            return false;
    }
    return true;
}

bool hbk_rule_is_sound(const hbk_featurizer *featurizer, const hbk_rule *rule) {
    bool sound = rule->count > 0 && rule->count <= HBK_MOST_CONDITIONS;
    for (size_t i = 0; sound && i < rule->count; i++)
        sound = condition_is_sound(featurizer, &rule->conditions[i]);
    return sound;
}
