#include "io/builder.h"

#include "base/number.h"
#include "io/numbers.h"
#include "io/spellings.h"
#include "io/time.h"
#include "report/cell.h"
#include "table/canonical.h"

#include <float.h>
#include <math.h>

/* What one worker has gathered for a column: a category's spellings, or a text's bytes. */
typedef struct hbk_builder_share {
    _Alignas(HBK_ALIGNMENT) hbk_spellings spellings;
    int32_t *codes; /* of each spelling, in the column's levels */
    size_t coded, codes_capacity;
    char *bytes;
    size_t filled, taken, bytes_capacity;
    hbk_arena arena;
} share;

enum {
    HUGE_PAGE = 2 << 20,
    NA_CODE = -3 /* until it is known what NA stands for */
};

static bool is_na(hbk_text level) {
    return level.length == 2 && level.bytes[0] == 'N' && level.bytes[1] == 'A';
}

static void hand_over(hbk_builders *builders, hbk_builder *old) {
    for (hbk_builder *heir = builders->each; heir < builders->each + builders->count; heir++) {
        if (old->column.type == HBK_CATEGORY && heir->column.type == HBK_CATEGORY &&
            heir->want.name == old->want.name && heir->want.levels == old->want.levels &&
            !heir->levels->count) {
            *heir = *old;
            return;
        }
    }
    for (size_t w = 0; w < old->worker_count; w++)
        hbk_arena_free(&old->shares[w].arena);
    hbk_arena_adopt(&builders->arena, &old->arena);
}

hbk_status hbk_builders_start(hbk_builders *builders, const hbk_job *job,
                              const hbk_spelling *spelling, const hbk_want *wants, size_t count,
                              hbk_error *error) {
    const size_t workers = hbk_threads(job->context);
    hbk_builder *each;
    hbk_dictionary *levels;
    share *shares;
    HBK_TRY(HBK_NEW(&builders->arena, each, count, error));
    HBK_TRY(HBK_NEW(&builders->arena, levels, count, error));
    HBK_TRY(HBK_NEW(&builders->arena, shares, count * workers, error));
    for (size_t i = 0; i < count; i++) {
        const hbk_type type = wants[i].type == HBK_ANY ? HBK_CATEGORY : wants[i].type;
        each[i] = (hbk_builder){.want = wants[i],
                                .spelling = spelling,
                                .isa = hbk_context_isa(job->context),
                                .column = {.name = wants[i].name, .type = type},
                                .levels = &levels[i],
                                .worker_count = workers,
                                .shares = shares + i * workers};
    }
    const hbk_builders old = *builders;
    *builders = (hbk_builders){.each = each, .count = count, .arena = old.arena};
    for (size_t i = 0; i < old.count; i++)
        hand_over(builders, &old.each[i]);
    return HBK_OK;
}

void hbk_builder_preview(hbk_builder *builder, const hbk_cells *first_cells) {
    if (builder->want.type == HBK_KEY)
        builder->na = hbk_na_among(builder->spelling, first_cells);
    if (builder->want.type == HBK_ANY) {
        builder->column.type = hbk_guess_type(builder->spelling, first_cells);
        builder->guessed = builder->column.type != HBK_CATEGORY;
    }
}

/* In bytes, with room for a text's last offset. */
static size_t room_for(const hbk_builder *builder, size_t rows) {
    const size_t size = builder->column.type == HBK_CATEGORY ? sizeof(int32_t) : sizeof(double);
    return ((rows + 1) * size + HBK_ALIGNMENT - 1) & -(size_t)HBK_ALIGNMENT;
}

static void place_values(hbk_builder *builder, void *values) {
    hbk_column *column = &builder->column;
    if (column->type == HBK_CATEGORY) {
        column->codes = values;
        column->levels = builder->want.levels ? builder->want.levels : builder->levels;
    } else if (column->type == HBK_TEXT) {
        column->offsets = values;
    } else if (column->type == HBK_KEY) {
        column->keys = values;
    } else {
        column->numbers = values;
    }
}

hbk_status hbk_builders_reserve(hbk_builders *builders, size_t capacity, size_t kept,
                                hbk_error *error) {
    if (builders->values && capacity <= builders->capacity)
        return HBK_OK;
    size_t size = 0;
    for (size_t i = 0; i < builders->count; i++)
        size += room_for(&builders->each[i], capacity);
    char *values;
    HBK_TRY(HBK_NEW_UNSET(&builders->arena, values, size, error));
    for (size_t i = 0, from = 0, to = 0; i < builders->count; i++) {
        hbk_builder *builder = &builders->each[i];
        if (kept)
            memcpy(values + to, builders->values + from, room_for(builder, kept));
        place_values(builder, values + to);
        from += room_for(builder, builders->capacity);
        to += room_for(builder, capacity);
    }
    hbk_arena_release(&builders->arena, builders->values);
    builders->values = values;
    builders->capacity = capacity;
    builders->size = size;
    return HBK_OK;
}

