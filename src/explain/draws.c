#include "explain/draws.h"

#include "base/random.h"
#include "score/score.h"

enum {
    CELLS_AT_ONCE = 1 << 16,
    CELLS_FOR_A_BOX = 1 << 21, /* whose calls may be slow to start */
};

static hbk_status draw_orders(hbk_drawer *drawer, hbk_error *error) {
    const hbk_job *job = drawer->subject->job;
    const size_t inputs = drawer->subject->inputs, count = drawer->rows * drawer->turns;
    HBK_TRY(HBK_NEW(job->arena, drawer->orders, count * inputs, error));
    hbk_random random = hbk_random_stream(job->seed, "orders", 0);
    for (size_t turn = 0; turn < count; turn += 2) {
        uint32_t *order = drawer->orders + turn * inputs;
        for (uint32_t i = 0; i < inputs; i++)
            order[i] = i;
        hbk_random_shuffle(&random, order, inputs);
        for (size_t i = 0; i < inputs; i++)
            order[2 * inputs - 1 - i] = order[i];
    }
    return HBK_OK;
}

hbk_status hbk_drawer_new(const hbk_subject *subject, hbk_question question, size_t orders,
                          hbk_drawer *drawer, hbk_error *error) {
    const hbk_case_table *background = question.background;
    const bool by_shap = question.method == HBK_EXPLAIN_SHAP;
    hbk_arena *arena = subject->job->arena;
    *drawer = (hbk_drawer){subject, question, background->inputs.rows, by_shap ? 2 * orders : 1};
    HBK_TRY(hbk_subject_cells(subject, &background->inputs, arena, &drawer->cells, error));
    HBK_TRY(hbk_subject_score_table(subject, &background->inputs, arena, &drawer->scores, error));
    HBK_TRY(HBK_NEW(arena, drawer->shares, drawer->rows, error));
    HBK_TRY(HBK_NEW(arena, drawer->bases, subject->outputs, error));
    double total = 0;
    for (size_t row = 0; row < drawer->rows; row++)
        total += hbk_case_weight(background, row);
    for (size_t row = 0; row < drawer->rows; row++) {
        drawer->shares[row] = hbk_case_weight(background, row) / total;
        for (size_t k = 0; k < subject->outputs; k++)
            drawer->bases[k] += drawer->shares[row] * drawer->scores[row * subject->outputs + k];
    }
    return by_shap ? draw_orders(drawer, error) : HBK_OK;
}

typedef struct drawing {
    const hbk_drawer *drawer;
    size_t rows;
    double *cells;
    hbk_explanation *explanation;
} drawing;

/* A turn makes a row for each input: the next step of its order, or the row without that input. */
static void make_turn(const hbk_drawer *drawer, size_t turn, const double *row, double *made) {
    const size_t inputs = drawer->subject->inputs;
    const double *other = drawer->cells + turn / drawer->turns * inputs;
    for (size_t step = 0; step < inputs; step++, made += inputs) {
        const size_t input = drawer->orders ? drawer->orders[turn * inputs + step] : step;
        memcpy(made, !drawer->orders ? row : step ? made - inputs : other, inputs * sizeof *made);
        made[input] = (drawer->orders ? row : other)[input];
    }
}

static void credit_turn(const drawing *work, size_t turn, size_t row, const double *scores) {
    const hbk_drawer *drawer = work->drawer;
    const size_t inputs = drawer->subject->inputs, outputs = drawer->subject->outputs;
    const size_t other = turn / drawer->turns, output = (size_t)work->explanation->outputs[row];
    const double share = drawer->shares[other] / (double)drawer->turns;
    double before = drawer->scores[other * outputs + output];
    for (size_t step = 0; step < inputs; step++) {
        const size_t input = drawer->orders ? drawer->orders[turn * inputs + step] : step;
        const double score = scores[step * outputs + output];
        work->explanation->effects[input * work->rows + row] +=
            share * (drawer->orders ? score - before : work->explanation->scores[row] - score);
        before = score;
    }
}

static hbk_status explain_row(const void *shared, size_t row, hbk_arena *arena, hbk_error *error) {
    const drawing *work = shared;
    const hbk_subject *subject = work->drawer->subject;
    const size_t inputs = subject->inputs, turns = work->drawer->rows * work->drawer->turns;
    const size_t fitting = (subject->box ? CELLS_FOR_A_BOX : CELLS_AT_ONCE) / (inputs * inputs);
    const size_t at_once = HBK_MIN(HBK_MAX(fitting, 1), turns);
    double *cells, *scores;
    HBK_TRY(HBK_NEW_UNSET(arena, cells, at_once * inputs * inputs, error));
    HBK_TRY(HBK_NEW_UNSET(arena, scores, at_once * inputs * subject->outputs, error));
    for (size_t first = 0; first < turns; first += at_once) {
        const size_t count = HBK_MIN(at_once, turns - first);
        for (size_t i = 0; i < count; i++)
            make_turn(work->drawer, first + i, work->cells + row * inputs,
                      cells + i * inputs * inputs);
        HBK_TRY(hbk_subject_score(subject, cells, count * inputs, scores, error));
        for (size_t i = 0; i < count; i++)
            credit_turn(work, first + i, row, scores + i * inputs * subject->outputs);
    }
    return HBK_OK;
}

hbk_status hbk_explain_by_draws(const hbk_drawer *drawer, const hbk_table *inputs, hbk_arena *arena,
                                hbk_explanation *explanation, hbk_error *error) {
    const hbk_subject *subject = drawer->subject;
    drawing work = {drawer, inputs->rows, .explanation = explanation};
    double *scores;
    HBK_TRY(hbk_subject_cells(subject, inputs, arena, &work.cells, error));
    HBK_TRY(hbk_subject_score_table(subject, inputs, arena, &scores, error));
    const hbk_scored scored = {inputs->rows, subject->outputs, scores, scores, drawer->bases};
    HBK_TRY(hbk_explanation_start(scored, drawer->question.output, subject->inputs, arena,
                                  explanation, error));
    return subject->inputs ? hbk_subject_each(subject, inputs->rows, explain_row, &work, error)
                           : HBK_OK;
}
