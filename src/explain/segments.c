/* The segments where the loss is worst. They are sought on half of the clusters and tested on the
 * other half, each at the level divided by their number (Bonferroni), since a search through many
 * conditions always finds some that look bad. */
#include "base/chart.h"
#include "base/random.h"
#include "explain/conjunctions.h"
#include "explain/losses.h"
#include "explain/phrases.h"
#include "report/cell.h"
#include "stats/distributions.h"

enum {
    MOST_SEGMENTS = 8,
    FEWEST_ROWS = 20, /* in a segment, in each half */
};

typedef struct segment_run {
    const hbk_losses *losses;
    hbk_speaker speaker;
    hbk_rule rules[MOST_SEGMENTS];
    size_t count, confirmed;

    hbk_table features;
    bool *tested;        /* the rows of the second half */
    bool *left, *inside; /* of those, the ones in no confirmed segment, and in the one in hand */
    hbk_row_sums all;
    double *influences, *scratch;
} segment_run;

/* Its worth is its excess loss in standard errors, if every row's loss varied alike. */
static hbk_merit judge(const void *aim, hbk_row_sums sums) {
    const hbk_row_sums *all = aim;
    const double rows = hbk_effective_rows(sums), share = sums.weight / all->weight;
    const double excess = sums.total / sums.weight - all->total / all->weight;
    if (rows < FEWEST_ROWS || excess <= 0 || share > 0.99)
        return (hbk_merit){0};
    const double worth = excess * sqrt(rows / (1 - share));
    return (hbk_merit){worth, share <= 2.0 / 3 ? worth : 0};
}

static hbk_status seek(segment_run *run, hbk_error *error) {
    const hbk_losses *losses = run->losses;
    const hbk_job *job = losses->subject->job;
    const hbk_random stream = hbk_random_stream(job->seed, "halves", 0);
    uint32_t *rows;
    double *values;
    size_t count = 0;
    hbk_row_sums all = {0};
    HBK_TRY(HBK_NEW(job->arena, rows, losses->cases.inputs.rows, error));
    HBK_TRY(HBK_NEW(job->arena, values, losses->cases.inputs.rows, error));
    for (uint32_t row = 0; row < losses->cases.inputs.rows; row++) {
        hbk_random random = hbk_random_at(&stream, losses->clusters[row]);
        run->left[row] = run->tested[row] = hbk_random_bits(&random) & 1;
        hbk_row_sums_add(run->tested[row] ? &run->all : &all, losses->cases.weights[row],
                         losses->losses[row]);
        rows[count] = row;
        values[count] = losses->losses[row];
        count += !run->tested[row];
    }
    hbk_case_table half;
    hbk_facets facets;
    HBK_TRY(hbk_case_table_take(job, &losses->cases, rows, count, &half, error));
    HBK_TRY(hbk_facets_find(job, losses->subject->model, &run->speaker.wording, &half.inputs,
                            &facets, error));
    hbk_rule_search search = {job,   &facets, half.weights, values, (size_t)losses->options->terms,
                              judge, &all};
    HBK_TRY(hbk_rule_search_start(&search, error));
    for (; run->count < MOST_SEGMENTS; run->count++) {
        HBK_TRY(hbk_rule_search_next(&search, &run->rules[run->count], error));
        if (run->rules[run->count].count == 0)
            break;
    }
    return HBK_OK;
}

static hbk_row_sums sum_inside(const segment_run *run, const double *values) {
    hbk_row_sums sums = {0};
    for (size_t row = 0; row < run->features.rows; row++)
        if (run->inside[row])
            hbk_row_sums_add(&sums, run->losses->cases.weights[row], values[row]);
    return sums;
}

/* The standard error of the segment's mean loss, less `contrast` times that of all tested rows. */
static double error_of(const segment_run *run, hbk_row_sums inside, double contrast) {
    const hbk_losses *losses = run->losses;
    for (size_t row = 0; row < run->features.rows; row++) {
        const double loss = losses->losses[row];
        const double own = (loss - inside.total / inside.weight) / inside.weight;
        const double common = (loss - run->all.total / run->all.weight) / run->all.weight;
        run->influences[row] = losses->cases.weights[row] *
                               (run->inside[row] * own - run->tested[row] * contrast * common);
    }
    return hbk_clustered_error(losses, run->influences, run->scratch);
}

