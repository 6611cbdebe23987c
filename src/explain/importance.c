/* Permutation importance (Breiman 2001): how much the loss rises when each row takes one input from
 * another row, its donor, which is drawn by weight. A row sways the figure both as itself and as a
 * donor, and the interval counts both. */
#include "base/chart.h"
#include "base/random.h"
#include "base/sort.h"
#include "explain/losses.h"
#include "stats/distributions.h"

enum {
    CELLS_AT_ONCE = 1 << 15,
    CELLS_FOR_A_BOX = 1 << 21,
    MOST_SHOWN = 15,
};

typedef struct importance_run {
    const hbk_losses *losses;
    double *cells;
    uint32_t *donors; /* repeats by rows */
    double weight, degrees;
    hbk_estimate *rises; /* for each input */
} importance_run;

static hbk_status draw_donors(importance_run *run, hbk_error *error) {
    const hbk_job *job = run->losses->subject->job;
    const size_t rows = run->losses->cases.inputs.rows;
    const size_t count = rows * (size_t)run->losses->options->repeats;
    double *running;
    HBK_TRY(HBK_NEW_UNSET(job->arena, running, rows, error));
    HBK_TRY(HBK_NEW_UNSET(job->arena, run->donors, count, error));
    run->degrees = (double)hbk_cluster_count(run->losses, NULL, running) - 1;
    for (size_t row = 0; row < rows; row++)
        running[row] = run->weight += run->losses->cases.weights[row];

    /* Evenly spaced draws, shuffled: with equal weights, that is a permutation. */
    hbk_random random = hbk_random_stream(job->seed, "donors", 0);
    for (uint32_t *donors = run->donors; donors < run->donors + count; donors += rows) {
        const double offset = hbk_random_uniform(&random);
        for (uint32_t i = 0, donor = 0; i < rows; i++) {
            while (donor + 1 < rows && running[donor] < (i + offset) / (double)rows * run->weight)
                donor++;
            donors[i] = donor;
        }
        hbk_random_shuffle(&random, donors, rows);
    }
    return HBK_OK;
}

/* Sets the rise in each row's loss, repeat by repeat. */
static hbk_status find_rises(const importance_run *run, size_t input, hbk_arena *arena,
                             double *rises, hbk_error *error) {
    const hbk_losses *losses = run->losses;
    const hbk_subject *subject = losses->subject;
    const size_t rows = losses->cases.inputs.rows, inputs = subject->inputs;
    const size_t at_once = (subject->box ? CELLS_FOR_A_BOX : CELLS_AT_ONCE) / inputs + 1;
    double *cells, *scores;
    HBK_TRY(HBK_NEW_UNSET(arena, cells, at_once * inputs, error));
    HBK_TRY(HBK_NEW_UNSET(arena, scores, at_once * subject->outputs, error));
    for (size_t start = 0; start < rows; start += at_once) {
        const size_t count = HBK_MIN(at_once, rows - start);
        memcpy(cells, run->cells + start * inputs, count * inputs * sizeof *cells);
        for (size_t at = start; at < rows * (size_t)losses->options->repeats; at += rows) {
            for (size_t i = 0; i < count; i++)
                cells[i * inputs + input] = run->cells[run->donors[at + i] * inputs + input];
            HBK_TRY(hbk_subject_score(subject, cells, count, scores, error));
            for (size_t i = 0; i < count; i++)
                rises[at + i] = hbk_loss_of(subject->model, scores + i * subject->outputs,
                                            losses->targets[start + i]) -
                                losses->losses[start + i];
        }
    }
    return HBK_OK;
}

static hbk_status measure_input(const void *shared, size_t input, hbk_arena *arena,
                                hbk_error *error) {
    const importance_run *run = shared;
    const hbk_losses *losses = run->losses;
    const size_t rows = losses->cases.inputs.rows, repeats = (size_t)losses->options->repeats;
    const double *weights = losses->cases.weights, total = run->weight * (double)repeats;
    double *rises, *influences, mean = 0;
    HBK_TRY(HBK_NEW_UNSET(arena, rises, repeats * rows, error));
    HBK_TRY(HBK_NEW(arena, influences, rows, error));
    HBK_TRY(find_rises(run, input, arena, rises, error));
    for (size_t at = 0; at < repeats * rows; at += rows)
        for (size_t row = 0; row < rows; row++)
            mean += weights[row] * rises[at + row] / total;
    for (size_t at = 0; at < repeats * rows; at += rows) {
        for (size_t row = 0; row < rows; row++) {
            const double influence = weights[row] * (rises[at + row] - mean) / total;
            influences[row] += influence;
            influences[run->donors[at + row]] += influence;
        }
    }
    const double half = run->degrees > 0
                            ? hbk_student_quantile((1 + losses->options->level) / 2, run->degrees) *
                                  sqrt(1 + 1 / run->degrees) *
                                  hbk_clustered_error(losses, influences, rises)
                            : NAN;
    run->rises[input] = (hbk_estimate){mean, mean - half, mean + half};
    return HBK_OK;
}

static hbk_status put_table(const importance_run *run, const double *sizes, hbk_error *error) {
    const hbk_subject *subject = run->losses->subject;
    const hbk_input *inputs = subject->model->featurizer.inputs;
    hbk_result *result = subject->job->result;
    double *falls;
    uint32_t *order;
    HBK_TRY(HBK_NEW(subject->job->arena, falls, subject->inputs, error));
    HBK_TRY(HBK_NEW(subject->job->arena, order, subject->inputs, error));
    size_t useful = 0;
    for (size_t i = 0; i < subject->inputs; i++) {
        falls[i] = -run->rises[i].estimate;
        useful += run->rises[i].low > 0;
    }
    HBK_TRY(hbk_order_by(falls, subject->inputs, order, error));
    if (useful)
        hbk_summarise(result, "The model leans most on %s; %zu of its %zu columns clearly help.",
                      inputs[order[0]].name, useful, subject->inputs);
    else
        hbk_summarise(result, "None of the model's columns clearly helps on these rows.");
    hbk_value *table =
        hbk_caption(hbk_put_array(&result->root, "importance"), "The columns that matter most");
    for (size_t rank = 0; rank < subject->inputs; rank++) {
        hbk_value *entry = hbk_put_object(table, NULL);
        hbk_put_text(entry, "column", inputs[order[rank]].name);
        hbk_caption(hbk_put_estimate(entry, "rise", run->rises[order[rank]]),
                    "rise in loss if scrambled");
        hbk_caption(hbk_put_number(entry, "mean_size", sizes[order[rank]]), "mean size of effect");
        if (rank >= MOST_SHOWN)
            hbk_detail(entry);
    }
    hbk_draw(table, (hbk_chart){HBK_BARS, "column", {"rise"}});
    hbk_draw(table, (hbk_chart){HBK_BARS, "column", {"mean_size"}, "How far each moves the score"});
    return HBK_OK;
}

hbk_status hbk_put_importance(const hbk_losses *losses, const double *sizes, hbk_error *error) {
    const hbk_subject *subject = losses->subject;
    hbk_arena *arena = subject->job->arena;
    importance_run run = {losses};
    HBK_TRY(hbk_subject_cells(subject, &losses->cases.inputs, arena, &run.cells, error));
    HBK_TRY(draw_donors(&run, error));
    HBK_TRY(HBK_NEW(arena, run.rises, subject->inputs, error));
    HBK_TRY(hbk_subject_each(subject, subject->inputs, measure_input, &run, error));
    hbk_arena_release(arena, run.cells);
    return put_table(&run, sizes, error);
}
