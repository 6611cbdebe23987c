#include "audit/contrast.h"

#include "audit/auc.h"
#include "crossfit/validation.h"
#include "learn/calibration.h"
#include "learn/fit_tasks.h"
#include "score/score.h"

enum {
    FOLDS = 4,
    MOST_ROWS = 20000,
    MOST_IMBALANCE = 8, /* rows of the larger side for each of the smaller */
    BLOCK_ROWS = 1 << 15,
};

static const double STOPPING_SHARE = 0.2, LEAST_AUC_THAT_MATTERS = 0.55, MOST_LOG_RATIO = 20;

/* Stopping early leaves margins too timid, and a slope mends that. A steeper one than this would
 * only magnify noise. */
static const double MOST_SLOPE = 2;

typedef struct hbk_contrast_models {
    hbk_split_rules rules;
    hbk_fold folds[FOLDS];
    hbk_featurizer featurizers[FOLDS];
    hbk_fit fits[FOLDS];
    double slope;
} models;

static hbk_learner quick_learner(void) {
    hbk_learner learner = hbk_learner_of(HBK_LEARNER_BOOST);
    hbk_learner_suggest(&learner, "max_depth", 3);
    hbk_learner_suggest(&learner, "trees", 100);
    hbk_learner_suggest(&learner, "learning_rate", 0.2);
    hbk_learner_suggest(&learner, "patience", 10);
    hbk_learner_suggest(&learner, "min_leaf", 10);
    hbk_learner_suggest(&learner, "split_share", 1);
    return learner;
}

static hbk_status fit_fold(const hbk_job *job, void *shared, size_t index, hbk_error *error) {
    const hbk_contrast *contrast = shared;
    models *all = contrast->models;
    const hbk_learner learner = quick_learner();
    hbk_feature_options options;
    hbk_options_reset(hbk_feature_options_declared, &options);
    options.groups = all->rules.groups;

    hbk_fold inner;
    hbk_validation validation;
    HBK_TRY(hbk_split_once(&all->rules, all->folds[index].training, STOPPING_SHARE, job->seed,
                           job->arena, &inner, error));
    HBK_TRY(hbk_validation_prepare(job, &contrast->sample.data, &learner, &options, &inner, 1,
                                   &validation, error));
    const hbk_prepared_fold *fold = &validation.folds[0];
    all->featurizers[index] = fold->featurizer;
    HBK_TRY(hbk_learner_fit(job, &learner, &fold->featurizer, &fold->training, &fold->held_out,
                            &all->fits[index], error));

    double *margins;
    HBK_TRY(HBK_NEW_UNSET(job->arena, margins, fold->features.rows, error));
    HBK_TRY(hbk_score_predictor(job->context, &all->fits[index].predictor, &fold->features, margins,
                                error));
    const hbk_subset held_out = all->folds[index].held_out;
    for (size_t i = 0; i < held_out.count; i++)
        contrast->log_ratios[held_out.rows[i]] = margins[held_out.rows[i]];
    return HBK_OK;
}

static hbk_status fit_folds(const hbk_job *job, hbk_contrast *contrast, hbk_error *error) {
    const hbk_joint_sample *sample = &contrast->sample;
    const size_t rows = sample->table.rows;
    uint32_t *strata;
    hbk_subset all;
    HBK_TRY(HBK_NEW(job->arena, contrast->models, 1, error));
    HBK_TRY(HBK_NEW(job->arena, contrast->log_ratios, rows, error));
    HBK_TRY(HBK_NEW_UNSET(job->arena, strata, rows, error));
    for (size_t row = 0; row < rows; row++)
        strata[row] = row >= sample->sides[0].count;
    contrast->models->rules = (hbk_split_rules){strata, 2, sample->groups};
    HBK_TRY(hbk_subset_all(rows, job->arena, &all, error));
    HBK_TRY(hbk_split_folds(&contrast->models->rules, all, FOLDS, job->seed, job->arena,
                            contrast->models->folds, error));
    const hbk_fit_tasks tasks = {"comparing", &sample->table, FOLDS,
                                 fit_fold,    contrast,       .keep_memory = true};
    return hbk_run_fits(job, &tasks, error);
}

static void add_importance(const hbk_table *table, const hbk_featurizer *featurizer,
                           const double *shares, double *importance) {
    /* Inputs keep the order of the columns. */
    for (size_t i = 0, c = 0; i < featurizer->input_count; i++, c++) {
        const hbk_input *input = &featurizer->inputs[i];
        while (strcmp(table->columns[c].name, input->name) != 0)
            c++;
        for (size_t f = 0; f < input->feature_count; f++)
            importance[c] += shares[input->first_feature + f] / FOLDS;
    }
}

static double log_ratio_of(const models *all, double margin) {
    return fmin(fmax(all->slope * margin, -MOST_LOG_RATIO), MOST_LOG_RATIO);
}

static hbk_status judge(const hbk_job *job, hbk_contrast *contrast, hbk_error *error) {
    const hbk_joint_sample *sample = &contrast->sample;
    models *all = contrast->models;
    HBK_TRY(hbk_auc_with_interval(&sample->data, contrast->log_ratios, sample->groups, job->arena,
                                  &contrast->auc, error));
    HBK_TRY(HBK_NEW(job->arena, contrast->importance, sample->table.column_count, error));
    for (size_t fold = 0; fold < FOLDS; fold++)
        add_importance(&sample->table, &all->featurizers[fold], all->fits[fold].importance,
                       contrast->importance);
    const hbk_truth truth = {sample->table.rows, 1, sample->data.targets, sample->data.weights,
                             HBK_BINARY};
    if (contrast->auc.low > 0.5)
        all->slope = fmin(hbk_fit_rescaling(&truth, contrast->log_ratios).slope, MOST_SLOPE);
    for (size_t row = 0; row < truth.rows; row++)
        contrast->log_ratios[row] = log_ratio_of(all, contrast->log_ratios[row]);
    contrast->judged = true;
    return HBK_OK;
}