static hbk_status touch_page(void *shared, size_t index, size_t worker, hbk_error *error) {
    (void)worker;
    (void)error;
    ((hbk_builders *)shared)->values[index * HUGE_PAGE] = 0;
    return HBK_OK;
}

hbk_status hbk_builders_touch(hbk_builders *builders, hbk_context *context, hbk_error *error) {
    return hbk_parallel(context, NULL, builders->size / HUGE_PAGE, touch_page, builders, error);
}

static void blank_declared(const hbk_spelling *spelling, double *numbers, size_t count) {
    for (size_t m = 0; m < spelling->missing.count; m++) {
        double marker;
        if (hbk_parse_number(spelling->missing.items[m], &marker))
            for (size_t i = 0; i < count; i++)
                numbers[i] = numbers[i] == marker ? NAN : numbers[i];
    }
}

static double replace_infinity(hbk_builder *builder, double infinity) {
    if (builder->want.saturates)
        return copysign(DBL_MAX, infinity);
    builder->infinite++;
    return NAN;
}

void hbk_builder_screen(hbk_builder *builder, double *numbers, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (isinf(numbers[i]))
            numbers[i] = replace_infinity(builder, numbers[i]);
    blank_declared(builder->spelling, numbers, count);
}

static bool read_number(hbk_builder *builder, hbk_text cell, double *value) {
    const char *end = cell.bytes + cell.length;
    *value = NAN;
    if (is_na(cell))
        return true;
    const bool is_plain = cell.length && builder->spelling->decimal != ',' &&
                          hbk_scan_number(cell.bytes, end, value) == end && isfinite(*value);
    if (!is_plain && !hbk_cell_number(builder->spelling, cell, value))
        return false;
    if (!isnan(*value))
        return !builder->guessed ||
               (!hbk_cell_is_code(cell) && (is_plain || !hbk_cell_is_truth(hbk_trim(cell))));
    *value = hbk_cell_infinity(cell);
    if (isinf(*value))
        *value = hbk_cell_is_declared_missing(builder->spelling, cell)
                     ? NAN
                     : replace_infinity(builder, *value);
    return true;
}

/* These two return how many cells came before the first that does not suit. */
static size_t fill_numbers(hbk_builder *builder, const hbk_cells *cells, double *numbers) {
    const char decimal = builder->spelling->decimal == ',' ? ',' : '.';
    for (size_t start = 0; start < cells->count; start += HBK_NUMBERS_AT_ONCE) {
        const size_t count = HBK_MIN(cells->count - start, HBK_NUMBERS_AT_ONCE);
        uint64_t left = UINT64_MAX >> (HBK_NUMBERS_AT_ONCE - count);
        if (!cells->texts)
            left &= HBK_CHOOSE(builder->isa, hbk_read_plain_numbers)(cells, start, count, decimal,
                                                                     numbers + start);
        for (; left; left &= left - 1) {
            const size_t row = start + (size_t)__builtin_ctzll(left);
            if (!read_number(builder, hbk_cells_at(cells, row), &numbers[row]))
                return row;
        }
    }
    blank_declared(builder->spelling, numbers, cells->count);
    return cells->count;
}

static size_t fill_times(const hbk_builder *builder, const hbk_cells *cells, double *times) {
    hbk_spelling own = *builder->spelling;
    own.time_unit = builder->want.only_ordered ? NULL : own.time_unit;
    const hbk_spelling *spelling = &own;
    for (size_t row = 0; row < cells->count; row++) {
        const hbk_text cell = hbk_cells_at(cells, row);
        if (!spelling->missing.count && hbk_parse_time(cell, spelling->date_format, &times[row]))
            continue;
        if (!hbk_cell_time(spelling, cell, &times[row]) ||
            (builder->guessed && !isnan(times[row]) &&
             !hbk_parse_time(hbk_trim(cell), spelling->date_format, &times[row])))
            return row;
    }
    return cells->count;
}

static hbk_status fill_values(hbk_builder *builder, size_t first_row, const hbk_cells *cells,
                              const hbk_table *place, hbk_error *error) {
    const bool is_time = builder->column.type == HBK_TIME;
    double *values = builder->column.numbers + first_row;
    const size_t row =
        is_time ? fill_times(builder, cells, values) : fill_numbers(builder, cells, values);
    if (row == cells->count)
        return HBK_OK;
    if (builder->guessed) {
        builder->refuted = true;
        return HBK_OK;
    }
    const hbk_status status = (is_time ? hbk_fail_not_time : hbk_fail_not_number)(
        builder->spelling, hbk_cells_at(cells, row), error);
    hbk_error_place(error, place, row, builder->column.name);
    return status;
}

