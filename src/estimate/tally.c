#include "estimate/tally.h"

#include <math.h>

enum {
    NO_CELL = 0, /* takes the rows that have no weight */
    FEWEST_CELLS = 256,
    DEAL_BITS = 16
};

/* A stratum while rows come. */
typedef struct hbk_filling {
    size_t units;
    size_t room;   /* how many units get a cell of their own */
    uint32_t *own; /* those cells */
    size_t own_capacity;
    uint32_t first_shared; /* of `room` cells for all later units */
    double population;
} hbk_filling;

typedef struct hbk_placed {
    uint32_t cell, stratum;
} hbk_placed;

hbk_tally hbk_tally_start(const hbk_job *job, hbk_statistics *figures) {
    return (hbk_tally){job, figures, .random = hbk_random_stream(job->seed, "tally", 0)};
}

static hbk_status add_cells(hbk_tally *tally, size_t count, uint32_t *first, hbk_error *error) {
    const size_t terms = tally->figures->term_count, used = tally->cell_count * terms;
    HBK_TRY(HBK_RESERVE(tally->job->arena, tally->sums, tally->sums_capacity, used + count * terms,
                        error));
    memset(tally->sums + used, 0, count * terms * sizeof *tally->sums);
    *first = (uint32_t)tally->cell_count;
    tally->cell_count += count;
    return HBK_OK;
}

/* One of a full stratum's shared cells. Dealing in turn would hide the variance of sorted rows. */
static inline uint32_t deal(hbk_tally *tally, const hbk_filling *stratum) {
    if (tally->spare_count-- == 0) {
        tally->spare_bits = hbk_random_bits(&tally->random);
        tally->spare_count = 64 / DEAL_BITS - 1;
    }
    const uint64_t bits = (uint16_t)tally->spare_bits;
    tally->spare_bits >>= DEAL_BITS;
    return stratum->first_shared + (uint32_t)(bits * stratum->room >> DEAL_BITS);
}

static inline hbk_status add_unit(hbk_tally *tally, hbk_filling *stratum, uint32_t *cell,
                                  hbk_error *error) {
    if (stratum->units < stratum->room) {
        HBK_TRY(HBK_RESERVE(tally->job->arena, stratum->own, stratum->own_capacity,
                            stratum->units + 1, error));
        HBK_TRY(add_cells(tally, 1, cell, error));
        stratum->own[stratum->units] = *cell;
    } else {
        if (stratum->units == stratum->room)
            HBK_TRY(add_cells(tally, stratum->room, &stratum->first_shared, error));
        *cell = deal(tally, stratum);
    }
    stratum->units++;
    tally->sums[*cell * tally->figures->term_count + HBK_UNITS_TERM]++;
    return HBK_OK;
}

static hbk_status make_room(hbk_tally *tally, const hbk_tally_rows *rows, hbk_error *error) {
    hbk_arena *arena = tally->job->arena;
    const size_t strata = rows->strata ? rows->strata->levels->count : 1;
    if (strata > HBK_MOST_STRATA)
        return HBK_FAIL(error, HBK_BAD_DATA,
                        "%s: column '%s' has over %d strata, which is the most",
                        rows->table->origin, rows->strata->name, HBK_MOST_STRATA);
    HBK_TRY(HBK_RESERVE(arena, tally->strata, tally->strata_capacity, strata, error));
    for (size_t s = tally->stratum_count; s < strata; s = ++tally->stratum_count)
        tally->strata[s] = (hbk_filling){.room = HBK_MAX(HBK_MOST_CELLS / (s + 1), FEWEST_CELLS),
                                         .population = INFINITY};
    uint32_t no_cell;
    HBK_TRY(add_cells(tally, tally->cell_count == 0, &no_cell, error));
    return HBK_RESERVE(arena, tally->row_cells, tally->row_cells_capacity, rows->table->rows,
                       error);
}

static hbk_status check_population(hbk_filling *stratum, const hbk_tally_rows *rows, size_t row,
                                   hbk_error *error) {
    const double population = rows->population->numbers[row];
    if (!(population >= (double)stratum->units))
        return HBK_FAIL_AT(error, rows->table, row, rows->population->name,
                           "the population is missing, or smaller than the sample from it");
    if (isfinite(stratum->population) && population != stratum->population)
        return HBK_FAIL_AT(error, rows->table, row, rows->population->name,
                           "the population changes within a stratum; is --strata missing?");
    stratum->population = population;
    return HBK_OK;
}

static inline hbk_status find_group(hbk_tally *tally, uint64_t key, hbk_placed **group,
                                    hbk_error *error) {
    hbk_arena *arena = tally->job->arena;
    size_t number = hbk_key_find(&tally->group_index, key);
    if (number == SIZE_MAX) {
        number = tally->group_index.count;
        HBK_TRY(hbk_key_add(&tally->group_index, arena, key, error));
        HBK_TRY(HBK_RESERVE(arena, tally->groups, tally->groups_capacity, number + 1, error));
        tally->groups[number] = (hbk_placed){NO_CELL};
    }
    *group = &tally->groups[number];
    return HBK_OK;
}

static inline hbk_status place_row(hbk_tally *tally, const hbk_tally_rows *rows, size_t row,
                                   uint32_t *cell, hbk_error *error) {
    const int32_t stratum = rows->strata ? rows->strata->codes[row] : 0;
    if (stratum < 0)
        return HBK_FAIL_AT(error, rows->table, row, rows->strata->name, "the stratum is missing");
    hbk_placed alone = {NO_CELL}, *unit = &alone;
    if (rows->groups && rows->groups->keys[row])
        HBK_TRY(find_group(tally, rows->groups->keys[row], &unit, error));
    if (unit->cell == NO_CELL) {
        unit->stratum = (uint32_t)stratum;
        HBK_TRY(add_unit(tally, &tally->strata[stratum], &unit->cell, error));
    } else if (unit->stratum != (uint32_t)stratum) {
        return HBK_FAIL_AT(error, rows->table, row, rows->groups->name,
                           "this group is in two strata, but must lie within one");
    }
    *cell = unit->cell;
    return rows->population ? check_population(&tally->strata[stratum], rows, row, error) : HBK_OK;
}

