#include "explain/explainer.h"
#include "learn/forest.h"
#include "learn/linear.h"
#include "model/file.h"
#include "score/score.h"
#include "support/check.h"
#include "support/job.h"
#include "support/mixed.h"

#include <xxhash.h>

enum {
    ROWS = 48,
    CHECKSUM_AT = 8,
    VERSION_AT = 16,
    LENGTH_AT = 24
};

typedef struct specimen {
    hbk_job job;
    hbk_dataset raw;
    hbk_model draft, *model;
    char *bytes; /* with room for one more section */
    size_t length;
} specimen;

static hbk_predictor grow_trees(const hbk_job *job, const hbk_dataset *data, hbk_predictor like) {
    hbk_error error;
    hbk_forest_options options = {0};
    hbk_forest forest;
    hbk_options_reset(hbk_forest_options_declared, &options);
    options.trees = 3;
    options.max_depth = 3;
    assert_ok(hbk_grow_forest(job, data, &options, &forest, &error));
    return (hbk_predictor){like.outputs, like.link, like.base, forest.trees};
}

/* A small model with something in every section but the forecast's. */
static void make_specimen(specimen *made, hbk_model_task task) {
    static const char *const classes[] = {"a", "b", "c"};
    static const double shifts[] = {0.1, 0.2, 0.3};
    static const hbk_training_note notes[] = {{"split", "by time"}, {"auc", NULL, 0.9}};
    hbk_error error;
    hbk_job *job = &made->job;
    *made = (specimen){start_job(1)};
    hbk_dataset data = made->raw = mixed_dataset(job->arena, ROWS, task);
    hbk_model *draft = &made->draft;
    *draft = (hbk_model){task,
                         "y",
                         data.class_count,
                         classes,
                         .calibration = {0.9, shifts},
                         .learner = "blend",
                         .notes = notes,
                         .note_count = 2};

    hbk_feature_options options = default_feature_options();
    options.most_levels = options.statistic_levels = options.text_terms = 3;
    options.templates = (hbk_list){(const char *[]){"words", "length"}, 2};
    hbk_table features;
    hbk_linear_fit fit;
    assert_ok(hbk_learn_features(job, &data, &options, &draft->featurizer, &features, &error));
    data.features = &features;
    assert_ok(hbk_fit_linear(job, &data, &draft->featurizer, &(hbk_linear_options){0, 1, 2}, &fit,
                             &error));
    const hbk_predictor parts[] = {fit.predictor, grow_trees(job, &data, fit.predictor)};
    assert_ok(hbk_predictor_blend(parts, (double[]){0.5, 2}, 1 + (task == HBK_MULTICLASS),
                                  job->arena, &draft->predictor, &error));
    assert_ok(hbk_profile_make(&draft->featurizer, made->raw.features, NULL, job->arena,
                               &draft->profile, &error));
    draft->importance = fit.importance;
    assert_ok(hbk_model_copy(draft, &made->model, &error));
    made->length = made->model->file.length;
    assert_ok(HBK_NEW(job->arena, made->bytes, made->length + 24, &error));
    memcpy(made->bytes, made->model->file.bytes, made->length);
}

static void free_specimen(specimen *made) {
    hbk_model_clear_cache(&made->draft);
    hbk_model_free(made->model);
    finish_job(&made->job);
}

static void set_word(specimen *made, size_t at, uint64_t word) {
    memcpy(made->bytes + at, &word, sizeof word);
}

/* Loads the bytes with a checksum that is right, as someone crafting a file would. */
static hbk_status load_resealed(specimen *made, size_t length, hbk_model **model,
                                hbk_error *error) {
    set_word(made, LENGTH_AT, length);
    set_word(made, CHECKSUM_AT, XXH3_64bits(made->bytes + VERSION_AT, length - VERSION_AT));
    return hbk_model_from_bytes(made->bytes, length, model, error);
}

static void score(specimen *made, const hbk_model *model, double *scores) {
    hbk_error error;
    hbk_table inputs;
    assert_ok(hbk_featurizer_bind(&model->featurizer, made->raw.features, made->job.arena, &inputs,
                                  &error));
    assert_ok(hbk_score_inputs(made->job.context, model, &inputs, HBK_SCALE_SCORE, scores, &error));
}

