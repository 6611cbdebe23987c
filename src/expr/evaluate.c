/* Runs a formula's steps over blocks of rows that stay in the first-level cache. */
#include "base/sort.h"
#include "expr/steps.h"
#include "stats/labels.h"

#include <math.h>

enum {
    STACK_VALUES = 4096,
    LONGEST_BLOCK = 512,
    MOST_TRUTH_LEVELS = 64
};

_Static_assert(STACK_VALUES > HBK_MOST_OPERANDS * HBK_DEEPEST_EXPRESSION,
               "the deepest formula must have room for one row");

typedef struct block {
    const hbk_table *table;
    size_t start, count;
} block;

static bool among(const hbk_formula *formula, uint64_t key) {
    const uint64_t *keys = formula->keys;
    for (size_t left = formula->key_count; left > 1; left -= left / 2)
        keys += keys[left / 2] <= key ? left / 2 : 0;
    return formula->key_count && *keys == key;
}

static bool text_matches(const hbk_formula *formula, hbk_text cell) {
    const hbk_text part = formula->text;
    if (part.length > cell.length)
        return false;
    if (formula->step == HBK_STEP_CONTAINS)
        return memmem(cell.bytes, cell.length, part.bytes, part.length) != NULL;
    const size_t skipped = formula->step == HBK_STEP_ENDS_WITH ? cell.length - part.length : 0;
    return memcmp(cell.bytes + skipped, part.bytes, part.length) == 0;
}

static hbk_status read_truths(const hbk_column *column, block rows, double *values,
                              hbk_error *error) {
    double truths[MOST_TRUTH_LEVELS];
    size_t known = 0;
    for (size_t i = 0; i < rows.count; i++) {
        const int32_t code = column->codes[i];
        for (; code >= (int32_t)known && known < MOST_TRUTH_LEVELS; known++)
            truths[known] =
                hbk_truth_of(hbk_dictionary_level(column->levels, (int32_t)known).bytes);
        values[i] = code < 0 ? NAN : code < (int32_t)known ? truths[code] : -1;
        if (values[i] < 0)
            return HBK_FAIL_AT(error, rows.table, rows.start + i, column->name,
                               "'%.*s' is not yes or no; compare the column with a value",
                               HBK_QUOTE(hbk_text_at(column, i)));
    }
    return HBK_OK;
}

static void compare_keys(const hbk_formula *formula, const uint64_t *keys, block rows,
                         double *values) {
    if (formula->step == HBK_STEP_KEY_AMONG) {
        for (size_t i = 0; i < rows.count; i++)
            values[i] = keys[i] ? (double)among(formula, keys[i]) : NAN;
    } else if (formula->step == HBK_STEP_KEY_MISSING) {
        for (size_t i = 0; i < rows.count; i++)
            values[i] = !keys[i];
    } else {
        const uint64_t *others = rows.table->columns[formula->other_column].keys + rows.start;
        for (size_t i = 0; i < rows.count; i++)
            values[i] = keys[i] && others[i] ? (double)(keys[i] == others[i]) : NAN;
    }
}

static hbk_status read_column(const hbk_formula *formula, block rows, double *values,
                              hbk_error *error) {
    const hbk_column column = hbk_column_from(&rows.table->columns[formula->column], rows.start);
    if (formula->step == HBK_STEP_TRUTH)
        return read_truths(&column, rows, values, error);
    if (formula->step == HBK_STEP_NUMBER) {
        memcpy(values, column.numbers, rows.count * sizeof *values);
    } else if (column.type == HBK_KEY) {
        compare_keys(formula, column.keys, rows, values);
    } else {
        for (size_t i = 0; i < rows.count; i++) {
            const hbk_text cell = hbk_text_at(&column, i);
            values[i] = cell.length ? (double)text_matches(formula, cell) : NAN;
        }
    }
    return HBK_OK;
}

/* Leaves the result in the first block of `values`, and uses `height` more after it. */
static hbk_status run(const hbk_formula *formula, block rows, double *values, hbk_error *error) {
    for (size_t i = 0; i < HBK_MOST_OPERANDS && formula->operands[i]; i++)
        HBK_TRY(run(formula->operands[i], rows, values + i * rows.count, error));
    switch (formula->step) {
    case HBK_STEP_CONSTANT:
        for (size_t i = 0; i < rows.count; i++)
            values[i] = formula->constant;
        return HBK_OK;
    case HBK_STEP_APPLY:
        formula->apply(values, rows.count);
        return HBK_OK;
    case HBK_STEP_NUMBER_AMONG:
        /* NOLINTBEGIN(clang-analyzer-core.CallAndMessage): its operand has set the values */
        for (size_t i = 0; i < rows.count; i++)
            values[i] = isnan(values[i]) ? NAN : (double)among(formula, hbk_sort_key(values[i]));
        /* NOLINTEND(clang-analyzer-core.CallAndMessage) */
        return HBK_OK;
    default:
        return read_column(formula, rows, values, error);
    }
}

hbk_status hbk_formula_evaluate(const hbk_formula *formula, const hbk_table *table, double *values,
                                hbk_error *error) {
    double stack[STACK_VALUES];
    const size_t longest = HBK_MIN(LONGEST_BLOCK, STACK_VALUES / (formula->height + 1));
    for (size_t start = 0; start < table->rows; start += longest) {
        const block rows = {table, start, HBK_MIN(longest, table->rows - start)};
        HBK_TRY(run(formula, rows, stack, error));
        for (size_t i = 0; i < rows.count; i++)
            values[start + i] = isfinite(stack[i]) ? stack[i] : NAN;
    }
    return HBK_OK;
}
