/* For each row, the smallest change that would flip its decision. */
#include "base/chart.h"
#include "base/sort.h"
#include "explain/flip.h"
#include "explain/inquiry.h"
#include "score/score.h"

enum {
    USUAL_MOVES = 3,
    EXAMPLES = 2000,
    ROWS_IN_BATCH = 256,
    MOVE_COLUMNS = 3, /* column_N, from_N and to_N */
    MOST_SHOWN = 10,
};

typedef struct change_run {
    const hbk_inquiry *inquiry;
    hbk_flip_search search;
    size_t flipped;
    double *uses; /* for each input, how many rows' changes move it */

    /* Of one batch. */
    const hbk_table *inputs;
    double *cells, *scores;
    hbk_edit *edits;
} change_run;

static hbk_verdict verdict_of(const change_run *run, size_t row) {
    const size_t outputs = run->inquiry->subject.outputs;
    hbk_verdict verdict = run->search.verdict;
    if (run->inquiry->output == HBK_LIKELIEST_CLASS)
        verdict.output = (size_t)hbk_likeliest_class(run->scores + row * outputs, outputs);
    return verdict;
}

static hbk_status search_row(const void *shared, size_t row, hbk_arena *arena, hbk_error *error) {
    const change_run *run = shared;
    const hbk_subject *subject = run->search.subject;
    hbk_flip_search search = run->search;
    search.row = run->cells + row * subject->inputs;
    search.verdict = verdict_of(run, row);
    search.flagged = hbk_verdict_lead(search.verdict, run->scores + row * subject->outputs,
                                      subject->outputs) >= 0;
    return hbk_find_flip(&search, arena, &run->edits[row], error);
}

/* `part` is the move's column, its old value or its new one. */
static void say_move(const change_run *run, size_t row, const hbk_move *move, size_t part,
                     hbk_buffer *out) {
    const hbk_speaker *speaker = &run->inquiry->speaker;
    const hbk_input *input = &speaker->featurizer->inputs[move->input];
    hbk_value_room room;
    hbk_buffer_add(out, part == 0 ? hbk_text_of(hbk_shown_name(speaker, move->input))
                        : part == 1
                            ? hbk_cell_text(input, &run->inputs->columns[move->input], row, &room)
                            : hbk_value_text(input, move->value, &room));
}

static hbk_status put_moves(const change_run *run, hbk_arena *arena, hbk_column *columns,
                            hbk_error *error) {
    static const char *const parts[MOVE_COLUMNS] = {"column", "from", "to"};
    for (size_t c = 0; c < run->search.most_moves * MOVE_COLUMNS; c++) {
        const size_t m = c / MOVE_COLUMNS, part = c % MOVE_COLUMNS;
        hbk_text_column texts;
        HBK_TRY(hbk_text_column_start(hbk_arena_format(arena, "%s_%zu", parts[part], m + 1),
                                      run->inputs->rows, arena, &columns[c], &texts, error));
        for (size_t row = 0; row < run->inputs->rows; row++) {
            if (m < run->edits[row].count)
                say_move(run, row, &run->edits[row].moves[m], part, &texts.buffer);
            hbk_text_column_end(&texts);
        }
        HBK_TRY(hbk_text_column_finish(&texts, arena, error));
    }
    return HBK_OK;
}

static hbk_status put_sentences(const change_run *run, hbk_arena *arena, hbk_column *column,
                                hbk_error *error) {
    static const char *const joints[MOVE_COLUMNS] = {" and ", " from ", " to "};
    hbk_text_column texts;
    HBK_TRY(hbk_text_column_start("change", run->inputs->rows, arena, column, &texts, error));
    for (size_t row = 0; row < run->inputs->rows; row++) {
        const hbk_edit *edit = &run->edits[row];
        hbk_buffer_put(&texts.buffer, edit->flips ? "" : "(no change found)");
        for (size_t i = 0; i < edit->count * MOVE_COLUMNS; i++) {
            hbk_buffer_put(&texts.buffer, i ? joints[i % MOVE_COLUMNS] : "");
            say_move(run, row, &edit->moves[i / MOVE_COLUMNS], i % MOVE_COLUMNS, &texts.buffer);
        }
        hbk_text_column_end(&texts);
    }
    return hbk_text_column_finish(&texts, arena, error);
}

/* `score` and `new_score`, and then `class` and `new_class`. */
static hbk_status put_outcomes(const change_run *run, hbk_arena *arena, hbk_column *columns,
                               hbk_error *error) {
    const size_t rows = run->inputs->rows, outputs = run->inquiry->subject.outputs;
    for (size_t i = 0; i < 2; i++) {
        columns[i] = (hbk_column){i ? "new_score" : "score", HBK_NUMBER};
        columns[2 + i] =
            (hbk_column){i ? "new_class" : "class", HBK_CATEGORY, .levels = &run->inquiry->classes};
        HBK_TRY(HBK_NEW_UNSET(arena, columns[i].numbers, rows, error));
        HBK_TRY(HBK_NEW_UNSET(arena, columns[2 + i].codes, rows, error));
    }
    for (size_t row = 0; row < rows; row++) {
        const hbk_edit *edit = &run->edits[row];
        columns[0].numbers[row] = run->scores[row * outputs + verdict_of(run, row).output];
        columns[1].numbers[row] = edit->flips ? edit->score : NAN;
        columns[2].codes[row] = hbk_likeliest_class(run->scores + row * outputs, outputs);
        columns[3].codes[row] = edit->flips ? edit->output : HBK_MISSING_CODE;
    }
    return HBK_OK;
}

