/* The score as one input, or two, run through their values while the others stay as they are.
 * Averaged over rows, it is the partial dependence (Friedman 2001). */
#include "base/chart.h"
#include "base/sort.h"
#include "explain/domain.h"
#include "explain/inquiry.h"
#include "explain/wording.h"
#include "score/score.h"

enum {
    USUAL_POINTS = 50,
    USUAL_POINTS_OF_TWO = 20,
    USUAL_SAMPLE = 2000,
    SCORES_IN_TASK = 4096,
    MOST_SCORES = 50000000, /* with --each */
    MOST_SHOWN = 10,
};

/* What a sweep varies, and its points among all the run's. */
typedef struct sweep {
    size_t inputs[2];
    size_t first, count;
} sweep;

typedef struct sweep_point {
    const sweep *sweep;
    double values[2];
} sweep_point;

typedef struct sweep_run {
    const hbk_inquiry *inquiry;
    size_t axes; /* 1 or 2 */
    sweep *sweeps;
    sweep_point *points;
    size_t sweep_count, point_count, point_capacity, points_in_task;

    hbk_case_table rows;
    double *cells, *own_scores;
    double *means; /* for each point */
    double *each;  /* rows by points; NULL without --each */
} sweep_run;

static size_t picks_of(const sweep_run *run, const hbk_domain *domain) {
    const int64_t asked = run->inquiry->options->points;
    const size_t usual = run->axes == 2 ? USUAL_POINTS_OF_TWO : USUAL_POINTS;
    return HBK_MIN(asked == HBK_UNSET ? usual : (size_t)asked, domain->count);
}

/* Numbers are thinned evenly, and levels to the commonest. */
static double value_picked(const sweep_run *run, const hbk_domain *domain, size_t pick) {
    const size_t spaced = hbk_spaced(pick, picks_of(run, domain), domain->count);
    return domain->spans[domain->quantiles ? spaced : pick].low;
}

static hbk_status add_sweep(sweep_run *run, const hbk_domain *domains, const size_t inputs[2],
                            hbk_error *error) {
    const hbk_domain *first = &domains[inputs[0]], *second = &domains[inputs[1]];
    const size_t across = run->axes == 2 ? picks_of(run, second) : 1;
    sweep *added = &run->sweeps[run->sweep_count++];
    *added = (sweep){{inputs[0], inputs[1]}, run->point_count, picks_of(run, first) * across};
    HBK_TRY(HBK_RESERVE(run->inquiry->job->arena, run->points, run->point_capacity,
                        added->first + added->count, error));
    for (size_t i = 0; i < added->count; i++)
        run->points[run->point_count++] = (sweep_point){
            added, {value_picked(run, first, i / across), value_picked(run, second, i % across)}};
    return HBK_OK;
}

static hbk_status find_varied(const hbk_inquiry *inquiry, const hbk_domain *domains,
                              const char *name, size_t *input, hbk_error *error) {
    const hbk_speaker *speaker = &inquiry->speaker;
    HBK_TRY(hbk_input_named(speaker->featurizer, "--vary", name, input, error));
    const char *fault = hbk_is_hidden(&speaker->wording, *input)               ? "is hidden"
                        : speaker->featurizer->inputs[*input].type == HBK_TEXT ? "is text"
                        : domains[*input].count == 0 ? "has no effect on the model, or no values"
                                                     : NULL;
    return fault ? HBK_FAIL(error, HBK_BAD_USAGE, "--vary: '%s' %s", name, fault) : HBK_OK;
}

static hbk_status plan_sweeps(sweep_run *run, hbk_error *error) {
    const hbk_inquiry *inquiry = run->inquiry;
    const hbk_list *vary = &inquiry->options->vary;
    hbk_domain *domains;
    size_t inputs[2];
    HBK_TRY(hbk_domains_find(inquiry->job, inquiry->subject.model,
                             &hbk_inquiry_reference(inquiry)->inputs, &domains, error));
    HBK_TRY(HBK_NEW(inquiry->job->arena, run->sweeps, inquiry->subject.inputs, error));
    for (size_t i = 0; vary->count == 0 && i < inquiry->subject.inputs; i++)
        if (domains[i].count && !hbk_is_hidden(&inquiry->speaker.wording, i))
            HBK_TRY(add_sweep(run, domains, (size_t[]){i, i}, error));
    if (vary->count == 0)
        return run->sweep_count ? HBK_OK
                                : HBK_FAIL(error, HBK_BAD_DATA, "the model has no column to vary");
    HBK_TRY(find_varied(inquiry, domains, vary->items[0], &inputs[0], error));
    HBK_TRY(find_varied(inquiry, domains, vary->items[vary->count - 1], &inputs[1], error));
    if (vary->count > 2 || (vary->count == 2 && inputs[0] == inputs[1]))
        return HBK_FAIL(error, HBK_BAD_USAGE, "--vary takes one column, or two different ones");
    return add_sweep(run, domains, inputs, error);
}

