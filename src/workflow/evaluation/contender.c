#include "workflow/evaluation/contender.h"

#include "score/score.h"
#include "table/canonical.h"

#include <math.h>

static hbk_status open_model(const hbk_job *job, hbk_source *source, const hbk_want *others,
                             size_t other_count, hbk_contender *contender, hbk_error *error) {
    const hbk_model *model = contender->model;
    contender->kind = HBK_MODEL_SCORES;
    contender->name = model->origin ? model->origin : "the model";
    contender->classes = model->classes;
    contender->class_count = model->class_count;
    contender->outputs = hbk_task_outputs(model->task, model->class_count);
    contender->want_count = model->featurizer.input_count;
    return hbk_feed_start(job, model, source, others, other_count, &contender->feed,
                          &contender->wants, error);
}

static hbk_status open_chance_columns(const hbk_source *source, hbk_arena *arena,
                                      hbk_contender *contender, hbk_error *error) {
    const size_t prefix = strlen(contender->column) - 1;
    const char **classes;
    HBK_TRY(HBK_NEW(arena, classes, source->column_count, error));
    HBK_TRY(HBK_NEW(arena, contender->wants, source->column_count, error));
    size_t count = 0;
    for (size_t c = 0; c < source->column_count; c++) {
        if (strncmp(source->names[c], contender->column, prefix) == 0) {
            classes[count] = source->names[c] + prefix;
            contender->wants[count++] = (hbk_want){source->names[c], HBK_NUMBER};
        }
    }
    if (count < 2 || count > HBK_MOST_CLASSES)
        return HBK_FAIL(error, HBK_BAD_DATA,
                        "%s has %zu columns like '%s', and needs one for each class, from 2 to %d",
                        source->origin, count, contender->column, HBK_MOST_CLASSES);
    contender->kind = HBK_CHANCE_COLUMNS;
    contender->classes = classes;
    contender->class_count = contender->outputs = contender->want_count = count;
    return HBK_OK;
}

hbk_status hbk_contender_open(const hbk_job *job, hbk_source *source, int task,
                              const hbk_want *others, size_t other_count, hbk_contender *contender,
                              hbk_error *error) {
    contender->probabilities = contender->whole = true;
    contender->outputs = 1;
    contender->name = "the live decision";
    if (contender->model)
        return open_model(job, source, others, other_count, contender, error);
    if (!contender->column)
        return HBK_OK;
    if (!(contender->name = hbk_arena_format(job->arena, "'%s'", contender->column)))
        return HBK_OUT_OF_MEMORY(error);
    size_t found;
    const hbk_status status = hbk_source_find(source, contender->column, &found, error);
    const char *star = strrchr(contender->column, '*');
    if (status != HBK_OK)
        return star && !star[1] ? open_chance_columns(source, job->arena, contender, error)
                                : status;
    contender->kind = task == HBK_MULTICLASS ? HBK_CLASS_COLUMN : HBK_SCORE_COLUMN;
    contender->want_count = 1;
    HBK_TRY(HBK_NEW(job->arena, contender->wants, 1, error));
    *contender->wants =
        (hbk_want){contender->column, task == HBK_MULTICLASS ? HBK_CATEGORY : HBK_NUMBER};
    return HBK_OK;
}

static hbk_status find_positive(hbk_contender *contender, const hbk_label_rules *rules,
                                hbk_arena *arena, hbk_error *error) {
    hbk_level_buffer buffer;
    const hbk_text wanted =
        hbk_canonical(hbk_text_of(rules->positive ? rules->positive : rules->known[1]), &buffer);
    const char *name = hbk_arena_text(arena, wanted.bytes, wanted.length);
    if (!name)
        return HBK_OUT_OF_MEMORY(error);
    const int32_t found = hbk_class_named(contender->classes, contender->class_count, name);
    if (found < 0 && contender->class_count > 2)
        return HBK_FAIL(error, HBK_BAD_DATA, "%s has no class '%.*s'", contender->name,
                        HBK_QUOTE(wanted));
    contender->positive = found < 0 ? 1 : (size_t)found;
    return HBK_OK;
}