static hbk_status put_segment(const segment_run *run, const hbk_rule *rule, hbk_row_sums inside,
                              double half_width, hbk_value *table, hbk_error *error) {
    const hbk_losses *losses = run->losses;
    const double mean = inside.total / inside.weight, usual = run->all.total / run->all.weight;
    hbk_value *entry = hbk_put_object(table, NULL);
    hbk_caption(hbk_put_number(entry, "share", inside.weight / run->all.weight), "share of rows");
    hbk_put_estimate(entry, "loss",
                     (hbk_estimate){mean, fmax(mean - half_width, 0), mean + half_width});
    if (losses->subject->outputs == 1) {
        hbk_put_number(entry, "predicted", sum_inside(run, losses->scores).total / inside.weight);
        hbk_put_number(entry, "actual", sum_inside(run, losses->targets).total / inside.weight);
    }
    HBK_TRY(hbk_put_rule(&run->speaker, rule, entry, "segment", error));
    if (run->confirmed == 0 && hbk_member(entry, "segment"))
        hbk_summarise(losses->subject->job->result, "Where %s, its loss is %s, against %s overall.",
                      hbk_member(entry, "segment")->text, hbk_readable(mean).text,
                      hbk_readable(usual).text);
    return HBK_OK;
}

static hbk_status test(segment_run *run, const hbk_rule *rule, hbk_value *table, hbk_error *error) {
    const hbk_losses *losses = run->losses;
    for (size_t row = 0; row < run->features.rows; row++)
        run->inside[row] =
            run->left[row] && hbk_rule_holds(run->speaker.featurizer, rule, &run->features, row);
    const hbk_row_sums inside = sum_inside(run, losses->losses);
    const double clusters = (double)hbk_cluster_count(losses, run->inside, run->scratch);
    const double degrees = fmin(clusters, hbk_effective_rows(inside)) - 1;
    if (degrees < 1)
        return HBK_OK;
    const double level = losses->options->level, widening = sqrt(1 + 1 / degrees);
    const double usual = run->all.total / run->all.weight;
    const double bar = hbk_student_quantile(1 - (1 - level) / (double)run->count, degrees);
    if (inside.total / inside.weight - usual <=
        bar * widening * error_of(run, inside, 1) + 1e-9 * usual)
        return HBK_OK;
    const double half_width =
        hbk_student_quantile((1 + level) / 2, degrees) * widening * error_of(run, inside, 0);
    HBK_TRY(put_segment(run, rule, inside, half_width, table, error));
    run->confirmed++;
    for (size_t row = 0; row < run->features.rows; row++)
        run->left[row] &= !run->inside[row];
    return HBK_OK;
}

hbk_status hbk_put_segments(const hbk_losses *losses, hbk_error *error) {
    const hbk_job *job = losses->subject->job;
    const hbk_featurizer *featurizer = &losses->subject->model->featurizer;
    const size_t rows = losses->cases.inputs.rows;
    segment_run run = {losses, {featurizer}};
    HBK_TRY(HBK_NEW(job->arena, run.tested, rows, error));
    HBK_TRY(HBK_NEW(job->arena, run.left, rows, error));
    HBK_TRY(HBK_NEW(job->arena, run.inside, rows, error));
    HBK_TRY(HBK_NEW(job->arena, run.influences, rows, error));
    HBK_TRY(HBK_NEW(job->arena, run.scratch, rows, error));
    HBK_TRY(hbk_featurize(featurizer, &losses->cases.inputs, job->arena, &run.features, error));
    HBK_TRY(seek(&run, error));
    hbk_value *table = hbk_caption(hbk_put_array(&job->result->root, "segments"),
                                   "Where the loss is worst; each leaves out the rows above it");
    for (size_t i = 0; i < run.count; i++)
        HBK_TRY(test(&run, &run.rules[i], table, error));
    hbk_draw(table, (hbk_chart){HBK_BARS, "segment", {"loss"}});
    if (run.confirmed == 0)
        hbk_summarise(job->result, "No segment's loss is clearly worse than the rest's.");
    return HBK_OK;
}