static size_t output_of(const sweep_run *run, size_t row) {
    const size_t outputs = run->inquiry->subject.outputs;
    return (size_t)(run->inquiry->output == HBK_LIKELIEST_CLASS
                        ? hbk_likeliest_class(run->own_scores + row * outputs, outputs)
                        : run->inquiry->output);
}

static hbk_status score_points(const void *shared, size_t index, hbk_arena *arena,
                               hbk_error *error) {
    const sweep_run *run = shared;
    const hbk_subject *subject = &run->inquiry->subject;
    const size_t rows = run->rows.inputs.rows, first = index * run->points_in_task;
    const size_t count = HBK_MIN(run->points_in_task, run->point_count - first);
    double *cells, *scores;
    HBK_TRY(HBK_NEW_UNSET(arena, cells, count * rows * subject->inputs, error));
    HBK_TRY(HBK_NEW_UNSET(arena, scores, count * rows * subject->outputs, error));
    for (size_t p = 0; p < count; p++) {
        const sweep_point *point = &run->points[first + p];
        double *made = cells + p * rows * subject->inputs;
        memcpy(made, run->cells, rows * subject->inputs * sizeof *made);
        for (size_t row = 0; row < rows; row++)
            for (size_t axis = 0; axis < run->axes; axis++)
                made[row * subject->inputs + point->sweep->inputs[axis]] = point->values[axis];
    }
    HBK_TRY(hbk_subject_score(subject, cells, count * rows, scores, error));
    for (size_t p = 0; p < count; p++) {
        double sum = 0, weight = 0;
        for (size_t row = 0; row < rows; row++) {
            const double score = scores[(p * rows + row) * subject->outputs + output_of(run, row)];
            sum += hbk_case_weight(&run->rows, row) * score;
            weight += hbk_case_weight(&run->rows, row);
            if (run->each)
                run->each[row * run->point_count + first + p] = score;
        }
        run->means[first + p] = sum / weight;
    }
    return HBK_OK;
}

static hbk_status score_sweeps(sweep_run *run, hbk_error *error) {
    const hbk_inquiry *inquiry = run->inquiry;
    const hbk_explain_options *options = inquiry->options;
    hbk_arena *arena = inquiry->job->arena;
    const size_t most = options->sample == HBK_UNSET ? USUAL_SAMPLE : (size_t)options->sample;
    HBK_TRY(hbk_case_table_sample(inquiry->job, &inquiry->data, most, &run->rows, error));
    if (options->each) {
        run->rows = inquiry->data;
        if (run->rows.inputs.rows * run->point_count > MOST_SCORES)
            return HBK_FAIL(error, HBK_BAD_USAGE,
                            "--each would write over 50 million rows; choose some with --where");
        HBK_TRY(HBK_NEW_UNSET(arena, run->each, run->rows.inputs.rows * run->point_count, error));
    }
    const hbk_table *rows = &run->rows.inputs;
    HBK_TRY(hbk_subject_cells(&inquiry->subject, rows, arena, &run->cells, error));
    HBK_TRY(hbk_subject_score_table(&inquiry->subject, rows, arena, &run->own_scores, error));
    HBK_TRY(HBK_NEW(arena, run->means, run->point_count, error));
    run->points_in_task = HBK_MAX(SCORES_IN_TASK / rows->rows, 1);
    const size_t tasks = (run->point_count + run->points_in_task - 1) / run->points_in_task;
    return hbk_subject_each(&inquiry->subject, tasks, score_points, run, error);
}

static hbk_text text_of_point(const sweep_run *run, const sweep_point *point, size_t axis,
                              hbk_value_room *room) {
    return hbk_value_text(&run->inquiry->speaker.featurizer->inputs[point->sweep->inputs[axis]],
                          point->values[axis], room);
}