hbk_status hbk_tally_add(hbk_tally *tally, const hbk_tally_rows *rows, hbk_error *error) {
    HBK_TRY(make_room(tally, rows, error));
    for (size_t row = 0; row < rows->table->rows; row++) {
        const double weight = rows->weights[row];
        tally->row_cells[row] = NO_CELL;
        if (weight == 0)
            continue;
        HBK_TRY(place_row(tally, rows, row, &tally->row_cells[row], error));
        tally->rows++;
        tally->heaviest = HBK_MAX(tally->heaviest, weight);
        tally->weight += weight;
        tally->squares += weight * weight;
    }
    hbk_statistics *figures = tally->figures;
    const hbk_cell_rows placed = {rows->table->rows, rows->weights, tally->row_cells, tally->sums,
                                  figures->term_count};
    for (size_t a = 0; a < figures->aggregate_count; a++)
        HBK_TRY(hbk_aggregate_add(&figures->aggregates[a], rows->arguments[a][0],
                                  rows->arguments[a][1], &placed, tally->job->arena, error));
    return HBK_OK;
}

/* Numbers a stratum's cells from `cells->count` on, and leaves out the empty ones. */
static void renumber(hbk_tally *tally, const hbk_filling *stratum, uint32_t *renumbered,
                     hbk_cells *cells) {
    if (stratum->units <= stratum->room) {
        for (size_t i = 0; i < stratum->units; i++)
            renumbered[stratum->own[i]] = (uint32_t)cells->count++;
        return;
    }
    for (size_t i = 0; i < 2 * stratum->room; i++) {
        const bool own = i < stratum->room;
        const size_t from = own ? stratum->own[i] : stratum->first_shared + i - stratum->room;
        if (tally->sums[from * cells->term_count + HBK_UNITS_TERM] == 0)
            continue;
        const size_t to = own ? deal(tally, stratum) : from;
        if (renumbered[to] == UINT32_MAX)
            renumbered[to] = (uint32_t)cells->count++;
        renumbered[from] = renumbered[to];
    }
}

/* One unit shows no variance, so strata of one are pooled, or the only one joins another. A unit
 * that is its whole population has no variance to show. */
static void order_strata(hbk_tally *tally, uint32_t *renumbered, hbk_cells *cells) {
    for (int pass = 0; pass < 2; pass++) {
        for (size_t s = 0; s < tally->stratum_count; s++) {
            const hbk_filling *filling = &tally->strata[s];
            const double units = (double)filling->units;
            const bool lone = filling->units == 1 && filling->population > 1;
            if (filling->units == 0 || lone != (pass == 1))
                continue;
            if (!lone || cells->lone_strata++ == 0)
                cells->strata[cells->stratum_count++] = (hbk_stratum){
                    cells->count, .shrink = lone ? 1 : sqrt(1 - units / filling->population)};
            renumber(tally, filling, renumbered, cells);
            cells->strata[cells->stratum_count - 1].end_cell = cells->count;
        }
    }
    if (cells->lone_strata == 1 && cells->stratum_count > 1)
        cells->strata[--cells->stratum_count - 1].end_cell++;
}

static hbk_status add_up(hbk_arena *arena, hbk_cells *cells, hbk_error *error) {
    const size_t terms = cells->term_count;
    HBK_TRY(HBK_NEW(arena, cells->totals, terms, error));
    for (size_t s = 0; s < cells->stratum_count; s++) {
        hbk_stratum *stratum = &cells->strata[s];
        HBK_TRY(HBK_NEW(arena, stratum->sums, terms, error));
        for (size_t cell = stratum->first_cell; cell < stratum->end_cell; cell++)
            for (size_t t = 0; t < terms; t++)
                stratum->sums[t] += cells->sums[cell * terms + t];
        for (size_t t = 0; t < terms; t++)
            cells->totals[t] += stratum->sums[t];
        stratum->units = stratum->sums[HBK_UNITS_TERM];
    }
    return HBK_OK;
}

hbk_status hbk_tally_finish(hbk_tally *tally, hbk_cells *cells, hbk_error *error) {
    hbk_arena *arena = tally->job->arena;
    hbk_statistics *figures = tally->figures;
    const size_t terms = figures->term_count;
    *cells = (hbk_cells){.term_count = terms};
    uint32_t *renumbered;
    HBK_TRY(HBK_NEW(arena, cells->strata, tally->stratum_count, error));
    HBK_TRY(HBK_NEW_UNSET(arena, renumbered, tally->cell_count, error));
    memset(renumbered, 0xff, tally->cell_count * sizeof *renumbered);
    order_strata(tally, renumbered, cells);

    HBK_TRY(HBK_NEW(arena, cells->sums, cells->count * terms, error));
    for (size_t cell = 0; cell < tally->cell_count; cell++)
        for (size_t t = 0; t < terms && renumbered[cell] != UINT32_MAX; t++)
            cells->sums[renumbered[cell] * terms + t] += tally->sums[cell * terms + t];
    for (size_t a = 0; a < figures->aggregate_count; a++)
        if (figures->aggregates[a].kind == HBK_AGGREGATE_QUANTILE)
            HBK_TRY(hbk_aggregate_rank(&figures->aggregates[a], renumbered, cells->sums, terms,
                                       arena, error));
    return add_up(arena, cells, error);
}
