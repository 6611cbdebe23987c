#include "explain/reasons.h"

#include "base/number.h"
#include "io/time.h"

#include <math.h>

/* Keeps `best` in order of size; of equal effects, the earlier input comes first. Returns how many
 * it holds. */
static size_t rank_effects(const double *effects, size_t spacing, size_t input_count, size_t top,
                           uint32_t *best, double *others) {
    size_t count = 0;
    *others = 0;
    for (uint32_t input = 0; input < input_count; input++) {
        const double effect = effects[input * spacing];
        if (effect == 0)
            continue;
        size_t place = count;
        for (; place && fabs(effects[best[place - 1] * spacing]) < fabs(effect); place--)
            best[place] = best[place - 1];
        best[place] = input;
        if (count < top)
            count++;
        else
            *others += effects[best[top] * spacing];
    }
    return count;
}

static hbk_text text_of_cell(const hbk_column *column, size_t row, char *room) {
    const hbk_text missing = hbk_text_of("(missing)");
    if (column->type == HBK_CATEGORY && column->codes[row] == HBK_UNSEEN_CODE)
        return hbk_text_of("(unseen)");
    if (column->type == HBK_CATEGORY || column->type == HBK_TEXT) {
        const hbk_text text = hbk_text_at(column, row);
        return text.length ? text : missing;
    }
    const double number = hbk_number_at(column, row);
    if (isnan(number))
        return missing;
    return (hbk_text){room, column->type == HBK_TIME
                                ? hbk_print_time(number, fmod(number, 86400) == 0, room)
                            : column->floats ? hbk_print_float((float)number, room)
                                             : hbk_print_number(number, room)};
}

/* `values` gets each row's cell of the input that `reasons` names. */
static hbk_status copy_values(const hbk_table *inputs, const int32_t *reasons, hbk_arena *arena,
                              hbk_column *values, hbk_error *error) {
    size_t capacity = 0, length = 0;
    HBK_TRY(HBK_NEW(arena, values->offsets, inputs->rows + 1, error));
    for (size_t row = 0; row < inputs->rows; row++) {
        char room[HBK_NUMBER_SIZE + HBK_TIME_SIZE];
        const hbk_text text = reasons[row] < 0
                                  ? hbk_text_of("")
                                  : text_of_cell(&inputs->columns[reasons[row]], row, room);
        HBK_TRY(HBK_RESERVE(arena, values->bytes, capacity, length + text.length, error));
        memcpy(values->bytes + length, text.bytes, text.length);
        length += text.length;
        values->offsets[row + 1] = (int64_t)length;
    }
    return HBK_OK;
}

static hbk_status start_reason(const hbk_dictionary *names, size_t rank, size_t rows,
                               hbk_arena *arena, hbk_column *columns, hbk_error *error) {
    columns[0] =
        (hbk_column){hbk_arena_format(arena, "reason_%zu", rank), HBK_CATEGORY, .levels = names};
    columns[1] = (hbk_column){hbk_arena_format(arena, "value_%zu", rank), HBK_TEXT};
    columns[2] = (hbk_column){hbk_arena_format(arena, "effect_%zu", rank), HBK_NUMBER};
    if (!columns[0].name || !columns[1].name || !columns[2].name)
        return HBK_OUT_OF_MEMORY(error);
    HBK_TRY(HBK_NEW_UNSET(arena, columns[0].codes, rows, error));
    return HBK_NEW_UNSET(arena, columns[2].numbers, rows, error);
}

hbk_status hbk_top_reasons(const hbk_table *inputs, const hbk_dictionary *names,
                           const double *effects, size_t top, hbk_arena *arena, hbk_column *columns,
                           hbk_error *error) {
    const size_t rows = inputs->rows;
    hbk_column *others = columns + top * HBK_REASON_COLUMNS;
    uint32_t *best;
    *others = (hbk_column){"others", HBK_NUMBER};
    HBK_TRY(HBK_NEW_UNSET(arena, others->numbers, rows, error));
    HBK_TRY(HBK_NEW(arena, best, top + 1, error));
    for (size_t i = 0; i < top; i++)
        HBK_TRY(start_reason(names, i + 1, rows, arena, columns + i * HBK_REASON_COLUMNS, error));
    for (size_t row = 0; row < rows; row++) {
        const size_t count =
            rank_effects(effects + row, rows, names->count, top, best, &others->numbers[row]);
        for (size_t i = 0; i < top; i++) {
            hbk_column *reason = columns + i * HBK_REASON_COLUMNS;
            reason[0].codes[row] = i < count ? (int32_t)best[i] : HBK_MISSING_CODE;
            reason[2].numbers[row] = i < count ? effects[best[i] * rows + row] : 0;
        }
    }
    for (hbk_column *reason = columns; reason < others; reason += HBK_REASON_COLUMNS)
        HBK_TRY(copy_values(inputs, reason[0].codes, arena, &reason[1], error));
    return HBK_OK;
}