static void fill_keys(const hbk_builder *builder, const hbk_cells *cells, uint64_t *keys) {
    hbk_level_buffer buffer;
    for (size_t row = 0; row < cells->count; row++) {
        const hbk_text level = hbk_canonical(hbk_cells_at(cells, row), &buffer);
        const bool missing = is_na(level) ? builder->na != HBK_NA_LEVEL
                                          : hbk_cell_is_missing(builder->spelling, level);
        keys[row] = missing ? 0 : hbk_level_key(level);
    }
}

/* Until the column is finished, `lengths` stands in for its offsets. */
static hbk_status fill_text(share *own, const hbk_cells *cells, int64_t *lengths,
                            hbk_error *error) {
    for (size_t row = 0; row < cells->count; row++) {
        const hbk_text cell = hbk_cells_at(cells, row);
        HBK_TRY(HBK_RESERVE(&own->arena, own->bytes, own->bytes_capacity, own->filled + cell.length,
                            error));
        memcpy(own->bytes + own->filled, cell.bytes, cell.length);
        own->filled += cell.length;
        lengths[row] = (int64_t)cell.length;
    }
    return HBK_OK;
}

hbk_status hbk_builder_fill(hbk_builder *builder, hbk_piece piece, const hbk_cells *cells,
                            const hbk_table *place, hbk_error *error) {
    share *own = &builder->shares[piece.worker];
    const hbk_column *column = &builder->column;
    switch (column->type) {
    case HBK_CATEGORY:
        return hbk_spellings_number(&own->spellings, &own->arena, cells,
                                    column->codes + piece.first_row, error);
    case HBK_TEXT:
        return fill_text(own, cells, column->offsets + piece.first_row + 1, error);
    case HBK_KEY:
        fill_keys(builder, cells, column->keys + piece.first_row);
        return HBK_OK;
    default:
        return builder->refuted ? HBK_OK
                                : fill_values(builder, piece.first_row, cells, place, error);
    }
}

hbk_status hbk_builder_fill_from_numbers(hbk_builder *builder, hbk_piece piece,
                                         const double *numbers, hbk_error *error) {
    share *own = &builder->shares[piece.worker];
    if (builder->column.type == HBK_CATEGORY)
        return hbk_spellings_number_values(&own->spellings, &own->arena, numbers, piece.rows,
                                           builder->column.codes + piece.first_row, error);
    uint64_t *keys = builder->column.keys + piece.first_row;
    for (size_t row = 0; row < piece.rows; row++)
        keys[row] = hbk_number_key(numbers[row]);
    return HBK_OK;
}

static hbk_status finish_text(hbk_builder *builder, const hbk_piece *pieces, size_t count,
                              hbk_error *error) {
    hbk_column *column = &builder->column;
    size_t total = 0;
    for (size_t w = 0; w < builder->worker_count; w++) {
        total += builder->shares[w].filled;
        builder->shares[w].filled = builder->shares[w].taken = 0;
    }
    HBK_TRY(HBK_RESERVE(&builder->arena, column->bytes, builder->bytes_capacity, total, error));
    column->offsets[0] = 0;
    for (const hbk_piece *piece = pieces; piece < pieces + count; piece++) {
        int64_t *offsets = column->offsets + piece->first_row;
        for (size_t row = 0; row < piece->rows; row++)
            offsets[row + 1] += offsets[row];
        share *from = &builder->shares[piece->worker];
        const size_t length = (size_t)(offsets[piece->rows] - offsets[0]);
        memcpy(column->bytes + offsets[0], from->bytes + from->taken, length);
        from->taken += length;
    }
    return HBK_OK;
}

static hbk_status code_next_spelling(hbk_builder *builder, share *from, hbk_error *error) {
    HBK_TRY(HBK_RESERVE(&from->arena, from->codes, from->codes_capacity, from->coded + 1, error));
    const hbk_text cell = hbk_dictionary_level(&from->spellings.all, (int32_t)from->coded);
    int32_t *code = &from->codes[from->coded++];
    if (builder->want.levels) {
        *code = hbk_cell_code(builder->spelling, cell, builder->want.levels);
        return HBK_OK;
    }
    hbk_level_buffer buffer;
    const hbk_text level = hbk_canonical(cell, &buffer);
    if (is_na(level) && builder->na == HBK_NA_UNDECIDED)
        *code = NA_CODE;
    else if (is_na(level) ? builder->na == HBK_NA_MISSING
                          : hbk_cell_is_missing(builder->spelling, level))
        *code = HBK_MISSING_CODE;
    else
        return hbk_dictionary_add(builder->levels, &builder->arena, level, code, error);
    return HBK_OK;
}

