/* The methods that give each column, or each pair of them, an effect on a row's score. */
#include "base/chart.h"
#include "base/sort.h"
#include "explain/draws.h"
#include "explain/inquiry.h"
#include "explain/reasons.h"

#include <stdio.h>

enum {
    USUAL_TOP = 3,
    USUAL_BACKGROUND = 100,
    EFFECTS_AT_ONCE = 1 << 22,
    MOST_SHOWN = 10, /* in the summary, and in a waterfall */
    WATERFALLS = 3,
};

typedef struct effects_run {
    const hbk_inquiry *inquiry;
    hbk_question question;
    hbk_case_table background;
    hbk_explainer *explainer; /* NULL where the drawer serves */
    hbk_drawer drawer;
    hbk_topics topics;
    hbk_reason_layout layout;

    size_t rows;
    double *sizes;     /* for each topic, the sum of the sizes of its effects */
    char example[600]; /* the first row, in words */
} effects_run;

/* `reasons` are as `hbk_top_reasons` makes them. */
static void describe_first_row(effects_run *run, const hbk_explanation *explanation,
                               const hbk_column *reasons) {
    char *end = run->example + sizeof run->example, *at = run->example;
    at += snprintf(at, (size_t)(end - at), "The first row scores %.20s, against a base of %.20s",
                   hbk_readable(*explanation->scores).text, hbk_readable(*explanation->bases).text);
    for (size_t i = 0; i < HBK_MIN(run->layout.top, USUAL_TOP); i++) {
        const hbk_column *reason = reasons + i * hbk_reason_columns(&run->layout);
        const double effect = *reason[2].numbers;
        if (effect != 0)
            at += snprintf(at, (size_t)(end - at), "%s %.*s = %.*s %s %.20s", i ? ";" : ":",
                           HBK_QUOTE(hbk_text_at(&reason[0], 0)),
                           HBK_QUOTE(hbk_text_at(&reason[1], 0)), effect > 0 ? "adds" : "takes off",
                           hbk_readable(fabs(effect)).text);
    }
}

/* `name`, with as many underscores after it as set it apart from every column of effects. */
static hbk_status name_apart(const effects_run *run, hbk_column *column, hbk_arena *arena,
                             hbk_error *error) {
    while (run->inquiry->options->all &&
           hbk_dictionary_find(&run->topics.names, hbk_text_of(column->name)) >= 0)
        if (!(column->name = hbk_arena_format(arena, "%s_", column->name)))
            return HBK_OUT_OF_MEMORY(error);
    return HBK_OK;
}

static hbk_status add_column(const effects_run *run, hbk_column column, hbk_arena *arena,
                             hbk_table *answers, hbk_error *error) {
    answers->columns[answers->column_count] = column;
    return name_apart(run, &answers->columns[answers->column_count++], arena, error);
}

static hbk_status lay_out(effects_run *run, hbk_reason_rows rows, hbk_arena *arena,
                          hbk_table *answers, hbk_error *error) {
    const hbk_explanation *explanation = rows.explanation;
    const hbk_dictionary *names = &run->topics.names;
    const size_t width = run->layout.top * hbk_reason_columns(&run->layout);
    const hbk_column class = {"class", HBK_CATEGORY, .codes = explanation->outputs,
                              .levels = &run->inquiry->classes};
    const hbk_column score = {"score", HBK_NUMBER, .numbers = explanation->scores};
    const hbk_column base = {"base", HBK_NUMBER, .numbers = explanation->bases};
    const hbk_column others = {"others", HBK_NUMBER, .numbers = rows.rest};
    /* A sum of effects means something only where effects add up. */
    const bool adds_up = run->question.method == HBK_EXPLAIN_SHAP;
    *answers = (hbk_table){.rows = rows.inputs->rows};
    HBK_TRY(HBK_NEW(arena, answers->columns, 4 + HBK_MAX(width, names->count), error));
    if (run->inquiry->subject.outputs > 1)
        HBK_TRY(add_column(run, class, arena, answers, error));
    if (run->inquiry->options->all) {
        for (int32_t topic = 0; (size_t)topic < names->count; topic++)
            answers->columns[answers->column_count++] =
                (hbk_column){hbk_dictionary_level(names, topic).bytes, HBK_NUMBER,
                             .numbers = rows.sums + topic * answers->rows};
        if (adds_up && run->topics.hides)
            HBK_TRY(add_column(run, others, arena, answers, error));
        return add_column(run, base, arena, answers, error);
    }
    HBK_TRY(add_column(run, score, arena, answers, error));
    HBK_TRY(add_column(run, base, arena, answers, error));
    hbk_column *reasons = answers->columns + answers->column_count;
    HBK_TRY(hbk_top_reasons(&run->layout, rows, arena, reasons, error));
    if (answers->rows && !run->example[0])
        describe_first_row(run, explanation, reasons);
    answers->column_count += width;
    return adds_up ? add_column(run, others, arena, answers, error) : HBK_OK;
}

