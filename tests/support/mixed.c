#include "support/mixed.h"

#include "base/random.h"
#include "support/check.h"

#include <stdio.h>

static hbk_column number_column(hbk_arena *arena, const char *name, hbk_type type, size_t rows) {
    return (hbk_column){name, type, .numbers = hbk_arena_zeroed(arena, rows, sizeof(double))};
}

static hbk_column category_column(hbk_arena *arena, const char *name, size_t count, size_t rows,
                                  hbk_random *random) {
    hbk_error error;
    hbk_dictionary *levels;
    int32_t *codes;
    assert_ok(HBK_NEW(arena, levels, 1, &error));
    assert_ok(HBK_NEW(arena, codes, rows, &error));
    for (size_t row = 0; row < rows; row++) {
        char level[32];
        snprintf(level, sizeof level, "%c%u", name[0], (unsigned)hbk_random_below(random, count));
        assert_ok(hbk_dictionary_add(levels, arena, hbk_text_of(level), &codes[row], &error));
        codes[row] = row % 17 == 16 ? HBK_MISSING_CODE : codes[row];
    }
    return (hbk_column){name, HBK_CATEGORY, .codes = codes, .levels = levels};
}

hbk_dataset mixed_dataset(hbk_arena *arena, size_t rows, hbk_model_task task) {
    static const char *const words[] = {"bad", "fine", "très bon", "So-so"};
    hbk_error error;
    hbk_random random = hbk_random_stream(1, "mixed", 0);
    hbk_column *columns;
    hbk_table *table;
    double *targets;
    assert_ok(HBK_NEW(arena, columns, 6, &error));
    assert_ok(HBK_NEW(arena, table, 1, &error));
    assert_ok(HBK_NEW(arena, targets, rows, &error));
    columns[0] = number_column(arena, "x", HBK_NUMBER, rows);
    columns[1] = number_column(arena, "gappy", HBK_NUMBER, rows);
    columns[2] = category_column(arena, "colour", 3, rows, &random);
    columns[3] = category_column(arena, "shop", rows / 4, rows, &random);
    columns[4] = number_column(arena, "when", HBK_TIME, rows);
    hbk_column *note = &columns[5];
    *note = (hbk_column){"note", HBK_TEXT};
    assert_ok(HBK_NEW(arena, note->offsets, rows + 1, &error));
    assert_ok(HBK_NEW(arena, note->bytes, rows * 32, &error));
    for (size_t row = 0; row < rows; row++) {
        const double x = columns[0].numbers[row] = hbk_random_normal(&random);
        columns[1].numbers[row] = row % 5 ? 1000 + hbk_random_normal(&random) : NAN;
        columns[4].numbers[row] = 1.7e9 + (double)hbk_random_below(&random, 30000000);
        const size_t word = hbk_random_below(&random, HBK_COUNT(words));
        note->offsets[row + 1] =
            note->offsets[row] + snprintf(note->bytes + note->offsets[row], 32, "%s %u",
                                          words[word], (unsigned)hbk_random_below(&random, 20));
        const double value = x + (row % 5 == 0) + (columns[2].codes[row] == 1) - 2 * (word == 0) +
                             hbk_random_normal(&random);
        targets[row] =
            task == HBK_REGRESSION ? value : (value > 0) + (task == HBK_MULTICLASS && value > 1);
    }
    *table = (hbk_table){rows, 6, columns, "mixed"};
    return (hbk_dataset){table, targets, NULL, task,
                         task == HBK_REGRESSION ? 0 : 2 + (task == HBK_MULTICLASS)};
}

hbk_feature_options default_feature_options(void) {
    hbk_feature_options options = {0};
    hbk_options_reset(hbk_feature_options_declared, &options);
    return options;
}