static void replace_na(int32_t *codes, size_t count, int32_t code) {
    for (size_t i = 0; i < count; i++)
        codes[i] = codes[i] == NA_CODE ? code : codes[i];
}

static hbk_status settle_na(hbk_builder *builder, size_t rows, hbk_error *error) {
    hbk_text sample[HBK_NA_SAMPLE];
    const hbk_cells levels = {.count = HBK_MIN(builder->levels->count, HBK_NA_SAMPLE),
                              .texts = sample};
    for (size_t i = 0; i < levels.count; i++)
        sample[i] = hbk_dictionary_level(builder->levels, (int32_t)i);
    builder->na = hbk_na_among(builder->spelling, &levels);
    int32_t code = HBK_MISSING_CODE;
    if (builder->na == HBK_NA_LEVEL)
        HBK_TRY(
            hbk_dictionary_add(builder->levels, &builder->arena, hbk_text_of("NA"), &code, error));
    replace_na(builder->column.codes, rows, code);
    for (size_t w = 0; w < builder->worker_count; w++)
        replace_na(builder->shares[w].codes, builder->shares[w].coded, code);
    return HBK_OK;
}

static hbk_status finish_category(hbk_builder *builder, const hbk_piece *pieces, size_t count,
                                  hbk_error *error) {
    bool met_na = false;
    size_t rows = 0;
    for (const hbk_piece *piece = pieces; piece < pieces + count; rows += piece++->rows) {
        share *from = &builder->shares[piece->worker];
        int32_t *codes = builder->column.codes + piece->first_row;
        for (size_t row = 0; row < piece->rows; row++) {
            /* A worker numbered its spellings as they came, so a new one is always the next. */
            if ((size_t)codes[row] == from->coded) {
                HBK_TRY(code_next_spelling(builder, from, error));
                met_na |= from->codes[codes[row]] == NA_CODE;
            }
            codes[row] = from->codes[codes[row]];
        }
    }
    if (met_na)
        HBK_TRY(settle_na(builder, rows, error));
    enum {
        MOST_REMEMBERED = 1 << 16
    };
    for (share *own = builder->shares; own < builder->shares + builder->worker_count; own++) {
        if (own->coded > MOST_REMEMBERED) {
            hbk_arena_free(&own->arena);
            *own = (share){0};
        }
    }
    return HBK_OK;
}

static hbk_status finish_times(hbk_builder *builder, size_t rows, const char *origin,
                               hbk_error *error) {
    if (builder->unit_checked || builder->guessed || builder->want.only_ordered ||
        builder->spelling->time_unit)
        return HBK_OK;
    builder->unit_checked = true;
    hbk_error cause;
    if (hbk_check_seconds(builder->column.numbers, rows, &cause) == HBK_OK)
        return HBK_OK;
    return HBK_FAIL(error, HBK_BAD_DATA, "%s, column '%s': %s", origin, builder->column.name,
                    cause.message);
}

hbk_status hbk_builder_finish(hbk_builder *builder, const hbk_piece *pieces, size_t count,
                              const char *origin, hbk_error *error) {
    if (builder->column.type == HBK_TIME && count)
        return finish_times(builder, pieces[count - 1].first_row + pieces[count - 1].rows, origin,
                            error);
    if (builder->column.type == HBK_CATEGORY)
        return finish_category(builder, pieces, count, error);
    return builder->column.type == HBK_TEXT ? finish_text(builder, pieces, count, error) : HBK_OK;
}

void hbk_builders_report(const hbk_builders *builders, hbk_result *result) {
    for (size_t i = 0; result && i < builders->count; i++) {
        const hbk_builder *builder = &builders->each[i];
        const char *name = builder->column.name;
        if (builder->infinite && !builder->refuted)
            hbk_finding(result, "infinite_values", HBK_WARNING, name,
                        "'%s' is infinite in %s of its cells, which are read as missing", name,
                        hbk_readable((double)builder->infinite).text);
        if (builder->na == HBK_NA_LEVEL && builder->column.type == HBK_CATEGORY)
            hbk_finding(result, "na_is_a_level", HBK_NOTE, name,
                        "'%s' holds two-letter codes, so NA is read as one of them; if it means "
                        "missing, add --missing NA",
                        name);
    }
}

void hbk_builders_free(hbk_builders *builders) {
    for (size_t i = 0; i < builders->count; i++) {
        for (size_t w = 0; w < builders->each[i].worker_count; w++)
            hbk_arena_free(&builders->each[i].shares[w].arena);
        hbk_arena_free(&builders->each[i].arena);
    }
    hbk_arena_free(&builders->arena);
    *builders = (hbk_builders){0};
}
