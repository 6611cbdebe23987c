/* A text's features: the score of a sparse linear model of its terms, its shapes, and a few telling
 * terms. Tens of thousands of terms thus reach trees and linear models alike as a few columns. */
#include "learn/lesson.h"

#include "base/sort.h"
#include "feature/vocabulary.h"
#include "learn/solvers.h"
#include "learn/term_matrix.h"

enum {
    MOST_TERMS = 1 << 18,
    MOST_WEIGHTS = 1 << 20
};

typedef struct text_fit {
    const hbk_lesson *lesson;
    hbk_term_matrix matrix;
    size_t outputs;
    double *coefficients; /* from all rows */
    double *scores;       /* for each of the lesson's rows and outputs, from the other folds */
} text_fit;

static hbk_status choose_templates(const hbk_feature_options *options, hbk_templates *templates,
                                   hbk_error *error) {
    static const char *const names[] = {HBK_TEMPLATE_NAMES};
    *templates = (hbk_templates){options->templates.count ? 0 : (1U << HBK_TEMPLATES) - 1,
                                 (uint32_t)options->text_affix};
    for (size_t i = 0; i < options->templates.count; i++) {
        size_t found = 0;
        while (found < HBK_TEMPLATES && strcmp(names[found], options->templates.items[i]) != 0)
            found++;
        if (found == HBK_TEMPLATES)
            return HBK_FAIL(error, HBK_BAD_USAGE,
                            "there is no template '%s'; choose from words, pairs, characters, "
                            "first, last and length",
                            options->templates.items[i]);
        templates->chosen |= 1U << found;
    }
    return HBK_OK;
}

/* Fold HBK_INNER_FOLDS has no rows, so to leave it out is to fit them all. */
static hbk_status fit_without(const text_fit *fit, size_t fold, const hbk_job *job,
                              hbk_error *error) {
    const hbk_lesson *lesson = fit->lesson;
    hbk_design design = {.data = lesson->raw,
                         .dense = 1,
                         .columns = fit->matrix.columns,
                         .starts = fit->matrix.starts,
                         .entries = fit->matrix.entries};
    uint32_t *rows;
    double *coefficients = fit->coefficients, weight = 0;
    HBK_TRY(HBK_NEW_UNSET(job->arena, rows, lesson->row_count, error));
    if (fold < HBK_INNER_FOLDS)
        HBK_TRY(HBK_NEW(job->arena, coefficients, design.columns * fit->outputs, error));
    for (size_t i = 0; i < lesson->row_count; i++) {
        weight += hbk_weight_at(lesson->raw, lesson->rows[i]);
        if (lesson->folds[i] != fold)
            rows[design.row_count++] = lesson->rows[i];
    }
    design.rows = rows;

    /* Log loss bends a tenth as much as the squared error does, or less. */
    design.l2 = lesson->options->text_l2 * weight / (double)lesson->row_count *
                (lesson->raw->task == HBK_REGRESSION ? 10 : 1);
    hbk_descent descent = {.tolerance = 3e-3};
    if (design.row_count)
        HBK_TRY(hbk_descend(job, &design, &descent, coefficients, error));
    for (size_t i = 0; i < lesson->row_count; i++)
        for (size_t k = 0; lesson->folds[i] == fold && k < fit->outputs; k++)
            fit->scores[i * fit->outputs + k] =
                coefficients[k] +
                hbk_sparse_margin(&design, lesson->rows[i], coefficients + k, fit->outputs);
    return HBK_OK;
}

static hbk_status fit_task(void *shared, size_t fold, size_t worker, hbk_error *error) {
    (void)worker;
    const text_fit *fit = shared;
    hbk_arena arena = {0};
    const hbk_status status =
        fit_without(fit, fold, &(hbk_job){fit->lesson->job->context, &arena}, error);
    hbk_arena_free(&arena);
    return status;
}

/* The columns, by how much they move the score. Runs of characters come last unless they are all
 * that there is, since a word says the same more readably. */
static hbk_status rank_terms(const text_fit *fit, hbk_arena *arena, uint32_t **order,
                             hbk_error *error) {
    const hbk_term_matrix *matrix = &fit->matrix;
    double *keys;
    HBK_TRY(HBK_NEW(arena, keys, matrix->columns - 1, error));
    HBK_TRY(HBK_NEW(arena, *order, matrix->columns - 1, error));
    for (size_t j = 1; j < matrix->columns; j++) {
        double size = 0;
        for (size_t k = 0; k < fit->outputs; k++)
            size += fabs(fit->coefficients[j * fit->outputs + k]);
        const double share = (double)matrix->counts[j] / (double)fit->lesson->row_count;
        const double effect = size * matrix->rarities[j] * sqrt(share * (1 - share));
        keys[j - 1] =
            hbk_term_template(matrix->terms[j]) == HBK_TEMPLATE_CHARACTERS ? 1 / effect : -effect;
    }
    return hbk_order_by(keys, matrix->columns - 1, *order, error);
}

