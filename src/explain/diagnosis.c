#include "base/sort.h"
#include "explain/draws.h"
#include "explain/losses.h"

enum {
    FEWEST_ROWS = 10,
    SHAP_STEPS = 100000000, /* nodes times rows, which bounds the rows that are explained */
    FEWEST_SHAP_ROWS = 200,
    MOST_SHAP_ROWS = 10000,
    BOX_BACKGROUND = 20,
};

const hbk_option hbk_diagnosis_options_declared[] = {
    {"sample", HBK_OPTION_INTEGER, offsetof(hbk_diagnosis_options, sample), "N",
     "use at most this many rows, drawn at random", .fallback = "100000", .least = FEWEST_ROWS,
     .most = HBK_MOST_ROWS},
    {"repeats", HBK_OPTION_INTEGER, offsetof(hbk_diagnosis_options, repeats), "N",
     "how often to scramble each column", .fallback = "3", .least = 1, .most = 1000},
    {"terms", HBK_OPTION_INTEGER, offsetof(hbk_diagnosis_options, terms), "N",
     "the most conditions that describe a segment", .fallback = "2", .least = 1,
     .most = HBK_MOST_CONDITIONS},
    {"level", HBK_OPTION_NUMBER, offsetof(hbk_diagnosis_options, level), "P",
     "how often an interval should hold the truth, and no segment be a chance one",
     .fallback = "0.95", .most = 1, .exclusive = true},
    {0},
};

double hbk_clustered_error(const hbk_losses *losses, const double *influences, double *scratch) {
    const size_t rows = losses->cases.inputs.rows;
    double squares = 0;
    memset(scratch, 0, rows * sizeof *scratch);
    for (size_t row = 0; row < rows; row++)
        scratch[losses->clusters[row]] += influences[row];
    for (size_t cluster = 0; cluster < rows; cluster++)
        squares += scratch[cluster] * scratch[cluster];
    return sqrt(squares);
}

size_t hbk_cluster_count(const hbk_losses *losses, const bool *among, double *scratch) {
    const size_t rows = losses->cases.inputs.rows;
    size_t count = 0;
    memset(scratch, 0, rows * sizeof *scratch);
    for (size_t row = 0; row < rows; row++)
        if (!among || among[row])
            count += scratch[losses->clusters[row]]++ == 0;
    return count;
}

/* A cluster is numbered by its first row. A row without a key is one of its own. */
static hbk_status number_clusters(const uint64_t *groups, const uint32_t *rows, hbk_losses *losses,
                                  hbk_error *error) {
    hbk_arena *arena = losses->subject->job->arena;
    const size_t count = losses->cases.inputs.rows;
    uint64_t *keys;
    uint32_t *order;
    HBK_TRY(HBK_NEW(arena, losses->clusters, count, error));
    HBK_TRY(HBK_NEW(arena, keys, count, error));
    HBK_TRY(HBK_NEW(arena, order, count, error));
    for (uint32_t i = 0; i < count; i++) {
        keys[i] = groups ? groups[rows[i]] : 0;
        order[i] = i;
    }
    HBK_TRY(hbk_sort_keys(keys, order, count, error));
    for (size_t i = 0; i < count; i++)
        losses->clusters[order[i]] =
            i && keys[i] && keys[i] == keys[i - 1] ? losses->clusters[order[i - 1]] : order[i];
    return HBK_OK;
}

/* Of many classes, the labels are numbered afresh in each table. */
static hbk_status find_targets(const hbk_outcomes *outcomes, const uint32_t *rows,
                               hbk_losses *losses, hbk_error *error) {
    const hbk_model *model = losses->subject->model;
    hbk_arena *arena = losses->subject->job->arena;
    int32_t *classes;
    HBK_TRY(HBK_NEW(arena, classes, outcomes->classes.count, error));
    for (size_t k = 0; model->task == HBK_MULTICLASS && k < outcomes->classes.count; k++) {
        const char *name = outcomes->classes.names[k];
        if ((classes[k] = hbk_class_named(model->classes, model->class_count, name)) < 0)
            return HBK_FAIL(error, HBK_BAD_DATA, "the label '%s' is no class of the model's", name);
    }
    HBK_TRY(HBK_NEW(arena, losses->targets, losses->cases.inputs.rows, error));
    for (size_t i = 0; i < losses->cases.inputs.rows; i++) {
        const double target = outcomes->targets[rows[i]];
        losses->targets[i] = model->task == HBK_MULTICLASS ? classes[(size_t)target] : target;
    }
    return HBK_OK;
}

static hbk_status find_losses(const hbk_case_table *all, const hbk_outcomes *outcomes,
                              hbk_losses *losses, hbk_error *error) {
    const hbk_subject *subject = losses->subject;
    const hbk_job *job = subject->job;
    uint32_t *rows;
    size_t count;
    HBK_TRY(hbk_case_table_shuffle(job, all, &rows, &count, error));
    if (count < FEWEST_ROWS)
        return HBK_FAIL(error, HBK_BAD_DATA, "%s has %zu labelled rows, and a diagnosis takes %d",
                        all->inputs.origin, count, FEWEST_ROWS);
    count = HBK_MIN(count, (size_t)losses->options->sample);
    HBK_TRY(hbk_case_table_take(job, all, rows, count, &losses->cases, error));
    HBK_TRY(find_targets(outcomes, rows, losses, error));
    HBK_TRY(number_clusters(outcomes->groups ? outcomes->groups : outcomes->draws, rows, losses,
                            error));
    HBK_TRY(hbk_subject_score_table(subject, &losses->cases.inputs, job->arena, &losses->scores,
                                    error));
    HBK_TRY(HBK_NEW(job->arena, losses->losses, count, error));
    for (size_t i = 0; i < count; i++)
        losses->losses[i] =
            hbk_loss_of(subject->model, losses->scores + i * subject->outputs, losses->targets[i]);
    return HBK_OK;
}

