#include "stats/draws.h"

#include "base/sort.h"
#include "stats/key_index.h"

#include <math.h>

/* A row of a draw in which some row was not certain to be let through. */
typedef struct member {
    double time, propensity, key;
    uint64_t cluster;
    uint32_t draw;
    uint8_t marks;
} member;

typedef struct resolver {
    hbk_ledger *ledger;
    hbk_arena arena;
    hbk_key_index draws;
    member *members; /* in the order of the rows */
    size_t count, capacity;
} resolver;

enum {
    MEMBER = 128 /* a mark that lasts until the members are written back */
};

static hbk_status find_draws(void *state, const hbk_rows *rows, hbk_error *error) {
    resolver *work = state;
    FOR_EACH_MARKED (i, rows, HBK_BY_CHANCE | HBK_UNKNOWABLE) {
        if (rows->draws[i])
            HBK_TRY(hbk_key_add(&work->draws, &work->arena, rows->draws[i], error));
    }
    return HBK_OK;
}

static hbk_status gather_members(void *state, const hbk_rows *rows, hbk_error *error) {
    resolver *work = state;
    for (size_t i = 0; i < rows->count; i++) {
        const size_t draw = rows->draws[i] ? hbk_key_find(&work->draws, rows->draws[i]) : SIZE_MAX;
        const double key = hbk_strata_key(work->ledger, rows, i);
        memcpy(&rows->draws[i], &key, sizeof key);
        if (draw == SIZE_MAX || !rows->marks[i])
            continue;
        if (work->count == HBK_MOST_ROWS)
            return HBK_FAIL(error, HBK_BAD_DATA, "%s has too many rows in draws",
                            work->ledger->origin);
        HBK_TRY(HBK_RESERVE(&work->arena, work->members, work->capacity, work->count + 1, error));
        work->members[work->count++] = (member){.time = rows->times ? rows->times[i] : 0,
                                                .propensity = rows->propensities[i],
                                                .key = key,
                                                .cluster = rows->clusters[i],
                                                .draw = (uint32_t)draw,
                                                .marks = rows->marks[i]};
        rows->marks[i] |= MEMBER;
    }
    return HBK_OK;
}

/* How far one draw has got. */
typedef struct progress {
    const member *anchor;
    double propensity;
    bool blocked;
} progress;

static void follow(progress *draw, member *row) {
    if (draw->anchor) {
        const bool possible = !(row->marks & HBK_UNKNOWABLE);
        row->propensity = possible ? fmin(row->propensity, draw->propensity) : draw->propensity;
        row->marks = (row->marks & ~HBK_ANCHOR) | (possible ? HBK_BY_CHANCE : 0);
        row->key = draw->anchor->key;
        row->cluster = draw->anchor->cluster;
    } else if (row->marks & HBK_ANCHOR) {
        draw->anchor = row;
        if (!row->cluster) /* a row without a group would stand apart from the rest of its draw */
            row->cluster = (uint64_t)row->draw + 1;
    }
    draw->propensity = row->propensity;
    draw->blocked = !(row->marks & HBK_LET_THROUGH);
}

static hbk_status follow_draws(resolver *work, hbk_error *error) {
    uint64_t *keys;
    uint32_t *order;
    progress *draws;
    HBK_TRY(HBK_NEW_UNSET(&work->arena, keys, work->count, error));
    HBK_TRY(HBK_NEW_UNSET(&work->arena, order, work->count, error));
    HBK_TRY(HBK_NEW(&work->arena, draws, work->draws.count, error));
    for (size_t i = 0; i < work->count; i++) {
        keys[i] = hbk_sort_key(work->members[i].time);
        order[i] = (uint32_t)i;
    }
    HBK_TRY(hbk_sort_keys(keys, order, work->count, error));
    for (size_t i = 0; i < work->count; i++) {
        member *row = &work->members[order[i]];
        if (draws[row->draw].blocked) {
            row->marks = 0;
            work->ledger->census.retries++;
        } else {
            follow(&draws[row->draw], row);
        }
    }
    return HBK_OK;
}

static hbk_status write_back(void *state, const hbk_rows *rows, hbk_error *error) {
    (void)error;
    const member **next = state;
    FOR_EACH_MARKED (i, rows, MEMBER) {
        const member *row = (*next)++;
        rows->marks[i] = row->marks;
        rows->propensities[i] = row->propensity;
        memcpy(&rows->draws[i], &row->key, sizeof row->key);
        rows->clusters[i] = row->cluster;
    }
    return HBK_OK;
}

static hbk_status resolve(resolver *work, hbk_error *error) {
    hbk_spool *spool = &work->ledger->spool;
    HBK_TRY(hbk_spool_visit(spool, find_draws, work, error));
    HBK_TRY(hbk_spool_edit(spool, gather_members, work, error));

    HBK_TRY(follow_draws(work, error));
    const member *next = work->members;
    return hbk_spool_edit(spool, write_back, &next, error);
}

hbk_status hbk_resolve_draws(hbk_ledger *ledger, hbk_error *error) {
    resolver work = {.ledger = ledger};
    const hbk_status status = resolve(&work, error);
    hbk_arena_free(&work.arena);
    return status;
}
