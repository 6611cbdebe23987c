#include "sample/weigh.h"

#include "report/cell.h"

/* Puts in place of the written label one that has `filler` where `label` is missing. */
static hbk_status fill_labels(const hbk_column *label, const char *filler, hbk_table *copied,
                              hbk_arena *arena, hbk_error *error) {
    hbk_dictionary *levels;
    int32_t *codes;
    HBK_TRY(HBK_NEW(arena, levels, 1, error));
    HBK_TRY(HBK_NEW_UNSET(arena, codes, copied->rows, error));
    for (size_t row = 0; row < copied->rows; row++) {
        const hbk_text level =
            label->codes[row] < 0 ? hbk_text_of(filler) : hbk_text_at(label, row);
        HBK_TRY(hbk_dictionary_add(levels, arena, level, &codes[row], error));
    }
    for (size_t c = 0; c < copied->column_count; c++)
        if (strcmp(copied->columns[c].name, label->name) == 0)
            copied->columns[c] =
                (hbk_column){label->name, HBK_CATEGORY, .codes = codes, .levels = levels};
    return HBK_OK;
}

static hbk_status write_seen(const hbk_job *job, const hbk_outcomes *outcomes, const hbk_copy *copy,
                             const hbk_table *copied, hbk_error *error) {
    uint32_t *rows;
    double *weights, total = 0, squares = 0;
    HBK_TRY(HBK_NEW_UNSET(job->arena, rows, outcomes->seen, error));
    HBK_TRY(HBK_NEW_UNSET(job->arena, weights, outcomes->seen, error));
    for (size_t row = 0, kept = 0; row < outcomes->rows; row++) {
        const double weight = outcomes->weights[row];
        if (weight == 0)
            continue;
        rows[kept] = (uint32_t)row;
        weights[kept++] = weight;
        total += weight;
        squares += weight * weight;
    }
    hbk_value *root = &job->result->root;
    hbk_summarise(job->result,
                  "%s of %s rows were seen. Their column '%s' is all the weighting that they need.",
                  hbk_readable((double)outcomes->seen).text,
                  hbk_readable((double)outcomes->rows).text, copy->added);
    hbk_detail(hbk_put_count(root, "rows", outcomes->rows));
    hbk_detail(hbk_put_count(root, "seen", outcomes->seen));
    hbk_put_text(root, "estimator", outcomes->estimator);
    hbk_caption(hbk_put_number(root, "total_weight", total), "total weight");
    hbk_caption(hbk_put_number(root, "effective_rows", total / squares * total), "effective rows");
    return hbk_copy_write(copy, copied, rows, weights, outcomes->seen, error);
}

hbk_status hbk_weigh_rows(const hbk_job *job, const hbk_outcome_options *options, const char *into,
                          hbk_source *source, hbk_sink *sink, hbk_error *error) {
    const hbk_roles *roles = options->roles;
    hbk_scope scope = {job->arena};
    hbk_copy copy = {into, roles->weight, .sink = sink};
    HBK_TRY(HBK_RESERVE(job->arena, scope.wants, scope.capacity, HBK_MOST_OUTCOME_WANTS, error));
    scope.count = hbk_outcome_wants(options, scope.wants);
    size_t label = 0;
    if (roles->unlabelled)
        HBK_TRY(hbk_scope_want(&scope, roles->label, HBK_CATEGORY, &label, error));
    HBK_TRY(hbk_copy_want(&copy, source, &scope, error));

    hbk_table table;
    hbk_outcomes outcomes;
    HBK_TRY(hbk_source_read_all(source, scope.wants, scope.count, &table, error));
    HBK_TRY(hbk_outcomes_resolve(job, options, &table, 0, &outcomes, error));
    hbk_table copied = hbk_copied_columns(&copy, &table);
    if (roles->unlabelled)
        HBK_TRY(fill_labels(&table.columns[label], roles->unlabelled, &copied, job->arena, error));
    return write_seen(job, &outcomes, &copy, &copied, error);
}