static hbk_status change_batch(void *shared, const hbk_table *inputs, hbk_arena *arena,
                               hbk_table *answers, hbk_error *error) {
    change_run *run = shared;
    const hbk_subject *subject = run->search.subject;
    run->inputs = inputs;
    HBK_TRY(hbk_subject_cells(subject, inputs, arena, &run->cells, error));
    HBK_TRY(hbk_subject_score_table(subject, inputs, arena, &run->scores, error));
    HBK_TRY(HBK_NEW(arena, run->edits, inputs->rows, error));
    HBK_TRY(hbk_subject_each(subject, inputs->rows, search_row, run, error));
    for (const hbk_edit *edit = run->edits; edit < run->edits + inputs->rows; edit++) {
        run->flipped += edit->flips;
        for (size_t m = 0; m < edit->count; m++)
            run->uses[edit->moves[m].input]++;
    }
    const size_t leading = subject->outputs > 1 ? 4 : 2;
    *answers = (hbk_table){inputs->rows, leading + 1 + run->search.most_moves * MOVE_COLUMNS};
    HBK_TRY(HBK_NEW(arena, answers->columns, answers->column_count, error));
    HBK_TRY(put_outcomes(run, arena, answers->columns, error));
    HBK_TRY(put_sentences(run, arena, &answers->columns[leading], error));
    return put_moves(run, arena, answers->columns + leading + 1, error);
}

static hbk_status put_summary(const change_run *run, hbk_error *error) {
    const hbk_inquiry *inquiry = run->inquiry;
    hbk_result *result = inquiry->job->result;
    const size_t rows = inquiry->data.inputs.rows, count = inquiry->subject.inputs;
    uint32_t *order;
    HBK_TRY(HBK_NEW(inquiry->job->arena, order, count, error));
    HBK_TRY(hbk_order_by(run->uses, count, order, error));
    hbk_summarise(result, "Found a change that flips the decision for %s of %s row%s.",
                  hbk_readable((double)run->flipped).text, hbk_readable((double)rows).text,
                  rows == 1 ? "" : "s");
    if (inquiry->subject.outputs == 1)
        hbk_finding(result, "scale", HBK_NOTE, NULL, "each change takes %s across %s",
                    hbk_inquiry_quantity(inquiry).text,
                    hbk_readable(run->search.verdict.threshold).text);
    if (run->flipped < rows)
        hbk_finding(result, "no_change", HBK_NOTE, NULL,
                    "no change of up to %zu columns was found for %s of the rows",
                    run->search.most_moves, hbk_readable((double)(rows - run->flipped)).text);
    hbk_detail(hbk_put_count(&result->root, "flipped", run->flipped));
    hbk_value *table = hbk_caption(hbk_put_array(&result->root, "changed"), "The columns changed");
    for (size_t rank = 0; rank < count && run->uses[order[count - 1 - rank]]; rank++) {
        const size_t input = order[count - 1 - rank];
        hbk_value *entry = hbk_put_object(table, NULL);
        hbk_put_text(entry, "column", hbk_shown_name(&inquiry->speaker, input));
        hbk_put_number(entry, "rows", run->uses[input]);
        if (rank >= MOST_SHOWN)
            hbk_detail(entry);
    }
    hbk_draw(table, (hbk_chart){HBK_BARS, "column", {"rows"}});
    return HBK_OK;
}

static hbk_status find_examples(const hbk_inquiry *inquiry, hbk_flip_search *search,
                                hbk_error *error) {
    const hbk_case_table *reference = hbk_inquiry_reference(inquiry);
    hbk_arena *arena = inquiry->job->arena;
    hbk_case_table sample;
    if (reference->inputs.rows == 0)
        return HBK_OK;
    HBK_TRY(hbk_case_table_sample(inquiry->job, reference, EXAMPLES, &sample, error));
    search->example_count = sample.inputs.rows;
    HBK_TRY(hbk_subject_cells(search->subject, &sample.inputs, arena, &search->examples, error));
    return hbk_subject_score_table(search->subject, &sample.inputs, arena, &search->example_scores,
                                   error);
}

hbk_status hbk_explain_by_change(hbk_inquiry *inquiry, hbk_error *error) {
    const hbk_job *job = inquiry->job;
    const int64_t terms = inquiry->options->terms;
    const hbk_column_words *words = inquiry->speaker.wording.columns;
    change_run run = {inquiry,
                      {&inquiry->subject, .most_moves = terms == HBK_UNSET ? USUAL_MOVES : terms}};
    hbk_domain *domains;
    HBK_TRY(hbk_inquiry_verdict(inquiry, &run.search.verdict, error));
    HBK_TRY(hbk_inquiry_read(inquiry, error));
    HBK_TRY(hbk_domains_find(job, inquiry->subject.model, &hbk_inquiry_reference(inquiry)->inputs,
                             &domains, error));
    for (size_t i = 0; i < inquiry->subject.inputs; i++)
        if (inquiry->speaker.featurizer->inputs[i].type == HBK_TIME ||
            (words && (words[i].fixed || words[i].hidden)))
            domains[i] = (hbk_domain){0};
    run.search.domains = domains;
    HBK_TRY(find_examples(inquiry, &run.search, error));
    HBK_TRY(HBK_NEW(job->arena, run.uses, inquiry->subject.inputs, error));
    const hbk_row_answers answers = {"explaining", change_batch, &run, ROWS_IN_BATCH};
    HBK_TRY(hbk_answer_table(job, inquiry->task->sink, &inquiry->data.inputs, &inquiry->data.extras,
                             answers, error));
    return put_summary(&run, error);
}