static void put_step(hbk_value *steps, const char *name, double effect) {
    hbk_value *step = hbk_put_object(steps, NULL);
    hbk_put_text(step, "reason", name);
    hbk_put_number(step, "effect", effect);
}

/* The first rows' paths from the base to the score, for the page. */
static hbk_status put_waterfalls(const effects_run *run, hbk_reason_rows rows, hbk_arena *arena,
                                 hbk_error *error) {
    hbk_reason_layout layout = {run->layout.speaker, &run->topics,
                                HBK_MIN(run->topics.names.count, MOST_SHOWN)};
    const double *hidden = rows.rest;
    hbk_column columns[3 * MOST_SHOWN];
    HBK_TRY(HBK_NEW(arena, rows.rest, rows.inputs->rows, error));
    HBK_TRY(hbk_top_reasons(&layout, rows, arena, columns, error));
    hbk_value *all = hbk_detail(hbk_put_array(&run->inquiry->job->result->root, "first_rows"));
    for (size_t row = 0; row < HBK_MIN(rows.inputs->rows, WATERFALLS); row++) {
        hbk_value *steps =
            hbk_caption(hbk_put_array(hbk_put_object(all, NULL), "steps"), "Why row %zu scores %s",
                        row + 1, hbk_readable(rows.explanation->scores[row]).text);
        for (const hbk_column *at = columns; at < columns + 3 * layout.top; at += 3) {
            char name[200];
            snprintf(name, sizeof name, "%.*s = %.*s", HBK_QUOTE(hbk_text_at(&at[0], row)),
                     HBK_QUOTE(hbk_text_at(&at[1], row)));
            if (at[2].numbers[row] != 0)
                put_step(steps, name, at[2].numbers[row]);
        }
        if (hidden[row] + rows.rest[row] != 0)
            put_step(steps, "all else", hidden[row] + rows.rest[row]);
        hbk_draw(steps,
                 (hbk_chart){
                     HBK_WATERFALL, "reason", {"effect"}, .start = rows.explanation->bases[row]});
    }
    return HBK_OK;
}

static hbk_status explain_batch(void *shared, const hbk_table *inputs, hbk_arena *arena,
                                hbk_table *answers, hbk_error *error) {
    effects_run *run = shared;
    const hbk_job *job = run->inquiry->job;
    hbk_explanation explanation;
    hbk_reason_rows rows = {inputs, &explanation};
    HBK_TRY(run->explainer
                ? hbk_explain(job->context, run->explainer, inputs, arena, &explanation, error)
                : hbk_explain_by_draws(&run->drawer, inputs, arena, &explanation, error));
    HBK_TRY(hbk_topics_gather(&run->topics, explanation.effects, inputs->rows, arena, &rows.sums,
                              &rows.rest, error));
    for (size_t topic = 0; topic < run->topics.names.count; topic++) {
        double sum = run->sizes[topic];
        for (size_t row = 0; row < inputs->rows; row++)
            sum += fabs(rows.sums[topic * inputs->rows + row]);
        run->sizes[topic] = sum;
    }
    if (job->result->for_page && run->rows == 0 && run->question.method == HBK_EXPLAIN_SHAP)
        HBK_TRY(put_waterfalls(run, rows, arena, error));
    run->rows += inputs->rows;
    return lay_out(run, rows, arena, answers, error);
}

/* It is a finding so that it reaches people whose rows go to the terminal. */
static void put_guide(const effects_run *run, hbk_result *result) {
    const bool compared = run->question.background;
    const char *meaning =
        run->question.method == HBK_EXPLAIN_MISSING
            ? compared
                  ? "Each is the score, less its mean with the background's values in that column"
                  : "Each is the score, less what it would be with that column unknown"
        : run->question.pairs ? "A pair's is what its two columns do together and not apart"
        : compared ? "The base is the background's score, and a row's effects add up to the rest"
                   : "The base is the score with nothing known, and a row's effects add up to the "
                     "rest";
    hbk_finding(result, "scale", HBK_NOTE, NULL, "effects are changes in %s. %s.%s%s%s",
                hbk_inquiry_quantity(run->inquiry).text, meaning, run->example[0] ? " " : "",
                run->example, run->example[0] ? "." : "");
    if (compared)
        hbk_detail(hbk_put_count(&result->root, "background_rows", run->background.inputs.rows));
    if (compared && run->background.inputs.rows < run->inquiry->background->inputs.rows)
        hbk_finding(result, "background_sampled", HBK_NOTE, NULL,
                    "%zu of the background's %s rows were drawn; --sample takes more",
                    run->background.inputs.rows,
                    hbk_readable((double)run->inquiry->background->inputs.rows).text);
}

