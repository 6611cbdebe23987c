#include "decide/batch.h"

#include "base/number.h"
#include "decide/settle.h"
#include "io/time.h"
#include "report/cell.h"
#include "table/canonical.h"

enum {
    ROWS_A_COMMIT = 2000
};

enum {
    ID,
    SCORE,
    INTENDED,
    ACTION,
    PROPENSITY,
    DRAW,
    REASON,
    ANSWER_COLUMNS
};

typedef struct batch_work {
    hbk_decider *decider;
    const hbk_spelling *spelling;
    hbk_sink *sink;
    hbk_flat_row row;
    char (*printed)[HBK_TIME_SIZE]; /* for each column */
    bool *verbatim; /* for each column: a key, or what the live model reads as text */
    hbk_case *cases;
    size_t rows, repeated, by_reason[HBK_REASON_COUNT];
    double explored_amount;
} batch_work;

/* What the decider reads as a number or a time is read by the source, which checks it. */
static hbk_status select_columns(const hbk_job *job, batch_work *work, hbk_source *source,
                                 hbk_error *error) {
    const hbk_setup *setup = work->decider->setup;
    hbk_want *wants;
    HBK_TRY(HBK_NEW(job->arena, wants, source->column_count, error));
    HBK_TRY(HBK_NEW(job->arena, work->verbatim, source->column_count, error));
    for (size_t c = 0; c < source->column_count; c++) {
        const hbk_slot *slot = hbk_setup_slot(setup, hbk_text_of(source->names[c]));
        work->verbatim[c] = slot && (slot == setup->id || slot == setup->unit || slot->verbatim ||
                                     (slot->privacy == HBK_LOG_HASHED && slot->type == HBK_TEXT));
        wants[c] = (hbk_want){source->names[c], slot && !work->verbatim[c] ? slot->type : HBK_TEXT,
                              .saturates = slot && slot->saturates};
    }
    return hbk_source_select(source, wants, source->column_count, error);
}

static hbk_text print_value(double value, hbk_type type, char *room) {
    return (hbk_text){room, isnan(value)       ? 0
                            : type == HBK_TIME ? hbk_print_time(value, false, room)
                                               : hbk_print_number(value, room)};
}

/* The log is read without the file's options, so what they explain is written the usual way. */
static hbk_text respell(const batch_work *work, size_t column, hbk_text cell) {
    const hbk_spelling *spelling = work->spelling;
    double value, usual;
    if (spelling->missing.count && hbk_cell_is_declared_missing(spelling, cell))
        return hbk_text_of("");
    if (work->verbatim[column])
        return cell;
    if (spelling->decimal && hbk_cell_number(spelling, cell, &value) && !isnan(value) &&
        !(hbk_cell_number(NULL, cell, &usual) && usual == value))
        return print_value(value, HBK_NUMBER, work->printed[column]);
    if (spelling->date_format && hbk_parse_time(hbk_trim(cell), spelling->date_format, &value))
        return print_value(value, HBK_TIME, work->printed[column]);
    return cell;
}

static void take_cells(batch_work *work, const hbk_table *batch, size_t row) {
    for (size_t c = 0; c < batch->column_count; c++) {
        const hbk_column *column = &batch->columns[c];
        work->row.fields[c] = (hbk_flat_field){
            hbk_text_of(column->name),
            column->type == HBK_TEXT
                ? respell(work, c, hbk_text_at(column, row))
                : print_value(column->numbers[row], column->type, work->printed[c])};
    }
}

static hbk_text answer_text(const hbk_entry *entry, size_t column) {
    const hbk_decision *decision = &entry->decision;
    return column == ID ? entry->id
                        : hbk_text_of(column == INTENDED ? hbk_intended_name(decision)
                                      : column == ACTION ? hbk_action_name(decision->allow)
                                      : column == DRAW   ? decision->draw
                                                         : hbk_reason_name(decision->reason));
}

static hbk_status fill_answers(const hbk_case *cases, size_t count, size_t index, hbk_arena *arena,
                               hbk_column *column, hbk_error *error) {
    if (index == SCORE || index == PROPENSITY) {
        HBK_TRY(HBK_NEW(arena, column->numbers, count, error));
        for (size_t i = 0; i < count; i++) {
            const hbk_decision *decision = &cases[i].entry.decision;
            column->numbers[i] = index == SCORE ? decision->score : decision->propensity;
        }
        return HBK_OK;
    }
    hbk_text *texts;
    HBK_TRY(HBK_NEW(arena, texts, count, error));
    for (size_t i = 0; i < count; i++)
        texts[i] = answer_text(&cases[i].entry, index);
    return hbk_column_of_texts(column->name, texts, count, arena, column, error);
}