/* Explains the first of the rows, as many as take a moment. */
static hbk_status explain_some(const hbk_losses *losses, hbk_table *some,
                               hbk_explanation *explanation, hbk_error *error) {
    const hbk_subject *subject = losses->subject;
    const hbk_job *job = subject->job;
    const size_t affordable = SHAP_STEPS / (subject->model->predictor.trees.node_count + 1);
    const size_t most = HBK_MIN(HBK_MAX(affordable, FEWEST_SHAP_ROWS), MOST_SHAP_ROWS);
    hbk_question question = {HBK_EXPLAIN_SHAP, HBK_SCALE_SCORE,
                             subject->outputs > 1 ? HBK_LIKELIEST_CLASS : 0};
    *some = losses->cases.inputs;
    some->rows = HBK_MIN(some->rows, subject->box ? FEWEST_SHAP_ROWS : most);
    if (!subject->box) {
        hbk_explainer *explainer;
        HBK_TRY(hbk_explainer_new(subject->model, question, job->arena, &explainer, error));
        return hbk_explain(job->context, explainer, some, job->arena, explanation, error);
    }
    hbk_case_table background;
    hbk_drawer drawer;
    HBK_TRY(hbk_case_table_sample(job, &losses->cases, BOX_BACKGROUND, &background, error));
    question.background = &background;
    HBK_TRY(hbk_drawer_new(subject, question, 1, &drawer, error));
    return hbk_explain_by_draws(&drawer, some, job->arena, explanation, error);
}

static hbk_status find_sizes(const hbk_losses *losses, double **sizes, hbk_error *error) {
    hbk_table some;
    hbk_explanation explanation;
    HBK_TRY(explain_some(losses, &some, &explanation, error));
    HBK_TRY(HBK_NEW(losses->subject->job->arena, *sizes, losses->subject->inputs, error));
    for (size_t i = 0; i < losses->subject->inputs; i++) {
        double sum = 0, weight = 0;
        for (size_t row = 0; row < some.rows; row++) {
            sum += losses->cases.weights[row] * fabs(explanation.effects[i * some.rows + row]);
            weight += losses->cases.weights[row];
        }
        (*sizes)[i] = sum / weight;
    }
    return HBK_OK;
}

static void put_overview(const hbk_losses *losses, const hbk_classes *classes) {
    hbk_value *root = &losses->subject->job->result->root;
    const char *loss = classes->task == HBK_REGRESSION ? "squared error" : "log loss";
    double sum = 0, weight = 0;
    for (size_t row = 0; row < losses->cases.inputs.rows; row++) {
        sum += losses->cases.weights[row] * losses->losses[row];
        weight += losses->cases.weights[row];
    }
    hbk_caption(hbk_put_count(root, "rows", losses->cases.inputs.rows), "rows used");
    hbk_detail(hbk_put_text(root, "loss", loss));
    hbk_caption(hbk_put_number(root, "mean_loss", sum / weight), "mean %s", loss);
    if (classes->task == HBK_BINARY)
        hbk_caption(hbk_put_text(root, "positive", classes->names[1]), "positive class");
}

/* The model's positive class, if the labels have it; an imported model calls its classes 0 and 1
 * whatever they were. */
static const char *positive_label(const hbk_model *model, const hbk_column *labels) {
    const bool has = model->task == HBK_BINARY && labels->levels &&
                     hbk_dictionary_find(labels->levels, hbk_text_of(model->classes[1])) >= 0;
    return has ? model->classes[1] : NULL;
}

hbk_status hbk_diagnose(const hbk_subject *subject, hbk_source *source,
                        hbk_outcome_options outcomes, const hbk_diagnosis_options *options,
                        hbk_error *error) {
    const hbk_job *job = subject->job;
    const hbk_model *model = subject->model;
    if (model->forecast.horizon)
        return HBK_FAIL(error, HBK_BAD_USAGE, "a forecast cannot be diagnosed; try explain");
    hbk_want wants[HBK_MOST_OUTCOME_WANTS];
    hbk_roles roles = *outcomes.roles;
    hbk_case_table all;
    hbk_outcomes resolved;
    hbk_losses losses = {subject, options};
    double *sizes;
    outcomes.roles = &roles;
    outcomes.task = (int)model->task;
    const hbk_case_request request = {model, source, NULL, wants,
                                      hbk_outcome_wants(&outcomes, wants)};
    HBK_TRY(hbk_case_table_read(job, request, &all, error));
    if (!roles.positive)
        roles.positive = positive_label(model, all.extras.columns);
    HBK_TRY(hbk_outcomes_resolve(job, &outcomes, &all.extras, 0, &resolved, error));
    all.weights = resolved.weights;
    HBK_TRY(find_losses(&all, &resolved, &losses, error));
    put_overview(&losses, &resolved.classes);
    HBK_TRY(find_sizes(&losses, &sizes, error));
    HBK_TRY(hbk_put_importance(&losses, sizes, error));
    return hbk_put_segments(&losses, error);
}