static hbk_status fill_vocabulary(hbk_lesson *lesson, const text_fit *fit,
                                  hbk_vocabulary *vocabulary, hbk_error *error) {
    hbk_arena *arena = lesson->job->arena;
    const size_t count = fit->matrix.columns - 1, outputs = fit->outputs;
    hbk_dictionary *terms;
    uint32_t *order;
    float *weights;
    double *bias;
    HBK_TRY(rank_terms(fit, &lesson->scratch, &order, error));
    HBK_TRY(HBK_NEW(arena, terms, 1, error));
    HBK_TRY(HBK_NEW(arena, weights, count * outputs, error));
    HBK_TRY(HBK_NEW(arena, bias, outputs, error));
    for (size_t i = 0; i < count; i++) {
        const size_t j = order[i] + 1;
        int32_t code;
        HBK_TRY(hbk_dictionary_add(terms, arena, fit->matrix.terms[j], &code, error));
        for (size_t k = 0; k < outputs; k++)
            weights[i * outputs + k] =
                (float)(fit->coefficients[j * outputs + k] * fit->matrix.rarities[j]);
    }
    memcpy(bias, fit->coefficients, outputs * sizeof *bias);
    *vocabulary = (hbk_vocabulary){vocabulary->templates, terms, outputs, bias, weights};
    return HBK_OK;
}

static hbk_status add_features(hbk_lesson *lesson, const hbk_vocabulary *vocabulary,
                               hbk_error *error) {
    HBK_TRY(hbk_lesson_add_outputs(lesson, HBK_FEATURE_TEXT_SCORE, "wording", error));
    const bool measured = vocabulary->templates.chosen >> HBK_TEMPLATE_LENGTH & 1;
    for (hbk_text_shape shape = 0; measured && shape < HBK_TEXT_SHAPES; shape++)
        HBK_TRY(hbk_lesson_add(lesson,
                               (hbk_feature){.kind = HBK_FEATURE_TEXT_SHAPE, .index = shape},
                               hbk_shape_name(shape), NULL, error));
    const size_t count = HBK_MIN(vocabulary->terms->count, (size_t)lesson->options->text_terms);
    for (uint32_t i = 0; i < count; i++) {
        const hbk_text term = hbk_dictionary_level(vocabulary->terms, (int32_t)i);
        HBK_TRY(hbk_lesson_add(lesson, (hbk_feature){.kind = HBK_FEATURE_TEXT_TERM, .index = i},
                               hbk_template_phrase(hbk_term_template(term)), term.bytes + 1,
                               error));
    }
    return HBK_OK;
}

hbk_status hbk_learn_text(hbk_lesson *lesson, const hbk_column *column, hbk_error *error) {
    text_fit fit = {lesson, .outputs = hbk_dataset_outputs(lesson->raw)};
    hbk_vocabulary *vocabulary;
    HBK_TRY(HBK_NEW(lesson->job->arena, vocabulary, 1, error));
    lesson->inputs[lesson->input_count - 1].vocabulary = vocabulary;
    HBK_TRY(choose_templates(lesson->options, &vocabulary->templates, error));
    HBK_TRY(hbk_lesson_fold(lesson, error));
    HBK_TRY(hbk_term_matrix_make(
        column, lesson->raw->features->rows, lesson->rows, lesson->row_count, vocabulary->templates,
        HBK_MIN(MOST_TERMS, MOST_WEIGHTS / fit.outputs), &lesson->scratch, &fit.matrix, error));
    HBK_TRY(HBK_NEW(&lesson->scratch, fit.coefficients, fit.matrix.columns * fit.outputs, error));
    HBK_TRY(HBK_NEW(&lesson->scratch, fit.scores, lesson->row_count * fit.outputs, error));
    HBK_TRY(hbk_parallel(lesson->job->context, NULL, HBK_INNER_FOLDS + 1, fit_task, &fit, error));
    HBK_TRY(fill_vocabulary(lesson, &fit, vocabulary, error));

    const size_t first = lesson->feature_count;
    HBK_TRY(add_features(lesson, vocabulary, error));
    HBK_TRY(hbk_lesson_apply(lesson, column, error));
    for (size_t k = 0; k < fit.outputs; k++)
        for (size_t i = 0; i < lesson->row_count; i++)
            lesson->columns[first + k].numbers[lesson->rows[i]] = fit.scores[i * fit.outputs + k];
    return HBK_OK;
}