static hbk_status write_answers(const batch_work *work, size_t count, hbk_arena *arena,
                                hbk_error *error) {
    hbk_column columns[ANSWER_COLUMNS] = {{"id"},         {"score"}, {"intended"}, {"action"},
                                          {"propensity"}, {"draw"},  {"reason"}};
    if (!work->sink)
        return HBK_OK;
    for (size_t c = 0; c < ANSWER_COLUMNS; c++)
        HBK_TRY(fill_answers(work->cases, count, c, arena, &columns[c], error));
    return work->sink->write(work->sink, &(hbk_table){count, ANSWER_COLUMNS, columns}, error);
}

static void tally(batch_work *work, size_t count) {
    for (const hbk_case *decided = work->cases; decided < work->cases + count; decided++) {
        const hbk_decision *decision = &decided->entry.decision;
        work->by_reason[decision->reason]++;
        work->repeated += decision->repeated;
        if (decision->reason == HBK_REASON_EXPLORED && decided->amount > 0)
            work->explored_amount += decided->amount;
    }
    work->rows += count;
}

static hbk_status decide_rows(batch_work *work, const hbk_table *batch, size_t first,
                              hbk_error *error) {
    const size_t count = HBK_MIN(ROWS_A_COMMIT, batch->rows - first);
    hbk_arena arena = {0};
    hbk_status status;
    size_t failed;
    for (failed = 0; failed < count; failed++) {
        take_cells(work, batch, first + failed);
        HBK_TRY_OR_CLEANUP(
            hbk_case_open(work->decider, &work->row, &arena, &work->cases[failed], error));
    }
    HBK_TRY_OR_CLEANUP(hbk_commit_cases(work->decider, work->cases, count, &failed, error));
    tally(work, count);
    status = write_answers(work, count, &arena, error);
    hbk_log_give_way();
cleanup:
    if (failed < count)
        hbk_error_place(error, batch, first + failed, NULL);
    hbk_arena_free(&arena);
    return status;
}

static void summarise(const batch_work *work, hbk_result *result) {
    static const char *const captions[HBK_REASON_COUNT] = {
        "allowed: below the threshold", "allowed: to explore", "blocked: by the score",
        "blocked: by a never rule",     "blocked: by a cap",   "blocked: exploration is off",
        "blocked: would have explored"};
    const size_t intended = work->rows - work->by_reason[HBK_REASON_LOW_SCORE];
    hbk_summarise(result, "Decided %s rows. Of %s meant to be blocked, %s were let through.",
                  hbk_readable((double)work->rows).text, hbk_readable((double)intended).text,
                  hbk_readable((double)work->by_reason[HBK_REASON_EXPLORED]).text);
    hbk_detail(hbk_put_count(&result->root, "rows", work->rows));
    hbk_value *reasons = hbk_put_object(&result->root, "reasons");
    for (hbk_reason reason = 0; reason < HBK_REASON_COUNT; reason++) {
        hbk_value *count = hbk_put_count(reasons, hbk_reason_name(reason), work->by_reason[reason]);
        hbk_caption(work->by_reason[reason] ? count : hbk_detail(count), "%s", captions[reason]);
    }
    if (work->decider->settings.amount)
        hbk_caption(hbk_put_number(&result->root, "explored_amount", work->explored_amount),
                    "amount let through");
    hbk_detail(hbk_put_count(&result->root, "repeated", work->repeated));
    if (work->repeated)
        hbk_finding(result, "repeated_ids", HBK_NOTE, work->decider->settings.id,
                    "%s rows were decided before, and got the same answer again",
                    hbk_readable((double)work->repeated).text);
}

hbk_status hbk_decide_source(const hbk_job *job, hbk_decider *decider, hbk_source *source,
                             const hbk_spelling *spelling, hbk_sink *sink, hbk_error *error) {
    batch_work work = {
        .decider = decider, .spelling = spelling, .sink = sink, .row.count = source->column_count};
    /* A misspelt name here would put a private column in the log. */
    const hbk_list *const hidden[] = {&decider->settings.omit, &decider->settings.hash};
    for (size_t list = 0, column; list < HBK_COUNT(hidden); list++)
        for (size_t i = 0; i < hidden[list]->count; i++)
            HBK_TRY(hbk_source_find(source, hidden[list]->items[i], &column, error));
    HBK_TRY(HBK_NEW(job->arena, work.row.fields, source->column_count, error));
    HBK_TRY(HBK_NEW(job->arena, work.printed, source->column_count, error));
    HBK_TRY(HBK_NEW(job->arena, work.cases, ROWS_A_COMMIT, error));
    HBK_TRY(select_columns(job, &work, source, error));
    HBK_TRY(write_answers(&work, 0, job->arena, error));
    for (const hbk_table *batch;;) {
        HBK_TRY(hbk_source_next(source, &batch, error));
        if (!batch)
            break;
        for (size_t first = 0; first < batch->rows; first += ROWS_A_COMMIT) {
            HBK_TRY(hbk_progress(job->context, NULL, 0, error));
            HBK_TRY(decide_rows(&work, batch, first, error));
        }
    }
    summarise(&work, job->result);
    return HBK_OK;
}