hbk_status hbk_contender_align(hbk_contender *contender, const hbk_label_rules *rules,
                               hbk_arena *arena, hbk_error *error) {
    const int own = contender->class_count > 2 ? HBK_MULTICLASS
                    : contender->class_count   ? HBK_BINARY
                                               : HBK_REGRESSION;
    if (!contender->class_count && (!contender->model || rules->task != HBK_MULTICLASS))
        return HBK_OK;
    if (own != rules->task && !(own == HBK_MULTICLASS && rules->positive))
        return HBK_FAIL(error, HBK_BAD_DATA, "%s is for a %s task, and this one is %s",
                        contender->name, hbk_task_name((hbk_model_task)own),
                        hbk_task_name((hbk_model_task)rules->task));
    if (rules->task == HBK_BINARY)
        return find_positive(contender, rules, arena, error);
    HBK_TRY(HBK_NEW(arena, contender->shared_classes, contender->class_count, error));
    for (size_t k = 0; k < contender->class_count; k++) {
        contender->shared_classes[k] =
            hbk_class_named(rules->known, rules->known_count, contender->classes[k]);
        if (contender->shared_classes[k] < 0 || contender->class_count != rules->known_count)
            return HBK_FAIL(error, HBK_BAD_DATA, "%s has other classes than the first model",
                            contender->name);
    }
    return HBK_OK;
}

static hbk_status find_truths(hbk_contender *contender, const hbk_dictionary *labels,
                              const char *unlabelled, hbk_arena *arena, hbk_error *error) {

    HBK_TRY(
        HBK_RESERVE(arena, contender->truths, contender->truth_capacity, labels->count + 1, error));
    for (size_t *i = &contender->truth_count; *i <= labels->count; ++*i) {
        const char *label = *i ? hbk_dictionary_level(labels, (int32_t)*i - 1).bytes : unlabelled;
        contender->truths[*i] =
            label ? hbk_class_named(contender->classes, contender->class_count, label) : -1;
    }
    return HBK_OK;
}

/* Fills `contender->values` for the whole batch. */
static hbk_status score_batch(const hbk_job *job, hbk_contender *contender, const hbk_table *batch,
                              hbk_error *error) {
    HBK_TRY(HBK_RESERVE(job->arena, contender->values, contender->value_capacity,
                        batch->rows * contender->outputs, error));
    hbk_table inputs = *batch;
    inputs.columns += contender->first_column;
    inputs.column_count = contender->want_count;
    if (contender->model) {
        hbk_feed_count(&contender->feed, &inputs);
        return hbk_score_inputs(job->context, contender->model, &inputs, HBK_SCALE_SCORE,
                                contender->values, error);
    }
    for (size_t k = 0; k < contender->outputs; k++) {
        for (size_t i = 0; i < batch->rows; i++) {
            const double chance = inputs.columns[k].numbers[i];
            if (chance < 0 || chance > 1)
                return HBK_FAIL_AT(error, batch, i, inputs.columns[k].name,
                                   "%g is not a probability", chance);
            contender->values[i * contender->outputs + k] = chance;
        }
    }
    return HBK_OK;
}

static void keep_values(const hbk_contender *contender, size_t start, const hbk_rows *rows,
                        const hbk_guesses *guesses) {
    const size_t outputs = contender->outputs;
    const double *values = contender->values + start * outputs;
    const bool flipped = outputs == 1 && contender->class_count && contender->positive == 0;
    for (size_t i = 0; i < rows->count; i++, values += outputs) {
        if (contender->shared_classes) {
            hbk_keep_chances(values, outputs, contender->truths[rows->levels[i] + 1], guesses, i);
            guesses->classes[i] = contender->shared_classes[(size_t)guesses->classes[i]];
        } else {
            guesses->scores[i] =
                flipped ? 1 - *values : values[outputs > 1 ? contender->positive : 0];
        }
    }
}

static size_t check_scores(hbk_contender *contender, const hbk_rows *rows, double *scores) {
    for (size_t i = 0; contender->whole && i < rows->count; i++)
        if (scores[i] > floor(scores[i]))
            contender->whole = false;
    size_t unscored = 0;
    bool probabilities = true;
    for (size_t i = 0, count = rows->count; i < count; i++) {
        if (scores[i] >= 0 && scores[i] <= 1)
            continue;
        if (isfinite(scores[i])) {
            probabilities = false;
        } else {
            unscored += rows->marks[i] != 0;
            rows->marks[i] = 0;
            scores[i] = 0;
        }
    }
    if (!probabilities)
        contender->probabilities = false;
    return unscored;
}

