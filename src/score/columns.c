#include "score/columns.h"

#include "score/score.h"

#include <math.h>

hbk_status hbk_class_levels(const char *const *classes, size_t count, hbk_arena *arena,
                            hbk_dictionary *levels, hbk_error *error) {
    *levels = (hbk_dictionary){0};
    for (size_t i = 0; i < count; i++) {
        int32_t code;
        HBK_TRY(hbk_dictionary_add(levels, arena, hbk_text_of(classes[i]), &code, error));
        if (levels->count == i)
            return HBK_FAIL(error, HBK_BAD_DATA, "two classes are named '%s'", classes[i]);
    }
    return HBK_OK;
}

static hbk_status choose_classes(const hbk_score_layout *layout, const double *scores, size_t rows,
                                 hbk_arena *arena, hbk_column *column, hbk_error *error) {
    const size_t outputs = hbk_task_outputs(layout->task, layout->classes->count);
    const double threshold = layout->threshold;
    int32_t *codes;
    HBK_TRY(HBK_NEW_UNSET(arena, codes, rows, error));
    for (size_t row = 0; row < rows; row++, scores += outputs) {
        const int32_t code =
            outputs == 1 ? *scores >= threshold : hbk_likeliest_class(scores, outputs);
        codes[row] = isnan(*scores) ? HBK_MISSING_CODE : code;
    }
    *column = (hbk_column){"prediction", HBK_CATEGORY, .codes = codes, .levels = layout->classes};
    return HBK_OK;
}

static hbk_status spread_classes(const hbk_dictionary *classes, const char *prefix,
                                 const double *written, hbk_arena *arena, hbk_table *table,
                                 hbk_error *error) {
    hbk_column *score = &table->columns[0], *of_classes = &table->columns[2];
    const int32_t *predicted = table->columns[1].codes;
    for (size_t k = 0; k < classes->count; k++) {
        const char *name = hbk_dictionary_level(classes, (int32_t)k).bytes;
        if (!(of_classes[k].name = hbk_arena_format(arena, "%s_%s", prefix, name)))
            return HBK_OUT_OF_MEMORY(error);
        HBK_TRY(HBK_NEW_UNSET(arena, of_classes[k].numbers, table->rows, error));
    }
    HBK_TRY(HBK_NEW_UNSET(arena, score->numbers, table->rows, error));
    for (size_t row = 0; row < table->rows; row++, written += classes->count) {
        score->numbers[row] = written[HBK_MAX(predicted[row], 0)];
        for (size_t k = 0; k < classes->count; k++)
            of_classes[k].numbers[row] = written[k];
    }
    return HBK_OK;
}

hbk_status hbk_score_columns(const hbk_score_layout *layout, size_t rows, double *scores,
                             double *margins, hbk_arena *arena, hbk_table *table,
                             hbk_error *error) {
    const bool multiclass = layout->task == HBK_MULTICLASS;
    double *written = margins ? margins : scores;
    *table = (hbk_table){.rows = rows, .column_count = multiclass ? 2 + layout->classes->count : 2};
    HBK_TRY(HBK_NEW(arena, table->columns, table->column_count, error));
    table->columns[0] = (hbk_column){"score", HBK_NUMBER, .numbers = written};
    table->columns[1] = (hbk_column){"prediction", HBK_NUMBER, .numbers = scores};
    if (layout->task != HBK_REGRESSION)
        HBK_TRY(choose_classes(layout, scores, rows, arena, &table->columns[1], error));
    return multiclass ? spread_classes(layout->classes, margins ? "margin" : "p", written, arena,
                                       table, error)
                      : HBK_OK;
}
