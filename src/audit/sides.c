#include "audit/sides.h"

/* One column of each side, and the rows to take from it. */
typedef struct halves {
    const hbk_column *columns[2];
    const hbk_thinned *taken;
    size_t rows;
} halves;

static hbk_status join_numbers(halves from, hbk_arena *arena, hbk_column *joined,
                               hbk_error *error) {
    HBK_TRY(HBK_NEW_UNSET(arena, joined->numbers, from.rows, error));
    for (size_t side = 0, at = 0; side < 2; side++)
        for (size_t i = 0; i < from.taken[side].count; i++)
            joined->numbers[at++] = hbk_number_at(from.columns[side], from.taken[side].rows[i]);
    return HBK_OK;
}

static hbk_status join_levels(halves from, hbk_arena *arena, hbk_column *joined, hbk_error *error) {
    hbk_dictionary *levels;
    HBK_TRY(HBK_NEW(arena, levels, 1, error));
    HBK_TRY(HBK_NEW_UNSET(arena, joined->codes, from.rows, error));
    joined->levels = levels;
    for (size_t side = 0, at = 0; side < 2; side++) {
        for (size_t i = 0; i < from.taken[side].count; i++, at++) {
            const hbk_text level = hbk_text_at(from.columns[side], from.taken[side].rows[i]);
            joined->codes[at] = HBK_MISSING_CODE;
            if (level.length)
                HBK_TRY(hbk_dictionary_add(levels, arena, level, &joined->codes[at], error));
        }
    }
    return HBK_OK;
}

static hbk_status join_texts(halves from, hbk_arena *arena, hbk_column *joined, hbk_error *error) {
    size_t capacity = 0, used = 0;
    HBK_TRY(HBK_NEW(arena, joined->offsets, from.rows + 1, error));
    for (size_t side = 0, at = 0; side < 2; side++) {
        for (size_t i = 0; i < from.taken[side].count; i++) {
            const hbk_text cell = hbk_text_at(from.columns[side], from.taken[side].rows[i]);
            HBK_TRY(HBK_RESERVE(arena, joined->bytes, capacity, used + cell.length, error));
            memcpy(joined->bytes + used, cell.bytes, cell.length);
            used += cell.length;
            joined->offsets[++at] = (int64_t)used;
        }
    }
    return HBK_OK;
}

static hbk_status join_tables(const hbk_side sides[2], hbk_arena *arena, hbk_joint_sample *joint,
                              hbk_error *error) {
    hbk_table *table = &joint->table;
    HBK_TRY(HBK_NEW(arena, table->columns, table->column_count, error));
    for (size_t c = 0; c < table->column_count; c++) {
        const hbk_column *first = &sides[0].table->columns[c];
        const halves from = {{first, &sides[1].table->columns[c]}, joint->sides, table->rows};
        hbk_column *joined = &table->columns[c];
        *joined = (hbk_column){first->name, first->type};
        HBK_TRY(first->type == HBK_TEXT       ? join_texts(from, arena, joined, error)
                : first->type == HBK_CATEGORY ? join_levels(from, arena, joined, error)
                                              : join_numbers(from, arena, joined, error));
    }
    return HBK_OK;
}

hbk_status hbk_sample_sides(const hbk_job *job, const hbk_side sides[2], size_t most,
                            hbk_joint_sample *joint, hbk_error *error) {
    static const char *const purposes[] = {"first side", "second side"};
    *joint = (hbk_joint_sample){0};
    for (size_t side = 0; side < 2; side++)
        HBK_TRY(hbk_thin(job, purposes[side], sides[side].weights, sides[side].table->rows, most,
                         &joint->sides[side], error));
    const size_t rows = joint->sides[0].count + joint->sides[1].count;
    double *targets, *weights;
    HBK_TRY(HBK_NEW_UNSET(job->arena, targets, rows, error));
    HBK_TRY(HBK_NEW_UNSET(job->arena, weights, rows, error));
    if (sides[0].groups || sides[1].groups)
        HBK_TRY(HBK_NEW(job->arena, joint->groups, rows, error));
    for (size_t side = 0, at = 0; side < 2; side++) {
        const hbk_thinned *taken = &joint->sides[side];
        double total = 0;
        for (size_t i = 0; i < taken->count; i++)
            total += taken->weights[i];
        for (size_t i = 0; i < taken->count; i++, at++) {
            targets[at] = (double)side;
            weights[at] = taken->weights[i] / total * (double)rows / 2;
            if (sides[side].groups)
                joint->groups[at] = sides[side].groups[taken->rows[i]];
        }
    }
    joint->table = (hbk_table){rows, sides[0].table->column_count, NULL, sides[0].table->origin};
    joint->data = (hbk_dataset){&joint->table, targets, weights, HBK_BINARY, 2};
    return join_tables(sides, job->arena, joint, error);
}