static hbk_status put_summary(const effects_run *run, hbk_result *result, hbk_error *error) {
    const double rows = (double)run->rows;
    const size_t count = run->topics.names.count;
    uint32_t *order;
    HBK_TRY(HBK_NEW(run->inquiry->job->arena, order, count, error));
    HBK_TRY(hbk_order_by(run->sizes, count, order, error));
    hbk_summarise(result, "Explained %s row%s.", hbk_readable(rows).text, rows == 1 ? "" : "s");
    if (run->rows && count) {
        hbk_summarise(result, "What moves the score most is %s.",
                      hbk_dictionary_level(&run->topics.names, (int32_t)order[count - 1]).bytes);
        hbk_make_headline(result);
    }
    hbk_value *table =
        hbk_caption(hbk_put_array(&result->root, "effects"), "The %s that move the score most",
                    run->question.pairs ? "pairs" : "columns");
    for (size_t rank = 0; rows && rank < count; rank++) {
        const uint32_t topic = order[count - 1 - rank];
        hbk_value *entry = hbk_put_object(table, NULL);
        hbk_put_text(entry, "column",
                     hbk_dictionary_level(&run->topics.names, (int32_t)topic).bytes);
        hbk_value *size = hbk_put_number(entry, "mean_size", run->sizes[topic] / rows);
        if (rank == 0)
            hbk_caption(size, "mean size of effect");
        if (rank >= MOST_SHOWN)
            hbk_detail(entry);
    }
    hbk_draw(table, (hbk_chart){HBK_BARS, "column", {"mean_size"}});
    return HBK_OK;
}

static hbk_status start_method(effects_run *run, hbk_error *error) {
    const hbk_inquiry *inquiry = run->inquiry;
    const hbk_explain_options *options = inquiry->options;
    const bool missing = options->method == HBK_METHOD_MISSING;
    run->question =
        (hbk_question){missing ? HBK_EXPLAIN_MISSING : HBK_EXPLAIN_SHAP, inquiry->subject.scale,
                       inquiry->output, .pairs = options->method == HBK_METHOD_INTERACTIONS};
    if (inquiry->background) {
        const size_t most = options->sample == HBK_UNSET ? USUAL_BACKGROUND : options->sample;
        HBK_TRY(hbk_case_table_sample(inquiry->job, inquiry->background, most, &run->background,
                                      error));
        run->question.background = &run->background;
    }
    if (!inquiry->subject.box && options->method != HBK_METHOD_SAMPLED &&
        !(missing && inquiry->background))
        return hbk_explainer_new(inquiry->subject.model, run->question, inquiry->job->arena,
                                 &run->explainer, error);
    if (!inquiry->background)
        return HBK_FAIL(error, HBK_BAD_USAGE, "%s needs --background: typical rows to compare with",
                        inquiry->subject.box ? "a black box" : "--method sampled");
    return hbk_drawer_new(&inquiry->subject, run->question, (size_t)HBK_MAX(options->orders, 1),
                          &run->drawer, error);
}

static hbk_reason_layout layout_for(const effects_run *run) {
    const hbk_speaker *speaker = &run->inquiry->speaker;
    const hbk_explain_options *options = run->inquiry->options;
    const size_t top = options->top == HBK_UNSET ? USUAL_TOP : (size_t)options->top;
    hbk_reason_layout layout = {speaker, &run->topics, HBK_MIN(top, run->topics.names.count),
                                (options->only == HBK_ONLY_RAISING) -
                                    (options->only == HBK_ONLY_LOWERING),
                                .sentences = speaker->wording.phrase_count};
    for (size_t i = 0; i < speaker->featurizer->input_count; i++) {
        layout.sentences |= speaker->wording.columns && speaker->wording.columns[i].sentence;
        layout.words |= speaker->featurizer->inputs[i].type == HBK_TEXT && !run->question.pairs &&
                        !hbk_is_hidden(&speaker->wording, i);
    }
    return layout;
}

hbk_status hbk_explain_by_effects(hbk_inquiry *inquiry, hbk_error *error) {
    const hbk_job *job = inquiry->job;
    effects_run run = {inquiry};
    HBK_TRY(start_method(&run, error));
    HBK_TRY(hbk_topics_find(&inquiry->speaker, run.question.pairs, inquiry->options->all,
                            job->arena, &run.topics, error));
    run.layout = layout_for(&run);
    HBK_TRY(HBK_NEW(job->arena, run.sizes, run.topics.names.count, error));
    const hbk_row_answers answers = {"explaining", explain_batch, &run,
                                     EFFECTS_AT_ONCE / (run.topics.count + 1) + 1};
    HBK_TRY(hbk_answer_rows(job, inquiry->task, answers, error));
    put_guide(&run, job->result);
    return put_summary(&run, job->result, error);
}
