#include "drift/losses.h"

#include "audit/thin.h"
#include "drift/words.h"
#include "learn/mean_loss.h"
#include "learn/recipe.h"
#include "score/score.h"
#include "stats/key_index.h"

enum {
    LEAST_LABELS = 60, /* on each side */
    MOST_TRAINING_ROWS = 20000
};

static bool holds_probabilities(const hbk_study_side *side) {
    for (size_t row = 0; row < side->table.rows; row++)
        if (side->scores[row] < 0 || side->scores[row] > 1)
            return false;
    return true;
}

/* A model's loss on its own training rows is too low, and would pass for concept drift. */
static hbk_scorer_kind choose_scorer(const hbk_study *study, const hbk_losses *losses) {
    const hbk_study_side *earlier = losses->earlier.side, *later = losses->later.side;
    const hbk_model_task task = losses->classes->task;
    if (!earlier->answers || !later->answers || earlier->trained_on || later->trained_on)
        return HBK_STAND_IN;
    if (!study->options->score)
        return study->model->profile.fingerprint_count ? HBK_OWN_SCORES : HBK_STAND_IN;
    if (task == HBK_BINARY && !(holds_probabilities(earlier) && holds_probabilities(later)))
        return HBK_CALIBRATED_SCORES;
    return task == HBK_MULTICLASS ? HBK_STAND_IN : HBK_OWN_SCORES;
}

static hbk_status start_judging(const hbk_losses *losses, hbk_arena *arena, hbk_judged *judged,
                                hbk_error *error) {
    const hbk_study_side *side = judged->side;
    HBK_TRY(HBK_NEW_UNSET(arena, judged->weights, side->table.rows, error));
    for (size_t row = 0; row < side->table.rows; row++)
        judged->weights[row] = losses->scorer != HBK_STAND_IN && isnan(side->scores[row])
                                   ? 0
                                   : side->outcomes.weights[row];
    judged->answers = side->answers;
    judged->ranks = side->scores;
    return HBK_OK;
}

static hbk_status find_features(const hbk_losses *losses, const hbk_shifts *shifts,
                                const hbk_study_side *side, hbk_arena *arena, hbk_table *features,
                                hbk_error *error) {
    if (losses->scorer == HBK_STAND_IN)
        return hbk_shifts_usable(shifts, side, arena, features, error);
    *features = (hbk_table){side->table.rows, 1};
    HBK_TRY(HBK_NEW(arena, features->columns, 1, error));
    *features->columns = (hbk_column){"score", HBK_NUMBER, side->scores};
    return HBK_OK;
}

/* Half of the groups in the reference, or in the first third of the periods. */
static hbk_status set_aside(const hbk_study *study, const hbk_losses *losses, hbk_thinned *taken,
                            hbk_error *error) {
    const hbk_judged *earlier = &losses->earlier;
    const hbk_study_side *side = earlier->side;
    const size_t last = losses->within ? (study->period_count + 2) / 3 : 0;
    double *offered;
    HBK_TRY(HBK_NEW(study->job->arena, offered, side->table.rows, error));
    for (size_t row = 0; row < side->table.rows; row++) {
        const uint64_t unit = side->groups && side->groups[row] ? side->groups[row] : row;
        if (hbk_segment_at(study, side, row) <= last &&
            hbk_scramble(unit + hbk_scramble(study->job->seed + 1)) & 1)
            offered[row] = earlier->weights[row];
    }
    HBK_TRY(hbk_thin(study->job, "stand-in", offered, side->table.rows, MOST_TRAINING_ROWS, taken,
                     error));
    /* Leaving out only the rows that were taken would leave too few of the heavy ones. */
    for (size_t row = 0; row < side->table.rows; row++)
        earlier->weights[row] -= offered[row];
    hbk_arena_release(study->job->arena, offered);
    return HBK_OK;
}

static hbk_status fit_stand_in(const hbk_study *study, const hbk_shifts *shifts, hbk_losses *losses,
                               hbk_error *error) {
    hbk_arena *arena = study->job->arena;
    const hbk_study_side *side = losses->earlier.side;
    hbk_thinned taken;
    hbk_table features, training;
    hbk_fitted *fitted;
    double *targets;
    HBK_TRY(set_aside(study, losses, &taken, error));
    if (taken.count < LEAST_LABELS / 3)
        return HBK_FAIL(error, HBK_BAD_DATA, "too few of the earlier rows have a label");
    HBK_TRY(find_features(losses, shifts, side, arena, &features, error));
    HBK_TRY(hbk_table_take(&features, taken.rows, taken.count, arena, &training, error));
    HBK_TRY(HBK_NEW_UNSET(arena, targets, taken.count, error));
    HBK_TRY(HBK_NEW(arena, fitted, 1, error));
    for (size_t i = 0; i < taken.count; i++)
        targets[i] = side->outcomes.targets[taken.rows[i]];

    hbk_learner learner = hbk_learner_of(HBK_LEARNER_BOOST);
    hbk_feature_options options;
    hbk_learner_suggest(&learner, "max_depth", taken.count < 2000 ? 2 : 4);
    hbk_learner_suggest(&learner, "trees", 60);
    hbk_learner_suggest(&learner, "learning_rate", 0.15);
    hbk_options_reset(hbk_feature_options_declared, &options);
    const hbk_recipe recipe = hbk_recipe_of(&learner, &options);
    const hbk_dataset data = {&training, targets, taken.weights, losses->classes->task,
                              losses->classes->count};
    HBK_TRY(hbk_recipe_fit(study->job, &recipe, &data, fitted, error));
    losses->stand_in = &fitted->draft;
    return HBK_OK;
}