TEST(a_loaded_model_scores_as_its_draft_and_writes_the_same_bytes) {
    hbk_error error;
    specimen made;
    make_specimen(&made, HBK_MULTICLASS);
    hbk_model *loaded, *again;
    double expected[ROWS * 3], scores[ROWS * 3];
    assert_ok(hbk_model_from_bytes(made.bytes, made.length, &loaded, &error));
    score(&made, &made.draft, expected);
    score(&made, loaded, scores);
    assert_memory_equal(scores, expected, sizeof scores);
    assert_ok(hbk_model_copy(loaded, &again, &error));
    assert_int_equal(again->file.length, made.length);
    assert_memory_equal(again->file.bytes, made.bytes, made.length);
    assert_string_equal(hbk_model_input_type(loaded, 4), "time");
    assert_null(hbk_model_class(loaded, 3));
    hbk_model_free(loaded);
    hbk_model_free(again);
    free_specimen(&made);
}

TEST(every_cut_and_every_altered_byte_is_refused) {
    hbk_error error;
    specimen made;
    hbk_model *model;
    make_specimen(&made, HBK_MULTICLASS);
    for (size_t at = 4; at < made.length; at++) {
        assert_fails(hbk_model_from_bytes(made.bytes, at, &model, &error), HBK_BAD_DATA,
                     "cut short");
        made.bytes[at] ^= 0x10;
        assert_fails(hbk_model_from_bytes(made.bytes, made.length, &model, &error), HBK_BAD_DATA,
                     "the model is");
        made.bytes[at] ^= 0x10;
    }
    free_specimen(&made);
}

TEST(a_later_releases_section_is_skipped_unless_it_is_essential) {
    hbk_error error;
    specimen made;
    hbk_model *model;
    make_specimen(&made, HBK_BINARY);
    memcpy(made.bytes + made.length, "NEXT", 4);
    set_word(&made, made.length + 8, 8);
    assert_ok(load_resealed(&made, made.length + 24, &model, &error));
    hbk_model_free(model);
    made.bytes[made.length + 4] = 1;
    assert_fails(load_resealed(&made, made.length + 24, &model, &error), HBK_BAD_DATA,
                 "section NEXT, and needs a newer");
    set_word(&made, VERSION_AT, 2);
    assert_fails(load_resealed(&made, made.length, &model, &error), HBK_BAD_DATA, "format 2");
    free_specimen(&made);
}

static void use_in_every_way(specimen *made, const hbk_model *model) {
    hbk_error error;
    hbk_arena arena = {0};
    hbk_result *result;
    hbk_table inputs;
    assert_ok(hbk_result_new(&result, &error));
    assert_ok(hbk_model_describe(model, result, &error));
    hbk_result_free(result);
    if (hbk_featurizer_bind(&model->featurizer, made->raw.features, &arena, &inputs, &error) ==
        HBK_OK) {
        double scores[ROWS * 3];
        inputs.rows = 5;
        hbk_overlap_add(&(hbk_overlap){0}, &model->featurizer, &model->profile, &inputs);
        assert_ok(
            hbk_score_inputs(made->job.context, model, &inputs, HBK_SCALE_SCORE, scores, &error));
        for (hbk_explain_method method = 0; method <= HBK_EXPLAIN_MISSING; method++) {
            hbk_explainer *explainer;
            hbk_explanation explanation;
            assert_ok(hbk_explainer_new(model, (hbk_question){method}, &arena, &explainer, &error));
            assert_ok(
                hbk_explain(made->job.context, explainer, &inputs, &arena, &explanation, &error));
        }
    }
    hbk_arena_free(&arena);
}

/* Under the sanitizers, this is what shows that validation leaves no index unchecked. */
TEST(a_crafted_file_is_refused_or_is_safe_to_use) {
    for (hbk_model_task task = HBK_BINARY; task <= HBK_MULTICLASS; task++) {
        hbk_error error;
        specimen made;
        make_specimen(&made, task);
        size_t refused = 0, used = 0;
        for (size_t at = LENGTH_AT + 8; at < made.length; at += 4) {
            uint32_t *word = (uint32_t *)(made.bytes + at);
            const uint32_t original = *word;
            const uint32_t values[] = {0, original + 1, original ^ 0x02000000, 0x7fefffff,
                                       UINT32_MAX};
            for (size_t i = 0; i < HBK_COUNT(values); i++) {
                hbk_model *model = NULL;
                *word = values[i];
                if (*word != original &&
                    load_resealed(&made, made.length, &model, &error) == HBK_OK)
                    use_in_every_way(&made, model);
                *(model ? &used : &refused) += *word != original;
                hbk_model_free(model);
            }
            *word = original;
        }
        assert_true(refused > 1000 && used > 1000);
        free_specimen(&made);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_loaded_model_scores_as_its_draft_and_writes_the_same_bytes),
        cmocka_unit_test(every_cut_and_every_altered_byte_is_refused),
        cmocka_unit_test(a_later_releases_section_is_skipped_unless_it_is_essential),
        cmocka_unit_test(a_crafted_file_is_refused_or_is_safe_to_use),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