hbk_status hbk_contrast_fit(const hbk_job *job, const hbk_side sides[2], hbk_contrast *contrast,
                            hbk_error *error) {
    *contrast = (hbk_contrast){{sides[0], sides[1]}, .auc = {NAN, NAN, NAN}};
    const size_t first = hbk_count_weighted(sides[0].weights, sides[0].table->rows),
                 second = hbk_count_weighted(sides[1].weights, sides[1].table->rows),
                 most = HBK_MIN(MOST_ROWS, MOST_IMBALANCE * HBK_MIN(first, second));
    if (HBK_MIN(first, second) < HBK_LEAST_CONTRAST_ROWS || sides[0].table->column_count == 0)
        return HBK_OK;
    HBK_TRY(hbk_sample_sides(job, sides, most, &contrast->sample, error));
    const hbk_thinned *taken = contrast->sample.sides;
    if (HBK_MIN(taken[0].count, taken[1].count) < HBK_LEAST_CONTRAST_ROWS)
        return HBK_OK;
    const hbk_status status = fit_folds(job, contrast, error);
    if (status != HBK_BAD_DATA)
        return status == HBK_OK ? judge(job, contrast, error) : status;
    /* Too few groups to split, or nothing to learn from. */
    contrast->log_ratios = NULL;
    contrast->models = NULL;
    return HBK_OK;
}

bool hbk_contrast_differs(const hbk_contrast *contrast) {
    return contrast->auc.low > LEAST_AUC_THAT_MATTERS;
}

typedef struct scoring {
    const models *models;
    const hbk_table *table;
    double *log_ratios;
} scoring;

/* By the mean margin of the folds' models. */
static hbk_status score_block(const hbk_job *job, void *shared, size_t index, hbk_error *error) {
    const scoring *all = shared;
    const size_t start = index * BLOCK_ROWS;
    hbk_table block = {HBK_MIN(BLOCK_ROWS, all->table->rows - start), all->table->column_count};
    double *margins, *means = memset(all->log_ratios + start, 0, block.rows * sizeof *means);
    HBK_TRY(HBK_NEW_UNSET(job->arena, margins, block.rows, error));
    HBK_TRY(HBK_NEW(job->arena, block.columns, block.column_count, error));
    for (size_t c = 0; c < block.column_count; c++)
        block.columns[c] = hbk_column_from(&all->table->columns[c], start);
    for (size_t fold = 0; fold < FOLDS; fold++) {
        const hbk_featurizer *featurizer = &all->models->featurizers[fold];
        hbk_table inputs, features;
        HBK_TRY(hbk_featurizer_bind(featurizer, &block, job->arena, &inputs, error));
        HBK_TRY(hbk_featurize(featurizer, &inputs, job->arena, &features, error));
        HBK_TRY(hbk_score_predictor(job->context, &all->models->fits[fold].predictor, &features,
                                    margins, error));
        for (size_t row = 0; row < block.rows; row++)
            means[row] += margins[row] / FOLDS;
    }
    for (size_t row = 0; row < block.rows; row++)
        means[row] = log_ratio_of(all->models, means[row]);
    return HBK_OK;
}

hbk_status hbk_contrast_ratios(const hbk_job *job, const hbk_contrast *contrast, size_t side,
                               double *ratios, hbk_error *error) {
    const hbk_table *table = contrast->sides[side].table;
    if (!contrast->judged || contrast->models->slope == 0) {
        for (size_t row = 0; row < table->rows; row++)
            ratios[row] = 1;
        return HBK_OK;
    }
    scoring all = {contrast->models, table, ratios};
    const hbk_fit_tasks tasks = {"weighing", &(hbk_table){0},
                                 (table->rows + BLOCK_ROWS - 1) / BLOCK_ROWS, score_block, &all};
    HBK_TRY(hbk_run_fits(job, &tasks, error));
    const hbk_thinned *taken = contrast->sample.sides;
    for (size_t i = 0; i < taken[side].count; i++)
        ratios[taken[side].rows[i]] = contrast->log_ratios[side * taken[0].count + i];
    for (size_t row = 0; row < table->rows; row++)
        ratios[row] = exp(ratios[row]);
    return HBK_OK;
}

/* Of the ratios, each cut at `limit`. */
static double clipped_mean(const hbk_side *side, const double *ratios, double limit) {
    double sum = 0, total = 0;
    for (size_t row = 0; row < side->table->rows; row++) {
        const double weight = side->weights ? side->weights[row] : 1;
        sum += weight * HBK_MIN(ratios[row], limit);
        total += weight;
    }
    return total > 0 ? sum / total : 1;
}

hbk_clipping hbk_clip_ratios(const hbk_side *side, double *ratios) {
    const size_t rows = side->table->rows;
    const double mean = clipped_mean(side, ratios, INFINITY);
    const double limit = mean * sqrt(fmax(hbk_effective_size(side->weights, rows), 1));
    const double kept = clipped_mean(side, ratios, limit);
    for (size_t row = 0; row < rows; row++)
        ratios[row] = HBK_MIN(ratios[row], limit) / kept;
    return (hbk_clipping){limit / kept, 1 - kept / mean};
}