/* `column` and `value` for each axis, with a row for each point. */
static hbk_status name_points(const sweep_run *run, hbk_column *columns, hbk_error *error) {
    static const char *const names[] = {"column", "value", "column_2", "value_2"};
    hbk_arena *arena = run->inquiry->job->arena;
    for (size_t c = 0; c < 2 * run->axes; c++) {
        hbk_text_column texts;
        HBK_TRY(
            hbk_text_column_start(names[c], run->point_count, arena, &columns[c], &texts, error));
        for (const sweep_point *at = run->points; at < run->points + run->point_count; at++) {
            hbk_value_room room;
            const char *name = hbk_shown_name(&run->inquiry->speaker, at->sweep->inputs[c / 2]);
            hbk_buffer_add(&texts.buffer,
                           c % 2 ? text_of_point(run, at, c / 2, &room) : hbk_text_of(name));
            hbk_text_column_end(&texts);
        }
        HBK_TRY(hbk_text_column_finish(&texts, arena, error));
    }
    return HBK_OK;
}

/* One row's own curves, after its kept columns and its number. */
static hbk_status write_own(const sweep_run *run, size_t row, hbk_table *answers, hbk_arena *arena,
                            hbk_error *error) {
    uint32_t *repeated;
    hbk_table kept;
    HBK_TRY(HBK_NEW_UNSET(arena, repeated, answers->rows, error));
    for (size_t i = 0; i < answers->rows; i++) {
        repeated[i] = (uint32_t)row;
        answers->columns[0].numbers[i] = (double)row + 1;
    }
    answers->columns[answers->column_count - 1].numbers = run->each + row * run->point_count;
    HBK_TRY(hbk_table_take(&run->rows.extras, repeated, answers->rows, arena, &kept, error));
    return hbk_write_answers(run->inquiry->task->sink, &kept, answers, arena, error);
}

static hbk_status write_sweeps(const sweep_run *run, hbk_error *error) {
    hbk_arena *arena = run->inquiry->job->arena;
    hbk_column columns[6] = {{"row", HBK_NUMBER}};
    HBK_TRY(HBK_NEW(arena, columns[0].numbers, run->point_count, error));
    HBK_TRY(name_points(run, columns + 1, error));
    columns[1 + 2 * run->axes] = (hbk_column){"score", HBK_NUMBER, .numbers = run->means};
    hbk_table answers = {run->point_count, 1 + 2 * run->axes, columns + 1};
    if (!run->each)
        return hbk_write_answers(run->inquiry->task->sink, &(hbk_table){0}, &answers, arena, error);
    answers = (hbk_table){run->point_count, 2 + 2 * run->axes, columns};
    for (size_t row = 0; row < run->rows.inputs.rows; row++) {
        hbk_arena scratch = {0};
        const hbk_status status = write_own(run, row, &answers, &scratch, error);
        hbk_arena_free(&scratch);
        HBK_TRY(status);
    }
    return HBK_OK;
}

static hbk_value *put_value(const sweep_run *run, const sweep_point *point, size_t axis,
                            const char *key, hbk_value *parent) {
    hbk_value_room room;
    if (run->inquiry->speaker.featurizer->inputs[point->sweep->inputs[axis]].type == HBK_NUMBER)
        return hbk_put_number(parent, key, point->values[axis]);
    return hbk_put_text(parent, key, text_of_point(run, point, axis, &room).bytes);
}

static void put_curve(const sweep_run *run, const sweep *own, bool drawn, hbk_value *entry) {
    const hbk_speaker *speaker = &run->inquiry->speaker;
    const hbk_model *model = run->inquiry->subject.model;
    hbk_value *points = hbk_detail(hbk_put_array(entry, "points"));
    for (size_t p = own->first; p < own->first + own->count; p++) {
        hbk_value *point = hbk_put_object(points, NULL);
        for (size_t axis = 0; axis < run->axes; axis++)
            hbk_caption(put_value(run, &run->points[p], axis, axis ? "value_2" : "value", point),
                        "%s", hbk_shown_name(speaker, own->inputs[axis]));
        hbk_put_number(point, "score", run->means[p]);
    }
    hbk_chart chart = {HBK_LINES, "value", {"score"}, hbk_shown_name(speaker, own->inputs[0])};
    chart.steps = model->predictor.trees.count && !model->predictor.linear.term_count;
    if (run->axes == 2)
        chart = (hbk_chart){HBK_HEAT_MAP, "value", {"value_2", "score"}, "The score"};
    else if (model->featurizer.inputs[own->inputs[0]].levels)
        chart.kind = HBK_BARS;
    if (drawn)
        hbk_draw(points, chart);
}