hbk_status hbk_contender_score(const hbk_job *job, hbk_contender *contender, const hbk_table *batch,
                               const char *unlabelled, hbk_error *error) {
    if (contender->kind == HBK_CLASS_COLUMN)
        contender->levels = batch->columns[contender->first_column].levels;
    if (contender->shared_classes)
        HBK_TRY(find_truths(contender, batch->columns[0].levels, unlabelled, job->arena, error));
    return contender->kind >= HBK_CHANCE_COLUMNS ? score_batch(job, contender, batch, error)
                                                 : HBK_OK;
}

size_t hbk_contender_fill(hbk_contender *contender, size_t model, const hbk_table *batch,
                          size_t start, const hbk_rows *rows) {
    double *scores = rows->models[model].scores;
    const hbk_column *column = &batch->columns[contender->first_column];
    if (contender->kind == HBK_NO_SCORES)
        memset(scores, 0, rows->count * sizeof *scores);
    else if (contender->kind == HBK_SCORE_COLUMN)
        memcpy(scores, column->numbers + start, rows->count * sizeof *scores);
    else if (contender->kind == HBK_CLASS_COLUMN)
        for (size_t i = 0; i < rows->count; i++)
            scores[i] = column->codes[start + i] < 0 ? (double)NAN : column->codes[start + i];
    else
        keep_values(contender, start, rows, &rows->models[model]);
    return check_scores(contender, rows, scores);
}

typedef struct namer {
    const hbk_contender *contender;
    size_t model;
    hbk_ledger *ledger;
    hbk_dictionary spellings; /* as they are predicted */
    int32_t classes[HBK_MOST_CLASSES];
    const char **names;
} namer;

static hbk_status class_of(namer *work, hbk_text name, double *class, hbk_error *error) {
    hbk_classes *classes = &work->ledger->classes;
    hbk_arena *arena = work->ledger->spool.arena;
    const size_t known = work->spellings.count;
    int32_t code;
    HBK_TRY(hbk_dictionary_add(&work->spellings, arena, name, &code, error));
    if ((size_t)code == known) {
        if (HBK_MAX(known, classes->count) == HBK_MOST_CLASSES)
            return HBK_FAIL(error, HBK_BAD_DATA, "%s, column %s: there are more than %d classes",
                            work->ledger->origin, work->contender->name, HBK_MOST_CLASSES);
        const char *kept = hbk_arena_text(arena, name.bytes, name.length);
        if (!kept)
            return HBK_OUT_OF_MEMORY(error);
        if ((work->classes[code] = hbk_class_named(work->names, classes->count, kept)) < 0) {
            work->classes[code] = (int32_t)classes->count;
            work->names[classes->count++] = kept;
        }
    }
    *class = work->classes[code];
    return HBK_OK;
}

static hbk_status name_rows(void *state, const hbk_rows *rows, hbk_error *error) {
    namer *work = state;
    double *scores = rows->models[work->model].scores;
    const hbk_dictionary *levels = work->contender->levels;
    FOR_EACH_MARKED (i, rows, HBK_KEPT) {
        hbk_level_buffer buffer;
        const hbk_text name = levels ? hbk_dictionary_level(levels, (int32_t)scores[i])
                                     : hbk_canonical_number(scores[i], &buffer);
        HBK_TRY(class_of(work, name, &scores[i], error));
    }
    return HBK_OK;
}

hbk_status hbk_contender_name_classes(const hbk_contender *contender, size_t model,
                                      hbk_ledger *ledger, hbk_error *error) {
    namer work = {.contender = contender, .model = model, .ledger = ledger};
    HBK_TRY(HBK_NEW(ledger->spool.arena, work.names, HBK_MOST_CLASSES, error));
    memcpy(work.names, ledger->classes.names, ledger->classes.count * sizeof *work.names);
    ledger->classes.names = work.names;
    return hbk_spool_edit(&ledger->spool, name_rows, &work, error);
}