static hbk_status judge(const hbk_job *job, const hbk_shifts *shifts, hbk_losses *losses,
                        hbk_judged *judged, hbk_error *error) {
    const hbk_study_side *side = judged->side;
    const hbk_truth truth = {
        side->table.rows,       hbk_task_outputs(losses->classes->task, losses->classes->count),
        side->outcomes.targets, judged->weights,
        losses->classes->task,  HBK_LOSS_ABSOLUTE};
    if (losses->stand_in) {
        hbk_table features, inputs;
        double *answers;
        HBK_TRY(find_features(losses, shifts, side, job->arena, &features, error));
        HBK_TRY(hbk_featurizer_bind(&losses->stand_in->featurizer, &features, job->arena, &inputs,
                                    error));
        HBK_TRY(HBK_NEW_UNSET(job->arena, answers, truth.rows * truth.outputs, error));
        HBK_TRY(hbk_score_inputs(job->context, losses->stand_in, &inputs, HBK_SCALE_SCORE, answers,
                                 error));
        judged->answers = answers;
        judged->ranks = losses->scorer == HBK_STAND_IN ? answers : side->scores;
    }
    HBK_TRY(HBK_NEW(job->arena, judged->losses, truth.rows, error));
    for (size_t row = 0; row < truth.rows; row++)
        if (judged->weights[row] > 0)
            judged->losses[row] = hbk_row_loss(&truth, row, judged->answers + row * truth.outputs);
    losses->name = hbk_truth_loss_name(&truth);
    return HBK_OK;
}

static hbk_status find(const hbk_study *study, const hbk_shifts *shifts, hbk_losses *losses,
                       hbk_error *error) {
    const hbk_job *job = study->job;
    losses->classes = &losses->earlier.side->outcomes.classes;
    losses->scorer = choose_scorer(study, losses);
    hbk_judged *parts[] = {&losses->earlier, &losses->later};
    const size_t count = losses->within ? 1 : 2;
    for (size_t i = 0; i < count; i++) {
        HBK_TRY(start_judging(losses, job->arena, parts[i], error));
        if (hbk_count_weighted(parts[i]->weights, parts[i]->side->table.rows) * count <
            2 * LEAST_LABELS)
            return HBK_FAIL(error, HBK_BAD_DATA, "it needs %d labelled rows on each side",
                            LEAST_LABELS);
    }
    if (losses->scorer != HBK_OWN_SCORES)
        HBK_TRY(fit_stand_in(study, shifts, losses, error));
    for (size_t i = 0; i < count; i++)
        HBK_TRY(judge(job, shifts, losses, parts[i], error));
    if (losses->within)
        losses->later = losses->earlier;
    losses->known = true;
    return HBK_OK;
}

hbk_status hbk_losses_find(const hbk_study *study, const hbk_shifts *shifts, hbk_losses *losses,
                           hbk_error *error) {
    const bool within = !study->reference.label;
    *losses = (hbk_losses){.within = within,
                           .earlier.side = within ? &study->data : &study->reference,
                           .later.side = &study->data};
    const char *obstacle = NULL;
    const hbk_cell new_class = hbk_phrase("the data have the label '%.60s', which the reference "
                                          "lacks; --positive sets one label against all others",
                                          study->data.new_class ? study->data.new_class : "");
    if (study->data.new_class)
        obstacle = new_class.text;
    else if (!study->data.label)
        obstacle = "the data have no labels yet";
    else if (within && study->period_count == 1)
        obstacle = study->profile ? "a model keeps no labels; give a table as the reference"
                                  : "the reference has no labels; see --reference-label";
    if (!obstacle) {
        const hbk_status status = find(study, shifts, losses, error);
        if (status != HBK_BAD_DATA)
            return status;
        obstacle = error->message;
    }
    if (study->options->roles.label || study->reference.label)
        hbk_finding(study->job->result, "concept_unchecked", HBK_NOTE, NULL,
                    "Concept drift was not looked for: %s.", obstacle);
    return HBK_OK;
}