/* The points of a sweep's lowest and highest score. */
static void find_extremes(const sweep_run *run, const sweep *own, size_t extremes[2]) {
    extremes[0] = extremes[1] = own->first;
    for (size_t p = own->first; p < own->first + own->count; p++) {
        extremes[0] = run->means[p] < run->means[extremes[0]] ? p : extremes[0];
        extremes[1] = run->means[p] > run->means[extremes[1]] ? p : extremes[1];
    }
}

static void put_sweep(const sweep_run *run, const sweep *own, size_t rank, hbk_value *table) {
    const hbk_speaker *speaker = &run->inquiry->speaker;
    size_t extremes[2];
    find_extremes(run, own, extremes);
    hbk_value *entry = hbk_put_object(table, NULL);
    hbk_put_text(entry, "column", hbk_shown_name(speaker, own->inputs[0]));
    if (run->axes == 2)
        hbk_caption(hbk_put_text(entry, "column_2", hbk_shown_name(speaker, own->inputs[1])),
                    "with");
    hbk_put_number(entry, "swing", run->means[extremes[1]] - run->means[extremes[0]]);
    for (size_t end = 0; end < 2; end++) {
        hbk_put_number(entry, end ? "highest" : "lowest", run->means[extremes[end]]);
        if (run->axes == 1)
            hbk_caption(put_value(run, &run->points[extremes[end]], 0,
                                  end ? "highest_at" : "lowest_at", entry),
                        "at");
    }
    put_curve(run, own, rank < MOST_SHOWN, entry);
    if (rank >= MOST_SHOWN)
        hbk_detail(entry);
}

static hbk_status put_sweeps(const sweep_run *run, hbk_error *error) {
    const hbk_job *job = run->inquiry->job;
    const size_t rows = run->rows.inputs.rows;
    double *falls;
    uint32_t *order;
    HBK_TRY(HBK_NEW(job->arena, falls, run->sweep_count, error));
    HBK_TRY(HBK_NEW(job->arena, order, run->sweep_count, error));
    for (size_t i = 0, extremes[2]; i < run->sweep_count; i++) {
        find_extremes(run, &run->sweeps[i], extremes);
        falls[i] = run->means[extremes[0]] - run->means[extremes[1]];
    }
    HBK_TRY(hbk_order_by(falls, run->sweep_count, order, error));
    hbk_finding(job->result, "scale", HBK_NOTE, NULL,
                "the score is %s with the value put in place of the row's own%s%s%s",
                hbk_inquiry_quantity(run->inquiry).text,
                rows > 1 && !run->each ? ", on average over " : "",
                rows > 1 && !run->each ? hbk_readable((double)rows).text : "",
                rows > 1 && !run->each ? " rows" : "");
    const hbk_speaker *speaker = &run->inquiry->speaker;
    const bool paired = run->axes == 2;
    if (run->sweep_count)
        hbk_summarise(job->result, "Varying %s%s%s moves the score by up to %s.",
                      hbk_shown_name(speaker, run->sweeps[order[0]].inputs[0]),
                      paired ? " and " : "",
                      paired ? hbk_shown_name(speaker, run->sweeps[order[0]].inputs[1]) : "",
                      hbk_readable(-falls[order[0]] + 0.0).text);
    hbk_detail(hbk_put_count(&job->result->root, "rows_averaged", rows));
    hbk_value *table =
        hbk_caption(hbk_put_array(&job->result->root, "sweeps"), "How far the score moves");
    for (size_t rank = 0; rank < run->sweep_count; rank++)
        put_sweep(run, &run->sweeps[order[rank]], rank, table);
    return HBK_OK;
}

hbk_status hbk_explain_by_sweep(hbk_inquiry *inquiry, hbk_error *error) {
    sweep_run run = {inquiry, .axes = inquiry->options->vary.count == 2 ? 2 : 1};
    if (inquiry->task->keep.count && !inquiry->options->each)
        return HBK_FAIL(error, HBK_BAD_USAGE, "a sweep averages its rows, so --keep needs --each");
    HBK_TRY(hbk_inquiry_read(inquiry, error));
    HBK_TRY(plan_sweeps(&run, error));
    HBK_TRY(score_sweeps(&run, error));
    HBK_TRY(write_sweeps(&run, error));
    return put_sweeps(&run, error);
}
